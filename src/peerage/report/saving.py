"""Put pages on disk, and take away those that are out of date."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

from ..course.errors import PeerageError

REPORT = "report.html"
_OURS = b'<meta name="generator" content="Peerage">'


def write_page(html: str, file: IO[bytes]) -> None:
    file.write(html.encode(errors="replace"))  # a file's name may not be valid text


def remove_pages(paths: Iterable[Path]) -> None:
    """Remove those of these files that Peerage wrote."""
    for path in filter(Path.is_file, paths):
        try:
            with path.open("rb") as file:
                start = file.read(200)
            if _OURS in start:
                path.unlink()
        except OSError as error:
            raise PeerageError(f"{path} is now out of date, and cannot be removed ({error.strerror}).") from error
