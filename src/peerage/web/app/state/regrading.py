"""Keep a course's grades, and bring them up to date in the background after a mark."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock, Timer

from ....course.errors import PeerageError
from ....grading.run import grade_loaded
from ....methods.base import Progress, silent
from ....store.snapshot import Snapshot
from .graded_course import GradedCourse

PAUSE = 0.4  # seconds from a mark to regrading, so that the next page has the processor to itself
_KEPT = 2  # graded courses: the folder's, and one that was previewed or that Undo leads back to


class _Overtaken(BaseException):
    """Another mark has come, so these grades would be out of date. No method may take it for its own failure."""


@dataclass(frozen=True)
class Standing:
    """The course's files as they are, with grades that do not yet reflect the marks on the `unseen` work."""

    graded: GradedCourse
    unseen: frozenset[tuple[str, str]] = frozenset()


class Regrader:
    def __init__(self) -> None:
        self._kept: list[GradedCourse] = []  # the one that was last asked for is first
        self._marked: Snapshot | None = None  # the course as the latest mark left it, until that is graded
        self._marks: list[tuple[str, tuple[str, str]]] = []  # that led there: the version before each, and its work
        self._due: object = None  # stands for the one regrading that is still wanted
        self._grading = RLock()

    def graded(self, snapshot: Snapshot, progress: Progress = silent) -> GradedCourse:
        with self._grading:
            graded = self._find(snapshot) or GradedCourse(snapshot, grade_loaded(snapshot.loaded, progress=progress))
            self.keep(graded)
            if snapshot == self._marked:
                self._marked = None
            return graded

    def keep(self, graded: GradedCourse) -> None:
        with self._grading:
            self._kept = [graded, *(each for each in self._kept if each is not graded)][:_KEPT]

    def standing(self, snapshot: Snapshot) -> Standing | None:
        """Without waiting, if nothing but routine marks lies between some kept grades and this snapshot."""
        if graded := self._find(snapshot):
            return Standing(graded)
        marked, kept = self._marked, {each.snapshot.version: each for each in self._kept}
        since = max((at for at, (version, _) in enumerate(self._marks) if version in kept), default=None)
        if marked is None or marked != snapshot or since is None:
            return None
        unseen = frozenset(work for _, work in self._marks[since:])
        return Standing(kept[self._marks[since][0]].with_files_of(marked), unseen)

    def follow(self, earlier: Snapshot, later: Snapshot, work: tuple[str, str]) -> None:
        """This work has been marked."""
        self._marks = [*self._marks * (self._marked == earlier), (earlier.version, work)]
        self._marked = later

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Have any regrading stop at its next step, so as not to slow the block down, and start again soon after."""
        self._due = None
        try:
            yield
        finally:
            if self._marked:
                self._due = due = object()
                timer = Timer(PAUSE, self._catch_up, [self._marked, due])
                timer.daemon = True
                timer.start()

    def _find(self, snapshot: Snapshot) -> GradedCourse | None:
        return next((each for each in self._kept if each.snapshot == snapshot), None)

    def _catch_up(self, marked: Snapshot, due: object) -> None:
        def stop_if_overtaken(*_: object) -> None:
            if self._due is not due:
                raise _Overtaken

        snapshot = Snapshot(marked.folder, marked.files)  # read whole, as the command line would
        try:
            for stage in ("as_written", "tables", "course"):
                stop_if_overtaken()
                getattr(snapshot.read, stage)
            stop_if_overtaken()
            graded = self.graded(snapshot, stop_if_overtaken)
            graded.grades, graded.snapshot.tables  # noqa: B018  # what the next mark looks up
        except _Overtaken:
            pass
        except PeerageError:
            self._marked = None  # the next page grades for itself, and shows the problem
