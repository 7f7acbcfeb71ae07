"""Read one file into grids of cells."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import polars as pl

from ..course.errors import PeerageError
from . import limits
from .text import HEAD_ROWS, SAMPLE, CsvText, separator_of

WORKBOOKS = (".xlsx", ".xlsm", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, ".parquet")
_NO_SPREADSHEETS = (".parquet", ".mbz", ".json", ".zip", ".gz", ".tgz", ".xml")


@dataclass(frozen=True)
class Grid:
    """Every cell of one sheet, as text or null. Row i of `cells` is the sheet's row i + 1."""

    cells: pl.DataFrame
    sheet: str = ""
    has_percentages: bool = False


def read_grids(path: Path) -> list[Grid]:
    """A CSV file's one grid, or a workbook's several. A file that is no spreadsheet has none."""
    with _opening(path):
        if path.suffix.lower() in _NO_SPREADSHEETS:
            return []
        if path.suffix.lower() not in WORKBOOKS:
            return [Grid(_read_text(path))]
        from .workbooks import Workbook

        book = Workbook(path)
        grids = [Grid(cells, name, book.has_percentages) for name, cells in book.grids().items()]
        return grids or [Grid(pl.DataFrame())]


def read_grid(path: Path) -> pl.DataFrame:
    """The cells of a CSV file, or of a workbook's first sheet."""
    if grids := read_grids(path):
        return grids[0].cells
    raise PeerageError(f"{path.name} is not a spreadsheet. Save it as CSV or xlsx.")


def read_head(path: Path) -> list[list[str]]:
    return next((head_of(grid.cells) for grid in read_grids(path)), [])


def head_of(cells: pl.DataFrame) -> list[list[str]]:
    """A grid's first rows, without the blanks that end each."""
    rows = [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).iter_rows()]
    return [row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)] for row in rows]


def read_cells(path: Path) -> pl.DataFrame:
    """The file's cells under the names in its first row, as text unless the format has types of its own."""
    if path.suffix.lower() == ".parquet":
        with _opening(path):
            scan = pl.scan_parquet(path, glob=False)
            limits.check_grid(path.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            return scan.collect()
    cells = read_grid(path)
    return cells.slice(1).rename(dict(zip(cells.columns, labels(cells.row(0) if cells.height else ()), strict=False)))


def sheet_cells(path: Path, file: str) -> pl.DataFrame:
    """The cells of the sheet that `file` names, with a row for each of the sheet's."""
    if grids := read_grids(path):
        return next((grid for grid in grids if file.endswith(f" [{grid.sheet}]")), grids[0]).cells
    cells = read_cells(path)
    return pl.concat([cells.clear(1), cells])


def labels(header: tuple[str | None, ...]) -> list[str]:
    """A distinct name for each column: `Clarity`, then `Clarity #2`. One with no header is `#` and its position."""
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = text = " ".join((cell or "").strip("\ufeff\u200b").split()) or f"#{position}"
        while name in names:
            seen[text] += 1
            name = f"{text} #{seen[text] + 1}"
        names[name] = None
    return list(names)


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
    except MemoryError:
        raise PeerageError(f"{path.name} needs more memory than there is. Split it.") from None
    except Exception as error:  # each library has errors of its own
        cause = str(error).partition("\n")[0]
        raise PeerageError(f"{path.name} cannot be read ({cause}). Save it again as CSV (UTF-8) or xlsx.") from error


def _read_text(path: Path) -> pl.DataFrame:
    """Polars reads a regular UTF-8 table fastest. The csv module takes ragged rows and stray quotation marks."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE).decode("utf-8-sig", "ignore")
    if not sample:
        return pl.DataFrame()
    if not re.search(r"\A(\s|sep=)|\0|\r(?!\n|\Z)", sample):
        separator = separator_of(sample)
        with suppress(pl.exceptions.PolarsError), path.open("rb") as file:  # Polars takes only paths in UTF-8
            limits.check_grid(path.name, 1, width := file.readline().count(separator.encode()) + 1)
            file.seek(0)
            scan = pl.scan_csv(file, separator=separator, null_values="", has_header=False, infer_schema=False)
            if path.stat().st_size * width > limits.CELLS:  # short rows would be filled out, so count them first
                limits.check_grid(path.name, scan.select(pl.len()).collect().item(), width)
            cells = scan.collect()
            limits.check_grid(path.name, *cells.shape)
            return cells
    rows: list[list[str]] = []
    width = 1
    for _, row in CsvText.of(path.read_bytes()).rows(path.name):
        rows.append(row)
        if len(row) > width or len(rows) * width > limits.CELLS:
            limits.check_grid(path.name, len(rows), width := max(width, len(row)))
    columns = (pl.Series(f"column_{at}", cells, pl.String) for at, cells in enumerate(zip_longest(*rows)))
    return pl.DataFrame(list(columns)).select(pl.all().replace("", None))
