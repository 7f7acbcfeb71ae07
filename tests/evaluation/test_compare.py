import pickle
import subprocess
import sys
from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from simulated import EVERYTHING
from support import COURSES, by, needs_real_courses, ring, run, write_course

import peerage
from peerage.evaluation import fits
from peerage.evaluation.metrics import difference, score
from peerage.evaluation.offset import MeanPlusOffset
from peerage.evaluation.splits import AnswerKey
from peerage.store import LoadedCourse

# Peers give 2, 4, 6, 8 and staff give 3, 7, 5, 8, out of 10.
SMALL = {
    "reviews": "grader,submission,score|a,w1,2|a,w2,4|a,w3,6|a,w4,8",
    "staff": "submission,score|w1,3|w2,7|w3,5|w4,8",
}


class Banded(peerage.Method, frozen=True):
    width: float = 0.15

    def fit(self, course, context):
        return peerage.Estimate(course.peer_mean, course.peer_mean - self.width, course.peer_mean + self.width)


class Broken(peerage.Method, frozen=True):
    size: int = 4

    def fit(self, course, context):
        return peerage.Estimate(np.full(self.size, np.nan))


def key_of(source, **options):
    return AnswerKey(LoadedCourse.open(source, **options))


@pytest.fixture
def small(tmp_path):
    return write_course(tmp_path / "small", **SMALL)


def test_metrics_match_a_hand_calculation(small):
    comparison = peerage.compare(small, Banded(), shown=0, splits=1, scale=(0, 10))
    row = comparison.methods.row(by_predicate=pl.col("method") == "Banded", named=True)
    assert row["rmse"] == pytest.approx(np.sqrt((1 + 9 + 1 + 0) / 4) / 10)
    assert row["abs_bias"] == pytest.approx(0.125)
    assert row["rank_correlation"] == pytest.approx(1 - 6 * 2 / (4 * 15))
    assert (row["coverage"], row["difference"], row["difference_high"]) == (0.75, 0, 0)
    assert by(comparison.methods, "method", "coverage")["mean"] is None
    assert comparison.skipped["method"].to_list() == ["mean+offset"]


def test_the_offset_is_learned_from_the_shown_grades_and_scored_on_the_rest(small):
    split = key_of(small, scale=(0, 10)).split(np.array([0]))
    estimate = MeanPlusOffset().fit(split.course, peerage.Context())
    assert score(split, estimate).rmse == pytest.approx(np.sqrt((4 + 4 + 1) / 3) / 10)


def test_each_assignment_shows_its_share_and_calibration_is_never_scored():
    key = key_of(peerage.simulate(scenario=EVERYTHING, staff=1).tables)
    splits = key.splits(0.2, 3, seed=0)
    for split in splits:
        shown = ~np.isnan(split.course.staff)
        assert np.bincount(split.course.items.assignment[shown]).tolist() == [2, 2, 2, 2]  # 2 samples, 2 of 11 teams
        assert len(split.hidden) == 27 and not shown[split.hidden].any()
        assert shown[split.course.staff_marks.of].all()
    assert len({tuple(split.hidden) for split in splits}) == 3


@pytest.mark.parametrize("criteria", [False, True])
def test_what_a_method_sees_does_not_depend_on_hidden_grades(tmp_path, criteria):
    """There is no stated scale, and the hidden grade is repeated in every place that could hold it."""

    def seen(secret):
        column, cell = (",criterion", ",c") if criteria else ("", "")
        reviews = "".join(f"|a,w{work},{round},{work + 2}{cell}" for work in (1, 2, 3) for round in (1, 2))
        folder = write_course(
            tmp_path / str(secret),
            reviews=f"grader,submission,round,score{column}{reviews}",
            staff=f"submission,round,reason,comment,score{column}|w1,2,check,,6{cell}"
            f"|w2,2,check,Worth {secret},{secret}{cell}|w2,1,,,{secret}{cell}",
            students=f"student,essay|a,6|b,{secret}",
            released=f"submission,grade|w2,{secret}",
            authors=f"submission,student,override,platform_grade|w2,b,{secret},{secret}",
        )
        split = key_of(folder).split(np.array([3]))
        assert split.staff_points.tolist() == [secret]
        assert (split.course.assignments.min[0], split.course.assignments.max[0]) == (3, 6)
        return split.course

    one, other = seen(1), seen(9)
    for table in (field.name for field in fields(one)):
        assert pickle.dumps(getattr(one, table)) == pickle.dumps(getattr(other, table)), table


def test_a_surprising_mark_is_scored_and_a_penalty_is_not(tmp_path):
    staff = "submission,score,reason|s0,80,|s1,80,|s2,80,|s3,10,|s4,0,|s5,40,late"
    key = key_of(write_course(tmp_path, reviews=ring([80] * 6), staff=staff), scale=(0, 100))
    assert key.split(np.array([0])).staff_points.tolist() == [80, 80, 10]


def test_errors_are_in_points_whatever_range_a_split_observes(small):
    mean = peerage.compare(small, "mean", shown=0, splits=1).methods
    assert mean["rmse"].item() == pytest.approx(np.sqrt(11 / 4) / 6)


