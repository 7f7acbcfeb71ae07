"""Workshops as Moodle holds them, and the course tables that they become. Grades here are in a workshop's points."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ...course.errors import PeerageError, counted, listed
from ...course.tables import Remarks, Table
from ..labels import named_apart
from ..rows import Rows, as_tables

STAFF_ROLES = frozenset({"editingteacher", "teacher", "manager"})


@dataclass(slots=True)
class Assessment:
    id: int
    reviewer: str
    weight: float
    grade: float | None
    time: int | None = None
    comment: str = ""
    marks: Sequence[tuple[str, float, str]] = ()  # criterion, mark, comment; only where they add up to `grade`
    excluded: str | None = None
    note: str | None = None


@dataclass(slots=True)
class Submission:
    id: int
    author: str | None
    assessments: list[Assessment]
    title: str = ""  # names work that has no author
    grade: float | None = None
    override: float | None = None


@dataclass
class Workshop:
    name: str
    points: float
    strategy: str
    submissions: list[Submission]
    criteria: Sequence[tuple[str, float, float, float]] = ()  # name, min, max, weight
    calibration: bool = False


@dataclass
class User:
    name: str = ""
    email: str = ""
    username: str = ""
    idnumber: str = ""
    left: bool = False


@dataclass
class People:
    """Users and staff, by Moodle id."""

    users: Mapping[str, User]
    staff: Collection[str]

    def id_of(self, user: str) -> str:
        """The username, which is what staff know students by, or else the Moodle id."""
        return (user in self.users and self.users[user].username) or user


def course_tables(workshops: list[Workshop], people: People, source: str, remarks: Remarks) -> dict[str, Table]:
    """The tables of the workshops, given in the order they were set. Rows are numbered by Moodle's ids."""
    by_assessment, by_submission = f"{source} (by assessment id)", f"{source} (by submission id)"
    reviews = Rows("reviews", by_assessment, "row assignment submission grader time excluded criterion score comment")
    staff = Rows("staff", by_submission, "row assignment submission score")
    authors = Rows("authors", by_submission, "row assignment submission student platform_grade")
    rubric = Rows("rubric", "rubric", "assignment criterion min max weight")
    assignments = Rows("assignments", "assignments", "assignment min max calibration")
    heavy: set[str] = set()
    for workshop in workshops:
        assignments.add(workshop.name, 0, workshop.points, workshop.calibration)
        if only_comments := workshop.strategy == "comments":
            remarks.say(f"The form of {workshop.name} takes only comments, so its reviews give no grades.")
        for criterion in workshop.criteria:
            rubric.add(workshop.name, *criterion)
        names = {work.id: people.id_of(work.author) if work.author else work.title for work in workshop.submissions}
        names = named_apart(names)
        for work in workshop.submissions:
            place = workshop.name, names[work.id]
            by_staff = []
            for assessment in work.assessments:
                if only_comments:
                    assessment.excluded = "the form takes only comments, and Moodle gives every review full marks"
                if assessment.reviewer in people.staff and assessment.reviewer != work.author:
                    by_staff.append(assessment)
                    continue
                if assessment.note:
                    reviews.note(assessment.id, assessment.note)
                if assessment.weight > 1 and assessment.grade is not None:
                    heavy.add(people.id_of(assessment.reviewer))
                    reviews.note(
                        assessment.id, f"Moodle gives this review weight {assessment.weight:g}; it counts once"
                    )
                for row in _review_rows(assessment):
                    reviews.add(assessment.id, *place, people.id_of(assessment.reviewer), *row)
            if (grade := _staff_grade(work, by_staff, reviews)) is not None:
                staff.add(work.id, *place, grade)
            if work.author:
                own = work.grade if work.override is None else work.override
                authors.add(work.id, *place, people.id_of(work.author), own)
    if not reviews:
        raise PeerageError(f"{source} holds no peer assessments. Try again once students have assessed each other.")
    if heavy:
        remarks.say(
            f"Moodle gives extra weight to {counted(len(heavy), 'reviewer')} not known to be staff "
            f"({listed(sorted(heavy), len(heavy), 5)}). They count as peers; if they are staff, move their scores to "
            "the staff table."
        )
    return as_tables(remarks, reviews, staff, authors, rubric, assignments, _students(people, workshops))


def _review_rows(assessment: Assessment) -> Iterator[tuple[Any, ...]]:
    """Each row's time, exclusion, criterion, score and comment. The overall comment follows the last criterion's."""
    excluded = assessment.excluded or ("its weight in Moodle is 0" if assessment.weight == 0 else None)
    time = assessment.time * 10**6 if assessment.time else None
    marks: Sequence[tuple[str | None, float | None, str]] = assessment.marks or [(None, assessment.grade, "")]
    *first, (criterion, score, comment) = marks
    for mark in first:
        yield time, excluded, *mark
    yield time, excluded, criterion, score, f"{comment}\n\n{assessment.comment}".strip()


def _staff_grade(work: Submission, by_staff: list[Assessment], reviews: Rows) -> float | None:
    """The teacher's override, or else the weighted mean of the staff's assessments."""
    grades, weights = [], []
    for assessment in by_staff:
        if assessment.grade is None or assessment.weight <= 0 or assessment.excluded:
            reviews.note(assessment.id, "a staff assessment with no grade or no weight: not used")
        elif work.override is not None:
            reviews.note(assessment.id, "a staff assessment: the overridden grade stands in its place")
        else:
            reviews.note(assessment.id, "a staff assessment: read as the staff's grade")
            grades.append(assessment.grade)
            weights.append(assessment.weight)
    return round(fmean(grades, weights), 5) if grades else work.override


def _students(people: People, workshops: list[Workshop]) -> Rows:
    authors = {work.author for workshop in workshops for work in workshop.submissions}
    students = Rows("students", "students", "student name email left moodle_id username idnumber")
    for key, user in people.users.items():
        if key not in people.staff or key in authors:
            students.add(people.id_of(key), user.name, user.email, user.left, key, user.username, user.idnumber)
    return students
