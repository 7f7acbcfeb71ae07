"""`peerage amend`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import peerage

from .options import GRADING, READING, passing_on
from .terminal import say


@passing_on(GRADING, READING)
def amend(
    course: Annotated[Path, Argument(metavar="COURSE", help="A course folder.")],
    student: Annotated[str, Argument(metavar="STUDENT", help="Any of their ids or addresses.")],
    action: Annotated[str, Argument(metavar="ACTION", help="deduct, add, set, excuse, or remove to undo those.")],
    amount: Annotated[str | None, Argument(metavar="[AMOUNT]", help="Points, or a share of full marks: 20%.")] = None,
    assignment: Annotated[str | None, Option(metavar="NAME", help="Needed if there are several.")] = None,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why. The student reads it.")] = None,
    **grading: Any,
) -> None:
    """Change one student's grade, and nobody else's."""
    from ..grading.rounding import fixed

    done = peerage.amend(course, student, action, amount, assignment=assignment, reason=reason, **grading)
    for row in done.iter_rows(named=True):
        grade = "no grade" if row["grade"] is None else fixed(row["grade"])
        said = row["amendments"] or "unamended"
        say(f"{row['name'] or row['student']} now has {grade} in {row['assignment']}: {said}.")
    say("The amendments are saved. The next export or release passes them on.")
