"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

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
