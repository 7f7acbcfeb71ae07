"""What grading a course gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import polars as pl

from ..advice.reviewers.usefulness import assess_usefulness
from ..course.model import Course
from ..course.reading import Reading
from ..methods import Method, name_of
from ..store import LoadedCourse
from .diagnosis import diagnose_rubric

_WRITTEN = ("grades", "graders", "checks", "missing", "notes", "weights")


@dataclass(frozen=True)
class Result:
    """The tables that `peerage grade` writes, and how they came about. The columns are described in the manual."""

    grades: pl.DataFrame
    graders: pl.DataFrame
    checks: pl.DataFrame
    missing: pl.DataFrame  # who handed in nothing, and who reviewed too little
    notes: pl.DataFrame
    weights: pl.DataFrame
    adjustments: pl.DataFrame  # row for row with `grades`: the steps that add up from `peer_mean` to `grade`
    curves: pl.DataFrame  # assignment, round, peer_score, grade; straight between the rows. Empty for most methods
    contributions: pl.DataFrame  # each student's factor, where teammates rate each other
    markers: pl.DataFrame  # marker, checks, leniency
    expected_error: float | None  # of the class's grades, in percent of the scale
    converged: bool
    iterations: int
    messages: tuple[str, ...]
    fitted: Method
    loaded: LoadedCourse = field(repr=False)

    @cached_property
    def criteria(self) -> pl.DataFrame:
        """How well each criterion of the rubric works."""
        return diagnose_rubric(self.course)

    @cached_property
    def usefulness(self) -> pl.DataFrame:
        """The evidence for each reviewing grade. It is worked out once, however often the gradebook asks."""
        return assess_usefulness(self.course)

    @property
    def method(self) -> str:
        return name_of(self.fitted)

    @property
    def settings(self) -> Mapping[str, object]:
        return msgspec.structs.asdict(self.fitted)

    @property
    def course(self) -> Course:
        return self.loaded.course

    @property
    def readings(self) -> tuple[Reading, ...]:
        """How each table's columns were understood."""
        return tuple(self.loaded.remarks.readings)

    @property
    def files(self) -> dict[str, pl.DataFrame]:
        """Each table that is written, under the name of its file."""
        names = [*_WRITTEN, *["contributions"] * bool(self.contributions.height)]
        return {f"{name}.csv": getattr(self, name) for name in names}
