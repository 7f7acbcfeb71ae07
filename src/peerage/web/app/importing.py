"""Take in an export: show how it would be read and what it would change, and import it once that is confirmed."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ...course.errors import PeerageError, counted
from ...course.reading import Reading, UnclearColumns
from ...course.tables import COLUMNS, OUT_OF, columns_of
from ...sheets.choices import IGNORE
from ...sheets.files import read_grids, sheet_cells
from ...store import LoadedCourse
from ...store.journal import Conflict
from ...store.merging.importing import Imported, with_export
from ...store.snapshot import Snapshot
from .forms import Fields, Uploads, keep_uploads, kept_upload, number, scale
from .responder import Respond

router = APIRouter()
_BESIDE = ("staff", "authors")  # tables that may come in files of their own
_TABLES = ("reviews", *_BESIDE)
_SHAPE = ("layout", "sheet")  # choices that change what the reviews' columns are
_SAMPLES = 3


@router.get("/import")
def choose(respond: Respond) -> Response:
    return respond.page("import")


@router.post("/import")
def take_in(respond: Respond, fields: Fields, uploads: Uploads) -> Response:
    workspace = respond.workspace
    temp = workspace.temp_folder(fields["temp"]) if "temp" in fields else workspace.new_temp_folder()
    keep_uploads(temp, uploads, ("export", *_BESIDE))
    if not (export := kept_upload(temp, "export")):
        return respond.page("import", problem=PeerageError("Choose a file to import."))
    reshaped = any(fields.get(name, "") != fields.get(f"was.{name}", "") for name in _SHAPE)
    corrected = [kind for kind in _corrected(fields) if kind not in uploads and not (reshaped and kind == "reviews")]
    beside: dict[str, Any] = {kind: path for kind in _BESIDE if (path := kept_upload(temp, kind))}
    choices: dict[str, Any] = {name: fields.get(name) or None for name in ("decimal", "dates", *_SHAPE)}
    choices["columns"] = {role: places for kind in corrected for role, places in _columns(fields, kind).items()}
    decisions = fields.get("assignment"), "replace" in fields, "exclude_outside" in fields

    loaded, done, problem = None, None, None
    with workspace.turn():
        snapshot = Snapshot.of(workspace.folder)
        try:
            scales = {"scale": scale(fields), "staff_scale": scale(fields, "staff_")}
            loaded = LoadedCourse.open(export, words=_words(fields), **scales, **choices, **beside)
            later, done = with_export(snapshot, loaded, *decisions)
            if "confirm" in fields and not uploads and not reshaped:
                if snapshot.version != fields.get("version"):
                    raise Conflict("The course has changed since the preview. Look again, then import.")
                workspace.save(snapshot, later, f"Imported {export.name}.", keep_backup=True)
                workspace.first_error = None
                workspace.notices.insert(0, _summary(done))
                return respond.go("")
        except PeerageError as error:
            problem, done = error, done if isinstance(error, Conflict) else None
    readings = _readings(loaded or LoadedCourse.open(export, **choices, **beside), problem)
    first = {reading.table: reading for reading in reversed(readings)}
    return respond.page(
        "preview",
        temp=temp.name,
        export=export,
        beside=beside,
        fields=fields,
        corrected=corrected,
        seen=snapshot.version,
        done=done,
        problem=problem,
        known=workspace.assignments(),
        sheets=_sheets(export),
        tables=[_described(first[kind], beside.get(kind, export)) for kind in _TABLES if kind in first],
    )


def _roles(fields: Mapping[str, str], kind: str) -> dict[str, str]:
    """The role chosen for each of a table's columns, by its position."""
    prefix = f"role.{kind}."
    return {name.removeprefix(prefix): role for name, role in fields.items() if name.startswith(prefix)}


def _corrected(fields: Mapping[str, str]) -> list[str]:
    """The tables in which the user has changed a role, now or before. The others' columns are recognised."""
    return [
        kind
        for kind in _TABLES
        if f"corrected.{kind}" in fields
        or any(role != fields.get(f"was.{kind}.{place}") for place, role in _roles(fields, kind).items())
    ]


def _columns(fields: Mapping[str, str], kind: str) -> dict[str, list[str]]:
    roles = _roles(fields, kind)
    return {
        f"{kind}.{role}": [f"#{place}" for place in roles if roles[place] == role]
        for role in {*COLUMNS[kind][1], *roles.values()}
    }


def _words(fields: Mapping[str, str]) -> dict[str, float | None]:
    pairs = (line.rpartition("=") for line in fields.get("words", "").splitlines() if line.strip())
    return {
        word.strip(): number(worth.strip() or "?", f"In {word}{sign}{worth}, the worth") for word, sign, worth in pairs
    }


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


def _described(reading: Reading, path: Path) -> dict[str, Any]:
    """A table's columns, each with its first values and its role."""
    body = sheet_cells(path, reading.file).slice(reading.header_row)
    role_of = {header: role for role, headers in reading.columns.items() for header in headers}
    roles = columns_of(reading.table)
    columns = [
        {"header": header, "role": role_of.get(header, IGNORE), "samples": _samples(cells)}
        for header, cells in zip(reading.headers, body, strict=False)
    ]
    return {"reading": reading, "columns": columns, "roles": [*roles, *[OUT_OF] * ("score" in roles), IGNORE]}


def _samples(cells: pl.Series) -> list[str]:
    return [str(cell) for cell in cells.drop_nulls().head(100).unique(maintain_order=True).head(_SAMPLES)]


def _summary(done: Imported) -> str:
    rows = done.assignments.select("action", "assignment", "reviews").rows()
    return " ".join(f"{action.capitalize()} {name}, with {counted(count, 'review')}." for action, name, count in rows)
