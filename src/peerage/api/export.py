"""Give grades back: as a file for a platform's gradebook, as a plain table, or straight to Canvas."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ..course.errors import PeerageError, counted
from ..course.remedies import Option
from ..course.tables import COLUMNS
from ..gradebook.book import PARTS, Release, Standing, course_folder, require_folder
from ..gradebook.record import DETAILS, STUDENT
from ..gradebook.students import ReviewCredit
from ..gradebook.uploads.columns import Column, Marking, headed, place
from ..gradebook.uploads.download import Download, read_download
from ..gradebook.uploads.filling import Sheets, filled_in, from_scratch, plain
from ..gradebook.uploads.formats import LAYOUTS, Layout
from ..methods.base import Progress, silent
from ..sheets.writing import save_csv, save_xlsx
from ..store import Source, Sources, write_files
from ..store.writing import Writer

if TYPE_CHECKING:
    from ..platforms.canvas.posting import Plan


@dataclass(frozen=True)
class Export:
    """What an export gives to whom."""

    to: str
    tables: list[pl.DataFrame]  # as in the gradebook files
    columns: pl.DataFrame  # column, out_of, students, new
    notes: pl.DataFrame  # who, column, reason, detail
    release: Release
    files: tuple[Path, ...] = ()  # the gradebook files, then the notes
    plan: "Plan | None" = None  # when posting, the changes to Canvas
    posted: int | None = None  # how many of them were made; None unless confirmed


def export(
    source: "Source | Mapping[str, Source]",
    out: str | PathLike[str] | None = None,
    *,
    to: str | None = None,
    template: str | PathLike[str] | None = None,
    assignments: Sequence[str] | str | None = None,
    titles: Sequence[str] | str | None = None,
    review_titles: Sequence[str] | str | None = None,
    only: str | None = None,
    points: float | None = None,
    review_points: float | None = None,
    review_weight: float | None = None,
    round_to: float = 0.01,
    credit: ReviewCredit | None = None,
    draft: bool = False,
    include_held: bool = False,
    post: str | None = None,
    confirm: Callable[[Export], bool] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Export:
    """Write students' grades to the file `out`, or post them to the Canvas assignment at the address `post`.

    What is written or posted is recorded as released, unless it is a `draft`. With neither `out` nor `post`, nothing
    is. Posting first shows `confirm` the export with its `plan`, and goes ahead only if it returns true.
    Held grades are left out and listed, unless `include_held` lets them out.
    The manual describes the other arguments, and `options` are those of `grade`.
    """
    marking = Marking(points, review_points, review_weight, round_to)
    if only not in (None, "work", "reviewing") or (only and review_weight is not None):
        raise PeerageError(f"{Option('only')} takes work or reviewing, and does not go with {Option('review_weight')}.")
    if post and (out or template or draft or to not in (None, "canvas")):
        raise PeerageError(
            f"{Option('post')} writes straight to Canvas, so it takes no {Option('out')}, {Option('template')}, "
            f"{Option('draft')} or other {Option('to')}."
        )
    if (out or post) and not draft:
        require_folder(source, "" if post else f", or add {Option('draft')} to write the file without a record")
    layout, download = _destination(to, template)
    if out:
        _check_out(Path(out), layout, course_folder(source))
    standing = Standing.of(source, assignments, credit, False, include_held, {**options, "progress": progress})
    headers = _titles(titles, Option("titles"), standing), _titles(review_titles, Option("review_titles"), standing)
    people, parts = _people(standing), {"work": ["grade"], "reviewing": ["reviewing"]}.get(only or "", PARTS)
    if post:
        return _post(post, standing, people, marking, only, confirm, progress)

    made = headed(_columns(standing, marking, only, *headers, download), layout)
    if not made:
        standing.refuse_if_held(parts)
    if download:
        sheets = filled_in(people, made, download)
    else:
        sheets = from_scratch(people, made, layout) if layout else plain(people, made)
    done = _outcome(layout.name if layout else "plain", standing, made, sheets, parts)
    if not out:
        return done
    named = [template, *(options.get(kind) for kind in COLUMNS)]
    inputs = [*Sources.find(source).paths, *(Path(each) for each in named if isinstance(each, str | PathLike))]
    folder, writers = Path(out).parent, _writers(Path(out), done, layout)
    with nullcontext() if draft else standing.recording(done.release.students):
        write_files(folder, writers, inputs)
    files = tuple(folder / name for name in writers)
    return replace(done, files=files, release=replace(done.release, recorded=not draft))


def _destination(to: str | None, template: str | PathLike[str] | None) -> tuple[Layout | None, Download | None]:
    name = (to or "").lower()
    if name not in ("", "plain", *LAYOUTS) or (template and name == "plain"):
        raise PeerageError(
            f"{Option('to')} takes {', '.join(LAYOUTS)} or, without {Option('template')}, plain; not {to}."
        )
    download = read_download(Path(template), LAYOUTS.get(name)) if template else None
    return download.layout if download else LAYOUTS.get(name), download


def _check_out(out: Path, layout: Layout | None, folder: Path | None) -> None:
    suffixes = (".csv",) if layout else (".csv", ".xlsx")
    if out.suffix.lower() not in suffixes:
        raise PeerageError(f"{Option('out')} takes the name of a {' or '.join(suffixes)} file here, not {out}.")
    place = out.resolve().parent
    if folder and place in (folder.resolve(), folder.resolve() / DETAILS) and out.stem.casefold() in COLUMNS:
        raise PeerageError(f"{out} would be one of the course's own tables. Choose another name or folder.")


def _titles(titles: Sequence[str] | str | None, option: Option, standing: Standing) -> dict[str, str]:
    """The titles that were given, by assignment."""
    titles = [title.strip() for title in ([titles] if isinstance(titles, str) else titles or [])]
    if titles and (len(titles) != len(standing.assignments) or not all(titles)):
        count = counted(len(standing.assignments), "assignment")
        raise PeerageError(
            f"Give {option} a title for each {Option('assignments')}, in the same order. This export has {count}."
        )
    return dict(zip(standing.assignments, titles, strict=False))


def _people(standing: Standing) -> pl.DataFrame:
    """Everyone who has not left, with what the roster says of them."""
    roster = standing.result.course.roster
    active = standing.students.filter(pl.col("assignment").is_in(standing.assignments)).select("student").drop_nulls()
    people = active.unique().join(roster, on="student", how="full", coalesce=True)
    return people.filter(~pl.col("left").fill_null(False)).drop("left").cast(pl.String).sort("student")


def _columns(
    standing: Standing,
    marking: Marking,
    only: str | None,
    titles: Mapping[str, str],
    review_titles: Mapping[str, str],
    download: Download | None,
) -> list[Column]:
    """Each assignment's columns. Moodle's Workshop calls its two grades submission and assessment."""
    made, staying = [], standing.students.filter(~pl.col("left")).drop_nulls("student")
    for name in standing.assignments:
        students, title = staying.filter(assignment=name), titles.get(name, name)
        work = (title, f"{title} (submission)")
        all_held = students["hold"].count() and not students["grade"].count()
        if only != "reviewing" and not all_held:
            item = place(work, marking.points, Option("points"), download, must_exist=name not in titles)
            made.append(marking.work(name, students, item))
        if only != "work" and marking.review_weight is None and students["reviewing"].count():
            found = download.find(*work) if download else None
            stem = (found.titles[-1] if found else title).removesuffix(" (submission)")
            usual = (f"{stem} reviewing", f"{stem} (assessment)")
            wanted = (review_titles[name],) if name in review_titles else usual
            made.append(
                marking.reviewing(
                    name, students, place(wanted, marking.review_points, Option("review_points"), download)
                )
            )
    return made


def _outcome(to: str, standing: Standing, made: list[Column], sheets: Sheets, parts: Sequence[str]) -> Export:
    """Work out which grades reach a student, and list who is left without one."""
    if not any(len(students) for students in sheets.reached):
        standing.refuse_if_held(parts)
        raise PeerageError(
            "No grade would reach a student. Check that an authors table says who wrote each submission, and that "
            "the students table has the gradebook's ids."
        )
    rows = standing.students.filter(pl.col("assignment").is_in(standing.assignments))
    _note_missing(rows, made, sheets)
    for (assignment, part, hold), held in standing.held(parts).group_by(
        "assignment", "part", "hold", maintain_order=True
    ):
        column = assignment if part == "grade" else f"{assignment} reviewing"
        sheets.note(held["student"].fill_null(held["submission"]), f"held: {hold}", column)
    for part in ("grade", "reviewing"):
        reached = [
            students.to_frame("student").with_columns(assignment=pl.lit(column.assignment), reached=True)
            for column, students in zip(made, sheets.reached, strict=True)
            if part in column.parts
        ]
        everyone = pl.concat(reached) if reached else rows.clear().select(*STUDENT, reached=True)
        rows = rows.join(everyone, on=STUDENT, how="left", maintain_order="left")
        rows = rows.with_columns(pl.when("reached").then(part).alias(part)).drop("reached")
    rows = rows.filter(pl.col("grade").is_not_null() | pl.col("reviewing").is_not_null())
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
    return Export(to, sheets.tables, summary, pl.concat(sheets.notes), standing.summary(rows, False, parts))


def _note_missing(rows: pl.DataFrame, made: list[Column], sheets: Sheets) -> None:
    sheets.note(rows.filter("left")["student"].unique(maintain_order=True), "left out: has left the course")
    known, source = pl.col("student").is_not_null(), pl.col("source")
    unlisted = pl.col("completion").is_null() & pl.col("reviewing").is_null()
    reasons = {
        "grade": {
            "no grade: their work has no counted score": known
            & (source == "none")
            & pl.col("submission").is_not_null(),
            "no grade: no submission is theirs": (source == "none") & pl.col("submission").is_null(),
            "no grade: several submissions differ; set `override` in authors": source == "several",
            "no student gets this submission's grade; see the authors table": ~known & pl.col("grade").is_not_null(),
        },
        "reviewing": {
            "no reviewing grade: no review is listed as theirs": known & unlisted,
            "0 for reviewing: did none of their reviews": (pl.col("completion") == 0) & (pl.col("reviewing") == 0),
        },
    }
    for column in made:
        own = rows.filter(~pl.col("left"), assignment=column.assignment)
        for reason, applies in (case for part in column.parts for case in reasons[part].items()):
            who = own.filter(applies).select(pl.coalesce("student", "submission")).to_series()
            sheets.note(who, reason, column.item.header)


def _writers(out: Path, done: Export, layout: Layout | None) -> dict[str, Writer]:
    writers: dict[str, Writer] = {}
    for number, table in enumerate(done.tables, 1):
        name = out.name if number == 1 else f"{out.stem}-{number}{out.suffix}"
        as_csv = partial(save_csv, table, bool(layout and layout.quoted))
        writers[name] = partial(save_xlsx, table) if out.suffix.lower() == ".xlsx" else as_csv
    return writers | {f"{out.stem}-notes.csv": partial(save_csv, done.notes, False)}


def _post(
    url: str,
    standing: Standing,
    people: pl.DataFrame,
    marking: Marking,
    only: str | None,
    confirm: Callable[[Export], bool] | None,
    progress: Progress,
) -> Export:
    from ..gradebook.uploads.posting import planned
    from ..platforms.canvas.posting import apply

    if len(standing.assignments) > 1:
        raise PeerageError(f"A Canvas assignment takes one grade. Say whose with {Option('assignments')}.")
    name = standing.assignments[0]
    students = standing.students.filter(~pl.col("left"), assignment=name).drop_nulls("student")
    column, sheets, plan = planned(url, name, students, people, marking, only == "reviewing")
    done = replace(_outcome("canvas", standing, [column], sheets, column.parts), plan=plan)
    if not (confirm and confirm(done)):
        return done

    began, failure = False, None

    def watch(activity: str, step: int, steps: int) -> None:
        nonlocal began
        began = True
        progress(activity, step, steps)

    with standing.recording(done.release.students):
        try:
            posted = apply(plan, watch)
        except BaseException as error:
            if not began:
                raise
            failure = error  # students may have seen some grades, so the record stays and a retry posts the same ones
    if failure:
        raise failure
    return replace(done, posted=posted, release=replace(done.release, recorded=True))
