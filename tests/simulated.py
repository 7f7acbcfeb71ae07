"""Helpers for tests on simulated courses."""

import polars as pl

from peerage.course.build import build_course
from peerage.course.tables import Table
from peerage.simulation import DEMO

EVERYTHING = DEMO.with_fields(
    students=31,
    team_size=3,
    self_ratings=True,
    criteria=4,
    criterion_categories=2,
    peer_max=5,
    rounds=2,
    calibration=2,
    categories=2,
    specialisation=0.3,
    friendship=0.05,
    rivalry=0.05,
    colluders=0.2,
    ring_access=0.5,
    zero_graders=0.05,
)


def course_of(simulated, **replaced):
    """The validated course, with any of its tables replaced."""
    return build_course({kind: Table.of(kind, rows) for kind, rows in (simulated.tables | replaced).items()})


def errors(simulated):
    """Each score with the work's true `grade` and its `error`, once for each `student` who wrote the work."""
    keys = ["assignment", "submission"]
    reviews = simulated.tables["reviews"].join(simulated.truth, on=keys).join(simulated.tables["authors"], on=keys)
    return reviews.with_columns(error=pl.col("score") - pl.col("grade"))
