"""Which staff marks were there when work was released, so that a later one is known for a regrade."""

import polars as pl

from ..model import Kind

_MARK = pl.col("score").round(5)  # the decimals that survive a spreadsheet


def beside_record(
    sheets: pl.DataFrame, released: pl.DataFrame, unmarked: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sheets with their `declared` kind, and for each marked or released item what a release now would record.

    That is the `staff_marks` that it had when first released and, if it is `regraded`, its `last_marks`. It is
    `remarked` if its marks have changed since the last release. They count as removed only if it is `unmarked`: the
    course has a staff table, with no mark for any round of it.
    """
    now = sheets.group_by("item").agg(now=_MARK.sort(), reason=pl.col("reason").filter("reasoned").max())
    record = released.select(
        "item", "grade", was_regraded="regraded", first=_as_marks("staff_marks"), last=_as_marks("last_marks")
    )
    record = record.join(now, on="item", how="full", coalesce=True).with_columns(pl.col("now").fill_null([]))
    # A record that does not say what staff had marked was released with a mark if that equals the grade.
    matches = pl.col("now") == pl.concat_list(pl.col("grade").round(5))
    record = record.with_columns(
        first=pl.when(pl.col("was_regraded").is_not_null())
        .then("first")
        .when(pl.col("grade").is_null() | matches)
        .then("now")
        .otherwise([])
    )

    rows = sheets.join(record.select("item", "first"), on="item").sort("sheet")
    is_new = ~pl.col("first").list.contains(_MARK)
    # A check that says so may be made after a release, but a changed mark is a regrade whatever its row says.
    new_check = pl.col("confirmed") & (pl.col("first").list.len() == 0)
    declared = (
        pl.when("reasoned")
        .then(Kind.REASONED)
        .when(is_new & ~new_check)
        .then(Kind.AFTER_RELEASE)
        .when("confirmed")
        .then(Kind.CHECK)
        .otherwise(Kind.UNSTATED)
    )
    none_now, removed = pl.col("now").list.len() == 0, pl.col("item").is_in(unmarked.implode())
    last = pl.when("was_regraded").then("last").otherwise("first")
    remarked = (pl.col("now") != last) & (removed | ~none_now)
    standing = pl.when(none_now).then(last).otherwise("now")
    regraded = (standing != pl.col("first")) & ~removed
    why = pl.concat_str(pl.lit("a staff mark"), pl.format("({})", "reason"), separator=" ", ignore_nulls=True)
    return rows.with_columns(declared=declared), record.select(
        "item",
        staff_marks=pl.when(~removed).then(_as_text(pl.col("first"))),
        regraded=regraded,
        last_marks=pl.when(regraded).then(_as_text(standing)),
        recorded=pl.struct(  # the same three as they stand, for work that a release does not cover
            staff_marks=_as_text(pl.col("first")),
            regraded=pl.col("was_regraded").fill_null(False),
            last_marks=_as_text(pl.col("last")),
        ),
        remarked=remarked,
        why=pl.when(remarked).then(pl.when(removed).then(pl.lit("its staff mark was removed")).otherwise(why)),
    )


def _as_marks(column: str) -> pl.Expr:
    numbers = pl.col(column).fill_null("").str.replace_all(",", ".").str.extract_all(r"-?\d+\.?\d*(e-?\d+)?")
    return numbers.cast(pl.List(pl.Float64))


def _as_text(marks: pl.Expr) -> pl.Expr:
    return marks.cast(pl.List(pl.String)).list.join(" ").replace("", None)
