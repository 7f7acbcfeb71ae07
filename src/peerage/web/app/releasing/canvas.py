"""Post grades to Canvas. The token lasts for one request, so it is typed for the preview and again to confirm."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from fastapi import APIRouter, Response

from ....course.errors import PeerageError, counted
from ....gradebook.export import Export
from ....gradebook.uploads.columns import Marking
from ....grading.summaries import to_give
from ....methods.base import silent
from ..exchange.drafts import Kept
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from ..state.fingerprint import fingerprint
from .choices import CHANGED, MARKING, marking, remember, remembered

router = APIRouter()
_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+/courses/[\d~]+/assignments/[\d~]+")  # so that no pasted secret is kept


@dataclass
class Posting:
    """The form's choices, and what came of sending it. It holds no token, nor a traceback that could."""

    fields: dict[str, str]
    done: Export | None = None
    version: str = ""
    problem: PeerageError | None = None


@router.get("/post")
def show(respond: Respond, drafts: Kept, assignment: str, draft: str | None = None) -> Response:
    graded = respond.workspace.graded()
    if assignment not in to_give(graded.result):
        raise PeerageError(f"The course has no grades in {assignment} to post.")
    memory = remembered(respond.workspace.folder)
    usual = {name: memory.get(_key(name, assignment), "") for name in ("address", *MARKING)}
    posting = drafts.get(draft, Posting) if draft else Posting(usual)
    seen = posting.done and _seen(posting.done)
    return respond.page("releasing/post", graded, assignment=assignment, seen=seen, **vars(posting))


@router.post("/post")
def post(respond: Respond, drafts: Kept, assignment: str, fields: Fields) -> Response:
    """Preview, or with `seen`, post if Canvas and the course are still as they were then."""
    workspace, token = respond.workspace, fields.get("token", "")
    address = _ADDRESS.match(fields.get("address", ""))
    choices = {name: fields.get(name, "") for name in MARKING} | {"address": address[0] if address else ""}
    posting = Posting(choices | ({"include_held": "on"} if "include_held" in fields else {}))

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
        posting.done, posting.version, posting.problem = done, version, CHANGED if "seen" in fields else None
    except PeerageError as error:
        posting.problem = PeerageError(error.message)
    return respond.go("post", assignment=assignment, draft=drafts.keep(posting))


def _key(field: str, assignment: str) -> str:
    return f"canvas_{field}.{quote(assignment)}"


def _seen(done: Export) -> str:
    assert done.plan
    return fingerprint(done.plan.url, done.plan.visible, done.plan.rows.sort("canvas_id"), done.release.changes)
