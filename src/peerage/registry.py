"""The names of the methods, and how settings are written after one. It imports no method, so help stays quick."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .course.errors import PeerageError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

DEFAULT = "auto"
METHODS = {
    "auto": "peerage.methods.auto:Auto",
    "mean": "peerage.methods.classic.mean:Mean",
    "median": "peerage.methods.classic.median:Median",
    "hamer": "peerage.methods.classic.hamer:Hamer",
    "lauw": "peerage.methods.classic.lauw:Lauw",
    "peerrank": "peerage.methods.classic.peerrank:PeerRank",
    "pg1": "peerage.methods.classic.pg1:PG1",
    "vancouver": "peerage.methods.classic.vancouver:Vancouver",
    "rankwithta": "peerage.methods.classic.rankwithta:RankWithTA",
    "gcn-soan": "peerage.methods.neural.gcn_soan:GcnSoan",
    "resan": "peerage.methods.neural.resan:Resan",
    "resan-pretrained": "peerage.methods.neural.pretrained.method:Pretrained",
}
GROUP = "peerage.methods"  # of entry points
_BEFORE_A_SETTING = re.compile(r",(?=\s*[\w-]+\s*=)")  # any other comma is part of a value, as in a path


def is_neural(name: str) -> bool:
    return ".neural." in METHODS.get(name, "")


def plugins() -> "dict[str, list[EntryPoint]]":
    """What installed packages offer under each name that is not built in. None of them is imported."""
    from importlib.metadata import entry_points

    offered: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        offered.setdefault(entry.name.lower(), []).append(entry)
    return {name: offered[name] for name in sorted(offered.keys() - METHODS)}


def name_in(text: str) -> str:
    """The NAME of NAME or NAME:SETTING=VALUE,..."""
    return text.partition(":")[0].strip().lower()


def settings_in(text: str) -> dict[str, str]:
    """The settings of NAME:SETTING=VALUE,..."""
    written = text.partition(":")[2].strip(", ")
    pairs = [pair.partition("=") for pair in _BEFORE_A_SETTING.split(written) if pair]
    if not all(equals for _, equals, _ in pairs):
        raise PeerageError(f"Give a method's settings as in hamer:variant=sqrt,iterations=50, not {text!r}.")
    return settings_from((setting.strip(), value.strip()) for setting, _, value in pairs)


def settings_from(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Settings as they were typed, in which a hyphen may stand for an underscore."""
    settings: dict[str, str] = {}
    for setting, value in pairs:
        if (earlier := settings.setdefault(setting.replace("-", "_"), value)) != value:
            raise PeerageError(f"The setting {setting} has two values: {earlier} and {value}. Keep one.")
    return settings
