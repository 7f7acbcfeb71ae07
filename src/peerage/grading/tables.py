"""Lay a method's estimate out as the tables of a result."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from ..advice.reviewers.assessment import assess_reviewers
from ..course.arrays import Floats, group_mean, group_sum
from ..course.errors import counted, listed
from ..course.model import SAME_MARK, Course
from ..course.staff.settling import describe_markers
from ..course.tables import NOTES
from ..course.threads import meanwhile
from ..methods import Estimate, Method, name_of
from ..store import LoadedCourse
from .attendance import Attendance, describe_attendance
from .checks import CheckPlan, tabulate_checks
from .completion import count_by_seat, describe_unknown
from .explanation import tabulate_steps
from .factors import describe_factors, tabulate_factors
from .graders import tabulate_graders
from .holds import describe_holds, hold_work
from .missing import list_missing
from .people import bylines
from .platform_gaps import explain_gaps, platform_grades
from .promises import DECIMALS, SOURCES, Grades, keep_promises
from .result import Result


def tabulate(loaded: LoadedCourse, method: Method, estimate: Estimate, plan: CheckPlan) -> Result:
    course = loaded.course
    assessed, authors = meanwhile(partial(assess_reviewers, course), len(course.reviews)), bylines(course)
    ranked = meanwhile(partial(tabulate_checks, course, estimate, plan, authors), len(course.items))
    grades, platform = keep_promises(course, estimate), platform_grades(course)
    table, attendance = _grades(course, grades, platform, authors), Attendance.of(course)
    counts, contributions = count_by_seat(course, attendance), tabulate_factors(course)
    messages = [*describe_holds(table), *course.messages, *estimate.messages, *_uninformative(course)]
    messages += describe_attendance(attendance) + describe_unknown(attendance, counts)
    messages += describe_factors(course, contributions)
    moved = _moved_since_release(course, grades)
    if moved.height:
        messages.append(f"The data now differ from {counted(moved.height, 'released grade')}. The notes list them.")
    gaps = _as_notes("authors", course, explain_gaps(course, grades, platform))
    if gaps.height:
        work = counted(gaps.height, "submission")
        messages.append(f"The platform's own grade is not the mean of all reviews for {work}. The notes compare them.")
    if not estimate.converged:
        messages.append(
            f"{name_of(method)} did not converge in {counted(estimate.iterations, 'iteration')}; the last one is used."
        )
    weights, steps = _weights(course, estimate), tabulate_steps(course, estimate, grades)
    missing, (checks, expected_error) = list_missing(course, attendance, counts), ranked()
    return Result(
        grades=table,
        graders=_tidy(tabulate_graders(course, estimate, assessed(), attendance, counts)),
        checks=checks,
        missing=missing,
        notes=pl.concat([course.notes, moved, gaps]),
        weights=weights,
        adjustments=_per_submission(course, steps),
        curves=_curves(course, estimate),
        contributions=contributions,
        markers=describe_markers(course),
        expected_error=expected_error,
        converged=estimate.converged,
        iterations=estimate.iterations,
        messages=tuple(messages),
        fitted=method,
        loaded=loaded,
    )


def _tidy(table: pl.DataFrame, *exact: str) -> pl.DataFrame:
    """Null for NaN, and no more decimals than mean anything, except in the `exact` columns."""
    numbers = pl.col(pl.Float64)
    return table.with_columns(numbers.fill_nan(None)).with_columns(numbers.exclude(exact).round(DECIMALS))


def _per_submission(course: Course, columns: Mapping[str, object]) -> pl.DataFrame:
    """Columns per item, as a table of the items that decide, in order of assignment and id."""
    items = course.items
    table = course.names_of().hstack(pl.DataFrame(columns))
    if len(course.tasks) > len(course.assignments):
        return table.filter(items.final).sort(pl.Series(items.assignment[items.final]), "submission")
    return table


def _grades(course: Course, grades: Grades, platform: Floats, authors: pl.Series | None) -> pl.DataFrame:
    columns = {
        "grade": grades.grade,
        "low": grades.low,
        "high": grades.high,
        "source": pl.Series(SOURCES).gather(grades.source),
        "reviews": course.review_count,
        "peer_mean": course.to_points(course.peer_mean).round(DECIMALS),
        "estimate": grades.estimate,
        "self_rating": course.to_points(course.self_rating),
        "round": course.tasks.round.gather(course.items.task),
        "platform_grade": platform,
        "hold": hold_work(course).set(pl.Series(np.abs(grades.grade - course.items.released) < SAME_MARK), None),
    }
    if authors is not None:
        columns["authors"] = authors
    return _tidy(_per_submission(course, columns), "grade", "low", "high", "peer_mean", "estimate")


def _curves(course: Course, estimate: Estimate) -> pl.DataFrame:
    """Each reviewed task's curve, from points on the peers' scale to points on the staff's."""
    curve = np.empty((len(course.tasks), 0)) if estimate.curve is None else estimate.curve
    reviewed, scales = np.unique(course.items.task[course.review_count > 0]), course.assignments
    task = np.repeat(reviewed, curve.shape[1])
    of, score = course.tasks.assignment[task], np.tile(np.linspace(0, 1, curve.shape[1]), len(reviewed))
    columns = {
        "assignment": scales.name.gather(of),
        "round": course.tasks.round.gather(task),
        "peer_score": scales.min[of] + (scales.max - scales.min)[of] * score,
        "grade": scales.staff_min[of] + (scales.staff_max - scales.staff_min)[of] * curve[reviewed].ravel(),
    }
    return _tidy(pl.DataFrame(columns)).drop_nulls("grade")


