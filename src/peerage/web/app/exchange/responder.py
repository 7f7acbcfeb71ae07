"""Answer one request with a page or a redirection."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment

from ....course.errors import PeerageError
from ....report import charts
from ....report.overview import checks_chart, common_span
from ....report.pages import environment
from ....store.journal import Conflict
from ..state.graded_course import GradedCourse
from ..state.workspace import Workspace
from .paging import ROWS, Paged
from .wording import for_the_app, why_of

_STYLES, _SCRIPTS = ["staff.css", "app.css"], ["app.js"]
_ALLOW = "connect-src 'self'; form-action 'self'"
_NO_FRAMES = "frame-ancestors 'none'"


class Responder:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.workspace: Workspace = request.app.state.workspace

    def url(self, path: str, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return f"{self.request.scope['root_path']}/{path}{'?' * bool(given)}{given}"

    def go(self, path: str, **query: object) -> Response:
        return RedirectResponse(self.url(path, **query), 303)

    def go_back(self, fields: Mapping[str, str]) -> Response:
        """To the page that the form was on, which is always one of the app's."""
        back = fields.get("back", "")
        return RedirectResponse(back if re.fullmatch(rf"{self.url('')}\w*(\?\S*)?", back) else self.url(""), 303)

    def page(
        self, name: str, graded: GradedCourse | None = None, /, problem: Exception | None = None, **context: Any
    ) -> Response:
        workspace, address = self.workspace, self.request.url
        notices, workspace.notices = workspace.notices, []
        here = f"{address.path}?{address.query}" if self.request.method == "GET" else self.url("")
        context = {"typed": None, "here": here, **context, "url": self.url, "workspace": workspace}
        context |= {"page": name.rpartition("/")[2], "graded": graded, "problem": problem, "notices": notices}
        context["paged"] = lambda table, called, size=ROWS: Paged(table, called, context["here"], size)
        status = 409 if isinstance(problem, Conflict) else 422 if isinstance(problem, PeerageError) else 200
        html = _pages().get_template(f"{name}.html").render(context)
        return HTMLResponse(html, status, {"Content-Security-Policy": _policy()})


Respond = Annotated[Responder, Depends()]


def standalone(html: str) -> Response:
    """A report or a student's page, which states its own policy but for the part that only a header can."""
    return HTMLResponse(html.encode(errors="replace"), headers={"Content-Security-Policy": _NO_FRAMES})


@cache
def _pages() -> Environment:
    pages = environment(__package__.rpartition(".")[0])  # the templates are the whole app's
    pages.globals |= {"styles": _STYLES, "scripts": _SCRIPTS, "allow": _ALLOW, "charts": charts}
    pages.globals |= {"common_span": common_span, "checks_chart": checks_chart}
    pages.filters |= {"for_the_app": for_the_app, "why_held": why_of}
    return pages


@cache
def _policy() -> str:
    """The policy that each page states, and that no other site may frame it, which only a header can say."""
    inline, digest = _pages().globals["inline"], _pages().filters["digest"]
    assert callable(inline)
    styles, scripts = digest(inline("base.css", *_STYLES)), digest(inline(*_SCRIPTS))
    return (
        f"default-src 'none'; style-src {styles}; script-src {scripts}; "
        f"img-src data:; {_ALLOW}; base-uri 'none'; {_NO_FRAMES}"
    )
