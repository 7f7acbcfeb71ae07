"""Whether a reviewer's scores follow the work, or are what they would have given without reading it.

Each habit of marking gives every score a likelihood, and Bayes' rule weighs the habits over the whole term. A score
is taken as its place among the assignment's scores, so a crowded top mark or a coarse scale needs no special case.
"""

from itertools import product

import numpy as np

from ...course.arrays import Floats, Ints, group_mean, group_sum, number_distinct, ratio, stable_order
from ...course.model import Course
from .reference import Judged

UNREAD = 0.05  # the share of reviewers who are expected not to read
CHANGE = 0.02  # the chance that a reviewer departs from their habit in one task
SLIP = 0.03  # and in one score
EXCELLENT = 0.9  # of the scale: full marks for such work are no evidence
# Places are in standard deviations of the class's scores.
_LEANS = {-1.5: 0.01, -0.8: 0.14, 0.0: 0.73, 0.7: 0.118, 1.4: 0.002}  # of those who read, each with its share
_NOISES = (0.6, 1.0)  # of those who read, relative to the class's
_WAYS = (0.55, 0.15, 0.15)  # of those who do not read: full marks, one mark, at random. The rest stay near one mark
_LEVELS, _WOBBLE = (-0.5, 0.0, 0.5, 1.0, 1.5), 0.25  # of those who stay near one mark
_LOGISTIC = 1.702  # makes the logistic curve close to the normal one
_MOST_CORRELATION = 0.9
_STEPS = 10**6  # in the scale: scores that are closer are the same


def inattention(course: Course, judged: Judged) -> Floats:
    """For each of `course.reviewers`, the probability that their scores did not depend on the work."""
    reviewers = course.reviewers
    excellent = np.where(judged.by_staff, judged.standard, judged.consensus) >= EXCELLENT
    telling = (judged.by_staff | (judged.others > 0)) & ~(excellent & (judged.score == 1))
    below, upto = _shares(judged.task, judged.score)
    low, high, share = _place(below), _place(upto), upto - below
    due, noise = _expected(course, judged, _place((below + upto) / 2))

    def around(centre: Floats | float, spread: Floats | float) -> Floats:
        return _share_below((high - centre) / spread) - _share_below((low - centre) / spread)

    def in_each_task(chance: Floats) -> Floats:
        return group_sum(judged.reviewer, telling * np.log((1 - SLIP) * chance + SLIP * share), len(reviewers))

    read = [in_each_task(around(due + lean, noise * factor)) for lean, factor in product(_LEANS, _NOISES)]
    full_marks, at_random = (judged.score == 1).astype(float), share
    unread = [in_each_task(each) for each in (full_marks, _repeating(judged, share), at_random)]
    near_one_mark = [in_each_task(around(level, _WOBBLE)) for level in _LEVELS]
    of_unread = np.append(_WAYS, np.full(len(_LEVELS), (1 - sum(_WAYS)) / len(_LEVELS)))
    of_read = np.repeat(list(_LEANS.values()), len(_NOISES))
    prior = np.append((1 - UNREAD) * of_read / of_read.sum(), UNREAD * of_unread)
    habits = _habits(np.column_stack(read + unread + near_one_mark), prior, reviewers.grader)
    return np.where(group_sum(judged.reviewer, telling, len(reviewers)) > 0, habits[:, len(read) :].sum(axis=1), 0)


def _shares(task: Ints, values: Floats) -> tuple[Floats, Floats]:
    """The share of the task's values that lie below each, and the share that do not lie above it."""
    first, level = number_distinct(task * (_STEPS + 1) + np.rint(values.clip(0, 1) * _STEPS).astype(np.intp))
    alike, in_task = group_sum(level, None, 0), group_sum(task, None, 0)
    upto, size = alike.cumsum() - (in_task.cumsum() - in_task)[task[first]], in_task[task[first]]
    return ((upto - alike) / size)[level], (upto / size)[level]


def _place(share: Floats) -> Floats:
    share = share.clip(1e-12, 1 - 1e-12)
    return np.log(share / (1 - share)) / _LOGISTIC


def _share_below(place: Floats) -> Floats:
    return (1 + np.tanh(_LOGISTIC * place / 2)) / 2


def _expected(course: Course, judged: Judged, place: Floats) -> tuple[Floats, Floats]:
    """Where one who read the work would put each score, and how far off they would be, as the task's reviews show."""

    def mean(values: Floats) -> Floats:
        return group_mean(judged.task, values, len(course.tasks))[judged.task]

    def standardised(values: Floats) -> Floats:
        centred = (values - mean(values)).round(9)
        return ratio(centred, np.sqrt(mean(centred**2)), 0)

    standing = standardised(_place(np.mean(_shares(judged.task, judged.standard), axis=0)))
    correlation = mean(standing * standardised(place)).clip(0, _MOST_CORRELATION)
    return correlation * standing, np.sqrt(1 - correlation**2)


def _repeating(judged: Judged, share: Floats) -> Floats:
    """Each score's chance from one who gives one mark throughout a task, and as often as not keeps it for the next."""
    order = stable_order(judged.grader)
    grader, task, score = judged.grader[order], judged.task[order], np.rint(judged.score[order] * _STEPS)
    same_task, same_score = np.zeros((2, len(order)), bool)
    same_task[order[1:]] = (np.diff(grader) == 0) & (np.diff(task) == 0)
    same_score[order[1:]] = (np.diff(grader) == 0) & (np.diff(score) == 0)
    return np.where(same_task, same_score, (same_score + share) / 2)


def _habits(log_likelihood: Floats, prior: Floats, person: Ints) -> Floats:
    """The probability of each habit (column) in each task of each person (row), given all their tasks."""
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    afresh = CHANGE * prior * likelihood
    either = (1 - CHANGE) * likelihood + afresh.sum(axis=1, keepdims=True)
    term = np.column_stack([group_sum(person, each, 0)[person] for each in np.log(either).T])
    usual = prior * np.exp(term - term.max(axis=1, keepdims=True))
    weight = usual / usual.sum(axis=1, keepdims=True) / either
    return (1 - CHANGE) * likelihood * weight + afresh * weight.sum(axis=1, keepdims=True)
