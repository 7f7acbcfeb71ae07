"""What an installed Peerage needs, and what it must not assume."""

import gc
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import polars as pl
import pytest
from support import run, write_course

import peerage

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_the_dependencies_are_what_the_code_imports():
    code = "\n".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    modules = set(re.findall(r"^ *(?:import (?=[\w.]+(?: as \w+)?$)|from (?=[\w.]+ import ))(\w+)", code, re.M))
    homes = packages_distributions()
    imported = {homes[module][0].lower() for module in modules - sys.stdlib_module_names - {"peerage"}}
    declared = {re.match(r"[\w-]+", line)[0] for line in PROJECT["dependencies"]}
    assert imported - {"pandas"} == declared - {"ml-dtypes"}  # one is for its types only, and the other is JAX's


def test_the_app_searches_for_garbage_more_often_than_a_command_that_ends(monkeypatch):
    monkeypatch.setattr(peerage, "serve", lambda *_, **__: None)
    assert run("--version") == 0
    seldom = gc.get_threshold()
    assert run("serve") == 0
    assert gc.get_threshold() < seldom


def test_the_version_is_shown_and_in_the_changelog(capsys):
    assert run("--version") == 0
    assert capsys.readouterr().out == f"peerage {PROJECT['version']}\n"
    assert f"## {peerage.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_accents_in_arguments_survive_an_ascii_locale(tmp_path):
    write_course(tmp_path / "Größe", reviews="grader,submission,score|Zoë,美咲,7")
    arguments = ["import", "Größe/reviews.csv", "--out", "Kürs", "--assignment", "Übung"]
    subprocess.run([sys.executable, "-m", "peerage", *arguments], cwd=tmp_path, env=os.environ | ASCII, check=True)
    stored = pl.read_csv(tmp_path / "Kürs" / "reviews.csv")
    assert stored.select("assignment", "grader", "submission").rows() == [("Übung", "Zoë", "美咲")]


def test_without_jax_the_other_methods_still_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    course = peerage.simulate(students=20, staff=0.5).tables
    compared = set(peerage.compare(course, splits=1, jobs=1).methods["method"])
    assert {"auto", "pg1"} <= compared and "resan" not in compared
    with pytest.raises(peerage.PeerageError, match="needs JAX"):
        peerage.grade(course, "resan")
