"""Make a synthetic course."""

from os import PathLike
from pathlib import Path

from ..course.errors import PeerageError
from ..course.tables import COLUMNS
from ..simulation import Scenario, Simulated, generate
from ..store import write_tables

TRUTH = "truth"


def simulate(
    out: str | PathLike[str] | None = None, *, seed: int = 0, scenario: Scenario | None = None, **fields: object
) -> Simulated:
    """Generate a course from `scenario` (by default the ReSAN paper's class) with any of its `fields` changed.

    With `out`, also write the course there, and its true grades as `truth.csv`.
    """
    scenario = (scenario or Scenario()).with_fields(**fields)
    if out is not None:
        _refuse_course(Path(out))
    simulated = generate(scenario, seed)
    if out is not None:
        tables = simulated.tables | {TRUTH: simulated.truth}
        write_tables(Path(out), {f"{kind}.csv": frame for kind, frame in tables.items()})
    return simulated


def _refuse_course(folder: Path) -> None:
    """Real data must be neither overwritten nor mixed with simulated data."""
    held = sorted(file.name for file in folder.glob("*.*") if file.stem.lower() in {*COLUMNS, TRUTH, "peerage"})
    if held:
        raise PeerageError(f"{folder} already holds a course ({', '.join(held)}). Choose a new or empty folder.")
