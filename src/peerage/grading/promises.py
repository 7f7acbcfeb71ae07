"""The promises to students, which hold whatever the method: staff and released grades stand over its estimate."""

from dataclasses import dataclass

import numpy as np

from ..course.arrays import Bools, Floats, find, group_mean, group_sum, packed
from ..course.model import SAME_MARK, Course, Kind
from ..methods.base import Estimate


@dataclass(frozen=True)
class Grades:
    """Per item, on the staff's scale; NaN where there is nothing to give."""

    grade: Floats
    low: Floats
    high: Floats
    estimate: Floats
    current: Floats  # what the grade would be had nothing been released
    source: np.ndarray  # position in `SOURCES`


SOURCES = ("staff", "released", "mixed", "peers", "none")
DECIMALS = 6


def keep_promises(course: Course, estimate: Estimate) -> Grades:
    reviewed, nothing = course.review_count > 0, np.full(len(course.items), np.nan)
    own, low, high = (
        nothing if values is None else np.where(reviewed, values, np.nan).clip(0, 1)
        for values in (estimate.grade, estimate.low, estimate.high)
    )
    mixed, blended, open_share = _blend_staff_marks(course, own, estimate.weight)
    low, high = ((blended + open_share * (end - own)).clip(0, 1) for end in (low, high))
    own, blended, low, high = (_points(course, values) for values in (own, blended, low, high))

    staff, released = course.items.staff_points, course.items.released
    by_staff, is_released = ~np.isnan(staff), ~np.isnan(released)
    weight = staff_share(course)
    shared, alone = by_staff & (weight < 1), by_staff & (weight == 1)

    def with_staff(peers: Floats) -> Floats:
        return np.where(shared, (weight * staff + (1 - weight) * peers).round(DECIMALS), np.where(alone, staff, peers))

    current = with_staff(np.where(by_staff, own, blended))
    # Only a change of staff marks replaces a released grade. Moderation, which moves with later checks, does not.
    stands = is_released & ~course.items.remarked & ~(alone & (np.abs(staff - released) <= SAME_MARK))
    grade = np.where(stands, released, current)
    low, high = (np.where(np.isnan(end), end, with_staff(end)) for end in (low, high))
    source = np.select([stands, alone, (mixed | shared) & reviewed, reviewed], [1, 0, 2, 3], 4)
    return Grades(grade, low, high, own, current, source)


def staff_share(course: Course) -> Floats:
    """What each item's staff grade counts for: `staff_weight`, or all if it has a reason, is a penalty or is alone."""
    marks = course.staff_grades
    final = group_sum(marks.item, np.isin(marks.kind, (Kind.REASONED, Kind.PENALTY)), len(course.items)) > 0
    return np.where(final | (course.review_count == 0), 1, course.assignments.staff_weight[course.items.assignment])


def _points(course: Course, fraction: Floats) -> Floats:
    return course.to_points(fraction).round(DECIMALS).clip(*course.staff_scale)


def _blend_staff_marks(course: Course, grade: Floats, weight: Floats | None) -> tuple[Bools, Floats, Floats]:
    """Put the staff's criterion marks in place of the peers'.

    Whatever the method added to the peers' total is taken to be spread over the criteria by their shares.
    Returns whether each item has staff marks, its new grade, and the share of it that still rests on peers.
    """
    staff, marks, reviews, size = course.staff_marks, course.marks, course.reviews, len(course.items)
    if not len(staff):
        return np.zeros(size, bool), grade, np.ones(size)
    weight = np.ones(len(reviews)) if weight is None else weight
    cell = find(packed(staff.of, staff.criterion), packed(reviews.item[marks.of], marks.criterion))
    same = cell >= 0
    total = group_mean(reviews.item, reviews.score, size, weight, course.peer_mean)[staff.of]
    peers = group_mean(cell[same], marks.score[same], len(staff), weight[marks.of[same]], total)
    share = course.criteria.share[staff.criterion]
    marked, earned = group_sum(staff.of, share, size), group_sum(staff.of, share * staff.score, size)
    rest = grade - group_sum(staff.of, share * (peers + grade[staff.of] - total), size)
    open_share = np.maximum(1 - marked, 0)
    return group_sum(staff.of, None, size) > 0, earned + rest.clip(0, open_share), open_share
