"""Saved networks: a NumPy `.npz` of plain arrays and a JSON header. Loading one runs no code."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile, ZipFile

import jax
import numpy as np

from ...course.errors import PeerageError
from ...store import write_files

FORMAT = 1
_MOST_BYTES = 256 * 2**20
_Tree = TypeVar("_Tree")


def save(path: Path, method: str, tree: Any, details: Mapping[str, object]) -> None:
    header = json.dumps({"format": FORMAT, "method": method, "details": details})
    arrays: dict[str, Any] = {_name(place): np.asarray(leaf) for place, leaf in jax.tree.leaves_with_path(tree)}
    write_files(path.parent, {path.name: lambda file: np.savez(file, header=np.array(header), **arrays)})


def load(path: Path, method: str, blank: Callable[[dict[str, Any]], _Tree]) -> tuple[_Tree, dict[str, Any]]:
    """The saved tree and its details. `blank` makes a tree of the right shapes from those details."""
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"it unpacks to over {_MOST_BYTES // 2**20} MB")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["format"] != FORMAT:
                raise ValueError(f"it is in format {header['format']}, and this Peerage reads format {FORMAT}")
            if header["method"] != method:
                raise ValueError(f"it is for the method {header['method']}")

            def stored(place: Any, leaf: Any) -> np.ndarray:
                array = arrays[_name(place)]
                if array.shape != np.shape(leaf) or not np.isfinite(array).all():
                    raise ValueError(f"its array {_name(place)} is damaged")
                return array.astype(leaf.dtype)

            return jax.tree.map_with_path(stored, blank(header["details"])), header["details"]
    except (OSError, ValueError, KeyError, TypeError, EOFError, MemoryError, BadZipFile) as error:
        raise PeerageError(
            f"{path} cannot be used as a {method} model ({error}). Make one with `peerage train`."
        ) from None


def _name(place: Any) -> str:
    return jax.tree_util.keystr(place, simple=True, separator=".")
