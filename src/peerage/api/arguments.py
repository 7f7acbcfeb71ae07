"""Check the arguments that several functions share."""

from numbers import Integral

from ..course.errors import PeerageError
from ..course.scales import Scale


def checked_seed(seed: int) -> int:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise PeerageError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    return int(seed)


def checked_scale(scale: Scale | None) -> Scale | None:
    if scale is None:
        return None
    try:
        low, high = map(float, () if isinstance(scale, str) else scale)
    except (TypeError, ValueError):
        raise PeerageError(f"The scale is a pair of numbers, such as (0, 100), not {scale!r}.") from None
    return low, high
