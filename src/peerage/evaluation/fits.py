"""Fit every method on every split, and score it there."""

import time
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import msgspec

from ..course.errors import PeerageError, counted
from ..methods import Context, History, Method
from ..methods.base import Progress, silent
from ..methods.by_kind import fit_course
from .metrics import Score, score
from .splits import Split

# In processor seconds. Each worker imports and compiles for itself, which only long work repays.
LONG = 20.0
WARM_UP = 6.0  # the most that a method's first fit may spend on that


@dataclass(frozen=True)
class Fits:
    """Each method has either a score for every split or a reason why it could not run."""

    scores: dict[str, list[Score]]
    skipped: dict[str, str]

    @property
    def messages(self) -> list[str]:
        """Which methods stopped before they had settled."""
        unsettled = [
            f"{name} ({count:,} of {counted(len(scores), 'fit')})"
            for name, scores in self.scores.items()
            if (count := sum(not each.converged for each in scores))
        ]
        return [f"Scored on the last iteration, without converging: {', '.join(unsettled)}."] if unsettled else []


@dataclass(frozen=True)
class _Fit:
    name: str
    kind: type[Method]
    settings: dict[str, Any]
    split: Split
    history: History | None

    def __call__(self) -> Score | str:
        kind = self.kind
        # A class from a script or notebook reaches a worker by value, and cloudpickle drops a Struct's own fields.
        if lost := [name for name in self.settings if name not in {each.name for each in msgspec.structs.fields(kind)}]:
            kind = msgspec.defstruct(kind.__name__, lost, bases=(kind,), kw_only=True)  # type: ignore[assignment]
        began = time.perf_counter()
        try:
            estimate = fit_course(kind(**self.settings), self.split.course, Context(self.split.seed, self.history))
            return score(self.split, estimate, time.perf_counter() - began)
        except PeerageError as error:
            return str(error)


def fit_all(
    splits: Sequence[Split],
    methods: Mapping[str, Method],
    jobs: int | None = None,
    progress: Progress = silent,
    history: History | None = None,
) -> Fits:
    """`jobs` is joblib's number of workers. Without it, every core is used if the work proves long."""
    if jobs == 0:
        raise PeerageError("The number of jobs cannot be 0. Give 1 or more, or -1 for every core.")
    fits = [
        _Fit(name, type(method), msgspec.structs.asdict(method), split, history)
        for split in splits
        for name, method in methods.items()
    ]
    scores: dict[str, list[Score]] = {name: [] for name in methods}
    skipped: dict[str, str] = {}
    outcomes = _in_workers(fits, jobs) if jobs else _here_while_short(fits)
    progress("Fitting methods", 0, len(fits))
    for done, (fit, outcome) in enumerate(zip(fits, outcomes, strict=True), 1):
        if isinstance(outcome, str):
            skipped.setdefault(fit.name, outcome)
        else:
            scores[fit.name].append(outcome)
        progress("Fitting methods", done, len(fits))
    return Fits({name: each for name, each in scores.items() if name not in skipped}, skipped)


def _here_while_short(fits: list[_Fit]) -> Iterator[Score | str]:
    """Fit in this process until the rest, at each method's latest pace, looks `LONG`."""
    left, pace = Counter(fit.name for fit in fits), dict[str, float]()
    for done, fit in enumerate(fits, 1):
        began = time.process_time()
        outcome = fit()
        pace[fit.name] = max(time.process_time() - began - (0 if fit.name in pace else WARM_UP), 0)
        left[fit.name] -= 1
        yield outcome
        usual = fmean(pace.values())  # for a method that is yet to be tried
        if left.total() > 1 and sum(count * pace.get(name, usual) for name, count in left.items()) >= LONG:
            yield from _in_workers(fits[done:], -1)
            return


def _in_workers(fits: list[_Fit], jobs: int) -> Iterator[Score | str]:
    if jobs == 1:
        yield from (fit() for fit in fits)
        return
    from joblib import Parallel, delayed

    with warnings.catch_warnings():
        # joblib replaces a worker that has grown, as JAX's compiled code makes it do. No fit is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield from Parallel(jobs, return_as="generator")(delayed(_Fit.__call__)(fit) for fit in fits)
