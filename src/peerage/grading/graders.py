"""The table of graders."""

import numpy as np
import polars as pl

from ..course.arrays import group_sum
from ..course.model import Course
from ..methods import Estimate
from .attendance import Attendance
from .completion import COMPLETION


def tabulate_graders(
    course: Course, estimate: Estimate, assessed: pl.DataFrame, attendance: Attendance, counts: pl.DataFrame
) -> pl.DataFrame:
    """One row for each grader in each assignment, from the last round in which they reviewed.

    Completion covers every round, and a student who owed reviews and has none listed gets a row too.
    """
    reviewers, reviews = course.reviewers, course.reviews
    assignment, size = course.tasks.assignment[reviewers.task], len(reviewers)
    seat = attendance.seat(assignment, attendance.place[reviewers.grader])
    count = group_sum(reviews.reviewer, None, size).astype(np.int64)
    columns = {"seat": seat, "reviews": count, "reputation": estimate.reputation, "bias": estimate.bias}
    table = pl.DataFrame(columns).hstack(assessed).cast({"flags": pl.String})
    if len(course.tasks) > len(course.assignments):
        table = table[np.lexsort((reviewers.task, count > 0, seat))].unique("seat", keep="last", maintain_order=True)
    completion = counts.select("seat", completion=COMPLETION)
    rows = table.join(completion, on="seat", how="full", coalesce=True, maintain_order="left")
    if rows.height > table.height:
        flags = pl.col("flags").max().over(pl.col("seat") % len(attendance.students))
        rows = rows.with_columns(pl.col("reviews").fill_null(0), flags).sort("seat")
    seats = rows["seat"].to_numpy()
    rows = attendance.named(seats).rename({"student": "grader"}).hstack(rows.drop("seat"))
    return rows.hstack(attendance.details(course, seats, "name")) if course.roster["name"].count() else rows
