"""`peerage import`: what it adds, what it keeps, and that it loses nothing."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import by, run, write_course

import peerage
from peerage import PeerageError

HEADER = "State,Assessor,Assessee,Total Score (10.0),a (5.0),b (5.0)"
MARKS = {"pq": (1, 2), "pr": (3, 4), "qr": (5, 5), "qs": (2, 2), "rs": (4, 1), "rp": (3, 3), "sp": (4, 4), "sq": (0, 5)}


@pytest.fixture
def course(tmp_path):
    return tmp_path / "course"


@pytest.fixture
def export(tmp_path):
    """Write a Canvas script's file. `pq=(1, 2)` is p's marks for q, and None leaves a review out."""

    def write(name="week1", **changes):
        marks = {pair: each for pair, each in (MARKS | changes).items() if each}
        rows = (f"completed,{pair[0]},{pair[1]},{a + b},{a},{b}" for pair, (a, b) in marks.items())
        return write_course(tmp_path, **{name: "|".join([HEADER, *rows])}) / f"{name}.csv"

    return write


def reshuffled(export, name):
    return export(name, **dict(zip(MARKS, reversed(MARKS.values()), strict=True)))


def grades(source):
    table = peerage.grade(source, "mean").grades
    return {name: by(rows, "submission", "grade") for (name,), rows in table.group_by("assignment")}


def table(course, kind):
    return pl.read_csv(course / f"{kind}.csv", infer_schema=False)


def edit(course, kind, where, **cells):
    rows = table(course, kind)
    for name, value in cells.items():
        before = pl.col(name) if name in rows.columns else None
        rows = rows.with_columns(pl.when(**where).then(pl.lit(value)).otherwise(before).alias(name))
    rows.write_csv(course / f"{kind}.csv")


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_folder_gives_the_same_grades_as_the_export(export, course):
    peerage.import_course(path := export(), course)
    direct, through = (peerage.grade(source).grades.drop("assignment") for source in (path, course))
    assert_frame_equal(direct, through)
    before = contents(course)
    assert peerage.import_course(path, course).backup is None and contents(course) == before


def test_a_refresh_keeps_what_the_owner_typed(export, course, capsys):
    peerage.import_course(export(), course)
    write_course(course, staff="submission,score,Marked by|p,9,TA", released="submission,grade|r,1")
    edit(course, "reviews", {"grader": "p", "submission": "q", "criterion": "b"}, excluded="copied", Seen="'=yes")
    edit(course, "reviews", {"grader": "s", "submission": "p"}, comment="by e-mail")
    edit(course, "authors", {"student": "s"}, override="2")
    edit(course, "students", {"student": "s"}, name="Sue", Tutor="Kim")
    assert run("import", export(qs=(3, 3), rp=None, ps=(1, 0)), "--out", course) == 0
    assert grades(course) == {"week1": {"p": 9, "q": 5, "r": 1, "s": 4}}
    assert table(course, "reviews").drop_nulls("Seen").select("submission", "criterion", "Seen").rows() == [
        ("q", "b", "'=yes")
    ]
    assert table(course, "reviews").filter(grader="r", submission="p")["excluded"][0] == "not in the latest export"
    assert set(table(course, "reviews")["comment"].drop_nulls()) == {"by e-mail"}
    assert table(course, "staff")["Marked by"].to_list() == ["TA"]
    assert float(by(table(course, "authors"), "student", "override")["s"]) == 2
    assert table(course, "students").filter(student="s").select("name", "Tutor").rows() == [("Sue", "Kim")]
    printed = capsys.readouterr().out
    assert "1 staff grade, 1 exclusion, 1 override, 1 released grade, 3 extra columns" in printed
    assert "q's review of Sue: a was 2 and is now 3" in printed and "kept but excluded: 1 review" in printed
    peerage.import_course(export(qs=(3, 3), ps=(1, 0)), course)  # the lost review is back
    assert table(course, "reviews")["excluded"].drop_nulls().to_list() == ["copied"]


def test_next_week_joins_a_folder_made_by_hand(export, course):
    write_course(
        course,
        reviews="grader,submission,criterion,score,Note|p,T,a,2,late|q,T,z,1,|q,T,a,2,|p,T,z,1,|p,q,a,1,|p,q,z,1,",
        rubric="criterion,min,max|a,0,2|z,0,2",
        authors="submission,student|T,r|T,s|q,q",
    )
    pl.DataFrame({"submission": ["q"], "score": [4], "Why": ["appeal"]}).write_excel(course / "staff.xlsx")
    done = peerage.import_course(path := export(), course)
    assert grades(course) == {"assignment": {"T": 3, "q": 4}, "week1": grades(path)["assignment"]}
    assert table(course, "reviews")["Note"][0] == "late" and table(course, "staff")["Why"].to_list() == ["appeal"]
    assert (done.backup / "staff.xlsx").is_file() and done.assignments.rows() == [("week1", "added", 8, 8, 0)]


def test_tables_typed_before_the_first_import_belong_to_it(export, course):
    write_course(course, staff="submission,score|p,1", authors="submission,student|T,r|T,s")
    peerage.import_course(export(), course)
    assert grades(course) == {"week1": {"p": 1, "q": 4, "T": 7}}  # p gave 7; q gave 10 and 4


def test_two_exports_never_replace_each_other_unasked(export, course):
    peerage.import_course(export(), course)
    before = contents(course)
    with pytest.raises(PeerageError, match="already has an assignment called week1"):
        peerage.import_course(reshuffled(export, "week1"), course)
    assert contents(course) == before
    peerage.import_course(reshuffled(export, "week1"), course, assignment="week2")
    assert grades(course)["week1"] != grades(course)["week2"]
    peerage.import_course(reshuffled(export, "week1"), course, replace=True)
    assert grades(course)["week1"] == grades(course)["week2"]


def test_full_marks_all_round_do_not_make_two_weeks_one(export, course):
    full = dict.fromkeys(MARKS, (5, 5))
    peerage.import_course(export(**full | {"pq": (1, 1)}), course)
    with pytest.raises(PeerageError, match="already has"):
        peerage.import_course(export(**full | {"sq": (2, 2)}), course)


def test_the_folders_staff_grades_beat_the_exports(export, course):
    path = export()
    peerage.import_course(path, course, staff=pl.DataFrame({"submission": ["p"], "score": [1]}))
    marks = pl.DataFrame({"submission": list("ppqq"), "criterion": list("abab"), "score": 3})
    done = peerage.import_course(path, course, staff=marks)
    assert grades(course)["week1"] == {"p": 1, "q": 6, "r": 8.5, "s": 4.5}
    assert set(done.notes["reason"]) == {"p keeps its grade in staff.csv"}


def test_rounds_repeats_and_choosing_an_assignment(course, tmp_path):
    def rows(text):
        return write_course(tmp_path, all="assignment,round,grader,submission,score|" + text) / "all.csv"

    peerage.import_course(rows("x,1,a,A,70|x,1,a,B,80|x,1,a,B,10|y,1,a,A,5"), course, assignment="x", scale=(0, 100))
    edit(course, "reviews", {"score": "10.0"}, excluded="a slip")
    peerage.import_course(rows("x,1,a,B,10|x,1,a,B,80|x,1,a,A,70"), course)
    peerage.import_course(rows("x,2,a,A,90"), course)
    assert grades(course) == {"x": {"A": 90, "B": 80}}
    with pytest.raises(PeerageError, match="choose one of: x, y"):
        peerage.import_course(rows("x,1,a,A,70|y,1,a,A,5"), course, assignment="z")


def test_a_course_that_could_not_be_graded_is_not_written(export, course):
    write_course(course, staff="assignment,submission,score|week1,p,99")
    before = contents(course)
    with pytest.raises(PeerageError, match=r"nothing was imported.*staff\.csv, the work p in week1 \(99\)"):
        peerage.import_course(export(), course)
    with pytest.raises(PeerageError, match="already a table of this course"):
        peerage.import_course(export(), course, staff=course / "staff.csv")
    with pytest.raises(PeerageError, match="neither a Canvas assignment"):
        peerage.import_course("https://example.invalid/page", course)
    assert contents(course) == before


@pytest.mark.parametrize("error", [KeyboardInterrupt, PermissionError])
def test_an_interrupted_import_leaves_the_folder_as_it_was(export, course, monkeypatch, error):
    write_course(course, reviews="grader,submission,score|p,q,3")
    pl.DataFrame({"submission": ["q"], "score": [4]}).write_parquet(course / "staff.parquet")
    before, move = contents(course), Path.replace

    def fail_at_the_last_file(path, target):
        if target == course / "reviews.csv" and path.read_bytes() != before[target]:
            raise error
        return move(path, target)

    monkeypatch.setattr(Path, "replace", fail_at_the_last_file)
    with pytest.raises((KeyboardInterrupt, PeerageError)):
        peerage.import_course(export(), course)
    assert contents(course) == before


def test_a_messy_sheet_joins_a_folder_that_has_its_own_way_of_reading(course, tmp_path):
    write_course(course, reviews="Week 0|Who;Whom;Pts;Stage;file|p;q;1,125;x;a.pdf|q;p;2;y;b.pdf")
    choices = 'decimal = "comma"\nmethod = "mean" # mine\n[columns]\ngrader = "Who"\nsubmission = "Whom"\nround = ""\n'
    (course / "peerage.toml").write_text(choices)
    sheet = write_course(tmp_path, talks="By,Author,Mark|P@x.org,q,85%|p@x.org,r,1/2") / "talks.csv"
    assert run("import", sheet, "--out", course, "--column", "grader=By", "--scale", "0:20") == 0
    assert grades(course) == {"assignment": {"q": 1.125, "p": 2}, "talks": {"q": 17, "r": 10}}
    assert table(course, "reviews").select("Stage", "File").rows()[:2] == [("x", "a.pdf"), ("y", "b.pdf")]
    assert (course / "peerage.toml").read_text().strip().splitlines()[1:] == ['method = "mean" # mine']
    assert peerage.import_course(sheet, course, columns={"grader": "By"}).backup is None
