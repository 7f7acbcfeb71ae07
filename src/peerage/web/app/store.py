"""Change a copy of a course folder, and move the changes in only if nobody else has changed it meanwhile."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...api.import_course import NOTES_FILE
from ...store import Sources, config
from ...store.journal import Conflict, disk_errors, locked
from ...store.merging.files import scratch, stored_tables
from ...store.writing import change_course

Files = Mapping[str, bytes]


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
    with disk_errors(folder):
        return {path.name: path.read_bytes() for path in paths if path.is_file()}


@contextmanager
def rehearsing(folder: Path) -> Iterator[Draft]:
    """A draft that is thrown away."""
    with scratch() as place:
        draft = Draft(place, snapshot(folder))
        for name, content in draft.before.items():
            (draft.folder / name).write_bytes(content)
        yield draft
        draft.after = snapshot(draft.folder)


@contextmanager
def changing(folder: Path, keep_backup: bool = False) -> Iterator[Draft]:
    """A draft whose changes are moved into the course, unless the block fails."""

    def refuse_if_changed() -> None:
        if snapshot(folder) != draft.before:
            raise Conflict("The course's files changed while this was being saved, so it was not. Try again.")

    with locked(folder):
        with rehearsing(folder) as draft:
            yield draft
        if files := {name: after for name, (_, after) in draft.changes.items()}:
            backup = keep_backup or len(files) > 1 or None in files.values()
            draft.backup = change_course(folder, files, backup, refuse_if_changed)
