"""What the iterative reputation systems share: one task's reviews, and the search for a fixed point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np

from ..course.arrays import Floats, Ints, group_mean, group_sum, ratio
from ..course.model import Course
from .base import Context, Estimate, History, Method


@dataclass(frozen=True)
class Panel:
    """The reviews of one task, with its items and reviewers numbered from 0."""

    items: slice  # where the task lies among the course's items, reviewers and reviews
    reviewers: slice
    reviews: slice
    item: Ints
    reviewer: Ints
    score: Floats
    min: float
    max: float

    @property
    def item_count(self) -> int:
        return self.items.stop - self.items.start

    @cached_property
    def load(self) -> Floats:
        """How many reviews each reviewer has."""
        return group_sum(self.reviewer, None, self.reviewers.stop - self.reviewers.start)

    @cached_property
    def plain_mean(self) -> Floats:
        return group_mean(self.item, self.score, self.item_count)

    def weighted_mean(self, weight: Floats) -> Floats:
        """Each item's mean under the reviewers' weights; the plain mean where those are all 0."""
        return group_mean(self.item, self.score, self.item_count, weight[self.reviewer], self.plain_mean)

    def shares(self, weight: Floats) -> Floats:
        """Each review's part in `weighted_mean`."""
        equal = 1 / group_sum(self.item, None, self.item_count)[self.item]
        return ratio(
            weight[self.reviewer], group_sum(self.item, weight[self.reviewer], self.item_count)[self.item], equal
        )

    def per_reviewer(self, values: Floats) -> Floats:
        """Each reviewer's mean of a value per review; 0 without reviews."""
        return group_sum(self.reviewer, values, len(self.load)) / np.maximum(self.load, 1)


def panels(course: Course) -> Iterator[Panel]:
    """The tasks that have reviews, in order."""
    reviews, tasks = course.reviews, np.arange(len(course.tasks) + 1)
    first_item = np.searchsorted(course.items.task, tasks)
    firsts = (first_item, np.searchsorted(course.reviewers.task, tasks), np.searchsorted(reviews.item, first_item))
    for task, assignment in enumerate(course.tasks.assignment):
        items, reviewers, rows = (slice(first[task], first[task + 1]) for first in firsts)
        if rows.stop > rows.start:
            item, reviewer = reviews.item[rows] - items.start, reviews.reviewer[rows] - reviewers.start
            scale = course.assignments.min[assignment], course.assignments.max[assignment]
            yield Panel(items, reviewers, rows, item, reviewer, reviews.score[rows], *scale)


class ReputationSystem(Method, frozen=True):
    """Iterates one number per reviewer to a fixed point, task by task, then weights the scores by reputation."""

    tolerance: Annotated[float, msgspec.Meta(gt=0)] = 1e-6
    iterations: Annotated[int, msgspec.Meta(ge=1)] = 1000

    def start(self, history: History | None, graders: Ints) -> Floats:
        """The state of the given graders before the first round."""
        raise NotImplementedError

    def update(self, panel: Panel) -> Callable[[Floats], Floats]:
        """One round on this panel, from state to state."""
        raise NotImplementedError

    def reputation(self, state: Floats) -> Floats:
        return state

    def bias(self, state: Floats) -> Floats | None:
        return None

    def fit(self, course: Course, context: Context) -> Estimate:
        state = self.start(context.history, course.reviewers.grader)
        grade, weight = np.full(len(course.items), np.nan), np.empty(len(course.reviews))
        converged, longest = True, 0
        for panel in panels(course):
            update, current = self.update(panel), state[panel.reviewers]
            for iteration in range(1, self.iterations + 1):
                previous, current = current, np.where(panel.load > 0, update(current), current)
                if settled := np.abs(current - previous).max() <= self.tolerance:
                    break
                done = panel.reviews.start + len(panel.item) * iteration // self.iterations
                context.progress("Weighing graders", done, len(weight))
            state[panel.reviewers] = current
            grade[panel.items] = panel.weighted_mean(self.reputation(current))
            weight[panel.reviews] = panel.shares(self.reputation(current))
            converged, longest = converged and bool(settled), max(longest, iteration)
        return Estimate(
            grade,
            weight=weight,
            reputation=self.reputation(state),
            bias=self.bias(state),
            converged=converged,
            iterations=longest,
        )
