"""Array types, and the grouped arithmetic that every method needs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
KEY_BITS = 32  # for the second of two `packed` positions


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


def packed(first: Ints, second: Ints) -> Ints:
    """Two positions as one key, which sorts by the first and then the second."""
    return (first.astype(np.intp, copy=False) << KEY_BITS) + second


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def runs(start: Ints, length: Ints) -> Ints:
    """Runs of consecutive numbers, one after another."""
    return np.repeat(start - (np.cumsum(length) - length), length) + np.arange(length.sum())


def find(keys: Ints, wanted: Ints) -> Ints:
    """The position of each wanted key among sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1, np.intp)
    position = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[position] == wanted, position, -1)


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys that are not negative. Small ones sort far faster with their positions packed in."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def number_distinct(keys: Ints) -> tuple[Ints, Ints]:
    """A place where each distinct key stands, from the lowest key up, and each key's position among the distinct."""
    if (size := int(keys.max(initial=0)) + 1) <= 2 * len(keys):  # dense keys need no sorting
        place = np.full(size, -1)
        place[keys] = np.arange(len(keys))
        return place[place >= 0], ((place >= 0).cumsum() - 1)[keys]
    order = stable_order(keys)
    in_order, starts = keys[order], np.ones(len(keys), bool)
    np.not_equal(in_order[1:], in_order[:-1], out=starts[1:])
    group = np.empty(len(keys), np.intp)
    group[order] = starts.cumsum() - 1
    return order[starts], group
