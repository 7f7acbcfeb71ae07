"""Array types, and the grouped arithmetic that every method needs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def group_sum(group: Ints, values: Floats | Bools | None, size: int) -> Floats:
    """Sum `values` within each of `size` groups, or count the members if there are no values."""
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def ratio(top: Floats, bottom: Floats, otherwise: float | Floats = np.nan) -> Floats:
    """`top / bottom`, and `otherwise` where `bottom` is not positive."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise, np.float64), where=bottom > 0)


def group_mean(
    group: Ints, values: Floats, size: int, weights: Floats | None = None, empty: float | Floats = np.nan
) -> Floats:
    """The weighted mean within each group, and `empty` for a group without weight."""
    total = group_sum(group, values if weights is None else weights * values, size)
    return ratio(total, group_sum(group, weights, size), empty)


def find(keys: Ints, wanted: Ints) -> Ints:
    """The position of each wanted key among sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1, np.intp)
    position = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[position] == wanted, position, -1)
