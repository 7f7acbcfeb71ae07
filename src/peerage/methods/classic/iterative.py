"""What the methods that solve each task alone share: the search for a fixed point, and putting the tasks together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from ...course.arrays import Floats
from ...course.model import Course
from ..base import Context, Estimate, Method
from .panels import Panel

Step = Callable[[Floats], Floats]
Report = Callable[[float], None]  # takes the part of the work that is done
Shortcut = Callable[[Floats, Floats], Floats]  # from a state and its last change to a state nearer the end

_STEPS_BETWEEN_SHORTCUTS = 3


@dataclass(frozen=True)
class Settled:
    """Where a search ended."""

    state: Floats
    converged: bool
    iterations: int


class Iterative(Method, frozen=True):
    """Repeats a step until it moves nothing by more than `tolerance`."""

    tolerance: Annotated[float, Meta(gt=0)] = 1e-6
    iterations: Annotated[int, Meta(ge=1)] = 1000

    def settle(self, step: Step, state: Floats, report: Report, shortcut: Shortcut | None = None) -> Settled:
        """Iterate from `state`. Only a full step can show convergence, whatever the shortcut does."""
        for iteration in range(1, self.iterations + 1):
            previous, state = state, step(state)
            change = np.abs(state - previous)
            if change.max() <= self.tolerance:
                return Settled(state, True, iteration)
            if shortcut and iteration % _STEPS_BETWEEN_SHORTCUTS == 0:
                state = shortcut(state, change)
            report(iteration / self.iterations)
        return Settled(state, False, self.iterations)


def reporter(course: Course, panel: Panel, context: Context) -> Report:
    """Show the work on one panel as its part of the course's reviews."""
    first, size = int(panel.reviews[0]), len(panel.reviews)
    return lambda done: context.progress("Weighing graders", first + int(size * done), len(course.reviews))


def earlier_reputation(course: Course, panel: Panel, context: Context) -> Floats:
    """Each reviewer's relative weight in `--initial`, or 1."""
    if context.history is None:
        return np.ones(len(panel.reviewers))
    return np.nan_to_num(context.history.reputation[course.reviewers.grader[panel.reviewers]], nan=1)


def join_tasks(course: Course, solved: Iterable[tuple[Panel, Estimate]], messages: Iterable[str] = ()) -> Estimate:
    """One estimate from those of the panels. A reviewer with no counted review is neutral."""
    grade, low, high = np.full((3, len(course.items)), np.nan)
    weight, reputation = np.empty(len(course.reviews)), np.ones(len(course.reviewers))
    bias = np.full(len(course.reviewers), np.nan)
    converged, iterations = True, 0
    for panel, part in solved:
        grade[panel.items], weight[panel.reviews] = part.grade, part.weight
        reputation[panel.reviewers] = part.reputation
        if part.bias is not None:
            bias[panel.reviewers] = part.bias
        if part.low is not None:
            low[panel.items], high[panel.items] = part.low, part.high
        converged, iterations = converged and part.converged, max(iterations, part.iterations)
    return Estimate(
        grade,
        low,
        high,
        weight=weight,
        reputation=reputation,
        bias=None if np.isnan(bias).all() else bias,
        converged=converged,
        iterations=iterations,
        messages=tuple(messages),
    )
