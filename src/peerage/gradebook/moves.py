"""Which grades differ between two states of a course, such as before and after a change of its rubric."""

from pathlib import Path

import polars as pl

from ..grading.result import Result
from ..grading.rounding import half_up
from ..grading.summaries import to_give
from .record import read_given
from .students import tabulate_reviewing, tabulate_students

_KEY = ["assignment", "student", "part"]


def moved_grades(folder: Path, earlier: Result, later: Result) -> pl.DataFrame:
    """assignment, student, part, name, grade, out_of, new_grade and new_out_of. Released grades stand, as ever.

    An assignment that is new has no grades to move.
    """
    before, after = (_grades(folder, result) for result in (earlier, later))
    after = after.join(before, on="assignment", how="semi").rename({"grade": "new_grade", "out_of": "new_out_of"})
    both = before.join(after, on=_KEY, how="full", coalesce=True, maintain_order="left_right")
    graded = pl.col("grade").is_not_null()
    moved = pl.col("grade").ne_missing(pl.col("new_grade")) | (graded & (pl.col("out_of") != pl.col("new_out_of")))
    name = pl.coalesce("name_right", "name", "student")
    return both.filter(moved).select(*_KEY, name.alias("name"), "grade", "out_of", "new_grade", "new_out_of")


def _grades(folder: Path, result: Result) -> pl.DataFrame:
    """Work whose author is unknown stands for a student."""
    given, assignments = read_given(folder, result.course), result.course.assignments.name.to_list()
    rows = tabulate_students(result, assignments, given, tabulate_reviewing(result))
    rows = rows.with_columns(student=pl.coalesce("student", "submission"))
    parts = [
        rows.with_columns(
            part=pl.lit("work"), grade=pl.when(pl.col("assignment").is_in(to_give(result))).then("grade")
        ),
        rows.with_columns(part=pl.lit("reviewing"), grade="reviewing", out_of=pl.lit(100.0)),
    ]
    return pl.concat(parts).select(*_KEY, "name", half_up(pl.col("grade")), "out_of")
