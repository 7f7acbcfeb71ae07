"""Edits change what they must in a course's files, and nothing else."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import xlsxwriter
from support import by, write_course

import peerage
from peerage import PeerageError
from peerage.store.cells import with_scale
from peerage.store.config import FILE, FORMAT_LINE
from peerage.store.edits import Work, set_aside
from peerage.store.journal import Conflict
from peerage.store.marks import Mark, set_mark
from peerage.store.plain import as_plain_file, laid_out
from peerage.store.snapshot import Snapshot
from peerage.web.app.state.workspace import Workspace

REVIEWS = "grader,submission,score|a,w1,4|b,w1,6|a,w2,7|b,w2,9"
W1, W2 = Work("assignment", "w1"), Work("assignment", "w2")


def grades(folder):
    return by(peerage.grade(folder, "mean").grades, "submission", "grade")


def set_staff_grade(snapshot, work, total):
    return set_mark(snapshot, work, Mark(total))


def edit(folder, change, *arguments):
    snapshot = Snapshot.of(folder)
    snapshot.leading_to(change(snapshot, *arguments)).commit()


def in_the_app(workspace, change, *arguments):
    with workspace.turn():
        snapshot = workspace.graded().snapshot
        workspace.save(snapshot, change(snapshot, *arguments), "Edited")


@pytest.fixture
def course(tmp_path):
    return write_course(tmp_path / "course", reviews=REVIEWS)


@pytest.mark.parametrize(
    ("name", "encoding", "before", "after"),
    [
        ("staff.csv", "utf-8", "submission,score", "submission,score\nw1,5.5\n"),
        (
            "Staff.csv",
            "cp1252",
            'Marks for week 1\r\nAuthor;Mark;Remark\r\nw2;8,25;"très\r\nbien; oui"\r\nAverage;8,25;\r\n',
            'Marks for week 1\r\nAuthor;Mark;Remark\r\nw2;8,25;"très\r\nbien; oui"\r\nw1;5,5;\r\nAverage;8,25;\r\n',
        ),
        ("staff.tsv", "utf-16", "submission\tscore\tby\nw1\t\t李\n", "submission\tscore\tby\nw1\t5.5\t李\n"),
        (
            "staff.csv",
            "utf-8-sig",
            'sep=,\nsubmission,score,sum\n"w2",8,=B2\n\nw1,4,=B4\n',
            'sep=,\nsubmission,score,sum\n"w2",8,=B2\n\nw1,5.5,=B4\n',
        ),
        ("staff.csv", "utf-8", "submission,score\n\nw2,8\n\nw1,4\n", "submission,score\n\nw2,8\n\nw1,5.5\n"),
    ],
)
def test_a_text_file_keeps_its_dialect_and_its_other_rows(course, name, encoding, before, after):
    (course / name).write_bytes(before.encode(encoding))
    edit(course, set_staff_grade, W1, 5.5)
    assert (course / name).read_bytes() == after.encode(encoding)
    assert grades(course)["w1"] == 5.5


def test_removing_a_mark_keeps_the_owners_remark(course):
    write_course(course, staff="submission,score,remark|w1,4,late|w2,7,")
    edit(course, set_staff_grade, W1, None)
    edit(course, set_staff_grade, W2, None)
    assert (course / "staff.csv").read_text() == "submission,score,remark\nw1,,late\n"


def test_a_review_is_set_aside_and_counted_again(tmp_path):
    folder = write_course(tmp_path, reviews="Reviewer,Author,Style,Depth,Section|a,w1,1,3,B|b,w1,2,4,C")
    edit(folder, set_aside, W1, "a", "=copied")
    lines = ["Reviewer,Author,Style,Depth,Section,excluded", "a,w1,1,3,B,'=copied", "b,w1,2,4,C,"]
    assert (folder / "reviews.csv").read_text().splitlines() == lines
    assert grades(folder) == {"w1": 6}
    edit(folder, set_aside, W1, "a", None)
    assert grades(folder) == {"w1": 5}
    with pytest.raises(peerage.PeerageError, match="would not read back"):
        edit(folder, set_aside, W1, "a", "no")


def test_a_mark_names_its_assignment_and_round(tmp_path):
    reviews = "assignment,round,grader,submission,score|e1,1,a,w1,3|e1,2,a,w1,5|e2,1,a,w1,9"
    folder = write_course(tmp_path, reviews=reviews, staff="assignment,round,submission,score|e1,1,w1,4")
    edit(folder, set_staff_grade, Work("e1", "w1", "2"), 6)
    assert (folder / "staff.csv").read_text().splitlines()[1:] == ["e1,1,w1,4", "e1,2,w1,6"]
    edit(folder, with_scale, "e2", (0, 10))
    assert (folder / "assignments.csv").read_text() == "assignment,min,max\ne1,,\ne2,0,10\n"


def test_a_teams_mark_under_a_members_id_is_the_one_changed(course):
    write_course(course, authors="submission,student|w1,x|w1,y|w2,z", staff="submission,score|y,4")
    edit(course, set_staff_grade, Workspace(course).graded().submission("assignment", "w1").work, 5)
    assert (course / "staff.csv").read_text() == "submission,score\ny,5\n"


def workbook(folder):
    sheets = {
        "reviews": [["grader", "submission", "score", "Room"], ["a", "w1", 4, "R1"], ["b", "w1", 6, "R2"]],
        "staff": [["submission", "score", "Room"], ["w2", 8, "R1"]],
    }
    with xlsxwriter.Workbook(folder / "reviews.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)


def parquet(folder):
    rows = {"grader": ["a", "b"], "submission": ["w1", "w1"], "score": [4, 6], "Room": ["R1", "R2"]}
    pl.DataFrame(rows).write_parquet(folder / "reviews.parquet")
    write_course(folder, staff="submission,score|w2,8")


def matrix_with_choices(folder):
    write_course(folder, reviews="Who,Room,w1|a,R1,4/10|b,R2,6/10", staff="submission,Final|w2,8")
    choices = 'layout = "grader-rows"\n[columns]\ngrader = "Who"\nscore = "w1"\nstaff.score = "Final"\n'
    (folder / "peerage.toml").write_text(f"seed = 3\n{choices}")


@pytest.mark.parametrize("lay_out", [workbook, parquet, matrix_with_choices])
def test_other_tables_become_csv_with_a_backup_and_undo_restores_them(tmp_path, lay_out):
    lay_out(tmp_path)
    before, workspace = Snapshot.of(tmp_path).files, Workspace(tmp_path)
    in_the_app(workspace, set_aside, W1, "a", "rude")
    assert grades(tmp_path) == {"w1": 6, "w2": 8}
    assert pl.read_csv(tmp_path / "reviews.csv")["Room"].to_list() == ["R1", "R2"]
    (original,) = tmp_path.glob("backups/*/reviews.*")
    assert original.read_bytes() == before[original.name]
    workspace.take_back(workspace.history.done[-1].key)
    assert Snapshot.of(tmp_path).files == {**before, FILE: FORMAT_LINE.encode() + before.get(FILE, b"")}


def test_a_file_saved_during_an_edit_is_not_overwritten(course):
    snapshot = Snapshot.of(course)
    write_course(course, staff="submission,score|w2,7")
    with pytest.raises(Conflict, match="changed meanwhile"):
        snapshot.leading_to(set_staff_grade(snapshot, W1, 5)).commit()
    assert (course / "staff.csv").read_text() == "submission,score\nw2,7\n"


def test_a_file_that_is_open_in_a_spreadsheet_is_left_alone(course):
    (course / ".~lock.reviews.csv#").touch()
    with pytest.raises(Conflict, match="open in a spreadsheet"):
        edit(course, set_aside, W1, "a", "rude")


def test_a_private_linked_file_stays_private_and_linked(course, tmp_path):
    real = write_course(tmp_path, marks="submission,score") / "marks.csv"
    real.chmod(0o600)
    (course / "staff.csv").symlink_to(real)
    edit(course, set_staff_grade, W1, 5)
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("submission,score\nw1,5\n", 0o600)


def test_writers_take_turns(course):
    def mark(number):
        in_the_app(Workspace(course), set_staff_grade, Work("assignment", f"n{number}"), number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(mark, range(4, 8)))
    assert sorted(pl.read_csv(course / "staff.csv")["score"]) == [4, 5, 6, 7]


def test_forms_that_become_one_table_move_to_the_backup_and_stay_private(tmp_path):
    write_course(tmp_path, A="grader,score|b,4", B="grader,score|a,5")
    (tmp_path / "peerage.toml").write_text('layout = "file-name"')
    (tmp_path / "A.csv").chmod(0o600)
    earlier = Snapshot.of(tmp_path)
    later = earlier.with_files(as_plain_file(earlier, "reviews", laid_out("reviews", earlier.tables["reviews"])))
    backup = earlier.leading_to(later).commit(backup=True)
    assert [path.name for path in tmp_path.glob("*.csv")] == ["reviews.csv"]
    assert sorted(path.name for path in backup.iterdir()) == ["A.csv", "B.csv"]
    assert (tmp_path / "reviews.csv").stat().st_mode & 0o777 == 0o600


def test_a_table_that_appears_meanwhile_in_another_format_stops_the_change(tmp_path):
    earlier = Snapshot.of(write_course(tmp_path, reviews="grader,submission,score|a,b,4"))
    change = earlier.leading_to(earlier.with_files({"staff.csv": b"submission,score\nb,3\n"}))
    (tmp_path / "staff.tsv").write_text("submission\tscore\nb\t2\n")
    with pytest.raises(PeerageError, match=r"staff\.tsv was changed meanwhile"):
        change.commit()
