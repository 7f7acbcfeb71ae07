"""Split a task's reviews by the categories of its rubric's criteria."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ...course.arrays import group_sum, ratio
from ...course.model import Course
from .panels import Panel


@dataclass(frozen=True)
class Section:
    """The criteria of one category, as a panel of their own."""

    category: str | None  # in lower case
    share: float  # of the total
    panel: Panel


def whole(course: Course, panel: Panel) -> Section:
    """The totals, under the assignment's category."""
    category = course.assignments.category[int(course.tasks.assignment[panel.task])]
    return Section(category and category.lower(), 1.0, panel)


def sections(course: Course, panel: Panel) -> list[Section]:
    """The task's sections, or the whole if it has none. A criterion with no category takes its assignment's.

    A review that skips a section is left out of it. One that gives only a total gives it for every section.
    """
    criteria, marks, total = course.criteria, course.marks, whole(course, panel)
    mine = np.flatnonzero((criteria.task == panel.task) & (criteria.share > 0))
    category = criteria.category.gather(mine).str.to_lowercase().fill_null(pl.lit(total.category, pl.String))
    names = category.unique().sort().to_list()
    if len(names) < 2:
        return [replace(total, category=names[0]) if names else total]

    rows = slice(*np.searchsorted(marks.of, [panel.reviews[0], panel.reviews[-1] + 1]))
    review, criterion, size = marks.of[rows] - panel.reviews[0], marks.criterion[rows], len(panel.reviews)
    total_only = group_sum(review, criteria.share[criterion], size) == 0
    span, found = panel.max - panel.min, []
    for name in names:
        own = mine[category.eq_missing(name).to_numpy()]
        share = np.where(np.isin(criterion, own), criteria.share[criterion], 0)
        marked = group_sum(review, share, size)
        score = ratio(group_sum(review, share * marks.score[rows], size), marked, panel.score)
        # The section is stretched to the assignment's range, with its zero where its criteria have theirs.
        low = span * np.average(criteria.min[own] / (criteria.max - criteria.min)[own], weights=criteria.share[own])
        if marked.any() or total_only.any():
            part = replace(panel, score=score, min=low, max=low + span).only((marked > 0) | total_only)
            found.append(Section(name, criteria.share[own].sum() / criteria.share[mine].sum(), part))
    return found
