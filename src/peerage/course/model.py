"""The validated course: immutable tables of arrays that refer to each other by position.

Every table is in a canonical order that depends on the ids alone, never on the order of the input rows.
Scores are fractions of their scale, from 0 to 1: the peers' scale for reviews, the staff's for staff grades.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
import polars as pl

from .arrays import Bools, Floats, Ints, group_mean, group_sum, stable_order

COMMENTS = pl.Schema(
    {"item": pl.Int64, "grader": pl.Int64, "own": pl.Boolean, "criterion": pl.String, "text": pl.String}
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

    @property
    def same_scale(self) -> Bools:
        """Whether staff and peers mark on the same scale."""
        return (self.min == self.staff_min) & (self.max == self.staff_max)


@dataclass(frozen=True, eq=False)
class Tasks(Columns):
    """A task is one round of one assignment. In time order."""

    assignment: Ints
    round: pl.Series  # null in a course without rounds


@dataclass(frozen=True, eq=False)
class Items(Columns):
    """An item is a submission as it stood in one round: the thing that a method estimates. Sorted by task and name."""

    task: Ints
    assignment: Ints
    name: pl.Series
    final: Bools  # the one item of each submission that decides its grade
    staff_points: Floats  # the staff's total on their own scale, or NaN
    released: Floats  # on the staff's scale, or NaN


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
class Criteria(Columns):
    """The rubric: one entry for each criterion of each task."""

    task: Ints
    name: pl.Series
    category: pl.Series
    min: Floats
    max: Floats
    share: Floats  # the part of the total's scale that this criterion spans


@dataclass(frozen=True, eq=False)
class Marks(Columns):
    """Scores on single criteria, each a fraction of that criterion's range."""

    of: Ints  # the review for a peer's mark, the item for a staff mark
    criterion: Ints
    score: Floats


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
    staff_marks: Marks
    authors: Authors
    ties: Ties
    self_rating: Floats  # per item, the mean of its authors' own ratings, or NaN
    roster: pl.DataFrame  # student, left, and whatever else the `students` table holds
    notes: pl.DataFrame  # file, row, reason
    messages: tuple[str, ...]  # what was assumed in reading the course, in plain words
    comments: pl.DataFrame = field(default_factory=COMMENTS.to_frame)  # of reviews not set aside, scored or not

    @cached_property
    def staff(self) -> Floats:
        """Each item's staff grade as a fraction of the staff's scale, or NaN."""
        low, high = self.staff_scale
        return (self.items.staff_points - low) / np.where(high > low, high - low, 1)

    @cached_property
    def review_count(self) -> Ints:
        """The number of counted reviews of each item."""
        return group_sum(self.reviews.item, None, len(self.items)).astype(np.intp)

    @cached_property
    def peer_mean(self) -> Floats:
        """Each item's plain mean score, or NaN."""
        return group_mean(self.reviews.item, self.reviews.score, len(self.items))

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

    def authors_of(self, item: Ints) -> tuple[Ints, Ints]:
        """One entry for each author of each of these items: the position in `item`, and the author."""
        size = np.bincount(self.authors.item, minlength=len(self.items))
        copies = size[item]
        position = np.repeat(np.arange(len(item)), copies)
        start = (np.cumsum(size) - size)[item] - (np.cumsum(copies) - copies)
        return position, self.authors.student[start[position] + np.arange(len(position))]

    def to_points(self, fraction: Floats) -> Floats:
        """Put one fraction per item on the staff's scale."""
        low, high = self.staff_scale
        return low + (high - low) * fraction

    def showing_staff(self, shown: Bools) -> "Course":
        """The same course with staff grades and marks on the `shown` items only."""
        marks, kept = self.staff_marks, shown[self.staff_marks.of]
        return replace(
            self,
            items=replace(self.items, staff_points=np.where(shown, self.items.staff_points, np.nan)),
            staff_marks=Marks(marks.of[kept], marks.criterion[kept], marks.score[kept]),
        )
