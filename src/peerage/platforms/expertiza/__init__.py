"""Expertiza's details export, and the JSON that it sends to its reputation service."""

import polars as pl

from ...course.tables import Table
from ..headers import folded, header_index

MARKERS = ("Team ID / Author ID", "Reviewee (Team / Student Name)", "Answer / Comment ID")
TITLE = "Assignment Name:"
SELF_REVIEW = "a team's review of itself; an authors table that lists this reviewer makes it a self-rating"


def is_details(head: list[list[str]]) -> bool:
    first_row = folded("".join(head[0])) if head else ""
    titled = folded(TITLE) in first_row and folded("Assignment Instructor:") in first_row
    return titled or header_index(head, MARKERS) is not None


def with_self_ratings(reviews: Table, authors: Table) -> Table:
    """Stop excluding the self-reviews that the authors table shows to be so, which then cannot pass for a peer's."""
    waiting = pl.col("excluded") == SELF_REVIEW
    if not reviews.has("excluded") or reviews.rows.filter(waiting).is_empty():
        return reviews
    members = authors.rows.select(pl.struct("assignment", "submission", grader="student")).to_series()
    named = pl.col("assignment").is_in(authors.rows["assignment"].drop_nulls().implode())
    review = pl.struct(pl.when(named).then("assignment"), "submission", "grader")
    is_own = (waiting & review.is_in(members.implode())).fill_null(False)
    return reviews.holding(reviews.rows.with_columns(excluded=pl.when(~is_own).then("excluded")))
