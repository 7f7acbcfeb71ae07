"""Compare, pair and stack the rows of a course and of an export."""

from collections.abc import Iterator

import polars as pl

from ...course.tables import Table

REVIEW = ["assignment", "round", "grader", "submission"]
GONE = "not in the latest export"
OUTSIDE = "a score is outside its range"
OLD = "\0old"  # a working column, named unlike any of the user's


def stacked(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")


def among(rows: pl.DataFrame, others: pl.DataFrame, key: list[str]) -> pl.Series:
    """Whether each row's `key` occurs in `others`. Blanks match blanks."""
    if rows.is_empty() or others.is_empty():
        return pl.repeat(False, rows.height, eager=True)
    found = others.select(key).unique().with_columns(pl.lit(True).alias(OLD))
    return rows.select(key).join(found, on=key, how="left", nulls_equal=True, maintain_order="left")[OLD].is_not_null()


def side_by_side(lead: pl.DataFrame, other: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    """Each assignment of the `lead`, with its rows there and in the `other`."""
    others = other.filter(among(other, lead, ["assignment"])).partition_by("assignment", as_dict=True)
    for key, rows in lead.partition_by("assignment", as_dict=True).items():
        yield key[0], rows, others.get(key, other.clear())


def columns_beyond(old: Table, new: Table) -> list[str]:
    return [name for name in old.rows.columns if name not in (*new.rows.columns, "file")]


def any_filled(columns: list[str]) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in columns))


def paired(old: pl.DataFrame, new: pl.DataFrame, *keys: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair rows one to one, by each key in turn. Return each new row's partner, and the old rows left over."""
    spare = old.with_row_index(OLD)
    partner = pl.repeat(None, new.height, dtype=pl.UInt32, eager=True)
    for key in keys:
        if spare.is_empty():
            break
        repeats = any(rows.select(key).hash_rows().n_unique() < rows.height for rows in (spare, new))
        turn = (pl.int_range(pl.len()).over(key) if repeats else pl.lit(0)).alias("turn")
        waiting = new.select(key).with_row_index("at").filter(partner.is_null()).with_columns(turn)
        found = waiting.join(spare.select(OLD, *key, turn), on=[*key, "turn"], nulls_equal=True).sort("at")
        partner = partner.scatter(found["at"], found[OLD])
        spare = spare.filter(~pl.col(OLD).is_in(found[OLD].implode()))
    return old.select(pl.all().gather(partner)) if old.height else old.clear(new.height), spare.drop(OLD)


def in_rounds_of(rows: pl.DataFrame, export: pl.DataFrame) -> pl.Series:
    """Whether each row is of an assignment and round that the export covers. A blank round stands for any."""
    any_round = export.filter(pl.col("round").is_null())
    same_assignment = among(rows, export, ["assignment"])
    unnumbered = among(rows, any_round, ["assignment"]) | (rows["round"].is_null() & same_assignment)
    return unnumbered | among(rows, export, ["assignment", "round"])
