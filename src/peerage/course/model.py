"""The validated course: immutable tables of arrays that refer to each other by position.

Every table is in a canonical order that depends on the ids alone, never on the order of the input rows.
Scores are fractions of their scale, from 0 to 1: the peers' scale for reviews, the staff's for staff grades.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from .arrays import Bools, Floats, Ints, group_mean, group_sum, runs, stable_order
from .teamwork import Teamwork

SAME_MARK = 1e-5  # points: marks that differ by less are one mark, written with other decimals
COMMENTS = pl.Schema(
    {"item": pl.Int64, "grader": pl.Int64, "own": pl.Boolean, "criterion": pl.String, "text": pl.String}
)
HELPFULNESS = pl.Schema({"item": pl.Int64, "grader": pl.Int64, "rating": pl.Float64})
MODERATION = pl.Schema(
    {"item": pl.Int64, "grader": pl.Int64, "text": pl.String, "decision": pl.String, "edited": pl.String}
)
STAFF_COMMENTS = pl.Schema({"item": pl.Int64, "criterion": pl.String, "text": pl.String})
AMENDMENTS = pl.Schema(
    {"assignment": pl.String, "student": pl.String, "action": pl.String, "points": pl.Float64, "description": pl.String}
)


@dataclass(frozen=True, eq=False)
class Columns:
    """Read-only columns of equal length."""

    def __post_init__(self) -> None:
        for column in vars(self).values():
            if isinstance(column, np.ndarray):
                column.flags.writeable = False

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def only(self, kept: Bools) -> Self:
        """These rows."""
        rows = np.flatnonzero(kept)
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True, eq=False)
class Assignments(Columns):
    """In the order they were set."""

    name: pl.Series
    min: Floats
    max: Floats
    staff_min: Floats
    staff_max: Floats
    category: pl.Series  # null where none is given
    calibration: Bools
    observed: Bools  # whether the peers' scale is only the range of the scores so far
    staff_stated: Bools  # whether the staff's scale was given apart from the peers'
    staff_weight: Floats  # a staff mark's share of its work's grade
    kind: pl.Series  # one of those in `kinds`
    grade_range: Floats  # two columns: the ends between which an unmarked order's grades are to lie, or NaN

    @property
    def same_scale(self) -> Bools:
        """Whether staff and peers mark on the same scale."""
        return (self.min == self.staff_min) & (self.max == self.staff_max)

    @property
    def unscaled(self) -> Bools:
        """Whether the staff's scale too is only the range of the scores so far."""
        return self.observed & ~self.staff_stated


@dataclass(frozen=True, eq=False)
class Tasks(Columns):
    """A task is one round of one assignment. In time order."""

    assignment: Ints
    round: pl.Series  # null in a course without rounds
    allocated: Bools  # whether the course says who was asked to review what


@dataclass(frozen=True, eq=False)
class Items(Columns):
    """An item is a submission as it stood in one round: the thing that a method estimates. Sorted by task and name."""

    task: Ints
    assignment: Ints
    name: pl.Series
    final: Bools  # the one item of each submission that decides its grade
    # The next three are on the staff's scale, or NaN.
    staff_points: Floats  # the grade that staff give the work, for whatever reason
    check_points: Floats  # their check of its quality, as the average marker would have marked it
    released: Floats
    remarked: Bools  # whether the staff's marks are not those that its released grade came from


@dataclass(frozen=True, eq=False)
class Reviewers(Columns):
    """A reviewer is one grader in one task, whether or not they did their reviews. Sorted by task and grader."""

    task: Ints
    grader: Ints  # position in `Course.people`
    assigned: Ints  # reviews of others' work that were asked for, done or not
    done: Ints  # those of them that hold a score, counted or set aside

    @cached_property
    def previous(self) -> Ints:
        """Each one's position as the same grader in their task before, or -1."""
        order = stable_order(self.grader)
        same = np.diff(self.grader[order]) == 0
        previous = np.full(len(self), -1)
        previous[order[1:][same]] = order[:-1][same]
        return previous


@dataclass(frozen=True, eq=False)
class Reviews(Columns):
    """One grader's total for one item. Sorted by item and grader."""

    item: Ints
    grader: Ints
    reviewer: Ints
    score: Floats
    own: Bools  # a self-rating
    row: Ints  # the first row of the review in its file


@dataclass(frozen=True, eq=False)
class Ballots(Columns):
    """The entries of judges' rankings. A pairwise choice is a ballot of two. Sorted by ballot and place."""

    ballot: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    item: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    reviewer: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    place: Floats = field(default_factory=lambda: np.empty(0))  # lower is better, and equal places are tied


