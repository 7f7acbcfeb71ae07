"""Hamer, Ma and Kwong's reputation algorithm (2005), as used by Hu, Song and Gehringer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from ...course.arrays import Floats
from ..base import History
from .iterative import Shortcut, Step
from .panels import Panel
from .reputation import ReputationSystem

# A reviewer's error counts as no less than this share of the class's, so a perfect match has a finite weight.
# It is the bound that Hamer's own system, Aropä, puts on the ratio.
_LEAST_ERROR = 1 / 101
_PEERLOGIC_ZERO = 0.01  # what the Peerlogic service puts for a squared error of 0, in squared points
_ROUNDING = 1e-26  # a squared error below this, as a fraction of the scale, is a rounded 0

_LARGE = 50_000  # reviews in a task, beyond which its unsettled reviewers get extra steps
_UNSETTLED = 0.02  # the share of reviewers that get them
_SAMPLE = 50_000  # reviewers from whom that share is judged
_EXTRA_STEPS = 40


class Hamer(ReputationSystem, frozen=True):
    """Weights each reviewer by how closely they agree with the weighted consensus.

    `mean` compares reviewers by their mean squared error, `peerlogic` by its sum (which reproduces Hu et al.'s
    Table III), and `sqrt` by its root, with natural logarithms in the damping.
    """

    variant: Literal["mean", "peerlogic", "sqrt"] = "mean"

    def neutral(self) -> float:
        return 1.0

    def initial(self, history: History) -> Floats:
        return history.reputation

    def update(self, panel: Panel) -> tuple[Step, Shortcut | None]:
        typical = 0.0  # the class's error at the last full step

        def step(weight: Floats) -> Floats:
            nonlocal typical
            error = self._errors(panel, panel.weighted_mean(weight))
            return self._weights(error, typical := error.mean())

        def local(part: Panel) -> Step:
            return lambda weight: self._weights(self._errors(part, part.weighted_mean(weight)), typical)

        return step, _extra_steps_for_unsettled(panel, local) if len(panel.reviews) > _LARGE else None

    def supervised(self, panel: Panel, expert: Floats) -> Floats:
        error = self._errors(panel, expert)
        return self._weights(error, error.mean())

    def _errors(self, panel: Panel, grade: Floats) -> Floats:
        squared = (panel.score - grade[panel.item]) ** 2
        if self.variant != "peerlogic":
            return panel.per_reviewer(squared)
        return panel.reviewer_sum(
            np.where(squared < _ROUNDING, _PEERLOGIC_ZERO, squared * (panel.max - panel.min) ** 2)
        )

    def _weights(self, error: Floats, typical: float) -> Floats:
        if typical < _ROUNDING:
            return np.ones(len(error))
        least = {"mean": _LEAST_ERROR, "sqrt": _LEAST_ERROR**2, "peerlogic": _ROUNDING}[self.variant]
        raw = typical / np.maximum(error, least * typical)
        raw, log = (np.sqrt(raw), np.log) if self.variant == "sqrt" else (raw, np.log10)
        return np.minimum(raw, 2) + log(np.maximum(raw - 1, 1))


def _extra_steps_for_unsettled(panel: Panel, local: Callable[[Panel], Step]) -> Shortcut:
    """In a large task a few reviewers keep moving long after the rest: step just those, holding the others.

    `local` gives the step on a part of the panel. A million reviews settle about four times as fast this way.
    """
    numbered = replace(panel, reviewers=np.arange(len(panel.reviewers)))

    def shortcut(weight: Floats, change: Floats) -> Floats:
        median, high = np.quantile(change[:: 1 + len(change) // _SAMPLE], [0.5, 1 - _UNSETTLED])
        if change.max() < 100 * median:
            return weight
        unsettled, touched = change > high, np.zeros(len(panel.items), bool)
        touched[panel.item[unsettled[panel.reviewer]]] = True
        if not 0 < panel.received[touched].sum() < len(panel.reviews) / 8:
            return weight
        part = numbered.only(touched[panel.item])
        step, free, current = local(part), unsettled[part.reviewers], weight[part.reviewers]
        for _ in range(_EXTRA_STEPS):
            current = np.where(free, step(current), current)
        weight[part.reviewers] = current
        return weight

    return shortcut
