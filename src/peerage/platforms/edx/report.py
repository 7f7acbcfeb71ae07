"""Turn the responses in an ORA data report into a course."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from ...course.errors import PeerageError, counted, listed
from ...course.tables import ROW, Remarks, Table
from ...sheets.files import head_of, read_grid
from ..headers import header_index, numbers, under_header
from ..labels import named_apart
from ..rows import Rows, as_tables
from . import MARKERS
from .cells import Assessment, Form, Line, assessments_in, forms_of, labels_of

_TITLES = {
    "student": "Anonymized Student ID",
    "details": "Assessment Details",
    "scores": "Assessment Scores",
    "location": "Location",
    "problem": "Problem Name",
    "item": "Item ID",
    "username": "Username",
    "submitted": "Date/Time Response Submitted",
    "earned": "Final Score Points Earned",
    "possible": "Final Score Points Possible",
    "statements": "Feedback Statements Selected",
}
_NEEDED = (("student",), ("details",), ("scores",))
_APPEAL = "I disagree with one or more of the peer assessments"


@dataclass(slots=True)
class _Sheet:
    """An assessment with its real score lines, which are None where they cannot be told from feedback."""

    of: Assessment
    picked: tuple[int, ...] | None
    lines: list[Line]
    form: Form
    total: int


@dataclass(slots=True)
class _Response:
    row: int
    student: str
    submitted: str | None
    earned: float | None
    possible: float | None
    details: str
    scores: str
    sheets: list[_Sheet] = field(default_factory=list)


class _Course:
    """The tables under construction."""

    def __init__(self, file: str, usernames: dict[str, str], remarks: Remarks) -> None:
        self.file, self.usernames, self.remarks = file, usernames, remarks
        self.reviews = Rows("reviews", file, "row assignment submission grader time excluded criterion score comment")
        self.staff = Rows("staff", file, "row assignment submission score")
        self.authors = Rows("authors", file, "row assignment submission student platform_grade")
        self.assignments = Rows("assignments", "assignments", "assignment max")
        self.people: set[str] = set()
        self.unused = self.doubtful = 0

    def id_of(self, person: str) -> str:
        self.people.add(person)
        return self.usernames.get(person, person)

    def doubt(self, response: _Response, number: str, reason: str) -> None:
        self.doubtful += 1
        self.reviews.note(response.row, f"assessment #{number} {reason}")


def read(path: Path, remarks: Remarks) -> dict[str, Table]:
    table = _responses(path)
    remarks.note(
        table,
        table.rows.filter(pl.col("statements").str.contains(_APPEAL, literal=True)),
        "the author disagrees with a peer assessment of this response",
    )
    course = _Course(path.name, dict(table.rows.select("student", "username").drop_nulls().iter_rows()), remarks)
    cells = table.rows.select(ROW, "student", "submitted", "earned", "possible", "details", "scores", "location")
    problems: dict[str, list[_Response]] = defaultdict(list)
    for *cell, location in cells.with_columns(pl.col("details", "scores").fill_null("")).iter_rows():
        problems[location].append(_Response(*cell))
    titles = table.rows.group_by("location").agg(pl.col("problem").max().fill_null(""))
    names = named_apart(dict(titles.iter_rows()))
    for responses in problems.values():
        _read_cells(responses, course)
    for location in sorted(problems, key=lambda location: (_began(problems[location]), location)):
        _add_problem(names[location], problems[location], course)
    if not course.reviews:
        raise PeerageError(f"{path.name} holds no peer or self assessments. Generate it again once there are some.")
    if course.doubtful:
        remarks.say(
            f"Not counted: {counted(course.doubtful, 'assessment')} that cannot be told from students' feedback text "
            "or read in full. The notes name the rows; check them in Open edX."
        )
    if course.unused:
        remarks.say(
            f"Open edX left {counted(course.unused, 'peer review')} out of its own grades, which take each "
            "criterion's median over the first few only. They all count here, so the grades can differ."
        )
    students = Rows("students", "students", "student username edx_id")
    for person in sorted(course.people):
        students.add(course.id_of(person), course.usernames.get(person), person)
    return as_tables(remarks, course.reviews, course.staff, course.authors, course.assignments, students)


def _responses(path: Path) -> Table:
    grid = read_grid(path)
    index = header_index(head_of(grid), MARKERS) or 0
    table = under_header(grid, index, _TITLES, _NEEDED, path.name, "Use the whole ORA report.")
    table = table.holding(rows := table.rows.with_columns(pl.col("earned", "possible").replace("None", None)))
    table.refuse(rows.filter(pl.col("student").is_null()), f"{_TITLES['student']} is blank. Remove the row.")
    if table.has("location"):
        table.refuse(rows.filter(pl.col("location").is_null()), "Location is blank. Fill it in or remove the row.")
    else:
        # Item ID names the problem in some releases. In others it numbers the pair of student and problem.
        location = pl.when(pl.col("item").str.contains("openassessment")).then("item")
        table = table.holding(table.rows.with_columns(location=pl.coalesce(location, "problem", pl.lit(path.stem))))
        table.refuse(
            table.rows.filter(pl.col("item").n_unique().over("student", "location") > 1),
            "the report holds several problems and does not name them. Add a Location column, or split the file.",
        )
    # A report is of one course, so the block's id, at the end of the location, tells problems apart.
    table = table.holding(table.rows.with_columns(pl.col("location").str.replace(r"^block-v1:.*@", "")))
    earned, possible = (numbers(table, name, _TITLES[name]) for name in ("earned", "possible"))
    scored = pl.col("possible") != 0  # 0 of 0 marks a score that was reset
    rows = table.rows.with_columns(earned, possible)
    return table.holding(rows.with_columns(pl.when(scored.fill_null(True)).then(pl.col("earned", "possible"))))


def _time(text: str | None) -> int | None:
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 10**6)


def _began(responses: list[_Response]) -> int:
    times = (_time(response.submitted) or _last_assessed(response) for response in responses)
    return min(filter(None, times), default=0)


def _last_assessed(response: _Response) -> int:
    return max((_time(sheet.of.time) or 0 for sheet in response.sheets), default=0)


def _read_cells(responses: list[_Response], course: _Course) -> None:
    """Give each response of one problem its sheets, without those that a student's feedback could have made up."""
    students = {response.student for response in responses}
    found = []
    for response in responses:
        if not (cells := assessments_in(response.details, response.scores, students)):
            raise PeerageError(
                f"{course.file}, row {response.row}: Assessment Details is not laid out as Open edX writes it. "
                "Use the report as it was downloaded."
            )
        assessments, imitations = cells
        for number in imitations:
            course.doubt(response, number, "seems to be text in a student's feedback: not counted")
        found.append(assessments)
    forms = forms_of(assessment for assessments in found for assessment in assessments)
    for response, assessments in zip(responses, found, strict=True):
        for assessment in assessments:
            picked = assessment.pick(forms)
            lines = [assessment.lines[position] for position in picked or ()]
            form, total = tuple(line.key for line in lines), sum(line.points for line in lines)
            fits = {
                "PE": assessment.scorer in students and assessment.scorer != response.student,
                "SE": assessment.scorer == response.student,
                "ST": total == response.earned,  # a real staff score is the final score
            }
            if assessment.kind not in fits:
                course.reviews.note(response.row, f"assessment #{assessment.number} is not by a peer, self or staff")
            elif assessment.after_feedback and not fits[assessment.kind]:
                reason = "follows a student's feedback, and neither its scorer nor the final score confirms it"
                course.doubt(response, assessment.number, f"{reason}: not counted")
            else:
                response.sheets.append(_Sheet(assessment, picked, lines, form, total))
                if assessment.username and not assessment.after_feedback:
                    course.usernames.setdefault(assessment.scorer, assessment.username)


