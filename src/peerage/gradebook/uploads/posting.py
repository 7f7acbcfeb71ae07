"""Set one column of marks beside the scores of an assignment in Canvas."""

import polars as pl

from ...course.errors import PeerageError
from ...course.remedies import Option
from ...platforms.canvas.posting import Plan, plan
from .columns import Column, Marking, stated_points
from .filling import Sheets
from .formats import Item


def planned(
    url: str, assignment: str, students: pl.DataFrame, people: pl.DataFrame, marking: Marking, reviewing: bool
) -> tuple[Column, Sheets, Plan]:
    """The marks, out of the Canvas assignment's points; whom they reach; and what posting them would change."""
    if "canvas_id" not in people.columns:
        raise PeerageError("Posting needs `canvas_id` in the students table. Import the course from Canvas, or add it.")
    target = plan(url, pl.DataFrame(schema={"canvas_id": pl.String, "points": pl.Float64}))
    item = Item(target.assignment, (), target.points_possible or None, pl.Series(dtype=pl.String))
    if reviewing:
        column = marking.reviewing(
            assignment, students, stated_points(item, marking.review_points, Option("review_points"))
        )
    else:
        column = marking.work(assignment, students, stated_points(item, marking.points, Option("points")))
    marks = column.marks.join(people.select("student", "canvas_id"), on="student", maintain_order="left")
    changes = plan(url, marks.select("canvas_id", points="mark").drop_nulls())
    outcome = marks.join(changes.rows.select("canvas_id", "action"), on="canvas_id", how="left", maintain_order="left")
    action = pl.col("action").fill_null("not in Canvas")
    sheets = Sheets(reached=[outcome.filter(action.is_in(["add", "change", "same"]))["student"]])
    sheets.note(outcome.filter(action == "not in Canvas")["student"], "left out: not in Canvas")
    sheets.note(outcome.filter(action == "excused")["student"], "left as it is: excused", item.header)
    return column, sheets, changes
