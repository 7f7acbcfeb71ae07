"""How a table's columns were understood."""

from collections.abc import Mapping
from dataclasses import dataclass

from .errors import PeerageError, listed

_WITH_OWN_COLUMNS = ("initial", "authors", "assignments")  # Peerage itself writes further columns in these
_LAYOUTS = {
    "criteria": "one column per criterion",
    "grader-rows": "a row per grader and a column per submission",
    "submission-rows": "a row per submission and a column per grader",
    "blocks": "several reviews in a row",
    "name-last": "the work named at the end of each header",
    "name-first": "the work named at the start of each header",
    "file-name": "the work named by the file",
}


@dataclass(frozen=True)
class Reading:
    table: str  # reviews, staff, ...
    file: str
    header_row: int
    headers: tuple[str, ...]  # all of the file's, as the `columns` option names them
    layout: str | None
    columns: Mapping[str, tuple[str, ...]]  # the headers that play each role

    @property
    def unused(self) -> list[str]:
        used = {header for headers in self.columns.values() for header in headers}
        return [header for header in self.headers if header not in used and not header.lstrip("#").isdigit()]

    @property
    def is_plain(self) -> bool:
        """Whether the file is laid out and named as the manual has it, so that nothing had to be understood."""
        named = all([role] == [header.casefold() for header in headers] for role, headers in self.columns.items())
        return named and self.layout == "long" and (not self.unused or self.table in _WITH_OWN_COLUMNS)

    @property
    def choices(self) -> dict[str, object]:
        """The options of `grade` that read the file this way again."""
        if self.table != "reviews":
            return {"columns": {f"{self.table}.{role}": list(headers) for role, headers in self.columns.items()}}
        return {"layout": self.layout, "columns": {role: list(headers) for role, headers in self.columns.items()}}

    def __str__(self) -> str:
        parts = [f"{role} = {_quoted(list(headers))}" for role, headers in self.columns.items()]
        parts += [f"not used: {_quoted(self.unused)}"] * bool(self.unused)
        layout = f" with {_LAYOUTS[self.layout]}" if self.layout in _LAYOUTS else ""
        return f"Read {self.file}{layout}: {'; '.join(parts)}."


class UnclearColumns(PeerageError):
    """The user must say how to read a table. `reading` holds its headers and what is clear so far."""

    def __init__(self, message: str, reading: Reading | None = None) -> None:
        super().__init__(message)
        self.reading = reading


def _quoted(headers: list[str]) -> str:
    return listed((f'"{header[:60]}"' for header in headers), len(headers), 8)
