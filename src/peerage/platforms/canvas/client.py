"""A connection to one Canvas assignment, through canvasapi.

Requests and replies follow Canvas's API documentation: https://canvas.instructure.com/doc/api/.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import polars as pl
import requests
from canvasapi import exceptions
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester

from ...course.errors import PeerageError

TOKEN = "CANVAS_TOKEN"
ASSIGNMENT_PATH = re.compile(r"/courses/([0-9~]+)/assignments/([0-9~]+)(?:/|$)")
PAUSES: tuple[float, ...] = (1, 2, 4, 8, 16, 32)  # seconds before each new try
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT = (15, 300)  # seconds to connect, and to wait for a reply
# What a reply of another shape raises, and a link to a next page on another host.
_MISSHAPEN = (AttributeError, KeyError, TypeError, RecursionError, pl.exceptions.PolarsError)

Json = dict[str, Any]


class _Session(requests.Session):
    """Signs each request, follows no redirect, and waits when Canvas is busy. canvasapi never sees the token."""

    def __init__(self, token: str, local: bool) -> None:
        super().__init__()

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        self.auth, self.max_redirects = sign, 0
        self.trust_env = not local  # a proxy could read plain http

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        options["timeout"] = _TIMEOUT
        for pause in (*PAUSES, None):
            reply = super().request(method, url, *arguments, **options)
            if reply.status_code == 403 and "Rate Limit Exceeded" in reply.text:  # how some versions say 429
                reply.status_code = 429
            busy = reply.status_code == 429 or (method == "GET" and reply.status_code in (502, 503, 504))
            if not busy or pause is None:
                break
            time.sleep(pause)
        return reply


class Canvas:
    """The API around the assignment at `url`. Use it inside `connect`."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            port = f":{parts.port}" if parts.port else ""
        except ValueError:
            parts, port = urlsplit(""), ""
        found, name = ASSIGNMENT_PATH.match(parts.path), parts.hostname or ""
        if not found or not re.fullmatch(r"[\w.:-]+", name):
            raise PeerageError(
                "That is not the address of a Canvas assignment. Open the assignment in your browser and copy the "
                "address, which looks like https://canvas.example.edu/courses/12/assignments/345."
            )
        self.host = (f"[{name}]" if ":" in name else name) + port
        if parts.scheme != "https" and not (parts.scheme == "http" and name in _LOOPBACK):
            raise PeerageError(f"Your token is sent to {self.host} only over https. Begin the address with https://.")
        token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise PeerageError(
                f"The environment variable {TOKEN} must hold a Canvas access token and nothing else. "
                "Make one in Canvas under Account, Settings, New Access Token."
            )
        self.course = f"courses/{found[1]}"
        self.assignment = f"{self.course}/assignments/{found[2]}"
        self.url = f"{parts.scheme}://{self.host}/{self.assignment}"
        self._requester = Requester(f"{parts.scheme}://{self.host}", "")
        self.session = self._requester._session = _Session(token, local=name in _LOOPBACK)

    def get(self, path: str, **parameters: Any) -> Json:
        return self._requester.request("GET", path, **parameters).json()

    def post(self, path: str, fields: dict[str, str]) -> Json:
        return self._requester.request("POST", path, _kwargs=list(fields.items())).json()

    def every(self, path: str, *include: str, **parameters: Any) -> list[Json]:
        """The items of all pages, as plain dicts: canvasapi's own objects try every field as a date, which is slow."""
        parameters |= {"include[]": list(include)}
        return list(PaginatedList(lambda _, item: item, self._requester, "GET", path, **parameters))

    def groups(self, assignment: Json) -> dict[int, Json]:
        """Each student's present group."""
        groups = self.every(f"group_categories/{assignment['group_category_id']}/groups")
        return {user["id"]: group for group in groups for user in self.every(f"groups/{group['id']}/users")}


def shares_grades(assignment: Json) -> bool:
    """Whether Canvas copies each assessment and each grade to all members of a group."""
    return bool(assignment.get("group_category_id")) and not assignment.get("grade_group_students_individually")


@contextmanager
def connect(url: str) -> Iterator[Canvas]:
    """Talk to Canvas. Any failure becomes a `PeerageError` that repeats nothing of the request or the reply."""
    canvas = Canvas(url)
    try:
        with canvas.session:
            yield canvas
    except (exceptions.CanvasException, requests.RequestException, *_MISSHAPEN) as error:
        raise PeerageError(f"{canvas.host} {_explained(error)}") from None


def _explained(error: Exception) -> str:
    match error:
        case exceptions.InvalidAccessToken():
            return f"does not accept the token in {TOKEN}. It may have expired: make a new one in Canvas."
        case exceptions.RateLimitExceeded():
            return "is limiting this token's requests. Stop other programs that use it, and try again later."
        case exceptions.Unauthorized() | exceptions.Forbidden():
            return "does not allow this. Use the token of a teacher who may edit this course's grades and rubrics."
        case exceptions.ResourceDoesNotExist():
            return "cannot find the assignment or its rubric. Check the address, and that the course lists the rubric."
        case exceptions.CanvasException():
            return "could not carry out a request. Try again later."
        case requests.TooManyRedirects():
            return "sends requests elsewhere, where the token may not go. Use the address that your browser ends up at."
        case requests.exceptions.SSLError():
            return "has a certificate that this computer does not trust. Check the address, or set REQUESTS_CA_BUNDLE."
        case requests.ConnectionError() | requests.Timeout() | requests.exceptions.ChunkedEncodingError():
            return "cannot be reached, or stopped answering. Check the address and your connection, and try again."
    return "did not answer as Canvas does. Check the address."
