"""What grading a course gives back."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Result:
    """The tables that `peerage grade` writes, and how they came about. The columns are described in the manual."""

    grades: pl.DataFrame
    graders: pl.DataFrame
    checks: pl.DataFrame
    notes: pl.DataFrame
    weights: pl.DataFrame
    method: str
    settings: Mapping[str, object]
    converged: bool
    iterations: int
    messages: tuple[str, ...]

    @property
    def files(self) -> dict[str, pl.DataFrame]:
        """Each table under the name of its file."""
        return {f"{name}.csv": table for name, table in vars(self).items() if isinstance(table, pl.DataFrame)}
