"""What the networks that learn from a course's staff grades have in common."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ...course.arrays import Bools, Floats, Ints, group_mean, group_sum, ratio
from ...course.errors import PeerageError, counted, listed
from ...course.model import Course
from ..base import Context, Estimate, Method
from .cache import compilation_cached
from .training import Epochs

FEWEST_STAFF_GRADES = 3


@dataclass(frozen=True)
class Part:
    """The items that one network grades, and the staff grades that it learns from."""

    name: str
    included: Bools  # per item of the course
    labelled: Ints  # positions among the included items, which are also their nodes in the graph
    staff: Floats  # per labelled item

    @property
    def size(self) -> int:
        """The number of items."""
        return int(self.included.sum())


class Fit(NamedTuple):
    """What one network says of its part of the course."""

    grade: Floats  # per included item
    attention: Floats | float = 1.0  # per review of those items
    messages: tuple[str, ...] = ()
    interval: tuple[Floats, Floats] | None = None  # per included item


def shares_of(attention: Floats, item: Ints) -> Floats:
    """Each review's share of the attention paid to the reviews of its `item`; an even one if they got none."""
    peers = np.bincount(item)
    return ratio(attention, group_sum(item, attention, len(peers))[item], 1 / peers[item])


def weigh_reviews(course: Course, attention: Floats) -> tuple[Floats, Floats]:
    """Each review's share of its item's attention, and each reviewer's mean share relative to an even one."""
    reviews = course.reviews
    weight, peers = shares_of(attention, reviews.item), course.review_count[reviews.item]
    return weight, group_mean(reviews.reviewer, weight * peers, len(course.reviewers), empty=1.0)


class Supervised(Method, frozen=True):
    """A method that trains a network on the whole course, or one on each assignment."""

    name: ClassVar[str]

    epochs: Epochs = 800
    per: Literal["course", "assignment"] = "course"

    def fit_part(self, course: Course, part: Part, context: Context) -> Fit:
        """Train one network."""
        raise NotImplementedError

    def fit(self, course: Course, context: Context) -> Estimate:
        reviews = course.reviews
        grade, attention = np.full(len(course.items), np.nan), np.zeros(len(reviews))
        low, high = grade.copy(), grade.copy()
        messages: list[str] = []
        with compilation_cached():
            for part in self._parts(course):
                fit = self.fit_part(course, part, context)
                grade[part.included], attention[part.included[reviews.item]] = fit.grade, fit.attention
                low[part.included], high[part.included] = fit.interval or (np.nan, np.nan)
                messages += fit.messages
        if not np.isfinite(grade[reviews.item]).all():
            raise PeerageError(f"The training of {self.name} diverged. Try a lower rate, with the setting `rate`.")

        weight, reputation = weigh_reviews(course, attention)
        return Estimate(
            grade.clip(0, 1),
            low=low if fit.interval else None,
            high=high if fit.interval else None,
            weight=weight,
            reputation=reputation,
            iterations=self.epochs,
            messages=tuple(messages),
        )

    def _parts(self, course: Course) -> list[Part]:
        """One for each network, if every network has enough staff grades."""
        labelled = np.isfinite(course.staff) & (course.review_count > 0)
        if labelled.sum() < FEWEST_STAFF_GRADES:
            raise PeerageError(
                f"The method {self.name} learns from staff grades and needs at least {FEWEST_STAFF_GRADES} on reviewed "
                f"work, but this course has {counted(labelled.sum(), 'such grade')}. "
                "Add staff grades, or use a method that needs none, such as mean. "
                "Only checks count: a penalty does not, and a surprising mark needs check as its `reason`."
            )

        def part(name: str, included: Bools) -> Part:
            return Part(name, included, np.flatnonzero(labelled[included]), course.staff[included & labelled])

        if self.per == "course":
            return [part("the course", np.ones(len(course.items), bool))]

        assignment, names = course.items.assignment, course.assignments.name
        parts = [part(names[int(a)], assignment == a) for a in np.unique(assignment[course.reviews.item])]
        if short := [f"{p.name} has {len(p.staff)}" for p in parts if len(p.staff) < FEWEST_STAFF_GRADES]:
            raise PeerageError(
                f"With per=assignment, {self.name} needs at least {FEWEST_STAFF_GRADES} staff grades on reviewed work "
                f"in each assignment, but {listed(short, len(short))}. Add staff grades, train on the whole course "
                "with the setting per=course, or use a method that needs none, such as mean."
            )
        return parts
