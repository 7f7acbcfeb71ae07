"""The methods that other packages offer through entry points."""

import sys
from typing import TYPE_CHECKING

from ..course.errors import PeerageError
from ..registry import plugins
from .base import Method

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def load_plugin(name: str, entries: "list[EntryPoint]") -> type[Method]:
    """The class that is offered under this name."""
    packages = " and ".join(sorted(entry.dist.name for entry in entries if entry.dist))
    if len(entries) > 1:
        raise PeerageError(f"The packages {packages} each offer a method called {name}. Uninstall all but one.")
    problem, remedy = f"The method {name} of the package {packages}", "Mend or reinstall that package."
    try:
        kind = entries[0].load()
    except (Exception, SystemExit) as error:
        raise PeerageError(f"{problem} could not be loaded: {error!r}. {remedy}") from error
    if not (isinstance(kind, type) and issubclass(kind, Method)):
        raise PeerageError(f"{problem} is {entries[0].value}, which is not a subclass of peerage.Method. {remedy}")
    return kind


def plugin_name(kind: type[Method]) -> str | None:
    """The name under which this class is offered. Only modules that are already imported can hold it."""
    for name, (entry, *_) in plugins().items():
        module, _, attribute = entry.value.partition(":")
        if getattr(sys.modules.get(module.strip()), attribute.strip(), None) is kind:
            return name
    return None
