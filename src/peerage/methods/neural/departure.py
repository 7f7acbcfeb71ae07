"""How far networks may take grades from the calibrated mean, by cross-validation within the checks they were given."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax, stdtrit

from ...course.arrays import Floats, Ints, rms
from ..auto.noise import room
from ..folds import deal_folds
from .calibrated_mean import CalibratedMean

FOLDS = 4
_SHARES = np.linspace(0, 1, 21)  # that the networks could have of the grades, all equally likely beforehand
_HALF_HEARD = 20  # so many checks earn the networks half of the share that the folds suggest, since few can flatter
_COVERAGE = 0.9
_USUAL_SCATTER, _USUAL_WEIGHT = 0.4, 2  # the staff's deviation from a grade over its `room`, and its weight in checks
_LEAST_ERROR = 1e-12  # keeps the logarithm of a perfect fit finite

Learn = Callable[[Floats], Floats]  # every item's value, from a new network taught the checked ones' that are not NaN


class Departure(NamedTuple):
    """Grades with their 90% intervals, and how they were reached."""

    grade: Floats
    low: Floats
    high: Floats
    share: float  # the networks', against the calibrated mean's
    error: float  # the RMSE on the checks, each while it was held out


def cross_validated(
    calibrated: CalibratedMean, checked: Ints, staff: Floats, learn: Learn, rng: np.random.Generator
) -> Departure:
    """Hold out each fold in turn, and see how far its checks bear out the network that the others taught."""
    folds = deal_folds(calibrated.task[checked], fold_count(len(checked)), rng)
    by_mean, by_network, networks = np.empty(len(staff)), np.empty(len(staff)), np.zeros(len(calibrated.mean))
    for hidden in folds:
        mean, network = departed(calibrated, checked, np.where(hidden, np.nan, staff), learn)
        by_mean[hidden], by_network[hidden] = mean[checked[hidden]], network[checked[hidden]]
        networks += network / len(folds)

    share = earned_share(by_mean, by_network, staff)
    grade = (1 - share) * calibrated.given(checked, staff) + share * networks
    held_out = (1 - share) * by_mean + share * by_network
    untested = (calibrated.variance - calibrated.variance[checked].mean()).clip(min=0)
    low, high = interval(grade, held_out, staff, untested)
    return Departure(grade, low, high, share, rms(held_out - staff))


def departed(calibrated: CalibratedMean, checked: Ints, staff: Floats, learn: Learn) -> tuple[Floats, Floats]:
    """The mean, calibrated on the `staff` grades that are not NaN, and the same with a network for what it leaves."""
    shown = ~np.isnan(staff)
    mean = calibrated.given(checked[shown], staff[shown])
    return mean, (mean + learn(staff - mean[checked])).clip(0, 1)


def fold_count(checks: int) -> int:
    return min(FOLDS, checks)


def earned_share(by_mean: Floats, by_network: Floats, staff: Floats) -> float:
    """The posterior mean of the networks' share, for normal errors of unknown size, lessened where checks are few."""
    errors = by_mean + _SHARES[:, None] * (by_network - by_mean) - staff
    checks = len(staff)
    chance = softmax(-checks / 2 * np.log((errors**2).sum(axis=1) + _LEAST_ERROR))
    return float(chance @ _SHARES) * checks / (checks + _HALF_HEARD)


def interval(grade: Floats, held_out: Floats, staff: Floats, untested: Floats) -> tuple[Floats, Floats]:
    """Student's prediction interval from the held-out misses, narrower towards the ends of the scale.

    `untested` is the further variance of work that has fewer reviews than the checks, which their misses cannot show.
    """
    misses, degrees = (staff - held_out) / room(held_out), len(staff) + _USUAL_WEIGHT
    scatter = np.sqrt((misses @ misses + _USUAL_WEIGHT * _USUAL_SCATTER**2) / degrees)
    reach = stdtrit(degrees, (1 + _COVERAGE) / 2) * np.sqrt((scatter * room(grade)) ** 2 + untested)
    return (grade - reach).clip(0, 1), (grade + reach).clip(0, 1)
