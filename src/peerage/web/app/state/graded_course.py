"""A graded course, as the pages look things up in it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeVar, cast

import polars as pl

from ....course.errors import PeerageError
from ....course.identity import SUBMISSION
from ....course.kinds import CONTRIBUTION, RANKS
from ....course.spelling import folded
from ....course.tables import ROW
from ....gradebook.book import Gradebook
from ....gradebook.record import record_in
from ....grading import people
from ....grading.explanation import explain_grade
from ....grading.result import Result
from ....store.edits import Work, deciding_totals, exclusion, reviews_of
from ....store.snapshot import Snapshot
from .fingerprint import fingerprint

Row = dict[str, Any]
_Figures = TypeVar("_Figures")
_REMEMBERED = 3  # gradebooks: the whole course's, and the latest that were previewed


@dataclass(frozen=True)
class GradedCourse:
    snapshot: Snapshot
    result: Result
    _figures: dict[object, tuple[Gradebook, object]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def names(self) -> dict[str, str]:
        return dict(self.result.course.roster.select("student", "name").drop_nulls().iter_rows())

    @cached_property
    def grades(self) -> pl.DataFrame:
        """The result's grades, with who each submission is `by`, and its `title`: a name in place of a student's id."""
        by = people.authors(self.result.course).rename({"authors": "by"})
        namesakes = self.members.filter(pl.col("student") == pl.col("submission")).select(*SUBMISSION, title="called")
        grades = self.result.grades.join(by, on=SUBMISSION, how="left", maintain_order="left")
        grades = grades.join(namesakes, on=SUBMISSION, how="left", maintain_order="left")
        return grades.with_columns(title=pl.coalesce("title", "submission"))

    @cached_property
    def members(self) -> pl.DataFrame:
        """The assignment, submission and `student` of each author, and what they are `called`."""
        return people.members(self.result.course).with_columns(called=pl.col("student").replace(self.names))

    @cached_property
    def everyone(self) -> pl.DataFrame:
        """The class list's columns for each `student` whom the course names, in order of what they are `called`."""
        course = self.result.course
        ids = pl.concat([course.people, self.members["student"], course.amendments["student"]]).unique()
        rows = ids.to_frame("student").join(course.roster, on="student", how="left")
        return rows.with_columns(called=pl.coalesce("name", "student")).sort(folded(pl.col("called")), "student")

    def with_files_of(self, marked: Snapshot) -> "GradedCourse":
        """The same grades beside later files. What was looked up in the result alone is not looked up again."""
        later = GradedCourse(marked, self.result)
        vars(later).update(grades=self.grades, names=self.names, members=self.members)
        return later

    def book(self) -> Gradebook:
        """What students get in every assignment, held grades included."""
        return self.giving(self.result.course.assignments.name.to_list(), include_held=True)

    def giving(self, assignments: Sequence[str] | None, include_held: bool = False) -> Gradebook:
        """What `peerage export` would give out in these assignments, without grading again."""
        record = tuple(record_in(self.snapshot.folder).items())
        return self._books(record, tuple(assignments or ()), include_held)

    def once(self, figures: Callable[[Gradebook], _Figures], book: Gradebook) -> _Figures:
        """These `figures` of one of its books, which are worked out again only when it is another."""
        earlier, found = self._figures.get(figures, (None, None))
        if earlier is not book:
            self._figures[figures] = book, (found := figures(book))
        return cast(_Figures, found)

    @cached_property
    def _books(self) -> Callable[..., Gradebook]:
        """Each is remembered under the very bytes of the record that it rests on, and so is never out of date."""
        result = self.result
        return lru_cache(_REMEMBERED)(lambda record, names, held: Gradebook.of(result, dict(record), names, None, held))

    def scale(self, assignment: str) -> Row:
        """The staff's ends and whether they are `stated`; the peers' top and whether it is only `observed`."""
        known = self.result.course.assignments
        if (at := known.name.index_of(assignment)) is None:
            raise PeerageError(f"The course has no assignment {assignment}. It may have been removed.")
        staffs = {"low": known.staff_min[at], "high": known.staff_max[at]}
        staffs |= {"ranked": known.kind[at] == RANKS, "of_teammates": known.kind[at] == CONTRIBUTION}
        return staffs | {"stated": not known.unscaled[at], "peers": known.max[at], "observed": known.observed[at]}

    def submission(self, assignment: str, name: str) -> "Submission":
        found = self.grades.filter(assignment=assignment, submission=name)
        if found.is_empty():
            raise PeerageError(f"The course has no submission {name} in {assignment}. It may have been removed.")
        return Submission(self, found.row(0, named=True))


