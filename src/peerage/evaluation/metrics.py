"""How far an estimate is from the hidden staff grades."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import stdtrit

from ..course.arrays import Floats, group_mean, group_sum, ratio, rms
from ..course.errors import PeerageError
from ..grading.promises import keep_promises
from ..methods import Estimate
from .splits import Split

METRICS = ("rmse", "abs_bias", "rank_correlation", "coverage")


@dataclass(frozen=True)
class Score:
    """One fit's result. Errors are fractions of the staff's scale."""

    assignments: pl.DataFrame  # assignment, hidden, and the `METRICS`, null where one is undefined
    grade: Floats  # per hidden item, what `peerage.grade` would give, on the staff's scale
    low: Floats  # its interval, or NaN
    high: Floats
    error: Floats  # per hidden item
    covered: Floats  # per hidden item, whether its interval held; NaN without one
    influence: Floats  # per hidden item, its first-order effect on `rmse`, with Bessel's correction
    seconds: float
    converged: bool
    messages: tuple[str, ...]  # the method's own

    @cached_property
    def rmse(self) -> float:
        """The mean over assignments."""
        return float(self.assignments["rmse"].to_numpy().mean())


def score(split: Split, estimate: Estimate, seconds: float = 0) -> Score:
    """Sum up, per assignment, how the estimate does on the hidden grades."""
    course, staff = split.course, split.staff_points
    grades, assignment = keep_promises(course, estimate), course.items.assignment[split.hidden]
    grade, low, high = (values[split.hidden] for values in (grades.grade, grades.low, grades.high))
    if np.isnan(grade).any():
        raise PeerageError("The method left some reviewed work without a grade.")
    error = (grade - staff) / split.span
    covered = np.where(np.isnan(low + high), np.nan, (low <= staff) & (staff <= high))
    rows = pl.DataFrame({"error": error, "grade": grade, "staff": staff, "covered": covered})
    table = rows.group_by(assignment=course.assignments.name.gather(assignment), maintain_order=True).agg(
        hidden=pl.len(),
        rmse=pl.col("error").pow(2).mean().sqrt(),
        abs_bias=pl.col("error").abs().mean(),
        rank_correlation=pl.corr("grade", "staff", method="spearman").fill_nan(None),
        coverage=pl.col("covered").fill_nan(None).mean(),
    )
    size = len(course.assignments)
    squared, count = group_mean(assignment, error**2, size)[assignment], group_sum(assignment, None, size)[assignment]
    influence = ratio(error**2 - squared, 2 * np.sqrt(squared * count * (count - 1)) * table.height, 0)
    return Score(table, grade, low, high, error, covered, influence, seconds, estimate.converged, estimate.messages)


def errors_in_margin(splits: list[Split]) -> float:
    """How many standard errors a 95% interval reaches to each side: Student's t, or NaN with too little hidden."""
    hidden = np.unique(np.concatenate([split.hidden for split in splits]))
    return float(stdtrit(len(hidden) - len(np.unique(splits[0].course.items.assignment[hidden])), 0.975))


def difference(splits: list[Split], ours: list[Score], theirs: list[Score]) -> tuple[float, float]:
    """The mean difference in RMSE between two methods on the same splits, and its standard error.

    Splits reuse the same submissions, so their spread alone would shrink to nothing with enough of them. To it is
    added the variance that comes from scoring these submissions and not others, by the delta method.
    """
    pairs = list(zip(ours, theirs, strict=True))
    gaps = np.array([one.rmse - other.rmse for one, other in pairs])
    influence = np.concatenate([one.influence - other.influence for one, other in pairs]) / len(splits)
    by_item = np.bincount(np.concatenate([split.hidden for split in splits]), influence)
    between_splits = gaps.var(ddof=1) / len(gaps) if len(gaps) > 1 else 0
    return float(gaps.mean()), float(np.sqrt(by_item @ by_item + between_splits + _luck_of_marks(splits, pairs)))


def _luck_of_marks(splits: list[Split], pairs: list[tuple[Score, Score]]) -> float:
    """On a truth, the variance of a difference that comes from which work the staff marked.

    The unmarked work is scored in every split, so its errors vary only with what is shown. Their spread is scaled as in
    the delete-d jackknife (Shao and Wu, 1989), by the marks shown over those left out.
    """
    left_out = sum(int((~split.unmarked).sum()) for split in splits)
    if len(splits) == 1 or not left_out or not splits[0].unmarked.any():
        return 0
    gaps = [
        rms(one.error[split.unmarked]) - rms(other.error[split.unmarked])
        for split, (one, other) in zip(splits, pairs, strict=True)
    ]
    share_of_scored = np.concatenate([split.unmarked for split in splits]).mean()
    return float(share_of_scored**2 * np.var(gaps, ddof=1) * sum(len(split.shown) for split in splits) / left_out)
