"""From the peers' view to the staff's.

A staff grade is the plain mean, plus each adjustment times how far it deserves trust, plus the staff's own level
and slope. Those coefficients are learned from the staff's grades, under several accounts of the course at once.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from ...course.arrays import Floats, Ints, group_mean, group_sum
from ...course.model import Course
from ..base import Uncertainty
from .accounts import LEVEL, PULL, TRUST, Account, accounts
from .adjustments import NAMES, Adjustments
from .fitting import spread_out
from .raters import Reading
from .regression import Posterior, regress

# Usual deviations of the staff's terms, for the course and then for each task: level, slope, size of deductions.
_COURSE, _TASK = (0.025, 0.12, 0.2), np.array([0.018, 0.12, 0.1])
_FOLLOWING = 0.15  # of how far staff follow the peers from one task's level to another's
_CRITERION = 0.5  # of how much more or less a criterion counts for staff
_OWN_SCALE = 2.5  # how much less is known of staff who have a scale of their own
_ODD = 3  # standard deviations beyond which a staff grade, such as a zero for late work, says little of the rest
_MOST_GROUPS = 16  # criteria, and categories, that get a coefficient of their own
_MOST_STAFF_GRADES = 10_000


@dataclass(frozen=True)
class Calibrated:
    adjustments: dict[str, Floats]  # per item; with the plain mean they add up to the grade
    trust: Floats  # in each of `NAMES`
    variance: Floats  # per item, of the staff's grade about that grade
    uncertainty: Uncertainty


def calibrate(course: Course, reading: Reading, adjustments: Adjustments) -> Calibrated:
    usual = np.where(course.review_count > 0, course.peer_mean, reading.consensus) + adjustments.steps @ TRUST
    design, criteria = _design(course, adjustments, usual)
    noises = _scatter(course, reading, adjustments, usual), reading.quality_variance + 0.01**2
    told = accounts(design.shape[1] - len(_TASK), _TASK * (len(course.tasks) > 1))
    posterior, noise = _learn(course, design, told, noises)

    # Each column belongs to one named adjustment.
    names = [*NAMES, "criteria", "staff_level"]
    owner = np.full(design.shape[1], names.index("staff_level"))
    owner[:PULL], owner[PULL], owner[criteria] = range(PULL), names.index("context"), names.index("criteria")
    parts, doubt, level = np.empty((len(design), len(names))), np.empty(len(design)), np.zeros(len(course.tasks))
    starts = np.searchsorted(course.items.task, np.arange(len(course.tasks) + 1))
    for task, (start, stop) in enumerate(pairwise(starts)):
        block, covariance = design[start:stop], posterior.covariance[task]
        parts[start:stop] = block @ (posterior.mean[task][:, None] * np.eye(len(names))[owner])
        doubt[start:stop] = np.einsum("ij,ij->i", block @ covariance, block)
        typical = block.sum(axis=0) / max(len(block), 1)
        level[task] = typical @ covariance @ typical
    named = dict(zip(names, parts.T, strict=True))
    return Calibrated(named, posterior.mean[0, :PULL], noise + doubt, Uncertainty(noise, level))


def _design(course: Course, adjustments: Adjustments, usual: Floats) -> tuple[Floats, slice]:
    """The regression's columns, and which of them are the criteria's."""
    task, reviewed = course.items.task, course.review_count > 0
    level = group_mean(task, usual, len(course.tasks), np.where(reviewed, 1, 1e-9))[task]
    one, standing, deducted = np.ones(len(task)), usual - level, 1 - usual
    slack = np.where(course.assignments.same_scale, 1, _OWN_SCALE)[course.items.assignment]
    criteria = _CRITERION * _criteria(course)
    columns = [
        *(*adjustments.steps.T, standing, one, *criteria),
        *(_COURSE[0] * slack, _COURSE[1] * standing, _COURSE[2] * slack * deducted),
        *(_FOLLOWING * (level - usual[reviewed].mean()), *(_COURSE[0] * _categories(course))),
        *(one, standing, deducted),
    ]
    return np.array(columns).T, slice(LEVEL + 1, LEVEL + 1 + len(criteria))


def _scatter(course: Course, reading: Reading, adjustments: Adjustments, usual: Floats) -> Floats:
    """The usual variance of a staff grade about its estimate, where staff see things that peers do not."""
    graded, count = (course.review_count > 0) & ~np.isnan(course.staff), adjustments.careful_reviews.clip(0.5)
    inside = (usual + (course.staff - usual)[graded].sum() / (graded.sum() + 5)).clip(0, 1)
    # Peers who give everyone the same say nothing of how alike the work is.
    spread = np.clip(max(course.reviews.score.std(), course.staff[graded].std() if graded.any() else 0), 0.1, 0.21)
    room = ((0.1 + (1 - inside) * (inside + 0.05)) / 0.27) ** 1.5  # grades scatter least at the ends of the scale
    unseen = (0.4 * spread) ** 2 * room
    unseen *= np.sqrt(count[course.review_count > 0].mean() / count)
    reweighing = adjustments.steps[:, :4].sum(axis=1) ** 2 + 8 * adjustments.steps[:, NAMES.index("reliability")] ** 2
    return unseen + 1.5 * reading.consensus_variance + 0.1 * (adjustments.disagreement + reweighing)


def _learn(
    course: Course, design: Floats, told: list[Account], noises: tuple[Floats, Floats]
) -> tuple[Posterior, Floats]:
    """The coefficients given the staff's grades, and each item's noise variance."""
    rows = spread_out(np.flatnonzero((course.review_count > 0) & ~np.isnan(course.staff)), _MOST_STAFF_GRADES)
    design, task, observed = design[rows], course.items.task[rows], (course.staff - course.peer_mean)[rows]
    exact, scatter = np.array([account.exact for account in told]), np.array([account.scatter for account in told])
    miss = (observed - design[:, :PULL] @ TRUST) / np.sqrt(noises[0][rows])
    if len(rows):  # judged by quantiles at first, or an odd grade would pass as a sign of noisy staff
        miss -= np.median(miss)
        miss /= max(1, np.quantile(np.abs(miss), 0.85, method="lower") / 1.44)
    oddness = _oddness(miss)
    for _ in range(3):
        hypotheses = ((each.prior, each.scatter**2 * noises[each.exact][rows] * oddness) for each in told)
        posterior = regress(design, observed, task, len(course.tasks), hypotheses)
        # Averaging deviations and not variances keeps a remote chance of wild staff from widening every interval.
        share = posterior.chance[exact].sum()
        noise = share * noises[1] + (posterior.chance @ (scatter * ~exact)) ** 2 / max(1 - share, 1e-12) * noises[0]
        miss = observed - np.einsum("ij,ij->i", design, posterior.mean[task])
        before, oddness = oddness, _oddness(miss / np.sqrt(noise[rows]))
        if np.array_equal(before, oddness):
            break
    return posterior, noise


def _oddness(miss: Floats) -> Floats:
    """By how much to inflate the variance of grades that miss by so many standard deviations."""
    return np.maximum(np.abs(miss) / _ODD, 1) ** 4


def _commonest(names: pl.Series, uses: Floats) -> tuple[Ints, int]:
    """Number the most used names from 0, and the rest and the nulls -1. Also return how many are numbered."""
    code = names.rank("dense").fill_null(0).to_numpy().astype(np.intp)
    total = np.bincount(code, uses * (code > 0), 1)
    chosen = np.argsort(-total, kind="stable")[: min(np.count_nonzero(total), _MOST_GROUPS)]
    number = np.full(len(total), -1)
    number[chosen] = np.arange(len(chosen))
    return number[code], len(chosen)


def _categories(course: Course) -> Floats:
    """For each category of assignment, which items are in it."""
    category, count = _commonest(course.assignments.category, np.ones(len(course.assignments)))
    return (category[course.items.assignment] == np.arange(count if count > 1 else 0)[:, None]).astype(float)


def _criteria(course: Course) -> Floats:
    """For each criterion, how much of each item's total comes from doing better on it than is usual for that total."""
    marks, size = course.marks, len(course.items)
    number, count = _commonest(course.criteria.name, group_sum(marks.criterion, None, len(course.criteria)))
    item = course.reviews.item[marks.of]
    above = (marks.score - course.peer_mean[item]) * course.criteria.share[marks.criterion]
    above -= group_mean(marks.criterion, above, len(course.criteria))[marks.criterion]
    used = number[marks.criterion] >= 0
    return group_mean((number[marks.criterion] * size + item)[used], above[used], count * size, empty=0).reshape(
        count, size
    )
