"""Record grades as given to students, so that later data never changes them unnoticed."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import polars as pl

from ..gradebook.book import Release, Standing, require_folder
from ..gradebook.students import ReviewCredit
from ..store import Source


def student_grades(
    source: "Source | Mapping[str, Source]", *, credit: ReviewCredit | None = None, **options: Any
) -> pl.DataFrame:
    """Each student's grades for work and reviewing, as they stand, held or not. `options` are those of `grade`."""
    return Standing.of(source, None, credit, False, True, options).students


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
    require_folder(source, "")
    standing = Standing.of(source, assignments, credit, update, include_held, options)
    rows = standing.students.filter(pl.col("assignment").is_in(standing.assignments), ~pl.col("left"))
    if not dry_run:
        with standing.recording(rows):
            pass
    return standing.summary(rows, recorded=not dry_run)
