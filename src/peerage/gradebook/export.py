"""Which grades an export holds, whom they reach, and who is left without one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from ..course.errors import PeerageError, counted, listed
from ..course.identity import STUDENT, among
from ..course.model import SAME_MARK
from ..course.remedies import Option
from ..course.tables import MAXIMA, every_table
from ..grading.people import unlisted
from .amending import EXCUSED, UNGRADED
from .book import ELSEWHERE, Gradebook, Release
from .changes import PARTS, WORTH, Choice
from .uploads.columns import Column, Marking, Titles, factor_column, headed, place
from .uploads.download import Download
from .uploads.filling import Sheets, filled_in, from_scratch, plain
from .uploads.formats import UploadFormat, fold

if TYPE_CHECKING:
    from ..platforms.canvas.posting import Plan


_SUBMISSION = " (submission)"
_WAITING = (
    "no total: they did no reviews, and may or may not have owed any; fill in `required_reviews` in the assignments "
    "table"
)


@dataclass(frozen=True)
class Export:
    """What an export gives to whom."""

    to: str
    tables: list[pl.DataFrame]  # as in the gradebook files
    columns: pl.DataFrame  # column, out_of, students, new
    notes: pl.DataFrame  # who, column, reason, detail, name
    release: Release
    files: tuple[Path, ...] = ()  # the gradebook files, then the notes
    plan: "Plan | None" = None  # when posting, the changes to Canvas
    posted: int | None = None  # how many of them were made; None unless confirmed


def lay_out(book: Gradebook, marking: Marking, layout: UploadFormat | None, download: Download | None) -> Export:
    """The grades filled into a `download`, or else in a platform's `layout`, or else as a plain table."""
    book = book.graded if layout and marking.only != "reviewing" else book
    made, people = headed(_columns(book, marking, layout, download), layout), people_in(book)
    parts = Choice(only=marking.only).parts
    if not made:
        book.refuse_if_held(parts)
    if download:
        sheets = filled_in(people, made, download)
    else:
        sheets = from_scratch(people, made, layout) if layout else plain(people, made)
    return outcome(layout.name if layout else "plain", book, made, sheets, parts)


def _titles(titles: Titles, option: Option, names: list[str]) -> dict[str, str]:
    """The titles that were given, by assignment."""
    if isinstance(titles, Mapping):
        if unknown := sorted(titles.keys() - {*names}):
            raise PeerageError(f"{option} names {unknown[0]}, which has no column in this export.")
        return dict(titles)
    titles = [title.strip() for title in ([titles] if isinstance(titles, str) else titles or [])]
    if titles and (len(titles) != len(names) or not all(titles)):
        count = counted(len(names), "assignment")
        raise PeerageError(
            f"Give {option} a title for each {Option('assignments')}, in the same order. This export has {count}."
        )
    return dict(zip(names, titles, strict=False))


def people_in(book: Gradebook) -> pl.DataFrame:
    """Everyone who has not left, with what the roster says of them."""
    roster = book.result.course.roster
    active = book.enrolled.select("student").drop_nulls()
    people = active.unique().join(roster, on="student", how="full", coalesce=True)
    return people.filter(~pl.col("left").fill_null(False)).drop("left").cast(pl.String).sort("student")


def _columns(book: Gradebook, marking: Marking, layout: UploadFormat | None, download: Download | None) -> list[Column]:
    """Each assignment's columns."""
    only, links = marking.only, book.result.course.teamwork.links
    factors = [name for name in book.assignments if name in links["assignment"] and only != "reviewing"]
    graded = [name for name in book.assignments if name not in factors]
    titles = _titles(marking.titles, Option("titles"), graded or factors)
    review_titles = _titles(marking.review_titles, Option("review_titles"), graded or factors)
    made, staying = [], book.enrolled.drop_nulls("student")
    maxima = _maxima(book) if layout else {}
    for name in graded:
        students, title = staying.filter(assignment=name), titles.get(name, name)
        work = _work_titles(title)
        all_held = students["hold"].count() and not students["grade"].count()
        # A column that is out of 0 takes no marks.
        takes_work, takes_reviewing = (maxima.get(fold(each(title)[0])) != 0 for each in (_work_titles, _review_titles))
        if only != "reviewing" and takes_work and not all_held:
            item = place(work, marking.points, Option("points"), download, maxima, must_exist=name not in titles)
            made.append(marking.work(name, students, item))
        if only != "work" and takes_reviewing and marking.review_weight is None and students["reviewing"].count():
            found = download.find(*work) if download else None
            stem = (found.titles[-1] if found else title).removesuffix(_SUBMISSION)
            wanted = (review_titles[name],) if name in review_titles else _review_titles(stem)
            item = place(wanted, marking.review_points, Option("review_points"), download, maxima)
            made.append(marking.reviewing(name, students, item))
    _refuse_doubtful_maxima(made, book)
    return made + [
        factor_column(name, staying.filter(assignment=name), titles.get(name, f"{name} factor")) for name in factors
    ]


