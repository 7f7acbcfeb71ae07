"""Write files so that a failure leaves the earlier ones whole."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO

import polars as pl

from ..course.errors import PeerageError
from ..course.remedies import Option
from ..sheets.files import SUFFIXES
from ..sheets.formulas import FORMULA, guarded
from . import journal
from .journal import Writer as Writer


def write_files(folder: str | PathLike[str], writers: Mapping[str, Writer | None], inputs: Iterable[Path] = ()) -> None:
    """Write all the files or none; one with no writer is removed. Refuse to replace, or add to, any of the `inputs`."""
    folder = Path(folder)
    inputs = [path for path in inputs if path.exists()]
    with journal.disk_errors(folder):
        is_read_whole = folder.is_dir() and any(map(folder.samefile, inputs))
        for target in (folder / name for name in writers):
            if target.is_dir() or (target.exists() and any(map(target.samefile, inputs))):
                what = "a folder" if target.is_dir() else "one of the inputs"
                raise PeerageError(f"{target} is {what}, and would be overwritten. Choose another place to write to.")
            if is_read_whole and target.suffix.lower() in SUFFIXES:
                raise PeerageError(f"{target} would be read as one of the course's forms. Write to another folder.")
    journal.apply(folder, writers)


def change_course(
    folder: Path, files: Mapping[str, bytes | None], backup: bool, last_check: Callable[[], object] = lambda: None
) -> Path | None:
    """Replace a course's own files, or with None remove them. Return where the earlier ones were backed up, if so."""
    for name in files:
        if marker := next((each for each in (f"~${name}", f".~lock.{name}#") if (folder / each).exists()), None):
            raise journal.Conflict(
                f"{name} is open in a spreadsheet, which would overwrite this change. Close it and try again. "
                f"If it is not open, delete the hidden file {marker}."
            )
    place, earlier = journal.new_backup(), [name for name in files if backup and (folder / name).is_file()]
    copies = {f"{place}/{name}": partial(journal.copy_of, folder / name) for name in earlier}
    writers = {name: None if content is None else holding(content) for name, content in files.items()}
    journal.apply(folder, copies | writers, last_check)
    return folder / place if earlier else None


def holding(content: bytes) -> Writer:
    return lambda file: file.write(content)


def refuse_namesakes(folder: Path, tables: Mapping[str, pl.DataFrame], inputs: Iterable[Path]) -> None:
    """Among an instructor's own files, a `grades.csv` or `notes.csv` with other columns is no earlier result."""
    if not any(path.resolve().parent == folder.resolve() for path in inputs):
        return
    for name, table in tables.items():
        if (path := folder / name).is_file():
            with journal.disk_errors(folder), path.open("rb") as file:
                header = re.findall(r"\w+", file.readline(2**12).decode("ascii", "ignore"))
            if header and header[:5] != table.columns[:5]:
                raise PeerageError(
                    f"{path} is not a result of Peerage's, and would be overwritten. Use another {Option('out')}."
                )


def write_tables(folder: str | PathLike[str], tables: Mapping[str, pl.DataFrame], inputs: Iterable[Path] = ()) -> None:
    """Write each table as the CSV file that it is listed under."""
    write_files(folder, {name: partial(write_csv, table) for name, table in tables.items()}, inputs)


def write_csv(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Write CSV in which no text can run as a spreadsheet formula. The reader takes the apostrophe off again."""
    table = table.with_columns(pl.selectors.categorical().cast(pl.String), pl.selectors.enum().cast(pl.String))
    table = table.rename(lambda name: re.sub(FORMULA, r"'\1", name))
    risky = [column.name for column in table.select(pl.col(pl.String)) if column.str.contains(FORMULA).any()]
    table.with_columns(guarded(pl.col(risky))).write_csv(file)
