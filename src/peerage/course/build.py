"""Check a course's tables against each other, once, and turn them into a `Course`."""

import numpy as np
import polars as pl

from .arrays import Bools, Ints, find, group_mean
from .errors import PeerageError, counted
from .identity import identify
from .items import mark_final, note_strangers, number_items, pair, position, with_items
from .model import Authors, Course, Criteria, Items, Marks, Reviews, Tasks
from .people import is_own, list_authors, list_reviewers, list_ties
from .rubric import add_up, list_criteria, match_marks, refuse_changed_rubric
from .scales import Scale, on_scale, place_forms, settle_scales
from .scores import SCORED, settle_rows
from .staff import one_each, per_item, staff_totals
from .tables import COLUMNS, ROW, Remarks, Table, Tables

_NO_FORM = pl.lit(None, pl.UInt32).alias("form")


def build_course(
    given: Tables, *, scale: Scale | None = None, count_self: bool = False, remarks: Remarks | None = None
) -> Course:
    """Validate the tables. Every row is counted or noted, and bad input raises `PeerageError`."""
    remarks = remarks or Remarks()
    if given["reviews"].rows.is_empty():
        raise PeerageError(f"{given['reviews'].file} holds no reviews. It needs a row for each score.")
    found = identify({kind: given.get(kind) or Table.of(kind) for kind in COLUMNS}, remarks)
    tables = found.tables
    items, reviews = number_items(found)
    authors = list_authors(tables["authors"], items, remarks)

    rows = reviews.rows.with_columns(own=is_own(reviews.rows, authors), given=SCORED)
    reviews = reviews.holding(settle_rows(reviews.holding(rows), remarks).with_columns(sheet="review"))
    counts = SCORED & (count_self | ~pl.col("own"))
    _note_self_ratings(reviews, count_self, remarks)
    items = mark_final(items, position(reviews.rows.filter(counts)["item"]), tables["staff"])

    staff = one_each(with_items(tables["staff"], items), "score", ["item", "criterion"], remarks)
    staff = staff.holding(staff.rows.with_columns(sheet="item"))
    released = one_each(with_items(tables["released"], items), "grade", ["item"], remarks)
    for table in (staff, released):
        if strangers := note_strangers(table, [reviews.rows, tables["authors"].rows], remarks):
            remarks.messages.append(
                f"{table.file} has {counted(strangers, 'row')} for work that no review or author names. "
                "The notes give the nearest ids, in case of a typing error."
            )

    criteria = list_criteria(tables["rubric"], [reviews, staff], found.tasks, remarks)
    refuse_changed_rubric(reviews, criteria)
    marks, staff_marks = match_marks(reviews, criteria), match_marks(staff, criteria)
    trusted = pl.col("sheet").is_in(reviews.rows.drop_nulls("criterion").filter(counts)["sheet"].implode())
    totals = _review_totals(reviews, add_up(marks, criteria, trusted), remarks)
    staff = staff_totals(staff, add_up(staff_marks, criteria, pl.lit(False)), remarks)

    names = found.tasks["assignment"].unique(maintain_order=True).to_list()
    assignments = settle_scales(tables["assignments"], names, criteria, totals, staff, scale, remarks)
    criteria = place_forms(criteria, assignments, remarks)
    staff_rows = on_scale(staff, criteria, assignments.staff_min, assignments.staff_max)
    fraction = ((pl.col("score") - pl.col("low")) / (pl.col("high") - pl.col("low"))).fill_nan(0)
    rated = on_scale(totals, criteria, assignments.min, assignments.max).with_columns(score=fraction)

    asked = _with_allocation(totals.holding(rated), with_items(tables["allocation"], items), authors, remarks)
    reviewers, reviewer = list_reviewers(asked)
    kept = rated.with_columns(reviewer=reviewer[: rated.height]).filter(counts)
    own = rated.filter("own", SCORED)
    _note_rounds(reviews, items, found.tasks, remarks)
    return Course(
        people=found.people,
        assignments=assignments,
        tasks=Tasks(position(found.tasks["assignment"]), found.tasks["round"]),
        items=Items(
            task=position(items["task"]),
            assignment=position(items["assignment"]),
            name=found.submissions.gather(items["submission"].to_physical()),
            final=items["final"].to_numpy(),
            staff_points=per_item(staff_rows, "score", items.height),
            released=per_item(released.rows, "grade", items.height),
        ),
        reviewers=reviewers,
        reviews=Reviews(
            item=position(kept["item"]),
            grader=position(kept["grader"]),
            reviewer=position(kept["reviewer"]),
            score=kept["score"].to_numpy(),
            own=kept["own"].to_numpy(),
            row=position(kept[ROW]),
        ),
        criteria=Criteria(
            position(criteria["task"]),
            criteria["criterion"],
            criteria["category"],
            *(criteria[name].to_numpy() for name in ("min", "max", "share")),
        ),
        marks=_marks(marks, find(kept["review"].to_numpy(), marks["sheet"].to_numpy())),
        staff_marks=_marks(staff_marks, position(staff_marks["item"])),
        authors=authors,
        ties=list_ties(tables["relations"], remarks),
        self_rating=group_mean(position(own["item"]), own["score"].to_numpy(), items.height),
        roster=tables["students"].rows.drop(ROW).cast({"student": pl.String}).sort("student"),
        notes=remarks.notes,
        messages=tuple(remarks.messages),
    )


