"""Read courses from platforms: from their exports, and from their sites.

A platform's package only recognises what is its own. The module that reads it is imported once there is work for it.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from ..course.tables import Remarks, Table
from ..sheets.files import read_grid
from . import canvas, edx, expertiza, moodle

SignIn = Callable[[str], tuple[str, str]]  # from the name of a site to a user name and password there
Progress = Callable[[str, int, int], None]
_SPREADSHEETS: dict[Callable[[list[list[str]]], object], str] = {
    edx.is_report: ".edx.report",
    expertiza.is_details: ".expertiza.details",
    canvas.script_header: ".canvas.files",
}


def read_export(
    path: Path, head: list[list[str]], remarks: Remarks, cells: pl.DataFrame | None = None
) -> dict[str, Table] | None:
    """The tables in a platform's export, with rows numbered as they are there, or None if the file is no platform's.

    `head` holds the first rows of a spreadsheet, and is empty for other files. Its `cells` save reading it again.
    """
    if moodle.is_backup(path) and not head:
        return import_module(".moodle.backup", __name__).read(path, remarks)
    if path.suffix.lower() == ".json":
        return import_module(".expertiza.request", __name__).read(path, remarks)
    for is_its, reader in _SPREADSHEETS.items():
        if is_its(head):
            return import_module(reader, __name__).read(path, remarks, read_grid(path) if cells is None else cells)
    return None


def fetch(
    url: str,
    remarks: Remarks,
    sign_in: SignIn | None = None,
    progress: Progress = lambda *_: None,
    token: str | None = None,
) -> dict[str, Table]:
    """The tables of the assignment at `url`. A `token`, even an empty one, takes the place of the environment's.

    Without any, Moodle is reached by `sign_in`.
    """
    if canvas.is_assignment_url(url):
        return import_module(".canvas.api", __name__).fetch(url, remarks, token)
    if moodle.is_workshop_url(url):
        return import_module(".moodle.service", __name__).fetch(url, remarks, sign_in, progress, token)
    raise PeerageError(
        "That address is of neither a Canvas assignment (.../courses/12/assignments/345) nor a Moodle workshop "
        "(.../mod/workshop/view.php?id=67). Open it in your browser and copy the address, or import a downloaded file."
    )
