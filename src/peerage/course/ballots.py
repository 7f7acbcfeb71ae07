"""Rankings and pairwise choices as ballots: a judge's list of work in order, with ties. A choice is a list of two.

Each judge and submission also get one ordinary review, whose score is the percentage of its comparisons won.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from .arrays import Bools, find
from .errors import counted
from .identity import Identified
from .items import position
from .kinds import RANKS, declared_as, in_assignments
from .model import Ballots
from .remedies import Option
from .scales import PERCENT
from .scores import SCORED, settle_reviews
from .tables import ROW, Remarks, Table, Tables, joined

CHOICE = "\0choice"  # the number that a choice's two rows share among the reviews, named unlike any user's column
_PLACES = {"winner": 1.0, "loser": 2.0}


def with_choices_as_reviews(tables: Tables) -> Tables:
    """In place of `comparisons`, two rows of reviews for each, so that ids and assignments are read in one way."""
    if "comparisons" not in tables:
        return tables
    table, others = tables["comparisons"], {kind: each for kind, each in tables.items() if kind != "comparisons"}
    same = table.rows.filter(pl.col("winner") == pl.col("loser"), pl.col("excluded").is_null())
    table.refuse(same, "the same work is both winner and loser. Correct the row, or remove it.", "winner")
    rows = table.rows.with_columns(pl.int_range(pl.len(), dtype=pl.Int64).alias(CHOICE))
    shared = [CHOICE, ROW, "grader", "assignment", "excluded", *{"file"} & {*rows.columns}]
    sides = pl.concat(rows.select(*shared, submission=side, score=place) for side, place in _PLACES.items())
    choices, reviews = Table.of("reviews", sides, table.file), tables.get("reviews")
    return others | {"reviews": joined([reviews, choices], reviews.file) if reviews else choices}


def choices_among(reviews: Table, file: str) -> Table:
    """The `comparisons` that some of these reviews were made from, with the ids that they have now."""
    winners, losers = (reviews.rows.drop_nulls(CHOICE).filter(score=place).sort(CHOICE) for place in _PLACES.values())
    rows = winners.select(ROW, "grader", "assignment", "excluded", winner="submission", loser=losers["submission"])
    return Table.of("comparisons", rows, file)


def ranked_in(tables: Tables) -> list[str]:
    """The assignments of rankings or choices, in tables whose rows all name theirs."""
    return [*declared_as(RANKS, tables["assignments"]), *tables["comparisons"].rows["assignment"].drop_nulls().unique()]


def with_ranked_kinds(found: Identified) -> Identified:
    """With `kind` spelled as `RANKS` wherever it means that, and in each assignment that has choices."""
    declared, reviews = found.tables["assignments"], found.tables["reviews"]
    names = declared_as(RANKS, declared)
    if CHOICE in reviews.rows.columns:
        chosen = reviews.rows.drop_nulls(CHOICE)["assignment"].unique().cast(pl.String)
        reviews.refuse(
            reviews.rows.filter(in_assignments(chosen), pl.col(CHOICE).is_null(), SCORED, ~in_assignments(names)),
            "this assignment has comparisons too. Give each table its own `assignment`, or, if these scores are "
            "places, put ranks in the assignment's `kind`.",
        )
        names = pl.concat([names, chosen]).unique()
    if names.is_empty():
        return found
    rows = declared.rows.join(names.to_frame(), on="assignment", how="full", coalesce=True)
    kind = pl.when(in_assignments(names)).then(pl.lit(RANKS)).otherwise("kind")
    return replace(found, tables={**found.tables, "assignments": declared.holding(rows.with_columns(kind=kind))})


def settle_with_ballots(
    reviews: Table, own: Bools, declared: Table, count_self: bool, remarks: Remarks
) -> tuple[Table, pl.DataFrame]:
    """The settled reviews with shares in place of places, and the entries that count: review, ballot and place."""
    names = declared.rows.filter(kind=RANKS)["assignment"]
    if names.is_empty():
        return settle_reviews(reviews, own, count_self, remarks), pl.DataFrame()
    rows = reviews.rows
    rows = rows if CHOICE in rows.columns else rows.with_columns(pl.lit(None, pl.Int64).alias(CHOICE))
    listed = rows[CHOICE].is_null().to_numpy()
    settled = settle_reviews(reviews.holding(rows.filter(listed)), own[listed], count_self, remarks).rows
    choices = _settle_choices(reviews.holding(rows.with_columns(own=own).filter(~listed)), count_self, remarks)
    ranked = in_assignments(names)
    lists = settled.filter(ranked).with_columns(pl.struct("task", "grader", "criterion").rank("dense").alias(CHOICE))
    reviews.refuse(lists.filter(pl.col("score") < 0), "a place cannot be below 0. The best work has place 1.", "score")
    lists = lists.with_columns(-pl.col(CHOICE).cast(pl.Int64), won=_share_won(pl.col("eligible")))
    lists = lists.with_columns(won=pl.when("eligible").then("won").otherwise(_share_won(pl.lit(True))))
    alone = lists.filter(SCORED, "eligible", pl.col("won").is_null())
    remarks.note(reviews, alone, "this judge placed no other work, so there is nothing to compare it with")

    entries = pl.concat([lists, choices.select(lists.columns)], how="vertical_relaxed")
    shares = entries.group_by("review").agg(
        pl.col("won").mean() * PERCENT[1], pl.col("given").any(), why=pl.col("excluded").min()
    )
    entries = entries.sort("review", ROW) if lists.height else entries
    firsts = entries.filter(pl.col("review").is_first_distinct()).drop("won", "given")
    firsts = firsts.join(shares, on="review", maintain_order="left").with_columns(
        score="won", criterion=None, excluded=pl.when(pl.col("won").is_null()).then("why")
    )
    rows = settled.filter(~ranked).merge_sorted(firsts.select(settled.columns).cast(settled.schema), "review")
    counting = entries.filter("eligible", pl.col("won").is_not_null())
    return reviews.holding(rows), counting.select("review", ballot=CHOICE, place="score")


def _settle_choices(choices: Table, count_self: bool, remarks: Remarks) -> pl.DataFrame:
    """A judge may meet a pair twice, so nothing here is a duplicate. A choice counts for both sides or for neither."""
    rows = choices.rows.with_columns(eligible=~pl.col("own") | count_self, sheet="review", given=True)
    aside, own = rows.drop_nulls("excluded"), rows.filter(~pl.col("eligible"), pl.col("excluded").is_null())
    remarks.note(choices, aside, pl.format("excluded: {}", "excluded"))
    remarks.note(choices, own, "the judge's own work is in this pair: not counted")
    if own.height:
        remarks.say(
            f"Not counted: {counted(own[CHOICE].n_unique(), 'choice')} about the judge's own work. "
            f"Use {Option('count_self')} to count them."
        )
    counts = ~pl.col(CHOICE).is_in(pl.concat([aside[CHOICE], own[CHOICE]]).implode())
    return rows.with_columns(won=pl.when(counts).then(_PLACES["loser"] - pl.col("score")))


def _share_won(among: pl.Expr) -> pl.Expr:
    """The share of the ballot's other entries that an entry is placed above. A tie is half a win."""
    place = pl.when(among).then("score")
    return ((place.rank(descending=True) - 1) / (place.count().cast(pl.Float64) - 1)).over(CHOICE).fill_nan(None)


def list_ballots(entries: pl.DataFrame, reviews: pl.DataFrame) -> Ballots:
    """`reviews` holds the counted ones, in order, with their `item` and `reviewer`."""
    if entries.is_empty():
        return Ballots()
    review = find(reviews["review"].to_numpy(), entries["review"].to_numpy())
    ballot, place = position(entries["ballot"].rank("dense")) - 1, entries["place"].to_numpy()
    order = np.lexsort((place, ballot))  # tied entries stay in order of item
    item, reviewer = (position(reviews[name])[review[order]] for name in ("item", "reviewer"))
    return Ballots(ballot[order], item, reviewer, place[order])
