"""The parts of a result that rest on the course alone, and so need not wait for the method."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..advice.reviewers.assessment import assess_reviewers
from ..course.arrays import group_mean, group_sum
from ..course.errors import listed
from ..course.model import Course
from .attendance import Attendance, describe_sessions
from .completion import COMPLETION, count_by_seat, describe_unknown
from .factors import describe_factors, tabulate_factors
from .holds import hold_work
from .missing import list_missing
from .people import bylines


@dataclass(frozen=True)
class Findings:
    graders: pl.DataFrame  # with each one's `reviewer` in place of what the method makes of them
    holds: pl.Series  # per item
    bylines: pl.Series | None  # per item
    missing: pl.DataFrame
    contributions: pl.DataFrame
    messages: list[str]

    @classmethod
    def of(cls, course: Course) -> "Findings":
        attendance, contributions = Attendance.of(course), tabulate_factors(course)
        counts = count_by_seat(course, attendance)
        messages = _uninformative(course) + describe_sessions(attendance) + describe_unknown(attendance, counts)
        return cls(
            graders=_graders(course, attendance, counts),
            holds=hold_work(course),
            bylines=bylines(course),
            missing=list_missing(course, attendance, counts),
            contributions=contributions,
            messages=messages + describe_factors(course, contributions),
        )


def _graders(course: Course, attendance: Attendance, counts: pl.DataFrame) -> pl.DataFrame:
    """One row for each grader in each assignment, from the last round in which they reviewed.

    Completion covers every round, and a student who owed reviews and has none listed gets a row too.
    """
    reviewers = course.reviewers
    seat = attendance.seat(course.tasks.assignment[reviewers.task], attendance.place[reviewers.grader])
    count = group_sum(course.reviews.reviewer, None, len(reviewers)).astype(np.int64)
    table = pl.DataFrame({"seat": seat, "reviews": count}).with_row_index("reviewer").hstack(assess_reviewers(course))
    if len(course.tasks) > len(course.assignments):
        table = table[np.lexsort((reviewers.task, count > 0, seat))].unique("seat", keep="last", maintain_order=True)
    rows = table.cast({"flags": pl.String}).join(
        counts.select("seat", completion=COMPLETION), on="seat", how="full", coalesce=True, maintain_order="left"
    )
    if rows.height > table.height:
        flags = pl.col("flags").max().over(pl.col("seat") % len(attendance.students))
        rows = rows.with_columns(pl.col("reviews").fill_null(0), flags).sort("seat")
    seats = rows["seat"].to_numpy()
    rows = attendance.named(seats).rename({"student": "grader"}).hstack(rows.drop("seat"))
    return rows.hstack(attendance.details(course, seats, "name")) if course.roster["name"].count() else rows


def _uninformative(course: Course) -> list[str]:
    """Say so where every review of an assignment gave the same score."""
    task, size = course.items.task[course.reviews.item], len(course.tasks)
    mean = group_mean(task, course.reviews.score, size)
    spread = group_sum(task, np.abs(course.reviews.score - mean[task]) > 1e-9, size)
    several = group_sum(course.items.task, (course.review_count > 0) & course.items.final, size) > 1
    names = course.assignments.name.gather(np.unique(course.tasks.assignment[several & (spread == 0)]))
    where = listed(names, len(names), 5)
    return [f"Every score on {where} is the same, so these reviews cannot tell the work apart."] if len(names) else []
