"""Charts as inline SVG, drawn by Leather. Their colours and type come from the stylesheet."""

import math
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
import numpy as np
from markupsafe import Markup

from ..course.arrays import Floats
from .pages import plain

Range = tuple[float, float]
Layer = tuple[str, Sequence[Any], Any]  # a class for the stylesheet, the rows and a shape
WIDTH, HEIGHT = 460, 290
_LEFT_TO_THE_STYLESHEET = ("fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size")
_COORDINATES = ("x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "width", "height")


def distribution(grades: Floats, scale: Range) -> Markup:
    """A histogram of one assignment's grades."""
    low, high = _widened(scale)
    step = _step(high - low, 20 if len(grades) > 100 else 12)
    edges = step * np.arange(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    counts = np.histogram(grades.clip(low, high), edges.round(9))[0]
    bins = [(float(edges[at]), int(count), float(edges[at + 1])) for at, count in enumerate(counts)]
    rise = max(1, _step(max(1, counts.max()), 5))
    up = _Axis("Submissions", 0, rise * math.ceil(max(1, counts.max()) / rise), rise)
    start, most, end = max(bins, key=lambda each: each[1])
    label = f"Histogram of {len(grades):,} grades. The largest group, {most:,}, is from {plain(start)} to {plain(end)}."
    return _draw(label, _Axis("Grade", edges[0], edges[-1]), up, [("bins", bins, _Bins())])


def peers_against_staff(staff: Floats, peers: Floats, scale: Range, most: int = 400) -> Markup:
    """A dot for each submission that both graded, and the line on which they agree."""
    low, high = _widened(scale)
    label = f"The peers' mean against the staff's grade, for {len(staff):,} submissions."
    layers: list[Layer] = [
        ("guide", [(low, low), (high, high)], leather.Line("none")),
        ("dots", _thinned(staff, peers, most), leather.Dots("none", 4.5)),
    ]
    return _draw(label, _Axis("Staff's grade", low, high), _Axis("Peers' mean", low, high), layers)


def curve(scores: Floats, grades: Floats, scale: Range) -> Markup:
    """From the peers' scores to the staff's level, beside the line that would change nothing."""
    (low, high), (first, last) = _widened(scale), _widened((scores[0], scores[-1]))
    label = (
        f"The curve takes a score of {plain(first)} to {plain(grades[0])}, and {plain(last)} to {plain(grades[-1])}."
    )
    layers: list[Layer] = [
        ("guide", [(first, low), (last, high)], leather.Line("none")),
        ("trend", np.column_stack([scores, grades]).tolist(), leather.Line("none")),
    ]
    return _draw(label, _Axis("Peers' score", first, last), _Axis("Grade", low, high), layers)


def graders(lean: Floats, accuracy: Floats, flagged: np.ndarray, most: int = 1500) -> Markup:
    """Each grader's accuracy against their lean, in percent. Flagged ones are rings."""
    reach = 10 * math.ceil(max(20, np.abs(lean).max(initial=0)) / 10)
    layers: list[Layer] = [
        ("guide", [(0.0, 0.0), (0.0, 100.0)], leather.Line("none")),
        ("dots", _thinned(lean[~flagged], accuracy[~flagged], most), leather.Dots("none", 3.5)),
        ("rings", _thinned(lean[flagged], accuracy[flagged], most), leather.Dots("none", 5.5)),
    ]
    label = f"Accuracy against bias for {len(lean):,} graders, {flagged.sum():,} of them flagged."
    return _draw(label, _Axis("← Strict · Bias, % · Generous →", -reach, reach), _Axis("Accuracy", 0, 100), layers)


def error_left(errors: Sequence[float]) -> Markup:
    """The expected error, in percent of the scale, now and after each further check."""
    points = [(at, float(error)) for at, error in enumerate(errors)]
    last, top = max(1, len(points) - 1), max(max(errors), 0.1)
    rise = _step(top, 5)
    label = f"The expected error goes from {errors[0]:.1f}% to {errors[-1]:.1f}% in {len(points) - 1} checks."
    across = _Axis("Further submissions that you grade", 0, last, max(1, _step(last, 6)))
    up = _Axis("Error, % of the scale", 0, rise * math.ceil(top / rise), rise)
    return _draw(label, across, up, [("trend", points, leather.Line("none"))])


class _Axis(leather.Scale):
    """A linear scale that ends exactly where the marks do. Leather's own rounds its ends outwards."""

    def __init__(self, name: str, low: float, high: float, step: float | None = None) -> None:
        self.name, self.low, self.high, self.step = name, float(low), float(high), step or _step(high - low, 6)

    def contains(self, value: float) -> bool:
        return True

    def project(self, value: float, start: float, end: float) -> float:
        return start + (end - start) * (value - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        first, last = math.ceil(self.low / self.step - 1e-9), math.floor(self.high / self.step + 1e-9)
        return [self.step * at for at in range(first, last + 1)]

    def format_tick(self, value: float, *_: int) -> str:
        return plain(value, 4)


class _Bins(leather.Columns):
    """Columns on a continuous axis, from rows of start, count and end."""

    def validate_series(self, series: leather.Series) -> None:
        """Leather's own columns need categories; these take numbers."""

    def to_svg(self, width: float, height: float, across: _Axis, up: _Axis, series: Any, palette: object) -> Element:
        group = Element("g", {"class": "series"})
        for start, count, end in (datum.row for datum in series.data() if datum.y):
            left, top = across.project(start, 0, width), up.project(count, height, 0)
            box = {"x": left, "y": top, "width": across.project(end, 0, width) - left, "height": height - top}
            bar = SubElement(group, "rect", {name: str(value) for name, value in box.items()})
            SubElement(bar, "title").text = f"{plain(start)} to {plain(end)}: {count:,}"
        return group


def _draw(label: str, across: _Axis, up: _Axis, layers: Sequence[Layer]) -> Markup:
    chart, layers = leather.Chart(), [layer for layer in layers if layer[1]]
    chart.set_x_scale(across)
    chart.set_y_scale(up)
    chart.add_x_axis(name=across.name)
    chart.add_y_axis(name=up.name)
    for _, rows, shape in layers:
        chart.add_series(leather.Series(rows, name=""), shape)
    legend = (len(layers) > 1) * (leather.theme.legend_font_char_height + leather.theme.legend_gap)
    _background, frame = chart.to_svg_group(WIDTH, HEIGHT + legend)
    frame.remove(frame[0])  # the caption takes the legend's place, and the plot its room
    frame[0].attrib.clear()
    drawn = [group for group in frame.iter("g") if group.get("class", "").startswith("series")]
    for group, (name, _, _) in zip(drawn, layers, strict=True):
        group.set("class", name)
    for element in frame.iter():
        element.attrib = {
            name: f"{float(value):.4g}" if name in _COORDINATES else value
            for name, value in element.items()
            if value and name not in _LEFT_TO_THE_STYLESHEET
        }
    svg = Element("svg", {"class": "chart", "viewBox": f"12 4 {WIDTH - 12} {HEIGHT - 16}", "role": "img"})
    svg.set("aria-label", label)
    svg.append(frame)
    return Markup(tostring(svg, encoding="unicode"))


def _step(span: float, most: int) -> float:
    """The smallest round step that crosses `span` in at most so many."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= most + 1e-9)


def _widened(scale: Range) -> Range:
    low, high = map(float, scale)
    return (low, high) if high > low else (low - 1, high + 1)


def _thinned(across: Floats, up: Floats, most: int) -> list[list[float]]:
    """At most so many points, evenly spaced in their order."""
    return np.column_stack([across, up])[:: max(1, math.ceil(len(across) / most))].tolist()
