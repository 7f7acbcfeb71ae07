"""Turn a grid of cells into one of the course's typed tables."""

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.tables import COLUMNS, MAY_BE_BLANK, NUMBERS, ROW, SWITCHES, Table

_YES = ["true", "yes", "y", "1", "x"]
_NO = ["false", "no", "n", "0"]


def typed_table(kind: str, cells: pl.DataFrame, file: str) -> Table:
    """Find the columns of `kind` among the cells, and refuse any cell that does not hold what its column needs."""
    required, optional = COLUMNS[kind]
    headers: dict[str, str] = {}
    for header in cells.columns:
        name = header.partition("_duplicated_")[0].strip().casefold()
        if name in headers and name in required + optional:
            raise PeerageError(f"{file}, row 1: two columns are called {name}. Rename or remove one.")
        headers[name] = header
    if missing := [name for name in required if name not in headers]:
        raise PeerageError(
            f"{file}, row 1: there is no column called {' or '.join(missing)}. The columns are "
            f"{listed(cells.columns, cells.width)}; the header needs {', '.join(required)}."
        )
    names = [name for name in headers if name in required + optional or (kind == "students" and name != ROW)]
    rows = pl.DataFrame([_tidy(cells[headers[name]].alias(name), file) for name in names]).with_row_index(ROW, offset=2)
    table = Table(file, rows.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null())))
    for name in required:
        if name not in MAY_BE_BLANK:
            table.refuse(table.rows.filter(pl.col(name).is_null()), f"`{name}` is blank. Fill it in or remove the row.")
    return Table.of(kind, table.rows.with_columns(_parsed(table, name) for name in names), file)


def _tidy(column: pl.Series, file: str) -> pl.Series:
    """Text without surrounding space or a spreadsheet's guarding apostrophe, and null for blank."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if (column.name in NUMBERS and column.dtype.is_numeric()) or (
        column.name == "time" and column.dtype == pl.Datetime
    ):
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise PeerageError(f"{file}: the column {column.name} holds {column.dtype} values. It needs text or numbers.")
    text = column.cast(pl.String).str.strip_chars()
    if column.dtype.is_float():  # whole-number ids become floats in a column with gaps
        text = text.str.strip_suffix(".0")
    if text.str.starts_with("'").any():
        text = text.str.replace(r"^'('*[=+\-@])", "$1")
    return text.replace("", None) if (text == "").any() else text


def _parsed(table: Table, name: str) -> pl.Series:
    cells = table.rows[name]
    if name in NUMBERS:
        numbers = cells.cast(pl.Float64, strict=False)
        bad = cells.is_not_null() & ~(numbers.abs() < 1e15).fill_null(False)
        table.refuse(table.rows.filter(bad), f"`{name}` is not a number. Correct it or leave it blank.", name)
        return numbers
    if name in SWITCHES:
        word = cells.str.to_lowercase()
        table.refuse(table.rows.filter(~word.is_in(_YES + _NO)), f"`{name}` must be yes, no or blank.", name)
        return word.is_in(_YES)
    if name == "excluded":
        return cells.set(cells.str.to_lowercase().is_in(_NO).fill_null(False), None)
    if name == "time" and cells.dtype == pl.String:
        return _times(table, cells)
    return cells


def _times(table: Table, cells: pl.Series) -> pl.Series:
    spellings = ("%+", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d")
    text = pl.first().str.replace(" ", "T", literal=True)
    parsed = (text.str.to_datetime(spelling, time_zone="UTC", time_unit="us", strict=False) for spelling in spellings)
    times = cells.to_frame().select(pl.coalesce(parsed).dt.replace_time_zone(None)).to_series()
    problem = "`time` is not understood. Write it as 2026-03-31 14:05, or remove the column."
    table.refuse(table.rows.filter(cells.is_not_null() & times.is_null()), problem, "time")
    return times
