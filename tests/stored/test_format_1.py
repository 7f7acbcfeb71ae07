"""What version 0.1.0 stored must open in every later release, so the files here never change."""

import shutil
from pathlib import Path

import pytest
from support import by

import peerage

STORED = Path(__file__).parent / "format-1"


@pytest.fixture
def course(tmp_path):
    """Its grades were released before Eve's late 2 out of 10 for w2, which had a 7, a 6 and an excluded 0."""
    return shutil.copytree(STORED / "course", tmp_path / "course")


def test_a_course_folder_opens_with_its_choices_and_its_released_grades(course):
    result = peerage.grade(course)
    assert result.method == "mean"
    assert by(result.grades, "submission", "grade") == {"w1": 80, "w2": 65, "w3": 40, "w4": 90}
    assert by(result.grades, "submission", "estimate")["w2"] == 50
    students = peerage.student_grades(course)
    assert by(students, "student", "grade") == {"ann": 80, "007": 65, "zoë": 40, "dee": None, "eve": 90, "fay": 70}
    changes = peerage.release(course, update=True).changes.filter(part="grade")
    assert changes.select("student", "was", "now").rows() == [("007", 65, 50)]


def test_a_saved_model_gives_what_it_gave_when_it_was_saved(course):
    result = peerage.grade(course, "resan", settings={"model": str(STORED / "model.npz")})
    assert result.grades["estimate"].to_list() == pytest.approx([76.95, 59.72, 41.07, 77.77], abs=0.01)
