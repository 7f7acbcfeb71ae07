"""Decide which rows of the reviews table count: blanks, exclusions and repeats."""

import numpy as np
import polars as pl

from .arrays import Bools, find
from .errors import counted
from .remedies import Option
from .tables import ROW, Remarks, Table

SCORED = pl.col("score").is_not_null()
COUNTS = SCORED & pl.col("eligible")


def settle_reviews(reviews: Table, own: Bools, count_self: bool, remarks: Remarks) -> Table:
    """Settle the rows, and say of each whether it is the author's `own`, `eligible` to count, and `given` a score."""
    rows = reviews.rows.with_columns(own=own, eligible=~own | count_self, given=SCORED, sheet="review")
    rows = _settle_rows(reviews.holding(rows), remarks)
    shown = rows.filter(SCORED, ~pl.col("eligible"))
    if shown.height:
        remarks.note(reviews, shown, "self-rating: shown, but not counted")
        ratings = counted(shown["review"].n_unique(), "self-rating")
        remarks.say(f"Shown but not counted: {ratings}. Use {Option('count_self')} to count them.")
    return reviews.holding(rows)


def _settle_rows(reviews: Table, remarks: Remarks) -> pl.DataFrame:
    """Keep one row for each `review` and criterion. Its score is null if nothing is left to count."""
    rows = reviews.rows
    if reviews.has("excluded"):
        marked = rows["review"].is_in(rows.drop_nulls("excluded")["review"].implode())
        rows = _replacing(rows, marked, _set_aside(reviews.holding(rows.filter(marked)), remarks))
    cell = ["review", "criterion"] if reviews.has("criterion") else ["review"]
    hashes = rows.select(cell).hash_rows()  # quick to compare, and a false match only makes a group of one
    in_order = np.sort(hashes.to_numpy())
    if len(shared := in_order[1:][in_order[1:] == in_order[:-1]]):
        repeated = hashes.is_in(pl.Series(shared).implode())
        again = rows["review"].is_in(rows["review"].filter(repeated).implode())
        latest = _latest_responses(reviews.holding(rows.filter(again)), remarks)
        rows = _replacing(rows, again, _merge_repeats(latest, cell, remarks))
    if rows["score"].has_nulls():
        blank = rows.filter(~SCORED, pl.col("excluded").is_null())
        begun = find(rows["review"].filter(rows["score"].is_not_null()).to_numpy(), blank["review"].to_numpy()) >= 0
        remarks.note(reviews, blank.filter(~begun), "no score: the review counts as not done")
        remarks.note(reviews, blank.filter(begun), "no score: the rest of this review counts")
    return rows


def superseded(rows: pl.DataFrame, review: list[str]) -> pl.Series:
    """Whether each row is of a response that its reviewer sent again later, with at least one score.

    A criterion that comes again shows a second response. Rows of one response may differ a little in time, so each
    of the others goes with the response that it is nearer to.
    """
    at, cell = pl.col("at"), [*review, "criterion"]
    rows = rows.select(*cell, "score", at=pl.col("time").dt.epoch())
    timed = (at.is_not_null() | ~SCORED).all().over(review)
    rows = rows.with_columns(at=pl.when(timed & (at <= at.filter(SCORED).max().over(review))).then(at))
    rows = rows.with_columns(first=at.min().over(cell), last=at.max().over(cell))
    rows = rows.with_columns(end=at.filter(at < pl.col("last")).max().over(review))
    start = at.filter(at > pl.col("end"), at > pl.col("first")).min().over(review)
    return rows.select((at - pl.col("end") < start - at).fill_null(False)).to_series()


def _latest_responses(reviews: Table, remarks: Remarks) -> Table:
    earlier = superseded(reviews.rows, ["review"])
    rows = reviews.rows.with_columns(later=pl.col(ROW).sort_by("time", -pl.col(ROW)).last().over("review"))
    reason = pl.format("duplicate of row {}, a later response that replaces the whole of this one", "later")
    remarks.note(reviews, rows.filter(earlier, pl.col("excluded").is_null()), reason)
    return reviews.holding(reviews.rows.filter(~earlier))


def _replacing(rows: pl.DataFrame, old: pl.Series, new: pl.DataFrame) -> pl.DataFrame:
    """Put `new` in place of the `old` rows. Both tables are sorted by review, and so is the result."""
    return rows.filter(~old).merge_sorted(new, "review")


def _set_aside(reviews: Table, remarks: Remarks) -> pl.DataFrame:
    """A reason on any row excludes its whole review, unless another row gives the same criterion a score."""
    marked = pl.col("excluded").is_not_null()
    replaced = (SCORED & ~marked).any().over("review", "criterion")
    whole = pl.when(~replaced).then("excluded").min().over("review")
    rows = reviews.rows.with_columns(excluded=pl.coalesce("excluded", whole))
    remarks.note(reviews, rows.filter(marked), pl.format("excluded: {}", "excluded"))
    return rows.with_columns(score=pl.when(~marked).then("score"))


def _merge_repeats(repeats: Table, cell: list[str], remarks: Remarks) -> pl.DataFrame:
    """A score beats a blank and a later score an earlier one. Scores that time cannot order are averaged."""
    timed = (pl.col("time").is_not_null() | ~SCORED).all().over(cell)
    latest = pl.col("time") == pl.col("time").filter(SCORED).max().over(cell)
    rows = repeats.rows.with_columns(stands=SCORED & (~timed | latest).fill_null(False))
    standing = pl.col("score").filter("stands")
    rows = rows.with_columns(
        kept=pl.col(ROW).sort_by(~pl.col("stands"), ROW).first().over(cell),
        mean=standing.sort().mean().over(cell),
        differ=standing.n_unique().over(cell) > 1,
    )
    versions = pl.col("version").filter("stands")
    problem = "this review is repeated on different versions of the rubric. Remove one, or give each a `time`."
    repeats.refuse(rows.filter("stands", versions.drop_nulls().n_unique().over(cell) > 1), problem, "version")
    rows = rows.with_columns(given=pl.col("given").any().over(cell), version=versions.max().over(cell))
    averaged, dropped = pl.col("stands") & pl.col("differ"), pl.col(ROW) != pl.col("kept")
    reason = "duplicate with a different score and no time to say which came last: their mean counts as one review"
    remarks.note(repeats, rows.filter(averaged), reason)
    spare = rows.filter(dropped, ~averaged, pl.col("excluded").is_null())
    remarks.note(repeats, spare, pl.format("duplicate of row {}, which stands in its place", "kept"))
    return rows.filter(~dropped).with_columns(score="mean").select(repeats.rows.columns)
