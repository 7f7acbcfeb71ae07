"""Changes are undone and redone, after a restart too, and never over what was changed elsewhere."""

from unittest.mock import patch

import pytest
from app_client import started
from support import write_course

import peerage
from peerage.store import journal, undo
from peerage.store.snapshot import Snapshot
from peerage.store.undo import HIDDEN, UndoHistory
from peerage.web.app.state.workspace import Workspace

WORK = "work?assignment=Essay&submission=a"


@pytest.fixture
def folder(tmp_path):
    write_course(tmp_path, reviews="grader,submission,score|b,a,40|a,b,70", assignments="assignment,max|Essay,100")
    (tmp_path / "peerage.toml").write_text('format = 2\nmethod = "mean"')
    return tmp_path


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not {HIDDEN, "backups"} & {*path.parts})
    return {path: path.read_bytes() for path in paths}


def write(folder, name, text):
    earlier = Snapshot.of(folder)
    Workspace(folder).save(earlier, earlier.with_files({name: text.encode()}), f"Wrote {name}.")


def mark(folder, score):
    write(folder, "staff.csv", f"submission,score\na,{score}\n")


def press(folder, button):
    with started(folder, "import") as tab:
        return tab.send(button)


def test_every_change_goes_back_and_forth_across_restarts(folder):
    states = [files(folder)]
    mark(folder, 50)
    states.append(files(folder))
    with Workspace(folder).releasing(Snapshot.of(folder).version, "Released Essay."):
        peerage.release(folder)
    states.append(files(folder))
    with started(folder) as tab:
        assert "Released Essay. Files that were already downloaded" in tab.text(".undo")
        assert not tab.soup.select(".undo [data-key]")
        tab.open("assignment?name=Essay").send("#rename", new_name="Paper")
    states.append(files(folder))
    for state, warned in zip(states[-2::-1], (False, True, False), strict=True):
        assert ("not recalled" in press(folder, ".undo").text(".notice.good")) == warned
        assert files(folder) == state
    for state in states[1:]:
        press(folder, ".redo")
        assert files(folder) == state


def test_a_new_change_ends_redo_and_the_history_is_no_part_of_the_course(folder):
    version = Snapshot.of(folder).version
    mark(folder, 50)
    press(folder, ".undo")
    assert Snapshot.of(folder).version == version
    mark(folder, 60)
    assert not UndoHistory.of(folder).undone and len(list((folder / HIDDEN).glob("*.zip"))) == 1
    assert (folder / HIDDEN).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("limit", "most", "kept"), [("MOST_CHANGES", 2, 2), ("MOST_BYTES", 1, 1)])
def test_the_history_is_bounded(folder, limit, most, kept):
    with patch.object(undo, limit, most):
        for score in (1, 2, 3):
            mark(folder, score)
    assert len(UndoHistory.of(folder).done) == len(list((folder / HIDDEN).glob("*.zip"))) == kept
    press(folder, ".undo")
    assert (folder / "staff.csv").read_text().endswith("a,2\n")


def test_redo_spares_a_file_that_was_changed_elsewhere(folder):
    mark(folder, 50)
    press(folder, ".undo")
    before = files(write_course(folder, staff="submission,score|b,80"))
    assert "staff.csv has since been changed elsewhere" in press(folder, ".redo").text("#problem")
    assert files(folder) == before


def test_undo_does_not_leave_a_course_that_cannot_be_graded(folder):
    write(folder, "assignments.csv", "assignment,max\nEssay,200\n")
    before = files(write_course(folder, staff="submission,score|b,150"))
    assert "could then not be graded" in press(folder, ".undo").text("#problem")
    assert files(folder) == before and UndoHistory.of(folder).done


def test_a_damaged_history_harms_nothing(folder):
    mark(folder, 50)
    before, index = files(folder), folder / HIDDEN / "undo.json"
    whole = index.read_text()
    for damaged in (whole[:20], whole.replace("staff.csv", "../staff.csv")):
        index.write_text(damaged)
        assert not UndoHistory.of(folder).done
    index.write_text(whole)
    next((folder / HIDDEN).glob("*.zip")).write_text("damaged")
    assert "missing or damaged" in press(folder, ".undo").text("#problem") and files(folder) == before


def test_a_change_and_its_history_are_written_together_or_not_at_all(folder):
    mark(folder, 50)
    before, history, move = files(folder), UndoHistory.of(folder), journal._move

    def fail_on_the_index(file, target):
        if target.name == "undo.json":
            raise OSError("no room")
        move(file, target)

    with patch.object(journal, "_move", fail_on_the_index), pytest.raises(peerage.PeerageError, match="no room"):
        mark(folder, 60)
    assert files(folder) == before and UndoHistory.of(folder) == history


def test_undo_on_the_page_of_what_it_removes_leads_to_the_course(folder):
    write(folder, "reviews.csv", "grader,submission,score\nb,a,40\na,b,70\na,late,60\n")
    with started(folder) as tab:
        after = tab.open("work?assignment=Essay&submission=late").send(".undo")
    assert after.status == 200 and "Undone: Wrote reviews.csv." in after.text()


def test_the_archives_of_a_lost_index_are_cleared(folder):
    mark(folder, 50)
    (folder / HIDDEN / "undo.json").write_text("damaged")
    mark(folder, 60)
    assert len(list((folder / HIDDEN).glob("*.zip"))) == 1
