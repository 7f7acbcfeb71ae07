"""Fetch a workshop's grades report from Moodle's REST web service. Every call only reads."""

import os
from collections.abc import Callable
from http import HTTPStatus
from itertools import count
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlsplit

import msgspec
import polars as pl

from ...course.errors import PeerageError
from ...course.tables import ORIGIN, Remarks, Table
from ..connection import Connection, Reply
from ..labels import plain
from . import PAGE, is_workshop_url
from .tables import STAFF_ROLES, Assessment, People, Submission, User, Workshop, course_tables

Shape = TypeVar("Shape")
TOKEN = "MOODLE_TOKEN"
PAGE_SIZE = 500
_GET_TOKEN = f'Put your key for the "Moodle mobile web service" in the environment variable {TOKEN}.'
_REMEDIES = {
    "invalidtoken": _GET_TOKEN,
    "accessexception": "The token has expired or its service lacks this function. " + _GET_TOKEN,
    "nopermissions": "Use the token of a teacher of this course.",
    "requireloginerror": "Use the token of a teacher of this course.",
    "invalidrecord": "Copy the address from the workshop's page again.",
    "invalidcoursemodule": "Copy the address from the workshop's page again.",
    "nothingfound": "The workshop is still being set up; try again once students have assessed each other.",
}


class _Failure(msgspec.Struct):
    errorcode: str
    message: str = ""


class _Module(msgspec.Struct):
    course: int


class _Workshop(msgspec.Struct):
    id: int
    coursemodule: int
    name: str
    grade: float | None = None
    strategy: str = ""
    gradedecimals: int = 0


class _Review(msgspec.Struct):
    userid: int
    assessmentid: int
    submissionid: int
    grade: float | None
    weight: int


class _Participant(msgspec.Struct):
    userid: int
    submissionid: int | None = None
    submissiongrade: float | None = None
    submissiongradeover: float | None = None
    submissiongradeoverby: int | None = None
    reviewedby: list[_Review] = []
    reviewerof: list[_Review] = []


class _Report(msgspec.Struct):
    grades: list[_Participant]
    totalcount: int


class _Role(msgspec.Struct):
    shortname: str


class _User(msgspec.Struct):
    id: int
    fullname: str | None = None
    email: str | None = None
    username: str | None = None
    idnumber: str | None = None
    roles: list[_Role] = []


class _Site(Connection):
    def call(self, function: str, parameters: dict[str, Any], shape: type[Shape], key: str = "") -> Shape:
        """The function's reply, or its member `key`. The token goes in the body, which no log of addresses holds."""
        # In English, because Moodle formats grades for the user's language, and then rejects its own decimal commas.
        fields = {
            "wstoken": self.token,
            "wsfunction": function,
            "moodlewsrestformat": "json",
            "moodlewssettinglang": "en",
        }
        reply = self.request("POST", "webservice/rest/server.php", only_reads=True, data=parameters | fields)
        if reply.status != HTTPStatus.OK:
            raise self.error(f"answered with HTTP status {reply.status}", _advice(reply))
        try:
            content = msgspec.json.decode(reply.body)
            if not (isinstance(content, dict) and "errorcode" in content):
                return msgspec.convert(content[key] if key else content, shape, strict=False)
            failure = msgspec.convert(content, _Failure)
        except (ValueError, KeyError, TypeError, RecursionError, msgspec.DecodeError) as error:
            problem = f"gave an unexpected reply to {function} ({error})"
            raise self.error(problem, "Check that web services are switched on, or use a backup.") from None
        remedy = _REMEDIES.get(failure.errorcode, "Ask the site's administrator, or use a backup.")
        raise self.error(f"refused {function} ({failure.errorcode}: {plain(failure.message)})", remedy)


def _advice(reply: Reply) -> str:
    if reply.response.is_redirect:
        return "Open the workshop in a browser and copy the address that it ends up at."
    if reply.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        return "Ask the site's administrator whether the REST web service is switched on, or use a backup."
    return "Try again later."


