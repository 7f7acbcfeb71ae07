"""The results: the course at a glance, and each assignment's grades."""

import math

import polars as pl
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from ...course.errors import PeerageError
from ...course.identity import SUBMISSION
from ...grading.holds import awaiting_reasons, describe_holds
from ...grading.summaries import checked, summarise_assignments
from ...report.document import render_report
from ...report.overview import curve_chart
from ...store import edits
from ...store.journal import Conflict
from ...store.snapshot import Snapshot
from . import forms
from .forms import Fields
from .responder import Respond

router = APIRouter()
_PAGE = 50
_ORDERS = ("submission", "grade", "peer_mean", "reviews", "source")


@router.get("/")
def overview(respond: Respond) -> Response:
    graded = respond.workspace.graded()
    result = graded.result
    assignments = summarise_assignments(result)
    flagged = result.graders.filter(pl.col("flags") != "").unique("grader", maintain_order=True)
    return respond.page(
        "overview", graded, assignments=assignments.to_dicts(), flagged=flagged, holds=describe_holds(result.grades)
    )


@router.get("/assignment")
def assignment(
    respond: Respond, name: str, find: str = "", order: str = "submission", down: bool = False, page: int = 1
) -> Response:
    graded = respond.workspace.graded()
    grades = graded.grades.filter(assignment=name)
    if grades.is_empty():
        raise PeerageError(f"The course has no work in an assignment called {name}.")
    held = pl.when(pl.col("hold").is_not_null()).then(pl.lit("held"))
    text = pl.concat_str("submission", "by", held, separator=" ", ignore_nulls=True).str.to_lowercase()
    found = grades.filter(text.str.contains(find.strip().lower(), literal=True))
    found = found.sort(
        order if order in _ORDERS else "submission", descending=down, nulls_last=True, maintain_order=True
    )
    pages = max(1, math.ceil(found.height / _PAGE))
    page, scale = min(max(page, 1), pages), graded.scale(name)
    return respond.page(
        "assignment",
        graded,
        name=name,
        grades=grades,
        scale=scale,
        pairs=checked(graded.result).filter(assignment=name),
        curve=curve_chart(graded.result, name, (scale["low"], scale["high"])),
        unclear=awaiting_reasons(graded.result.course)[graded.result.course.assignments.name.index_of(name)],
        rows=found.slice((page - 1) * _PAGE, _PAGE).to_dicts(),
        view={"find": find, "order": order, "down": down, "page": page, "pages": pages, "found": found.height},
    )


@router.get("/reviewer")
def reviewer(respond: Respond, grader: str) -> Response:
    graded = respond.workspace.graded()
    result = graded.result
    rows = result.weights.filter(grader=grader).join(result.grades, on=SUBMISSION, maintain_order="left")
    flags = result.graders.filter(grader=grader)["flags"].last()
    return respond.page("reviewer", graded, grader=grader, flags=flags, rows=rows.to_dicts())


@router.get("/report")
def report(respond: Respond) -> Response:
    """The report that `peerage grade` writes. It states its own policy."""
    html = render_report(respond.workspace.graded().result, respond.workspace.folder.name).encode(errors="replace")
    return HTMLResponse(html, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@router.post("/scale")
def state_scale(respond: Respond, fields: Fields, name: str, of_staff: bool = False) -> Response:
    """Say what an assignment is out of: for the peers where only their range is known, or for the staff."""
    if not (ends := forms.scale(fields, "staff_" * of_staff)):
        raise PeerageError(f"Give the highest score that {'staff' if of_staff else 'a review'} could give.")
    workspace, whose = respond.workspace, "staff's " * of_staff
    with workspace.turn():
        graded = workspace.graded()
        if not (graded.scale(name)["observed"] or of_staff):
            raise Conflict(f"Not saved: {name} was given a scale elsewhere after the page was shown.")
        edited = edits.set_scale(graded.snapshot, name, ends, of_staff)
        workspace.save(graded.snapshot, edited, f"Set the {whose}scale of {name}: {ends[0]:g} to {ends[1]:g}.")
    return respond.go("assignment", name=name)


@router.get("/version")
def version(respond: Respond) -> str:
    """Lets a page notice a change made in a spreadsheet or another tab."""
    return Snapshot.of(respond.workspace.folder).version
