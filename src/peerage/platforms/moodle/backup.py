"""Read the workshops in a Moodle backup (.mbz).

The layout and each strategy's arithmetic are those of Moodle's mod/workshop (backup/moodle2 and form/*/lib.php).
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...course.errors import PeerageError, listed
from ...course.tables import Remarks, Table
from ..labels import named_apart, plain
from .archives import Record, members, xml_records
from .tables import STAFF_ROLES, Assessment, People, Submission, User, Workshop, course_tables

Records = dict[str, list[Record]]
_NULL = "$@NULL@$"
_WANTED = re.compile(
    r"(?:\./)?(?:users|scales|roles|course/roles|moodle_backup|activities/workshop_\d+/(?:workshop|roles))\.xml"
)
_ASSESSMENT = {"reviewerid", "weight", "grade", "timemodified", "feedbackauthor", "gradinggradeoverby"}
_MARKS = {"assessment": "grade", "exampleassessment": "examplegrade"}
# What is read from each file. The rest, such as users' phone numbers and the work itself, is never held.
_FIELDS: dict[str, dict[str, set[str]]] = {
    "moodle_backup": {"setting": {"name", "value"}},
    "users": {"user": {"username", "idnumber", "firstname", "lastname", "email", "deleted"}},
    "scales": {"scale": {"scale"}},
    "roles": {"role": {"shortname", "archetype"}, "assignment": {"roleid", "userid"}},
    "workshop": {
        "workshop": {"name", "grade", "strategy"},
        "submission": {"authorid", "timecreated", "grade", "gradeover", "gradeoverby"},
        "assessment": _ASSESSMENT,
        "examplesubmission": {"title"},
        "referenceassessment": {"grade"},
        "exampleassessment": _ASSESSMENT,
        "workshopform_accumulative_dimension": {"description", "grade", "weight"},
        "workshopform_rubric_dimension": {"description"},
        "workshopform_rubric_level": {"grade"},
    }
    | {
        f"workshopform_{strategy}_{mark}": {"dimensionid", "grade", "peercomment"}
        for strategy in ("accumulative", "rubric", "numerrors", "comments")
        for mark in _MARKS.values()
    },
}
_NO_STUDENT_DATA = (
    "was made without student data, so it has the assessment form but no submissions or assessments. By default only "
    'a Moodle manager may tick "Include enrolled users" and a workshop\'s "User data". Ask one for such a backup, '
    "or give the workshop's web address in place of this file, with your token in MOODLE_TOKEN."
)


def read(path: Path, remarks: Remarks) -> dict[str, Table]:
    files: dict[str, Records] = defaultdict(lambda: defaultdict(list))
    with members(path, _WANTED) as contents:
        for name, xml in contents:
            files[name.removeprefix("./")] = xml_records(xml, _FIELDS[Path(name).stem], f"{name} in {path.name}")
    if "moodle_backup.xml" not in files:
        raise PeerageError(f"{path.name} is not a Moodle backup. Unpack it, and name the file or folder to be graded.")
    try:
        workshops = _workshops(files, path.name, remarks)
        people = _people(files)
    except PeerageError:
        raise
    except (LookupError, ValueError) as error:
        raise PeerageError(
            f"{path.name} has a missing or unreadable field ({str(error)[:80]}). Make the backup again."
        ) from None
    if _setting(files, "anonymize") == "1":
        remarks.say(f"{path.name} is anonymised, so its students will not match Moodle's gradebook.")
    if not files["course/roles.xml"]["assignment"]:
        _point_out_possible_staff(workshops, people, remarks)
    return course_tables(workshops, people, path.name, remarks)


def _point_out_possible_staff(workshops: list[Workshop], people: People, remarks: Remarks) -> None:
    submissions = [work for workshop in workshops if not workshop.calibration for work in workshop.submissions]
    reviewers = {each.reviewer for work in submissions for each in work.assessments if each.grade is not None}
    if unknown := reviewers.difference(people.staff, (work.author for work in submissions)):
        remarks.say(
            "This backup does not say who is staff, so reviewers who submitted no work count as peers: "
            f"{listed(sorted(map(people.id_of, unknown)), len(unknown), 5)}. A whole course's backup has the roles."
        )


def _workshops(files: Mapping[str, Records], source: str, remarks: Remarks) -> list[Workshop]:
    """The workshops that have submissions, by the first of them, each after its examples."""
    held = {name: records for name, records in files.items() if name.endswith("/workshop.xml")}
    if not held:
        raise PeerageError(f"{source} holds no workshop. Back up a Workshop activity, or a course with it included.")
    keyed = {re.sub(r"\D", "", name): records for name, records in held.items()}
    names = named_apart({key: plain(records["workshop"][0]["name"]) for key, records in keyed.items()})
    empty = [key for key, records in keyed.items() if not records["submission"]]
    if len(empty) == len(keyed):
        if all(_setting(files, f"workshop_{key}_userinfo") == "1" for key in empty):
            raise PeerageError(f"{source} holds no submissions. Back it up again once students have assessed work.")
        raise PeerageError(f"{source} {_NO_STUDENT_DATA}")
    if empty:
        skipped = listed((names[key] for key in empty), len(empty), 5)
        remarks.say(f"Left out, with no submissions or no student data in the backup: {skipped}.")
    scales = {scale["id"]: scale["scale"].count(",") + 1 for scale in files["scales.xml"]["scale"]}
    began = {
        key: min(int(work["timecreated"]) for work in records["submission"])
        for key, records in keyed.items()
        if key not in empty
    }
    in_order = sorted(began, key=lambda key: (began[key], key))
    return [part for key in in_order for part in _workshop(names[key], keyed[key], scales)]


@dataclass
class _Form:
    """A workshop's assessment form. Each criterion's weight turns its marks into the workshop's points."""

    strategy: str
    points: float
    criteria: dict[str, tuple[str, float, float, float]]  # by dimension id: name, min, max, weight

    def in_points(self, percent: str) -> float | None:
        return None if percent in (_NULL, "") else round(float(percent) * self.points / 100, 7)

    def assessment(self, record: Record, marks: list[Record]) -> Assessment:
        grade = self.in_points(record["grade"])
        time = int(_text(record, "timemodified") or 0)
        comment = plain(_text(record, "feedbackauthor"))
        found = Assessment(int(record["id"]), record["reviewerid"], float(record["weight"]), grade, time, comment)
        if grade is None:
            return found
        if self.criteria:
            found.marks = self._marks(marks, grade)
            if not found.marks:
                found.note = "the form changed after this review, so its stored percentage counts, without criteria"
        if not found.marks:
            found.comment = "\n\n".join(filter(None, [*(_text(mark, "peercomment") for mark in marks), comment]))
        return found

    def _marks(self, marks: list[Record], grade: float) -> list[tuple[str, float, str]]:
        """The marks, if they fill today's form and add up to the grade that Moodle stored."""
        given = {mark["dimensionid"]: mark for mark in marks if _text(mark, "grade")}
        rows, total = [], 0.0
        for dimension, (name, low, high, weight) in self.criteria.items():
            if dimension not in given or not low <= (score := float(given[dimension]["grade"])) <= high:
                return []
            rows.append((name, score, _text(given[dimension], "peercomment")))
            total += weight * (score - low)
        return rows if abs(total - grade) <= 1e-6 * self.points else []


