"""`peerage release`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import peerage

from ..course.errors import counted
from .options import SourceArgument, with_grading_options
from .terminal import printable, progress_bar, say, show_table

if TYPE_CHECKING:
    import polars as pl

    from ..api.release import Release

AssignmentsOption = Annotated[
    list[str] | None, typer.Option("--assignment", metavar="NAME", help="Only this one; may be repeated.")
]
AccuracyWeightOption = Annotated[
    float, typer.Option(metavar="SHARE", help="The part of the reviewing grade that depends on accuracy.")
]
FullAccuracyOption = Annotated[float, typer.Option(metavar="INDEX", help="The accuracy that earns all of that part.")]
_MOST_ROWS = 200


@with_grading_options
def release(
    source: SourceArgument,
    assignments: AssignmentsOption = None,
    update: Annotated[bool, typer.Option("--update", help="Replace released grades with today's.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")] = False,
    accuracy_weight: AccuracyWeightOption = 0.5,
    full_accuracy: FullAccuracyOption = 60,
    **grading: Any,
) -> None:
    """Record grades as given to students, so that later data leaves them alone."""
    credit = peerage.ReviewCredit(accuracy_weight, full_accuracy)
    with progress_bar() as progress:
        done = peerage.release(
            source, assignments, update=update, dry_run=dry_run, credit=credit, progress=progress, **grading
        )
    print_release(done)


def print_release(done: "Release") -> None:
    for message in done.messages:
        if "released grade" not in message:  # those are counted below
            say(f"- {message}")
    if done.changes.height:
        say(f"Different from what was given before: {counted(done.changes.height, 'grade')}.", "bold")
        show_rows(done.changes)
    if done.pending.height:
        say(
            f"Kept as released, although today's data differ: {counted(done.pending.height, 'grade')}. "
            "`peerage release --update --dry-run` lists them."
        )
    if done.recorded:
        say(f"Recorded as released: {counted(done.new, 'new grade')}, {done.changes.height:,} changed.")
    else:
        say("Nothing is recorded as released.")


def show_rows(table: "pl.DataFrame") -> None:
    """A table in full. A long one is plain text, which is far quicker to print and can be saved."""
    if table.height <= _MOST_ROWS:
        show_table(table)
    else:
        typer.echo(printable(table.write_csv(float_precision=2)))
