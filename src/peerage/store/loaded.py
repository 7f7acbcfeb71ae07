"""A course as every command sees it: its files, settings, tables, built course and history, each worked out once."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import polars as pl

from ..course.ballots import with_choices_as_reviews
from ..course.build import build_course
from ..course.errors import PeerageError
from ..course.history import History
from ..course.model import Course
from ..course.remedies import Option
from ..course.resolving import resolved
from ..course.scales import Scale, checked_scale
from ..course.schedule import one_name_each
from ..course.tables import COLUMNS, Remarks, Table, Tables
from ..sheets.choices import FILE_LAYOUTS, KindsStated
from ..sheets.tables import Source
from .config import FILE, Config, read_config
from .folder import forms_in, tables_in
from .sources import holds_no_choices, read_sources

TO_SEND_COMMENTS = (
    f"Move any private ones to a column of another name, and then set `send_staff_comments = true` in {FILE}."
)


@dataclass(frozen=True)
class LoadedCourse:
    sources: Mapping[str, "Source | Table"]  # by kind of table
    config: Config = field(default_factory=Config)
    folder: Path | None = None
    scale: Scale | None = None
    staff_scale: Scale | None = None
    remarks: Remarks = field(default_factory=Remarks)  # those made in reading the `tables`

    @classmethod
    def open(
        cls,
        source: "Source | Mapping[str, Source]",
        *,
        scale: Scale | None = None,
        staff_scale: Scale | None = None,
        **options: Any,
    ) -> Self:
        """`source` is a course folder, a reviews table, or tables by name. Nothing but the settings is read yet.

        An option that names a table takes that table's place, and any other overrides `peerage.toml`.
        """
        replacements = {kind: table for kind in COLUMNS if (table := options.pop(kind, None)) is not None}
        folder = course_folder(source)
        config = (read_config(folder) if folder else Config()).overridden(**options)
        sources: dict[str, Source]
        remarks = Remarks()
        if folder:
            sources = dict(files := tables_in(folder))
            chosen = config.columns_of("comparisons")
            if {"reviews", "comparisons"} <= files.keys() and not chosen and holds_no_choices(files["comparisons"]):
                del sources["comparisons"]
                remarks.say(f"{files['comparisons'].name} is not read, since it has no `grader`, `winner` and `loser`.")
            if (config.layout in FILE_LAYOUTS or not sources) and len(forms_in(folder)) > (
                config.layout not in FILE_LAYOUTS
            ):
                sources.setdefault("reviews", folder)
        else:
            sources = dict(source) if isinstance(source, Mapping) else {"reviews": source}
        if not sources.keys() <= COLUMNS.keys():
            raise PeerageError(f"A course needs `reviews`, and its tables may only be: {', '.join(COLUMNS)}.")
        return cls(sources | replacements, config, folder, checked_scale(scale), checked_scale(staff_scale), remarks)

    @property
    def paths(self) -> list[Path]:
        """The files that it is read from, which nothing may overwrite."""
        paths = [Path(source) for source in self.sources.values() if isinstance(source, str | PathLike)]
        return paths + [form for path in paths if path.is_dir() for form in forms_in(path)]

    @cached_property
    def as_written(self) -> Tables:
        is_course = self.folder and self.sources.get("reviews") is not self.folder
        return read_sources(self.sources, KindsStated.of(self.config) if is_course else self.config, self.remarks)

    @cached_property
    def tables(self) -> Tables:
        """With one id for each student, one name for each assignment, and any comparisons among the reviews."""
        return one_name_each(resolved(with_choices_as_reviews(self.as_written), self.remarks), self.remarks)

    @cached_property
    def course(self) -> Course:
        self.require_reviews()
        tables, config, remarks = self.tables, self.config, deepcopy(self.remarks)
        if self.has_private_comments:
            staff = tables["staff"]
            tables = {**tables, "staff": staff.holding(staff.rows.with_columns(comment=pl.lit(None, pl.String)))}
            remarks.say(f"Students do not see the comments in {staff.file}, which may be private. {TO_SEND_COMMENTS}")
        return build_course(
            tables,
            scale=self.scale,
            staff_scale=self.staff_scale,
            count_self=config.count_self,
            moderate=config.moderate,
            remarks=remarks,
        )

    @property
    def has_staff_comments(self) -> bool:
        return "staff" in self.as_written and self.as_written["staff"].has("comment")

    @property
    def has_private_comments(self) -> bool:
        return not self.config.sends_staff_comments(self.folder) and self.has_staff_comments

    @cached_property
    def history(self) -> History | None:
        return History.of(self.tables["initial"], self.course.people) if "initial" in self.tables else None

    def require_reviews(self) -> None:
        if self.sources.keys().isdisjoint({"reviews", "comparisons"}):
            remedy = "Add reviews.csv, or name the file itself." if self.folder else "A course needs `reviews`."
            if self.folder and len(forms_in(self.folder)) > 1:
                remedy += f" For a file from each grader, use {Option('layout', 'file-rater')}."
            raise PeerageError(f"{self.folder or 'The course'} has no reviews table. {remedy}")

    def holding(self, tables: Tables, remarks: Remarks | None = None) -> Self:
        """The same settings with other tables, which are typed already."""
        return replace(self, sources=tables, remarks=remarks or Remarks())


def course_folder(source: object) -> Path | None:
    return Path(source) if isinstance(source, str | PathLike) and Path(source).is_dir() else None
