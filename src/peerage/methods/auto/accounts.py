"""What is believed about the staff's grades before any is seen: a few accounts of the course, each with its chance."""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats
from .fitting import normalised
from .regression import Prior

# How far each of `adjustments.NAMES` is followed in a usual course, and the deviation of that.
TRUST = np.array([0.8, 0.9, 0.75, 0.15, 0.45, 0.0])
_TRUST_DEVIATION = np.array([0.3, 0.15, 0.3, 0.2, 0.2, 0.25])
_TOGETHER = 0.2  # the adjustments tend to be right or wrong together
_PULL = 0.12  # even many peers share errors that staff do not make, so their spread is a little too wide

# Chance, how much of the usual trust, how much of every coefficient's usual deviation, and a further one for the level.
_LOOSE = (
    (0.27, 0.25, 0.3, 0),  # the plain mean is nearly right
    (0.48, 1.0, 1.0, 0),  # a usual course
    (0.06, 1.0, 2.0, 0),  # an unusual one
    (0.01, 1.0, 2.0, 0.25),  # one whose peers mark at quite another level, as when all give full marks
)
# The rater model is right in full. Chance, and the deviation of the staff's level from the peers'.
_EXACT = ((0.11, 0.004), (0.07, 0.15))
_SCATTERS = np.array([-3.2, -2.4, -1.6, -0.8, 0, 0.8, 1.6, 2.4])  # the staff's scatter, in deviations of its log
_SCATTER_DEVIATION = 0.6

# The design's first columns. Every later one is scaled so that its coefficient's usual deviation is 1.
PULL, LEVEL = len(TRUST), len(TRUST) + 1


@dataclass(frozen=True)
class Account:
    prior: Prior
    exact: bool  # whether staff and peers see the same, so that the only noise is the rater model's own doubt
    scatter: float = 1  # multiplies the noise's standard deviation


def accounts(shared: int, task_deviation: Floats) -> list[Account]:
    """The accounts for a design with `shared` course-wide columns, and a task's level as its first own one."""
    usual, deviation = np.zeros(shared), np.ones(shared)
    usual[:PULL], usual[PULL] = TRUST, -_PULL
    deviation[:PULL], deviation[PULL], deviation[LEVEL] = _TRUST_DEVIATION, 0, 0
    root = np.diag(deviation)
    root[:PULL, PULL] = _TOGETHER * TRUST
    column, level_only = np.arange(shared), task_deviation * (np.arange(len(task_deviation)) == 0)
    level = np.diag(column == LEVEL).astype(float)
    rungs = list(zip(normalised(np.exp(-(_SCATTERS**2) / 2)), np.exp(_SCATTER_DEVIATION * _SCATTERS), strict=True))
    loose = [
        Account(
            Prior(chance * share, trust * usual, doubt * root + far * level, doubt * task_deviation), False, scatter
        )
        for chance, trust, doubt, far in _LOOSE
        for share, scatter in rungs
    ]
    exact = [
        Account(Prior(chance, (column < PULL).astype(float), distance * level, level_only), True)
        for chance, distance in _EXACT
    ]
    return loose + exact
