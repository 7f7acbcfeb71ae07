"""Work down the checks: enter staff marks, and set reviews aside."""

from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError
from ....course.identity import SUBMISSION
from ....store import edits
from ....store.journal import Conflict
from ....store.marks import Mark, set_mark
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from ..state.graded_course import Submission
from ..state.regrading import Standing
from ..state.workspace import Workspace
from .mark_form import MarkForm

router = APIRouter()
_UPCOMING = 5


@router.get("/checks")
def checks(respond: Respond, assignment: str = "") -> Response:
    """Lead to the most useful submission to mark, in the course or in one assignment."""
    standing = respond.workspace.standing()
    if assignment:
        standing.graded.scale(assignment)  # refuses one that the course does not have
    if _queue(respond.workspace, standing, assignment).is_empty():
        return _check_page(respond, standing, None, assignment)
    return _go_on(respond, standing, assignment)


@router.get("/check")
def check(respond: Respond, assignment: str, submission: str, within: str = "") -> Response:
    """One submission. Until its marker's mark is in, nothing that peers or the method made of it is in the page."""
    standing = respond.workspace.standing()
    return _check_page(respond, standing, standing.graded.submission(assignment, submission), within)


@router.get("/certainty")
def certainty(respond: Respond) -> Response:
    """The part of Check that waits for the course to be regraded. It is empty until then."""
    standing = respond.workspace.standing()
    return Response(status_code=204) if standing.unseen else respond.page("checking/certainty", standing.graded)


@router.get("/work")
def work(respond: Respond, assignment: str, submission: str) -> Response:
    return _work_page(respond, respond.workspace.graded().submission(assignment, submission))


@router.post("/mark")
def mark(respond: Respond, fields: Fields, assignment: str, submission: str, within: str | None = None) -> Response:
    """Enter, change or remove a staff mark. `within` is given by Check, and leads on to the next submission."""
    workspace = respond.workspace
    with workspace.marking():
        standing = Standing(workspace.graded()) if within is None else workspace.standing()
        found = standing.graded.submission(assignment, submission)
        form = MarkForm(found, fields.get("shown_to") or None)
        try:
            _save(workspace, form, fields)
        except PeerageError as error:
            if within is not None:
                return _check_page(respond, standing, found, within, problem=error, typed=fields)
            return _work_page(respond, found, problem=error, typed=fields)
        if form.saved.is_blank:
            workspace.first_error = workspace.first_error or standing.graded.result.expected_error
            workspace.marked.append(found.row)
        if within is None:
            return respond.go("work", **found.key)
        if "remove" in fields:
            return respond.go("check", **found.key, within=within or None)
        return _go_on(respond, workspace.standing(), within)


@router.post("/skip")
def skip(respond: Respond, assignment: str, submission: str, within: str = "") -> Response:
    respond.workspace.skipped.append((assignment, submission))
    return _go_on(respond, respond.workspace.standing(), within)


@router.post("/review")
def review(respond: Respond, fields: Fields, assignment: str, submission: str, grader: str) -> Response:
    """Set a review aside, or count it again."""
    workspace, restore = respond.workspace, "restore" in fields
    reason = None if restore else fields.get("reason") or "set aside by staff"
    with workspace.turn():
        graded = workspace.graded()
        found = graded.submission(assignment, submission)
        if (grader, fields.get("stamp")) not in ((each["grader"], each["stamp"]) for each in found.reviews):
            raise Conflict("Not saved: this review was changed elsewhere after the page was shown. Look at it again.")
        edited = edits.set_aside(graded.snapshot, found.work, grader, reason)
        which = f"{graded.names.get(grader, grader)} on {found.row['title']}"
        workspace.save(graded.snapshot, edited, f"{'Counted again' if restore else 'Set aside'}: {which}.")
    return respond.go_back(fields)


def _save(workspace: Workspace, form: MarkForm, fields: Fields) -> None:
    work, name = form.work, form.work.row["title"]
    if form.stamp != fields.get("stamp"):
        now = "" if work.mark is None else f" Its mark is now {work.mark:g}."
        raise Conflict(f"Not saved: {name} was changed elsewhere after this page was shown.{now}")
    mark = form.read(fields)
    edited = set_mark(work.graded.snapshot, work.work, mark)
    description = f"Removed your mark for {name}." if mark.is_blank else f"Marked {name}: {_in_brief(mark)}."
    workspace.save_mark(work, edited, description, deferred=form.is_routine(mark))
    workspace.remember_marker(fields.get("marker", ""))


