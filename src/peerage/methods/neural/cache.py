"""Keep compiled code between runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import jax
from jax.experimental.compilation_cache import compilation_cache
from platformdirs import user_cache_path


@contextmanager
def compilation_cached() -> Iterator[None]:
    """Use JAX's persistent cache in the user's cache folder, and leave JAX's configuration as it was found.

    This does nothing if the user has chosen a cache folder or turned the cache off, or if ours cannot be written.
    """
    config = jax.config.values
    ours = config["jax_enable_compilation_cache"] and config["jax_compilation_cache_dir"] is None
    if not ours or not (folder := _writable_folder()):
        yield
        return
    wanted = {"jax_compilation_cache_dir": str(folder), "jax_persistent_cache_min_compile_time_secs": 0}
    previous = {name: config[name] for name in wanted}
    _configure(wanted)
    try:
        yield
    finally:
        _configure(previous)


def _writable_folder() -> Path | None:
    with suppress(OSError):
        folder = user_cache_path("peerage", appauthor=False) / "jax"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # private, since JAX runs the code that it finds there
        if os.access(folder, os.W_OK):
            return folder
    return None


def _configure(options: dict[str, object]) -> None:
    for name, value in options.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()  # or JAX goes on with the folder that it first saw
