"""Each assignment's scales, and how a rubric's points land on them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from .errors import PeerageError, listed
from .kinds import RANKS, in_assignments, kinds_of
from .model import Assignments
from .remedies import Option
from .tables import ROW, Remarks, Table

Scale = tuple[float, float]
PERCENT = (0.0, 100.0)
_APART, _FEWEST_MARKS, _FEWEST_REVIEWS = 3, 3, 6  # for two scales: how many times apart, and on how much evidence


@dataclass(frozen=True)
class _Seen:
    """The scores that one side gave on one assignment."""

    min: float
    max: float
    median: float
    count: int


def checked_scale(scale: Scale | None) -> Scale | None:
    if scale is None:
        return None
    try:
        low, high = map(float, () if isinstance(scale, str) else scale)
    except (TypeError, ValueError):
        raise PeerageError(f"The scale is a pair of numbers, such as (0, 100), not {scale!r}.") from None
    if not (math.isfinite(high - low) and low < high):
        raise PeerageError(f"The scale {low:g}:{high:g} must run from a lower number to a higher one.")
    return low, high


def settle_scales(
    declared: Table,
    names: list[str],
    criteria: pl.DataFrame,
    peers: Table,
    staff: Table,
    scale: Scale | None,
    staff_scale: Scale | None,
    remarks: Remarks,
) -> Assignments:
    """Take each scale from the arguments, the assignments table, the rubric or the reviews, in that order."""
    for low, high in (("min", "max"), ("staff_min", "staff_max")):
        declared.refuse(
            declared.rows.filter(pl.col(low).fill_null(0) >= pl.col(high)), f"`{low}` must be below `{high}`."
        )
        declared.refuse(
            declared.rows.filter(pl.col(low).is_not_null(), pl.col(high).is_null()), f"fill in `{high}` too."
        )
    outside = declared.rows.filter(~pl.col("staff_weight").is_between(0, 1))
    declared.refuse(outside, "`staff_weight` must be from 0 to 1, such as 0.7.", "staff_weight")
    rows = pl.DataFrame({"assignment": names}).join(declared.rows, on="assignment", how="left", maintain_order="left")
    rubrics, spans = _last_rubrics(criteria), _observed_spans(criteria)
    peers_seen, staff_seen = _seen(peers.rows), _seen(staff.rows)
    unexplained = _seen(staff.rows.filter(~pl.col("reasoned"), ~pl.col("confirmed"), pl.col("score") != 0))
    scales, observed, staff_stated, ranges = [], set(), [], []
    for row in rows.iter_rows(named=True):
        name = row["assignment"]
        own = scale or _stated(row["min"], row["max"], 0)
        usual_low = own[0] if own and own[1] == row["staff_max"] else 0
        staffs = staff_scale or _stated(row["staff_min"], row["staff_max"], usual_low)
        if row["kind"] == RANKS:  # its reviews are shares of wins, so any range that is stated is that of the grades
            own, staffs = PERCENT, _around(staffs or own, row)
            observed.update([name] * (not staffs))
        if not own and name in rubrics:
            own = _rubric_scale(name, rubrics[name], None if staffs else staff, remarks)
        if not own:
            if not staffs and name in peers_seen and name in unexplained:
                _refuse_two_scales(name, peers_seen[name], unexplained[name], staff.file)
            seen = peers_seen.get(name) or (None if staffs else staff_seen.get(name))
            own = (seen.min, seen.max) if seen else PERCENT
            if name in spans:
                own = (min(own[0], spans[name][0]), max(own[1], spans[name][1]))
            if staffs and own[0] == own[1]:
                problem = f"every peer score is {own[0]:g}, and nothing says out of what."
                declared.refuse(
                    declared.rows.filter(assignment=name), f"{problem} Fill in `min` and `max`.", "assignment"
                )
                raise PeerageError(f"On {name}, {problem} Give {Option('scale')}.")
            if name in peers_seen:
                observed.add(name)
        scales.append((*own, *(staffs or own)))
        staff_stated.append(bool(staffs))
        ranges.append(_grade_range(row, scale, staff_scale, staffs or own))
    low, high, staff_low, staff_high = np.array(scales, float).T
    calibration = rows["calibration"].fill_null(False).to_numpy()
    guessed = np.array([name in observed for name in names])
    ends = low, high, staff_low, staff_high
    weight = rows["staff_weight"].fill_null(1).to_numpy()
    stated, kinds = np.array(staff_stated), kinds_of(rows["kind"], remarks)
    name, category, grade_range = rows["assignment"], rows["category"], np.array(ranges, float)
    return Assignments(name, *ends, category, calibration, guessed, stated, weight, kinds, grade_range)


def says_only_the_top(scale: Scale) -> bool:
    """Whether it starts where marking scales do, so that its bottom is no grade for the weakest work."""
    return scale[0] <= 0 or scale[0] == 1


def as_stored(scale: Scale, ranked: bool) -> tuple[float | None, float]:
    """Its cells in an assignment's row. For an order, a bottom of 0 stays blank, lest it be taken for a range."""
    return None if ranked and scale[0] == 0 else scale[0], scale[1]


