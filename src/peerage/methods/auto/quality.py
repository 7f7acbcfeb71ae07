"""How good each piece of work is in the peers' eyes, on a grid that runs past the ends of the scale."""

import numpy as np
from scipy.special import expit, ndtr

from ...course.arrays import Floats, group_mean, group_sum
from ...course.model import Course
from .fitting import Parameters, from_logs, normalised, spread_out
from .levels import Levels
from .messages import multiply_in

POINTS = 32
_OUTLIERS = 0.004  # the share of work that may lie anywhere on the scale
_TILT = 0.5  # prior deviation of how far a task leans from the course


class Quality:
    """Beliefs about every item's quality, given what its reviews say.

    A class is a main group and a weaker one, each bell-shaped. Each task leans that shape up or down.
    A staff grade is a straight line of quality, plus noise.
    """

    def __init__(self, course: Course, levels: Levels) -> None:
        score, unit = levels.score, levels.unit
        low = score.min() - unit * (1 if score.min() == 0 else 0.5)
        high = score.max() + unit * (1.5 if score.max() == 1 else 0.5)
        self.grid = np.linspace(low, high, POINTS)
        self.spacing = self.grid[1] - self.grid[0]
        self._anything = normalised((np.abs(self.grid - 0.5) <= 0.5 + self.spacing).astype(float))
        self._course, self._task, self._tilt = course, course.items.task, np.zeros(len(course.tasks))
        reviewed = course.review_count > 0
        self._graded = np.flatnonzero(reviewed & ~np.isnan(course.staff))
        self._staff = course.staff[self._graded].round(9)
        self._sample = spread_out(np.flatnonzero(reviewed & np.isnan(course.staff)), 4000)
        self._staff_sample = spread_out(np.arange(len(self._graded)), 1000)

        means = course.peer_mean[reviewed]
        self._centre = float(np.median(means))
        self._spread = spread = np.sqrt((means.var() * len(means) + 3 * unit**2) / (len(means) + 3))
        self.parameters = Parameters.with_priors(
            (self._centre, spread),  # the main group's mean
            (np.log(0.7 * spread), 0.5),  # log of its spread
            (1.5 * spread, spread),  # how far below it the weaker group is
            (0, 0.5),  # log of the weaker group's spread, relative to the main one's
            (-1.5, 0.8),  # log odds of the weaker group
            (0, 0.2),  # staff minus peers, for middling work
            (0, 0.25),  # log of the staff's slope
            (np.log(0.4 * spread), 1.0),  # log of the staff's noise
        )

    def _shape(self, value: Floats) -> Floats:
        """Each task's share of work at each point of the grid."""
        mean, spread, gap, relative, odds = value[:5]
        widths = np.hypot(np.exp([[spread], [spread + relative]]), self.spacing / 2)
        groups = from_logs(-(((self.grid - [[mean], [mean - gap]]) / widths) ** 2) / 2)
        shape = expit([-odds, odds]) @ groups + _OUTLIERS * self._anything
        return normalised(shape * np.exp(self._tilt[:, None] * self._standard))

    @property
    def _standard(self) -> Floats:
        return ((self.grid - self._centre) / self._spread).clip(-3, 3)

    def _staff_likelihood(self, value: Floats, staff: Floats) -> Floats:
        offset, slope, noise = value[5:]
        noise = np.hypot(np.exp(noise), np.exp(slope) * self.spacing / 2)
        miss = (self._centre + offset + np.exp(slope) * (self.grid - self._centre) - staff[:, None]) / noise
        likelihood = np.exp(-np.minimum(miss**2, 200) / 2) / (noise * np.sqrt(2 * np.pi))
        likelihood[staff >= 1], likelihood[staff <= 0] = ndtr(miss[staff >= 1]), ndtr(-miss[staff <= 0])
        return likelihood + 0.002  # staff slip too

    def believe(self, evidence: np.ndarray, steps: int) -> np.ndarray:
        """Each item's chance of each quality from its reviews, after `steps` of learning the class's shape."""
        rows = np.concatenate([self._graded[self._staff_sample], self._sample])
        told, task, staff = (
            evidence[rows].astype(float),
            self._task[rows],
            self._staff[self._staff_sample],
        )

        def joint(value: Floats) -> Floats:
            chance = self._shape(value)[task] * told
            chance[: len(staff)] *= self._staff_likelihood(value, staff)
            return chance

        self.parameters.improve(lambda value: np.log(joint(value).sum(axis=1)), steps)
        if len(self._tilt) > 1:
            self._lean_tasks(normalised(joint(self.parameters.value)), task)
        return multiply_in(evidence, self._shape(self.parameters.value) + 1e-12, self._task)

    def _lean_tasks(self, belief: Floats, task: np.ndarray) -> None:
        """One Newton step towards each task's own level."""
        shape, size = self._shape(self.parameters.value), len(self._tilt)
        mean, count = shape @ self._standard, group_sum(task, None, size)
        gradient = count * (group_mean(task, belief @ self._standard, size, empty=0) - mean) - self._tilt / _TILT**2
        self._tilt += gradient / (count * (shape @ self._standard**2 - mean**2) + 1 / _TILT**2)

    def add_staff(self, belief: np.ndarray) -> np.ndarray:
        """Sharpen the beliefs with the staff's grades, in place."""
        staff = self._staff_likelihood(self.parameters.value, self._staff)
        belief[self._graded] = normalised(belief[self._graded] * staff)
        return belief

    def of_authors(self, belief: np.ndarray) -> Floats:
        """How good each person's own work is, in standard deviations from its task's mean; 0 if unknown."""
        course, quality = self._course, belief @ self.grid.astype(np.float32)
        reviewed = course.review_count > 0
        level = group_mean(self._task, quality, len(course.tasks), reviewed.astype(float), empty=0)
        standing = (quality - level[self._task]) * reviewed
        standing /= max(standing[reviewed].std(), self.spacing)
        return group_mean(course.authors.student, standing[course.authors.item], len(course.people), empty=0)
