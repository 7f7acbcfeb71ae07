"""Readers for course platforms' exports.

Each module in `READERS` has two functions:

- `recognises(path, head) -> bool`, where `head` holds the first rows of a spreadsheet, and is empty for other files;
- `read(path, remarks) -> dict[str, Table]`, the course's tables, with each row numbered as in the export.
"""

from importlib import import_module
from pathlib import Path

from ..course.errors import PeerageError
from ..course.tables import Remarks, Table

READERS: tuple[str, ...] = (
    "moodle",
    "edx",
    "expertiza",
    "canvas.files",
)


def read_export(path: Path, head: list[list[str]], remarks: Remarks) -> dict[str, Table] | None:
    """The tables in a platform's export, or None if the file is no platform's."""
    for name in READERS:
        reader = import_module(f".{name}", __name__)
        if reader.recognises(path, head):
            return reader.read(path, remarks)
    return None


def fetch(url: str, remarks: Remarks) -> dict[str, Table]:
    for name in ("canvas.api", "moodle"):
        platform = import_module(f".{name}", __name__)
        if platform.recognises_url(url):
            return platform.fetch(url, remarks)
    raise PeerageError(
        "That address is of neither a Canvas assignment (.../courses/12/assignments/345) nor a Moodle workshop "
        "(.../mod/workshop/view.php?id=67). Open it in your browser and copy the address, or import a downloaded file."
    )