def _form(records: Records, scales: Mapping[str, int]) -> _Form:
    (workshop,) = records["workshop"]
    strategy, points = workshop["strategy"], float(_text(workshop, "grade") or 0) or 100
    dimensions = records[f"workshopform_{strategy}_dimension"]
    levels = _by_parent(records["workshopform_rubric_level"])
    ranges: dict[str, tuple[float, float, float]] = {}  # min, max, share of the total
    for dimension in dimensions:
        if strategy == "rubric":
            grades = [float(level["grade"]) for level in levels[dimension["id"]]] or [0]
            ranges[dimension["id"]] = min(grades), max(grades), max(grades) - min(grades)
        elif (top := int(float(dimension["grade"]))) < 0:  # the id of a scale, whose items are numbered from 1
            ranges[dimension["id"]] = 1, scales.get(str(-top), 1), float(dimension["weight"])
        else:
            ranges[dimension["id"]] = 0, top, float(dimension["weight"])
    ranges = {key: (low, high, share) for key, (low, high, share) in ranges.items() if low < high}
    if not (whole := sum(share for *_, share in ranges.values())):
        return _Form(strategy, points, {})
    names = named_apart({dimension["id"]: plain(_text(dimension, "description")) for dimension in dimensions})
    criteria = {
        key: (names[key], low, high, points * share / whole / (high - low))
        for key, (low, high, share) in ranges.items()
    }
    return _Form(strategy, points, criteria)


