"""A seeded course for each feature that `benchmarks/ablation.py` can switch off. Its test fails without it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from simulated import course_of

import peerage
from peerage.course.model import Course
from peerage.methods import Context, Estimate
from peerage.methods.auto import Auto

KEY = ["assignment", "submission"]
CLEAN = {"noise": 0.05, "weak_share": 0, "strong_mean": 0.6, "strong_spread": 0.15}
TRUTH = pl.col("grade")


@dataclass
class Fit:
    course: Course
    estimate: Estimate
    staff: np.ndarray  # what staff would give every item

    def error(self, grade=None):
        """On the work that was not checked."""
        miss = (self.estimate.grade if grade is None else grade) - self.staff
        return np.sqrt(np.mean(miss[np.isnan(self.course.staff)] ** 2))

    @property
    def ratio(self):
        return self.error() / self.error(self.course.peer_mean)

    @property
    def covered(self):
        inside = (self.estimate.low <= self.staff + 1e-9) & (self.staff - 1e-9 <= self.estimate.high)
        return inside[np.isnan(self.course.staff)].mean()

    @property
    def width(self):
        return self.estimate.high - self.estimate.low


def fit(marking=TRUTH, scatter=0, simulated=None, seed=0, **fields):
    """Staff mark by this expression of the true grade, with this much noise."""
    simulated = simulated or peerage.simulate(seed=seed, **fields)
    noise = pl.Series(np.random.default_rng(seed).normal(0, 1, simulated.truth.height))
    marks = simulated.truth.select(*KEY, score=(marking + scatter * pl.lit(noise)).clip(0, TRUTH.max().ceil()))
    marks = marks.with_columns(reason=pl.lit("check"))  # however far they are from the peers
    course = course_of(simulated, staff=marks.join(simulated.tables.get("staff", marks.clear()), on=KEY, how="semi"))
    staff = course.names_of().join(marks, on=KEY, maintain_order="left")["score"].to_numpy()
    return Fit(course, Auto().fit(course, Context()), staff / course.staff_scale[1])


@pytest.mark.parametrize(
    ("step", "fields", "at_most"),
    [
        ("ties", {"friendship": 0.3, "noise": 0.1}, 0.5),
        ("careless", {"zero_graders": 0.2, "noise": 0.1}, 0.55),
        ("lean", {"leniency_spread": 0.1, "noise": 0.04, "reviews": 5}, 0.55),
        ("reliability", {"noise_spread": 0.8, "noise": 0.08, "reviews": 6}, 0.65),
        ("trend", {"noise": 0.25, "students": 1000}, 0.85),
    ],
)
def test_each_step_pays_where_its_cause_is_present(step, fields, at_most):
    assert fit(**fields).ratio < at_most


def test_context_draws_work_with_fewer_reviews_further_towards_the_class():
    """With quality and noise of deviation 0.1, n reviews keep n / (n + 1) of their distance from the class's mean."""
    found = fit(students=2000, reviews=5, missing=0.4, noise=0.1, weak_share=0, strong_mean=0.5)
    kept = {}
    for count in (2, 5):
        rows = found.course.review_count == count
        kept[count] = np.polyfit(found.course.peer_mean[rows], found.estimate.grade[rows], 1)[0]
    assert kept == pytest.approx({2: 2 / 3, 5: 5 / 6}, abs=0.04)


def test_a_criterion_that_staff_ignore_is_learned_to_count_for_less():
    simulated = peerage.simulate(criteria=2, criterion_spread=0.15, staff=0.2, **CLEAN)
    reviews = simulated.tables["reviews"]
    first = reviews.filter(pl.col("criterion") == pl.first("criterion")).group_by(KEY).agg(pl.mean("score"))
    first = simulated.truth.join(first, on=KEY, maintain_order="left")["score"]
    assert fit(2 * pl.lit(first), 0.06, simulated).ratio < 0.85


