"""Decide who reviews whom: preview an allocation by name, then save, download or remove it."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from fastapi import APIRouter, Response

from ....advice.allocation.pool import name_tables
from ....api.allocate import FILE, allocate
from ....course.errors import PeerageError
from ....course.spelling import as_spelled_in
from ....course.tables import Remarks
from ....course.teams import with_team_members
from ....sheets.writing import as_csv
from ....store.assignments import assignments_of, with_assignment_renamed, without_allocation
from ....store.snapshot import Snapshot
from ..exchange.drafts import Kept
from ..exchange.forms import Fields
from ..exchange.proposals import Entry, Proposal, Values, settle, without_row_numbers
from ..exchange.responder import Respond

router = APIRouter()
_SWITCHES = ("within_sections", "teams", "pairs")
_USUAL = {"reviews": "3"}


@dataclass(frozen=True)
class Plan:
    typed: Values
    problem: PeerageError | None = None
    assignment: str = ""
    proposal: Proposal | None = None
    messages: tuple[str, ...] = ()
    rows: pl.DataFrame | None = None  # the proposal's, from `_by_name`


@router.get("/allocate")
def choose(respond: Respond, drafts: Kept, assignment: str = "", draft: str | None = None) -> Response:
    """The form, with the plan that it led to or else the assignment's saved allocation."""
    snapshot = respond.workspace.snapshot()
    plan = drafts.get(draft, Plan) if draft else Plan(_USUAL | {"assignment": assignment}, assignment=assignment)
    rows = _by_name(snapshot, plan.assignment) if plan.rows is None else plan.rows
    is_shown = pl.col("against").is_not_null() | pl.col("against").is_null().all()  # pairs, where there are any
    work = pl.struct("submission", "authors", "against", "against_authors").filter(is_shown)
    return respond.page(
        "setting_up/allocate",
        problem=plan.problem,
        plan=plan,
        draft=draft,
        seen=snapshot.version,
        rows=rows,
        reviewers=rows.group_by("grader", maintain_order=True).agg(pl.first("name"), work=work),
        saved=name_tables(snapshot.tables)[0]["allocation"].rows["assignment"].unique(maintain_order=True).to_list(),
        known=respond.workspace.assignments(),
        has_people=snapshot.has_reviews or bool(snapshot.names.keys() & {"students", "authors"}),
    )


@router.post("/allocate")
def preview(respond: Respond, drafts: Kept, fields: Fields) -> Response:
    workspace = respond.workspace
    messages: list[str] = []
    try:
        with workspace.turn():
            snapshot = workspace.snapshot()
            name, later = _allocated(snapshot, fields, messages.append)
            proposal = Proposal.of(workspace, snapshot, later, f"Allocated the reviews of {name}.")
        plan = Plan(fields, None, name, proposal, tuple(messages), _by_name(later, name))
    except PeerageError as error:
        plan = Plan(fields, without_row_numbers(error))
    return respond.go("allocate", draft=drafts.keep(plan))


@router.post("/allocation")
def save(respond: Respond, drafts: Kept, draft: str) -> Response:
    plan = drafts.get(draft, Plan)
    try:
        if not plan.proposal:
            raise PeerageError("Preview the allocation first.")
        plan.proposal.save(respond.workspace)
    except PeerageError as error:
        return respond.go("allocate", draft=drafts.keep(Plan(plan.typed, error)))
    return respond.go("allocate", assignment=plan.assignment)


@router.post("/unallocate")
def remove(respond: Respond, drafts: Kept, fields: Fields, assignment: str) -> Response:
    workspace = respond.workspace
    with workspace.turn():
        snapshot = workspace.as_seen(fields.get("version"))
        later, description = without_allocation(snapshot, assignment), f"Removed the allocation of {assignment}."
        return settle(respond, drafts, Entry("allocate", {}), Proposal.of(workspace, snapshot, later, description))


@router.get("/allocation")
def download(respond: Respond, assignment: str) -> Response:
    if (rows := _by_name(respond.workspace.snapshot(), assignment)).is_empty():
        raise PeerageError(f"No allocation is saved for {assignment}.")
    headers = {"Content-Disposition": f'attachment; filename="{FILE}"'}
    return Response(as_csv(rows.select(each for each in rows if each.count())), headers=headers, media_type="text/csv")


def _allocated(snapshot: Snapshot, fields: Values, tell: Callable[[str], object]) -> tuple[str, Snapshot]:
    """The assignment, and the course with a new allocation in place of any that it had."""
    reviews, seed = (fields.get(name) or "0" for name in ("reviews", "seed"))
    if not (name := fields.get("assignment", "")):
        raise PeerageError("Name the assignment, which may be a new one.")
    if not all(each.isdecimal() and len(each) < 10 for each in (reviews, seed)):
        raise PeerageError("“Reviews by each student” and “Draw” take whole numbers.")
    name = as_spelled_in(name_tables(snapshot.tables)[1], name)
    if snapshot.has_reviews and len(names := assignments_of(snapshot)) == 1 and name not in names:
        snapshot = with_assignment_renamed(snapshot, names[0], names[0])  # so that every row names its assignment
    options = {switch: switch in fields for switch in _SWITCHES}
    with without_allocation(snapshot, name).unpacked() as loaded:
        assert loaded.folder
        draw = int(seed) if fields.get("seed") else None
        allocate(loaded.folder, name, reviews=int(reviews), seed=draw, out=loaded.folder, tell=tell, **options)
        return name, Snapshot(snapshot.folder, Snapshot.of(loaded.folder).files)


def _by_name(snapshot: Snapshot, assignment: str) -> pl.DataFrame:
    """The assignment's allocation, with each reviewer's name and address and each submission's authors."""
    tables = snapshot.tables
    people = tables["students"].rows.group_by("student").agg(pl.col("name", "email").max())
    authors = with_team_members(tables, name_tables(tables)[1], Remarks()).rows.filter(assignment=assignment)
    own = people.join(authors, left_on="student", right_on="submission", how="anti")
    authors = pl.concat([authors, own.select("student", submission="student")], how="diagonal")
    work = authors.join(people, on="student", how="left", maintain_order="left").group_by("submission")
    work_by = work.agg(pl.col("url").max(), authors=pl.coalesce("name", "student").str.join(", "))
    rows = tables["allocation"].rows.filter(assignment=assignment)
    rows = rows.join(people, left_on="grader", right_on="student", how="left").join(
        work_by, on="submission", how="left"
    )
    rivals = work_by.select(against="submission", against_authors="authors", against_url="url")
    rows = rows.join(rivals, on="against", how="left").sort(pl.coalesce("name", "grader"), "grader", "row")
    return rows.select("assignment", "grader", "name", "email", "submission", "authors", "url", *rivals.columns)
