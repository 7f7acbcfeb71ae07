"""Scores as the model sees them: each is a range of opinions, open-ended at the ends of the scale."""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints, number_distinct
from ...course.model import Course

_MOST_LEVELS = 40  # over the range that is used; finer scores are rounded, and get their detail back afterwards
_LEAST_RANGE = 0.25  # a narrower range of scores is no reason to cut the scale more finely
_FEWEST_SCORES, _MOST_SCORES = 20, 20_000  # that can show a scale's step, and that are needed to
_SMALL_GAP = 0.25  # the quantile of the gaps that is the step: unused marks widen some gaps, and half marks are rare
_USUAL_DISAGREEMENT, _ITS_WEIGHT = 0.15, 3  # the prior for `unit`, and its weight in reviews
_LEAST_INSIDE = 0.25  # bounds the correction for scores at the ends, which hide disagreement
_LEAST_UNIT = 1 / 20  # of the range used, so that unanimous reviews leave the grid something to resolve


@dataclass(frozen=True)
class Levels:
    """The distinct scores of a course."""

    steps: Ints  # per task, into how many its scale is cut
    of_review: Ints
    score: Floats
    lower: Floats  # opinions between `lower` and `upper` are written down as `score`
    upper: Floats
    unit: float  # how far two reviews of the same work usually differ, had the scale no ends

    @property
    def is_top(self) -> Floats:
        return np.isinf(self.upper).astype(float)

    @property
    def is_bottom(self) -> Floats:
        return np.isinf(self.lower).astype(float)

    @property
    def width(self) -> Floats:
        """The chance of each level from someone who marks at random."""
        return self.upper.clip(0, 1) - self.lower.clip(0, 1)


def find_levels(course: Course) -> Levels:
    score = course.reviews.score.round(9)
    used = max(np.ptp(score), _LEAST_RANGE)
    task = course.items.task[course.reviews.item]
    parts = np.split(score, np.searchsorted(task, np.arange(1, len(course.tasks))))
    per_task = np.array([min(_steps(part), round(_MOST_LEVELS / used)) for part in parts])
    steps, base = per_task[task], per_task.max() + 1
    first, level = number_distinct(keys := steps * base + np.rint(score * steps).astype(np.intp))
    steps, rung = np.divmod(keys[first], base)
    lower = np.where(rung == 0, -np.inf, (rung - 0.5) / steps)
    upper = np.where(rung == steps, np.inf, (rung + 0.5) / steps)
    return Levels(per_task, level, rung / steps, lower, upper, max(_disagreement(course, score), used * _LEAST_UNIT))


def _steps(score: Floats) -> int:
    """Into how many steps the scale is cut: one over the usual gap between neighbouring scores."""
    values, counts = np.unique(score[:_MOST_SCORES], return_counts=True)
    if len(values) < 2 or len(score) < _FEWEST_SCORES:
        return _MOST_LEVELS
    gap = np.quantile(np.diff(values), _SMALL_GAP, weights=np.minimum(counts[1:], counts[:-1]), method="inverted_cdf")
    return round(1 / gap)


def _disagreement(course: Course, score: Floats) -> float:
    """The standard deviation of reviews of the same work, widened for the share of scores at the scale's ends."""
    squares = ((score - course.peer_mean[course.reviews.item]) ** 2).sum() + _ITS_WEIGHT * _USUAL_DISAGREEMENT**2
    within = squares / (len(score) - np.count_nonzero(course.review_count) + _ITS_WEIGHT)
    return np.sqrt(within / max(np.mean((score > 0) & (score < 1)), _LEAST_INSIDE))
