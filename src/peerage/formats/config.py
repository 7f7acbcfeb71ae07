"""`peerage.toml`: how a course folder is to be graded."""

import tomllib
from pathlib import Path

import msgspec

from ..course.errors import PeerageError

FILE = "peerage.toml"
FORMAT = 1


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    method: str | None = None
    settings: dict[str, object] = {}
    count_self: bool = False
    seed: int = 0


def read_config(folder: Path) -> Config:
    path = folder / FILE
    if not path.is_file():
        return Config()
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
        if isinstance(version := document.get("format"), int) and version > FORMAT:
            raise ValueError(f"it is in format {version}, from a newer Peerage, and this one reads format {FORMAT}")
        return msgspec.convert(document, Config)
    except (ValueError, OSError, RecursionError, msgspec.ValidationError) as error:
        raise PeerageError(f"{FILE}: {error}. Correct the file or upgrade Peerage.") from None
