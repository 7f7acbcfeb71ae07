"""Write a gradebook so that its text stays text and its marks stay numbers."""

import io
from typing import IO

import polars as pl

from ..course.errors import PeerageError
from .formulas import guarded

_XLSX_ROWS = 1_048_576


def save_csv(table: pl.DataFrame, quoted: bool, file: IO[bytes]) -> None:
    """Headers are guarded too. A negative mark is not, since no platform would read it then."""
    rows = pl.concat([pl.DataFrame({name: [name] for name in table.columns}), table.cast(pl.String)])
    number = pl.all().str.contains(r"^-\d[\d.,]*$")
    rows = rows.select(pl.when(number).then(pl.all()).otherwise(guarded(pl.all())))
    (rows.fill_null("") if quoted else rows).write_csv(
        file, include_header=False, quote_style="always" if quoted else "necessary"
    )


def save_xlsx(table: pl.DataFrame, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    if table.height >= _XLSX_ROWS:
        raise PeerageError(f"An xlsx sheet holds {_XLSX_ROWS - 1:,} students at most. Write a .csv file.")
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:  # it does not clean up after a full disk
        sheet, bold = book.add_worksheet("Grades"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 1)
        for at, name in enumerate(table.columns):
            sheet.set_column(at, at, max(len(name) + 2, 14))
            sheet.write_string(0, at, name, bold)
        writers = [sheet.write_number if dtype.is_numeric() else sheet.write_string for dtype in table.dtypes]
        for row, cells in enumerate(table.iter_rows(), 1):
            for at, cell in enumerate(cells):
                if cell is not None:
                    writers[at](row, at, cell)
    file.write(content.getvalue())
