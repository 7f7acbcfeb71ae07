"""Gather a course's tables from a folder, a workbook, single files or data frames."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from ..course.build import build_course
from ..course.errors import PeerageError, listed
from ..course.model import Course
from ..course.remedies import Option
from ..course.scales import Scale
from ..course.tables import COLUMNS, Remarks, Table
from ..platforms import read_export
from ..platforms.expertiza import with_self_ratings
from ..sheets.choices import Choices
from ..sheets.columns import fold_addresses, match_criteria, understand
from ..sheets.files import SUFFIXES, Grid, head_of, read_cells, read_grids
from ..sheets.sheet import Sheet, find_table, known_headers
from .config import Config, read_config
from .journal import recover

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | PathLike[str] | pl.DataFrame | pd.DataFrame | Sheet"


@dataclass(frozen=True)
class Sources:
    """Where each of a course's tables comes from."""

    tables: Mapping[str, Source]
    config: Config

    @classmethod
    def find(
        cls,
        source: "Source | Mapping[str, Source]",
        choices: Mapping[str, object] | None = None,
        **replacements: "Source | None",
    ) -> "Sources":
        """`source` is a course folder, a reviews table, or tables by name. A replacement takes its table's place.

        `choices` holds fields of `Choices`, which override the folder's `peerage.toml`.
        """
        tables: dict[str, Source]
        folder = Path(source) if isinstance(source, str | PathLike) and Path(source).is_dir() else None
        config = (read_config(folder) if folder else Config()).overridden(**choices or {})
        if isinstance(source, Mapping):
            tables = dict(source)
            if "reviews" not in tables or not tables.keys() <= COLUMNS.keys():
                raise PeerageError(f"A course needs `reviews`, and its tables may only be: {', '.join(COLUMNS)}.")
        elif folder:
            tables = dict(tables_in(folder))
            if config.layout == "file-name" and _forms_in(folder):
                tables.setdefault("reviews", folder)
            if "reviews" not in tables:
                raise PeerageError(f"{source} has no reviews table. Add reviews.csv, or name the file itself.")
        else:
            tables = {"reviews": source}
        return cls(tables | {kind: table for kind, table in replacements.items() if table is not None}, config)

    @property
    def paths(self) -> list[Path]:
        paths = [Path(source) for source in self.tables.values() if isinstance(source, str | PathLike)]
        return paths + [form for path in paths if path.is_dir() for form in _forms_in(path)]

    def read(self, remarks: Remarks | None = None) -> dict[str, Table]:
        """The course's tables. Where `reviews` is a workbook or an export, the others are laid over its own."""
        remarks, tables = remarks or Remarks(), {}
        if isinstance(reviews := self.tables.get("reviews"), str | PathLike):
            tables = self._read_main(Path(reviews), remarks)
        for kind, source in self.tables.items():
            if kind != "reviews" or kind not in tables:
                table = read_table(kind, source, self.config, remarks)
                tables[kind] = lay_over(table, tables[kind], remarks) if kind == "staff" and kind in tables else table
        in_headers = {reading.table for reading in remarks.readings if reading.layout != "long"}
        for kind in sorted(in_headers):  # reviews, then staff
            tables[kind] = match_criteria(
                tables[kind], (tables.get("rubric") or tables.get("reviews") or tables[kind]).rows["criterion"]
            )
        if "reviews" in tables and "authors" in tables:
            tables["reviews"] = with_self_ratings(tables["reviews"], tables["authors"])
        return tables

    def _read_main(self, path: Path, remarks: Remarks) -> dict[str, Table]:
        choices = self.config
        if path.is_dir() and choices.layout == "file-name":
            return {
                "reviews": _joined([read_table("reviews", form, choices, remarks) for form in _forms_in(path)], path)
            }
        grids = read_grids(path)
        if export := read_export(path, head_of(grids[0].cells) if grids else [], remarks):
            return {kind: fold_addresses(table) for kind, table in export.items()}
        named = {_kind(grid.sheet): grid for grid in grids if len(grids) > 1 and grid.sheet != choices.sheet}
        others = {kind: grid for kind, grid in named.items() if kind and kind != "reviews"}
        rest = [grid for grid in grids if all(grid is not other for other in others.values())]
        tables = {"reviews": _read_file("reviews", path, rest or grids, choices, remarks)}
        for kind, grid in others.items():
            if kind in self.tables:
                remarks.say(f"The {kind} table that was given takes the place of the sheet {grid.sheet}.")
            else:
                tables[kind] = _read_grid(kind, path, grid, choices, remarks)
        return tables


