"""The range in which the staff's grade would fall nine times in ten."""

import numpy as np

from ...course.arrays import Floats, Ints, group_sum
from ...course.model import Course

_WIDTH = (
    1.56  # in standard deviations: errors have heavy tails, and this is the 95% point of Student's t with 5 degrees
)
_SKEW = 0.2
_REACH = 0.4  # of a step: an end this close to a mark is moved out to it


def interval(course: Course, grade: Floats, variance: Floats, steps: Ints) -> tuple[Floats, Floats]:
    """An interval that leans away from the nearer end of the scale. `steps` is per task, for the peers' scale.

    Where staff have been seen to use the peers' steps, the ends move to marks that staff could give.
    """
    deviation, lean = np.sqrt(variance), _SKEW * (2 * grade - 1)
    low, high = grade - deviation * (_WIDTH + lean), grade + deviation * (_WIDTH - lean)

    task, graded = course.items.task, ~np.isnan(course.staff)
    rung = course.staff * steps[task]
    between = graded & (np.abs(rung - np.rint(rung)) > 1e-6)
    size = steps.max() + 1
    stepped = (group_sum(steps[task], graded, size) >= 3) & (group_sum(steps[task], between, size) == 0)
    count = steps[task]
    low = np.where(stepped[count], np.ceil(low * count - _REACH) / count, low)
    high = np.where(stepped[count], np.floor(high * count + _REACH) / count, high)
    return np.minimum(low, grade), np.maximum(high, grade)