def _around(stated: Scale | None, row: dict[str, Any]) -> Scale | None:
    """An order's scale. Beside a range such as 55 to 90, the assignment's row may say what the grades are out of."""
    if not stated or says_only_the_top(stated):
        return stated
    own = (_stated(row["staff_min"], row["staff_max"], 0), _stated(row["min"], row["max"], 0))
    return next((each for each in own if each and each[0] <= 0 and each[1] >= stated[1]), stated)


def _grade_range(row: dict[str, Any], scale: Scale | None, staff_scale: Scale | None, within: Scale) -> Scale:
    """The first range that was meant for an order's grades. A course's may just say what marks are out of."""
    for_staff, for_all = (each if each and not says_only_the_top(each) else None for each in (staff_scale, scale))
    stated = (for_staff, (row["staff_min"], row["staff_max"]), for_all, (row["min"], row["max"]))
    whole = (each for each in stated if each and None not in each)
    return next((each for each in whole if within[0] <= each[0] and each[1] <= within[1]), (math.nan, math.nan))


def _stated(low: float | None, high: float | None, usual_low: float) -> Scale | None:
    return None if high is None else (usual_low if low is None else low, high)


def _last_rubrics(criteria: pl.DataFrame) -> dict[str, list[Scale]]:
    """The distinct ranges of the rubric's versions in each assignment's last round."""
    if criteria.is_empty():
        return {}
    last = criteria.filter("declared").filter(pl.col("task") == pl.col("task").max().over("assignment"))
    ranges = last.select("assignment", "form_min", "form_max").unique()
    return dict(ranges.rows_by_key("assignment"))


def _observed_spans(criteria: pl.DataFrame) -> dict[str, Scale]:
    """Where there is no rubric, the lowest and highest totals that the marks seen can add up to."""
    spans = criteria.filter(~pl.col("declared")).group_by("assignment")
    return dict(spans.agg(pl.col("form_min").min(), pl.col("form_max").max()).rows_by_key("assignment", unique=True))


def with_rubric_forms(peers: Table, criteria: pl.DataFrame, declared: Table) -> Table:
    """Where only the rubric gives a scale, a review that is just a total is out of its own round's rubric."""
    if criteria.is_empty():
        return peers
    own_scale = declared.rows.filter(pl.col("max").is_not_null() | (pl.col("kind") == RANKS))
    scaled = in_assignments(own_scale["assignment"])
    ranges = criteria.filter("declared", ~scaled).group_by("task", "form_min", "form_max").agg(pl.col("form").min())
    several = pl.col("task").is_duplicated()
    bare = peers.rows.filter(pl.col("form").is_null(), pl.col("score").is_not_null())
    problem = "the rubric has versions with different totals. Give this review's criteria, or the assignment's `max`."
    peers.refuse(bare.join(ranges.filter(several), on="task", how="semi"), problem, "score")
    forms = ranges.filter(~several).select("task", only_form="form")
    rows = peers.rows.join(forms, on="task", how="left", maintain_order="left")
    return peers.holding(rows.with_columns(form=pl.coalesce("form", "only_form")).drop("only_form"))


def _rubric_scale(name: str, ranges: list[Scale], staff: Table | None, remarks: Remarks) -> Scale:
    if len(ranges) == 1:
        return ranges[0]
    if staff:
        totals = staff.rows.filter(pl.col("assignment") == name, pl.col("form").is_null())
        staff.refuse(totals, f"the rubric of {name} has versions with different totals. Give the scale of this grade.")
    remarks.say(f"The rubric of {name} has versions with different totals, so its grades are percentages.")
    return PERCENT


def _seen(rows: pl.DataFrame) -> dict[str, _Seen]:
    score = pl.col("score")
    summary = rows.group_by("assignment").agg(low=score.min(), high=score.max(), mid=score.median(), n=score.count())
    return {name: _Seen(*figures) for name, *figures in summary.drop_nulls().iter_rows()}


def _refuse_two_scales(name: str, peers: _Seen, staff: _Seen, staff_file: str) -> None:
    """With no scale at all, marks that share no range with the reviews cannot even be shown beside them."""
    staff_higher = staff.median > _APART * peers.max > 0
    staff_lower = staff.count >= _FEWEST_MARKS and peers.min > _APART * staff.max > 0
    if peers.count >= _FEWEST_REVIEWS and (staff_higher or staff_lower):
        raise PeerageError(
            f"{staff_file}: staff scores on {name} run from {staff.min:g} to {staff.max:g} but peers' from "
            f"{peers.min:g} to {peers.max:g}, which looks like two scales. Give the peers' with {Option('scale')} and "
            f"the staff's with {Option('staff_scale')}, or both in an assignments table (min, max, staff_min, "
            "staff_max)."
        )


