"""`peerage compare`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import peerage

from ..course.errors import counted, listed
from . import options
from .terminal import progress_bar, say, say_each, show_table

if TYPE_CHECKING:
    import polars as pl

    from ..evaluation.comparison import Comparison

_SHOWN = "Share of the staff's grades that methods see."
_TRUTH = "Score on a simulated course's truth.csv."


@options.passing_on(
    options.grading("staff", "authors", "relations", "scale", "staff_scale", "count_self", "seed"), options.READING
)
def compare(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Course folders, tables or exports.")],
    method: Annotated[
        list[str] | None,
        Option(metavar=options.NAMED_METHOD, help="A method to try; repeat for more.", show_default="all"),
    ] = None,
    shown: Annotated[float | None, Option(metavar="SHARE", help=_SHOWN, show_default="0.2, or 0.8 on a truth")] = None,
    splits: Annotated[str, Option(metavar="N|FILE", help="How many times to draw them, or a table of splits.")] = "8",
    truth: Annotated[bool | None, Option(help=_TRUTH, show_default="if it fits the course")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the tables there.")] = None,
    jobs: options.JobsOption = None,
    **reading: Any,
) -> None:
    """Score methods on staff grades that they were not shown."""
    from ..course.tables import rows_noted

    with progress_bar() as progress:
        comparison = peerage.compare(
            sources if len(sources) > 1 else sources[0],
            method or None,
            out=out,
            shown=shown,
            splits=int(splits) if re.fullmatch(r"[-+]?\d+", splits) else Path(splits),
            truth=truth,
            jobs=jobs,
            progress=progress,
            **reading,
        )
    if len(sources) > 1:
        _show_several(comparison)
    else:
        _show_one(comparison)
    for name, reason, *course in comparison.skipped.iter_rows():
        say(f"- {' on '.join([f'{name} could not run', *course])}. {reason}")
    say_each(comparison.messages)
    notes = comparison.notes.partition_by("course") if len(sources) > 1 else [comparison.notes]
    if noted := sum(map(rows_noted, notes)):
        say(f"- Not counted as it stood: {counted(noted, 'input row')}. With --out, notes.csv gives each reason.")
    if out:
        say(f"The tables are in {out}: {', '.join(comparison.files)}.")


def _show_one(comparison: "Comparison") -> None:
    import polars as pl

    hidden = comparison.scores.filter(method="mean").group_by("split").agg(pl.col("hidden").sum())["hidden"]
    shown = comparison.splits.group_by("split").agg(pl.col("submission").count())["submission"]
    grades, splits = counted(comparison.staff_grades, "staff grade"), counted(len(hidden), "split")
    if comparison.truth:
        scored = f"scored on the true grades of the {_spread(hidden)} other submissions"
        say(f"A simulated course: showed {_spread(shown)} of {grades} and {scored}, in each of {splits}.", "bold")
    else:
        say(f"Hid {_spread(hidden)} of {grades} in each of {splits}.", "bold")
    errors = comparison.methods.select(
        "method",
        (100 * pl.col("rmse")).alias("RMSE"),
        (100 * pl.col("difference")).alias("vs mean"),
        (100 * (pl.col("difference_high") - pl.col("difference"))).alias("+/-"),
        (100 * pl.col("abs_bias")).alias("abs. bias"),
        pl.col("rank_correlation").alias("rank"),
        pl.col("coverage").alias("covered"),
        "seconds",
    )
    legend = (
        "Errors are percentages of the scale. A difference from the mean that is within its +/- (95%) may be chance."
    )
    _show(errors, legend)
    best = comparison.methods["method"][0]
    if len(close := comparison.pairs.filter(pl.col("difference_low") <= 0, other=best)["method"]):
        say(f"Not clearly worse than {best}: {listed(close, len(close))}.")
    _show_bias(comparison.methods)


def _show_several(comparison: "Comparison") -> None:
    import polars as pl

    courses = comparison.courses
    say(f"Scored {courses['reason'].null_count():,} of {counted(courses.height, 'course')}.", "bold")
    if len(simulated := courses.filter("truth")["course"]):
        say(f"Simulated, and scored on their true grades: {listed(simulated, len(simulated))}.")
    by_course = comparison.methods.group_by("course", maintain_order=True).agg(
        (100 * pl.col("rmse").filter(pl.col("method") == "mean").first()).alias("mean's RMSE"),
        pl.col("method").first().alias("best"),
        (100 * pl.col("rmse").first()).alias("its RMSE"),
    )
    sizes = courses.select("course", pl.col("staff_grades").alias("staff grades"), "hidden")
    _show(sizes.join(by_course, on="course", maintain_order="left"), "Errors are percentages of the scale.")
    summary = comparison.summary.select(
        "method",
        "ratio",
        pl.col("ratio_low").alias("from"),
        pl.col("ratio_high").alias("to"),
        pl.format("{}/{}", "wins", "courses").alias("wins"),
        pl.col("worst_ratio").alias("worst"),
        pl.col("worst_course").alias("on"),
        pl.col("rank_correlation").alias("rank"),
    )
    legend = "The ratio is RMSE over the plain mean's: a geometric mean over the courses, with its 95% interval."
    _show(summary, legend + " A method that could not run on them all has none." * summary["ratio"].has_nulls())
    _show_bias(comparison.summary.drop_nulls("ratio"))


def _show_bias(methods: "pl.DataFrame") -> None:
    import polars as pl

    bands = (pl.col("^bias_.*$") * 100).name.map(lambda name: name.removeprefix("bias_") + " third")
    legend = "Bias is how far above the staff a method grades: all work, and the thirds that staff put it in."
    _show(methods.select("method", pl.col("bias") * 100, bands), legend)


def _show(table: "pl.DataFrame", legend: str) -> None:
    say()
    show_table(table)
    say()
    say(legend)


def _spread(counts: "pl.Series") -> str:
    """Write "80", or "70 to 90" where they differ."""
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
