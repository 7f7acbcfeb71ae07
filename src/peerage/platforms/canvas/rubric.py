"""What Canvas's API and the scripts built on it have in common: marks on a rubric since edited."""

import polars as pl

from ...course.errors import counted, listed
from ...course.tables import ROW, Remarks, Table

NO_RUBRIC = "The assignment has no rubric, so its peer reviews hold only comments and give no grades."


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
    remarks.say(
        f"The rubric changed. Not counted: {counted(old[ROW].n_unique(), 'assessment')} on the criteria "
        f"{listed(used, len(used))}, where the rubric now has {listed(criteria, len(criteria))}. To count them, "
        "declare both versions in the course folder's rubric table and clear `excluded`."
    )
    rows = marks.rows.filter(~outdated | scored)
    return marks.holding(rows.with_columns(excluded=pl.when(outdated).then(pl.lit(reason))))
