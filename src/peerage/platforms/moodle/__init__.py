"""Moodle Workshop, from a backup file or from the site's web service."""

from pathlib import Path
from urllib.parse import urlsplit

PAGE = "/mod/workshop/view.php"
_ARCHIVES = (".mbz", ".mbz.gz", ".zip", ".tgz", ".tar.gz")  # some browsers rename the download


def is_backup(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVES)


def is_workshop_url(url: str) -> bool:
    """Whether this is the address of a workshop, as the browser shows it."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and parts.path.endswith(PAGE)
