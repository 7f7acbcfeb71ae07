"""The course at a glance, and its full report."""

import polars as pl
from fastapi import APIRouter, Response

from ....course.tables import ROW
from ....grading.holds import describe_holds
from ....report.document import render_report
from ..exchange.responder import Respond, standalone
from ..state.graded_course import GradedCourse
from .progress import most_pressing, progress_of

router = APIRouter()
_TOLD_BY_PROGRESS = ("No scale was given", "The data now differ")


@router.get("/")
def overview(respond: Respond) -> Response:
    graded = respond.workspace.graded()
    result, assignments = graded.result, graded.once(progress_of, graded.book())
    holds = describe_holds(result.grades)
    return respond.page(
        "results/overview",
        graded,
        assignments=assignments.values(),
        pressing=most_pressing(list(assignments.values())),
        flagged=result.graders.filter(pl.col("flags") != "").unique("grader", maintain_order=True),
        messages=[each for each in result.messages if each not in holds and not each.startswith(_TOLD_BY_PROGRESS)],
        notes=_notes(graded),
    )


@router.get("/report")
def report(respond: Respond) -> Response:
    """The report that `peerage grade` writes."""
    return standalone(render_report(respond.workspace.graded().result, respond.workspace.folder.name))


@router.get("/version")
def version(respond: Respond) -> str:
    """Lets a page notice a change made in a spreadsheet or another tab."""
    return respond.workspace.snapshot().version


def _notes(graded: GradedCourse) -> pl.DataFrame:
    """The notes on rows, each told by whose row it is and not by its number."""

    def called(table: pl.DataFrame, *columns: str) -> pl.Expr:
        given = [pl.col(name) for name in columns if name in table.columns]
        return pl.coalesce(*given, pl.lit(None, pl.String)).replace(graded.names)

    notes = graded.result.notes
    tables = [table for table in graded.snapshot.tables.values() if table.file in notes["file"]]
    whose = [
        table.rows.join(notes.filter(file=table.file), on=ROW, how="semi", maintain_order="left").select(
            ROW,
            Assignment=pl.col("assignment") if "assignment" in table.rows.columns else pl.lit(None, pl.String),
            Student=called(table.rows, "grader", "student"),
            Work=called(table.rows, "submission", "winner"),
            file=pl.lit(table.file),
        )
        for table in tables
    ]
    if whose:
        notes = notes.join(
            pl.concat(whose).unique(["file", ROW], keep="first"), on=["file", ROW], how="left", maintain_order="left"
        )
    return notes.select(pl.exclude("file", ROW, "reason"), Note="reason")
