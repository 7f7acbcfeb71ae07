"""What `auto` promises to students, on seeded courses of many kinds."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from simulated import EVERYTHING, course_of
from support import by, matrix

import peerage
from peerage.methods import Context
from peerage.methods.auto import Auto
from peerage.methods.relations import Relation, relate
from peerage.simulation import DEMO

SCENARIOS = {
    "demo": DEMO,
    "everything": EVERYTHING,
    "lenient": DEMO.with_fields(peer_max=10, leniency=0.25, zero_graders=0.1, flat_graders=0.2),
    "one review": DEMO.with_fields(reviews=1, leniency_spread=0.2),
    "pass or fail": DEMO.with_fields(peer_max=1),
    "ties": DEMO.with_fields(reviews=2, friendship=0.4, rivalry=0.2, whole_marks=False),
    "no signal": DEMO.with_fields(contrast=0, staff=0.5, staff_max=100),
    "tiny": DEMO.with_fields(students=5, reviews=2),
}


def fit(course):
    return Auto().fit(course, Context())


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize(("seed", "name"), list(enumerate(SCENARIOS)))
def test_a_grade_is_an_increasing_curve_of_a_score_within_its_own_reviews(seed, name, checked):
    course = course_of(peerage.simulate(seed=seed, scenario=SCENARIOS[name]))
    course = course if checked else course.showing_staff(np.zeros(len(course.items), bool))
    estimate, tied = fit(course), np.isin(relate(course), [Relation.FRIEND, Relation.RIVAL])
    knots, rise = np.linspace(0, 1, estimate.curve.shape[1]), np.diff(estimate.curve)
    assert ((rise > 0) | (estimate.curve[:, 1:] == 0) | (estimate.curve[:, :-1] == 1)).all()
    assert checked or (estimate.curve == knots).all()
    for item in np.flatnonzero(course.review_count):
        curve, own, grade = estimate.curve[course.items.task[item]], course.reviews.item == item, estimate.grade[item]
        *among_peers, staff_level = (step[item] for step in estimate.adjustments.values())
        score = course.reviews.score[own].mean() + sum(among_peers)
        assert grade == pytest.approx(score + staff_level, abs=1e-12)
        assert grade == pytest.approx(np.interp(score, knots, curve), abs=1e-12)
        assert 0 <= estimate.low[item] <= grade <= estimate.high[item] <= 1
        if not tied[own].all():
            assert course.reviews.score[own].min() - 1e-12 <= score <= course.reviews.score[own].max() + 1e-12


def test_staff_who_contradict_the_peers_cannot_turn_the_order_round():
    simulated = peerage.simulate(students=200, staff=0.5, noise=0.05)
    staff = simulated.tables["staff"].with_columns(score=1 - pl.col("score"), reason=pl.lit("check"))
    assert (np.diff(fit(course_of(simulated, staff=staff)).curve) > 0).all()


def graded(work, checks):
    """Out of 100. `work` has each piece's scores, and `checks` the staff's marks by position."""
    rows = [(f"g{(i + j) % len(work)}", f"w{i}", score) for i, own in enumerate(work) for j, score in enumerate(own)]
    reviews = pl.DataFrame(rows, ["grader", "submission", "score"], orient="row")
    staff = pl.DataFrame({"submission": [f"w{i}" for i in checks], "score": list(checks.values()), "reason": "check"})
    return peerage.grade({"reviews": reviews, "staff": staff}, scale=(0, 100))


@pytest.mark.parametrize("gap", [0, 1, -1, 3])
def test_one_check_moves_nobody_further_than_it_differs_from_the_peers(gap):
    result = graded([[score] for score in (0, *range(71, 90))], {10: 80 + gap})
    move = result.curves["grade"] - result.curves["peer_score"]
    assert move.is_between(min(gap, 0) - 1e-6, max(gap, 0) + 1e-6).all()
    assert by(result.grades, "submission", "grade")["w0"] == 0


def test_checks_above_the_peers_raise_the_class_and_not_blank_work():
    work = [[0, 0, 0], *([score - 4, score, score + 4] for score in range(66, 95))]
    grade = by(graded(work, {7: 72 + 10, 15: 80 + 8, 23: 88 + 5}).grades, "submission", "grade")
    assert grade["w0"] == 0
    assert 3 < grade["w14"] - 79 < 10


def test_the_first_check_if_it_agrees_with_the_peers_hardly_changes_a_grade():
    course = course_of(peerage.simulate(students=100, staff=0, noise=0.15))
    middling = np.argsort(course.peer_mean)[50]
    checked = replace(course.items, check_points=np.where(np.arange(100) == middling, course.peer_mean, np.nan))
    assert fit(replace(course, items=checked)).grade == pytest.approx(fit(course).grade, abs=0.02)


def test_a_lone_zero_is_graded_zero_and_its_interval_shows_the_doubt():
    scores = [0, *range(71, 90)]
    reviews = pl.DataFrame({"grader": [f"g{s}" for s in scores], "submission": [f"w{s}" for s in scores]})
    grades = peerage.grade({"reviews": reviews.with_columns(score=pl.Series(scores))}, scale=(0, 100)).grades
    assert by(grades, "submission", "estimate") == {f"w{score}": score for score in scores}
    assert by(grades, "submission", "high")["w0"] > 50


def test_pass_or_fail_with_agreeing_reviews_gives_zero_and_one():
    result = peerage.grade(matrix("1 1 1 - | 0 0 - 0 | 1 - 1 1 | - 1 1 1 | 0 0 0 -"), scale=(0, 1))
    assert result.grades["estimate"].to_list() == [1, 0, 1, 1, 0]


def test_work_reviewed_only_by_friends_is_not_held_to_their_marks():
    course = course_of(peerage.simulate(friendship=0.5, staff=0))
    only_friends = np.bincount(course.reviews.item, relate(course) != Relation.FRIEND) == 0
    assert fit(course).grade[only_friends] == pytest.approx(0.8 * 0.7 + 0.2 * 0.3, abs=0.05)  # the class's mean


def test_raising_a_review_to_match_its_graders_others_seldom_lowers_the_grade():
    """A 9 among 10s is the hardest case: raised, it completes a habit, and the work's other reviews are lower."""
    simulated = peerage.simulate(scenario=DEMO, reviews=3, peer_max=10, assignments=1, leniency=0.15, staff=0.1)
    course = course_of(simulated)
    reviews, moves = course.reviews, []
    habitual = reviews.grader % 4 == 0
    top = np.where(habitual, 1, reviews.score)
    after = fit(replace(course, reviews=replace(reviews, score=top))).grade
    for review in np.flatnonzero(habitual & np.isnan(course.staff[reviews.item]))[:30]:
        before = fit(replace(course, reviews=replace(reviews, score=top - 0.1 * (np.arange(len(top)) == review))))
        moves.append((after - before.grade)[reviews.item[review]])
    assert len(moves) == 30
    assert np.mean(moves) > 0.012
    assert np.sum(np.array(moves) < -0.005) <= 2  # a quarter of this class has the habit, so each is far-reaching


@pytest.mark.parametrize("seed", range(2))
def test_raising_a_review_raises_the_grade(seed):
    course = course_of(peerage.simulate(seed=seed, scenario=DEMO, assignments=1, peer_max=10))
    reviews, before = course.reviews, fit(course).grade
    open_to = np.flatnonzero((reviews.score > 0) & (reviews.score < 1) & np.isnan(course.staff[reviews.item]))
    for review in np.random.default_rng(seed).choice(open_to, 15, replace=False):
        score = (reviews.score + 0.1 * (np.arange(len(reviews)) == review)).round(9)
        after = fit(replace(course, reviews=replace(reviews, score=score))).grade
        assert (after - before)[reviews.item[review]] > 0
