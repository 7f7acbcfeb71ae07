"""What is believed about the staff's marks before any is seen: a few hypotheses about the course, each with a prior."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .fitting import normalised
from .regression import Normal, Prior

# How far each of the rater model's corrections is followed in a usual course; 1 is in full.
TRUST = {
    "ties": Normal(1, 0.3),
    "careless": Normal(1, 0.15),
    "lean": Normal(0.8, 0.3),
    "reliability": Normal(0.25, 0.2),  # on real courses the lone dissenter has often found a real fault
    "context": Normal(0.5, 0.2),
    "trend": Normal(0.35, 0.2),
}
_STAFF = {
    "level": Normal(0, 0.025),
    "slope": Normal(-0.12, 0.1),  # even many peers share errors that staff do not make, so their spread is too wide
    "deductions": Normal(0, 0.2),  # staff mostly differ in how much they take off, and agree on what is perfect
}
_CRITERION = Normal(0, 0.5)  # how much more a criterion counts for staff than its points say
_BY_TASK = {"level": 0.018, "deductions": 0.1}  # deviations of one task from the course


class _Course(NamedTuple):
    chance: float
    trust: float  # multiplies every coefficient's usual mean
    doubt: float  # and its usual deviation
    level: float = 0  # a further deviation of the staff's level


# Staff see things that peers do not.
_INEXACT = (
    _Course(chance=0.27, trust=0.25, doubt=0.3),  # the plain mean is nearly right
    _Course(chance=0.48, trust=1, doubt=1),  # a usual course
    _Course(chance=0.06, trust=1, doubt=2),  # an unusual one
    _Course(chance=0.01, trust=1, doubt=2, level=0.25),  # peers mark at quite another level, as when all give the top
)
# The rater model is right in full, at the staff's level or at another.
_EXACT = (_Course(chance=0.11, trust=1, doubt=0, level=0.004), _Course(chance=0.07, trust=1, doubt=0, level=0.15))
_SCATTER_RUNGS = np.arange(-4, 4) * 0.8  # standard deviations of the log of the staff's scatter
_SCATTER_DEVIATION = 0.6  # so staff may well scatter half or twice as much as usual


@dataclass(frozen=True)
class Hypothesis:
    prior: Prior
    exact: bool  # whether staff and peers see the same, so that the only noise is the rater model's own doubt
    scatter: float = 1  # multiplies the noise's standard deviation


def hypotheses(criteria: Iterable[str], tasks: int) -> list[Hypothesis]:
    """Every hypothesis, for a design with columns for these criteria."""
    usual = TRUST | _STAFF | dict.fromkeys(criteria, _CRITERION)
    exact = {name: Normal(float(name in TRUST), 0) for name in usual}
    by_task = {name: deviation * (tasks > 1) for name, deviation in _BY_TASK.items()}
    level_by_task = {name: deviation * (name == "level") for name, deviation in by_task.items()}
    shares, scatters = normalised(np.exp(-(_SCATTER_RUNGS**2) / 2)), np.exp(_SCATTER_DEVIATION * _SCATTER_RUNGS)
    found = [Hypothesis(Prior(each.chance, _scaled(exact, each), level_by_task), exact=True) for each in _EXACT]
    for each in _INEXACT:
        course, task = _scaled(usual, each), {name: each.doubt * deviation for name, deviation in by_task.items()}
        for share, scatter in zip(shares, scatters, strict=True):
            found.append(Hypothesis(Prior(each.chance * share, course, task), exact=False, scatter=scatter))
    return found


def _scaled(priors: dict[str, Normal], course: _Course) -> dict[str, Normal]:
    return {
        name: Normal(course.trust * mean, np.hypot(course.doubt * deviation, course.level * (name == "level")))
        for name, (mean, deviation) in priors.items()
    }
