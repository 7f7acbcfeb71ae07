"""NAME:SETTING=VALUE, wherever a method is named."""

import polars as pl
import pytest
from support import run

import peerage
from peerage import PeerageError
from peerage.methods import create
from peerage.registry import settings_in

ONCE = "Hamer : iterations = 1"  # a setting that shows in every grade


@pytest.fixture
def course(tmp_path):
    peerage.simulate(tmp_path / "course", students=12, staff=0.3, peer_max=10)
    return tmp_path / "course"


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("resan", {}),
        ("resan: ", {}),
        ("resan: edge-weight = False , heads=2,", {"edge_weight": "False", "heads": "2"}),
        (r"resan:model=C:\Fall, 2026\a=b.npz,heads=2,heads=2", {"model": r"C:\Fall, 2026\a=b.npz", "heads": "2"}),
    ],
)
def test_values_stay_as_they_are_written(text, settings):
    assert settings_in(text) == settings


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("hamer:sqrt", {}, "as in hamer:variant=sqrt"),
        ("hamer:variant=sqrt,variant=mean", {}, "two values"),
        ("hamer:variant=sqrt", {"variant": "mean"}, "two values"),
        ("hamer:iterations=many", {"iterations": 5}, "Bad setting"),
        ("mean:a=1", {}, "It has no settings"),
        (":variant=sqrt", {}, "no method called ''"),
    ],
)
def test_what_is_unclear_is_refused(text, settings, cause):
    with pytest.raises(PeerageError, match=cause):
        create(text, settings)


def test_one_value_may_be_given_twice_in_other_spellings():
    assert create("vancouver:debias=TRUE,epsilon=1", {"debias": True, "epsilon": "1.0"}).debias


def test_the_course_keeps_settings_for_its_own_method_and_a_call_overrides_them(course):
    (course / "peerage.toml").write_text('method = "hamer:variant=sqrt"\n[settings]\niterations = 7\n')

    def chosen(method=None, **settings):
        result = peerage.grade(course, method, settings=settings)
        return result.method, result.settings.get("variant"), result.settings["iterations"]

    assert chosen() == chosen("HAMER") == ("hamer", "sqrt", 7)
    assert chosen(variant="mean") == chosen("hamer:variant=mean") == ("hamer", "mean", 7)
    assert chosen("hamer:iterations=9") == ("hamer", "sqrt", 9)
    assert chosen("lauw:alpha=1") == ("lauw", None, 1000)
    (course / "peerage.toml").write_text('method = "hamer:iterations=8"\n[settings]\niterations = 7\n')
    with pytest.raises(PeerageError, match=r"peerage\.toml: The setting iterations has two values"):
        peerage.grade(course)


def test_every_function_that_grades_takes_it(course, tmp_path):
    grades = peerage.grade(course, "hamer", settings={"iterations": 1}).grades.sort("submission")
    assert not grades.equals(peerage.grade(course, "hamer").grades.sort("submission"))
    work = grades.filter(source="peers").row(0, named=True)
    assert peerage.explain(course, work["submission"], method=ONCE).grade == work["grade"]
    students = peerage.student_grades(course, method=ONCE).sort("submission")
    assert students["grade"].to_list() == pytest.approx(grades["grade"].to_list(), abs=0.01)
    student = students.filter(submission=work["submission"])["student"].item()
    amended = peerage.amend(course, student, "add", "0.5", reason="appeal", method=ONCE)
    assert amended["work_grade"].item() == pytest.approx(work["grade"], abs=0.01)


@pytest.mark.parametrize("command", ["grade", "export", "feedback", "release"])
def test_a_command_gives_the_same_files_either_way(tmp_path, command):
    def written(name, *options):
        peerage.simulate(course := tmp_path / name, students=12, staff=0.3, peer_max=10)
        out = ["--out", course / ("out.csv" if command == "export" else "out")] * (command != "release")
        out += ["--no-report"] * (command == "grade")
        assert run(command, course, "--method", *options, *out) == 0
        return pl.read_csv(course / ("out/grades.csv" if command == "grade" else "released.csv"))["grade"].to_list()

    assert written("a", ONCE) == written("b", "hamer", "--set", "iterations=1") != written("c", "hamer")


def test_the_demo_and_allocation_open_a_course_that_names_its_method_so(course, tmp_path):
    (course / "peerage.toml").write_text(f'method = "{ONCE}"')
    assert peerage.demo(tmp_path).settings["iterations"] == 1
    assert peerage.allocate(course, "next").height == 36


def test_set_cannot_contradict_itself(course, capsys):
    assert run("grade", course, "--out", course / "out", "--set", "a-b=1", "--set", "a_b=2") == 2
    assert "two values: 1 and 2" in capsys.readouterr().err
