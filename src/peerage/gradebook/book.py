"""A graded course beside the record of what its students were given, for release, export and feedback."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import polars as pl

from ..course.errors import PeerageError, counted, listed
from ..course.identity import SUBMISSION
from ..course.remedies import Option
from ..grading.holds import describe_holds, with_option
from ..grading.result import Result
from ..grading.summaries import to_give
from ..store.transaction import Files
from .record import GIVEN, STUDENT, read_given, recording
from .students import ReviewCredit, tabulate_students

PARTS = ("grade", "reviewing")
_HOLDS = dict(zip(PARTS, ("hold", "reviewing_hold"), strict=True))


@dataclass(frozen=True)
class Release:
    """What a release records. `changes` and `pending` have assignment, student, submission, part, was and now."""

    students: pl.DataFrame  # the rows of `student_grades` that it covers
    new: int  # grades that had not been given before
    changes: pl.DataFrame  # grades that differ from those given before
    pending: pl.DataFrame  # released grades that stand, although today's data give others
    held: pl.DataFrame  # assignment, student, submission, part, hold: the grades that are left out
    means: pl.DataFrame  # assignment, submissions, class_mean, peer_mean: of the work whose grades go out
    recorded: bool
    messages: tuple[str, ...]


@dataclass(frozen=True)
class Gradebook:
    """A graded course beside the record of what its students were given."""

    result: Result
    record: Files  # as it was before the grading
    assignments: list[str]  # those that were asked for
    given: pl.DataFrame
    students: pl.DataFrame  # held grades are empty here
    credit: ReviewCredit | None
    include_held: bool

    @classmethod
    def of(
        cls,
        result: Result,
        record: Files,
        assignments: Sequence[str] | str | None,
        credit: ReviewCredit | None,
        include_held: bool,
        update: bool,
    ) -> "Gradebook":
        given = read_given(result.loaded.folder, result.course)
        students = tabulate_students(result, given, credit, update, include_held)
        if not include_held:
            students = students.with_columns(
                pl.when(pl.col(hold).is_null()).then(part) for part, hold in _HOLDS.items()
            )
        return cls(result, record, _chosen(result, assignments), given, students, credit, include_held)

    @property
    def chosen(self) -> pl.DataFrame:
        """The rows of `students` in the assignments that were asked for."""
        return self.students.filter(pl.col("assignment").is_in(self.assignments))

    def held(self, parts: Sequence[str] = PARTS) -> pl.DataFrame:
        """Those of these grades that are left out of the chosen assignments, each with its `hold`."""
        rows = self.chosen.clear() if self.include_held else self.chosen.filter(~pl.col("left"))
        each = (rows.select(*STUDENT, "submission", part=pl.lit(part), hold=_HOLDS[part]) for part in parts)
        return pl.concat(each).drop_nulls("hold")

    def refuse_if_held(self, parts: Sequence[str] = PARTS) -> None:
        """For when no grade would go out: name the hold that is the cause, if one is."""
        if holds := self.held(parts).rows(named=True):
            raise PeerageError(
                f"No grade was given, because they are held. In {holds[0]['assignment']}, "
                f"{with_option(holds[0]['hold'])} "
                f"To let held grades out as they are, use {Option('include_held')}."
            )

    def recording(self, rows: pl.DataFrame) -> AbstractContextManager[None]:
        """Record these students' grades, unless the block fails. A null grade leaves the record as it is."""
        folder = self.result.loaded.folder
        assert folder
        work = rows.filter(pl.col("source") != "override").select(*SUBMISSION, "grade").drop_nulls().unique(SUBMISSION)
        work = work.join(self._marks.drop("grade"), on=SUBMISSION)
        kept = self._released.join(work, on=SUBMISSION, how="anti")
        own = rows.drop_nulls("student").filter(pl.any_horizontal(pl.col(PARTS).is_not_null()))
        own = own.select(GIVEN.names()).with_columns(out_of=pl.when(pl.col("grade").is_not_null()).then("out_of"))
        given = self.given.update(own, on=STUDENT, how="full")
        return recording(folder, pl.concat([kept, work]).sort(SUBMISSION), given.sort(STUDENT), self.record)

    def summary(self, rows: pl.DataFrame, recorded: bool, parts: Sequence[str] = PARTS) -> Release:
        before = rows.join(self.given, on=STUDENT, how="left", suffix="_was")
        before = before.join(self._released, on=SUBMISSION, how="left", suffix="_released")
        before = before.with_columns(grade_was=pl.coalesce("grade_was", "grade_released"))
        new = sum(before.filter(pl.col(f"{part}_was").is_null())[part].count() for part in PARTS)
        changes, held = _differences(before), self.held(parts)
        messages = tuple(each for each in self.result.messages if each not in describe_holds(self.result.grades))
        return Release(rows, new, changes, self._pending(rows), held, self._means(rows), recorded, messages)

    def _means(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The grades that go out beside the plain means of their reviews, so that a wrong level shows."""
        work = self.result.grades.select(*SUBMISSION, "peer_mean").join(rows, on=SUBMISSION, maintain_order="left")
        return (
            work.drop_nulls(["grade", "peer_mean"])
            .group_by(SUBMISSION, maintain_order=True)
            .agg(pl.mean("grade", "peer_mean"))
            .group_by("assignment", maintain_order=True)
            .agg(submissions=pl.len(), class_mean=pl.mean("grade"), peer_mean=pl.mean("peer_mean"))
        )

    def _pending(self, rows: pl.DataFrame) -> pl.DataFrame:
        today = self.students
        if self.given.height or self._released.height:
            today = tabulate_students(self.result, self.given, self.credit, update=True)
        return _differences(today.join(rows, on=[*STUDENT, "submission"], nulls_equal=True, suffix="_was"))

    @property
    def _marks(self) -> pl.DataFrame:
        """Each submission's released `grade`, if any, and what a release records of its staff marks."""
        course = self.result.course
        work = course.names_of().with_columns(grade=pl.Series(course.items.released, nan_to_null=True))
        work = work.with_row_index("item").filter(course.items.final).join(course.record, on="item", how="left")
        return work.drop("item").with_columns(pl.col("regraded").fill_null(False))

    @property
    def _released(self) -> pl.DataFrame:
        return self._marks.drop_nulls("grade")


def _differences(rows: pl.DataFrame) -> pl.DataFrame:
    """Where `grade` or `reviewing` differs from its namesake ending in `_was`."""
    differs = {part: (pl.col(part) - pl.col(f"{part}_was")).abs() > 2e-6 for part in PARTS}
    differs["reviewing"] |= pl.col("waived_was") & pl.col("reviewing").is_not_null()
    parts = (
        rows.filter(differs[part]).select(*STUDENT, "submission", part=pl.lit(part), was=f"{part}_was", now=part)
        for part in PARTS
    )
    return pl.concat(parts).sort(*STUDENT, "submission", "part")


def _chosen(result: Result, wanted: Sequence[str] | str | None) -> list[str]:
    """The assignments asked for, or else those that have a grade and are not for calibration."""
    known = result.course.assignments
    wanted = [wanted] if isinstance(wanted, str) else list(wanted or [])
    for name in wanted:
        if name not in known.name:
            raise PeerageError(f"There is no assignment {name}. The assignments are {listed(known.name, len(known))}.")
    chosen = list(dict.fromkeys(wanted)) or to_give(result)
    if not chosen:
        raise PeerageError(f"There is no grade to give in the course's {counted(len(known), 'assignment')}.")
    return chosen
