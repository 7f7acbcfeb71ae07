"""What a team's ratings show that needs a conversation. The arrays are those of `methods.contribution`."""

import numpy as np

from ..course.arrays import Bools, Floats, ratio
from ..methods.contribution import OVERRULED, count, mean, views, without_self

LARGE_CUT = 0.85  # a factor below this
_DECISIVE = 1 - LARGE_CUT  # a cut rests on one rater whose own part in it would be a large cut
_FAVOURED = 1.1  # a view that is clearly above an equal share
_FREE_RIDER = 0.75  # the factor below which someone may be one
_FAR_BELOW = 0.65  # one rating as a share of another
_FAR_IN_PAIR = 0.6  # less, since two raters may differ in leniency: 2 beside 4 is far, and 3 beside 5 is not
# A self-rating's distance from the teammates' view, in equal shares: enough alone, and enough if the points differ too.
_FAR_FROM, _SOME_WAY_FROM = 0.6, 0.3


def rests_on_one_rater(ratings: Floats, factors: Floats) -> Bools:
    """Per member, whether one rater makes a large cut, or the large gain that the same rating gives a third."""
    seen = views(ratings)
    but_lowest, but_highest = (sign * mean(np.sort(sign * seen, 1)[:, 1:], 1, sign) for sign in (1, -1))
    cut = (factors < LARGE_CUT) & (but_lowest >= np.maximum(_FREE_RIDER, factors + _DECISIVE))
    return cut | (cut.any(1, keepdims=True) & (factors >= np.maximum(1, but_highest) + _DECISIVE))


def slighted_in_pair(ratings: Floats, usual: Floats) -> Bools:
    """Per member of a team of two, whether their partner rates them far below an equal share.

    That is measured by the ratings of the partner, or without any by the class's `usual` rating, given per team.
    """
    if ratings.shape[1] != 2:
        return np.zeros(ratings.shape[:2], bool)
    partners = np.fmax.reduce(ratings, 1)[:, ::-1]
    return mean(without_self(ratings), 1) < _FAR_IN_PAIR * np.where(np.isnan(partners), usual[:, None], partners)


def conversations(ratings: Floats, factors: Floats, slighted: Bools) -> dict[str, Bools]:
    """Per member, whether each topic concerns them."""
    seen, others = views(ratings), without_self(ratings)
    own, received = np.diagonal(ratings, axis1=1, axis2=2), mean(others, 1)
    distance = ratio(own, mean(others, 2), np.where(own > 0, np.inf, np.nan)) - mean(seen, 1)
    above = (distance >= _FAR_FROM) | (~(distance < _SOME_WAY_FROM) & (received < _FAR_BELOW * own))
    below = (distance <= -_FAR_FROM) | (~(distance > -_SOME_WAY_FROM) & (own < _FAR_BELOW * received))

    liked = (seen > _FAVOURED).any(1) | ((seen >= 1).sum(1) > 1)  # two who both did little are no split
    slights = (others < _FAR_BELOW * np.fmax.reduce(others, 2, keepdims=True)) & liked[:, None, :]
    split = (slights & slights.transpose(0, 2, 1)).any(2)
    lone = (np.diff(np.sort(seen, 1)[:, :2], axis=1) >= OVERRULED).any(1)
    alone = rests_on_one_rater(ratings, factors)
    raised = alone & (factors > 1)
    return {
        "possible free rider": (factors < _FREE_RIDER) & ~alone & ~split,
        "split team: they and a teammate rate each other far below the rest": split,
        "one teammate rates them far below what the others do": lone & ~split,
        "raised by one teammate's low rating of another": raised,
        "in a team of two, rated far below their partner": slighted,
        "self-rating far above the others' ratings": above,
        "self-rating far below the others' ratings": below,
        "nobody rated them": count(others, 1) == 0,
    }