def lay_over(staff: Table, earlier: Table, remarks: Remarks) -> Table:
    """A staff file's grades, and those from an export that it does not replace."""
    pairs = earlier.rows.with_row_index().join(staff.rows.drop_nulls("score"), on="submission", suffix="_new")
    same = ((pl.col(name) == pl.col(f"{name}_new")).fill_null(True) for name in ("assignment", "round"))
    covers = pl.col("criterion_new").is_null() | (pl.col("criterion") == pl.col("criterion_new"))
    pairs = pairs.filter(*same)
    totals = pairs.filter(pl.col("criterion").is_null(), pl.col("criterion_new").is_not_null())
    problem = f"{earlier.file} has a staff total for this work, which would hide this mark. Give the new total instead."
    staff.refuse(totals.select(row="row_new"), problem)
    replaced = pl.int_range(pl.len()).is_in(pairs.filter(covers)["index"].cast(pl.Int64).implode())
    remarks.note(earlier, earlier.rows.filter(replaced), f"the grade in {staff.file} replaces this staff grade")
    return _joined([staff, earlier.holding(earlier.rows.filter(~replaced))], Path(staff.file))


def _joined(tables: list[Table], whole: Path) -> Table:
    """One table from several, whose rows remember their files."""
    rows = (each.rows if "file" in each.rows else each.rows.with_columns(file=pl.lit(each.file)) for each in tables)
    return Table(whole.name, pl.concat(rows, how="diagonal"))


def _kind(name: str) -> str | None:
    """The table that a file or sheet of this name holds."""
    kind = name.strip().casefold()
    return kind if kind in COLUMNS and kind != "initial" else None


def _forms_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$")))
    return [path for path in files if path.suffix.lower() in SUFFIXES and not _kind(path.stem)]


def tables_in(folder: Path) -> dict[str, Path]:
    """The course's tables that a folder holds, by kind."""
    recover(folder)
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if (kind := _kind(path.stem)) and path.suffix.lower() in SUFFIXES:
            if kind in found:
                raise PeerageError(f"{folder} has both {found[kind].name} and {path.name}. Keep one of them there.")
            found[kind] = path
    return found


def read_table(kind: str, source: Source, choices: Choices | None = None, remarks: Remarks | None = None) -> Table:
    choices, remarks = choices or Choices(), remarks or Remarks()
    if isinstance(source, str | PathLike):
        return _read_file(kind, Path(source), read_grids(Path(source)), choices, remarks)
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


def _read_file(kind: str, path: Path, grids: list[Grid], choices: Choices, remarks: Remarks) -> Table:
    if not grids:
        return understand(kind, Sheet.of(read_cells(path), path.name), path.stem, choices, remarks)
    if len(grids) == 1 and not (choices.sheet and kind == "reviews" and grids[0].sheet):
        alone = grids[0] if _kind(grids[0].sheet) not in (None, _kind(path.stem)) else replace(grids[0], sheet="")
        return _read_grid(kind, path, alone, choices, remarks)
    if kind == "reviews" and choices.layout == "file-name" and not choices.sheet:
        return _joined([_read_grid(kind, path, grid, choices, remarks) for grid in grids], path)
    grid = _choose_sheet(kind, path, grids, choices)
    if unread := [other.sheet for other in grids if other is not grid]:
        remarks.say(f"Sheets of {path.name} not read as {kind}: {listed(unread, len(unread))}.")
    return _read_grid(kind, path, grid, choices, remarks)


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


def _read_grid(kind: str, path: Path, grid: Grid, choices: Choices, remarks: Remarks) -> Table:
    file = f"{path.name} [{grid.sheet}]" if grid.sheet else path.name
    chosen = {header.casefold() for headers in choices.columns_of(kind).values() for header in headers}
    return understand(kind, find_table(grid, file, chosen, remarks), grid.sheet or path.stem, choices, remarks)


def _from_pandas(name: str, column: "pd.Series") -> pl.Series:
    """Convert without PyArrow, which pandas users may lack, and allow mixed types in a column."""
    if column.dtype.kind == "f":
        return pl.Series(name, column.to_numpy(float, na_value=float("nan")))
    return pl.Series(name, column.astype("string").to_numpy(object, na_value=None).tolist(), pl.String)


def read_course(
    source: "Source | Mapping[str, Source]", scale: Scale | None = None, count_self: bool = False, **choices: object
) -> Course:
    """Read and validate a course. `choices` are the options of `grade` that say how to read spreadsheets."""
    remarks = Remarks()
    tables = Sources.find(source, choices).read(remarks)
    return build_course(tables, scale=scale, count_self=count_self, remarks=remarks)
