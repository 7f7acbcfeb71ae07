"""The registry of grading methods. A method's module is imported only when it is asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name

import msgspec

from ..course.errors import PeerageError
from .base import Context, Estimate, History, Method

__all__ = ["DEFAULT", "METHODS", "Context", "Estimate", "History", "Method", "create"]

DEFAULT = "auto"
METHODS = {
    "auto": "peerage.methods.auto:Auto",
    "mean": "peerage.methods.mean:Mean",
    "median": "peerage.methods.median:Median",
    "hamer": "peerage.methods.hamer:Hamer",
    "lauw": "peerage.methods.lauw:Lauw",
    "resan": "peerage.methods.neural.resan:Resan",
}


def create(name: str, settings: Mapping[str, object] | None = None) -> Method:
    """The method called `name`, with its settings checked. Values may be text, as on the command line."""
    if name not in METHODS:
        raise PeerageError(f"There is no method called {name!r}. Choose one of: {', '.join(METHODS)}.")
    method: type[Method] = resolve_name(METHODS[name])
    try:
        return msgspec.convert(dict(settings or {}), method, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(f"{field.name}={field.default}" for field in msgspec.structs.fields(method))
        remedy = f"Its settings and their defaults are: {known}." if known else "It has no settings."
        raise PeerageError(f"Bad setting for the method {name}: {str(error).replace('$.', '')}. {remedy}") from None
