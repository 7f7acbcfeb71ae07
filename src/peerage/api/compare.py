"""Compare methods on one course or several."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from ..course.errors import PeerageError
from ..course.remedies import Option
from ..course.scales import Scale
from ..course.tables import COLUMNS, Remarks
from ..evaluation.across import across
from ..evaluation.comparison import TABLES_ACROSS, Comparison, compare_methods
from ..evaluation.split_table import read_splits
from ..evaluation.trials import Plan
from ..evaluation.truth import FILE
from ..methods.base import Progress, silent
from ..simulation import Simulated
from ..store import LoadedCourse, Source, write_files
from ..store.config import only_choices
from ..store.loaded import course_folder
from ..store.outputs import csv_writers, earlier_results, refuse_namesakes
from .entrants import Methods, entrants_of, stored_settings

OneCourse: TypeAlias = "Source | Mapping[str, Source] | Simulated"


def compare(
    source: "OneCourse | Sequence[OneCourse] | Mapping[str, OneCourse]",
    methods: Methods | None = None,
    *,
    out: str | PathLike[str] | None = None,
    shown: float | None = None,
    splits: "int | Source" = 8,
    truth: "bool | Source | None" = None,
    staff: "Source | None" = None,
    authors: "Source | None" = None,
    relations: "Source | None" = None,
    scale: Scale | None = None,
    staff_scale: Scale | None = None,
    count_self: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **reading: object,
) -> Comparison:
    """Score methods on the same splits of the staff's grades, in one course or in each of a list or dict of them.

    `splits` is how many to draw, each showing the share `shown` (0.2), or a table of what each shows. A simulated
    course shows 0.8 and is scored on the true grades of all other work, unless `truth` is False. `truth` may also be
    a table of those grades.

    A method is a name, a name with settings such as "resan:heads=2,per=assignment", or a `Method` of your own; in a
    mapping, the keys label them. The default is every installed method. The plain mean and the mean plus the staff's
    offset are always there. `jobs` is joblib's number of workers, and the other arguments are those of `grade`.
    """
    several, remarks = _several(source), Remarks()
    tables = {"staff": staff, "authors": authors, "relations": relations}
    use_truth, own_truth = (truth, None) if isinstance(truth, bool | None) else (True, truth)
    if several and (given := [kind for kind, table in (tables | {"truth": own_truth}).items() if table is not None]):
        raise PeerageError(f"{Option(given[0])} belongs to one course. Put that table among each course's own.")
    if shown is not None and not isinstance(splits, Real):
        raise PeerageError(f"A table of splits says what is shown, so leave out {Option('shown')}.")
    wanted: Any = splits if isinstance(splits, int | Real) else read_splits(splits, remarks)
    plan = Plan(shown, wanted, seed, use_truth, bool(several))
    rules = {"scale": scale, "staff_scale": staff_scale, "count_self": count_self, "seed": seed}
    options: dict[str, Any] = {**rules, **tables, **only_choices(reading)}
    methods = list(methods) if isinstance(methods, Iterator) else methods
    inputs: list[Path] = []

    def compare_one(name: str, course: Any, progress: Progress) -> Comparison:
        loaded = LoadedCourse.open(course.tables if isinstance(course, Simulated) else course, **options)
        inputs.extend(loaded.paths)
        entrants = entrants_of(methods, loaded.config)
        trial = plan.trial(name, loaded, _truth_of(course) if own_truth is None else own_truth)
        for message in stored_settings(entrants, loaded.config):
            trial.remarks.say(message)
        return compare_methods(trial, entrants, jobs, progress)

    comparison = across(several, compare_one, progress) if several else compare_one(_name(source), source, progress)
    comparison = replace(comparison, notes=pl.concat([comparison.notes, remarks.notes], how="diagonal"))
    if out is not None:
        _write(comparison.files, Path(out), inputs, splits)
    return comparison


def _several(source: object) -> dict[str, Any] | None:
    """The courses by name, or None for a single one. A dict that has the name of a table is one course."""
    if isinstance(source, list | tuple):
        short = [_name(each) for each in source]
        named = [
            (str(each) if short.count(name) > 1 else name) if name else f"course {number}"
            for number, (name, each) in enumerate(zip(short, source, strict=True), 1)
        ]
        courses = list(zip(named, source, strict=True))
    elif isinstance(source, Mapping) and source and source.keys().isdisjoint(COLUMNS):
        courses = [(str(name), each) for name, each in source.items()]
    else:
        return None
    if not courses:
        raise PeerageError("There is no course to compare methods on. Give at least one.")
    places = Counter(Path(each).resolve() for _, each in courses if isinstance(each, str | PathLike))
    for repeated, count in (places + Counter(name for name, _ in courses)).most_common(1):
        if count > 1:
            raise PeerageError(f"The course {repeated} is given twice, and would count twice. Give it once.")
    return dict(courses)


def _name(source: object) -> str:
    """A folder's name, or a file's without its ending."""
    if not isinstance(source, str | PathLike):
        return ""
    path = Path(source).absolute()
    return path.name if path.is_dir() else path.stem


def _truth_of(source: object) -> pl.DataFrame | Path | None:
    if isinstance(source, Simulated):
        return source.truth
    return folder / FILE if (folder := course_folder(source)) and (folder / FILE).is_file() else None


def _write(files: dict[str, pl.DataFrame], out: Path, inputs: list[Path], splits: object) -> None:
    """A table of splits that lies where this run's would go is left as it is."""
    refuse_namesakes(out, files, inputs)
    if isinstance(splits, str | PathLike):
        inputs = [*inputs, Path(splits)]
        if Path(splits).resolve() == (out / "splits.csv").resolve():
            del files["splits.csv"]
    earlier = earlier_results(out, {f"{name}.csv": columns for name, columns in TABLES_ACROSS.items()})
    write_files(out, earlier | csv_writers(files), inputs)
