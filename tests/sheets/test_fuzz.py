"""Seeded damage to a sample of each format: the result is sound, or the file is refused with a `PeerageError`."""

import json
import re
from contextlib import suppress
from random import Random

import polars as pl
import pytest
from gradebook.test_platforms import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE
from platforms import edx_files as edx
from platforms import expertiza_files as expertiza
from platforms import moodle_files as moodle
from support import write_course

import peerage
from peerage import PeerageError

ROUNDS = 10
_PIECES = r'([,;\t\n<>="{}:()\[\]]|-- )'
_ODD = [
    *("", " ", "0", "-1", "1e400", "nan", "inf", "9" * 30, "0.00001", "1,234", "8/0", "0/0", "85%", "\u0663", "\u00b2"),
    *("\0", '"', "\r", "\n\n", ",", "\ufeff", "\u0130", "^.*$", "*", "{}", "[]", "null", "true", "'=1", "x" * 3000),
    *("31/02/2026", "0000-00-00", "9999-12-31 99:99", "row", "file", "part", "score", "Average", "#2", "$@NULL@$"),
]
TEXTS = {
    "long": "assignment,round,grader,submission,criterion,score,time,comment,excluded|e,1,a,b,c,4,2026-03-01,Hm,|"
    "e,1,b,a,c,5,2026-03-02 10:00,,|e,1,c,a,c,2,,,rude",
    "numbers": "Marks|Reviewer;Author;Mark;Out of|a;b;8,5;10|b;a;4/5 - Good;|c;a;85%;||Average;;7;",
    "dates": "grader,submission,score,time|a,b,1,13/02/2026 1:05 PM GMT+1|a,b,2,Mar 3 2026|b,a,3,46000.5",
    "criteria": "Reviewer,Author,Style (0-5),Depth,Comments|a,b,1,3,Fine|b,a,2,4,",
    "matrix": "Grader \\ Submission,s1,s2,s3|s1,,4,5|s2,3,,4|s3,5,1,",
    "blocks": "Timestamp,Email Address,Team 1,Score 1,Team 2,Score 2|3/14/2026 9:00:00,a@x.org,A,4,B,5",
    "named": "Timestamp,Email Address,Style [Team 1],Depth [Team 1],Style [Team 2]|3/14/2026 9:00:00,a@x.org,4,5,3",
    "canvas assessments": "State,Assessor,Assessee,Total Score (10.0),a (5.0),b (5.0),b comment|"
    "completed,r1,A,9,5,4,Fine|completed,r2,A,5,5,,|assigned,r3,B,,,,",
    "canvas report": "Student Name,Grader Name,Grade Assigned,Grade Average,Submission Comments,"
    "Comments for Criteria #1|A,r1,8,9,,Clear,Short|A,r2,10,9|B,r1,,",
}
TEMPLATES = {"canvas": CANVAS, "moodle": MOODLE, "blackboard": BLACKBOARD, "brightspace": BRIGHTSPACE}
COURSE = {
    "reviews": "grader,submission,score|bob,ann,8|ann,bob,6.5",
    "assignments": "assignment,max|Essay,10",
    "students": "student,email,canvas_id,sis_user_id,login_id|ann,ann@example.org,101,S1,aash",
}
SHARES = (0.8, 0.65, 1)  # of the points: for Ann's work, for Bob's, and for their reviewing
CONFIG = """format = 1\nmethod = "hamer"\nseed = 3\nlayout = "long"\ndecimal = "point"\n[settings]\niterations = 5
[columns]\ngrader = "grader"\nscore = ["score"]\nstaff.score = "#2"\n[words]\nGood = 4\n"""


def damaged(text, random):
    """Replace, drop, repeat or swap a few cells, values or lines, or cut the text short."""
    for _ in range(random.choice([1, 1, 2, 3])):
        by_line = random.random() < 0.15
        pieces = text.splitlines(keepends=True) or [""] if by_line else re.split(_PIECES, text)
        at, other = (random.randrange(0, len(pieces), 1 if by_line or random.random() < 0.1 else 2) for _ in "ab")
        pieces[at] = random.choice([*random.choices(_ODD, k=4), "", pieces[at] * 2, pieces[other], pieces[other]])
        text = "".join(pieces[: at + 1] if random.random() < 0.05 else pieces)
    return text


