"""The record of what students were given: release, accept today's grades, withdraw, and look back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError, counted
from ....course.identity import SUBMISSION
from ....course.schedule import UNNAMED
from ....gradebook.book import Gradebook
from ....gradebook.changes import DECISION, PARTS, Choice
from ....gradebook.record import read_history
from ....gradebook.releasing import differences, release_grades, update_grades, withdraw_grades
from ....grading.summaries import to_give
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from ..exchange.wording import for_the_app
from ..state.fingerprint import fingerprint
from ..state.graded_course import GradedCourse
from .choices import CHANGED, named

router = APIRouter()


@dataclass(frozen=True)
class _Action:
    verb: str  # that tells of it afterwards
    listing: Callable[[Gradebook], pl.DataFrame]  # the grades that its preview showed
    record: Callable[[Gradebook, pl.DataFrame], object]  # given those of them that are ticked
    advice: str = ""
    ticked: pl.Expr | None = None  # over the listing and its `index`, where the preview offers a choice


@router.get("/releases")
def show(
    respond: Respond,
    assignment: str | None = None,
    only: str | None = None,
    include_held: bool = False,
    unticked: bool = False,
    changed: bool = False,
) -> Response:
    """One assignment's releases, or else every assignment's count. Each has its history."""
    graded = respond.workspace.graded()
    book = graded.book() if assignment is None else graded.giving([assignment], include_held)
    shown: dict[str, Any] = {"assignment": assignment, "history": _history(graded, book.given, assignment)}
    if assignment is None:
        names, standing = dict.fromkeys([*to_give(graded.result), *book.given["assignment"]]), _standing(book)
        counts = {name: standing.filter(assignment=name).select(PARTS).count().row(0) for name in names}
        return respond.page("releasing/releases", graded, None, counts=counts, **shown)
    lists = {"going": _going_out(book), "differing": differences(book, only), "held": book.held()}
    seen = {name: fingerprint(lists[name]) for name in ("going", "differing")}
    shown |= {name: named(rows, graded) for name, rows in lists.items()}
    shown["differing"] = _by_decision(shown["differing"])
    shown["people"] = _as_options(named(_standing(book).filter(assignment=book.assignments[0]), graded))
    shown |= {"seen": seen, "only": only, "include_held": include_held or None, "unticked": unticked}
    return respond.page("releasing/releases", graded, CHANGED if changed else None, **shown)


@router.post("/release")
def release(respond: Respond, fields: Fields, assignment: str, include_held: bool = False) -> Response:
    action = _Action("Released", _going_out, lambda book, _: release_grades(book, book.enrolled, dry_run=False))
    return _confirm(respond, fields, action, assignment, include_held)


@router.post("/update")
def update(
    respond: Respond, fields: Fields, assignment: str, only: str | None = None, include_held: bool = False
) -> Response:
    action = _Action(
        "Changed",
        lambda book: differences(book, only),
        lambda book, ticked: update_grades(book, Choice(decisions=ticked), dry_run=False),
        "Download or post the grades again to pass that on.",
        pl.format("accept.{}", "index").is_in(list(fields)).any().over(DECISION),
    )
    return _confirm(respond, fields, action, assignment, include_held, only)


@router.get("/withdraw")
def preview_withdrawal(respond: Respond, assignment: str, student: str = "", only: str = "") -> Response:
    graded = respond.workspace.graded()
    try:
        gone = withdraw_grades(graded.giving([assignment]), _choice(student, only), dry_run=True).changes
    except PeerageError as error:  # as on going back to a withdrawal that was made
        respond.workspace.notices.append(for_the_app(error))
        return respond.go("releases", assignment=assignment)
    scope = {"assignment": assignment, "student": student, "only": only}
    return respond.page("releasing/withdraw", graded, gone=named(gone, graded), seen=fingerprint(gone), scope=scope)


@router.post("/withdraw")
def withdraw(respond: Respond, fields: Fields, assignment: str, student: str = "", only: str = "") -> Response:
    action = _Action(
        "Withdrew",
        lambda book: withdraw_grades(book, _choice(student, only), dry_run=True).changes,
        lambda book, _: withdraw_grades(book, _choice(student, only), dry_run=False),
        "Your gradebook keeps its marks until you change them.",
    )
    return _confirm(respond, fields, action, assignment)


def _confirm(
    respond: Respond,
    fields: Fields,
    action: _Action,
    assignment: str,
    include_held: bool = False,
    only: str | None = None,
) -> Response:
    """Take the `action`, provided that its listing is still the one that was seen."""
    workspace, scope = respond.workspace, {"assignment": assignment, "only": only}
    with workspace.turn():
        graded = workspace.graded()
        book = replace(graded.giving([assignment], include_held), reason=fields.get("reason") or None)
        listed = action.listing(book) if graded.snapshot.version == fields.get("version") else None
        if listed is None or fingerprint(listed) != fields.get("seen"):
            return respond.go("releases", **scope, include_held=include_held or None, changed=1)
        ticked = listed if action.ticked is None else listed.with_row_index().filter(action.ticked)
        if ticked.is_empty():
            workspace.notices.append("Nothing was ticked, so nothing has changed.")
        else:
            names = named(ticked, graded)["name"].unique()
            whose = f" of {names.item()}" if len(names) == 1 else ""
            description = f"{action.verb} {counted(ticked.height, 'grade')}{whose} in {assignment}."
            with workspace.releasing(fields["version"], description):
                action.record(book, ticked)
            workspace.notices.append(f"{description} {action.advice}".strip())
    return respond.go("releases", **scope)


def _by_decision(differing: pl.DataFrame) -> pl.DataFrame:
    """A decision's rows follow each other. The first has the names of all who are decided on `together`."""
    rows = differing.with_row_index().sort(pl.col("index").min().over(DECISION), "index")
    names = pl.col("name").implode().over(DECISION)
    return rows.with_columns(together=pl.when(pl.struct(DECISION).is_first_distinct()).then(names))


def _as_options(holders: pl.DataFrame) -> list[tuple[str, ...]] | None:
    """The students who have a released grade, or None if not even unclaimed work has one."""
    name = pl.col("name")
    called = pl.when(name == pl.col("student")).then(name).otherwise(pl.format("{} ({})", name, "student"))
    return holders.drop_nulls("student").sort("name").select("student", called).rows() if holders.height else None


def _choice(student: str, only: str) -> Choice:
    return Choice([student] if student else None, only or None)


def _standing(book: Gradebook) -> pl.DataFrame:
    """The released grades of each student, and of each submission that is no student's."""
    unclaimed = book.released.join(book.students.filter(pl.col("student").is_null()), on=SUBMISSION, how="semi")
    rows = pl.concat([book.given, unclaimed.select(*SUBMISSION, "grade")], how="diagonal")
    return rows.filter(pl.any_horizontal(pl.col(PARTS).is_not_null()))


def _going_out(book: Gradebook) -> pl.DataFrame:
    """What a release would add to the history."""
    return book.events(book.enrolled).sort("part", "student", "submission")


def _history(graded: GradedCourse, given: pl.DataFrame, assignment: str | None) -> pl.DataFrame:
    """The latest first. Events from before an assignment had a name are the first one's."""
    names = graded.result.course.assignments.name
    events = read_history(graded.snapshot.folder, given).with_columns(
        pl.col("assignment").fill_null(UNNAMED).replace(UNNAMED, UNNAMED if UNNAMED in names else names[0]),
        pl.col("was", "now").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False),
    )
    events = events if assignment is None else events.filter(assignment=assignment)
    return named(events, graded).reverse()
