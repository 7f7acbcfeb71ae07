"""The README and the manual: their examples work, their links lead somewhere, and they leave nothing out."""

import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import polars as pl
import pytest
import typer
from fastapi.testclient import TestClient
from platforms import edx_files, expertiza_files, moodle_files
from support import run, write_course

import peerage
from peerage import methods
from peerage.cli import app
from peerage.cli.options import parse_settings
from peerage.registry import GROUP
from peerage.simulation.demo import demo_tables
from peerage.store.config import Config
from peerage.web.service.routes import create_app

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
MANUAL = "\n".join(PAGES.values())
COMMANDS = typer.main.get_command(app).commands
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
# These need a platform, run until interrupted, or train a network. Their arguments are checked.
NOT_RUN = re.compile(r"https://|peerage (serve|train|pretrain|study (all|accuracy|collusion))|resan |model=")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with the files that the examples name."""
    desk = tmp_path_factory.mktemp("desk")
    tables = demo_tables()
    write_course(desk / "course", **tables)
    shutil.copytree(desk / "course", desk / "peerage-demo" / "course")
    peerage.grade(desk / "course", "mean", out=desk / "results", report=False)
    owned = {
        kind: tables[kind].join(tables["authors"], on=["assignment", "submission"]) for kind in ("reviews", "staff")
    }
    week1, week2 = (owned["reviews"].filter(assignment=name) for name in ("a1", "a2"))
    form = {"Your name": "grader", "Whose work?": "student", "Mark": "score"}
    students = tables["authors"]["student"].unique().sort()
    download = "Student,ID,SIS Login ID,Section,Essay (9),a1 (1),a2 (2),a3 (3)|Points Possible,,,,50,20,20,20"
    write_course(
        desk,
        week1=week1.select(**form),
        week2=week2.select(**form),
        reviews=week1.select("grader", "score", submission="student"),
        staff=owned["staff"].filter(assignment="a1").select("score", submission="student"),
        students=students.to_frame(),
        friends="student,other|s01,s02",
        teams="submission,student|Team 1,ann",
        download=download + "".join(f"|Name {n},{n},{student},A,,,," for n, student in enumerate(students, 101)),
    )
    pl.read_csv(desk / "reviews.csv").write_excel(desk / "marks.xlsx")
    review = edx_files.Assessment(1, "bob", [("Style", 4)])
    responses = edx_files.response("ann", review, earned=4, possible=5), edx_files.response("bob")
    edx_files.report(desk / "COURSE_ORA_data_DATE.csv", *responses)
    expertiza_files.details(desk / "Assignment12_Details.csv", {expertiza_files.ROUND_1: [("bob", "Team 1", [4, 3])]})
    work = moodle_files.submission(1, moodle_files.assessment(1, 2, 80, [8]))
    workshop = moodle_files.workshop(work, form=moodle_files.accumulative((10, 1)))
    moodle_files.pack(desk / "backup.mbz", moodle_files.backup_files(workshop, users=["ann", "bob"]))
    return desk


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if BLOCK.search(text)])
def test_the_examples_work(page, desk, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    monkeypatch.setenv("COLUMNS", "200")
    names, requests, printed = {"peerage": peerage}, [], ""
    for block in BLOCK.finditer(PAGES[page]):
        language, code = block.groups()
        last_named = [Path(name) for name in re.findall(r"`(\S+\.csv)`", PAGES[page][: block.start()])[-1:]]
        if language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "csv":  # it is saved as the file that was named last
            last_named[0].parent.mkdir(exist_ok=True)
            last_named[0].write_text(code, "utf-8")
        elif language == "output":  # lines that the last commands printed, or that the file named last holds
            seen = squeezed(printed + "".join(path.read_text("utf-8") for path in last_named if path.exists()))
            assert [line for line in code.splitlines() if squeezed(line) not in seen] == []
        elif language == "toml" and "project" in (package := tomllib.loads(code)):
            (entry,) = package["project"]["entry-points"][GROUP].values()
            assert issubclass(names[entry.partition(":")[2]], peerage.Method)
        elif language == "toml":
            Path("course/peerage.toml").write_text(code, "utf-8")
            config = Config().overridden(**{**tomllib.loads(code), "columns": None})
            methods.create(config.method, config.settings)
        elif code.startswith("curl"):
            requests.append(shlex.split(code))
        else:
            for line in re.findall(r"^peerage .*", code, re.M):
                follow(line)
            printed = capsys.readouterr().out
    if requests:
        with TestClient(create_app()) as client:
            assert [curl(client, *words[1:]).json()["grades"] != [] for words in requests] == [True] * len(requests)


def squeezed(text):
    """Without its spacing, or the last digits of long decimals, which differ between processors."""
    return re.sub(r"(\.\d{3})\d+", r"\1", " ".join(text.split()))


def follow(line):
    _, name, *arguments = shlex.split(line, comments=True)
    if not NOT_RUN.search(line):
        assert run(name, *arguments) == 0, line
        return
    given = COMMANDS[name].make_context(name, arguments).params
    named = given.get("method") or ()
    for method in [named] if isinstance(named, str) else named:
        methods.create(method, parse_settings(given.get("settings")))


def curl(client, url, *options):
    if options[0] == "--json":
        return client.post(url, content=options[1], headers={"Content-Type": "application/json"})
    fields = dict(field.split("=", 1) for field in options[1::2])
    files = {name: (value[1:], Path(value[1:]).read_bytes()) for name, value in fields.items() if value[0] == "@"}
    return client.post(url, files=files, data={name: fields[name] for name in fields.keys() - files.keys()})


def anchors(text):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', BLOCK.sub("", text)):
            file, _, anchor = link.partition("#")
            target = (ROOT / page).parent / file if file else ROOT / page
            if not target.is_file() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append((page, link))
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"]({page})" not in PAGES["README.md"]] == []


def test_the_accuracy_benchmark_scores_the_plain_mean_as_one(tmp_path, monkeypatch, capsys):
    peerage.simulate(tmp_path / "two-scales", students=50, staff=1, peer_min=1, peer_max=5, staff_max=100)
    peerage.simulate(tmp_path / "few-marks", students=50, staff=0.1)
    monkeypatch.setattr("sys.argv", ["accuracy.py", str(tmp_path), "--method", "mean", "--splits", "2"])
    runpy.run_path(str(ROOT / "benchmarks" / "accuracy.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines()[2:-1] == ["| two-scales | 1.000 | - | - |", "| All | 1.000 | - | - |"]


def test_every_command_has_an_example_and_every_option_is_described():
    examples = "".join(code for _, code in BLOCK.findall(MANUAL))
    assert set(re.findall(r"^peerage (\w+)", examples, re.M)) == COMMANDS.keys()
    described = set(re.findall(r"--[a-z][\w-]*", MANUAL))
    options = ((name, [*each.opts, *each.secondary_opts]) for name in COMMANDS for each in COMMANDS[name].params)
    assert [(name, flags) for name, flags in options if flags[0][0] == "-" and described.isdisjoint(flags)] == []


def test_every_method_is_in_the_manual_and_the_help():
    assert (
        set(re.findall(r"^\| `([\w-]+)`", PAGES["docs/methods.md"].split("\n## ")[0], re.M)) == methods.METHODS.keys()
    )
    help_text = next(each.help for each in COMMANDS["grade"].params if each.name == "method")
    assert set(re.findall(r"[\w-]+", help_text)) >= methods.METHODS.keys()


def test_the_reference_names_exactly_the_public_api():
    named = set(re.findall(r"peerage\.(\w+)", PAGES["docs/python.md"]))
    assert named - {"__version__", "simulation", "methods"} == set(peerage.__all__)
    assert all(getattr(peerage, name) for name in peerage.__all__)
