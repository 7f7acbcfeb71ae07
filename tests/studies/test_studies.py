import numpy as np
import polars as pl
import pytest
from support import by, run, write_course

import peerage
from peerage.cli.study import _NAMES
from peerage.simulation import Scenario, generate
from peerage.studies import STUDIES, printed, sweeps
from peerage.studies.base import Setup, key_of
from peerage.studies.floor import posterior_mean
from peerage.studies.term import simulate_term


@pytest.mark.parametrize("fields", [{}, {"leniency": 0.3}, {"skill_effect": 0.8}, {"friendship": 0.5}])
def test_the_floor_is_a_posterior_mean(fields):
    """Only then is the truth, on average, equal to the estimate wherever that lies."""
    scenario = Scenario(students=1000 if "friendship" in fields else 4000, staff=1, **fields)
    simulated = generate(scenario, 0)
    course = key_of(simulated.tables).course
    best = posterior_mean(course, scenario, simulated.graders["noise"].to_numpy())
    assert np.polyfit(best, course.staff, 1)[0] == pytest.approx(1, abs=0.05)
    assert best.mean() == pytest.approx(course.staff.mean(), abs=0.01)


def test_the_floor_matches_the_conjugate_formula():
    scenario = Scenario(students=20, weak_share=0, strong_mean=0.5, strong_spread=0.05, noise=0.1)
    course = key_of(generate(scenario, 0).tables).course
    expected = (0.5 / 0.05**2 + 3 * course.peer_mean / 0.1**2) / (1 / 0.05**2 + 3 / 0.1**2)
    np.testing.assert_allclose(posterior_mean(course, scenario, np.full(20, 0.1)), expected, atol=1e-4)


def test_where_everyone_colludes_the_floor_is_the_spread_of_the_class():
    table, _ = sweeps.measure(sweeps.SWEEPS["collusion"], Setup(quick=True), "Figure 5", ["mean"], 1)
    errors, variance = by(table.filter(friendship=1), "method", "rmse"), 0.2 * 0.8 * 0.4**2 + 0.1**2
    assert errors["floor"] == pytest.approx(np.sqrt(variance), abs=0.03)
    assert errors["mean"] == pytest.approx(np.sqrt(variance + 0.38**2), abs=0.03)


@pytest.mark.parametrize("name", sweeps.SWEEPS)
def test_each_sweep_changes_the_class(name):
    sweep = sweeps.SWEEPS[name]
    ends = (sweep.scenario.with_fields(**{sweep.field: sweep.values[end]}) for end in (0, -1))
    first, last = (generate(each.with_fields(students=50), 0).tables["reviews"] for each in ends)
    assert not first.equals(last)


class Raised(peerage.Method, frozen=True):
    """The mean and a little more, which fails on a generous class."""

    by: float = 0
    most: float = 1

    def fit(self, course, context):
        assert np.nanmean(course.peer_mean) <= self.most
        return peerage.Estimate(course.peer_mean + self.by)


