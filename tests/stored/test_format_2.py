"""What version 0.2.0 stored must open in every later release, so the files here never change."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from app_client import started
from support import by, write_course

import peerage

STORED = Path(__file__).parent / "format-2"


@pytest.fixture
def course(tmp_path):
    """Two reviews came after the essay's release. The one of 007's work was let in, and the one of Fay's was not."""
    return shutil.copytree(STORED / "course", tmp_path / "course")


def in_assignment(table, assignment, column="grade"):
    return by(table.filter(assignment=assignment).drop_nulls(column), "student", column)


def test_the_released_grades_stand_and_are_those_that_the_tables_give(course):
    expected = {
        # Ann: half of Jo's 84 and half of the peers' 80. Bob: 80, less 10. Zoë: 70, and 5 more. Eve: a late penalty.
        "Essay": {"ann": 82, "bob": 70, "007": 70, "zoë": 75, "eve": 30, "fay": 90},
        # The Owls have 8, half of it by factors of 1.125 and 0.75. The Foxes have 7, and Fay is excused.
        "Project": {"ann": 8.5, "bob": 8.5, "007": 7, "zoë": 7, "eve": 7},
        "Posters": {"ann": 19, "bob": 14, "007": 11},  # Kim's marks, and Ann's appeal
    }
    students = peerage.student_grades(course)
    assert {name: in_assignment(students, name) for name in expected} == expected
    assert in_assignment(students, "Project", "factor")["007"] == 0.75
    record = pl.read_csv(course / "released/students.csv", schema_overrides={"student": pl.String})
    assert in_assignment(students, "Essay", "reviewing") == in_assignment(record, "Essay", "reviewing")
    pitches = in_assignment(students, "Pitches")
    assert 90 >= pitches["zoë"] > pitches["eve"] > pitches["fay"] >= 55

    history = (course / "released/history.csv").read_text("utf-8-sig")
    changes = peerage.release(course, ["Essay", "Project"], update=True).changes.filter(part="grade")
    assert changes.select("student", "was", "now").rows() == [("fay", 90, 80)]  # her 8 and 10, and the late 6
    assert (course / "released/history.csv").read_text("utf-8-sig").startswith(history)
    assert peerage.release(course, "Posters").new == 1  # 007's, which was withdrawn


def test_feedback_is_as_it_was_released_and_moderated(course):
    told = by(peerage.feedback(course, assignments="Essay").table, "student", "message")
    assert "A fine opening." in told["ann"]
    assert "Clear proof." in told["bob"] and "needs a source" in told["bob"] and "a day late" in told["bob"]
    assert "Cheers" not in told["bob"] and "Handed in twice" not in told["bob"]
    assert "Clarity: 4.5" in told["fay"]  # without the late 3


def test_the_form_and_the_allocation_are_remembered(course, tmp_path):
    write_course(tmp_path, next="Reviewer,Author,Clarity,Evidence,Remarks,For staff,Helpful|annie,eve,5,4,,Late,2")
    peerage.import_course(tmp_path / "next.csv", course, assignment="Second essay")
    assert peerage.grade(course).grades.filter(assignment="Second essay", submission="eve")["grade"].item() == 90
    with pytest.raises(peerage.PeerageError, match="already allocates Talks"):
        peerage.allocate(course, "Talks", out=course)


def test_the_app_has_its_choices_and_its_history(course):
    with started(course) as tab:
        assert "Released grades in Essay, Project" in tab.text("body")
        assert tab.open("gradebook").soup.select_one("[name=round_to]")["value"] == "0.5"
