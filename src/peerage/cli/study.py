"""`peerage study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import peerage

from .options import NAMED_METHOD, JobsOption
from .terminal import progress_bar, say, say_each

_NAMES = (
    "ReSAN: graders, bias, distribution, reliability, collusion, heads, ablation, accuracy. "
    "Hu et al.: fixed-points, initial-input. Or all."
)


def study(
    name: Annotated[str, Argument(metavar="NAME", help=_NAMES)],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the tables and figures.")],
    course: Annotated[
        Path | None, Option(metavar="SOURCE", help="A course, or Sajjadi et al.'s files.", show_default="simulated")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar=NAMED_METHOD, help="A method to set beside the paper's; repeat for more.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A small run that only shows that the study works.")] = False,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same results.")] = 0,
    jobs: JobsOption = None,
) -> None:
    """Rerun a paper's experiment, with tables and figures."""
    with progress_bar() as progress:
        result = peerage.study(
            name, out, course=course, methods=method, quick=quick, seed=seed, jobs=jobs, progress=progress
        )
    say_each(result.messages)
    say(f"The results are in {out}: {', '.join(result.files)}.")