def _weights(course: Course, estimate: Estimate) -> pl.DataFrame:
    reviews = course.reviews
    low, high = (end[reviews.item] for end in course.peer_scale)
    table = course.names_of(reviews.item).with_columns(
        grader=course.people.gather(reviews.grader),
        score=low + (high - low) * reviews.score,
        weight=estimate.weight,
    )
    return _tidy(table.filter(course.items.final[reviews.item]))


def _moved_since_release(course: Course, grades: Grades) -> pl.DataFrame:
    """A note for each released grade that today's data would not give."""
    item = np.flatnonzero(np.abs(grades.current - course.items.released) > 10.0**-DECIMALS)
    rows = pl.DataFrame({"item": item}).with_columns(
        was=course.items.released[item],
        now=grades.current[item],
        by_staff=grades.source[item] == SOURCES.index("staff"),
    )
    outcome = (
        pl.when("by_staff").then(pl.lit("is replaced by the staff's")).otherwise(pl.lit("stands; the data now give"))
    )
    reason = pl.format("the released grade {} {} {}", "was", outcome, "now")
    return _as_notes("released", course, rows.select("item", reason=reason))


def _as_notes(file: str, course: Course, reasons: pl.DataFrame) -> pl.DataFrame:
    """A `reason` for each `item`, as notes that name the work."""
    if reasons.is_empty():
        return NOTES.to_frame()
    rows = course.names_of(reasons["item"].to_numpy()).hstack(reasons)
    reason = pl.format("{}, {}: {}", "assignment", "submission", "reason")
    return rows.with_columns(file=pl.lit(file), row=None, reason=reason).select(NOTES.names()).cast(NOTES)


def _uninformative(course: Course) -> list[str]:
    """Say so where every review of an assignment gave the same score."""
    size, task, (lowest, highest) = len(course.tasks), course.items.task, course.review_range
    mean = group_mean(task, np.nan_to_num(course.peer_mean), size, course.review_count.astype(float))[task]
    spread = group_sum(task, np.maximum(highest - mean, mean - lowest) > 1e-9, size)
    several = group_sum(task, (course.review_count > 0) & course.items.final, size) > 1
    names = course.assignments.name.gather(np.unique(course.tasks.assignment[several & (spread == 0)]))
    where = listed(names, len(names), 5)
    return [f"Every score on {where} is the same, so these reviews cannot tell the work apart."] if len(names) else []
