"""Which ranked work staff should mark: pieces from all along the order, since their marks turn it into grades."""

import numpy as np
import polars as pl

from ..course.arrays import Bools
from ..course.model import Course
from ..methods.base import Estimate
from .checks import RELEASED, to_come

_FIRST = 5  # marks in each order that come before any check of scored work
_GOLDEN = (5**0.5 - 1) / 2  # steps of this share of the order never crowd together


def with_ordered_work(checks: pl.DataFrame, course: Course, estimate: Estimate, ordered: Bools) -> pl.DataFrame:
    """The `checks` of other work, and the `ordered` items: the top, the bottom, the middle, then evenly between."""
    items, place, count = course.items, pl.col("place"), pl.len().over("task")
    columns = {"task": items.task, "grade": estimate.grade, "checked": ~np.isnan(course.staff)}
    work = pl.DataFrame(columns | {"marked": ~np.isnan(items.staff_points), "late": ~np.isnan(items.released)})
    work = work.with_row_index("item").filter(ordered)
    work = work.with_columns(place=pl.col("grade").rank("ordinal", descending=True).over("task"))
    spaced = pl.concat(
        rows.sort("place").with_columns(turn=_turns(rows.height)) for rows in work.partition_by("task")
    ).with_columns(
        reason=pl.format("it is in place {} of {}, and marks from all along the order set the grades", place, count),
        known=pl.col("checked").sum().over("task"),
    )
    spaced = spaced.filter(~pl.col("marked")).sort("late", "turn", "task")
    spaced = spaced.with_columns(
        first=~pl.col("late") & (pl.int_range(pl.len()).over("task") + pl.col("known") < _FIRST),
        reason=pl.when("late").then(pl.lit(RELEASED)).otherwise("reason"),
    )
    last = to_come(course)[checks["item"].to_numpy()]
    parts = [spaced.filter("first"), checks.filter(~last), spaced.filter(~pl.col("first")), checks.filter(last)]
    return pl.concat(parts, how="diagonal_relaxed").select(checks.columns)


def _turns(size: int) -> np.ndarray:
    """For each place, when it is to be marked."""
    shares = np.concatenate([[0, 1], (0.5 + _GOLDEN * np.arange(size)) % 1])[:size]
    return np.argsort(shares, kind="stable")
