"""Decide on the comments that may identify their writers, and on any other."""

from typing import Literal

import polars as pl
from fastapi import APIRouter, Response

from ....course.errors import PeerageError
from ....course.identity import SUBMISSION
from ....course.moderation import APPROVE, COMMENT, EDIT, WITHHOLD, with_ids
from ....gradebook.anonymity.comments import WAITING, screen_alike, screened_comments
from ....store.journal import Conflict
from ....store.moderation import with_comments
from ..exchange.forms import Fields
from ..exchange.responder import Respond
from ..state.fingerprint import fingerprint
from ..state.graded_course import GradedCourse, Row

router = APIRouter()

_DECIDED = pl.col("decision").is_not_null()
_LISTS = {"waiting": WAITING, "decided": _DECIDED, "others": ~WAITING & ~_DECIDED}
_SAID = {APPROVE: "goes out as written", EDIT: "goes out as edited", WITHHOLD: "is kept back"}
Shown = Literal["waiting", "decided", "others"]


@router.get("/comments")
def comments(respond: Respond, assignment: str | None = None, show: Shown = "waiting", find: str = "") -> Response:
    graded = respond.workspace.graded()
    rows = _comments(graded)
    if assignment:
        graded.scale(assignment)  # refuses one that the course lacks
        rows = rows.filter(assignment=assignment)
    counts = {name: rows.filter(case).height for name, case in _LISTS.items()}
    within = pl.concat_str("text", "writer", "name", "submission", "by", separator="\n", ignore_nulls=True)
    rows = rows.filter(_LISTS[show], within.str.to_lowercase().str.contains(find.strip().lower(), literal=True))
    choices = {"assignment": assignment or None, "show": show, "find": find or None}
    return respond.page("releasing/comments", graded, rows=rows, counts=counts, stamp=_stamp, choices=choices)


@router.post("/comments")
def decide(respond: Respond, fields: Fields, item: int, grader: int) -> Response:
    workspace = respond.workspace
    with workspace.turn():
        graded = workspace.graded()
        rivals = _comments(graded).filter(item=item, grader=grader)
        comment = rivals.filter(
            pl.Series([_stamp(row) == fields.get("stamp") for row in rivals.iter_rows(named=True)], dtype=pl.Boolean)
        )
        if comment.is_empty():
            raise Conflict("Nothing was saved: the comment has changed or been decided since you saw it. Look again.")
        typed = fields.get("text", "").replace("\r\n", "\n")
        decision = WITHHOLD if "withhold" in fields else _sending(comment, typed)
        edited = pl.lit(typed if decision == EDIT else None, pl.String)
        comment = comment.with_columns(decision=pl.lit(decision), edited=edited)
        later, row = with_comments(graded.snapshot, graded.result.loaded, comment), comment.row(0, named=True)
        workspace.carry_over(graded, later)
        course = workspace.trying(later).result.course
        screen_alike(course, graded.result.course)
        if course.moderation.join(comment, on=[*COMMENT, "decision"], how="semi").is_empty():
            raise PeerageError("A row of the moderation table decides on this and other comments. Change it there.")
        description = f"The comment by {row['name']} on {row['by'] or row['submission']} {_SAID[decision]}."
        workspace.save(graded.snapshot, later, description)
    return respond.go_back(fields)


def _sending(comment: pl.DataFrame, typed: str) -> str:
    """What is in the box is what goes out, so no edit is lost by pressing the wrong button."""
    if not typed:
        raise PeerageError("There is no text left to send. To send nothing, choose Keep back.")
    same = pl.col("text").str.replace_all(r"\r\n?", "\n") == pl.lit(typed)
    return APPROVE if comment.select(same).item() else EDIT


def _comments(graded: GradedCourse) -> pl.DataFrame:
    """With the writer's `name`, and who the work is `by`."""
    course = graded.result.course
    rows = with_ids(screened_comments(course), course).with_columns(name=pl.col("writer").replace(graded.names))
    authors = graded.members.group_by(SUBMISSION).agg(by=pl.col("called").str.join(", "))
    return rows.join(authors, on=SUBMISSION, how="left", maintain_order="left")


def _stamp(row: Row) -> str:
    """Differs once the comment, or the decision on it, does."""
    return fingerprint(*(row[name] for name in (*SUBMISSION, "writer", "text", "decision", "edited")))
