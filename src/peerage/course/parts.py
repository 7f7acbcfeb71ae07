"""Some of a course's tasks as a course of their own, so that the rest cannot move what a method makes of them."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from .arrays import Bools
from .model import Columns, Course
from .teamwork import Teamwork

_Columns = TypeVar("_Columns", bound=Columns)
_BY_ITEM = ("comments", "private_comments", "staff_comments", "record", "moderation", "helpfulness")


def reviewed_tasks(course: Course, kind: str) -> Bools:
    """Per task, whether it is of this kind and has a counted review."""
    return np.bincount(course.items.task, course.review_count * course.items_of(kind), len(course.tasks)) > 0


def only_tasks(course: Course, tasks: Bools) -> Course:
    """These tasks alone, with every position counted afresh. `people` stay as they are."""
    if tasks.all():
        return course
    assignments = np.isin(np.arange(len(course.assignments)), course.tasks.assignment[tasks])
    items, reviewers, criteria = (tasks[each.task] for each in (course.items, course.reviewers, course.criteria))
    reviews = items[course.reviews.item]
    frames = {name: _of_items(getattr(course, name), items) for name in _BY_ITEM}
    return replace(
        course,
        assignments=course.assignments.only(assignments),
        tasks=_renumbered(course.tasks.only(tasks), assignment=assignments),
        items=_renumbered(course.items, task=tasks, assignment=assignments),
        reviewers=_renumbered(course.reviewers, task=tasks),
        reviews=_renumbered(course.reviews, item=items, reviewer=reviewers),
        ballots=_renumbered(course.ballots, item=items, reviewer=reviewers),
        criteria=_renumbered(course.criteria, task=tasks),
        marks=_renumbered(course.marks, of=reviews, criterion=criteria),
        staff_marks=_renumbered(course.staff_marks, of=items, criterion=criteria),
        staff_grades=_renumbered(course.staff_grades, item=items),
        owed=_renumbered(course.owed, item=items),
        wild=_renumbered(course.wild, item=items),
        set_aside=_renumbered(course.set_aside, item=items),
        authors=_renumbered(course.authors, item=items),
        self_rating=course.self_rating[items],
        teamwork=Teamwork(),  # it concerns the gradebook, and no method
        **frames,  # type: ignore[arg-type]
    )


def _renumbered(table: _Columns, **kept: Bools) -> _Columns:
    """The rows whose named columns all point to something that is kept, now pointing to its new position."""
    table = table.only(np.logical_and.reduce([each[getattr(table, name)] for name, each in kept.items()]))
    return replace(table, **{name: (np.cumsum(each) - 1)[getattr(table, name)] for name, each in kept.items()})


def _of_items(rows: pl.DataFrame, items: Bools) -> pl.DataFrame:
    if rows.is_empty():
        return rows
    kept = np.flatnonzero(items)
    return rows.filter(pl.col("item").is_in(kept)).with_columns(pl.col("item").replace(kept, np.arange(len(kept))))
