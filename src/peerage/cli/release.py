"""`peerage release`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import peerage

from ..course.errors import counted
from .options import AccuracyWeightOption, AssignmentsOption, FullAccuracyOption, SourceArgument, with_grading_options
from .terminal import progress_bar, say, show_rows

if TYPE_CHECKING:
    from ..api.standing import Release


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
    """Record grades as given, so that they stand."""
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
