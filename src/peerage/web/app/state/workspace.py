"""What the app knows while it runs, and the one way in which it changes the course."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock

import msgspec

from ....course.errors import PeerageError
from ....course.identity import SUBMISSION
from ....gradebook.assignments import Revision
from ....gradebook.record import DETAILS, record_in
from ....store.config import FILE
from ....store.journal import Conflict, locked
from ....store.snapshot import Snapshot
from ....store.transaction import Files, Transaction, read_files
from ....store.undo import HIDDEN, Change, Outdated, UndoHistory, among_hidden
from .graded_course import GradedCourse, Submission
from .regrading import Regrader, Standing

_MARKERS = f"{HIDDEN}/markers.json"  # by home folder, since several people may share a course
_NOT_RECALLED = "Files that were already downloaded, and grades that were posted, are not recalled."


class NoCourse(Exception):
    """The folder holds no reviews yet."""


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notices: list[str] = []  # for the next page to show
        self.skipped: list[tuple[str, str]] = []  # checks put off, by assignment and submission
        self.marked: list[dict[str, object]] = []  # each newly marked submission's row of grades, as it was before
        self.first_error: float | None = None  # expected before the first of those marks
        self.scratch = TemporaryDirectory(prefix="peerage-")  # uploads and downloads
        self._turn = RLock()
        self._regrader = Regrader()

    def snapshot(self) -> Snapshot:
        return Snapshot.of(self.folder)

    def as_seen(self, version: object) -> Snapshot:
        """The folder, provided that it is still the `version` that a page showed."""
        if (snapshot := self.snapshot()).version != version:
            raise Conflict("Nothing was done: the course has changed since the page was shown. Look at it again.")
        return snapshot

    def graded(self) -> GradedCourse:
        """The folder as it is now, graded as the command line grades it."""
        with self._turn:
            snapshot = self.snapshot()
            if not snapshot.has_reviews:
                raise NoCourse
            return self._regrader.graded(snapshot)

    def trying(self, later: Snapshot) -> GradedCourse:
        """A course that is not saved yet. Saving it next will not grade it again."""
        return self._regrader.graded(later)

    def carry_over(self, graded: GradedCourse, later: Snapshot) -> None:
        """Spare the grading of `later`, which differs in nothing that grades rest on, unless other things are noted."""
        was, now = graded.result.course, later.loaded.course
        if now.notes.equals(was.notes) and now.messages == was.messages:
            self._regrader.keep(GradedCourse(later, replace(graded.result, loaded=later.loaded)))

    def standing(self) -> Standing:
        """For Check, which need not wait for the latest marks to be graded."""
        with self._turn:
            return self._regrader.standing(self.snapshot()) or Standing(self.graded())

    def assignments(self) -> list[str]:
        """Their names, or none while the folder cannot be graded."""
        try:
            return self.graded().result.course.assignments.name.to_list()
        except (NoCourse, PeerageError):
            return []

    def subjects(self) -> set[object]:
        """The work and the people that a page can be about."""
        try:
            result = self.graded().result
        except (NoCourse, PeerageError):
            return set()
        return {*result.course.assignments.name, *result.grades.select(SUBMISSION).iter_rows(), *result.course.people}

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Be the only one who changes the course, from looking at it to saving it."""
        with self._turn, locked(self.folder):
            yield

    @contextmanager
    def marking(self) -> Iterator[None]:
        """A turn in which a mark is saved. Marks whose regrading was deferred are graded after it."""
        with self._regrader.giving_way(), self.turn():
            yield

    def save(self, earlier: Snapshot, later: Snapshot, description: str, keep_backup: bool = False) -> None:
        """Put the `later` course in place of the `earlier`, if it can still be graded."""
        if later.has_reviews:
            self.trying(later)
        self._replace(earlier, later, Change(description), keep_backup)
        self.first_error = None  # the error no longer differs by the marks alone

    def save_mark(self, work: Submission, later: Snapshot, description: str, deferred: bool) -> None:
        """Likewise. For a mark that cannot make the course ungradable, the regrading may be `deferred`."""
        earlier, key = work.graded.snapshot, (work.work.assignment, work.work.submission)
        if not deferred:
            self.trying(Snapshot(later.folder, later.files))
        self._replace(earlier, later, Change(description, work=key))
        if deferred:
            stated = {name: content for name, content in read_files(self.folder, [FILE]).items() if content}
            self._regrader.follow(earlier, replace(later, files={**later.files, **stated}), key)  # with its format

    def revise(self, revision: Revision) -> None:
        """Rename or remove an assignment, after which the course may be empty."""
        if backup := self._commit(revision.transaction, Change(revision.description), backup=True):
            self.notices.append(
                f"{revision.description} The files as they were are in {backup.relative_to(self.folder)}."
            )
        self.first_error = None

    @contextmanager
    def releasing(self, version: str, description: str) -> Iterator[None]:
        """Give out the grades of the `version` that the user saw. What the block records can be undone."""
        with self.turn():
            self.as_seen(version)
            before = self._with_record()
            try:
                yield
            finally:
                made = Transaction(self.folder, before, {**dict.fromkeys(before), **self._with_record()})
                if made.changes:
                    self.history.recording(made, Change(description, _NOT_RECALLED), record_in(self.folder)).commit()

    @property
    def history(self) -> UndoHistory:
        return UndoHistory.of(self.folder)

    def take_back(self, key: str, redo: bool = False) -> Change:
        """Undo the latest change, or redo the latest that was undone."""
        verb = "redone" if redo else "undone"
        with self.turn():
            history = self.history
            changes = history.undone if redo else history.done
            if not changes or changes[-1].key != key:
                raise Conflict(f"Nothing was {verb}: another tab has made or undone a change since.")
            try:
                made, kept = history.step(redo)
                self._refuse_to_spoil(made)
            except Outdated as error:
                history.forgetting(redo).commit()
                raise Conflict(f"Nothing was {verb}: {error} That change is no longer offered.") from None
            keep_backup = len(made.changes) > 1 and not redo  # the next change ends the chance to redo
            made.commit(keep_backup, along=kept)
        change = changes[-1]
        self.notices.append(f"{verb.capitalize()}: {change.description} {change.warning * (not redo)}".strip())
        return change

    @property
    def marker(self) -> str | None:
        """The name that this user marks under, which may be blank. None until they have been asked."""
        return self._markers().get(str(Path.home()))

    def remember_marker(self, name: str) -> None:
        if name != self.marker:
            markers = self._markers() | {str(Path.home()): name}
            among_hidden(self.folder, {_MARKERS: msgspec.json.encode(markers)}).commit()

    def new_temp_folder(self) -> Path:
        """One for a page's uploads or downloads, whose name the page can hold."""
        folder = Path(self.scratch.name, secrets.token_hex())
        folder.mkdir()
        return folder

    def temp_folder(self, name: str) -> Path:
        return _among(Path(self.scratch.name).iterdir(), name)

    def temp_file(self, folder: str, name: str) -> Path:
        return _among(filter(Path.is_file, self.temp_folder(folder).iterdir()), name)

    def _replace(self, earlier: Snapshot, later: Snapshot, change: Change, keep_backup: bool = False) -> None:
        transaction = earlier.leading_to(later)
        replaced = [name for kind, name in earlier.names.items() if later.names.get(kind, name) != name]
        backup = self._commit(transaction, change, backup=keep_backup or len(transaction.changes) > 1)
        if replaced:
            self.notices.append(f"{', '.join(replaced)} became plain CSV, which Peerage can edit.")
        if backup:
            self.notices.append(f"The files as they were are in {backup.relative_to(self.folder)}.")

    def _commit(self, made: Transaction, change: Change, backup: bool) -> Path | None:
        """A release that is made elsewhere afterwards ends the chance to undo it."""
        with self.turn():
            kept = self.history.recording(made, change, record_in(self.folder)) if made.changes else None
            return made.commit(backup, along=kept)

    def _refuse_to_spoil(self, made: Transaction) -> None:
        """Other files may have come to rest on the change, as a mark typed in a spreadsheet does on a scale."""
        if not self.assignments():
            return
        later = self.snapshot().with_files({name: to for name, to in made.changes.items() if "/" not in name})
        try:
            if later.has_reviews:
                self.trying(later)
        except PeerageError as error:
            raise Conflict(f"Nothing was changed, since the course could then not be graded. {error}") from None

    def _with_record(self) -> Files:
        """The course's tables, and all that is on record about its releases."""
        details = (path.relative_to(self.folder).as_posix() for path in (self.folder / DETAILS).rglob("[!.]*"))
        return {**self.snapshot().with_files({FILE: None}).files, **read_files(self.folder, details)}

    def _markers(self) -> dict[str, str]:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((self.folder / _MARKERS).read_bytes(), type=dict[str, str])
        return {}


def _among(paths: Iterable[Path], name: str) -> Path:
    """A name from an address is only ever compared, so that it cannot lead elsewhere."""
    for path in paths:
        if path.name == name:
            return path
    raise PeerageError("That file is no longer here. Start again.")
