"""The middle score."""

import numpy as np

from ...course.arrays import group_mean, group_sum
from ...course.model import Course
from ..base import Context, Estimate, Method


class Median(Method, frozen=True):
    """Each item's middle score, or the mean of its middle two."""

    def fit(self, course: Course, context: Context) -> Estimate:
        item, score, count = course.reviews.item, course.reviews.score, course.review_count
        rank = np.empty(len(item))
        rank[np.lexsort((score, item))] = np.arange(len(item)) - (np.cumsum(count) - count)[item]
        middle = (np.abs(rank - (count[item] - 1) / 2) < 1).astype(float)
        weight = middle / group_sum(item, middle, len(count))[item]
        return Estimate(group_mean(item, score, len(count), middle), weight=weight)
