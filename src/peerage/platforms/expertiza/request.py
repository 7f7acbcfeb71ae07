"""The request that Expertiza sends to Peerlogic's reputation service: one flat JSON object."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...course.errors import PeerageError
from ...course.remedies import Option
from ...course.tables import Remarks, Table
from ..rows import Rows, as_tables

Numbers = dict[str, float]
_SUBMISSION = "submission"
_NUMBER_FIELDS = ("initial_hamer_reputation", "initial_lauw_leniency", "initial_lauw_reputation", "expert_grades")


@dataclass(frozen=True)
class Request:
    """Ids keep their prefixes (`submission7`, `stu3`), and every mapping is sorted by them."""

    scores: dict[str, dict[str, float | None]]  # by submission, then reviewer; None is a review not done
    initial_hamer_reputation: Numbers = field(default_factory=dict)
    initial_lauw_leniency: Numbers = field(default_factory=dict)
    initial_lauw_reputation: Numbers = field(default_factory=dict)
    expert_grades: Numbers = field(default_factory=dict)
    quiz_scores: dict[str, Numbers] = field(default_factory=dict)  # by submission, then reviewer

    def tables(self, remarks: Remarks, file: str = "request") -> dict[str, Table]:
        """The reviews and expert grades, as percentages. Rows are numbered from 1 in the order of their ids."""
        reviews = Rows("reviews", file, "row submission grader score")
        unreviewed = (name for name, scores in self.scores.items() if not scores)
        for submission, scores in self.scores.items():
            for reviewer, score in scores.items():
                reviews.add(len(reviews) + 1, submission, reviewer, score)
        staff = Rows("staff", f"expert_grades in {file}", "row submission score")
        # A blank staff row keeps work with no reviews on the list.
        for submission, grade in (dict.fromkeys(unreviewed) | self.expert_grades).items():
            staff.add(len(staff) + 1, submission, grade)
        assignments = Rows("assignments", "assignments", "assignment min max")
        assignments.add(Path(file).stem, 0, 100)
        return as_tables(remarks, reviews, staff, assignments)


class _Object(list[tuple[str, object]]):
    """A JSON object's members, among which a repeated key still shows."""


def parse_request(data: bytes) -> Request:
    """Check every field, whatever the order of the keys. Bad input raises a `PeerageError` that names the field."""
    try:
        document = json.loads(data, object_pairs_hook=_Object, parse_int=float)
    except RecursionError:
        raise PeerageError("The JSON is nested too deeply. A request has at most three levels.") from None
    except ValueError as error:
        raise PeerageError(f"This is not valid JSON ({error}). Correct it there.") from None
    scores, numbers, quiz = {}, {}, {}
    for key, value in _members(document, "the request"):
        if key in _NUMBER_FIELDS:
            numbers[key] = _given(value, key, negative=key == "initial_lauw_leniency")
        elif key == "quiz_scores":
            quiz = {name: _given(taken, f"{key}.{name}") for name, taken in _members(value, key)}
        elif key.startswith(_SUBMISSION) and key != _SUBMISSION:
            scores[key] = _numbers(value, key)
        else:
            known = ", ".join((*_NUMBER_FIELDS, "quiz_scores"))
            raise PeerageError(f"`{key[:60]}` is not a field of a reputation request. Use submissionN, {known}.")
    if not any(scores.values()):
        raise PeerageError('No `submissionN` field has a review. Add one, such as "submission1": {"stu1": 90}.')
    return Request(scores, quiz_scores=quiz, **numbers)


def _members(value: object, place: str) -> Iterator[tuple[str, object]]:
    if not isinstance(value, _Object):
        raise PeerageError(f'`{place[:120]}` must be a JSON object, such as {{"stu1": 90}}.')
    previous = None
    for key, member in sorted(value, key=lambda pair: pair[0]):
        if not (key.strip() and key.isprintable()):
            raise PeerageError(f"`{place[:120]}` has the key {key[:60]!r}, which is not an id. Correct it.")
        if key == previous:
            raise PeerageError(f"`{place[:120]}` has the key `{key[:60]}` twice. Keep one.")
        yield key, member
        previous = key


def _numbers(value: object, place: str, negative: bool = False) -> dict[str, float | None]:
    numbers: dict[str, float | None] = {}
    for key, number in _members(value, place):
        if number is not None and not (
            isinstance(number, float) and math.isfinite(number) and (negative or number >= 0)
        ):
            needs = "a number" if negative else "a number from 0 up"
            raise PeerageError(f"`{place[:120]}.{key[:60]}` must be {needs}, or null. Correct it.")
        numbers[key] = number
    return numbers


def _given(value: object, place: str, negative: bool = False) -> Numbers:
    return {key: number for key, number in _numbers(value, place, negative).items() if number is not None}


def read_request(path: Path, remarks: Remarks) -> dict[str, Table]:
    try:
        request = parse_request(path.read_bytes())
        percentages = request.scores | {"expert_grades": request.expert_grades}
        for place, numbers in percentages.items():
            if over := [key for key, number in numbers.items() if (number or 0) > 100]:
                raise PeerageError(f"`{place}.{over[0]}` is above 100, but scores are percentages. Correct it.")
    except PeerageError as error:
        raise PeerageError(f"{path.name}: {error}") from None
    except OSError as error:
        raise PeerageError(f"{path.name} cannot be read ({error.strerror}). Check the path.") from None
    unused = [name for name in (*_NUMBER_FIELDS, "quiz_scores") if name != "expert_grades" and getattr(request, name)]
    if unused:
        remarks.say(
            f"Not used in grading: {', '.join(unused)}. To start from earlier reputations, give them with "
            f"{Option('initial')}."
        )
    return request.tables(remarks, path.name)
