"""What the network is told about each review and node. No staff grade enters here.

Differences are in units of the spread of the course's scores. Counts enter as inverses, which level off, so that a
class far larger than any in training looks like a large one in training.
"""

from dataclasses import dataclass

import numpy as np

from ....course.arrays import Floats, Ints, group_mean, group_sum, ratio
from ....course.model import Course
from ...relations import Relation, relate

REVIEW, ITEM, REVIEWER, TASK = 13, 7, 14, 15  # how many features each has


@dataclass(frozen=True)
class Features:
    review: Floats  # the first is the score's distance from its task's level
    item: Floats  # the first is the plain mean's distance from its task's level
    reviewer: Floats
    task: Floats
    level: Floats  # per task, the mean of its plain means
    unit: float


def describe(course: Course) -> Features:
    reviews, count, task = course.reviews, course.review_count, course.items.task
    item, score, tasks = reviews.item, reviews.score.round(9), len(course.tasks)
    unit, reviewed = max(float(score.std()), 0.03), (count > 0).astype(float)
    level = group_mean(task, np.nan_to_num(course.peer_mean), tasks, reviewed, score.mean())
    mean = np.where(count > 0, course.peer_mean, level[task])
    standing, spread = (mean - level[task]) / unit, (score - mean[item]) / unit
    top, bottom = (score >= 1).astype(float), (score <= 0).astype(float)
    apart = ratio(spread * count[item], count[item].astype(float) - 1, 0)  # from the work's other reviews

    def by(group: Ints, size: int, *values: Floats) -> list[Floats]:
        """Means within groups, and then one over each group's size."""
        inverse = 1 / np.maximum(group_sum(group, None, size), 1)
        return [*(group_sum(group, each, size) * inverse for each in values), inverse]

    def elsewhere(values: Floats) -> Floats:
        """The mean over the grader's other reviews, shrunk towards 0."""
        totals, load = (group_sum(reviews.grader, each, len(course.people)) for each in (values, None))
        return (totals[reviews.grader] - values) / (load[reviews.grader] + 1)

    lean, noise = elsewhere(apart), elsewhere(np.abs(apart) - np.abs(apart).mean())
    here = by(reviews.reviewer, len(course.reviewers), apart, np.abs(apart), _placed(score), top, bottom)
    varying = by(reviews.reviewer, len(course.reviewers), np.abs(_placed(score) - here[2][reviews.reviewer]))[0]
    flat = (varying < 1e-9) * (1 - here[-1])
    ever = [
        each[course.reviewers.grader]
        for each in by(reviews.grader, len(course.people), apart, np.abs(apart), top, bottom)
    ]
    lowest, highest = mean.copy(), mean.copy()
    np.minimum.at(lowest, item, score)
    np.maximum.at(highest, item, score)
    within, share = by(item, len(count), spread**2)
    relation = relate(course)[:, None] == np.arange(1, len(Relation))

    authors = course.authors
    own_work = group_mean(authors.student, standing[authors.item], len(course.people), reviewed[authors.item], 0)
    skill = -5 * np.mean(own_work[reviews.grader] * (np.abs(apart) - np.abs(apart).mean()))

    overall = [np.log(unit / 0.2), np.mean(apart**2) - 1, 5 * np.mean(apart * lean), 5 * np.mean(np.abs(apart) * noise)]
    overall += [8 / np.sqrt(min(reviewed.sum(), 600) + 16), float(tasks > 1), skill]
    task_top, task_bottom, _ = by(task[item], tasks, top, bottom)
    task_spread, task_share = by(task, tasks, standing**2)
    own_scale = ~course.assignments.same_scale[course.tasks.assignment]
    per_task = [
        _placed(level),
        (level - score.mean()) / unit,
        np.sqrt(task_spread),
        3 * np.sqrt(task_share.clip(1 / 600)),
    ]
    per_task += [3 * task_top, 5 * task_bottom, own_scale, 5 * _step(task[item], score, tasks)]
    per_review = [standing[item] + spread, _placed(score), top, bottom, apart, lean, noise, flat[reviews.reviewer]]
    per_item = [standing, _placed(mean), np.sqrt(within), (lowest - mean) / unit, (highest - mean) / unit]
    return Features(
        review=_table(*per_review, own_work[reviews.grader], *relation.T),
        item=_table(*per_item, share, 2 * np.sqrt(share.clip(1 / 64))),
        reviewer=_table(*here, varying, flat, own_work[course.reviewers.grader], *ever),
        task=_table(*per_task, *(np.full(tasks, value) for value in overall)),
        level=level,
        unit=unit,
    )


def _placed(fraction: Floats) -> Floats:
    return 4 * (fraction - 0.7)


def _step(task: Ints, score: Floats, tasks: int) -> Floats:
    """The least distance of a score from the top of the scale, which shows how coarse the marks are."""
    step = np.full(tasks, 0.34)
    np.minimum.at(step, task[score < 1], 1 - score[score < 1])
    return step


def _table(*columns: np.ndarray) -> Floats:
    return np.array(columns, np.float32).T.clip(-8, 8)
