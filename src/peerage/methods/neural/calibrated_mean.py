"""The plain mean, moved to the staff's level by a line for each task. The checks decide how far."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...course.arrays import Bools, Floats, Ints, group_mean
from ...course.model import Course
from ..auto.noise import room
from ..auto.regression import Normal, Prior, regress

# The staff's mark less the peers' mean m is level + slope (m - the task's mean) + deductions (1 - m).
_LEVEL, _SLOPE, _DEDUCTIONS = 0.03, Normal(-0.12, 0.06), 0.2  # in a usual course; a bare number is a deviation
_BY_TASK = {"level": 0.018, "deductions": 0.1}  # deviations of one task from the course
_SCATTERS = (0.03, 0.045, 0.07, 0.1, 0.15, 0.22)  # how far checks may lie from the line, all equally likely


class _Course(NamedTuple):
    chance: float
    slope: float  # multiplies the usual slope
    doubt: float  # multiplies every usual deviation
    level: float = 0  # a further deviation of the staff's level


_COURSES = (
    _Course(chance=0.5, slope=0.75, doubt=0.15),  # the peers are nearly right
    _Course(chance=0.4, slope=1, doubt=1),  # a usual course
    _Course(chance=0.1, slope=2, doubt=2.5, level=0.15),  # staff mark quite unlike them
)


@dataclass(frozen=True)
class CalibratedMean:
    """Over some of a course's items."""

    mean: Floats
    variance: Floats  # of each mean, from the luck of which peers were drawn
    task: Ints
    centre: Floats  # per task

    @classmethod
    def of(cls, course: Course, included: Bools) -> "CalibratedMean":
        mean, task = np.nan_to_num(course.peer_mean[included]), course.items.task[included]
        reviewed = course.review_count[included] > 0
        tasks, task = np.unique(task, return_inverse=True)
        centre = group_mean(task, mean, len(tasks), reviewed.astype(float), empty=0)
        return cls(mean, _variance_of_means(course, included), task, centre)

    def given(self, checked: Ints, staff: Floats) -> Floats:
        """Every item's grade, by Bayesian regression on the `staff` grades of the `checked` ones, in order."""
        mean, task, tasks = self.mean, self.task, len(self.centre)
        design = {"level": np.ones_like(mean), "slope": mean - self.centre[task], "deductions": 1 - mean}
        noise = room(mean[checked]) / room(mean[checked]).mean()
        hypotheses = ((_prior(course, tasks), scatter**2 * noise) for course in _COURSES for scatter in _SCATTERS)
        seen = {name: column[checked] for name, column in design.items()}
        coefficients = regress(seen, staff - mean[checked], task[checked], tasks, hypotheses).mean
        return (mean + sum(coefficients[name][task] * column for name, column in design.items())).clip(0, 1)


def _variance_of_means(course: Course, included: Bools) -> Floats:
    """The pooled variance of one item's scores, over each item's number of reviews."""
    reviews, count = course.reviews, course.review_count[included].clip(min=1)
    deviation = (reviews.score - course.peer_mean[reviews.item])[included[reviews.item]]
    return deviation @ deviation / max((count - 1).sum(), 1) / count


def _prior(course: _Course, tasks: int) -> Prior:
    coefficients = {
        "level": Normal(0, np.hypot(course.doubt * _LEVEL, course.level)),
        "slope": Normal(course.slope * _SLOPE.mean, course.doubt * _SLOPE.deviation),
        "deductions": Normal(0, course.doubt * _DEDUCTIONS),
    }
    by_task = {name: course.doubt * deviation * (tasks > 1) for name, deviation in _BY_TASK.items()}
    return Prior(course.chance, coefficients, by_task)
