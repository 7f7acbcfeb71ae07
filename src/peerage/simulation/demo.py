"""The example course: three essays and a team project with a rubric, by an invented class."""

import numpy as np
import polars as pl

from .book import TRUTH
from .generator import generate
from .scenario import DEMO

_PROJECT = DEMO.with_fields(assignments=1, team_size=3, criteria=3, peer_max=10, reviews=2)
_CRITERIA = {"c1": "Method", "c2": "Results", "c3": "Writing"}
_FIRST_NAMES = "Amara Ben Chloe Dev Elif Farid Grace Hana Ivan Jun Kofi Lena Mateo Nia Omar Priya Quinn Rosa Sam Tomas"
_LAST_NAMES = "Abe Brandt Costa Diallo Evans Fischer Gupta Haddad Ito Jensen Kim Lopez Moreau"
_SECTIONS = ("A", "B", "C")
_COMMENTS = (  # from the weakest work to the strongest
    ("I could not find the main claim.", "The sources are listed but hardly used.", "It reads like a first draft."),
    ("A fair start, but the argument skips a step.", "Clear enough, though the ending is rushed.", None),
    ("Well organised. One more example would help.", "The evidence supports the conclusion.", None),
    ("Convincing, and a pleasure to read.", "The best use of sources that I reviewed.", None),
)
_LATE = {"assignment": "a2", "student": "s07", "action": "deduct", "amount": "10%", "reason": "a day late"}


def demo_tables() -> dict[str, pl.DataFrame]:
    """The course's tables, and its `truth`."""
    essays, project = (each.tables | {TRUTH: each.truth} for each in (generate(DEMO), generate(_PROJECT)))
    tables = {
        kind: pl.concat([essays.get(kind, pl.DataFrame()), _as_project(rows)], how="diagonal_relaxed")
        for kind, rows in project.items()
    }
    tables["reviews"] = tables["reviews"].with_columns(comment=_comments(tables["reviews"]))
    students = _class_list(tables["authors"]["student"].unique().sort())
    return tables | {"students": students, "amendments": pl.DataFrame(_LATE)}


def _as_project(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pl.col("^submission$").str.replace("w", "team"),
        pl.col("^criterion$").replace(_CRITERIA),
        assignment=pl.lit("project"),
    )


def _comments(reviews: pl.DataFrame) -> pl.Series:
    """One for most reviews of an essay, to suit its score."""
    bands = (reviews["score"] * len(_COMMENTS) // (DEMO.peer_max + 1)).set(reviews["criterion"].is_not_null(), None)
    picks = np.random.default_rng(0).integers(len(_COMMENTS[0]), size=len(bands))
    return pl.Series([None if band is None else _COMMENTS[band][pick] for band, pick in zip(bands, picks, strict=True)])


def _class_list(students: pl.Series) -> pl.DataFrame:
    first, last = _FIRST_NAMES.split(), _LAST_NAMES.split()
    names = [f"{first[at % len(first)]} {last[at % len(last)]}" for at in range(len(students))]
    sections = [_SECTIONS[at * len(_SECTIONS) // len(students)] for at in range(len(students))]
    return pl.DataFrame({"student": students, "name": names, "email": students + "@example.edu", "section": sections})
