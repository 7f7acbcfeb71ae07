"""Deal examples into the folds of a cross-validation."""

import numpy as np

from ..course.arrays import Bools, Ints


def deal_folds(group: Ints, count: int, rng: np.random.Generator) -> list[Bools]:
    """For each of `count` folds, which examples it holds. Every `group` is shared out evenly, at random."""
    shuffled = rng.permutation(len(group))
    turn = shuffled[group[shuffled].argsort(kind="stable")].argsort()
    return [turn % count == fold for fold in range(count)]
