"""Make a method from its name and settings. A method's module is imported only when it is asked for."""

from collections.abc import Mapping
from importlib.util import find_spec
from pkgutil import resolve_name

import msgspec

from ..course.errors import PeerageError
from ..registry import DEFAULT, METHODS, is_neural, name_in, plugins, settings_in
from .base import Context, Estimate, History, Method
from .offered import load_plugin, plugin_name

__all__ = ["DEFAULT", "METHODS", "Context", "Estimate", "History", "Method", "create", "installed", "name_of"]

Settings = Mapping[str, object]
_NAMES = {home: name for name, home in METHODS.items()}


def installed() -> list[str]:
    """The names of the methods that this computer has: the built-in ones, and then other packages'."""
    return [*filter(_can_run, METHODS), *plugins()]


def built_in(method: Method) -> str | None:
    """Its name, if it is one of Peerage's own."""
    return _NAMES.get(f"{type(method).__module__}:{type(method).__name__}")


def name_of(method: Method) -> str:
    """The name that a method is asked for by, or else the name of its class."""
    return built_in(method) or plugin_name(type(method)) or type(method).__name__


def create(given: str | Method, settings: Settings | None = None, kept: Settings | None = None) -> Method:
    """The method given as an instance or as NAME:SETTING=VALUE,..., with its settings checked. Values may be text.

    `settings` change an instance's own. After a name they join those in the text, and both override the `kept` ones.
    """
    if isinstance(given, Method):
        return _made(type(given), name_of(given), {**msgspec.structs.asdict(given), **(settings or {})})
    if not isinstance(given, str):
        raise PeerageError(f"A method is a name, or an instance of a subclass of peerage.Method, not {given!r}.")
    name = name_in(given)
    return _made(_class_of(name), name, {**(kept or {}), **joined_settings(given, settings or {}, kept)})


def joined_settings(text: str, settings: Settings, kept: Settings | None = None) -> Settings:
    """The settings after a method's name together with those given apart, which must not contradict them."""
    name, written = name_in(text), settings_in(text)
    for setting in sorted(written.keys() & settings.keys()):
        both = {**(kept or {}), **written, **settings}
        if _made(kind := _class_of(name), name, both) != _made(kind, name, both | {setting: written[setting]}):
            raise PeerageError(
                f"The setting {setting} has two values: {written[setting]} after the name {name}, and "
                f"{settings[setting]} among the settings. Keep one."
            )
    return {**written, **settings}


def _can_run(name: str) -> bool:
    return not is_neural(name) or find_spec("jax") is not None


def _class_of(name: str) -> type[Method]:
    if not _can_run(name):
        raise PeerageError(f"{name} needs JAX, which is not installed and has no build for Intel Macs. Try {DEFAULT}.")
    if name in METHODS:
        return resolve_name(METHODS[name])
    if name not in (offered := plugins()):
        raise PeerageError(f"There is no method called {name!r}. Choose one of: {', '.join([*METHODS, *offered])}.")
    return load_plugin(name, offered[name])


def _made(kind: type[Method], name: str, settings: Settings) -> Method:
    try:
        return msgspec.convert(settings, kind, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(
            field.name if field.default is msgspec.NODEFAULT else f"{field.name}={field.default}"
            for field in msgspec.structs.fields(kind)
        )
        remedy = f"Its settings and their defaults are: {known}." if known else "It has no settings."
        raise PeerageError(f"Bad setting for the method {name}: {str(error).replace('$.', '')}. {remedy}") from None
