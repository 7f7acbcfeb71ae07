"""Work out what a course folder becomes with an export in it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import msgspec
import polars as pl

from ...course.ballots import with_choices_as_reviews
from ...course.build import build_course
from ...course.errors import BadRows, PeerageError, counted
from ...course.reading import Reading
from ...course.remedies import Option
from ...course.resolving import resolved, respelled
from ...course.spelling import as_spelled_in
from ...course.tables import ROW, Remarks, Table, Tables, every_table
from ...sheets.files import title_of
from ...sheets.writing import as_csv
from ..folder import IMPORT_NOTES
from ..loaded import LoadedCourse
from ..memory import Memory
from ..own_work import with_known_teammates
from ..plain import STORED, own_columns, with_own_columns, with_tables
from ..snapshot import Snapshot
from .authors import merged_authors, with_omitted_members
from .changes import COURSE, announce_new_scales, in_words, note_changed_reviews
from .comparisons import merged_comparisons
from .forms import Export, form_of
from .inherited import with_inherited_scales
from .linking import Link, linked
from .listings import with_listings
from .names import Decisions, additions, named
from .reviews import with_corrected_names, with_known_criteria, with_known_spellings
from .rows import REVIEW, among
from .students import merged_students
from .tables import aligned, has_judgements, merge, spelled_out

_ADDED = ["assignment", "grader", "submission"]


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    assignments: (
        pl.DataFrame
    )  # assignment, action (added, refreshed or extended), reviews (done), new_reviews, staff_grades
    kept: tuple[str, ...]  # what the folder held and still holds, such as "3 staff grades"
    notes: pl.DataFrame  # file, row, reason: what was not imported as it stood, and what the import changed
    messages: tuple[str, ...]
    readings: tuple[Reading, ...]  # how the source's columns were understood
    backup: Path | None = None  # where the files that were replaced are


def with_export(
    snapshot: Snapshot, source: Export, wish: Decisions, link: Link | None = None
) -> tuple[Snapshot, Imported]:
    """The course with the export in it, and what that changes."""
    export = source.loaded
    wish.check()
    if export.sources.keys() in ({"students"}, {"authors"}):
        return _with_listing(snapshot, export, wish)
    export.require_reviews()
    given, remarks = export.as_written, export.remarks
    source.refuse_new_questions()
    judged = "reviews" if "reviews" in given else "comparisons"
    if not has_judgements(given):
        raise PeerageError(f"{given[judged].file} holds no reviews. It needs a row for each score.")
    stored, memory = with_own_columns(snapshot), Memory.of(snapshot)
    old, given = _with_one_roster(every_table(stored), given, remarks)
    if any(reading.table == "reviews" and not reading.is_plain for reading in remarks.readings):
        given = with_known_teammates(old, with_known_spellings(old, given))
    path = export.folder or export.sources.get("reviews", export.sources.get("comparisons"))
    stem = title_of(Path(path)) if isinstance(path, str | PathLike) else "assignment"
    new = with_known_criteria(old, named(given, old, memory, wish, stem.strip(), remarks), remarks)
    if source.like and source.like.assignments and not export.scale:
        new = with_inherited_scales(old, new, source.like.assignments[-1], remarks)
    before = old
    old, new = aligned(old, new, export.scale, export.staff_scale)

    added = among(old["reviews"].rows, _added_reviews(memory), _ADDED) & (not wish.replace)
    extended = additions(new, old, added, wish, remarks)
    old = old if extended else with_corrected_names(old, new, remarks)
    if not (wish.replace or export.folder or isinstance(export.sources.get("authors"), Table | None)):
        new["authors"] = with_omitted_members(old, new, wish.add)
    choices = merged_comparisons(old["comparisons"], new["comparisons"], wish.add, wish.replace, remarks)
    merged = merge(old, new, extended, added, wish.exclude_outside, remarks)
    merged["comparisons"] = old["comparisons"].holding(choices)
    if wish.add:
        extended += sorted({*old["comparisons"].rows["assignment"]} & {*new["comparisons"].rows["assignment"]})
    merged = linked(old, new, merged, link or Link(), remarks)
    note_changed_reviews(old, new["reviews"], merged, remarks)
    announce_new_scales(before, merged, remarks)
    _warn_of_strangers(old, new, extended, remarks)
    later = _written(snapshot, stored, merged, remarks, new[judged].file, new)
    done = _imported(remarks, _counts(old, new, merged, extended), _kept(old, new))
    return _remembering(memory, source, new, extended, wish.replace).kept_in(later), done


def _with_one_roster(old: Tables, given: Tables, remarks: Remarks) -> tuple[dict[str, Table], dict[str, Table]]:
    """The course and the export, with the ids of their joint class list. The course is `spelled_out`."""
    students = merged_students(old, given.get("students") or Table.empty("students"), remarks)
    roster = resolved({"students": students}, remarks)["students"].rows
    old = {**old, "students": students}
    ours, theirs = respelled(roster, [{kind: Table(COURSE, each.rows) for kind, each in old.items()}, given], remarks)
    ours = {kind: old[kind].holding(each.rows) for kind, each in ours.items()}
    return spelled_out(ours) if has_judgements(ours) else ours, theirs


def _imported(remarks: Remarks, counts: pl.DataFrame, kept: tuple[str, ...] = ()) -> Imported:
    return Imported(counts, kept, _notes(remarks), tuple(remarks.messages), tuple(remarks.readings))


def _notes(remarks: Remarks) -> pl.DataFrame:
    """Only the rows of the files that were given keep their numbers."""
    notes = remarks.notes.with_columns(pl.when(pl.col("file") != COURSE).then(ROW).alias(ROW))
    return notes.unique().sort(ROW, "file", "reason", nulls_last=True)


def _added_reviews(memory: Memory) -> pl.DataFrame:
    rows = [(name, *pair) for name, pairs in memory.added.items() for pair in pairs]
    return pl.DataFrame(rows, dict.fromkeys(_ADDED, pl.String), orient="row")


def _remembering(memory: Memory, source: Export, new: Tables, extended: list[str], replaced: bool) -> Memory:
    """With the export's form, and with its reviews if they are additions. Replacing an assignment forgets those."""
    names, added = new["assignments"].rows["assignment"].to_list(), dict(memory.added)
    for name in (name for name in names if name in added or name in extended):
        pairs = set(new["reviews"].rows.filter(assignment=name).drop_nulls("score").select(_ADDED[1:]).iter_rows())
        earlier = set(() if replaced else added.get(name, ()))
        added[name] = sorted(earlier | pairs if name in extended else earlier)
    memory = msgspec.structs.replace(memory, added={name: pairs for name, pairs in added.items() if pairs})
    memory, form = with_listings(memory, source.loaded), form_of(source, names)
    return memory.with_form(form) if form else memory