@dataclass(frozen=True, eq=False)
class Criteria(Columns):
    """The rubric: one entry for each criterion of each task."""

    task: Ints
    name: pl.Series
    category: pl.Series
    min: Floats
    max: Floats
    share: Floats  # the part of the total's scale that this criterion spans
    observed: Bools  # whether its range is only that of the marks so far
    form: Ints = field(default_factory=lambda: np.empty(0, np.intp))  # which version of its task's rubric it is on


@dataclass(frozen=True, eq=False)
class Marks(Columns):
    """Scores on single criteria, each a fraction of that criterion's range."""

    of: Ints  # the review for a peer's mark, the item for a staff mark
    criterion: Ints
    score: Floats


class Kind(IntEnum):
    """What a staff mark is. Only a check informs anyone else's grade."""

    UNSTATED = 0  # no reason is given, and it is yet to be judged
    CHECK = 1
    REASONED = 2  # given for a reason other than quality, such as lateness
    AFTER_RELEASE = 3
    PENALTY = 4  # a bottom mark on work that peers did not fail
    STRAY = 5  # so far from the reviews that it may be mistyped
    COPIED = 6  # repeats one review that is unlike the others
    UNCLEAR = 7  # one of an assignment's marks that are together far from the peers


@dataclass(frozen=True, eq=False)
class StaffGrades(Columns):
    """One marker's total for one item. Sorted by item and marker."""

    item: Ints
    marker: Ints
    points: Floats  # on the staff's scale, as given
    copies_review: Bools
    declared: Ints  # the `Kind` that its reason or the record of releases gives it
    kind: Ints


@dataclass(frozen=True, eq=False)
class Markers(Columns):
    """The staff who marked, sorted."""

    name: pl.Series  # null for the marks that name nobody
    checks: Ints  # on reviewed work
    leniency: Floats  # how far above the average marker they mark, as a fraction of the scale


@dataclass(frozen=True, eq=False)
class ReviewPairs(Columns):
    """Reviews that are known only by whose they are. Sorted by item and grader."""

    item: Ints
    grader: Ints


@dataclass(frozen=True, eq=False)
class Authors(Columns):
    """Who wrote each item. Sorted by item and student."""

    item: Ints
    student: Ints
    override: Floats  # this member's own grade on the staff's scale, or NaN
    platform_grade: Floats


@dataclass(frozen=True, eq=False)
class Ties(Columns):
    """Social ties, each pair once with `student < other`, sorted. A negative weight is a conflict."""

    student: Ints
    other: Ints
    weight: Floats


