"""Settle, for each course, what the methods are shown and what they are scored on."""

from dataclasses import dataclass

from ..course.tables import Remarks, Table
from ..store import LoadedCourse, Source
from .split_table import Splits, fixed_splits, rows_for
from .splits import AnswerKey
from .truth import with_truth

SHOWN = 0.2
SHOWN_ON_TRUTH = 0.8  # unmarked work is there to score on, so marks are left out only to make the splits differ


@dataclass(frozen=True)
class Trial:
    """One course, ready to be fitted."""

    key: AnswerKey
    splits: Splits
    remarks: Remarks  # on the truth and the splits


@dataclass(frozen=True)
class Plan:
    """What was asked for, the same for every course."""

    shown: float | None
    splits: int | Table
    seed: int | None
    truth: bool | None
    several: bool

    def trial(self, name: str, loaded: LoadedCourse, truth: "Source | None") -> Trial:
        key, remarks = AnswerKey(loaded), Remarks()
        if self.truth is not False:
            key = with_truth(key, truth, bool(self.truth), remarks)
        if isinstance(self.splits, Table):
            splits = fixed_splits(key, rows_for(self.splits, name, not self.several), self.seed, remarks)
        else:
            usual = SHOWN_ON_TRUTH if (key.scorable & ~key.showable).any() else SHOWN
            drawn = key.splits(usual if self.shown is None else self.shown, self.splits, loaded.config.seed)
            splits = dict(enumerate(drawn))
        return Trial(key, splits, remarks)
