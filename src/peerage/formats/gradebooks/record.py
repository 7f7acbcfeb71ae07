"""The record, in a course folder, of the grades that students have been given."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from ...course.errors import PeerageError
from ...course.model import Course
from ...course.schedule import UNNAMED
from ...course.tables import ROW, Table
from ..files import read_grid, read_head
from ..folder import tables_in
from ..formulas import unguarded
from ..writing import undone_on_failure, write_files
from .saving import save_csv

RELEASED = "released.csv"
DETAILS, STUDENTS = "released", "students.csv"  # in a folder of its own, where nothing takes it for a table of reviews
STUDENT = ["assignment", "student"]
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


@contextmanager
def recording(folder: Path, work: pl.DataFrame, given: pl.DataFrame) -> Iterator[None]:
    """Write the record, and put the earlier one back if that or the block fails."""
    unnamed = pl.col("assignment").replace(UNNAMED, None)  # so that the assignment can still be given a name
    plainly = pl.col("grade").cast(pl.String).str.replace(r"(\.\d{3})$", "${1}0")  # 9.125 could pass for thousands
    work, given, details = work.with_columns(unnamed, plainly), given.with_columns(unnamed), folder / DETAILS
    # A table that the instructor laid out may hold more than grades, so it is set aside whole.
    own = tables_in(folder).get("released")
    foreign = [own] if own and (own.name != RELEASED or read_head(own)[:1] != [work.columns]) else []
    aside = {path: details / f"original{path.suffix}" for path in foreign}
    with (
        undone_on_failure(folder, [RELEASED, *(path.name for path in aside)]),
        undone_on_failure(details, [STUDENTS, *(place.name for place in aside.values())]),
    ):
        for path, place in aside.items():
            if place.exists():
                raise PeerageError(f"{path} is to be kept as {place}, which exists. Move that file away.")
            path.rename(place)
        write_files(folder, {RELEASED: partial(save_csv, work, False)})
        write_files(details, {STUDENTS: partial(save_csv, given, False)})
        yield
