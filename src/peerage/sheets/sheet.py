"""Find the table in a grid: its header, and the rows that belong to it."""

import re
from dataclasses import dataclass

import polars as pl

from ..course.errors import PeerageError
from ..course.tables import ROW, Remarks, Table
from .files import Grid, head_of, labels
from .vocabulary import SUMMARY, is_known, says

_FOOTER_ROWS = 6


@dataclass(frozen=True)
class Sheet:
    """Cells under distinct headers, with the number that each row has in `file`."""

    file: str
    cells: pl.DataFrame
    rows: pl.Series
    header_row: int = 1
    has_percentages: bool = False

    @classmethod
    def of(cls, cells: pl.DataFrame, file: str, first_row: int = 2) -> "Sheet":
        """A table that has its header already."""
        cells = cells.rename(dict(zip(cells.columns, labels(tuple(cells.columns)), strict=True)))
        return cls(file, cells, pl.int_range(first_row, first_row + cells.height, eager=True).alias(ROW))

    def table(self, *columns: pl.Series) -> Table:
        return Table(self.file, pl.DataFrame([self.rows, *columns]))


def find_table(grid: Grid, file: str, chosen: set[str], remarks: Remarks) -> Sheet:
    """Set aside, with a note, a title above the header, a repeat of the header, and totals or remarks at the end."""
    head = head_of(grid.cells)
    if not any(cell.strip() for row in head for cell in row):
        raise PeerageError(f"{file} is empty. It needs a header, and a row for each entry.")
    at = header_position(head, chosen)
    header, body = grid.cells.row(at), grid.cells.slice(at + 1)
    body = body.rename(dict(zip(body.columns, labels(header), strict=True)))
    sheet = Sheet(file, body, pl.int_range(at + 2, grid.cells.height + 1, eager=True).alias(ROW))
    _refuse_overflow(sheet, len(head[at]))

    named = [(name, cell) for name, cell in zip(body.columns, header, strict=True) if cell][:3]
    repeats = body.select(pl.all_horizontal(column(name) == cell for name, cell in named)).to_series()
    set_aside = {
        "above the header: not read": [number for number, row in enumerate(head[:at], 1) if "".join(row).strip()],
        "a repeat of the header: not read": sheet.rows.filter(repeats).to_list(),
        "a summary or remark under the table: not read": _footer(sheet),
    }
    for reason, numbers in set_aside.items():
        remarks.note(sheet.table(), pl.DataFrame({ROW: numbers}, {ROW: pl.Int64}), reason)
    rows = sheet.rows
    if dropped := [number for numbers in set_aside.values() for number in numbers]:
        kept = ~rows.is_in(dropped)
        body, rows = body.filter(kept), rows.filter(kept)
    return Sheet(file, body, rows, at + 1, grid.has_percentages)


def column(header: str) -> pl.Expr:
    """A column by its exact name, which `pl.col` might take for a pattern."""
    return pl.selectors.matches(f"^{pl.escape_regex(header)}$").as_expr()


def known_headers(row: list[str], chosen: set[str]) -> int:
    cells = (cell.strip() for cell in row[:200])
    return sum(cell.casefold() in chosen or (is_known(cell) and not cell.endswith(":")) for cell in cells)


def header_position(head: list[list[str]], chosen: set[str]) -> int:
    """The first row that has known headers, or else the first that is about as full as any."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    widest = max(filled)
    full = next(at for at, count in enumerate(filled) if count >= max(widest - 1, min(widest, 2)))
    for at, row in enumerate(head):
        is_data = at > full and any(re.fullmatch(r"\s*[\d.,]+\s*", cell) for cell in row)
        if not is_data and known_headers(row, chosen) >= (1 if filled[at] == widest else 2):
            return at
    return full


def _refuse_overflow(sheet: Sheet, width: int) -> None:
    """A number to the right of the header is usually the second half of a score such as 8,5."""
    for cells in sheet.cells.get_columns()[width:]:
        table = sheet.table(cells.alias("cell"))
        problem = "a number stands beyond the last header. Name its column, or put quotes around a score such as 8,5."
        table.refuse(table.rows.filter(pl.col("cell").str.contains(r"^\s*\d+%?\s*$")), problem, "cell")


def _footer(sheet: Sheet) -> list[int]:
    """Last rows that begin with a word such as Average, or that hold one phrase below an empty row."""
    numbers, apart = [], False
    for number, row in zip(sheet.rows.tail(_FOOTER_ROWS), sheet.cells.tail(_FOOTER_ROWS).iter_rows(), strict=True):
        filled = [cell.strip() for cell in row if cell and cell.strip()]
        remark = len(filled) == 1 and " " in filled[0] and apart and len(row) > 1
        if remark or (filled and says(filled[0], SUMMARY) and not any(map(str.isalpha, "".join(filled[1:])))):
            numbers.append(number)
        else:
            numbers, apart = numbers * (not filled), not filled
    return numbers
