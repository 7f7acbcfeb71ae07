"""`peerage.toml`: how a course folder is to be read and graded."""

import tomllib
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from ..course.errors import PeerageError
from ..sheets.choices import Choices
from .folder import bears_format_1
from .journal import recover

FILE = "peerage.toml"
SEEDS = 2**32
FORMAT = 2
FORMAT_LINE = f"format = {FORMAT}  # of this folder, which an older Peerage would misread\n"


class Config(Choices, frozen=True, forbid_unknown_fields=True):
    format: int | None = None
    method: str | None = None
    settings: dict[str, object] = msgspec.field(default_factory=dict)
    count_self: bool = False
    moderate: bool = False
    send_staff_comments: bool | None = None
    seed: int = 0

    @property
    def is_about_grading(self) -> bool:
        return any((self.method, self.settings, self.count_self, self.moderate, self.seed))

    def sends_staff_comments(self, folder: Path | None) -> bool:
        """Whether the staff table's `comment` is for students. In format 1 it was a column of the staff's own."""
        if self.send_staff_comments is not None:
            return self.send_staff_comments
        return self.format > 1 if self.format else not (folder and bears_format_1(folder))

    def overridden(self, **changes: object) -> "Config":
        """With the changes that are not None. Those to a table, such as `columns`, add to it."""
        document = msgspec.structs.asdict(self)
        if (seed := changes.get("seed")) is not None:
            changes["seed"] = checked_seed(seed)
        for name, value in changes.items():
            if value is not None:
                document[name] = {**document.get(name, {}), **value} if isinstance(value, Mapping) else value
        try:
            return msgspec.convert(document, Config, strict=False)
        except msgspec.ValidationError as error:
            raise PeerageError(f"An option is not understood: {_explained(error)}. Correct it.") from None


def checked_seed(seed: object) -> int:
    if not (isinstance(seed, Integral) and 0 <= int(seed) < SEEDS):
        raise PeerageError(f"The seed must be a whole number from 0 to {SEEDS - 1}, not {seed!r}.")
    return int(seed)


def only_choices(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Refuse any keyword that does not say how to read a spreadsheet."""
    if unknown := sorted(options.keys() - {*Choices.__struct_fields__}):
        raise PeerageError(f"An option is not understood: there is no `{unknown[0]}` here. Correct it.")
    return options


def read_config(folder: Path) -> Config:
    recover(folder)
    try:
        return parsed((folder / FILE).read_bytes() if (folder / FILE).is_file() else None)
    except OSError as error:
        raise PeerageError(f"Cannot read {folder / FILE} ({error.strerror or error}).") from None


def parsed(content: bytes | None) -> Config:
    try:
        document = tomllib.loads((content or b"").decode("utf-8-sig"))
        if isinstance(version := document.get("format"), int) and version > FORMAT:
            raise ValueError(f"it is in format {version}, from a newer Peerage, and this one reads up to {FORMAT}")
        if isinstance(columns := document.get("columns"), dict):  # TOML reads staff.score as a table within it
            for kind in [name for name, value in columns.items() if isinstance(value, dict)]:
                columns |= {f"{kind}.{role}": header for role, header in columns.pop(kind).items()}
        checked_seed(document.get("seed", 0))
        return msgspec.convert(document, Config)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise PeerageError(f"{FILE}: {_explained(error)}. Correct the file or upgrade Peerage.") from None


def without_choices(content: bytes | None) -> bytes | None:
    """A `peerage.toml` without its choices of how to read spreadsheets, if it has any. Its comments stay."""
    import tomlkit

    document = tomlkit.parse((content or b"").decode("utf-8-sig"))
    choices = [name for name in Choices.__struct_fields__ if document.get(name)]
    for name in choices:
        del document[name]
    return tomlkit.dumps(document).encode() if choices else None


def with_values(content: bytes | None, values: Mapping[str, str | int]) -> bytes:
    """A `peerage.toml` with these values. Its comments stay, but a method's settings go with the method."""
    import tomlkit

    document = tomlkit.parse((content or b"").decode("utf-8-sig"))
    settings = document.get("settings", {})
    for name in list(settings) if "method" in values else ():
        del settings[name]
    for name, value in values.items():
        document[name] = value
    return tomlkit.dumps(document).encode()


def _explained(error: Exception) -> str:
    """The error, with the values that are allowed where it is about one of a few."""
    for each in msgspec.structs.fields(Choices):
        if str(error).endswith(f"`$.{each.name}`") and get_origin(allowed := get_args(each.type)[0]) is Literal:
            return f"{each.name} must be one of {', '.join(get_args(allowed))}"
    return str(error)
