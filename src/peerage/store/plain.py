"""A folder's tables together with their owner's own columns, and how they are written as plain CSV."""

import polars as pl

from ..course.errors import PeerageError
from ..course.reading import Reading
from ..course.tables import COLUMNS, OUT_OF, ROW, Remarks, Table, Tables, columns_of
from ..sheets.bad_rows import BLANK_ID
from ..sheets.files import grid_named
from ..sheets.vocabulary import SYNONYMS, says
from ..sheets.writing import as_csv, unguarded
from . import config
from .folder import tables_in
from .snapshot import Snapshot
from .transaction import Files

STORED = tuple(kind for kind in COLUMNS if kind != "initial")
_INTERNAL = (ROW, OUT_OF, "file")
_TO_FILL_IN = ("excluded", "override", "decision", "edited")  # written even when empty
_OF_RECORD = ("staff_marks", "regraded", "last_marks")  # a release knows its own record by all three


def with_own_columns(snapshot: Snapshot) -> dict[str, Table]:
    """The folder's tables, if it has any, each with the columns that Peerage does not read."""
    read = snapshot.read
    tables, nameless = dict(read.as_written), read.remarks.notes.filter(pl.col("reason").str.ends_with(BLANK_ID))
    problem = "an id is blank, so the row would be lost. Fill it in or remove the row."
    Table("reviews", nameless).refuse(nameless, problem)
    for reading in read.remarks.readings:
        if reading.table not in tables:
            raise PeerageError(f"{reading.file} holds comparisons. Import it into a new folder, and use that.")
        if reading.file == tables[reading.table].file:
            tables[reading.table] = _with_own_columns(tables[reading.table], reading, snapshot)
    return tables


def _with_own_columns(table: Table, reading: Reading, snapshot: Snapshot) -> Table:
    rows, known = table.rows, columns_of(reading.table)
    used = {header for headers in reading.used.values() for header in headers}
    # The roster is read whole, with its headers in lower case.
    rows = rows.rename(
        {
            role: _own_name(as_typed[0])
            for role, as_typed in reading.used.items()
            if role not in known and role in rows.columns
        }
    )
    if unused := [at for at, header in enumerate(reading.headers) if header not in used]:
        with snapshot.unpacked() as loaded:
            grid = grid_named(next(path for path in loaded.paths if reading.file.startswith(path.name)), reading.file)
        for at in unused:
            column, header = grid.cells.to_series(at).gather(grid.rows.search_sorted(rows[ROW])), reading.headers[at]
            if column.dtype == pl.String:
                column = unguarded(column)
            if column.count() or header != f"#{at + 1}":
                name = f"own {header}" if header.casefold() in known else _own_name(header)
                rows = rows.with_columns(column.alias(name))
    return table.holding(rows)


def _own_name(header: str) -> str:
    header = header.removeprefix("'") if header.lstrip("'").startswith(tuple("=+-@")) else header
    return header.capitalize() if header in _INTERNAL else header


def own_columns(kind: str, table: Table) -> list[str]:
    return [name for name in table.rows.columns if name not in (*columns_of(kind), *_INTERNAL)]


def laid_out(kind: str, table: Table) -> pl.DataFrame:
    """The table as its file holds it. An empty column is left out, unless another could be mistaken for it."""
    own = own_columns(kind, table)
    wanted = [
        name
        for name in columns_of(kind)
        if name in COLUMNS[kind][0] + _TO_FILL_IN
        or table.has(name)
        or (name in _OF_RECORD and any(map(table.has, _OF_RECORD)))
        or (name in SYNONYMS and any(says(header, SYNONYMS[name]) for header in own))
    ]
    wanted.sort(key=lambda name: name != "assignment")
    return pl.DataFrame([table.rows[name] for name in wanted + own])


def as_plain_file(snapshot: Snapshot, kind: str, rows: pl.DataFrame) -> Files:
    """The files that put these rows in a table's place. A CSV file succeeds a workbook, or a file for each form."""
    name = snapshot.names.get(kind, f"{kind}.csv")
    replaced: dict[str, bytes | None] = dict.fromkeys([name, *(snapshot.forms if kind == "reviews" else ())])
    return replaced | {name if name.lower().endswith(".csv") else f"{kind}.csv": as_csv(rows)}


def with_tables(snapshot: Snapshot, stored: Tables, merged: Tables, remarks: Remarks) -> Snapshot:
    """With the merged tables in their files. A table that gains nothing stays as its owner saved it."""
    files: dict[str, bytes | None] = {}
    if plain := config.without_choices(snapshot.files.get(config.FILE)):
        files[config.FILE] = plain
        remarks.say(f"The tables are now plain CSV, so {config.FILE} no longer says how to read them.")
    for kind in reversed(STORED):
        rows, name = laid_out(kind, merged[kind]), snapshot.names.get(kind)
        same = name and stored[kind].file == name and rows.equals(laid_out(kind, stored[kind]))
        if (same and not plain) or (rows.is_empty() and not name):
            continue
        if kind == "comparisons" and not name and (other := tables_in(snapshot.folder).get(kind)):
            raise PeerageError(f"{other.name} holds something else, and the choices need its name. Rename it.")
        files |= as_plain_file(snapshot, kind, rows)
        if name and files[name] is None:
            remarks.say(f"{name} is now {kind}.csv.")
    return snapshot.with_files(files)
