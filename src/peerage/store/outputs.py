"""Write results so that a failure leaves the earlier ones whole, and no input is overwritten."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from ..course.remedies import Option
from ..sheets.files import SUFFIXES
from ..sheets.writing import write_csv
from . import journal
from .journal import Writer

_TELLING = 4  # the first columns of a result, which every course has


def write_files(folder: str | PathLike[str], writers: Mapping[str, Writer | None], inputs: Iterable[Path] = ()) -> None:
    """Write all the files or none, and remove those with no writer. Refuse to change, or add to, the `inputs`."""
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


def refuse_namesakes(folder: Path, tables: Mapping[str, pl.DataFrame], inputs: Iterable[Path]) -> None:
    """Among an instructor's own files, a `grades.csv` or `notes.csv` with other columns is no earlier result."""
    if not any(path.resolve().parent == folder.resolve() for path in inputs):
        return
    for name, table in tables.items():
        if _first_columns(folder / name) not in ([], table.columns[:_TELLING]):
            raise PeerageError(
                f"{folder / name} is not a result of Peerage's, and would be overwritten. Use another {Option('out')}."
            )


def earlier_results(folder: Path, columns: Mapping[str, Sequence[str]]) -> dict[str, None]:
    """No writer for each of these files that begins with a result's columns, so that it goes unless it is written."""
    return {name: None for name, own in columns.items() if _first_columns(folder / name) == list(own[:_TELLING])}


def _first_columns(path: Path) -> list[str]:
    with journal.disk_errors(path.parent):
        if not path.is_file():
            return []
        with path.open("rb") as file:
            return re.findall(r"\w+", file.readline(2**12).decode("ascii", "ignore"))[:_TELLING]


def csv_writers(tables: Mapping[str, pl.DataFrame]) -> dict[str, Writer]:
    """A writer of each table, as the CSV file that it is listed under."""
    return {name: partial(write_csv, table) for name, table in tables.items()}
