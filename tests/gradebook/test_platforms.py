"""Each platform's file, from a download and from nothing."""

import pytest
from support import run, write_course

import peerage
from peerage import PeerageError

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Essay (4711),Essay reviewing (4712),Current Score
,,,,,,Manual Posting,,
    Points Possible,,,,,5.00,20.00,4.00,(read only)
"Birch, Bob",102,S2,bbirch,A,3.00,12.00,,60
"Ash, Ann",101,S1,aash,A,4.00,,EX,80
"Cedar, Cy",103,S3,ccedar,A,5.00,17.00,4.00,90
"Dale, Dee",104,S4,ddale,A,1.00,,,20
"Student, Test",999,,abc,A,,,,
"""
CANVAS_FILLED = """Student,ID,SIS User ID,SIS Login ID,Section,Essay (4711),Essay reviewing (4712)
    Points Possible,,,,,20,4
"Birch, Bob",102,S2,bbirch,A,13,4
"Ash, Ann",101,S1,aash,A,18,EX
"""
MOODLE = """First name,Last name,ID number,Institution,Email address,Workshop: Essay (submission) (Real),\
Workshop: Essay (submission) (Percentage),Workshop: Essay (assessment) (Real),Last downloaded from this course
Ann,Ash,S1,,Ann@Example.org,-,-,-,1798900000
Bob,Birch,,,bob@example.org,-,-,-,1798900000
Cy,Cedar,S3,,cy@example.org,70.00,87.50 %,-,1798900000
"""
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t\
"Total [Total Pts: up to 30 Score] |1"\t"Essay [Total Pts: 50 Score] |1344236"
"Ash"\t"Ann"\t"aash"\t"S1"\t"2026-03-01 10:00:00"\t""\t"Needs Grading"
"Birch"\t"Bob"\t"bbirch"\t""\t""\t""\t""
"""
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,Email,Essay Points Grade <Numeric MaxPoints:40 Weight:10>,\
End-of-Line Indicator
#S1,#aash,Ash,ann@example.org,,#
#S2,#bbirch,Birch,bob@example.org,,#
#S3,#ccedar,Cedar,cy@example.org,31,#
"""


@pytest.fixture
def fill(course, tmp_path):
    def export(download, name="download.csv", encoding="utf-8", **options):
        (tmp_path / name).write_text(download, encoding=encoding)
        done = peerage.export(course, tmp_path / "out.csv", template=tmp_path / name, **options)
        return (tmp_path / "out.csv").read_text(), done

    return export


def test_canvas(fill):
    written, done = fill(CANVAS)
    assert written == CANVAS_FILLED
    assert {
        ("Dale, Dee 104", "left as they are: matched to no current student", "download.csv, row 7"),
        ("bob", "replaces a different mark", "12.00 becomes 13"),
        ("ann", "left as it is: excused or not assigned", None),
    } <= set(done.notes.select("who", "reason", "detail").rows())


def test_canvas_as_a_european_spreadsheet_saves_it(fill):
    saved = (
        CANVAS.replace(", ", "~")
        .replace(",", ";")
        .replace("~", ", ")
        .replace(".", ",")
        .replace("ID", "id")
        .replace("101", "101.0")
    )
    assert fill("Spring term\n\n" + saved, encoding="utf-8-sig")[0] == CANVAS_FILLED


def test_a_cell_with_no_new_grade_keeps_its_mark(fill, course):
    write_course(course, reviews="grader,submission,score|cy,ann,8")
    assert fill(CANVAS)[0].splitlines()[2:] == ['"Ash, Ann",101,S1,aash,A,16,EX', '"Cedar, Cy",103,S3,ccedar,A,17.00,4']


def test_moodle_drops_an_id_with_gaps_and_keeps_the_download_time(fill):
    assert fill(MOODLE, points=80, review_points=20)[0] == (
        "First name,Last name,Email address,Last downloaded from this course,"
        "Workshop: Essay (submission) (Real),Workshop: Essay (assessment) (Real)\n"
        "Ann,Ash,Ann@Example.org,1798900000,72,10\nBob,Birch,bob@example.org,1798900000,52,20\n"
    )


def test_moodle_in_another_language(fill):
    download = "Vorname,Nachname,E-Mail-Adresse,Aufgabe: Essay (Punkte)\nAnn,Ash,ann@example.org,-\n"
    written, _ = fill(download, to="moodle", points=10, only="work")
    assert written == "E-Mail-Adresse,Aufgabe: Essay (Punkte)\nann@example.org,9\n"


def test_blackboard_from_its_utf16_xls(fill):
    assert fill(BLACKBOARD, "gc.xls", "utf-16")[0] == (
        '"Last Name","First Name","Username","Student ID","Essay [Total Pts: 50 Score] |1344236","Essay reviewing"\n'
        '"Ash","Ann","aash","S1","45","50"\n"Birch","Bob","bbirch","","32.5","100"\n'
    )


def test_brightspace(fill):
    assert fill(BRIGHTSPACE, review_points=5)[0] == (
        "OrgDefinedId,Username,Essay Points Grade <Numeric MaxPoints:40 Weight:10>,"
        "Essay reviewing Points Grade <Numeric MaxPoints:5>,End-of-Line Indicator\n"
        "#S1,#aash,36,2.5,#\n#S2,#bbirch,26,5,#\n"
    )


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        (
            "canvas",
            "Student,ID,SIS User ID,SIS Login ID,Section,Essay|    Points Possible,,,,,10|"
            "ann,101,S1,aash,,9|bob,102,S2,bbirch,,6.5",
        ),
        ("moodle", "useremail,Essay|ann@example.org,9|bob@example.org,6.5"),
        ("blackboard", '"Username","Essay"|"aash","9"|"bbirch","6.5"'),
        (
            "brightspace",
            "OrgDefinedId,Username,Essay Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator|"
            "#S1,#aash,9,#|#S2,#bbirch,6.5,#",
        ),
    ],
)
def test_without_a_download(course, tmp_path, to, expected):
    assert run("export", course, "--to", to, "--only", "work", "--out", tmp_path / "out.csv") == 0
    assert (tmp_path / "out.csv").read_text().splitlines() == expected.split("|")


def test_without_a_download_no_file_has_a_blank_mark(make, tmp_path):
    done = peerage.export(make(reviews="grader,submission,score|a,b,7|b,c,8"), tmp_path / "out.csv", to="moodle")
    assert {path.name: path.read_text() for path in done.files[:-1]} == {
        "out.csv": "student,Essay\nb,7\nc,8\n",
        "out-2.csv": "student,Essay reviewing\na,100\nb,100\n",
    }


def download_of(*rows):
    return "Student,ID,SIS User ID,SIS Login ID,Section,Essay (1)\nPoints Possible,,,,,10\n" + "".join(
        f"{row},A,\n" for row in rows
    )


def filled(done):
    return dict(done.tables[0].slice(1).select("Student", "Essay (1)").rows())


def test_ids_that_disagree_or_are_shared_match_nobody(fill, course):
    write_course(course, reviews="grader,submission,score|bob,ann,9|ann,bob,6|ann,cy,5")
    _, done = fill(download_of("Ann,101,S2,aash", "Bob,102,,bbirch", "Cy,103,,"), only="work")
    assert filled(done) == {"Cy": "5"}
    assert done.notes.filter(reason="left out: their ids fit no single row")["who"].to_list() == ["ann", "bob"]


def test_course_ids_are_looked_up_in_one_column_and_names_in_none(fill, course):
    write_course(course, reviews="grader,submission,score|1,2,9|2,3,6|3,1,5|1,4,7", students="student,name|4,Di")
    _, done = fill(download_of("Al,4,1,", "Bo,50,2,", "Cy,51,3,", "Di,52,9,"), only="work")
    assert filled(done) == {"Al": "5", "Bo": "9", "Cy": "6"}
    assert ("4", "left out: not in download.csv") in done.notes.select("who", "reason").rows()
    assert "4" not in (course / "released.csv").read_text()


def test_numbers_that_overlap_by_chance_match_nobody(fill, course):
    write_course(course, reviews="grader,submission,score|1,2,9|2,3,6|3,1,5", students="student|1")
    with pytest.raises(PeerageError, match=r"No student in download\.csv"):
        fill(download_of("Al,3,,", "Bo,50,,", "Cy,51,,"))


@pytest.mark.parametrize(
    ("download", "options", "message"),
    [
        (CANVAS.replace("Essay", "Paper"), [], "no column for Essay"),
        (CANVAS.replace("Quiz", "Essay"), [], "several columns for essay"),
        (CANVAS, ["--points", "10"], "is out of 20, not 10"),
        (CANVAS, ["--title", "Peer Final Grade"], "Canvas ignores"),
        (CANVAS, ["--review-title", "Essay"], "Two columns would be called"),
        (CANVAS, ["--title", "a", "--title", "b"], "for each --assignment"),
        (CANVAS, ["--to", "moodle"], "from canvas, not moodle"),
        (CANVAS, ["--to", "sakai"], "--to takes"),
        (CANVAS, ["--assignment", "Esay"], "The assignments are Essay"),
        (CANVAS, ["--review-weight", "20"], "from 0 to 1"),
        (CANVAS, ["--round-to", "nan"], "--round-to"),
        (CANVAS, ["--full-accuracy", "0"], "--full-accuracy"),
        (CANVAS.partition('"')[0], [], "No student in"),
        (CANVAS.replace("20.00", ""), [], "does not say what Essay (4711) is out of"),
        (MOODLE, [], "Otherwise give --points"),
        (
            "Student,ID,Section,Essay (1)\nPoints Possible,,,10\nAnn,101,A,N/A\nBob,102,A,N/A\n",
            [],
            "anonymous assignment",
        ),
        ("a,b\n1,2\n", [], "no gradebook's header"),
        ("", [], "download.csv"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(course, tmp_path, capsys, download, options, message):
    (tmp_path / "download.csv").write_text(download)
    before = set(tmp_path.rglob("*"))
    assert run("export", course, "--template", tmp_path / "download.csv", "--out", tmp_path / "o.csv", *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert set(tmp_path.rglob("*")) == before
