"""Bring an export into a course folder."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path

import polars as pl

from ..course.build import build_course
from ..course.errors import PeerageError, counted
from ..course.scales import Scale
from ..course.tables import Remarks, Table, Tables
from ..formats import Source, Sources, config
from ..formats.folder import read_table, tables_in
from ..formats.merging import KINDS, REVIEW, merge, spelled_out
from ..formats.merging_files import as_csv, check_folder, read_folder, write_folder
from ..formats.merging_names import named, refuse_other_exports
from ..formats.writing import write_csv
from ..methods.base import Progress, silent

NOTES_FILE = "import_notes.csv"
_FETCHERS = ("canvas_api", "moodle_service")


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    assignments: pl.DataFrame  # assignment, action (added or refreshed), reviews (done), new_reviews, staff_grades
    kept: tuple[str, ...]  # what the folder held and still holds, such as "3 staff grades"
    notes: pl.DataFrame  # file, row, reason: each row that was not imported as it stood, or that the import changed
    messages: tuple[str, ...]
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
    progress: Progress = silent,
) -> Imported:
    """Add an export, a table of reviews or a platform's address to the course folder `out`, or refresh it there.

    `assignment` names the assignment, or picks one of several. One with no name takes the file's. `replace` lets an
    export take the place of an assignment that it does not resemble. `exclude_outside` sets aside the reviews that
    have a score out of range. Bad input raises `PeerageError`, and then nothing is written.
    """
    folder, remarks = Path(out), Remarks()
    progress("Reading", 0, 3)
    export = _read(source, folder, remarks, staff=staff, authors=authors, relations=relations)
    if export["reviews"].rows.is_empty():
        raise PeerageError(f"{export['reviews'].file} holds no reviews. It needs a row for each score.")

    progress("Merging", 1, 3)
    stored = read_folder(folder)
    begun = "reviews" in stored and not stored["reviews"].rows.is_empty()
    old = spelled_out(stored) if begun else {kind: stored.get(kind) or Table.empty(kind) for kind in KINDS}
    fallback = Path(source).stem if isinstance(source, str | PathLike) else "assignment"
    new = named(export, old, (assignment or "").strip() or None, fallback.strip(), remarks)
    if not begun:  # rows typed before the first import are about its assignments
        old = spelled_out(old | {"reviews": new["reviews"]}) | {"reviews": old["reviews"]}
    elif not replace:
        refuse_other_exports(new, old)
    if scale:
        old, new = (_with_scale(tables, new["assignments"].rows["assignment"], scale) for tables in (old, new))
    merged = merge(old, new, exclude_outside, remarks)
    _warn_of_strangers(old, new, remarks)

    progress("Checking", 2, 3)
    files = _files(folder, stored, merged, remarks)
    _validate(folder, files, new)
    backup = write_folder(folder, files)
    return Imported(_counts(old, new, merged), _kept(old, new), remarks.notes, tuple(remarks.messages), backup)


def _read(source: "Source", folder: Path, remarks: Remarks, **others: "Source | None") -> dict[str, Table]:
    if isinstance(source, str) and "://" in source:
        given = {kind: read_table(kind, table) for kind, table in others.items() if table is not None}
        return _fetch(source, remarks) | given
    sources = Sources.find(source, **others)
    for path in tables_in(folder).values() if folder.is_dir() else ():
        if any(other.exists() and other.samefile(path) for other in sources.paths):
            raise PeerageError(f"{path} is already a table of this course. Import into another folder.")
    if sources.config != config.Config():
        remarks.messages.append(f"The source's {config.FILE} is not copied.")
    return sources.read(remarks)


def _fetch(url: str, remarks: Remarks) -> dict[str, Table]:
    for name in _FETCHERS:
        platform = import_module(f"..formats.platforms.{name}", __package__)
        if platform.recognises_url(url):
            return platform.fetch(url, remarks)
    raise PeerageError(
        "That address is of neither a Canvas assignment (.../courses/12/assignments/345) nor a Moodle workshop "
        "(.../mod/workshop/view.php?id=67). Open it in your browser and copy the address, or import a downloaded file."
    )


def _with_scale(tables: Tables, names: pl.Series, scale: Scale) -> dict[str, Table]:
    table, chosen = tables["assignments"], pl.col("assignment").is_in(names.implode())
    ends = {end: pl.when(chosen).then(float(at)).otherwise(end) for end, at in zip(("min", "max"), scale, strict=True)}
    return {**tables, "assignments": table.holding(table.rows.with_columns(**ends))}


def _warn_of_strangers(old: Tables, new: Tables, remarks: Remarks) -> None:
    before, now = (tables["reviews"].rows["grader"].unique() for tables in (old, new))
    if len(before) and not now.is_in(before.implode()).any():
        remarks.messages.append(
            f"No reviewer in the export is already in the course (it has ids like {now.min()!s}, the course like "
            f"{before.min()!s}). If they are the same people, export every assignment in the same way."
        )


def _files(folder: Path, stored: Tables, merged: Tables, remarks: Remarks) -> dict[str, bytes]:
    """The files to write. A table that gains nothing stays as its owner saved it. The reviews make a course: last."""
    files, present = {}, tables_in(folder) if folder.is_dir() else {}
    if remarks.notes.height or (folder / NOTES_FILE).exists():
        write_csv(remarks.notes, notes := io.BytesIO())
        files[NOTES_FILE] = notes.getvalue()
    for kind in reversed(KINDS):
        content, path = as_csv(kind, merged[kind]), present.get(kind)
        if merged[kind].rows.is_empty() or (
            path and stored[kind].file == path.name and content == as_csv(kind, stored[kind])
        ):
            continue
        files[f"{kind}.csv"] = content
        if path and path.suffix.lower() != ".csv":
            remarks.messages.append(f"{path.name} is now {kind}.csv.")
    return files


def _validate(folder: Path, files: Mapping[str, bytes], export: Tables) -> None:
    try:
        check_folder(folder, files)
    except PeerageError as error:
        build_course(export)  # where the export alone is at fault, this names its own rows
        raise PeerageError(
            f"With {export['reviews'].file} in it the course could not be graded, so nothing was imported. "
            f"In the merged tables: {error}"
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
            len({name.casefold() for name in old[kind].rows.columns} - set(new[kind].rows.columns)) for kind in KINDS
        ),
    }
    return tuple(counted(amount, noun) for noun, amount in amounts.items() if amount)
