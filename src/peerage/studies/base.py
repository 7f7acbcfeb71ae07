"""What every study is given and what it returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..course.tables import Table
from ..evaluation.comparison import BASELINES
from ..evaluation.fits import Fits, fit_all
from ..evaluation.splits import AnswerKey, Split
from ..methods import Method, create
from ..methods.base import Progress, silent
from ..registry import name_in, settings_in
from ..sheets.writing import write_csv
from ..store import LoadedCourse
from ..store.journal import Writer
from .figures import TAKEN, save
from .printed import ABLATED, AVERAGE, FULL, RESAN_METHODS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPERS_RESAN = "resan:plain=true"  # what every study runs under the name resan
_QUICK_EPOCHS = 50
COMPARED = (*RESAN_METHODS, "mean+offset", "auto")  # on a course
_YOURS = " (yours)"


@dataclass(frozen=True)
class Setup:
    """The circumstances of one study."""

    seed: int = 0
    quick: bool = False  # small classes, few settings and little training: it shows that the study runs, no more
    course: AnswerKey | None = None
    jobs: int | None = None
    progress: Progress = silent
    own: Mapping[str, Method] = field(default_factory=dict)  # the user's methods, by label

    def seeds(self, repeats: int) -> list[tuple[int, int]]:
        """For each repeat, a seed for its course and one for its split."""
        drawn = np.random.default_rng(self.seed).integers(2**32, size=(1 if self.quick else repeats, 2))
        return [(int(course), int(split)) for course, split in drawn]

    def method(self, label: str, per: str = "course") -> Method:
        """What the ReSAN studies run under this NAME:SETTING=VALUE. `per` is what a neural network is trained on."""
        name = name_in(label)
        method = create(BASELINES.get(name) or (PAPERS_RESAN if name == FULL else name), settings_in(label))
        training = {"per": per} | ({"epochs": _QUICK_EPOCHS} if self.quick else {})
        return create(method, {key: value for key, value in training.items() if hasattr(method, key)})

    def own_beside(self, papers: Mapping[str, Method | None]) -> dict[str, Method]:
        """The user's methods as they were given. One is relabelled if its label stands for another in `papers`."""
        own: dict[str, Method] = {}
        for label, method in self.own.items():
            while {**papers, **own}.get(label, method) != method:
                label += _YOURS
            own[label] = method
        return own

    @property
    def own_beside_resan(self) -> dict[str, Method]:
        """The same, under labels that hold in all of that paper's tables and figures."""
        return self.own_beside(dict.fromkeys(TAKEN) | {label: self.method(label) for label in (*COMPARED, ABLATED)})

    def fit(self, splits: Sequence[Split], methods: Mapping[str, Method]) -> Fits:
        return fit_all(splits, methods, self.jobs, self.progress)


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


def left_out(skipped: Mapping[str, str], where: str) -> list[str]:
    return [f"No result for {name} in {where}. {reason}" for name, reason in skipped.items()]


def with_average(rows: pl.DataFrame, keys: Iterable[str]) -> pl.DataFrame:
    """Add, for each combination of `keys`, a row with the mean over assignments."""
    averages = rows.drop("assignment").group_by(keys, maintain_order=True).mean()
    return pl.concat([rows, averages.with_columns(assignment=pl.lit(AVERAGE))], how="diagonal_relaxed")