def _work_titles(name: str) -> tuple[str, ...]:
    """Moodle's Workshop calls its two grades submission and assessment."""
    return name, name + _SUBMISSION


def _review_titles(name: str) -> tuple[str, ...]:
    return f"{name} reviewing", f"{name} (assessment)"


def _maxima(book: Gradebook) -> dict[str, float]:
    """What the assignments table says that the gradebook's columns are out of, by folded title."""
    table = every_table(book.result.loaded.tables)["assignments"]
    maxima: dict[str, float] = {}
    for column, titles in zip(MAXIMA, (_work_titles, _review_titles), strict=True):
        table.refuse(table.rows.filter(pl.col(column) < 0), f"`{column}` cannot be below 0.", column)
        stated = table.rows.select("assignment", column).drop_nulls().iter_rows()
        maxima |= {fold(title): maximum for name, maximum in stated for title in titles(name)}
    return maxima


def _refuse_doubtful_maxima(made: list[Column], book: Gradebook) -> None:
    """A platform cuts marks at a column's maximum, so the instructor's word for it must fit the course.

    Assignments on different scales are unlikely to share one, and an imported workshop's is the top of its scale.
    """
    from_moodle = "moodle_id" in book.result.course.roster.columns
    for part, option, stated in zip(PARTS, ("points", "review_points"), MAXIMA, strict=True):
        unchecked = [column for column in made if column.item.unchecked and next(iter(column.parts)) == part]
        students = book.enrolled.filter(pl.col("assignment").is_in([column.assignment for column in unchecked]))
        tops = dict(students.select("assignment", "out_of").drop_nulls().unique("assignment").iter_rows())
        overshoots = from_moodle and any(
            (column.item.out_of or 0) > tops.get(column.assignment, math.inf)
            for column in unchecked
            if column.item.titles[-1].endswith(_SUBMISSION)
        )
        if overshoots or len(set(tops.values())) > 1:
            headers = listed((column.item.header for column in unchecked), len(unchecked), 5)
            scales = listed((f"{name} is out of {top:g}" for name, top in sorted(tops.items())), len(tops), 5)
            raise PeerageError(
                f"The download gives no maximum for {headers}, and {Option(option)} could overshoot, since {scales}. "
                f"Import a Moodle workshop again, which brings its maxima, or give each assignment its `{stated}` in "
                "the assignments table."
            )


