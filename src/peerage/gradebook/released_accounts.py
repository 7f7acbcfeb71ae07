"""The accounts that a release records, so that a student's page stays as it was.

Otherwise two versions of a page would give away a late review's scores, and often its writer. No reviewer and no text
is recorded: a comment is known by its checksum.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl

from ..course.arrays import Ints
from ..course.errors import PeerageError
from ..course.identity import STUDENT, SUBMISSION
from ..course.model import Course
from ..course.spelling import evenly_spaced
from ..grading.groups import group_sizes
from ..grading.people import members
from ..grading.result import Result
from .accounts import BY_CRITERION, WORK, Accounts
from .factors import ONLY_A_FACTOR
from .record import ACCOUNTS, MARKS, read_back, under_todays_names

_DECIMALS = 4  # of a grade, which survive a spreadsheet


@dataclass(frozen=True)
class Ledger:
    """A result's accounts, as recorded and as of today. Feedback and its release both need them, and share the work."""

    result: Result
    _today: dict[frozenset[str], Accounts] = field(default_factory=dict)

    @cached_property
    def groups(self) -> Ints:
        return group_sizes(self.result)

    @cached_property
    def items(self) -> pl.DataFrame:
        """Each `item` with its names, its `group`, and the first item of its `work`."""
        items = self.result.course.names_of().with_columns(item=np.arange(len(self.groups)), group=self.groups)
        return items.with_columns(work=pl.col("item").min().over(SUBMISSION))

    @cached_property
    def recorded(self) -> Accounts:
        folder, course = self.result.loaded.folder, self.result.course
        work = _read(folder, ACCOUNTS, WORK, course)
        return Accounts(work, _read(folder, MARKS, BY_CRITERION, course)).about(work)

    def today(self, work: pl.DataFrame) -> Accounts:
        """Those of this work, from today's data."""
        if work.is_empty():
            return Accounts(WORK.to_frame().drop("grade", "factor", "comments"), BY_CRITERION.to_frame())
        wanted = frozenset(work["assignment"].unique())
        covering = next((each for each in self._today if each >= wanted), wanted)
        if covering not in self._today:
            self._today[covering] = Accounts.of(self.result, list(covering), self.groups)
        return self._today[covering].about(work)


def standing_grades(course: Course) -> pl.DataFrame:
    """The `grade` of the work that is released, and that staff have not marked anew."""
    items = course.items
    item = np.flatnonzero(items.final & ~np.isnan(items.released) & ~items.remarked)
    return course.names_of(item).with_columns(grade=items.released[item])


def _matching(rows: pl.DataFrame, grades: pl.DataFrame) -> pl.DataFrame:
    """The work for which `rows` have the same `grade` as `grades`."""
    ours, theirs = (each.select(*SUBMISSION, pl.col("grade").round(_DECIMALS)) for each in (rows, grades))
    return ours.join(theirs, on=ours.columns, how="semi").select(SUBMISSION)


def as_released(ledger: Ledger, rows: pl.DataFrame) -> Accounts:
    """The recorded accounts that still explain the grades in these rows of `student_grades`."""
    accounts = ledger.recorded.about(rows)
    gradeless = accounts.about(rows.filter(_has_no_work_grade())).work.filter(pl.col("grade").is_null())
    graded = rows.filter(~_has_no_work_grade()).drop_nulls("grade")  # as a teammate may be
    gradeless = gradeless.join(graded, on=SUBMISSION, how="anti").select(SUBMISSION)
    standing = _matching(accounts.work, standing_grades(ledger.result.course))
    return accounts.about(pl.concat([standing, gradeless])).or_else(_regraded(ledger, accounts))


def _regraded(ledger: Ledger, recorded: Accounts) -> Accounts:
    """For released work whose grade is now the staff's alone. Late reviews have no part in it, so they stay unseen."""
    course, items = ledger.result.course, ledger.result.course.items
    recorded = recorded.about(course.names_of(np.flatnonzero(items.final & ~np.isnan(items.released) & items.remarked)))
    if recorded.work.is_empty():
        return recorded
    today = ledger.today(recorded.work)
    return recorded.with_staffs_part_of(today.about(today.work.filter(staff_share=1)))


