"""Undo the latest change, or redo it."""

from urllib.parse import parse_qs, urlsplit

from fastapi import APIRouter, Response

from .exchange.forms import Fields
from .exchange.responder import Respond

router = APIRouter()


@router.post("/undo")
def undo(respond: Respond, fields: Fields, redo: bool = False) -> Response:
    workspace, back = respond.workspace, urlsplit(fields.get("back", ""))
    shown = workspace.subjects()
    change = workspace.take_back(fields.get("change", ""), redo)
    if not shown <= workspace.subjects():  # the page that was open may be about something that has now gone
        return respond.go("")
    if change.work and back.path in (respond.url("check"), respond.url("checks")):
        query = parse_qs(back.query)
        within = query.get("within" if "submission" in query else "assignment", [None])[0]
        return respond.go("check", assignment=change.work[0], submission=change.work[1], within=within)
    return respond.go_back(fields)