def _add_problem(name: str, responses: list[_Response], course: _Course) -> None:
    rubric = _Rubric(responses)
    course.assignments.add(name, rubric.top)
    if rubric.changed:
        sets = [", ".join(labels) for labels in rubric.labels.values()]
        course.remarks.say(
            f"The rubric of {name} changed (criteria: {listed(sorted(f'[{each}]' for each in sets), len(sets), 5)}). "
            "A review counts as a share of its own version's points, and is set aside where the report omits them."
        )
    by_student = defaultdict(list)
    for response in responses:
        by_student[response.student].append(response)
    for student, attempts in by_student.items():
        latest = max(attempts, key=_submitted)
        author = course.id_of(student)
        course.authors.add(latest.row, name, author, author, rubric.on_scale(latest.earned, latest.possible))
        _add_staff(name, author, latest, rubric, course)
        for response in attempts:
            replaced = None if response is latest else f"the student responded again, in row {latest.row}"
            if replaced:
                course.reviews.note(response.row, f"not counted: {replaced}")
            for sheet in response.sheets:
                if sheet.of.kind != "ST":
                    _add_review(name, author, response, sheet, replaced, rubric, course)


def _submitted(response: _Response) -> tuple[int, int, str]:
    return _time(response.submitted) or 0, _last_assessed(response), response.details


