"""Grade a posted course. The only paths that reach `grade` are those of uploads saved here."""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import msgspec
import polars as pl
from msgspec import inspect

from ... import methods
from ...api.grade import grade
from ...course.errors import PeerageError
from ...course.tables import COLUMNS, NUMBERS
from ...grading.result import Result
from ...registry import METHODS, is_neural, name_in
from ...sheets.sheet import Sheet
from ...store import Source
from .schema import GradeReply, Options, PostedCourse
from .uploads import FORM, save_uploads
from .worker import Posted, TooSlow

MOST = {"iterations": 100_000, "sweeps": 10_000, "epochs": 10_000, "search": 20}
_PLAIN = (inspect.BoolType, inspect.IntType, inspect.FloatType, inspect.LiteralType, inspect.NoneType)
_Decoded = TypeVar("_Decoded", bound=Options)


def answer(posted: Posted) -> bytes:
    is_form = posted.content_type.lower().startswith(FORM)
    result, options = (_from_files if is_form else _from_json)(posted)
    tables = {name: msgspec.Raw(getattr(result, name).write_json()) for name in options.tables}
    error = None if result.expected_error is None else float(result.expected_error)
    messages = [str(message) for message in result.messages]  # msgspec takes no subclass of `str`
    reply = GradeReply(result.method, dict(result.settings), bool(result.converged), error, messages)
    return msgspec.json.encode(msgspec.structs.replace(reply, **tables))


def _from_files(posted: Posted) -> tuple[Result, Options]:
    with TemporaryDirectory() as folder:
        files, written = save_uploads(posted, Path(folder))
        options = _decoded(written, Options, "options")
        try:
            return _grade(files, options, posted.may_be_slow), options
        except PeerageError as error:
            raise PeerageError(str(error).replace(folder + os.sep, "")) from None


def _from_json(posted: Posted) -> tuple[Result, Options]:
    course = _decoded(posted.body, PostedCourse, "")
    sheets = {kind: _as_sheet(kind, rows) for kind in COLUMNS if (rows := getattr(course, kind))}
    if sheets.keys().isdisjoint({"reviews", "comparisons"}):
        raise PeerageError("`reviews` is empty. It needs a row for each score, unless there are `comparisons`.")
    return _grade(sheets, course, posted.may_be_slow), course


def _as_sheet(kind: str, rows: list[msgspec.Struct]) -> Sheet:
    """The required columns, and the optional ones that some row fills. Rows are numbered by their indexes."""
    columns = []
    for name in rows[0].__struct_fields__:
        cells = [getattr(row, name) for row in rows]
        if name in COLUMNS[kind][0] or cells.count(None) < len(cells):
            text = (cell if cell is None else str(cell) for cell in cells)
            columns.append(pl.Series(name, cells, pl.Float64) if name in NUMBERS else pl.Series(name, text, pl.String))
    return Sheet.of(pl.DataFrame(columns), kind, first_row=0)


def _decoded(text: bytes, shape: type[_Decoded], field: str) -> _Decoded:
    place = f"`{field}`" if field else "The body"
    try:
        return msgspec.json.decode(text.removeprefix(codecs.BOM_UTF8), type=shape)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        place = f"`{(field + path).lstrip('.')}" if path else place
        raise PeerageError(f"{place}: {problem[:300]}. The fields are described in /openapi.json.") from None
    except RecursionError:
        raise PeerageError(f"{place} is nested too deeply. A course has at most three levels.") from None
    except ValueError as error:
        raise PeerageError(f"{place} is not valid JSON in UTF-8 ({error}). Correct it there.") from None


def _grade(tables: Mapping[str, Source], options: Options, may_be_slow: bool) -> Result:
    if (name := name_in(options.method)) not in METHODS:  # no limits are known for another package's method
        raise PeerageError(f"There is no method called {name!r} here. Choose one of: {', '.join(METHODS)}.")
    if is_neural(name) and not may_be_slow:
        raise TooSlow
    _check_settings(methods.create(options.method, options.settings))
    keywords = {name: getattr(options, name) for name in Options.__struct_fields__ if name != "tables"}
    return grade(tables, **keywords)


def _check_settings(method: methods.Method) -> None:
    """Allow numbers, switches and fixed choices. Any other kind of setting, present or future, might name a file."""
    for field in msgspec.structs.fields(method):
        if getattr(method, field.name) == field.default:
            continue
        allowed = inspect.type_info(field.type)
        if not all(isinstance(each, _PLAIN) for each in getattr(allowed, "types", [allowed])):
            raise PeerageError(f"`settings.{field.name}` could name a file on the server. Leave it out.")
        if field.name in MOST and (getattr(method, field.name) or 0) > MOST[field.name]:
            raise PeerageError(
                f"`settings.{field.name}` is over this service's limit of {MOST[field.name]:,}. Lower it."
            )
