"""Turn the peers' and the staff's rows into totals on their scales."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from .identity import Identified
from .model import Assignments
from .rubric import add_up, list_criteria, match_marks, refuse_changed_rubric
from .scales import Scale, keeping_shares, on_scale, place_forms, settle_scales, with_rubric_forms
from .scores import COUNTS, SCORED
from .tables import ROW, Remarks, Table

_OF_A_REVIEW = ("review", "item", "task", "assignment", "grader", "own", "eligible")
_NO_FORM = pl.lit(None, pl.UInt32).alias("form")
# A zero, or a mark with a reason, may lie below the lowest total that the rubric can give.
_PENALISED = (pl.col("score") == 0) | (pl.col("reasoned") & pl.col("score").is_between(0, "low"))


@dataclass(frozen=True)
class Totals:
    """The totals, and the scales, criteria and marks behind them."""

    assignments: Assignments
    criteria: pl.DataFrame
    reviews: Table  # one row for each review, done or not; `score` is a fraction of the peers' scale
    marks: pl.DataFrame
    staff: pl.DataFrame  # one row for each sheet that grades its item whole; `score` is on the staff's scale
    staff_marks: pl.DataFrame


def total_up(
    found: Identified, reviews: Table, staff: Table, scale: Scale | None, staff_scale: Scale | None, remarks: Remarks
) -> Totals:
    """Add up `reviews` and `staff`, which hold one row for each `sheet` and criterion."""
    criteria = list_criteria(found.tables["rubric"], [reviews, staff], found.tasks, remarks)
    marks, staff_marks = match_marks(reviews, criteria), match_marks(staff, criteria)
    peers = _review_totals(reviews, marks, criteria, remarks)
    whole = _staff_totals(staff, staff_marks, criteria, peers, remarks)

    declared, names = found.tables["assignments"], found.tasks["assignment"].unique(maintain_order=True).to_list()
    if not scale:
        peers = with_rubric_forms(peers, criteria, declared)
    assignments = settle_scales(declared, names, criteria, peers, whole, scale, staff_scale, remarks)
    criteria = place_forms(criteria, assignments, remarks)
    _refuse_unexplained_marks(staff, reviews, criteria, assignments)
    rated = on_scale(peers, criteria, assignments.min, assignments.max)
    if not staff_scale:
        assignments, criteria = keeping_shares(assignments, criteria, declared)
    unscaled = pl.col("assignment").to_physical().is_in(np.flatnonzero(assignments.unscaled).tolist())
    staff_rows = on_scale(whole, criteria, assignments.staff_min, assignments.staff_max, _PENALISED | unscaled)
    low = pl.Series(assignments.min).gather(rated["assignment"].to_physical())
    rated = rated.with_columns(score=((pl.col("score") - low) / (pl.col("high") - low)).fill_nan(0))
    return Totals(assignments, criteria, peers.holding(rated), marks, staff_rows, staff_marks)


def _review_totals(reviews: Table, marks: pl.DataFrame, criteria: pl.DataFrame, remarks: Remarks) -> Table:
    """One row for each review, done or not, with its total `score` and the `form` that it was added up on."""
    identity = [*_OF_A_REVIEW, *{"file"} & {*reviews.rows.columns}]
    if not reviews.has("criterion"):
        return reviews.holding(reviews.rows.select(ROW, *identity, "score", _NO_FORM, done="given"))
    refuse_changed_rubric(reviews, criteria)
    rows = reviews.rows.group_by("sheet", maintain_order=True).agg(
        pl.col(ROW).min(), pl.col(identity).first(), done=pl.col("given").any()
    )
    summed = add_up(marks, criteria, pl.col("sheet").is_in(rows.filter("eligible")["sheet"].implode()))
    stated = reviews.rows.filter(pl.col("criterion").is_null(), SCORED)
    remarks.note(reviews, stated.join(summed, on="sheet", how="semi"), "a total beside criteria: the criteria count")
    for known in (summed, stated.select("sheet", stated="score")):
        rows = rows.join(known, on="sheet", how="left", maintain_order="left")
    reason = "partial review: a skipped criterion takes the other reviewers' mean, or else this review's own level"
    remarks.note(reviews, rows.filter("partial", SCORED), reason)
    unusable = reviews.rows.join(summed.filter(~SCORED), on="sheet", how="semi").filter(SCORED)
    remarks.note(reviews, unusable, "only criteria with no weight or no known range are scored: not counted")
    score = pl.when(pl.col("form").is_null()).then("stated").otherwise("score")
    return reviews.holding(rows.select(ROW, *identity, "form", "done", score=score))


def _staff_totals(staff: Table, marks: pl.DataFrame, criteria: pl.DataFrame, peers: Table, remarks: Remarks) -> Table:
    """One row for each sheet that grades its item whole: its stated total, or else the sum of all its criteria."""
    stated = staff.rows.filter(pl.col("criterion").is_null()).with_columns(_NO_FORM)
    if marks.is_empty():
        return staff.holding(stated)
    rows = staff.rows.drop_nulls("criterion")
    replaced = rows.join(stated, on="sheet", how="semi")
    remarks.note(staff, replaced, "the staff's total for this work stands in its place")
    rows = _without_total(staff).drop("score").join(add_up(marks, criteria, pl.lit(False)), on="sheet")
    alone = rows.filter("partial").join(peers.rows.filter(COUNTS), on="item", how="anti")
    remarks.note(staff, alone, "staff marked only some criteria and no review covers the rest, so this gives no grade")
    whole = rows.filter(~pl.col("partial")).sort(ROW).unique("sheet", keep="first")
    return staff.holding(pl.concat([stated, whole.select(stated.columns)]))


def _without_total(staff: Table) -> pl.DataFrame:
    """The staff's marks on sheets that state no total."""
    return staff.rows.filter(pl.col("criterion").is_not_null().all().over("sheet"))


def _refuse_unexplained_marks(staff: Table, reviews: Table, criteria: pl.DataFrame, assignments: Assignments) -> None:
    """Without a rubric, the staff's marks must be on the peers' scale and the peers' criteria."""
    if not staff.has("criterion"):
        return
    same_scale = assignments.same_scale[criteria["assignment"].to_physical().to_numpy()]
    undeclared = criteria.with_columns(same_scale=same_scale).filter(~pl.col("declared"))
    unclear = _without_total(staff).join(undeclared.filter(~pl.col("same_scale")), on="task", how="semi")
    problem = "staff have a scale of their own, but nothing says what this criterion is out of. Add a rubric table."
    staff.refuse(unclear, problem, "criterion")
    peers = reviews.rows.select("task", "criterion").drop_nulls().join(undeclared, on="task", how="semi").unique()
    foreign = staff.rows.drop_nulls("criterion").join(peers, on="task", how="semi")
    problem = "no review has this criterion. Correct its name, or list all the criteria in a rubric table."
    staff.refuse(foreign.join(peers, on=["task", "criterion"], how="anti"), problem, "criterion")
