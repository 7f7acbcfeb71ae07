"""Who handed in nothing, and who reviewed too little."""

import numpy as np
import polars as pl

from ..course.arrays import group_sum
from ..course.model import Course
from .attendance import Attendance
from .people import named_after_authors


def list_missing(course: Course, attendance: Attendance, counts: pl.DataFrame) -> pl.DataFrame:
    """A row for each expected student's `missing` work or reviews, by assignment, with the `reason` in words.

    `counts` is from `count_by_seat`.
    """
    rows = pl.concat([_without_work(course, attendance), _short_of_reviews(course, attendance, counts).sort("seat")])
    rows = rows.sort(pl.col("seat") // len(attendance.students), maintain_order=True)
    seats = rows["seat"].to_numpy()
    return (
        attendance.named(seats).hstack(attendance.details(course, seats, "name", "section")).hstack(rows.drop("seat"))
    )


def _without_work(course: Course, attendance: Attendance) -> pl.DataFrame:
    """Work whose author is not known may be anyone's."""
    claimed = (group_sum(course.authors.item, None, len(course.items)) > 0) | named_after_authors(course)
    unclaimed = group_sum(course.items.assignment, course.items.final & ~claimed, len(course.assignments)) > 0
    assignment, student = np.nonzero(attendance.to_write & ~attendance.wrote)
    reasons = pl.Series(["handed in nothing", "no submission is known to be theirs"])
    rows = pl.DataFrame({"seat": attendance.seat(assignment, student)})
    return rows.with_columns(missing=pl.lit("work"), reason=reasons.gather(unclaimed[assignment].astype(np.intp)))


def _short_of_reviews(course: Course, attendance: Attendance, counts: pl.DataFrame) -> pl.DataFrame:
    """Someone who did none is listed even if the number owed is unknown, but not if they were asked for none."""
    tasks, names = course.tasks, course.assignments.name
    allocated = group_sum(tasks.assignment, tasks.allocated, len(names)) > 0
    begun = group_sum(counts["seat"].to_numpy() // len(attendance.students), None, len(names)) > 0
    stated = names.is_in(list(course.required_reviews)).to_numpy() | allocated
    idle = (begun & ~stated)[:, None] & attendance.to_review
    short = counts.filter(pl.col("met") < pl.col("owed"))
    short = short.filter(attendance.enrolled[short["seat"].to_numpy() % len(attendance.students)])
    idle.flat[pl.concat([counts.filter(pl.col("done") > 0), short])["seat"].to_numpy()] = False
    some = pl.format("did {} of {} review{}", "met", "owed", pl.when(owed=1).then(pl.lit("")).otherwise(pl.lit("s")))
    none = pl.DataFrame({"seat": np.flatnonzero(idle)}).with_columns(reason=pl.lit("did no reviews"))
    rows = pl.concat([short.select("seat", reason=some), none])
    return rows.select("seat", missing=pl.lit("reviews"), reason="reason")
