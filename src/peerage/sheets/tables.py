"""Read one of a course's tables from a file, a workbook's sheet or a data frame."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.remedies import Option
from ..course.tables import Remarks, Table, joined, kind_named
from .choices import Choices
from .columns import understand
from .files import Grid, head_of, read_cells, read_grids
from .sheet import Sheet, find_table, known_headers

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | PathLike[str] | pl.DataFrame | pd.DataFrame | Sheet"


def read_table(kind: str, source: Source, choices: Choices, remarks: Remarks) -> Table:
    if isinstance(source, str | PathLike):
        return read_file(kind, Path(source), read_grids(Path(source)), choices, remarks)
    if isinstance(source, Sheet):
        return understand(kind, source, kind, choices, remarks)
    if not isinstance(source, pl.DataFrame):
        if type(source).__module__.partition(".")[0] != "pandas":
            raise PeerageError(
                f"The {kind} table must be a path, or a Polars or pandas table, not {type(source).__name__}."
            )
        frame = source.to_frame() if source.ndim == 1 else source
        frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
        source = pl.DataFrame([_from_pandas(str(name), column) for name, column in frame.items()])
    return understand(kind, Sheet.of(source, kind), kind, choices, remarks)


def read_file(kind: str, path: Path, grids: list[Grid], choices: Choices, remarks: Remarks) -> Table:
    if not grids:
        return understand(kind, Sheet.of(read_cells(path), path.name), path.stem, choices, remarks)
    if len(grids) == 1 and not (choices.sheet and kind == "reviews" and grids[0].sheet):
        alone = (
            grids[0] if kind_named(grids[0].sheet) not in (None, kind_named(path.stem)) else replace(grids[0], sheet="")
        )
        return read_sheet(kind, path, alone, choices, remarks)
    if kind == "reviews" and choices.layout == "file-name" and not choices.sheet:
        return joined([read_sheet(kind, path, grid, choices, remarks) for grid in grids], path.name)
    grid = _choose_sheet(kind, path, grids, choices)
    if unread := [other.sheet for other in grids if other is not grid]:
        remarks.say(f"Sheets of {path.name} not read as {kind}: {listed(unread, len(unread))}.")
    return read_sheet(kind, path, grid, choices, remarks)


def _choose_sheet(kind: str, path: Path, grids: list[Grid], choices: Choices) -> Grid:
    """The sheet that is chosen or named for the table, or else the only one with known headers."""
    chosen = choices.sheet if kind == "reviews" else None
    fits = [grid for grid in grids if grid.sheet.strip().casefold() == (chosen or kind).strip().casefold()]
    if not fits and not chosen:
        fits = [grid for grid in grids if any(known_headers(row, set()) > 1 for row in head_of(grid.cells))]
    if len(fits) != 1:
        names = listed((grid.sheet for grid in grids), len(grids))
        option = f", or choose it with {Option('sheet')}" * (kind == "reviews")
        raise PeerageError(f"{path.name} has the sheets {names}. Name the one to read `{kind}`{option}.")
    return fits[0]


def read_sheet(kind: str, path: Path, grid: Grid, choices: Choices, remarks: Remarks) -> Table:
    file = f"{path.name} [{grid.sheet}]" if grid.sheet else path.name
    chosen = {header.casefold() for headers in choices.columns_of(kind).values() for header in headers}
    return understand(kind, find_table(grid, file, chosen, remarks), grid.sheet or path.stem, choices, remarks)


def _from_pandas(name: str, column: "pd.Series") -> pl.Series:
    """Convert without PyArrow, which pandas users may lack, and allow mixed types in a column."""
    if column.dtype.kind == "f":
        return pl.Series(name, column.to_numpy(float, na_value=float("nan")))
    return pl.Series(name, column.astype("string").to_numpy(object, na_value=None).tolist(), pl.String)
