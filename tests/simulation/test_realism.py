"""Each thing that real courses have, switched on alone."""

import numpy as np
import polars as pl
import pytest
from simulated import EVERYTHING, course_of, errors

from peerage.simulation import DEMO, Scenario, generate

EXACT = Scenario(students=400, noise=0, weak_share=0, strong_mean=0.5, strong_spread=0.08)  # nothing gets clipped


def exact(**fields):
    return generate(EXACT.with_fields(**fields))


def test_the_seed_decides_everything():
    first, again, other = (generate(EVERYTHING, seed) for seed in (1, 1, 2))
    assert all(table.equals(again.tables[kind]) for kind, table in first.tables.items())
    assert not first.truth.equals(other.truth)


@pytest.mark.parametrize("scenario", [DEMO, EVERYTHING, EVERYTHING.with_fields(staff_max=100), Scenario(students=2)])
def test_tables_make_a_valid_course(scenario):
    simulated = generate(scenario)
    course = course_of(simulated)
    final = course.items.final
    assert course.items.name.filter(final).equals(simulated.truth["submission"])
    staff = course.items.staff_points[final]
    assert staff[~np.isnan(staff)] == pytest.approx(simulated.truth["grade"].to_numpy()[~np.isnan(staff)])


@pytest.mark.parametrize(("students", "size", "asked"), [(2, 1, 3), (9, 1, 7), (50, 1, 3), (12, 1, 99), (60, 4, 5)])
def test_allocation_is_balanced_and_never_ones_own_work(students, size, asked):
    simulated = generate(Scenario(students=students, team_size=size, reviews=asked))
    reviews, each = simulated.tables["reviews"], min(asked, students // size - 1)
    assert not reviews.select("grader", "submission").is_duplicated().any()
    assert reviews["grader"].value_counts()["count"].to_list() == [each] * students
    assert reviews["submission"].value_counts()["count"].to_list() == [each * size] * (students // size)
    assert errors(simulated).filter(pl.col("grader") == pl.col("student")).is_empty()


def test_scales_are_discrete_and_the_staff_have_their_own():
    simulated = generate(Scenario(peer_min=1, peer_max=5, staff_max=100, whole_marks=True))
    assert set(simulated.tables["reviews"]["score"]) == {1, 2, 3, 4, 5}
    assert simulated.tables["assignments"].row(0) == ("a1", 1, 5, 0, 100)
    assert simulated.truth["grade"].mean() == pytest.approx(0.2 * 30 + 0.8 * 70, abs=1.5)


def test_ceiling_at_the_median_gives_half_the_class_full_marks():
    assert (exact(ceiling=0.5).truth["grade"] == 1).mean() == pytest.approx(0.5, abs=0.08)


def test_distortion():
    reviews = errors(exact(curve=2, contrast=0.5, leniency=0.2))
    squared = reviews["grade"].to_numpy() ** 2
    assert reviews["score"].to_numpy() == pytest.approx((squared + squared.mean()) / 2 + 0.2)


def test_shared_error_is_the_same_for_every_reviewer():
    reviews = errors(exact(shared_error=0.05))
    assert reviews["error"].std() == pytest.approx(0.05, rel=0.15)
    assert reviews.select(pl.col("error").n_unique().over("submission").max()).item() == 1


def test_reported_traits_are_those_that_made_the_scores():
    simulated = exact(assignments=3, reviews=10, leniency_spread=0.04, noise=0.02, noise_spread=0.5, drift=0.3)
    reviews = errors(simulated).join(simulated.graders, on=["assignment", "grader"])
    assert ((reviews["error"] - reviews["leniency"]) / reviews["noise"]).std() == pytest.approx(1, abs=0.03)
    assert simulated.graders["leniency"].std() == pytest.approx(0.04, rel=0.1)
    assert simulated.graders["noise"].log().std() == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize(
    ("fields", "expected"), [({"drift": 0.36}, [0.8, 0.64]), ({"categories": 2, "specialisation": 0.7}, [0.3, 1])]
)
def test_traits_drift_and_differ_by_category(fields, expected):
    graders = exact(students=3000, assignments=3, leniency_spread=0.05, **fields).graders
    assert np.corrcoef(graders["leniency"].to_numpy().reshape(3, -1))[0, 1:] == pytest.approx(expected, abs=0.05)


def test_ability_persists():
    grades = exact(students=3000, assignments=2, persistence=0.6).truth["grade"].to_numpy().reshape(2, -1)
    assert np.corrcoef(grades)[0, 1] == pytest.approx(0.6, abs=0.05)


def test_work_improves_between_rounds_and_staff_grade_the_last():
    simulated = exact(rounds=2)
    by_round = errors(simulated).group_by("round").agg(pl.col("error").mean()).sort("round")
    assert by_round["error"].to_list() == pytest.approx([-0.1, 0], abs=0.01)
    assert set(simulated.tables["staff"]["round"]) == {"2"}


def test_calibration_comes_first_and_everyone_reviews_it():
    tables = exact(calibration=2, staff=0).tables
    assert tables["assignments"].select("assignment", "calibration").rows() == [("calibration", True), ("a1", False)]
    assert tables["reviews"].filter(assignment="calibration").height == 2 * 400
    assert tables["staff"]["submission"].to_list() == ["sample1", "sample2"]


def test_criteria_differ_and_add_up_to_the_grade():
    simulated = exact(criteria=4, criterion_categories=2, peer_max=5)
    assert simulated.tables["rubric"]["category"].to_list() == ["section1", "section2"] * 2
    by_review = errors(simulated).group_by("grader", "submission")
    totals = by_review.agg(pl.col("score").sum(), pl.col("grade").first(), variance=pl.col("score").var())
    assert totals["score"].to_numpy() == pytest.approx(totals["grade"].to_numpy())
    assert totals["variance"].mean() == pytest.approx((0.1 * 5) ** 2, rel=0.15)


def test_self_ratings_are_inflated():
    reviews = errors(exact(team_size=4, self_ratings=True))
    assert reviews.filter(pl.col("grader") == pl.col("student"))["error"].to_list() == pytest.approx([0.1] * 400)


def test_missing_reviews_are_wholly_blank():
    reviews = exact(missing=0.2, criteria=2).tables["reviews"]
    blanks = reviews.group_by("grader", "submission").agg(pl.col("score").null_count())["score"]
    assert set(blanks) == {0, 2}
    assert (blanks == 2).mean() == pytest.approx(0.2, abs=0.04)


def test_careless_graders():
    simulated = exact(reviews=20, flat_graders=0.1, zero_graders=0.2, random_graders=0.3)
    kinds = dict(simulated.graders["kind"].value_counts().rows())
    assert kinds == {"flat": 40, "zeros": 80, "random": 120, "honest": 160}
    reviews = errors(simulated).join(simulated.graders, on="grader")
    assert reviews.filter(kind="flat").select("grader", "score").n_unique() == 40
    assert (reviews.filter(kind="zeros")["score"] == 0).mean() == pytest.approx(0.5, abs=0.05)
    assert reviews.filter(kind="random")["score"].var() == pytest.approx(1 / 12, rel=0.1)
    assert (reviews.filter(kind="honest")["error"] == 0).all()


def test_rings_reach_and_favour_their_own_members_only():
    simulated = exact(colluders=0.1, ring_access=1)
    rings = simulated.graders.select("grader", "ring")
    reviews = errors(simulated).join(rings, on="grader").join(rings, left_on="student", right_on="grader")
    inside = (reviews["ring"] == reviews["ring_right"]).fill_null(False)
    assert reviews.filter(inside)["score"].to_list() == [1] * (40 * 3)
    assert (reviews.filter(~inside)["error"] == 0).all()
    assert "relations" not in simulated.tables


def test_rivals_mark_down_whether_declared_or_not():
    declared, hidden = exact(students=20, rivalry=1), exact(students=20, rivalry=1, declared_ties=False)
    assert declared.tables["relations"]["weight"].to_list() == [-1] * 190
    assert "relations" not in hidden.tables
    assert errors(hidden)["error"].to_list() == pytest.approx([-0.3] * 60)
