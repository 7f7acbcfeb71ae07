"""Record grades as given to students, so that later data never changes them unnoticed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.remedies import Option
from ..course.roster import student_ids
from ..gradebook.book import Gradebook, Release
from ..gradebook.changes import TOLERANCE, Choice
from ..gradebook.credit import ReviewCredit
from ..gradebook.record import record_in
from ..gradebook.releasing import release_grades, update_grades, withdraw_grades
from ..store import Source
from ..store.loaded import course_folder
from .grade import grade


def open_gradebook(
    source: "Source | Mapping[str, Source]",
    assignments: Sequence[str] | str | None,
    credit: ReviewCredit | None,
    include_held: bool,
    /,
    **options: Any,
) -> Gradebook:
    """Grade with these `options`, beside the record as it was beforehand."""
    record = record_in(course_folder(source))
    return Gradebook.of(grade(source, **options), record, assignments, credit, include_held)


def require_folder(source: object, otherwise: str = "") -> None:
    if course_folder(source) is None:
        name = source if isinstance(source, str | PathLike) else "The source"
        raise PeerageError(
            f"{name} is not a course folder, so there is nowhere to record the grades that students are given. "
            f"Make one with `peerage import`{otherwise}."
        )


def student_grades(
    source: "Source | Mapping[str, Source]", *, credit: ReviewCredit | None = None, **options: Any
) -> pl.DataFrame:
    """Each student's grades for work and reviewing, as they stand, held or not. `options` are those of `grade`."""
    return open_gradebook(source, None, credit, True, **options).students


def release(
    source: str | PathLike[str],
    assignments: Sequence[str] | str | None = None,
    *,
    update: bool = False,
    withdraw: bool = False,
    students: Sequence[str] | str | None = None,
    only: str | None = None,
    tolerance: float = TOLERANCE,
    reason: str | None = None,
    dry_run: bool = False,
    include_held: bool = False,
    credit: ReviewCredit | None = None,
    **options: Any,
) -> Release:
    """Record in the course folder the grades of these assignments, or of all. `options` are those of `grade`.

    Grades that were released before stand. `update` replaces those that today's data move by `tolerance` percent of
    full marks or more, and `withdraw` takes them off the record. Either can be limited to some `students`, or `only`
    to work or reviewing. The history keeps the `reason`. `dry_run` writes nothing.
    Held grades are left out and listed, unless `include_held` lets them out.
    """
    require_folder(source)
    if update and withdraw:
        raise PeerageError(f"Choose one of {Option('update')} and {Option('withdraw')}.")
    if (students is not None or only) and not (update or withdraw):
        raise PeerageError(
            f"{Option('students')} and {Option('only')} go with {Option('update')} or {Option('withdraw')}."
        )
    if withdraw and not assignments:
        raise PeerageError(f"Say whose grades to withdraw with {Option('assignments')}.")
    book = open_gradebook(source, assignments, credit, include_held, **options)
    book = replace(book, tolerance=tolerance, reason=reason)
    if not (update or withdraw):
        return release_grades(book, book.enrolled, dry_run)
    choice = Choice(None if students is None else _named(book, students), only)
    return (update_grades if update else withdraw_grades)(book, choice, dry_run)


def _named(book: Gradebook, students: Sequence[str] | str) -> list[str]:
    """The students' own ids, however they were spelled."""
    given = pl.Series([students] if isinstance(students, str) else list(students), dtype=pl.String)
    own = student_ids(book.result.course, given).fill_null(given)
    if len(unknown := given.filter(~own.is_in(pl.concat([book.students["student"], book.given["student"]]).implode()))):
        raise PeerageError(f"The course has no student {listed(unknown, len(unknown))}.")
    return own.to_list()
