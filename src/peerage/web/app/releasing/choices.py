"""What the pages that give out grades share: the choices, and their memory."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from ....course.errors import PeerageError
from ....grading.summaries import to_give
from ....store import write_files
from ....store.journal import Conflict
from ..exchange.forms import number
from ..state.graded_course import GradedCourse

MEMORY = "gradebook.toml"
CHANGED = Conflict("Nothing was done, because the grades or choices have changed since you saw them. Look again.")
MARKING = ("columns", "share", "round_to")  # the fields that `marking` reads
_PREFACE = "# The app's latest choices for giving out grades. Grading never reads this file, and you may delete it.\n\n"


def remembered(folder: Path) -> dict[str, str]:
    """The fields as they were last filled in. The file holds nothing that cannot be chosen again."""
    try:
        return {name: str(value) for name, value in tomllib.loads((folder / MEMORY).read_text("utf-8-sig")).items()}
    except (OSError, ValueError):
        return {}


def remember(folder: Path, fields: Mapping[str, str]) -> None:
    import tomlkit

    earlier = remembered(folder)
    if (later := {name: value for name, value in {**earlier, **fields}.items() if value}) != earlier:
        write_files(folder, {MEMORY: lambda file: file.write((_PREFACE + tomlkit.dumps(later)).encode())})


def marking(fields: Mapping[str, str]) -> dict[str, Any]:
    """The fields of a `Marking` that say which grades go out, and how they are weighed and rounded."""
    only = fields.get("columns") if fields.get("columns") in ("work", "reviewing") else None
    options: dict[str, Any] = {"only": only}
    if (step := number(fields.get("round_to"), "“Round to”")) is not None:
        options["round_to"] = step
    if (share := number(fields.get("share", "").rstrip("% "), "“Reviewing's share”")) is not None:
        if not 0 <= share <= 100:
            raise PeerageError("Give “Reviewing's share” as a percentage from 0 to 100.")
        if only:
            raise PeerageError(f"A total needs both grades. Clear “Reviewing's share” to give {only} only.")
        options["review_weight"] = share / 100
    return options


def giving_factors(graded: GradedCourse) -> set[str]:
    """The assignments that give team factors."""
    return set(graded.result.course.teamwork.links["assignment"])


def usual_assignments(graded: GradedCourse) -> list[str]:
    """What is ticked at first: the latest that gives grades, or else factors."""
    factors = giving_factors(graded)
    return sorted(to_give(graded.result), key=lambda name: name not in factors)[-1:]


def named(rows: pl.DataFrame, graded: GradedCourse) -> pl.DataFrame:
    """With `name`: the student's, or failing that their id, or the submission's where its author is unknown."""
    names = pl.col("student").replace_strict(graded.names, default=None, return_dtype=pl.String)
    return rows.with_columns(name=pl.coalesce(names, "student", "submission"))
