"""Grade a generated example."""

from os import PathLike
from pathlib import Path

from ..grading.result import Result
from ..simulation import DEMO
from .grade import grade
from .simulate import TRUTH, simulate


def demo(out: str | PathLike[str] = "peerage-demo") -> Result:
    """Grade the example course in `out/course`, generating it unless it is there, into `out/results`."""
    folder = Path(out, "course")
    if not (folder / f"{TRUTH}.csv").exists():
        simulate(folder, scenario=DEMO)
    return grade(folder, out=Path(out, "results"))
