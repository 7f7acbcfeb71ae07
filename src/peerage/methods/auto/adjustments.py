"""The way from the plain mean to the rater model's view, one named step at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...course.arrays import Floats, group_mean, group_sum
from ...course.model import Course
from ..relations import Relation
from .curves import evaluate, smooth
from .raters import RaterFit, ReviewFit

# Raising a review also shifts what is believed of the work's other graders. With this weight it outweighs that.
# A bottom mark, or a review across a declared tie, can lose all its weight.
_LEAST_WEIGHT = 0.3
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
    item, task, size, reviews = course.reviews.item, course.items.task, len(course.items), raters.reviews
    count, reviewed = group_sum(item, reviews.weight, size), course.review_count > 0
    weights = _weights(course, reviews)
    fair = course.reviews.score - reviews.favour
    scores = {"ties": fair, "careless": fair, "lean": fair - reviews.lean, "reliability": fair - reviews.lean}
    means = {name: weighted_mean(course, raters, scores[name], weights[name]) for name in weights}
    start, end = np.where(reviewed, course.peer_mean, raters.consensus), means["reliability"]
    steps = {name: to - since for name, (since, to) in zip(means, pairwise([start, *means.values()]), strict=True)}

    # Equation 12. Taking the model's rounded scores here gives the finer ones their detail back.
    as_modelled = weighted_mean(course, raters, reviews.score - reviews.favour - reviews.lean, weights["reliability"])
    rest = raters.resolution * (raters.consensus - as_modelled) + raters.quality - raters.consensus
    trend = smooth(task[reviewed], end[reviewed], rest[reviewed], len(course.tasks))
    steps["context"] = np.zeros(size)
    for _ in range(_INVERSIONS):
        steps["context"] = rest - evaluate(trend, task, end + steps["context"])

    disagreement = group_mean(item, (course.reviews.score - means["careless"][item]) ** 2, size, reviews.weight, 0)
    return Adjustments(start, steps, trend, weights, *_own_range(course, raters), count, disagreement)


def _weights(course: Course, reviews: ReviewFit) -> dict[str, Floats]:
    """Each review's weight after each step."""
    item, size, declared = course.reviews.item, len(course.items), reviews.relation > Relation.MUTUAL
    least = np.where(declared | (course.reviews.score == 0), 0, _LEAST_WEIGHT)
    careful = least + (1 - least) * reviews.weight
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
    return (group_sum(item, weights * scores, size) + missing * raters.consensus) / (total + missing)


def _own_range(course: Course, raters: RaterFit) -> tuple[Floats, Floats]:
    """Each item's lowest and highest review; the whole scale if only declared friends or rivals reviewed it."""
    reviews, size = course.reviews, len(course.items)
    lowest, highest = np.ones(size), np.zeros(size)
    np.minimum.at(lowest, reviews.item, reviews.score)
    np.maximum.at(highest, reviews.item, reviews.score)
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
