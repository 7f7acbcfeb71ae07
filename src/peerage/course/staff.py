"""Grades that stand whatever the peers say: the staff's, and those already released."""

import numpy as np
import polars as pl

from .arrays import Floats
from .items import position
from .tables import ROW, Remarks, Table


def one_each(table: Table, value: str, key: list[str], remarks: Remarks) -> Table:
    """Drop blank values and exact repeats, and refuse two different values for the same thing."""
    blank = pl.col(value).is_null()
    remarks.note(table, table.rows.filter(blank), f"no {value}: the row is not used")
    rows = table.rows.filter(~blank).sort(ROW)
    clash = rows.filter(pl.col(value).n_unique().over(key) > 1)
    table.refuse(clash, "the same work has different grades here, and only one can be final. Keep one row.", value)
    first = pl.struct(key).is_first_distinct()
    remarks.note(table, rows.filter(~first), "duplicate of an earlier row")
    return table.holding(rows.filter(first))


def staff_totals(staff: Table, summed: pl.DataFrame, remarks: Remarks) -> Table:
    """One row for each item that staff graded whole: their stated total, or else the sum of all its criteria."""
    stated = staff.rows.filter(pl.col("criterion").is_null()).with_columns(form=pl.lit(None, pl.UInt32))
    marks = staff.rows.drop_nulls("criterion")
    remarks.note(
        staff, marks.join(stated, on="item", how="semi"), "the staff's total for this work stands in its place"
    )
    whole = marks.join(stated, on="item", how="anti").unique("item", keep="first").drop("score")
    whole = whole.join(summed.filter(~pl.col("partial")), on="sheet")
    earlier = staff.rows.filter(~pl.col("final"))
    remarks.note(staff, earlier, "a later round decides this submission, so this grade counts only for its own round")
    if earlier.height:
        remarks.messages.append("Some staff grades are for an earlier round than the one that decides; see the notes.")
    return staff.holding(pl.concat([stated, whole.select(stated.columns)]))


def per_item(rows: pl.DataFrame, value: str, size: int) -> Floats:
    """Spread a column over all items, with NaN for the rest."""
    values = np.full(size, np.nan)
    values[position(rows["item"])] = rows[value].to_numpy()
    return values
