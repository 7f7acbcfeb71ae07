"""Record grades as given to students, so that later data never changes them unnoticed."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import polars as pl

from ..course.errors import PeerageError
from ..gradebook.book import Gradebook, Release
from ..gradebook.record import record_in
from ..gradebook.students import ReviewCredit
from ..store import Source
from ..store.loaded import course_folder
from .grade import grade


def open_gradebook(
    source: "Source | Mapping[str, Source]",
    assignments: Sequence[str] | str | None,
    credit: ReviewCredit | None,
    include_held: bool,
    update: bool = False,
    /,
    **options: Any,
) -> Gradebook:
    """Grade with these `options`, beside the record as it was beforehand."""
    record = record_in(course_folder(source))
    return Gradebook.of(grade(source, **options), record, assignments, credit, include_held, update)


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
    dry_run: bool = False,
    include_held: bool = False,
    credit: ReviewCredit | None = None,
    **options: Any,
) -> Release:
    """Record in the course folder the grades of these assignments, or of all. `options` are those of `grade`.

    Grades that were released before stand, unless `update` replaces them with today's. `dry_run` writes nothing.
    Held grades are left out and listed, unless `include_held` lets them out.
    """
    require_folder(source)
    book = open_gradebook(source, assignments, credit, include_held, update, **options)
    rows = book.chosen.filter(~pl.col("left"))
    if not dry_run:
        with book.recording(rows):
            pass
    return book.summary(rows, recorded=not dry_run)
