"""A graded course beside the record of what its students were given, for release, export and feedback."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from ..course.errors import PeerageError, counted, listed
from ..course.identity import STUDENT, SUBMISSION, among
from ..course.kinds import RANKS
from ..course.remedies import Option
from ..course.spelling import as_spelled_in
from ..grading.holds import describe_holds, with_option
from ..grading.result import Result
from ..grading.summaries import to_give
from ..store.transaction import Files
from .amending import EXCUSED, UNGRADED
from .changes import PARTS, TODAYS_DATA, TOLERANCE, WORTH, by_part, in_order, matters
from .credit import ReviewCredit
from .factors import FACTOR
from .record import GIVEN, Record, read_given, recording
from .released_accounts import Ledger, to_record
from .students import tabulate_reviewing, tabulate_students

ELSEWHERE = "nothing of theirs seems due here, as when it is another session's or turn's"
_HOLDS = dict(zip(PARTS, ("hold", "reviewing_hold"), strict=True))


@dataclass(frozen=True)
class Release:
    """What a release records. The manual lists the columns of `changes` and `pending`."""

    students: pl.DataFrame  # the rows of `student_grades` that it covers
    new: int  # grades that had not been given before
    changes: pl.DataFrame  # grades that differ from those given before
    pending: pl.DataFrame  # released grades that stand, although today's data give others
    slight: int  # those that are not in `pending`, because the difference is too small to matter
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
    reviewing: pl.DataFrame  # today's, from `tabulate_reviewing`
    ledger: Ledger
    include_held: bool
    accepted: pl.DataFrame | None = None  # the released grades that give way to today's
    tolerance: float = TOLERANCE
    reason: str | None = None  # the instructor's, for the history

    @classmethod
    def of(
        cls,
        result: Result,
        record: Files,
        assignments: Sequence[str] | str | None,
        credit: ReviewCredit | None,
        include_held: bool,
    ) -> "Gradebook":
        given = read_given(result.loaded.folder, result.course)
        chosen, reviewing = _chosen(result, assignments), tabulate_reviewing(result, credit)
        return cls(result, record, chosen, given, reviewing, Ledger(result), include_held)

    @cached_property
    def students(self) -> pl.DataFrame:
        """The rows of `student_grades`, in every assignment."""
        return self._tabulated(self.result.course.assignments.name.to_list(), self.accepted)

    @cached_property
    def chosen(self) -> pl.DataFrame:
        """Those in the assignments that were asked for."""
        return self._tabulated(self.assignments, self.accepted)

    def _tabulated(self, assignments: Sequence[str], accepted: pl.DataFrame | None) -> pl.DataFrame:
        """Held grades are empty here, unless they are let out."""
        students = tabulate_students(self.result, assignments, self.given, self.reviewing, accepted, self.include_held)
        if self.include_held:
            return students
        holds = _HOLDS | dict.fromkeys(["factor", "adjusted_grade"], "hold") | {"reviewing_why": "reviewing_hold"}
        return students.with_columns(pl.when(pl.col(hold).is_null()).then(name) for name, hold in holds.items())

    @cached_property
    def enrolled(self) -> pl.DataFrame:
        """Those of them that are not of students who left."""
        return self.chosen.filter(~pl.col("left"))

    @property
    def elsewhere(self) -> pl.Series:
        """The enrolled students who have no row in any of these assignments, as when they are of another session."""
        enrolled = self.result.course.roster.filter(~pl.col("left").fill_null(False))
        return enrolled.join(self.chosen, on="student", how="anti", maintain_order="left")["student"]

    @cached_property
    def graded(self) -> "Gradebook":
        """Without the assignments that give only factors, for which a platform's gradebook has no place."""
        names = [name for name in self.assignments if name not in self.result.course.teamwork.links["assignment"]]
        if not names:
            raise PeerageError(
                f"{self.assignments[0]} gives contribution factors, which are no grades. Export them as a plain table, "
                "or export the team's assignment, once `applies_to` in the assignments table names it."
            )
        return self if names == self.assignments else replace(self, assignments=names)

    def held(self, parts: Sequence[str] = PARTS) -> pl.DataFrame:
        """Those of these grades that are left out of the chosen assignments, each with its `hold`."""
        rows = self.chosen.clear() if self.include_held else self.enrolled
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

    def beside_given(self, rows: pl.DataFrame) -> pl.DataFrame:
        """These students' grades by part, beside those given. Where no student has a record, their work's counts."""
        before = rows.join(self._given_was, on=STUDENT, how="left").join(self._work, on=SUBMISSION, how="left")
        unrecorded = pl.col("student").is_null() | ~pl.col("assignment").is_in(
            self.given["assignment"].unique().implode()
        )
        return by_part(before.with_columns(grade_was=pl.when(unrecorded).then("work_grade_was").otherwise("grade_was")))

    def beside_today(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Those of these students' grades, by part, for which today's data would give others."""
        on_record = pl.concat([self.given["assignment"], self.released["assignment"]]).unique()
        recorded = rows.filter(pl.col("assignment").is_in(on_record.implode()))
        everything = pl.concat(recorded.select(*STUDENT, "submission", part=pl.lit(part)) for part in PARTS)
        assignments = recorded["assignment"].unique().to_list()
        today = self._tabulated(assignments, everything) if assignments else self.chosen.clear()
        standing = recorded.select(
            *STUDENT, "submission", pl.col(*PARTS, "work_grade", "out_of", "waived", *FACTOR).name.suffix("_was")
        )
        both = today.join(standing, on=[*STUDENT, "submission"], nulls_equal=True)
        worth = self._given_was.select(*STUDENT, *(f"{name}_was" for name in WORTH.values()))
        work = self._work.select(*SUBMISSION, "span", work_why=pl.lit(TODAYS_DATA))
        return by_part(both.join(worth, on=STUDENT, how="left").join(work, on=SUBMISSION, how="left")).filter("differs")

    def recording(self, rows: pl.DataFrame) -> AbstractContextManager[None]:
        """Record these students' grades, unless the block fails. One that is held or not exported stays as it is."""
        work = rows.filter(pl.col("grade").is_not_null(), pl.col("source") != "override")
        work = work.select(*SUBMISSION, grade="work_grade").drop_nulls().unique(SUBMISSION)
        work = work.join(self._marks.drop("grade", "why", "recorded"), on=SUBMISSION)
        ungraded = rows.filter(UNGRADED)
        superseded = pl.concat([work.select(SUBMISSION), ungraded.filter(source="none").select(SUBMISSION)])
        work = pl.concat([self.released.join(superseded, on=SUBMISSION, how="anti"), work])
        own = rows.drop_nulls("student").filter(pl.any_horizontal(pl.col(PARTS).is_not_null()))
        own = pl.concat([GIVEN.to_frame(), own], how="diagonal").select(GIVEN.names())
        own = own.with_columns(out_of=pl.when(pl.col("grade").is_not_null()).then("out_of"))
        excused = rows.filter(EXCUSED).select(STUDENT).with_columns(waived=False)
        given = self.given.update(own.drop(FACTOR), on=STUDENT, how="full").join(excused, on=STUDENT, how="anti")
        given = given.update(own.drop_nulls("grade").select(*STUDENT, *FACTOR), on=STUDENT, include_nulls=True)
        given = given.with_columns(grade=pl.when(~among(ungraded, STUDENT)).then("grade"))
        return self.replacing_record(work, pl.concat([given, excused], how="diagonal"), self.events(rows), rows)

    def events(self, rows: pl.DataFrame) -> pl.DataFrame:
        """What recording these students' grades adds to the history."""
        events = self.beside_given(rows).filter(pl.col("differs") | pl.col("newly_excused") | _is_new())
        first = _joined(pl.lit("released"), pl.when(part="grade").then("amendments"))
        return events.with_columns(
            why=pl.when(pl.col("differs") | pl.col("newly_excused")).then("why").otherwise(first)
        )

    def replacing_record(
        self, work: pl.DataFrame, given: pl.DataFrame, events: pl.DataFrame, rows: pl.DataFrame | None = None
    ) -> AbstractContextManager[None]:
        """Write these as the released grades, and add the `events` that led to them to the history.

        `rows` are those of `students` that go out, if any do.
        """
        folder = self.result.loaded.folder
        assert folder
        events = events.with_columns(why=_joined(pl.col("why"), pl.lit(self.reason, pl.String)))
        accounts = to_record(self.ledger, self.chosen.clear() if rows is None else rows, work, given, events)
        return recording(folder, Record(work, given, self.given, events, accounts), self.record)

    def summary(self, rows: pl.DataFrame, recorded: bool, parts: Sequence[str] = PARTS) -> Release:
        grades, later = self.beside_given(rows), self.beside_today(rows)
        new, changes = grades.filter(_is_new(), ~pl.col("differs")).height, in_order(grades.filter("differs"))
        pending = in_order(later.filter(matters(self.tolerance)))
        holds = describe_holds(self.result.grades)
        messages = tuple(each for each in self.result.messages if each not in holds)
        slight, held = later.height - pending.height, self.held(parts)
        return Release(rows, new, changes, pending, slight, held, self._means(rows), recorded, messages)

    def _means(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The grades that go out beside the plain means of their reviews, so that a wrong level shows."""
        work = self.result.grades.select(*SUBMISSION, "peer_mean").join(rows, on=SUBMISSION, maintain_order="left")
        known = self.result.course.assignments
        work = work.filter(~pl.col("assignment").is_in(known.name.filter(known.kind == RANKS).implode()))
        return (
            work.drop_nulls(["grade", "peer_mean"])
            .group_by(SUBMISSION, maintain_order=True)
            .agg(pl.mean("grade", "peer_mean"))
            .group_by("assignment", maintain_order=True)
            .agg(submissions=pl.len(), class_mean=pl.mean("grade"), peer_mean=pl.mean("peer_mean"))
        )

    @cached_property
    def _marks(self) -> pl.DataFrame:
        """Each submission's released `grade`, if any, what a release records of its staff marks, and `why` it moved."""
        course = self.result.course
        work = course.names_of().with_columns(grade=pl.Series(course.items.released, nan_to_null=True))
        work = work.with_row_index("item").filter(course.items.final).join(course.record, on="item", how="left")
        return work.drop("item").with_columns(pl.col("regraded").fill_null(False))

    @cached_property
    def released(self) -> pl.DataFrame:
        """The record of each submission's grade."""
        return self._marks.drop_nulls("grade").select(*SUBMISSION, "grade", "recorded").unnest("recorded")

    @cached_property
    def _work(self) -> pl.DataFrame:
        scales = self.result.course.assignments
        span = pl.col("assignment").replace_strict(scales.name, pl.Series(scales.staff_max - scales.staff_min))
        why = pl.col("why").fill_null(TODAYS_DATA)
        return self._marks.select(*SUBMISSION, work_grade_was="grade", work_why=why, span=span)

    @property
    def _given_was(self) -> pl.DataFrame:
        return self.given.select(*STUDENT, pl.exclude(STUDENT).name.suffix("_was"))


def _joined(*texts: pl.Expr) -> pl.Expr:
    return pl.concat_str(texts, separator="; ", ignore_nulls=True)


def _is_new() -> pl.Expr:
    return pl.col("was").is_null() & pl.col("now").is_not_null()


def _chosen(result: Result, wanted: Sequence[str] | str | None) -> list[str]:
    """The assignments asked for, or else those that have a grade and are not for calibration."""
    known = result.course.assignments
    wanted = [as_spelled_in(known.name, name) for name in ([wanted] if isinstance(wanted, str) else wanted or [])]
    for name in wanted:
        if name not in known.name:
            raise PeerageError(f"There is no assignment {name}. The assignments are {listed(known.name, len(known))}.")
    chosen = list(dict.fromkeys(wanted)) or to_give(result)
    if not chosen:
        raise PeerageError(f"There is no grade to give in the course's {counted(len(known), 'assignment')}.")
    return chosen
