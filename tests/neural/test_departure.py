"""The cross-validation around resan's networks, with simple learners in their place."""

import numpy as np
import pytest
from scipy.stats import t

from peerage.methods.neural.calibrated_mean import CalibratedMean
from peerage.methods.neural.departure import cross_validated, earned_share, interval

ITEMS, CHECKS = 400, 80
CHECKED = np.arange(CHECKS)


@pytest.fixture
def marks():
    """A class whose staff see a merit that peers do not."""
    rng = np.random.default_rng(0)
    mean, merit = rng.uniform(0.3, 0.7, ITEMS), rng.normal(0, 0.08, ITEMS)
    calibrated = CalibratedMean(mean, np.zeros(ITEMS), np.zeros(ITEMS, np.intp), np.array([0.5]))
    return calibrated, merit, mean + merit + rng.normal(0, 0.02, ITEMS)


def departure(marks, learn):
    calibrated, _, staff = marks
    return cross_validated(calibrated, CHECKED, staff[CHECKED], learn, np.random.default_rng(1))


def test_a_learner_that_finds_something_true_is_followed(marks):
    found = departure(marks, lambda values: marks[1])
    assert found.share == pytest.approx(80 / (80 + 20), abs=0.05)
    assert np.std((found.grade - marks[2])[CHECKS:]) < 0.035


def test_one_that_only_memorises_its_checks_is_not(marks):
    rng = np.random.default_rng(2)

    def memorise(values):
        learned = rng.normal(0, 0.15, ITEMS)
        learned[CHECKED] = np.where(np.isnan(values), learned[CHECKED], values)
        return learned

    found, staff = departure(marks, memorise), marks[2]
    assert found.share < 0.2
    assert found.error == pytest.approx(np.hypot(0.08, 0.02), rel=0.2)
    assert ((found.low <= staff) & (staff <= found.high))[CHECKS:].mean() == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize(("checks", "folds"), [(3, 3), (80, 4)])
def test_each_check_is_held_out_from_exactly_one_learner(marks, checks, folds):
    taught = []
    calibrated, _, staff = marks
    learn = lambda values: taught.append(~np.isnan(values)) or np.zeros(ITEMS)  # noqa: E731
    cross_validated(calibrated, CHECKED[:checks], staff[:checks], learn, np.random.default_rng(1))
    assert len(taught) == folds
    assert np.sum(taught, axis=0).tolist() == [folds - 1] * checks


def test_a_held_out_check_does_not_move_what_its_fold_is_taught(marks):
    calibrated, _, staff = marks

    def taught(first):
        lessons, checks = [], np.append(first, staff[1:CHECKS])
        learn = lambda values: lessons.append(values) or np.zeros(ITEMS)  # noqa: E731
        cross_validated(calibrated, CHECKED, checks, learn, np.random.default_rng(1))
        return lessons

    for low, high in zip(taught(0), taught(1), strict=True):
        assert np.array_equal(low[1:], high[1:], equal_nan=True) == np.isnan(low[0])


def test_checks_that_cannot_tell_the_two_apart_leave_the_prior_share():
    same = np.full(20, 0.5)
    assert earned_share(same, same, same) == pytest.approx(0.5 * 20 / (20 + 20))


def test_the_interval_by_hand():
    # Mid-scale there is 0.35 of room, so these misses are 0.2 of it. Two checks' worth of 0.4 join them.
    low, high = interval(np.array([0.5, 1.0]), np.full(2, 0.5), np.array([0.43, 0.57]), np.zeros(2))
    reach = t.ppf(0.95, 4) * np.sqrt((2 * 0.2**2 + 2 * 0.4**2) / 4)
    assert low == pytest.approx([0.5 - 0.35 * reach, 1 - 0.1 * reach])
    assert high == pytest.approx([0.5 + 0.35 * reach, 1])


def test_the_variance_of_each_mean_by_hand(course):
    # The scores are 9 6 6, 0 4, 7 10 2 and 6. Their squared deviations add up to 6 + 8 + 98/3, on 5 degrees of freedom.
    pooled = (6 + 8 + 98 / 3) / 5 / 10**2
    assert CalibratedMean.of(course, np.ones(4, bool)).variance == pytest.approx(pooled / np.array([3, 2, 3, 1]))


def test_many_checks_give_each_task_its_own_line_and_an_unchecked_task_their_middle():
    mean, task = np.tile(np.linspace(0.4, 0.9, 200), 3), np.repeat(np.arange(3), 200)
    staff = 1 - np.array([1.2, 1.4, 1.3])[task] * (1 - mean)
    grade = CalibratedMean(mean, np.zeros(600), task, np.full(3, 0.65)).given(np.arange(400), staff[:400])
    assert grade[:400] == pytest.approx(staff[:400], abs=0.01)
    assert grade[400:] == pytest.approx(staff[400:], abs=0.03)  # the plain mean is up to 0.18 too high