def _workshop(name: str, records: Records, scales: Mapping[str, int]) -> Iterator[Workshop]:
    form = _form(records, scales)
    criteria = list(form.criteria.values())

    def assessments(tag: str) -> dict[str, list[Assessment]]:
        marks = _by_parent(records[f"workshopform_{form.strategy}_{_MARKS[tag]}"])
        found = defaultdict(list)
        for record in records[tag]:
            found[record["parent"]].append(form.assessment(record, marks[record["id"]]))
        return found

    if records["exampleassessment"] and form.strategy != "comments":
        attempts = assessments("exampleassessment")
        reference = {record["parent"]: form.in_points(record["grade"]) for record in records["referenceassessment"]}
        examples = []
        for record in records["examplesubmission"]:
            key = record["id"]
            for attempt in attempts[key]:
                attempt.weight = 1  # Moodle marks an attempt at an example with weight 0
            title = f"Example: {record['title']}"
            examples.append(Submission(int(key), None, attempts[key], title, override=reference.get(key)))
        yield Workshop(f"{name} (examples)", form.points, form.strategy, examples, criteria, calibration=True)
    received = assessments("assessment")
    submissions = [
        Submission(
            int(record["id"]),
            record["authorid"],
            received[record["id"]],
            grade=form.in_points(record["grade"]),
            override=form.in_points(record["gradeover"]),
        )
        for record in records["submission"]
    ]
    yield Workshop(name, form.points, form.strategy, submissions, criteria)


def _people(files: Mapping[str, Records]) -> People:
    """Staff hold a teaching role or have overridden a grade. Only a whole course's backup says who is enrolled."""
    roles = files["roles.xml"]["role"]
    teaching = {role["id"] for role in roles if STAFF_ROLES & {role.get("shortname"), role.get("archetype")}}
    enrolled = {held["userid"] for held in files["course/roles.xml"]["assignment"]}
    staff = set()
    for records in files.values():
        staff |= {held["userid"] for held in records["assignment"] if held["roleid"] in teaching}
        staff |= {_text(work, "gradeoverby") for work in records["submission"]}
        staff |= {_text(assessment, "gradinggradeoverby") for assessment in records["assessment"]}
    users = {
        user["id"]: User(
            f"{_text(user, 'firstname')} {_text(user, 'lastname')}".strip(),
            _text(user, "email"),
            _text(user, "username"),
            _text(user, "idnumber"),
            left=user.get("deleted") == "1" or bool(enrolled and user["id"] not in enrolled),
        )
        for user in files["users.xml"]["user"]
    }
    return People(users, staff)


def _setting(files: Mapping[str, Records], name: str) -> str | None:
    settings = files["moodle_backup.xml"]["setting"]
    return next((setting.get("value") for setting in settings if setting.get("name") == name), None)


def _text(record: Record, field: str) -> str:
    text = record.get(field, "")
    return "" if text == _NULL else text.strip()


def _by_parent(records: Iterable[Record]) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record["parent"]].append(record)
    return groups
