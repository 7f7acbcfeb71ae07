"""What a result comes to, for the macros in `sections.html`: what needs attention, the assignments and the graders."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from ..course.arrays import group_sum, ratio
from ..grading.result import Result
from . import charts
from .people import names

Row = dict[str, Any]
FLAGS = {
    "flat": "gives everything the same mark",
    "lenient": "marks far above the others",
    "harsh": "marks far below the others",
    "erratic": "does not follow the other reviews",
    "possible collusion": "over-marks friends, or those who return the favour",
}
_MOST_DOTS, _MOST_DOTS_IN_ALL = 400, 20_000
_CHECKS_AHEAD = 50


@dataclass(frozen=True)
class Attention:
    """What an instructor should look at first. Each table is whole, and the most pressing rows lead."""

    ungraded: pl.DataFrame  # assignment, submission
    held: pl.DataFrame  # assignment, submission, hold
    checks: pl.DataFrame  # rows of `result.checks` that have a grade
    flagged: pl.DataFrame  # grader, name, flags
    reasons: pl.DataFrame  # file, reason, rows: the notes on input rows, by kind
    noted: int  # input rows that were not counted as they stood

    @classmethod
    def of(cls, result: Result) -> "Attention":
        ungraded = result.grades.filter(source="none").select("assignment", "submission")
        flagged = result.graders.filter(pl.col("flags") != "").select("grader", "flags").unique().sort("grader")
        notes = result.notes.drop_nulls("row")
        kind = pl.col("reason").str.replace(r"\brow \d+", "another row")
        reasons = notes.group_by("file", kind).agg(rows=pl.col("row").n_unique())
        return cls(
            ungraded,
            result.grades.select("assignment", "submission", "hold").drop_nulls("hold"),
            result.checks.join(ungraded, on=ungraded.columns, how="anti", maintain_order="left"),
            flagged.join(names(result.course), left_on="grader", right_on="student", maintain_order="left"),
            reasons.sort("rows", "file", "reason", descending=[True, False, False]),
            notes.select("file", "row").n_unique(),
        )


def summarise_assignments(result: Result) -> pl.DataFrame:
    """A row for each assignment that has work, in order. `gap` is how far peers marked above the staff."""
    source, scales = pl.col("source"), result.course.assignments
    gaps = (
        checked(result)
        .group_by("assignment")
        .agg(compared=pl.len(), gap=(pl.col("peer_mean") - pl.col("grade")).mean())
    )
    figures = result.grades.group_by("assignment").agg(
        submissions=pl.len(),
        ungraded=(source == "none").sum(),
        by_staff=(source == "staff").sum(),
        peer_mean=pl.col("peer_mean").mean(),
        average=pl.col("grade").mean(),
        margin=((pl.col("high") - pl.col("low")) / 2).filter(source.is_in(["peers", "released"])).median(),
        held=pl.col("hold").count(),
    )
    figures = figures.join(gaps, on="assignment", how="left").with_columns(pl.col("compared").fill_null(0))
    ends = {"low": scales.staff_min, "high": scales.staff_max, "peer_low": scales.min, "peer_high": scales.max}
    known = pl.DataFrame({"assignment": scales.name, "calibration": scales.calibration} | ends, nan_to_null=True)
    return known.join(figures, on="assignment", maintain_order="left")


def with_charts(result: Result, assignments: pl.DataFrame) -> list[Row]:
    """These rows of `summarise_assignments`, each with its `distribution`, `agreement` and `curve` charts, or None."""
    parts = result.grades.drop_nulls("grade").partition_by("assignment", as_dict=True)
    dots = min(_MOST_DOTS, _MOST_DOTS_IN_ALL // max(1, assignments.height))
    rows, checks = assignments.to_dicts(), checked(result)
    for row in rows:
        row |= {"distribution": None, "agreement": None, "curve": None, "dots": dots}
        if (grades := parts.get((row["assignment"],))) is None:
            continue
        given = grades["grade"].to_numpy()
        scale = (given.min(), given.max()) if row["low"] is None else (row["low"], row["high"])
        row["distribution"] = charts.distribution(given, scale)
        row["curve"] = curve_chart(result, row["assignment"], scale)
        if row["compared"]:
            both = checks.filter(assignment=row["assignment"])
            staff, peers = both["grade"].to_numpy(), both["peer_mean"].to_numpy()
            row["agreement"] = charts.peers_against_staff(staff, peers, scale, dots)
    return rows


def curve_chart(result: Result, assignment: str, scale: charts.Range) -> Markup | None:
    """The curve of the assignment's last round, unless it changes nothing because staff have checked nothing."""
    curve = result.curves.filter(assignment=assignment).filter(pl.col("round").eq_missing(pl.col("round").last()))
    if curve.is_empty() or np.isnan(result.course.staff).all():
        return None
    return charts.curve(curve["peer_score"].to_numpy(), curve["grade"].to_numpy(), scale)


def checked(result: Result) -> pl.DataFrame:
    """The reviewed work that staff checked: assignment, the staff's `grade` and `peer_mean`. Penalties are not here."""
    course = result.course
    figures = {"grade": course.items.check_points, "peer_mean": course.to_points(course.peer_mean)}
    return course.names_of().hstack(pl.DataFrame(figures, nan_to_null=True)).filter(course.items.final).drop_nulls()


def grader_history(result: Result) -> pl.DataFrame:
    """Each grader in each assignment. Bias is in percent, and reliability null where the method weighs nobody."""
    reviewed, weighs = pl.col("reviews") > 0, (result.graders["reputation"] != 1).any()
    return result.graders.select(
        "grader",
        "assignment",
        "reviews",
        "completion",
        "flags",
        bias=pl.when(reviewed).then(100 * pl.col("bias")),
        reliability=pl.when(reviewed & weighs).then("reputation"),
        accuracy="review_grade",
    )


def summarise_graders(result: Result) -> pl.DataFrame:
    """Each grader over the whole course, the flagged first and then the least accurate."""

    def by_reviews(name: str) -> pl.Expr:
        weight = pl.col("reviews") * pl.col(name).is_not_null()
        return ((pl.col(name) * weight).sum() / weight.sum()).fill_nan(None).alias(name)

    course, reviewers = result.course, result.course.reviewers
    done, assigned = (
        group_sum(reviewers.grader, count.astype(float), len(course.people))
        for count in (reviewers.done, reviewers.assigned)
    )
    people = names(course).with_columns(completion=pl.Series(100 * ratio(done, assigned), nan_to_null=True))
    term = grader_history(result).group_by("grader")
    graders = term.agg(pl.sum("reviews"), pl.first("flags"), *map(by_reviews, ("bias", "reliability", "accuracy")))
    graders = graders.join(people, left_on="grader", right_on="student")
    return graders.sort(pl.col("flags").is_null(), "accuracy", "grader", nulls_last=True)


def graders_chart(graders: pl.DataFrame) -> Markup | None:
    judged = graders.drop_nulls(["bias", "accuracy"])
    bias, accuracy = judged["bias"].to_numpy(), judged["accuracy"].to_numpy()
    return charts.graders(bias, accuracy, judged["flags"].is_not_null().to_numpy()) if judged.height else None


def checks_chart(result: Result) -> Markup | None:
    """What the next checks should buy, where the method can say."""
    if not (result.expected_error and result.checks.height):
        return None
    return charts.error_left([result.expected_error, *result.checks["error_left"].head(_CHECKS_AHEAD)])
