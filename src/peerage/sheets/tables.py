"""Read one of a course's tables from a file, a workbook's sheet or a data frame."""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.reading import UnclearColumns
from ..course.remedies import Option
from ..course.tables import COLUMNS, Remarks, Table, kind_named
from .by_header import plan_by_header
from .choices import FILE_LAYOUTS, Choices
from .columns import typed, untyped
from .files import Grid, head_of, read_cells, read_grids, title_of
from .readings import settle
from .readings.headings import tables_in, together
from .readings.question import what_is_missing, which_reading
from .readings.teammates import as_each_kind
from .readings.tools.forms import with_form_marks
from .sheet import Sheet, find_table, known_headers, refuse_overflow

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | PathLike[str] | pl.DataFrame | pd.DataFrame | Sheet"
Known: TypeAlias = Callable[[], Set[str]]  # the people of the course's other tables in lower case, once needed


def understand(kind: str, sheets: Sequence[Sheet], choices: Choices, remarks: Remarks, known: Known = set) -> Table:
    """Read the likeliest of these `sheets` in whatever layout it has, and record in `remarks` how it was read."""
    plan = (
        settle(sheets, choices, known)
        if kind == "reviews"
        else plan_by_header(kind, sheets[0], choices, remarks, known)
    )
    reading = plan.reading
    remarks.readings.append(reading)
    try:
        table = untyped(plan, remarks)
        plan, *others = as_each_kind(plan, table.rows, choices)
        if others:
            raise which_reading([(replace(plan, of_teammates=False), [])], choices, reading, is_likely=True)
        if plan.reading.columns != reading.columns:
            table = untyped(plan, Remarks())
        remarks.readings[-1] = reading = plan.reading
        if not reading.is_plain:
            remarks.say(str(reading))
        return typed(plan, table, choices, remarks)
    except UnclearColumns:
        raise
    except PeerageError as error:
        if kind == "reviews" and error.options and (question := what_is_missing(plan, choices)):
            raise question from None
        raise


def typed_table(kind: str, cells: pl.DataFrame, file: str) -> Table:
    """Type a table whose columns have the course's own names."""
    headers = {header.strip().casefold() for header in cells.columns}
    if missing := [name for name in COLUMNS[kind][0] if name not in headers]:
        raise PeerageError(
            f"{file}, row 1: there is no column called {' or '.join(missing)}. The columns are "
            f"{listed(cells.columns, cells.width)}; the header needs {', '.join(COLUMNS[kind][0])}."
        )
    return understand(kind, [Sheet.of(cells, file)], Choices(), Remarks())


def read_table(kind: str, source: Source, choices: Choices, remarks: Remarks, known: Known = set) -> Table:
    if isinstance(source, str | PathLike):
        return read_file(kind, Path(source), read_grids(Path(source)), choices, remarks, known)
    if isinstance(source, Sheet):
        return understand(kind, [with_form_marks(source)], choices, remarks, known)
    return understand(kind, [with_form_marks(Sheet.of(as_polars(kind, source), kind))], choices, remarks, known)


def as_polars(kind: str, source: "pl.DataFrame | pd.DataFrame") -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if type(source).__module__.partition(".")[0] != "pandas":
        raise PeerageError(
            f"The {kind} table must be a path, or a Polars or pandas table, not {type(source).__name__}."
        )
    frame = source.to_frame() if source.ndim == 1 else source
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    return pl.DataFrame([_from_pandas(str(name), column) for name, column in frame.items()])