def _in_brief(mark: Mark) -> str:
    scores = ", ".join(f"{name} {score:g}" for name, score in mark.criteria.items())
    return (scores if mark.total is None else f"{mark.total:g}") + f" ({mark.reason})" * mark.overrules


def _go_on(respond: Respond, standing: Standing, within: str) -> Response:
    queue = _queue(respond.workspace, standing, within)
    if queue.is_empty():
        return respond.go("checks", assignment=within or None)
    return respond.go("check", **queue.select(SUBMISSION).row(0, named=True), within=within or None)


def _marked(workspace: Workspace, standing: Standing) -> dict[Any, dict[str, object]]:
    """The work that was marked in this sitting and still is, with its grade as it was. The latest is last."""
    by_staff = standing.graded.result.grades.filter(pl.col("source").is_in(["staff", "mixed"]))
    still = {*by_staff.select(SUBMISSION).iter_rows(), *standing.unseen}
    latest_first = {key: row for row in workspace.marked[::-1] if (key := _key(row)) in still}
    return dict(reversed(latest_first.items()))


def _key(row: dict[str, object]) -> tuple[object, object]:
    return row["assignment"], row["submission"]


def _queue(workspace: Workspace, standing: Standing, within: str) -> pl.DataFrame:
    """The checks in order, with those that were put off last. The course's leave out what is only allocated so far."""
    schema = dict.fromkeys(SUBMISSION, pl.String)
    done = pl.DataFrame([*_marked(workspace, standing), *standing.unseen], schema, orient="row")
    turns = pl.DataFrame(list(workspace.skipped), schema, orient="row").with_row_index("turn")
    result = standing.graded.result
    names = [within] if within else result.grades.filter(pl.col("reviews") > 0)["assignment"].unique().to_list()
    queue = result.checks.lazy().select(SUBMISSION).filter(pl.col("assignment").is_in(names))
    queue = queue.join(done.lazy(), on=SUBMISSION, how="anti", maintain_order="left")
    queue = queue.join(turns.lazy().unique(SUBMISSION, keep="last"), on=SUBMISSION, how="left", maintain_order="left")
    return queue.sort("turn", maintain_order=True).collect()


def _work_page(respond: Respond, work: Submission, **more: Any) -> Response:
    form, here = MarkForm(work, respond.workspace.marker), respond.url("work", **work.key)
    return respond.page("checking/work", work.graded, work=work, form=form, here=here, **more)


def _check_page(respond: Respond, standing: Standing, current: Submission | None, within: str, **more: Any) -> Response:
    """Work that has its marker's mark is shown with its reviews. Other work has the last that was marked below it."""
    workspace, graded = respond.workspace, standing.graded
    queue, marked = _queue(workspace, standing, within), _marked(workspace, standing)
    upcoming = queue.head(_UPCOMING + 1)
    upcoming = upcoming.filter(pl.struct(SUBMISSION) != current.key) if current else upcoming
    upcoming = upcoming.head(_UPCOMING).join(graded.grades, on=SUBMISSION, maintain_order="left")
    form = current and MarkForm(current, workspace.marker)
    is_marked = bool(form and not form.saved.is_blank)
    others = [key for key in marked if not current or key != _key(current.row)]
    last = current if is_marked else graded.submission(*others[-1]) if others else None
    here = respond.url("check", **current.key, within=within or None) if current else None
    return respond.page(
        "checking/checks",
        graded,
        work=current,
        form=form,
        within=within,
        here=here or respond.url("checks", assignment=within or None),
        regrading=bool(standing.unseen),
        waiting=queue.height,
        upcoming=upcoming.select(*SUBMISSION, "title", "by").to_dicts(),
        marked=len(marked),
        last=last,
        last_mark=last and _in_brief(MarkForm(last, workspace.marker).saved),
        before=last and marked.get(_key(last.row)),
        **more,
    )
