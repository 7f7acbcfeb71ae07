"""Grade a course."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from ..course.scales import Scale
from ..grading.checks import CheckPlan
from ..grading.result import Result
from ..grading.run import grade_loaded, method_for
from ..methods import Method
from ..methods.base import Progress, silent
from ..report.saving import REPORT, remove_pages, write_page
from ..store import LoadedCourse, Source, write_files
from ..store.journal import Writer
from ..store.outputs import csv_writers, earlier_results, refuse_namesakes


def grade(
    source: "Source | Mapping[str, Source]",
    method: str | Method | None = None,
    *,
    out: str | PathLike[str] | None = None,
    report: bool = True,
    check_assignment: str | None = None,
    markers: Mapping[str, str | Sequence[str]] | None = None,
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
    kind: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    words: Mapping[str, float] | None = None,
    criterion_scales: Mapping[str, Scale] | None = None,
    progress: Progress = silent,
) -> Result:
    """Grade a course folder, a table of reviews, or a mapping from table names to tables.

    A table is a path, or a Polars or pandas data frame. Arguments that are left out come from the folder's
    `peerage.toml`, if it has one. With `out`, the result's tables are also written to that folder, and so is
    `report.html` unless `report` is false, which removes an earlier one.
    `method` is a name or a `Method` of your own. Bad input raises `PeerageError`, and then nothing is written.
    `check_assignment` limits the checks to one assignment, and `markers` shares them out by each marker's sections.
    The arguments from `columns` to `criterion_scales` settle what a spreadsheet leaves unclear, and the result's
    `readings` say how each table was understood.
    """
    choices: dict[str, object] = {"columns": columns, "layout": layout, "kind": kind, "sheet": sheet}
    choices |= {"decimal": decimal, "dates": dates, "words": words, "criterion_scales": criterion_scales}
    tables = {"staff": staff, "authors": authors, "relations": relations, "initial": initial}
    rules = {"count_self": count_self, "moderate": moderate, "seed": seed}
    loaded = LoadedCourse.open(source, scale=scale, staff_scale=staff_scale, **tables, **rules, **choices)
    plan = CheckPlan(check_assignment, markers or {})
    result = grade_loaded(loaded, method_for(loaded.config, method, settings), progress, plan)
    if out is not None:
        refuse_namesakes(Path(out), result.files, loaded.paths)
        pages: dict[str, Writer] = {}
        if report:
            from ..report.document import render_report  # slow to import

            title = Path(source).resolve().name if isinstance(source, str | PathLike) else ""
            pages[REPORT] = partial(write_page, render_report(result, title, progress))
        earlier = earlier_results(Path(out), {"contributions.csv": result.contributions.columns})
        write_files(out, earlier | csv_writers(result.files) | pages, loaded.paths)
        if not report:
            remove_pages([Path(out, REPORT)])
    return result
