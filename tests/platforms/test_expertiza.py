import json

import polars as pl
import pytest
from platforms.expertiza_files import HEADER, ROUND_1, ROUND_2, details
from support import by

import peerage
from peerage.course.errors import PeerageError
from peerage.platforms.expertiza.request import parse_request
from peerage.store import LoadedCourse

TWO = {ROUND_1: [("r1", "A", [5, 4]), ("r2", "A", [3, 2])]}


@pytest.fixture
def export(tmp_path):
    return lambda sections, **options: details(tmp_path / "Assignment1_Details.csv", sections, **options)


def grades(path, **options):
    return by(peerage.grade(path, "mean", **options).grades, "submission", "grade")


@pytest.mark.parametrize(
    "options",
    [{}, {"delimiter": "\t"}, {"encoding": "latin-1"}, {"without": (HEADER[0], HEADER[4], HEADER[5])}],
)
def test_answers_keep_their_rows_and_comments(export, options):
    path = export(TWO, **options)
    rows = LoadedCourse.open(path).as_written["reviews"].rows
    first = rows.select("row", "assignment", "round", "submission", "grader", "criterion", "score", "comment").row(0)
    assert first == (4, "Essay", "1", "A", "r1", "c1", 5, "Café & more")
    assert grades(path) == {"A": 7}


def test_a_partial_review_is_not_a_low_one(export):
    result = peerage.grade(export({ROUND_1: [("r1", "A", [5] * 4), ("r2", "A", [5, 5, None, None])]}), "mean")
    assert result.grades["grade"].to_list() == [20]
    assert result.notes["reason"].str.contains("partial review").any()


def test_the_latest_version_of_an_answer_stands(export):
    result = peerage.grade(
        export({ROUND_1: [("r1", "A", [1, 4]), ("r1", "A", [3, None]), ("r1", "B", [0, 5])]}), "mean"
    )
    assert by(result.grades, "submission", "grade") == {"A": 7, "B": 5}
    assert "later answer" in by(result.notes, "row", "reason")[4]


@pytest.mark.parametrize("first", [ROUND_1, "Round Nil - ReviewResponseMap"])
def test_rounds_stay_apart(export, first):
    path = export({ROUND_2: [("r1", "A", [90])], first: [("r1", "A", [70]), ("r1", "B", [80])]})
    result = peerage.grade(path, "mean")
    assert by(result.grades, "submission", "grade") == {"A": 90, "B": 80}
    assert any("falls back" in message for message in result.messages)


def test_rounds_with_their_own_questions_compare_as_shares(export):
    path = export({ROUND_1: [("r1", "A", [1, 1]), ("r1", "B", [4, 4])], ROUND_2: [("r1", "A", {3: 3, 4: 3, 5: 3})]})
    assert grades(path, scale=(0, 100)) == pytest.approx({"A": 60, "B": 80})


def test_two_sets_of_questions_in_one_round_are_named(export):
    with pytest.raises(PeerageError, match=r"c1, c2.*c1, c3, c4"):
        grades(export({ROUND_1: [("r1", "A", [4, 4]), ("r2", "A", {1: 3, 3: 3, 4: 3})]}))


def test_tick_boxes_and_text_questions_add_nothing(export):
    result = peerage.grade(export({ROUND_1: [(f"r{n}", "A", [4, n % 2, None]) for n in range(10)]}), "mean")
    assert result.grades["grade"].to_list() == [4]
    assert any("tick boxes" in message and "c2" in message for message in result.messages)


def test_headings_and_text_questions_are_comments_and_no_missing_scores(export):
    path = export({ROUND_1: [("r1", "A", [None, 4, 2, None]), ("r2", "A", [None, 2, 2, None])]})
    result = peerage.grade(path, "mean")
    assert (result.grades["grade"].to_list(), result.notes.height) == ([5], 0)
    comments = by(LoadedCourse.open(path).as_written["reviews"].rows.filter(grader="r1"), "criterion", "comment")
    assert comments == {"c2": "Café & more", "c3": "\n\n".join(["Café & more"] * 3)}


def test_other_kinds_of_review_are_noted_and_comments_give_no_grade(export):
    sections = {
        ROUND_1: [("r1", "A", [4]), ("r1", "B", [None])],
        "Round 1 - TeammateReviewResponseMap": [("a", "A", [0])],
    }
    result = peerage.grade(export(sections), "mean")
    assert by(result.grades, "submission", "grade") == {"A": 4, "B": None}
    assert result.notes["row"].to_list() == [5, 7]


def test_only_a_line_of_its_own_opens_a_section_in_any_column(export):
    path = export(TWO)
    rows = [line.split(",")[::-1] for line in path.read_text("utf-8").splitlines()]
    rows[3][:2] = " ", ROUND_2  # a comment with no score
    path.write_text("\n".join(map(",".join, rows)), "utf-8")
    assert LoadedCourse.open(path).as_written["reviews"].rows["round"].to_list() == ["1"] * 4
    path.write_text("\n".join(map(",".join, rows[:2] + rows[3:])), "utf-8")
    with pytest.raises(PeerageError, match="exported order"):
        grades(path)