def fetch(url: str, remarks: Remarks) -> dict[str, Table]:
    root, module = _locate(url)
    site = _Site(f"Moodle at {root}", root, os.environ.get(TOKEN, "").strip())
    if not site.token:
        raise PeerageError(f"Reading from Moodle needs a token. {_GET_TOKEN}")
    with site.session:
        course = site.call("core_course_get_course_module", {"cmid": module}, _Module, "cm").course
        listed = site.call(
            "mod_workshop_get_workshops_by_courses", {"courseids[0]": course}, list[_Workshop], "workshops"
        )
        workshop = next((workshop for workshop in listed if workshop.coursemodule == module), None)
        if not workshop:
            raise site.error(f"shows you no workshop with id {module}", _REMEDIES["invalidrecord"])
        if not workshop.grade:
            raise site.error("reports every grade as 0, since the grade for submission is out of 0", "Use a backup.")
        participants = _participants(site, workshop.id)
        if any(review.userid == 0 for participant in participants for review in participant.reviewedby):
            remedy = "Use the token of someone with the capability mod/workshop:viewreviewernames."
            raise site.error("hides the reviewers' names from you", remedy)
        people = _people(site, course, participants)
    name = plain(workshop.name)
    remarks.say(
        f"Moodle's report gives each review's total, rounded to {workshop.gradedecimals} decimals. "
        "A backup also has the criteria, comments and example submissions."
    )
    reported = Workshop(name, workshop.grade, workshop.strategy, _submissions(participants))
    tables = course_tables([reported], people, f"Moodle's report on {name}", remarks)
    described = tables["assignments"].rows.with_columns(pl.lit(f"{root}{PAGE}?id={module}").alias(ORIGIN))
    return tables | {"assignments": tables["assignments"].holding(described)}


def _locate(url: str) -> tuple[str, int]:
    """The site's root, without any user name or password, and the workshop's course module."""
    parts = urlsplit(url.strip() if is_workshop_url(url) else "")
    module = parse_qs(parts.query).get("id", [""])[0]
    if not (parts.hostname and module.isdecimal() and len(module) < 19):
        raise PeerageError(f"A workshop's address ends in {PAGE}?id= and a number. Copy it from the workshop's page.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.removesuffix(PAGE)}", int(module)


def _paged(page: Callable[[int], list[Shape]], key: Callable[[Shape], int]) -> list[Shape]:
    """Everything on the pages, up to the first that is short or brings nothing new."""
    found: dict[int, Shape] = {}
    for number in count():
        before, items = len(found), page(number)
        found |= {key(item): item for item in items}
        if len(items) < PAGE_SIZE or len(found) == before:
            break
    return list(found.values())


def _participants(site: _Site, workshop: int) -> list[_Participant]:
    totals = set()

    def page(number: int) -> list[_Participant]:
        parameters = {"workshopid": workshop, "page": number, "perpage": PAGE_SIZE}
        report = site.call("mod_workshop_get_grades_report", parameters, _Report, "report")
        totals.add(report.totalcount)
        return report.grades

    participants = _paged(page, lambda participant: participant.userid)
    if totals != {len(participants)}:
        raise site.error(f"listed {len(participants):,} of {max(totals):,} participants", "Try again.")
    return participants


def _people(site: _Site, course: int, participants: list[_Participant]) -> People:
    def page(number: int) -> list[_User]:
        fields = "id,fullname,email,username,idnumber,roles"
        options = {"userfields": fields, "limitfrom": number * PAGE_SIZE, "limitnumber": PAGE_SIZE}
        parameters: dict[str, Any] = {"courseid": course}
        for index, (name, value) in enumerate(options.items()):
            parameters |= {f"options[{index}][name]": name, f"options[{index}][value]": value}
        return site.call("core_enrol_get_enrolled_users", parameters, list[_User])

    enrolled = _paged(page, lambda user: user.id)
    staff = {str(user.id) for user in enrolled if any(role.shortname in STAFF_ROLES for role in user.roles)}
    staff |= {str(participant.submissiongradeoverby) for participant in participants}
    others = (review.userid for each in participants for review in each.reviewedby + each.reviewerof if review.userid)
    users = {str(key): User(left=True) for key in others} | {str(each.userid): User() for each in participants}
    for user in enrolled:
        users[str(user.id)] = User(user.fullname or "", user.email or "", user.username or "", user.idnumber or "")
    return People(users, staff)


def _submissions(participants: list[_Participant]) -> list[Submission]:
    reported = {
        each.submissionid: Submission(
            each.submissionid,
            str(each.userid),
            [Assessment(got.assessmentid, str(got.userid), got.weight, got.grade) for got in each.reviewedby],
            grade=each.submissiongrade,
            override=each.submissiongradeover,
        )
        for each in participants
        if each.submissionid
    }
    # Other work shows only under its reviewers, so some of its reviews may be missing. They still count as done.
    unlisted: dict[int, Submission] = {}
    reason = "the author is not in the report, having left the course or being in a group that you cannot see"
    for each in participants:
        for review in each.reviewerof:
            if (key := review.submissionid) not in reported:
                author = str(review.userid) if review.userid else None
                work = unlisted.setdefault(key, Submission(key, author, [], f"Submission {key}"))
                assessment = Assessment(review.assessmentid, str(each.userid), review.weight, review.grade)
                assessment.excluded = reason
                work.assessments.append(assessment)
    return [*reported.values(), *unlisted.values()]
