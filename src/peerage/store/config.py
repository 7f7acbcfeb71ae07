"""`peerage.toml`: how a course folder is to be read and graded."""

import tomllib
from collections.abc import Mapping, MutableMapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from ..course.errors import PeerageError
from ..sheets.choices import Choices
from .journal import locked, recover
from .writing import holding, write_files

FILE = "peerage.toml"
FORMAT = 1


class Config(Choices, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    method: str | None = None
    settings: dict[str, object] = msgspec.field(default_factory=dict)
    count_self: bool = False
    moderate: bool = False
    seed: int = 0

    def overridden(self, **changes: object) -> "Config":
        """With the changes that are not None. Those to a table, such as `columns`, add to it."""
        document = msgspec.structs.asdict(self)
        for name, value in changes.items():
            if value is not None:
                document[name] = {**document.get(name, {}), **value} if isinstance(value, Mapping) else value
        try:
            return msgspec.convert(document, Config, strict=False)
        except msgspec.ValidationError as error:
            raise PeerageError(f"An option is not understood: {_explained(error)}. Correct it.") from None


def read_config(folder: Path) -> Config:
    recover(folder)
    path = folder / FILE
    if not path.is_file():
        return Config()
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
        if isinstance(version := document.get("format"), int) and version > FORMAT:
            raise ValueError(f"it is in format {version}, from a newer Peerage, and this one reads format {FORMAT}")
        if isinstance(columns := document.get("columns"), dict):  # TOML reads staff.score as a table within it
            for kind in [name for name, value in columns.items() if isinstance(value, dict)]:
                columns |= {f"{kind}.{role}": header for role, header in columns.pop(kind).items()}
        return msgspec.convert(document, Config)
    except (ValueError, OSError, RecursionError, msgspec.ValidationError) as error:
        raise PeerageError(f"{FILE}: {_explained(error)}. Correct the file or upgrade Peerage.") from None


def update_config(folder: str | PathLike[str], **changes: Any) -> None:
    """Store choices in a folder's `peerage.toml`, keeping its other entries and its comments. None removes one."""
    with locked(Path(folder)):
        write_files(folder, {FILE: holding(_updated(Path(folder, FILE), changes).encode())})


def _updated(path: Path, changes: Mapping[str, Any]) -> str:
    import tomlkit

    read_config(path.parent).overridden(**changes)
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.is_file() else f"format = {FORMAT}\n")
    for name, value in changes.items():
        if value is None:
            document.pop(name, None)
        elif isinstance(value, Mapping):
            entries: MutableMapping[str, Any] = document.setdefault(name, tomlkit.table())
            for entry, item in value.items():
                table, _, last = entry.partition(".")
                if name == "columns" and isinstance(entries.get(table), Mapping):
                    entries[table][last] = item
                else:
                    entries[entry] = item
        else:
            document[name] = value
    return tomlkit.dumps(document)


def _explained(error: Exception) -> str:
    """The error, with the values that are allowed where it is about one of a few."""
    for each in msgspec.structs.fields(Choices):
        if str(error).endswith(f"`$.{each.name}`") and get_origin(allowed := get_args(each.type)[0]) is Literal:
            return f"{each.name} must be one of {', '.join(get_args(allowed))}"
    return str(error)
