"""The choices that hold for the whole course, which `peerage.toml` keeps."""

from fastapi import APIRouter, Response

from ... import methods
from ...store import config
from ...store.snapshot import Snapshot
from .exchange.drafts import Kept
from .exchange.forms import Fields
from .exchange.proposals import Entry, Values, as_text, show, submit
from .exchange.responder import Respond

router = APIRouter()
_SWITCHES = ("count_self", "moderate", "send_staff_comments")


@router.get("/settings")
def choose(respond: Respond, drafts: Kept, draft: str | None = None) -> Response:
    snapshot = Snapshot.of(respond.workspace.folder)
    present, tuned = _present(snapshot), config.read_config(snapshot.folder).settings
    offered = {name: "" if name in methods.METHODS else "from another package" for name in methods.installed()}
    offered.setdefault(present["method"], f"as in {config.FILE}")
    return show(respond, drafts, draft, "settings", present, methods=offered, tuned=tuned)


@router.post("/settings")
def change(respond: Respond, drafts: Kept, fields: Fields) -> Response:
    return submit(respond, drafts, Entry("settings", {}, fields), _present, _changed, "Changed the course's settings.")


def _present(snapshot: Snapshot) -> Values:
    chosen = config.read_config(snapshot.folder)
    switches = {"count_self": as_text(chosen.count_self), "moderate": as_text(chosen.moderate)}
    if not chosen.sends_staff_comments(snapshot.folder):
        switches["send_staff_comments"] = as_text(False)
    method = (chosen.method or methods.DEFAULT).strip()
    return {"method": method if ":" in method else method.lower(), **switches}


def _changed(snapshot: Snapshot, changes: Values) -> Snapshot:
    if "method" in changes:
        methods.create(changes["method"])
    values = {name: bool(value) if name in _SWITCHES else value for name, value in changes.items()}
    return snapshot.with_files({config.FILE: config.with_values(snapshot.files.get(config.FILE), values)})
