"""Who is in the class, who wrote what, and what pages call them."""

import polars as pl

from ..course.identity import SUBMISSION
from ..course.model import Course
from ..course.sections import usual_section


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


def enrolled(course: Course) -> pl.Series:
    """Those on the roster who have not left. If it lists no such student, everyone else whom the course names."""
    left = course.roster["left"].fill_null(False)
    if not left.all():
        return course.roster["student"].filter(~left)
    everyone = pl.concat([course.people, members(course)["student"]]).unique().sort().alias("student")
    return everyone.filter(~everyone.is_in(course.roster["student"].implode()))


def sections(course: Course) -> pl.DataFrame:
    """Each submission's `section`, which is that of most of its authors, and the first such `student`."""
    rows = members(course).join(course.roster.select("student", "section").drop_nulls(), on="student")
    return usual_section(rows, SUBMISSION)
