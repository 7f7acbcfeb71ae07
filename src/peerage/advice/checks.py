"""Which submissions staff should grade next, and what that should buy."""

import numpy as np
import polars as pl

from ..course.arrays import Bools, group_mean, group_sum
from ..course.kinds import CONTRIBUTION
from ..course.model import Course
from ..course.spelling import plainly
from ..methods.base import Estimate, Uncertainty

RELEASED = "it is released, so your mark would replace the student's grade"
_FAR_MOVED = 0.1  # of the scale, beyond how far the task's grades moved from their plain means


def rank_checks(course: Course, estimate: Estimate, wanted: Bools) -> tuple[pl.DataFrame, float | None]:
    """Each `wanted` final item without a staff grade, the most useful first, and the error expected in all grades.

    Released work comes late, since a mark on it informs nothing else, and work whose reviews are to come is last.
    The columns are `item`, `reason`, and `error_left`: the expected error once that row and all above are graded.
    Errors are root mean squares over the class, in percent of the scale, and null for a method without uncertainty.
    """
    by_staff = ~np.isnan(course.items.staff_points)
    work = course.items.final & ~course.items_of(CONTRIBUTION)
    items = _describe(course, estimate).with_columns(wanted=wanted).filter(work & ~by_staff)
    urgency = _digits(pl.col("to_come"), pl.col("released"), pl.col("reviews") > 0, ~pl.col("distrusted"))
    if estimate.uncertainty is None:
        ranked = items.filter("wanted").sort(urgency, pl.col("reviews") > 1, -pl.col("disagreement"), "item")
        return ranked.select("item", reason=_reasons(ranked, pl.lit(False)), error_left=pl.lit(None, pl.Float64)), None
    gains = _with_gains(items, estimate.uncertainty, urgency)
    ranked = gains.sort(~pl.col("wanted"), urgency, -pl.col("gain"), "place", "item")
    graded = int(np.sum(work & ((course.review_count > 0) | by_staff))) or 1
    left = pl.col("gain").shift(-1, fill_value=0).cum_sum(reverse=True)
    for_the_rest = pl.col("gain") > 2 * pl.col("own")
    error_left = (100 * (left / graded).sqrt()).round(2)
    checks = ranked.select("item", reason=_reasons(ranked, for_the_rest), error_left=error_left)
    return checks.filter(ranked["wanted"]), round(100 * float(np.sqrt(ranked["gain"].to_numpy().sum() / graded)), 2)


def to_come(course: Course) -> Bools:
    """Per item, whether nobody has yet scored any work of its task."""
    reviewers, items = course.reviewers, course.items
    scored = (course.review_count > 0) | ~np.isnan(items.staff_points)
    return ~np.isin(items.task, np.union1d(reviewers.task[reviewers.done > 0], items.task[scored]))


def _digits(*conditions: pl.Expr) -> pl.Expr:
    """One number that sorts as these would one after the other, and faster."""
    return pl.sum_horizontal(each.cast(pl.UInt32) * 2**power for power, each in enumerate(reversed(conditions)))


def _with_gains(items: pl.DataFrame, uncertainty: Uncertainty, urgency: pl.Expr) -> pl.DataFrame:
    """Add the squared error that each check removes, when a task's least certain work is taken first.

    A check removes its own error and part of the error in its task's level, which all the task's other work shares.
    That part is reckoned for a typical submission: choosing extreme work for its leverage would skew the calibration.
    """
    own, level = pl.col("own"), pl.col("level")
    items = items.with_columns(
        own=uncertainty.item[items["item"].to_numpy()] * (items["reviews"] > 0).to_numpy(),
        level=uncertainty.level[items["task"].to_numpy()],
    ).sort("task", urgency, -own, maintain_order=True)
    open_work = (pl.col("reviews") > 0).cast(pl.Int64)
    items = items.with_columns(place=open_work.cum_sum().over("task"), size=open_work.sum().over("task"))

    def shared(checked: pl.Expr) -> pl.Expr:
        typical = own.sum().over("task") / pl.col("size")
        return (pl.col("size") - checked) * level / (1 + checked * level / typical)

    gain = own + shared(pl.col("place") - 1) - shared(pl.col("place"))
    return items.with_columns(gain=pl.when(open_work > 0).then(gain.fill_nan(0)).otherwise(0))


def _describe(course: Course, estimate: Estimate) -> pl.DataFrame:
    reviews, size = course.reviews, len(course.items)
    low, high = course.peer_scale
    lowest, highest = course.review_range
    disagreement = group_mean(reviews.item, (reviews.score - course.peer_mean[reviews.item]) ** 2, size, empty=0)
    moved = estimate.grade - course.peer_mean
    level = group_mean(
        course.items.task, np.nan_to_num(moved), len(course.tasks), (course.review_count > 0).astype(float)
    )
    return pl.DataFrame(
        {
            "task": course.items.task,
            "reviews": course.review_count,
            "to_come": to_come(course),
            "released": ~np.isnan(course.items.released),
            "distrusted": _distrusted(course, estimate),
            "lowest": low + (high - low) * lowest,
            "highest": low + (high - low) * highest,
            "disagreement": disagreement.round(12),
            "moved": np.abs(np.nan_to_num(moved - level[course.items.task])) > _FAR_MOVED,
        }
    ).with_row_index("item")


def _distrusted(course: Course, estimate: Estimate) -> Bools:
    if estimate.distrusted is not None:
        return estimate.distrusted
    reviews = course.reviews
    trusted = None if estimate.reputation is None else estimate.reputation[reviews.reviewer] > 0
    return group_sum(reviews.item, trusted, len(course.items)) == 0


def _reasons(items: pl.DataFrame, for_the_rest: pl.Expr) -> pl.Series:
    """Why each is worth checking. Most share their facts with many others, so each case is worded once."""
    facts = items.select(
        "to_come",
        "reviews",
        "distrusted",
        "moved",
        "released",
        pl.col("lowest", "highest").round(2),
        alike=pl.col("lowest") == pl.col("highest"),
        shows=for_the_rest,
    )
    _, first, case = np.unique(facts.hash_rows().to_numpy(), return_index=True, return_inverse=True)
    return facts[first].select(_reason()).to_series().gather(case)


def _reason() -> pl.Expr:
    count, first, last = pl.col("reviews"), plainly(pl.col("lowest")), plainly(pl.col("highest"))
    evidence = (
        pl.when("to_come")
        .then(pl.lit("its assignment has no reviews yet"))
        .when(count == 0)
        .then(pl.lit("no counted score, so no grade yet"))
        .when("distrusted")
        .then(pl.lit("none of its reviews can be trusted"))
        .when(count == 1)
        .then(pl.lit("it has only one review"))
        .when("alike")
        .then(pl.format("all {} reviewers gave {}", count, first))
        .otherwise(pl.format("its {} reviews range from {} to {}", count, first, last))
    )
    moved = pl.when("moved").then(pl.lit("its grade is far from their plain mean"))
    shows = pl.when("shows").then(pl.lit("your grade would also set the level for the rest"))
    late = pl.when("released").then(pl.lit(RELEASED))
    return pl.concat_str(evidence, moved, pl.coalesce(late, shows), separator="; ", ignore_nulls=True)
