"""Lauw, Lim and Wang's leniency algorithm (2007), as used by Hu, Song and Gehringer."""

from typing import Annotated

import msgspec
import numpy as np

from ...course.arrays import Floats
from ..base import History
from .iterative import Step
from .panels import Panel
from .reputation import ReputationSystem


class Lauw(ReputationSystem, frozen=True):
    """Estimates each reviewer's leniency, and weights them by 1 - |leniency|."""

    alpha: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5  # how much of a leniency is taken off a score

    def neutral(self) -> float:
        return 0.0

    def initial(self, history: History) -> Floats:
        # A reputation alone gives the size of a leniency but not its sign.
        return np.where(np.isnan(history.bias), 1 - np.minimum(history.reputation, 1), history.bias).clip(-1, 1)

    def update(self, panel: Panel) -> tuple[Step, None]:
        share, judge = _points(panel, panel.score) / panel.received[panel.item], _leniency(panel)
        return lambda leniency: judge(panel.item_sum(share * (1 - self.alpha * leniency)[panel.reviewer])), None

    def supervised(self, panel: Panel, expert: Floats) -> Floats:
        return _leniency(panel)(_points(panel, expert))

    def reputation(self, state: Floats) -> Floats:
        return 1 - np.abs(state)

    def bias(self, state: Floats) -> Floats:
        return state


def _points(panel: Panel, fraction: Floats) -> Floats:
    """Leniency is a ratio, so it needs points from a true zero; a scale that starts below 0 is moved up to it."""
    return max(panel.min, 0) + (panel.max - panel.min) * fraction


def _leniency(panel: Panel) -> Step:
    """From the items' quality in points to the reviewers' leniency."""
    points = _points(panel, panel.score)
    inverse = 1 / np.maximum(points, 1e-100)  # so that a score of 0 for anything better is as harsh as can be
    return lambda quality: panel.per_reviewer(((points - quality[panel.item]) * inverse).clip(-1, 1))
