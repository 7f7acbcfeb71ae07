"""What kind of grader each student is, and how that carries from one task to the next.

A careful grader has a lean and a noise, each from a short ladder. A careless one has a habit instead.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...course.arrays import Floats, Ints, group_mean, group_sum, number_distinct
from ...course.model import Course
from ...course.threads import for_each
from ..base import History
from .fitting import Parameters, from_logs, normalised, spread_out
from .levels import Levels
from .messages import BLOCK, blocks, multiply_in, row_dot

# In `Levels.unit`. Leans are closest where most graders are, and noises span a factor of six.
LEANS = np.array([-1.7, -0.95, -0.4, 0, 0.4, 0.95, 1.7])
NOISES = 0.3 * 1.35 ** np.arange(7)
CAREFUL = len(LEANS) * len(NOISES)
RANDOM, ALL_TOP, ALL_BOTTOM, ALL_SAME = range(CAREFUL, CAREFUL + 4)
KINDS = ALL_SAME + 1
LEAN, NOISE = np.repeat(LEANS, len(NOISES)), np.tile(NOISES, len(LEANS))


class Mix(NamedTuple):
    """How common each kind of grader is (equation 5)."""

    log_lean_spread: float
    log_noise: float  # the typical one
    log_noise_spread: float  # of log noise between graders
    skill: float  # the fall in log noise for own work that is one standard deviation better
    random: float  # this and the rest are log odds of a habit
    all_top: float
    all_bottom: float
    all_same: float


# Until a class shows otherwise, its graders are much alike and about one in thirty has a habit.
_USUAL_MIX = Mix(
    log_lean_spread=np.log(0.4),
    log_noise=np.log(0.8),
    log_noise_spread=np.log(0.15),
    skill=0.05,
    random=-5,
    all_top=-4,
    all_bottom=-4.5,
    all_same=-5.5,
)
_MIX_DEVIATION = Mix(
    log_lean_spread=1,
    log_noise=0.5,
    log_noise_spread=0.55,
    skill=0.3,
    random=1.5,
    all_top=1.5,
    all_bottom=1.5,
    all_same=1.5,
)
_LEAST_NOISE_SPREAD = 0.1  # a third of a rung of `NOISES`; any less would snap to one rung
_MOST_OWN_WORK = 3  # standard deviations; own work is rounded to tenths, so that people share priors
_MOST_GRADERS = 4000  # enough to learn eight parameters
_STAYING, _ITS_WEIGHT = 0.85, 20  # the prior chance of being the same kind in the next task, and its weight in graders
_NEXT_ROUND, _NEXT_ASSIGNMENT, _OTHER_CATEGORY = 0.5, 1, 2  # chances to change kind: more for less similar work
_USUAL_HISTORY, _LONGEST_HISTORY = 5, 50  # reviews behind a row of `--initial`
_LEAST_REPUTATION = 0.02  # keeps a remembered variance finite
_IMPOSSIBLE = -1e30  # a log chance that single precision can still add to


def kind_prior(own_work: Floats, mix: Mix) -> Floats:
    """Equation 5: the share of each kind among people whose own work is so good."""
    lean = normalised(np.exp(-((LEANS / np.exp(mix.log_lean_spread)) ** 2) / 2) * np.gradient(LEANS))
    distance = np.log(NOISES) - (mix.log_noise - mix.skill * own_work[:, None])
    noises = from_logs(-(distance**2) / (np.exp(2 * mix.log_noise_spread) + _LEAST_NOISE_SPREAD**2) / 2)
    odds = np.empty((*noises.shape[:-1], KINDS))
    odds[..., :CAREFUL] = (lean[..., None] * noises[..., None, :]).reshape(*noises.shape[:-1], CAREFUL)
    odds[..., CAREFUL:] = np.exp(
        np.hstack([mix.random, mix.all_top, mix.all_bottom, mix.all_same]).reshape(*noises.shape[:-2], 1, -1)
    )
    return normalised(odds)


def carried_over(earlier: np.ndarray, fresh: np.ndarray | float, stay: np.ndarray | float) -> np.ndarray:
    """Equation 6: between tasks a grader stays the same kind, or is drawn afresh."""
    return stay * earlier + (1 - stay) * fresh


class Graders:
    """The posterior of every reviewer's kind, given the evidence of their reviews."""

    def __init__(self, course: Course, levels: Levels, history: History | None) -> None:
        self.parameters, self.staying = Parameters(_USUAL_MIX, _MIX_DEVIATION), _STAYING
        self.same_mark = _same_mark_likelihood(course, levels)
        self._grader, self._previous = course.reviewers.grader, course.reviewers.previous
        self._is_first, self._changes = self._previous < 0, _chances_to_change(course)
        starts = np.searchsorted(course.reviewers.task, np.arange(len(course.tasks) + 1))
        self._tasks = [blocks(*ends) for ends in pairwise(starts)]
        self._onward = np.empty((len(self._grader), KINDS), np.float32)
        self._history, self._unit = history, levels.unit

    @property
    def unknown(self) -> Floats:
        """The chance of each kind for someone whose reviews have not been looked at. Habits show only in a set."""
        return kind_prior(np.zeros(1), self.parameters.value)[0] * (np.arange(KINDS) <= RANDOM)

    def posterior(self, evidence: np.ndarray, own_work: Floats, steps: int) -> np.ndarray:
        """Each reviewer's chance of each kind, by a forward-backward pass over the tasks. Overwrites `evidence`."""
        tenths = np.rint(10 * own_work.clip(-_MOST_OWN_WORK, _MOST_OWN_WORK)).astype(np.intp)
        first, band = number_distinct(tenths - tenths.min())
        bands = tenths[first] / 10
        band, once_each = band[self._grader], self._is_first.all()
        stay = (~self._is_first * self.staying**self._changes).astype(np.float32)[:, None]
        onward = evidence if once_each else self._backward(evidence, self._priors(bands), band, stay)

        sample = spread_out(self._is_first, _MOST_GRADERS)
        likelihood, among = onward[sample].astype(float), band[sample]
        self.parameters.improve(
            lambda mix: np.log(row_dot(kind_prior(bands, mix).take(among, axis=-2), likelihood)), steps
        )
        if once_each and not self._history:
            return multiply_in(onward, self._priors(bands), band)
        return self._forward(evidence, onward, self._priors(bands), band, stay)

    def _priors(self, own_work: Floats) -> np.ndarray:
        return kind_prior(own_work, self.parameters.value).astype(np.float32)

    def _backward(self, evidence: np.ndarray, priors: np.ndarray, band: Ints, stay: np.ndarray) -> np.ndarray:
        """The evidence of each reviewer's own task and their later ones."""
        onward = self._onward
        np.copyto(onward, evidence)

        def pass_back(block: slice) -> None:
            rows = block.start + np.flatnonzero(~self._is_first[block])
            later = onward.take(rows, axis=0)
            later /= row_dot(later, priors.take(band[rows], axis=0))[:, None]
            onward[self._previous[rows]] *= carried_over(later, 1, stay[rows])

        for task in reversed(self._tasks):
            for_each(pass_back, task, len(task) * BLOCK)
        return onward

    def _forward(
        self, evidence: np.ndarray, onward: np.ndarray, priors: np.ndarray, band: Ints, stay: np.ndarray
    ) -> np.ndarray:
        """The posterior, given each reviewer's history and earlier tasks too. Also learns `staying`.

        `evidence` becomes the posterior given the tasks so far, and `onward` that given them all.
        """

        def pass_on(rows: slice) -> float:
            fresh, earlier, new = priors.take(band[rows], axis=0), self._previous[rows], self._is_first[rows]
            prior = carried_over(evidence.take(earlier, axis=0), fresh, stay[rows])
            if self._history:
                remembered = normalised(fresh[new] * self._history_likelihood(self._history, self._grader[rows][new]))
                prior[new] = carried_over(remembered, fresh[new], self.staying)
            changed = (1 - stay[rows, 0]) * row_dot(fresh, onward[rows]) / row_dot(prior, onward[rows])
            evidence[rows], onward[rows] = normalised(prior * evidence[rows]), normalised(prior * onward[rows])
            return float(changed[~new].sum())

        changed = sum(sum(for_each(pass_on, task, len(task) * BLOCK)) for task in self._tasks)
        chances = _ITS_WEIGHT + self._changes[~self._is_first].sum()
        self.staying = 1 - (_ITS_WEIGHT * (1 - _STAYING) + changed) / chances
        return onward

    def _history_likelihood(self, history: History, people: Ints) -> np.ndarray:
        """The likelihood of each kind, had each person done their history's reviews with its bias and reputation."""
        known = ~np.isnan(history.reputation[people])
        reviews = known * np.nan_to_num(history.reviews[people], nan=_USUAL_HISTORY).clip(max=_LONGEST_HISTORY)
        reputation = np.nan_to_num(history.reputation[people], nan=1).clip(_LEAST_REPUTATION)
        variance = np.exp(2 * self.parameters.value.log_noise) / reputation
        lean = np.pad(LEAN, (0, KINDS - CAREFUL))
        noise = np.pad(NOISE, (0, KINDS - CAREFUL), constant_values=2 * NOISES.max())  # a habit looks very noisy
        squares = variance[:, None] + np.nan_to_num(history.bias[people, None] / self._unit - lean) ** 2
        return from_logs(-reviews[:, None] * (np.log(noise) + squares / noise**2 / 2))


def _chances_to_change(course: Course) -> Floats:
    """For each reviewer, how many lay between their previous task and this one."""
    reviewers, previous = course.reviewers, course.reviewers.previous
    assignment = course.tasks.assignment[reviewers.task]
    category = course.assignments.category.rank("dense").fill_null(0).to_numpy()[assignment]
    alike = [assignment == assignment[previous], category == category[previous]]
    return np.select(alike, [_NEXT_ROUND, _NEXT_ASSIGNMENT], _OTHER_CATEGORY)


def _same_mark_likelihood(course: Course, levels: Levels) -> Floats:
    """The log chance of each reviewer's scores, taken together, if they gave one arbitrary mark to everything."""
    reviewer, score, size = course.reviews.reviewer, course.reviews.score, len(course.reviewers)
    chance = np.ones(size)
    chance[reviewer] = levels.width[levels.of_review]
    varied = group_sum(reviewer, np.abs(score - group_mean(reviewer, score, size)[reviewer]) > 1e-9, size) > 0
    return np.where(varied, _IMPOSSIBLE, np.log(chance))
