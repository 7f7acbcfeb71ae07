"""Grade a generated example."""

from os import PathLike
from pathlib import Path

from ..grading.result import Result
from ..simulation import TRUTH
from ..simulation.demo import demo_tables
from .grade import grade
from .simulate import refuse_course, write_course


def demo(out: str | PathLike[str] = "peerage-demo") -> Result:
    """Grade the example course in `out/course`, generating it unless it is there, into `out/results`."""
    folder = Path(out, "course")
    if not (folder / f"{TRUTH}.csv").exists():
        refuse_course(folder)
        write_course(folder, demo_tables())
    return grade(folder, out=Path(out, "results"))
