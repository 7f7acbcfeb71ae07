"""Change single cells of a CSV file, in its own encoding, separator and decimal mark."""

import csv
import io
import re
from collections.abc import Iterable

import polars as pl
from bs4.dammit import EncodingDetector

from ..course.reading import Reading
from ..course.tables import NUMBERS
from .text import CsvText, separator_of
from .writing import guarded, unlike_thousands


class EditableCsv:
    """A CSV file whose untouched rows keep their very bytes. Rows are numbered from 1, as in a spreadsheet."""

    def __init__(self, content: bytes, reading: Reading, decimal: str | None) -> None:
        self.file, self.header = reading.file, reading.header_row
        self._column = {role: reading.headers.index(headers[0]) for role, headers in reading.used.items()}
        self._width, self._text = len(reading.headers), CsvText.of(content)
        self._mark = content.removesuffix(EncodingDetector.strip_byte_order_mark(content)[0])
        self._is_ascii, body = content.isascii() and b"\0" not in content, self._text.body
        self._separator = separator_of(body) if self._width > 1 or self.file.lower().endswith(".tsv") else ","
        self._newline = ending[0] if (ending := re.search(r"\r\n?|\n", body)) else "\n"
        self._rows, self._cells = map(list, zip(("", [""]), *self._text.rows(self.file, self._separator), strict=True))
        self._rows[-1] += self._newline * (not body.endswith(("\r", "\n")))
        places = [at for role, at in self._column.items() if role in NUMBERS]
        numbers = "".join(cells[at] for cells in self._cells[self.header + 1 :] for at in places if at < len(cells))
        usual = "," in numbers or (self._separator == ";" and "." not in numbers)
        self._comma = decimal == "comma" if decimal else usual

    def insert_after(self, number: int) -> int:
        self._rows.insert(number + 1, self._newline)
        self._cells.insert(number + 1, [])
        return number + 1

    def fill(self, numbers: Iterable[int], role: str, value: str | float | None) -> None:
        """Set one cell in each of these rows. The column is added if it is needed."""
        if role not in self._column and value is not None:
            self._add_column(role)
        for number in numbers if role in self._column else ():
            cells = self._cells[number]
            cells += [""] * (self._width - len(cells))
            cells[self._column[role]] = self._written(value)
            csv.writer(line := io.StringIO(), delimiter=self._separator).writerow(cells)
            self._rows[number] = line.getvalue().removesuffix("\r\n") + self._newline

    def remove(self, numbers: Iterable[int]) -> None:
        """The other rows keep their numbers."""
        for number in numbers:
            self._rows[number], self._cells[number] = "", []

    def remove_bare(self, numbers: Iterable[int]) -> None:
        """Remove those of these rows that hold nothing of the owner's own."""
        for number in numbers:
            if not any(cell for at, cell in enumerate(self._cells[number]) if at not in self._column.values()):
                self.remove([number])

    def content(self) -> bytes:
        text = self._text.hint + "".join(self._rows)
        try:
            return self._mark + text.encode("ascii" if self._is_ascii else self._text.encoding)
        except UnicodeEncodeError:
            return text.encode("utf-8-sig")  # Excel needs the byte-order mark to read accents

    def _written(self, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return guarded(pl.Series([value or ""])).item()
        text: str = unlike_thousands(pl.Series([repr(float(value)).removesuffix(".0")])).item()
        return text.replace(".", ",") if self._comma else text

    def _add_column(self, role: str) -> None:
        self._column[role], self._width = self._width, self._width + 1
        for number, cells in enumerate(self._cells):
            if cells and number:
                added = self._width - len(cells)
                cells += [""] * added
                self._rows[number] = self._rows[number].rstrip("\r\n") + self._separator * added + self._newline
        self.fill([self.header], role, role)
