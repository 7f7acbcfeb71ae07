"""The reader's question as a part of the preview's form, and its answer as that form's ordinary fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from ....course.reading import Candidate
from ....course.remedies import Message
from ....sheets.roles import at_places

SHAPE = ("layout", "sheet", "kind")  # choices that change what the reviews' columns are
LACKING = "lacking"  # the field with the roles that no column plays
_PICKED = ("dates", "decimal")
_OF_COLUMNS = ("role.reviews.", "was.reviews.", "corrected.reviews.")
_TO_FILL_IN = "N"  # a word's worth in a remedy, where none is usual


@dataclass(frozen=True)
class Offer:
    """One reading, with the controls for all that it needs."""

    candidate: Candidate
    value: str  # the fields that select it, as a query string
    words: dict[str, str]  # each with its usual worth, or a blank
    picks: dict[str, list[str]]  # the possible values of each other choice that is missing
    problems: list[Message]  # what no control here mends

    @classmethod
    def of(cls, candidate: Candidate) -> "Offer":
        options = [*candidate.options, *(option for each in candidate.missing for option in each.options)]
        pairs = (option.value.rpartition("=") for option in options if option.name == "words")
        words = {word: "" if worth == _TO_FILL_IN else worth for word, _, worth in pairs}
        picks = {name: values for name in _PICKED if (values := [each.value for each in options if each.name == name])}
        asked = {"words", *_PICKED}
        problems = [each for each in candidate.missing if not asked & {option.name for option in each.options}]
        return cls(candidate, urlencode({"number": candidate.number} | _selecting(candidate)), words, picks, problems)


def _selecting(candidate: Candidate) -> dict[str, str]:
    headers = candidate.reading.headers
    fields: dict[str, str] = {}
    places = {header: at for at, header in enumerate(headers, 1)}
    for name, value in candidate.options:
        if name in SHAPE:
            fields |= {name: value, f"was.{name}": value}
        elif name == "columns":
            role, _, given = value.partition("=")
            if not given:
                fields[LACKING] = f"{fields.get(LACKING, '')} {role}".strip()
            for header in [given] if given in places else at_places(given, headers):
                fields |= {f"role.reviews.{places[header]}": role, f"corrected.reviews.{places[header]}": ""}
    return fields


def with_answer(fields: Mapping[str, str]) -> dict[str, str]:
    """A reading that was picked takes the place of any columns that were chosen before."""
    answer = dict(parse_qsl(fields.get("reading", ""), keep_blank_values=True))
    if not (number := answer.pop("number", None)):
        return dict(fields)
    kept = {name: value for name, value in fields.items() if not (answer and name.startswith((*_OF_COLUMNS, LACKING)))}
    answer |= {name: value for name in _PICKED if (value := fields.get(f"{name}.{number}"))}
    prefix = f"worth.{number}."
    lines = [
        f"{name.removeprefix(prefix)}={worth}" for name, worth in fields.items() if name.startswith(prefix) and worth
    ]
    return kept | answer | {"words": "\n".join(filter(None, [fields.get("words"), *lines]))}
