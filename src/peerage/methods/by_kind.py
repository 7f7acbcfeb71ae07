"""Fit each kind of assignment by itself, so that places and teammates' ratings never pass for scores of work.

A task without reviews is in no fit, so work that is still to come moves no grade.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..course.arrays import Bools, Floats, Ints, group_mean
from ..course.kinds import CONTRIBUTION, RANKS, SCORES
from ..course.model import Course
from ..course.parts import only_tasks, reviewed_tasks
from .base import Context, Estimate, Method, Uncertainty
from .checking import checked_fit
from .ranks import Ranks


class _Part(NamedTuple):
    """The estimate for one kind."""

    estimate: Estimate
    seen: Bools  # per task, whether the course that was fitted has it
    own: Bools  # per task, whether this estimate decides it


def fit_course(method: Method, course: Course, context: Context) -> Estimate:
    """The `method`'s estimate for scores, together with that of each other kind's own model.

    It always has a `weight`, a `reputation` and a `bias`.
    """
    parts, every = [], np.ones(len(course.tasks), bool)
    if (own := reviewed_tasks(course, SCORES)).any():
        scored = only_tasks(course, own)
        parts.append(_Part(_completed(checked_fit(method, scored, context), scored), own, own))
    if (own := reviewed_tasks(course, RANKS)).any():  # this model takes each task alone anyway
        parts.append(_Part(_completed(Ranks().fit(course, context), course), every, own))
    if (own := reviewed_tasks(course, CONTRIBUTION)).any() or not parts:
        averaged = Estimate(course.peer_mean, bias=np.full(len(course.reviewers), np.nan))  # raters have no bias
        parts.append(_Part(_completed(averaged, course), every, own))
    return parts[0].estimate if parts[0].own.all() else _joined(course, parts)


def _completed(estimate: Estimate, course: Course) -> Estimate:
    """With what the plain mean would say in place of anything that the method leaves out about reviews or reviewers."""
    reviews, size = course.reviews, len(course.reviewers)
    weight, reputation, bias = estimate.weight, estimate.reputation, estimate.bias
    if bias is None:
        bias = group_mean(reviews.reviewer, reviews.score - course.peer_mean[reviews.item], size)
    return replace(
        estimate,
        weight=1 / course.review_count[reviews.item] if weight is None else weight,
        reputation=np.ones(size) if reputation is None else reputation,
        bias=bias,
    )


def _joined(course: Course, parts: Sequence[_Part]) -> Estimate:
    """One estimate from those of some tasks each."""
    items, reviewers, tasks = course.items.task, course.reviewers.task, np.arange(len(course.tasks))
    estimates = [part.estimate for part in parts]

    def placed(task: Ints, values: Sequence[np.ndarray | None], default: float = np.nan) -> Floats:
        """Each part's values in the rows of its own tasks."""
        whole = np.full((len(task), *next(each for each in values if each is not None).shape[1:]), default, float)
        for (_, seen, own), each in zip(parts, values, strict=True):
            if each is not None:
                whole[own[task]] = each[own[task][seen[task]]]
        return whole

    def joined(task: Ints, get: Callable[[Estimate], np.ndarray | None], default: float = np.nan) -> Floats | None:
        values = [get(each) for each in estimates]
        return placed(task, values, default) if any(each is not None for each in values) else None

    steps = [each.adjustments or {"method": each.grade - course.peer_mean[seen[items]]} for each, seen, _ in parts]
    names = dict.fromkeys(name for each in steps for name in each)
    own = joined(items, lambda each: each.uncertainty.item if each.uncertainty else None, 0)
    level = joined(tasks, lambda each: each.uncertainty.level if each.uncertainty else None, 0)
    distrusted = joined(items, lambda each: each.distrusted, 0)
    return Estimate(
        grade=placed(items, [each.grade for each in estimates]),
        low=joined(items, lambda each: each.low),
        high=joined(items, lambda each: each.high),
        weight=joined(items[course.reviews.item], lambda each: each.weight),
        reputation=joined(reviewers, lambda each: each.reputation),
        bias=joined(reviewers, lambda each: each.bias),
        adjustments={name: placed(items, [each.get(name) for each in steps], 0) for name in names},
        curve=joined(tasks, lambda each: each.curve),
        uncertainty=None if own is None or level is None else Uncertainty(own, level),
        distrusted=None if distrusted is None else distrusted > 0,
        converged=all(each.converged for each in estimates),
        iterations=max(each.iterations for each in estimates),
        messages=tuple(dict.fromkeys(message for each in estimates for message in each.messages)),
    )
