"""The choices that hold for the whole course, which `peerage.toml` keeps."""

from fastapi import APIRouter, Response

from ... import methods
from ...registry import name_in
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
    present = _present(respond.workspace.snapshot())
    offered = {name: "" if name in methods.METHODS else "from another package" for name in methods.installed()}
    offered.setdefault(present["method"], "not installed")
    return show(respond, drafts, draft, "settings", present, methods=offered)


@router.post("/settings")
def change(respond: Respond, drafts: Kept, fields: Fields) -> Response:
    return submit(respond, drafts, Entry("settings", {}, fields), _present, _changed, "Changed the course's settings.")


def _present(snapshot: Snapshot) -> Values:
    """The method's `settings` are those after its name together with those in their own table."""
    chosen = config.parsed(snapshot.files.get(config.FILE))
    switches = {"count_self": chosen.count_self, "moderate": chosen.moderate}
    if not (sends := chosen.sends_staff_comments(snapshot.folder)) or chosen.send_staff_comments:
        switches["send_staff_comments"] = sends
    name, _, written = (chosen.method or methods.DEFAULT).partition(":")
    settings = [written.strip(", "), *(f"{setting}={value}" for setting, value in chosen.settings.items())]
    method = {"method": name_in(name), "settings": ", ".join(filter(None, settings))}
    return method | {switch: as_text(is_on) for switch, is_on in switches.items()}


def _changed(snapshot: Snapshot, changes: Values) -> Snapshot:
    """Another method takes only settings that were typed anew."""
    values: dict[str, str | bool] = {name: bool(value) for name, value in changes.items() if name in _SWITCHES}
    if changes.keys() & {"method", "settings"}:
        name = changes.get("method") or _present(snapshot)["method"]
        values["method"] = method = f"{name}:{changes.get('settings', '')}".removesuffix(":")
        methods.create(method)
    return snapshot.with_files({config.FILE: config.with_values(snapshot.files.get(config.FILE), values)})
