"""Columns that let the checks show which of a rubric's criteria count for more with staff."""

import numpy as np

from ...course.arrays import Floats, group_mean, group_sum
from ...course.model import Course

_MOST_CRITERIA = 16  # the most used ones get a coefficient; checks are too few to teach more


def criterion_columns(course: Course) -> dict[str, Floats]:
    """For each criterion, how much of each item's total comes from doing better on it than is usual for that total."""
    marks, size = course.marks, len(course.items)
    item = course.reviews.item[marks.of]
    above = (marks.score - course.peer_mean[item]) * course.criteria.share[marks.criterion]
    above -= group_mean(marks.criterion, above, len(course.criteria))[marks.criterion]
    name = course.criteria.name.rank("dense").fill_null(0).to_numpy().astype(np.intp)[marks.criterion]  # 0 for none
    uses = group_sum(name, name > 0, 1)
    chosen = np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), _MOST_CRITERIA)]
    place = np.full(len(uses), len(chosen))
    place[chosen] = np.arange(len(chosen))
    means = group_mean(place[name] * size + item, above, (len(chosen) + 1) * size, empty=0).reshape(-1, size)
    return {f"criterion {each}": column for each, column in zip(chosen, means, strict=False)}
