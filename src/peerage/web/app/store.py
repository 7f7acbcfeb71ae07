"""Change a course folder whole or not at all, and only if nobody else has changed it meanwhile."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from filelock import FileLock, Timeout

from ...api.import_course import NOTES_FILE
from ...course.errors import PeerageError
from ...formats import Sources, config, write_files
from ...formats.merging_files import BACKUPS, stored_tables

LOCK = ".peerage.lock"
PENDING = ".peerage-pending"  # the files of a change that has been decided, until all are in place
_GONE = ".gone"  # ends the name of an empty file in it, which stands for a file to remove
_PATIENCE = 30  # seconds to wait for another writer

Files = Mapping[str, bytes]


class Conflict(PeerageError):
    """What was to be changed is no longer as the user saw it."""


@dataclass
class Draft:
    """A copy of the course to work on, and what it held `before` and `after`."""

    folder: Path
    before: Files = field(repr=False)
    after: Files = field(default_factory=dict, repr=False)
    backup: Path | None = None

    @property
    def changes(self) -> dict[str, tuple[bytes | None, bytes | None]]:
        """Each file that differs, with its earlier and its later content."""
        pairs = {name: (self.before.get(name), self.after.get(name)) for name in sorted({*self.before, *self.after})}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def snapshot(folder: Path) -> Files:
    """Every file that the grades depend on, or that an import writes."""
    paths = [*stored_tables(folder).values(), folder / config.FILE, folder / NOTES_FILE]
    if config.read_config(folder).layout == "file-name":
        paths += Sources.find(folder).paths
    with _on_disk(folder):
        return {path.name: path.read_bytes() for path in paths if path.is_file()}


@contextmanager
def rehearsing(folder: Path) -> Iterator[Draft]:
    """A draft that is thrown away."""
    with TemporaryDirectory(prefix="peerage-") as place:
        draft = Draft(Path(place), snapshot(folder))
        for name, content in draft.before.items():
            (draft.folder / name).write_bytes(content)
        yield draft
        draft.after = snapshot(draft.folder)


@contextmanager
def changing(folder: Path, keep_backup: bool = False) -> Iterator[Draft]:
    """A draft whose changes are moved into the course, unless the block fails."""
    with locked(folder):
        with rehearsing(folder) as draft:
            yield draft
        with _on_disk(folder):
            _commit(folder, draft, keep_backup)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. A change that a killed process left half made is completed first."""
    lock = FileLock(folder / LOCK, timeout=_PATIENCE)
    with _on_disk(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        with _on_disk(folder):
            _complete(folder)
        yield
    finally:
        lock.release()


def recover(folder: Path) -> None:
    if (folder / PENDING).exists():
        with locked(folder):
            pass


def _commit(folder: Path, draft: Draft, keep_backup: bool) -> None:
    changes = {name: after for name, (_, after) in draft.changes.items()}
    for name in changes:
        if marker := next((each for each in (f"~${name}", f".~lock.{name}#") if (folder / each).exists()), None):
            raise Conflict(
                f"{name} is open in a spreadsheet, which would overwrite this change. Close it and try again. "
                f"If it is not open, delete the hidden file {marker}."
            )
    if not changes:
        return
    with TemporaryDirectory(prefix=".peerage-", dir=folder) as staging:
        ready = Path(staging, "ready")
        writers = {
            name + _GONE * (content is None): partial(_put, content or b"", folder / name)
            for name, content in changes.items()
        }
        write_files(ready, writers)
        if snapshot(folder) != draft.before:
            raise Conflict("The course's files changed while this was being saved, so it was not. Try again.")
        if len(changes) == 1 and None not in changes.values() and not keep_backup:
            return _move_in(next(ready.iterdir()), folder)
        ready.rename(folder / PENDING)
    draft.backup = _complete(folder)


def _complete(folder: Path) -> Path | None:
    """Move the pending files in, after copying those that they replace to a backup folder, which is returned."""
    pending, backup = folder / PENDING, folder / BACKUPS / datetime.now().strftime("%Y-%m-%d_%H%M%S_%f")
    if not pending.is_dir():
        return None
    # Files are removed last and the reviews, which make a course, come next to last.
    files = sorted(pending.iterdir(), key=lambda file: (file.suffix == _GONE, file.stem == "reviews"))
    earlier = [path for file in files if (path := folder / file.name.removesuffix(_GONE)).is_file()]
    if earlier:
        write_files(backup, {path.name: partial(_put, path.read_bytes(), path) for path in earlier})
    for file in files:
        if file.suffix == _GONE:
            (folder / file.stem).unlink(missing_ok=True)
            file.unlink()
        else:
            _move_in(file, folder)
    pending.rmdir()
    return backup if earlier else None


def _move_in(file: Path, folder: Path) -> None:
    target = folder / file.name
    if target.is_symlink():
        real = target.resolve()
        write_files(real.parent, {real.name: partial(_put, file.read_bytes(), real)})
        file.unlink()
    else:
        file.replace(target)


def _put(content: bytes, like: Path, file: IO[bytes]) -> None:
    """Write a file that is as private as the one that it stands for."""
    file.write(content)
    if like.exists():
        shutil.copymode(like, os.fspath(file.name))


@contextmanager
def _on_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise Conflict(f"Another Peerage is writing to {folder}. Try again when it has finished.") from None
    except OSError as error:
        raise PeerageError(
            f"Cannot use {folder} ({error.strerror or error}). Check that you may write to it, that the disk has room "
            "and that no program has its files open."
        ) from error
