"""ReSAN without its edge weights: Tables 5 and 6, and Figure 7."""

from dataclasses import replace

import polars as pl

from . import courses, figures, sweeps
from .base import Setup, Study
from .printed import ABLATED, FULL

CLASSES = 8  # more than in the figures, since these are the numbers that the paper prints


def run(setup: Setup) -> Study:
    """Table 5 on the course. Where none is given, also Table 6 on the simulated classes."""
    own = setup.own_beside_resan
    on_course, messages = courses.measure(setup, "Table 5", (FULL, ABLATED), own, with_self=True)
    tables = {"resan-table-5": on_course}
    figure, axes = figures.new_figure(1 if setup.course else 2)
    figures.draw_bars(axes[0], on_course, own)
    if not setup.course:
        sweep = replace(sweeps.GRADERS, values=tuple(range(3, 11)))
        simulated, failures = sweeps.measure(sweep, setup, "Table 6", (FULL, ABLATED, "auto"), CLASSES)
        messages += failures
        tables["resan-table-6"] = simulated.with_columns(above_paper=pl.col("rmse") - pl.col("paper"))
        figures.draw_lines(axes[1], simulated, sweep.column, sweep.label, own)
        axes[0].set_title("A simulated course, beside the paper's real one", fontsize=10)
        axes[1].set_title("The paper's simulated classes", fontsize=10)
    figures.add_legend(figure)
    return Study(tables, {"resan-figure-7": figure}, messages)
