"""The true grades of a simulated course, as the answers to score on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ..course.arrays import Floats
from ..course.errors import PeerageError, counted, listed
from ..course.identity import SUBMISSION
from ..course.model import SAME_MARK
from ..course.remedies import Option
from ..course.tables import Remarks
from ..sheets.choices import Choices
from ..sheets.tables import Source, read_table
from ..simulation import TRUTH
from .splits import AnswerKey

FILE = f"{TRUTH}.csv"


def with_truth(key: AnswerKey, truth: "Source | None", required: bool, remarks: Remarks) -> AnswerKey:
    """The key with the true grades, or else as it was, with a remark on why.

    Unless it is `required`, a file passes for a simulation's only if it has the staff's checks among its grades.
    """
    if truth is None:
        if required:
            raise PeerageError(f"There are no true grades to score on. They are in a simulated course's {FILE}.")
        return key
    checks = key.course.items.check_points
    try:
        known = replace(key, truth=_per_item(key, truth))
    except PeerageError as error:
        if required:
            raise
        remarks.say(f"{FILE} is not used, since it is not the truth of a simulated course. {error}")
        return key
    differing = int((np.abs(known.answers - checks)[known.scorable] > SAME_MARK).sum())
    if differing and isinstance(truth, Path) and not required:
        remarks.say(
            f"{FILE} is not used, since it differs from {counted(differing, 'staff grade')}. "
            f"If it is this course's truth, switch on {Option('truth')}."
        )
        return key
    return known


def _per_item(key: AnswerKey, truth: "Source") -> Floats:
    table = read_table("released", truth, Choices(), Remarks())  # which has the same columns
    table.refuse(table.rows.filter(pl.struct(SUBMISSION).is_duplicated()), "the work is listed twice.", "submission")
    work = key.course.names_of().join(table.rows, on=SUBMISSION, how="left", maintain_order="left")
    lacking = work.filter(key.graded_by_method).filter(pl.col("grade").is_null())
    if lacking.height:
        names = listed((f"{name} in {assignment}" for assignment, name in lacking[SUBMISSION].rows()), len(lacking), 3)
        raise PeerageError(f"There is no true grade for {names}.")
    return work["grade"].to_numpy()
