"""The experiments of the ReSAN paper and of Hu, Song and Gehringer. See docs/reproduction.md."""

from collections.abc import Callable
from functools import partial

from . import ablation, courses, initial_input, sweeps
from .base import Setup, Study

STUDIES: dict[str, Callable[[Setup], Study]] = {
    **{name: partial(sweeps.run, sweep) for name, sweep in sweeps.SWEEPS.items()},
    "heads": courses.heads,
    "ablation": ablation.run,
    "accuracy": courses.accuracy,
    "fixed-points": initial_input.fixed_points,
    "initial-input": initial_input.run,
}
OF_ONE_METHOD = ("heads", "fixed-points")  # they compare none, so one's own have no place in them
ON_A_COURSE = ("heads", "ablation", "accuracy", "initial-input")
