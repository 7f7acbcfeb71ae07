"""`peerage release`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import peerage

from ..course.errors import counted, listed
from .options import GRADING, READING, RELEASING, SourceArgument, passing_on
from .terminal import progress_bar, say, say_each, show_rows

if TYPE_CHECKING:
    import polars as pl

    from ..gradebook.book import Release


_SHOWN = ("assignment", "name", "student", "submission", "part", "was", "now", "change", "why")
_CHOOSING = {
    "students": Annotated[
        list[str] | None,
        typer.Option("--student", metavar="ID", help="Update or withdraw only theirs; may be repeated."),
    ],
    "only": Annotated[str | None, typer.Option(metavar="work|reviewing", help="Only one of the two grades.")],
    "tolerance": Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Leave smaller differences alone.", show_default="1")
    ],
    "reason": Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the history.")],
}


@passing_on(_CHOOSING, RELEASING, GRADING, READING)
def release(
    source: SourceArgument,
    update: Annotated[bool, typer.Option("--update", help="Replace released grades with today's.")] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take released grades off the record.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")] = False,
    **grading: Any,
) -> None:
    """Record grades as given, so that they stand."""
    with progress_bar() as progress:
        done = peerage.release(source, update=update, withdraw=withdraw, dry_run=dry_run, progress=progress, **grading)
    if withdraw:
        _show_changes(done.changes.drop("now", "change", "why"))
        outcome = "Withdrew" if done.recorded else "This would withdraw"
        say(f"{outcome} {counted(done.changes.height, 'grade')}. Your gradebook keeps them until you replace them.")
        return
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


def _show_changes(changes: "pl.DataFrame") -> None:
    from ..grading.rounding import half_up

    shown = (changes[name] for name in _SHOWN if name in changes.columns and changes[name].count())
    show_rows(changes.select(half_up(each) if each.dtype.is_float() else each for each in shown))


def print_record(done: "Release") -> None:
    say_each(message for message in done.messages if "released grade" not in message)  # those are counted below
    if done.changes.height:
        say(f"Different from what was given before: {counted(done.changes.height, 'grade')}.", "bold")
        _show_changes(done.changes)
        if done.changes["now"].has_nulls():
            say("Where there is now no grade, clear the earlier one in your gradebook by hand.")
    if done.pending.height:
        say(
            f"Kept as released, although today's data differ: {counted(done.pending.height, 'grade')}. "
            "`peerage release --update --dry-run` lists them."
        )
    if done.slight:
        say(f"Kept as released, since today's data differ too little to matter: {counted(done.slight, 'grade')}.")
    if done.held.height:
        say(f"Held, and so left out: {counted(done.held.height, 'grade')}. --include-held lets them out.", "bold")
    if done.recorded:
        say(f"Recorded as released: {counted(done.new, 'new grade')}, {done.changes.height:,} changed.")
    else:
        say("Nothing is recorded as released.")
