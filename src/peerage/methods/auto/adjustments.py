"""The way from the plain mean to the rater model's view, one named step at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...course.arrays import Floats, group_mean, group_sum
from ...course.model import Course
from ..relations import Relation
from .curves import evaluate, smooth
from .raters import RaterFit, ReviewFit, WorkFit

# A larger context means that a dissenting review is being written off, and raising it would then lower the grade.
_MOST_CONTEXT = 0.1
_INVERSIONS = 3  # fixed-point steps to find the score that the trend takes to the model's own estimate


@dataclass(frozen=True)
class Adjustments:
    """Per item, unless it says otherwise."""

    start: Floats  # the plain mean; the class's usual score for work without reviews
    steps: dict[str, Floats]  # each at its full size
    trend: Floats  # per task, a curve: what the rater model usually adds to a score after those steps
    weights: dict[str, Floats]  # per review, its weight after each step that takes a mean
    lowest: Floats  # the range that the peers' score must keep to
    highest: Floats
    careful_reviews: Floats  # how many reviews are expected to reflect the work
    disagreement: Floats  # the variance of those reviews


def adjust(course: Course, raters: RaterFit) -> Adjustments:
    item, size, reviews = course.reviews.item, len(course.items), raters.reviews
    count, reviewed = group_sum(item, reviews.careful, size), course.review_count > 0
    weights = _weights(course, reviews)
    fair = course.reviews.score - reviews.favour
    scores = {"ties": fair, "careless": fair, "lean": fair - reviews.lean, "reliability": fair - reviews.lean}
    means = {name: weighted_mean(course, raters, scores[name], weights[name]) for name in weights}
    start, end = np.where(reviewed, course.peer_mean, raters.work.consensus), means["reliability"]
    steps = {name: to - since for name, (since, to) in zip(means, pairwise([start, *means.values()]), strict=True)}

    # Taking the model's rounded scores here gives the finer ones their detail back.
    rounded = weighted_mean(course, raters, reviews.score - reviews.favour - reviews.lean, weights["reliability"])
    trend = _trend(course, end, _gap(raters.work, rounded, raters.resolution))
    steps["context"] = _context(course, end, _gap(raters.weighted_work, rounded, raters.resolution))

    disagreement = group_mean(item, (course.reviews.score - means["careless"][item]) ** 2, size, reviews.careful, 0)
    return Adjustments(start, steps, trend, weights, *_own_range(course, raters), count, disagreement)


def _weights(course: Course, reviews: ReviewFit) -> dict[str, Floats]:
    """Each review's weight after each step."""
    item, size, careful = course.reviews.item, len(course.items), reviews.weight
    reliable = careful * reviews.precision
    return {
        "ties": np.where(reviews.relation == Relation.STRANGER, 1, careful),
        "careless": careful,
        "lean": careful,
        "reliability": reliable * (group_sum(item, careful, size)[item] / group_sum(item, reliable, size)[item]),
    }


def weighted_mean(course: Course, raters: RaterFit, scores: Floats, weights: Floats) -> Floats:
    """Equation 11: each item's weighted mean, topped up with its consensus where less than one review is left."""
    item, size = course.reviews.item, len(course.items)
    total = group_sum(item, weights, size)
    missing = np.maximum(1 - total, 0)
    return (group_sum(item, weights * scores, size) + missing * raters.work.consensus) / (total + missing)


def _gap(work: WorkFit, score: Floats, resolution: Floats) -> Floats:
    """From each item's score to its posterior mean: towards the class, and past the ends of the scale."""
    return resolution * (work.consensus - score) + work.quality - work.consensus


def _trend(course: Course, score: Floats, gap: Floats) -> Floats:
    """Each task's usual gap at each score."""
    reviewed = course.review_count > 0
    return smooth(course.items.task[reviewed], score[reviewed], gap[reviewed], len(course.tasks))


def _context(course: Course, score: Floats, gap: Floats) -> Floats:
    """Equation 12: the part of each item's gap that is its own, such as from having fewer reviews than others."""
    trend, context = _trend(course, score, gap), np.zeros(len(gap))
    for _ in range(_INVERSIONS):
        context = gap - evaluate(trend, course.items.task, score + context)
    return context.clip(-_MOST_CONTEXT, _MOST_CONTEXT)


def _own_range(course: Course, raters: RaterFit) -> tuple[Floats, Floats]:
    """Each item's lowest and highest review; the whole scale if only declared friends or rivals reviewed it."""
    reviews, size, (lowest, highest) = course.reviews, len(course.items), course.review_range
    tied = np.isin(raters.reviews.relation, [Relation.FRIEND, Relation.RIVAL])
    bound = group_sum(reviews.item, ~tied, size) > 0
    return np.where(bound, lowest, 0), np.where(bound, highest, 1)


def review_weights(course: Course, adjustments: Adjustments, trust: Mapping[str, float]) -> Floats:
    """Each review's share of its item's mean, when each step is taken only as far as it is trusted."""
    item, size = course.reviews.item, len(course.items)

    def shares(weight: Floats) -> Floats:
        return weight / group_sum(item, weight, size)[item]

    weight = before = shares(np.ones(len(item)))
    for name, after in adjustments.weights.items():
        after = shares(after)
        weight, before = weight + trust[name] * (after - before), after
    return shares(np.maximum(weight, 0))
