"""`peerage train` and `peerage pretrain`."""

from pathlib import Path
from typing import Annotated

import typer

import peerage

from ..registry import name_in
from .options import NAMED_METHOD, SeedOption, SetOption, parse_settings
from .terminal import progress_bar, say

_ModelOption = Annotated[Path, typer.Option("--out", metavar="FILE.npz", help="Where to save the model.")]


def train(
    courses: Annotated[list[Path], typer.Argument(metavar="COURSE...", help="Course folders with staff grades.")],
    out: _ModelOption,
    method: Annotated[str, typer.Option(metavar=NAMED_METHOD, help="resan or resan-pretrained.")] = "resan-pretrained",
    settings: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """Save a network that has learned from your courses."""
    with progress_bar() as progress:
        changed = parse_settings(settings)
        peerage.train(*courses, out=out, method=method, settings=changed, seed=seed or 0, progress=progress)
    say(f"Saved. Grade with it by adding: --method {name_in(method)} --set model={out}")


def pretrain(
    out: _ModelOption,
    steps: Annotated[int | None, typer.Option(metavar="N", help="As for the shipped weights if not given.")] = None,
    seed: SeedOption = None,
) -> None:
    """Rebuild resan-pretrained from simulated courses. Run it again to resume."""
    with progress_bar() as progress:
        peerage.pretrain(out, seed=seed or 0, progress=progress, **({} if steps is None else {"steps": steps}))
    say(f"Saved. Grade with it by adding: --method resan-pretrained --set model={out}")