def _marks(rows: pl.DataFrame, of: Ints) -> Marks:
    used: Bools = of >= 0
    return Marks(of[used], position(rows["entry"])[used], rows["fraction"].to_numpy()[used])


def _review_totals(reviews: Table, summed: pl.DataFrame, remarks: Remarks) -> Table:
    """One row for each review, done or not, with its total `score` and the `form` that it was added up on."""
    identity = ["review", "item", "task", "assignment", "grader", "own"]
    if not reviews.has("criterion"):
        return reviews.holding(reviews.rows.select(ROW, *identity, "score", _NO_FORM, done="given"))
    stated = reviews.rows.filter(pl.col("criterion").is_null(), SCORED)
    remarks.note(reviews, stated.join(summed, on="sheet", how="semi"), "a total beside criteria: the criteria count")
    rows = (
        reviews.rows.group_by("sheet", maintain_order=True)
        .agg(pl.col(ROW).min(), pl.col(identity).first(), done=pl.col("given").any())
        .join(summed, on="sheet", how="left", maintain_order="left")
        .join(stated.select("sheet", stated="score"), on="sheet", how="left", maintain_order="left")
    )
    reason = "partial review: a skipped criterion takes the other reviewers' mean, or else this review's own level"
    remarks.note(reviews, rows.filter("partial", SCORED), reason)
    remarks.note(reviews, rows.filter("partial", ~SCORED), "only criteria with no weight are scored: not counted")
    score = pl.when(pl.col("form").is_null()).then("stated").otherwise("score")
    return reviews.holding(rows.select(ROW, *identity, "form", "done", score=score))


def _with_allocation(reviews: Table, allocation: Table, authors: Authors, remarks: Remarks) -> pl.DataFrame:
    """The reviews, then those that were allocated and never begun. Note the scores that were not allocated."""
    columns = ["task", "grader", "own", "done"]
    if allocation.rows.is_empty():
        return reviews.rows.select(columns)
    planned = allocation.rows.with_columns(review=pair("item", "grader"))
    unplanned = reviews.rows.filter(SCORED, ~pl.col("own")).join(planned, on="task", how="semi")
    reason = "this grader is not allocated to this submission; the score counts unless `excluded` gives a reason"
    remarks.note(reviews, unplanned.join(planned, on="review", how="anti"), reason)
    missing = planned.unique("review").join(reviews.rows, on="review", how="anti")
    missing = missing.with_columns(own=is_own(missing, authors), done=False)
    return pl.concat([reviews.rows.select(columns), missing.select(columns)])


def _note_self_ratings(reviews: Table, count_self: bool, remarks: Remarks) -> None:
    own = reviews.rows.filter("own", SCORED)
    if own.height and not count_self:
        remarks.note(reviews, own, "self-rating: shown, but counted only with --count-self")
        ratings = counted(own["review"].n_unique(), "self-rating")
        remarks.messages.append(f"Shown but not counted: {ratings}. Use --count-self to count them.")


def _note_rounds(reviews: Table, items: pl.DataFrame, tasks: pl.DataFrame, remarks: Remarks) -> None:
    """Note the scores that a later round replaced, and those that decide because no later round has any."""
    last = tasks.filter(pl.col("assignment").is_last_distinct())["task"]
    if len(last) == tasks.height:
        return
    rows = reviews.rows.filter(SCORED).with_columns(final=items["final"].gather(reviews.rows.filter(SCORED)["item"]))
    remarks.note(
        reviews, rows.filter(~pl.col("final")), pl.format("round {}: a later round decides this grade", "round")
    )
    behind = rows.filter("final", ~pl.col("task").is_in(last.implode()))
    reason = pl.format("{} has no score in a later round, so its grade falls back to round {}", "submission", "round")
    remarks.note(reviews, behind, reason)
    if behind.height:
        work = counted(np.unique(position(behind["item"])).size, "submission")
        remarks.messages.append(f"For {work} the last round has no score, so the grade falls back to an earlier round.")
