"""Rename or remove an assignment."""

from fastapi import APIRouter, Response

from ....gradebook.assignments import removal, renaming
from ....store.journal import Conflict
from ....store.snapshot import Snapshot
from ..exchange.forms import Fields
from ..exchange.responder import Respond

router = APIRouter()


@router.post("/rename")
def rename(respond: Respond, fields: Fields, name: str) -> Response:
    workspace, now = respond.workspace, fields.get("new_name", "")
    with workspace.turn():
        workspace.revise(renaming(Snapshot.of(workspace.folder), name, now))
    return respond.go("assignment", name=now)


@router.post("/remove")
def remove(respond: Respond, fields: Fields, name: str) -> Response:
    workspace = respond.workspace
    with workspace.turn():
        snapshot = Snapshot.of(workspace.folder)
        if snapshot.version != fields.get("version"):
            raise Conflict("Nothing was removed: the course has changed since the page was shown. Look at it again.")
        workspace.revise(removal(snapshot, name, "released" in fields))
    return respond.go("")
