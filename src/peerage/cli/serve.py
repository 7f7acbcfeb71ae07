"""`peerage serve`."""

import gc
import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import peerage

from ..course.errors import PeerageError
from .terminal import say

_API_PORT = 8000
_NEW_OBJECTS = 700  # between searches for garbage, as is usual: until one, a rendered page keeps its graded course


def serve(
    course: Annotated[
        Path | None, Argument(metavar="[COURSE]", help="The course folder, new or not.", show_default="course")
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="The port.", show_default=f"any that is free; {_API_PORT} for --api")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in your browser.")] = True,
    api: Annotated[bool, Option("--api", help="Serve the stateless HTTP API, with no course, instead.")] = False,
    host: Annotated[str | None, Option(metavar="ADDRESS", help="Where --api listens.", show_default="loopback")] = None,
) -> None:
    """Import, check and export grades in your browser."""
    gc.set_threshold(_NEW_OBJECTS)
    if api:
        if course:
            raise PeerageError("--api has no access to any course folder. Leave out the folder, or --api.")
        return peerage.serve_api(host or "127.0.0.1", _API_PORT if port is None else port)
    if host:
        raise PeerageError("The app holds students' grades, so it listens only on this computer. --host is for --api.")
    folder = course or Path("." if any(Path().glob("[Rr]eviews.*")) else "course")

    def ready(url: str) -> None:
        for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():  # stop as on Ctrl-C, which removes the uploads
            signal.signal(getattr(signal, name), signal.default_int_handler)
        say(f"Peerage is serving {folder.absolute()} at this private address. Press Ctrl-C to stop.")
        print(url, flush=True)

    peerage.serve(folder, port=port or 0, open_browser=browser, ready=ready)
