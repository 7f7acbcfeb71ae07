"""What an assignment's reviews are: scores for work, places in a ranking, or ratings of teammates."""

import polars as pl

from .errors import listed
from .tables import Remarks, Table

SCORES, RANKS, CONTRIBUTION = "scores", "ranks", "contribution"
FAVOURITES = "favourites"  # ranks, where the work that a judge left out comes after all that they listed
OF_FAVOURITES = "favou?rites?"
_SPELLINGS = {SCORES: "scores?", RANKS: f"rank(ing)?s?|comparisons?|{OF_FAVOURITES}", CONTRIBUTION: "contributions?"}


def kinds_of(stated: pl.Series, remarks: Remarks) -> pl.Series:
    """Each assignment's kind. Other words are the owner's own, since a table may have had such a column before."""
    if not stated.count():
        return pl.Series("kind", [SCORES] * len(stated), pl.String)
    word = pl.lit(stated).str.to_lowercase()
    known = (pl.when(word.str.contains(f"^({pattern})$")).then(pl.lit(kind)) for kind, pattern in _SPELLINGS.items())
    kinds = pl.select(kind=pl.coalesce(known)).to_series()
    if unknown := stated.filter(kinds.is_null()).drop_nulls().unique(maintain_order=True).to_list():
        remarks.say(
            f"The `kind` {listed(unknown, len(unknown))} is none of {', '.join(_SPELLINGS)}, so it is read as scores."
        )
    return kinds.fill_null(SCORES)


def declared_as(kind: str, assignments: Table) -> pl.Series:
    """The names of the assignments that are of this kind."""
    return assignments.rows["assignment"].filter(kinds_of(assignments.rows["kind"], Remarks()) == kind)


def in_assignments(names: pl.Series) -> pl.Expr:
    """Whether a row's `assignment`, be it text or an enum, is one of these."""
    return pl.col("assignment").cast(pl.String).is_in(names.implode())
