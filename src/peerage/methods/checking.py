"""Hold a method from outside the package to the contract of `Estimate`."""

import traceback
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..course.errors import PeerageError
from ..course.model import Course
from . import built_in, name_of
from .base import Context, Estimate, Method

_ONE_FOR_EACH = {
    "grade": "items",
    "low": "items",
    "high": "items",
    "weight": "reviews",
    "reputation": "reviewers",
    "bias": "reviewers",
}


class _Breach(Exception):
    """How an estimate breaks the contract."""


def checked_fit(method: Method, course: Course, context: Context) -> Estimate:
    """The method's estimate, or an error that tells its author what is wrong with it."""
    if built_in(method):
        return method.fit(course, context)
    try:
        # A copy works out `peer_mean`, `staff` and the like afresh, so changing them in place harms no other fit.
        return _checked(method.fit(replace(course), context), course)
    except _Breach as breach:
        raise PeerageError(f"{name_of(method)}.fit {breach}") from None
    except PeerageError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[:2][-1]  # in `fit` itself, however deep the cause
        where = f"{Path(place.filename).name}, line {place.lineno}"
        raise PeerageError(f"{name_of(method)}.fit failed at {where}, with {error!r}.") from error


def _checked(estimate: object, course: Course) -> Estimate:
    if not isinstance(estimate, Estimate):
        raise _Breach(f"must return a peerage.Estimate, not {type(estimate).__name__}.")
    given = [part for part in _ONE_FOR_EACH if part == "grade" or getattr(estimate, part) is not None]
    arrays = {part: np.asarray(getattr(estimate, part), float) for part in given}
    for part, array in arrays.items():
        if array.shape != (size := len(getattr(course, _ONE_FOR_EACH[part])),):
            raise _Breach(
                f"gave `{part}` the shape {array.shape}. "
                f"It needs one number for each of the {size:,} course.{_ONE_FOR_EACH[part]}."
            )
    if ("low" in arrays) != ("high" in arrays):
        raise _Breach("gave one end of an interval. Give both `low` and `high`, or neither.")
    if isinstance(estimate.messages, str):
        raise _Breach("gave `messages` one text. Give a tuple of them.")
    reviewed = arrays["grade"][course.review_count > 0]
    if not np.isfinite(reviewed).all():
        raise _Breach("left reviewed work without a grade. Give a number, not NaN or infinity.")
    if reviewed.size and np.median(reviewed) > 1.5:  # grades are clipped, so most would silently get full marks
        raise _Breach(f"gave grades up to {reviewed.max():g}. Give fractions of the scale, 0 to 1.")
    return replace(estimate, **arrays)  # type: ignore[arg-type]
