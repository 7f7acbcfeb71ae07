"""`peerage explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import peerage

from .options import GRADING, READING, SmallestGroupOption, SourceArgument, passing_on
from .terminal import progress_bar, say, show_table

if TYPE_CHECKING:
    import polars as pl


@passing_on(GRADING, READING)
def explain(
    source: SourceArgument,
    submission: Annotated[str, typer.Argument(metavar="SUBMISSION", help="The submission's id.")],
    assignment: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if several have that id.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each author a sheet that is safe to hand over.")
    ] = None,
    smallest_group: SmallestGroupOption = 3,
    **grading: Any,
) -> None:
    """Show how one grade was reached. Give the options that you graded with."""
    from ..grading.rounding import fixed

    with progress_bar() as progress:
        why = peerage.explain(
            source, submission, assignment, out=out, smallest_group=smallest_group, progress=progress, **grading
        )
    for sheet in why.sheets:
        say(f"Wrote {sheet}, which names no reviewer. It shows the staff table's `comment`, if there is one.")
    name = f"{why.submission} in {why.assignment}"
    steps = why.shown_steps.rename({"description": "step"})
    if why.is_rating:
        factor = f"a contribution factor of {fixed(why.factors['factor'][0])}" if why.factors.height else "no factor"
        say(f"{name} has {factor}. The mean of the ratings is no grade.", "bold")
    elif why.grade is None:
        say(f"{name} has no grade: it has no counted score and no staff grade.", "bold")
    else:
        say(f"The grade of {name} is {steps['points'].sum():.2f}.", "bold")
    for student, called, grade, amendments in why.amendments.iter_rows():
        say(f"{called or student} gets {'no grade' if grade is None else fixed(grade)}: {amendments}.", "bold")
    if why.grade is None:
        return
    if why.hold:
        say(f"It is held: {why.hold}.", "bold")
    if why.causes:
        say(f"For the student: {' '.join(why.causes)}")
    if why.limits:
        say("The curve puts its lowest review at {:.2f} and its highest at {:.2f}.".format(*why.limits))
    if why.place:
        say("The judges' rankings and choices put it in place {:,} of {:,}.".format(*why.place))
        if why.source != "staff":
            say(f"Its 90% interval is {why.low:.2f} to {why.high:.2f}.")
    elif why.low is not None and why.source != "staff":
        say(f"Nine times in ten, staff would give such work between {why.low:.2f} and {why.high:.2f}.")
    say()
    show_table(steps)
    if why.factors.height and not why.is_rating:
        _show_factors(why.factors)
    if why.reviews.height:
        say()
        say("Its reviews. This list names the reviewers, so it is not for the student.", "bold")
        show_table(why.reviews.drop("weight").rename({"score": "% won"}) if why.place else why.reviews)


def _show_factors(factors: "pl.DataFrame") -> None:
    from ..grading.rounding import half_up

    say()
    say("Each member then gets this grade x (1 - weight + weight x factor), up to full marks, before any amendments.")
    shown = factors.drop("hold").rename({"contribution_weight": "weight"})
    show_table(shown.select(half_up(each) if each.dtype.is_float() else each for each in shown if each.count()))
    for student, hold in factors.select("student", "hold").drop_nulls().iter_rows():
        say(f"The grade of {student} is held: {hold}.", "bold")
