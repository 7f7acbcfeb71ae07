"""Scores that lie wildly outside the others where no scale is stated, such as 155 typed for 15.5."""

import numpy as np
import polars as pl

from .kinds import SCORES
from .model import Assignments
from .tables import ROW, Remarks, Table

_FEWEST = 5  # scores from which the usual range can be told
_TRIMMED = 0.05  # of the scores at each end, and at least one, are no part of the usual range
_NARROWEST = 1 / 3  # of the median: the least width allowed to that range, for a class whose scores all agree
_FENCE = 1.5  # widths beyond the range, as in Tukey's rule


def wild_reviews(totals: pl.DataFrame, scales: Assignments) -> pl.DataFrame:
    """The `review`, `item` and `grader` of each score beyond the fences of its assignment, and if it is `too_high`."""
    scored = scales.observed & (scales.kind == SCORES).to_numpy()  # a free rider's ratings are meant to stand out
    if not scored.any():
        return totals.clear().select("review", "item", "grader", too_high=pl.col("eligible"))
    observed = pl.col("assignment").to_physical().is_in(np.flatnonzero(scored).tolist())
    rows = totals.select("assignment", "review", "item", "grader", "eligible", "score", "low", "high")
    rows = rows.filter(observed, "eligible", pl.col("score").is_not_null())
    rows = rows.with_columns(points=pl.col("low") + pl.col("score") * (pl.col("high") - pl.col("low")))
    points, trimmed = pl.col("points"), (_TRIMMED * pl.len()).cast(pl.UInt32).clip(1) + 1
    usual = rows.group_by("assignment").agg(
        bottom=points.bottom_k(trimmed).max(), top=points.top_k(trimmed).min(), median=points.median(), count=pl.len()
    )
    reach = _FENCE * pl.max_horizontal(pl.col("top") - pl.col("bottom"), _NARROWEST * pl.col("median").abs())
    fences = usual.filter(pl.col("count") >= _FEWEST, reach > 0).select(
        "assignment", floor=pl.col("bottom") - reach, ceiling=pl.col("top") + reach
    )
    rows = rows.filter(~points.is_between(pl.lit(fences["floor"].max()), pl.lit(fences["ceiling"].min())))
    wild = rows.join(fences, on="assignment").filter(~points.is_between("floor", "ceiling"))
    return wild.select("review", "item", "grader", too_high=points > pl.col("ceiling")).sort("review")


def without_too_high(reviews: Table, wild: pl.DataFrame, remarks: Remarks) -> Table:
    """Set aside the reviews that would stretch the observed range for everyone. A low score may well be meant."""
    aside = pl.col("review").is_in(wild.filter("too_high")["review"].implode())
    reason = "far above every other score: not counted unless a scale is stated"
    remarks.note(reviews, reviews.rows.filter(aside).drop_nulls("score").sort(ROW), reason)
    return reviews.holding(reviews.rows.with_columns(score=pl.when(~aside).then("score")))
