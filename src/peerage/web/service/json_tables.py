"""Rows of JSON as data frames, and their row numbers as indexes."""

import re

import msgspec
import polars as pl

from ...course.tables import COLUMNS, NUMBERS, ROW

_FIRST_ROW = 2  # of a data frame, as under a spreadsheet's header
_PLACE = r"(\d+)( \(.*?\))?"  # a row in an error, and its value
_REPEAT = r"^duplicate of row (\d+)"


def as_frame(kind: str, rows: list[msgspec.Struct]) -> pl.DataFrame:
    """The required columns, and the optional ones that some row fills."""
    columns = []
    for name in rows[0].__struct_fields__:
        cells = [getattr(row, name) for row in rows]
        if name in COLUMNS[kind][0] or cells.count(None) < len(cells):
            text = (cell if cell is None else str(cell) for cell in cells)
            columns.append(pl.Series(name, cells, pl.Float64) if name in NUMBERS else pl.Series(name, text, pl.String))
    return pl.DataFrame(columns)


def indexed_error(message: str) -> str:
    """Turn "reviews, rows 2, 5" into "reviews[0], reviews[3]"."""
    found = re.match(rf"({'|'.join(COLUMNS)})(?:, rows? ((?:{_PLACE}(?:, )?)++)|(?=:))", message)
    if not found:
        return message

    def indexed(place: re.Match[str]) -> str:
        return f"{found[1]}[{int(place[1]) - _FIRST_ROW}]{place[2] or ''}"

    places = re.sub(_PLACE, indexed, found[2]) if found[2] else found[1]
    return places + re.sub(rf"(?<= at )row {_PLACE}", indexed, message[found.end() :])


def indexed_notes(notes: pl.DataFrame) -> pl.DataFrame:
    kept = pl.col("reason").str.extract(_REPEAT).cast(pl.Int64) - _FIRST_ROW
    repeat = pl.format("duplicate of row {}{}", kept, pl.col("reason").str.replace(_REPEAT, ""))
    return notes.with_columns(pl.col(ROW) - _FIRST_ROW, reason=pl.coalesce(repeat, "reason"))