def to_record(
    ledger: Ledger, rows: pl.DataFrame, work: pl.DataFrame, given: pl.DataFrame, events: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """The record's tables of accounts, once `rows` are released, and `work` and `given` are the grades that stand.

    An account is made when its grade is first given or changes, so work that was released without one never gets one.
    """
    course, recorded = ledger.result.course, ledger.recorded
    renewed = work.select(*SUBMISSION, "grade").join(_matching(work, standing_grades(course)), SUBMISSION, "anti")
    renewed = renewed.join(rows.drop_nulls("grade"), SUBMISSION, "semi")
    gradeless = rows.filter(_has_no_work_grade()).join(work, SUBMISSION, "anti").join(events, STUDENT, "semi")
    gradeless = gradeless.select(*SUBMISSION, pl.when(ONLY_A_FACTOR).then("factor")).unique(SUBMISSION)
    renewed = pl.concat([renewed, gradeless], how="diagonal")

    told = given.filter(pl.any_horizontal(pl.col("grade", "reviewing").is_not_null()))
    told = pl.concat([told.select(STUDENT), course.amendments.filter(action="excuse").select(STUDENT)])
    still_told = members(course).join(recorded.work.filter(pl.col("grade").is_null()), SUBMISSION, "semi")
    still_told = still_told.join(told, STUDENT, "semi").join(work, SUBMISSION, "anti").select(SUBMISSION)
    accounts = recorded.about(pl.concat([_matching(recorded.work, work), still_told]))
    if renewed.height:
        today = ledger.today(renewed)
        comments = _checksummed(course, ledger.items.join(renewed, SUBMISSION, "semi")).sort("checksum", "group")
        comments = comments.group_by(SUBMISSION).agg(comments=pl.format("#{}/{}", "checksum", "group"))
        comments = comments.with_columns(pl.col("comments").list.join(" "))
        today = replace(today, work=today.work.join(comments, on=SUBMISSION, how="left"))
        new = _regraded(ledger, recorded.about(renewed)).or_else(today)
        complete = new.work.drop("grade", "factor").join(renewed, on=SUBMISSION)
        accounts = Accounts(complete.select(WORK.names()), new.marks).or_else(accounts)
    return {ACCOUNTS: accounts.work, MARKS: accounts.marks}


def comments_as_released(ledger: Ledger, released: Accounts, smallest_group: int) -> pl.DataFrame:
    """The course's comments without those that came after a release, or that too few people could have written."""
    course, items = ledger.result.course, ledger.items
    frozen = items.join(released.work, SUBMISSION, "semi")
    current = items.filter(pl.col("group") >= smallest_group).join(frozen, "item", "anti")
    current = course.comments.join(current, "item", "semi", maintain_order="left")
    known = frozen.select(*SUBMISSION, "work").unique("work").join(released.work, SUBMISSION)
    known = known.select("work", pl.col("comments").str.extract_all(r"\w+/\d+")).explode("comments").drop_nulls()
    checksum, group = (pl.col("comments").str.split_exact("/", 1).struct[at] for at in (0, 1))
    known = known.filter(group.cast(pl.Int64) >= smallest_group).group_by("work", checksum=checksum).len("copies")
    there = _checksummed(course, frozen).join(known, ["work", "checksum"], maintain_order="left")
    # A late review may repeat another's words.
    there = there.sort("group", descending=True, maintain_order=True)
    there = there.filter(pl.col("copies").cum_count().over("work", "checksum") <= pl.col("copies"))
    return pl.concat([current, there.select(current.columns)])


def _checksummed(course: Course, items: pl.DataFrame) -> pl.DataFrame:
    """Others' comments on these items, each with a `checksum` that ignores spacing."""
    comments = course.comments.filter(~pl.col("own")).join(items, on="item", maintain_order="left")
    words = comments.select(evenly_spaced(pl.col("text")).cast(pl.Binary)).to_series().to_list()
    checksums = pl.Series([crc32(text).to_bytes(4) for text in words], dtype=pl.Binary)
    return comments.with_columns(checksum=checksums.bin.encode("hex"))


def _has_no_work_grade() -> pl.Expr:
    return pl.col("submission").is_not_null() & (ONLY_A_FACTOR | pl.col("source").is_in(["override", "excused"]))


def _read(folder: Path | None, name: str, schema: pl.Schema, course: Course) -> pl.DataFrame:
    if folder is None or not (path := folder / name).exists():
        return schema.to_frame()
    damaged = PeerageError(f"{path} is not as Peerage wrote it. Restore it, or delete it, and feedback will say less.")
    if (rows := read_back(path)).columns != schema.names():
        raise damaged
    rows = under_todays_names(rows.drop_nulls("submission"), course.assignments.name.to_list()).with_columns(
        *(pl.col(name).str.replace(",", ".", literal=True) for name in schema if schema[name] == pl.Float64),
        *(pl.col(name).str.to_lowercase() == "true" for name in schema if schema[name] == pl.Boolean),
    )
    try:
        return rows.cast(schema).unique([*SUBMISSION, *{"criterion"} & {*schema}], keep="first", maintain_order=True)
    except pl.exceptions.InvalidOperationError:
        raise damaged from None
