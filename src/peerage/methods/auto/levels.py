"""Scores as the model sees them: each is a range of opinions, open-ended at the ends of the scale."""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, Ints
from ...course.model import Course

_MOST_LEVELS = 40  # over the range that is used; finer scores are rounded, and get their detail back afterwards
_USUAL_DISAGREEMENT, _ITS_WEIGHT = 0.15, 3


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
    def blind(self) -> Floats:
        """The chance of each level from someone who gives the top, gives the bottom, or marks at random."""
        width = self.upper.clip(0, 1) - self.lower.clip(0, 1)
        return np.stack([np.isinf(self.upper), np.isinf(self.lower), width], axis=1)


def find_levels(course: Course) -> Levels:
    score = course.reviews.score.round(9)
    used = max(np.ptp(score), 0.25)
    task = course.items.task[course.reviews.item]
    parts = np.split(score, np.searchsorted(task, np.arange(1, len(course.tasks))))
    per_task = np.array([min(_steps(part), round(_MOST_LEVELS / used)) for part in parts])
    steps = per_task[task]
    keys, level = np.unique(steps * 1024 + np.rint(score * steps).astype(np.intp), return_inverse=True)
    steps, rung = np.divmod(keys, 1024)
    lower = np.where(rung == 0, -np.inf, (rung - 0.5) / steps)
    upper = np.where(rung == steps, np.inf, (rung + 0.5) / steps)

    squares = ((score - course.peer_mean[course.reviews.item]) ** 2).sum() + _ITS_WEIGHT * _USUAL_DISAGREEMENT**2
    within = squares / (len(score) - np.count_nonzero(course.review_count) + _ITS_WEIGHT)
    inside = np.mean((score > 0) & (score < 1))
    return Levels(per_task, level, rung / steps, lower, upper, max(np.sqrt(within / max(inside, 0.25)), used / 20))


def _steps(score: Floats) -> int:
    """Into how many steps the scale is cut: one over the usual gap between neighbouring scores."""
    values, counts = np.unique(score[:20_000], return_counts=True)
    if len(values) < 2 or len(score) < 20:
        return _MOST_LEVELS
    gap = np.quantile(np.diff(values), 0.25, weights=np.minimum(counts[1:], counts[:-1]), method="inverted_cdf")
    return round(1 / gap)
