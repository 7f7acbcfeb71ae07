"""Explain one grade."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ..course.errors import PeerageError
from ..gradebook.book import Gradebook
from ..gradebook.factors import explain_factors
from ..grading.explanation import Explanation, explain_grade
from ..grading.groups import SMALLEST_GROUP
from ..grading.result import Result
from ..report.saving import write_page
from ..store import Source, write_files
from .grade import grade


def explain(
    source: "Result | Source | Mapping[str, Source]",
    submission: str,
    assignment: str | None = None,
    *,
    out: str | PathLike[str] | None = None,
    smallest_group: int = SMALLEST_GROUP,
    **options: Any,
) -> Explanation:
    """The plain mean, then named adjustments that add up exactly to the grade, and any factors and amendments.

    `source` is a result, or else anything that `grade` takes, with the same `options`. The folder `out` gets a sheet
    for each author, which names no reviewer, and withholds what `feedback` does with the same `smallest_group`.
    """
    result = source if isinstance(source, Result) else grade(source, **options)
    why = explain_grade(result, submission, assignment)
    book = Gradebook.of(result, {}, why.assignment, None, include_held=True)
    authors = book.chosen.filter(submission=why.submission)
    amended = authors.filter(pl.col("amendments").is_not_null() | (pl.col("source") == "override"))
    amended = amended.select("student", "name", "grade", pl.col("amendments").fill_null("set by an override"))
    sheets = () if out is None else _write_sheets(replace(book, include_held=False), why, Path(out), smallest_group)
    return replace(why, amendments=amended, factors=explain_factors(authors), sheets=sheets)


def _write_sheets(book: Gradebook, why: Explanation, out: Path, smallest_group: int) -> tuple[Path, ...]:
    from ..report.appeal import appeal_sheets  # slow to import

    authors = book.chosen.filter(submission=why.submission).drop_nulls("student")
    if authors.is_empty():
        raise PeerageError(f"{why.submission} gives no student their grade. Say whose it is in the authors table.")
    sheets = appeal_sheets(book, authors, smallest_group)
    write_files(out, {each.file: partial(write_page, each.page()) for each in sheets}, book.result.loaded.paths)
    return tuple(out / each.file for each in sheets)
