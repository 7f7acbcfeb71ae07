"""Habits that set a grader apart from their class, judged on all their reviews in the course.

Graders differ honestly, so being measurably different is not enough: a flag needs an outlier among the graders.
"""

from math import lgamma
from statistics import NormalDist

import numpy as np

from ...course.arrays import Bools, Floats, Ints, group_mean, group_sum, ratio
from ...course.model import Course
from .reference import FINEST, Judged

FEWEST_REVIEWS = 5  # to be called lenient, harsh or erratic
FEWEST_REPEATS = 3  # of one mark, to be called flat
OUTLIER = 3.2  # standard deviations
SCATTERED = 2.8  # standard deviations; fewer, because an erratic grader must also fail to track the consensus
NOTABLE_BIAS = 0.15  # of the scale
ERRATIC_VARIANCE = 1.5  # of an erratic grader's scores at least, relative to the class's
TRACKING = 0.3  # a correlation with the consensus that clears a grader of being erratic
FLAT_BY_CHANCE = 0.002
TASTE = 20  # how far an honest grader may favour one mark: the class's use of it counts as this many reviews
_MARKS = 101  # that are told apart: whole percentages


def flat(course: Course, judged: Judged) -> Bools:
    """Per person: gave one mark to everything, more often than the class's own use of that mark can explain."""
    reviewers, people, person = len(course.reviewers), len(course.people), course.reviewers.grader
    count = group_sum(judged.reviewer, None, reviewers)
    mark = group_mean(judged.reviewer, judged.score, reviewers, empty=0)
    variance = group_mean(judged.reviewer, judged.score**2, reviewers) - mark**2
    repeats = np.where(variance < (FINEST / 4) ** 2, count - 1, 0)

    def slot(task: Ints, score: Floats) -> Ints:
        return task * _MARKS + np.rint(score * (_MARKS - 1)).astype(np.intp)

    uses, task = group_sum(slot(judged.task, judged.score), None, _MARKS * len(course.tasks)), course.reviewers.task
    in_task = uses.reshape(-1, _MARKS).sum(axis=1)[task]
    popularity = ((uses[slot(task, mark)] - count).clip(0) + 1) / (in_task - count + 2)

    run = group_sum(person, repeats, people)
    suspect = run >= FEWEST_REPEATS
    run, share = run[suspect], group_mean(person, popularity, people, repeats)[suspect]
    tasks, flat_tasks = (group_sum(person, among, people)[suspect] for among in (count > 1, repeats > 0))
    # The beta-binomial chance of such a run, times the number of ways to pick the tasks that it is made of.
    log_chance = _log_rising(TASTE * share + 1, run) - _log_rising(TASTE + 1, run)
    log_chance += _log_rising(tasks - flat_tasks + 1, flat_tasks) - _log_rising(1, flat_tasks)
    suspect[suspect] = log_chance < np.log(FLAT_BY_CHANCE)
    return suspect


def deviant(course: Course, judged: Judged) -> tuple[Bools, Bools, Bools]:
    """Per person: lenient, harsh, erratic."""
    judged = judged.only(judged.others > 0)
    people, grader = len(course.people), judged.grader
    count = group_sum(grader, None, people)
    enough = count >= FEWEST_REVIEWS
    if not enough.any():
        return enough, enough, enough

    def mean(values: Floats) -> Floats:
        return group_sum(grader, values, people) / count.clip(1)

    def usual(values: Floats) -> Floats:
        return group_mean(judged.task, values, len(course.tasks), empty=0)[judged.task]

    miss = judged.score - judged.consensus
    bias = mean(miss)
    scatter = np.abs(miss - bias[grader])
    own, typical = mean(scatter) + FINEST / 4, mean(usual(scatter)) + FINEST / 4
    freedom = (count - 1).clip(1)

    # One who differs from the class but marks as the staff do is right, and so is one who marks as the class does.
    from_staff = mean(judged.score - judged.standard)
    lean = _standing(bias, np.pi / 2 * np.maximum(own, typical) ** 2 / freedom, enough)
    lenient = (lean > OUTLIER) & (np.minimum(bias, from_staff) > NOTABLE_BIAS)
    harsh = (lean < -OUTLIER) & (np.maximum(bias, from_staff) < -NOTABLE_BIAS)

    level = usual(judged.consensus)
    given, due = judged.score - level, judged.consensus - level
    given -= mean(given)[grader]
    spread = mean(given**2)
    correlation = ratio(mean(given * due), np.sqrt(spread * (mean(due**2) - mean(due) ** 2).clip(0)), 0)
    scattered = _standing(np.log(own / typical), (np.pi / 2 - 1) / freedom, enough) > SCATTERED
    varied = spread > ERRATIC_VARIANCE * mean(usual(given**2))
    return lenient, harsh, scattered & varied & (correlation < TRACKING)


def _log_rising(first: Floats | float, count: Floats) -> Floats:
    """The logarithm of `first * (first + 1) * ...`, with `count` factors."""
    log_gamma = np.vectorize(lgamma, otypes=[np.float64])  # few are suspects, and SciPy is slow to import
    return log_gamma(first + count) - log_gamma(first)


def _standing(value: Floats, sampling_variance: Floats, among: Bools) -> Floats:
    """Each value's distance from the median, in units of its own uncertainty and the true spread between graders."""
    distance = value - np.median(value[among])
    observed = (np.median(np.abs(distance[among])) / NormalDist().inv_cdf(0.75)) ** 2
    between = max(observed - np.median(sampling_variance[among]), 0)
    return np.where(among, distance / np.sqrt(sampling_variance + between), 0)
