"""The studies' figures. Each method has a marker of its own, and the papers' have Okabe and Ito's colours."""

import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import polars as pl

from .printed import ABLATED, AVERAGE, FULL, PEER

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FLOOR = "floor"
_GREY, _ORANGE, _SKY, _GREEN = "#8C8C8C", "#E69F00", "#56B4E9", "#009E73"
_BLUE, _VERMILION, _PURPLE = "#0072B2", "#D55E00", "#CC79A7"
_THIN = {"linewidth": 1.0, "markersize": 4, "markerfacecolor": "white"}
_BOLD = {"linewidth": 1.8, "markersize": 4.5, "zorder": 3}
_STYLES: dict[str, dict[str, Any]] = {
    "mean": {"label": "Mean", "color": _GREY, "marker": "o", **_THIN},
    "median": {"label": "Median", "color": _GREY, "marker": "s", "linestyle": ":", **_THIN},
    "peerrank": {"label": "PeerRank", "color": _ORANGE, "marker": "^", **_THIN},
    "pg1": {"label": "PG1", "color": _SKY, "marker": "v", **_THIN},
    "rankwithta": {"label": "RankwithTA", "color": _PURPLE, "marker": "D", **_THIN},
    "vancouver": {"label": "Vancouver", "color": _ORANGE, "marker": "x", "linestyle": ":", **_THIN},
    "gcn-soan": {"label": "GCN-SOAN", "color": _GREEN, "marker": "P", **_THIN},
    FULL: {"label": "ReSAN", "color": _VERMILION, "marker": "o", **_BOLD},
    ABLATED: {"label": "ReSAN without edge weights", "color": _SKY, "marker": "^", **_BOLD},
    "auto": {"label": "auto", "color": _BLUE, "marker": "s", **_BOLD},
    FLOOR: {"label": "Bayes-optimal floor", "color": "black", "linestyle": "--", "linewidth": 1.0, "zorder": 4},
}
_PAPER: dict[str, Any] = {
    "label": "As printed in the paper",
    "color": "black",
    "marker": "*",
    "s": 45,
    "linewidth": 0,
    "zorder": 5,
}
TAKEN = (FLOOR, *(style["label"] for style in (*_STYLES.values(), _PAPER)))  # no method of the user's may pass for one
_OWN_COLOURS = ("#882255", "#332288", "#999933", "#117733", "#AA4499")  # from Paul Tol's muted scheme
_OWN_MARKERS = "Xdph<>"
_LEGEND_WIDTH, _NAME_WIDTH = 28, 24  # characters
_BARS_WIDTH = 0.8  # of the distance between assignments
_MOST_ASSIGNMENTS = 6  # that are drawn one by one


def new_figure(panels: int = 1) -> "tuple[Figure, list[Axes]]":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2.6 + 4.2 * panels, 4), layout="constrained")
    for axes in figure.subplots(1, panels, squeeze=False)[0]:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.92")
        axes.tick_params(labelsize=8.5)
        axes.set(axisbelow=True, ylabel="RMSE on hidden staff grades")
    return figure, figure.axes


def add_legend(figure: "Figure") -> None:
    """One legend for all panels, with each label once."""
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = sorted(handles, key=lambda label: label == _PAPER["label"])
    figure.legend([handles[label] for label in labels], labels, loc="outside right center", frameon=False, fontsize=9)


def draw_lines(axes: "Axes", table: pl.DataFrame, column: str, label: str, own: Iterable[str]) -> None:
    """A line for each method, in a band of one standard error. It breaks where there is no result."""
    styles = _styles(own)
    for (method,), rows in table.group_by("method", maintain_order=True):
        if rows["rmse"].is_null().all():
            continue
        x, y, error = rows[column].to_numpy(), rows["rmse"].to_numpy(), rows["standard_error"].fill_null(0).to_numpy()
        axes.plot(x, y, **styles[method])
        if method != FLOOR:
            axes.fill_between(x, y - error, y + error, color=styles[method]["color"], alpha=0.15, linewidth=0)
    if "paper" in table.columns:
        axes.scatter(table[column], table["paper"], **_PAPER)
    values = table[column].unique().sort().to_numpy()
    if np.ptp(np.diff(values)) > 1e-9:  # unevenly spaced
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(values, [f"{value:g}".replace("-", "\N{MINUS SIGN}") for value in values])
    axes.set_xlabel(label)


def draw_bars(axes: "Axes", table: pl.DataFrame, own: Iterable[str]) -> None:
    """Each method on each assignment, from the peers' scores."""
    table = _readable(table.filter(reviews=PEER))
    styles, width = _styles(own), _BARS_WIDTH / table["method"].n_unique()
    for place, ((method,), rows) in enumerate(table.group_by("method", maintain_order=True)):
        x, style = np.arange(rows.height) - _BARS_WIDTH / 2 + width * (place + 0.5), styles[method]
        axes.bar(x, rows["rmse"], 0.95 * width, color=style["color"], label=style["label"])
        axes.scatter(x, rows["paper"], **_PAPER)
    names = table["assignment"].unique(maintain_order=True)
    axes.set_xticks(np.arange(len(names)), [_plain(name[:_NAME_WIDTH]) for name in names])


def heads_figure(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = new_figure()
    colours = zip((_BLUE, _ORANGE, _GREEN, _PURPLE, _SKY, _VERMILION), "o^svDP", strict=True)
    for (name,), rows in _readable(table).group_by("assignment", maintain_order=True):
        colour, marker = ("black", "o") if name == AVERAGE else next(colours)
        weight: dict[str, Any] = _BOLD if name == AVERAGE else _THIN
        axes.plot(rows["heads"], rows["rmse"], label=_plain(name[:_NAME_WIDTH]), color=colour, marker=marker, **weight)
    axes.set(xlabel="Attention heads", xticks=table["heads"].unique().to_list())
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    add_legend(figure)
    return figure


def save(figure: "Figure", kind: str, file: IO[bytes]) -> None:
    """With no date, so that the same study gives the same bytes, and with fonts that publishers accept."""
    from matplotlib import rc_context

    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(file, format=kind, dpi=200, metadata={"CreationDate": None} if kind == "pdf" else None)


def _styles(own: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The papers' styles, and one for each of the user's methods that is the same in every figure."""
    looks = zip((label for label in own if label not in _STYLES), cycle(_OWN_COLOURS), cycle(_OWN_MARKERS))
    return _STYLES | {
        label: {
            "label": _plain(textwrap.fill(label.replace(",", ", "), _LEGEND_WIDTH)),
            "color": colour,
            "marker": marker,
        }
        | _BOLD
        | {"linestyle": "-.", "markersize": 6}
        for label, colour, marker in looks
    }


def _readable(table: pl.DataFrame) -> pl.DataFrame:
    return table if table["assignment"].n_unique() <= _MOST_ASSIGNMENTS + 1 else table.filter(assignment=AVERAGE)


def _plain(name: str) -> str:
    """The name such that Matplotlib does not read it as mathematics, nor as one to keep out of the legend."""
    return " " * name.startswith("_") + name.replace("$", r"\$")
