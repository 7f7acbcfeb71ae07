"""Turn scores written as `8/10` or `85%` into points on their scale."""

import polars as pl

from .remedies import Option
from .scales import Scale
from .tables import OUT_OF, Table, Tables

_KEY = ["assignment", "criterion", "round", "version"]
_Key = dict[str, str | None]


def with_points(tables: Tables, scale: Scale | None, staff_scale: Scale | None = None) -> Tables:
    """A fraction is that share of the top of its scale. With no scale stated, the fractions themselves give the top."""
    converted = dict(tables)
    for kind in ("reviews", "staff"):
        table = tables[kind]
        if OUT_OF in table.rows.columns:
            keys = table.rows.drop_nulls(OUT_OF).select(_KEY).unique(maintain_order=True)
            own = staff_scale if kind == "staff" else None
            tops = [_stated_top(tables, kind, key, scale, own) or _shown_top(tables, key) for key in keys.to_dicts()]
            keys = keys.with_columns(top=pl.Series(tops, dtype=pl.Float64))
            rows = table.rows.join(keys, on=_KEY, how="left", nulls_equal=True, maintain_order="left")
            points = (pl.col("score") * pl.col("top") / pl.col(OUT_OF)).round(9)
            score = pl.when(pl.col(OUT_OF) != pl.col("top")).then(points).otherwise("score")
            converted[kind] = table.holding(rows.with_columns(score=score).drop("top", OUT_OF))
    return converted


def _fitting(rows: pl.DataFrame, key: _Key) -> pl.DataFrame:
    """The rows that could be about the same thing as `key`."""
    names = [name for name in _KEY if name in rows.columns]
    return rows.filter((pl.col(name) == pl.lit(key[name], pl.String)).fill_null(True) for name in names)


def _stated_top(tables: Tables, kind: str, key: _Key, scale: Scale | None, own_scale: Scale | None) -> float | None:
    if own_scale and key["criterion"] is None:
        return float(own_scale[1])
    rubric, declared = (_fitting(tables[name].rows, key) for name in ("rubric", "assignments"))
    if key["criterion"] is not None:
        candidates = [rubric["max"]]
    else:
        own = declared["staff_max"] if kind == "staff" else pl.Series()
        totals = rubric.group_by("assignment", "round", "version").agg(
            (pl.col("max") * pl.col("weight").fill_null(1)).sum()
        )
        candidates = [own, pl.Series([float(scale[1])] if scale else []), declared["max"], totals["max"]]
    for tops in (each.drop_nulls().unique() for each in candidates):
        if len(tops) > 1:
            problem = (
                "this fraction could be of several scales. Fill in its `assignment` and `version`, or give points."
            )
            tables[kind].refuse(_fitting(tables[kind].rows, key).drop_nulls(OUT_OF), problem)
        if len(tops):
            return float(tops[0])
    return None


def _shown_top(tables: Tables, key: _Key) -> float:
    """The one denominator that peers (or else staff) use, or 100. Plain numbers beside it must look alike."""
    sides = [_scores(tables[kind], key) for kind in ("reviews", "staff")]
    tops = next(side.rows[OUT_OF].drop_nulls().unique() for side in sides if side.has(OUT_OF))
    top, remedy = float(tops[0]), "a rubric table" if key["criterion"] else f"{Option('scale')}"
    if len(tops) > 1:
        top = 100.0
        if key["criterion"]:
            side = next(side for side in sides if side.has(OUT_OF))
            side.refuse(
                side.rows.drop_nulls(OUT_OF), f"this criterion is out of different totals. Add {remedy}.", OUT_OF
            )
    for side in sides:
        plain = side.rows.filter(pl.col(OUT_OF).is_null())
        if len(tops) > 1 or not plain.select(pl.col("score").max().is_between(top / 5, top, "right")).item():
            problem = f"other scores are fractions, and nothing says what this one is out of. Say so with {remedy}."
            side.refuse(plain, problem, "score")
    return top


def _scores(table: Table, key: _Key) -> Table:
    rows = _fitting(table.rows, key).filter(pl.col("criterion").eq_missing(key["criterion"])).drop_nulls("score")
    return table.holding(rows if OUT_OF in rows.columns else rows.with_columns(pl.lit(None, pl.Float64).alias(OUT_OF)))
