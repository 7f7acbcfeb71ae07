"""How good each piece of work is in the peers' eyes, on a grid that runs past the ends of the scale."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from ...course.arrays import Floats, Ints, group_mean, group_sum
from ...course.model import Course
from .fitting import Parameters, from_logs, normalised, spread_out
from .levels import Levels
from .messages import multiply_in, row_dot

POINTS = 32  # finer than a few reviews can resolve, and small enough for a million of them
# How far the grid runs past the scores, in `Levels.unit`. An end of the scale hides work beyond it, the top the most.
_MARGIN, _BELOW_BOTTOM, _ABOVE_TOP = 0.5, 1, 1.5
_OUTLIERS = 0.004  # the share of work that may lie anywhere on the scale
_STAFF_OUTLIERS = 0.002  # the density of checks that have nothing to do with quality
_TILT = 0.5  # prior deviation of how far a task leans from the course
_MOST_STANDING = 3  # standard deviations, beyond which a tilt would only inflate the grid's empty ends
_SPREAD_WEIGHT = 3  # in submissions, of the guess that work differs as much as reviews do
_LEAST_PRIOR = 1e-12  # times the least evidence, still a normal number in single precision
_MOST_SQUARED_MISS = 200  # in variances; the density of a further miss would only underflow
_MOST_ITEMS, _MOST_CHECKS = 4000, 1000  # enough to learn eight parameters


class Population(NamedTuple):
    """The class's shape (equation 1), and the staff's line through it (equation 2)."""

    mean: float  # of the main group
    log_spread: float
    weak_gap: float  # how far below it the weaker group is
    weak_log_spread: float  # relative to the main group's
    weak_log_odds: float
    staff_offset: float  # staff minus peers, for middling work
    staff_log_slope: float
    staff_log_noise: float


def _hyperprior(centre: float, spread: float) -> Parameters[Population]:
    """Weak, and scaled to the plain means: about a fifth of the class is weaker, and staff agree with the peers."""
    mean = Population(
        mean=centre,
        log_spread=np.log(0.7 * spread),
        weak_gap=1.5 * spread,
        weak_log_spread=0,
        weak_log_odds=-1.5,
        staff_offset=0,
        staff_log_slope=0,
        staff_log_noise=np.log(0.4 * spread),
    )
    deviation = Population(
        mean=spread,
        log_spread=0.5,
        weak_gap=spread,
        weak_log_spread=0.5,
        weak_log_odds=0.8,
        staff_offset=0.2,
        staff_log_slope=0.25,
        staff_log_noise=1,
    )
    return Parameters(mean, deviation)


class Quality:
    """The posterior of every item's quality, given the evidence of its reviews."""

    def __init__(self, course: Course, levels: Levels) -> None:
        score, unit = levels.score, levels.unit
        low = score.min() - unit * (_BELOW_BOTTOM if score.min() == 0 else _MARGIN)
        high = score.max() + unit * (_ABOVE_TOP if score.max() == 1 else _MARGIN)
        self.grid, self.spacing = np.linspace(low, high, POINTS), (high - low) / (POINTS - 1)
        self._anywhere = normalised((np.abs(self.grid - 0.5) <= 0.5 + self.spacing).astype(float))
        self._course, self._task, self._tilt = course, course.items.task, np.zeros(len(course.tasks))
        reviewed = course.review_count > 0
        self._checked = np.flatnonzero(course.checked)
        self._staff = course.staff.round(9)
        self._item_sample = spread_out(reviewed & ~course.checked, _MOST_ITEMS)
        self._check_sample = spread_out(course.checked, _MOST_CHECKS)

        means = course.peer_mean[reviewed]
        self._centre = float(np.median(means))
        spread = np.sqrt((means.var() * len(means) + _SPREAD_WEIGHT * unit**2) / (len(means) + _SPREAD_WEIGHT))
        self._standing = ((self.grid - self._centre) / spread).clip(-_MOST_STANDING, _MOST_STANDING)
        self.parameters = _hyperprior(self._centre, spread)

    def prior(self, of: Population) -> Floats:
        """Equation 1: each task's share of work at each point of the grid."""

        def group(mean: float, log_spread: float) -> Floats:
            return from_logs(-(((self.grid - mean) / np.hypot(np.exp(log_spread), self.spacing / 2)) ** 2) / 2)

        main, weak = group(of.mean, of.log_spread), group(of.mean - of.weak_gap, of.log_spread + of.weak_log_spread)
        shape = main + expit(of.weak_log_odds) * (weak - main) + _OUTLIERS * self._anywhere
        return normalised(shape * np.exp(self._tilt[:, None] * self._standing))

    def check_likelihood(self, of: Population, staff: Floats) -> Floats:
        """Equation 2: the density of each check at each point of the grid, censored at the scale's ends."""
        slope = np.exp(of.staff_log_slope)
        noise = np.hypot(np.exp(of.staff_log_noise), slope * self.spacing / 2)
        miss = (self._centre + of.staff_offset + slope * (self.grid - self._centre) - staff[:, None]) / noise
        likelihood = np.exp(-np.minimum(miss**2, _MOST_SQUARED_MISS) / 2) / (noise * np.sqrt(2 * np.pi))
        for end, beyond in ((staff >= 1, 1), (staff <= 0, -1)):
            likelihood[..., end, :] = ndtr(beyond * miss[..., end, :])
        return likelihood + _STAFF_OUTLIERS

    def posterior(self, evidence: np.ndarray, steps: int) -> np.ndarray:
        """Each item's chance of each quality from its reviews, after `steps` of learning the class's shape."""
        rows = np.concatenate([self._check_sample, self._item_sample])
        likelihood, task, checks = evidence[rows].astype(float), self._task[rows], len(self._check_sample)
        marks, mark = np.unique(self._staff[self._check_sample], return_inverse=True)

        def with_checks(of: Population) -> Floats:
            """Each item's prior, times the likelihood of its check if it has one."""
            chance = self.prior(of).take(task, axis=-2)
            if checks:
                chance[..., :checks, :] *= self.check_likelihood(of, marks).take(mark, axis=-2)
            return chance

        self.parameters.improve(lambda of: np.log(row_dot(with_checks(of), likelihood)), steps)
        if len(self._tilt) > 1:
            self._tilt_tasks(normalised(with_checks(self.parameters.value) * likelihood), task)
        return self.apply_prior(evidence)

    def apply_prior(self, evidence: np.ndarray) -> np.ndarray:
        """Turn each item's evidence into its posterior, in place."""
        return multiply_in(evidence, self.prior(self.parameters.value) + _LEAST_PRIOR, self._task)

    def _tilt_tasks(self, posterior: Floats, task: Ints) -> None:
        """One Newton step towards each task's own level."""
        prior, size = self.prior(self.parameters.value), len(self._tilt)
        mean, count = prior @ self._standing, group_sum(task, None, size)
        seen = group_mean(task, posterior @ self._standing, size, empty=0)
        gradient = count * (seen - mean) - self._tilt / _TILT**2
        self._tilt += gradient / (count * (prior @ self._standing**2 - mean**2) + 1 / _TILT**2)

    def add_checks(self, posterior: np.ndarray) -> np.ndarray:
        """Sharpen the posteriors with the staff's checks, in place."""
        likelihood = self.check_likelihood(self.parameters.value, self._staff[self._checked])
        posterior[self._checked] = normalised(posterior[self._checked] * likelihood)
        return posterior

    def of_authors(self, posterior: np.ndarray) -> Floats:
        """How good each person's own work is, in standard deviations from its task's mean; 0 if unknown."""
        course, quality = self._course, posterior @ self.grid.astype(np.float32)
        reviewed = course.review_count > 0
        level = group_mean(self._task, quality, len(course.tasks), reviewed.astype(float), empty=0)
        standing = (quality - level[self._task]) * reviewed
        standing /= max(standing[reviewed].std(), self.spacing)
        return group_mean(course.authors.student, standing[course.authors.item], len(course.people), empty=0)
