"""Tell a check of quality from every other staff mark. Only checks inform anyone else's grade."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, group_mean, group_sum
from ..model import Course, Kind

PASS = 0.4  # of the scale: the lowest pass mark in common use
FAR = 1.5  # times below or above the peers. Halved marks nearly always are, and an honest assignment's seldom
SLIPPED = 5  # times below the peers: more likely a slipped digit than a judgement
BEYOND = 2  # times the peers' top score, where no scale says that a mark is too high
NOTABLE = 0.1  # of the scale: a smaller gap is never far, whatever the ratio
PRIOR_MARKS = 1  # how many marks that match the peers a usual ratio starts from


@dataclass(frozen=True)
class Beside:
    """Each staff mark beside the peers' view of that work, as shares of full marks. NaN where nobody reviewed it."""

    mark: Floats
    mean: Floats  # of the reviews
    fair: Floats  # the mean without bottom scores, which often stand for reviews never done
    highest: Floats
    span: Floats  # the points from no marks to full marks

    @classmethod
    def of(cls, course: Course) -> "Beside":
        scales, marks, size = course.assignments, course.staff_grades, len(course.items)
        counted = np.isin(course.reviews.item, marks.item) & ~course.wild
        item, score = course.reviews.item[counted], course.reviews.score[counted]
        of = course.items.assignment[item]
        points = scales.min[of] + score * (scales.max - scales.min)[of]
        # Peers with no stated scale, or one of their own, are counted from zero: 4 on 1 to 5 is four fifths.
        zero = np.where(scales.same_scale & ~scales.observed, scales.min, np.minimum(scales.min, 0))
        full = np.where(scales.observed, _top_scores(course), scales.max)
        share = (points - zero[of]) / np.where(full > zero, full - zero, 1)[of]
        highest = np.full(size, np.nan)
        np.fmax.at(highest, item, share)
        mean = group_mean(item, share, size)
        fair = group_mean(item, share, size, (share > 0).astype(float), empty=mean)

        of = course.items.assignment[marks.item]
        low = np.where(scales.unscaled, zero, scales.staff_min)[of]
        high = np.where(scales.unscaled, full, scales.staff_max)[of]
        span = np.where(high > low, high - low, 1)
        return cls((marks.points - low) / span, mean[marks.item], fair[marks.item], highest[marks.item], span)


def _top_scores(course: Course) -> Floats:
    """Each assignment's highest review in points, wild ones aside."""
    scales, reviews, top = course.assignments, course.reviews, np.zeros(len(course.assignments))
    if scales.observed.any():
        np.maximum.at(top, course.items.assignment[reviews.item], reviews.score * ~course.wild)
    return scales.min + top * (scales.max - scales.min)


def judge(course: Course, beside: Beside) -> Ints:
    """Each staff grade's `Kind`. One that declares none is a check, unless it looks like something else."""
    marks, mark = course.staff_grades, beside.mark
    assignment = course.items.assignment[marks.item]
    # Samples for calibration are chosen for their quality, and nobody is penalised on them.
    own_work = ~course.assignments.calibration[assignment]
    bottom = own_work & ((mark < 0) | ((mark <= 0) & ~(beside.mean < PASS)))
    others_passed = group_sum(marks.item, ~bottom & (marks.declared != Kind.REASONED), 0)[marks.item] > 0
    slipped = own_work & (beside.mean >= PASS) & (mark * SLIPPED < beside.fair)
    kind = np.select(
        [
            marks.declared != Kind.UNSTATED,
            bottom & ~others_passed,
            bottom | slipped | (mark > BEYOND),
            marks.copies_review,
        ],
        [marks.declared, Kind.PENALTY, Kind.STRAY, Kind.COPIED],
        Kind.UNSTATED,
    )
    doubted = _doubted_assignments(assignment, kind, beside, len(course.assignments))[assignment]
    in_doubt = doubted & np.isin(kind, (Kind.UNSTATED, Kind.STRAY))
    return np.select([in_doubt, kind == Kind.UNSTATED], [Kind.UNCLEAR, Kind.CHECK], kind)


def _doubted_assignments(assignment: Ints, kind: Ints, beside: Beside, size: int) -> Bools:
    """Those whose unexplained marks, taken together, are far below the peers' or far above their highest.

    How far is judged by the usual ratio of staff to peers: that of the assignment's confirmed checks, if it has any,
    or else that of the other assignments.
    """
    reviewed = ~np.isnan(beside.mean)

    def sums(among: Bools) -> Floats:
        kept = among & reviewed
        figures = (np.ones(len(kind)), beside.mark, beside.fair, beside.highest)
        return np.array([group_sum(assignment[kept], figure[kept], size) for figure in figures])

    count, marks, fair, highest = sums(kind == Kind.UNSTATED)
    confirmed_count, confirmed_marks, confirmed_fair, _ = sums(kind == Kind.CHECK)

    def far(usual: Floats | float) -> Bools:
        below = (marks * FAR < usual * fair) & (fair - marks > NOTABLE * count)
        above = (marks > FAR * np.maximum(usual, 1) * highest) & (marks - highest > NOTABLE * count)
        return below | above

    def evidence(confirmed: Floats, unstated: Floats) -> Floats:
        trusted = confirmed + unstated * ~far(1)
        return np.where(confirmed_count > 0, confirmed, trusted.sum() - trusted) + PRIOR_MARKS

    strays = sums(kind == Kind.STRAY)[0]
    mostly_strays = (strays > 0) & (strays >= count + confirmed_count)
    return far(evidence(confirmed_marks, marks) / evidence(confirmed_fair, fair)) | mostly_strays
