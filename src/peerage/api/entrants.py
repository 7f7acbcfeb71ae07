"""The methods that enter a comparison or a study, each under its label."""

from collections.abc import Iterable, Mapping

import msgspec

from ..course.errors import PeerageError
from ..evaluation.comparison import BASELINES
from ..grading.run import method_for
from ..methods import METHODS, Method, create, installed, name_of
from ..store.config import Config


def entrants_of(
    methods: str | Method | Iterable[str | Method] | Mapping[str, str | Method] | None, config: Config
) -> dict[str, Method]:
    if methods is None:
        methods = [name for name in METHODS if installed(name)]
    if isinstance(methods, str | Method | type):
        methods = [methods]
    labelled = methods.items() if isinstance(methods, Mapping) else ((None, each) for each in methods)
    entrants: dict[str, Method] = dict(BASELINES)
    for label, given in labelled:
        method = _from_text(given, config) if isinstance(given, str) else create(given)
        label = label or (given.strip() if isinstance(given, str) else _label(method))
        if entrants.setdefault(label, method) != method:
            raise PeerageError(f"Two methods are called {label}. Pass a dict to give each a name of its own.")
    return entrants


def _from_text(text: str, config: Config) -> Method:
    """Read NAME or NAME:SETTING=VALUE,... The course's own method starts from the settings that the course keeps."""
    name, _, pairs = (part.strip() for part in text.partition(":"))
    name = name.lower()
    settings = {}
    for pair in filter(None, pairs.split(",")):
        setting, equals, value = pair.partition("=")
        if not equals:
            raise PeerageError(f"Give a method's settings as in hamer:variant=sqrt,iterations=50, not {text!r}.")
        settings[setting.strip().replace("-", "_")] = value.strip()
    return method_for(config, BASELINES.get(name, name), settings)


def _label(method: Method) -> str:
    """The name, and the settings that are not at their defaults."""
    defaults = {field.name: field.default for field in msgspec.structs.fields(method)}
    changed = [f"{name}={value}" for name, value in msgspec.structs.asdict(method).items() if value != defaults[name]]
    return name_of(method) + (":" + ",".join(changed) if changed else "")
