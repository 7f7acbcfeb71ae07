"""Lists such as "the top three of all": the work that a judge left out shares the last place."""

import polars as pl

from .errors import PeerageError
from .identity import CODE
from .items import pair
from .kinds import OF_FAVOURITES, in_assignments
from .model import Authors
from .people import is_own
from .tables import Table

_MOST_PLACES = 5_000_000  # judges times work


def with_the_rest_last(reviews: Table, items: pl.DataFrame, authors: Authors, declared: Table) -> Table:
    """With a row for each piece that a list of favourites leaves out, but for the judge's own. Sorted by review."""
    names = declared.rows.filter(pl.col("kind").str.contains(f"(?i)^{OF_FAVOURITES}$"))["assignment"]
    if names.is_empty():
        return reviews
    listed = reviews.rows.filter(in_assignments(names)).drop_nulls("score")
    ballot = ["task", "grader", "criterion"]
    standing = listed.filter(pl.col("excluded").is_null()).with_columns(score=listed["score"].max() or 0)
    last = standing.unique(ballot, keep="first", maintain_order=True).with_columns(pl.col("score") + 1, comment=None)
    if last.join(items.group_by("task").len(), on="task")["len"].cast(pl.Int64).sum() > _MOST_PLACES:
        raise PeerageError(f"The lists of favourites come to over {_MOST_PLACES:,} places. Split the assignment.")
    rest = last.drop("item", CODE).join(items.select("task", "item", CODE), on="task")
    rest = rest.with_columns(review=pair("item", "grader"))
    rest = rest.filter(~is_own(rest, authors)).join(listed, on=["review", "criterion"], how="anti", nulls_equal=True)
    rows = pl.concat([reviews.rows, rest.select(reviews.rows.columns).cast(reviews.rows.schema)])
    return reviews.holding(rows.sort("review", maintain_order=True))
