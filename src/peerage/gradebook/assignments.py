"""Rename or remove an assignment, together with the record of what its students were given."""

from dataclasses import dataclass, replace

import polars as pl

from ..course.ballots import with_choices_as_reviews
from ..course.errors import PeerageError, counted
from ..course.remedies import Option
from ..sheets.writing import as_csv
from ..store.assignments import assignment_called, assignments_of, with_assignment_renamed, without_assignment
from ..store.snapshot import Snapshot
from ..store.transaction import Transaction, read_files
from .record import ACCOUNTS, DETAILS, HISTORY, MARKS, STUDENTS, read_back, under_todays_names

_GIVEN = f"{DETAILS}/{STUDENTS}"


@dataclass(frozen=True)
class Revision:
    """A change to a course that is ready to be made."""

    description: str
    later: Snapshot
    transaction: Transaction


def renaming(snapshot: Snapshot, name: str, now: str) -> Revision:
    name, now = assignment_called(snapshot, name), now.strip()
    later = with_assignment_renamed(snapshot, name, now)
    return Revision(f"Renamed {name} to {now}.", later, _with_record(snapshot, later, name, now))


def removal(snapshot: Snapshot, name: str, released: bool) -> Revision:
    """An assignment whose grades have gone out is removed only with `released`."""
    name = assignment_called(snapshot, name)
    if (given := grades_given(snapshot, name)) and not released:
        raise PeerageError(
            f"{name} has {counted(given, 'released grade')}. Removing it erases the record of them, and takes nothing "
            f"back from students or your gradebook. To remove it all the same, use {Option('released')}."
        )
    later = without_assignment(snapshot, name)
    tables = with_choices_as_reviews(snapshot.tables)
    held = {kind: tables[kind].rows.filter(assignment=name).drop_nulls("score") for kind in ("reviews", "staff")}
    amounts = (
        counted(held["reviews"].n_unique(["round", "grader", "submission"]), "review"),
        counted(held["staff"]["submission"].n_unique(), "staff grade"),
        counted(given, "released grade"),
    )
    return Revision(f"Removed {name}, with {', '.join(amounts)}.", later, _with_record(snapshot, later, name, None))


def grades_given(snapshot: Snapshot, name: str) -> int:
    """How many students, or else pieces of work, have a released grade in the assignment."""
    students = _rows_in(snapshot, _GIVEN).filter(assignment=name).height if (snapshot.folder / _GIVEN).exists() else 0
    return students or snapshot.tables["released"].rows.filter(assignment=name)["grade"].count()


def _with_record(earlier: Snapshot, later: Snapshot, name: str, now: str | None) -> Transaction:
    transaction, read = earlier.leading_to(later), read_files(earlier.folder, [_GIVEN, HISTORY, ACCOUNTS, MARKS])
    written = dict(read)
    for file in (file for file in read if read[file]):
        rows = _rows_in(earlier, file)
        if name in rows["assignment"]:
            rows = rows.with_columns(pl.col("assignment").replace(name, now)).drop_nulls("assignment")
            written[file] = as_csv(rows, marks=True)
    return replace(transaction, read={**transaction.read, **read}, written={**transaction.written, **written})


def _rows_in(snapshot: Snapshot, file: str) -> pl.DataFrame:
    rows = read_back(snapshot.folder / file)
    if "assignment" not in rows or any("#" in name for name in rows.columns):  # as a blank or repeated header is named
        raise PeerageError(f"{snapshot.folder / file}, row 1: this is not the header that Peerage wrote. Restore it.")
    return under_todays_names(rows, assignments_of(snapshot))
