"""Hu, Song and Gehringer's Tables I to VII, with Hamer's algorithm as their Peerlogic service ran it."""

import numpy as np
import polars as pl

from ..evaluation.comparison import tabulate_scores
from ..methods import Context, History, create
from . import printed
from .base import Setup, Study, key_of, left_out, with_average
from .term import simulate_term

TERMS = 20
_PEERLOGIC = {"variant": "peerlogic"}
# Each table's own methods, which it sets beside Hamer from ones and the plain mean. The paper prints the first.
_TABLES = {
    "hu-table-1": ("lauw",),
    "hu-table-4": ("hamer:start=formative",),
    "hu-table-5": ("hamer:start=calibration",),
    "hu-table-6": ("hamer:start=previous", "hamer:start=category"),
    "hu-table-7": ("hamer:start=sections",),
}


def fixed_points(setup: Setup) -> Study:
    """Table II's scores lead to either column of Table III, depending on the start."""
    scores = pl.DataFrame(list(printed.HU_SCORES), list(printed.ASSESSORS), orient="row").with_row_index("artifact", 1)
    reviews = scores.unpivot(index="artifact", variable_name="grader", value_name="score").drop_nulls()
    scale = pl.DataFrame({"assignment": ["example"], "min": [0], "max": [10]})
    course = key_of({"reviews": reviews.rename({"artifact": "submission"}), "assignments": scale}).course
    hamer, unknown, parts = create("hamer", _PEERLOGIC), np.full(len(course.people), np.nan), []
    for start, paper in printed.HU_REPUTATIONS.items():
        estimate = hamer.fit(course, Context(history=History(np.array(start, float), unknown, unknown)))
        columns = {"assessor": course.people, "reputation": estimate.reputation, "paper": paper}
        parts.append(pl.DataFrame({"start": " ".join(map(str, start))} | columns))
    return Study({"hu-table-2": scores, "hu-table-3": pl.concat(parts)})


def run(setup: Setup) -> Study:
    """Errors in points out of 100. The only staff grades that a method sees are those of a calibration."""
    keys = [setup.course] if setup.course else [key_of(simulate_term(seed)) for seed, _ in setup.seeds(TERMS)]
    methods = {"mean": create("mean"), "lauw": create("lauw"), "hamer": create("hamer", _PEERLOGIC)}
    for start in ("formative", "calibration", "previous", "category", "sections"):
        methods[f"hamer:start={start}"] = create("hamer", _PEERLOGIC | {"start": start})
    own = setup.own_beside(methods)
    fits = setup.fit([key.splits(0, 1, setup.seed)[0] for key in keys], methods | own)
    scores = tabulate_scores(fits).with_columns(pl.col("abs_bias", "rmse") * 100)
    ones = pl.col("rmse").filter(pl.col("method") == "hamer").first().over("split", "assignment")
    errors = (
        scores.with_columns(beats_hamer=pl.col("rmse") < ones - 0.005)  # by enough to show at two decimals
        .group_by("assignment", "method", maintain_order=True)
        .agg(pl.col("abs_bias", "rmse", "beats_hamer").mean())
    )
    tables = {
        name: _table(errors, (*labels, *own), setup) for name, labels in _TABLES.items() if fits.scores.keys() & labels
    }
    messages = left_out(fits.skipped, "Hu et al.'s tables")
    if setup.course:
        messages += [f"{name}: {message}" for name, (score,) in fits.scores.items() for message in score.messages]
        messages += fits.messages
    else:
        messages.append(
            f"Hu et al.'s data were never released, so their tables are means over simulated terms ({len(keys)})."
        )
    return Study(tables, messages=tuple(messages))


def _table(errors: pl.DataFrame, labels: tuple[str, ...], setup: Setup) -> pl.DataFrame:
    """A simulated term is cut down to the assignments that the paper's table has."""
    assignments = printed.HU_ERRORS.filter(method=labels[0]).select("assignment")
    paper = with_average(printed.HU_ERRORS.join(assignments, on="assignment"), ["method"])
    ours = errors.filter(pl.col("method").is_in(["mean", "hamer", *labels]))
    if not setup.course:
        ours = ours.join(assignments, on="assignment", maintain_order="left")
    ours = ours.with_row_index().sort(pl.col("index").min().over("assignment"), "index").drop("index")
    if setup.course or assignments.height > 1:
        ours = with_average(ours, ["method"])
    return ours.join(paper, on=["assignment", "method"], how="left", maintain_order="left")
