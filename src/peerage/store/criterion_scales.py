"""Turn the scales that the user gives for criteria into a rubric."""

import polars as pl

from ..course.errors import PeerageError, listed
from ..course.remedies import EVERY_CRITERION, Option
from ..course.scales import checked_scale
from ..course.tables import Table, Tables
from ..sheets.choices import Choices
from ..sheets.columns import match_criteria

_OPTION = Option("criterion_scales")
_FILE = "the criteria's scales"  # a rubric of this name was made here, when the tables were first read


def rubric_from(choices: Choices, tables: Tables) -> Table:
    """A row for each criterion that the reviews use."""
    if "rubric" in tables and tables["rubric"].rows.height and tables["rubric"].file != _FILE:
        raise PeerageError(f"{tables['rubric'].file} gives the criteria's scales already. Leave out {_OPTION}.")
    reviews = tables["reviews"]
    used = reviews.rows.select("assignment", "criterion").drop_nulls("criterion").unique(maintain_order=True)
    if used.is_empty():
        raise PeerageError(f"The reviews in {reviews.file} have one score each. Give its range with {Option('scale')}.")
    given = {name: checked_scale(scale) for name, scale in choices.criterion_scales.items()}
    named = pl.Series([*given.keys() - {EVERY_CRITERION}], dtype=pl.String)
    called = match_criteria(reviews.holding(used), named).rows["criterion"]
    criteria = used["criterion"].unique(maintain_order=True)
    if unknown := sorted({*named} - {*called}):
        raise PeerageError(
            f"No criterion is called {listed(unknown, len(unknown))}. {reviews.file} has "
            f"{listed(criteria, len(criteria))}. Correct {_OPTION}."
        )
    scales = [given.get(name) or given.get(EVERY_CRITERION) for name in called]
    if lacking := sorted({name for name, scale in zip(used["criterion"], scales, strict=True) if not scale}):
        raise PeerageError(f"{listed(lacking, len(lacking))} must have a scale too. Give it with {_OPTION}.")
    return Table.of("rubric", used.hstack(pl.DataFrame(scales, ["min", "max"], orient="row")), _FILE)