def _with_listing(snapshot: Snapshot, export: LoadedCourse, wish: Decisions) -> tuple[Snapshot, Imported]:
    """The course with a class list or a table of authors in it, and no new reviews."""
    (kind,), remarks = export.sources, export.remarks
    given, stored = export.as_written[kind], with_own_columns(snapshot)
    if given.rows.is_empty():
        raise PeerageError(f"{given.file} lists no {kind}. It needs a row for each.")
    old = every_table(stored)
    merged = _with_class_list(old, given, remarks) if kind == "students" else _with_authors(old, given, wish, remarks)
    later = with_listings(Memory.of(snapshot), export).kept_in(_written(snapshot, stored, merged, remarks, given.file))
    nothing = every_table({})
    return later, _imported(remarks, _counts(nothing, nothing, nothing, []))


def _with_class_list(old: Tables, given: Table, remarks: Remarks) -> Tables:
    students = merged_students(old, given, remarks)
    before, total = (each.rows["student"].n_unique() for each in (old["students"], students))
    remarks.say(f"The class list has {counted(total, 'student')}, of whom {total - before:,} new.")
    return {**old, "students": students}


def _with_authors(old: Tables, given: Table, wish: Decisions, remarks: Remarks) -> Tables:
    """The table takes the place of what was known of its work's authors."""
    old, new = _with_one_roster(old, {"authors": given}, remarks)
    rows = with_known_spellings(old, new)["authors"].rows
    names = rows["assignment"].fill_null(wish.assignment) if wish.assignment else rows["assignment"]
    if names.has_nulls():
        raise PeerageError(f"Say which assignment {given.file} is for, with {Option('assignment')}.")
    known = pl.concat(old[kind].rows["assignment"] for kind in ("assignments", "authors")).drop_nulls().unique()
    given = given.holding(rows.with_columns(names.replace({each: as_spelled_in(known, each) for each in set(names)})))
    given = given if wish.replace else with_omitted_members(old, every_table({"authors": given}), wish.add)
    for (name,), own in given.rows.group_by("assignment", maintain_order=True):
        work, authors = (counted(own[each].n_unique(), each) for each in ("submission", "student"))
        remarks.say(f"{name}{'' if name in known else ', a new assignment,'} has {work} by {authors}.")
    return old | {"authors": old["authors"].holding(merged_authors(old["authors"], given, remarks))}


