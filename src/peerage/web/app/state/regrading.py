"""Keep a course's grades, and bring them up to date in the background after a new mark."""

from dataclasses import dataclass
from threading import Lock, Timer

from ....course.errors import PeerageError
from ....grading.run import grade_loaded
from ....methods.base import Progress, silent
from ....store.snapshot import Snapshot
from .graded_course import GradedCourse

PAUSE = 0.4  # seconds from a mark to regrading, so that the next page has the processor to itself


class _Overtaken(Exception):
    """Another mark has come, so these grades would be out of date."""


@dataclass(frozen=True)
class Standing:
    """The course's files as they are, with grades that do not yet reflect the marks on the `unseen` work."""

    graded: GradedCourse
    unseen: frozenset[tuple[str, str]] = frozenset()


class Regrader:
    def __init__(self) -> None:
        self.latest: GradedCourse | None = None
        self._marked: Snapshot | None = None  # the course as the latest mark left it
        self._marks: list[tuple[str, tuple[str, str]]] = []  # that led there: the version before each, and its work
        self._grading = Lock()

    def graded(self, snapshot: Snapshot, progress: Progress = silent) -> GradedCourse:
        with self._grading:
            latest = self.latest
            if not latest or latest.snapshot != snapshot:
                latest = self.latest = GradedCourse(snapshot, grade_loaded(snapshot.loaded, progress=progress))
            return latest

    def standing(self, snapshot: Snapshot) -> Standing | None:
        """Without waiting, if nothing but new marks lies between the latest grades and this snapshot."""
        latest, marked = self.latest, self._marked
        if latest and latest.snapshot == snapshot:
            return Standing(latest)
        versions = [version for version, _ in self._marks]
        if not (latest and marked and marked == snapshot and latest.snapshot.version in versions):
            return None
        unseen = frozenset(work for _, work in self._marks[versions.index(latest.snapshot.version) :])
        graded = GradedCourse(marked, latest.result)
        vars(graded)["grades"] = latest.grades  # which rest on the result alone, and are slow to look up again
        return Standing(graded, unseen)

    def follow(self, earlier: Snapshot, later: Snapshot, work: tuple[str, str]) -> None:
        """Regrade soon, now that this work has been marked."""
        self._marks = [*self._marks * (self._marked == earlier), (earlier.version, work)]
        self._marked = later
        timer = Timer(PAUSE, self._catch_up, [later])
        timer.daemon = True
        timer.start()

    def _catch_up(self, marked: Snapshot) -> None:
        def go_on(*_: object) -> None:
            if self._marked is not marked:
                raise _Overtaken

        snapshot = Snapshot(marked.folder, marked.files)  # read whole, as the command line would read it
        try:
            for stage in ("tables", "course"):
                go_on()
                getattr(snapshot.loaded, stage)
            go_on()
            self.graded(snapshot, go_on)
        except _Overtaken:
            pass
        except PeerageError:
            self._marked = None  # the next page grades for itself, and shows the problem
