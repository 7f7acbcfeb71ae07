"""What every method is given and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from ..course.arrays import Bools, Floats
from ..course.history import History as History
from ..course.model import Course

Progress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all


def silent(activity: str, done: int, total: int) -> None:
    """Report no progress."""


@dataclass(frozen=True)
class Context:
    """The circumstances of one fit."""

    seed: int = 0
    history: History | None = None
    progress: Progress = silent


@dataclass(frozen=True)
class Uncertainty:
    """The expected squared error of the grades, split by what would remove it."""

    item: Floats  # per item: only a staff grade for that item
    level: Floats  # per task: shared by its items, so any staff grade there lessens it


@dataclass(frozen=True)
class Estimate:
    """A method's own view of a course. Staff and released grades are put over it afterwards."""

    grade: Floats  # per item, as a fraction of the staff's scale; ignored for an item without reviews
    low: Floats | None = None  # per item, the 90% interval
    high: Floats | None = None
    weight: Floats | None = None  # per review, its share in its item's grade; equal shares if not given
    reputation: Floats | None = None  # per reviewer, on the method's own scale; 1 if not given
    bias: Floats | None = None  # per reviewer
    adjustments: Mapping[str, Floats] | None = None  # per item, the steps from the plain mean to the grade
    curve: Floats | None = None  # per task, the grades of evenly spaced peers' scores from 0 to 1; straight between
    uncertainty: Uncertainty | None = None
    distrusted: Bools | None = None  # per item, whether none of its reviews is believed
    converged: bool = True
    iterations: int = 0
    messages: tuple[str, ...] = ()  # what the instructor should know, in plain words


class Method(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A way to grade. Its fields are its settings, which `--set` changes and `msgspec.Meta` bounds."""

    def fit(self, course: Course, context: Context) -> Estimate:
        """Estimate every item, or raise `PeerageError` if the course lacks something that the method needs."""
        raise NotImplementedError


@runtime_checkable
class Trainable(Protocol):
    """A method that can save what it learns from some courses, for its `model` setting to apply to others."""

    def train(self, courses: Sequence[Course], context: Context, out: Path) -> None: ...
