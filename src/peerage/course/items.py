"""List the items, find the round that decides each submission, and give every row its item."""

from difflib import get_close_matches

import numpy as np
import polars as pl

from .arrays import KEY_BITS, Ints, number_distinct, stable_order
from .errors import counted
from .identity import CODE, CODED, SUBMISSION, Identified
from .scores import COUNTS, SCORED
from .tables import ROW, Remarks, Table

_MOST_SUGGESTED = 50  # unknown ids that get a "did you mean"; each costs a pass over the submissions
_MOST_COMPARED, _LEAST_LIKENESS = 200, 0.4  # for the nearest ids


def position(column: pl.Series) -> Ints:
    """An enum or index column as array positions."""
    return column.to_physical().to_numpy().astype(np.intp)


def pair(first: str, second: str) -> pl.Expr:
    """Two enum or index columns as one `packed` key."""
    return pl.col(first).to_physical().cast(pl.Int64) * (1 << KEY_BITS) + pl.col(second).to_physical()


def number_items(found: Identified) -> tuple[pl.DataFrame, Table]:
    """Return the items (item, task, assignment, code), and the reviews sorted with their `item` and `review`.

    A submission that no row places in a round is put in its assignment's last.
    """
    tables, reviews = found.tables, found.tables["reviews"]
    rows = reviews.rows.with_columns(key=pair("task", CODE))
    work = number_distinct(position(rows["task"]) * len(found.submissions) + position(rows[CODE]))[1]
    rows = rows[stable_order(work * len(found.people) + position(rows["grader"]))]
    columns = ["task", *CODED]
    placed = [rows.filter((pl.col("key").diff() != 0).fill_null(True)), tables["staff"].rows, tables["allocation"].rows]
    items = pl.concat(table.select(columns) for table in placed).drop_nulls()
    named = pl.concat(tables[kind].rows.select(CODED) for kind in ("staff", "authors", "released", "allocation"))
    unplaced = named.filter(~pair(*CODED).is_in(items.select(pair(*CODED)).to_series().implode()))
    last_task = found.tasks.group_by("assignment").agg(pl.col("task").max())
    items = pl.concat([items, unplaced.join(last_task, on="assignment").select(columns)])
    items = items.with_columns(key=pair("task", CODE)).sort("key").unique("key", maintain_order=True)
    rows = rows.with_columns(item=items["key"].search_sorted(rows["key"])).with_columns(review=pair("item", "grader"))
    return items.drop("key").with_row_index("item"), reviews.holding(rows.drop("key"))


def mark_final(items: pl.DataFrame, reviews: Table, staff: Table) -> pl.DataFrame:
    """Add `final`: a submission's latest round with a counted review or a staff grade, or else its latest."""
    if items["task"].n_unique() == items["assignment"].n_unique():
        return items.with_columns(final=True)
    graded = staff.rows.filter(SCORED).select(pair("task", CODE)).to_series()
    scored = pl.col("item").is_in(reviews.rows.filter(COUNTS)["item"].implode())
    rank = (scored | pair("task", CODE).is_in(graded.implode())).cast(pl.Int64) * (1 << KEY_BITS) + pl.col("task")
    return items.with_columns(final=rank == rank.max().over(CODED))


def note_rounds(reviews: Table, items: pl.DataFrame, tasks: pl.DataFrame, remarks: Remarks) -> None:
    """Note the scores that a later round replaced, and those that decide because no later round has any."""
    last = tasks.filter(pl.col("assignment").is_last_distinct())["task"]
    if len(last) == tasks.height:
        return
    rows = reviews.rows.with_columns(final=items["final"].gather(reviews.rows["item"])).filter(COUNTS)
    replaced = rows.filter(~pl.col("final"))
    remarks.note(reviews, replaced, pl.format("round {}: a later round decides this grade", "round"))
    behind = rows.filter("final", ~pl.col("task").is_in(last.implode()))
    reason = pl.format("{} has no score in a later round, so its grade falls back to round {}", "submission", "round")
    remarks.note(reviews, behind, reason)
    if behind.height:
        work = counted(behind["item"].n_unique(), "submission")
        remarks.say(f"For {work} the last round has no score, so the grade falls back to an earlier round.")


def with_items(table: Table, items: pl.DataFrame) -> Table:
    """Give each row the `item` and `task` of the round that it names, or else of the round that decides."""
    rows = table.rows if "task" in table.rows.columns else table.rows.with_columns(task=pl.lit(None, pl.UInt32))
    if rows.is_empty():
        return table.holding(rows.with_columns(item=pl.lit(None, pl.UInt32), final=True))
    chosen = pl.when(pl.col("task").is_null()).then("final").otherwise(pl.col("task") == pl.col("task_right"))
    rows = rows.join(items, on=CODED).filter(chosen).with_columns(task="task_right")
    return table.holding(rows.drop("task_right"))


def note_strangers(table: Table, known: list[pl.DataFrame], remarks: Remarks) -> int:
    """Note rows whose submission none of the `known` tables names, with the nearest ids. Return how many."""
    strangers = table.rows
    for rows in known:
        strangers = strangers.join(rows.select(CODED), on=CODED, how="anti") if strangers.height else strangers
    if strangers.is_empty():
        return 0
    ids = pl.concat(rows.select(SUBMISSION) for rows in known).unique().cast(pl.String).sort(SUBMISSION)
    reasons = []
    for index, (assignment, name) in enumerate(strangers.sort(ROW).select(SUBMISSION).iter_rows()):
        similar = nearest(name, ids.filter(assignment=assignment)["submission"]) if index < _MOST_SUGGESTED else []
        hint = f" (nearest ids: {', '.join(similar)})" if similar else ""
        reasons.append(
            f"no review or author names the submission {name}{hint}; it is listed as a submission of its own"
        )
    remarks.note(table, strangers.sort(ROW).with_columns(reason=pl.Series(reasons)), pl.col("reason"))
    return strangers.height


def nearest(name: str, ids: pl.Series) -> list[str]:
    """The ids most like `name`, from among those that share most of its letter pairs."""
    folded = name.casefold()[:100]
    pairs = {folded[start : start + 2] for start in range(len(folded))}
    shared = pl.sum_horizontal(pl.first().str.to_lowercase().str.contains(part, literal=True) for part in pairs)
    likely = {
        other.casefold(): other for other in ids.to_frame().top_k(_MOST_COMPARED, by=[shared, pl.first()]).to_series()
    }
    return [likely[match] for match in get_close_matches(folded, likely, cutoff=_LEAST_LIKENESS)]
