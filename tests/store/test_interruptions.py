"""Every kind of write survives a kill at any step, a full disk, a rival, and being pointed at the course itself."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from support import write_course

import peerage
from peerage import PeerageError
from peerage.methods import create
from peerage.store import journal
from peerage.store.edits import Work, set_aside
from peerage.web.app.state.workspace import Workspace

REVIEWS = "assignment,grader,submission,score|e1,a,b,4|e1,b,a,6|e1,c,a,7|e1,a,c,9"


def edit(place):
    workspace = Workspace(place / "course")
    with workspace.scratch, workspace.turn():
        snapshot = workspace.graded().snapshot
        workspace.save(snapshot, set_aside(snapshot, Work("e1", "a"), "b", "rude"), "Set aside")


WRITES = {
    "grade": lambda place: peerage.grade(place / "course", out=place / "out", report=False),
    "import": lambda place: peerage.import_course(place / "e2.csv", place / "course", staff=place / "marks.csv"),
    "release": lambda place: peerage.release(place / "course", update=True),
    "export": lambda place: peerage.export(place / "course", place / "out" / "book.csv"),
    "xlsx": lambda place: peerage.export(place / "course", place / "out" / "book.xlsx", draft=True),
    "feedback": lambda place: peerage.feedback(place / "course", place / "out"),
    "allocate": lambda place: peerage.allocate(place / "course", "e3", reviews=1, out=place / "course"),
    "app": edit,
}
each_write = pytest.mark.parametrize("kind", WRITES)


@pytest.fixture
def place(tmp_path):
    """A course with a workbook to convert, a release of the instructor's own, and earlier results."""
    place = write_course(tmp_path / "place", e2="grader,submission,score|a,b,1|b,c,2", marks="submission,score|b,2")
    course = write_course(
        place / "course",
        reviews=REVIEWS,
        staff="assignment,submission,score|e1,c,8",
        released="assignment,submission,grade,why|e1,a,5,appeal",
        allocation="assignment,grader,submission|e1,a,b",
        students="student|a|b|c",
    )
    pl.read_csv(course / "reviews.csv").write_parquet(course / "reviews.parquet")
    (course / "reviews.csv").unlink()
    (course / "peerage.toml").write_text('method = "mean"')
    write_course(place / "out", **dict.fromkeys(("grades", "checks", "book", "mail-merge"), "earlier"))
    return place


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and journal.BACKUPS not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def halves(place):
    """The course and the results, once each has been opened again."""
    for name in ("course", "out"):
        with journal.locked(place / name):
            pass
    return contents(place / "course"), contents(place / "out")


@each_write
def test_a_kill_at_any_step_leaves_each_folder_as_before_or_as_after(place, tmp_path, monkeypatch, kind):
    """What a kill leaves is what the disk holds at that moment, so the folders are copied before each step."""
    before, moments, numbers = halves(place), [], count()

    def watched(step):
        def take(*arguments, **options):
            moments.append(shutil.copytree(place, tmp_path / str(next(numbers))))
            return step(*arguments, **options)

        return take

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, watched(getattr(Path, name)))
        WRITES[kind](place)
    after, left = halves(place), [halves(moment) for moment in moments]
    assert before != after and before in left and after in left
    for course, out in left:
        assert (course, out) in (before, (after[0], before[1]), after)  # no grade goes out without its record


def in_a_child(place, prelude, kinds):
    script = f"""
import json, os, pathlib, signal, sys
sys.path[:0] = {[str(Path(__file__).parent), str(Path(__file__).parents[1])]!r}
from test_interruptions import WRITES, PeerageError
{prelude}
for kind in {list(kinds)!r}:
    try:
        WRITES[kind](pathlib.Path(sys.argv[1]))
    except PeerageError as error:
        print(json.dumps(str(error)))
"""
    return subprocess.run([sys.executable, "-B", "-c", script, place], capture_output=True, timeout=60)


def test_after_a_real_kill_the_next_command_reads_the_earlier_course_and_keeps_later_edits(place):
    before = contents(place / "course")
    kill = """
def replace(path, target, move=pathlib.Path.replace):
    move(path, target)
    if target.name == "reviews.csv":
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
pathlib.Path.replace = replace
"""
    assert in_a_child(place, kill, ["import"]).returncode not in (0, 1)
    assert {"reviews.csv", "reviews.parquet"} <= contents(place / "course").keys()
    write_course(place / "course", staff="assignment,submission,score|e1,c,7")
    assert peerage.grade(place / "course").grades["grade"].to_list() == [5, 4, 7]
    assert contents(place / "course") == before | {"staff.csv": (place / "course" / "staff.csv").read_bytes()}
    assert before["staff.csv"] in [path.read_bytes() for path in place.glob("course/backups/*/staff.csv")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_full_disk_is_a_clear_error_and_changes_nothing(place):
    before = contents(place)
    child = in_a_child(place, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (45, 45))", WRITES)
    assert child.returncode == 0, child.stderr.decode()
    assert b"could not be graded" not in child.stdout and not child.stderr
    assert ["the disk has room" in json.loads(line) for line in child.stdout.splitlines()] == [True] * len(WRITES)
    assert contents(place) == before


def test_a_journal_from_elsewhere_cannot_reach_outside_its_folder(place):
    planted = place / "course" / journal.JOURNAL
    planted.mkdir()
    (planted / "earlier-0").write_text("planted")
    (planted / "list.json").write_text('{"../new.csv": null}')
    peerage.grade(place / "course")
    assert not (place / "new.csv").exists()


def test_imports_at_the_same_time_take_turns(place):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: peerage.import_course(place / "e2.csv", place / "course", assignment=name), "xyz"))
    assert set(peerage.grade(place / "course").grades["assignment"]) == {"e1", "x", "y", "z"}


def test_a_release_made_meanwhile_is_not_overwritten(place):
    class Overtaken(peerage.Method, frozen=True):
        def fit(self, course, context):
            WRITES["release"](place)
            return create("mean").fit(course, context)

    with pytest.raises(journal.Conflict, match="changed meanwhile"):
        peerage.release(place / "course", method=Overtaken())


def test_writing_into_the_course_folder_loses_nothing(place):
    course = place / "course"
    before, grades = contents(course), peerage.grade(course).grades
    for _ in range(2):
        peerage.grade(course, out=course, report=False)
        peerage.feedback(course, course, draft=True)
        peerage.export(course, course / "book.csv", draft=True)
    assert before.items() <= contents(course).items()
    assert peerage.grade(course).grades.equals(grades)


@pytest.mark.parametrize("name", ["notes", "grades"])
def test_the_instructors_own_file_is_not_taken_for_an_earlier_result(place, name):
    before = contents(write_course(place / "course", **{name: "student,remark|a,extension granted"}))
    with pytest.raises(PeerageError, match=f"{name}.csv is not a result"):
        peerage.grade(place / "course", out=place / "course")
    assert contents(place / "course") == before


def test_results_are_not_written_among_forms(tmp_path):
    write_course(tmp_path, ann="grader,score|bob,4", bob="grader,score|ann,6")
    (tmp_path / "peerage.toml").write_text('layout = "file-name"\nmethod = "mean"')
    with pytest.raises(PeerageError, match="one of the course's forms"):
        peerage.export(tmp_path, tmp_path / "book.csv")
    assert sorted(contents(tmp_path)) == ["ann.csv", "bob.csv", "peerage.toml"]
