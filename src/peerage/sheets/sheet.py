"""Find the table in a grid: its header, and the rows that belong to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from ..course.errors import PeerageError
from ..course.tables import ROW, Remarks, Table
from .files import Grid, head_of, labels
from .strays import beyond_the_header, stray_columns, stray_rows
from .vocabulary import SUMMARY, is_known, says

_FOOTER_ROWS = 6
_SAMPLED_ROWS, _SAMPLED_COLUMNS = 1000, 200
_TELLING_COLUMNS = 3  # enough to know a repeat of the header


@dataclass(frozen=True, eq=False)
class Sheet:
    """Cells under distinct headers, with the number that each row has in `file`."""

    file: str
    cells: pl.DataFrame
    rows: pl.Series
    header_row: int = 1  # the last of them, or 0 where there is none
    has_percentages: bool = False
    name: str = ""  # the file's without its ending, or the sheet's
    tab: str | None = None  # its name, where it is one of several that a workbook offers
    members: tuple["Sheet", ...] = ()  # where it is several files or sheets, one under the other
    set_aside: Mapping[str, list[int]] = field(default_factory=dict)  # the rows that are not read, by reason
    captions: tuple[str, ...] = ()  # the text above the header and under the table
    doubt: str | None = None  # what speaks against these being the headers
    # What a tool's own marks tell.
    tool: str | None = None
    is_form: bool = False  # students typed or picked the ids, and each row is one response
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names for headers
    respondent: tuple[str, ...] = ()  # the columns in which the tool records who answered
    time: str | None = None
    bookkeeping: frozenset[str] = frozenset()  # the tool's other columns

    @classmethod
    def of(cls, cells: pl.DataFrame, file: str, first_row: int = 2, name: str = "") -> "Sheet":
        """A table that has its header already."""
        cells = cells.rename(dict(zip(cells.columns, labels(tuple(cells.columns)), strict=True)))
        rows = pl.int_range(first_row, first_row + cells.height, eager=True).alias(ROW)
        return cls(file, cells, rows, name=name or file)

    @property
    def sample(self) -> pl.DataFrame:
        """Rows from all over it."""
        return self.cells.gather_every(step) if (step := self.cells.height // _SAMPLED_ROWS) > 1 else self.cells

    def table(self, *columns: pl.Series) -> Table:
        return Table(self.file, pl.DataFrame([self.rows, *columns]))

    def without(self, numbers: list[int], reason: str) -> "Sheet":
        if not numbers:
            return self
        kept, set_aside = ~self.rows.is_in(numbers), {**self.set_aside, reason: numbers}
        return replace(self, cells=self.cells.filter(kept), rows=self.rows.filter(kept), set_aside=set_aside)

    def note_set_aside(self, remarks: Remarks) -> None:
        for reason, numbers in self.set_aside.items():
            remarks.note(self.table(), pl.DataFrame({ROW: numbers}, {ROW: pl.Int64}), reason)


def find_table(grid: Grid, file: str, chosen: set[str]) -> Sheet:
    """The table under a header of one row."""
    head = head_of(grid.cells)
    if not any(cell.strip() for row in head for cell in row):
        raise PeerageError(f"{file} is empty. It needs a header, and a row for each entry.")
    at = header_position(head, chosen)
    return table_under(grid, file, grid.cells.row(at), range(at, at + 1))


def table_under(grid: Grid, file: str, header: tuple[str | None, ...], header_rows: range) -> Sheet:
    """Set aside a title above the header, a repeat of the header, and totals or remarks at the end."""
    start = header_rows.stop
    body = grid.cells.slice(start)
    body.columns = labels(header)
    rows = grid.rows.slice(start).alias(ROW)
    sheet = Sheet(file, body, rows, start if header_rows else 0, grid.has_percentages)
    titles = head_of(grid.cells.head(header_rows.start))
    above = [number for number, row in zip(grid.rows, titles, strict=False) if "".join(row).strip()]
    repeats = []
    for at in header_rows:
        named = [(name, cell) for name, cell in zip(body.columns, grid.cells.row(at), strict=True) if cell]
        alike = [body[name] == cell for name, cell in named[:_TELLING_COLUMNS]]
        repeats += rows.filter(pl.select(pl.all_horizontal(alike)).to_series()).to_list() if alike else []
    sheet = _without_strays(sheet)
    body, rows, footer = sheet.cells, sheet.rows, _footer(sheet)
    around = [*titles, *body.tail(_FOOTER_ROWS).filter(rows.tail(_FOOTER_ROWS).is_in(footer)).iter_rows()]
    sheet = replace(sheet, captions=tuple(cell for row in around for cell in row if cell))
    return (
        sheet.without(above, "above the header: not read")
        .without(repeats, "a repeat of the header: not read")
        .without(footer, "a summary or remark under the table: not read")
    )


def _without_strays(sheet: Sheet) -> Sheet:
    sheet = sheet.without(stray_rows(sheet.cells, sheet.rows), "a stray cell far below the table: not read")
    if not (columns := stray_columns(sheet.cells)):
        return sheet
    numbers = sheet.rows.filter(sheet.cells.select(pl.any_horizontal(pl.col(columns).is_not_null())).to_series())
    set_aside = {**sheet.set_aside, "a stray cell to the right of the table: not read": numbers.to_list()}
    blanks = (pl.lit(None, pl.String).alias(name) for name in columns)
    return replace(sheet, cells=sheet.cells.with_columns(blanks), set_aside=set_aside)


def known_headers(row: list[str], chosen: set[str]) -> int:
    cells = (cell.strip() for cell in row[:_SAMPLED_COLUMNS])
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


def refuse_overflow(sheet: Sheet) -> None:
    """A number to the right of the header is usually the second half of a score such as 8,5."""
    for cells in beyond_the_header(sheet.cells):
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
