"""Rerun a paper's experiment."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ..course.errors import PeerageError, counted
from ..course.tables import Remarks, rows_noted
from ..evaluation.splits import AnswerKey
from ..methods.base import Progress, silent
from ..store import LoadedCourse, Source, write_files
from ..store.config import Config, checked_seed
from ..studies import OF_ONE_METHOD, ON_A_COURSE, STUDIES
from ..studies.base import Setup, Study
from ..studies.sajjadi import holds_sajjadi, read_sajjadi
from .entrants import Methods, labelled

ALL = "all"


def study(
    name: str,
    out: str | PathLike[str] | None = None,
    *,
    course: "Source | Mapping[str, Source] | None" = None,
    methods: Methods | None = None,
    quick: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Study:
    """Run the named study, or "all", and with `out` write its tables and figures there.

    `course` is anything that `grade` takes, or a folder with the four files of Sajjadi et al.'s data. It takes the
    place of the simulated course in the studies that have one. `quick` shows that a study runs, and no more.
    `methods`, given as to `compare`, stand beside the paper's in every study that compares methods.
    """
    possible = list(STUDIES if course is None else ON_A_COURSE)
    if name != ALL and name not in possible:
        problem = f"The study {name} takes no course" if name in STUDIES else f"There is no study called {name!r}"
        raise PeerageError(f"{problem}. Choose one of: {', '.join(possible)}, {ALL}.")
    key, result, inputs = (None, Study(), []) if course is None else _read(course)
    setup = Setup(checked_seed(seed), quick, key, jobs, own=labelled(methods or (), Config()))
    for each in possible if name == ALL else [name]:
        if setup.own and each in OF_ONE_METHOD:
            result |= Study(messages=(f"The study {each} compares no methods, so yours are not in it.",))
        try:
            result |= STUDIES[each](replace(setup, progress=_prefixed(each, progress)))
        except PeerageError as error:
            if name != ALL:
                raise
            result |= Study(messages=(f"The study {each} could not run. {error}",))
    if quick:
        result |= Study(messages=("This was a quick run, so its numbers are not the study's results.",))
    if out is not None:
        write_files(out, result.files, inputs)
    return result


def _read(course: "Source | Mapping[str, Source]") -> tuple[AnswerKey, Study, list[Path]]:
    """The course, the notes on its rows, and its files."""
    if isinstance(course, str | PathLike) and holds_sajjadi(Path(course)):
        loaded = LoadedCourse(read_sajjadi(Path(course), remarks := Remarks()), remarks=remarks)
    else:
        loaded = LoadedCourse.open(course)
    key = AnswerKey(loaded).counting_self(True)  # self-ratings count in some tables, so they get no note
    notes = key.course.notes
    key.splits(0, 1, 0)  # refuses a course with nothing to score on
    rows = rows_noted(notes)
    messages = (f"Not counted as it stood: {counted(rows, 'input row')}. notes.csv gives each reason.",) if rows else ()
    return key.counting_self(False), Study({"notes": notes}, messages=key.course.messages + messages), loaded.paths


def _prefixed(name: str, progress: Progress) -> Progress:
    return lambda activity, done, total: progress(f"{name}: {activity.lower()}", done, total)
