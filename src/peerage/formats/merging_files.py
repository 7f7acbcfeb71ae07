"""Read a course folder together with its owner's own columns, and write it back so that nothing can be lost."""

import io
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from ..course.errors import PeerageError
from ..course.tables import COLUMNS, ROW, Table
from . import config
from .files import read_grid
from .folder import Sources, read_course, read_table, tables_in
from .writing import write_csv, write_files

BACKUPS = "backups"
_TO_FILL_IN = ("excluded", "override")  # written even when empty


def read_folder(folder: Path) -> dict[str, Table]:
    """The folder's tables, if it has any, each with the columns that Peerage does not read."""
    if folder.exists() and not folder.is_dir():
        raise PeerageError(f"{folder} is a file. Name a course folder, or a new one.")
    files = tables_in(folder) if folder.is_dir() else {}
    tables = Sources.find(folder).read() if "reviews" in files else {k: read_table(k, at) for k, at in files.items()}
    return {kind: _with_own_columns(kind, table, files.get(kind)) for kind, table in tables.items()}


def _with_own_columns(kind: str, table: Table, path: Path | None) -> Table:
    if path is None or table.file != path.name:
        return table
    if path.suffix.lower() == ".parquet":
        frame = pl.read_parquet(path, glob=False)
        grid = pl.concat([pl.DataFrame({name: [name] for name in frame.columns}), frame.cast(pl.String)])
    else:
        grid = read_grid(path)
    above = grid.head(table.rows[ROW].min() - 1) if table.rows.height else grid  # type: ignore[operator]
    header = max(reversed(above.rows()), key=lambda row: sum(map(bool, row)), default=())
    rows = table.rows
    for title, cells in zip(header, grid, strict=False):
        title, cells = (title or "").strip(), cells.gather(rows[ROW] - 1)
        read = title.casefold() in table.rows.drop(ROW).columns
        if read and title.casefold() not in _known(kind):
            rows = rows.rename({title.casefold(): title}, strict=False)
        elif not read and (title or cells.count()):
            names = (f"{title or 'column'} ({n})" if n > 1 else title or "column" for n in count(1))
            name = next(name for name in names if name not in rows.columns)
            rows = rows.with_columns(cells.str.replace(r"^'('*[=+\-@])", "$1").alias(name))
    return table.holding(rows)


def _known(kind: str) -> list[str]:
    return [name for group in COLUMNS[kind] for name in group]


def as_csv(kind: str, table: Table) -> bytes:
    """The table as its file holds it: the assignment first, and no empty column that was never asked for."""
    known, required = _known(kind), COLUMNS[kind][0]
    used = [name for name in known if name in required + _TO_FILL_IN or table.has(name)]
    rows = table.rows.select(*sorted(used, key=lambda name: name != "assignment"), pl.exclude(ROW, *known))
    file = io.BytesIO()
    write_csv(rows, file)
    return file.getvalue()


def check_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Read and validate the course that the folder would be with these files in it."""
    with TemporaryDirectory(prefix="peerage-") as staging:
        if folder.is_dir():
            kept = [path for kind, path in tables_in(folder).items() if f"{kind}.csv" not in files]
            for path in (*kept, *folder.glob(config.FILE)):
                shutil.copyfile(path, Path(staging, path.name))
        write_files(staging, {name: partial(_put, content) for name, content in files.items()})
        read_course(staging, count_self=config.read_config(folder).count_self)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> Path | None:
    """Write all the files or none. Those that they replace are first copied to the backup folder, which is returned."""
    tables = tables_in(folder) if folder.is_dir() else {}
    places = {
        name: tables.get(Path(name).stem, folder / name) if name.endswith(".csv") else folder / name for name in files
    }
    earlier = {name: path for name, path in places.items() if path.is_file()}
    files = {name: new for name, new in files.items() if name not in earlier or earlier[name].read_bytes() != new}
    earlier = {name: path for name, path in earlier.items() if name in files}
    backup = folder / BACKUPS / datetime.now().strftime("%Y-%m-%d %H.%M.%S.%f")
    if earlier:
        write_files(backup, {path.name: partial(_copy, path) for path in earlier.values()})
    try:
        write_files(folder, {name: partial(_put, content) for name, content in files.items()})
        for name, path in earlier.items():
            if not path.samefile(folder / name):  # a workbook that the CSV file succeeds
                path.unlink()
    except BaseException as error:
        _undo(folder, backup, {name: earlier.get(name) for name in files})
        if isinstance(error, OSError):
            raise PeerageError(f"Cannot replace {error.filename} ({error.strerror}). Close it and try again.") from None
        raise
    return backup if earlier else None


def _undo(folder: Path, backup: Path, earlier: Mapping[str, Path | None]) -> None:
    for name, path in earlier.items():
        with suppress(OSError):  # a file that cannot be replaced now was not replaced before
            if path is None or path.name != name:
                (folder / name).unlink(missing_ok=True)
            if path is not None:
                (backup / path.name).replace(path)
    with suppress(OSError):
        backup.rmdir()
        backup.parent.rmdir()


def _put(content: bytes, file: IO[bytes]) -> None:
    file.write(content)


def _copy(path: Path, file: IO[bytes]) -> None:
    file.write(path.read_bytes())
