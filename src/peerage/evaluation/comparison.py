"""The tables of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ..course.errors import counted
from ..methods import Method, create
from ..methods.base import Progress
from .fits import Fits, fit_all
from .metrics import METRICS, difference
from .offset import MeanPlusOffset
from .splits import AnswerKey

BASELINES = {"mean": create("mean"), "mean+offset": MeanPlusOffset()}
FEW_STAFF_GRADES = 40
_Z95 = 1.96


@dataclass(frozen=True)
class Comparison:
    """Errors are fractions of the staff's scale, taken per assignment and then averaged."""

    methods: pl.DataFrame  # a row for each method, the lowest RMSE first
    scores: pl.DataFrame  # a row for each method, split and assignment
    skipped: pl.DataFrame  # method, reason
    notes: pl.DataFrame  # the input rows that were not counted as they stood
    staff_grades: int  # on reviewed work, shown or hidden
    hidden: int  # in each split
    messages: tuple[str, ...]

    @property
    def files(self) -> dict[str, pl.DataFrame]:
        return {f"{name}.csv": getattr(self, name) for name in ("methods", "scores", "skipped", "notes")}


def compare_methods(
    key: AnswerKey,
    methods: Mapping[str, Method],
    shown: float,
    count: int,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> Comparison:
    splits = key.splits(shown, count, seed)
    fits = fit_all(splits, BASELINES | dict(methods), jobs, progress)
    scores, rows = tabulate_scores(fits), []
    for name, own in fits.scores.items():
        gap, error = difference(splits, own, fits.scores["mean"])
        rows.append((name, gap, gap - _Z95 * error, gap + _Z95 * error))
    differences = pl.DataFrame(rows, ["method", "difference", "difference_low", "difference_high"], orient="row")
    summary = scores.group_by("method").agg(pl.col(METRICS).mean(), pl.col("seconds").median())
    staff_grades, messages = int(key.scorable.sum()), list(key.course.messages)
    if staff_grades < FEW_STAFF_GRADES:
        messages.append(f"With only {counted(staff_grades, 'staff grade')}, this order is largely chance.")
    return Comparison(
        methods=differences.join(summary, on="method")
        .select("method", "rmse", pl.exclude("method", "rmse"))
        .sort("rmse", "method"),
        scores=scores,
        skipped=pl.DataFrame(list(fits.skipped.items()), {"method": pl.String, "reason": pl.String}, orient="row"),
        notes=key.course.notes,
        staff_grades=staff_grades,
        hidden=len(splits[0].hidden),
        messages=tuple(messages),
    )


def tabulate_scores(fits: Fits) -> pl.DataFrame:
    """A row for each method, split and assignment. `seconds` is the whole fit's."""
    return pl.concat(
        score.assignments.select(
            pl.lit(name).alias("method"),
            pl.lit(split).alias("split"),
            pl.all(),
            seconds=pl.lit(score.seconds, pl.Float64),
        )
        for name, scores in fits.scores.items()
        for split, score in enumerate(scores)
    )
