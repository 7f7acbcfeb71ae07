"""Methods that another package offers, from a real distribution on the path."""

import os
import subprocess
import sys

import msgspec
import pytest
from support import by, ring, run, write_course

import peerage
from peerage import PeerageError
from peerage.web.service import grading
from peerage.web.service.worker import Posted

MODULE = """
import peerage

class Raised(peerage.Method, frozen=True):
    by: float = 0.1

    def fit(self, course, context):
        return peerage.Estimate(course.peer_mean + self.by)

    def train(self, courses, context, out):
        out.write_text(str(self.by))

class Short(peerage.Method, frozen=True):
    def fit(self, course, context):
        return peerage.Estimate(course.peer_mean[1:])

class Crashing(peerage.Method, frozen=True):
    def fit(self, course, context):
        return {}["grade"]

class Needy(Raised, frozen=True, kw_only=True):
    key: str
"""
BROKEN = {
    "short": ("lab_methods:Short", "short.fit gave `grade` the shape"),
    "crashing": ("lab_methods:Crashing", "crashing.fit failed at lab_methods.py, line 19, with KeyError"),
    "needy": ("lab_methods:Needy", "missing required field `key`"),
    "absent": ("lab_absent:Gone", "absent of the package lab could not be loaded: ModuleNotFoundError"),
    "module": ("lab_methods", "not a subclass of peerage.Method"),
    "twice": ("lab_methods:Raised", "The packages lab and rival each offer"),
}
# Its class is defined in `__main__`, and the other is offered by the package. Workers must get both.
SCRIPT = """
import msgspec, peerage

class Mine(peerage.Method, frozen=True):
    steps: list[float] = msgspec.field(default_factory=list)

    def fit(self, course, context):
        return peerage.Estimate(course.peer_mean + sum(self.steps))

own = {"mine": Mine(steps=[0.1, 0.1]), "theirs": "raised:by=0.2"}
table = peerage.study("initial-input", course="course", methods=own, jobs=2).tables["hu-table-1"]
print(*(round(table.filter(method=each, assignment="average")["rmse"].item()) for each in ("mean", *own)))
"""


def install(folder, package, entries):
    (info := folder / f"{package}-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[peerage.methods]\n" + "".join(f"{a} = {b}\n" for a, b in entries.items()))


@pytest.fixture
def course(tmp_path, monkeypatch):
    good = {"Raised": "lab_methods:Raised", "median": "lab_methods:Raised"}
    install(tmp_path / "site", "lab", good | {name: home for name, (home, _) in BROKEN.items()})
    install(tmp_path / "site", "rival", {"twice": "lab_methods:Raised"})
    (tmp_path / "site/lab_methods.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path / "site")
    staff = "submission,score|s0,4|s1,5|s2,6|s3,7"
    yield write_course(
        tmp_path / "course", reviews=ring([4, 5, 6, 7, 8]), staff=staff, assignments="assignment,max|a,10"
    )
    sys.modules.pop("lab_methods", None)


def test_it_grades_by_name_and_cannot_take_a_built_in_one(course):
    (course / "peerage.toml").write_text('method = "RAISED:by=0.2"')
    result = peerage.grade(course)
    assert (result.method, result.settings, result.grades["grade"][-1]) == ("raised", {"by": 0.2}, 10)
    assert peerage.grade(course, "median").grades["grade"][-1] == 8


def test_it_trains_and_the_advice_names_no_settings(course, capsys):
    assert run("train", course, "--method", "raised:by=0.3", "--out", course / "model.npz") == 0
    assert (course / "model.npz").read_text() == "0.3" and "--method raised --set" in capsys.readouterr().out


def test_help_and_errors_list_it_and_nothing_imports_it_unasked(course, capsys):
    for command in ("grade", "compare", "study", "train"):
        assert run(command, "--help") == 0 and "needy, raised, short" in " ".join(capsys.readouterr().out.split())
    with pytest.raises(PeerageError, match=r"resan-pretrained, absent, .* raised"):
        peerage.grade(course, "rised")
    assert "lab_methods" not in sys.modules


def test_a_built_in_method_looks_for_no_other(course, monkeypatch):
    monkeypatch.delattr("importlib.metadata.entry_points")
    assert run("grade", course, "--method", "hamer:variant=sqrt", "--out", course / "out") == 0


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_one_gives_one_error(course, capsys, name):
    assert run("grade", course, "--method", name, "--out", course / "out") == 2
    assert BROKEN[name][1] in capsys.readouterr().err and not (course / "out").exists()


def test_a_comparison_of_all_skips_the_broken(course, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    comparison = peerage.compare(course, shown=0, splits=1, jobs=1)
    reasons = by(comparison.skipped, "method", "reason")
    assert all(cause in reasons[name] for name, (_, cause) in BROKEN.items())
    assert by(comparison.methods, "method", "rmse")["raised"] == pytest.approx(0.1)


def test_workers_get_it_and_a_method_from_a_script(course):
    path = os.pathsep.join([str(course.parent / "site"), *sys.path])
    options = {"cwd": course.parent, "env": os.environ | {"PYTHONPATH": path}, "text": True}
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], **options).split() == ["0", "20", "20"]


def test_the_http_api_neither_runs_nor_names_it(course):
    body = msgspec.json.encode({"reviews": ring([4, 5, 6, 7]).to_dicts(), "method": "raised"})
    with pytest.raises(PeerageError, match=r"no method called 'raised' here.*resan-pretrained\.$"):
        grading.answer(Posted(body=body, content_type="application/json", may_be_slow=True))
