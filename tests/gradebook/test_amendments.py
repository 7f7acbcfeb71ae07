"""An amendment changes one student's grade, says why, and moves nobody else."""

import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage import PeerageError

HEADER = "student,action,amount,reason|"
CANVAS = "Student,ID,Section,Essay (1)|Points Possible,,,10|Ann,101,A,complete|Bob,102,A,4|Cy,103,A,"


def grades(course, **options):
    return by(peerage.student_grades(course, **options).filter(~pl.col("left")), "student", "grade")


@pytest.mark.parametrize(
    ("rows", "ann"),
    [
        ("ann,deduct,20%,late", 7),
        ('ANN@example.org,Deduct,"1,5",late', 7.5),
        ("ann,add,3,bonus", 10),
        ("ann,deduct,10,copied", 0),
        ("ann,add,3,bonus|ann,deduct,2,late", 10),
        ("ann,deduct,1,late|ann,set,50%,appeal", 4),
        ("ann,deduct,1,late|ann,deduct,1,Late", 8),
        ("ann,excuse,,ill", None),
    ],
)
def test_the_arithmetic_on_a_nine_out_of_ten(course, rows, ann):
    write_course(course, amendments=HEADER + rows)
    assert grades(course) == {"ann": ann, "bob": 6.5, "cy": None}
    assert by(peerage.grade(course).grades, "submission", "grade")["ann"] == 9


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("zed,deduct,1,", r"row 2 \(zed\): this is not one student"),
        ("ann,halve,1,", "`action` must be one of"),
        ("ann,deduct,-1,", "with no sign"),
        ("ann,deduct,,", r"\(blank\).*points or a percentage"),
        ("ann,deduct,20,", "add % if it is a percentage"),
        ("ann,set,11,", "outside the assignment's scale"),
        ("ann,excuse,3,", "takes no `amount`"),
        ("ann,set,3,|ann,excuse,,", "rows 2 .* different ways"),
    ],
)
def test_an_unclear_amendment_is_refused(course, rows, message):
    write_course(course, amendments=HEADER + rows)
    with pytest.raises(PeerageError, match=message):
        peerage.student_grades(course)


def test_a_percentage_needs_stated_full_marks(make):
    course = make(reviews="grader,submission,score|a,b,8|b,a,6", assignments="assignment|Essay")
    with pytest.raises(PeerageError, match="full marks to be stated"):
        peerage.amend(course, "a", "deduct", "10%", reason="late")
    assert peerage.amend(course, "a", "deduct", 2, reason="late")["grade"].item() == 4


def test_one_member_is_amended_and_the_team_is_released_whole(make):
    course = make(reviews="grader,submission,score|c,red,8", authors="submission,student|red,a|red,b")
    peerage.amend(course, "a", "deduct", 2, reason="late")
    for _ in range(2):
        peerage.release(course)
        assert grades(course) == {"a": 6, "b": 8, "c": None}
    assert peerage.explain(course, "red").amendments.rows() == [("a", None, 6, "2 points taken off (late)")]
    letters = peerage.feedback(course, smallest_group=1).letters
    assert (
        "2 points taken off (late)" in letters["a"].message()
        and "Amendments: \N{MINUS SIGN}2" in letters["a"].message()
    )
    assert "late" not in letters["b"].message()


def test_the_command_keeps_the_owners_columns_and_can_be_taken_back(course, capsys):
    write_course(course, amendments="student,action,amount,ticket|bob,add,1,T-9")
    assert run("amend", course, "cy@example.org", "set", "5", "--reason", "handed in on paper") == 0
    assert run("amend", course, "cy", "set", "6", "--reason", "=remarked") == 0
    assert "Cy Cedar now has 6.00 in Essay: set to 6 points (=remarked)." in capsys.readouterr().out
    assert grades(course) == {"ann": 9, "bob": 7.5, "cy": 6}
    before = (course / "amendments.csv").read_bytes()
    assert run("amend", course, "ann", "deduct", "lots", "--reason", "late") == 2
    assert "This amendment (lots): `amount` must be" in capsys.readouterr().err
    assert run("amend", course, "ann", "deduct", "1") == 2
    assert (course / "amendments.csv").read_bytes() == before
    assert run("amend", course, "cy", "remove") == 0
    assert pl.read_csv(course / "amendments.csv").select("student", "ticket").rows() == [("bob", "T-9")]


