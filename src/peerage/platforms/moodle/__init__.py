"""Moodle Workshop, from a backup file or from the site's web service."""

from pathlib import Path
from urllib.parse import urlsplit

from ...course.tables import Remarks, Table

PAGE = "/mod/workshop/view.php"
_ARCHIVES = (".mbz", ".mbz.gz", ".zip", ".tgz", ".tar.gz")  # some browsers rename the download


def recognises(path: Path, head: list[list[str]]) -> bool:
    return path.name.lower().endswith(_ARCHIVES)


def read(path: Path, remarks: Remarks) -> dict[str, Table]:
    from .backup import read_backup

    return read_backup(path, remarks)


def recognises_url(url: str) -> bool:
    """Whether this is the address of a workshop, as the browser shows it."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and parts.path.endswith(PAGE)


def fetch(url: str, remarks: Remarks) -> dict[str, Table]:
    """The tables of the workshop at `url`, fetched with the token in the environment's MOODLE_TOKEN."""
    from .service import fetch_report

    return fetch_report(url, remarks)