def place_forms(criteria: pl.DataFrame, assignments: Assignments, remarks: Remarks) -> pl.DataFrame:
    """Add how each form's points become the peers' scale (`shift` + `stretch` * points), and each criterion's `share`.

    Points stand as they are where the rubric's top is the scale's. Otherwise the rubric is stretched over the scale.
    """
    position = criteria["assignment"].to_physical().to_numpy()
    low, high, form_min, form_max = map(pl.col, ("low", "high", "form_min", "form_max"))
    stands = ~pl.col("declared") | (form_max.is_close(high) & (form_min >= low))
    stretch = pl.when(stands).then(1.0).otherwise((high - low) / (form_max - form_min))
    placed = criteria.with_columns(low=assignments.min[position], high=assignments.max[position]).with_columns(
        stretch=stretch,
        shift=pl.when(stands).then(0.0).otherwise(low - stretch * form_min),
        share=(stretch * pl.col("width") / (high - low)).fill_nan(0),
    )
    if stretched := placed.filter(~stands)["assignment"].unique(maintain_order=True).to_list():
        names = listed(stretched, len(stretched), 5)
        remarks.say(f"Rubric totals were rescaled to the assignment's scale for {names}.")
    return placed


def keeping_shares(
    assignments: Assignments, criteria: pl.DataFrame, declared: Table
) -> tuple[Assignments, pl.DataFrame]:
    """Where staff state only their top mark, measure the peers' scores from 0, so that each keeps its share of the top.

    A gradebook's points, which have no stated bottom either, are reached in the same way.
    """
    top_only = declared.rows.filter(pl.col("staff_min").is_null(), pl.col("staff_max").is_not_null())["assignment"]
    from_zero = assignments.name.is_in(top_only.implode()).to_numpy() & ~assignments.observed & ~assignments.same_scale
    lows = np.where(from_zero, np.minimum(assignments.min, 0), assignments.min)
    low = pl.Series(lows).gather(criteria["assignment"].to_physical())
    share = (pl.col("share") * ((pl.col("high") - pl.col("low")) / (pl.col("high") - low))).fill_nan(0)
    return replace(assignments, min=lows), criteria.with_columns(low=low, share=share)


def _refuse_criterions_scale(table: Table, criteria: pl.DataFrame, name: str, scale: Scale) -> None:
    """Totals overshoot a scale that each of their criteria keeps to, so it was meant for those."""
    (low, high), count = scale, criteria.height
    if (
        count > 1
        and criteria.select((~pl.col("declared") & (pl.col("min") >= low) & (pl.col("max") <= high)).all()).item()
    ):
        raise PeerageError(
            f"{table.file}: the scale of {name}, {low:g} to {high:g}, is that of a review's total, but {count} "
            f"criteria are added up and each runs from {low:g} to {high:g}. Say so with "
            f"{Option('criterion_scales', f'{low:g}:{high:g}')}, or give the total's with "
            f"{Option('scale', f'{count * low:g}:{count * high:g}')}."
        )


def on_scale(
    table: Table, forms: pl.DataFrame, low: np.ndarray, high: np.ndarray, exempt: pl.Expr | bool = False
) -> pl.DataFrame:
    """Put totals from forms on their assignment's scale, from `low` to `high`. Refuse one outside, unless `exempt`."""
    rows = table.rows
    position = rows["assignment"].to_physical().to_numpy()
    rows = rows.with_columns(low=low[position], high=high[position])
    if table.has("form"):
        placing = forms.select("form", "shift", "stretch", peer_low="low", peer_high="high").unique()
        points = pl.col("shift") + pl.col("stretch") * pl.col("score")
        fraction = ((points - pl.col("peer_low")) / (pl.col("peer_high") - pl.col("peer_low"))).fill_nan(0)
        points = (pl.col("low") + fraction * (pl.col("high") - pl.col("low"))).round(9)
        snapped = (
            pl.when(points.is_close("high")).then("high").when(points.is_close("low")).then("low").otherwise(points)
        )
        rows = rows.join(placing, on="form", how="left", maintain_order="left")
        rows = rows.with_columns(score=pl.coalesce(snapped, "score"))
    outside = rows.filter(~(pl.col("score").is_between("low", "high") | exempt))
    if outside.height:
        name, start, end, form = outside.sort(ROW).select("assignment", "low", "high", "form").row(0)
        what = "the score" if form is None else "the total"
        _refuse_criterions_scale(table, forms.filter(pl.col("form") == pl.lit(form)), name, (start, end))
        problem = f"{what} is outside the scale ({start:g} to {end:g} for {name}). Correct the score or the scale."
        table.refuse(outside, problem, "score")
    return rows