def test_with_no_checks_the_peers_spread_is_drawn_in_by_a_tenth_or_so():
    found = fit(staff=0, reviews=20, students=100, **CLEAN)
    assert 0.9 < np.polyfit(found.course.peer_mean, found.estimate.grade, 1)[0] < 0.96


def test_staff_who_take_off_half_as_much_are_learned_from_a_few_checks():
    found = fit(1 - (1 - TRUTH) / 2, 0.02, staff=0.02, **CLEAN)
    assert found.estimate.curve[0, [4, -1]] == pytest.approx([0.6, 1], abs=0.05)


def test_each_assignment_gets_its_own_level():
    found = fit(TRUTH + 0.1 * (pl.col("assignment") == "a2"), assignments=2, students=200, staff=0.2, **CLEAN)
    assert np.diff(found.estimate.curve[:, 12]) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("penalty", [0.2, 0.5])
def test_one_penalty_among_twenty_checks_moves_the_class_by_under_half_a_point(penalty):
    simulated = peerage.simulate(students=200, **CLEAN)
    late = pl.col("submission") == simulated.tables["staff"]["submission"][0]
    honest, penalised = (fit(marking, 0, simulated).estimate.grade for marking in (TRUTH, TRUTH - penalty * late))
    assert np.abs(penalised - honest).mean() < 0.005


def test_staff_are_expected_to_differ_most_mid_scale():
    found = fit(TRUTH, 0.3 * (TRUTH * (1 - TRUTH)).sqrt(), **CLEAN | {"strong_mean": 0.75, "noise": 0.03})
    grade, variance = found.estimate.grade, found.estimate.uncertainty.item
    assert variance[np.abs(grade - 0.5) < 0.1].mean() > 2 * variance[grade > 0.9].mean()


def test_work_whose_reviews_disagree_gets_a_wider_interval():
    found = fit(TRUTH, 0.1, **CLEAN | {"noise": 0.12, "strong_mean": 0.5, "strong_spread": 0.08})
    reviews = found.course.reviews
    spread = np.sqrt(np.bincount(reviews.item, (reviews.score - found.course.peer_mean[reviews.item]) ** 2) / 3)
    assert found.width[spread > 0.15].mean() > 1.2 * found.width[spread < 0.05].mean()


def test_work_with_one_review_gets_a_wider_interval():
    found = fit(TRUTH, 0.08, reviews=4, missing=0.35, **CLEAN)
    count = found.course.review_count
    assert found.width[count == 1].mean() > 1.4 * found.width[count == 4].mean()


@pytest.mark.parametrize("scatter", [0.04, 0.2])
def test_intervals_learn_how_far_these_staff_scatter(scatter):
    assert 0.86 < fit(TRUTH, scatter, students=1000, **CLEAN).covered < 0.94


def test_an_interval_near_the_top_is_no_longer_below_than_it_need_be():
    """Work far beyond full marks gets them for sure, which a symmetric interval about the grade cannot say."""
    found = fit(ceiling=0.7, students=1000, **CLEAN | {"shared_error": 0.1})
    grade, estimate = found.estimate.grade, found.estimate
    below = grade - estimate.low
    assert below[grade > 0.97].mean() < 0.8 * below[np.abs(grade - 0.6) < 0.1].mean()


def test_intervals_end_on_marks_that_staff_give_unless_a_check_falls_between():
    fields = {"peer_max": 5, "whole_marks": True, "noise": 0.1}
    whole, halves = fit(TRUTH.round(), **fields), fit((2 * TRUTH).round() / 2 - 0.5, **fields)
    for found, share in ((whole, 1), (halves, 0)):
        low = found.estimate.low[(found.estimate.low > 0) & (found.estimate.low < found.estimate.grade)]
        assert np.isclose(5 * low, np.rint(5 * low)).mean() == pytest.approx(share, abs=0.05)
    assert whole.covered > 0.9
