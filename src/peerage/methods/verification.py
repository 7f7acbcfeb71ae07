"""What a calibrated method must say about how well its level is verified."""

import numpy as np

from ..course.arrays import group_sum
from ..course.errors import counted, listed
from ..course.model import Course

_FEW_CHECKS = 5


def how_verified(course: Course) -> tuple[str, ...]:
    """Say what the class's overall level rests on, where that is not much."""
    reviewed, size = course.review_count > 0, len(course.assignments)
    checked = group_sum(course.items.assignment, reviewed & ~np.isnan(course.staff), size)
    if not checked.any():
        return (
            "There are no checks by staff, so the class's overall level is the peers' and is unverified. "
            "Grading a few of the suggested checks would verify it.",
        )
    messages = []
    if checked.sum() < _FEW_CHECKS:
        messages.append(f"The class's overall level rests on only {counted(int(checked.sum()), 'check')}.")
    names = course.assignments.name.filter((checked == 0) & (group_sum(course.items.assignment, reviewed, size) > 0))
    if len(names):
        messages.append(f"With no check of its own, the level of {listed(names, len(names), 5)} is inferred.")
    return tuple(messages)
