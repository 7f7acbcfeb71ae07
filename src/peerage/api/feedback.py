"""Tell each student their grades."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from os import W_OK, PathLike, access
from pathlib import Path
from typing import IO, Any

import polars as pl

from ..course.errors import PeerageError
from ..gradebook.book import ELSEWHERE, Gradebook, Release
from ..gradebook.credit import ReviewCredit
from ..gradebook.disclosure import Disclosure, disclose
from ..grading.groups import SMALLEST_GROUP
from ..methods.base import Progress, silent
from ..report.feedback import write_letters
from ..report.letter import PAGES, Letter
from ..report.mail import mail_merge
from ..report.saving import remove_pages, write_page
from ..sheets.writing import write_csv
from ..store import Source, write_files
from ..store.journal import Writer
from ..store.moderation import as_rows, list_in_folder
from .release import open_gradebook

TABLE, NOTES = "mail-merge.csv", "mail-merge-notes.csv"
WAITING = "waiting-comments.csv"


@dataclass(frozen=True)
class Feedback:
    """What each student is told."""

    table: pl.DataFrame  # the mail merge: a row for each student
    notes: pl.DataFrame  # who, assignment, reason
    release: Release
    letters: Mapping[str, Letter] = field(repr=False)  # by student; `page()` gives the HTML
    _told: Disclosure = field(repr=False)

    @property
    def waiting(self) -> pl.DataFrame:
        """The comments that may identify their writers, as rows for the moderation table."""
        return as_rows(self._told.waiting, self._told.course)

    @property
    def staff_comments(self) -> int:
        """How many of the staff table's comments students will read."""
        return self._told.from_staff.join(self._told.rows, left_on="work", right_on="comments_on", how="semi").height


def feedback(
    source: "Source | Mapping[str, Source]",
    out: str | PathLike[str] | None = None,
    *,
    assignments: Sequence[str] | str | None = None,
    smallest_group: int = SMALLEST_GROUP,
    credit: ReviewCredit | None = None,
    draft: bool = False,
    include_held: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Feedback:
    """Write a page for each student, and a table for a mail merge, to the folder `out`.

    As with `export`, a course folder records the grades that are written as released, unless this is a `draft`.
    Held grades are left out and listed, unless `include_held` lets them out.
    Reviews that fewer than `smallest_group` people could have written are withheld. `options` are those of `grade`.
    So is a comment that may identify its writer. It is listed in the folder's moderation table for staff to decide.
    """
    book = open_gradebook(source, assignments, credit, include_held, progress=progress, **options)
    done = feedback_from(book, smallest_group, progress)
    if out is None:
        return done
    writers = files_of(done, progress)
    loaded = book.result.loaded
    if done.waiting.height and loaded.folder and access(loaded.folder, W_OK):
        list_in_folder(loaded.folder, loaded, done._told.waiting)
    elif done.waiting.height:
        writers[WAITING] = partial(write_csv, done.waiting)
    recorded = loaded.folder is not None and not draft
    with book.recording(done.release.students) if recorded else nullcontext():
        write_files(out, writers, loaded.paths)
    remove_pages([path for path in Path(out).glob(PAGES) if path.name not in writers])
    return replace(done, release=replace(done.release, recorded=recorded))


def feedback_from(book: Gradebook, smallest_group: int = SMALLEST_GROUP, progress: Progress = silent) -> Feedback:
    """The feedback on the book's assignments. Nothing is written."""
    rows = book.enrolled.drop_nulls("student")
    if not rows.select(pl.col("submission").is_not_null() | (pl.col("source") == "several")).to_series().any():
        raise PeerageError("No submission is known to be a student's. Add an authors table that says who wrote each.")
    if not (rows["grade"].count() or rows["factor"].count() or rows["reviewing"].count()):
        book.refuse_if_held()
    told = disclose(book, rows, smallest_group)
    letters = write_letters(told)
    table, unaddressed = mail_merge(letters, told.rows, progress)
    held = book.held().drop_nulls("student")
    held = held.select(who="student", assignment="assignment", reason="held: " + pl.col("hold"))
    notes = pl.concat([held.unique(maintain_order=True), told.notes, _without_a_page(book), unaddressed])
    return Feedback(table, notes, book.summary(rows, recorded=False), {each.student: each for each in letters}, told)


def files_of(done: Feedback, progress: Progress = silent) -> dict[str, Writer]:
    """A writer of each page and table, by its file's name."""

    def page(number: int, letter: Letter, file: IO[bytes]) -> None:
        write_page(letter.page(), file)
        progress("Writing pages", number, len(done.letters))

    pages = {each.file: partial(page, number, each) for number, each in enumerate(done.letters.values(), 1)}
    return {**pages, TABLE: partial(write_csv, done.table), NOTES: partial(write_csv, done.notes)}


def _without_a_page(book: Gradebook) -> pl.DataFrame:
    chosen, elsewhere = book.chosen, book.elsewhere.to_frame().with_columns(assignment=pl.lit(None, pl.String))
    unclaimed = chosen.filter(pl.col("student").is_null()).with_columns(student="submission")
    cases = {
        "no page: has left the course, or is not on the class list": chosen.filter("left"),
        f"no page: {ELSEWHERE}": elsewhere,
        "no student gets this submission's feedback; see the authors table": unclaimed,
    }
    notes = (rows.select("student", "assignment", reason=pl.lit(reason)) for reason, rows in cases.items())
    return pl.concat(notes).rename({"student": "who"})
