"""Grade a course."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from .. import methods
from ..course.build import build_course
from ..course.model import Course
from ..course.scales import Scale
from ..course.tables import Remarks, Table
from ..grading.result import Result
from ..grading.tables import tabulate
from ..methods import Context, History, Method
from ..methods.base import Progress, silent
from ..methods.checking import checked_fit
from ..report.saving import REPORT, remove_pages, write_page
from ..store import Source, Sources, write_files
from ..store.writing import Writer, refuse_namesakes, write_csv
from .arguments import checked_scale, checked_seed


def grade(
    source: "Source | Mapping[str, Source]",
    method: str | Method | None = None,
    *,
    out: str | PathLike[str] | None = None,
    report: bool = True,
    settings: Mapping[str, object] | None = None,
    staff: "Source | None" = None,
    authors: "Source | None" = None,
    relations: "Source | None" = None,
    initial: "Source | None" = None,
    scale: Scale | None = None,
    staff_scale: Scale | None = None,
    count_self: bool | None = None,
    moderate: bool | None = None,
    seed: int | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    layout: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    words: Mapping[str, float] | None = None,
    progress: Progress = silent,
) -> Result:
    """Grade a course folder, a table of reviews, or a mapping from table names to tables.

    A table is a path, or a Polars or pandas data frame. Arguments that are left out come from the folder's
    `peerage.toml`, if it has one. With `out`, the result's tables are also written to that folder, and so is
    `report.html` unless `report` is false, which removes an earlier one.
    `method` is a name or a `Method` of your own. Bad input raises `PeerageError`, and then nothing is written.
    The arguments from `columns` to `words` settle what a spreadsheet leaves unclear, and the result's `readings`
    say how each table was understood.
    """
    choices = {"columns": columns, "layout": layout, "sheet": sheet, "decimal": decimal, "dates": dates, "words": words}
    sources = Sources.find(source, choices, staff=staff, authors=authors, relations=relations, initial=initial)
    config = sources.config
    stored = config.method or methods.DEFAULT
    name = methods.name_of(method or stored)
    kept = config.settings if name == stored.lower() and not isinstance(method, Method) else {}
    grader = methods.create(method or stored, {**kept, **(settings or {})})
    seed, scale = checked_seed(config.seed if seed is None else seed), checked_scale(scale)

    on_input, remarks = Remarks(), Remarks()
    tables, count_self = sources.read(on_input), config.count_self if count_self is None else count_self
    staff_scale, moderate = checked_scale(staff_scale), config.moderate if moderate is None else moderate
    course = build_course(
        tables, scale=scale, staff_scale=staff_scale, count_self=count_self, moderate=moderate, remarks=on_input
    )
    history = _history(tables["initial"], course, remarks) if "initial" in tables else None
    estimate = checked_fit(grader, course, Context(seed, history, progress))
    result = tabulate(course, estimate, name, msgspec.structs.asdict(grader), remarks)
    result = replace(result, readings=tuple(on_input.readings))
    if out is not None:
        refuse_namesakes(Path(out), result.files, sources.paths)
        writers: dict[str, Writer] = {file: partial(write_csv, table) for file, table in result.files.items()}
        if report:
            from ..evaluation.splits import AnswerKey
            from ..evaluation.trust import measure_trust
            from ..report.document import render_report

            trust = measure_trust(AnswerKey(tables, scale, count_self, staff_scale=staff_scale), grader, seed, progress)
            title = Path(source).resolve().name if isinstance(source, str | PathLike) else ""
            writers[REPORT] = partial(write_page, render_report(result, trust, title))
        write_files(out, writers, sources.paths)
        if not report:
            remove_pages([Path(out, REPORT)])
    return result


def _history(initial: Table, course: Course, remarks: Remarks) -> History:
    """Each grader's last row in the `--initial` table."""
    for column in ("reputation", "reviews"):
        initial.refuse(initial.rows.filter(pl.col(column) < 0), f"`{column}` cannot be negative.", column)
    known = pl.col("grader").is_in(course.people.implode())
    remarks.note(initial, initial.rows.filter(~known), "this grader is not in the course")
    last = pl.col("grader").is_last_distinct()
    remarks.note(initial, initial.rows.filter(known, ~last), "a later row for this grader counts")
    if not initial.rows.select(known.any()).item():
        remarks.say(f"No grader in {initial.file} is in this course, so everyone starts neutral.")
    rows = course.people.to_frame("grader").join(
        initial.rows.filter(last), on="grader", how="left", maintain_order="left"
    )
    return History(*(np.array(rows[column]) for column in ("reputation", "bias", "reviews")))
