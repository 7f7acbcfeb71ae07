"""What kind of grader each student is, and how that carries from one task to the next.

A careful grader has a lean and a noise, each from a short ladder. A careless one has a habit instead.
"""

from itertools import pairwise

import numpy as np

from ...course.arrays import Floats, group_mean, group_sum
from ...course.model import Course
from ..base import History
from .fitting import Parameters, from_logs, normalised, spread_out
from .levels import Levels
from .messages import multiply_in

LEANS = np.array([-1.7, -0.95, -0.4, 0, 0.4, 0.95, 1.7])  # in units of `Levels.unit`
NOISES = 0.3 * 1.35 ** np.arange(7)
CAREFUL = len(LEANS) * len(NOISES)
RANDOM, ALL_TOP, ALL_BOTTOM, ALL_SAME = range(CAREFUL, CAREFUL + 4)
KINDS = CAREFUL + 4
LEAN, NOISE = np.repeat(LEANS, len(NOISES)), np.tile(NOISES, len(LEANS))

_PRIORS = (  # mean and deviation
    (np.log(0.4), 0.7),  # log of the spread of leans
    (np.log(0.8), 0.5),  # log of the typical noise
    (np.log(0.15), 0.55),  # log of the spread of log noise between graders
    (0.05, 0.15),  # fall in log noise for own work that is one standard deviation better
    *((odds, 1.5) for odds in (-5.0, -4.0, -4.5, -5.5)),  # log odds of each habit
)
_STAYING, _ITS_WEIGHT = 0.85, 20  # the chance that a grader is the same kind in their next task
_USUAL_HISTORY, _LONGEST_HISTORY = 5, 50  # reviews behind a row of `--initial`


class Graders:
    """Beliefs about every reviewer's kind, given what their reviews say."""

    def __init__(self, course: Course, levels: Levels, history: History | None) -> None:
        self.parameters = Parameters.with_priors(*_PRIORS)
        self.staying = _STAYING
        self.own_work = np.zeros(len(course.people))  # standardised quality of each person's own submissions
        self._grader = course.reviewers.grader
        starts = np.searchsorted(course.reviewers.task, np.arange(len(course.tasks) + 1))
        self._tasks = [slice(*ends) for ends in pairwise(starts)]
        self._previous, self._changes = course.reviewers.previous, _chances_to_change(course)
        self.habits = _habit_likelihood(course, levels)
        self._history, self._unit = history, levels.unit

    def prior(self, own_work: Floats, value: Floats) -> Floats:
        """The share of each kind among people whose own work is so good."""
        lean_spread, noise, variety, skill, *odds = value
        lean = normalised(np.exp(-((LEANS / np.exp(lean_spread)) ** 2) / 2) * np.gradient(LEANS))
        distance = np.log(NOISES) - (noise - skill * own_work)[:, None]
        noises = from_logs(-(distance**2) / (np.exp(2 * variety) + 0.01) / 2)
        careful = (lean[:, None] * noises[:, None, :]).reshape(-1, CAREFUL)
        return np.hstack([careful, np.tile(np.exp(odds), (len(own_work), 1))]) / (1 + np.exp(odds).sum())

    @property
    def unknown(self) -> Floats:
        """The chance of each kind for someone whose reviews have not been looked at. Habits show only in a set."""
        return self.prior(np.zeros(1), self.parameters.value)[0] * (np.arange(KINDS) < ALL_TOP)

    def believe(self, later: np.ndarray, steps: int) -> np.ndarray:
        """Each reviewer's chance of each kind, after `steps` of learning what the class's graders are like.

        Between tasks a grader stays the same kind or is drawn afresh, so this is a forward-backward pass.
        `later` comes in as the evidence of each reviewer's own task, and becomes that of their later tasks too.
        """
        bands, band = np.unique(self.own_work.clip(-3, 3).round(1), return_inverse=True)
        band = band[self._grader]
        first, stay = self._previous < 0, (self.staying**self._changes).astype(np.float32)[:, None]
        prior = self.prior(bands, self.parameters.value).astype(np.float32)

        evidence = later if first.all() else later.copy()
        for task in reversed(self._tasks):
            rows = task.start + np.flatnonzero(~first[task])
            ratio = later[rows] / np.einsum("ij,ij->i", later[rows], prior[band[rows]])[:, None]
            later[self._previous[rows]] *= stay[rows] * ratio + (1 - stay[rows])

        sample = spread_out(np.flatnonzero(first), 4000)
        told = later[sample].astype(float)
        self.parameters.improve(lambda value: np.log((self.prior(bands, value)[band[sample]] * told).sum(1)), steps)
        fresh = self.prior(bands, self.parameters.value).astype(np.float32)

        if first.all() and not self._history:
            return multiply_in(later, fresh, band)
        before = fresh[band]  # becomes the belief from earlier tasks alone
        if self._history:
            rows = np.flatnonzero(first)
            remembered = normalised(before[rows] * self._recalled(self._history, self._grader[rows]))
            before[rows] += self.staying * (remembered - before[rows])
        changed = 0.0
        for task in self._tasks:
            rows = task.start + np.flatnonzero(~first[task])
            earlier = self._previous[rows]
            redrawn = (1 - stay[rows]) * before[rows]
            before[rows] = redrawn + stay[rows] * normalised(before[earlier] * evidence[earlier])
            changed += ((redrawn * later[rows]).sum(1) / (before[rows] * later[rows]).sum(1)).sum()
        self.staying = 1 - (changed + _ITS_WEIGHT * (1 - _STAYING)) / (self._changes[~first].sum() + _ITS_WEIGHT)
        return multiply_in(later, before, np.arange(len(later)))

    def _recalled(self, history: History, people: np.ndarray) -> np.ndarray:
        """The likelihood of each kind, had each person done their history's reviews with its bias and reputation."""
        known = ~np.isnan(history.reputation[people])
        reviews = known * np.nan_to_num(history.reviews[people], nan=_USUAL_HISTORY).clip(max=_LONGEST_HISTORY)
        variance = np.exp(2 * self.parameters.value[1]) / np.nan_to_num(history.reputation[people], nan=1).clip(0.02)
        lean = np.pad(LEAN, (0, KINDS - CAREFUL))
        noise = np.pad(NOISE, (0, KINDS - CAREFUL), constant_values=2 * NOISES[-1])
        squares = variance[:, None] + np.nan_to_num(history.bias[people, None] / self._unit - lean) ** 2
        return from_logs(-reviews[:, None] * (np.log(noise) + squares / noise**2 / 2))


def _chances_to_change(course: Course) -> Floats:
    """For each reviewer, how many lay between their previous task and this one.

    Another round of the same assignment is half a chance, and another category is two.
    """
    reviewers, previous = course.reviewers, course.reviewers.previous
    assignment = course.tasks.assignment[reviewers.task]
    category = course.assignments.category.rank("dense").fill_null(0).to_numpy()[assignment]
    return np.select([assignment == assignment[previous], category == category[previous]], [0.5, 1], 2)


def _habit_likelihood(course: Course, levels: Levels) -> Floats:
    """The log chance of each reviewer's scores, taken together, if they gave one mark to everything."""
    reviewer, size = course.reviews.reviewer, len(course.reviewers)
    chance = np.ones((size, 3))
    chance[reviewer] = levels.blind[levels.of_review]
    varied = np.abs(course.reviews.score - group_mean(reviewer, course.reviews.score, size)[reviewer]) > 1e-9
    return np.where((group_sum(reviewer, varied, size) > 0)[:, None] | (chance == 0), -1e30, np.log(chance + 1e-30))
