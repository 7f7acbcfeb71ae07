"""The record, in a course folder, of the grades that students have been given."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ...course.errors import PeerageError
from ...course.model import Course
from ...course.schedule import UNNAMED
from ...course.tables import ROW, Table
from ..files import read_grid, read_head
from ..folder import tables_in
from ..writing import Writer, write_csv, write_files

RELEASED, RELEASED_STUDENTS = "released.csv", "released_students.csv"
STUDENT = ["assignment", "student"]
_NUMBERS = ["grade", "out_of", "reviewing"]
GIVEN = pl.Schema({**dict.fromkeys(STUDENT, pl.String()), **dict.fromkeys(_NUMBERS, pl.Float64())})


def read_given(folder: Path | None, course: Course) -> pl.DataFrame:
    """What each student was given. A row with no assignment dates from when the course had only its first."""
    if folder is None or not (path := folder / RELEASED_STUDENTS).exists():
        return GIVEN.to_frame()
    grid = read_grid(path)
    if grid.head(1).rows() != [tuple(GIVEN)]:
        raise PeerageError(f"{path.name}, row 1: the header must be {', '.join(GIVEN)}. Restore it.")
    grid.columns = GIVEN.names()
    cells = grid.with_columns(pl.col(STUDENT).str.replace(r"^'('*[=+\-@])", "$1")).with_row_index(ROW, offset=1)
    rows = cells.slice(1).drop_nulls("student").with_columns(pl.col("assignment").fill_null(course.assignments.name[0]))
    table = Table(path.name, rows)
    numbers = pl.col(_NUMBERS).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    bad = pl.col(_NUMBERS).is_not_null() & ~numbers.is_finite().fill_null(False)
    table.refuse(rows.filter(pl.any_horizontal(bad)), "a grade is not a number. Correct it or leave it blank.")
    table.refuse(rows.filter(pl.struct(STUDENT).is_duplicated()), "a student is listed twice. Keep one row.", "student")
    return rows.select(*STUDENT, numbers)


@contextmanager
def recording(folder: Path, work: pl.DataFrame, given: pl.DataFrame) -> Iterator[None]:
    """Write the record, and put the earlier one back if that or the block fails."""
    unnamed = pl.col("assignment").replace(UNNAMED, None)  # so that the assignment can still be given a name
    writers: dict[str, Writer] = {
        RELEASED: partial(write_csv, work.with_columns(unnamed)),
        RELEASED_STUDENTS: partial(write_csv, given.with_columns(unnamed)),
    }
    # A table that the instructor laid out may hold more than grades, so it is set aside whole.
    own = tables_in(folder).get("released")
    foreign = [own] if own and (own.name != RELEASED or read_head(own)[:1] != [work.columns]) else []
    aside = {path: path.with_stem("released_original") for path in foreign}
    with undone_on_failure(folder, [*writers, *(path.name for pair in aside.items() for path in pair)]):
        for path, place in aside.items():
            if place.exists():
                raise PeerageError(f"{path} is to be kept as {place.name}, which exists. Move that file away.")
            path.rename(place)
        write_files(folder, writers)
        yield


@contextmanager
def undone_on_failure(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Put these files back as they were, or remove them if they are new, unless the block succeeds."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".peerage-", dir=folder) as spare, ExitStack() as undo:
            for path in {folder / name for name in names}:
                if path.is_file():
                    undo.callback(Path(shutil.copy2(path, spare)).replace, path)
                elif not path.exists():
                    undo.callback(path.unlink, missing_ok=True)
            yield
            undo.pop_all()
    except OSError as error:
        raise PeerageError(
            f"Cannot write to {folder} ({error.strerror or error}). Check that you may, and that its files are closed."
        ) from error
