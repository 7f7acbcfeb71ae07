"""The tables of a comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import polars as pl

from ..course.errors import PeerageError, counted
from ..methods import Method, create
from ..methods.base import Progress
from .fits import Fits, fit_all
from .metrics import METRICS, difference, errors_in_margin
from .offset import MeanPlusOffset
from .predictions import bias_by_band, tabulate_predictions
from .split_table import tabulate_splits
from .splits import AnswerKey, Split
from .trials import Trial

BASELINES = {"mean": create("mean"), "mean+offset": MeanPlusOffset()}
FEW_STAFF_GRADES = 40
TABLES = ("methods", "pairs", "scores", "predictions", "splits", "skipped", "notes")
TABLES_ACROSS = {  # each with its first columns, by which an earlier run's file is known
    "summary": ("method", "ratio", "ratio_low", "ratio_high"),
    "ratios": ("method", "other", "ratio", "ratio_low"),
    "courses": ("course", "staff_grades", "hidden", "truth"),
}


@dataclass(frozen=True)
class Comparison:
    """Errors are fractions of the staff's scale. With several courses, each of the `TABLES` ends in `course`."""

    methods: pl.DataFrame  # a row for each method, the lowest RMSE first
    pairs: pl.DataFrame  # a row for each method and each other
    scores: pl.DataFrame  # a row for each method, split and assignment
    predictions: pl.DataFrame  # a row for each method, split and hidden grade
    splits: pl.DataFrame  # a row for each split and shown grade
    skipped: pl.DataFrame  # method, reason
    notes: pl.DataFrame  # the input rows that were not counted as they stood
    staff_grades: int  # on reviewed work, shown or hidden
    hidden: int  # in a split, on average
    truth: bool  # whether the answers were a simulation's true grades, in every course
    messages: tuple[str, ...]
    # These are empty for a single course.
    summary: pl.DataFrame = field(default_factory=pl.DataFrame)  # a row for each method
    ratios: pl.DataFrame = field(default_factory=pl.DataFrame)  # a row for each method and each other
    courses: pl.DataFrame = field(default_factory=pl.DataFrame)  # with the `reason` of any that was not scored

    @property
    def files(self) -> dict[str, pl.DataFrame]:
        return {f"{name}.csv": table for name in (*TABLES_ACROSS, *TABLES) if (table := getattr(self, name)).width}

    def between(self, method: str, other: str) -> pl.DataFrame:
        """The first method's RMSE less the other's, with its 95% interval: the row of `pairs` for each course."""
        rows = self.pairs.filter(method=method, other=other)
        if rows.is_empty():
            scored = ", ".join(self.methods["method"].unique(maintain_order=True))
            raise PeerageError(f"{method} was not scored beside {other}. Choose two of: {scored}.")
        return rows


def compare_methods(trial: Trial, methods: Mapping[str, Method], jobs: int | None, progress: Progress) -> Comparison:
    key, splits, in_order = trial.key, trial.splits, list(trial.splits.values())
    fits = fit_all(in_order, BASELINES | dict(methods), jobs, progress)
    scores = tabulate_scores(fits).with_columns(pl.col("split").replace_strict(dict(enumerate(splits))))
    pairs, predictions = _pairs(in_order, fits), tabulate_predictions(key, splits, fits)
    summary = _averages(scores).join(pairs.filter(other="mean").drop("other"), on="method")
    summary = summary.select("method", "rmse", "^difference.*$", *METRICS[1:], "seconds")
    return Comparison(
        methods=summary.join(bias_by_band(predictions), on="method").sort("rmse", "method"),
        pairs=pairs.filter(pl.col("method") != pl.col("other")),
        scores=scores,
        predictions=predictions,
        splits=tabulate_splits(key, splits),
        skipped=pl.DataFrame(list(fits.skipped.items()), {"method": pl.String, "reason": pl.String}, orient="row"),
        notes=pl.concat([key.course.notes, trial.remarks.notes]),
        staff_grades=int(key.showable.sum()),
        hidden=round(sum(len(split.hidden) for split in in_order) / len(splits)),
        truth=key.truth is not None,
        messages=(*key.course.messages, *trial.remarks.messages, *fits.messages, *_cautions(key, in_order)),
    )


def _cautions(key: AnswerKey, splits: list[Split]) -> Iterator[str]:
    if (answers := int(key.scorable.sum())) < FEW_STAFF_GRADES:
        few = counted(answers, "staff grade" if key.truth is None else "true grade")
        yield f"With only {few}, this order is largely chance."
    if len(shown := splits[0].shown) and all(np.array_equal(split.shown, shown) for split in splits):
        yield "Only one choice of staff grades was shown, so the intervals do not allow for the luck of that choice."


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


def _averages(scores: pl.DataFrame) -> pl.DataFrame:
    """Every split counts alike, however many assignments it hides work in."""
    weighted = scores.with_columns(weight=1 / pl.len().over("method", "split"))
    total, weight = pl.col(METRICS).dot("weight"), pl.col(METRICS).is_not_null().dot("weight")
    return weighted.group_by("method").agg((total / weight).fill_nan(None), pl.col("seconds").median())


def _pairs(splits: list[Split], fits: Fits) -> pl.DataFrame:
    rows, reach = [], errors_in_margin(splits)
    for (method, ours), (other, theirs) in product(fits.scores.items(), repeat=2):
        gap, error = difference(splits, ours, theirs)
        rows.append((method, other, gap, gap - reach * error, gap + reach * error))
    columns = ["method", "other", "difference", "difference_low", "difference_high"]
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None)
