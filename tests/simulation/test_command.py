"""`peerage simulate` and `peerage.simulate`."""

import numpy as np
import polars as pl
import pytest
from simulated import EVERYTHING
from support import run

import peerage


def test_command_writes_what_the_library_returns(tmp_path):
    assert run("simulate", "--out", tmp_path, "--students", 20, "--set", "friendship=0.2", "--seed", 3) == 0
    simulated = peerage.simulate(students=np.int64(20), friendship=0.2, seed=3)
    for name, table in (simulated.tables | {"truth": simulated.truth}).items():
        assert pl.read_csv(tmp_path / f"{name}.csv").equals(table)


def test_noiseless_peers_give_the_true_grades_end_to_end(tmp_path):
    simulated = peerage.simulate(tmp_path, students=20, assignments=2, rounds=2, criteria=3, peer_max=5, noise=0)
    grades = peerage.grade(tmp_path, method="mean").grades.join(simulated.truth, on=["assignment", "submission"])
    assert grades.height == 40
    assert grades["grade"].to_numpy() == pytest.approx(grades["grade_right"].to_numpy(), abs=1e-4)


def test_a_course_with_everything_can_be_graded(tmp_path):
    simulated = peerage.simulate(tmp_path, scenario=EVERYTHING)
    assert peerage.grade(tmp_path, method="mean").grades["grade"].count() == simulated.truth.height


@pytest.mark.parametrize("name", ["reviews.csv", "Reviews.xlsx", "relations.tsv", "truth.csv", "peerage.toml"])
def test_a_folder_with_a_course_is_left_alone(tmp_path, capsys, name):
    (tmp_path / name).write_text("real")
    assert run("simulate", "--out", tmp_path) == 2
    assert name in capsys.readouterr().err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "real")]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--students 1", "students"),
        ("--set noise=nan", "noise"),
        ("--set alpha=0.1", "leniency"),
        ("--set out=elsewhere", "unknown field"),
        ("--set peer_max=0", "peer_min"),
        ("--set team_size=500", "team_size"),
        ("--set flat_graders=0.6 --set colluders=0.6", "at most 1"),
        ("--students 1000000 --set friendship=0.5", "fewer"),
        ("--seed -1", "seed"),
    ],
)
def test_bad_scenarios_are_named_and_write_nothing(tmp_path, capsys, options, named):
    assert run("simulate", "--out", tmp_path / "new", *options.split()) == 2
    assert named in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
