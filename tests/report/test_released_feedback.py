"""What a page says of a grade, that it stays as released, and the sheet for an appeal."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from bs4 import BeautifulSoup
from support import run, write_course

import peerage
from peerage.gradebook.anonymity import comments

NAMES = ("Ann Lee", "Bo Kim", "Cy Roy", "Di Wu", "Eve Oz", "Fay Ito")
IDS = [f"stu{number}" for number in range(6)]
HEADER = "assignment,grader,submission,criterion,score,comment,excluded"
# Each is reviewed by the next three, who give 2, 3 and 4 for style. For logic, all give the author's number.
REVIEWS = [
    f"essay,{IDS[(at + step) % 6]},{author},{criterion},{score},{comment},"
    for at, author in enumerate(IDS)
    for step, words in enumerate(("Zesty", "Good", "Apt"), 1)
    for criterion, score, comment in (("style", 1 + step, words), ("logic", at, "Sound" * (at == 5)))
]
LATE = ["essay,stu4,stu0,style,5,Tardy,", "essay,stu4,stu0,logic,5,Good,"]
MEAN = {"method": "mean"}


@pytest.fixture
def course(tmp_path):
    students = "|".join(["student,name", *map(",".join, zip(IDS, NAMES, strict=True))])
    folder = write_course(tmp_path / "course", students=students, rubric="criterion,min,max|style,0,5|logic,0,5")
    return with_reviews(folder)


def with_reviews(course, *more):
    return write_course(course, reviews="|".join([HEADER, *REVIEWS, *more]))


def entry(course, student="stu0", **options):
    return peerage.feedback(course, **MEAN, **options).letters[student].entries[0]


def about_the_work(course, **options):
    return [entry(course, each, **options)._replace(reviewing=None, on_reviewing=None) for each in ("stu0", "stu1")]


def sheet(course, submission="stu0", **options):
    (path,) = peerage.explain(course, submission, out=course.parent / "appeal", **MEAN, **options).sheets
    return " ".join(BeautifulSoup(path.read_text("utf-8"), "html.parser").main.get_text(" ").split())


def test_marks_stand_beside_the_classs_with_the_staffs_comment_and_one_sentence(course):
    write_course(course, staff="submission,score,comment,remark,reason|stu0,,See me.,Lazy,|stu1,9,Fine.,,appeal")
    peerage.amend(course, "stu1", "deduct", 1, reason="late")
    first, second = about_the_work(course)
    assert first.marks == [("logic", 0, 2.5, 5, False), ("style", 3, 3, 5, False)]
    assert (first.how, first.from_staff) == ("Your grade comes from 3 classmates' reviews.", [("", "See me.")])
    assert second.how == "Your grade comes from the staff's own mark, and was amended by staff."
    assert second.steps == [("The grade for the work", 9), ("Amendments", -1)]
    letter = peerage.feedback(course, **MEAN).letters["stu0"]
    assert all("See me." in text and "Lazy" not in text for text in (letter.page(), letter.message()))


def test_a_grade_that_fell_back_to_the_draft_says_so(tmp_path):
    reviews = "grader,submission,round,score|b,a,1,4|c,a,1,6|a,b,1,5|a,b,2,7|a,c,2,7"
    letters = peerage.feedback(write_course(tmp_path, reviews=reviews), **MEAN, smallest_group=1).letters
    assert "in round “1”, since your work has no score in a later round" in letters["a"].entries[0].how
    assert "round" not in letters["b"].entries[0].how


def test_no_figure_gives_away_withheld_marks(course):
    write_course(course, staff="submission,criterion,score|stu0,logic,4")
    told = entry(course, smallest_group=6)
    assert (told.grade, told.marks, told.steps, told.comments) == (7, [], [], [])
    assert "The reviews of your work" not in sheet(course, smallest_group=6)


@pytest.mark.parametrize(("way", "out"), [("feedback", ["out"]), ("export", ["grades.csv"]), ("release", [])])
def test_a_late_review_changes_nothing_until_the_grade_is_updated(course, way, out):
    before = about_the_work(course)
    getattr(peerage, way)(course, *(course.parent / name for name in out), **MEAN)
    with_reviews(course, *LATE)
    peerage.release(course, **MEAN)
    assert about_the_work(course) == before
    assert "2 3 4 1 review came in after your grade was released" in sheet(course)

    peerage.release(course, update=True, **MEAN)
    first, second = about_the_work(course)
    assert [mark.mark for mark in first.marks] == [1.25, 3.5]
    assert sorted(each.text for each in first.comments) == ["Apt", "Good", "Good", "Tardy", "Zesty"]
    assert second == before[1]


def test_a_withdrawal_a_renaming_and_a_removal_reach_the_record(course):
    before = entry(course)
    peerage.release(course, **MEAN)
    with_reviews(course, *LATE, "talk,stu1,stu0,style,3,,")
    peerage.rename_assignment(course, "essay", "paper")
    assert entry(course, assignments="paper").marks == before.marks
    peerage.release(course, "paper", withdraw=True, students="stu0", **MEAN)
    assert entry(course, assignments="paper").steps == [("The plain mean of 4 reviews", 4.75)]
    peerage.remove_assignment(course, "paper", released=True)
    assert not any("paper" in path.read_text() for path in (course / "released").iterdir())


def test_a_late_review_does_not_lift_what_was_withheld(tmp_path):
    reviews = "grader,submission,score,comment|b,a,4,Telltale|a,b,5,|d,c,6,|e,c,6,|f,c,6,|c,d,7,|c,e,7,|c,f,7,"
    course = write_course(tmp_path, reviews=reviews, assignments="assignment,max|assignment,10")
    before = entry(course, "a")
    peerage.release(course, **MEAN)
    write_course(course, reviews=f"{reviews}|c,a,9,")
    assert entry(course, "a") == before and not before.comments


def test_an_older_record_says_less(course):
    peerage.release(course, **MEAN)
    for name in ("accounts.csv", "marks.csv"):
        (course / "released" / name).unlink()
    with_reviews(course, *LATE)
    peerage.release(course, **MEAN)
    told = entry(course)
    assert (told.grade, told.steps, told.marks) == (3, [], [])
    assert told.how == "Your grade comes from the marks that your work had when it was released."


def test_a_record_that_a_spreadsheet_saved_still_holds_and_a_damaged_one_is_named(course):
    before = about_the_work(course)
    peerage.release(course, **MEAN)
    with_reviews(course, *LATE)
    for path in (course / "released" / name for name in ("accounts.csv", "marks.csv")):
        pl.read_csv(path).write_csv(path, separator=";", decimal_comma=True, line_terminator="\r\n")
    assert about_the_work(course) == before
    path.write_text("criterion\n")
    with pytest.raises(peerage.PeerageError, match=r"marks\.csv is not as Peerage wrote it"):
        entry(course)


def test_a_sheet_for_an_appeal_names_nobody_and_ends_at_the_students_grade(course, capsys):
    own = ["essay,stu0,stu0,style,5,My best,", "essay,stu0,stu0,logic,4,,"]
    with_reviews(course, *own, "essay,stu4,stu0,style,0,Rude,abuse", "essay,stu5,stu0,style,,Yours truly Fay Ito,")
    peerage.amend(course, "stu0", "add", 2, reason="appeal upheld")
    text = sheet(course)
    assert "scores, out of 10: 2 3 4 Your self-rating of 9 is not counted. 1 review was set aside" in text
    assert "The plain mean of 3 reviews 3.00 Amendments +2.00 Your grade 5.00" in text
    assert not [word for word in (*IDS[1:], *" ".join(NAMES[1:]).split(), "Rude", "abuse", "My best") if word in text]

    peerage.amend(course, "stu0", "set", 6, reason="second look")
    assert run("explain", course, "stu0", "--out", course.parent / "appeal", "--method", "mean") == 0
    assert "names no reviewer" in " ".join(capsys.readouterr().out.split())
    assert "Your work 8 out of 10 Staff set this grade" in sheet(course) and "3.00" not in sheet(course)


def test_a_member_whose_grade_was_set_cannot_work_out_the_teams(tmp_path):
    course = write_course(
        tmp_path / "course",
        reviews="grader,submission,score|r1,T,7.25|r2,T,7.25|r3,T,7.25",
        authors="submission,student,override|T,a,|T,b,4.5",
    )
    first, second = peerage.explain(course, "T", out=tmp_path / "out", scale=(0, 10), **MEAN).sheets
    assert "7.25" in first.read_text("utf-8") and "7.25" not in second.read_text("utf-8")


def test_a_late_rating_changes_neither_a_released_factor_nor_its_comments(tmp_path):
    team = "abcde"
    ratings = [f"peers,{rater},{rated},4,Fair" for rater in team[:4] for rated in team if rater != rated]
    header = "assignment,grader,submission,score,comment"
    course = write_course(
        tmp_path,
        reviews="|".join([header, *ratings]),
        assignments="assignment,min,max,kind,contribution_rule|peers,1,5,contribution,webpa",
        students="student,team|" + "|".join(f"{each},T" for each in team),
    )
    before = entry(course, "a")
    peerage.release(course, **MEAN)
    late = [f"peers,e,{rated},{2 if rated == 'a' else 5},Idle" for rated in team[:4]]
    write_course(course, reviews="|".join([header, *ratings, *late]))
    assert entry(course, "a") == before and (before.factor, len(before.comments)) == (1, 3)
    assert peerage.feedback(course, **MEAN).table["peers factor"][0] == 1
    peerage.release(course, "peers", withdraw=True, **MEAN)
    assert entry(course, "a").factor < 1


def texts(told):
    return sorted(each.text for each in told.comments)


@pytest.mark.parametrize("marks", ["stu0,,8,appeal", "stu0,logic,4,appeal|stu0,style,4,appeal"])
def test_a_regrade_by_staff_alone_does_not_give_away_a_late_review(course, marks):
    before = entry(course)
    peerage.release(course, **MEAN)
    write_course(with_reviews(course, *LATE), staff=f"submission,criterion,score,reason|{marks}")
    drafted = entry(course)
    assert (drafted.grade, drafted.how) == (8, "Your grade comes from the staff's own mark.")
    assert drafted.comments == before.comments
    if "logic" in marks:
        assert [(each.mark, each.by_staff) for each in drafted.marks] == [(4, True)] * 2 and not drafted.remarks
    else:
        assert drafted.marks == before.marks and "had no part in the grade" in drafted.remarks[0]
    for _ in range(2):
        peerage.release(course, **MEAN)
        assert entry(course) == drafted
    assert "out of 10: 2 3 4 1 review came in after" in sheet(course)


def test_comments_decided_after_a_release_appear_and_a_late_one_waits_for_nobody(course, monkeypatch):
    signed = ["essay,stu4,stu0,style,,Neat. Regards Eve Oz,", "essay,stu5,stu0,style,,Tidy. Regards Fay Ito,"]
    peerage.release(with_reviews(course, *signed), **MEAN)
    with_reviews(course, *signed, "essay,stu5,stu0,logic,,Tardy. Regards Fay Ito,")
    screened, screen = [], comments.reasons_to_withhold
    monkeypatch.setattr(comments, "reasons_to_withhold", lambda *given: screened.append(1) or screen(*given))
    done = peerage.feedback(course, course.parent / "out", **MEAN)
    assert (done.waiting.height, done.letters["stu0"].entries[0].waiting, len(screened)) == (2, 2, 1)
    assert ("stu0", "essay", "a comment that came or changed after the release is left out") in done.notes.rows()
    decisions = "Neat. Regards Eve Oz,edit,Neat.|Tidy. Regards Fay Ito,approve,|Tardy. Regards Fay Ito,approve,"
    write_course(course, moderation=f"comment,decision,edited|{decisions}|Zesty,withhold,")
    assert {"Apt", "Good", "Neat.", "Tidy. Regards Fay Ito"} == set(texts(entry(course)))


def test_held_work_shows_no_comment_that_would_single_out_a_later_one(course):
    early = [row for row in REVIEWS if not row.startswith(("essay,stu2,stu0", "essay,stu3,stu0"))]
    write_course(course, reviews="|".join([HEADER, *early]), assignments="assignment,required_reviews|essay,3")
    write_course(course, staff="submission,score,comment|stu0,,See me.")
    done = peerage.feedback(course, **MEAN)
    (told,) = done.letters["stu0"].entries
    assert "waits for more reviews" in told.how
    assert (told.grade, told.comments, told.from_staff, done.staff_comments) == (None, [], [], 0)


def test_an_older_folders_staff_comments_are_announced_once_they_are_sent(tmp_path, capsys):
    course = shutil.copytree(Path(__file__).parents[1] / "stored" / "format-1" / "course", tmp_path / "course")
    settings = course / "peerage.toml"
    settings.write_text(f"send_staff_comments = true\n{settings.read_text()}")
    write_course(course, staff="assignment,submission,score,comment|Essay,w1,80,Copied?|Essay,w3,40,")
    assert run("feedback", course, "--out", tmp_path / "out") == 0
    assert "Students will read 1 comment from the staff table" in capsys.readouterr().out
    assert run("explain", course, "w1", "--out", tmp_path / "appeal") == 0
    assert "staff table's `comment`" in " ".join(capsys.readouterr().out.split())


def test_a_grade_shared_with_staff_is_not_put_down_to_the_reviewers(course):
    write_course(course, assignments="assignment,staff_weight|essay,0.5", staff="submission,score|stu5,6")
    (told,) = peerage.feedback(course).letters["stu5"].entries
    assert told.how == "Your grade comes from the staff's own mark, which counts for 50%, and 3 classmates' reviews."
    assert told.steps[1] == ("The staff's marks and all adjustments together", round(told.grade - 8, 2))


def test_a_self_rating_that_counts_is_not_called_a_classmates_review(course):
    with_reviews(course, "essay,stu0,stu0,style,5,,", "essay,stu0,stu0,logic,4,,")
    assert entry(course, count_self=True).how == "Your grade comes from 3 classmates' reviews and 1 self-rating."


def test_a_comment_on_a_draft_says_so_even_if_no_later_round_has_any(tmp_path):
    reviews = "grader,submission,round,score,comment|b,a,1,4,Rough|b,a,2,7,|a,b,2,5,"
    assert entry(write_course(tmp_path, reviews=reviews), "a", smallest_group=1).comments == [("Round: 1", "Rough")]


def test_no_private_or_excluded_comment_is_handed_over(course):
    rows = [f"{row},Secret" for row in REVIEWS] + ["essay,stu4,stu0,style,0,,abuse,", "essay,stu4,stu0,logic,0,Rude,,"]
    write_course(course, reviews="|".join([f"{HEADER},private", *rows]))
    letter = peerage.feedback(course, **MEAN).letters["stu0"]
    told = letter.page() + letter.message() + sheet(course)
    assert "Zesty" in told and not [word for word in ("Secret", "Rude", "abuse") if word in told]


def test_an_excused_students_page_stays_as_released_too(course):
    peerage.amend(course, "stu0", "excuse", reason="ill")
    before = entry(course)
    peerage.release(course, **MEAN)
    peerage.release(with_reviews(course, *LATE), **MEAN)
    assert entry(course) == before and len(before.comments) == 3 and before.on_reviewing is None
    peerage.amend(course, "stu0", "remove")
    assert "Tardy" in texts(entry(course))


def test_a_teammate_who_has_yet_to_rate_keeps_their_page_too(tmp_path):
    team, header = "abcdef", "assignment,grader,submission,score,comment"
    ratings = [f"peers,{rater},{rated},4,Fair" for rater in team[:4] for rated in team if rater != rated]
    course = write_course(
        tmp_path / "course",
        reviews="|".join([header, *ratings]),
        assignments="assignment,min,max,kind|peers,1,5,contribution",
        students="student,team|" + "|".join(f"{each},T" for each in team),
    )
    before = peerage.feedback(course, tmp_path / "out", **MEAN).letters["e"].message()
    late = [f"peers,f,{rated},{5 if rated == 'e' else 4},Idle" for rated in team[:5]]
    write_course(course, reviews="|".join([header, *ratings, *late]))
    assert peerage.feedback(course, **MEAN).letters["e"].message() == before
    assert "What your teammates wrote" in before
