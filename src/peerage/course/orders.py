"""What the course alone says of a ranked assignment: whether its order can become grades yet."""

import numpy as np

from .arrays import Bools, Floats, Ints, group_mean, group_sum, ratio
from .kinds import RANKS
from .model import Course, Kind
from .scales import says_only_the_top
from .staff.on_order import standing

FEWEST_CHECKS = 3  # that turn an order into grades
_AGAINST = -0.5  # a correlation of marks with places
_APART, _UNLIKE = 0.12, 0.05  # deviations below which it is chance: of shares of wins, and of marks over their mean
_UNEVEN, _GOES_WITH_PLACE = 1.5, 0.3  # of how often work is listed: its variance over chance's, and a correlation


def anchored(course: Course) -> Bools:
    """Per task, whether it has enough checks on compared work to set the grades."""
    return group_sum(course.items.task, course.checked, len(course.tasks)) >= FEWEST_CHECKS


def in_range(course: Course) -> Bools:
    """Per task, whether a stated range can stand in for checks. Beside a check, one from 0 is only its scale."""
    ends = course.assignments.grade_range[course.tasks.assignment]
    begun = group_sum(course.items.task, course.checked, len(course.tasks)) > 0
    return ~np.isnan(ends[:, 0]) & ~(begun & np.array([says_only_the_top(each) for each in ends], bool))


def only_ordered(course: Course) -> Bools:
    """Per item, whether it has a place in an order and nothing yet says what that is worth."""
    return course.items_of(RANKS) & ~(anchored(course) | in_range(course))[course.items.task]


def against_order(course: Course) -> Bools:
    """Per item, whether its task's checks plainly fall where the order rises, and some are yet to be confirmed."""
    task, tasks, marks = course.items.task, len(course.tasks), course.staff_grades
    if not (checked := course.checked & course.items_of(RANKS)).any():
        return checked
    place, mark = (np.where(checked, each, 0) for each in (standing(course), course.items.check_points))
    correlation, of_place, of_mark = _correlation(task, place, mark, checked, tasks)
    notable = (of_place > _APART) & (of_mark > _UNLIKE * group_mean(task, mark, tasks, checked.astype(float), 0))
    unconfirmed = (marks.kind == Kind.CHECK) & (marks.declared != Kind.CHECK)
    in_doubt = group_sum(task[marks.item], unconfirmed, tasks) > 0
    return (anchored(course) & notable & (correlation < _AGAINST) & in_doubt)[task]


def of_favourites(course: Course) -> Bools:
    """Per item, whether its task's lists seem to name only each judge's best: better work is listed far more often."""
    ballots, tasks = course.ballots, len(course.tasks)
    if not len(ballots):
        return np.zeros(len(course.items), bool)
    task, listed = course.items.task, course.review_count > 0
    count = course.review_count.astype(float)
    correlation, deviation, _ = _correlation(task, count, np.nan_to_num(course.peer_mean), listed, tasks)
    in_lists = group_sum(task[ballots.item], np.bincount(ballots.ballot)[ballots.ballot] > 2, tasks) > 0
    uneven = deviation**2 > _UNEVEN * group_mean(task, count, tasks, listed.astype(float), 0)
    return (in_lists & uneven & (correlation > _GOES_WITH_PLACE) & ~course.tasks.allocated)[task]


def _correlation(task: Ints, first: Floats, second: Floats, among: Bools, tasks: int) -> tuple[Floats, Floats, Floats]:
    """Per task, that of two figures `among` its items, and the standard deviation of each."""

    def mean(values: Floats) -> Floats:
        return group_mean(task, values, tasks, among.astype(float), empty=0)

    first, second = first - mean(first)[task], second - mean(second)[task]
    of_first, of_second = np.sqrt(mean(first**2)), np.sqrt(mean(second**2))
    return ratio(mean(first * second), of_first * of_second, 0), of_first, of_second
