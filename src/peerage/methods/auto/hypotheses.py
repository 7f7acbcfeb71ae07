"""What is believed about the staff's marks before any is seen: a few hypotheses about the course, each with a prior."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .fitting import normalised
from .regression import Normal, Prior

# How far each of the rater model's corrections is followed in a usual course; 1 is in full.
TRUST = {
    "ties": Normal(1, 0.3),
    "careless": Normal(1, 0.25),
    "lean": Normal(0.9, 0.3),
    "reliability": Normal(0.5, 0.25),  # on real courses the lone dissenter has often found a real fault
    "context": Normal(0.1, 0.1),  # the least sure to rise with a review, so checks must vouch for it
    "trend": Normal(0.4, 0.2),
}
_STAFF = {
    "level": Normal(0, 0.02),
    "slope": Normal(-0.12, 0.05),  # even many peers share errors that staff do not make, so their spread is too wide
    "deductions": Normal(0, 0.2),  # staff mostly differ in how much they take off, and agree on what is perfect
}
_CRITERION = Normal(0, 0.5)  # how much more a criterion counts for staff than its points say
_BY_TASK = {"level": 0.018, "deductions": 0.1}  # deviations of one task from the course


class _Course(NamedTuple):
    chance: float
    trust: float | None  # multiplies every coefficient's usual mean; None where the rater model is right in full
    doubt: float = 0  # multiplies every coefficient's usual deviation
    level: float = 0  # a further deviation of the staff's level


# Staff see things that peers do not.
_INEXACT = (
    _Course(chance=0.25, trust=0.25, doubt=0.3),  # the plain mean is nearly right
    _Course(chance=0.5, trust=1, doubt=1),  # a usual course
    _Course(chance=0.06, trust=1, doubt=2),  # an unusual one
    _Course(chance=0.01, trust=1, doubt=2, level=0.25),  # peers mark at quite another level, as when all give the top
)
# Staff see just what careful peers do, at their level or at another.
_EXACT = (_Course(chance=0.11, trust=None), _Course(chance=0.07, trust=None, level=0.15))
_SCATTER_RUNGS = np.arange(-3, 4) * 0.8  # standard deviations of the log of the staff's scatter
_SCATTER_DEVIATION = 0.6  # so staff may well scatter half or twice as much as usual


@dataclass(frozen=True)
class Hypothesis:
    prior: Prior
    exact: bool  # whether staff and peers see the same, so that the only noise is the rater model's own doubt
    scatter: float = 1  # multiplies the noise's standard deviation


def hypotheses(criteria: Iterable[str], tasks: int) -> list[Hypothesis]:
    """Every hypothesis, for a design with columns for these criteria."""
    usual = TRUST | _STAFF | dict.fromkeys(criteria, _CRITERION)
    shares, scatters = normalised(np.exp(-(_SCATTER_RUNGS**2) / 2)), np.exp(_SCATTER_DEVIATION * _SCATTER_RUNGS)
    found = [Hypothesis(_prior(usual, each, tasks), exact=True) for each in _EXACT]
    for prior in (_prior(usual, each, tasks) for each in _INEXACT):
        for share, scatter in zip(shares, scatters, strict=True):
            found.append(Hypothesis(replace(prior, chance=prior.chance * share), exact=False, scatter=scatter))
    return found


def _prior(usual: dict[str, Normal], course: _Course, tasks: int) -> Prior:
    coefficients = {
        name: Normal(float(name in TRUST) if course.trust is None else course.trust * mean, course.doubt * deviation)
        for name, (mean, deviation) in usual.items()
    }
    coefficients["level"] = Normal(0, np.hypot(coefficients["level"].deviation, course.level))
    by_task = {name: course.doubt * deviation for name, deviation in _BY_TASK.items()}
    if course.trust is None:
        by_task["level"] = _BY_TASK["level"]
    return Prior(course.chance, coefficients, {name: each * (tasks > 1) for name, each in by_task.items()})
