"""What staff decided about comments that students would read. A decision holds for one exact text."""

import polars as pl

from .errors import counted
from .model import MODERATION, Course
from .roster import student_ids
from .spelling import evenly_spaced, loosely, unpadded
from .tables import ROW, Remarks, Table

DECISIONS = WITHHOLD, EDIT, APPROVE = "withhold", "edit", "approve"  # the most cautious first
COMMENT = ["item", "grader", "text"]  # tells one of the course's comments from the others
_decision = pl.col("decision")


def list_decisions(table: Table, course: Course, remarks: Remarks) -> pl.DataFrame:
    """Each comment that has a `decision`, with its `edited` text. Of rows that disagree, the most cautious holds."""
    rows = table.rows.with_columns(loosely("decision"))
    if not (table.has("decision") or table.has("edited")):
        return MODERATION.to_frame()
    problem = f"`decision` must be {APPROVE}, {EDIT}, {WITHHOLD} or blank."
    table.refuse(rows.filter(~_decision.is_in(DECISIONS)), problem, "decision")
    table.refuse(rows.filter(_decision == EDIT, pl.col("edited").is_null()), "write the new text in `edited`.")
    edits = pl.col("edited").is_not_null() & _decision.ne_missing(WITHHOLD)
    rows = rows.with_columns(decision=pl.when(edits).then(pl.lit(EDIT)).otherwise(_decision)).drop_nulls("decision")
    found = comments_meant(rows, course).join(
        rows.select(ROW, "decision", edited=pl.when(edits).then("edited")), on=ROW
    )
    found = found.filter(pl.col("sure") | (_decision == WITHHOLD)).sort(_decision.cast(pl.Enum(DECISIONS)), ROW)
    if (unused := rows.join(found, on=ROW, how="anti")).height:
        remarks.note(table, unused, "no one comment has this text now, so the decision is not used")
        remarks.say(f"{table.file} has {counted(unused.height, 'decision')} that no comment fits; see the notes.")
    first = pl.struct(COMMENT).is_first_distinct()
    remarks.note(table, found.filter(~first), "another row decides on this comment")
    return found.filter(first).select(MODERATION.names())


def comments_meant(rows: pl.DataFrame, course: Course) -> pl.DataFrame:
    """For each `row` of a moderation table, the comments that it may mean, and whether that is `sure`.

    The ids only tell apart comments with the same text, so a decision outlasts a change in how they are written.
    """
    comments = course.comments.filter(~pl.col("own")) if rows.height else course.comments.clear()
    comments = with_ids(comments, course).with_columns(wording("text").alias("wording"))
    writer = pl.coalesce(pl.lit(student_ids(course, rows["grader"])), "grader")
    work = pl.coalesce(pl.lit(student_ids(course, rows["submission"])), "submission")
    given = rows.select(ROW, wording=wording("comment"), task="assignment", by=writer, on="submission", owner=work)
    named = _same("by", "writer") & (_same("on", "submission") | _same("owner", "submission"))
    pairs = given.join(comments, on="wording").filter(_same("task", "assignment")).with_columns(named=named)
    pairs = pairs.filter(pl.col("named") == pl.col("named").any().over(ROW))
    return pairs.select(ROW, *COMMENT, sure=pl.col("named") | (pl.len().over(ROW) == 1))


def with_ids(comments: pl.DataFrame, course: Course) -> pl.DataFrame:
    """With each comment's `assignment`, `submission` and `writer`."""
    names = course.names_of(comments["item"].to_numpy())
    return comments.with_columns(*names, writer=course.people.gather(comments["grader"]))


def wording(column: str) -> pl.Expr:
    """A text without what a spreadsheet or a browser changes: spacing, line endings and a number's leading zeros."""
    return unpadded(evenly_spaced(pl.col(column)).str.strip_chars(" '+"))


def _same(given: str, known: str) -> pl.Expr:
    """A blank cell fits anything."""
    return (unpadded(loosely(given)) == unpadded(loosely(known))).fill_null(True)
