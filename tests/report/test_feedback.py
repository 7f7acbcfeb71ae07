import re
from collections import defaultdict

import polars as pl
import pytest
from bs4 import BeautifulSoup
from support import by, run, write_course

import peerage
from peerage.report.letter import Comment, Entry, Letter, Mark
from peerage.report.reasons import remarks_on
from peerage.simulation import DEMO


def everyone(comments=None, students=("s1", "s2", "s3", "s4", "s5")):
    """Each reviews all the others. `comments` are on the first one's work, by grader."""
    rows = [
        (grader, work, 3.0 + at, (comments or {}).get(grader) if at == 0 else None)
        for at, work in enumerate(students)
        for grader in students
        if grader != work
    ]
    schema = {"grader": pl.String, "submission": pl.String, "score": pl.Float64, "comment": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


@pytest.fixture
def told(tmp_path):
    def feedback(reviews, options=None, **tables):
        course = write_course(tmp_path / "course", reviews=reviews, **tables)
        return peerage.feedback(course, method="mean", scale=(0, 10), **options or {})

    return feedback


def text_of(letter):
    return BeautifulSoup(letter.page(), "html.parser").body.get_text(" ", strip=True) + "\n" + letter.message()


def comments_to(done, student):
    return [comment.text for comment in done.letters[student].entries[0].comments]


def test_a_class_is_told_the_exported_grades_and_nothing_about_anyone_else(tmp_path):
    course = tmp_path / "course"
    tables = peerage.simulate(course, scenario=DEMO, students=30, assignments=2, friendship=0.1).tables
    signed = pl.format("Clear work. Regards, {}", "grader")
    tables["reviews"].with_columns(comment=signed).write_csv(course / "reviews.csv")
    done, exported = peerage.feedback(course), peerage.export(course).tables[0]
    assert peerage.grade(course).graders["flags"].count()
    assert done.table["student"].to_list() == exported["student"].to_list()
    for row, marks in zip(done.table.iter_rows(named=True), exported.iter_rows(named=True), strict=True):
        letter, own = done.letters[row["student"]], {20, 100}
        for entry in letter.entries:
            name = entry.assignment
            assert entry.grade == row[f"{name} grade"] == float(marks[name])
            assert entry.reviewing == row[f"{name} reviewing"] == float(marks[f"{name} reviewing"])
            assert len(entry.steps) <= 2
            assert not entry.steps or sum(points for _, points in entry.steps) == pytest.approx(entry.grade)
            own |= {entry.grade, entry.reviewing, *(abs(points) for _, points in entry.steps)}
        text = text_of(letter)
        assert "Clear work" not in text
        assert set(re.findall(r"\b[sw]\d\d\b", letter.page() + text + letter.file)) == {letter.student}
        assert not re.search(r"\b(tie|ties|friend|flag|flat|lenient|harsh|erratic|collusion|weight)", text)
        assert {
            float(number)
            for number in re.findall(r"\b\d+(?:\.\d+)?\b(?! of your| review| classmates| (?:more )?comments)", text)
        } <= own


def test_a_page_is_the_same_whoever_wrote_which_review(told):
    def page(graders):
        own = pl.DataFrame({"grader": graders, "submission": "s1", "score": [2.0, 9, 4, 7], "comment": list("bdac")})
        reviews = pl.concat([own, everyone().filter(pl.col("submission") != "s1")]).sort("grader")
        return told(reviews).letters["s1"]

    one, other = page(["s2", "s3", "s4", "s5"]), page(["s5", "s2", "s4", "s3"])
    assert (one.page(), one.message(), one.file) == (other.page(), other.message(), other.file)
    assert [comment.text for comment in one.entries[0].comments] == list("abcd")


def test_reviews_from_a_tiny_group_are_withheld(told):
    groups = [("a", "b"), ("c", "d", "e"), ("f", "g", "h", "i")]
    reviews = pl.concat(everyone({group[1]: "Telltale"}, group) for group in groups)
    done = told(reviews)
    for student in "ac":
        assert "Telltale" not in text_of(done.letters[student])
        assert (done.letters[student].entries[0].grade, done.letters[student].entries[0].steps) == (3, [])
    assert comments_to(done, "f") == ["Telltale"]
    assert done.notes["who"].to_list() == list("abcde")
    assert comments_to(told(reviews, {"smallest_group": 2}), "c") == ["Telltale"]


def test_each_member_of_a_team_sees_only_their_own_grade(told):
    done = told(
        "grader,submission,score,comment,excluded|a,T,10,Our own view,|r1,T,7,Sound,|r2,T,7.5,,|r3,T,0,Rude,abuse"
        "|r4,T,,Only words,|r5,T,,,",
        authors="submission,student,override|T,a,|T,b,4.5|T,c,",
        students="student,left|a,|b,|c,yes",
    )
    first, second = text_of(done.letters["a"]), text_of(done.letters["b"])
    assert "7.25" in first and "4.5" not in first
    assert "4.5" in second and "7.25" not in second
    assert comments_to(done, "a") == comments_to(done, "b") == ["Only words", "Sound"]
    assert "c" not in done.letters
    assert "You did 0 of your 1 review." in text_of(done.letters["r5"])


def test_comments_keep_their_round_and_criterion_and_staff_marks_are_named(told):
    rows = "|".join(
        f"{grader},A,{round},{criterion},{score},{comment if grader == 'r1' else ''}"
        for grader in ("r1", "r2", "r3")
        for round, criterion, score, comment in [
            (1, "style", 1, "Early"),
            (1, "logic", 1, "Early"),
            (2, "style", 4, "Fluent"),
            (2, "logic", 3, "Gaps"),
        ]
    )
    done = told(
        f"grader,submission,round,criterion,score,comment|{rows}",
        authors="submission,student|A,a",
        rubric="criterion,min,max|style,0,5|logic,0,5",
        staff="submission,criterion,score|A,logic,5",
    )
    (entry,) = done.letters["a"].entries
    assert entry.comments == [("Round: 1", "Early"), ("Round: 2 · logic", "Gaps"), ("Round: 2 · style", "Fluent")]
    assert (entry.grade, [points for _, points in entry.steps]) == (9, [7, 2])
    assert entry.how == "Your grade comes from 3 classmates' reviews and the staff's own marks on some criteria."
    assert entry.marks == [("logic", 5, None, 5, True), ("style", 4, None, 5, False)]


def test_the_command_records_what_students_were_told(tmp_path, capsys):
    ids, out = ("../up", "Ann", "ann", "=1+1", "李"), tmp_path / "out"
    reviews = everyone({"Ann": "Café"}, ids).with_columns(pl.col("score") + 0.125)
    course = write_course(tmp_path / "course", reviews=reviews, assignments="assignment,max|assignment,10")
    write_course(course, students="|".join(["student", *ids]))
    assert run("feedback", course, "--out", out, "--method", "mean", "--draft") == 0
    assert not (course / "released.csv").exists()
    assert run("feedback", course, "--out", out, "--method", "mean") == 0
    assert "Wrote 5 pages" in capsys.readouterr().out
    table = pl.read_csv(out / "mail-merge.csv")
    assert (out / "mail-merge.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,")
    assert by(table, "student", "assignment grade") == {
        "../up": 3.13,
        "Ann": 4.13,
        "ann": 5.13,
        "'=1+1": 6.13,
        "李": 7.13,
    }
    assert {path.name.lower() for path in out.glob("*.html")} == set(table["page"].str.to_lowercase())
    assert table["page"].str.to_lowercase().n_unique() == 5

    (out / "mine-0123456789.html").write_text("kept")
    write_course(course, reviews=reviews.with_columns(score=pl.lit(1)), students="student,left|李,yes|Ann,|ann,")
    later = peerage.feedback(course, out, method="mean")
    assert later.letters["Ann"].entries[0].grade == 4.13
    assert later.letters["Ann"].entries[0].steps == [("The plain mean of 4 reviews", 4.13)]
    assert {path.name for path in out.glob("*.html")} == {*later.table["page"], "mine-0123456789.html"}


def test_a_failure_to_write_records_nothing(tmp_path):
    course = write_course(tmp_path / "course", reviews=everyone())
    (tmp_path / "out" / "mail-merge.csv").mkdir(parents=True)
    with pytest.raises(peerage.PeerageError, match="is a folder"):
        peerage.feedback(course, tmp_path / "out", method="mean")
    assert not (course / "released.csv").exists()
    assert not list((tmp_path / "out").glob("*.html"))


def test_work_of_unknown_authors_is_refused(told):
    with pytest.raises(peerage.PeerageError, match="authors table"):
        told("grader,submission,score|r1,A,8|r2,A,10")


def test_three_reviews_assigned_and_two_done(told):
    done = told("grader,submission,score|r1,A,8|r2,A,10|r3,A,", authors="submission,student|A,a")
    assert by(done.table, "student", "assignment grade")["a"] == 9
    assert "Your work 9 out of 10" in text_of(done.letters["a"])


def test_every_text_of_an_entry_is_escaped():
    text = "<i>&"
    said, marks = [Comment(text, text)], [Mark(text, 1, 2, 3, True)]
    entry = Entry(text, 1, 2, 1, text, [text], [], marks, said, said, 0, 50, text, False)
    page = Letter("s1", None, None, [entry]).page()
    assert "<i>" not in page
    assert page.count("&lt;i&gt;&amp;") == 9


def test_a_factor_is_rounded_as_it_is_elsewhere_on_the_page_and_a_weight_is_given_in_full():
    row = defaultdict(lambda: None, source="peers", factor=1.125, contribution_weight=0.125)
    (said,) = remarks_on(row)
    assert "is 1.13, where 1 is an equal share, and 12.5% of" in said
