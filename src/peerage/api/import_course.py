"""Bring an export into a course folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path

import polars as pl

from ..course.build import build_course
from ..course.errors import PeerageError, counted
from ..course.reading import Reading
from ..course.scales import Scale
from ..course.tables import Remarks, Table, Tables
from ..methods.base import Progress, silent
from ..sheets.columns import fold_addresses
from ..store import Source, Sources, config
from ..store.journal import locked
from ..store.merging.files import (
    as_csv,
    check_folder,
    laid_out,
    own_columns,
    plain_config,
    read_folder,
    stored_tables,
    write_folder,
)
from ..store.merging.names import named, refuse_other_exports
from ..store.merging.tables import KINDS, REVIEW, aligned, merge, spelled_out
from ..store.sources import lay_over
from .arguments import checked_scale

NOTES_FILE = "import_notes.csv"
_FETCHERS = ("canvas.api", "moodle")


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    assignments: pl.DataFrame  # assignment, action (added or refreshed), reviews (done), new_reviews, staff_grades
    kept: tuple[str, ...]  # what the folder held and still holds, such as "3 staff grades"
    notes: pl.DataFrame  # file, row, reason: each row that was not imported as it stood, or that the import changed
    messages: tuple[str, ...]
    readings: tuple[Reading, ...]  # how the source's columns were understood
    backup: Path | None  # where the files that were replaced are


def import_course(
    source: "Source",
    out: str | PathLike[str],
    *,
    assignment: str | None = None,
    replace: bool = False,
    exclude_outside: bool = False,
    staff: "Source | None" = None,
    authors: "Source | None" = None,
    relations: "Source | None" = None,
    scale: Scale | None = None,
    staff_scale: Scale | None = None,
    progress: Progress = silent,
    **choices: object,
) -> Imported:
    """Add an export, a table of reviews or a platform's address to the course folder `out`, or refresh it there.

    `assignment` names the assignment, or picks one of several. One with no name takes the file's. `replace` lets an
    export take the place of an assignment that it does not resemble. `exclude_outside` sets aside the reviews that
    have a score out of range. `choices` are `grade`'s options for reading a spreadsheet: columns, layout, sheet,
    decimal, dates and words. Bad input raises `PeerageError`, and then nothing is written.
    """
    folder, remarks = Path(out), Remarks()
    progress("Reading", 0, 3)
    export = _read(source, folder, choices, remarks, staff=staff, authors=authors, relations=relations)
    if export["reviews"].rows.is_empty():
        raise PeerageError(f"{export['reviews'].file} holds no reviews. It needs a row for each score.")

    with locked(folder):
        progress("Merging", 1, 3)
        stored = read_folder(folder)
        begun = "reviews" in stored and not stored["reviews"].rows.is_empty()
        old = spelled_out(stored) if begun else {kind: stored.get(kind) or Table.empty(kind) for kind in KINDS}
        fallback = Path(source).stem if isinstance(source, str | PathLike) else "assignment"
        new = named(export, old, (assignment or "").strip() or None, fallback.strip(), remarks)
        old, new = aligned(old, new, checked_scale(scale), checked_scale(staff_scale))
        if not replace:
            refuse_other_exports(new, old)
        merged = merge(old, new, exclude_outside, remarks)
        _warn_of_strangers(old, new, remarks)

        progress("Checking", 2, 3)
        files = _files(folder, stored, merged, remarks)
        _validate(folder, files, new)
        backup = write_folder(folder, files)
    said = remarks.notes, tuple(remarks.messages), tuple(remarks.readings)
    return Imported(_counts(old, new, merged), _kept(old, new), *said, backup)


def _read(
    source: "Source", folder: Path, choices: Mapping[str, object], remarks: Remarks, **others: "Source | None"
) -> dict[str, Table]:
    if isinstance(source, str) and "://" in source:
        extra = {kind: table for kind, table in others.items() if table is not None}
        given = Sources(extra, config.Config().overridden(**choices)).read(remarks)
        export = {kind: fold_addresses(table) for kind, table in _fetch(source, remarks).items()}
        if "staff" in given and "staff" in export:
            given["staff"] = lay_over(given["staff"], export["staff"], remarks)
        return export | given
    sources = Sources.find(source, choices, **others)
    for path in stored_tables(folder).values():
        if any(other.exists() and other.samefile(path) for other in sources.paths):
            raise PeerageError(f"{path} is already a table of this course. Import into another folder.")
    if isinstance(source, str | PathLike) and Path(source, config.FILE).is_file():
        remarks.say(f"The method and settings in the source's {config.FILE} are not copied.")
    return sources.read(remarks)


def _fetch(url: str, remarks: Remarks) -> dict[str, Table]:
    for name in _FETCHERS:
        platform = import_module(f"..platforms.{name}", __package__)
        if platform.recognises_url(url):
            return platform.fetch(url, remarks)
    raise PeerageError(
        "That address is of neither a Canvas assignment (.../courses/12/assignments/345) nor a Moodle workshop "
        "(.../mod/workshop/view.php?id=67). Open it in your browser and copy the address, or import a downloaded file."
    )


def _warn_of_strangers(old: Tables, new: Tables, remarks: Remarks) -> None:
    before, now = (tables["reviews"].rows["grader"].unique() for tables in (old, new))
    if len(before) and not now.is_in(before.implode()).any():
        remarks.say(
            f"No reviewer in the export is already in the course (it has ids like {now.min()!s}, the course like "
            f"{before.min()!s}). If they are the same people, export every assignment in the same way."
        )


def _files(folder: Path, stored: Tables, merged: Tables, remarks: Remarks) -> dict[str, bytes]:
    """The files to write. A table that gains nothing stays as its owner saved it. The reviews make a course: last."""
    files, present = {}, stored_tables(folder)
    if remarks.notes.height or (folder / NOTES_FILE).exists():
        files[NOTES_FILE] = as_csv(remarks.notes)
    if plain := plain_config(folder):
        files[config.FILE] = plain
        remarks.say(f"The tables are now plain CSV, so {config.FILE} no longer says how to read them.")
    for kind in reversed(KINDS):
        rows, path = laid_out(kind, merged[kind]), present.get(kind)
        same = path and stored[kind].file == path.name and rows.equals(laid_out(kind, stored[kind]))
        if (same and not plain) or (rows.is_empty() and not path):
            continue
        files[f"{kind}.csv"] = as_csv(rows)
        if path and path.suffix.lower() != ".csv":
            remarks.say(f"{path.name} is now {kind}.csv.")
    return files


def _validate(folder: Path, files: Mapping[str, bytes], export: Tables) -> None:
    try:
        check_folder(folder, files)
    except PeerageError as error:
        if isinstance(error.__cause__, OSError):  # the disk is at fault, not the tables
            raise
        build_course(export)  # where the export alone is at fault, this names its own rows
        raise PeerageError(
            f"With {export['reviews'].file} in it the course could not be graded, so nothing was imported. "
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
