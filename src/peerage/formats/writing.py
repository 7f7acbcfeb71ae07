"""Write files so that a failure leaves the earlier ones whole."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from ..course.errors import PeerageError

Writer = Callable[[IO[bytes]], object]
_FORMULA = r"^('*[=+\-@\t\r])"


def write_files(folder: str | PathLike[str], writers: Mapping[str, Writer], inputs: Iterable[Path] = ()) -> None:
    """Write every file in full beside its place, then move them all in. Refuse to replace any of the `inputs`."""
    folder = Path(folder)
    inputs = list(inputs)
    for target in (folder / name for name in writers):
        if target.is_dir() or (target.exists() and any(target.samefile(path) for path in inputs)):
            what = "a folder" if target.is_dir() else "one of the inputs"
            raise PeerageError(f"{target} is {what}, and would be overwritten. Choose another place to write to.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".peerage-", dir=folder) as staging:
            for name, write in writers.items():
                with Path(staging, name).open("wb") as file:
                    write(file)
                    file.flush()
                    os.fsync(file.fileno())
            for name in writers:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise PeerageError(
            f"Cannot write to {folder} ({error.strerror or error}). "
            "Check that it is a folder you may write to, that the disk has room and that no program has its files open."
        ) from error


def write_tables(folder: str | PathLike[str], tables: Mapping[str, pl.DataFrame], inputs: Iterable[Path] = ()) -> None:
    """Write each table as the CSV file that it is listed under."""
    write_files(folder, {name: partial(write_csv, table) for name, table in tables.items()}, inputs)


def write_csv(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Write CSV in which no text can run as a spreadsheet formula. The reader takes the apostrophe off again."""
    table = table.with_columns(pl.selectors.categorical().cast(pl.String), pl.selectors.enum().cast(pl.String))
    table = table.rename(lambda name: re.sub(_FORMULA, r"'\1", name))
    risky = [column.name for column in table.select(pl.col(pl.String)) if column.str.contains(_FORMULA).any()]
    table.with_columns(pl.col(risky).str.replace(_FORMULA, "'$1")).write_csv(file)
