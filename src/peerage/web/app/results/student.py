"""One student's whole term, and the amendments to their grades."""

from collections import defaultdict
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ....course.ballots import CHOICE, with_choices_as_reviews
from ....course.errors import PeerageError
from ....course.identity import SUBMISSION
from ....course.model import Course
from ....course.roster import student_ids
from ....course.tables import ROW
from ....store.amendments import REMOVE, Amended, with_amendment
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from ..state.graded_course import GradedCourse, Row, as_written
from ..state.workspace import Workspace

router = APIRouter()
_CALLED = ["assignment", "called"]


@router.get("/student")
def student(respond: Respond, id: str) -> Response:
    graded = respond.workspace.graded()
    return _page(respond, graded, _person(graded, id))


@router.post("/amend")
def amend(respond: Respond, fields: Fields, id: str, assignment: str) -> Response:
    """Add an amendment, or remove the one that is described in `only`."""
    workspace, action = respond.workspace, fields.get("action", "")
    with workspace.turn():
        graded = workspace.graded()
        snapshot, person = graded.snapshot, _person(graded, id)
        try:
            workspace.as_seen(fields.get("version"))
            amount, reason, only = (fields.get(name) or None for name in ("amount", "reason", "only"))
            amended = with_amendment(
                snapshot, snapshot.loaded, person["student"], action, amount, assignment, reason, only
            )
            if _course_with(workspace, amended).amendments.equals(graded.result.course.amendments):
                raise PeerageError("They have this amendment already. To add a second, give it another reason.")
            done = "Removed an amendment of" if action == REMOVE else "Amended"
            workspace.save(snapshot, amended.snapshot, f"{done} {person['called']}'s grade in {assignment}.")
        except PeerageError as error:
            return _page(respond, graded, person, problem=error, refused=fields | {"assignment": assignment})
    return respond.go("student", id=person["student"])


def _course_with(workspace: Workspace, amended: Amended) -> Course:
    try:
        return workspace.trying(amended.snapshot).result.course
    except PeerageError:
        amended.loaded.course  # noqa: B018  # which blames the amendment, and not a row of a file that is not saved
        raise


def _person(graded: GradedCourse, given: str) -> Row:
    known = given in graded.everyone["student"]
    meant = given if known else student_ids(graded.result.course, pl.Series([given])).item()
    if meant is None:
        raise PeerageError(f"The course has no student {given}. Try the search.")
    return graded.everyone.filter(student=meant).row(0, named=True)


def _page(respond: Respond, graded: GradedCourse, person: Row, **more: Any) -> Response:
    id = person["student"]
    flags = graded.result.graders.filter(pl.col("flags") != "", grader=id)["flags"].last()
    more = {"refused": {}, "here": respond.url("student", id=id)} | more
    return respond.page("results/student", graded, person=person, flags=flags, term=_term(graded, id), **more)


def _term(graded: GradedCourse, id: str) -> list[Row]:
    """Their row of the gradebook in each assignment, with all else that concerns them there."""
    result, book = graded.result, graded.book()
    names = result.course.assignments.name.to_frame("assignment")
    rows = names.join(book.students.filter(student=id), on="assignment", how="left", maintain_order="left")
    given = book.beside_given(book.students.filter(student=id)).rows_by_key(["assignment", "part"], named=True)
    work = graded.grades.join(graded.members.filter(student=id), on=SUBMISSION, how="semi")
    own = (each.filter(student=id) for each in (result.course.amendments, result.missing, result.contributions))
    theirs, amended, missing, contributions = (_by(each, "assignment") for each in (work, *own))
    written, term = _reviews_by(graded, id), []
    for row in rows.to_dicts():
        name = row["assignment"]
        term.append(
            row
            | {
                "scale": graded.scale(name),
                "work": theirs[name],
                "given": {part: each[0] for (of, part), each in given.items() if of == name},
                "amended": [each["description"] for each in amended[name]],
                "missing": [each["reason"] for each in missing[name]],
                "contribution": next(iter(contributions[name]), None),
                "reviews": [review for review in written if review["assignment"] == name],
            }
        )
    return term


def _by(rows: pl.DataFrame, key: str | list[str]) -> dict[Any, list[Row]]:
    return defaultdict(list, rows.rows_by_key(key, named=True, include_key=True))


def _reviews_by(graded: GradedCourse, id: str) -> list[Row]:
    """Every review of theirs, counted or not, beside the `work` that it is of."""
    tables = {kind: graded.snapshot.tables[kind] for kind in ("reviews", "comparisons")}
    own = {kind: table.holding(table.rows.filter(grader=id)) for kind, table in tables.items()}
    rows = with_choices_as_reviews(own)["reviews"].rows.sort("round", ROW)
    weights = graded.result.weights.filter(grader=id).rows_by_key(SUBMISSION, named=True, unique=True)
    # A table may call work by one of its authors.
    authors = graded.members.select(*SUBMISSION, called="student")
    called = pl.concat([graded.grades.select(*SUBMISSION, called="submission"), authors])
    called = called.join(rows, left_on=_CALLED, right_on=SUBMISSION, how="semi", maintain_order="left")
    reviewed, reviews = _by(called.join(graded.grades, on=SUBMISSION, maintain_order="left"), _CALLED), []
    for (assignment, name, round), review in rows.group_by(*SUBMISSION, "round", maintain_order=True):
        work = next(iter(reviewed[assignment, name]), None)
        latest = work is not None and round in (None, work["round"])
        choices = review.drop_nulls(CHOICE)["score"]
        reviews.append(
            as_written(review)
            | {
                "assignment": assignment,
                "submission": name,
                "round": round,
                "work": work,
                "latest": latest,
                "counted": weights.get((assignment, work["submission"])) if work and latest else None,
                "choices": len(choices),
                "chosen": (choices == 1).sum(),
            }
        )
    return reviews