def read_file(
    kind: str, path: Path, grids: list[Grid], choices: Choices, remarks: Remarks, known: Known = set
) -> Table:
    if len(grids) < 2 and not (choices.sheet and kind == "reviews" and grids and grids[0].sheet):
        if grids and kind_named(grids[0].sheet) in (None, kind_named(path.stem)):
            grids = [replace(grids[0], sheet="")]
        return understand(kind, _sheets(kind, path, next(iter(grids), None), choices), choices, remarks, known)
    fitting = _fitting_sheets(kind, path, grids, choices)
    if len(fitting) == 1:
        sheets = _sheets(kind, path, fitting[0], choices)
    else:
        sheets = [replace(_sheets(kind, path, grid, choices)[0], tab=grid.sheet) for grid in fitting]
        alike = choices.layout in FILE_LAYOUTS or len({tuple(sheet.cells.columns) for sheet in sheets}) == 1
        sheets = [*sheets * (choices.layout not in FILE_LAYOUTS), *[together(sheets, path.name)] * alike]
    table = understand(kind, sheets, choices, remarks, known)
    read = fitting if "file" in table.rows.columns else [grid for grid in fitting if table.file == _file(path, grid)]
    if unread := [grid.sheet for grid in grids if all(grid is not each for each in read)]:
        remarks.say(f"Sheets of {path.name} not read as {kind}: {listed(unread, len(unread))}.")
    return table


def read_sheet(kind: str, path: Path, grid: Grid, choices: Choices, remarks: Remarks, known: Known = set) -> Table:
    return understand(kind, _sheets(kind, path, grid, choices), choices, remarks, known)


def read_forms(folder: Path, paths: list[Path], choices: Choices, remarks: Remarks, known: Known) -> Table:
    """The reviews in a folder, which has a file from each grader or about each piece of work."""
    grids = ((path, [replace(grid, sheet="") for grid in read_grids(path)]) for path in paths)
    sheets = [_sheets("reviews", path, next(iter(found), None), choices)[0] for path, found in grids]
    return understand("reviews", [together(sheets, folder.name)], choices, remarks, known)


def _fitting_sheets(kind: str, path: Path, grids: list[Grid], choices: Choices) -> list[Grid]:
    """The sheet that is chosen or named for the table, or else those that could hold it."""
    chosen = choices.sheet if kind == "reviews" else None
    fits = [grid for grid in grids if grid.sheet.strip().casefold() == (chosen or kind).strip().casefold()]
    if not fits and not chosen:
        fits = [grid for grid in grids if any(known_headers(row, set()) > 1 for row in head_of(grid.cells))]
        if kind == "reviews" and (not fits or choices.layout in FILE_LAYOUTS):
            fits = grids
        elif kind == "reviews":  # and any others with the same header
            headers = [head_of(grid.cells)[:1] for grid in fits]
            fits = [grid for grid in grids if head_of(grid.cells)[:1] in headers]
    if not fits or (len(fits) > 1 and kind != "reviews"):
        names = listed((grid.sheet for grid in grids), len(grids))
        option = f", or choose it with {Option('sheet')}" * (kind == "reviews")
        raise PeerageError(f"{path.name} has the sheets {names}. Name the one to read `{kind}`{option}.")
    return fits


def _file(path: Path, grid: Grid) -> str:
    return f"{path.name} [{grid.sheet}]" if grid.sheet else path.name


def _sheets(kind: str, path: Path, grid: Grid | None, choices: Choices) -> list[Sheet]:
    """The tables that a grid may hold, or the one in a file that is no spreadsheet."""
    if grid is None:
        return [with_form_marks(Sheet.of(read_cells(path), path.name, name=title_of(path)))]
    chosen = {header.casefold() for headers in choices.columns_of(kind).values() for header in headers}
    file = _file(path, grid)
    sheets = tables_in(grid, file, chosen) if kind == "reviews" else [find_table(grid, file, chosen)]
    refuse_overflow(sheets[0])
    return [replace(sheet, name=grid.sheet or title_of(path)) for sheet in sheets]


def _from_pandas(name: str, column: "pd.Series") -> pl.Series:
    """Convert without PyArrow, which pandas users may lack, and allow mixed types in a column."""
    if column.dtype.kind == "f":
        return pl.Series(name, column.to_numpy(float, na_value=float("nan")))
    return pl.Series(name, column.astype("string").to_numpy(object, na_value=None).tolist(), pl.String)
