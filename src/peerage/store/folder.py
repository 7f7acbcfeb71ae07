"""Which of a course folder's files holds what."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..course.errors import PeerageError
from ..course.tables import kind_named
from ..sheets.files import SUFFIXES
from .journal import BACKUPS, recover

IMPORT_NOTES, IMPORTS = "import_notes.csv", "imports.toml"
_SINCE_FORMAT_1 = (IMPORT_NOTES, "released/students.csv", BACKUPS)  # what only Peerage writes
_SINCE_FORMAT_2 = (IMPORTS, "released/history.csv")
_IMPORTED_HEADER = re.compile(rb"\W*assignment\W+grader\W+submission\W+score\b.*\bexcluded\b")  # however it was saved


def bears_format_1(folder: Path) -> bool:
    """Whether the last Peerage to write there wrote format 1, which it did not state."""
    older, newer = (any((folder / name).exists() for name in names) for names in (_SINCE_FORMAT_1, _SINCE_FORMAT_2))
    return not newer and (older or _was_imported(folder))


def _was_imported(folder: Path) -> bool:
    """A first import left nothing of its own but a list of assignments and the reviews' column `excluded`."""
    with suppress(OSError), (folder / "reviews.csv").open("rb") as file:
        return (folder / "assignments.csv").exists() and bool(_IMPORTED_HEADER.match(file.readline()))
    return False


def tables_in(folder: Path) -> dict[str, Path]:
    """The course's tables that a folder holds, by kind. One that is yet to be made holds none."""
    if not folder.is_dir():
        if folder.exists():
            raise PeerageError(f"{folder} is a file. Name a course folder, or a new one.")
        return {}
    recover(folder)
    return tables_among(sorted(folder.iterdir()))


def tables_among(paths: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if (kind := kind_named(path.stem)) and path.suffix.lower() in SUFFIXES:
            if kind in found:
                raise PeerageError(
                    f"{path.parent} has both {found[kind].name} and {path.name}. Keep one of them there."
                )
            found[kind] = path
    return found


def forms_in(folder: Path) -> list[Path]:
    """The spreadsheets that are no table of the course, for where each holds the reviews of one piece of work."""
    files = (path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$")))
    return [path for path in files if path.suffix.lower() in SUFFIXES and not kind_named(path.stem)]
