"""Post grades to Canvas. The token lasts for one request, so it is typed for the preview and again to confirm."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError, counted
from ....gradebook.export import Export
from ....gradebook.uploads.columns import Marking
from ....grading.summaries import to_give
from ....methods.base import silent
from ....store import write_files
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from .choices import CHANGED, MARKING, fingerprint, marking, remember, remembered

router = APIRouter()
_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+/courses/[\d~]+/assignments/[\d~]+")  # so that no pasted secret is kept
_PREVIEW = "preview.json"


@router.get("/post")
def show(respond: Respond, assignment: str, temp: str | None = None) -> Response:
    """The form, with the preview or the problem that its sending left in `temp`."""
    workspace, graded = respond.workspace, respond.workspace.graded()
    if assignment not in to_give(graded.result):
        raise PeerageError(f"The course has no grades in {assignment} to post.")
    if temp and (path := workspace.temp_folder(temp) / _PREVIEW).exists():
        shown = json.loads(path.read_bytes())
    else:
        memory = remembered(workspace.folder)
        shown = {"fields": {name: memory.get(_key(name, assignment), "") for name in ("address", *MARKING)}}
    problem = PeerageError(shown["problem"]) if "problem" in shown else None
    plan = shown.get("plan")
    edited = pl.DataFrame(plan["edited"] if plan else [], infer_schema_length=None)
    return respond.page(
        "releasing/post", graded, problem, assignment=assignment, fields=shown["fields"], plan=plan, edited=edited
    )


@router.post("/post")
def post(respond: Respond, assignment: str, fields: Fields) -> Response:
    """Preview, or with `seen`, post if Canvas and the course are still as they were then."""
    workspace, token = respond.workspace, fields.get("token", "")
    address = _ADDRESS.match(fields.get("address", ""))
    choices = {name: fields.get(name, "") for name in MARKING} | {"address": address[0] if address else ""}
    shown: dict[str, Any] = {"fields": choices | ({"include_held": "on"} if "include_held" in fields else {})}

    def send(confirm: Callable[[Export], bool] | None = None) -> Export:
        from ....gradebook.posting import post_grades  # slow to import

        book = workspace.graded().giving([assignment], "include_held" in fields)
        return post_grades(choices["address"], book, Marking(**marking(choices)), confirm, silent, token)

    try:
        if not address:
            raise PeerageError("Open the assignment in Canvas, and copy its address from your browser.")
        version = workspace.graded().snapshot.version
        if "seen" in fields and version == fields.get("version"):
            with workspace.releasing(version, f"Released grades in {assignment} by posting them to Canvas."):
                done = send(lambda planned: _seen(planned) == fields["seen"])
        else:
            done = send()
        remember(workspace.folder, {_key(name, assignment): value for name, value in choices.items()})
        if done.posted is not None:
            workspace.notices.append(f"Posted {counted(done.posted, 'change')} to Canvas, and released the grades.")
            return respond.go("releases", assignment=assignment)
        shown |= {"plan": _described(done, version)} | ({"problem": CHANGED.message} if "seen" in fields else {})
    except PeerageError as error:
        shown["problem"] = error.message
    temp = workspace.new_temp_folder()
    write_files(temp, {_PREVIEW: lambda file: file.write(json.dumps(shown).encode())})
    return respond.go("post", assignment=assignment, temp=temp.name)


def _key(field: str, assignment: str) -> str:
    return f"canvas_{field}.{quote(assignment)}"


def _seen(done: Export) -> str:
    assert done.plan
    return fingerprint(done.plan.url, done.plan.visible, done.plan.rows.sort("canvas_id"), done.release.changes)


def _described(done: Export, version: str) -> Mapping[str, Any]:
    assert done.plan
    plan = {name: getattr(done.plan, name) for name in ("url", "assignment", "points_possible", "visible")}
    rows = {"changes": done.plan.changes.to_dicts(), "same": done.plan.rows.filter(action="same").height}
    rows |= {"notes": done.notes.to_dicts(), "edited": done.release.changes.to_dicts()}
    return plan | rows | {"pending": done.release.pending.height, "seen": _seen(done), "version": version}
