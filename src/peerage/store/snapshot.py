"""A course folder's files at one moment. Edits and imports turn one snapshot into another, and write nothing."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ..course.ballots import choices_among
from ..course.fractions import with_points
from ..course.resolving import resolved
from ..course.schedule import name_assignments
from ..course.tables import Remarks, Table, Tables, columns_of, every_table
from ..sheets.files import SUFFIXES
from . import config
from .folder import IMPORT_NOTES, IMPORTS, tables_among, tables_in
from .journal import disk_errors
from .loaded import LoadedCourse
from .transaction import Files, Transaction, read_files

_BESIDE_TABLES = (config.FILE, IMPORT_NOTES, IMPORTS)


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    files: Mapping[str, bytes]  # every one that the grades depend on, or that an import writes
    known: Tables = field(default_factory=dict, compare=False, repr=False)  # the tables that are not read again

    @classmethod
    def of(cls, folder: Path) -> "Snapshot":
        is_course = tables_in(folder) or (
            folder.is_dir() and config.read_config(folder).layout
        )  # or has only downloads
        paths = LoadedCourse.open(folder).paths if is_course else []
        names = [path.name for path in paths if path != folder]
        return cls(folder, {}).with_files(read_files(folder, [*names, *_BESIDE_TABLES]))

    def with_files(self, changes: Files) -> "Snapshot":
        files = {**self.files, **changes}
        return Snapshot(self.folder, {name: content for name, content in files.items() if content is not None})

    def with_staff(self, file: str, content: bytes) -> "Snapshot":
        """Quick, since only this file is read again. It lacks the remarks on the others, so it is not for grading."""
        return replace(self.rereading("staff", self.loaded), files={**self.files, file: content})

    def rereading(self, kind: str, loaded: LoadedCourse) -> "Snapshot":
        """With the other tables taken from the course that is `loaded` from it."""
        return replace(self, known={name: table for name, table in loaded.as_written.items() if name != kind})

    def leading_to(self, later: "Snapshot") -> Transaction:
        """It also rests on no new table having appeared meanwhile in another format."""
        tables = [Path(name) for name in later.names.values()]
        rivals = {path.stem + suffix: None for path in tables for suffix in SUFFIXES if suffix != path.suffix.lower()}
        written = {name: later.files.get(name) for name in (*later.files, *self.files)}
        return Transaction(self.folder, rivals | dict(self.files), written)

    @cached_property
    def version(self) -> str:
        """Differs whenever the files do."""
        digests = sorted((name, hashlib.sha256(content).digest()) for name, content in self.files.items())
        return hashlib.sha256(repr(digests).encode()).hexdigest()[:32]

    @property
    def names(self) -> dict[str, str]:
        """The file that holds each kind of table."""
        return {kind: path.name for kind, path in tables_among(self.folder / name for name in self.files).items()}

    @property
    def forms(self) -> list[str]:
        """The files that hold the reviews, where each holds those of one piece of work."""
        return sorted(self.files.keys() - {*self.names.values(), *_BESIDE_TABLES})

    @property
    def has_reviews(self) -> bool:
        return "reviews" in self.names or "comparisons" in self.names or bool(self.forms)

    @cached_property
    def read(self) -> LoadedCourse:
        """Its tables are sure only `as_written`, since an import may mend what keeps them from fitting together."""
        with self.unpacked() as loaded:
            loaded.as_written  # noqa: B018  # read while the files are there
        vars(loaded)["folder"] = self.folder  # where the record of releases is
        return loaded

    @property
    def loaded(self) -> LoadedCourse:
        self.read.tables  # noqa: B018  # which completes its remarks
        return self.read

    @cached_property
    def tables(self) -> Tables:
        """Every table, with scores in points and each row's assignment filled in."""
        tables, written = self.loaded.tables, self.loaded.as_written
        if "comparisons" in written:  # which stay in a table of their own here, as in the files
            choices = choices_among(tables["reviews"], written["comparisons"].file)
            tables = resolved(written, Remarks()) | {"comparisons": choices}
        return name_assignments(with_points(every_table(tables), None))[0]

    def check(self, reviews: pl.DataFrame) -> None:
        """Raise unless the course can be graded. It has just been given these `reviews`, which need no reading."""
        if reviews.is_empty():  # it has only comparisons
            self.loaded.course  # noqa: B018
            return
        name = self.names["reviews"]
        with self.with_files({name: None}).unpacked() as loaded:
            table = Table.of("reviews", reviews.select(columns_of("reviews")), name)
            replace(loaded, sources={"reviews": table, **loaded.sources}).course  # noqa: B018  # building it is the check

    @contextmanager
    def unpacked(self) -> Iterator[LoadedCourse]:
        """The course in a temporary folder, which no spreadsheet saves over while it is read."""
        with disk_errors(Path("the temporary folder")), TemporaryDirectory(prefix="peerage-") as place:
            for name, content in self.files.items():
                Path(place, name).write_bytes(content)
            loaded = LoadedCourse.open(place)
            yield replace(loaded, sources={**loaded.sources, **self.known})
