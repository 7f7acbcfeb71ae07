"""Let one writer at a time change a folder, and make each change whole or not at all, even if its process is killed.

A change is prepared in the folder's `JOURNAL`, which then holds the later files, the earlier ones and a list of both.
While that list exists the change is unfinished, and whoever next reads or writes the folder undoes it.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ..course.errors import PeerageError

BACKUPS = "backups"
LOCK, JOURNAL = ".peerage.lock", ".peerage-journal"
_LIST = "list.json"  # the digest of what each file is to become, or null if it is to go
_PATIENCE = 30  # seconds to wait for another writer

Writer = Callable[[IO[bytes]], object]


class Conflict(PeerageError):
    """Someone else is changing, or has changed, what was to be changed."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer, from reading it to writing it. The same thread may ask again within the block."""
    from filelock import FileLock, Timeout

    with disk_errors(folder):
        new = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.resolve() / LOCK, is_singleton=True)
        try:
            lock.acquire(_PATIENCE)
        except Timeout:
            raise Conflict(f"Another Peerage is writing to {folder}. Try again when it has finished.") from None
    try:
        if lock.lock_counter == 1:
            with disk_errors(folder):
                _undo(folder, follow_links=False)
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # filelock tells a waiting writer that the file has gone; Windows removes it later
                (folder / LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for path in new:
                path.rmdir()


def recover(folder: Path) -> None:
    """Before reading a folder: wait for a change that is under way, or undo one whose process was killed."""
    if os.path.lexists(folder / JOURNAL / _LIST):
        with locked(folder):
            pass


def apply(folder: Path, writers: Mapping[str, Writer | None], last_check: Callable[[], object] = lambda: None) -> None:
    """Write the files, and remove those with no writer. `last_check` may call it off just before they are moved in."""
    journal = folder / JOURNAL
    with locked(folder), disk_errors(folder):
        try:
            journal.mkdir()
            digests = {}
            for number, (name, write) in enumerate(writers.items()):
                if write:
                    _write(journal / f"later-{number}", write, like=folder / name)
                if (folder / name).is_file():
                    _keep(folder / name, journal / f"earlier-{number}")
                digests[name] = _digest(journal / f"later-{number}")
            _write(journal / "list", lambda file: file.write(json.dumps(digests).encode()))
            last_check()
            (journal / "list").replace(journal / _LIST)
            for number, (name, write) in enumerate(writers.items()):
                _move(journal / f"later-{number}" if write else None, folder / name)
            (journal / _LIST).unlink()
        finally:
            _undo(folder, follow_links=True)


def new_backup() -> str:
    """A name, within a course folder, for a folder of copies."""
    return f"{BACKUPS}/{datetime.now():%Y-%m-%d_%H%M%S_%f}"


def copy_of(path: Path, file: IO[bytes]) -> None:
    """A writer that copies a file, and keeps it as private as it was."""
    shutil.copymode(path, file.name)
    with path.open("rb") as original:
        shutil.copyfileobj(original, file)


@contextmanager
def disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PeerageError(
            f"Cannot write to {folder} ({error.strerror or error}). "
            "Check that it is a folder you may write to, that the disk has room and that no program has its files open."
        ) from error


def _undo(folder: Path, follow_links: bool) -> None:
    """Put back what an unfinished change replaced, and clear the journal. Doing so twice does no harm.

    A file that has been edited since stays, and its earlier self goes to the backups. So does one that is linked to a
    place outside the folder, unless the journal is known to be our own.
    """
    journal, backup = folder / JOURNAL, folder / new_backup()
    if (journal / _LIST).exists():
        for number, (name, later) in enumerate(json.loads((journal / _LIST).read_bytes()).items()):
            path, earlier = folder / name, journal / f"earlier-{number}"
            if (now := _digest(path)) == _digest(earlier):
                continue
            if now == later and (follow_links or path.resolve().is_relative_to(folder.resolve())):
                _restore(earlier, path)
            elif earlier.exists():
                _restore(earlier, backup / path.name)
        (journal / _LIST).unlink()
    shutil.rmtree(journal, ignore_errors=True)


def _restore(earlier: Path, target: Path) -> None:
    """The journal keeps its own copy, so that undoing can be killed too."""
    if not earlier.exists():
        return _move(None, target)
    (spare := earlier.with_name("spare")).unlink(missing_ok=True)
    _keep(earlier, spare)
    _move(spare, target)


def _write(path: Path, write: Writer, like: Path | None = None) -> None:
    with path.open("wb") as file:
        if like and like.is_file():
            shutil.copymode(like, path)
        write(file)
        file.flush()
        os.fsync(file.fileno())


def _keep(path: Path, spare: Path) -> None:
    try:
        spare.hardlink_to(path.resolve())
    except OSError:  # not every disk has hard links
        _write(spare, partial(copy_of, path))


def _move(file: Path | None, target: Path) -> None:
    """Replace the target in one step, or with None remove it. A link stays, and leads to the new content."""
    if file is None:
        target.unlink(missing_ok=True)
    elif target.is_symlink():
        with TemporaryDirectory(prefix=".peerage-", dir=target.resolve().parent) as beside:
            _write(Path(beside, "file"), partial(copy_of, file))
            Path(beside, "file").replace(target.resolve())
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
