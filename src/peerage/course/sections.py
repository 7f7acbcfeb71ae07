"""The section that a team's work belongs to."""

import polars as pl


def usual_section(authors: pl.DataFrame, work: list[str]) -> pl.DataFrame:
    """One of the rows for each piece of `work`: the first `student` in the `section` that most of its authors share."""
    ordered = authors.sort(pl.len().over(*work, "section"), "section", "student", descending=[True, False, False])
    return ordered.unique(work, keep="first")
