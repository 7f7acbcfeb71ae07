"""What was handed to Import: a file or a site's tables, the files that go with it, and those that wait their turn."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData, UploadFile

from ....course.tables import Remarks, Tables, kind_named
from ....platforms import fetch
from ....sheets.files import title_of
from ....store import LoadedCourse
from ....store.memory import Memory
from ....store.merging.forms import Export
from ....store.merging.listings import with_listings_recalled
from ....store.merging.opening import of_file, of_site
from ..exchange.forms import keep_uploads, kept_upload

BESIDE = ("staff", "authors")  # tables that may come with the reviews, in files of their own
_ALONE = ("students", "authors")  # and those that may come without reviews
_NEXT = "next"  # the use of a file that is to be imported after this one


@dataclass(frozen=True)
class Fetched:
    name: str
    tables: Tables = field(repr=False)
    remarks: Remarks = field(repr=False)

    @classmethod
    def at(cls, address: str, token: str, sign_in: tuple[str, str]) -> "Fetched":
        tables = fetch(address, remarks := Remarks(), lambda _: sign_in, token=token)
        return cls(", ".join(tables["assignments"].rows["assignment"]), tables, remarks)


@dataclass(frozen=True)
class Delivery:
    """A file is never replaced, so its path stands for its content."""

    export: Path | Fetched
    table: str = "reviews"  # what the export is said to hold
    others: Mapping[Path, str] = field(default_factory=dict)  # each with its use

    @classmethod
    def of(cls, earlier: "Delivery | None", form: FormData, new_folder: Callable[[], Path]) -> "Delivery | None":
        """The form's files, with those of an `earlier` preview that it does not detach."""
        files = {name: [_kept(each, new_folder()) for each in _uploads(form, name)] for name in ("export", *BESIDE)}
        if not earlier:
            return cls._first_of(files["export"], str(form.get("table")))
        uses = {path: str(form.get(f"use.{at}", use)) for at, (path, use) in enumerate(earlier.others.items())}
        uses |= {path: kind for kind in BESIDE for path in files[kind]}
        latest = {use: path for path, use in uses.items()}
        others = {path: use if latest[use] == path else _NEXT for path, use in uses.items() if use in (*BESIDE, _NEXT)}
        return cls(earlier.export, earlier.table, others)

    @classmethod
    def _first_of(cls, paths: list[Path], table: str = "") -> "Delivery | None":
        """Of several files, one that is named like a table of staff grades or authors goes with the first other."""
        named = {kind: path for path in paths if (kind := kind_named(path.stem)) in BESIDE and table not in _ALONE}
        if not (rest := [path for path in paths if path not in named.values()]):
            rest, named = paths, {}
        others = {path: kind for kind, path in named.items() if kind} | dict.fromkeys(rest[1:], _NEXT)
        return cls(rest[0], table if table in _ALONE else "reviews", others) if rest else None

    @property
    def name(self) -> str:
        return self.export.name

    @property
    def title(self) -> str:
        return title_of(self.export) if isinstance(self.export, Path) else self.name

    @property
    def beside(self) -> dict[str, Any]:
        return {use: path for path, use in self.others.items() if use in BESIDE}

    @property
    def following(self) -> "Delivery | None":
        return self._first_of([path for path, use in self.others.items() if use == _NEXT])

    def loaded(self, options: Mapping[str, Any]) -> LoadedCourse:
        """Its files, as yet unread."""
        files = {self.table: self.export} if isinstance(self.export, Path) else {}
        return LoadedCourse.open(files, **options, **self.beside)

    def opened(self, memory: Memory, assignment: str | None, options: Mapping[str, Any]) -> Export:
        if isinstance(self.export, Fetched):
            return of_site(self.export.tables, replace(self.loaded(options), remarks=deepcopy(self.export.remarks)))
        if self.table in _ALONE:
            return Export(with_listings_recalled(self.loaded(options), memory))
        return of_file(self.export, memory, assignment, {**options, **self.beside})


def _uploads(form: FormData, name: str) -> list[UploadFile]:
    return [each for each in form.getlist(name) if isinstance(each, UploadFile) and each.filename]


def _kept(upload: UploadFile, folder: Path) -> Path:
    keep_uploads(folder, {"file": upload}, ["file"])
    path = kept_upload(folder, "file")
    assert path
    return path
