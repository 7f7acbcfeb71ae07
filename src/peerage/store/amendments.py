"""Add a student's amendment to a course, or take one back."""

from dataclasses import dataclass

import polars as pl

from ..course.amendments import ACTIONS, OUTCOMES, descriptions, placed
from ..course.errors import PeerageError
from ..course.identity import STUDENT, among
from ..course.remedies import Option
from ..course.schedule import UNNAMED
from ..course.tables import ROW, Table
from .loaded import LoadedCourse
from .plain import as_plain_file, laid_out, with_own_columns
from .snapshot import Snapshot

REMOVE = "remove"
_KIND = "amendments"


@dataclass(frozen=True)
class Amended:
    snapshot: Snapshot
    loaded: LoadedCourse  # building its course checks the amount
    whose: pl.DataFrame  # the assignment and student, as the course spells them


def with_amendment(
    snapshot: Snapshot,
    loaded: LoadedCourse,
    student: str,
    action: str,
    amount: float | str | None = None,
    assignment: str | None = None,
    reason: str | None = None,
    only: str | None = None,
) -> Amended:
    """Setting or excusing replaces a row that did either. Removing takes all, or `only` the one of that description."""
    action, reason = action.strip().casefold(), (reason or "").strip()
    if action not in (*ACTIONS, REMOVE):
        raise PeerageError(f"The action must be one of {', '.join(ACTIONS)} or {REMOVE}, not {action}.")
    if not reason and action != REMOVE:
        raise PeerageError(f"Say why with {Option('reason')}. The student's feedback will show it.")
    unamended = loaded.holding({**loaded.tables, _KIND: Table.empty(_KIND)}).course
    if assignment is None and len(unamended.assignments) > 1:
        raise PeerageError(f"The course has several assignments. Say which with {Option('assignment')}.")
    cells = {"assignment": assignment, "student": student.strip(), "action": action, "amount": amount, "reason": reason}
    row = Table.of(_KIND, pl.DataFrame([cells | {ROW: None}]), "This amendment")
    whose = placed(row, unamended, strangers=action == REMOVE).select(STUDENT)
    row = row.holding(row.rows.with_columns(assignment=whose["assignment"].replace(UNNAMED, None)))

    is_sheet = _KIND in loaded.tables and _KIND not in snapshot.names  # of the reviews' workbook
    stored = with_own_columns(snapshot if is_sheet else snapshot.rereading(_KIND, loaded))
    table = stored.get(_KIND) or Table.empty(_KIND)
    replaced = ACTIONS if action == REMOVE else OUTCOMES if action in OUTCOMES else ()
    rows = placed(table, unamended, strangers=True)
    earlier = rows.select(among(whose, STUDENT) & pl.col("action").is_in(replaced)).to_series()
    if only is not None:
        earlier &= descriptions(table, unamended) == only
    if action == REMOVE and not earlier.any():
        raise PeerageError(f"{student} has no amendment in {whose['assignment'][0]}.")
    added = [] if action == REMOVE else [row.rows.with_columns(file=pl.lit(row.file))]
    table = table.holding(pl.concat([table.rows.filter(~earlier), *added], how="diagonal"))
    later = snapshot.with_files(as_plain_file(snapshot, _KIND, laid_out(_KIND, table)))
    return Amended(later, loaded.holding({**loaded.tables, _KIND: table}), whose)
