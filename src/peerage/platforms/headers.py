"""Find a platform's fixed column titles in a spreadsheet, whatever their letter case and spacing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from unicodedata import normalize

import polars as pl

from ..course.errors import PeerageError
from ..course.tables import ROW, Table


def folded(title: str | None) -> str:
    return "".join(normalize("NFKC", title or "").split()).casefold()


def header_index(head: Iterable[Sequence[str]], titles: Collection[str]) -> int | None:
    """The first row that has one of the `titles`."""
    wanted = set(map(folded, titles))
    return next((index for index, row in enumerate(head) if wanted.intersection(map(folded, row))), None)


def under_header(
    grid: pl.DataFrame, index: int, titles: Mapping[str, str], needed: Iterable[Sequence[str]], file: str, remedy: str
) -> Table:
    """The rows below row `index` that are not empty, with a column for each of the `titles`, blank if it is absent.

    One of each group in `needed` must be there.
    """
    header = [folded(title) for title in grid.row(index)]
    columns = {}
    for name, title in titles.items():
        if header.count(folded(title)) > 1:
            raise PeerageError(f"{file}, row {index + 1}: two columns are called {title}. Rename or remove one.")
        if folded(title) in header:
            columns[name] = pl.nth(header.index(folded(title))).str.strip_chars().replace("", None)
    if missing := [titles[names[0]] for names in needed if columns.keys().isdisjoint(names)]:
        raise PeerageError(f"{file}, row {index + 1}: there is no column {' or '.join(missing)}. {remedy}")
    rows = grid.slice(index + 1).select(**dict.fromkeys(titles, pl.lit(None, pl.String)) | columns)
    rows = rows.with_row_index(ROW, offset=index + 2).cast({ROW: pl.Int64})
    return Table(file, rows.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null())))


def numbers(table: Table, name: str, title: str) -> pl.Series:
    """A column of whole points, which a spreadsheet may have saved as 4.0 or 4,0."""
    cells = table.rows[name]
    values = cells.str.replace(r"^(\d+),(\d\d?)$", "$1.$2").cast(pl.Float64, strict=False)
    bad = cells.is_not_null() & ~values.is_finite().fill_null(False)
    table.refuse(table.rows.filter(bad), f"{title} is not a number. Correct it or leave it blank.", name)
    return values
