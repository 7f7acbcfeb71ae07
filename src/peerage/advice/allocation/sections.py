"""Divide a class into sections that review only their own work."""

import polars as pl

from ...course.errors import PeerageError, listed
from ...course.remedies import Option
from ...course.sections import usual_section
from ...course.tables import Table
from .pool import Pool


def split_by_section(pool: Pool, students: Table) -> dict[str, Pool]:
    """Each section's pool. The work of a team that spans sections is in that of most of its members."""
    roster = students.rows.group_by("student").agg(pl.col("section").max())
    graders = pool.graders.to_frame("student").join(roster, on="student", how="left", maintain_order="left")
    if len(lost := graders.filter(pl.col("section").is_null())["student"]) or graders.is_empty():
        raise PeerageError(
            f"{Option('within_sections')} needs a `section` for everyone in the students table, and there is none "
            f"for {listed(lost, len(lost), 5) or 'anyone'}."
        )
    usual = usual_section(pool.authors.unique().join(graders, on="student"), ["submission"])
    work = pool.submissions.to_frame("submission").join(usual, on="submission", how="left", maintain_order="left")
    return {
        section: pool.only(*((rows["section"] == section).to_numpy().nonzero()[0] for rows in (graders, work)))
        for section in graders["section"].unique().sort()
    }
