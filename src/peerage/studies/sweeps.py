"""ReSAN's Figures 4 and 5: one parameter of the simulated class is varied, over the values in GCN-SOAN's code."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ..evaluation.metrics import Score, score
from ..evaluation.splits import Split
from ..methods import Estimate
from ..simulation import Scenario, generate
from . import figures, printed
from .base import Setup, Study, key_of, left_out
from .floor import posterior_mean

SHOWN = 0.1
CLASSES = 4  # at each value, as in the paper
_QUICK_STUDENTS = 100
_CLASS = Scenario(staff=1)


@dataclass(frozen=True)
class Sweep:
    figure: str
    column: str
    label: str
    field: str  # of the scenario
    values: tuple[float, ...]
    scenario: Scenario = _CLASS


GRADERS = Sweep("4a", "graders", "Graders per item, k", "reviews", tuple(range(2, 11)))
SWEEPS = {
    "graders": GRADERS,
    "bias": Sweep("4b", "bias", "Grader bias, \N{GREEK SMALL LETTER ALPHA}", "leniency", (-0.3, -0.15, 0.0, 0.15, 0.3)),
    "distribution": Sweep(
        "4c",
        "true_mean",
        "Mean of the true grades, μ",
        "strong_mean",
        tuple(tenths / 10 for tenths in range(1, 10)),
        _CLASS.with_fields(weak_share=0, strong_spread=0.15),
    ),
    "reliability": Sweep("4d", "reliability", "Grader reliability, β", "skill_effect", (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)),
    "collusion": Sweep(
        "5",
        "friendship",
        "Chance that two students collude, p",
        "friendship",
        (0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 1.0),
    ),
}


def run(sweep: Sweep, setup: Setup) -> Study:
    table, messages = measure(sweep, setup, f"Figure {sweep.figure}", (*printed.RESAN_METHODS, "auto"), CLASSES)
    figure, (axes,) = figures.new_figure()
    figures.draw_lines(axes, table, sweep.column, sweep.label, setup.own_beside_resan)
    figures.add_legend(figure)
    name = f"resan-figure-{sweep.figure}"
    return Study({name: table}, {name: figure}, messages)


def measure(
    sweep: Sweep, setup: Setup, where: str, labels: Sequence[str], classes: int
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """At each value, the mean RMSE over the classes and its standard error, for each method and for the floor.

    A method of the user's has no result at a value where it fails on any class, and keeps the rest.
    """
    splits, floors = _simulate(sweep, setup, classes)
    methods = {label: setup.method(label) for label in labels}
    fits = setup.fit([split for each in splits.values() for split in each], methods)
    values = [value for value, each in splits.items() for _ in each]
    rows: list[tuple[float, str, float | None]] = [
        (value, label, each.rmse)
        for label, scores in (fits.scores | {figures.FLOOR: floors}).items()
        for value, each in zip(values, scores, strict=True)
    ]
    messages = left_out(fits.skipped, f"ReSAN's {where}")
    own = {label: method for label, method in setup.own_beside_resan.items() if label not in methods}
    failures: dict[str, dict[float, str]] = defaultdict(dict)
    for value in splits if own else ():
        fits = setup.fit(splits[value], own)
        rows += [(value, label, each.rmse) for label, scores in fits.scores.items() for each in scores]
        for label, reason in fits.skipped.items():
            rows.append((value, label, None))
            failures[label][value] = reason
    for label, reasons in failures.items():
        at = f"ReSAN's {where} where {sweep.column} is {', '.join(f'{value:g}' for value in reasons)}"
        messages += left_out({label: next(iter(reasons.values()))}, at)
    table = (
        pl.DataFrame(rows, [sweep.column, "method", ("rmse", pl.Float64)], orient="row")
        .group_by(sweep.column, "method", maintain_order=True)
        .agg(pl.col("rmse").mean(), standard_error=pl.col("rmse").std() / pl.len().sqrt())
        .sort(sweep.column, maintain_order=True)
    )
    if sweep.column in printed.RESAN_SIMULATED.columns:
        table = table.join(printed.RESAN_SIMULATED, on=[sweep.column, "method"], how="left", maintain_order="left")
    return table, tuple(messages)


def _simulate(sweep: Sweep, setup: Setup, classes: int) -> tuple[dict[float, list[Split]], list[Score]]:
    """The classes at each value, and the floor's score on each in the same order."""
    scenario = sweep.scenario.with_fields(students=_QUICK_STUDENTS) if setup.quick else sweep.scenario
    splits: dict[float, list[Split]] = defaultdict(list)
    floors = []
    for value in (sweep.values[0], sweep.values[-1]) if setup.quick else sweep.values:
        varied = scenario.with_fields(**{sweep.field: value})
        for class_seed, split_seed in setup.seeds(classes):
            simulated = generate(varied, class_seed)
            (split,) = key_of(simulated.tables).splits(SHOWN, 1, split_seed)
            best = posterior_mean(split.course, varied, simulated.graders["noise"].to_numpy())
            splits[value].append(split)
            floors.append(score(split, Estimate(best)))
            setup.progress("Simulating classes", len(floors), len(sweep.values) * classes)
    return splits, floors
