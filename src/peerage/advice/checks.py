"""Which submissions staff should grade next."""

import numpy as np
import polars as pl

from ..course.arrays import group_mean, group_sum
from ..course.model import Course
from ..methods import Estimate


def rank_checks(course: Course, estimate: Estimate) -> pl.DataFrame:
    """Every final item without a staff grade (item, reason), the most useful first."""
    reviews, size = course.reviews, len(course.items)
    low, high = course.peer_scale
    lowest, highest = np.ones(size), np.zeros(size)
    np.minimum.at(lowest, reviews.item, reviews.score)
    np.maximum.at(highest, reviews.item, reviews.score)
    disagreement = group_mean(reviews.item, (reviews.score - course.peer_mean[reviews.item]) ** 2, size, empty=0)
    trust = 1 if estimate.reputation is None else estimate.reputation[reviews.reviewer]
    items = pl.DataFrame(
        {
            "reviews": course.review_count,
            "distrusted": group_sum(reviews.item, np.broadcast_to(trust, len(reviews)) > 0, size) == 0,
            "lowest": low + (high - low) * lowest,
            "highest": low + (high - low) * highest,
            "disagreement": disagreement.round(12),
        }
    ).with_row_index("item")
    count, first, last = pl.col("reviews"), _plain("lowest"), _plain("highest")
    reason = (
        pl.when(count == 0)
        .then(pl.lit("no counted score, so no grade yet"))
        .when("distrusted")
        .then(pl.lit("none of its reviewers is trusted"))
        .when(count == 1)
        .then(pl.lit("only one review"))
        .when(first == last)
        .then(pl.format("all {} reviewers gave {}", count, first))
        .otherwise(pl.format("its {} reviews range from {} to {}", count, first, last))
    )
    unchecked = items.filter(course.items.final & np.isnan(course.staff))
    ranked = unchecked.sort(count > 0, ~pl.col("distrusted"), count > 1, -pl.col("disagreement"), "item")
    return ranked.select("item", reason=reason)


def _plain(column: str) -> pl.Expr:
    return pl.col(column).round(2).cast(pl.String).str.strip_suffix(".0")
