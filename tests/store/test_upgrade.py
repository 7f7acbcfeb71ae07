"""A change to a course marks its folder with today's format, and nothing else does."""

import shutil
import tomllib
from pathlib import Path

import pytest
from app_client import started
from support import run, write_course

import peerage

REVIEWS = "grader,submission,score|b,a,4|c,a,6|a,b,7|c,b,9|a,c,5|b,c,6"
NOTE = "Probably copied; tell the dean"
NOTED = f"assignment,submission,score,comment|Essay,w1,80,{NOTE}|Essay,w3,40,"
CHANGES = {
    "import": lambda folder: peerage.import_course(folder.parent / "talk.csv", folder, assignment="Talk"),
    "release": peerage.release,
    "export": lambda folder: peerage.export(folder, folder.parent / "upload.csv"),
    "feedback": lambda folder: peerage.feedback(folder, folder.parent / "pages"),
    "amend": lambda folder: peerage.amend(folder, "a", "deduct", 1, reason="late"),
    "allocate": lambda folder: peerage.allocate(folder, "Talk", reviews=1, out=folder),
    "rename": lambda folder: peerage.rename_assignment(folder, "Essay", "Paper"),
}


@pytest.fixture
def folder(tmp_path):
    """As it is written by hand."""
    write_course(tmp_path, talk="grader,submission,score|b,a,1|a,b,2")
    reviews = "assignment," + REVIEWS.replace("|", "|Essay,")
    return write_course(tmp_path / "course", reviews=reviews, assignments="assignment,max|Essay,10")


@pytest.fixture
def older(tmp_path):
    """As 0.1.0 left it, with a note that staff wrote for themselves. It seldom stated the format."""
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/format-1/course", tmp_path / "older")
    (folder / "peerage.toml").write_text((folder / "peerage.toml").read_text().replace("format = 1\n", ""))
    return write_course(folder, staff=NOTED)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def settings(folder):
    return tomllib.loads((folder / "peerage.toml").read_text("utf-8"))


def told(folder):
    return "".join(peerage.feedback(folder).table["message"])


@pytest.mark.parametrize("change", CHANGES)
def test_every_change_states_the_format(folder, change):
    CHANGES[change](folder)
    assert settings(folder) == {"format": 2}


def test_a_generated_course_states_the_format(tmp_path):
    peerage.simulate(tmp_path, students=10)
    assert settings(tmp_path) == {"format": 2}


def test_looking_changes_nothing_and_nor_does_a_release_that_fails(older, tmp_path):
    before = files(older)
    peerage.grade(older, out=tmp_path / "results", report=False)
    peerage.export(older, tmp_path / "upload.csv", draft=True)
    peerage.release(older, update=True, dry_run=True)
    with started(older) as tab:
        assert {tab.open(page).status for page in ("checks", "gradebook", "settings")} == {200}
    with pytest.raises(peerage.PeerageError):
        peerage.feedback(older, tmp_path / "upload.csv")  # which is no folder
    assert files(older) == before


@pytest.mark.parametrize(
    ("written", "upgraded"),
    [
        ("# Ask Jo\r\nformat = 1  # why?\r\nseed = 3\r\n", "# Ask Jo\r\nformat = 2  # why?\r\nseed = 3\r\n"),
        ("\ufeff# Größe\n[words]\nformat = 1", "\n# Größe\n[words]\nformat = 1"),
    ],
)
def test_comments_and_settings_stay(folder, written, upgraded):
    (folder / "peerage.toml").write_bytes(written.encode())
    peerage.release(folder)
    assert (folder / "peerage.toml").read_bytes().endswith(upgraded.encode()) and settings(folder)["format"] == 2


@pytest.mark.parametrize("change", CHANGES)
def test_a_newer_format_is_refused(folder, change):
    (folder / "peerage.toml").write_text("format = 3\nnovelty = true\n")
    before = files(folder.parent)
    with pytest.raises(peerage.PeerageError, match="format 3, from a newer Peerage"):
        CHANGES[change](folder)
    assert files(folder.parent) == before


def test_undoing_leaves_the_format_since_other_changes_may_rest_on_it(older):
    with started(older) as tab:
        page = tab.open("settings").send("main form", moderate="on")
        peerage.amend(older, "ann", "deduct", 1, reason="late")
        page = page.send(".undo")
        assert settings(older)["format"] == 2 and "moderate" not in settings(older) and NOTE not in told(older)
        page.send(".redo")
        assert settings(older)["moderate"]


def test_comments_of_format_1_stay_private_until_staff_send_them(older, tmp_path, capsys):
    for _ in ("before the upgrade", "after it"):
        assert run("feedback", older, "--out", tmp_path / "pages") == 0
        assert "send_staff_comments = true" in " ".join(capsys.readouterr().out.split())
        assert not any(NOTE.encode() in page for page in files(tmp_path / "pages").values())
    assert settings(older)["format"] == 2 and NOTE in (older / "staff.csv").read_text()
    with pytest.raises(peerage.PeerageError, match="may be private"):
        peerage.import_course(older, tmp_path / "copy")
    with started(older) as tab:
        assert "may be private" in tab.open("feedback").text()
        tab.open("settings").send("main form", send_staff_comments="on")
    assert NOTE in told(older)


@pytest.mark.parametrize("separator", ",;")
def test_comments_stay_private_where_format_1_was_only_imported_once(folder, separator):
    """As 0.1.0 wrote it, and as a spreadsheet saves that."""
    reviews = "assignment,grader,submission,score,excluded|Essay,b,a,4.0,|Essay,a,b,7.0,".replace(",", separator)
    write_course(folder, reviews=reviews, staff=f"submission,score,comment|a,5,{NOTE}")
    assert NOTE not in told(folder)
    peerage.release(folder)
    assert NOTE not in told(folder)


def test_comments_written_since_the_upgrade_are_sent(older):
    write_course(older, staff="assignment,submission,score|Essay,w1,80|Essay,w3,40")
    peerage.amend(older, "ann", "deduct", 1, reason="late")
    assert NOTE in told(write_course(older, staff=NOTED))


def test_comments_in_a_folder_made_by_hand_are_sent(folder):
    write_course(folder, staff="submission,score,comment|a,5,Well argued")
    assert "Well argued" in told(folder)
    peerage.release(folder)
    assert "Well argued" in told(folder)
    (folder / "peerage.toml").write_text('method = "mean"')
    assert "Well argued" in told(folder)
    (folder / "peerage.toml").write_text("format = 1")
    assert "Well argued" not in told(folder)