def _warn_of_strangers(old: Tables, new: Tables, extended: list[str], remarks: Remarks) -> None:
    before, now = (with_choices_as_reviews(tables)["reviews"].rows["grader"].unique() for tables in (old, new))
    if len(before) and not extended and not now.is_in(before.implode()).any():
        remarks.say(
            f"No reviewer in the export is already in the course (it has ids like {now.min()!s}, the course like "
            f"{before.min()!s}). If they are the same people, export every assignment in the same way."
        )


def _written(
    snapshot: Snapshot, stored: Tables, merged: Tables, remarks: Remarks, file: str, export: Tables | None = None
) -> Snapshot:
    """With the `merged` tables and the notes in their files, provided that any reviews can still be graded."""
    later = with_tables(snapshot, stored, merged, remarks)
    if remarks.notes.height or IMPORT_NOTES in snapshot.files:
        later = later.with_files({IMPORT_NOTES: as_csv(_notes(remarks))})
    try:
        if has_judgements(merged):
            later.check(merged["reviews"].rows)
    except PeerageError as error:
        if isinstance(error.__cause__, OSError):  # the disk is at fault, not the tables
            raise
        if export:
            build_course(export)  # where the export alone is at fault, this names its own rows
        cause = in_words(error) if isinstance(error, BadRows) else error.message.marked
        raise PeerageError(
            f"With {file} in it the course could not be graded, so nothing was imported. {cause}"
        ) from None
    return later


def _counts(old: Tables, new: Tables, merged: Tables, extended: list[str]) -> pl.DataFrame:
    old, new = with_choices_as_reviews(old), with_choices_as_reviews(new)
    before, now = (tables["reviews"].rows.drop_nulls("score").select(REVIEW).unique() for tables in (old, new))
    counted_rows = {
        "reviews": now,
        "new_reviews": now.join(before, on=REVIEW, how="anti", nulls_equal=True),
        "staff_grades": _staff_grades(merged),
    }
    known = pl.col("assignment").is_in(old["reviews"].rows["assignment"].unique().implode())
    action = pl.when(known).then(pl.lit("refreshed")).otherwise(pl.lit("added"))
    action = pl.when(pl.col("assignment").is_in(extended)).then(pl.lit("extended")).otherwise(action)
    table = new["assignments"].rows.select("assignment", action=action)
    for name, rows in counted_rows.items():
        table = table.join(rows.group_by("assignment").len(name), on="assignment", how="left", maintain_order="left")
    return table.fill_null(0)


def _staff_grades(tables: Tables) -> pl.DataFrame:
    return tables["staff"].rows.drop_nulls("score").select("assignment", "submission").unique()


def _kept(old: Tables, new: Tables) -> tuple[str, ...]:
    reviews = with_choices_as_reviews(old)["reviews"].rows
    amounts = {
        "other assignment": len(set(reviews["assignment"].unique()) - set(new["assignments"].rows["assignment"])),
        "staff grade": _staff_grades(old).height,
        "exclusion": reviews.drop_nulls("excluded").select(REVIEW).n_unique(),
        "override": old["authors"].rows["override"].count(),
        "released grade": old["released"].rows["grade"].count(),
        "extra column": sum(
            name.casefold() not in new[kind].rows.columns and old[kind].has(name)
            for kind in STORED
            for name in own_columns(kind, old[kind])
        ),
    }
    return tuple(counted(amount, noun) for noun, amount in amounts.items() if amount)
