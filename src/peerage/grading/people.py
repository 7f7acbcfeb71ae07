"""Who is in the class, who wrote what, and what pages call them."""

import numpy as np
import polars as pl

from ..course.identity import STUDENT, SUBMISSION
from ..course.model import Course
from ..course.roster import lists_the_class
from ..course.sections import usual_section


def names(course: Course) -> pl.DataFrame:
    """The `student` id and `name` of each of `course.people`, in order. The name is null where there is none."""
    roster = course.roster.select("student", "name")
    return course.people.to_frame("student").join(roster, on="student", how="left", maintain_order="left")


def authors(course: Course) -> pl.DataFrame:
    """For each submission, its `authors` by name, each with whatever staff changed in their own grade."""
    own = pl.format("own grade: {}", pl.col("override").cast(pl.String).str.strip_suffix(".0"))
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
    authors = course.authors.only(~np.isnan(course.authors.override) & course.items.final[course.authors.item])
    return course.names_of(authors.item).with_columns(
        student=course.people.gather(authors.student), override=authors.override
    )


def with_authors(table: pl.DataFrame, course: Course) -> pl.DataFrame:
    """A table of submissions with `authors` at its end, if the roster has names."""
    if not course.roster["name"].count():
        return table
    people = members(course).join(names(course), on="student", maintain_order="left")
    named = people.group_by(SUBMISSION).agg(authors=pl.coalesce("name", "student").str.join(", "))
    return table.join(named, on=SUBMISSION, how="left", maintain_order="left")


def with_names(table: pl.DataFrame, course: Course) -> pl.DataFrame:
    """A table of graders with `name` at its end, if the roster has names."""
    if not course.roster["name"].count():
        return table
    return table.join(names(course), left_on="grader", right_on="student", how="left", maintain_order="left")


def members(course: Course) -> pl.DataFrame:
    """The assignment, submission and `student` of each author.

    Where work is named after its author and there is no roster, that also holds for authors who never reviewed.
    """
    item, final = course.authors.item, course.items.final
    known = course.names_of(item).with_columns(student=course.people.gather(course.authors.student)).filter(final[item])
    if course.roster.height:
        return known
    named = known.group_by("assignment").agg(named=(pl.col("student") == pl.col("submission")).all()).filter("named")
    rest = course.names_of().filter(final).join(named, on="assignment", how="semi")
    return pl.concat([known, rest.join(known, on=SUBMISSION, how="anti").with_columns(student="submission")])


def unlisted(course: Course) -> pl.Series:
    """Those whom the class list leaves out."""
    others = course.people.filter(~course.people.is_in(course.roster["student"].implode()))
    return others if lists_the_class(course.roster.height, len(course.people)) else others.clear()


def enrolled(course: Course) -> pl.Series:
    """Everyone whom the course names, unless they have left or the class list leaves them out."""
    everyone = (
        course.people
        if course.roster.height
        else pl.concat([course.people, members(course)["student"]]).unique().sort()
    )
    gone = pl.concat([course.roster.filter("left")["student"], unlisted(course)])
    return everyone.filter(~everyone.is_in(gone.implode())).alias("student")


def sections(course: Course) -> pl.DataFrame:
    """Each submission's `section`, which is that of most of its authors, and the first such `student`."""
    rows = members(course).join(course.roster.select("student", "section").drop_nulls(), on="student")
    return usual_section(rows, SUBMISSION)
