"""`peerage grade` and `peerage demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import peerage

from .options import GRADING, READING, SourceArgument, passing_on
from .terminal import progress_bar, say


@passing_on(GRADING, READING)
def grade(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the results.")],
    report: Annotated[bool, typer.Option(help="Write report.html beside the tables.")] = True,
    check_assignment: Annotated[
        str | None, typer.Option(metavar="NAME", help="List only this assignment's work to check.")
    ] = None,
    markers: Annotated[
        list[str] | None,
        typer.Option("--marker", metavar="NAME[=SECTIONS]", help="Share out the checks, as in Ann=A,B; repeat it."),
    ] = None,
    **grading: Any,
) -> None:
    """Grade a course, and say what to check next."""
    from .summary import print_summary

    grading |= {"check_assignment": check_assignment, "markers": _parse_markers(markers or [])}
    with progress_bar() as progress:
        result = peerage.grade(source, out=out, report=report, progress=progress, **grading)
    print_summary(result, out, report)


def _parse_markers(entries: list[str]) -> dict[str, list[str]]:
    markers: dict[str, list[str]] = {}
    for name, _, sections in (entry.partition("=") for entry in entries):
        markers.setdefault(name.strip(), []).extend(filter(None, map(str.strip, sections.split(","))))
    return markers


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to put the example.")] = Path("peerage-demo"),
) -> None:
    """Grade a generated example course."""
    from .summary import print_summary

    print_summary(peerage.demo(out), out / "results")
    say(f"The example course is in {out / 'course'}. Lay out your own like it.")
    say(f"To try it in the app, run: peerage serve {out / 'course'}")
