"""The sheet that a student may be handed at an appeal: their feedback, and every score that their grade came from."""

from dataclasses import dataclass

import polars as pl

from ..course.identity import SUBMISSION
from ..gradebook.book import Gradebook
from ..gradebook.disclosure import disclose
from ..grading.people import members
from .feedback import entries_of
from .letter import Entry, awaiting, file_stem
from .pages import render
from .reasons import Row


@dataclass(frozen=True)
class Sheet:
    student: str
    name: str | None
    entry: Entry
    scores: list[float] | None  # from the lowest, which says nothing of who gave them; None if they are not shown
    out_of: float | None  # on the peers' scale
    self_rating: float | None  # of a sole author, since a team's would tell on a teammate
    self_rated: bool
    self_counts: bool
    set_aside: int
    later: int  # reviews that came after the release

    @property
    def file(self) -> str:
        return f"{file_stem(self.student, self.entry.assignment)}-appeal.html"

    def page(self) -> str:
        return render("appeal.html", sheet=self, awaiting=awaiting)


def appeal_sheets(book: Gradebook, students: pl.DataFrame, smallest_group: int) -> list[Sheet]:
    """One for each of these rows of the book's `students`."""
    course, scales = book.result.course, book.result.course.assignments
    told = disclose(book, students, smallest_group)
    rows, entries = told.rows, entries_of(told)
    tops = pl.DataFrame({"assignment": scales.name, "top": scales.max}).filter(~scales.observed)
    rows = rows.join(tops, on="assignment", how="left", maintain_order="left")
    sizes = members(course).group_by(SUBMISSION).agg(authors=pl.len())
    for table in (sizes, book.result.grades.select(*SUBMISSION, reviews_today="reviews")):
        rows = rows.join(table, on=SUBMISSION, how="left", maintain_order="left")
    return [_sheet(row, entry) for row, entry in zip(rows.iter_rows(named=True), entries, strict=True)]


def _sheet(row: Row, entry: Entry) -> Sheet:
    """The scores of a team's work are not shown to a member whose grade was set, as they tell the others' grade."""
    scores = [float(score) for score in (row["scores"] or "").split()]
    hidden = row["ranked"] or row["scores_withheld"] or row["unexplained"] or row["submission"] is None
    hidden = hidden or row["grade"] is None or (row["source"] == "override" and row["authors"] > 1)
    reviews = row["reviews"] or 0
    return Sheet(
        row["student"],
        row["name"],
        entry._replace(reviewing=None, on_reviewing=None),
        scores=None if hidden else scores,
        out_of=row["top"],
        self_rating=row["self_rating"] if row["authors"] == 1 else None,
        self_rated=row["self_rating"] is not None and not hidden,
        self_counts=reviews > len(scores),
        set_aside=0 if row["unexplained"] or entry.of_teammates else row["set_aside"] or 0,
        later=0 if hidden else max(0, (row["reviews_today"] or 0) - reviews),
    )
