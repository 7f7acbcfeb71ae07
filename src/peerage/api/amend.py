"""Amend one student's grade."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ..course.amendments import ACTIONS, OUTCOMES, placed
from ..course.errors import PeerageError
from ..course.identity import STUDENT, among
from ..course.remedies import Option
from ..course.schedule import UNNAMED
from ..course.tables import ROW, Table
from ..gradebook.book import Gradebook
from ..grading.run import grade_loaded, method_for
from ..store import LoadedCourse
from ..store.plain import as_plain_file, laid_out, with_own_columns
from ..store.snapshot import Snapshot
from .release import require_folder

_KIND = "amendments"
_REMOVE = "remove"


def amend(
    course: str | PathLike[str],
    student: str,
    action: str,
    amount: float | str | None = None,
    *,
    assignment: str | None = None,
    reason: str | None = None,
    method: str | None = None,
    settings: dict[str, object] | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Add a row to the folder's `amendments` table, and return the student's row of `student_grades`.

    `action` is deduct, add, set or excuse, or else remove, which takes back the student's amendments in that
    assignment. `amount` is points on the staff's scale, or text such as "20%". Setting or excusing a grade replaces
    an earlier row that did either. The other arguments are those of `grade`.
    """
    require_folder(course)
    action, reason = action.strip().casefold(), (reason or "").strip()
    if action not in (*ACTIONS, _REMOVE):
        raise PeerageError(f"The action must be one of {', '.join(ACTIONS)} or {_REMOVE}, not {action}.")
    if not reason and action != _REMOVE:
        raise PeerageError(f"Say why with {Option('reason')}. The student's feedback will show it.")
    snapshot, loaded = Snapshot.of(Path(course)), LoadedCourse.open(course, **options)
    unamended = loaded.holding({**loaded.tables, _KIND: Table.empty(_KIND)}).course
    if assignment is None and len(unamended.assignments) > 1:
        raise PeerageError(f"The course has several assignments. Say which with {Option('assignment')}.")
    cells = {"assignment": assignment, "student": student.strip(), "action": action, "amount": amount, "reason": reason}
    row = Table.of(_KIND, pl.DataFrame([cells | {ROW: None}]), "This amendment")
    whose = placed(row, unamended, strangers=action == _REMOVE).select(STUDENT)
    row = row.holding(row.rows.with_columns(assignment=whose["assignment"].replace(UNNAMED, None)))

    table = with_own_columns(snapshot).get(_KIND) or Table.empty(_KIND)
    replaced = ACTIONS if action == _REMOVE else OUTCOMES if action in OUTCOMES else ()
    earlier = placed(table, unamended, strangers=True).select(among(whose, STUDENT) & pl.col("action").is_in(replaced))
    if action == _REMOVE and not earlier.to_series().any():
        raise PeerageError(f"{student} has no amendment in {whose['assignment'][0]}.")
    added = [] if action == _REMOVE else [row.rows.with_columns(file=pl.lit(row.file))]
    table = table.holding(pl.concat([table.rows.filter(~earlier.to_series()), *added], how="diagonal"))

    amended = loaded.holding({**loaded.tables, _KIND: table})
    result = grade_loaded(amended, method_for(amended.config, method, settings))
    snapshot.leading_to(snapshot.with_files(as_plain_file(snapshot, _KIND, laid_out(_KIND, table)))).commit()
    return Gradebook.of(result, {}, whose["assignment"][0], None, True).students.join(whose, on=STUDENT)
