"""Match marks to criteria, and add them up.

A form is one version of one task's rubric. A sheet is one person's marks for one item, all on one form.
"""

import polars as pl

from .errors import PeerageError
from .scores import SCORED
from .tables import ROW, Remarks, Table

_WIDTH = pl.col("weight") * (pl.col("max") - pl.col("min"))
_WEIGHTED = pl.col("weight") > 0
_NO_CRITERIA = pl.Schema(
    dict.fromkeys(("entry", "task", "form"), pl.UInt32)
    | dict.fromkeys(("criterion", "category"), pl.String)
    | dict.fromkeys(("min", "max", "width", "form_min", "form_max"), pl.Float64)
    | {"declared": pl.Boolean}
)


def list_criteria(rubric: Table, marked: list[Table], tasks: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
    """One row for each criterion of each form, numbered by `entry`. A task with no rubric gets the ranges observed."""
    rubric.refuse(rubric.rows.filter(pl.col("min") >= pl.col("max")), "`min` must be below `max`.")
    rubric.refuse(rubric.rows.filter(pl.col("weight") < 0), "a criterion's weight cannot be negative.", "weight")
    cells = pl.concat(table.rows.select("task", "criterion", "score").drop_nulls("criterion") for table in marked)
    if cells.is_empty() and rubric.rows.is_empty():
        return _NO_CRITERIA.to_frame().with_columns(tasks.clear()["assignment"])
    observed = cells.rechunk().group_by("task", "criterion").agg(min=pl.col("score").min(), max=pl.col("score").max())
    declared = _declared(rubric, observed, tasks, remarks)
    assignments, rounds = tasks.select("task", "assignment"), ["assignment", "criterion"]
    observed = (
        observed.join(declared, on="task", how="anti")
        .join(assignments, on="task")
        .with_columns(pl.col("min").min().over(rounds), pl.col("max").max().over(rounds), declared=False)
        .drop_nulls()
    )
    criteria = (
        pl.concat([declared.join(assignments, on="task"), observed], how="diagonal")
        .sort("task", "version", "criterion")
        .with_columns(pl.col("weight").fill_null(1), form=pl.struct("task", "version").rle_id())
        .with_columns(
            width=_WIDTH,
            size=pl.len().over("form"),
            weighted=_WEIGHTED.sum().over("form"),
            form_min=(pl.col("weight") * pl.col("min")).sum().over("form"),
            form_max=(pl.col("weight") * pl.col("max")).sum().over("form"),
        )
    )
    weightless = criteria.filter("declared", pl.col("form_min") == pl.col("form_max"))
    rubric.refuse(weightless, "every weight of this rubric is 0. Give at least one criterion a weight.")
    return criteria.drop(ROW).with_row_index("entry")


def _declared(rubric: Table, used: pl.DataFrame, tasks: pl.DataFrame, remarks: Remarks) -> pl.DataFrame:
    """The rubric's rows for each task. A row that names the assignment or round beats one that does not."""
    here = [pl.col(name).is_null() | (pl.col(name) == pl.col(f"{name}_right")) for name in ("assignment", "round")]
    rows = rubric.rows.join(tasks.cast({"assignment": pl.String}), how="cross").filter(*here)
    remarks.note(rubric, rubric.rows.join(rows, on=ROW, how="anti"), "no assignment and round of this name has reviews")
    entry = ["task", "version", "criterion"]
    detail = 2 * pl.col("assignment").is_not_null() + pl.col("round").is_not_null()
    rows = rows.filter(detail == detail.max().over(entry))
    clash = pl.struct("min", "max", pl.col("weight").fill_null(1)).n_unique().over(entry) > 1
    rubric.refuse(rows.filter(clash), "a criterion is defined twice, differently. Keep one row.", "criterion")
    # A row that names no task is not part of a task that never uses it, if another task does.
    rows = rows.join(used.select("task", "criterion", used=True), on=["task", "criterion"], how="left")
    named = pl.col("assignment").is_not_null() & pl.col("round").eq_missing(pl.col("round_right"))
    is_used = pl.col("used").is_not_null()
    elsewhere = ~named & ~is_used & is_used.any().over(ROW) & pl.col("task").is_in(used["task"].implode())
    rows = rows.filter(~elsewhere).sort("category").unique(entry, keep="last")
    return rows.select(ROW, *entry, "min", "max", "weight", "category", declared=True)


def match_marks(table: Table, criteria: pl.DataFrame) -> pl.DataFrame:
    """The scored criterion rows, each with its criterion's columns and its `fraction` of that range.

    The rows of `table` are grouped by their `sheet` column.
    """
    rows = table.rows.drop_nulls("criterion").select(ROW, "sheet", "item", "task", "version", "criterion", "score")
    if rows.is_empty():
        return rows.with_columns(entry=pl.lit(None, pl.UInt32), fraction=pl.lit(None, pl.Float64))
    unknown = rows.filter(SCORED).join(criteria, on=["task", "criterion"], how="anti")
    table.refuse(unknown, "the rubric has no such criterion. Correct its name or add it to the rubric.", "criterion")
    if criteria["form"].n_unique() > criteria["task"].n_unique():
        marks = rows.join(_choose_forms(table, rows, criteria), on="sheet").drop("task", "version")
        marks = marks.join(criteria, on=["form", "criterion"])
    else:
        marks = rows.drop("version").join(criteria, on=["task", "criterion"])
    marks = marks.filter(SCORED).sort("sheet", "entry")
    outside = marks.filter(~pl.col("score").is_between("min", "max"))
    shown = outside.with_columns(
        shown=pl.format("{} on {}, which runs from {} to {}", "score", "criterion", "min", "max")
    )
    penalty = " For a penalty, give the work a total in place of its criteria." * ("reason" in table.rows.columns)
    table.refuse(
        shown, f"the score is outside its criterion's range. Correct the score or the rubric.{penalty}", "shown"
    )
    fraction = ((pl.col("score") - pl.col("min")) / (pl.col("max") - pl.col("min"))).fill_nan(1)
    return marks.with_columns(fraction=fraction)


def _choose_forms(table: Table, rows: pl.DataFrame, criteria: pl.DataFrame) -> pl.DataFrame:
    """Each sheet's form: the version that it names, or else the only one that its criteria fit."""
    rows = rows.filter(SCORED.any().over("sheet")).join(criteria, on=["task", "criterion"], how="semi")
    stated, version = pl.col("version"), pl.col("version_right")
    fitting = (
        rows.with_columns(listed=pl.len().over("sheet"))
        .join(criteria, on=["task", "criterion"])
        .filter(stated.is_null() | version.is_null() | (stated == version))
        .group_by("sheet", "form", "listed", "size")
        .len()
        .filter(pl.col("len") == pl.col("listed"))
    )
    exact = pl.col("size") == pl.col("listed")
    chosen = fitting.filter(exact | ~exact.any().over("sheet")).filter(pl.col("sheet").is_unique())
    problem = "these criteria do not fit exactly one version of the rubric. Name it in a `version` column."
    table.refuse(rows.join(chosen, on="sheet", how="anti"), problem, "criterion")
    return chosen.select("sheet", "form")


def refuse_changed_rubric(reviews: Table, criteria: pl.DataFrame) -> None:
    """Refuse reviews on different sets of criteria, unless the rubric explains them or each round uses the fullest."""
    declared = criteria.filter("declared").group_by("task").agg(forms=pl.col("form").n_unique())
    sets = (
        reviews.rows.drop_nulls("criterion")
        .filter(SCORED.any().over("sheet"))
        .group_by("assignment", "task", "sheet")
        .agg(pl.col("criterion").sort(), pl.col(ROW).min())
        .group_by("assignment", "task", "criterion")
        .agg(pl.col(ROW).min())
        .join(declared, on="task", how="left")
        .filter(pl.col("forms").fill_null(1) == 1)
        .with_columns(rubric=pl.when(pl.col("forms") == 1).then("task"))  # rounds with no rubric share their criteria
        .sort(-pl.col("criterion").list.len().cast(pl.Int64), ROW)
    )
    sets = sets.with_columns(heads_round=pl.col("task").is_first_distinct())
    for _, group in sets.group_by("assignment", "rubric", maintain_order=True):
        (fullest, first_row, _), *others = group.select("criterion", ROW, "heads_round").iter_rows()
        for other, row, heads_round in others:
            if other != fullest and (heads_round or not set(other) <= set(fullest)):
                raise PeerageError(
                    f"{reviews.file}: the review at row {row} uses criteria {', '.join(other)}, but the one at row "
                    f"{first_row} uses {', '.join(fullest)}, so their totals do not compare. If the rubric changed, "
                    "declare both in a rubric table with a `version` or `round` column. "
                    "If criteria were skipped, give them rows with a blank score."
                )


def add_up(marks: pl.DataFrame, criteria: pl.DataFrame, trusted: pl.Expr) -> pl.DataFrame:
    """Each sheet's total `score` in its form's points, and whether it is `partial`.

    A skipped criterion takes the mean mark that the item's `trusted` sheets gave it, so that the mean of the totals
    is the sum of the criteria's means. If nobody marked it, the rest of the sheet is scaled up.
    """
    earned = (pl.col("fraction") * pl.col("width")).sum().alias("earned")
    sheets = marks.group_by("sheet", maintain_order=True).agg(
        pl.col("item", "form", "form_min", "form_max", "declared").first(),
        earned,
        pl.col("width").sum(),
        partial=_WEIGHTED.sum() < pl.col("weighted").first(),
        weightless=~_WEIGHTED.any(),
    )
    partial = sheets.filter("partial").select("sheet", "item", "form")
    given = marks.filter(trusted).join(partial, on="item", how="semi")
    borrowed = (
        partial.join(criteria.select("form", "entry", "width"), on="form")
        .join(marks, on=["sheet", "entry"], how="anti")
        .join(given.group_by("item", "entry").agg(pl.col("fraction").mean()), on=["item", "entry"])
        .sort("sheet", "entry")
        .group_by("sheet")
        .agg(earned.alias("borrowed"), borrowed_width=pl.col("width").sum())
    )
    covered = pl.col("width") + pl.col("borrowed_width").fill_null(0)
    fraction = (pl.col("earned") + pl.col("borrowed").fill_null(0)) / covered
    # With nothing but weightless criteria marked there is no total; with no range at all there is only one.
    usable, flat = (covered > 0) & ~pl.col("weightless"), pl.col("form_min") == pl.col("form_max")
    fraction = pl.when(usable).then(fraction).when(flat).then(1)
    score = (pl.col("form_min") + fraction * (pl.col("form_max") - pl.col("form_min"))).round(10)
    sheets = sheets.join(borrowed, on="sheet", how="left", maintain_order="left")
    return sheets.select("sheet", "form", "partial", score=score)
