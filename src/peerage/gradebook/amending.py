"""Apply amendments to the grades that students have from their work."""

import polars as pl

from ..course.identity import STUDENT
from ..course.model import Course
from ..grading.promises import DECIMALS

EXCUSED = pl.col("source") == "excused"
UNGRADED = pl.col("source").is_in(["excused", "none", "several"])  # as against a grade that is held or not exported


def amended(rows: pl.DataFrame, course: Course) -> pl.DataFrame:
    """A set grade replaces the work's, then bonuses and deductions count together, within the scale.

    An excusal leaves neither a grade for the work nor one for reviewing. A grade that was released on another
    scale stays on it, `released_out_of`, and is amended by the same share.
    """
    rows = rows.join(_each_students(course), on=STUDENT, how="left", maintain_order="left")
    base, excused = pl.coalesce("set", "grade"), pl.col("excused").fill_null(False)
    top = pl.coalesce(pl.when(pl.col("set").is_null()).then("released_out_of"), "out_of")
    change, low, high = (pl.col(name) * (top / pl.col("out_of")).fill_null(1) for name in ("change", "low", "high"))
    within = (base + change).clip(pl.min_horizontal(base, low), pl.max_horizontal(base, high))
    outcome = pl.when(excused).then(pl.lit("excused")).when(pl.col("set").is_not_null()).then(pl.lit("override"))
    return rows.with_columns(
        pl.when(~excused).then(pl.col("reviewing", "reviewing_hold")),
        grade=pl.when(~excused).then(pl.coalesce(within.round(DECIMALS), base)),
        out_of=top,
        source=outcome.otherwise("source"),
        hold=pl.when(outcome.is_null()).then("hold"),
    )


def _each_students(course: Course) -> pl.DataFrame:
    """Their amendments together. Where no scale is stated, a deduction stops at 0 and not at the lowest score."""
    scales, action, points = course.assignments, pl.col("action"), pl.col("points")
    ends = pl.DataFrame({"assignment": scales.name, "low": scales.staff_min, "high": scales.staff_max})
    ends = ends.with_columns(low=pl.when(scales.unscaled).then(pl.col("low").clip(upper_bound=0)).otherwise("low"))
    return (
        course.amendments.group_by(STUDENT)
        .agg(
            set=points.filter(action == "set").first(),
            change=points.filter(action == "add").sum() - points.filter(action == "deduct").sum(),
            excused=(action == "excuse").any(),
            amendments=pl.col("description").str.join("; "),
        )
        .join(ends, on="assignment")
    )
