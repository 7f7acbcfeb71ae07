"""What Canvas's API and the scripts built on it have in common: criteria, and marks on an edited rubric."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from ...course.errors import counted, listed
from ...course.tables import ROW, Remarks, Table

NO_RUBRIC = "The assignment has no rubric, so its peer reviews hold only comments and give no grades."


def criterion_names(titles: Iterable[str]) -> list[str]:
    """Canvas lets criteria share a title; the later ones get a number."""
    seen: Counter[str] = Counter()
    names = []
    for title in (" ".join(title.split()) or "Criterion" for title in titles):
        seen[title] += 1
        names.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
    return names


def set_aside_outdated(marks: Table, criteria: list[str], remarks: Remarks) -> Table:
    """Exclude each assessment that scores a criterion since deleted, since Canvas no longer says what it was out of."""
    scored = pl.col("score").is_not_null()
    deleted = scored & pl.col("criterion").is_not_null() & ~pl.col("criterion").is_in(criteria)
    outdated = pl.col(ROW).is_in(marks.rows.filter(deleted)[ROW].implode())
    old = marks.rows.filter(outdated, scored)
    if old.is_empty():
        return marks
    used = old["criterion"].drop_nulls().unique(maintain_order=True)
    reason = "made on an earlier version of the rubric"
    remarks.note(marks, old, f"{reason}: not counted")
    remarks.messages.append(
        f"The rubric changed. Not counted: {counted(old[ROW].n_unique(), 'assessment')} on the criteria "
        f"{listed(used, len(used))}, where the rubric now has {listed(criteria, len(criteria))}. To count them, "
        "declare both versions in the course folder's rubric table and clear `excluded`."
    )
    rows = marks.rows.filter(~outdated | scored)
    return marks.holding(rows.with_columns(excluded=pl.when(outdated).then(pl.lit(reason))))
