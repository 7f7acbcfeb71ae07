"""What every registered method must do. A new method joins by being registered."""

import dataclasses

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import COURSES, by, needs_real_courses, write_course

import peerage
from peerage.methods import METHODS, Context, create
from peerage.store import LoadedCourse

pytestmark = pytest.mark.parametrize("method", METHODS)


def small_course(score=None, reviews=3):
    """Two assignments for twelve students in two groups that never review each other, with four staff grades each."""
    rng = np.random.default_rng(1)
    quality = rng.integers(3, 10, (2, 12))
    rows = [
        (
            f"hw{a}",
            f"s{i // 6 * 6 + (i + step) % 6}",
            f"w{i}",
            score or int(np.clip(quality[a, i] + rng.integers(-2, 3), 0, 10)),
        )
        for a in range(2)
        for i in range(12)
        for step in range(1, reviews + 1)
    ]
    staff = [(f"hw{a}", f"w{i}", quality[a, i] + 0.123456789) for a in range(2) for i in (0, 3, 6, 9)]
    return {
        "reviews": pl.DataFrame(rows, ["assignment", "grader", "submission", "score"], orient="row"),
        "staff": pl.DataFrame(staff, ["assignment", "submission", "score"], orient="row"),
        "authors": pl.DataFrame({"submission": [f"w{i}" for i in range(12)], "student": [f"s{i}" for i in range(12)]}),
        "relations": pl.DataFrame({"student": ["s0", "s4"], "other": ["s1", "s2"], "weight": [1, -1]}),
        "assignments": pl.DataFrame({"assignment": ["hw0", "hw1"], "min": 0, "max": 10}),
    }


def adding(course, kind, **row):
    return course | {kind: pl.concat([course[kind], pl.DataFrame([row])], how="diagonal_relaxed")}


@pytest.mark.parametrize("shape", [{}, {"reviews": 1}, {"score": 10}], ids=["disconnected", "single", "unanimous"])
def test_grades_are_finite_and_on_the_scale(method, shape):
    result = peerage.grade(small_course(**shape), method)
    assert result.grades.height == 24
    for column in ("grade", "estimate"):
        assert result.grades[column].is_between(0, 10).fill_null(False).all()
    assert not result.grades.filter((pl.col("low") > pl.col("grade")) | (pl.col("high") < pl.col("grade"))).height
    assert result.graders["reputation"].is_finite().fill_null(False).all()


def test_tables_lead_with_the_documented_columns(method):
    result = peerage.grade(small_course(), method)
    assert (
        " ".join(result.grades.columns[:9]) == "assignment submission grade low high source reviews peer_mean estimate"
    )
    assert " ".join(result.graders.columns[:7]) == "assignment grader reviews reputation bias review_grade flags"
    assert result.checks.columns[:3] == ["assignment", "submission", "reason"]
    assert result.notes.columns == ["file", "row", "reason"]


def test_staff_grades_are_final_and_the_rest_are_checks(method):
    course = small_course()
    result = peerage.grade(course, method)
    staff = result.grades.filter(source="staff").select("assignment", "submission", score="grade")
    assert_frame_equal(staff, course["staff"], check_exact=True)
    rest = result.grades.filter(source="peers").select("assignment", "submission")
    assert_frame_equal(result.checks.select(rest.columns), rest, check_row_order=False)


def test_a_released_grade_stands(method):
    released = pl.DataFrame({"assignment": ["hw0"], "submission": "w1", "grade": 0.5})
    row = peerage.grade(small_course() | {"released": released}, method).grades.row(1, named=True)
    assert (row["grade"], row["source"]) == (0.5, "released")
    assert row["estimate"] != 0.5


def test_unreviewed_work_has_no_grade_and_heads_the_checks(method):
    result = peerage.grade(adding(small_course(), "reviews", assignment="hw1", grader="s0", submission="zz"), method)
    assert result.grades.filter(submission="zz").select("grade", "source").rows() == [(None, "none")]
    assert result.checks["submission"][0] == "zz"


def test_self_ratings_change_nothing_unless_they_count(method):
    course = adding(small_course(), "reviews", assignment="hw0", grader="s1", submission="w1", score=0)
    without, shown = (peerage.grade(tables, method).grades for tables in (small_course(), course))
    assert shown["grade"].to_list() == pytest.approx(without["grade"].to_list(), abs=1e-5)
    assert shown["self_rating"][1] == 0
    assert peerage.grade(course, method, count_self=True).grades["reviews"][1] == 4


def test_row_order_changes_nothing(method):
    course = small_course()
    shuffled = {kind: table.sample(fraction=1, shuffle=True, seed=3) for kind, table in course.items()}
    shuffled["assignments"] = course["assignments"]  # whose order is the order they were set in
    first, second = (peerage.grade(tables, method, seed=5) for tables in (course, shuffled))
    for name, table in first.files.items():
        assert_frame_equal(table, second.files[name], check_exact=True)


def test_the_course_cannot_be_changed_by_a_fit(method):
    course = LoadedCourse.open(small_course()).course
    create(method).fit(course, Context())
    with pytest.raises(ValueError, match="read-only"):
        course.reviews.score[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        course.reviews = None
    np.testing.assert_array_equal(course.peer_mean, LoadedCourse.open(small_course()).course.peer_mean)


def test_a_result_can_start_the_next_run(method):
    first = peerage.grade(small_course(), method)
    assert peerage.grade(small_course(), method, initial=first.graders).grades["grade"].is_finite().all()


def test_an_unknown_setting_is_refused(method):
    with pytest.raises(peerage.PeerageError, match="colour"):
        create(method, {"colour": "red"})


@needs_real_courses
@pytest.mark.parametrize("name", ["databases", "essays", "presentations"])
def test_a_real_course_with_a_fifth_of_its_staff_grades(method, name, tmp_path):
    if ".neural." in METHODS[method] and name != "presentations":
        pytest.skip("a network takes seconds to compile for each course, so it gets one")
    tables = {path.stem: pl.read_csv(path, infer_schema=False) for path in (COURSES / name).glob("*.csv")}
    folder = write_course(tmp_path, **tables | {"staff": tables["staff"].gather_every(5)})
    try:
        grades = peerage.grade(folder, method).grades
    except peerage.PeerageError as error:
        assert "authors" not in tables and "authors" in str(error)
        return
    assert all(np.isfinite(grade) for grade in by(grades, "submission", "grade").values())
