"""What each column holds, as a bounded sample shows it."""

import re
from collections import Counter
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import eq

import numpy as np
import polars as pl

from ..choices import Choices
from ..layouts import LIST_MARKS
from ..numbers import LABELLED, LARGEST, MADE_A_DATE, NO_SCORE, SCORE
from ..sheet import Sheet
from ..vocabulary import NO_TEAMMATE, senses
from ..words import RATING_WORDS, plain_word

_SAMPLE_CELLS, _MOST_ROWS, _FEWEST_ROWS = 100_000, 1000, 5
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ t,].*)?|\d\d?:\d\d(:\d\d)?( [ap]m)?")
_STRAY_WORDS, _STRAY_LENGTH = 3, 12  # such as `absent`, among scores
_NAME_WORDS = 4  # on average; longer answers are prose
_LEVELS = 7  # the most on a scale in words
_USUAL_TOP = 10
_YES_OR_NO = {"yes", "no", "true", "false"}
_SMALLEST_ID = 1000
_COUNTER_ROWS, _SMALL_COUNT = 6, 20  # a shorter run is a counter only if it starts above a small count
_DETAIL = 0.8  # the share of repeats in which a typed detail, such as a name beside an address, is the same
_is_written_score, _is_blank = re.compile(f"{SCORE}|{MADE_A_DATE}").match, re.compile(NO_SCORE).match
_is_no_teammate = re.compile(NO_TEAMMATE).fullmatch
_is_list_of_numbers = re.compile(r"(?!\d+(,\d{3})+$)\d+( ?[,;>] ?\d+){2,}").fullmatch


class Content(Enum):
    EMPTY = auto()
    SCORES = auto()  # or any other numbers
    DATES = auto()
    NAMES = auto()  # or any other short text
    PROSE = auto()
    LISTS = auto()  # of the same things, in different orders


@lru_cache(maxsize=2**14)
def _plain(cell: str) -> str | None:
    text = plain_word(cell).strip("'").replace("\u2212", "-")
    return None if _is_blank(text) or text in ("anonymous", "nan") or _is_no_teammate(text) else text


@lru_cache(maxsize=2**14)
def is_score(cell: str) -> bool:
    text = _plain(cell)
    return text is not None and (text in RATING_WORDS or (bool(_is_written_score(text)) and not _DATE.fullmatch(text)))


@lru_cache(maxsize=2**14)
def number_in(cell: str | None) -> float | None:
    found = re.match(SCORE, cell or "")
    with suppress(ValueError):  # such as one with marks between its thousands
        if found and abs(number := float(found["value"].replace(",", "."))) < LARGEST:
            return number
    return None


