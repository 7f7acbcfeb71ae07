"""Decide which of a course's assignments an export belongs to, and whether it is all of it or only adds to it."""

import re
from dataclasses import dataclass
from itertools import count

import polars as pl

from ...course.errors import PeerageError, counted, listed
from ...course.remedies import Option
from ...course.schedule import UNNAMED, renamed
from ...course.spelling import as_spelled_in, title_key
from ...course.tables import ORIGIN, Remarks, Table, Tables
from ..memory import Memory
from .comparisons import copied_assignment
from .responses import Overlap, numbered_apart, responses
from .rows import REVIEW, among, in_rounds_of, side_by_side
from .tables import spelled_out


@dataclass(frozen=True)
class Decisions:
    """The arguments of `import_course` that say what to do with an export."""

    assignment: str | None = None
    add: bool = False
    replace: bool = False
    exclude_outside: bool = False

    def check(self) -> None:
        if self.add and self.replace:
            raise PeerageError(f"Choose either {Option('add')} or {Option('replace')}.")


def named(
    export: Tables, folder: Tables, memory: Memory, wish: Decisions, stem: str, remarks: Remarks
) -> dict[str, Table]:
    """The export, spelled out, under the chosen name, else its own, else one that its reviews or file's `stem` give."""
    tables, known = spelled_out(export), folder["assignments"].rows["assignment"].to_list()
    own = tables["assignments"].rows["assignment"].to_list()
    names = {name: memory.name_now(name, known) for name in own}
    if len(set(names.values())) < len(own):  # the export itself tells them apart
        names = {name: name for name in own}
    chosen = as_spelled_in(known, (wish.assignment or "").strip())
    if len(own) > 1:
        tables = renamed(tables, names)
        return _only(tables, names.get(chosen, chosen), list(names.values()), remarks) if chosen else tables
    unnamed = own == [UNNAMED] and not any(
        export[kind].has("assignment") for kind in ("reviews", "comparisons") if kind in export
    )
    source = _sources(tables).get(own[0])
    name = chosen or next((name for name, other in _sources(folder).items() if other == source), None)
    if not name and unnamed and "reviews" not in export:
        name = copied_assignment(tables["comparisons"], folder["comparisons"]) or memory.name_now(stem, known)
        if wish.add and known and name not in known:
            raise PeerageError(f"Say which assignment these choices add to, as in {Option('assignment', known[-1])}.")
    if not name and unnamed and not source:
        name = _by_content(tables["reviews"], folder, memory, memory.name_now(stem, known), wish, remarks)
    name = name or (stem if unnamed else names[own[0]])
    if unnamed and not source:
        tables["reviews"] = _without_earlier_weeks(tables["reviews"], folder, name, remarks)
    return renamed(tables, {own[0]: name})


def download_name(file: str) -> str:
    """A file's name without its ending, and the number that a browser gives a second download."""
    return title_key(re.sub(r"( \(\d+\)|\.[A-Za-z]+)*( \[.*\])?$", "", file))


def _without_earlier_weeks(export: Table, folder: Tables, name: str, remarks: Remarks) -> Table:
    """A form that is used again without being emptied still has the responses of the course's other assignments."""
    stored, rows = folder["reviews"].rows.drop_nulls(["score", "time"]), export.rows
    sent = ["grader", "time"]
    others = stored.filter(pl.col("assignment") != name, ~among(stored, stored.filter(assignment=name), sent))
    for (other,), earlier in others.filter(among(others, rows, sent)).group_by("assignment", maintain_order=True):
        had = among(rows, earlier, sent)
        if not had.all() and Overlap.of(earlier, rows.filter(had)).proven:
            remarks.note(export, rows.filter(had), pl.lit(f"this response belongs to {other}, which has it already"))
            remarks.say(f"{export.file} still has responses of {other}. They are left out of {name}.")
            rows = rows.filter(~had)
    return export.holding(rows)


