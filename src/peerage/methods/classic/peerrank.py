"""Walsh's PeerRank (2014): a grader counts for as much as their own work is worth."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ...course.arrays import Floats, Ints, find, group_mean, ratio
from ...course.errors import PeerageError, listed
from ...course.model import Course
from ..base import Context, Estimate
from .iterative import Iterative, earlier_reputation, join_tasks, reporter
from .panels import Panel, panels


class PeerRank(Iterative, frozen=True):
    """The basic rule, or with `beta` above 0 the generalised one, which rewards accurate reviewing."""

    alpha: Annotated[float, Meta(gt=0, le=1)] = 0.1  # the step towards the weighted mean
    beta: Annotated[float, Meta(ge=0, lt=1)] = 0.0  # the step towards the authors' accuracy as reviewers

    def __post_init__(self) -> None:
        if self.alpha + self.beta > 1 + 1e-9:
            raise ValueError("alpha and beta must add up to at most 1")

    def known(self, course: Course) -> Floats:
        """Each item's grade where it is taken as given, and NaN where it is not."""
        return np.full(len(course.items), np.nan)

    def fit(self, course: Course, context: Context) -> Estimate:
        known = self.known(course)
        tasks = [(panel, _ownership(course, panel, known)) for panel in panels(course)]
        unowned = [panel.task for panel, (work, _) in tasks if not len(work)]
        name = type(self).__name__.lower()
        if tasks and len(unowned) == len(tasks):
            raise PeerageError(
                f"The method {name} weighs graders by the grade of their own work, but no grader here is known to "
                "have written any that is graded. Add an authors table (submission, student) with the ids that the "
                "reviews give the graders, or use a method that needs none, such as auto."
            )
        names = course.assignments.name.gather(np.unique(course.tasks.assignment[unowned]))
        message = (
            f"No grader of {listed(names, len(names), 5)} has graded work there, so {name} cannot weigh them by it."
        )
        solved = ((panel, self._solve(course, panel, *owned, known, context)) for panel, owned in tasks)
        return join_tasks(course, solved, [message] if unowned else [])

    def _solve(
        self, course: Course, panel: Panel, work: Ints, author: Ints, known: Floats, context: Context
    ) -> Estimate:
        """`work` and `author` pair the course's items with the panel's reviewers who wrote them."""
        earlier, own = earlier_reputation(course, panel, context), find(panel.items, work)
        size, reviewers = len(panel.items), len(panel.reviewers)
        fixed, reviewed = np.flatnonzero(~np.isnan(known[panel.items])), own >= 0
        fixed_grade, own_known = known[panel.items[fixed]], known[work[~reviewed]]
        unreviewed, rewarded, reward_from = np.flatnonzero(~reviewed), own[reviewed], author[reviewed]

        def standing(grade: Floats) -> tuple[Floats, Floats]:
            """The grades with the known ones in place, and the weights. A grader with no work is taken as typical."""
            grade = grade.copy()
            grade[fixed] = fixed_grade
            earned = grade[own]
            earned[unreviewed] = own_known
            return grade, group_mean(author, earned, reviewers, empty=earlier * grade.mean())

        def step(grade: Floats) -> Floats:
            believed, weight = standing(grade)
            mean = panel.weighted_mean(weight)
            moved = grade + self.alpha * (mean - grade)
            if self.beta:
                accuracy = 1 - panel.per_reviewer(np.abs(panel.score - believed[panel.item]))
                moved += self.beta * (group_mean(rewarded, accuracy[reward_from], size, empty=mean) - grade)
            return moved

        end = self.settle(step, panel.weighted_mean(earlier), reporter(course, panel, context))
        _, weight = standing(end.state)
        return Estimate(
            end.state,
            weight=panel.shares(weight),
            reputation=ratio(weight, weight.mean(), 1),
            converged=end.converged,
            iterations=end.iterations,
        )


def _ownership(course: Course, panel: Panel, known: Floats) -> tuple[Ints, Ints]:
    """The task's items that have reviews or a known grade, once for each author who is among the panel's reviewers."""
    rows = slice(*course.authors.item.searchsorted(course.items.task.searchsorted([panel.task, panel.task + 1])))
    work = course.authors.item[rows]
    author = find(course.reviewers.grader[panel.reviewers], course.authors.student[rows])
    kept = (author >= 0) & ((course.review_count[work] > 0) | ~np.isnan(known[work]))
    return work[kept], author[kept]