@dataclass(eq=False)
class Profile:
    header: str
    cells: list[str | None]  # in the sheet's first rows, in lower case
    values: Counter[str]  # its first values, wherever they stand
    senses: frozenset[str]
    words: Set[str]  # the answers whose worth the user has given
    _followed: dict["Profile", bool] = field(default_factory=dict, repr=False)

    def means(self, *wanted: str) -> bool:
        return not self.senses.isdisjoint(wanted)

    @cached_property
    def content(self) -> Content:
        values, total = self.values, self.values.total()
        if not total:
            return Content.EMPTY
        if self._lists_numbers():
            return Content.LISTS
        if self._holds_scores():
            return Content.SCORES
        if 2 * sum(count for value, count in values.items() if _DATE.fullmatch(value)) > total:
            return Content.DATES
        between = f" ?[{LIST_MARKS if self.means('rank') else LIST_MARKS[0]}] ?"  # names and remarks have commas too
        items = Counter(item for value in values.elements() for item in re.split(between, value.strip(";")))
        if items.total() >= 2 * total and 2 * len(items) <= items.total():
            return Content.LISTS
        words = sum(len(value.split()) * count for value, count in values.items())
        return Content.PROSE if words > _NAME_WORDS * total else Content.NAMES

    def _lists_numbers(self) -> bool:
        """Such as `14,3,27`, which is no number in any country."""
        return 2 * sum(map(bool, map(_is_list_of_numbers, self.values))) > len(self.values)

    def _holds_scores(self) -> bool:
        """Mostly, or apart from a few short words. A scale gives each number one label, where remarks have many."""
        values = self.values
        scores = {value for value in values if value in self.words or is_score(value)}
        labelled = [found.groups() for value in values.keys() - scores if (found := re.match(LABELLED, value))]
        if 1 < len(labelled) == len({label for label, _ in labelled}) == len({number for _, number in labelled}):
            scores |= {value for value in values if re.match(LABELLED, value)}
        others = values.keys() - scores
        few = len(others) <= _STRAY_WORDS and all(len(value) <= _STRAY_LENGTH for value in others)
        is_worded = scores <= RATING_WORDS and len(scores) < len(others)
        listed = [found[1] for value in scores if (found := re.match(r"(\d+) ?[.)] ?[^\W\d_]", value))]
        mostly = 2 * sum(map(values.__getitem__, scores)) >= values.total()
        return bool(scores) and (mostly or (few and not is_worded)) and len(listed) == len(set(listed))

    @cached_property
    def numbers(self) -> list[float | None]:
        return list(map(number_in, self.cells))

    @cached_property
    def array(self) -> np.ndarray:
        return np.array(self.numbers, float)

    @cached_property
    def has_numbers(self) -> bool:
        return any(map(str.isdigit, "".join(self.values)))

    @cached_property
    def is_serial(self) -> bool:
        """Whether its numbers count the rows, or are as large as ids are."""
        if not self.values or not all(value.isdecimal() and len(value) < _SMALL_COUNT for value in self.values):
            return False
        numbers = list(map(int, self.values))
        distinct, steps = len(numbers) == self.values.total(), [after - before for before, after in pairwise(numbers)]
        is_long = len(numbers) >= _COUNTER_ROWS or (len(numbers) > 2 and numbers[0] > _SMALL_COUNT)
        counts = distinct and is_long and min(steps) > 0 and steps.count(1) >= _DETAIL * len(steps)
        return counts or min(numbers) >= _SMALLEST_ID

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.values) and self.values.keys() <= _YES_OR_NO

    @property
    def may_hold_ids(self) -> bool:
        return (self.content == Content.NAMES and not self.is_remark and not self.is_yes_or_no) or (
            self.is_serial and min(map(int, self.values)) >= _SMALLEST_ID
        )

    @property
    def is_small(self) -> bool:
        """Whether it holds only numbers that a criterion's scale would have."""
        return bool(self.values) and all(each.isdecimal() and float(each) <= _USUAL_TOP for each in self.values)

    @property
    def has_levels(self) -> bool:
        """Whether a few answers come again and again, as on a scale in words."""
        return self.content in (Content.NAMES, Content.PROSE) and len(self.values) <= min(
            _LEVELS, self.values.total() - 1
        )

    @property
    def is_remark(self) -> bool:
        """`Comments` is one whatever it holds, but `Feedback given` may be a criterion."""
        if self.content == Content.SCORES:
            return self.means("comment") and not self.means("also a criterion")
        return self.means("comment", "free text")

    def share_in(self, known: Set[str]) -> float:
        return len(self.values.keys() & known) / max(len(self.values), 1)

    def names_others_in(self, other: "Profile") -> bool:
        """Whether it has the other column's people, but as a rule in other rows."""
        return self.share_in(other.values.keys()) > 1 / 2 and 2 * sum(map(eq, self.cells, other.cells)) <= len(
            self.cells
        )

    def describes(self, other: "Profile") -> bool:
        """Whether it follows a column that has repeats to show that, and is filled in about as often."""
        total = other.values.total()
        return len(other.values) < _DETAIL * total <= self.values.total() and self.follows(other)

    def follows(self, other: "Profile") -> bool:
        """Whether it is a detail of the other column: the same, or nearly always, wherever that one is the same."""
        if other not in self._followed:  # each reading asks it again
            filled = [pair for pair in zip(other.cells, self.cells, strict=True) if None not in pair]
            self._followed[other] = len(filled) - len(set(filled)) >= _DETAIL * (len(filled) - len(dict(filled)))
        return self._followed[other]


def profiles_of(sheet: Sheet, headers: Iterable[str], choices: Choices) -> dict[str, Profile]:
    rows = min(max(_SAMPLE_CELLS // max(sheet.cells.width, 1), _FEWEST_ROWS), _MOST_ROWS)
    words = frozenset(plain_word(word) for entry in choices.words for word in (entry, entry.rpartition(":")[2]))
    columns, profiles = dict(zip(sheet.cells.columns, sheet.cells.get_columns(), strict=True)), {}
    for header in headers:
        cells = _texts(columns[header].slice(0, rows))
        values = Counter(filter(None, cells))
        if not values and columns[header].count():
            values = Counter(filter(None, _texts(columns[header].drop_nulls().slice(0, rows))))
        profiles[header] = Profile(header, cells, values, senses(header), words)
    return profiles


def _texts(column: pl.Series) -> list[str | None]:
    return [None if cell is None else _plain(str(cell).removesuffix(".0")) for cell in column.to_list()]
