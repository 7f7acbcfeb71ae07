"""What the app knows while it runs: the folder's latest grades, and what can be undone. None of it is a store."""

import hashlib
import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock

from ...api.grade import grade
from ...course.errors import PeerageError
from ...store import config
from ...store.edits import read_tables
from ...store.journal import Conflict, locked
from ...store.merging.files import stored_tables
from . import store
from .graded import Graded

_UNDO_BYTES = 2**28


class NoCourse(Exception):
    """The folder holds no reviews yet."""


@dataclass(frozen=True)
class Change:
    description: str
    files: dict[str, tuple[bytes | None, bytes | None]] = field(repr=False)  # before and after
    key: str = field(default_factory=secrets.token_hex)

    @property
    def size(self) -> int:
        return sum(len(content or b"") for pair in self.files.values() for content in pair)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.changes: deque[Change] = deque()
        self.notices: list[str] = []  # for the next page to show
        self.skipped: list[tuple[str, str]] = []  # checks put off, by assignment and submission
        self.marked: list[dict[str, object]] = []  # each newly marked submission's row of grades, as it was before
        self.first_error: float | None = None  # expected before the first of those marks
        self.scratch = TemporaryDirectory(prefix="peerage-")  # uploads and downloads
        self._turn = RLock()
        self._graded: Graded | None = None

    def version(self) -> str:
        """Differs whenever the course's files do."""
        return _version(store.snapshot(self.folder))

    def graded(self) -> Graded:
        """The folder as it is now, graded as the command line grades it."""
        with self._turn:
            version = self.version()
            if not self._graded or self._graded.version != version:
                if "reviews" not in stored_tables(self.folder) and not config.read_config(self.folder).layout:
                    raise NoCourse
                with store.rehearsing(self.folder) as copy:  # which no spreadsheet saves over while it is read
                    self._graded = _graded(copy.folder)
            return self._graded

    def assignments(self) -> list[str]:
        """Their names, or none while the folder cannot be graded."""
        try:
            return self.graded().result.course.assignments.name.to_list()
        except (NoCourse, PeerageError):
            return []

    @contextmanager
    def changing(self, description: str, keep_backup: bool = False) -> Iterator[Path]:
        """A copy of the course to change. If it can still be graded then, it replaces the course."""
        with self._turn:
            with store.changing(self.folder, keep_backup) as draft:
                yield draft.folder
                graded = _graded(draft.folder)
            self._graded = graded
            if replaced := [name for name, (_, after) in draft.changes.items() if after is None]:
                self.notices.append(f"{', '.join(replaced)} became plain CSV, which Peerage can edit.")
            if draft.backup:
                self.notices.append(f"The files as they were are in {draft.backup.relative_to(self.folder)}.")
            if draft.changes:
                self.changes.append(Change(description, draft.changes))
            while len(self.changes) > 1 and sum(change.size for change in self.changes) > _UNDO_BYTES:
                self.changes.popleft()

    def undo(self, key: str) -> None:
        """Put back the very bytes that the latest change replaced."""
        with self._turn:
            if not self.changes or self.changes[-1].key != key:
                raise Conflict("Nothing was undone: another tab has made or undone a change since.")
            change = self.changes[-1]
            with store.changing(self.folder) as draft:
                for name, (before, after) in change.files.items():
                    if draft.before.get(name) != after:
                        self.changes.pop()
                        raise Conflict(f"Nothing was undone: {name} has since been changed elsewhere.")
                    if before is None:
                        (draft.folder / name).unlink()
                    else:
                        (draft.folder / name).write_bytes(before)
            self.changes.pop()
            self.notices.append(f"Undone: {change.description}")

    @contextmanager
    def releasing(self, version: str) -> Iterator[None]:
        """Give out the grades of the `version` that the user saw. What led to them can no longer be undone."""
        with self._turn, locked(self.folder):
            if self.version() != version:
                raise Conflict("The course has changed since you saw these grades. Look at them again.")
            yield
            self.changes.clear()

    def new_shelf(self) -> Path:
        """A temporary folder, whose name a page can hold."""
        shelf = Path(self.scratch.name, secrets.token_hex())
        shelf.mkdir()
        return shelf

    def shelf(self, name: str) -> Path:
        for shelf in Path(self.scratch.name).iterdir():
            if shelf.name == name:
                return shelf
        raise PeerageError("That file is no longer here. Start again.")


def _graded(copy: Path) -> Graded:
    return Graded(_version(store.snapshot(copy)), grade(copy), read_tables(copy))


def _version(files: store.Files) -> str:
    digests = sorted((name, hashlib.sha256(content).digest()) for name, content in files.items())
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:32]
