"""Authors, reviewers and the ties between students."""

import numpy as np
import polars as pl

from .arrays import Bools, Ints, find, group_sum, number_distinct, packed
from .identity import CODED
from .items import pair, position
from .model import Assignments, Authors, Reviewers, Ties
from .scores import SCORED
from .tables import ROW, Remarks, Table


def list_authors(table: Table, items: pl.DataFrame, remarks: Remarks) -> Authors:
    """Each submission's authors, for every round of it."""
    rows = table.rows.select(ROW, "student", "override", "platform_grade", work=pair(*CODED))
    member = ["work", "student"]
    if rows.select(member).hash_rows().n_unique() < rows.height:
        clash = rows.filter(pl.col("override").drop_nulls().n_unique().over(member) > 1)
        table.refuse(clash, "this student has different overrides for the same work. Keep one.", "override")
        first = pl.struct(member).is_first_distinct()
        remarks.note(table, rows.filter(~first), "duplicate of an earlier row")
        rows = rows.with_columns(pl.col("override", "platform_grade").max().over(member)).filter(first)
    rows = rows.join(items.select("item", work=pair(*CODED)), on="work").sort(pair("item", "student"))
    grades = (rows[name].to_numpy() for name in ("override", "platform_grade"))
    return Authors(position(rows["item"]), position(rows["student"]), *grades)


def refuse_outside_overrides(authors: Table, scales: Assignments) -> None:
    rows = authors.rows.filter(pl.col("override") != 0)
    of = position(rows["assignment"])
    rows = rows.with_columns(low=scales.staff_min[of], high=scales.staff_max[of]).filter(~scales.unscaled[of])
    if (outside := rows.filter(~pl.col("override").is_between("low", "high"))).height:
        low, high = outside.sort(ROW).select("low", "high").row(0)
        authors.refuse(outside, f"`override` is outside the scale ({low:g} to {high:g}). Correct it.", "override")


def is_own(reviews: pl.DataFrame, authors: Authors) -> Bools:
    """Whether each row's grader wrote its item."""
    return find(packed(authors.item, authors.student), reviews["review"].to_numpy()) >= 0


def with_allocation(
    reviews: Table, allocation: Table, items: pl.DataFrame, authors: Authors, remarks: Remarks
) -> pl.DataFrame:
    """The reviews, then those that were allocated and never begun. Note the scores that were not allocated."""
    columns = ["task", "item", "grader", "own", "done"]
    if allocation.rows.is_empty():
        return reviews.rows.select(columns)
    planned = allocation.rows.with_columns(review=pair("item", "grader")).sort(ROW)
    first = pl.col("review").is_first_distinct()
    remarks.note(allocation, planned.filter(~first), "duplicate of an earlier row")
    # A row that names no round allows a score in any round.
    any_round = planned.filter(pl.col("round").is_null()).select(*CODED, "grader").join(items, on=CODED)
    allowed = pl.concat(rows.select("task", review=pair("item", "grader")) for rows in (planned, any_round))
    unplanned = reviews.rows.filter(SCORED, ~pl.col("own")).join(allowed, on="task", how="semi")
    reason = "this grader is not allocated to this submission; the score counts unless `excluded` gives a reason"
    remarks.note(reviews, unplanned.join(allowed, on="review", how="anti"), reason)
    missing = planned.filter(first).join(reviews.rows, on="review", how="anti")
    missing = missing.with_columns(own=is_own(missing, authors), done=False)
    return pl.concat([reviews.rows.select(columns), missing.select(columns)])


def required_reviews(assignments: Table) -> dict[str, int]:
    """How many reviews each student owes, in the assignments that say."""
    rows, number = assignments.rows.drop_nulls("required_reviews"), pl.col("required_reviews")
    unfit = rows.filter((number.cast(pl.UInt16, strict=False) != number).fill_null(True))
    assignments.refuse(unfit, "`required_reviews` must be a whole number of reviews, or blank.", "required_reviews")
    return dict(rows.select("assignment", number.cast(pl.Int64)).iter_rows())


def list_reviewers(asked: pl.DataFrame) -> tuple[Reviewers, Ints]:
    """Group the reviews that were asked for by task and grader. Also return each one's reviewer."""
    task, grader = position(asked["task"]), position(asked["grader"])
    first, reviewer = number_distinct(task * (grader.max(initial=0) + 1) + grader)
    others = ~asked["own"].to_numpy()
    assigned, done = (group_sum(reviewer, flag, len(first)) for flag in (others, others & asked["done"].to_numpy()))
    return Reviewers(task[first], grader[first], assigned.astype(np.intp), done.astype(np.intp)), reviewer


def list_roster(table: Table, people: pl.Series, remarks: Remarks) -> tuple[pl.DataFrame, Ints]:
    """Each student once, and their positions in `people`. Repeated rows fill each other's blanks."""
    rows = table.rows
    if rows["student"].n_unique() < rows.height:
        repeated = rows.filter(pl.col("student").is_duplicated())
        remarks.note(table, repeated, "this student is listed more than once: the rows are merged")
        rows = rows.group_by("student").max()
    rows = rows.drop(ROW).sort("student")
    return rows.with_columns(student=people.gather(rows["student"])), position(rows["student"])


def list_ties(table: Table, remarks: Remarks) -> Ties:
    """Each pair once. A pair that is listed several times, in either direction, takes its mean weight."""
    ends = [pl.col(name).to_physical() for name in ("student", "other")]
    rows = table.rows.select(
        ROW, pl.col("weight").fill_null(1), student=pl.min_horizontal(ends), other=pl.max_horizontal(ends)
    ).with_columns(key=pair("student", "other"))
    empty = (pl.col("student") == pl.col("other")) | (pl.col("weight") == 0)
    remarks.note(table, rows.filter(empty), "a tie to oneself or with weight 0 is not used")
    rows = rows.filter(~empty).sort("key", "weight")
    if rows["key"].n_unique() < rows.height:
        differing = rows.filter(pl.col("weight").min().over("key") < pl.col("weight").max().over("key"))
        remarks.note(table, differing, "this pair is listed with different weights: their mean is used")
        rows = rows.with_columns(pl.col("weight").mean().over("key")).unique("key", maintain_order=True)
    return Ties(position(rows["student"]), position(rows["other"]), rows["weight"].to_numpy())
