"""The class list: see it, and edit or add a student."""

from functools import partial

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError
from ....course.resolving import people_in
from ....course.roster import ALIAS_SEPARATOR, as_id, candidates
from ....store.cells import with_student
from ....store.snapshot import Snapshot
from ..exchange.drafts import Kept
from ..exchange.forms import Fields
from ..exchange.proposals import Entry, Values, as_text, show, submit
from ..exchange.responder import Respond

router = APIRouter()
_DETAILS = ("name", "email", "section", "team", "aliases", "left")


@router.get("/class")
def the_class(respond: Respond, drafts: Kept, student: str | None = None, draft: str | None = None) -> Response:
    snapshot = respond.workspace.snapshot()
    if not (student := (student or "").strip()):
        students = _students(snapshot).sort(pl.coalesce("name", "student").str.to_lowercase(), "student")
        return respond.page("setting_up/class", students=students, known=respond.workspace.assignments())
    student = _meant(snapshot, student)
    is_new = student not in _students(snapshot)["student"]
    return show(
        respond, drafts, draft, "setting_up/class-student", _present(student, snapshot), student=student, is_new=is_new
    )


@router.post("/class")
def edit(respond: Respond, drafts: Kept, fields: Fields, student: str) -> Response:
    entry, description = Entry("class", {"student": student}, fields), f"Edited {fields.get('name') or student}."
    return submit(respond, drafts, entry, partial(_present, student), partial(_changed, student), description)


def _students(snapshot: Snapshot) -> pl.DataFrame:
    """Those who are `listed`, and anyone else whom the course knows."""
    listed = snapshot.tables["students"].rows.group_by("student").agg(pl.col(_DETAILS).max(), listed=pl.lit(True))
    return listed.join(people_in(snapshot.tables).to_frame(), on="student", how="full", coalesce=True)


def _meant(snapshot: Snapshot, typed: str) -> str:
    """Another spelling of a student adds no second one."""
    found = candidates(_students(snapshot), pl.Series([typed]))["student"]
    return found.item() if len(found) == 1 else pl.select(as_id(pl.lit(typed))).item()


def _present(student: str, snapshot: Snapshot) -> Values:
    row: dict[str, object] = next(_students(snapshot).filter(student=student).iter_rows(named=True), {})
    return {name: as_text(row.get(name)) for name in _DETAILS}


def _changed(student: str, snapshot: Snapshot, changes: Values) -> Snapshot:
    ids = [changes.get("email", ""), *changes.get("aliases", "").split(ALIAS_SEPARATOR)]
    others = snapshot.tables["students"].rows.filter(pl.col("student") != student).drop("name")
    taken = candidates(others, pl.Series([each.strip() for each in ids]))
    if taken.height:
        given, other = taken.select("given", "student").row(0)
        raise PeerageError(f"{given} already means {_present(other, snapshot)['name'] or other} in the class list.")
    cells = {name: bool(value) if name == "left" else value or None for name, value in changes.items()}
    return with_student(snapshot, student, cells)
