"""Grade a generated example."""

from os import PathLike
from pathlib import Path

from ..course.errors import PeerageError
from ..course.result import Result
from ..formats import write_tables
from ..simulation import DEMO, generate
from .grade import grade

_MARKER = "truth.csv"  # only a generated course has its true grades


def demo(out: str | PathLike[str] = "peerage-demo", *, seed: int = 0) -> Result:
    """Write an example course to `out/course`, and its results to `out/results`."""
    folder = Path(out, "course")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise PeerageError(f"{folder} holds files that are not the demo's. Choose another folder with --out.")
    course = generate(DEMO, seed)
    write_tables(folder, {f"{kind}.csv": table for kind, table in course.tables.items()} | {_MARKER: course.truth})
    return grade(folder, out=Path(out, "results"), seed=seed)
