"""The methods that enter a comparison or a study, each under its label."""

from collections.abc import Iterable, Mapping

import msgspec
import numpy as np

from ..course.errors import PeerageError
from ..course.model import Course
from ..evaluation.comparison import BASELINES
from ..grading.run import method_for
from ..methods import DEFAULT, METHODS, Context, Estimate, Method, create, installed, name_of
from ..registry import name_in, settings_in
from ..store.config import FILE, Config

Methods = str | Method | Iterable[str | Method] | Mapping[str, str | Method]


class _Unusable(Method, frozen=True):
    """Stands for another package's method that could not be made, so that it is skipped like any that cannot run."""

    reason: str

    def fit(self, course: Course, context: Context) -> Estimate:
        raise PeerageError(self.reason)


def entrants_of(methods: Methods | None, config: Config) -> dict[str, Method]:
    """The baselines and these methods, or else every installed one."""
    if methods is None:
        methods = {name: name if name in METHODS else _if_usable(name, config) for name in installed()}
    return labelled(methods, config, BASELINES)


def labelled(methods: Methods, config: Config, others: Mapping[str, Method] | None = None) -> dict[str, Method]:
    """The `others`, and then each method under its key, its text, or its name and changed settings."""
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    entrants = dict(others or {})
    for key, given in methods.items() if isinstance(methods, Mapping) else ((None, each) for each in methods):
        method = _from_text(given, config) if isinstance(given, str) else create(given)
        label = str(key) if key is not None else given.strip() if isinstance(given, str) else _label(method)
        if (namesake := entrants.setdefault(label, method)) is not method and namesake != method:
            raise PeerageError(f"Two methods are called {label}. Pass a dict to give each a name of its own.")
    return entrants


def stored_settings(entrants: Mapping[str, Method], config: Config) -> list[str]:
    """Say where a bare name stands for the course's own settings, since in another course it may not."""
    name = name_in(config.method or DEFAULT)
    if name not in entrants or entrants[name] != _if_usable(name, config):
        return []
    label = _label(entrants[name])
    return [f"{name} stands for {label} here, with the settings in {FILE}."] if label.startswith(f"{name}:") else []


def _if_usable(name: str, config: Config) -> Method:
    try:
        return method_for(config, name)
    except PeerageError as error:
        return _Unusable(str(error))


def _from_text(text: str, config: Config) -> Method:
    if (name := name_in(text)) in BASELINES:
        return create(BASELINES[name], settings_in(text))
    return method_for(config, text) if name else create(text)  # which refuses it


def _label(method: Method) -> str:
    """The name, and the settings that are not at their defaults."""
    changed = []
    for field in msgspec.structs.fields(method):
        default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        if not np.array_equal(value := getattr(method, field.name), default):  # a setting may be an array
            changed.append(f"{field.name}={getattr(value, '__name__', value)}")
    return name_of(method) + (":" + ",".join(changed) if changed else "")
