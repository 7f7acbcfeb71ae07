"""Hold a method from outside the package to the contract of `Estimate`."""

from dataclasses import replace

import numpy as np

from ..course.errors import PeerageError
from ..course.model import Course
from . import METHODS, name_of
from .base import Context, Estimate, Method

_ONE_FOR_EACH = {
    "grade": "items",
    "low": "items",
    "high": "items",
    "weight": "reviews",
    "reputation": "reviewers",
    "bias": "reviewers",
}


def checked_fit(method: Method, course: Course, context: Context) -> Estimate:
    """The method's estimate, or an error that tells its author what is wrong with it."""
    estimate, name = method.fit(course, context), name_of(method)
    if name in METHODS:
        return estimate
    if not isinstance(estimate, Estimate):
        raise PeerageError(f"{name}.fit must return a peerage.Estimate, not {type(estimate).__name__}.")
    arrays = {
        part: np.asarray(value, float) for part in _ONE_FOR_EACH if (value := getattr(estimate, part)) is not None
    }
    for part, array in arrays.items():
        if array.shape != (size := len(getattr(course, _ONE_FOR_EACH[part])),):
            raise PeerageError(
                f"{name}.fit gave `{part}` the shape {array.shape}. "
                f"It needs one number for each of the {size:,} course.{_ONE_FOR_EACH[part]}."
            )
    if ("low" in arrays) != ("high" in arrays):
        raise PeerageError(f"{name}.fit gave one end of an interval. Give both `low` and `high`, or neither.")
    reviewed = np.asarray(estimate.grade, float)[course.review_count > 0]
    if not np.isfinite(reviewed).all():
        raise PeerageError(f"{name}.fit left reviewed work without a grade. Give a number, not NaN or infinity.")
    if reviewed.size and np.median(reviewed) > 1.5:  # grades are clipped, so most would silently get full marks
        raise PeerageError(f"{name}.fit gave grades up to {reviewed.max():g}. Give fractions of the scale, 0 to 1.")
    return replace(estimate, **arrays)  # type: ignore[arg-type]
