"""Open edX's ORA data report: a row for each response, to every open response problem of a course."""

from pathlib import Path

from ...course.tables import Remarks, Table
from ..headers import header_index

MARKERS = ("Assessment Details", "Assessment Scores")


def recognises(path: Path, head: list[list[str]]) -> bool:
    found = [header_index(head, [title]) for title in (*MARKERS, "Anonymized Student ID")]
    return any(found.count(index) > 1 for index in found if index is not None)


def read(path: Path, remarks: Remarks) -> dict[str, Table]:
    from .report import read_report

    return read_report(path, remarks)
