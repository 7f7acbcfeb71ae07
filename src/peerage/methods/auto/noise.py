"""How far a staff mark usually falls from its estimate, and how little a mark that falls much further counts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ...course.arrays import Floats, Ints
from ...course.model import Course
from .adjustments import Adjustments
from .raters import RaterFit

# What staff see and peers do not, as a share of the marks' standard deviation; and before the scale's ends cut it off.
_UNSEEN, _UNSEEN_LATENT = 0.4, 0.5
_LEAST_SPREAD, _MOST_SPREAD = 0.1, 0.2  # of that deviation: alike marks need not mean alike work, and zeros inflate it
_LEAST_REVIEWS = 0.5  # work with no careful review is still known to be of this class
_RATER_DOUBT = 1.5  # the rater model takes reviewers' errors as independent, so it is too sure
_DISAGREEMENT = 0.5  # of the reviews' squared standard error: one of them may have seen what staff will
_LEAST_NOISE = 0.01  # no marker repeats a mark more exactly
_END_ROOM, _ROOM_POWER = 0.1, 1.5  # marks scatter about 2.5 times as far mid-scale as at an end
_USUAL_GRADE = 0.75  # where marks scatter as usual
_LEVEL_WEIGHT = 5  # in checks, of the guess that staff mark at the peers' level
_OUTLIER = 3  # standard deviations, beyond which a check says less and less about the rest
_BULK = 0.85  # the quantile of misses that shows their scale before any outlier is known


@dataclass(frozen=True)
class Noise:
    """Variances per item."""

    usual: Floats  # of a staff mark, where staff see things that peers do not
    disputed: Floats  # more for work whose reviews disagree; too noisy to weigh checks by
    latent: Floats  # of their opinion before the scale's ends confine it
    exact: Floats  # of either, where staff and peers see the same


def staff_noise(course: Course, raters: RaterFit, adjustments: Adjustments, score: Floats, checks: Ints) -> Noise:
    """Equation 15, for work with about this peers' score."""
    staff, count = course.staff[checks], adjustments.careful_reviews.clip(_LEAST_REVIEWS)
    spread = np.clip(max(course.reviews.score.std(), staff.std() if len(staff) else 0), _LEAST_SPREAD, _MOST_SPREAD)
    few = count[course.review_count > 0].mean() / count
    grade = (score + (staff - score[checks]).sum() / (len(checks) + _LEVEL_WEIGHT)).clip(0, 1)
    freedom = (room(grade) / room(np.array(_USUAL_GRADE))) ** _ROOM_POWER
    careless = course.review_count.clip(1) / count
    doubt, disagreement = raters.work.consensus_variance, _DISAGREEMENT * adjustments.disagreement / count
    return Noise(
        usual=(_UNSEEN * spread) ** 2 * few * freedom + _RATER_DOUBT * doubt,
        disputed=disagreement,
        latent=(_UNSEEN_LATENT * spread) ** 2 * few * careless + doubt + disagreement,
        exact=raters.work.quality_variance + _LEAST_NOISE**2,
    )


def room(grade: Floats) -> Floats:
    """How freely the staff's marks scatter around such a grade: most in the middle of the scale."""
    return _END_ROOM + grade * (1 - grade)


def robust_weights(miss: Floats) -> Floats:
    """Equation 18: the weight of checks that miss by so many standard deviations. The far ones count for nothing."""
    return np.maximum(np.abs(miss) / _OUTLIER, 1) ** -4


def first_robust_weights(miss: Floats) -> Floats:
    """The same before any fit, by quantiles, or an outlier would pass as a sign of noisy staff."""
    if not len(miss):
        return miss
    miss = miss - np.median(miss)
    return robust_weights(miss / max(1, np.quantile(np.abs(miss), _BULK, method="lower") / ndtri((1 + _BULK) / 2)))
