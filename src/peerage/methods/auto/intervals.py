"""The range in which the staff's mark would fall nine times in ten.

The staff's opinion is logistic. They write down the nearest mark, and an end of the scale for anything beyond it.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from ...course.arrays import Floats, Ints, group_sum
from ...course.model import Course
from .calibration import Calibrated
from .fitting import spread_out

_TAIL = 0.05  # on each side
_UNIT_SCALE = np.sqrt(3) / np.pi  # of a logistic variable with variance 1
_FINE = 1000  # steps in a scale on which staff may give any mark
_COARSE = 20  # up to so many steps, rounding to marks moves the mean enough to matter
_BISECTIONS = 5  # finds a location to a sixty-fourth of a step
_MARGIN = 0.25  # of a deviation: the mean stays this far inside the scale, since no mark is certain
_SCATTER_RUNGS = np.linspace(-10, 10, 41)  # the log of the staff's scatter, in units of `_SCATTER_SCALE`
_SCATTER_SCALE, _DEGREES = 0.2, 4  # its prior is Student's t: few checks move it little, and many move it far
_OUTLIERS = 0.01  # the share of checks that may lie anywhere
_MOST_CHECKS = 1000  # enough to learn one number
_ON_A_MARK = 1e-6  # of a step: a check this near to a mark is that mark, but for rounding
_MOST_LEVERAGE = 0.5  # a check's miss is at most doubled for its pull on its own grade


def interval(course: Course, calibrated: Calibrated, peer_steps: Ints) -> tuple[Floats, Floats]:
    """Equation 21: the predictive distribution's quantiles, widened where needed to hold the grade."""
    grade, steps = calibrated.grade, _staff_steps(course, peer_steps)
    scatter = _scatter(course, calibrated, steps)
    location, scale = predictive(grade, scatter**2 * calibrated.latent_variance + calibrated.doubt, steps)
    low, high = (np.rint((location + scale * logit(level)) * steps) / steps for level in (_TAIL, 1 - _TAIL))
    known = np.less(*course.staff_scale)  # with no scale and all scores alike, nothing says how far a mark could be
    return np.where(known, low.clip(0, grade), np.nan), np.where(known, high.clip(grade, 1), np.nan)


def predictive(grade: Floats, variance: Floats, steps: Ints) -> tuple[Floats, Floats]:
    """Equation 19: the location and scale of an opinion whose mark has the grade as its mean."""
    deviation = np.sqrt(variance)
    scale, margin = _UNIT_SCALE * deviation, np.minimum(_MARGIN * deviation, 0.5)
    mean = grade.clip(margin, 1 - margin)
    location = mean + scale * np.log(np.expm1(-mean / scale) / np.expm1((mean - 1) / scale))  # were marks continuous
    for count in np.unique(steps[steps <= _COARSE]):
        rows = steps == count
        location[rows] = _match_mean(location[rows], scale[rows], mean[rows], count)
    return location, scale


def _match_mean(location: Floats, scale: Floats, mean: Floats, steps: int) -> Floats:
    """Move each location, by half a step at most, until the nearest mark has this mean."""
    cuts, sharpness = (np.arange(steps) + 0.5) / steps, 0.5 / scale
    for halving in range(_BISECTIONS):
        mean_mark = 0.5 + sum(np.tanh((location - cut) * sharpness) for cut in cuts) / (2 * steps)  # logistic, by tanh
        location = location + np.sign(mean - mean_mark) / steps / 2 ** (halving + 2)
    return location


def mark_chance(mark: Floats, location: Floats, scale: Floats, steps: Ints) -> Floats:
    """The chance that the opinion is written down as this mark."""
    lower, upper = mark - 0.5 / steps, mark + 0.5 / steps
    below = np.where(lower < 0, 0, expit((lower - location) / scale))
    return np.where(upper > 1, 1, expit((upper - location) / scale)) - below


def _scatter(course: Course, calibrated: Calibrated, steps: Ints) -> float:
    """Equation 20: the posterior mean of how many times further than usual these staff scatter."""
    checks = spread_out(course.checked, _MOST_CHECKS)
    scatters = np.exp(_SCATTER_SCALE * _SCATTER_RUNGS)
    rows, scatter = np.tile(checks, len(scatters)), np.repeat(scatters, len(checks))
    staff, steps, doubt = course.staff[rows], steps[rows], calibrated.doubt[rows]
    leverage = calibrated.leverage[rows].clip(max=_MOST_LEVERAGE)
    left_out = staff + (calibrated.grade[rows] - staff) / (1 - leverage)
    variance = scatter**2 * calibrated.latent_variance[rows] + doubt
    chance = mark_chance(staff, *predictive(left_out, variance, steps), steps) + _OUTLIERS / steps
    log_prior = -(_DEGREES + 1) / 2 * np.log1p(_SCATTER_RUNGS**2 / _DEGREES)
    return softmax(log_prior + np.log(chance).reshape(len(scatters), -1).sum(axis=1)) @ scatters


def _staff_steps(course: Course, peer_steps: Ints) -> Ints:
    """Per item, the steps in the staff's scale: the peers', if the scale is theirs and no check falls between them."""
    steps = peer_steps[course.items.task]
    rung = course.staff * steps
    between = group_sum(steps, np.abs(rung - np.rint(rung)) > _ON_A_MARK, steps.max() + 1)[steps] > 0
    return np.where(course.assignments.same_scale[course.items.assignment] & ~between, steps, _FINE)
