"""Scores that lie wildly outside the others, such as 155 typed for 15.5."""

import numpy as np

from .arrays import Bools, Floats

_FEWEST = 5  # scores from which the usual range can be told
_TRIMMED = 0.05  # of the scores at each end, and at least one, are no part of the usual range
_NARROWEST = 1 / 3  # of the median: the least width allowed to that range, for a class whose scores all agree
_FENCE = 1.5  # widths beyond the range, as in Tukey's rule


def wild_scores(points: Floats) -> Bools:
    """Which of one assignment's scores lie beyond the fences of their usual range."""
    if len(points) < _FEWEST:
        return np.zeros(len(points), bool)
    trimmed = max(1, int(_TRIMMED * len(points)))
    places = [trimmed, len(points) // 2, -1 - trimmed]
    low, median, high = np.partition(points, places)[places]
    reach = _FENCE * max(high - low, _NARROWEST * abs(median))
    return (reach > 0) & ((points < low - reach) | (points > high + reach))
