"""The table of checks: the work that staff should mark next, and who is to mark it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
import polars as pl

from ..advice.across_order import with_ordered_work
from ..advice.checks import rank_checks
from ..course.errors import PeerageError, listed
from ..course.identity import SUBMISSION
from ..course.kinds import RANKS
from ..course.model import Course
from ..course.remedies import Option
from ..course.spelling import as_spelled_in
from ..methods import Estimate
from .people import sections


@dataclass(frozen=True)
class CheckPlan:
    """The one assignment to check, if not all, and each marker's sections. A marker with none takes the rest."""

    assignment: str | None = None
    markers: Mapping[str, str | Sequence[str]] = field(default_factory=dict)

    def sections_of(self, marker: str) -> Sequence[str]:
        own = self.markers[marker]
        return [own] if isinstance(own, str) else own

    def verify(self, course: Course) -> None:
        names, known = course.assignments.name, course.roster["section"].drop_nulls().unique().sort().to_list()
        if self.assignment is not None and as_spelled_in(names, self.assignment) not in names:
            raise PeerageError(
                f"There is no assignment {self.assignment} for {Option('check_assignment')}. "
                f"The course has {listed(names, len(names))}."
            )
        for marker in self.markers:
            if unknown := [section for section in self.sections_of(marker) if section not in known]:
                has = f"has {listed(known, len(known))}" if known else "needs a `section` column"
                raise PeerageError(
                    f"Nobody is in section {unknown[0]}, which {Option('markers')} gives to {marker}. "
                    f"The students table {has}."
                )

    def share_out(self, work: Sequence[str | None]) -> list[str | None]:
        """A marker for each piece of work, given by its section. Markers who share sections take turns."""
        spare = tuple(marker for marker in self.markers if not self.sections_of(marker)) or (None,)
        teams = {
            section: tuple(marker for marker in self.markers if section in self.sections_of(marker)) or spare
            for section in set(work)
        }
        turns = {team: cycle(team) for team in teams.values()}
        return [next(turns[teams[section]]) for section in work]


def tabulate_checks(
    course: Course, estimate: Estimate, plan: CheckPlan, bylines: pl.Series | None
) -> tuple[pl.DataFrame, float | None]:
    """The checks in order, and the error that is expected in the class's grades now."""
    wanted = plan.assignment and as_spelled_in(course.assignments.name, plan.assignment)
    chosen = np.array([wanted in (None, name) for name in course.assignments.name])
    among = chosen[course.items.assignment]
    ordered = among & course.items_of(RANKS) & course.items.final & (course.review_count > 0)
    ranked, expected_error = rank_checks(course, estimate, among & ~ordered)
    if ordered.any():
        ranked = with_ordered_work(ranked, course, estimate, ordered)
        ranked = ranked.with_columns(pl.col("error_left").forward_fill().fill_null(pl.lit(expected_error, pl.Float64)))
    table = course.names_of(ranked["item"].to_numpy()).hstack(ranked.drop("item"))
    if course.roster["section"].count():
        table = table.join(sections(course).drop("student"), on=SUBMISSION, how="left", maintain_order="left")
    if plan.markers:
        work = table["section"].to_list() if "section" in table.columns else [None] * table.height
        table = table.with_columns(marker=pl.Series(plan.share_out(work), dtype=pl.String))
    return table if bylines is None else table.with_columns(bylines[ranked["item"]]), expected_error
