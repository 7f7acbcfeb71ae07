"""Initial input from the course. Table II has two fixed points, so the one reached shows which start was used."""

import numpy as np
import polars as pl
import pytest
from support import matrix

import peerage
from peerage.methods import Context, create
from peerage.methods.classic import hamer
from peerage.methods.classic.panels import panels
from peerage.simulation import Scenario, generate
from peerage.store import LoadedCourse

TABLE_II = matrix("10 9 10 8 | 7 6 8 7 | 7 - 2 4 | 6 7 3 3")
DOUBTS_C = matrix("9 8 2 7 | 7 8 1 5 | 3 4 10 6 | 5 4 10 2")
DOUBTS_A = matrix("2 8 9 7 | 1 5 7 8 | 10 6 3 4 | 10 2 5 4")
FROM_ONES, DOUBTING_C = np.array([[9.0035, 7.2541, 3.5140, 3.6914], [9.3578, 6.6794, 5.8240, 5.8043]])


def labelled(table, **columns):
    return table.with_columns(**{name: pl.lit(value) for name, value in columns.items()})


def term(*tables, **columns):
    names = [f"a{number}" for number in range(len(tables))]
    reviews = [labelled(table, assignment=name) for name, table in zip(names, tables, strict=True)]
    assignments = pl.DataFrame({"assignment": names, "min": 0, "max": 10, **columns})
    return {"reviews": pl.concat(reviews, how="diagonal"), "assignments": assignments}


def staff(*scores):
    return pl.DataFrame({"assignment": "a0", "submission": [f"w{i + 1}" for i in range(len(scores))], "score": scores})


@pytest.mark.parametrize(
    ("start", "course", "expected"),
    [
        ("ones", term(DOUBTS_C, TABLE_II), FROM_ONES),
        ("previous", term(DOUBTS_C, TABLE_II), DOUBTING_C),
        ("previous", term(DOUBTS_C, DOUBTS_A, TABLE_II), FROM_ONES),
        ("category", term(DOUBTS_C, DOUBTS_A, TABLE_II, category=["Essay", "code", "essay"]), DOUBTING_C),
        ("formative", term(pl.concat([labelled(DOUBTS_C, round="1"), labelled(TABLE_II, round="2")])), DOUBTING_C),
        ("calibration", term(DOUBTS_A, TABLE_II, calibration=[True, False]) | {"staff": staff(4, 2, 9)}, DOUBTING_C),
    ],
)
def test_the_start_chooses_the_fixed_point_and_says_so(start, course, expected):
    result = peerage.grade(course, "hamer", settings={"start": start})
    assert result.grades["grade"].to_numpy()[-4:] == pytest.approx(expected, abs=2e-4)
    said = "different fixed points: grades differ by up to 23.1%" in " ".join(result.messages)
    assert said == (expected is DOUBTING_C)


def test_sections_start_from_their_own_category_and_combine_by_weight():
    project = pl.concat([labelled(TABLE_II, criterion=name) for name in ("prose", "tests")])
    rubric = {"criterion": ["prose", "tests"], "weight": [0.3, 0.7], "category": ["essay", "code"]}
    course = term(DOUBTS_C, DOUBTS_A, project, category=["essay", "code", None])
    course["rubric"] = pl.DataFrame({"assignment": "a2", "min": 0, "max": 10, **rubric})
    result = peerage.grade(course, "hamer", settings={"start": "sections"})
    assert result.grades["grade"].to_numpy()[-4:] == pytest.approx(0.3 * DOUBTING_C + 0.7 * FROM_ONES, abs=2e-4)
    assert "For a0, a1, start=sections has nothing earlier" in " ".join(result.messages)
    assert result.weights["weight"].sum() == pytest.approx(12, abs=1e-4)


@pytest.mark.parametrize("start", ["formative", "calibration", "previous", "category", "sections"])
def test_a_start_runs_on_a_term_that_has_what_it_needs_and_is_refused_elsewhere(start):
    shape = {"assignments": 3, "categories": 2, "rounds": 2, "criteria": 4, "criterion_categories": 2}
    course = LoadedCourse.open(
        generate(Scenario(students=12, calibration=3, missing=0.2, team_size=2, **shape)).tables
    ).course
    for method in (create(name, {"start": start}) for name in ("hamer", "lauw")):
        assert np.isfinite(method.fit(course, Context()).grade[course.review_count > 0]).all()
        with pytest.raises(peerage.PeerageError, match=f"start={start} needs"):
            method.fit(LoadedCourse.open(term(TABLE_II)).course, Context())


@pytest.mark.parametrize(
    ("method", "settings", "expected"),
    [
        ("hamer", {"variant": "peerlogic"}, [0.944, 0.850, 0.709, 2.262]),
        ("hamer", {}, [1.037, 0.700, 0.778, 2.3245]),
        ("lauw", {}, [0.180, 0.087, -0.277, -0.177]),
    ],
)
def test_the_supervised_forms(method, settings, expected):
    course = LoadedCourse.open(term(TABLE_II) | {"staff": staff(9, 7, 5, 4)}).course
    (panel,) = panels(course)
    assert create(method, settings).supervised(panel, course.staff) == pytest.approx(expected, abs=6e-4)


def test_the_shortcut_for_large_tasks_reaches_the_same_grades_sooner(monkeypatch):
    course = LoadedCourse.open(generate(Scenario(students=2000)).tables).course
    plain = create("hamer").fit(course, Context())
    monkeypatch.setattr(hamer, "_LARGE", 0)
    quick = create("hamer").fit(course, Context())
    assert quick.converged and quick.iterations < plain.iterations
    assert np.quantile(np.abs(quick.grade - plain.grade), 0.99) < 1e-3