@dataclass(frozen=True, eq=False)
class Course:
    """Everything that a method may know."""

    people: pl.Series  # every grader's and student's id, sorted
    assignments: Assignments
    tasks: Tasks
    items: Items
    reviewers: Reviewers
    reviews: Reviews  # the counted ones: self-ratings are here only when they count
    criteria: Criteria
    marks: Marks
    staff_marks: Marks  # each criterion once: the mean of its markers
    staff_grades: StaffGrades
    markers: Markers
    owed: ReviewPairs  # asked for and not done
    wild: ReviewPairs  # scored wildly outside the others, where no scale is stated
    set_aside: ReviewPairs  # of others' work, with a score that does not count
    authors: Authors
    ties: Ties
    self_rating: Floats  # per item, the mean of its authors' own ratings, or NaN
    roster: pl.DataFrame  # student, left, and whatever else the `students` table holds
    notes: pl.DataFrame  # file, row, reason
    messages: tuple[str, ...]  # what was assumed in reading the course, in plain words
    comments: pl.DataFrame = field(default_factory=COMMENTS.to_frame)  # of reviews not set aside, scored or not
    private_comments: pl.DataFrame = field(default_factory=COMMENTS.to_frame)  # likewise, but no student may see them
    staff_comments: pl.DataFrame = field(default_factory=STAFF_COMMENTS.to_frame)  # for the authors to read
    record: pl.DataFrame = field(default_factory=pl.DataFrame)  # by item: what a release keeps of staff marks
    teamwork: Teamwork = field(default_factory=Teamwork)
    listed: Ints = field(default_factory=lambda: np.empty(0, np.intp))  # the position in `people` of each roster row
    amendments: pl.DataFrame = field(default_factory=AMENDMENTS.to_frame)
    moderation: pl.DataFrame = field(default_factory=MODERATION.to_frame)  # what staff decided about comments
    required_reviews: Mapping[str, int] = field(default_factory=dict)  # of each student in each round, by assignment
    moderate: bool = False  # whether a marker's own checks are moved to the average marker's level
    ballots: Ballots = field(default_factory=Ballots)  # what the reviews of ranked work are made from
    helpfulness: pl.DataFrame = field(default_factory=HELPFULNESS.to_frame)  # authors' ratings of reviews, 1 to 5

    @cached_property
    def staff(self) -> Floats:
        """Each item's staff check as a fraction of the staff's scale, or NaN. Methods learn from nothing else."""
        low, high = self.staff_scale
        return ((self.items.check_points - low) / np.where(high > low, high - low, 1)).clip(0, 1)

    @cached_property
    def review_count(self) -> Ints:
        """The number of counted reviews of each item."""
        return group_sum(self.reviews.item, None, len(self.items)).astype(np.intp)

    @cached_property
    def checked(self) -> Bools:
        """Per item, whether it has both a check and a review."""
        return (self.review_count > 0) & ~np.isnan(self.staff)

    @cached_property
    def peer_mean(self) -> Floats:
        """Each item's plain mean score, or NaN."""
        return group_mean(self.reviews.item, self.reviews.score, len(self.items))

    @cached_property
    def review_range(self) -> tuple[Floats, Floats]:
        """Each item's lowest and highest counted score, or NaN."""
        lowest, highest = np.full((2, len(self.items)), np.nan)
        reviewed = self.review_count > 0
        starts = (np.cumsum(self.review_count) - self.review_count)[reviewed]
        lowest[reviewed] = np.minimum.reduceat(self.reviews.score, starts)
        highest[reviewed] = np.maximum.reduceat(self.reviews.score, starts)
        return lowest, highest

    @cached_property
    def staff_scale(self) -> tuple[Floats, Floats]:
        """The ends of the staff's scale, per item."""
        return self.assignments.staff_min[self.items.assignment], self.assignments.staff_max[self.items.assignment]

    @cached_property
    def peer_scale(self) -> tuple[Floats, Floats]:
        """The ends of the peers' scale, per item."""
        return self.assignments.min[self.items.assignment], self.assignments.max[self.items.assignment]

    def names_of(self, item: Ints | slice = slice(None)) -> pl.DataFrame:
        """The assignment and submission of these items, or of all."""
        assignment = self.assignments.name.gather(self.items.assignment[item])
        return pl.DataFrame({"assignment": assignment, "submission": self.items.name[item]})

    def authorship(self, among: Bools | bool = True) -> pl.DataFrame:
        """The assignment, submission, `student` and `override` of these of the `authors`, once for all rounds."""
        authors = self.authors.only(among & self.items.final[self.authors.item])
        return self.names_of(authors.item).with_columns(student=self.people[authors.student], override=authors.override)

    def authors_of(self, item: Ints) -> tuple[Ints, Ints]:
        """One entry for each author of each of these items: the position in `item`, and the author."""
        size = np.bincount(self.authors.item, minlength=len(self.items))
        start, copies = (np.cumsum(size) - size)[item], size[item]
        return np.repeat(np.arange(len(item)), copies), self.authors.student[runs(start, copies)]

    def to_points(self, fraction: Floats) -> Floats:
        """Put one fraction per item on the staff's scale."""
        low, high = self.staff_scale
        return low + (high - low) * fraction

    def items_of(self, kind: str) -> Bools:
        """Per item, whether its assignment is of this kind."""
        return (self.assignments.kind == kind).to_numpy()[self.items.assignment]

    def showing_only(self, shown: Bools) -> "Course":
        """The same course with reviews and staff grades on the `shown` items only."""
        kept = shown[self.reviews.item]
        marks = self.marks.only(kept[self.marks.of])
        marks = replace(marks, of=(np.cumsum(kept) - 1)[marks.of])
        return replace(self, reviews=self.reviews.only(kept), marks=marks).showing_staff(shown)

    def showing_staff(self, shown: Bools) -> "Course":
        """The same course with staff grades and marks on the `shown` items only."""
        final, checks = (np.where(shown, each, np.nan) for each in (self.items.staff_points, self.items.check_points))
        return replace(
            self,
            items=replace(self.items, staff_points=final, check_points=checks),
            staff_marks=self.staff_marks.only(shown[self.staff_marks.of]),
            staff_grades=self.staff_grades.only(shown[self.staff_grades.item]),
        )
