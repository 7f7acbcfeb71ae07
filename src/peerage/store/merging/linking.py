"""Link an export of teammates' ratings to the team assignment whose grades it adjusts."""

from dataclasses import dataclass

import polars as pl

from ...course.build import build_course
from ...course.errors import PeerageError, listed
from ...course.kinds import CONTRIBUTION, kinds_of
from ...course.remedies import Option
from ...course.spelling import as_spelled_in
from ...course.tables import Remarks, Table, Tables
from ...course.teamwork import DEFAULT_RULE, NOTHING, WEBPA
from .tables import with_cells


@dataclass(frozen=True)
class Link:
    """What the instructor said of it. Whatever is None stays as the course has it."""

    applies_to: str | None = None
    weight: float | None = None
    rule: str | None = None

    def __post_init__(self) -> None:
        if self.weight is not None and not 0 <= self.weight <= 1:
            raise PeerageError(
                f"{Option('contribution_weight')} must be from 0 to 1, such as 0.5, not {self.weight:g}."
            )
        if self.rule is not None and self.rule.lower() not in (WEBPA, DEFAULT_RULE):
            raise PeerageError(f"{Option('contribution_rule')} takes {WEBPA} or {DEFAULT_RULE}, not {self.rule}.")

    def __bool__(self) -> bool:
        return self != Link()


def linked(old: Tables, new: Tables, merged: Tables, link: Link, remarks: Remarks) -> dict[str, Table]:
    """The `merged` course with the link. Without one, ratings apply to the work of the same teams."""
    declared = merged["assignments"].rows
    is_ratings = kinds_of(declared["kind"], Remarks()) == CONTRIBUTION
    ratings, others = declared.filter(is_ratings), declared.filter(~is_ratings)["assignment"]
    ours = ratings.join(new["assignments"].rows, on="assignment", how="semi")["assignment"]
    if link and ours.is_empty():
        raise PeerageError(
            "Only ratings of teammates can adjust another assignment. If that is what these are, give them the `kind` "
            "contribution in the assignments table."
        )
    if link.weight is not None:
        merged = with_cells(merged, ours, contribution_weight=link.weight)
    if link.rule is not None:
        merged = with_cells(merged, ours, contribution_rule=WEBPA if link.rule.lower() == WEBPA else None)
    if link.applies_to is not None:
        return with_cells(merged, ours, applies_to=_named(others, link.applies_to))
    if ratings["applies_to"].has_nulls() and len(others):
        arriving = [name for name in ours if name not in old["reviews"].rows["assignment"]]
        for name, work in _of_the_same_teams(merged, arriving, remarks).items():
            merged = with_cells(merged, [name], applies_to=work)
    return dict(merged)


def _named(others: pl.Series, wanted: str) -> str:
    if (name := as_spelled_in(others, wanted.strip())) in others:
        return name
    if name.lower() == NOTHING:
        return NOTHING
    has = f"It has {listed(others, len(others), 10)}." if len(others) else "Import the teams' work first."
    raise PeerageError(f"The course has no work called {wanted} for {Option('applies_to')}. {has}")


def _of_the_same_teams(merged: Tables, arriving: list[str], remarks: Remarks) -> dict[str, str]:
    """The links that are beyond doubt. Ratings that are `arriving` must have one, and for the rest a hold asks."""
    try:
        teamwork = build_course(merged).teamwork
    except PeerageError:
        return {}  # the import's own check names the cause
    sure = dict(teamwork.open_links.filter(pl.all_horizontal(pl.all().is_unique())).iter_rows())
    for name, same in teamwork.links.select("assignment", "may_apply_to").iter_rows():
        if name in sure:
            remarks.say(
                f"{name} has the same teams as {sure[name]}, so its factors will adjust those grades. "
                f"To undo that, import {name} again with {Option('applies_to', NOTHING)}."
            )
        elif same and name in arriving:
            raise PeerageError(
                f"The teams that rated each other in {name} may be those of {listed(same, len(same), 10)}. Say whose "
                f"grades to adjust with {Option('applies_to')}, or give {Option('applies_to', NOTHING)} for the "
                "factors alone."
            )
    return sure
