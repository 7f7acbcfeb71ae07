"""Build course tables a row at a time, for exports that are not tables to begin with."""

import polars as pl

from ..course.tables import ROW, Remarks, Table, column_type


class Rows:
    """The rows of one table, and the notes on them."""

    def __init__(self, kind: str, file: str, columns: str) -> None:
        self.kind, self.file = kind, file
        self._schema = {name: pl.Int64() if name == ROW else column_type(name) for name in columns.split()}
        self._rows: list[tuple[object, ...]] = []
        self._notes: list[tuple[int, str]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, *cells: object) -> None:
        """Add a row. Empty text is a blank, and a time is in microseconds since 1970."""
        self._rows.append(cells)

    def note(self, row: int, reason: str) -> None:
        self._notes.append((row, reason))

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self._rows, self._schema, orient="row").with_columns(pl.col(pl.String).replace("", None))

    def table(self, remarks: Remarks) -> Table:
        table = Table.of(self.kind, self.frame(), self.file)
        notes = pl.DataFrame(self._notes, {ROW: pl.Int64, "reason": pl.String}, orient="row")
        remarks.note(table, notes, pl.col("reason"))
        return table


def as_tables(remarks: Remarks, *parts: Rows) -> dict[str, Table]:
    """The tables that have rows, by kind. The notes go to `remarks`."""
    tables = {rows.kind: rows.table(remarks) for rows in parts}
    return {kind: table for kind, table in tables.items() if table.rows.height}
