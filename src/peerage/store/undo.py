"""The changes to a course that can be undone and redone, kept in a hidden folder within it.

Each is an archive of the files to put back, and is written in one transaction with the change itself.
"""

import hashlib
import io
import secrets
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import msgspec

from .config import FILE
from .journal import Conflict, disk_errors
from .transaction import Files, Transaction, read_files
from .upgrade import upgraded

HIDDEN = ".peerage-app"
MOST_CHANGES, MOST_BYTES = 1000, 2**28  # the latest change is kept, whatever its size
_INDEX = f"{HIDDEN}/undo.json"
_PART = r"(?!\.|\w:)[^/\\\x00]+"
_Name = Annotated[str, msgspec.Meta(pattern=rf"\A{_PART}(/{_PART})*\Z")]  # of a file within the course


class Outdated(Conflict):
    """The change can never be taken back."""


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    description: str
    warning: str = ""  # what undoing it cannot take back
    work: tuple[str, str] | None = None  # the assignment and submission that it marked
    key: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]*\Z")] = ""
    replaces: list[_Name] = []
    expects: dict[_Name, str | None] = {}  # the digest of each file that must still be as the change left it
    size: int = 0

    @property
    def archive(self) -> str:
        return f"{HIDDEN}/{self.key}.zip"


@dataclass(frozen=True)
class UndoHistory:
    """Only the holder of the folder's lock may commit its transactions. The latest change is last in each list."""

    folder: Path
    done: list[Change]
    undone: list[Change]

    @classmethod
    def of(cls, folder: Path) -> "UndoHistory":
        """A history that is missing or damaged is empty."""
        with suppress(OSError, msgspec.DecodeError):
            index = (folder / _INDEX).read_bytes()
            return cls(folder, *msgspec.json.decode(index, type=tuple[list[Change], list[Change]]))
        return cls(folder, [], [])

    def recording(self, made: Transaction, change: Change, watched: Files) -> Transaction:
        """The history's own part of a change. It can be undone while its files and the `watched` stay as they are."""
        change, archive = _packed(change, made, {name: _digest(content) for name, content in watched.items()})
        latest_first = [change, *reversed(self.done)][:MOST_CHANGES]
        fitting = sum(total <= MOST_BYTES for total in accumulate(each.size for each in latest_first))
        return self._becoming(latest_first[: fitting or 1][::-1], [], archive)

    def step(self, redo: bool) -> tuple[Transaction, Transaction]:
        """What undoes or redoes the latest change: the course's part, and the history's own."""
        *rest, change = self.undone if redo else self.done
        now = read_files(self.folder, change.expects)
        for name, content in now.items():
            if _digest(content) != change.expects[name]:
                raise Outdated(f"{name} has since been changed elsewhere.")
        try:
            with zipfile.ZipFile(self.folder / change.archive) as kept:
                files = {name: kept.read(name) if name in kept.namelist() else None for name in change.replaces}
        except (FileNotFoundError, zipfile.BadZipFile, zlib.error):
            raise Outdated("the copy of the earlier files is missing or damaged.") from None
        made = Transaction(self.folder, now, files)
        opposite, archive = _packed(change, made, change.expects)
        lists = ([*self.done, opposite], rest) if redo else (rest, [*self.undone, opposite])
        return made, self._becoming(*lists, archive)

    def forgetting(self, redo: bool) -> Transaction:
        """Drop the latest change, so that those before it can be reached."""
        return self._becoming(*((self.done, self.undone[:-1]) if redo else (self.done[:-1], self.undone)), {})

    def _becoming(self, done: list[Change], undone: list[Change], archive: Files) -> Transaction:
        present = {f"{HIDDEN}/{path.name}" for path in (self.folder / HIDDEN).glob("*.zip")}  # a lost index's too
        dropped = present - {each.archive for each in done + undone}
        written = {**dict.fromkeys(dropped), **archive, _INDEX: msgspec.json.encode((done, undone))}
        return among_hidden(self.folder, written)


def among_hidden(folder: Path, written: Files) -> Transaction:
    """Write files of the hidden folder, which is its owner's alone since it holds copies of private ones."""
    with disk_errors(folder):
        (folder / HIDDEN).mkdir(0o700, exist_ok=True)
    return Transaction(folder, read_files(folder, written), written, upgrades=False)


def _packed(change: Change, made: Transaction, watched: dict[str, str | None]) -> tuple[Change, Files]:
    """The change under a new key, and the archive that takes back what was `made`. An upgrade is never taken back."""
    if FILE in made.changes:
        made = replace(made.upgrading(), read={**made.read, FILE: upgraded(made.folder, made.read.get(FILE))})
    changes = made.changes
    content = _zipped((name, earlier) for name in changes if (earlier := made.read.get(name)) is not None)
    expects = watched | {name: _digest(later) for name, later in changes.items()}
    change = msgspec.structs.replace(
        change, key=secrets.token_hex(8), replaces=list(changes), expects=expects, size=len(content)
    )
    return change, {change.archive: content}


def _zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, each in files:
            archive.writestr(name, each)
    return content.getvalue()


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()[:32]
