"""Read a course folder together with its owner's own columns, and write it back so that nothing can be lost."""

import io
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ...course.errors import PeerageError
from ...course.reading import Reading
from ...course.tables import COLUMNS, OUT_OF, ROW, Remarks, Table
from ...sheets.files import read_cells, read_grids
from ...sheets.formulas import unguarded
from ...sheets.vocabulary import SYNONYMS, says
from .. import config
from ..journal import disk_errors
from ..sources import Sources, read_course, tables_in
from ..writing import change_course, write_csv

_INTERNAL = (ROW, OUT_OF, "file")
_TO_FILL_IN = ("excluded", "override")  # written even when empty


def stored_tables(folder: Path) -> dict[str, Path]:
    if folder.exists() and not folder.is_dir():
        raise PeerageError(f"{folder} is a file. Name a course folder, or a new one.")
    return tables_in(folder) if folder.exists() else {}


def read_folder(folder: Path) -> dict[str, Table]:
    """The folder's tables, if it has any, each with the columns that Peerage does not read."""
    files, choices, remarks = stored_tables(folder), config.read_config(folder), Remarks()
    sources = Sources.find(folder) if choices.layout == "file-name" else Sources(files, choices)
    tables = sources.read(remarks)
    for reading in remarks.readings:
        if reading.file == tables[reading.table].file:
            tables[reading.table] = _with_own_columns(tables[reading.table], reading, files.values())
    return tables


def _with_own_columns(table: Table, reading: Reading, paths: Iterable[Path]) -> Table:
    rows, known = table.rows, _known(reading.table)
    used = {header for headers in reading.columns.values() for header in headers}
    # The roster is read whole, with its headers in lower case.
    rows = rows.rename(
        {role: _own_name(as_typed[0]) for role, as_typed in reading.columns.items() if role not in known}
    )
    if unused := [at for at, header in enumerate(reading.headers) if header not in used]:
        cells = sheet_cells(next(path for path in paths if reading.file.startswith(path.name)), reading.file)
        for at in unused:
            column, header = cells.to_series(at).gather(rows[ROW] - 1), reading.headers[at]
            if column.dtype == pl.String:
                column = unguarded(column)
            if column.count() or header != f"#{at + 1}":
                name = f"own {header}" if header.casefold() in known else _own_name(header)
                rows = rows.with_columns(column.alias(name))
    return table.holding(rows)


def sheet_cells(path: Path, file: str) -> pl.DataFrame:
    """The cells of the sheet that `file` names, with a row for each of the sheet's."""
    if grids := read_grids(path):
        return next((grid for grid in grids if file.endswith(f" [{grid.sheet}]")), grids[0]).cells
    cells = read_cells(path)
    return pl.concat([cells.clear(1), cells])


def _own_name(header: str) -> str:
    header = header.removeprefix("'") if header.lstrip("'").startswith(tuple("=+-@")) else header
    return header.capitalize() if header in _INTERNAL else header


def _known(kind: str) -> list[str]:
    return [name for group in COLUMNS[kind] for name in group]


def own_columns(kind: str, table: Table) -> list[str]:
    return [name for name in table.rows.columns if name not in (*_known(kind), *_INTERNAL)]


def as_csv(rows: pl.DataFrame) -> bytes:
    write_csv(rows, file := io.BytesIO())
    return file.getvalue()


def laid_out(kind: str, table: Table) -> pl.DataFrame:
    """The table as its file holds it. An empty column is left out, unless another could be mistaken for it."""
    own = own_columns(kind, table)
    wanted = [
        name
        for name in _known(kind)
        if name in COLUMNS[kind][0] + _TO_FILL_IN
        or table.has(name)
        or (name in SYNONYMS and any(says(header, SYNONYMS[name]) for header in own))
    ]
    wanted.sort(key=lambda name: name != "assignment")
    return pl.DataFrame([table.rows[name] for name in wanted + own])


def plain_config(folder: Path) -> bytes | None:
    """The folder's `peerage.toml` without its choices of how to read spreadsheets, if it has any."""
    choices, stored = config.Choices(), config.read_config(folder)
    if all(getattr(stored, name) == getattr(choices, name) for name in choices.__struct_fields__):
        return None
    with scratch() as staging:
        path = shutil.copyfile(folder / config.FILE, staging / config.FILE)
        config.update_config(staging, **dict.fromkeys(choices.__struct_fields__))
        return path.read_bytes()


def check_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Read and validate the course that the folder would be with these files in it."""
    with scratch() as staging:
        kept = [path for kind, path in stored_tables(folder).items() if f"{kind}.csv" not in files]
        for path in (*kept, *folder.glob(config.FILE)):
            shutil.copyfile(path, staging / path.name)
        for name, content in files.items():
            (staging / name).write_bytes(content)
        read_course(staging, count_self=config.read_config(folder).count_self)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> Path | None:
    """Write the files that differ. Those that they replace are copied to the backup folder, which is returned."""
    tables = {f"{kind}.csv": path for kind, path in stored_tables(folder).items()}
    changes: dict[str, bytes | None] = {}
    for name, content in files.items():
        path = tables.get(name, folder / name)
        if path.suffix.lower() != Path(name).suffix:  # a workbook that the CSV file succeeds
            changes |= {name: content, path.name: None}
        elif not path.is_file() or path.read_bytes() != content:
            changes[path.name] = content
    return change_course(folder, changes, backup=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, whose disk may be full too."""
    with disk_errors(Path("the temporary folder")), TemporaryDirectory(prefix="peerage-") as place:
        yield Path(place)
