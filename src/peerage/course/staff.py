"""Grades that stand whatever the peers say: the staff's, and those already released."""

import numpy as np
import polars as pl

from .arrays import Floats
from .errors import counted
from .items import note_strangers, position, with_items
from .tables import ROW, Remarks, Table, Tables


def standing_grades(tables: Tables, items: pl.DataFrame, remarks: Remarks) -> tuple[Table, Table]:
    """The staff's rows, one for each item and criterion, and the released grades, one for each item."""
    staff = _one_each(with_items(tables["staff"], items), "score", ["item", "criterion"], remarks)
    released = _one_each(with_items(tables["released"], items), "grade", ["item"], remarks)
    for table in (staff, released):
        if strangers := note_strangers(table, [tables["authors"].rows, tables["reviews"].rows], remarks):
            remarks.messages.append(
                f"{table.file} has {counted(strangers, 'row')} for work that no review or author names. "
                "The notes give the nearest ids, in case of a typing error."
            )
    earlier = staff.rows.filter(~pl.col("final"))
    remarks.note(staff, earlier, "a later round decides this submission, so this grade counts only for its own round")
    if earlier.height:
        remarks.messages.append("Some staff grades are for an earlier round than the one that decides; see the notes.")
    return staff.holding(staff.rows.with_columns(sheet="item")), released


def _one_each(table: Table, value: str, key: list[str], remarks: Remarks) -> Table:
    """Drop blank values and exact repeats, and refuse two different values for the same thing."""
    if table.rows.is_empty():
        return table
    blank = pl.col(value).is_null()
    remarks.note(table, table.rows.filter(blank), f"no {value}: the row is not used")
    rows = table.rows.filter(~blank).sort(ROW)
    clash = rows.filter(pl.col(value).n_unique().over(key) > 1)
    table.refuse(clash, "the same work has different grades here, and only one can be final. Keep one row.", value)
    first = pl.struct(key).is_first_distinct()
    remarks.note(table, rows.filter(~first), "duplicate of an earlier row")
    return table.holding(rows.filter(first))


def per_item(rows: pl.DataFrame, value: str, size: int) -> Floats:
    """Spread a column over all items, with NaN for the rest."""
    values = np.full(size, np.nan)
    values[position(rows["item"])] = rows[value].to_numpy()
    return values
