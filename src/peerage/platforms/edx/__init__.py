"""Open edX's ORA data report: a row for each response, to every open response problem of a course."""

from ..headers import header_index

MARKERS = ("Assessment Details", "Assessment Scores")


def is_report(head: list[list[str]]) -> bool:
    found = [header_index(head, [title]) for title in (*MARKERS, "Anonymized Student ID")]
    return any(found.count(index) > 1 for index in found if index is not None)
