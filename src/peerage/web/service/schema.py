"""What is posted to be graded, and what comes back. These types check requests and make the OpenAPI description."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from ...course.tables import COLUMNS, MAY_BE_BLANK, NUMBERS, SWITCHES
from ...methods import DEFAULT, METHODS
from ...platforms.expertiza.request import Numbers
from ...sheets.choices import Choices

TableName = Literal["grades", "graders", "checks", "notes", "weights", "adjustments", "curves", "markers"]
_USUAL_TABLES: tuple[TableName, ...] = ("grades", "graders", "checks", "notes")
_OPEN = ("students", "initial")  # a roster has platforms' ids, and an earlier `graders` table has more columns


class Options(Choices, frozen=True, forbid_unknown_fields=True):
    """The options of `peerage grade`. Those from `layout` to `criterion_scales` say how to read uploads."""

    method: Annotated[
        str, Meta(max_length=300, description="NAME or NAME:SETTING=VALUE,...", examples=list(METHODS))
    ] = DEFAULT
    settings: Annotated[dict[str, Any], Meta(description="The method's settings.")] = field(default_factory=dict)
    scale: Annotated[tuple[float, float], Meta(description="The lowest and highest total of a review.")] | None = None
    staff_scale: Annotated[tuple[float, float], Meta(description="The range of the staff's marks.")] | None = None
    moderate: Annotated[bool, Meta(description="Whether markers' checks move to the average marker's level.")] = False
    count_self: Annotated[bool, Meta(description="Whether self-ratings count.")] = False
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    tables: Annotated[tuple[TableName, ...], Meta(description="The tables to send back.")] = _USUAL_TABLES


def _cell(column: str) -> Any:
    if column in NUMBERS:
        return float
    if column in SWITCHES:
        return bool
    return {"excluded": str | bool, "time": str | float, "helpfulness": str | float}.get(column, str | int)


def _rows(kind: str) -> Any:
    required, optional = COLUMNS[kind]
    fields: list[Any] = [(name, _cell(name) | None if name in MAY_BE_BLANK else _cell(name)) for name in required]
    fields += [(name, _cell(name) | None, None) for name in optional]
    row = msgspec.defstruct(f"{kind.title()}Row", fields, forbid_unknown_fields=kind not in _OPEN, gc=False)
    return list[row]  # type: ignore[valid-type]


if TYPE_CHECKING:
    PostedCourse = Options
else:
    PostedCourse = msgspec.defstruct(
        "Course",
        [(kind, _rows(kind) | None, None) for kind in COLUMNS],
        bases=(Options,),
        namespace={"__doc__": "A course's tables, each a list of rows, and options. It needs reviews or comparisons."},
        kw_only=True,
    )

_File = Annotated[str, Meta(extra_json_schema={"contentMediaType": "application/octet-stream"})]
PostedForm = msgspec.defstruct(
    "Form",
    [
        *((kind, _File, msgspec.UNSET) for kind in COLUMNS),
        ("options", Options, msgspec.UNSET),
    ],
    namespace={"__doc__": "A file for each table. `reviews` may also be a whole workbook or a platform's export."},
    forbid_unknown_fields=True,
)


class Grade(msgspec.Struct):
    """A submission's grade on the staff's scale, with a 90% interval where the method has one."""

    assignment: str
    submission: str
    grade: float | None
    low: float | None
    high: float | None
    source: Literal["staff", "peers", "mixed", "released", "none"]
    reviews: int
    peer_mean: float | None
    estimate: float | None
    hold: Annotated[str, Meta(description="Why this grade should not go out yet, and what settles it.")] | None


class Grader(msgspec.Struct):
    """How one student reviewed in one assignment."""

    assignment: str
    grader: str
    reviews: int
    reputation: float | None
    bias: float | None
    review_grade: float | None
    flags: str | None


class Check(msgspec.Struct):
    """A submission for staff to grade. The most useful comes first."""

    assignment: str
    submission: str
    reason: str


class Note(msgspec.Struct):
    """A row that was not counted as it stood: its index in a JSON table, or its number in a file."""

    file: str
    row: int | None
    reason: str


class GradeReply(msgspec.Struct, omit_defaults=True):
    """The tables that were asked for. Rows have the further columns of the files that `peerage grade` writes."""

    method: str
    settings: dict[str, Any]
    converged: bool
    expected_error: Annotated[float, Meta(description="Of the class's grades, in percent of the scale.")] | None
    messages: Annotated[list[str], Meta(description="What the instructor should be told.")]
    grades: list[Grade] = []
    graders: list[Grader] = []
    checks: list[Check] = []
    notes: list[Note] = []
    weights: list[dict[str, Any]] = []
    adjustments: list[dict[str, Any]] = []
    curves: list[dict[str, Any]] = []
    markers: list[dict[str, Any]] = []


class Reputations(msgspec.Struct, omit_defaults=True):
    """Peerlogic's reply. Hamer's weights and Lauw's reputations are under N, and Lauw's leniencies under N_leniency."""

    Hamer: Numbers
    Lauw: Numbers
    HamerExpert: Numbers = {}
    LauwExpert: Numbers = {}
    not_converged: list[Literal["Hamer", "Lauw"]] = []


class Problem(msgspec.Struct):
    """Why a request was refused: the field or row, and the remedy."""

    detail: str
