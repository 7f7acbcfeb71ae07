"""Work that is still to come, or of another kind, says nothing of the scored work."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import write_course

import peerage

STUDENTS = ["a", "b", "c", "d", "e"]


def rows(assignment, score, steps=(1, 2, 3)):
    pairs = [(at, (at + step) % 5) for at in range(5) for step in steps]
    made = [(assignment, STUDENTS[one], STUDENTS[other], score(one, other)) for one, other in pairs]
    return pl.DataFrame(made, ["assignment", "grader", "submission", "score"], orient="row")


ESSAY = rows("essay", lambda grader, work: min(10, 5 + work + grader % 3))
STAFF = "assignment,submission,score|essay,a,4|essay,b,7"


def course_with(folder, kind=None, first=False, **tables):
    listed = ["essay,10,", *[f"other,{'' if kind else 10},{kind}"] * (kind is not None)]
    listed = "|".join(["assignment,max,kind", *(listed[::-1] if first else listed)])
    return write_course(folder, **{"reviews": ESSAY, "staff": STAFF, "assignments": listed} | tables)


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("kind", ["", "ranks", "contribution"])
def test_it_moves_nothing_that_auto_says(tmp_path, kind, first):
    other = rows("other", lambda grader, work: (work - grader) % 5, steps=(1, 2, 3, 4))
    tables = {"reviews": pl.concat([ESSAY, other])} if kind else {"allocation": other.drop("score")}
    alone = peerage.grade(course_with(tmp_path / "alone"))
    beside = peerage.grade(course_with(tmp_path / "beside", kind, first, **tables))
    for table, columns in {
        "grades": ["grade", "low", "high"],
        "graders": ["reputation"],
        "weights": ["weight"],
    }.items():
        assert_frame_equal(*(getattr(each, table).filter(assignment="essay")[columns] for each in (alone, beside)))


def test_work_to_come_is_checked_last_and_leaves_reputations_standing(tmp_path):
    lone = pl.DataFrame({"assignment": "essay", "grader": "a", "submission": "late"})
    allocation = pl.concat([rows("other", max).drop("score"), ESSAY.drop("score"), lone])
    result = peerage.grade(course_with(tmp_path, "", allocation=allocation))
    assert result.checks["assignment"].to_list() == ["essay"] * 4 + ["other"] * 5
    assert result.checks["submission"][0] == "late" and "no reviews yet" in result.checks["reason"][-1]
    assert result.graders.filter(assignment="other")["reputation"].count() == 0  # so `initial` takes the essay's


def test_a_method_sees_a_whole_course_of_the_reviewed_scores(tmp_path):
    tables = peerage.simulate(students=12, assignments=3, rounds=2, criteria=2, staff=0.5, self_ratings=True).tables
    later = pl.col("assignment") != "a2"
    without = {name: table.filter(later) if "assignment" in table else table for name, table in tables.items()}
    seen = []

    class Looking(peerage.Method, frozen=True):
        def fit(self, course, context):
            seen.append(course)
            return peerage.Estimate(course.peer_mean)

    peerage.grade(without, Looking())
    peerage.grade(tables | {"reviews": without["reviews"]}, Looking())
    for name in (
        "assignments",
        "tasks",
        "items",
        "reviewers",
        "reviews",
        "criteria",
        "marks",
        "staff_marks",
        "authors",
    ):
        for column in getattr(seen[0], name).__dataclass_fields__.keys() - {"row", "form"}:
            assert str(list(getattr(getattr(seen[0], name), column))) == str(
                list(getattr(getattr(seen[1], name), column))
            )
