"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import peerage

from ..course.errors import PeerageError
from ..course.remedies import EVERY_CRITERION
from ..registry import DEFAULT, METHODS, plugins, settings_from

_METHODS = f"One of {', '.join(METHODS)}. The default is {DEFAULT}."
NAMED_METHOD = "NAME[:SETTING=VALUE,...]"
_LAYOUTS = (
    "long, criteria, grader-rows, submission-rows, blocks, name-last, name-first, file-name, file-rater, ranked-list "
    "or pairs."
)
_ACCURACY_WEIGHT = "The part of the reviewing grade that depends on accuracy and usefulness."
_FULL_ACCURACY = "The accuracy at which nothing is taken off for it."

SourceArgument = Annotated[Path, typer.Argument(metavar="SOURCE", help="A course folder, a table or an export.")]
SetOption = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")]
SeedOption = Annotated[int | None, typer.Option("--seed", metavar="N", help="Seed for anything random.")]
JobsOption = Annotated[
    int | None, typer.Option(metavar="N", help="Worker processes.", show_default="every core, if the work is long")
]
SmallestGroupOption = Annotated[
    int, typer.Option(metavar="N", help="Withhold reviews that fewer people could have written.")
]
DraftOption = Annotated[bool, typer.Option("--draft", help="Do not record the grades as released.")]

GRADING = {
    "staff": Annotated[Path | None, typer.Option(metavar="FILE", help="Staff grades: submission, score.")],
    "authors": Annotated[Path | None, typer.Option(metavar="FILE", help="Who wrote each submission.")],
    "relations": Annotated[Path | None, typer.Option(metavar="FILE", help="Ties between students.")],
    "scale": Annotated[str | None, typer.Option(metavar="MIN:MAX", help="The range of a review's total.")],
    "staff_scale": Annotated[str | None, typer.Option(metavar="MIN:MAX", help="The range of the staff's marks.")],
    "method": Annotated[str | None, typer.Option(metavar=NAMED_METHOD, help=_METHODS)],
    "settings": SetOption,
    "initial": Annotated[Path | None, typer.Option(metavar="FILE", help="An earlier graders.csv.")],
    "count_self": Annotated[bool | None, typer.Option(help="Count self-ratings.")],
    "moderate": Annotated[bool | None, typer.Option(help="Move each marker's checks to the average marker's level.")],
    "seed": SeedOption,
}
READING = {
    "columns": Annotated[
        list[str] | None, typer.Option("--column", metavar="ROLE=HEADER", help="Name a column, as in grader=Assessor.")
    ],
    "layout": Annotated[str | None, typer.Option(metavar="NAME", help=_LAYOUTS)],
    "kind": Annotated[str | None, typer.Option(metavar="KIND", help="scores, contribution, ranks or comparisons.")],
    "sheet": Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet of reviews.")],
    "decimal": Annotated[str | None, typer.Option(metavar="comma|point", help="The decimal mark.")],
    "dates": Annotated[str | None, typer.Option(metavar="day-first|month-first", help="How to read 01/02/2026.")],
    "words": Annotated[list[str] | None, typer.Option("--word", metavar="WORD=SCORE", help="What an answer is worth.")],
    "criterion_scales": Annotated[
        list[str] | None,
        typer.Option("--criterion-scale", metavar="[NAME=]MIN:MAX", help="The range of one criterion, or of each."),
    ],
}
RELEASING = {
    "assignments": Annotated[
        list[str] | None, typer.Option("--assignment", metavar="NAME", help="Only this one; may be repeated.")
    ],
    "include_held": Annotated[bool | None, typer.Option("--include-held", help="Let held grades out as they are.")],
    "accuracy_weight": Annotated[
        float | None, typer.Option(metavar="SHARE", help=_ACCURACY_WEIGHT, show_default="0.5")
    ],
    "full_accuracy": Annotated[float | None, typer.Option(metavar="INDEX", help=_FULL_ACCURACY, show_default="60")],
}
Command = Callable[..., None]


class ListingPlugins(TyperCommand):
    """A command whose help, if it takes a method, ends with those of other packages. Only help looks for them."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if any("--method" in each.opts for each in self.params) and (offered := plugins()):
            self.epilog = f"Methods from other packages: {', '.join(offered)}."
        super().format_epilog(ctx, formatter)


def grading(*names: str) -> dict[str, object]:
    """Only these of the options of `peerage.grade`."""
    return {name: GRADING[name] for name in names}


def passing_on(*groups: Mapping[str, object]) -> Callable[[Command], Command]:
    """Give a command these options. Its `**keywords` receive those that were used, as the library takes them."""
    options = {name: kind for group in groups for name, kind in group.items()}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            used = {name: value for name in options if (value := given.pop(name)) is not None}
            command(**given, **_as_keywords(used))

        own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in options.items()]
        vars(run)["__signature__"] = inspect.Signature([*own, *added])
        run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
        return run

    return decorate


def _as_keywords(used: dict[str, Any]) -> dict[str, Any]:
    parsers: dict[str, Callable[[Any], object]] = {
        "settings": parse_settings,
        "scale": functools.partial(_parse_scale, "--scale"),
        "staff_scale": functools.partial(_parse_scale, "--staff-scale"),
        "criterion_scales": _parse_criterion_scales,
        "columns": _parse_columns,
        "words": lambda pairs: dict(_pairs(pairs, "--word takes WORD=SCORE", str.rpartition)),
    }
    if credit := {name: used.pop(name) for name in ("accuracy_weight", "full_accuracy") if name in used}:
        used["credit"] = peerage.ReviewCredit(**credit)
    return used | {name: parse(used[name]) for name, parse in parsers.items() if name in used}


def _pairs(
    pairs: list[str] | None, usage: str, split: Callable[[str, str], tuple[str, str, str]] = str.partition
) -> Iterator[tuple[str, str]]:
    for pair in pairs or []:
        name, equals, value = split(pair, "=")
        if not equals:
            raise PeerageError(f"{usage}, not {pair!r}.")
        yield name.strip(), value.strip()


def parse_settings(pairs: list[str] | None) -> dict[str, object]:
    return dict(settings_from(_pairs(pairs, "--set takes NAME=VALUE")))


def _parse_columns(pairs: list[str] | None) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for role, header in _pairs(pairs, "--column takes ROLE=HEADER"):
        columns.setdefault(role.lower(), []).append(header)
    return columns


def _parse_criterion_scales(pairs: list[str]) -> dict[str, tuple[float, float]]:
    parts = (pair.rpartition("=") for pair in pairs)
    return {name.strip() or EVERY_CRITERION: _parse_scale("--criterion-scale", scale) for name, _, scale in parts}


def _parse_scale(option: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise PeerageError(f"{option} takes MIN:MAX, such as 0:100, not {text!r}.") from None
    return low, high
