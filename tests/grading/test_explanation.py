import polars as pl
import pytest
from simulated import EVERYTHING
from support import run, write_course

import peerage
from peerage.grading.explanation import STEPS

REVIEWS = "assignment,grader,submission,score|1,a,A,4|1,b,A,9|1,a,B,|2,a,A,3|2,b,essay,5"


@pytest.mark.parametrize("method", ["auto", "hamer", "median"])
def test_the_steps_add_up_to_every_grade(method):
    course = peerage.simulate(scenario=EVERYTHING)
    result = peerage.grade(course.tables | {"released": course.truth.tail(3).with_columns(grade=1.0)}, method)
    steps = result.adjustments.drop("assignment", "submission")
    assert set(steps.columns) <= set(STEPS)
    total = result.grades["peer_mean"] + steps.sum_horizontal()
    assert total.to_list() == pytest.approx(result.grades["grade"].to_list(), abs=1e-9)
    assert set(result.grades["source"]) == {"staff", "peers", "released"}


def test_a_staff_grade_is_the_last_step(tmp_path):
    course = write_course(tmp_path, reviews=REVIEWS, staff="assignment,submission,score|1,A,8")
    why = peerage.explain(course, "A", "1", method="mean")
    assert why.steps.select("step", "points").rows() == [("peer_mean", 6.5), ("staff", 1.5)]
    assert why.reviews.rows() == [("a", 4, 0.5), ("b", 9, 0.5)]


def test_the_printed_steps_add_up_to_the_printed_grade(tmp_path, capsys):
    peerage.simulate(tmp_path, scenario=EVERYTHING)
    row = peerage.grade(tmp_path).grades.filter(pl.col("source") == "peers").row(0, named=True)
    assert run("explain", tmp_path, row["submission"], "--assignment", row["assignment"]) == 0
    heading, steps, _ = capsys.readouterr().out.split("\n\n")
    assert f"is {row['grade']:.2f}." in heading
    assert sum(float(line.split()[-1]) for line in steps.splitlines()[2:]) == pytest.approx(round(row["grade"], 2))


@pytest.mark.parametrize(
    ("submission", "assignment", "message"),
    [("A", None, "`assignment`"), ("esay", None, "nearest ids are essay"), ("A", "3", "assignments are 1, 2")],
)
def test_an_unclear_request_is_refused(tmp_path, submission, assignment, message):
    with pytest.raises(peerage.PeerageError, match=message):
        peerage.explain(write_course(tmp_path, reviews=REVIEWS), submission, assignment)


def test_ungraded_work_says_why(tmp_path, capsys):
    assert run("explain", write_course(tmp_path, reviews=REVIEWS), "B") == 0
    assert "no counted score" in capsys.readouterr().out
