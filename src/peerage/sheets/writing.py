"""Write tables so that their text stays text and their numbers stay numbers.

Text that a spreadsheet would run as a formula gets an apostrophe, which is taken off again on reading.
"""

import io
from typing import IO, TypeVar

import polars as pl

from ..course.errors import PeerageError

_FORMULA = r"^('*[=+\-@\t\r])"
_NEGATIVE = r"^-\d[\d.,]*$"
_XLSX_ROWS = 1_048_576
_Text = TypeVar("_Text", pl.Series, pl.Expr)


def guarded(text: pl.Series, marks: bool = False) -> pl.Series:
    """Where the text may be `marks`, a negative one is left as it is, since no platform would read it otherwise."""
    if not text.str.contains(_FORMULA).any():
        return text
    return text.zip_with(text.str.contains(_NEGATIVE) & marks, text.str.replace(_FORMULA, "'$1"))


def unguarded(text: _Text) -> _Text:
    return text.str.replace(_FORMULA.replace("^", "^'"), "$1")


def unlike_thousands(number: _Text) -> _Text:
    """With a fourth decimal where it has three, since 9.125 could pass for thousands."""
    return number.str.replace(r"(\.\d{3})$", "${1}0")


def write_csv(
    table: pl.DataFrame, file: IO[bytes], *, quoted: bool = False, marks: bool = False, for_people: bool = True
) -> None:
    """`quoted` puts every cell in quotation marks.

    Excel needs a byte-order mark to read accents, so a file `for_people` has one unless it is all ASCII.
    """
    text = pl.selectors.all() if quoted else pl.selectors.categorical() | pl.selectors.enum()
    table = table.with_columns(text.cast(pl.String))
    table = table.with_columns(guarded(column, marks) for column in table if column.dtype == pl.String)
    table.columns = guarded(pl.Series(table.columns, dtype=pl.String)).to_list()
    table = table.fill_null("") if quoted else table
    is_marked = for_people and not _is_ascii(table)
    table.write_csv(file, include_bom=is_marked, quote_style="always" if quoted else "necessary")


def _is_ascii(table: pl.DataFrame) -> bool:
    texts = [pl.Series(table.columns, dtype=pl.String), *table.select(pl.col(pl.String))]
    return all(each.str.len_bytes().equals(each.str.len_chars()) for each in texts)


def as_csv(table: pl.DataFrame, marks: bool = False) -> bytes:
    write_csv(table, file := io.BytesIO(), marks=marks)
    return file.getvalue()


def write_xlsx(table: pl.DataFrame, file: IO[bytes]) -> None:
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
