"""The way from the plain mean to the rater model's view, one named step at a time."""

from dataclasses import dataclass

import numpy as np

from ...course.arrays import Floats, group_mean, group_sum
from ...course.model import Course
from ..relations import Relation
from .raters import Reading

NAMES = ("ties", "careless", "lean", "reliability", "context", "ceiling")


@dataclass(frozen=True)
class Adjustments:
    steps: Floats  # items by `NAMES`, each at its full size
    careful_reviews: Floats  # per item, how many reviews are expected to reflect the work
    disagreement: Floats  # per item, the variance of those reviews
    weights: Floats  # per review: its weight before the first step, and after each of the first four


def adjust(course: Course, reading: Reading) -> Adjustments:
    item, score, size = course.reviews.item, course.reviews.score, len(course.items)

    def mean(values: Floats, weight: Floats) -> Floats:
        """A weighted mean, topped up with the model's consensus where less than one review is left."""
        total = group_sum(item, weight, size)
        missing = np.maximum(1 - total, 0)
        return (group_sum(item, weight * values, size) + missing * reading.consensus) / (total + missing)

    careful, count = reading.careful, group_sum(item, reading.careful, size)
    untied = np.where(reading.relation == Relation.STRANGER, 1, careful)
    reliable = careful * (1 - reading.slip + 1e-9) * reading.precision
    reliable *= count[item] / group_sum(item, reliable, size)[item]
    fair = score - reading.favour
    path = [np.where(course.review_count > 0, course.peer_mean, reading.consensus), mean(fair, untied)]
    path += [mean(fair, careful), mean(fair - reading.lean, careful), mean(fair - reading.lean, reliable)]
    as_modelled = mean(reading.score - reading.favour - reading.lean, reliable)
    context = reading.resolution * (reading.consensus - as_modelled)
    return Adjustments(
        steps=np.column_stack([*np.diff(path, axis=0), context, reading.quality - reading.consensus]),
        careful_reviews=count,
        disagreement=group_mean(item, (score - path[2][item]) ** 2, size, careful, empty=0),
        weights=np.stack([np.ones(len(item)), untied, careful, careful, reliable]),
    )


def review_weights(course: Course, adjustments: Adjustments, trust: Floats) -> Floats:
    """Each review's share of its item's mean, when each step is taken only as far as it is trusted."""
    item, size = course.reviews.item, len(course.items)
    shares = np.array([weight / group_sum(item, weight, size)[item] for weight in adjustments.weights])
    weight = np.maximum(shares[0] + trust[: len(shares) - 1] @ np.diff(shares, axis=0), 0)
    return weight / group_sum(item, weight, size)[item]
