"""One task's reviews, as the methods that solve each task alone see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...course.arrays import Bools, Floats, Ints, group_mean, group_sum, ratio
from ...course.model import Course


@dataclass(frozen=True)
class Panel:
    """The reviews of one task, with its items and reviewers numbered from 0."""

    task: int
    items: Ints  # where its items, reviewers and reviews lie among the course's
    reviewers: Ints
    reviews: Ints
    item: Ints
    reviewer: Ints
    score: Floats
    min: float
    max: float

    @cached_property
    def load(self) -> Floats:
        """How many reviews each reviewer has."""
        return self.reviewer_sum(None)

    @cached_property
    def received(self) -> Floats:
        """How many reviews each item has."""
        return self.item_sum(None)

    @cached_property
    def plain_mean(self) -> Floats:
        return self.item_sum(self.score) / self.received

    def item_sum(self, values: Floats | Bools | None) -> Floats:
        return group_sum(self.item, values, len(self.items))

    def reviewer_sum(self, values: Floats | Bools | None) -> Floats:
        return group_sum(self.reviewer, values, len(self.reviewers))

    def per_reviewer(self, values: Floats) -> Floats:
        """Each reviewer's mean of a value per review."""
        return self.reviewer_sum(values) / self.load

    def weighted_mean(self, weight: Floats) -> Floats:
        """Each item's mean under the reviewers' weights; the plain mean where those are all 0."""
        return group_mean(self.item, self.score, len(self.items), weight[self.reviewer], self.plain_mean)

    def shares(self, weight: Floats) -> Floats:
        """Each review's part in `weighted_mean`."""
        weight = weight[self.reviewer]
        return ratio(weight, self.item_sum(weight)[self.item], 1 / self.received[self.item])

    def only(self, kept: Bools) -> "Panel":
        """The `kept` reviews, with just the items and reviewers that they involve."""
        rows = np.flatnonzero(kept)
        items, item = _renumbered(self.items, self.item[rows])
        reviewers, reviewer = _renumbered(self.reviewers, self.reviewer[rows])
        return replace(
            self,
            items=items,
            reviewers=reviewers,
            reviews=self.reviews[rows],
            item=item,
            reviewer=reviewer,
            score=self.score[rows],
        )


class Runs:
    """An array's last axis, cut into consecutive runs, none of which is empty."""

    def __init__(self, sizes: list[int]) -> None:
        self.sizes = np.array(sizes)
        self.starts = self.sizes.cumsum() - self.sizes

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def spread(self, each: np.ndarray) -> np.ndarray:
        """One value per run, repeated over that run."""
        return each.repeat(self.sizes)

    def split(self, values: Floats) -> list[Floats]:
        """A view of each run."""
        return np.split(values, self.starts[1:], axis=-1)


class Joined(NamedTuple):
    """Several tasks side by side in one panel, so that many small ones cost no more than a large one."""

    panel: Panel  # whose `task`, `min` and `max` are the first task's
    items: Runs
    reviewers: Runs

    @classmethod
    def of(cls, tasks: list[Panel]) -> "Joined":
        items, reviewers = Runs([len(task.items) for task in tasks]), Runs([len(task.reviewers) for task in tasks])
        names = "items", "reviewers", "reviews", "item", "reviewer", "score"
        columns: dict[str, Any] = {name: np.concatenate([getattr(task, name) for task in tasks]) for name in names}
        reviews = Runs([len(task.reviews) for task in tasks])
        columns["item"] += reviews.spread(items.starts)
        columns["reviewer"] += reviews.spread(reviewers.starts)
        return cls(replace(tasks[0], **columns), items, reviewers)


def _renumbered(members: Ints, member: Ints) -> tuple[Ints, Ints]:
    """The `members` that are referred to, and the references to their new positions."""
    used = np.zeros(len(members), bool)
    used[member] = True
    return members[used], (used.cumsum() - 1)[member]


def panels(course: Course) -> Iterator[Panel]:
    """The tasks that have reviews, in order. Every item and reviewer of a panel has a review."""
    reviews, tasks = course.reviews, np.arange(len(course.tasks) + 1)
    first_item = np.searchsorted(course.items.task, tasks)
    firsts = (first_item, np.searchsorted(course.reviewers.task, tasks), np.searchsorted(reviews.item, first_item))
    for task, assignment in enumerate(course.tasks.assignment):
        items, reviewers, rows = (np.arange(first[task], first[task + 1]) for first in firsts)
        if len(rows):
            items, item = _renumbered(items, reviews.item[rows] - items[0])
            reviewers, reviewer = _renumbered(reviewers, reviews.reviewer[rows] - reviewers[0])
            scale = course.assignments.min[assignment], course.assignments.max[assignment]
            yield Panel(task, items, reviewers, rows, item, reviewer, reviews.score[rows], *scale)
