"""How far a course's grades can be trusted: cross-validation on its own staff grades, against the plain mean."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from ..course.arrays import Floats
from ..course.errors import PeerageError
from ..methods import Context, Method, name_of
from ..methods.base import Progress, silent
from .comparison import BASELINES, FEW_STAFF_GRADES
from .metrics import against_hidden
from .splits import AnswerKey, Split

FEWEST = 10  # staff grades below which no figure is given
_FOLDS, _FEWEST_FOLDS = 5, 3
_BUDGET = 1.3  # seconds for all refits
# Rough seconds for a refit, fixed and per review. A clock would make the figures depend on how busy the machine is.
_COSTS = {"auto": (0.07, 2e-5), "pg1": (0.02, 7e-5)} | dict.fromkeys(
    ("mean", "median", "hamer", "lauw", "peerrank", "vancouver", "rankwithta"), (0.02, 3e-6)
)
_UNKNOWN_COST = (0.4, 5e-5)


@dataclass(frozen=True)
class Errors:
    """Root mean squared errors on staff grades that were hidden, as fractions of the scale."""

    tested: int
    method: float
    mean: float
    shifted: float  # the plain mean moved to the level of the staff grades that were shown
    verdict: Literal["better", "worse", "unclear", "same"]  # the method against the plain mean, at 95% confidence
    covered: int | None  # how many were within the method's 90% interval
    span: float | None  # the width of the scale, if they all share one

    @property
    def rough(self) -> bool:
        return self.tested < FEW_STAFF_GRADES


@dataclass(frozen=True)
class Trust:
    """There are no `errors` with too few staff grades, or if the method could not do without some: the `obstacle`."""

    staff_grades: int  # on reviewed work, calibration samples aside
    errors: Errors | None = None
    obstacle: str | None = None


def measure_trust(key: AnswerKey, method: Method, seed: int = 0, progress: Progress = silent) -> Trust:
    """Hide each part of the staff's grades in turn, refit, and compare. A slow fit tests only some of the parts."""
    items = np.flatnonzero(key.scorable)
    if len(items) < FEWEST:
        return Trust(len(items))
    fixed, each = _COSTS.get(name_of(method), _UNKNOWN_COST)
    refits = int(_BUDGET / (fixed + each * len(key.course.reviews)))
    folds = min(max(refits, _FEWEST_FOLDS), _FOLDS)
    refits = min(folds, max(refits, -(-FEW_STAFF_GRADES * folds // len(items))))
    items = np.random.default_rng(seed).permutation(items)
    items = items[np.argsort(key.course.items.assignment[items], kind="stable")]  # so that folds share each one out
    outcomes = []
    for fold in range(refits):
        progress("Testing the grades against the staff's", fold, refits)
        try:
            outcomes.append(_outcome(key.split(items[np.arange(len(items)) % folds != fold], seed), method))
        except PeerageError as error:
            return Trust(len(items), obstacle=str(error))
    return Trust(len(items), _summary(*np.concatenate(outcomes, axis=1)))


def _outcome(split: Split, method: Method) -> Floats:
    """Per hidden item: the errors of the method and of both baselines, whether its interval held, and the span."""
    fits = (each.fit(split.course, Context(split.seed)) for each in (method, *BASELINES.values()))
    _, errors, covered = zip(*(against_hidden(split, fit) for fit in fits), strict=True)
    return np.array([*errors, covered[0], split.span])


def _summary(ours: Floats, mean: Floats, shifted: Floats, covered: Floats, span: Floats) -> Errors:
    gain = mean**2 - ours**2
    margin = stdtrit(len(gain) - 1, 0.975) * gain.std(ddof=1) / np.sqrt(len(gain))
    verdict: Literal["better", "worse", "unclear", "same"] = "unclear"
    if np.allclose(ours, mean, atol=1e-6):
        verdict = "same"
    elif abs(gain.mean()) > margin:
        verdict = "better" if gain.mean() > 0 else "worse"
    return Errors(
        tested=len(gain),
        method=_rms(ours),
        mean=_rms(mean),
        shifted=_rms(shifted),
        verdict=verdict,
        covered=None if np.isnan(covered).any() else int(covered.sum()),
        span=float(span[0]) if np.ptp(span) == 0 else None,
    )


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))
