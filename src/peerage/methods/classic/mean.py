"""The plain average."""

from ...course.model import Course
from ..base import Context, Estimate, Method


class Mean(Method, frozen=True):
    """Each item's mean score."""

    def fit(self, course: Course, context: Context) -> Estimate:
        return Estimate(course.peer_mean)