def test_a_self_review_is_set_aside_until_the_team_is_known(export, tmp_path):
    path = export(
        {ROUND_1: [("r1", "A", [70]), ("r2", "A", [74])], "Round 1 - SelfReviewResponseMap": [("a", "A", [100])]}
    )
    result = peerage.grade(path, "mean")
    assert result.grades["grade"].to_list() == pytest.approx([72])
    assert "review of itself" in by(result.notes, "row", "reason")[7]
    peerage.import_course(path, tmp_path / "course", authors=pl.DataFrame({"submission": "A", "student": ["a", "b"]}))
    assert peerage.import_course(path, tmp_path / "course").backup is None
    assert sorted(pl.read_csv(tmp_path / "course" / "authors.csv")["student"]) == ["a", "b"]
    assert peerage.grade(tmp_path / "course", "mean").grades.select("grade", "self_rating").rows() == [(72, 100)]
    for student, rating in (("a", 100), ("a@x.org", None)):
        result = peerage.grade(path, "mean", authors=pl.DataFrame({"submission": "A", "student": [student]}))
        assert result.grades.select("grade", "self_rating").rows() == [(72, rating)]


def test_a_column_of_ones_own_and_an_answer_that_quotes_a_title_leave_the_sections_alone(export):
    path = export(TWO)
    text = path.read_text("utf-8").replace("<p>Café &amp; more</p>", ROUND_2, 1)
    path.write_text(text.replace("\n", ",checked\n"), "utf-8")
    assert grades(path) == {"A": 7}


def test_questions_with_the_same_text_stay_apart(export):
    path = export(TWO)
    path.write_text(path.read_text("utf-8").replace(",c2,", ",c1,"), "utf-8")
    assert grades(path) == {"A": 7}


def test_staff_mark_some_criteria_of_a_teams_work(export):
    staff = pl.DataFrame({"submission": "A", "criterion": ["c1", "c2"], "score": [1, 2]})
    authors = pl.DataFrame({"submission": "A", "student": ["a", "b"]})
    path = export({ROUND_1: [("r1", "A", [5, 5, 4]), ("a", "A", [5, 5, 5])]})
    result = peerage.grade(path, "mean", staff=staff, authors=authors, scale=(0, 15))
    assert result.grades.select("grade", "source", "self_rating").row(0) == pytest.approx((7, "mixed", 15))


@pytest.mark.parametrize(
    ("sections", "options", "message"),
    [
        (TWO, {"without": ["Reviewer"]}, "row 2: there is no column Reviewer"),
        (TWO, {"delimiter": "~"}, "commas or tabs"),
        ({ROUND_1: [("r1", "A", ["good"])]}, {}, r"row 4 \(good\)"),
        ({ROUND_1: [(" ", "A", [1])]}, {}, "row 4: Reviewer is blank"),
        (TWO | {"Second": []}, {}, "row 8: this section's title"),
        ({}, {}, "no reviews of work"),
    ],
)
def test_a_bad_export_names_the_cause(export, sections, options, message):
    with pytest.raises(PeerageError, match=message):
        grades(export(sections, **options))


REQUEST = {
    "submission1": {"stu1": 91, "stu2": 85.5, "stu3": None},
    "submission2": {"stu2": 78, "stu1": 70},
    "submission3": {},
    "expert_grades": {"submission2": 75},
    "initial_hamer_reputation": {"stu1": 2},
    "initial_lauw_leniency": {"stu2": -0.05},
    "quiz_scores": {"submission1": {"stu1": 100}},
}


def test_a_request_keeps_every_field_and_reviewer_in_any_order():
    request = parse_request(json.dumps(REQUEST).encode())
    assert repr(request) == repr(parse_request(json.dumps(REQUEST, sort_keys=True).encode("utf-16")))
    assert request.scores == {key: value for key, value in REQUEST.items() if key.startswith("submission")}
    for name in REQUEST.keys() - request.scores.keys():
        assert getattr(request, name) == REQUEST[name]


def test_a_request_file_is_graded_with_its_expert_grades(tmp_path):
    (path := tmp_path / "request.json").write_text(json.dumps(REQUEST))
    assert grades(path) == {"submission1": 88.25, "submission2": 75, "submission3": None}
    path.write_text('{"submission1": {"stu1": 150}}')
    with pytest.raises(PeerageError, match=r"request\.json: `submission1\.stu1` is above 100"):
        grades(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (f'{{"submission1": {{"stu2": {bad}}}}}', r"`submission1\.stu2`")
            for bad in ('"9"', "true", "NaN", "-2", "{}")
        ),
        ('{"submission1": {"stu2": 1' + "0" * 5000 + "}}", r"`submission1\.stu2`"),
        ('{"submission1": {"stu1": 1, "stu1": 2}}', "`submission1` has the key `stu1` twice"),
        ('{"submission1": {"\\ud800": 1}}', "not an id"),
        ('{"submission1": [1]}', "`submission1` must be a JSON object"),
        ('{"quiz_scores": {"submission1": {"stu1": "N/A"}}}', r"`quiz_scores\.submission1\.stu1`"),
        ('{"expert_grade": {}}', "`expert_grade` is not a field"),
        ("{}", "No `submissionN` field"),
        ("[]", "must be a JSON object"),
        ('{"submission1":', "line 1 column 16"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(15),
)
def test_a_bad_request_names_the_field(text, message):
    with pytest.raises(PeerageError, match=message):
        parse_request(text.encode())
