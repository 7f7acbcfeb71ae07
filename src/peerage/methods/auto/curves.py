"""Curves over the peers' scale, one row for each task: values at evenly spaced knots, and straight between them."""

import numpy as np

from ...course.arrays import Floats, Ints, group_sum

KNOTS = np.linspace(0, 1, 21)  # finer than any bend that the data can show
_SPACING = 1 / (len(KNOTS) - 1)
_STIFFNESS = 50  # the penalty on bending: a curve follows a few dozen submissions, and not one
_FLATNESS = 0.01  # a slight one on sloping, which settles a task whose scores are all alike
_RIDGE = 1e-9  # a trace of one on the values themselves, which settles a task with no scores
_LEAST_SLOPE = 0.02  # better reviews earn a better grade, even where the checks say otherwise
_REACH = 0.5  # of its peers' score: below this, the raise that a check shows fades out, to none for blank work


def _locate(score: Floats) -> tuple[Ints, Floats]:
    """The knot below each score, and how far the score is towards the next."""
    position = score.clip(0, 1) / _SPACING
    knot = np.minimum(position.astype(np.intp), len(KNOTS) - 2)
    return knot, position - knot


def evaluate(curves: Floats, task: Ints, score: Floats) -> Floats:
    knot, along = _locate(score)
    below = curves[task, knot]
    return below + along * (curves[task, knot + 1] - below)


def slope(curves: Floats, task: Ints, score: Floats) -> Floats:
    return (np.diff(curves) / _SPACING)[task, _locate(score)[0]]


def smooth(task: Ints, score: Floats, values: Floats, tasks: int) -> Floats:
    """Each task's curve through the values: a penalised linear spline (Eilers and Marx, 1996)."""
    (knot, along), size = _locate(score), len(KNOTS)
    ends = [(knot, 1 - along), (knot + 1, along)]
    sums = sum(group_sum(task * size + at, share * values, tasks * size) for at, share in ends)
    gram = sum(
        group_sum((task * size + row) * size + column, first * second, tasks * size**2)
        for row, first in ends
        for column, second in ends
    )
    bend, rise = np.diff(np.eye(size), 2, axis=0), np.diff(np.eye(size), axis=0)
    penalty = _STIFFNESS * bend.T @ bend + _FLATNESS * rise.T @ rise + _RIDGE * np.eye(size)
    solved = np.linalg.solve(np.reshape(gram, (tasks, size, size)) + penalty, np.reshape(sums, (tasks, size, 1)))
    return solved.reshape(tasks, size)


def increasing(curves: Floats, anchor: Floats) -> Floats:
    """The curves made to rise everywhere, unchanged at each task's `anchor` score."""
    task = np.arange(len(curves))
    rising = np.diff(curves, prepend=0).clip(_LEAST_SLOPE * _SPACING).cumsum(axis=1)
    return rising + (evaluate(curves, task, anchor) - evaluate(rising, task, anchor))[:, None]


def within_checks(curves: Floats, peers: Floats, staff: Floats) -> Floats:
    """Equation 14a: the curves, moving no score further up or down than staff moved some checked work."""
    gap, reach = (staff - peers)[:, None], _REACH * peers[:, None]
    fading = np.divide(KNOTS, reach, out=np.ones((len(gap), len(KNOTS))), where=reach > KNOTS)
    return curves.clip(KNOTS + gap.min(initial=0), KNOTS + (gap * fading).max(axis=0, initial=0))


def scores_for(curves: Floats, grades: Floats) -> Floats:
    """The scores that each rising curve takes to its row of grades."""
    return np.array([np.interp(row, curve, KNOTS) for row, curve in zip(grades, curves, strict=True)])
