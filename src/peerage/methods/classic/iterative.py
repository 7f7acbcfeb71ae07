"""What the methods that solve each task alone share: the search for a fixed point, and putting the tasks together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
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

_LARGE = 50_000  # reviews in a task, beyond which a shortcut pays
_EVERY = 3  # full steps between shortcuts
_RESTLESS = 0.02  # the share of reviewers that a shortcut works on
_SAMPLE = 50_000  # reviewers from whom that share is judged
_LOCAL_STEPS = 40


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
            if shortcut and iteration % _EVERY == 0:
                state = shortcut(state, change)
            report(iteration / self.iterations)
        return Settled(state, False, self.iterations)


def among_the_restless(panel: Panel, local: Callable[[Panel], Step]) -> Shortcut | None:
    """In a large task a few reviewers keep moving long after the rest: step just those, holding the others.

    The state's last axis is the reviewers. `local` gives the step on a part of the panel.
    """
    numbered = replace(panel, reviewers=np.arange(len(panel.reviewers)))

    def shortcut(state: Floats, change: Floats) -> Floats:
        change = np.atleast_2d(change).max(axis=0)
        median, high = np.quantile(change[:: 1 + len(change) // _SAMPLE], [0.5, 1 - _RESTLESS])
        if change.max() < 100 * median:
            return state
        restless, touched = change > high, np.zeros(len(panel.items), bool)
        touched[panel.item[restless[panel.reviewer]]] = True
        if not 0 < panel.received[touched].sum() < len(panel.reviews) / 8:
            return state
        part = numbered.only(touched[panel.item])
        step, free, current = local(part), restless[part.reviewers], state[..., part.reviewers]
        for _ in range(_LOCAL_STEPS):
            current = np.where(free, step(current), current)
        state[..., part.reviewers] = current
        return state

    return shortcut if len(panel.reviews) > _LARGE else None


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
