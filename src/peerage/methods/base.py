"""What every method is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from ..course.arrays import Floats
from ..course.model import Course

Progress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all


def silent(activity: str, done: int, total: int) -> None:
    """Report no progress."""


@dataclass(frozen=True)
class History:
    """What `--initial` says of each of `Course.people`; NaN where it says nothing."""

    reputation: Floats
    bias: Floats
    reviews: Floats


@dataclass(frozen=True)
class Context:
    """The circumstances of one fit."""

    seed: int = 0
    history: History | None = None
    progress: Progress = silent


@dataclass(frozen=True)
class Estimate:
    """A method's own view of a course. Staff and released grades are put over it afterwards."""

    grade: Floats  # per item, as a fraction of the staff's scale; ignored for an item without reviews
    low: Floats | None = None  # per item, the 90% interval
    high: Floats | None = None
    weight: Floats | None = None  # per review, its share in its item's grade; equal shares if not given
    reputation: Floats | None = None  # per reviewer, on the method's own scale; 1 if not given
    bias: Floats | None = None  # per reviewer
    converged: bool = True
    iterations: int = 0
    messages: tuple[str, ...] = ()  # what the instructor should know, in plain words


class Method(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A way to grade. Its fields are its settings, which `--set` changes and `msgspec.Meta` bounds."""

    def fit(self, course: Course, context: Context) -> Estimate:
        """Estimate every item, or raise `PeerageError` if the course lacks something that the method needs."""
        raise NotImplementedError
