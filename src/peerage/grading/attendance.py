"""Who took part in each assignment, and who was expected to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..course.arrays import Bools, Ints
from ..course.errors import listed
from ..course.items import position
from ..course.kinds import CONTRIBUTION
from ..course.model import Course
from .people import named_after_authors, on_the_class_list

_SHARED = 0.2  # of the smaller group: two assignments that share no more of their students are for different ones
_FEWEST_IN_A_SESSION = 3
_LARGEST_TURN = 0.75  # of all the students who have had one


@dataclass(frozen=True)
class Attendance:
    """Each table has a row for each assignment and a column for each of the `students`. A `seat` is a cell's number."""

    assignments: pl.Series
    students: pl.Series  # everyone whom the course names, sorted
    place: Ints  # of each of `course.people` among them
    left: Bools  # per student
    enrolled: Bools  # per student: has not left, and the class list does not leave them out
    wrote: Bools  # in the assignments that ask for work
    expected: Bools  # enrolled, and not of another session
    to_write: Bools  # expected, in their turn, where work is due and some of its authors are known
    to_review: Bools  # expected, in their turn. It counts only where nothing says what is owed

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
        enrolled[np.append(place[on_the_class_list(course)], namesake)] = True
        enrolled &= ~left

        wrote, reviewed = np.zeros((2, len(course.assignments), len(students)), bool)
        wrote[items.assignment[authors.item], place[authors.student]] = True
        wrote[items.assignment[namesakes], namesake] = True
        reviewed[course.tasks.assignment[reviewers.task], place[reviewers.grader]] = True
        expected = enrolled & ~_in_another_session(wrote | reviewed)
        known = course.assignments
        wrote &= (~known.calibration & (known.kind != CONTRIBUTION).to_numpy())[:, None]
        to_write = expected & wrote.any(axis=1, keepdims=True) & ~_out_of_turn(wrote)
        to_review = expected & ~_out_of_turn(reviewed)
        return cls(known.name, students, place, left, enrolled, wrote, expected, to_write, to_review)

    @property
    def spared(self) -> pl.DataFrame:
        """The assignment and student wherever work is due, but theirs is in another session or turn."""
        return self.named(np.flatnonzero(self.enrolled & ~self.to_write & self.wrote.any(axis=1, keepdims=True)))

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


def _in_another_session(present: Bools) -> Bools:
    """One or two students who are seen elsewhere make no session beside a larger one: they may just have missed it."""
    size = present.sum(axis=1)
    return _elsewhere(present, size >= size.clip(max=_FEWEST_IN_A_SESSION)[:, None])


def _out_of_turn(present: Bools) -> Bools:
    """Nobody takes turns at what nearly everyone did."""
    return _elsewhere(present, present.sum(axis=1, keepdims=True) <= _LARGEST_TURN * present.any(axis=0).sum())


def _elsewhere(present: Bools, may_stand_in: Bools) -> Bools:
    """By assignment and student: absent, but present in one that has other students and `may_stand_in` for it."""
    counts, size = present.astype(np.float32), present.sum(axis=1)
    smaller = np.minimum.outer(size, size)
    apart = may_stand_in & (smaller > 0) & (counts @ counts.T <= _SHARED * smaller)
    return ~present & (apart.astype(np.float32) @ counts > 0)


def describe_attendance(attendance: Attendance) -> list[str]:
    """Say where the data were taken to show that only some students had to take part."""
    expected, has_work = attendance.expected, attendance.to_write.any(axis=1, keepdims=True)
    guesses = {
        "Only part of the class seems to belong in {}. Students who took part in another session instead owe no work "
        "or reviews there.": attendance.enrolled & ~expected,
        "Students seem to take turns in {}. Those whose work is in another of these are not listed as lacking any.": (
            expected & has_work & ~attendance.to_write
        ),
    }
    found = {message: attendance.assignments.filter(spared.sum(axis=1) > 0) for message, spared in guesses.items()}
    return [message.format(listed(names, len(names), 5)) for message, names in found.items() if len(names)]
