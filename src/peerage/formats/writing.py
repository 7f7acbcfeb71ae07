"""Write files so that a failure leaves the earlier ones whole."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from ..course.errors import PeerageError
from .formulas import FORMULA, guarded

Writer = Callable[[IO[bytes]], object]


def write_files(folder: str | PathLike[str], writers: Mapping[str, Writer], inputs: Iterable[Path] = ()) -> None:
    """Write every file in full beside its place, then move them all in. Refuse to replace any of the `inputs`."""
    folder = Path(folder)
    inputs = list(inputs)
    for target in (folder / name for name in writers):
        if target.is_dir() or (target.exists() and any(target.samefile(path) for path in inputs)):
            what = "a folder" if target.is_dir() else "one of the inputs"
            raise PeerageError(f"{target} is {what}, and would be overwritten. Choose another place to write to.")
    with _scratch_in(folder) as staging:
        for name, write in writers.items():
            with (staging / name).open("wb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
        for name in writers:
            (staging / name).replace(folder / name)


@contextmanager
def undone_on_failure(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Put these files back as they were, or remove them if they are new, unless the block succeeds."""
    with _scratch_in(folder) as spare, ExitStack() as undo:
        for path in {folder / name for name in names}:
            if path.is_file():
                undo.callback(Path(shutil.copy2(path, spare)).replace, path)
            elif not path.exists():
                undo.callback(path.unlink, missing_ok=True)
        yield
        undo.pop_all()


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """A temporary folder on the same disk. A failure of the disk meanwhile becomes a clear error."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".peerage-", dir=folder) as scratch:
            yield Path(scratch)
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
    table = table.rename(lambda name: re.sub(FORMULA, r"'\1", name))
    risky = [column.name for column in table.select(pl.col(pl.String)) if column.str.contains(FORMULA).any()]
    table.with_columns(guarded(pl.col(risky))).write_csv(file)
