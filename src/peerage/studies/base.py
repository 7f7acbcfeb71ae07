"""What every study is given and what it returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..course.errors import PeerageError
from ..course.tables import Table
from ..evaluation.fits import Fits, fit_all
from ..evaluation.splits import AnswerKey, Split
from ..methods import Method, create
from ..methods.base import Progress, silent
from ..sheets.writing import write_csv
from ..store import LoadedCourse
from ..store.journal import Writer
from .figures import save
from .printed import AVERAGE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_QUICK_EPOCHS = 50


@dataclass(frozen=True)
class Setup:
    """The circumstances of one study."""

    seed: int = 0
    quick: bool = False  # small classes, few settings and little training: it shows that the study runs, no more
    course: AnswerKey | None = None
    jobs: int | None = None
    progress: Progress = silent

    def seeds(self, repeats: int) -> list[tuple[int, int]]:
        """For each repeat, a seed for its course and one for its split."""
        drawn = np.random.default_rng(self.seed).integers(2**32, size=(1 if self.quick else repeats, 2))
        return [(int(course), int(split)) for course, split in drawn]

    def method(self, name: str, per: str = "course", **settings: object) -> Method:
        """The method at its defaults but for `settings`. `per` is what a neural network is trained on."""
        method = create(name, settings)
        training = {"per": per} | ({"epochs": _QUICK_EPOCHS} if self.quick else {})
        return create(method, {key: value for key, value in training.items() if hasattr(method, key)})

    def fit(self, splits: list[Split], methods: Mapping[str, Method]) -> Fits:
        fits = fit_all(splits, methods, self.jobs, self.progress)
        if not fits.scores:
            raise PeerageError(next(iter(fits.skipped.values())))
        return fits


@dataclass(frozen=True)
class Study:
    """Tables and figures, each under the name of its file."""

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    figures: "dict[str, Figure]" = field(default_factory=dict)
    messages: tuple[str, ...] = ()

    def __or__(self, other: "Study") -> "Study":
        messages = tuple(dict.fromkeys(self.messages + other.messages))
        return Study(self.tables | other.tables, self.figures | other.figures, messages)

    @property
    def files(self) -> dict[str, Writer]:
        """A CSV for each table, and a PDF and a PNG for each figure."""
        files: dict[str, Writer] = {
            f"{name}.csv": partial(write_csv, table.with_columns(pl.col(pl.Float64).round(4)))
            for name, table in self.tables.items()
        }
        for name, figure in self.figures.items():
            files |= {f"{name}.{kind}": partial(save, figure, kind) for kind in ("pdf", "png")}
        return files


def key_of(tables: Mapping[str, pl.DataFrame]) -> AnswerKey:
    """The answer key of tables that are already typed, as simulated ones are. Their staff grades are all checks."""
    tables = {
        kind: rows.with_columns(reason=pl.lit("check")) if kind == "staff" else rows for kind, rows in tables.items()
    }
    return AnswerKey(LoadedCourse({kind: Table.of(kind, rows) for kind, rows in tables.items()}))


def left_out(fits: Fits) -> tuple[str, ...]:
    return tuple(f"{name} could not run. {reason}" for name, reason in fits.skipped.items())


def with_average(rows: pl.DataFrame, keys: Iterable[str]) -> pl.DataFrame:
    """Add, for each combination of `keys`, a row with the mean over assignments."""
    averages = rows.drop("assignment").group_by(keys, maintain_order=True).mean()
    return pl.concat([rows, averages.with_columns(assignment=pl.lit(AVERAGE))], how="diagonal_relaxed")
