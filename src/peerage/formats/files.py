"""Read one file into a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from . import limits

WORKBOOKS = (".xlsx", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, ".parquet")
HEAD_ROWS = 50
_NO_SPREADSHEETS = (".parquet", ".mbz", ".json", ".zip", ".gz", ".tgz", ".xml")
_SEPARATORS = "\t;,|"  # in order of preference
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**20


def read_grid(path: Path) -> pl.DataFrame:
    """Every cell of a CSV file, or of a workbook's first sheet, as text or null. Row i is the sheet's row i + 1."""
    with _opening(path):
        if path.suffix.lower() in WORKBOOKS:
            import fastexcel

            return fastexcel.read_excel(path).load_sheet(0, header_row=None, skip_rows=0, dtypes="string").to_polars()
        return _split(_as_utf8(path), path.name)


def read_head(path: Path) -> list[list[str]]:
    """A spreadsheet's first rows, without the blanks that end each. Other files have none."""
    if path.suffix.lower() in _NO_SPREADSHEETS:
        with _opening(path):
            return []
    return head_of(read_grid(path))


def head_of(grid: pl.DataFrame) -> list[list[str]]:
    rows = [[cell or "" for cell in row] for row in grid.head(HEAD_ROWS).iter_rows()]
    return [row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)] for row in rows]


def read_cells(path: Path) -> pl.DataFrame:
    """The file's cells under its header, as text unless the format has types of its own."""
    with _opening(path):
        match path.suffix.lower():
            case ".parquet":
                return pl.read_parquet(path, glob=False)
            case ".xlsx" | ".ods":
                import fastexcel

                return fastexcel.read_excel(path).load_sheet(0, header_row=0, dtypes="string").to_polars()
            case suffix:
                return pl.read_csv(path, separator="\t" if suffix == ".tsv" else ",", infer_schema=False, glob=False)


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise PeerageError(f"{path}: there is no such file. Check the path.")
    if path.stat().st_size > limits.FILE_BYTES:
        raise PeerageError(f"{path.name} is larger than the limit of {limits.FILE_BYTES >> 30} GiB. Split it.")
    try:
        yield
    except PeerageError:
        raise
    except Exception as error:  # each library has errors of its own
        cause = str(error).partition("\n")[0]
        raise PeerageError(f"{path.name} cannot be read ({cause}). Save it again as CSV (UTF-8) or xlsx.") from error


def _as_utf8(path: Path) -> bytes:
    from charset_normalizer import from_path

    text = from_path(path, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if text is None:
        raise ValueError("it is not text")
    return str(text).encode()


def _split(data: bytes, file: str) -> pl.DataFrame:
    data = re.sub(rb"\Asep=.\r?\n", b"", data)  # a line for Excel, which does not show it
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    separator = max(_SEPARATORS, key=lambda each: _regularity(sample, each))
    csv.field_size_limit(2**31 - 1)
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(io.StringIO(data.decode(), newline=""), delimiter=separator, strict=True))
    except csv.Error:
        raise PeerageError(
            f"{file}, row {len(rows) + 1}: a quotation mark is not closed. Close or remove it."
        ) from None
    cells = pl.Series(rows, dtype=pl.List(pl.String))
    width = max(map(len, rows), default=0)
    return pl.DataFrame(
        {f"column_{at + 1}": cells.list.get(at, null_on_oob=True).replace("", None) for at in range(width)}
    )


def _regularity(sample: str, separator: str) -> int:
    """How many of the first rows a separator splits, counting twice those that it splits alike."""
    lines = re.sub(r'"[^"]*"', "", sample).splitlines()[:HEAD_ROWS]
    widths = Counter(line.count(separator) for line in lines if separator in line)
    return widths.total() + max(widths.values(), default=0)
