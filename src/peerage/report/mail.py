"""The mail merge: a row for each letter, whose cells are safe to put in a message's headers."""

import polars as pl

from ..course.identity import STUDENT
from ..grading.rounding import half_up
from ..methods.base import Progress
from .letter import Letter

_AT_ONCE = 50  # messages, so that the whole class's are never held twice
_ADDRESS = r"""[^\s<>()\[\],;:@"\\]+@[\w-]+(?:\.[\w-]+)+"""


def mail_merge(letters: list[Letter], students: pl.DataFrame, progress: Progress) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Whom each letter is for, their page, both grades for each assignment, and the whole as text.

    `students` are the letters' own rows, so no cell says what a page does not. Also returns notes
    (who, assignment, reason) on those whose `email` is left blank.
    """
    cells = [(each.student, each.name and each.called, each.email, each.file) for each in letters]
    table = pl.DataFrame(cells, dict.fromkeys(("student", "name", "email", "page"), pl.String), orient="row")
    table, notes = _addressed(table)
    messages = []
    for first in range(0, len(letters), _AT_ONCE):
        progress("Writing messages", first, len(letters))
        messages.append(pl.Series([each.message() for each in letters[first : first + _AT_ONCE]]))
    progress("Writing messages", len(letters), len(letters))
    students = students.select(*STUDENT, "source", "grade", half_up(pl.col("factor")), "reviewing")
    grades = []
    for (name,), rows in students.group_by("assignment", maintain_order=True):
        own = table.select("student").join(rows, on="student", how="left", maintain_order="left")
        parts = {"grade": "factor" not in rows["source"], "factor": rows["factor"].count() > 0, "reviewing": True}
        grades += [own[part].alias(f"{name} {part}") for part, told in parts.items() if told]
    return table.with_columns(*grades, message=pl.concat(messages)), notes


def _addressed(table: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each gets one bare address that is theirs alone, or none. An id that is an address will do."""
    own_id = pl.when(pl.col("student").str.contains(f"^{_ADDRESS}$")).then("student")
    found = pl.coalesce("email", own_id).str.extract_all(_ADDRESS).list.unique()
    table = table.with_columns(found=found.list.len(), address=pl.when(found.list.len() == 1).then(found.list.first()))
    address = pl.col("address")
    problem = (
        pl.when(pl.col("found").is_null())
        .then(pl.when(address.count() > 0).then(pl.lit("the class list has no address for them")))
        .when(address.is_null())
        .then(pl.lit("their `email` in the class list is not one address"))
        .when(address.str.to_lowercase().is_duplicated())
        .then(pl.lit("another student has the same address"))
    )
    table = table.with_columns(reason="no email: " + problem)
    notes = table.drop_nulls("reason").select(who="student", assignment=pl.lit(None, pl.String), reason="reason")
    table = table.with_columns(email=pl.when(pl.col("reason").is_null()).then(address))
    return table.drop("found", "address", "reason"), notes
