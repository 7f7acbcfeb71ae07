"""The results: the course at a glance, and each assignment's grades."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from ...api.grade import grade
from ...course.errors import PeerageError
from ...course.identity import SUBMISSION
from ...grading.holds import awaiting_reasons, describe_holds
from ...report.overview import checked, curve_chart
from ...report.saving import REPORT
from ...store import edits as editing
from ...store.journal import Conflict
from . import forms
from .forms import Fields
from .visit import Visit

router = APIRouter()
_PAGE = 50
_ORDERS = ("submission", "grade", "peer_mean", "reviews", "source")
_SOURCE = pl.col("source")


@router.get("/")
def overview(visit: Visit) -> Response:
    graded = visit.workspace.graded()
    result = graded.result
    assignments = result.grades.group_by("assignment", maintain_order=True).agg(
        submissions=pl.len(),
        by_staff=(_SOURCE == "staff").sum(),
        released=(_SOURCE == "released").sum(),
        ungraded=(_SOURCE == "none").sum(),
        held=pl.col("hold").count(),
        average=pl.col("grade").mean(),
        margin=((pl.col("high") - pl.col("low")) / 2).filter(_SOURCE == "peers").median(),
    )
    flagged = result.graders.filter(pl.col("flags") != "").unique("grader", maintain_order=True)
    return visit.page(
        "overview", graded, assignments=assignments.to_dicts(), flagged=flagged, holds=describe_holds(result.grades)
    )


@router.get("/assignment")
def assignment(
    visit: Visit, name: str, find: str = "", order: str = "submission", down: bool = False, page: int = 1
) -> Response:
    graded = visit.workspace.graded()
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
    return visit.page(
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
def reviewer(visit: Visit, grader: str) -> Response:
    graded = visit.workspace.graded()
    result = graded.result
    rows = result.weights.filter(grader=grader).join(result.grades, on=SUBMISSION, maintain_order="left")
    flags = result.graders.filter(grader=grader)["flags"].last()
    return visit.page("reviewer", graded, grader=grader, flags=flags, rows=rows.to_dicts())


@router.get("/report")
def report(visit: Visit) -> Response:
    """The report that `peerage grade` writes. It states its own policy."""
    with TemporaryDirectory(dir=visit.workspace.scratch.name) as out:
        grade(visit.workspace.folder, out=out)
        html = Path(out, REPORT).read_bytes()
    return HTMLResponse(html, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


@router.post("/scale")
def state_scale(visit: Visit, fields: Fields, name: str) -> Response:
    """Say what an assignment is out of, where only the range of its scores is known."""
    if not (ends := forms.scale(fields)):
        raise PeerageError("Give the highest score that a review could give.")
    with visit.workspace.changing(f"Set the scale of {name}: {ends[0]:g} to {ends[1]:g}.") as draft:
        if not visit.workspace.graded().scale(name)["observed"]:
            raise Conflict(f"Not saved: {name} was given a scale elsewhere after the page was shown.")
        editing.set_scale(draft, name, ends)
    return visit.go("assignment", name=name)


@router.post("/staff-scale")
def state_staff_scale(visit: Visit, fields: Fields, name: str) -> Response:
    """Say what staff marked an assignment out of, where their marks are far from the peers'."""
    if not (ends := forms.scale(fields, "staff_")):
        raise PeerageError("Give the highest mark that staff could give.")
    with visit.workspace.changing(f"Set the staff's scale of {name}: {ends[0]:g} to {ends[1]:g}.") as draft:
        visit.workspace.graded().scale(name)  # which refuses an assignment that is gone
        editing.set_scale(draft, name, ends, of_staff=True)
    return visit.go("assignment", name=name)


@router.get("/version")
def version(visit: Visit) -> str:
    """Lets a page notice a change made in a spreadsheet or another tab."""
    return visit.workspace.version()
