"""The platform's own grade beside ours, and why the two differ."""

import numpy as np
import polars as pl

from ..course.arrays import Floats, group_mean
from ..course.model import Course
from .promises import Grades

_GAP = 0.01  # of the scale; less may be the platform's rounding
_SAME = 0.0005


def platform_grades(course: Course) -> Floats:
    """Per item, the mean of what the platform gave its authors, or NaN."""
    authors = course.authors
    has = ~np.isnan(authors.platform_grade)
    return group_mean(authors.item[has], authors.platform_grade[has], len(course.items))


def explain_gaps(course: Course, grades: Grades, platform: Floats) -> pl.DataFrame:
    """A `reason` for each `item` whose platform grade is neither ours nor the plain mean, which `explain` starts at."""
    (low, high), mean = course.staff_scale, course.to_points(course.peer_mean)
    span, reviews = high - low, course.reviews
    apart = np.minimum(np.abs(platform - grades.grade), np.abs(platform - mean)) > _GAP * span
    apart &= course.items.final
    if not apart.any():
        return pl.DataFrame(schema={"item": pl.Int64, "reason": pl.String})
    of = reviews.item[apart[reviews.item]]
    rows = pl.DataFrame(
        {
            "item": of,
            "row": reviews.row[apart[reviews.item]],
            "score": reviews.score[apart[reviews.item]],
            "target": ((platform - low) / np.where(span > 0, span, 1))[of],
        }
    ).sort("item", "row")
    score, target, taken = pl.col("score"), pl.col("target"), pl.int_range(1, pl.len() + 1)
    rows = rows.with_columns(taken=taken.over("item"), total=score.cum_sum().over("item"))
    fits = (pl.col("total") / pl.col("taken") - target).abs() < _SAME
    found = rows.group_by("item", maintain_order=True).agg(
        reviews=pl.len(),
        first=pl.when(fits).then("taken").max(),
        median=(score.median() - target.first()).abs() < _SAME,
    )
    item = found["item"].to_numpy()
    found = found.with_columns(
        platform=platform[item].round(2), mean=mean[item].round(2), ours=grades.grade[item].round(2)
    )
    cause = (
        pl.when("median")
        .then(pl.lit("which is the reviews' median"))
        .when(pl.col("first").is_not_null())
        .then(pl.format("which is the mean of only the first {} of the reviews", "first"))
        .otherwise(pl.lit("so it left reviews out, weighted them or took a staff grade"))
    )
    wording = "the platform gave {}, {}. Here all {} count: their mean is {} and the grade is {}"
    return found.select("item", reason=pl.format(wording, "platform", cause, "reviews", "mean", "ours"))
