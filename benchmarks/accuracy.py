"""How close a method comes to staff grades that it was not shown, on each course in a folder.

    python benchmarks/accuracy.py COURSES [--method auto] [--shown 0.2 0.05 0] [--splits 8] [--advice]

COURSES holds course folders of CSV tables. Those with 40 or more staff checks on reviewed work are scored, through
the public API alone. Prints a Markdown table for each share of the checks that is shown.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import polars as pl

import peerage

WORK = ["assignment", "submission"]
PEER_TABLES = ("reviews", "authors", "relations", "assignments", "rubric", "students", "allocation")
ENOUGH_CHECKS = 40
MISS_PENALTY = 2 / 0.1  # of the interval score, for a 90% interval


class Figures(NamedTuple):
    """Errors and widths are fractions of the staff's scale. A method with no intervals has NaN for the last two."""

    ratio: float  # RMSE divided by the plain mean's
    coverage: float
    interval_score: float


class ScaleEnd(peerage.Method, frozen=True):
    """Gives all work one end of the staff's scale, however the course states that scale."""

    fraction: float

    def fit(self, course, context):
        return peerage.Estimate(np.full(len(course.items), self.fraction))


@dataclass(frozen=True)
class Exam:
    """A course with its checks taken out and kept as the answers."""

    tables: dict
    answers: pl.DataFrame  # assignment, submission, staff, peer_mean, span

    @classmethod
    def of(cls, peers, staff):
        """Every mark with no other reason is an answer, however surprising: leaving those out would flatter."""
        reason = pl.col("reason").fill_null("check") if "reason" in staff.columns else pl.lit("check")
        tables = peers | {"staff": staff.with_columns(reason=reason)}
        bottom, top = (peerage.grade(tables, ScaleEnd(fraction)) for fraction in (0.0, 1.0))
        course, items = top.course, top.course.items
        checks = pl.DataFrame(
            {"assignment": np.asarray(course.assignments.name)[items.assignment], "submission": np.asarray(items.name)}
        ).filter(items.final & ~np.isnan(course.staff) & (course.review_count > 0))
        answers = top.grades.select(
            *WORK, "peer_mean", staff="grade", span=top.grades["estimate"] - bottom.grades["estimate"]
        )
        return cls(peers, answers.join(checks, on=WORK, how="semi").sort(WORK))

    def graded(self, method, shown):
        """The result when the method sees only the answers that `shown` marks."""
        staff = self.answers.filter(shown).select(*WORK, score="staff")
        return peerage.grade(self.tables | ({"staff": staff} if shown.any() else {}), method)

    def marked(self, result):
        grades = result.grades.select(*WORK, "grade", "low", "high")
        return self.answers.join(grades, on=WORK, how="left", maintain_order="left")

    def first(self, share, order):
        """Marks that share of each assignment, and at least one piece, taking the lowest in `order` first."""
        wanted = (share * pl.len()).round().clip(1 if share else 0)
        chosen = (pl.col("order").rank("ordinal") <= wanted).over("assignment")
        return self.answers.with_columns(order=order).select(chosen).to_series().to_numpy()

    def shuffled(self, rng):
        sizes = self.answers.group_by("assignment", maintain_order=True).len()["len"]
        return np.concatenate([rng.permutation(size).argsort() for size in sizes])


def exams_in(folder):
    exams = {}
    for staff in sorted(folder.glob("*/staff.csv")):
        peers = {name: staff.with_stem(name) for name in PEER_TABLES if staff.with_stem(name).exists()}
        exam = Exam.of(peers, pl.read_csv(staff, infer_schema=False))
        if exam.answers.height >= ENOUGH_CHECKS:
            exams[staff.parent.name] = exam
    if not exams:
        raise SystemExit(f"No course folder in {folder} has {ENOUGH_CHECKS} staff checks on reviewed work.")
    return exams


def rmse(rows, column):
    """Taken in each assignment, then averaged."""
    squared = ((pl.col(column) - pl.col("staff")) / pl.col("span")) ** 2
    return rows.group_by("assignment").agg(rmse=squared.mean().sqrt())["rmse"].mean()


def measure(exam, method, share, splits, seed=0):
    rng, runs = np.random.default_rng(seed), []
    for _ in range(splits if share else 1):
        shown = exam.first(share, exam.shuffled(rng))
        rows = exam.marked(exam.graded(method, shown)).filter(~shown)
        staff, low, high, span = rows.select("staff", "low", "high", "span").cast(pl.Float64).to_numpy().T
        miss = np.abs(staff - np.clip(staff, low, high))
        coverage = np.nan if np.isnan(miss).any() else np.mean(miss == 0)
        score = np.mean((high - low + MISS_PENALTY * miss) / span)
        runs.append((rmse(rows, "grade"), rmse(rows, "peer_mean"), coverage, score))
    error, plain_error, coverage, score = np.mean(runs, axis=0)
    return Figures(error / plain_error, coverage, score)


def overall(figures):
    """Geometric means, but for the coverage."""
    ratios, coverages, scores = zip(*figures, strict=True)
    return Figures(geometric_mean(ratios), np.mean(coverages), np.exp(np.log(scores).mean()))


def advice_ratio(exam, method, share, splits, seed=0):
    """The error left in the class after following `checks`, divided by that after as many random checks.

    The advice is followed in three batches, after the same random first quarter.
    """
    rng, runs = np.random.default_rng(seed), []
    for _ in range(splits):
        order = exam.shuffled(rng)
        advised = exam.first(share / 4, order)
        for quarters in (2, 3, 4):
            ranked = exam.graded(method, advised).checks.select(WORK).with_row_index("place", 1)
            places = exam.answers.join(ranked, on=WORK, how="left", maintain_order="left")["place"]
            advised = exam.first(share * quarters / 4, places.fill_null(0))
        choices = advised, exam.first(share, order)
        runs.append([rmse(exam.marked(exam.graded(method, shown)), "grade") for shown in choices])
    advised_error, random_error = np.mean(runs, axis=0)
    return advised_error / random_error


def print_table(headings, rows):
    print("|", " | ".join(headings), "|\n" + "| --- " * len(headings) + "|")
    for name, figures in rows:
        print(f"| {name} |", *("- |" if np.isnan(figure) else f"{figure:.3f} |" for figure in figures), flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("courses", type=Path)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--shown", type=float, nargs="+", default=[0.2], help="shares of each assignment's checks")
    parser.add_argument("--splits", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    parser.add_argument("--advice", action="store_true", help="measure following checks.csv against random checks")
    args = parser.parse_args()
    if args.splits < 1 or not all(0 <= share < 1 for share in args.shown):
        parser.error("give at least one split, and shares from 0 to under 1")
    exams = exams_in(args.courses)
    for share in args.shown:
        title, trial = f"{args.method}, {share:.0%} shown", (args.method, share, args.splits, args.seed)
        if args.advice:
            ratios = {name: advice_ratio(exam, *trial) for name, exam in exams.items()}
            ratios["All"] = geometric_mean(ratios.values())
            print_table([title, "Advised / random"], ((name, [ratio]) for name, ratio in ratios.items()))
        else:
            figures = {name: measure(exam, *trial) for name, exam in exams.items()}
            figures["All"] = overall(figures.values())
            print_table([title, "RMSE / plain mean's", "Coverage", "Interval score"], figures.items())


if __name__ == "__main__":
    main()
