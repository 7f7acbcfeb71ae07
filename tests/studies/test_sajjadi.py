import numpy as np
import polars as pl
import pytest
from support import run, write_course

import peerage
from peerage.course.build import build_course
from peerage.course.tables import Remarks
from peerage.studies.sajjadi import read_sajjadi

HEADER = "taskid,groupid,reviewerid,grade"
FILES = {
    "maxgrades": "taskid,maxgrade|11,3|12,10|51,5",
    "peer": f"{HEADER}|11,1,20,2|12,1,20,11|11,2,10,0|11,2,11,|51,1,20,5|11,1,10,3",
    "self": f"{HEADER}|11,1,10,3|11,2,20,1",
    "ta": f"{HEADER}|11,1,99,1|11,1,98,3|12,1,99,7",
}


def test_every_row_is_counted_or_noted(tmp_path):
    remarks = Remarks()
    course = build_course(read_sajjadi(write_course(tmp_path, **FILES), remarks), remarks=remarks, count_self=True)
    assert course.items.name.to_list() == ["11-1", "11-2", "12-1"]
    np.testing.assert_allclose(course.staff, [0.33, np.nan, 0.7])
    assert course.reviews.score.tolist() == [1, 0.67, 0, 0.33, 1]
    assert course.reviews.own.tolist() == [True, False, False, True, False]
    assert course.notes.select("file", "row").rows() == [*(("peer.csv", row) for row in (3, 5, 6, 7)), ("ta.csv", 3)]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"ta": None}, "ta.csv: there is no such file"),
        ({"self": "taskid,groupid,grade|11,1,3"}, "self.csv, row 1: there is no column called reviewerid"),
        ({"peer": f"{HEADER}|11,1,20,2|11,1,21,good"}, r"peer.csv, row 3 \(good\)"),
        ({"peer": f"{HEADER}|13,1,20,2"}, "not in maxgrades.csv"),
        ({"maxgrades": "taskid,maxgrade|11,0"}, "maxgrades.csv, row 2"),
    ],
)
def test_bad_files_are_named(tmp_path, changed, message):
    folder = write_course(tmp_path, **{name: text for name, text in (FILES | changed).items() if text})
    with pytest.raises(peerage.PeerageError, match=message):
        peerage.study("accuracy", course=folder)


def test_the_four_files_give_tables_1_and_4_in_one_command(tmp_path):
    """Peers are a point above staff and authors two, so the plain mean's errors are known."""
    rows = {"peer": [], "self": [], "ta": []}
    for task, group in ((task, group) for task in (11, 12, 21, 22) for group in range(10)):
        grade = (task + 3 * group) % 9
        rows["ta"].append((task, group, 99, grade))
        rows["self"].append((task, group, group, grade + 2))
        rows["peer"] += [(task, group, (group + step) % 10, grade + 1) for step in (1, 2, 3)]
    files = {name: pl.DataFrame(each, HEADER.split(","), orient="row") for name, each in rows.items()}
    folder = write_course(tmp_path / "data", maxgrades="taskid,maxgrade|11,10|12,10|21,10|22,10", **files)
    assert run("study", "accuracy", "--course", folder, "--quick", "--jobs", 1, "--out", tmp_path) == 0

    table = pl.read_csv(tmp_path / "resan-table-4.csv").filter(assignment="Asst. 2")
    assert table.filter(method="mean").select("reviews", "rmse", "paper").rows() == [
        ("peer", 0.1, 0.1712),
        ("peer and self", 0.125, 0.1681),
    ]
    assert table["paper"].count() == 16
    counts = pl.read_csv(tmp_path / "resan-table-1.csv").filter(assignment="Asst. 1").tail(6)
    assert counts.select("value", "paper").rows() == [(2, 3), (10, 75), (10, 183), (20, 225), (60, 965), (20, 469)]
