"""Take in an export: show how it would be read and what it would change, and import it once that is confirmed."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError, counted
from ....course.kinds import CONTRIBUTION
from ....course.reading import Reading, UnclearColumns
from ....course.remedies import EVERY_CRITERION
from ....course.scales import Scale
from ....course.tables import OUT_OF, columns_of
from ....sheets.choices import FORM_ROLES, IGNORE
from ....sheets.files import read_grids
from ....store import LoadedCourse
from ....store.journal import Conflict
from ....store.memory import Memory
from ....store.merging.importing import Imported, with_export
from ....store.merging.linking import Link
from ....store.merging.names import Decisions
from ..exchange.drafts import Drafts, Kept
from ..exchange.forms import Fields, Form, number, scale, share
from ..exchange.proposals import moves_between
from ..exchange.responder import Respond, Responder
from ..state.fingerprint import fingerprint
from .question import LACKING, SHAPE, Offer, with_answer
from .received_files import BESIDE, Delivery, Fetched

router = APIRouter()
_TABLES = ("reviews", "students", *BESIDE)
_SPREAD = ("score", "comment", "private")  # roles that a second column joins, and does not take over
_SAMPLES = 3
_WITHOUT_SECRETS = re.compile(r"(https?://)(?:[^/]*@)?([^?#]*(?:\?id=\d+)?)")  # the parts of an address


@dataclass(frozen=True)
class Preview:
    """What was delivered, if anything, and what its page shows."""

    delivery: Delivery | None
    context: Mapping[str, Any]


@router.get("/import")
def choose(respond: Respond, drafts: Kept, draft: str | None = None) -> Response:
    preview = drafts.get(draft, Preview) if draft else Preview(None, {})
    page = "importing/preview" if preview.delivery else "importing/import"
    return respond.page(page, delivery=preview.delivery, draft=draft, **{"address": "", **preview.context})


@router.post("/fetch")
def fetch(respond: Respond, drafts: Kept, fields: Fields, form: Form) -> Response:
    """The token and the sign-in are used here, once. Nothing that is kept refers to them, not even a traceback."""
    address, sign_in = fields.get("address", ""), (fields.get("username", ""), str(form.get("password", "")))
    try:
        fetched = Fetched.at(address, fields.get("token", ""), sign_in)
    except PeerageError as error:
        shown = "".join(found.groups()) if (found := _WITHOUT_SECRETS.match(address)) else ""
        return _go(respond, drafts, Preview(None, {"problem": PeerageError(error.message), "address": shown}))
    return _take_in(respond, drafts, Delivery(fetched), {})


@router.post("/import")
def take_in(respond: Respond, drafts: Kept, fields: Fields, form: Form) -> Response:
    earlier = drafts.get(fields["draft"], Preview).delivery if "draft" in fields else None
    if not (delivery := Delivery.of(earlier, form, respond.workspace.new_temp_folder)):
        return _go(respond, drafts, Preview(None, {"problem": PeerageError("Choose a file to import.")}))
    was, now = earlier.beside if earlier else {}, delivery.beside
    swapped = [kind for kind in BESIDE if was.get(kind) != now.get(kind)]
    return _take_in(respond, drafts, delivery, with_answer(fields), swapped)


def _take_in(
    respond: Responder, drafts: Drafts, delivery: Delivery, fields: Mapping[str, str], swapped: Collection[str] = ()
) -> Response:
    """Import it if that is what was previewed, and otherwise preview it. The columns of `swapped` files start anew."""
    workspace = respond.workspace
    reshaped = any(fields.get(name, "") != fields.get(f"was.{name}", "") for name in SHAPE)
    kinds = [kind for kind in _TABLES if kind not in swapped and not (reshaped and kind == "reviews")]
    lacking = fields.get(LACKING, "").split() if "reviews" in kinds else []
    choices: dict[str, Any] = {name: fields.get(name) or None for name in ("decimal", "dates", *SHAPE)}
    choices["columns"] = {f"reviews.{role}": [] for role in lacking}
    choices["columns"] |= {role: places for kind in kinds for role, places in _columns(fields, kind).items()}
    if "individual" in fields:
        own = [f"#{at}" for at, role in _roles(fields, "authors").items() if role == "student"]
        choices["columns"] |= dict.fromkeys(["authors.student", "authors.submission"], own)
    wish = Decisions(
        fields.get("assignment") or None, "add" in fields, "replace" in fields, "exclude_outside" in fields
    )

    source, done, asked, moves = None, None, "", pl.DataFrame()
    problem: PeerageError | None = None
    with workspace.turn():
        snapshot = workspace.snapshot()
        try:
            options: dict[str, Any] = {
                "scale": scale(fields),
                "staff_scale": scale(fields, "staff_"),
                "words": _words(fields),
                "criterion_scales": _criterion_scales(fields),
            }
            weight = share(fields.get("contribution_weight"), "“Share at stake”")
            if link := Link(fields.get("applies_to") or None, weight, fields.get("contribution_rule") or None):
                choices["kind"] = choices["kind"] or CONTRIBUTION
            asked = fingerprint(delivery.export, sorted(delivery.beside.items()), wish, link, options, choices)
            source = delivery.opened(Memory.of(snapshot), wish.assignment, options | choices)
            later, done = with_export(snapshot, source, wish, link)
            if "confirm" in fields and (asked, snapshot.version) == (fields.get("previewed"), fields.get("version")):
                workspace.save(snapshot, later, f"Imported {delivery.name}.", keep_backup=True)
                workspace.notices.insert(0, _summary(done))
                if following := delivery.following:
                    return _take_in(respond, drafts, following, {})
                return respond.go("" if done.assignments.height else "class")
            if done.assignments.is_empty():  # reviews are meant to move grades, and a list of people is not
                moves = moves_between(workspace, later)
            if "confirm" in fields:
                what = "the course" if asked == fields.get("previewed") else "a choice"
                problem = Conflict(f"Nothing was imported, because {what} has changed. Look again, then import.")
        except PeerageError as error:
            problem, done = error, done if isinstance(error, Conflict) else None
    readings = _readings(source.loaded if source else delivery.loaded(choices), problem)
    first = {reading.table: reading for reading in reversed(readings)}
    context = {
        "offers": [Offer.of(each) for each in problem.candidates] if isinstance(problem, UnclearColumns) else [],
        "lacking": " ".join(lacking),
        "table": next(iter(first)) if first.keys() == {"students"} else delivery.table,
        "fields": fields,
        "corrected": {kind: _corrected(fields, kind) for kind in kinds},
        "seen": snapshot.version,
        "previewed": asked,
        "done": done,
        "moves": moves,
        "problem": problem and problem.with_traceback(None),
        "known": workspace.assignments(),
        "sheets": _sheets(delivery.export) if isinstance(delivery.export, Path) else [],
        "tables": [_described(first[kind]) for kind in _TABLES if kind in first],
    }
    return _go(respond, drafts, Preview(delivery, context))


def _go(respond: Responder, drafts: Drafts, preview: Preview) -> Response:
    return respond.go("import", draft=drafts.keep(preview))


def _roles(fields: Mapping[str, str], kind: str) -> dict[str, str]:
    """The role that the form has for each of a table's columns, by its position."""
    prefix = f"role.{kind}."
    roles = {name.removeprefix(prefix): role for name, role in fields.items() if name.startswith(prefix)}
    return {place: roles[place] for place in sorted(roles, key=lambda place: (len(place), place))}


