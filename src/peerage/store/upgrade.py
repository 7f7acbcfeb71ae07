"""Mark a course folder with this release's format, so that an earlier release refuses it instead of misreading it."""

from pathlib import Path

from ..course.errors import PeerageError
from . import config
from .loaded import LoadedCourse

_KEPT_PRIVATE = "send_staff_comments = false  # the first ones were written when students could not see them\n"


def upgraded(folder: Path, content: bytes | None) -> bytes:
    """The `peerage.toml` that says in today's format what this one says about the folder. All else in it stays."""
    stated = config.parsed(content)
    if content and stated.format == config.FORMAT:
        return content
    is_private = stated.send_staff_comments is None and not stated.sends_staff_comments(folder)
    added = _KEPT_PRIVATE if is_private and _may_have_staff_comments(folder) else ""
    if stated.format is None:
        return f"{config.FORMAT_LINE}{added}{(content or b'').decode('utf-8-sig')}".encode()
    return added.encode() + config.with_values(content, {"format": config.FORMAT})


def _may_have_staff_comments(folder: Path) -> bool:
    try:
        return LoadedCourse.open(folder).has_staff_comments
    except PeerageError:  # it is read only with options that it does not keep
        return True
