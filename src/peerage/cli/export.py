"""`peerage export`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import peerage

from ..course.errors import PeerageError, counted, listed
from .options import (
    AccuracyWeightOption,
    AssignmentsOption,
    DraftOption,
    FullAccuracyOption,
    IncludeHeldOption,
    SourceArgument,
    with_grading_options,
)
from .release import print_means, print_record
from .terminal import progress_bar, say, show_rows, show_table

if TYPE_CHECKING:
    from ..api.export import Export

_PLATFORMS = "canvas, moodle, blackboard, brightspace or plain. A --template is recognised without it."
_NEW_COLUMNS = {
    "blackboard": "Blackboard makes a new column as text worth 0 points. Edit it to a score after the upload.",
    "moodle": "Moodle's import sets no maximum for a new grade item. Check it against out_of above.",
}


@with_grading_options
def export(
    source: SourceArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The .csv to write, or a plain .xlsx.")] = None,
    to: Annotated[str | None, typer.Option(metavar="PLATFORM", help=_PLATFORMS)] = None,
    template: Annotated[Path | None, typer.Option(metavar="FILE", help="Your gradebook download, to fill in.")] = None,
    assignments: AssignmentsOption = None,
    titles: Annotated[
        list[str] | None, typer.Option("--title", metavar="TITLE", help="The work's column, for each assignment.")
    ] = None,
    review_titles: Annotated[
        list[str] | None, typer.Option("--review-title", metavar="TITLE", help="The reviewing's column, likewise.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="work|reviewing", help="Export one of the two grades.")] = None,
    points: Annotated[float | None, typer.Option(metavar="N", help="What the work's column is out of.")] = None,
    review_points: Annotated[float | None, typer.Option(metavar="N", help="What the reviewing's is out of.")] = None,
    review_weight: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Make one column, of which reviewing is this part.")
    ] = None,
    round_to: Annotated[float, typer.Option(metavar="STEP", help="Round to a multiple of this.")] = 0.01,
    accuracy_weight: AccuracyWeightOption = 0.5,
    full_accuracy: FullAccuracyOption = 60,
    draft: DraftOption = False,
    include_held: IncludeHeldOption = False,
    post: Annotated[str | None, typer.Option(metavar="URL", help="Post to this Canvas assignment instead.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Post without asking.")] = False,
    **grading: Any,
) -> None:
    """Write grades for a gradebook, and release them."""
    if not (out or post):
        raise PeerageError("Say where the grades go, with --out FILE or --post URL.")

    bars = ExitStack()
    progress = bars.enter_context(progress_bar())

    def confirm(planned: "Export") -> bool:
        nonlocal progress
        bars.close()  # a bar would draw over the question
        _print_export(planned)
        agreed = _agreed(planned, yes)
        progress = bars.enter_context(progress_bar())
        return agreed

    with bars:
        done = peerage.export(
            source,
            out,
            to=to,
            template=template,
            assignments=assignments,
            titles=titles,
            review_titles=review_titles,
            only=only,
            points=points,
            review_points=review_points,
            review_weight=review_weight,
            round_to=round_to,
            credit=peerage.ReviewCredit(accuracy_weight, full_accuracy),
            draft=draft,
            include_held=include_held,
            post=post,
            confirm=confirm,
            progress=lambda *step: progress(*step),
            **grading,
        )
    if post:
        say("Nothing was posted." if done.posted is None else f"Posted {counted(done.posted, 'grade')}.", "bold")
    else:
        _print_export(done)
        *gradebooks, notes = done.files
        say(f"Wrote {', '.join(map(str, gradebooks))}; {notes.name} has the notes in full.", "bold")
        if len(gradebooks) > 1:
            say("Upload each file: they are apart so that no blank cell erases a mark.")
        if done.to != "plain" and not template:
            say("If the gradebook has these columns already, check their points, or fill in its download: --template.")
        new = done.columns.filter("new")["column"]
        if template and len(new):
            say(f"Not in {template.name}, so the upload adds: {listed(new, len(new))}.")
        if done.to in _NEW_COLUMNS and len(new):
            say(_NEW_COLUMNS[done.to])
    print_record(done.release)


def _print_export(done: "Export") -> None:
    show_table(done.columns.drop("new"))
    say()
    print_means(done.release)
    for (column, reason), notes in done.notes.group_by("column", "reason", maintain_order=True):
        where = f"{column}: " if column else ""
        say(f"- {where}{reason} ({notes.height:,}): {listed(notes['who'], notes.height, 5)}")


def _agreed(planned: "Export", yes: bool) -> bool:
    """Show the changes to Canvas, and ask."""
    assert planned.plan
    changes = planned.plan.changes
    if changes.is_empty():
        say("Canvas has these grades already.")
        return True
    show_rows(changes)
    if planned.plan.visible:
        say("Students will see these grades at once.")
    say(f"This changes {counted(changes.height, 'grade')} in {planned.plan.assignment}.", "bold")
    return yes or typer.confirm("Post them?")
