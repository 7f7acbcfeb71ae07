"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ..course.errors import PeerageError

_METHODS = (
    "auto (the default), mean, median, hamer, lauw, peerrank, pg1, vancouver, rankwithta, gcn-soan, resan or "
    "resan-pretrained."
)
_LAYOUTS = "long, criteria, grader-rows, submission-rows, blocks, name-last, name-first or file-name."

SourceArgument = Annotated[Path, typer.Argument(metavar="SOURCE", help="A course folder, a table or an export.")]
SetOption = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")]
AuthorsOption = Annotated[Path | None, typer.Option("--authors", metavar="FILE", help="Who wrote each submission.")]
RelationsOption = Annotated[Path | None, typer.Option("--relations", metavar="FILE", help="Ties between students.")]
InitialOption = Annotated[Path | None, typer.Option("--initial", metavar="FILE", help="An earlier graders.csv.")]
SeedOption = Annotated[int | None, typer.Option("--seed", metavar="N", help="Seed for anything random.")]
AssignmentsOption = Annotated[
    list[str] | None, typer.Option("--assignment", metavar="NAME", help="Only this one; may be repeated.")
]
AccuracyWeightOption = Annotated[
    float, typer.Option(metavar="SHARE", help="The part of the reviewing grade that depends on accuracy.")
]
FullAccuracyOption = Annotated[float, typer.Option(metavar="INDEX", help="The accuracy that earns all of that part.")]
JobsOption = Annotated[
    int | None, typer.Option(metavar="N", help="Worker processes.", show_default="every core, if the work is long")
]
DraftOption = Annotated[bool, typer.Option("--draft", help="Do not record the grades as released.")]
IncludeHeldOption = Annotated[bool, typer.Option("--include-held", help="Let held grades out as they are.")]

_GRADING = {
    "staff": Annotated[Path | None, typer.Option(metavar="FILE", help="Staff grades: submission, score.")],
    "authors": AuthorsOption,
    "relations": RelationsOption,
    "scale": Annotated[str | None, typer.Option(metavar="MIN:MAX", help="The range of a review's total.")],
    "staff_scale": Annotated[str | None, typer.Option(metavar="MIN:MAX", help="The range of the staff's marks.")],
    "method": Annotated[str | None, typer.Option(metavar="NAME", help=_METHODS)],
    "settings": SetOption,
    "initial": InitialOption,
    "count_self": Annotated[bool | None, typer.Option(help="Count self-ratings.")],
    "moderate": Annotated[bool | None, typer.Option(help="Move each marker's checks to the average marker's level.")],
    "seed": SeedOption,
}
_READING = {
    "columns": Annotated[
        list[str] | None, typer.Option("--column", metavar="ROLE=HEADER", help="Name a column, as in grader=Assessor.")
    ],
    "layout": Annotated[str | None, typer.Option(metavar="NAME", help=_LAYOUTS)],
    "sheet": Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet of reviews.")],
    "decimal": Annotated[str | None, typer.Option(metavar="comma|point", help="The decimal mark.")],
    "dates": Annotated[str | None, typer.Option(metavar="day-first|month-first", help="How to read 01/02/2026.")],
    "words": Annotated[list[str] | None, typer.Option("--word", metavar="WORD=SCORE", help="What an answer is worth.")],
}
Command = Callable[..., None]


def with_grading_options(command: Command) -> Command:
    """Add the options of `peerage.grade` to a command, whose `**keywords` receive them ready to pass on."""
    return _with_options(command, _GRADING | _READING)


def with_reading_options(*others: str) -> Callable[[Command], Command]:
    """Add only those that say how to read spreadsheets, and the named `others`."""
    return functools.partial(_with_options, options={name: _GRADING[name] for name in others} | _READING)


def _with_options(command: Command, options: Mapping[str, object]) -> Command:
    own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    parsers: dict[str, Callable[[Any], object]] = {
        "settings": parse_settings,
        "scale": functools.partial(_parse_scale, "--scale"),
        "staff_scale": functools.partial(_parse_scale, "--staff-scale"),
        "columns": _parse_columns,
        "words": lambda pairs: dict(_pairs(pairs, "--word takes WORD=SCORE")),
    }

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(**given | {name: parse(given[name]) for name, parse in parsers.items() if name in options})

    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in options.items()]
    vars(run)["__signature__"] = inspect.Signature([*own, *added])
    run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
    return run


def _pairs(pairs: list[str] | None, usage: str) -> Iterator[tuple[str, str]]:
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise PeerageError(f"{usage}, not {pair!r}.")
        yield name.strip(), value.strip()


def parse_settings(pairs: list[str] | None) -> dict[str, object]:
    return {name.replace("-", "_"): value for name, value in _pairs(pairs, "--set takes NAME=VALUE")}


def _parse_columns(pairs: list[str] | None) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for role, header in _pairs(pairs, "--column takes ROLE=HEADER"):
        columns.setdefault(role.lower(), []).append(header)
    return columns


def _parse_scale(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise PeerageError(f"{option} takes MIN:MAX, such as 0:100, not {text!r}.") from None
    return low, high
