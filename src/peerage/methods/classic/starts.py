"""Hu, Song and Gehringer's initial input: what earlier work in the course says of each grader."""

from collections import defaultdict
from typing import Literal

import numpy as np

from ...course.arrays import Floats
from ...course.errors import PeerageError, listed
from ...course.model import Course
from .panels import Panel
from .sections import Section

Start = Literal["ones", "formative", "calibration", "previous", "category", "sections"]

_NEEDS = {
    "formative": "an assignment with two rounds of reviews by the same graders. Give the reviews a `round` column",
    "calibration": "a calibration assignment with staff grades, and a later assignment with the same graders. "
    "List it first in the assignments table, with `calibration` set to true, and give its staff grades",
    "previous": "two assignments with the same graders, besides any calibration. "
    "Give the reviews an `assignment` column, or start from an earlier graders.csv",
    "category": "two assignments of one category with the same graders. Fill in `category` in the assignments table",
    "sections": "a rubric whose criteria fall in two or more categories, and an earlier assignment or section in one "
    "of them with the same graders. Fill in `category` in the rubric and assignments tables",
}


class Memory:
    """Each grader's latest state, filed under what it may start. Tasks must be given in order."""

    def __init__(self, course: Course, start: Start) -> None:
        self.course, self.start = course, start
        self._states: dict[str | None, Floats] = defaultdict(lambda: np.full(len(course.people), np.nan))
        self._pending: list[tuple[Section, Floats]] = []
        self._assignment = -1
        self._started: set[int] = set()  # assignments
        self._used = False

    def recall(self, section: Section) -> Floats:
        """The start of each of the section's reviewers, or NaN where the course says nothing of them."""
        self._move_to(section.panel)
        key = self._key(section)
        if key not in self._states or (self.is_calibration(section.panel) and self.start != "formative"):
            return np.full(len(section.panel.reviewers), np.nan)
        states = self._states[key][self.course.reviewers.grader[section.panel.reviewers]]
        if not np.isnan(states).all():
            self._started.add(self._assignment)
            self._used |= self.start != "sections" or section.share < 1
        return states

    def keep(self, section: Section, state: Floats) -> None:
        """File the states of the section's reviewers, if this start draws on such work."""
        self._move_to(section.panel)
        wanted = self.start == "formative" or self.is_calibration(section.panel) == (self.start == "calibration")
        if wanted and self._key(section) is not None:
            self._pending.append((section, state))

    def is_calibration(self, panel: Panel) -> bool:
        return bool(self.course.assignments.calibration[self.course.tasks.assignment[panel.task]])

    def account(self) -> list[str]:
        """Say which assignments had nothing to start from, or refuse if that is all of them."""
        course = self.course
        if self.start == "ones":
            return []
        if not self._used:
            raise PeerageError(f"The setting start={self.start} needs {_NEEDS[self.start]}, or use start=ones.")
        reviewed = np.unique(course.items.assignment[course.review_count > 0])
        rest = [int(a) for a in reviewed if a not in self._started and not course.assignments.calibration[a]]
        names = listed(course.assignments.name.gather(rest), len(rest), 5)
        return [f"For {names}, start={self.start} has nothing earlier to draw on, so it is not used."] if rest else []

    def _key(self, section: Section) -> str | None:
        return {"ones": None, "category": section.category, "sections": section.category}.get(self.start, "")

    def _move_to(self, panel: Panel) -> None:
        """A formative round starts the next round of its assignment; other work starts later assignments only."""
        assignment = int(self.course.tasks.assignment[panel.task])
        if assignment != self._assignment or self.start == "formative":
            for section, state in self._pending:
                self._states[self._key(section)][self.course.reviewers.grader[section.panel.reviewers]] = state
            self._pending.clear()
        if assignment != self._assignment and self.start == "formative":
            self._states.clear()
        self._assignment = assignment
