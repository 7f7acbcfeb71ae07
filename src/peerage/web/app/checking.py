"""Work down the checks: enter staff grades, set reviews aside, undo."""

from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from ...course.errors import PeerageError
from ...course.identity import SUBMISSION
from ...store import edits as editing
from ...store.journal import Conflict
from .forms import Fields, number
from .graded import Graded, Submission
from .visit import Visit

router = APIRouter()
_UPCOMING = 5


@router.get("/checks")
def checks(visit: Visit, within: str = "") -> Response:
    """The next submission to mark. Nothing that peers or the method made of it is in the page."""
    workspace = visit.workspace
    graded = workspace.graded()
    queue = _queue(graded, workspace.skipped, within)
    current = graded.submission(*queue.select(SUBMISSION).row(0)) if queue.height else None
    return _checks_page(visit, graded, current, within)


@router.get("/work")
def work(visit: Visit, assignment: str, submission: str, blind: bool = False, within: str = "") -> Response:
    graded = visit.workspace.graded()
    found = graded.submission(assignment, submission)
    if blind and found.mark is None:
        return _checks_page(visit, graded, found, within)
    return visit.page("work", graded, work=found)


@router.post("/mark")
def mark(visit: Visit, fields: Fields, assignment: str, submission: str, within: str | None = None) -> Response:
    """Enter, change or remove a staff grade. `within` is given by the page of checks, and leads back to it."""
    workspace, typed = visit.workspace, fields.get("score", "")
    graded = workspace.graded()
    found = graded.submission(assignment, submission)
    try:
        score = None if "remove" in fields else _score(typed, found, sure=fields.get("sure") == typed)
        done = f"Removed your mark for {submission}." if score is None else f"Marked {submission}: {score:g}."
        with workspace.changing(done) as draft:
            found = workspace.graded().submission(assignment, submission)
            if found.stamp != fields.get("stamp"):
                now = "" if found.mark is None else f" Its mark is now {found.mark:g}."
                raise Conflict(f"Not saved: {submission} was changed elsewhere after this page was shown.{now}")
            editing.set_staff_grade(draft, found.work, score, _reason(fields.get("reason"), score, found))
    except PeerageError as error:
        refused: dict[str, Any] = {"problem": error, "typed": typed, "typed_reason": fields.get("reason")}
        if within is not None and found.mark is None:
            return _checks_page(visit, graded, found, within, **refused)
        return visit.page("work", found.graded, work=found, **refused)
    if found.mark is None:
        workspace.first_error = workspace.first_error or graded.result.expected_error
        workspace.marked.append(found.row)
    return visit.go("work", **found.key) if within is None else visit.go("checks", within=within)


@router.post("/skip")
def skip(visit: Visit, assignment: str, submission: str, within: str = "") -> Response:
    visit.workspace.skipped.append((assignment, submission))
    return visit.go("checks", within=within)


@router.post("/review")
def review(visit: Visit, fields: Fields, assignment: str, submission: str, grader: str) -> Response:
    """Set a review aside, or count it again."""
    workspace, restore = visit.workspace, "restore" in fields
    reason = None if restore else fields.get("reason") or "set aside by staff"
    with workspace.changing(f"{'Counted again' if restore else 'Set aside'}: {grader} on {submission}.") as draft:
        found = workspace.graded().submission(assignment, submission)
        if (grader, fields.get("stamp")) not in ((each["grader"], each["stamp"]) for each in found.reviews):
            raise Conflict("Not saved: this review was changed elsewhere after the page was shown. Look at it again.")
        editing.set_aside(draft, found.work, grader, reason)
    return visit.go_back(fields)


@router.post("/undo")
def undo(visit: Visit, fields: Fields) -> Response:
    visit.workspace.undo(fields.get("change", ""))
    return visit.go_back(fields)


def _score(typed: str, work: Submission, sure: bool) -> float:
    low, high = work.scale["low"], work.scale["high"]
    if (score := number(typed, "The mark")) is None:
        raise PeerageError(f"Type a mark from {low:g} to {high:g}.")
    if not (low <= score <= high or (score == 0 and work.scale["stated"])):  # a zero may lie below a rubric
        if work.scale["stated"]:
            raise PeerageError(f"{typed} is outside the scale. Type a number from {low:g} to {high:g}.")
        if not sure:
            raise PeerageError(f"The marks so far run from {low:g} to {high:g}. If you mean {typed}, save it again.")
    return score


def _reason(typed: str | None, score: float | None, work: Submission) -> str | None:
    """Changing the mark of released work is a regrade, which leaves the earlier check to count for the class."""
    if score is None:
        return None
    regrade = work.work.released and work.mark not in (None, score) and (typed or "check").casefold() == "check"
    return "regrade" if regrade else typed or None


def _queue(graded: Graded, skipped: list[tuple[str, str]], within: str) -> pl.DataFrame:
    """The checks in order, with those that were put off last."""
    turns = pl.DataFrame(list(skipped), dict.fromkeys(SUBMISSION, pl.String), orient="row").with_row_index("turn")
    queue = graded.result.checks.select(SUBMISSION).filter(pl.col("assignment") == within if within else True)
    queue = queue.join(turns.unique(SUBMISSION, keep="last"), on=SUBMISSION, how="left", maintain_order="left")
    return queue.sort("turn", maintain_order=True)


def _checks_page(visit: Visit, graded: Graded, current: Submission | None, within: str, **more: Any) -> Response:
    workspace = visit.workspace
    queue = _queue(graded, workspace.skipped, within)
    upcoming = queue.filter(pl.struct(SUBMISSION) != current.key) if current else queue
    upcoming = upcoming.head(_UPCOMING).join(graded.grades, on=SUBMISSION, maintain_order="left")
    by_staff = set(graded.grades.filter(source="staff").select(SUBMISSION).iter_rows())
    marked = {key: row for row in workspace.marked if (key := (row["assignment"], row["submission"])) in by_staff}
    before = next((row for row in reversed(workspace.marked) if row in marked.values()), None)
    return visit.page(
        "checks",
        graded,
        work=current,
        within=within,
        here=visit.url("checks", within=within),
        waiting=queue.height,
        upcoming=upcoming.select(*SUBMISSION, "by").to_dicts(),
        marked=len(marked),
        before=before,
        last=before and graded.submission(str(before["assignment"]), str(before["submission"])),
        **more,
    )
