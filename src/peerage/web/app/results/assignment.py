"""One assignment's grades or factors, and its scale."""

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError
from ....course.identity import SUBMISSION
from ....course.spelling import folded
from ....grading.holds import awaiting_reasons
from ....grading.summaries import checked
from ....report.overview import curve_chart
from ....store.cells import with_scale
from ....store.journal import Conflict
from ..exchange import forms
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from ..state.graded_course import GradedCourse, Row
from .holds import list_holds
from .matching import matching, work_keys
from .progress import progress_of

router = APIRouter()
_ORDERS = ("submission", "place", "grade", "peer_mean", "reviews", "source")


@router.get("/assignment")
def assignment(respond: Respond, name: str, find: str = "", order: str = "submission", down: bool = False) -> Response:
    graded = respond.workspace.graded()
    result, book, grades = graded.result, graded.book(), graded.grades.filter(assignment=name)
    if grades.is_empty():
        raise PeerageError(f"The course has no work in an assignment called {name}.")
    scale = graded.scale(name)
    shown: Row = {
        "name": name,
        "scale": scale,
        "progress": graded.once(progress_of, book)[name],
        "holds": list_holds(graded, book, name),
        "missing": result.missing.filter(assignment=name),
    }
    if scale["of_teammates"]:
        return respond.page("results/teams", graded, teams=_teams(graded, name), **shown)
    grades = grades.with_columns(place=pl.coalesce("estimate", "peer_mean").rank("min", descending=True))
    found = matching(grades.join(work_keys(graded), on=SUBMISSION), find) if find.strip() else grades
    order = order if order in _ORDERS else "submission"
    key = folded(pl.col("title")) if order == "submission" else pl.col(order)
    found = found.sort(key, "submission", descending=[down, False], nulls_last=True)
    return respond.page(
        "results/assignment",
        graded,
        grades=grades,
        pairs=checked(result).filter(assignment=name),
        curve=curve_chart(result, name, (scale["low"], scale["high"])),
        unclear=awaiting_reasons(result.course)[result.course.assignments.name.index_of(name)],
        found=found,
        view={"find": find, "order": order, "down": down},
        **shown,
    )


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
        edited = with_scale(graded.snapshot, name, ends, of_staff)
        workspace.save(graded.snapshot, edited, f"Set the {whose}scale of {name}: {ends[0]:g} to {ends[1]:g}.")
    return respond.go("assignment", name=name)


def _teams(graded: GradedCourse, name: str) -> pl.DataFrame:
    """A row for each team, whose `members` have their factors. Teams that need a conversation come first."""
    rows = graded.result.contributions.filter(assignment=name)
    rated = graded.members.filter(assignment=name).select("student", "submission").unique("student")
    calm = (pl.col("conversation").is_null() & pl.col("hold").is_null()).all().over("team")
    rows = rows.join(rated, on="student", how="left").sort(calm, "team", "student")
    return rows.group_by("team", maintain_order=True).agg(members=pl.struct(pl.all()))