@dataclass(frozen=True)
class Submission:
    graded: GradedCourse
    row: Row  # of `GradedCourse.grades`

    @property
    def key(self) -> dict[str, str]:
        return {name: self.row[name] for name in SUBMISSION}

    @cached_property
    def _item(self) -> int:
        course = self.graded.result.course
        return course.names_of().with_row_index().filter(course.items.final, **self.key)["index"].item()

    @cached_property
    def authors(self) -> pl.Series:
        course = self.graded.result.course
        return course.people.gather(course.authors.student[course.authors.item == self._item])

    @cached_property
    def work(self) -> Work:
        taken = self.graded.grades.filter(assignment=self.row["assignment"])["submission"]
        aliases = tuple(self.authors.filter(~self.authors.is_in(taken.implode())))
        released = not math.isnan(self.graded.result.course.items.released[self._item])
        return Work(self.row["assignment"], self.row["submission"], self.row["round"], aliases, released)

    @cached_property
    def scale(self) -> Row:
        return self.graded.scale(self.row["assignment"])

    @cached_property
    def mark(self) -> float | None:
        """The total in the staff's table, or the mean of several markers'."""
        return self._totals.select(pl.mean("score")).item()

    @property
    def marks(self) -> list[Row]:
        """Every total that staff gave, with its marker and reason."""
        return self._staff_rows.filter(pl.col("criterion").is_null()).to_dicts()

    @cached_property
    def steps(self) -> list[tuple[str, float]]:
        return explain_grade(self.graded.result, **self.key).shown_steps.rows()

    @cached_property
    def reviews(self) -> list[Row]:
        """Every review that the table holds for the work, whether or not it counts."""
        counting = self.graded.result.weights.filter(**self.key).rows_by_key("grader", named=True, unique=True)
        flags = dict(self.graded.result.graders.filter(assignment=self.work.assignment)["grader", "flags"].iter_rows())
        reviews = []
        rows = reviews_of(self.graded.snapshot, self.work).sort("grader", ROW)
        for (grader,), own in rows.group_by("grader", maintain_order=True):
            said = as_written(own)
            reviews.append(
                {"grader": grader, "score": None if self.scale["ranked"] else said["total"], "weight": None}
                | said
                | counting.get(grader, {})
                | {
                    "name": self.graded.names.get(grader, grader),
                    "flags": flags.get(grader),
                    "own": grader in self.authors,
                    "stamp": fingerprint(own.select("criterion", "score", "excluded").sort(pl.all()), self.work.round),
                }
            )
        return reviews

    @cached_property
    def _totals(self) -> pl.DataFrame:
        return deciding_totals(self._staff_rows)

    @cached_property
    def _staff_rows(self) -> pl.DataFrame:
        rows = self.work.rows_in(self.graded.snapshot.tables["staff"])
        return rows.select("criterion", "score", "reason", "marker").drop_nulls("score")


def as_written(review: pl.DataFrame) -> Row:
    """What the rows of one review say."""
    scored = review.drop_nulls("score")
    return {
        "done": not scored.is_empty(),
        "total": scored.filter(pl.col("criterion").is_null())["score"].last(),
        "marks": scored.drop_nulls("criterion").select("criterion", "score").rows(),
        "comments": review["comment"].drop_nulls().unique(maintain_order=True).to_list(),
        "private": review["private"].drop_nulls().unique(maintain_order=True).to_list(),
        "excluded": exclusion(review),
    }
