"""Who took part in each assignment, and who was expected to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..course.arrays import Bools, Ints
from ..course.errors import listed
from ..course.items import position
from ..course.model import Course
from ..course.roster import lists_the_class
from .people import named_after_authors

_SHARED = 0.1  # of the smaller group: two assignments that share no more of their students are for different ones
_FEWEST_APART = 3  # students who must show this, lest it be chance


@dataclass(frozen=True)
class Attendance:
    """Each table has a row for each assignment and a column for each of the `students`. A `seat` is a cell's number."""

    assignments: pl.Series
    students: pl.Series  # everyone whom the course names, sorted
    place: Ints  # of each of `course.people` among them
    left: Bools  # per student
    enrolled: Bools  # per student: has not left, and the class list does not leave them out
    wrote: Bools
    reviewed: Bools
    expected: Bools  # enrolled, and not of another session

    @classmethod
    def of(cls, course: Course) -> "Attendance":
        items, authors, reviewers = course.items, course.authors, course.reviewers
        namesakes = np.flatnonzero(named_after_authors(course))
        others = pl.concat([items.name.gather(namesakes), course.teamwork.members["student"]]).unique().sort()
        others = others.filter(~others.is_in(course.people.implode())) if len(others) else others
        students = pl.concat([course.people, others]).sort() if len(others) else course.people
        place = np.arange(len(course.people)) + position(others.search_sorted(course.people))
        namesake = position(students.search_sorted(items.name.gather(namesakes)))

        left, enrolled = np.zeros((2, len(students)), bool)
        left[place[course.listed]] = course.roster["left"].fill_null(False).to_numpy()
        is_class_list = lists_the_class(len(course.listed), len(course.people))
        enrolled[place[course.listed] if is_class_list else np.append(place, namesake)] = True
        enrolled &= ~left

        wrote, reviewed = np.zeros((2, len(course.assignments), len(students)), bool)
        wrote[items.assignment[authors.item], place[authors.student]] = True
        wrote[items.assignment[namesakes], namesake] = True
        reviewed[course.tasks.assignment[reviewers.task], place[reviewers.grader]] = True
        expected = enrolled & ~elsewhere(wrote | reviewed)
        return cls(course.assignments.name, students, place, left, enrolled, wrote, reviewed, expected)

    def seat(self, assignment: Ints, student: Ints) -> Ints:
        return assignment * len(self.students) + student

    def named(self, seats: Ints) -> pl.DataFrame:
        """The assignment and student of each seat."""
        assignment, student = np.divmod(seats, len(self.students))
        return pl.DataFrame({"assignment": self.assignments[assignment], "student": self.students[student]})

    def details(self, course: Course, seats: Ints, *columns: str) -> pl.DataFrame:
        """These columns of the class list for each seat, null for a student who is not on it."""
        row = pl.repeat(None, len(self.students), dtype=pl.UInt32, eager=True)
        row = row.scatter(self.place[course.listed], np.arange(len(course.listed)))
        return course.roster.select(pl.col(columns).gather(row[seats % len(self.students)]))


def elsewhere(present: Bools) -> Bools:
    """By assignment and student: absent, but present in an assignment that is plainly for other students."""
    counts = present.astype(np.float32)
    size = counts.sum(axis=1)
    smaller = np.minimum.outer(size, size)
    apart = (counts @ counts.T <= _SHARED * smaller) & (smaller > 0)
    apart &= (apart * smaller).sum(axis=1, keepdims=True) >= _FEWEST_APART
    return ~present & (apart.astype(np.float32) @ counts > 0)


def describe_sessions(attendance: Attendance) -> list[str]:
    """Say so where students belong to some assignments only."""
    names = attendance.assignments.filter((attendance.enrolled & ~attendance.expected).sum(axis=1) > 0)
    message = (
        f"Only part of the class seems to belong in {listed(names, len(names), 5)}. "
        "Students who took part in another session instead owe no work or reviews there."
    )
    return [message] if len(names) else []
