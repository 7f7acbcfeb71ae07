"""Rows of JSON as sheets, whose rows are numbered by their indexes."""

import msgspec
import polars as pl

from ...course.tables import COLUMNS, NUMBERS
from ...sheets.sheet import Sheet


def as_sheet(kind: str, rows: list[msgspec.Struct]) -> Sheet:
    """The required columns, and the optional ones that some row fills."""
    columns = []
    for name in rows[0].__struct_fields__:
        cells = [getattr(row, name) for row in rows]
        if name in COLUMNS[kind][0] or cells.count(None) < len(cells):
            text = (cell if cell is None else str(cell) for cell in cells)
            columns.append(pl.Series(name, cells, pl.Float64) if name in NUMBERS else pl.Series(name, text, pl.String))
    return Sheet.of(pl.DataFrame(columns), kind, first_row=0)
