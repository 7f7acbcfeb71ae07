"""The bodies' part of the OpenAPI description. FastAPI never sees them, since the workers parse them."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ...platforms.expertiza.request import Numbers, ReputationOptions
from .schema import GradeReply, PostedCourse, PostedForm, Problem, Reputations

JSON = "application/json"
EXAMPLE = {
    "scale": [0, 10],
    "reviews": [
        {"grader": "ann", "submission": "essay 1", "score": 8},
        {"grader": "bob", "submission": "essay 1", "score": 7},
        {"grader": "ann", "submission": "essay 2", "score": 5},
    ],
    "staff": [{"submission": "essay 2", "score": 6}],
}
_PEERLOGIC_EXAMPLE = {"submission1": {"stu1": 91, "stu2": 85}, "submission2": {"stu1": 70, "stu2": 78}}
SCHEMAS: dict[str, Any] = {}  # the named types that the operations refer to


def _schema(shape: Any) -> dict[str, Any]:
    (schema,), named = msgspec.json.schema_components([shape], ref_template="#/components/schemas/{name}")
    SCHEMAS.update(named)
    return schema


def _operation(bodies: dict[str, Any], reply: dict[str, Any], problems: dict[str, str]) -> dict[str, Any]:
    problem = {JSON: {"schema": _schema(Problem)}}
    responses = {status: {"description": why, "content": problem} for status, why in problems.items()}
    return {
        "requestBody": {"required": True, "content": bodies},
        "responses": {"200": {"content": {JSON: {"schema": reply}}}} | responses,
    }


GRADE = _operation(
    {
        JSON: {"schema": _schema(PostedCourse), "example": EXAMPLE},
        "multipart/form-data": {"schema": _schema(PostedForm), "encoding": {"options": {"contentType": JSON}}},
    },
    _schema(GradeReply),
    {
        "400": "The request is malformed, or the course cannot be graded as it is.",
        "408": "The body took too long to arrive.",
        "413": "The request is too large, or needs too much time or memory.",
        "500": "The work failed.",
        "503": "Too many requests are in hand. See Retry-After.",
    },
)

# No type can say that the scores are under keys such as `submission7`, beside the options.
_SCORES = _schema(Annotated[Numbers, Meta(description="Percentages, by reviewer (stuN).")])
_REQUEST = _schema(ReputationOptions) | {"patternProperties": {"^submission.": _SCORES}, "unevaluatedProperties": False}
_QUIZ_GRADES = _schema(Annotated[Numbers, Meta(description="Quiz-weighted grades, by submission (N).")])
PEERLOGIC = _operation(
    {JSON: {"schema": _REQUEST, "example": _PEERLOGIC_EXAMPLE}},
    {"anyOf": [_schema(Reputations), _QUIZ_GRADES]},
    {"400": "The request is malformed or too large.", "500": "The work failed, or too many requests are in hand."},
)
