"""What each review is judged against: the staff's grade of that work, or else its other reviews."""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Bools, Floats, Ints, group_mean, group_sum, ratio
from ...course.kinds import CONTRIBUTION, RANKS
from ...course.model import Course

FINEST = 0.02  # of the scale: smaller differences are not worth telling apart
TYPICAL_REVIEWS = 2  # a grader's record starts with this many typical reviews
TYPICAL_STAFF_GRADES = 3  # and a task's staff grades with this many that follow the whole course's pattern
_TYPICAL_SPREAD = 0.1  # of the scale: how far those lie from their mean


@dataclass(frozen=True)
class Judged:
    """Scores for other people's work, sorted by item. Everything is a fraction of the peers' scale."""

    item: Ints
    task: Ints
    grader: Ints
    reviewer: Ints
    score: Floats
    trust: Floats  # how much this review weighs in the consensus that its co-reviewers face
    others: Floats  # the number of other reviews of the same item
    consensus: Floats  # their weighted mean; the task's mean score if there are none
    by_staff: Bools
    standard: Floats  # the staff's grade, or the consensus moved to the staff's level and spread

    @classmethod
    def of(cls, course: Course) -> "Judged":
        reviews = course.reviews
        aside = reviews.own | course.items_of(RANKS)[reviews.item]
        kept = ~aside if aside.any() else slice(None)
        item, grader, score = reviews.item[kept], reviews.grader[kept], reviews.score[kept]
        task = course.items.task[item]
        level = group_mean(task, score, len(course.tasks), empty=0.5)
        others = group_sum(item, None, len(course.items))[item] - 1
        miss = score - mean_of_others(item, score, np.ones(len(item)), score)
        trust = _trust(grader, miss**2, others > 0)
        consensus = mean_of_others(item, score, trust, level[task])
        by_staff, standard = _standard(
            course, level, group_mean(item, score, len(course.items), trust), item, consensus
        )
        return cls(item, task, grader, reviews.reviewer[kept], score, trust, others, consensus, by_staff, standard)

    def only(self, kept: Bools) -> "Judged":
        return self if kept.all() else Judged(**{name: column[kept] for name, column in vars(self).items()})


def without_teammates(course: Course) -> Course:
    """Teammates' ratings of each other are no reviews to judge anyone by."""
    rated = course.items_of(CONTRIBUTION)
    return course.showing_only(~rated) if rated.any() else course


def sum_of_others(group: Ints, values: Floats) -> Floats:
    """For each member, the sum over the rest of its group."""
    return group_sum(group, values, 0)[group] - values


def mean_of_others(group: Ints, values: Floats, weights: Floats, empty: float | Floats) -> Floats:
    """For each member, the weighted mean over the rest of its group."""
    return ratio(sum_of_others(group, weights * values), sum_of_others(group, weights), empty)


def _trust(grader: Ints, squared_miss: Floats, compared: Bools) -> Floats:
    """The inverse of the grader's mean squared miss on other work, so that a dissenter cannot sway their judges."""
    typical = squared_miss.sum() / max(compared.sum(), 1) + FINEST**2
    count = sum_of_others(grader, compared.astype(np.float64))
    return (count + TYPICAL_REVIEWS) / (sum_of_others(grader, squared_miss) / typical + TYPICAL_REVIEWS)


def _standard(course: Course, level: Floats, peers: Floats, item: Ints, consensus: Floats) -> tuple[Bools, Floats]:
    """Staff set the standard. Where their scale is not the peers', their grades are moved to the peers' instead."""
    task = course.items.task
    same_scale = course.assignments.same_scale[course.tasks.assignment]
    both = ~np.isnan(course.staff + peers)
    centre = level[task[both]]
    shift, stretch = _equate(task[both], same_scale.astype(np.intp), peers[both] - centre, course.staff[both] - centre)

    staff = np.where(
        same_scale[task], course.staff, level[task] + (course.staff - (level + shift)[task]) / stretch[task]
    )
    slope, offset = np.where(same_scale, stretch, 1), np.where(same_scale, shift + level * (1 - stretch), 0)
    by_staff = ~np.isnan(staff)[item]
    standard = np.where(by_staff, staff[item], offset[task][item] + slope[task][item] * consensus)
    return by_staff, standard.clip(0, 1)


def _equate(task: Ints, pool: Ints, peers: Floats, staff: Floats) -> tuple[Floats, Floats]:
    """Per task, the `shift + stretch * peers` that has the mean and spread of `staff`.

    Tasks in one `pool` share a stretch and borrow each other's shift. Few staff grades change little.
    """
    count = group_sum(task, None, len(pool))

    def spread(values: Floats) -> Floats:
        deviation = values - group_mean(task, values, len(pool))[task]
        return group_sum(pool[task], deviation**2, 2) + TYPICAL_STAFF_GRADES * _TYPICAL_SPREAD**2

    stretch = np.sqrt(spread(staff) / spread(peers))[pool]
    gap = group_sum(task, staff - stretch[task] * peers, len(pool))
    common = (group_sum(pool, gap, 2) / (group_sum(pool, count, 2) + 1))[pool]
    return (gap + TYPICAL_STAFF_GRADES * common) / (count + TYPICAL_STAFF_GRADES), stretch
