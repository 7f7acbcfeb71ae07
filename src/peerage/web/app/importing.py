"""Take in an export: show how it would be read and what it would change, and import it once that is confirmed."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ...api.import_course import Imported, import_course
from ...course.errors import PeerageError, counted
from ...course.reading import Reading, UnclearColumns
from ...course.tables import COLUMNS, OUT_OF, Remarks
from ...sheets.choices import IGNORE, Choices
from ...sheets.files import read_grids
from ...store import Sources
from ...store.journal import Conflict
from ...store.merging.files import sheet_cells
from . import store
from .forms import Fields, Uploads, number, scale, shelve, shelved
from .visit import Visit

router = APIRouter()
_BESIDE = ("staff", "authors")  # tables that may come in files of their own
_TABLES = ("reviews", *_BESIDE)
_SHAPE = ("layout", "sheet")  # choices that change what the reviews' columns are
_SAMPLES = 3


@router.get("/import")
def choose(visit: Visit) -> Response:
    return visit.page("import")


@router.post("/import")
def take_in(visit: Visit, fields: Fields, uploads: Uploads) -> Response:
    workspace = visit.workspace
    shelf = workspace.shelf(fields["shelf"]) if "shelf" in fields else workspace.new_shelf()
    shelve(shelf, uploads, ("export", *_BESIDE))
    if not (export := shelved(shelf, "export")):
        return visit.page("import", problem=PeerageError("Choose a file to import."))
    reshaped = any(fields.get(name, "") != fields.get(f"was.{name}", "") for name in _SHAPE)
    corrected = [kind for kind in _corrected(fields) if kind not in uploads and not (reshaped and kind == "reviews")]
    beside: dict[str, Any] = {kind: path for kind in _BESIDE if (path := shelved(shelf, kind))}
    options: dict[str, Any] = {name: fields.get(name) or None for name in ("assignment", "decimal", "dates", *_SHAPE)}
    options |= {name: name in fields for name in ("replace", "exclude_outside")}
    options["columns"] = {role: places for kind in corrected for role, places in _columns(fields, kind).items()}

    version, done, problem = workspace.version(), None, None
    try:
        options |= {"scale": scale(fields), "staff_scale": scale(fields, "staff_"), "words": _words(fields)}
        if "confirm" in fields and not uploads and not reshaped:
            with workspace.changing(f"Imported {export.name}.", keep_backup=True) as draft:
                if workspace.version() != fields.get("version"):
                    raise Conflict("The course has changed since the preview. Look again, then import.")
                done = import_course(export, draft, **options, **beside)
            workspace.first_error = None
            workspace.notices.insert(0, _summary(done))
            return visit.go("")
    except PeerageError as error:
        problem = error
    if problem is None or isinstance(problem, Conflict):
        try:
            with store.rehearsing(workspace.folder) as rehearsal:
                done = import_course(export, rehearsal.folder, **options, **beside)
        except PeerageError as error:
            problem = error
    readings = done.readings if done else _readings(export, options, beside)
    first = {reading.table: reading for reading in reversed(readings)}
    return visit.page(
        "preview",
        shelf=shelf.name,
        export=export,
        beside=beside,
        fields=fields,
        corrected=corrected,
        seen=version,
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


def _readings(export: Path, options: Mapping[str, Any], beside: Mapping[str, Path]) -> tuple[Reading, ...]:
    """How far the columns were understood before an import failed."""
    remarks, choices = Remarks(), {name: options.get(name) for name in Choices.__struct_fields__}
    with suppress(PeerageError):
        try:
            Sources.find(export, choices, **beside).read(remarks)
        except UnclearColumns as error:
            remarks.readings += [error.reading] if error.reading else []
    return tuple(remarks.readings)


def _sheets(export: Path) -> list[str]:
    with suppress(PeerageError):
        return [grid.sheet for grid in read_grids(export) if grid.sheet]
    return []


def _described(reading: Reading, path: Path) -> dict[str, Any]:
    """A table's columns, each with its first values and its role."""
    body = sheet_cells(path, reading.file).slice(reading.header_row)
    role_of = {header: role for role, headers in reading.columns.items() for header in headers}
    roles = [role for group in COLUMNS[reading.table] for role in group]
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
