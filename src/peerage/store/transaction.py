"""The one way in which a course's own files change: whole, and only if they are still as they were read."""

import shutil
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from . import journal
from .config import FILE
from .journal import Conflict, Writer
from .upgrade import upgraded

Files = Mapping[str, bytes | None]  # by name within a folder; None for one that is not there
_OTHERS = stat.S_IRWXG | stat.S_IRWXO  # what anyone but its owner may do with a file


def read_files(folder: Path, names: Iterable[str]) -> Files:
    with journal.disk_errors(folder):
        return {name: (folder / name).read_bytes() if (folder / name).is_file() else None for name in names}


@dataclass(frozen=True)
class Transaction:
    folder: Path
    read: Files  # what the change rests on. A file that is to be written and is not here must not exist yet
    written: Files
    upgrades: bool = True  # whether it changes the course itself, which is then in today's format

    @property
    def changes(self) -> Files:
        return {name: content for name, content in self.written.items() if content != self.read.get(name)}

    def commit(self, backup: bool = False, along: "Transaction | None" = None) -> Path | None:
        """Make the change. With `backup`, return the folder that holds copies of the files it replaced, if any.

        What goes `along` with it is written in the same step, unchecked and with no backup.
        """
        folder, changes, whole = self.folder, self.changes, self.upgrading()
        for name in changes:
            if lock := next((each for each in (f"~${name}", f".~lock.{name}#") if (folder / each).exists()), None):
                raise Conflict(
                    f"{name} is open in a spreadsheet, which would overwrite this change. Close it and try again. "
                    f"If it is not open, delete the hidden file {lock}."
                )
        place, replaced = journal.new_backup(), [name for name in changes if backup and self.read.get(name) is not None]
        copies = {f"{place}/{name}": partial(journal.copy_of, folder / name) for name in replaced}
        writers = {name: part._writer(name) for part in (whole, along) if part for name in part.changes}
        journal.apply(folder, copies | writers, whole._refuse_if_changed)
        return folder / place if replaced else None

    def upgrading(self) -> "Transaction":
        """The same change, along with the one to `peerage.toml` that states the format and so needs no backup."""
        if not (self.upgrades and self.changes):
            return self
        read = self.read if FILE in self.written else {**read_files(self.folder, [FILE]), **self.read}
        written = {**self.written, FILE: upgraded(self.folder, {**read, **self.written}[FILE])}
        return Transaction(self.folder, read, written, upgrades=False)

    def outdated(self) -> str | None:
        """A file that is no longer as it was read, if there is one."""
        now = read_files(self.folder, sorted({*self.read, *self.written}))
        return next((name for name, content in now.items() if content != self.read.get(name)), None)

    def reversed(self) -> "Transaction":
        """The transaction that puts back the very bytes which this one replaced."""
        changes = self.changes
        return Transaction(self.folder, changes, {name: self.read.get(name) for name in changes}, upgrades=False)

    def _writer(self, name: str) -> Writer | None:
        """A new file is as private as the most private of those that it succeeds."""
        if (content := self.written[name]) is None:
            return None
        removed = [self.folder / other for other, now in self.changes.items() if now is None]
        moved = [self.folder / other for other in self.changes if self.read.get(other) == content]

        def write(file: IO[bytes]) -> None:
            if earlier := moved or (removed if self.read.get(name) is None else []):
                shutil.copymode(min(earlier, key=lambda path: path.stat().st_mode & _OTHERS), file.name)
            file.write(content)

        return write

    def _refuse_if_changed(self) -> None:
        if name := self.outdated():
            raise Conflict(f"{name} was changed meanwhile, so nothing was written. Look at it, and try again.")
