"""ReSAN's experiments on a whole course: Tables 1 and 4, and Figure 6."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ..course.errors import PeerageError
from ..course.model import Course
from ..evaluation.comparison import tabulate_scores
from ..evaluation.splits import AnswerKey, Split
from ..methods import Method
from ..simulation import Scenario, generate
from . import figures, printed
from .base import COMPARED, Setup, Study, key_of, left_out, with_average

SHOWN, SPLITS = 0.2, 4

# About the size, levels and spreads of the paper's Table 1.
_STAND_IN = Scenario(
    students=600,
    team_size=3,
    reviews=2,
    assignments=4,
    staff=1,
    self_ratings=True,
    peer_max=10,
    whole_marks=True,
    weak_share=0.3,
    weak_spread=0.18,
    strong_mean=0.8,
    strong_spread=0.16,
    leniency=0.09,
    leniency_spread=0.05,
    noise=0.15,
    noise_spread=0.3,
    shared_error=0.17,
    self_inflation=0.08,
)


def accuracy(setup: Setup) -> Study:
    table, messages = measure(setup, "Table 4", COMPARED, setup.own_beside_resan, with_self=True)
    statistics = _beside(_statistics(_key(setup).counting_self(True).course), printed.RESAN_STATISTICS)
    return Study({"resan-table-1": statistics, "resan-table-4": table}, messages=messages)


def heads(setup: Setup) -> Study:
    counts = {f"{printed.FULL}:heads={count}": count for count in ((1, 2) if setup.quick else range(1, 7))}
    table, messages = measure(setup, "Figure 6", list(counts), {}, with_self=False)
    table = table.select(pl.col("method").replace_strict(counts).alias("heads"), "assignment", "rmse")
    return Study({"resan-figure-6": table}, {"resan-figure-6": figures.heads_figure(table)}, messages)


def measure(
    setup: Setup, where: str, labels: Sequence[str], own: Mapping[str, Method], with_self: bool
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Each method's RMSE on each assignment, from the peers' scores and, if asked, with self-ratings as well."""
    keys = {printed.PEER: _key(setup).counting_self(False)}
    messages: list[str] = []
    if setup.course is None:
        messages.append(
            "With no course given, a simulated one stands in for the data behind ReSAN's real-course results."
        )
    if with_self and np.isnan(keys[printed.PEER].course.self_rating).all():
        messages.append("The course has no self-ratings, so there are no peer-and-self results.")
    elif with_self:
        keys[printed.PEER_AND_SELF] = keys[printed.PEER].counting_self(True)
    parts = []
    for reviews, key in keys.items():
        splits = key.splits(SHOWN, 1 if setup.quick else SPLITS, setup.seed)
        setup.method(printed.FULL)  # which says so if JAX is missing
        per = "assignment" if _each_assignment_can_train(splits[0]) else "course"
        if per == "course":
            messages.append("Some assignment shows too few staff grades, so each network learns from the whole course.")
        methods = {label: setup.method(label, per) for label in labels}
        fits = setup.fit(splits, methods | {label: each for label, each in own.items() if label not in methods})
        if fits.scores.keys().isdisjoint(labels):
            raise PeerageError(fits.skipped[labels[0]])
        messages += left_out(fits.skipped, f"ReSAN's {where}")
        means = tabulate_scores(fits).group_by("method", "assignment", maintain_order=True).agg(pl.col("rmse").mean())
        parts.append(means.select(pl.lit(reviews).alias("reviews"), pl.all()))
    return _beside(pl.concat(parts), printed.RESAN_REAL), tuple(dict.fromkeys(messages))


def _key(setup: Setup) -> AnswerKey:
    if setup.course:
        return setup.course
    scenario = _STAND_IN.with_fields(students=60, assignments=2) if setup.quick else _STAND_IN
    tables = generate(scenario, setup.seeds(1)[0][0]).tables
    return key_of(
        {kind: rows.with_columns(pl.col("assignment").str.replace("a", printed.SHEET)) for kind, rows in tables.items()}
    )


def _each_assignment_can_train(split: Split) -> bool:
    from ..methods.neural.supervised import FEWEST_STAFF_GRADES

    course = split.course
    reviewed = course.review_count > 0
    assignment, shown = course.items.assignment[reviewed], ~np.isnan(course.staff[reviewed])
    return bool(np.bincount(assignment, shown)[assignment].min() >= FEWEST_STAFF_GRADES)


def _beside(ours: pl.DataFrame, paper: pl.DataFrame) -> pl.DataFrame:
    """Add the average over assignments, and the paper's number for that and for any assignment named as its own."""
    keys = paper.drop("assignment", "paper").columns
    rows = with_average(ours, keys).join(
        with_average(paper, keys), on=[*keys, "assignment"], how="left", maintain_order="left"
    )
    return (
        rows.with_row_index()
        .sort(pl.col("index").min().over(keys), pl.col("assignment") == printed.AVERAGE, "index")
        .drop("index")
    )


def _statistics(course: Course) -> pl.DataFrame:
    """Table 1, over the round that decides each grade. Scores are fractions of their scale."""
    items, reviews, authors, rows = course.items, course.reviews, course.authors, []
    for position, name in enumerate(course.assignments.name):
        work = items.final & (items.assignment == position)
        if not work.any() or course.assignments.calibration[position]:
            continue
        given, written = work[reviews.item], work[authors.item]
        scores = {
            "staff": course.staff[work & ~np.isnan(course.staff)],
            "peer": reviews.score[given & ~reviews.own],
            "self": reviews.score[given & reviews.own],
        }
        teams = pl.DataFrame({"item": authors.item[written], "team": authors.student[written]}).group_by("item").all()
        found = {
            f"{who} {what}": summary(each)
            for who, each in scores.items()
            if len(each)
            for what, summary in (("mean", np.mean), ("sd", np.std))
        }
        found |= {
            "exercises": np.bincount(authors.student[written], minlength=1).max() or 1,
            "groups": teams["team"].n_unique(),
            "students": len(np.union1d(reviews.grader[given], authors.student[written])),
            "items": work.sum(),
            "peer grades": len(scores["peer"]),
            "self grades": len(scores["self"]),
        }
        rows += [(statistic, name, float(value)) for statistic, value in found.items()]
    return pl.DataFrame(rows, ["statistic", "assignment", "value"], orient="row")
