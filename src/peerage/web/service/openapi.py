"""The OpenAPI description of the bodies, which FastAPI never sees since the workers parse them."""

from typing import Any

import msgspec

from ... import methods
from ...course.tables import COLUMNS
from .schema import Graded, Options, PostedCourse, Problem

Json = dict[str, Any]

(_COURSE, _OPTIONS, _GRADED, _PROBLEM), SCHEMAS = msgspec.json.schema_components(
    [PostedCourse, Options, Graded, Problem], ref_template="#/components/schemas/{name}"
)
for _name in ("Course", "Options"):
    SCHEMAS[_name]["properties"]["method"]["enum"] = list(methods.METHODS)


def _json(schema: Json, **more: object) -> Json:
    return {"application/json": {"schema": schema, **more}}


def _keyed(values: Json, description: str) -> Json:
    return {"type": "object", "additionalProperties": values, "description": description}


def _operation(request: Json, reply: Json, problems: dict[int, str]) -> Json:
    responses = {str(status): {"description": why, "content": _json(_PROBLEM)} for status, why in problems.items()}
    return {
        "requestBody": {"required": True, "content": request},
        "responses": {"200": {"content": _json(reply)}} | responses,
    }


_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
_FORM = {
    "schema": {
        "type": "object",
        "description": "A file for each table. `reviews` may also be a whole workbook or a platform's export.",
        "properties": dict.fromkeys(COLUMNS, _FILE) | {"options": _OPTIONS},
        "required": ["reviews"],
        "additionalProperties": False,
    },
    "encoding": {"options": {"contentType": "application/json"}},
}
EXAMPLE = {
    "scale": [0, 10],
    "reviews": [
        {"grader": "ann", "submission": "essay 1", "score": 8},
        {"grader": "bob", "submission": "essay 1", "score": 7},
        {"grader": "ann", "submission": "essay 2", "score": 5},
    ],
    "staff": [{"submission": "essay 2", "score": 6}],
}
GRADE = _operation(
    _json(_COURSE, example=EXAMPLE) | {"multipart/form-data": _FORM},
    _GRADED,
    {
        400: "The request is malformed, or the course cannot be graded as it is.",
        408: "The body took too long to arrive.",
        413: "The request is too large, or needs too much time or memory.",
        500: "The work failed.",
        503: "Too many requests are in hand. See Retry-After.",
    },
)

_NUMBER = {"type": ["number", "null"]}
_SCORES = _keyed(_NUMBER, "Percentages, by reviewer (stuN).")
_REQUEST = {
    "type": "object",
    "properties": {
        "initial_hamer_reputation": _keyed(_NUMBER, "Starting weights, by reviewer."),
        "initial_lauw_leniency": _keyed(_NUMBER, "Starting leniencies, by reviewer."),
        "initial_lauw_reputation": _keyed(_NUMBER, "1 - leniency, for reviewers with no starting leniency."),
        "expert_grades": _keyed(_NUMBER, "Percentages, by submission (submissionN)."),
        "quiz_scores": _keyed(_SCORES, "By submission. With these the reply holds grades instead."),
    },
    "patternProperties": {"^submission.": _SCORES},
    "additionalProperties": False,
}
_HAMER = _keyed(_NUMBER, "Weights, by reviewer (N).")
_LAUW = _keyed(_NUMBER, "Reputations under N, and leniencies under N_leniency.")
_REPUTATIONS = {
    "type": "object",
    "properties": {"Hamer": _HAMER, "Lauw": _LAUW, "HamerExpert": _HAMER, "LauwExpert": _LAUW}
    | {"not_converged": {"type": "array", "items": {"enum": ["Hamer", "Lauw"]}}},
    "required": ["Hamer", "Lauw"],
}
PEERLOGIC = _operation(
    _json(_REQUEST, example={"submission1": {"stu1": 91, "stu2": 85}, "submission2": {"stu1": 70, "stu2": 78}}),
    {"anyOf": [_REPUTATIONS, _keyed(_NUMBER, "Quiz-weighted grades, by submission (N).")]},
    {400: "The request is malformed or too large.", 500: "The work failed, or too many requests are in hand."},
)
