"""What an earlier course showed of each grader."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from .arrays import Floats
from .tables import Remarks, Table

_TELLS = pl.col("reputation").is_not_null() | pl.col("bias").is_not_null()  # one who reviewed nothing has neither


@dataclass(frozen=True)
class History:
    """What the `initial` table says of each of `Course.people`; NaN where it says nothing."""

    reputation: Floats
    bias: Floats
    reviews: Floats

    @classmethod
    def of(cls, initial: Table, people: pl.Series) -> "History":
        """Each grader's last row counts."""
        latest = initial.rows.filter(_TELLS).unique("grader", keep="last")
        rows = people.to_frame("grader").join(latest, on="grader", how="left", maintain_order="left")
        return cls(*(np.array(rows[column]) for column in ("reputation", "bias", "reviews")))


def check_history(initial: Table, people: pl.Series, remarks: Remarks) -> None:
    for column in ("reputation", "reviews"):
        initial.refuse(initial.rows.filter(pl.col(column) < 0), f"`{column}` cannot be negative.", column)
    known = pl.col("grader").is_in(people.implode())
    remarks.note(initial, initial.rows.filter(~known), "this grader is not in the course")
    earlier = initial.rows.filter(_TELLS).filter(known, ~pl.col("grader").is_last_distinct())
    remarks.note(initial, earlier, "a later row for this grader counts")
    if initial.rows.filter(known).is_empty():
        remarks.say(f"No grader in {initial.file} is in this course, so everyone starts neutral.")
