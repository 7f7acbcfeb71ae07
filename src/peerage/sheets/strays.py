"""Find the cells that stand alone far from a table, such as a jotted sum or a slip of the hand."""

import polars as pl

_FAR = 20  # empty rows
_MOST_ALONE = 2  # cells in a column beyond the table


def stray_rows(cells: pl.DataFrame, rows: pl.Series) -> list[int]:
    """The last rows that hold one cell each, where the first of them is far below the table."""
    if cells.width < 2 or cells[:, 0].null_count() < _FAR:
        return []
    filled = pl.DataFrame([rows, cells.select(count=pl.sum_horizontal(pl.all().is_not_null()))["count"]])
    number, is_alone = pl.col(rows.name), pl.col("count") == 1
    below = (number.diff() > _FAR) & (number > number.filter(~is_alone).max())
    return filled.filter(pl.col("count") > 0).filter(below.fill_null(False).cum_max())[rows.name].to_list()


def beyond_the_header(cells: pl.DataFrame) -> list[pl.Series]:
    named = [at for at, header in enumerate(cells.columns, 1) if header != f"#{at}"]
    return cells.get_columns()[named[-1] :] if named else []


def stray_columns(cells: pl.DataFrame) -> list[str]:
    """The nearly empty columns beyond the last header, with an empty one between."""
    counts = {each.name: each.count() for each in beyond_the_header(cells)}
    gap = next((at for at, count in enumerate(counts.values()) if not count), len(counts))
    return [name for name in list(counts)[gap:] if 0 < counts[name] <= _MOST_ALONE]
