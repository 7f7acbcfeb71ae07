"""Who is in the class, who wrote what, and what pages call them."""

import numpy as np
import polars as pl

from ..course.arrays import Bools, group_sum
from ..course.identity import STUDENT, SUBMISSION
from ..course.model import Course
from ..course.roster import lists_the_class
from ..course.sections import usual_section
from ..course.spelling import plainly


def names(course: Course) -> pl.DataFrame:
    """The `student` id and `name` of each of `course.people`, in order. The name is null where there is none."""
    unnamed = pl.repeat(None, len(course.people), dtype=pl.String, eager=True)
    return pl.DataFrame({"student": course.people, "name": unnamed.scatter(course.listed, course.roster["name"])})


def authors(course: Course) -> pl.DataFrame:
    """For each submission, its `authors` by name, each with whatever staff changed in their own grade."""
    own = pl.format("own grade: {}", plainly(pl.col("override")))
    amendments = course.amendments.group_by(STUDENT).agg(pl.col("description").str.join("; "))
    rows = members(course).join(names(course), on="student", how="left", maintain_order="left")
    rows = rows.join(overrides(course), on=[*SUBMISSION, "student"], how="left", maintain_order="left")
    rows = rows.join(amendments, on=STUDENT, how="left", maintain_order="left")
    changed = pl.coalesce(pl.format(": {}", "description"), pl.format(" ({})", own), pl.lit(""))
    rows = rows.with_columns(authors=pl.coalesce("name", "student") + changed)
    return (
        rows.filter(pl.col("authors") != pl.col("submission"))
        .group_by(SUBMISSION)
        .agg(pl.col("authors").str.join(", "))
    )


def overrides(course: Course) -> pl.DataFrame:
    """The assignment, submission, student and `override` of each author who has one."""
    return course.authorship(~np.isnan(course.authors.override))


def bylines(course: Course) -> pl.Series | None:
    """Each item's `authors` by name, if the roster has names."""
    if not course.roster["name"].count():
        return None
    item, size = course.authors.item, len(course.items)
    known_as = names(course).select(authors=pl.coalesce("name", "student"))
    rows, in_team = known_as[course.authors.student].with_columns(item=item), group_sum(item, None, size)[item] > 1
    teams = rows.filter(in_team).group_by("item").agg(pl.col("authors").str.join(", "))
    rows = pl.concat([rows.filter(~in_team), teams.select(rows.columns)])
    return pl.repeat(None, size, dtype=pl.String, eager=True).scatter(rows["item"], rows["authors"]).alias("authors")


def with_names(table: pl.DataFrame, course: Course) -> pl.DataFrame:
    """A table of graders with `name` at its end, if the roster has names."""
    if not course.roster["name"].count():
        return table
    return table.join(names(course), left_on="grader", right_on="student", how="left", maintain_order="left")


def members(course: Course) -> pl.DataFrame:
    """The assignment, submission and `student` of each author, those of work `named_after_authors` included."""
    rest = course.names_of(np.flatnonzero(named_after_authors(course)))
    return pl.concat([course.authorship().drop("override"), rest.with_columns(student="submission")])


def named_after_authors(course: Course) -> Bools:
    """Per item, whether only its name tells its author, who never reviewed.

    It does where there is no roster, and all of the assignment's other work is named after its author.
    """
    items, authors, size = course.items, course.authors, len(course.assignments)
    unclaimed = items.final & (group_sum(authors.item, None, len(items)) == 0) & course.roster.is_empty()
    if not unclaimed.any():
        return unclaimed
    of, titled = items.assignment[authors.item], course.people[authors.student] != items.name[authors.item]
    named = (group_sum(of, None, size) > 0) & (group_sum(of, titled.to_numpy(), size) == 0)
    return unclaimed & named[items.assignment]


def on_the_class_list(course: Course) -> Bools:
    """Per person. Where no table lists the class, everyone is."""
    listed = np.full(len(course.people), not lists_the_class(len(course.listed), len(course.people)))
    listed[course.listed] = True
    return listed


def unlisted(course: Course) -> pl.Series:
    """Those whom the class list leaves out."""
    return course.people.filter(~on_the_class_list(course))


def sections(course: Course) -> pl.DataFrame:
    """Each submission's `section`, which is that of most of its authors, and the first such `student`."""
    rows = members(course).join(course.roster.select("student", "section").drop_nulls(), on="student")
    return usual_section(rows, SUBMISSION)
