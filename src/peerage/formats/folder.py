"""Gather a course's tables from a folder, from single files or from data frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from ..course.build import build_course
from ..course.errors import PeerageError
from ..course.model import Course
from ..course.scales import Scale
from ..course.tables import COLUMNS, Remarks, Table
from .columns import typed_table
from .config import Config, read_config
from .files import SUFFIXES, read_cells, read_head
from .platforms import read_export

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | PathLike[str] | pl.DataFrame | pd.DataFrame"


@dataclass(frozen=True)
class Sources:
    """Where each of a course's tables comes from."""

    tables: Mapping[str, Source]
    config: Config

    @classmethod
    def find(cls, source: "Source | Mapping[str, Source]", **replacements: "Source | None") -> "Sources":
        """`source` is a course folder, a reviews table, or tables by name. A replacement takes its table's place."""
        tables: dict[str, Source]
        config = Config()
        if isinstance(source, Mapping):
            tables = dict(source)
            if "reviews" not in tables or not tables.keys() <= COLUMNS.keys():
                raise PeerageError(f"A course needs `reviews`, and its tables may only be: {', '.join(COLUMNS)}.")
        elif isinstance(source, str | PathLike) and Path(source).is_dir():
            tables, config = dict(tables_in(Path(source))), read_config(Path(source))
            if "reviews" not in tables:
                raise PeerageError(f"{source} has no reviews table. Add reviews.csv, or name the file itself.")
        else:
            tables = {"reviews": source}
        return cls(tables | {kind: table for kind, table in replacements.items() if table is not None}, config)

    @property
    def paths(self) -> list[Path]:
        return [Path(source) for source in self.tables.values() if isinstance(source, str | PathLike)]

    def read(self, remarks: Remarks | None = None) -> dict[str, Table]:
        """The course's tables. Where `reviews` is a platform's export, the other tables are laid over its own."""
        remarks, reviews = remarks or Remarks(), self.tables.get("reviews")
        export = None
        if isinstance(reviews, str | PathLike):
            export = read_export(Path(reviews), read_head(Path(reviews)), remarks)
        given = {kind: read_table(kind, at) for kind, at in self.tables.items() if kind != "reviews" or not export}
        if export and "staff" in export and "staff" in given:
            given["staff"] = _over_export(given["staff"], export["staff"], remarks)
        return (export or {}) | given


def _over_export(staff: Table, export: Table, remarks: Remarks) -> Table:
    """The staff file's grades, and those of the export that it does not replace."""
    pairs = export.rows.with_row_index().join(staff.rows.drop_nulls("score"), on="submission", suffix="_new")
    columns = ("assignment", "round", "criterion")
    same = ((pl.col(name) == pl.col(f"{name}_new")).fill_null(True) for name in columns)
    replaced = pl.int_range(pl.len()).is_in(pairs.filter(*same)["index"].cast(pl.Int64).implode())
    remarks.note(export, export.rows.filter(replaced), f"the grade in {staff.file} replaces this staff grade")
    rows = pl.concat([staff.rows, export.rows.filter(~replaced)], how="diagonal")
    return Table(f"{staff.file} or {export.file}", rows)


def tables_in(folder: Path) -> dict[str, Path]:
    """The course's tables that a folder holds, by kind."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        kind = path.stem.casefold()
        if kind in COLUMNS and kind != "initial" and path.suffix.lower() in SUFFIXES:
            if kind in found:
                raise PeerageError(f"{folder} has both {found[kind].name} and {path.name}. Keep one of them there.")
            found[kind] = path
    return found


def read_table(kind: str, source: Source) -> Table:
    if isinstance(source, str | PathLike):
        return typed_table(kind, read_cells(Path(source)), Path(source).name)
    if isinstance(source, pl.DataFrame):
        return typed_table(kind, source, kind)
    if type(source).__module__.partition(".")[0] != "pandas":
        raise PeerageError(
            f"The {kind} table must be a path, or a Polars or pandas table, not {type(source).__name__}."
        )
    columns = (_from_pandas(str(name), column) for name, column in source.items())
    return typed_table(kind, pl.DataFrame(list(columns)), kind)


def _from_pandas(name: str, column: "pd.Series") -> pl.Series:
    """Convert without PyArrow, which pandas users may lack, and allow mixed types in a column."""
    if column.dtype.kind == "f":
        return pl.Series(name, column.to_numpy(float, na_value=float("nan")))
    return pl.Series(name, column.astype("string").to_numpy(object, na_value=None).tolist(), pl.String)


def read_course(
    source: "Source | Mapping[str, Source]", scale: Scale | None = None, count_self: bool = False
) -> Course:
    """Read and validate a course."""
    remarks = Remarks()
    return build_course(Sources.find(source).read(remarks), scale=scale, count_self=count_self, remarks=remarks)
