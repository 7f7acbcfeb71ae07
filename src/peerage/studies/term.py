"""A simulated term laid out like Hu et al.'s course."""

import polars as pl

from ..simulation import Scenario, generate
from .printed import HU_ASSIGNMENTS

WRITING, PROGRAMMING = "writing", "programming"

# The size is that of their Fall 2015 course. They do not describe their graders, so those traits are our choice.
_TERM = Scenario(
    students=92,
    team_size=3,
    reviews=4,
    assignments=4,
    rounds=2,
    calibration=4,
    staff=1,
    criteria=8,
    criterion_categories=2,
    peer_max=5,
    whole_marks=True,
    weak_mean=0.65,
    strong_mean=0.85,
    strong_spread=0.07,
    leniency=-0.03,
    leniency_spread=0.07,
    noise=0.14,
    noise_spread=0.5,
    shared_error=0.03,
    drift=0.1,
    specialisation=0.5,
    missing=0.05,
)
_SECTIONS = pl.DataFrame(
    {
        "assignment": ["calibration", *HU_ASSIGNMENTS, HU_ASSIGNMENTS[2]],
        "category": [WRITING, WRITING, PROGRAMMING, WRITING, WRITING, PROGRAMMING],
    }
)


def simulate_term(seed: int) -> dict[str, pl.DataFrame]:
    """A calibration, then writing, programming, both, and writing again, each in two rounds.

    Every assignment is drawn with both sections, and then keeps those that it is about.
    """
    tables = generate(_TERM, seed).tables
    rubric = tables.pop("rubric").with_columns(
        pl.col("category").replace({"section1": WRITING, "section2": PROGRAMMING})
    )
    names = {f"a{number}": name for number, name in enumerate(HU_ASSIGNMENTS, 1)}
    tables = {kind: rows.with_columns(pl.col("assignment").replace(names)) for kind, rows in tables.items()}
    tables["rubric"] = _SECTIONS.join(rubric, on="category")
    for kind in ("reviews", "staff"):
        tables[kind] = tables[kind].join(tables["rubric"], on=["assignment", "criterion"], how="semi")
    categories = _SECTIONS.unique("assignment", keep="none")
    listed = tables["assignments"].select("assignment", "calibration")
    return tables | {"assignments": listed.join(categories, on="assignment", how="left", maintain_order="left")}
