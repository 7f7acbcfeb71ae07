"""Every command sees a course in the same way, and builds it once."""

import subprocess
import sys
from unittest.mock import patch

import pytest
from support import ring, write_course

import peerage
from peerage.course.build import build_course
from peerage.grading.summaries import summarise_assignments

SCORES = [12 + at % 6 for at in range(24)]


@pytest.mark.parametrize("scale", [(0, 20), None])
def test_grading_with_a_report_builds_the_course_once(tmp_path, scale):
    staff = "submission,score" + "".join(f"|s{at},{SCORES[at]}" for at in range(12))
    course = write_course(tmp_path / "course", reviews=ring(SCORES), staff=staff)
    with patch("peerage.store.loaded.build_course", wraps=build_course) as built:
        peerage.grade(course, out=tmp_path / "out", scale=scale)
    assert built.call_count == 1 and "We hid" in (tmp_path / "out" / "report.html").read_text()


def test_allocating_reads_a_folder_by_its_settings(tmp_path):
    reviews = ring(SCORES).rename({"grader": "Who"})
    course = write_course(tmp_path, reviews=reviews, assignments="assignment|a1")
    (course / "peerage.toml").write_text('[columns]\ngrader = "Who"')
    told = []
    assert peerage.allocate(course, "a2", tell=told.append).height == 3 * len(SCORES)
    assert not [message for message in told if "cannot be graded" in message]


def test_an_override_outside_the_scale_is_refused_at_once_with_its_row(tmp_path):
    course = write_course(tmp_path, reviews=ring(SCORES), authors="submission,student,override|s0,s0,0|s1,s1,500")
    with pytest.raises(peerage.PeerageError, match=r"authors.csv, row 3 \(500\): `override` is outside the scale"):
        peerage.grade(course, scale=(1, 100))


def test_released_work_keeps_its_margin_in_the_summary(tmp_path):
    course = write_course(tmp_path, reviews=ring(SCORES), assignments="assignment,max|a1,20")
    before = summarise_assignments(peerage.grade(course))["margin"].item()
    peerage.release(course)
    assert summarise_assignments(peerage.grade(course))["margin"].item() == before > 0


def test_the_demos_scenario_is_there_after_a_bare_import():
    subprocess.run([sys.executable, "-c", "import peerage; assert peerage.simulation.DEMO.students"], check=True)