def _by_content(export: Table, folder: Tables, memory: Memory, stem: str, wish: Decisions, remarks: Remarks) -> str:
    """A download's file name proves nothing: a second one gets another, and next week's may get the same."""
    stored = folder["reviews"].rows.drop_nulls("score").partition_by("assignment", as_dict=True)
    sent = responses(export.rows) if stored else None
    overlaps = {str(name): Overlap.of(rows, export.rows, sent) for (name,), rows in stored.items()}
    same_name = overlaps.get(stem)
    if same_name and (wish.add or wish.replace):
        return stem
    if len(held := [name for name, each in overlaps.items() if each.proven]) > 1:
        raise PeerageError(
            f"{export.file} has the responses of {' and '.join(held)}. Say which of them its new responses belong to, "
            f"as in {Option('assignment', held[-1])}, or give a new name."
        )
    if same_name and same_name.certain and held in ([], [stem]):
        return stem

    def could_be(name: str, overlap: Overlap) -> bool:
        """Teammates rate each other alike every week, so with no times the file's name has a say."""
        files = {download_name(form.file) for form in memory.forms if name in form.assignments} or {title_key(name)}
        own = download_name(export.file)
        return own in files or not (overlap.conflicts or any(numbered_apart(own, file) for file in files))

    copies = held or [name for name, each in overlaps.items() if each.certain and could_be(name, each)]
    if len(copies) == 1:
        remarks.say(f"{export.file} has the responses of {copies[0]}, so it is that assignment.")
        return copies[0]
    if same_name and (same_name.copy or same_name.partly or same_name.late or not same_name.afterwards):
        return stem
    alike = copies or [name for name, each in overlaps.items() if each.copy or each.partly]
    late = [name for name, each in overlaps.items() if each.late]
    if wish.add and len(names := alike or late or list(overlaps)) == 1:
        return names[0]
    if alike:
        raise PeerageError(
            f"{export.file} looks like a copy of {' or '.join(alike)}, or of part of it, which the folder has. "
            f"Refresh that with {Option('assignment', alike[-1])}, or give another name to add it."
        )
    if late or (wish.add and overlaps):
        names = late or list(overlaps)
        raise PeerageError(
            f"{export.file} may hold late reviews of {listed(names, len(names))}, or begin a new assignment. Add them "
            f"with {Option('assignment', names[-1])} and {Option('add')}, or give a new name."
        )
    taken = folder["assignments"].rows["assignment"]
    numbered = (f"{stem} {number}" for number in count(2))
    return next(name for name in numbered if as_spelled_in(taken, name) not in taken) if same_name else stem


def additions(export: Tables, folder: Tables, added: pl.Series, wish: Decisions, remarks: Remarks) -> list[str]:
    """The assignments that the export only adds to. It must be a later copy of any other that the folder has.

    `added` marks the folder's reviews that came as additions, which a later copy need not have.
    """
    ours, theirs, reviews = _sources(folder), _sources(export), export["reviews"]
    rows, adding = folder["reviews"].rows, []
    earlier = rows.with_columns(added=added).filter(in_rounds_of(rows, reviews.rows) & (not wish.replace))
    for name, rows, later in side_by_side(earlier, reviews.rows):
        why = f"which came from {ours.get(name)}"
        if wish.add or among(later, rows.filter("added"), [*REVIEW, "criterion", "score"]).all():
            adding.append(name)
            continue
        if name in ours and name in theirs:
            if ours[name] == theirs[name]:
                continue
        else:
            overlap = Overlap.of(rows.filter(~pl.col("added")), later)
            if overlap.copy and (overlap.certain or not overlap.afterwards):
                continue
            if wish.assignment and overlap.late and not among(later, rows.drop_nulls("score"), REVIEW).any():
                remarks.say(f"{reviews.file} has none of the reviews that {name} has, so its own are added to them.")
                adding.append(name)
                continue
            why = "with other reviews" + f" and other scores in {counted(overlap.conflicts, 'review')}" * bool(
                overlap.conflicts
            )
        raise PeerageError(
            f"{reviews.file}: the folder already has an assignment called {name}, {why}. If these are late reviews, "
            f"use {Option('add')}. If this is another assignment, name it with {Option('assignment')}. If it is the "
            f"whole of {name}, use {Option('replace')}, which excludes the reviews that it lacks."
        )
    return adding


def _sources(tables: Tables) -> dict[str, str]:
    """The address that each assignment was fetched from."""
    rows = tables["assignments"].rows
    return dict(rows.select("assignment", ORIGIN).drop_nulls().iter_rows()) if ORIGIN in rows.columns else {}


def _only(tables: Tables, chosen: str, names: list[str], remarks: Remarks) -> dict[str, Table]:
    if (chosen := as_spelled_in(names, chosen)) not in names:
        raise PeerageError(
            f"{tables['reviews'].file} holds several assignments, and none is called {chosen}. "
            f"Leave out {Option('assignment')}, or choose one of: {listed(names, len(names))}."
        )
    remarks.say(f"Only {chosen} is imported, of the export's {len(names)} assignments.")
    wanted = (pl.col("assignment") == chosen).fill_null(True)
    return {
        kind: table.holding(table.rows.filter(wanted)) if "assignment" in table.rows.columns else table
        for kind, table in tables.items()
    }
