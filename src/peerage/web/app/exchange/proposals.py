"""Change the course from a form that shows its present values. A change that moves grades is confirmed first."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import BadRows, PeerageError
from ....course.tables import ROW
from ....gradebook.moves import moved_grades
from ....store.journal import Conflict
from ....store.merging.changes import in_words
from ....store.snapshot import Snapshot
from ..state.fingerprint import fingerprint
from ..state.workspace import NoCourse, Workspace
from .drafts import Drafts, Kept
from .responder import Respond, Responder

router = APIRouter()
Values = Mapping[str, str]  # a form's fields, as text. A box that is not ticked is blank


@dataclass(frozen=True)
class Proposal:
    """A later course, exactly as it will be saved."""

    version: str  # of the course that it was made from
    later: Snapshot
    description: str
    moves: pl.DataFrame

    @classmethod
    def of(cls, workspace: Workspace, earlier: Snapshot, later: Snapshot, description: str) -> "Proposal":
        files_alone = Snapshot(later.folder, later.files)  # since many drafts are kept, and a loaded course is large
        return cls(earlier.version, files_alone, description, moves_between(workspace, later))

    def save(self, workspace: Workspace) -> None:
        with workspace.turn():
            workspace.save(workspace.as_seen(self.version), self.later, self.description)
        workspace.notices.insert(0, "Saved.")


@dataclass(frozen=True)
class Entry:
    """What was typed into the form at an address, and what came of it."""

    path: str
    query: Values
    typed: Values = field(default_factory=dict)
    problem: PeerageError | None = None
    proposal: Proposal | None = None


def moves_between(workspace: Workspace, later: Snapshot) -> pl.DataFrame:
    """The grades that `later` moves. It must be fit to grade, though the present course need not be."""
    if not later.has_reviews:
        return pl.DataFrame()
    earlier = None
    with suppress(NoCourse, PeerageError):
        earlier = workspace.graded().result
    try:
        result = workspace.trying(later).result
    except BadRows as error:  # by now its rows may hold numbers in place of ids
        if table := next((each for each in later.tables.values() if each.file == error.file), None):
            error.rows = table.rows.join(error.rows, on=ROW, how="semi")
        raise
    with suppress(PeerageError):
        if earlier:
            return moved_grades(workspace.folder, earlier, result)
    return pl.DataFrame()


def without_row_numbers(error: PeerageError) -> PeerageError:
    return PeerageError(in_words(error)) if isinstance(error, BadRows) else error


def as_text(cell: object) -> str:
    """A table's cell as a field's value."""
    if cell is None or isinstance(cell, bool):
        return "on" if cell else ""
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)


def show(respond: Responder, drafts: Drafts, draft: str | None, page: str, present: Values, **context: Any) -> Response:
    """The form with its `present` values, or with those of the `draft` that was typed into it."""
    entry = drafts.get(draft, Entry) if draft else Entry(page, {})
    values = {**present, "shown": fingerprint(present), **entry.typed}
    return respond.page(page, problem=entry.problem, values=values, **context)


def submit(
    respond: Responder,
    drafts: Drafts,
    entry: Entry,
    present_in: Callable[[Snapshot], Values],
    changed: Callable[[Snapshot, Values], Snapshot],
    description: str,
) -> Response:
    """Have the course `changed` by the fields that differ from its present values."""
    workspace, path, query = respond.workspace, entry.path, entry.query
    with workspace.turn():
        snapshot = workspace.snapshot()
        present = present_in(snapshot)
        typed = {name: entry.typed.get(name, "") for name in (*present, "shown")}
        try:
            if typed["shown"] != fingerprint(present):
                typed = {}
                raise Conflict("Nothing was saved: this was changed elsewhere meanwhile. Here it is as it is now.")
            if not (changes := {name: typed[name] for name, value in present.items() if typed[name] != value}):
                workspace.notices.append("Nothing was changed.")
                return respond.go(path, **query)
            proposal = Proposal.of(workspace, snapshot, changed(snapshot, changes), description)
            return settle(respond, drafts, Entry(path, query, typed), proposal)
        except PeerageError as error:
            return respond.go(path, **query, draft=drafts.keep(Entry(path, query, typed, without_row_numbers(error))))


def settle(respond: Responder, drafts: Drafts, entry: Entry, proposal: Proposal) -> Response:
    """Save it and go back to the form, unless it moves grades, which are shown first."""
    if proposal.moves.height:
        return respond.go("moves", draft=drafts.keep(replace(entry, proposal=proposal)))
    proposal.save(respond.workspace)
    return respond.go(entry.path, **entry.query)


@router.get("/moves")
def review(respond: Respond, drafts: Kept, draft: str) -> Response:
    entry, proposal = _proposed(drafts, draft)
    return respond.page("moves", entry=entry, proposal=proposal, draft=draft)


@router.post("/moves")
def confirm(respond: Respond, drafts: Kept, draft: str) -> Response:
    entry, proposal = _proposed(drafts, draft)
    try:
        proposal.save(respond.workspace)
    except PeerageError as error:
        if not entry.typed:  # there is no form to show it in
            raise
        return respond.go(entry.path, **entry.query, draft=drafts.keep(replace(entry, problem=error, proposal=None)))
    return respond.go(entry.path, **entry.query)


def _proposed(drafts: Drafts, draft: str) -> tuple[Entry, Proposal]:
    if not (entry := drafts.get(draft, Entry)).proposal:
        raise PeerageError("There is nothing to confirm here.")
    return entry, entry.proposal
