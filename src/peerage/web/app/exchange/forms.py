"""What a form sends: text, numbers and files."""

import re
import shutil
from collections.abc import AsyncIterator, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile

from ....course.errors import PeerageError
from ....course.scales import Scale
from ....sheets.limits import COLUMNS
from ....store import write_files


async def _form(request: Request) -> AsyncIterator[FormData]:
    async with request.form(max_files=5, max_fields=3 * COLUMNS) as form:
        yield form


Form = Annotated[FormData, Depends(_form)]


async def _fields(form: Form) -> dict[str, str]:
    return {name: value.strip() for name, value in form.items() if isinstance(value, str)}


async def _uploads(form: Form) -> dict[str, UploadFile]:
    return {name: value for name, value in form.items() if isinstance(value, UploadFile) and value.filename}


Fields = Annotated[dict[str, str], Depends(_fields)]
Uploads = Annotated[dict[str, UploadFile], Depends(_uploads)]


def number(typed: str | None, what: str) -> float | None:
    """A number with a decimal point or comma, or None for a blank."""
    if not typed:
        return None
    if not re.fullmatch(r"-?(\d{1,9}([.,]\d{0,9})?|[.,]\d{1,9})", typed):
        raise PeerageError(f"{what} must be a number, such as 7.5.")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", typed):
        raise PeerageError(f"{typed} could be thousands or decimals. Leave out the comma, or use a point.")
    return float(typed.replace(",", "."))


def scale(fields: Mapping[str, str], prefix: str = "") -> Scale | None:
    low = number(fields.get(f"{prefix}low"), "The lowest score") or 0.0
    high = number(fields.get(f"{prefix}high"), "The highest score")
    if high is None and not low:
        return None
    if high is None or high <= low:
        raise PeerageError("Give a highest score that is above the lowest.")
    return low, high


def share(typed: str | None, what: str) -> float | None:
    """A percentage as a fraction."""
    if (percent := number((typed or "").removesuffix("%").strip(), what)) is None:
        return None
    if not (percent == 0 or 1 < percent <= 100):  # 0.7 or 1 may well be meant as a fraction
        raise PeerageError(f"Give {what} as a percentage up to 100, such as 70.")
    return round(percent / 100, 10)


def keep_uploads(temp: Path, uploads: Mapping[str, UploadFile], fields: Iterable[str]) -> None:
    """Keep each field's file under its own name, which tells its format and may name the assignment."""
    for field in uploads.keys() & fields:
        name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", uploads[field].filename or "")[-1])
        shutil.rmtree(temp / field, ignore_errors=True)
        path = temp / field / (name.encode()[-200:].decode(errors="ignore").strip(". ") or field)
        write_files(path.parent, {path.name: partial(shutil.copyfileobj, uploads[field].file)})


def kept_upload(temp: Path, field: str) -> Path | None:
    return next(temp.glob(f"{field}/*"), None)
