"""Fetch a workshop's grades report from Moodle's REST web service. Every call only reads."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlsplit

import msgspec
import polars as pl
import requests
from requests.adapters import HTTPAdapter, Retry

from ...course.errors import PeerageError
from ...course.tables import ORIGIN, Remarks, Table
from ...sheets import limits
from ..labels import plain
from . import PAGE, recognises_url
from .tables import STAFF_ROLES, Assessment, People, Submission, User, Workshop, course_tables

Reply = TypeVar("Reply")
TOKEN = "MOODLE_TOKEN"
PAGE_SIZE = 500
RETRY = Retry(
    3, read=0, status_forcelist=(429, 502, 503, 504), allowed_methods=None, backoff_factor=0.5, raise_on_status=False
)
_TIMEOUT = (15, 300)  # seconds to connect, and to wait for a reply
_LOCAL = ("localhost", "127.0.0.1", "::1")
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


class _ModuleReply(msgspec.Struct):
    cm: _Module


class _Workshop(msgspec.Struct):
    id: int
    coursemodule: int
    name: str
    grade: float | None = None
    strategy: str = ""
    gradedecimals: int = 0


class _Workshops(msgspec.Struct):
    workshops: list[_Workshop]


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


class _ReportReply(msgspec.Struct):
    report: _Report


class _Role(msgspec.Struct):
    shortname: str


class _User(msgspec.Struct):
    id: int
    fullname: str | None = None
    email: str | None = None
    username: str | None = None
    idnumber: str | None = None
    roles: list[_Role] = []


@dataclass(repr=False)
class _Site:
    session: requests.Session
    root: str
    token: str

    def call(self, function: str, shape: type[Reply], parameters: dict[str, Any]) -> Reply:
        """The token goes in the body, to this site only, so no log of addresses and no redirect can carry it off."""
        # In English, because Moodle formats grades for the user's language, and then rejects its own decimal commas.
        common = {
            "wstoken": self.token,
            "wsfunction": function,
            "moodlewsrestformat": "json",
            "moodlewssettinglang": "en",
        }
        address, body = f"{self.root}/webservice/rest/server.php", bytearray()
        try:
            with self.session.post(
                address, parameters | common, timeout=_TIMEOUT, allow_redirects=False, stream=True
            ) as response:
                if response.status_code != requests.codes.ok:
                    raise self.error(f"answered with HTTP status {response.status_code}", _advice(response))
                for chunk in response.iter_content(2**20):
                    body += chunk
                    if len(body) > limits.UNPACKED_BYTES:
                        raise self.error(
                            f"sent more than the limit of {limits.UNPACKED_BYTES:,} bytes", "Use a backup."
                        )
        except requests.RequestException as error:
            raise self.error(
                f"cannot be reached ({type(error).__name__})", "Check the address and the network."
            ) from None
        try:
            reply = msgspec.json.decode(body)
            if not (isinstance(reply, dict) and "errorcode" in reply):
                return msgspec.convert(reply, shape, strict=False)
            failure = msgspec.convert(reply, _Failure)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            problem = f"gave an unexpected reply to {function} ({error})"
            raise self.error(problem, "Check that web services are switched on, or use a backup.") from None
        remedy = _REMEDIES.get(failure.errorcode, "Ask the site's administrator, or use a backup.")
        raise self.error(f"refused {function} ({failure.errorcode}: {plain(failure.message)})", remedy)

    def error(self, problem: str, remedy: str) -> PeerageError:
        return PeerageError(f"Moodle at {self.root} {problem}. {remedy}".replace(self.token, "[token]"))


def _advice(response: requests.Response) -> str:
    if response.is_redirect:
        return "Open the workshop in a browser and copy the address that it ends up at."
    if response.status_code in (requests.codes.forbidden, requests.codes.not_found):
        return "Ask the site's administrator whether the REST web service is switched on, or use a backup."
    return "Try again later."


def fetch_report(url: str, remarks: Remarks) -> dict[str, Table]:
    root, module = _locate(url)
    if not (token := os.environ.get(TOKEN, "").strip()):
        raise PeerageError(f"Reading from Moodle needs a token. {_GET_TOKEN}")
    with requests.Session() as session:
        session.mount(root, HTTPAdapter(max_retries=RETRY))
        site = _Site(session, root, token)
        course = site.call("core_course_get_course_module", _ModuleReply, {"cmid": module}).cm.course
        listed = site.call("mod_workshop_get_workshops_by_courses", _Workshops, {"courseids[0]": course}).workshops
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
    parts = urlsplit(url.strip() if recognises_url(url) else "")
    module = parse_qs(parts.query).get("id", [""])[0]
    if not (parts.hostname and module.isdecimal() and len(module) < 19):
        raise PeerageError(f"A workshop's address ends in {PAGE}?id= and a number. Copy it from the workshop's page.")
    if parts.scheme != "https" and parts.hostname not in _LOCAL:
        raise PeerageError("The token would travel unencrypted. Give the workshop's address with https://.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.removesuffix(PAGE)}", int(module)


def _paged(page: Callable[[int], list[Reply]], key: Callable[[Reply], int]) -> list[Reply]:
    """Everything on the pages, up to the first that is short or brings nothing new."""
    found: dict[int, Reply] = {}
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
        report = site.call("mod_workshop_get_grades_report", _ReportReply, parameters).report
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
        return site.call("core_enrol_get_enrolled_users", list[_User], parameters)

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
