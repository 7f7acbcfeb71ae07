"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..course.errors import PeerageError

SourceArgument = Annotated[Path, typer.Argument(metavar="SOURCE", help="A course folder or a table of reviews.")]
MethodOption = Annotated[str | None, typer.Option("--method", metavar="NAME", help="How to grade; see the manual.")]
SetOption = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")]
StaffOption = Annotated[Path | None, typer.Option("--staff", metavar="FILE", help="Staff grades.")]
AuthorsOption = Annotated[Path | None, typer.Option("--authors", metavar="FILE", help="Who wrote each submission.")]
RelationsOption = Annotated[Path | None, typer.Option("--relations", metavar="FILE", help="Ties between students.")]
InitialOption = Annotated[Path | None, typer.Option("--initial", metavar="FILE", help="An earlier graders.csv.")]
ScaleOption = Annotated[str | None, typer.Option("--scale", metavar="MIN:MAX", help="The range of a review's total.")]
CountSelfOption = Annotated[bool | None, typer.Option("--count-self/--no-count-self", help="Count self-ratings.")]
SeedOption = Annotated[int | None, typer.Option("--seed", metavar="N", help="Seed for anything random.")]

_GRADING = {
    "staff": StaffOption,
    "authors": AuthorsOption,
    "relations": RelationsOption,
    "scale": ScaleOption,
    "method": MethodOption,
    "settings": SetOption,
    "initial": InitialOption,
    "count_self": CountSelfOption,
    "seed": SeedOption,
}


def with_grading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `peerage.grade` to a command, whose `**keywords` receive them ready to pass on."""

    @functools.wraps(command)
    def run(settings: list[str] | None, scale: str | None, **others: Any) -> None:
        command(settings=parse_settings(settings), scale=parse_scale(scale), **others)

    own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in _GRADING.items()]
    vars(run)["__signature__"] = inspect.Signature([*own, *added])
    run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
    return run


def parse_settings(pairs: list[str] | None) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise PeerageError(f"--set takes NAME=VALUE, not {pair!r}.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def parse_scale(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise PeerageError(f"--scale takes MIN:MAX, such as 0:100, not {text!r}.") from None
    return low, high