def test_a_figure_has_every_method_the_floor_and_ones_own(tmp_path):
    own = {"floor": Raised(), "_$up": Raised(by=0.3, most=0.6), "never": Raised(most=0), "pg1": "pg1", "mean": "median"}
    study = peerage.study("bias", tmp_path, methods=own, quick=True, jobs=1)
    table = pl.read_csv(tmp_path / "resan-figure-4b.csv")
    yours = ["floor (yours)", "_$up", "never", "mean (yours)"]
    assert set(table["method"]) == {*printed.RESAN_METHODS, "auto", "floor", *yours} and table.height == 2 * 14
    errors = by(table.filter(bias=-0.3), "method", "rmse")
    assert errors["floor"] < 0.15 < 0.25 < errors["mean"]
    assert (errors["floor (yours)"], errors["mean (yours)"]) == (errors["mean"], errors["median"])
    assert errors["_$up"] < 0.2 and table.filter(bias=0.3, method="_$up")["rmse"].item() is None
    assert "No result for _$up in ReSAN's Figure 4b where bias is 0.3. Raised.fit failed" in study.messages[1]
    figure = study.figures["resan-figure-4b"]
    looks = {(line.get_color(), line.get_marker()) for line in figure.axes[0].lines}
    assert len(looks) == len(figure.legends[0].texts) == 13
    assert (tmp_path / "resan-figure-4b.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "resan-figure-4b.png").read_bytes().startswith(b"\x89PNG")


def test_the_ablation_stands_beside_the_papers_numbers():
    study = peerage.study("ablation", methods=Raised(), quick=True, jobs=1)
    tables = study.tables
    assert all(tables[f"resan-table-{n}"].filter(method="Raised")["rmse"].count() for n in (5, 6))
    assert len(study.figures["resan-figure-7"].axes[0].containers) == 3
    ablated = tables["resan-table-6"].filter(method=printed.ABLATED)
    assert ablated["paper"].to_list() == [0.1916, 0.1873]
    np.testing.assert_allclose(ablated["rmse"], ablated["paper"], atol=0.04)
    assert tables["resan-table-5"].filter(assignment="Asst. 1")["paper"].to_list() == [
        0.1690,
        0.2670,
        None,
        0.1668,
        0.2670,
        None,
    ]


def test_heads_change_the_network():
    table = peerage.study("heads", quick=True, jobs=1).tables["resan-figure-6"].filter(assignment="average")
    assert table["heads"].to_list() == [1, 2] and table["rmse"].n_unique() == 2


def test_hu_table_3_is_exact():
    table = peerage.study("fixed-points").tables["hu-table-3"]
    assert table["reputation"].round(2).to_list() == [0.50, 0.77, 2.00, 2.59, 2.66, 2.67, 0.42, 0.79]
    assert table["paper"].equals(table["reputation"].round(2))


def test_the_simulated_term_has_what_every_table_needs_and_a_seed_repeats_it():
    first, again, other = (peerage.study("initial-input", quick=True, seed=seed).tables for seed in (0, 0, 1))
    assert list(first) == [f"hu-table-{number}" for number in (1, 4, 5, 6, 7)]
    assert by(first["hu-table-7"], "method", "paper_2015_abs_bias") == {
        "mean": 7.29,
        "hamer": 5.30,
        "hamer:start=sections": 3.32,
    }
    assert first["hu-table-1"].equals(again["hu-table-1"]) and not first["hu-table-1"].equals(other["hu-table-1"])


def test_hus_tables_take_methods_from_the_command_line(tmp_path, capsys):
    own = ["--method", "hamer", "--method", "hamer:variant=peerlogic,start=ones", "--method", "resan:heads=0"]
    assert run("study", "initial-input", *own, "--quick", "--out", tmp_path) == 2 and not any(tmp_path.iterdir())
    assert run("study", "initial-input", *own[:4], "--quick", "--out", tmp_path) == 0
    for number in (1, 4, 5, 6, 7):
        table = pl.read_csv(tmp_path / f"hu-table-{number}.csv")
        papers, same, default = (table.filter(method=each) for each in ("hamer", own[3], "hamer (yours)"))
        assert papers["rmse"].equals(same["rmse"]) and not papers["rmse"].equals(default["rmse"])
        assert default.height == papers.height and default["paper_2016_rmse"].count() == 0
    assert run("study", "fixed-points", *own[:2], "--out", tmp_path) == 0
    assert "compares no methods" in capsys.readouterr().out


def test_a_course_gets_the_tables_that_it_can_give(tmp_path):
    folder = write_course(
        tmp_path,
        reviews="assignment,grader,submission,score|x,a,w1,2|x,b,w1,4|x,a,w2,8|x,b,w2,8",
        staff="assignment,submission,score|x,w1,6|x,w2,7",
        assignments="assignment,max|x,10",
    )
    study = peerage.study("initial-input", course=folder)
    assert list(study.tables) == ["notes", "hu-table-1"]
    mean = study.tables["hu-table-1"].filter(method="mean", assignment="x")
    assert mean.select("abs_bias", "rmse").row(0) == pytest.approx((20, np.sqrt(500)))
    assert any("two rounds" in message for message in study.messages)


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["table9"], "no study called"), (["bias", "--course", "."], "takes no course")]
)
def test_bad_requests_get_one_message_and_write_nothing(tmp_path, capsys, arguments, cause):
    assert run("study", *arguments, "--out", tmp_path / "out") == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_help_names_every_study():
    assert all(name in _NAMES for name in STUDIES)


def test_the_gain_from_sections_owes_nothing_to_the_start():
    term, mixed = simulate_term(0), pl.col("assignment") == "OSS project"
    ids = term["reviews"]["grader"].unique().sort()
    grader = pl.when(mixed).then("grader").otherwise(pl.col("grader").replace(ids, ids.shuffle(1)))
    methods = ["hamer:variant=peerlogic", "hamer:variant=peerlogic,start=sections"]
    real, shuffled = (
        by(peerage.compare(tables, methods, shown=0, splits=1).scores.filter(mixed), "method", "rmse")
        for tables in (term, term | {"reviews": term["reviews"].with_columns(grader=grader)})
    )
    assert real[methods[1]] < real[methods[0]]
    assert shuffled[methods[1]] == pytest.approx(real[methods[1]], abs=1e-5)