def outcome(to: str, book: Gradebook, made: list[Column], sheets: Sheets, parts: Sequence[str]) -> Export:
    """Work out which grades reach a student, and list who is left without one."""
    if not any(len(students) for students in sheets.reached):
        book.refuse_if_held(parts)
        if any(len(column.waiting) for column in made):
            raise PeerageError(f"Every student would get {_WAITING}.")
        raise PeerageError(
            "No grade would reach a student. Check that an authors table says who wrote each submission, and that "
            "the students table has the gradebook's ids."
        )
    rows = book.chosen
    _note_missing(book, made, sheets)
    for item in (column.item for column in made if column.item.unchecked):
        reason = f"taken to be out of {item.out_of:g}; check that, since the gradebook cuts marks at its own maximum"
        sheets.note(pl.Series([item.header]), reason)
    for (assignment, part, hold), held in book.held(parts).group_by("assignment", "part", "hold", maintain_order=True):
        column = assignment if part == "grade" else f"{assignment} reviewing"
        sheets.note(held["student"].fill_null(held["submission"]), f"held: {hold}", column)
    for part, worth in WORTH.items():
        reached = [
            students.to_frame("student").with_columns(
                pl.lit(column.parts[part], pl.Float64).alias(worth), assignment=pl.lit(column.assignment), reached=True
            )
            for column, students in zip(made, sheets.reached, strict=True)
            if part in column.parts
        ]
        nobody = rows.clear().select(*STUDENT, pl.col(part).alias(worth), reached=True)
        rows = rows.join(pl.concat([nobody, *reached], how="diagonal"), on=STUDENT, how="left", maintain_order="left")
        rows = rows.with_columns(pl.when("reached").then(part).alias(part)).drop("reached")
    had_one = among(book.given.drop_nulls("grade"), STUDENT)
    rows = rows.filter(pl.any_horizontal(pl.col(PARTS).is_not_null()) | EXCUSED | (UNGRADED & had_one))
    if len(made[0].parts) > 1:  # a total that was given without reviewing must not change when reviews turn up
        rows = rows.with_columns(waived=pl.col("reviewing").is_null())
    summary = pl.DataFrame(
        [
            (column.item.header, column.item.out_of, len(students), column.item.cells is None)
            for column, students in zip(made, sheets.reached, strict=True)
        ],
        {"column": pl.String, "out_of": pl.Float64, "students": pl.Int64, "new": pl.Boolean},
        orient="row",
    )
    _note_other_weights(rows, book.given, sheets)
    names = book.result.course.roster.select("name", who="student")
    notes = pl.concat(sheets.notes).join(names, on="who", how="left", maintain_order="left")
    return Export(to, sheets.tables, summary, notes, book.summary(rows, False, parts))


def _note_other_weights(rows: pl.DataFrame, given: pl.DataFrame, sheets: Sheets) -> None:
    """The same grades give other marks where a column's points or weights are not those of the last export."""
    differs = (((pl.col(worth) - pl.col(f"{worth}_was")).abs() > SAME_MARK) for worth in WORTH.values())
    changed = rows.join(given, on=STUDENT, suffix="_was", maintain_order="left").filter(pl.any_horizontal(differs))
    for (assignment,), each in changed.group_by("assignment", maintain_order=True):
        sheets.note(each["student"], "other points or weights than when it was last exported", assignment)


def _note_missing(book: Gradebook, made: list[Column], sheets: Sheets) -> None:
    rows, course = book.chosen, book.result.course
    sheets.note(course.roster.filter("left")["student"], "left out: has left the course")
    sheets.note(unlisted(course), "left out: not on the class list")
    sheets.note(book.elsewhere, f"no grade: {ELSEWHERE}")
    known, source = pl.col("student").is_not_null(), pl.col("source")
    idle = (
        pl.col("completion").is_null() & pl.col("reviewing").is_null() & pl.col("reviewing_hold").is_null() & ~EXCUSED
    )
    zero, none_owed = pl.col("reviewing") == 0, pl.col("done").is_null()
    reasons = {
        "grade": {
            "no grade: their work has no counted score": known
            & (source == "none")
            & pl.col("submission").is_not_null(),
            "no grade: no submission is theirs": (source == "none") & pl.col("submission").is_null(),
            "no grade: several submissions differ; set the grade by an amendment": source == "several",
            "no student gets this submission's grade; see the authors table": ~known & pl.col("grade").is_not_null(),
        },
        "reviewing": {
            "no reviewing grade: no review is listed as theirs": known & idle,
            "0 for reviewing: did none of their reviews": (pl.col("completion") == 0) & zero,
            "0 for reviewing, as released, but they now seem to owe no reviews; withdraw it": zero & none_owed,
        },
    }
    cases = {reason: applies for part in reasons.values() for reason, applies in part.items()}
    noted = rows.filter(~pl.col("left")).select("assignment", who=pl.coalesce("student", "submission"), **cases)
    noted = noted.filter(pl.any_horizontal(*cases))
    for column in made:
        own = noted.filter(assignment=column.assignment)
        for reason in (reason for part in column.parts for reason in reasons[part] if own[reason].any()):
            sheets.note(own["who"].filter(own[reason]), reason, column.item.header)
        sheets.note(column.waiting, _WAITING, column.item.header)
        sheets.note(column.excused, sheets.on_excusal, column.item.header)
