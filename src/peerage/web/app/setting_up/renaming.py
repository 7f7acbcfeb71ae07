"""Rename or remove an assignment."""

from fastapi import APIRouter, Response

from ....gradebook.assignments import removal, renaming
from ..exchange.forms import Fields
from ..exchange.responder import Respond

router = APIRouter()


@router.post("/rename")
def rename(respond: Respond, fields: Fields, name: str) -> Response:
    workspace, now = respond.workspace, fields.get("new_name", "")
    with workspace.turn():
        workspace.revise(renaming(workspace.snapshot(), name, now))
    return respond.go("assignment", name=now)


@router.post("/remove")
def remove(respond: Respond, fields: Fields, name: str) -> Response:
    workspace = respond.workspace
    with workspace.turn():
        workspace.revise(removal(workspace.as_seen(fields.get("version")), name, "released" in fields))
    return respond.go("")
