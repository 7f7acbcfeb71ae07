"""Set an assignment up: its scales, rubric and kind, and what is owed."""

from functools import partial
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ....course.ballots import ranked_in
from ....course.errors import PeerageError
from ....course.kinds import CONTRIBUTION, kinds_of
from ....course.scales import as_stored
from ....course.spelling import as_spelled_in
from ....course.tables import Remarks
from ....course.teamwork import DEFAULT_WEIGHT
from ....store.assignments import assignment_called, assignments_of
from ....store.cells import CRITERION, Cells, with_assignment, with_rows, without_criterion
from ....store.merging.tables import rubric_by_assignment, spelled_out
from ....store.snapshot import Snapshot
from ..exchange.drafts import Kept
from ..exchange.forms import Fields, number, scale, share
from ..exchange.proposals import Entry, Values, as_text, show, submit
from ..exchange.responder import Respond
from ..state.workspace import NoCourse

router = APIRouter()
_SCALES = {"low": "min", "high": "max", "staff_low": "staff_min", "staff_high": "staff_max"}  # each field's column
_SHARES = {"staff_weight": "“Your mark's share”", "contribution_weight": "“Share at stake”"}  # typed as percentages
_TEXTS = ("kind", "applies_to", "contribution_rule")
_RANGE = {"min": "the lowest mark", "max": "the highest mark", "weight": "the weight"}
_NEW = "new"  # in place of a number, for the rubric's row in which a criterion is added


@router.get("/setup")
def set_up(respond: Respond, drafts: Kept, assignment: str | None = None, draft: str | None = None) -> Response:
    if not (snapshot := respond.workspace.snapshot()).has_reviews:
        raise NoCourse
    names = assignments_of(snapshot)
    name = assignment_called(snapshot, assignment or names[-1])
    context = {"name": name, "names": names, "criteria": _criteria(name, snapshot), "usual_weight": DEFAULT_WEIGHT}
    context["marked"] = _marked(name, snapshot)
    context["of_choices"] = name in snapshot.tables["comparisons"].rows["assignment"]
    return show(respond, drafts, draft, "setting_up/setup", _present(name, snapshot), **context)


@router.post("/setup")
def change(respond: Respond, drafts: Kept, fields: Fields, assignment: str) -> Response:
    entry, description = Entry("setup", {"assignment": assignment}, fields), f"Changed the setup of {assignment}."
    return submit(respond, drafts, entry, partial(_present, assignment), partial(_changed, assignment), description)


def _criteria(name: str, snapshot: Snapshot) -> list[dict[str, Any]]:
    """The rubric's rows that hold for the assignment, or else the criteria that its marks use."""
    if (declared := rubric_by_assignment(spelled_out(snapshot.tables)).filter(assignment=name)).height:
        return declared.unique(CRITERION, maintain_order=True).select(*CRITERION, *_RANGE, "category").to_dicts()
    return [{"criterion": each} for each in _marked(name, snapshot)]


def _marked(name: str, snapshot: Snapshot) -> list[str]:
    """The criteria that the assignment's reviews or staff marks use."""
    used = pl.concat(snapshot.tables[kind].rows.filter(assignment=name)["criterion"] for kind in ("reviews", "staff"))
    return used.drop_nulls().unique(maintain_order=True).to_list()


def _present(name: str, snapshot: Snapshot) -> Values:
    rows = spelled_out(snapshot.tables)["assignments"].rows
    rows = rows.with_columns(
        kinds_of(rows["kind"], Remarks()), pl.col(_SHARES) * 100, pl.col("contribution_rule").str.to_lowercase()
    )
    row = rows.filter(assignment=assignment_called(snapshot, name)).row(0, named=True)
    row["applies_to"] = as_spelled_in(rows["assignment"], row["applies_to"] or "")
    cells = {field: row[column] for field, column in _SCALES.items()}
    cells |= {column: row[column] for column in (*_SHARES, *_TEXTS, "required_reviews", "calibration")}
    # The criteria's names are among the values, so that a form is out of date when they differ.
    for at, criterion in [*enumerate(_criteria(name, snapshot)), (_NEW, {})]:
        cells |= {f"{column}.{at}": criterion.get(column) for column in (*_RANGE, "criterion", "remove")}
    return {field: as_text(cell) for field, cell in cells.items()}


def _changed(name: str, snapshot: Snapshot, changes: Values) -> Snapshot:
    values, criteria = {**_present(name, snapshot), **changes}, _criteria(name, snapshot)
    if rubric := _rubric_rows(name, criteria, values, changes):
        snapshot = with_rows(snapshot, "rubric", rubric)
    for criterion in (each for at, each in enumerate(criteria) if values[f"remove.{at}"]):
        if criterion["criterion"] in _marked(name, snapshot):
            raise PeerageError(f"{criterion['criterion']} has marks. To leave it out, give it a weight of 0.")
        snapshot = without_criterion(snapshot, name, criterion)
    cells = _cells(values, changes, name in ranked_in(snapshot.tables))
    return with_assignment(snapshot, name, cells) if cells else snapshot


def _cells(values: Values, changes: Values, ranked: bool) -> Cells:
    """Those of the assignment's row that change."""
    ends: dict[str, float | None] = {}
    for prefix in ("", "staff_"):
        if stated := scale(values, prefix):
            ends[f"{prefix}low"], ends[f"{prefix}high"] = as_stored(stated, ranked)
    if changes.get("applies_to") and values["kind"] != CONTRIBUTION:
        raise PeerageError("Only ratings of teammates adjust another assignment. Choose that under “The reviews are”.")
    cells: dict[str, str | float | bool | None] = {}
    for field, typed in changes.items():
        if field in _SCALES:
            cells[_SCALES[field]] = ends.get(field) if typed else None
        elif field in _SHARES:
            cells[field] = share(typed, _SHARES[field])
        elif field in _TEXTS:
            cells[field] = typed or None
        elif field == "required_reviews":
            cells[field] = number(typed, "“Reviews that each student owes”")
        elif field == "calibration":
            cells[field] = bool(typed)
    return cells | ({"applies_to": None} if changes.get("kind", CONTRIBUTION) != CONTRIBUTION else {})


def _rubric_rows(name: str, criteria: list[dict[str, Any]], values: Values, changes: Values) -> list[Cells]:
    """The whole rubric if any of it changes, in rows that name the assignment so that no other is affected."""
    changed = {field.partition(".")[2] for field in changes} - {""}
    rows = {str(at): each for at, each in enumerate(criteria) if not values[f"remove.{at}"]}
    if _NEW in changed:
        known, new = [each["criterion"] for each in criteria], values[f"criterion.{_NEW}"]
        if not new or as_spelled_in(known, new) in known:
            raise PeerageError("Give the new criterion a name that no other has.")
        rows[_NEW] = {"criterion": new}
    rubric: list[Cells] = []
    for at, row in rows.items() if changed else ():
        called = row["criterion"]
        ends = {column: number(values[f"{column}.{at}"], f"For {called}, {what}") for column, what in _RANGE.items()}
        low, high = ends["min"] or 0.0, ends["max"]
        if high is None or high <= low:
            raise PeerageError(f"Give {called} a highest mark that is above its lowest.")
        rubric.append({"assignment": name, **row, **ends, "min": low})
    return rubric
