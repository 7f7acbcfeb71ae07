"""The record, in a course folder, of the grades that students have been given."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from ..course.model import Course
from ..course.schedule import UNNAMED
from ..course.tables import ROW, Table
from ..sheets.files import read_grid, read_head
from ..sheets.writing import as_csv, unguarded
from ..store.folder import tables_in
from ..store.journal import locked
from ..store.transaction import Files, Transaction, read_files

RELEASED = "released.csv"
DETAILS, STUDENTS = "released", "students.csv"  # in a folder of its own, where nothing takes it for a table of reviews
STUDENT = ["assignment", "student"]
_FORMAT_1 = ["assignment", "submission", "grade"]  # the header of a record that does not say what staff had marked
_NUMBERS = ["grade", "out_of", "reviewing"]
GIVEN = pl.Schema(
    {**dict.fromkeys(STUDENT, pl.String()), **dict.fromkeys(_NUMBERS, pl.Float64()), "waived": pl.Boolean()}
)


def read_given(folder: Path | None, course: Course) -> pl.DataFrame:
    """What each student was given. A row with no assignment dates from when the course had only its first."""
    if folder is None or not (path := folder / DETAILS / STUDENTS).exists():
        return GIVEN.to_frame()
    grid = read_grid(path)
    if grid.head(1).rows() != [tuple(GIVEN)]:
        raise PeerageError(f"{path}, row 1: the header must be {', '.join(GIVEN)}. Restore it.")
    grid.columns = GIVEN.names()
    cells = grid.with_columns(unguarded(pl.col(STUDENT))).with_row_index(ROW, offset=1)
    rows = cells.slice(1).drop_nulls("student").with_columns(pl.col("assignment").fill_null(course.assignments.name[0]))
    table = Table(str(path), rows)
    numbers = pl.col(_NUMBERS).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    bad = pl.col(_NUMBERS).is_not_null() & ~numbers.is_finite().fill_null(False)
    table.refuse(rows.filter(pl.any_horizontal(bad)), "a grade is not a number. Correct it or leave it blank.")
    table.refuse(rows.filter(pl.struct(STUDENT).is_duplicated()), "a student is listed twice. Keep one row.", "student")
    return rows.select(*STUDENT, numbers, pl.col("waived").str.to_lowercase() == "true")


def record_in(folder: Path | None) -> Files:
    """The record's files as they are now."""
    if folder is None:
        return {}
    own = tables_in(folder).get("released")
    return read_files(folder, [own.name if own else RELEASED, f"{DETAILS}/{STUDENTS}"])


@contextmanager
def recording(folder: Path, work: pl.DataFrame, given: pl.DataFrame, earlier: Files) -> Iterator[None]:
    """Write the record in place of the `earlier` one, and put that back if the block fails.

    It comes first so that, if the process is killed, no student can have a grade that is not on record.
    """
    unnamed = pl.col("assignment").replace(UNNAMED, None)  # so that the assignment can still be given a name
    plainly = pl.col("grade").cast(pl.String).str.replace(r"(\.\d{3})$", "${1}0")  # 9.125 could pass for thousands
    tables = {RELEASED: work.with_columns(unnamed, plainly), f"{DETAILS}/{STUDENTS}": given.with_columns(unnamed)}
    with locked(folder):
        written = _set_aside(folder, work.columns, earlier) | {name: as_csv(rows) for name, rows in tables.items()}
        (transaction := Transaction(folder, earlier, written)).commit()
        try:
            yield
        except BaseException:
            transaction.reversed().commit()
            raise


def _set_aside(folder: Path, header: list[str], earlier: Files) -> dict[str, bytes | None]:
    """A `released` table that the instructor laid out may hold more than grades, so it is moved away whole."""
    own = tables_in(folder).get("released")
    if not own or (own.name == RELEASED and read_head(own)[:1] in ([header], [_FORMAT_1])):
        return {}
    if (folder / (place := f"{DETAILS}/original{own.suffix}")).exists():
        raise PeerageError(f"{own} is to be kept as {folder / place}, which exists. Move that file away.")
    return {place: earlier.get(own.name), own.name: None}
