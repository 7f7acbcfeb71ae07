"""Monte Carlo cross-validation: which staff grades a method sees, and which it is scored on."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real

import numpy as np
import polars as pl

from ..course.arrays import Bools, Floats, Ints, group_mean, group_sum
from ..course.errors import PeerageError
from ..course.identity import SUBMISSION, identify
from ..course.kinds import RANKS, SCORES
from ..course.model import Course, Kind
from ..course.staff.settling import settle_marks
from ..course.tables import NOTES, Remarks, every_table
from ..store import LoadedCourse
from ..store.config import SEEDS

MOST_SPLITS = 1000
_OF_THE_ROSTER = ("student", "left", "section", "team")  # a class list that came from a gradebook also has its grades


@dataclass(frozen=True)
class Split:
    """A course as a method may see it, and the answers that are kept from it."""

    course: Course
    seed: int  # for the fits
    shown: Ints  # the items that were chosen to be shown
    hidden: Ints  # the items to score; the arrays below follow them
    staff_points: Floats
    span: Floats  # the width of the staff's scale, which is the unit of every error
    unmarked: Bools  # whether the answer is a true grade that no split could show


@dataclass(frozen=True, eq=False)
class AnswerKey:
    """A course with all its staff grades, from which to draw splits."""

    loaded: LoadedCourse
    truth: Floats | None = None  # per item, in a simulation: the answers in place of the staff's, and never shown

    @property
    def course(self) -> Course:
        return self.loaded.course

    def counting_self(self, count_self: bool) -> "AnswerKey":
        """The same course with or without its self-ratings."""
        same = self.loaded.holding(self.loaded.tables, self.loaded.remarks)
        return replace(self, loaded=replace(same, config=same.config.overridden(count_self=count_self)))

    @cached_property
    def graded_by_method(self) -> Bools:
        """The reviewed items that decide a grade. Calibration samples are no test."""
        course = self.course
        scored = (course.review_count > 0) & course.items_of(SCORES)  # the other kinds do not depend on the method
        return course.items.final & scored & ~self._calibration

    @cached_property
    def scorable(self) -> Bools:
        """Those of them that have an answer."""
        return self.graded_by_method & ~np.isnan(self.answers)

    @cached_property
    def showable(self) -> Bools:
        """Those of the `scorable` items that staff graded."""
        return self.scorable if self.truth is None else self.scorable & ~np.isnan(self.course.items.staff_points)

    @cached_property
    def answers(self) -> Floats:
        """Per item, its check, or else a mark that is only suspect. Leaving surprises out would flatter a method."""
        if self.truth is not None:
            return self.truth
        marks, checks = self.course.staff_grades, self.course.items.check_points
        suspect = np.isin(marks.kind, (Kind.STRAY, Kind.COPIED)) & (marks.declared == Kind.UNSTATED)
        return np.where(np.isnan(checks), group_mean(marks.item, marks.points, len(checks), suspect * 1.0), checks)

    def require_answers(self) -> None:
        if self.course.items_of(RANKS).all():
            raise PeerageError(
                "Rankings and pairwise choices are graded by one model, whatever the method, so there is nothing to "
                "compare."
            )
        if not self.scorable.any():
            raise PeerageError(
                "Methods are scored against staff grades that are checks, and no reviewed work here has one. "
                "Add a staff table, or put check in the `reason` of its honest marks."
            )

    def splits(self, shown: float, count: int, seed: int) -> list[Split]:
        """Draw `count` splits, each showing that share of every assignment's staff grades, and at least one."""
        if not (isinstance(shown, Real) and (0 <= shown < 1 or (shown == 1 and self.truth is not None))):
            raise PeerageError(f"The share of staff grades shown must be at least 0 and below 1, not {shown!r}.")
        if not (isinstance(count, Integral) and 1 <= count <= MOST_SPLITS):
            raise PeerageError(f"The number of splits must be from 1 to {MOST_SPLITS:,}, not {count:,}.")
        self.require_answers()
        marked = np.flatnonzero(self.showable)
        by_assignment = np.split(marked, np.flatnonzero(np.diff(self.course.items.assignment[marked])) + 1)
        quotas = [max(1, round(shown * len(items))) if shown and len(items) else 0 for items in by_assignment]
        if sum(quotas) == self.scorable.sum():
            raise PeerageError("No staff grade would be left to score on. Add staff grades, or show a smaller share.")
        rng, splits = np.random.default_rng(seed), []
        for number in range(count):
            drawn = [rng.permutation(items)[:quota] for items, quota in zip(by_assignment, quotas, strict=True)]
            splits.append(self.split(np.concatenate(drawn), (seed + number) % SEEDS))
        return splits

    def split(self, shown: Ints, seed: int = 0) -> Split:
        """Show the staff's grades for every round of these items' submissions, and for calibration samples."""
        visible = np.isin(self._submission, self._submission[shown]) | self._calibration
        course = self._rebuilt(visible) if self._staff_set_the_scale else self.course
        hidden = np.flatnonzero(self.scorable & ~visible)
        low, high = (end[hidden] for end in self.course.staff_scale)
        seen = _without_echoes(self._as_checks(course.showing_staff(visible)))
        span = np.where(high > low, high - low, 1)
        return Split(seen, seed, np.sort(shown), hidden, self.answers[hidden], span, ~self.showable[hidden])

    def _as_checks(self, course: Course) -> Course:
        """Keep the shown checks as checks, however few they are, and learn their markers from them alone."""
        marks = course.staff_grades
        checked = ~np.isnan(self.course.staff[marks.item]) & (marks.declared == Kind.UNSTATED)
        declared = np.where(checked & (marks.kind != Kind.PENALTY), Kind.CHECK, marks.kind)
        return settle_marks(replace(course, staff_grades=replace(marks, declared=declared)))

    @cached_property
    def _calibration(self) -> Bools:
        return self.course.assignments.calibration[self.course.items.assignment]

    @cached_property
    def _submission(self) -> Ints:
        """Per item, a number that the rounds of one submission share."""
        return (
            self.course.names_of()
            .with_row_index()
            .select(pl.col("index").min().over(SUBMISSION))
            .to_series()
            .to_numpy()
        )

    @cached_property
    def _staff_set_the_scale(self) -> bool:
        """Whether an observed range, of an assignment or a criterion, may be another without the staff's grades."""
        course, marks = self.course, self.course.staff_marks
        at_an_end = course.criteria.observed[marks.criterion] & np.isin(marks.score, (0, 1))
        assignment, size = course.items.assignment, len(course.assignments)
        for end, reviews in enumerate(course.review_range):
            reached = group_sum(assignment, np.isclose(reviews, end), size) > 0
            if (course.assignments.unscaled & ~reached)[assignment][course.staff == end].any():
                return True
        return bool(at_an_end.any())

    @cached_property
    def _staff_rows(self) -> pl.DataFrame:
        """The submission that each row of the staff's table is about."""
        tables = every_table(self.loaded.tables)
        tables["staff"] = tables["staff"].holding(tables["staff"].rows.with_row_index("position"))
        return identify(tables, Remarks()).tables["staff"].rows.select("position", pl.col(SUBMISSION).cast(pl.String))

    def _rebuilt(self, visible: Bools) -> Course:
        """The course read again with the other staff scores blank. Their rows stay, so the items are the same."""
        staff, kept = (
            self.loaded.tables["staff"],
            self._staff_rows.join(self.course.names_of().filter(visible), on=SUBMISSION),
        )
        rows = staff.rows.with_columns(
            score=pl.when(pl.int_range(pl.len()).is_in(kept["position"].cast(pl.Int64).implode())).then("score")
        )
        return self.loaded.holding({**self.loaded.tables, "staff": staff.holding(rows)}).course


def _without_echoes(course: Course) -> Course:
    """Drop whatever else may repeat a staff grade: other grades, the staff's words, and remarks on the input."""
    no_item, no_author = np.full(len(course.items), np.nan), np.full(len(course.authors), np.nan)
    return replace(
        course,
        items=replace(course.items, released=no_item, remarked=np.zeros(len(no_item), bool)),
        authors=replace(course.authors, override=no_author, platform_grade=no_author),
        roster=course.roster.select(name for name in course.roster.columns if name in _OF_THE_ROSTER),
        staff_comments=course.staff_comments.clear(),
        record=pl.DataFrame(),
        amendments=course.amendments.clear(),
        notes=NOTES.to_frame(),
        messages=(),
    )
