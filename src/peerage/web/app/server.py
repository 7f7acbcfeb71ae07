"""Put the app together, and serve it on loopback."""

import webbrowser
from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from threading import Thread

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ...course.errors import PeerageError
from ...course.remedies import Option
from ..limits import SizeLimit
from ..listening import listen
from . import settings, undoing
from .checking import checks
from .exchange import proposals
from .exchange.drafts import Drafts
from .exchange.responder import Responder
from .guard import LOOPBACK, Guard
from .importing import preview
from .releasing import canvas, comments, feedback, gradebook, history
from .results import assignment, overview, search, student
from .setting_up import allocation, class_list, renaming, rules
from .state.workspace import NoCourse, Workspace

UPLOAD_BYTES = 256 * 2**20
_PAGES = (
    *(overview, assignment, student, search, checks, preview, gradebook, canvas, history, feedback, comments),
    *(rules, class_list, allocation, renaming, settings, proposals, undoing),
)


def serve(
    course: str | PathLike[str] = "course",
    *,
    port: int = 0,
    open_browser: bool = True,
    ready: Callable[[str], object] = print,
) -> None:
    """Run the app on a course folder, new or not, until interrupted. `ready` is given its private address.

    Port 0 is any that is free.
    """
    folder = Path(course).absolute()
    if folder.exists() and not folder.is_dir():
        raise PeerageError(f"{course} is a file. Name a course folder, new or not, and drop the file into the app.")
    listener = listen(LOOPBACK, port, f"Choose another, or leave out {Option('port')}.")
    workspace = Workspace(folder)
    with listener, workspace.scratch, suppress(KeyboardInterrupt):
        guard = Guard(create_app(workspace), listener.getsockname()[1])
        ready(guard.url)
        Thread(target=workspace.assignments, daemon=True).start()  # grade while the browser opens
        if open_browser:
            Thread(target=webbrowser.open, args=[guard.invitation()], daemon=True).start()
        server_for(guard).run([listener])


def server_for(guard: Guard) -> uvicorn.Server:
    """A server that logs no requests, since their paths hold the token and students' ids."""
    return uvicorn.Server(uvicorn.Config(guard, log_level="warning", lifespan="off", ws="none", proxy_headers=False))


def create_app(workspace: Workspace, upload_bytes: int = UPLOAD_BYTES) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.workspace = workspace
    app.state.drafts = Drafts()
    for part in _PAGES:
        app.include_router(part.router)
    app.add_middleware(SizeLimit, most_bytes=upload_bytes)
    app.add_exception_handler(NoCourse, lambda request, _: Responder(request).go("import"))
    for kind in (PeerageError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, PeerageError):
        return Responder(request).page("problem", problem=error)
    status = error.status_code if isinstance(error, HTTPException) else 400
    message = error.detail if isinstance(error, HTTPException) and status != 404 else "The app has no such page."
    page = Responder(request).page("problem", problem=PeerageError(message))
    page.status_code = status
    return page