def test_the_standard_error_matches_the_spread_between_classes():
    gaps = []
    for seed in range(30):
        key = key_of(peerage.simulate(students=100, staff=1, leniency=0.1, seed=seed).tables)
        splits = key.splits(0.2, 3, seed)
        scores = fits.fit_all(splits, {"offset": MeanPlusOffset(), "mean": Banded()}).scores
        gaps.append(difference(splits, scores["offset"], scores["mean"]))
    gap, error = np.transpose(gaps)
    assert error.mean() == pytest.approx(gap.std(ddof=1), rel=0.3)


def test_methods_that_cannot_run_are_listed_with_the_reason(small):
    comparison = peerage.compare(small, ["resan", "median", Broken(), Broken(size=1)], scale=(0, 10))
    reasons = by(comparison.skipped, "method", "reason")
    assert "at least 3" in reasons["resan"] and "without a grade" in reasons["Broken"]
    assert "each of the 4 course.items" in reasons["Broken:size=1"]
    assert set(comparison.methods["method"]) == {"mean", "mean+offset", "median"}


def test_a_method_that_works_in_place_harms_no_other(small):
    class InPlace(peerage.Method, frozen=True):
        def fit(self, course, context):
            course.peer_mean[:], course.staff[:] = 0.5, 0
            return peerage.Estimate(course.peer_mean)

    alone, after = (peerage.compare(small, [*first, "rankwithta"], splits=2) for first in ([], [InPlace()]))
    assert after.predictions.filter(pl.col("method") != "InPlace").equals(alone.predictions)
    assert peerage.grade(small, InPlace()).grades["peer_mean"].equals(peerage.grade(small, "mean").grades["peer_mean"])


def test_a_method_of_ones_own_grades_too(small):
    result = peerage.grade({"reviews": small / "reviews.csv"}, Banded(), settings={"width": "0.1"}, scale=(0, 10))
    assert (result.method, result.grades["low"].to_list()) == ("Banded", [1, 3, 5, 7])


def test_a_method_defined_in_a_script_runs_in_workers(small):
    script = f"""
import os, peerage
class Shifted(peerage.Method, frozen=True):
    by: float = 0.0
    parent: int = os.getpid()
    def fit(self, course, context):
        assert os.getpid() != self.parent
        return peerage.Estimate(course.peer_mean + self.by)
found = peerage.compare({str(small)!r}, {{"own": Shifted(0.1)}}, shown=0, splits=2, scale=(0, 10), jobs=2)
print(found.methods.filter(method="own")["rmse"].item())
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert float(printed) == pytest.approx(np.sqrt((0 + 4 + 4 + 1) / 4) / 10)


@pytest.mark.parametrize(("first", "later", "handed_over"), [(5, 0.5, []), (5, 5, [18]), (60, 60, [21])])
def test_workers_start_only_for_long_work(small, monkeypatch, first, later, handed_over):
    """A first fit that is slow for its compiling is no reason to start them."""
    sizes, spent = [], []

    class Slow(Banded, frozen=True):
        def fit(self, course, context):
            spent.append(later if spent else first)
            return super().fit(course, context)

    monkeypatch.setattr(fits, "time", SimpleNamespace(process_time=lambda: sum(spent), perf_counter=lambda: 0))
    monkeypatch.setattr(fits, "_in_workers", lambda rest, jobs: sizes.append(len(rest)) or (fit() for fit in rest))
    assert peerage.compare(small, Slow()).scores.height == 24
    assert sizes == handed_over


def test_the_command_prints_and_writes(small, tmp_path, capsys):
    assert run("compare", small, "--method", "hamer:variant=sqrt", "--method", "resan", "--out", tmp_path / "out") == 0
    printed = capsys.readouterr().out
    assert "Hid 3 of 4 staff grades" in printed and "resan could not run" in printed
    assert "hamer:variant=sqrt" in pl.read_csv(tmp_path / "out" / "methods.csv")["method"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "best"], "no method called"),
        (["--method", "hamer:sqrt"], "as in hamer:variant=sqrt"),
        (["--method", "hamer:variant=cube"], "Bad setting"),
        (["--method", "mean", "--shown", 20], "below 1"),
        (["--method", "mean", "--shown", 0.99], "left to score on"),
        (["--method", "mean", "--splits", 0], "from 1 to"),
        (["--method", "mean", "--jobs", 0], "cannot be 0"),
    ],
)
def test_bad_requests_get_one_message(small, capsys, options, cause):
    assert run("compare", small, *options) == 2
    assert cause in capsys.readouterr().err


def test_a_course_without_staff_grades_is_refused(small):
    with pytest.raises(peerage.PeerageError, match="Add a staff table"):
        peerage.compare(small / "reviews.csv", "mean")


@needs_real_courses
def test_the_plain_mean_scores_as_in_the_independent_scorecard():
    assert by(peerage.compare(COURSES / "databases", "mean").methods, "method", "rmse")["mean"] == pytest.approx(
        0.2154, abs=5e-5
    )
