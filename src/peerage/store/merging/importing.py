"""Work out what a course folder becomes with an export in it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from ...course.build import build_course
from ...course.errors import PeerageError, counted
from ...course.reading import Reading
from ...course.resolving import resolved, respelled
from ...course.tables import Remarks, Table, Tables, every_table
from ...sheets.writing import as_csv
from .. import config
from ..folder import IMPORT_NOTES
from ..loaded import LoadedCourse
from ..plain import as_plain_file, laid_out, own_columns, with_own_columns
from ..snapshot import Snapshot
from .names import named, refuse_other_exports
from .students import merged_students
from .tables import KINDS, REVIEW, aligned, merge, spelled_out


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    assignments: pl.DataFrame  # assignment, action (added or refreshed), reviews (done), new_reviews, staff_grades
    kept: tuple[str, ...]  # what the folder held and still holds, such as "3 staff grades"
    notes: pl.DataFrame  # file, row, reason: each row that was not imported as it stood, or that the import changed
    messages: tuple[str, ...]
    readings: tuple[Reading, ...]  # how the source's columns were understood
    backup: Path | None = None  # where the files that were replaced are


def with_export(
    snapshot: Snapshot, export: LoadedCourse, assignment: str | None, replace: bool, exclude_outside: bool
) -> tuple[Snapshot, Imported]:
    """The course with the export in it, and what that changes. The arguments are those of `import_course`."""
    if export.sources.keys() == {"students"}:
        return _with_class_list(snapshot, export)
    export.require_reviews()
    given, remarks = export.as_written, export.remarks
    if given["reviews"].rows.is_empty():
        raise PeerageError(f"{given['reviews'].file} holds no reviews. It needs a row for each score.")
    stored = with_own_columns(snapshot)
    old = every_table(stored)
    students = merged_students(old, given.get("students") or Table.empty("students"), remarks)
    roster = resolved({"students": students}, remarks)["students"].rows
    old, given = respelled(roster, [old | {"students": students}, given], remarks)
    old = old if old["reviews"].rows.is_empty() else spelled_out(old)
    source = export.folder or export.sources["reviews"]
    fallback = Path(source).stem if isinstance(source, str | PathLike) else "assignment"
    new = named(given, old, (assignment or "").strip() or None, fallback.strip(), remarks)
    old, new = aligned(old, new, export.scale, export.staff_scale)
    if not replace:
        refuse_other_exports(new, old)
    merged = merge(old, new, exclude_outside, remarks)
    _warn_of_strangers(old, new, remarks)
    later = _written(snapshot, stored, merged, remarks)
    _validate(later, new["reviews"].file, new)
    said = remarks.notes, tuple(remarks.messages), tuple(remarks.readings)
    return later, Imported(_counts(old, new, merged), _kept(old, new), *said)


def _with_class_list(snapshot: Snapshot, export: LoadedCourse) -> tuple[Snapshot, Imported]:
    given, remarks, stored = export.as_written["students"], export.remarks, with_own_columns(snapshot)
    if given.rows.is_empty():
        raise PeerageError(f"{given.file} lists no students. It needs a row for each.")
    old = every_table(stored)
    students = merged_students(old, given, remarks)
    before = old["students"].rows["student"].n_unique()
    total = students.rows["student"].n_unique()
    remarks.say(f"The class list has {counted(total, 'student')}, of whom {total - before:,} new.")
    later = _written(snapshot, stored, old | {"students": students}, remarks)
    if old["reviews"].rows.height:
        _validate(later, given.file)
    said = remarks.notes, tuple(remarks.messages), tuple(remarks.readings)
    return later, Imported(_counts(old, every_table({}), old), (), *said)


def _warn_of_strangers(old: Tables, new: Tables, remarks: Remarks) -> None:
    before, now = (tables["reviews"].rows["grader"].unique() for tables in (old, new))
    if len(before) and not now.is_in(before.implode()).any():
        remarks.say(
            f"No reviewer in the export is already in the course (it has ids like {now.min()!s}, the course like "
            f"{before.min()!s}). If they are the same people, export every assignment in the same way."
        )


def _written(snapshot: Snapshot, stored: Tables, merged: Tables, remarks: Remarks) -> Snapshot:
    """With the merged tables in their files. A table that gains nothing stays as its owner saved it."""
    files: dict[str, bytes | None] = {}
    if remarks.notes.height or IMPORT_NOTES in snapshot.files:
        files[IMPORT_NOTES] = as_csv(remarks.notes)
    if plain := config.without_choices(snapshot.files.get(config.FILE)):
        files[config.FILE] = plain
        remarks.say(f"The tables are now plain CSV, so {config.FILE} no longer says how to read them.")
    for kind in reversed(KINDS):
        rows, name = laid_out(kind, merged[kind]), snapshot.names.get(kind)
        same = name and stored[kind].file == name and rows.equals(laid_out(kind, stored[kind]))
        if (same and not plain) or (rows.is_empty() and not name):
            continue
        files |= as_plain_file(snapshot, kind, rows)
        if name and files[name] is None:
            remarks.say(f"{name} is now {kind}.csv.")
    return snapshot.with_files(files)


def _validate(later: Snapshot, file: str, export: Tables | None = None) -> None:
    try:
        later.loaded.course  # noqa: B018  # building it is the check
    except PeerageError as error:
        if isinstance(error.__cause__, OSError):  # the disk is at fault, not the tables
            raise
        if export:
            build_course(export)  # where the export alone is at fault, this names its own rows
        raise PeerageError(
            f"With {file} in it the course could not be graded, so nothing was imported. "
            f"In the merged tables: {error.message.marked}"
        ) from None


def _counts(old: Tables, new: Tables, merged: Tables) -> pl.DataFrame:
    before, now = (tables["reviews"].rows.drop_nulls("score").select(REVIEW).unique() for tables in (old, new))
    counted_rows = {
        "reviews": now,
        "new_reviews": now.join(before, on=REVIEW, how="anti", nulls_equal=True),
        "staff_grades": _staff_grades(merged),
    }
    known = pl.col("assignment").is_in(old["reviews"].rows["assignment"].unique().implode())
    action = pl.when(known).then(pl.lit("refreshed")).otherwise(pl.lit("added"))
    table = new["assignments"].rows.select("assignment", action=action)
    for name, rows in counted_rows.items():
        table = table.join(rows.group_by("assignment").len(name), on="assignment", how="left", maintain_order="left")
    return table.fill_null(0)


def _staff_grades(tables: Tables) -> pl.DataFrame:
    return tables["staff"].rows.drop_nulls("score").select("assignment", "submission").unique()


def _kept(old: Tables, new: Tables) -> tuple[str, ...]:
    reviews = old["reviews"].rows
    amounts = {
        "other assignment": len(set(reviews["assignment"].unique()) - set(new["assignments"].rows["assignment"])),
        "staff grade": _staff_grades(old).height,
        "exclusion": reviews.drop_nulls("excluded").select(REVIEW).n_unique(),
        "override": old["authors"].rows["override"].count(),
        "released grade": old["released"].rows["grade"].count(),
        "extra column": sum(
            name.casefold() not in new[kind].rows.columns and old[kind].has(name)
            for kind in KINDS
            for name in own_columns(kind, old[kind])
        ),
    }
    return tuple(counted(amount, noun) for noun, amount in amounts.items() if amount)
