"""Which staff marks were there when work was released, so that a later one is known for a regrade."""

import polars as pl

from ..model import Kind

_MARK = pl.col("score").round(5)  # the decimals that survive a spreadsheet


def beside_record(sheets: pl.DataFrame, released: pl.DataFrame, has_table: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sheets with their `declared` kind, and for each marked or released item what a release now would record.

    That is the `staff_marks` that it had when first released, and whether it is `regraded`: has others now. It is
    also `remarked` if it was when last released, since the released grade is then not that of these marks.
    Marks count as removed only where the course `has_table` for them, since one may be given as an option.
    """
    now = sheets.group_by("item").agg(now=_MARK.sort(), reason=pl.col("reason").filter("reasoned").max())
    written = pl.col("staff_marks").fill_null("").str.replace_all(",", ".").str.extract_all(r"-?\d+\.?\d*(e-?\d+)?")
    record = released.select("item", "grade", was_regraded="regraded", first=written.cast(pl.List(pl.Float64)))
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
    differs, unmarked = pl.col("now") != pl.col("first"), pl.col("now").list.len() == 0
    removed = unmarked & has_table
    remarked = (differs | pl.col("was_regraded").fill_null(False)) & (removed | ~unmarked)
    why = pl.concat_str(pl.lit("a staff mark"), pl.format("({})", "reason"), separator=" ", ignore_nulls=True)
    return rows.with_columns(declared=declared), record.select(
        "item",
        staff_marks=pl.when(~removed).then(pl.col("first").cast(pl.List(pl.String)).list.join(" ").replace("", None)),
        regraded=differs & ~removed,
        remarked=remarked,
        why=pl.when(remarked).then(pl.when(removed).then(pl.lit("its staff mark was removed")).otherwise(why)),
    )