def check_grades(result):
    """Each piece of work is listed once, with a grade on its scale that its own counted reviews account for."""
    work, assignments = ["assignment", "submission"], result.course.assignments
    scales = dict(zip(assignments.name, zip(assignments.staff_min, assignments.staff_max, strict=True), strict=True))
    counted = result.weights.partition_by(work, as_dict=True)
    assert not result.grades.select(work).is_duplicated().any()
    for row in result.grades.iter_rows(named=True):
        reviews = counted.pop((row["assignment"], row["submission"]), result.weights.clear())
        low, high = scales[row["assignment"]]
        assert row["reviews"] == reviews.height == reviews["grader"].n_unique()
        assert (row["grade"] is None) == (row["source"] == "none")
        assert row["grade"] is None or low <= row["grade"] <= high
        if row["source"] == "peers":
            assert reviews["weight"].sum() == pytest.approx(1, abs=1e-4)
            assert row["grade"] == pytest.approx(reviews["weight"].dot(reviews["score"]), abs=1e-4 * (high - low))
    assert not counted
    return result.grades["grade"].count()


def check_upload(export, download):
    """A cell that was not in the download is the mark of Ann or Bob, as that share of its column's points."""
    marks = 0
    for column, out_of in export.columns.select("column", "out_of").iter_rows():
        cells = pl.concat(table[column] for table in export.tables if column in table.columns).drop_nulls()
        for cell in cells:
            is_mark = cell in {f"{round(share * out_of, 2):g}" for share in SHARES}
            assert is_mark or cell.lstrip("'") in download
            marks += is_mark
    return marks


def graded(name, text):
    def read(place, damage):
        (place / name).write_bytes(damage(text(place) if callable(text) else text).encode())
        return check_grades(peerage.grade(place / name, "mean"))

    return read


def filled(template):
    def read(place, damage):
        download = damage(template)
        (place / "download.csv").write_bytes(download.encode())
        course = write_course(place / "course", **COURSE)
        points = {"points": 80, "review_points": 20} if template == MOODLE else {}
        return check_upload(peerage.export(course, template=place / "download.csv", method="mean", **points), download)

    return read


def configured(place, damage):
    (write_course(place, **COURSE) / "peerage.toml").write_bytes(damage(CONFIG).encode())
    return check_grades(peerage.grade(place))


def edx_report(place):
    marks = [edx.Assessment(n, who, [("Ideas", n), ("Style", 2, "Hm")], kind) for n, who, kind in _EDX]
    answers = edx.response("a", *marks, earned=5, possible=8), edx.response("b")
    return edx.report(place / "sample.csv", *answers).read_text("utf-8")


def expertiza_details(place):
    sections = {
        expertiza.ROUND_1: [("r1", "A", [5, 4]), ("r2", "A", [3, None])],
        "Round 1 - SelfReviewResponseMap": [("a", "A", [5, 5])],
        expertiza.ROUND_2: [("r1", "A", [5])],
    }
    return expertiza.details(place / "sample.csv", sections).read_text("utf-8")


def moodle_backup(strategy, form):
    def read(place, damage):
        work = moodle.submission(1, moodle.assessment(1, 2, 50, [1, 2], strategy=strategy), gradeover=60)
        files = moodle.backup_files(moodle.workshop(work, form=form, strategy=strategy), users="ab", roles={1: 5})
        for name in ("activities/workshop_1/workshop.xml", "users.xml"):
            values = damage("\n".join(re.findall(r"(?<=>)[^<\n]+|(?<=id=\")\d+", files[name]))).split("\n")[::-1]
            files[name] = re.sub(r"(?<=>)[^<\n]+|(?<=id=\")\d+", lambda _, v=values: v.pop() if v else "", files[name])
        return check_grades(peerage.grade(moodle.pack(place / "backup.mbz", files), "mean"))

    return read


_EDX = [(1, "b", "PE"), (2, "a", "SE"), (3, "t", "ST")]
_REQUEST = {"submission1": {"stu1": 90, "stu2": None}, "expert_grades": {"submission1": 8}, "quiz_scores": {}}
READERS = {
    **{name: graded("export.csv", text.replace("|", "\n")) for name, text in TEXTS.items()},
    **{f"{name} gradebook": filled(template) for name, template in TEMPLATES.items()},
    "peerage.toml": configured,
    "edx": graded("export.csv", edx_report),
    "expertiza": graded("export.csv", expertiza_details),
    "expertiza json": graded("request.json", json.dumps(_REQUEST)),
    "moodle points": moodle_backup("accumulative", moodle.accumulative((10, 1), (-7, 2))),
    "moodle rubric": moodle_backup("rubric", moodle.rubric([0, 1, 2], [1, 2])),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_damaged_file_gives_a_sound_result_or_is_refused(reader, tmp_path):
    assert READERS[reader](tmp_path, str) > 0  # each reader checks its result, and counts the grades in it
    for seed in range(ROUNDS):
        random = Random(f"{reader} {seed}")
        with suppress(PeerageError):
            READERS[reader](tmp_path, lambda text, random=random: damaged(text, random))