def _corrected(fields: Mapping[str, str], kind: str) -> dict[str, str]:
    """Those of the `_roles` that the user has changed, now or before."""
    return {
        place: role
        for place, role in _roles(fields, kind).items()
        if f"corrected.{kind}.{place}" in fields or role != fields.get(f"was.{kind}.{place}")
    }


def _columns(fields: Mapping[str, str], kind: str) -> dict[str, list[str]]:
    """The roles that were corrected, while the rest are recognised afresh. One with several columns keeps them."""
    roles, corrected = _roles(fields, kind), _corrected(fields, kind)
    shown = Counter(fields.get(f"was.{kind}.{place}") for place in roles if place not in corrected)
    several = {role for role in shown if role in _SPREAD or (role != IGNORE and shown[role] > 1)}
    return {
        f"{kind}.{role}": [f"#{at}" for at in roles if roles[at] == role and (at in corrected or role in several)]
        for role in sorted(set(corrected.values()))
    }


def _words(fields: Mapping[str, str]) -> dict[str, float | None]:
    pairs = (line.rpartition("=") for line in fields.get("words", "").splitlines() if line.strip())
    return {
        word.strip(): number(worth.strip() or "?", f"In {word}{sign}{worth}, the worth") for word, sign, worth in pairs
    }


def _criterion_scales(fields: Mapping[str, str]) -> dict[str, Scale | None]:
    scales = {}
    for line in filter(str.strip, fields.get("criterion_scales", "").splitlines()):
        name, _, ends = line.rpartition("=")
        low, _, high = ends.rpartition(":")
        scales[name.strip() or EVERY_CRITERION] = scale({"low": low.strip(), "high": high.strip() or "?"})
    return scales


def _readings(export: LoadedCourse, problem: PeerageError | None) -> list[Reading]:
    """How far the columns were understood, also where the import failed."""
    unclear = problem.reading if isinstance(problem, UnclearColumns) else None
    if not (export.remarks.readings or unclear):
        with suppress(PeerageError):
            export.tables  # noqa: B018  # reading them is what fills the remarks
    return export.remarks.readings + ([unclear] if unclear else [])


def _sheets(export: Path) -> list[str]:
    with suppress(PeerageError):
        return [grid.sheet for grid in read_grids(export) if grid.sheet]
    return []


def _described(reading: Reading) -> dict[str, Any]:
    """A table's columns, each with its first values and its role."""
    roles = [*columns_of(reading.table), *FORM_ROLES * (reading.table == "reviews")]
    known = [role for role in (OUT_OF, *roles, "student") if role in reading.columns]  # an id may play two roles
    role_of = {header: role for role in known for header in reading.columns[role]}
    columns = [
        {"header": header, "role": role_of.get(header, IGNORE), "samples": _samples(cells)}
        for header, cells in zip(reading.headers, reading.sample, strict=True)
    ]
    return {"reading": reading, "columns": columns, "roles": [*roles, *[OUT_OF] * ("score" in roles), IGNORE]}


def _samples(cells: pl.Series) -> list[str]:
    return [str(cell) for cell in cells.drop_nulls().head(100).unique(maintain_order=True).head(_SAMPLES)]


def _summary(done: Imported) -> str:
    rows = done.assignments.select("action", "assignment", "reviews").rows()
    told = [f"{action.capitalize()} {name}, with {counted(count, 'review')}." for action, name, count in rows]
    return " ".join(told) or "Imported."
