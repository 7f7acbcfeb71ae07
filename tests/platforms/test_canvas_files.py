"""The two scripts' CSV files. Expected grades are worked out by hand."""

import polars as pl
import pytest
from support import by, write_course

import peerage
from peerage import PeerageError
from peerage.store import LoadedCourse

NAMES = "State,Assessor,Assessee"
REPORT = "Student Name,Grader Name,Grade Assigned,Grade Average,Submission Comments,Comments for Criteria #1"


@pytest.fixture
def export(tmp_path):
    def write(text, **siblings):
        siblings = {f"peer_review_{name}": rows for name, rows in siblings.items()}
        return write_course(tmp_path, peer_review_assessments=text, **siblings) / "peer_review_assessments.csv"

    return write


def grades(result):
    return by(result.grades, "submission", "grade")


def said(result):
    return "\n".join([*result.messages, *result.notes["reason"]])


def test_undone_partial_repeated_and_comment_only_reviews(export):
    path = export(f"""{NAMES},Total Score (20.0),a (5.0),a (5.0),c (x) (5.0),d (5.0),d comment
        completed,r1,A,20,5,5,5,5,|completed,r2,A,10,5,5,,,|assigned,r3,A,,,,,,
        assigned,r1,B,17,5,4,4,4,|assigned,r1,B,,,,,,
        completed,r1,C,,,,,,Fine|completed,r1,D,12,,,,,""")
    result = peerage.grade(path, "mean")
    assert grades(result) == {"A": 20, "B": 17, "C": None, "D": 12}
    assert by(result.graders, "grader", "completion")["r3"] == 0
    for row, words in {3: "partial review", 4: "not done", 5: "as not completed", 6: "duplicate of row 5"}.items():
        assert result.notes.filter(row=row)["reason"].str.contains(words).any()


def test_checks_and_reviewers(export):
    path = export(f"""{NAMES},Total Score (100.0),a (100.0)
        completed,r1,A,30,30|completed,r2,A,95,95|completed,r3,B,62,62|completed,r4,B,63,63
        assigned,r3,A,,|assigned,r3,C,,|assigned,r3,D,,""")
    result = peerage.grade(path, "mean")
    assert result.checks["submission"].to_list()[2:] == ["A", "B"]
    assert by(result.graders, "grader", "completion")["r3"] == 25
    alike = export(f"{NAMES},Total Score (100.0)|completed,r1,A,100|completed,r2,B,100")
    assert "cannot tell the work apart" in said(peerage.grade(alike, "mean"))


def test_a_teams_review_listed_for_each_member_counts_once(export):
    path = export(f"{NAMES},Total Score (100.0),a (100.0)|" + "|".join(f"completed,r1,{each},80,80" for each in "abc"))
    teams = pl.DataFrame({"submission": "T", "student": list("abc")})
    assert peerage.grade(path, "mean", authors=teams).grades.select("grade", "reviews").rows() == [(80, 1)]


def test_ids_beat_names_and_the_scripts_other_files_add_to_them(export):
    path = export(
        f"""User ID,assessor_id,{NAMES},Total Score (10.0),a (10.0),a comment,Submission Comments
        1,2.0,completed,Sam,Sam,8,8,Good,Thanks|1,3,completed,User Not Found,Sam,6,6,,|2,1,completed,Sam,Sam,5,5,,""",
        given_score="user_id,Name,Score,GradingWorkflowState|1,Sam,9,graded|2,Sam,,submitted",
    )
    tables = LoadedCourse.open(path).tables
    assert grades(peerage.grade(path, "mean")) == {"1": 7, "2": 5}
    assert by(tables["authors"].rows, "student", "platform_grade") == {"1": 9, "2": None}
    assert by(tables["students"].rows, "canvas_id", "left") == {"1": None, "2": None, "3": True}
    assert tables["reviews"].rows["comment"][0] == "Good\nThanks"


def test_people_whom_a_file_without_ids_cannot_name(export):
    rows = """completed,User Not Found,A,8|completed,User Not Found,A,6|completed,A,User Not Found,1"""
    result = peerage.grade(export(f"{NAMES},Total Score (10.0)|{rows}"), "mean")
    assert result.grades.select("submission", "grade", "reviews").rows() == [("A", 7, 2)]
    assert result.notes["row"].to_list() == [4]
    overview = "user_id,Name,Num Assigned Peer Reviews,Num Completed Peer Reviews|1,A,1,1|2,A,1,1"
    path = export(f"{NAMES},Total Score (10.0)|{rows}", overview=overview)
    with pytest.raises(PeerageError, match="several students are called A"):
        peerage.grade(path)
    with pytest.raises(PeerageError, match=r"Use peer_review_assessments\.csv"):
        peerage.grade(path.with_name("peer_review_overview.csv"))


def test_criteria_that_canvas_leaves_out_or_has_deleted(export):
    path = export(f"""{NAMES},Total Score (10.0),a (5.0),outcome (5.0),b (5.0),_77
        completed,r1,A,7,3,1,4,|completed,r2,A,9,4,,,5|completed,r1,B,9,2,5,2,""")
    result = peerage.grade(path, "mean")
    assert grades(result) == {"A": 7, "B": 4}
    assert "on the criteria a, _77, where the rubric now has a, outcome, b" in said(result)
    assert "In 1 review the criteria do not add up" in said(result)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("completed,r1,A,50,50|completed,r2,A,-2,-2", r"rows 2 \(50.*3 \(-2"),
        ("completed,r1,A,4,four", r"row 2 \(four\).*not a number"),
        ("completed,,A,4,4", "row 2: the reviewer or the author is blank"),
        ("", "holds no reviews"),
    ],
)
def test_bad_rows_are_named(export, rows, words):
    with pytest.raises(PeerageError, match=words):
        peerage.grade(export(f"{NAMES},Total Score (5.0),a (5.0)|{rows}"))


def test_saved_again_by_a_european_spreadsheet(tmp_path):
    path = tmp_path / "week 1.csv"
    text = "Week 1\r\n\r\n STATE ;assessor;Assessee;Total Score (10.0);Idées (10.0)\r\ncompleted;Zoë; Léa ;7,5;7,5\r\n"
    path.write_text(text, "utf-16")
    assert grades(peerage.grade(path, "mean")) == {"Léa": 7.5}


def test_the_calculators_report(export):
    path = export(f'{REPORT}|"Doe, Jo",r1,8,9,,Clear,Short|"Doe,\u00a0Jo",r2,10,9|"Doe, Jo",r3,,9,Sorry|B,r1,,')
    tables = LoadedCourse.open(path).tables
    assert grades(peerage.grade(path, "mean")) == {"Doe, Jo": 9, "B": None}
    assert tables["reviews"].rows["comment"].to_list() == ["Clear\nShort", None, "Sorry", None]
    assert tables["authors"].rows["platform_grade"].to_list() == [9, None]
    with pytest.raises(PeerageError, match="several students are called A"):
        peerage.grade(export(f"{REPORT}|A,r1,8,8|A,r2,4,4"))


def test_ones_own_table_is_not_taken_for_a_scripts(export):
    path = export("Assessor,Assessee,State,Mark|a,b,done,3")
    assert grades(peerage.grade(path, "mean")) == {"b": 3}