def test_an_excusal_is_ex_in_canvas_and_a_note_elsewhere(course, tmp_path):
    write_course(course, amendments=HEADER + "bob,excuse,,ill")
    done = peerage.export(course, template=write_course(tmp_path, download=CANVAS) / "download.csv", only="work")
    assert done.tables[0]["Essay (1)"].to_list() == ["10", "9", "EX"]
    assert done.notes.drop_nulls("detail")["detail"].to_list() == ["complete becomes 9", "4 becomes EX"]
    moodle = peerage.export(course, to="moodle", only="work")
    assert moodle.tables[0].rows() == [("ann@example.org", "9")]
    assert "by hand" in moodle.notes.filter(who="bob")["reason"].item()


def test_amendments_outlast_an_import(course, tmp_path):
    write_course(course, amendments=HEADER + "ann,deduct,1,late")
    peerage.import_course(write_course(tmp_path, talk="grader,submission,score|bob,ann,3") / "talk.csv", course)
    rows = peerage.student_grades(course).filter(student="ann")
    assert by(rows, "assignment", "grade") == {"Essay": 8, "talk": 3}


def test_the_audience_keeps_its_share_unless_the_mark_has_a_reason(make):
    course = make(
        reviews="grader,submission,score|b,a,10|c,a,8|a,b,7|a,c,6",
        staff="submission,score,reason|a,6,check|b,2,copied",
        assignments="assignment,max,staff_weight|Talk,10,0.7",
    )
    assert grades(course) == {"a": pytest.approx(0.7 * 6 + 0.3 * 9), "b": 2, "c": 6}
    assert "counts for 70%" in peerage.feedback(course).letters["a"].message()
    peerage.release(course)
    write_course(course, reviews="grader,submission,score|b,a,4|c,a,8|a,b,7|a,c,6")
    assert grades(course)["a"] == pytest.approx(6.9)
    assert peerage.release(course, update=True, only="work").changes.select("was", "now").rows() == [(6.9, 6)]
    write_course(course, assignments="assignment,max,staff_weight|Talk,10,70")
    with pytest.raises(PeerageError, match="from 0 to 1"):
        peerage.grade(course)


def test_everyone_enrolled_has_a_row_or_a_reason(make):
    course = make(reviews="grader,submission,score|a,b,8|b,a,6|a,gone,5|gone,a,6", students="student|a|b|idle")
    done = peerage.export(course, only="work")
    assert done.tables[0].rows() == [("a", 6), ("b", 8), ("idle", None)]
    assert by(done.notes, "who", "reason") == {
        "idle": "no grade: no submission is theirs",
        "gone": "left out: not on the class list",
    }


def test_one_override_leaves_everyone_else_their_own_work(course):
    write_course(course, authors="submission,student,override|bob,bob,8")
    assert grades(course) == {"ann": 9, "bob": 8, "cy": None}


def test_a_percentage_cell_is_never_taken_for_a_tenth_of_a_point(course):
    rows = pl.DataFrame({"student": ["ann"], "action": ["deduct"], "amount": [0.1]})
    rows.write_excel(course / "amendments.xlsx", column_formats={"amount": "0%"})
    with pytest.raises(PeerageError, match=r"points or a percentage\. Save the table as CSV"):
        peerage.grade(course)


def test_a_half_goes_up_in_every_command_as_it_does_in_the_gradebook(course, capsys):
    peerage.release(course)
    assert run("amend", course, "ann", "set", "4.125", "--reason", "appeal") == 0
    assert "now has 4.13" in capsys.readouterr().out
    assert run("explain", course, "ann") == 0
    assert "gets 4.13" in capsys.readouterr().out
    assert run("release", course) == 0
    assert "4.13" in capsys.readouterr().out
