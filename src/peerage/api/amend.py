"""Amend one student's grade."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ..course.identity import STUDENT
from ..gradebook.book import Gradebook
from ..grading.run import grade_loaded, method_for
from ..store import LoadedCourse
from ..store.amendments import with_amendment
from ..store.snapshot import Snapshot
from .release import require_folder


def amend(
    course: str | PathLike[str],
    student: str,
    action: str,
    amount: float | str | None = None,
    *,
    assignment: str | None = None,
    reason: str | None = None,
    method: str | None = None,
    settings: dict[str, object] | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Add a row to the folder's `amendments` table, and return the student's row of `student_grades`.

    `action` is deduct, add, set or excuse, or else remove, which takes back the student's amendments in that
    assignment. `amount` is points on the staff's scale, or text such as "20%". Setting or excusing a grade replaces
    an earlier row that did either. The other arguments are those of `grade`.
    """
    require_folder(course)
    snapshot, loaded = Snapshot.of(Path(course)), LoadedCourse.open(course, **options)
    amended = with_amendment(snapshot, loaded, student, action, amount, assignment, reason)
    result = grade_loaded(amended.loaded, method_for(loaded.config, method, settings))
    snapshot.leading_to(amended.snapshot).commit()
    rows = Gradebook.of(result, {}, amended.whose["assignment"][0], None, True).chosen
    return amended.whose.join(rows, on=STUDENT, how="left")  # a removed amendment may have been all that they had there
