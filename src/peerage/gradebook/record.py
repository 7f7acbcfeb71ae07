"""The record, in a course folder, of the grades that students have been given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from ..course.identity import STUDENT, SUBMISSION
from ..course.model import Course
from ..course.roster import student_ids
from ..course.schedule import UNNAMED
from ..course.spelling import as_spelled_in
from ..course.tables import ROW, Table
from ..sheets.files import read_cells, read_head
from ..sheets.writing import as_csv, unguarded, unlike_thousands
from ..store.folder import tables_in
from ..store.journal import locked
from ..store.transaction import Files, Transaction, read_files
from .factors import FACTOR

RELEASED = "released.csv"
DETAILS, STUDENTS = "released", "students.csv"  # in a folder of its own, where nothing takes it for a table of reviews
HISTORY = f"{DETAILS}/history.csv"
ACCOUNTS, MARKS = f"{DETAILS}/accounts.csv", f"{DETAILS}/marks.csv"  # see released_accounts.py
_EVENT = ["time", *STUDENT, "submission", "part", "was", "now", "why"]
_FORMAT_1 = ["assignment", "submission", "grade"]  # the header of a record that does not say what staff had marked
_WORTH = ["points", "review_points"]  # of full marks in the gradebook; a record may be without them
_NUMBERS = ["grade", "out_of", "reviewing", *_WORTH, *FACTOR]
GIVEN = pl.Schema(
    dict.fromkeys(STUDENT, pl.String())
    | dict.fromkeys(["grade", "out_of", "reviewing"], pl.Float64())
    | {"waived": pl.Boolean()}
    | dict.fromkeys([*_WORTH, *FACTOR], pl.Float64())
)


@dataclass(frozen=True)
class Record:
    """The grades that stand, and what happened since the last record."""

    work: pl.DataFrame  # by submission, before amendments
    given: pl.DataFrame  # by student
    earlier: pl.DataFrame  # `given` as it was
    events: pl.DataFrame  # assignment, student, submission, part, was, now, why
    accounts: dict[str, pl.DataFrame]  # by file


def read_back(path: Path) -> pl.DataFrame:
    """A file of the record as text, under its header."""
    cells = read_cells(path)
    return cells.with_columns(unguarded(column) for column in cells if column.str.starts_with("'").any())


def under_todays_names(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """With each `assignment` as the course spells it. A blank one dates from when the course had only its first."""
    meant = {name: as_spelled_in(names, name) for name in rows["assignment"].drop_nulls().unique()}
    return rows.with_columns(pl.col("assignment").replace(meant).fill_null(names[0]))


def read_given(folder: Path | None, course: Course) -> pl.DataFrame:
    """What each student was given."""
    if folder is None or not (path := folder / DETAILS / STUDENTS).exists():
        return GIVEN.to_frame()
    cells = read_back(path)
    if cells.columns not in (GIVEN.names()[:end] for end in (None, -len(FACTOR), -len(_WORTH + FACTOR))):
        raise PeerageError(f"{path}, row 1: the header must be {', '.join(GIVEN)}. Restore it.")
    cells = cells.with_columns(pl.lit(None, pl.String).alias(name) for name in GIVEN.names()[cells.width :])
    rows = under_todays_names(
        cells.with_row_index(ROW, offset=2).drop_nulls("student"), course.assignments.name.to_list()
    )
    rows = rows.with_columns(student=student_ids(course, rows["student"]).fill_null(rows["student"]))
    table = Table(str(path), rows)
    numbers = pl.col(_NUMBERS).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    bad = pl.col(_NUMBERS).is_not_null() & ~numbers.is_finite().fill_null(False)
    table.refuse(rows.filter(pl.any_horizontal(bad)), "a grade is not a number. Correct it or leave it blank.")
    table.refuse(rows.filter(pl.struct(STUDENT).is_duplicated()), "a student is listed twice. Keep one row.", "student")
    return rows.with_columns(numbers, pl.col("waived").str.to_lowercase().eq_missing("true")).select(GIVEN.names())


def record_in(folder: Path | None) -> Files:
    """The record's files as they are now."""
    if folder is None:
        return {}
    own = tables_in(folder).get("released")
    return read_files(folder, [own.name if own else RELEASED, f"{DETAILS}/{STUDENTS}", HISTORY, ACCOUNTS, MARKS])


@contextmanager
def recording(folder: Path, record: Record, earlier: Files) -> Iterator[None]:
    """Write the record in place of the `earlier` one, and put that back if the block fails.

    It comes first so that, if the process is killed, no student can have a grade that is not on record.
    """
    unnamed = pl.col("assignment").replace(UNNAMED, None)  # so that the assignment can still be given a name
    plainly = unlike_thousands(pl.col("grade").cast(pl.String))
    given = record.given.sort(STUDENT).with_columns(unnamed)
    with locked(folder):
        tables = {
            RELEASED: record.work.sort(SUBMISSION).with_columns(unnamed, plainly),
            f"{DETAILS}/{STUDENTS}": given if given["factor"].count() else given.drop(FACTOR),
            **{
                name: rows.sort(SUBMISSION, maintain_order=True).with_columns(unnamed)
                for name, rows in record.accounts.items()
                if rows.height or earlier.get(name)
            },
        }
        if record.events.height:
            tables[HISTORY] = _history(folder, record)
        written = _set_aside(folder, record.work.columns, earlier) | {
            name: as_csv(rows, marks=name == HISTORY) for name, rows in tables.items()
        }
        (transaction := Transaction(folder, earlier, written).upgrading()).commit()
        try:
            yield
        except BaseException:
            transaction.reversed().commit()
            raise


def read_history(folder: Path, given: pl.DataFrame) -> pl.DataFrame:
    """Every event, as text. Grades that were `given` before there was a history begin it, undated."""
    if not (path := folder / HISTORY).exists():
        past = given.unpivot(["grade", "reviewing"], index=STUDENT, variable_name="part", value_name="now")
        past = past.drop_nulls("now").with_columns(why=pl.lit("released"))
        return pl.concat([pl.DataFrame(schema=_EVENT), past], how="diagonal_relaxed").cast(pl.String)
    if (events := read_back(path)).columns != _EVENT:
        raise PeerageError(f"{path}, row 1: the header must be {', '.join(_EVENT)}. Restore it.")
    return events


def _history(folder: Path, record: Record) -> pl.DataFrame:
    """With the record's events at its end."""
    past = read_history(folder, record.earlier)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    events = record.events.with_columns(time=pl.lit(now)).select(_EVENT).sort(*STUDENT, "part")
    return pl.concat([past, events], how="diagonal_relaxed").select(_EVENT)


def _set_aside(folder: Path, header: list[str], earlier: Files) -> dict[str, bytes | None]:
    """A `released` table that the instructor laid out may hold more than grades, so it is moved away whole."""
    own = tables_in(folder).get("released")
    if not own or (own.name == RELEASED and read_head(own)[:1] in ([header], [_FORMAT_1])):
        return {}
    if (folder / (place := f"{DETAILS}/original{own.suffix}")).exists():
        raise PeerageError(f"{own} is to be kept as {folder / place}, which exists. Move that file away.")
    return {place: earlier.get(own.name), own.name: None}
