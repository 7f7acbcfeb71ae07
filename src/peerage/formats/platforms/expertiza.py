"""Expertiza's details export, and the JSON that it sends to its reputation service."""

from pathlib import Path

from ...course.tables import Remarks, Table
from .headers import folded, header_index

MARKERS = ("Team ID / Author ID", "Reviewee (Team / Student Name)", "Answer / Comment ID")
TITLE = "Assignment Name:"


def recognises(path: Path, head: list[list[str]]) -> bool:
    first_row = folded("".join(head[0])) if head else ""
    titled = folded(TITLE) in first_row and folded("Assignment Instructor:") in first_row
    return path.suffix.lower() == ".json" or titled or header_index(head, MARKERS) is not None


def read(path: Path, remarks: Remarks) -> dict[str, Table]:
    if path.suffix.lower() == ".json":
        from .expertiza_json import read_request

        return read_request(path, remarks)
    from .expertiza_details import read_details

    return read_details(path, remarks)
