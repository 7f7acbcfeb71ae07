"""What pages call people."""

import polars as pl

from ..course.model import Course


def names(course: Course) -> pl.DataFrame:
    """The `student` id and `name` of each of `course.people`, in order. The name is null where there is none."""
    roster = course.roster.select("student", "name")
    return course.people.to_frame("student").join(roster, on="student", how="left", maintain_order="left")


def authors(course: Course) -> pl.DataFrame:
    """For each submission, its `authors` by name, each with their own grade if staff gave them one."""
    item = course.authors.item
    rows = names(course)[course.authors.student].hstack(course.names_of(item))
    rows = rows.with_columns(override=pl.Series(course.authors.override, nan_to_null=True))
    own = pl.format("(own grade: {})", pl.col("override").cast(pl.String).str.strip_suffix(".0"))
    label = pl.concat_str(pl.coalesce("name", "student"), own, separator=" ", ignore_nulls=True)
    rows = rows.filter(course.items.final[item]).with_columns(authors=label).filter(label != pl.col("submission"))
    return rows.group_by("assignment", "submission").agg(pl.col("authors").str.join(", "))
