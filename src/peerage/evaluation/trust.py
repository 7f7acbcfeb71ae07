"""How far a course's grades can be trusted: cross-validation on its own staff grades, against the plain mean."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from ..course.arrays import Floats, rms
from ..methods import History, Method
from ..methods.base import Progress, silent
from ..methods.folds import deal_folds
from .comparison import BASELINES, FEW_STAFF_GRADES
from .fits import Fits, fit_all
from .splits import AnswerKey

FEWEST = 10  # staff grades below which no figure is given
FOLDS = 5
MOST_TESTED = 300  # no fold after the first is fitted that would take the staff grades tested above this

Verdict = Literal["better", "worse", "unclear", "same"]


@dataclass(frozen=True)
class Errors:
    """Root mean squared errors on staff grades that were hidden, as fractions of the scale."""

    tested: int
    method: float
    mean: float
    shifted: float  # the plain mean moved to the level of the staff grades that were shown
    verdict: Verdict  # the method against the plain mean, at 95% confidence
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


def measure_trust(
    key: AnswerKey, method: Method, seed: int = 0, progress: Progress = silent, history: History | None = None
) -> Trust:
    """Hide each fold of the staff's grades in turn, up to `MOST_TESTED`, and fit again from the same `history`."""
    items = np.flatnonzero(key.scorable)
    if len(items) < FEWEST:
        return Trust(len(items))
    folds = deal_folds(key.course.items.assignment[items], FOLDS, np.random.default_rng(seed))
    fitted = max(1, FOLDS * MOST_TESTED // len(items))
    splits = [key.split(items[~hidden], seed) for hidden in folds[:fitted]]
    fits = fit_all(
        splits,
        {"method": method, **BASELINES},
        jobs=1,  # each worker would hold its own copy of the course
        progress=lambda _, done, total: progress("Testing the grades against the staff's", done, total),
        history=history,
    )
    if fits.skipped:
        return Trust(len(items), obstacle=next(iter(fits.skipped.values())))
    return Trust(len(items), _pooled(fits, np.concatenate([split.span for split in splits])))


def _pooled(fits: Fits, span: Floats) -> Errors:
    error = {name: np.concatenate([fold.error for fold in folds]) for name, folds in fits.scores.items()}
    covered = np.concatenate([fold.covered for fold in fits.scores["method"]])
    return Errors(
        tested=len(span),
        method=rms(error["method"]),
        mean=rms(error["mean"]),
        shifted=rms(error["mean+offset"]),
        verdict=_verdict(error["method"], error["mean"]),
        covered=None if np.isnan(covered).any() else int(covered.sum()),
        span=float(span[0]) if np.ptp(span) == 0 else None,
    )


def _verdict(ours: Floats, mean: Floats) -> Verdict:
    """A paired t-test on the squared errors."""
    if np.allclose(ours, mean, atol=1e-6):
        return "same"
    gain = mean**2 - ours**2
    if abs(gain.mean()) <= stdtrit(len(gain) - 1, 0.975) * gain.std(ddof=1) / np.sqrt(len(gain)):
        return "unclear"
    return "better" if gain.mean() > 0 else "worse"
