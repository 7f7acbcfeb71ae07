"""`peerage grade` and `peerage demo`."""

from pathlib import Path
from typing import Annotated

import typer

import peerage

from . import options


def grade(
    source: options.SourceArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the results.")],
    staff: options.StaffOption = None,
    authors: options.AuthorsOption = None,
    relations: options.RelationsOption = None,
    scale: options.ScaleOption = None,
    method: options.MethodOption = None,
    settings: options.SetOption = None,
    initial: options.InitialOption = None,
    count_self: options.CountSelfOption = None,
    seed: options.SeedOption = None,
    report: Annotated[bool, typer.Option(hidden=True)] = True,
) -> None:
    """Grade a course, and say what to check next."""
    from .summary import print_summary
    from .terminal import progress_bar

    with progress_bar() as progress:
        result = peerage.grade(
            source,
            method,
            out=out,
            settings=options.parse_settings(settings),
            staff=staff,
            authors=authors,
            relations=relations,
            initial=initial,
            scale=options.parse_scale(scale),
            count_self=count_self,
            seed=seed,
            progress=progress,
        )
    print_summary(result, out)


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to put the example.")] = Path("peerage-demo"),
    seed: options.SeedOption = None,
) -> None:
    """Grade a generated example course."""
    from .summary import print_summary

    print_summary(peerage.demo(out, seed=seed or 0), out / "results")
    typer.echo(f"The example course is in {out / 'course'}. Lay out your own like it.")
