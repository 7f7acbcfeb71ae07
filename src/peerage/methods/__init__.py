"""The registry of grading methods. A method's module is imported only when it is asked for."""

from collections.abc import Mapping
from importlib.util import find_spec
from pkgutil import resolve_name

import msgspec

from ..course.errors import PeerageError
from .base import Context, Estimate, History, Method

__all__ = ["DEFAULT", "METHODS", "Context", "Estimate", "History", "Method", "create", "installed", "name_of"]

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


def installed(name: str) -> bool:
    """Whether this computer can run a method in the registry."""
    return ".neural." not in METHODS[name] or find_spec("jax") is not None


def name_of(method: str | Method) -> str:
    """A method's name in the registry, or else the name of its class."""
    if isinstance(method, str):
        return method.lower()
    home = f"{type(method).__module__}:{type(method).__name__}"
    return next((name for name, known in METHODS.items() if known == home), type(method).__name__)


def create(given: str | Method, settings: Mapping[str, object] | None = None) -> Method:
    """The named or given method, with these settings checked. Values may be text, as on the command line."""
    name = name_of(given)
    if isinstance(given, Method):
        method, settings = type(given), {**msgspec.structs.asdict(given), **(settings or {})}
    elif not isinstance(given, str):
        raise PeerageError(f"A method is a name, or an instance of a subclass of peerage.Method, not {given!r}.")
    elif name not in METHODS:
        raise PeerageError(f"There is no method called {name!r}. Choose one of: {', '.join(METHODS)}.")
    elif not installed(name):
        raise PeerageError(f"{name} needs JAX, which is not installed and has no build for Intel Macs. Try {DEFAULT}.")
    else:
        method = resolve_name(METHODS[name])
    try:
        return msgspec.convert(dict(settings or {}), method, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(f"{field.name}={field.default}" for field in msgspec.structs.fields(method))
        remedy = f"Its settings and their defaults are: {known}." if known else "It has no settings."
        raise PeerageError(f"Bad setting for the method {name}: {str(error).replace('$.', '')}. {remedy}") from None
