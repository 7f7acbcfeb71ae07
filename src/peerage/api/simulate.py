"""Make a synthetic course."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from ..course.tables import COLUMNS
from ..simulation import TRUTH, Scenario, Simulated, generate, usual_scenario
from ..store import config, write_files
from ..store.outputs import csv_writers


def simulate(
    out: str | PathLike[str] | None = None, *, seed: int = 0, scenario: Scenario | None = None, **fields: object
) -> Simulated:
    """Generate a course from `scenario` (by default the ReSAN paper's class) with any of its `fields` changed.

    With `out`, also write the course there, and its true grades as `truth.csv`.
    """
    scenario = (scenario or usual_scenario(fields.get("kind"))).with_fields(**fields)
    if out is not None:
        refuse_course(Path(out))
    simulated = generate(scenario, seed)
    if out is not None:
        write_course(Path(out), simulated.tables | {TRUTH: simulated.truth})
    return simulated


def write_course(folder: Path, tables: Mapping[str, pl.DataFrame]) -> None:
    writers = csv_writers({f"{kind}.csv": frame for kind, frame in tables.items()})
    write_files(folder, {**writers, config.FILE: lambda file: file.write(config.FORMAT_LINE.encode())})


def refuse_course(folder: Path) -> None:
    """Real data must be neither overwritten nor mixed with simulated data."""
    held = sorted(file.name for file in folder.glob("*.*") if file.stem.lower() in {*COLUMNS, TRUTH, "peerage"})
    if held:
        raise PeerageError(f"{folder} already holds a course ({', '.join(held)}). Choose a new or empty folder.")
