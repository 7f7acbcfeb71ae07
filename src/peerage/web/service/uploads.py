"""Save the files of a multipart form."""

import asyncio
import shutil
from collections.abc import AsyncGenerator
from pathlib import Path, PureWindowsPath

from starlette.datastructures import FormData, Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from ...course.errors import PeerageError
from ...course.tables import COLUMNS
from .worker import Posted

OPTIONS = "options"
_FIELDS = (*COLUMNS, OPTIONS)


def save_uploads(posted: Posted, folder: Path) -> tuple[dict[str, Path], bytes]:
    """Each table's file, alone in a folder within `folder`, and the options as JSON."""
    form, files, options = _form(posted), {}, b"{}"
    for field, part in form.multi_items():
        if field not in _FIELDS:
            raise PeerageError(f"`{field[:60]}` is not a field of the form. Use {', '.join(_FIELDS)}.")
        if len(form.getlist(field)) > 1:
            raise PeerageError(f"`{field}` is given twice. Keep one.")
        if field == OPTIONS:
            options = part.encode() if isinstance(part, str) else part.file.read()
        elif isinstance(part, str):
            raise PeerageError(f"`{field}` is text, but must be an uploaded file. Attach it, with a file name.")
        elif part.filename or part.size:  # a browser also sends the inputs that were left empty
            files[field] = _save(part, folder / field)
    if "reviews" not in files:
        raise PeerageError("`reviews` is missing. Attach a table of reviews, a workbook or a platform's export.")
    return files, options


class _Parser(MultiPartParser):
    is_complete = False  # Starlette would pass over a form that is cut short, and so lose rows or tables

    def on_end(self) -> None:
        self.is_complete = True


def _form(posted: Posted) -> FormData:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield posted.body

    headers = Headers({"content-type": posted.content_type})
    parser = _Parser(headers, stream(), max_files=len(_FIELDS), max_fields=len(_FIELDS))
    try:
        form = asyncio.run(parser.parse())
    except (MultiPartException, ValueError) as error:
        raise PeerageError(f"The body is not a valid multipart form: {error}") from None
    if not parser.is_complete:
        raise PeerageError("The multipart form ends before its closing boundary. Send the whole of it.")
    return form


def _save(upload: UploadFile, folder: Path) -> Path:
    """Keep the last part of the file's name, since it gives the format and can name the assignment."""
    folder.mkdir()
    try:
        path = folder / (PureWindowsPath(upload.filename or "").name or folder.name)
        with upload.file, path.open("xb") as file:
            shutil.copyfileobj(upload.file, file)
    except (OSError, ValueError):
        raise PeerageError(f"`{folder.name}` cannot be saved under its file name. Give it a plain one.") from None
    return path
