"""The baseline for any method that sees staff grades."""

import numpy as np

from ..course.arrays import group_mean
from ..course.errors import PeerageError
from ..course.model import Course
from ..methods import Context, Estimate, Method


class MeanPlusOffset(Method, frozen=True):
    """The plain mean plus the staff's average difference from it: the assignment's own, or else the course's."""

    def fit(self, course: Course, context: Context) -> Estimate:
        gap, assignment = course.staff - course.peer_mean, course.items.assignment
        known = ~np.isnan(gap)
        if not known.any():
            raise PeerageError("The staff's offset needs a staff grade on reviewed work.")
        offset = group_mean(assignment[known], gap[known], len(course.assignments), empty=gap[known].mean())
        return Estimate(course.peer_mean + offset[assignment])
