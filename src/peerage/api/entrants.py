"""The methods that enter a comparison or a study, each under its label."""

from collections.abc import Iterable, Mapping

import msgspec

from ..course.errors import PeerageError
from ..course.model import Course
from ..evaluation.comparison import BASELINES
from ..grading.run import method_for
from ..methods import METHODS, Context, Estimate, Method, create, installed, name_of
from ..registry import name_in, settings_in
from ..store.config import Config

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
    if isinstance(methods, str | Method | type):
        methods = [methods]
    entrants = dict(others or {})
    for key, given in methods.items() if isinstance(methods, Mapping) else ((None, each) for each in methods):
        method = _from_text(given, config) if isinstance(given, str) else create(given)
        label = str(key) if key is not None else given.strip() if isinstance(given, str) else _label(method)
        if entrants.setdefault(label, method) != method:
            raise PeerageError(f"Two methods are called {label}. Pass a dict to give each a name of its own.")
    return entrants


def _if_usable(name: str, config: Config) -> Method:
    try:
        return method_for(config, name)
    except PeerageError as error:
        return _Unusable(str(error))


def _from_text(text: str, config: Config) -> Method:
    if (name := name_in(text)) in BASELINES:
        return create(BASELINES[name], settings_in(text))
    return method_for(config, text)


def _label(method: Method) -> str:
    """The name, and the settings that are not at their defaults."""
    defaults = {field.name: field.default for field in msgspec.structs.fields(method)}
    changed = [f"{name}={value}" for name, value in msgspec.structs.asdict(method).items() if value != defaults[name]]
    return name_of(method) + (":" + ",".join(changed) if changed else "")
