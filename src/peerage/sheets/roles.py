"""Decide which of a sheet's columns plays which role."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NoReturn

import polars as pl

from ..course.errors import listed
from ..course.reading import Reading, UnclearColumns
from ..course.remedies import Option
from ..course.tables import columns_of
from .choices import IGNORE, Choices
from .numbers import holds_scores
from .sheet import Sheet
from .vocabulary import ALSO_CRITERIA, BOOKKEEPING, FORM, HINTS, SUMMARY, SYNONYMS, TEAM, key, says, unnumbered

_QUIZ = "Points - "  # Microsoft Forms adds such a column to each question
_NO_PERSON = ["anonymous", ""]


class Roles:
    """The headers found so far for each role. The user's choice comes first, then the role's name, then synonyms."""

    def __init__(self, kind: str, sheet: Sheet, choices: Choices) -> None:
        self.kind, self.sheet, self.choices = kind, sheet, choices
        self.headers = sheet.cells.columns
        self.is_form = kind == "reviews" and any(says(header, FORM) for header in self.headers)
        self.found: dict[str, list[str]] = {}
        for role, names in choices.columns_of(kind).items():
            self.found[role] = [self._header(name) for name in names]
        self.chosen = set(self.found)
        roles = columns_of(kind)
        for role in roles:
            self._take(role, [header for header in self.free if key(header) == role.replace("_", " ")])
        if "time" not in self.chosen and "time" in self.found:
            self.found["time"][:0] = self.matching("date")
        for role in sorted(roles, key=lambda role: role != "student"):  # beside a student, `Author` is no submission
            if role != "score" and role in SYNONYMS and not (role == "grader" and self.is_form):
                synonyms = self.matching(SYNONYMS[role])
                if role == "time":
                    synonyms = (self.matching(FORM) or synonyms)[:1]
                self._take(role, [header for header in synonyms if not self.is_criterion(header)])

    def _take(self, role: str, headers: list[str]) -> None:
        if headers and role not in self.found:
            self.found[role] = headers

    def _header(self, name: str) -> str:
        wanted = " ".join(name.split())
        if found := [header for header in self.headers if header.casefold() == wanted.casefold()]:
            return wanted if wanted in found else found[0]
        if re.fullmatch(r"#[0-9]{1,9}", wanted) and 0 < int(wanted[1:]) <= len(self.headers):
            return self.headers[int(wanted[1:]) - 1]
        self.stop(
            f"there is no column called {name}. The columns are {self.show(self.headers)}. Correct {Option('columns')}."
        )

    @property
    def free(self) -> list[str]:
        """The named columns that have no role."""
        taken = {header for headers in self.found.values() for header in headers}
        return [header for header in self.headers if header not in taken and not re.fullmatch(r"#\d+", header)]

    def matching(self, pattern: str) -> list[str]:
        return [header for header in self.free if says(header, pattern)]

    def repeats(self, role: str) -> list[str]:
        """The columns of a role that comes again and again, such as `Paper 1 ID` and `Paper 2 ID`."""
        found = self.found.get(role, [])
        if role in self.chosen:
            return found
        pattern = SYNONYMS[role] + f"|{HINTS[role]}" * (role == "submission" and not found)
        alike = {*found, *(header for header in self.free if re.fullmatch(pattern, unnumbered(header)))}
        groups: dict[str, list[str]] = {}
        for header in filter(alike.__contains__, self.headers):
            groups.setdefault(unnumbered(header), []).append(header)
        return max(groups.values(), key=len, default=[])

    def holds_scores(self, header: str) -> bool:
        return holds_scores(self.sheet.cells[header].alias("score"), self.choices)

    def is_criterion(self, header: str) -> bool:
        """Whether a header such as `Presentation` or `Feedback given` stands over scores."""
        return says(header, ALSO_CRITERIA) and self.holds_scores(header)

    @cached_property
    def scored(self) -> set[str]:
        return set(filter(self.holds_scores, self.headers))

    def score_columns(self, ids_in_headers: bool = False) -> list[str]:
        """The columns that the user calls scores, or else those that look like it."""
        if "score" in self.chosen:
            return self.found["score"]
        bookkeeping = f"id|count|{SUMMARY}" if ids_in_headers else BOOKKEEPING
        open_ = {*self.found.get("score", []), *self.free}
        remarks = {header for header in self.matching(SYNONYMS["comment"]) if not self.is_criterion(header)}
        candidates = (header for header in self.headers if header in open_ and header not in remarks)
        candidates = (header for header in candidates if header in self.scored)
        return [each for each in candidates if not says(each, bookkeeping) and not re.match(_QUIZ, each)]

    def values(self, header: str) -> pl.Series:
        return self.sheet.cells[header].alias("id").cast(pl.String, strict=False).str.strip_chars().str.to_lowercase()

    def find_respondent(self) -> None:
        """A form records several things about who filled it in. Prefer the one by which the work is named."""
        if "grader" in self.found:
            return
        work = {name for header in self.found.get("submission", []) for name in self.values(header).unique()}
        titles = "\n".join(self.headers).lower()

        def merit(header: str) -> tuple[bool, bool, bool]:
            names = self.values(header).drop_nulls().unique()
            named = any(name in work or (len(name) > 2 and name in titles) for name in names)
            return named, "mail" in key(header), says(header, SYNONYMS["grader"])

        respondent = rf"{SYNONYMS['grader']}|(?!student$|peer$)({HINTS['grader']})"
        known = [each for each in self.matching(respondent) if not self.values(each).is_in(_NO_PERSON).all()]
        self._take("grader", sorted(known, key=merit, reverse=True)[:1])

    def follow_hint(self, role: str, against: str | None = None) -> None:
        """Accept a header such as `Student`. Beside the role `against`, it must be more than a detail of that."""
        if role in self.found or role not in HINTS:
            return
        hinted = self.matching(TEAM) * (self.kind == "authors" and role == "submission") or self.matching(HINTS[role])
        if against:
            others = [self.values(header).alias("other") for header in self.found.get(against, [])[:1]]
            hinted = [
                header
                for header in hinted
                for other in others
                if pl.DataFrame([other, self.values(header).alias("own")])
                .drop_nulls()
                .unique()["other"]
                .is_duplicated()
                .any()
            ]
        self._take(role, hinted)

    def require(self, role: str, otherwise: str = "") -> None:
        if not self.found.get(role):
            self.stop(
                f"there is no column called {role}. The columns are {self.show(self.headers)}. "
                f"Say which it is with {self.option(role, 'HEADER')}{otherwise}."
            )

    def one(self, role: str) -> str:
        first, *others = self.found[role]
        if others:
            what = "two columns are called" if key(first) == key(others[0]) == role else "several columns may be the"
            self.stop(f"{what} {role}: {self.show([first, *others])}. Choose one with {self.option(role, first)}.")
        return first

    def option(self, role: str, header: str) -> str:
        choice = f"{'' if self.kind == 'reviews' else f'{self.kind}.'}{role}={header}"
        return str(Option("columns", choice))

    @staticmethod
    def show(headers: Iterable[str]) -> str:
        names = [header[:60] for header in headers]
        return listed(names, len(names))

    def reading(self, layout: str | None) -> Reading:
        columns = {role: tuple(headers) for role, headers in self.found.items() if headers and role != IGNORE}
        return Reading(self.kind, self.sheet.file, self.sheet.header_row, tuple(self.headers), layout, columns)

    def stop(self, problem: str) -> NoReturn:
        raise UnclearColumns(f"{self.sheet.file}, row {self.sheet.header_row}: {problem}", self.reading(None))
