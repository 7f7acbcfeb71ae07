"""`peerage compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import peerage

from ..course.errors import counted
from . import options
from .terminal import progress_bar, say, say_each, show_table


@options.passing_on(
    options.grading("staff", "authors", "relations", "scale", "staff_scale", "count_self", "seed"), options.READING
)
def compare(
    source: options.SourceArgument,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME[:SETTING=VALUE,...]", help="A method to try; repeat for more.", show_default="all"),
    ] = None,
    shown: Annotated[float, Option(metavar="SHARE", help="Share of the staff's grades that methods see.")] = 0.2,
    splits: Annotated[int, Option(metavar="N", help="How many times to draw them.")] = 8,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the tables there.")] = None,
    jobs: options.JobsOption = None,
    **reading: Any,
) -> None:
    """Score methods on staff grades that they were not shown."""
    import polars as pl

    from ..course.tables import rows_noted

    with progress_bar() as progress:
        comparison = peerage.compare(
            source, method or None, out=out, shown=shown, splits=splits, jobs=jobs, progress=progress, **reading
        )
    grades = counted(comparison.staff_grades, "staff grade")
    say(f"Hid {comparison.hidden:,} of {grades} in each of {counted(splits, 'split')}.", "bold")
    say()
    table = comparison.methods.select(
        "method",
        (100 * pl.col("rmse")).alias("RMSE"),
        (100 * pl.col("difference")).alias("vs mean"),
        (100 * (pl.col("difference_high") - pl.col("difference"))).alias("+/-"),
        (100 * pl.col("abs_bias")).alias("abs. bias"),
        pl.col("rank_correlation").alias("rank"),
        pl.col("coverage").alias("covered"),
        "seconds",
    )
    show_table(table)
    say()
    say("Errors are percentages of the scale. A difference from the mean that is within its +/- (95%) may be chance.")
    for name, reason in comparison.skipped.iter_rows():
        say(f"- {name} could not run. {reason}")
    say_each(comparison.messages)
    if noted := rows_noted(comparison.notes):
        say(f"- Not counted as it stood: {counted(noted, 'input row')}. With --out, notes.csv gives each reason.")
    if out:
        say(f"The tables are in {out}: {', '.join(comparison.files)}.")
