"""Sum up the comparisons of several courses. Each course counts once, whatever its size."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import polars as pl
from scipy.special import stdtrit

from ..course.errors import PeerageError
from ..course.remedies import Message, worded
from ..methods.base import Progress
from .comparison import TABLES, Comparison

_SAME = 1e-6  # of the scale: errors that differ by less are equal, since grades are rounded
_COURSES = {
    "course": pl.String,
    "staff_grades": pl.Int64,
    "hidden": pl.Int64,
    "truth": pl.Boolean,
    "reason": pl.String,
}


def across(
    courses: Mapping[str, Any], compare: Callable[[str, Any, Progress], Comparison], progress: Progress
) -> Comparison:
    """Compare on each course by itself, and sum up. A course that cannot be scored is listed with its reason."""
    outcomes: dict[str, Comparison | PeerageError] = {}
    for name, course in courses.items():
        try:
            outcomes[name] = compare(name, course, partial(_progress_in, name, progress))
        except PeerageError as error:
            outcomes[name] = error
    errors = {name: each for name, each in outcomes.items() if isinstance(each, PeerageError)}
    if len(errors) < len(outcomes):
        return _joined(outcomes)
    if len({*map(str, errors.values())}) == 1:  # such as a bad option
        raise next(iter(errors.values()))
    reasons = "".join(f"\n{_about(name, error.message).marked}" for name, error in errors.items())
    raise PeerageError(f"No course could be scored.{reasons}")


def _progress_in(course: str, progress: Progress, activity: str, done: int, total: int) -> None:
    progress(f"{course}: {activity.lower()}", done, total)


def _joined(outcomes: Mapping[str, Comparison | PeerageError]) -> Comparison:
    scored = {name: each for name, each in outcomes.items() if isinstance(each, Comparison)}
    tables = {
        table: pl.concat(getattr(each, table).with_columns(course=pl.lit(name)) for name, each in scored.items())
        for table in TABLES
    }
    courses = [
        (name, each.staff_grades, each.hidden, each.truth, None)
        if isinstance(each, Comparison)
        else (name, None, None, None, str(each))
        for name, each in outcomes.items()
    ]
    messages: list[str] = [
        _about(name, message)
        for name, each in outcomes.items()
        for message in (each.messages if isinstance(each, Comparison) else [_about("not scored", each.message)])
    ]
    exact = tables["methods"].filter(pl.col("rmse") < _SAME, method="mean")["course"]
    messages += [f"{name}: the plain mean is exact, so the summary leaves this course out." for name in exact]
    methods = tables["methods"].filter(~pl.col("course").is_in(exact.implode()))
    ratios = _ratios(methods)
    return Comparison(
        **tables,
        staff_grades=sum(each.staff_grades for each in scored.values()),
        hidden=sum(each.hidden for each in scored.values()),
        truth=all(each.truth for each in scored.values()),
        messages=tuple(messages),
        summary=_summary(methods, ratios.filter(other="mean").drop("other")),
        ratios=ratios.filter(pl.col("method") != pl.col("other")),
        courses=pl.DataFrame(courses, _COURSES, orient="row"),
    )


def _about(subject: str, message: str) -> Message:
    """The message after its subject, with any options in it still left for a front end to word."""
    return Message(f"{subject}: {worded(message, str)}")


def _ratios(methods: pl.DataFrame) -> pl.DataFrame:
    """For each two methods, over the courses that both ran on, the geometric mean of the ratio of their errors.

    Its 95% interval is Student's, on the logarithms.
    """
    ours = methods.select("course", "method", pl.col("rmse").clip(_SAME))
    both = ours.join(ours.select("course", other="method", theirs="rmse"), on="course").sort("course")
    ratio = pl.col("rmse") / pl.col("theirs")
    pairs = both.group_by("method", "other").agg(
        courses=pl.len(),
        centre=ratio.log().mean(),
        error=ratio.log().std() / pl.len().sqrt(),
        wins=(pl.col("rmse") < pl.col("theirs") - _SAME).sum(),
        worst_ratio=ratio.max(),
        worst_course=pl.col("course").get(ratio.arg_max()),
    )
    centre, margin = pl.col("centre"), pl.col("error") * pl.Series(stdtrit(pairs["courses"].to_numpy() - 1.0, 0.975))
    return pairs.select(
        "method",
        "other",
        centre.exp().alias("ratio"),
        (centre - margin).exp().alias("ratio_low"),
        (centre + margin).exp().alias("ratio_high"),
        pl.exclude("method", "other", "centre", "error"),
    ).sort("method", "other")


def _summary(methods: pl.DataFrame, to_mean: pl.DataFrame) -> pl.DataFrame:
    """A method that missed a course gets only its counts, since the course might have been its worst."""
    averages = methods.group_by("method").agg(pl.col("rank_correlation", "coverage", "^bias.*$").mean())
    ran_on_all = pl.col("courses") == methods["course"].n_unique()
    summary = to_mean.join(averages, on="method")
    summary = summary.with_columns(pl.when(ran_on_all).then(pl.exclude("method", "courses", "wins")))
    return summary.sort("ratio", "method", nulls_last=True)
