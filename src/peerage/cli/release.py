"""`peerage release`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import peerage

from ..course.errors import counted, listed
from .options import GRADING, READING, RELEASING, SourceArgument, passing_on
from .terminal import progress_bar, say, say_each, show_rows

if TYPE_CHECKING:
    from ..gradebook.book import Release


@passing_on(RELEASING, GRADING, READING)
def release(
    source: SourceArgument,
    update: Annotated[bool, typer.Option("--update", help="Replace released grades with today's.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")] = False,
    **grading: Any,
) -> None:
    """Record grades as given, so that they stand."""
    with progress_bar() as progress:
        done = peerage.release(source, update=update, dry_run=dry_run, progress=progress, **grading)
    print_means(done)
    _print_held(done)
    print_record(done)


def print_means(done: "Release") -> None:
    for assignment, _, class_mean, peer_mean in done.means.iter_rows():
        say(f"{assignment}: the class's mean is {class_mean:,.2f}, and the peers' mean is {peer_mean:,.2f}.")


def _print_held(done: "Release") -> None:
    for (assignment, hold), rows in done.held.group_by("assignment", "hold", maintain_order=True):
        who = rows["student"].fill_null(rows["submission"]).unique(maintain_order=True)
        parts = " and ".join(rows["part"].replace("grade", "work").unique(maintain_order=True))
        say(f"- {assignment}, the {parts} of {listed(who, len(who), 5)}: {hold}.")


def print_record(done: "Release") -> None:
    say_each(message for message in done.messages if "released grade" not in message)  # those are counted below
    if done.changes.height:
        say(f"Different from what was given before: {counted(done.changes.height, 'grade')}.", "bold")
        show_rows(done.changes)
    if done.pending.height:
        say(
            f"Kept as released, although today's data differ: {counted(done.pending.height, 'grade')}. "
            "`peerage release --update --dry-run` lists them."
        )
    if done.held.height:
        say(f"Held, and so left out: {counted(done.held.height, 'grade')}. --include-held lets them out.", "bold")
    if done.recorded:
        say(f"Recorded as released: {counted(done.new, 'new grade')}, {done.changes.height:,} changed.")
    else:
        say("Nothing is recorded as released.")
