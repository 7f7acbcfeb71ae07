"""ReSAN's Figures 4 and 5: one parameter of the simulated class is varied, over the values in GCN-SOAN's code."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ..evaluation.metrics import score
from ..methods import Estimate, Method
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
    methods = {name: setup.method(name) for name in (*printed.RESAN_METHODS, "auto")}
    table, messages = measure(sweep, setup, methods, CLASSES)
    figure, (axes,) = figures.new_figure()
    figures.draw_lines(axes, table, sweep.column, sweep.label)
    figures.add_legend(figure)
    name = f"resan-figure-{sweep.figure}"
    return Study({name: table}, {name: figure}, messages)


def measure(
    sweep: Sweep, setup: Setup, methods: Mapping[str, Method], classes: int
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """At each value, the mean RMSE over the classes and its standard error, for each method and for the floor."""
    scenario = sweep.scenario.with_fields(students=_QUICK_STUDENTS) if setup.quick else sweep.scenario
    values, splits, floors = [], [], []
    for value in (sweep.values[0], sweep.values[-1]) if setup.quick else sweep.values:
        varied = scenario.with_fields(**{sweep.field: value})
        for class_seed, split_seed in setup.seeds(classes):
            simulated = generate(varied, class_seed)
            (split,) = key_of(simulated.tables).splits(SHOWN, 1, split_seed)
            best = posterior_mean(split.course, varied, simulated.graders["noise"].to_numpy())
            values.append(value)
            splits.append(split)
            floors.append(score(split, Estimate(best)))
            setup.progress("Simulating classes", len(splits), len(sweep.values) * classes)
    fits = setup.fit(splits, methods)
    rows = [
        (value, name, each.rmse)
        for name, scores in (fits.scores | {figures.FLOOR: floors}).items()
        for value, each in zip(values, scores, strict=True)
    ]
    table = (
        pl.DataFrame(rows, [sweep.column, "method", "rmse"], orient="row")
        .group_by(sweep.column, "method", maintain_order=True)
        .agg(pl.col("rmse").mean(), standard_error=pl.col("rmse").std() / pl.len().sqrt())
        .sort(sweep.column, maintain_order=True)
    )
    if sweep.column in printed.RESAN_SIMULATED.columns:
        table = table.join(printed.RESAN_SIMULATED, on=[sweep.column, "method"], how="left", maintain_order="left")
    return table, left_out(fits)
