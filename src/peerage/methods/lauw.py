"""Lauw, Lim and Wang's leniency algorithm (2007), as used by Hu, Song and Gehringer."""

from collections.abc import Callable
from typing import Annotated

import msgspec
import numpy as np

from ..course.arrays import Floats, Ints, group_sum
from .base import History
from .reputation import Panel, ReputationSystem


class Lauw(ReputationSystem, frozen=True):
    """Estimates each reviewer's leniency, and weights them by 1 - |leniency|."""

    alpha: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5  # how much of a leniency is taken off a score

    def start(self, history: History | None, graders: Ints) -> Floats:
        if not history:
            return np.zeros(len(graders))
        # A reputation alone gives the size of a leniency but not its sign.
        leniency = np.where(np.isnan(history.bias), 1 - np.minimum(history.reputation, 1), history.bias)
        return np.nan_to_num(leniency[graders]).clip(-1, 1)

    def update(self, panel: Panel) -> Callable[[Floats], Floats]:
        # Leniency is a ratio, so it needs points from a true zero; a scale that starts below 0 is moved up to it.
        points = max(panel.min, 0) + (panel.max - panel.min) * panel.score
        share = points / group_sum(panel.item, None, panel.item_count)[panel.item]
        inverse = 1 / np.maximum(points, 1e-100)  # so that a score of 0 for anything better is as harsh as can be

        def step(leniency: Floats) -> Floats:
            quality = group_sum(panel.item, share * (1 - self.alpha * leniency)[panel.reviewer], panel.item_count)
            return panel.per_reviewer(((points - quality[panel.item]) * inverse).clip(-1, 1))

        return step

    def reputation(self, state: Floats) -> Floats:
        return 1 - np.abs(state)

    def bias(self, state: Floats) -> Floats:
        return state
