"""The request that Expertiza sends to Peerlogic's reputation service: one flat JSON object."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from ...course.errors import PeerageError
from ...course.remedies import Option
from ...course.tables import Remarks, Table
from ..rows import Rows, as_tables

Numbers = dict[str, float | None]
_SUBMISSION = "submission"


class ReputationOptions(Struct, frozen=True, kw_only=True):
    """What a request may hold beside its scores. A null counts as not given."""

    initial_hamer_reputation: Annotated[Numbers, Meta(description="Starting weights, by reviewer.")] = {}
    initial_lauw_leniency: Annotated[Numbers, Meta(description="Starting leniencies, by reviewer.")] = {}
    initial_lauw_reputation: Annotated[Numbers, Meta(description="1 - leniency, where none is given.")] = {}
    expert_grades: Annotated[Numbers, Meta(description="Percentages, by submission (submissionN).")] = {}
    quiz_scores: Annotated[dict[str, Numbers], Meta(description="By submission. The reply then holds grades.")] = {}


class Request(ReputationOptions, frozen=True):
    """Ids keep their prefixes (`submission7`, `stu3`), and every mapping is sorted by them."""

    scores: dict[str, Numbers]  # by submission, then reviewer; None is a review not done


_OPTIONS = ReputationOptions.__struct_fields__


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
        if key == "quiz_scores":
            quiz = {name: _given(taken, f"{key}.{name}") for name, taken in _members(value, key)}
        elif key in _OPTIONS:
            numbers[key] = _given(value, key, negative=key == "initial_lauw_leniency")
        elif key.startswith(_SUBMISSION) and key != _SUBMISSION:
            scores[key] = _numbers(value, key)
        else:
            known = ", ".join(_OPTIONS)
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


def _numbers(value: object, place: str, negative: bool = False) -> Numbers:
    numbers: Numbers = {}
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


def read(path: Path, remarks: Remarks) -> dict[str, Table]:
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
    if unused := [name for name in _OPTIONS if name != "expert_grades" and getattr(request, name)]:
        remarks.say(
            f"Not used in grading: {', '.join(unused)}. To start from earlier reputations, give them with "
            f"{Option('initial')}."
        )
    return _tables(request, path, remarks)


def _tables(request: Request, path: Path, remarks: Remarks) -> dict[str, Table]:
    """The reviews and expert grades, as percentages. Rows are numbered from 1 in the order of their ids."""
    reviews = Rows("reviews", path.name, "row submission grader score")
    unreviewed = (name for name, scores in request.scores.items() if not scores)
    for submission, scores in request.scores.items():
        for reviewer, score in scores.items():
            reviews.add(len(reviews) + 1, submission, reviewer, score)
    staff = Rows("staff", f"expert_grades in {path.name}", "row submission score")
    # A blank staff row keeps work with no reviews on the list.
    for submission, grade in (dict.fromkeys(unreviewed) | request.expert_grades).items():
        staff.add(len(staff) + 1, submission, grade)
    assignments = Rows("assignments", "assignments", "assignment min max")
    assignments.add(path.stem, 0, 100)
    return as_tables(remarks, reviews, staff, assignments)