class _Rubric:
    """What a problem's responses show of its rubric: the criteria of each version, and its points where known."""

    def __init__(self, responses: list[_Response]) -> None:
        lines, self.tops = defaultdict(list), defaultdict(set)
        for response in responses:
            for sheet in response.sheets:
                if sheet.lines:
                    lines[sheet.form].append(sheet.lines)
            if response.possible and (form := self._only_form(response)):
                self.tops[form].add(response.possible)
        self.labels = {form: labels_of(sheets) for form, sheets in lines.items()}
        possible = Counter(response.possible for response in responses if response.possible)
        self.top = max(possible, key=lambda points: (possible[points], points), default=None)
        self.changed = len(lines) > 1 or len(possible) > 1

    @staticmethod
    def _only_form(response: _Response) -> Form | None:
        forms = {sheet.form for sheet in response.sheets if sheet.lines}
        return forms.pop() if len(forms) == 1 else None

    def out_of(self, response: _Response, sheet: _Sheet) -> float | None:
        if not self.changed:
            return self.top
        if response.possible and self._only_form(response):
            return response.possible
        return min(tops) if len(tops := self.tops[sheet.form]) == 1 else None

    def on_scale(self, points: float | None, out_of: float | None) -> float | None:
        return points * self.top / out_of if points is not None and self.top and out_of else points

    def fault(self, response: _Response, sheet: _Sheet) -> str | None:
        """Why the sheet cannot count, if it cannot."""
        if sheet.picked is None:
            return "its scores are missing, or cannot be told from its feedback"
        out_of = self.out_of(response, sheet)
        if sheet.lines and self.changed and not out_of:
            return "the rubric changed, and the report does not say what this version is out of"
        if out_of and sheet.total > out_of:
            return f"its points add up to {sheet.total}, of {out_of:g} possible"
        return None


def _add_staff(name: str, author: str, response: _Response, rubric: _Rubric, course: _Course) -> None:
    """The staff assessment that gave the final score, or else the latest."""
    usable = []
    for sheet in response.sheets:
        if sheet.of.kind == "ST":
            if fault := rubric.fault(response, sheet):
                course.doubt(response, sheet.of.number, f"by staff is not used: {fault}")
            elif sheet.lines:
                usable.append(sheet)
    if usable:
        *earlier, last = sorted(usable, key=lambda sheet: (sheet.total == response.earned, _time(sheet.of.time) or 0))
        course.staff.add(response.row, name, author, rubric.on_scale(last.total, rubric.out_of(response, last)))
        for sheet in earlier:
            course.reviews.note(response.row, f"staff assessment #{sheet.of.number} is replaced by #{last.of.number}")


def _add_review(
    name: str, author: str, response: _Response, sheet: _Sheet, replaced: str | None, rubric: _Rubric, course: _Course
) -> None:
    assessment = sheet.of
    review = response.row, name, author, course.id_of(assessment.scorer), _time(assessment.time)
    comments = assessment.comments(sheet.picked or ())
    if fault := rubric.fault(response, sheet):
        course.doubtful += not (replaced or (rubric.changed and sheet.lines))
        course.reviews.add(*review, replaced or f"assessment #{assessment.number}: {fault}", None, None, None)
        return
    if rubric.changed or not sheet.lines:
        score = rubric.on_scale(sheet.total, rubric.out_of(response, sheet)) if sheet.lines else None
        course.reviews.add(*review, replaced, None, score, "\n\n".join(filter(None, comments)))
    else:
        for label, line, comment in zip(rubric.labels[sheet.form], sheet.lines, comments, strict=True):
            course.reviews.add(*review, replaced, label, line.points, comment)
    if assessment.used == "False" and response.earned is not None and not replaced:
        course.unused += 1
        course.reviews.note(response.row, f"assessment #{assessment.number} counts here, but not in Open edX's grade")
