import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from platforms.edx_files import Assessment, report, response
from support import by

import peerage
from peerage.course.errors import PeerageError
from peerage.store import LoadedCourse


def marks(id, scorer, ideas, style, *, on_ideas=(), on_style=(), **options):
    return Assessment(id, scorer, [("Ideas", ideas, *on_ideas), ("Style", style, *on_style)], **options)


CLASSMATES = response("r1", marks(1, "r2", 1, 1), earned=2, possible=10), response("r2", marks(2, "r1", 2, 2))


@pytest.fixture
def grade(tmp_path):
    return lambda *rows, **options: peerage.grade(report(tmp_path / "ORA.csv", *rows, **options), "mean")


def of(result, student="A", column="grade"):
    return by(result.grades, "submission", column)[student]


def noted(result, text):
    return result.notes.filter(result.notes["reason"].str.contains(text))["row"].to_list()


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("feedback", [(), ("One: two (3)\nthree",)])
def test_a_criterion_that_takes_only_feedback_is_glued_to_what_follows(tmp_path, place, feedback):
    def parts(first, second):
        scored = [("Part 1: ideas (main)", first), ("Part 1: style -- tone", second)]
        return [*scored[:place], ("Other remarks", None, *feedback), *scored[place:]]

    reviews = Assessment(41, "r1", parts(3, 0), feedback="Clear,\nbut short"), Assessment(57, "r2", parts(5, 1))
    rows = (
        LoadedCourse.open(report(tmp_path / "ORA.csv", response("A", *reviews), response("r1")))
        .as_written["reviews"]
        .rows
    )
    assert sorted(rows.select("grader", "criterion", "score").rows()) == [
        ("r1", "Part 1: ideas (main)", 3),
        ("r1", "Part 1: style -- tone", 0),
        ("r2", "Part 1: ideas (main)", 5),
        ("r2", "Part 1: style -- tone", 1),
    ]
    assert rows.filter(grader="r1")["comment"][-1].endswith("Clear,\nbut short")


@pytest.mark.parametrize(
    "text",
    ["Good (5)", "See:\n-- Style: Best (5)", "x\n-- Ideas: Best (5)\n-- Style: Best (5)", "x\n-- Bonus: Yes (9)"],
)
@pytest.mark.parametrize("where", ["on_ideas", "on_style"])
def test_feedback_that_imitates_score_lines_is_text(grade, text, where):
    review = marks(9, "r1", 1, 2, feedback=text, **{where: [text]})
    result = grade(response("A", review, marks(8, "r2", 2, 3)), *CLASSMATES)
    assert (of(result), of(result, column="reviews")) == (4, 2)


def test_a_review_that_reads_two_ways_is_set_aside(grade):
    review = marks(9, "r1", 1, 2, on_ideas=["x\n-- Style: Best (5)\n-- feedback: y"])
    result = grade(response("A", review, marks(8, "r2", 2, 3)), *CLASSMATES)
    assert of(result) == 5
    assert noted(result, "#9.*cannot be told") == [2]
    assert any("Not counted: 1 assessment" in message for message in result.messages)


@pytest.mark.parametrize("kind", ["ST", "PE", "SE"])
@pytest.mark.parametrize("both_cells", [False, True])
def test_a_whole_assessment_made_up_in_feedback_does_not_count(grade, kind, both_cells):
    fake = marks(99, "someone", 5, 5, kind=kind)
    review = marks(9, "r1", 1, 2, feedback="x\n" + fake.details(), on_style=["x\n" + fake.scores()] * both_cells)
    result = grade(response("A", review, marks(8, "r2", 2, 3), earned=5, possible=10), *CLASSMATES)
    assert (of(result), of(result, column="source"), of(result, column="self_rating")) == (4, "peers", None)
    assert noted(result, "#99") == [2]


def test_a_review_cut_short_is_not_a_new_rubric(grade):
    review = marks(9, "r1", 1, 2, feedback="x\n" + (fake := marks(99, "t", 5, 5)).details(), on_ideas=[fake.scores()])
    result = grade(response("A", review, marks(8, "r2", 2, 3)), *CLASSMATES)
    assert of(result) == 5
    assert not any("changed" in message for message in result.messages)


def test_feedback_cannot_replace_another_reviewers_scores(grade):
    review = marks(9, "r1", 1, 2, on_style=["x\n" + marks(8, "r2", 5, 5).scores()])
    result = grade(response("A", review, marks(8, "r2", 2, 3)), *CLASSMATES)
    assert of(result) == 3
    assert noted(result, "#8.*cannot be told") == [2]


LINES = ["text", "", "-- Ideas: A (4)", "-- Style: B (4)", "-- feedback: x", "-- Other", "Assessment #7", "Style: (4)"]
FEEDBACK = st.lists(st.lists(st.sampled_from(LINES), min_size=1, max_size=5).map("\n".join), max_size=1)


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(FEEDBACK, FEEDBACK), min_size=10, max_size=20))
def test_whatever_the_feedback_a_score_is_right_or_withheld(tmp_path_factory, feedback):
    rows = (
        response(f"s{n}", marks(20 * n + 9, "r1", 1, 2, on_ideas=first, on_style=second), marks(20 * n + 8, "r2", 2, 3))
        for n, (first, second) in enumerate(feedback, 1)
    )
    plain = (response(f"t{n}", marks(1000 + n, f"p{n}", 1, 1), earned=2, possible=10) for n in range(3))
    reviews = LoadedCourse.open(
        report(tmp_path_factory.mktemp("edx") / "ORA.csv", *rows, *plain, *CLASSMATES)
    ).as_written["reviews"]
    given = reviews.rows.filter(pl.col("submission").str.starts_with("s")).group_by("submission", "grader").agg("score")
    assert all(scores in ([1, 2], [None]) for scores in given.filter(grader="r1")["score"].to_list())
    assert given.filter(grader="r2")["score"].to_list() == [[2, 3]] * len(feedback)


def test_a_cancelled_response_keeps_its_zero_and_moves_nobody_else(grade):
    reviews = marks(8, "r1", 3, 0), marks(9, "r2", 3, 0), marks(10, "r3", 0, 0)
    result = grade(response("A", *reviews, earned=0, possible=10), *CLASSMATES)
    assert (of(result), of(result, "r2"), noted(result, "cancelled")) == (0, 4, [2])
    marked = grade(response("A", marks(9, "t", 4, 4, kind="ST"), reviews[0], earned=0, possible=10), *CLASSMATES)
    assert of(marked) == 0


@pytest.mark.parametrize("late", [False, None])  # older reports do not say which reviews were used
def test_a_median_of_zero_is_no_cancellation(grade, late):
    used = None if late is None else True
    early = marks(7, "r1", 0, 0, used=used), marks(8, "r2", 0, 0, used=used), marks(9, "r3", 5, 0, used=used)
    later = marks(10, "r4", 5, 0, used=late), marks(11, "r5", 5, 0, used=late)
    assert of(grade(response("A", *early, *later, earned=0, possible=10), *CLASSMATES)) == 3


def test_reviews_by_a_learner_who_was_reset_count(grade):
    reviews = marks(9, "r1", 1, 1, feedback="Good", on_ideas=["Fine"]), marks(8, "gone", 3, 3)
    assert of(grade(response("A", *reviews), *CLASSMATES)) == 4


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("advice", [(), ("Cut it\nby half",)])
def test_comments_hold_only_what_the_reviewer_wrote(tmp_path, place, advice):
    scored = [("Ideas", 0, "Thin"), ("Style", 3)]
    parts = [*scored[:place], ("Advice", None, *advice), *scored[place:]]
    path = report(
        tmp_path / "ORA.csv", response("A", Assessment(8, "r1", parts), Assessment(9, "r2", parts)), *CLASSMATES
    )
    comments = LoadedCourse.open(path).as_written["reviews"].rows.filter(submission="A")["comment"].drop_nulls()
    assert sorted("\n\n".join(comments).split("\n\n")) == sorted(["Thin", *advice] * 2)


def test_reviews_that_the_platform_left_out_all_count(grade):
    reviews = (marks(n, f"r{n}", n, n, used=n < 3) for n in range(1, 6))
    result = grade(response("A", *reviews, earned=4, possible=10))
    assert (of(result), of(result, column="reviews"), of(result, column="platform_grade")) == (6, 5, 4)
    assert len(noted(result, "counts here, but not in Open edX")) == 3
    assert any("left 3 peer reviews out" in message for message in result.messages)


def test_the_staff_score_that_is_final_stands(grade):
    staff = marks(8, "t", 1, 1, kind="ST"), marks(9, "t", 4, 3, kind="ST")
    result = grade(response("A", *staff, marks(7, "r1", 5, 5), earned=7, possible=10))
    assert (of(result), noted(result, "#8 is replaced by #9")) == (7, [2])


def test_only_a_students_latest_response_counts(grade):
    result = grade(
        response("A", marks(9, "r1", 4, 4), at=60), response("A", marks(3, "r1", 0, 0), marks(4, "r2", 0, 1))
    )
    assert (of(result), of(result, column="reviews")) == (8, 1)
    assert set(noted(result, "responded again")) == {3}


def test_a_changed_rubric_counts_as_shares_where_the_report_has_both_totals(grade):
    def old(id):
        return Assessment(id, "r1", [("c1", 4), ("c2", 4)])

    def new(id):
        return Assessment(id, "r2", [("c1", 3), ("c3", 3), ("c4", 3)])

    rows = response("A", old(1), new(2)), response("B", old(3), earned=8, possible=10)
    assert of(grade(*rows, response("C", new(4), earned=9, possible=15))) == pytest.approx(0.7 * 15)
    result = grade(*rows)
    assert of(result) == 8
    assert any("[c1, c2], [c1, c3, c4]" in message for message in result.messages)


def test_comments_alone_and_impossible_points_give_no_grade(grade):
    words = response("A", Assessment(5, "r1", [("Remarks", None, "Nice")]), problem="Draft")
    result = grade(words, response("B", marks(6, "r1", 50, 2)), *CLASSMATES)
    assert (of(result), of(result, "B")) == (None, None)
    assert (noted(result, "no score"), noted(result, "52, of 10")) == ([2], [3])


def test_problems_usernames_and_appeals(grade):
    appeal = "I disagree with one or more of the peer assessments of my response.\n"
    first = response("A", marks(1, "B", 1, 1), problem="Zebra", usernames=True, earned="None", possible="None")
    second = response("A", marks(2, "B", 3, 3), problem="Apple", usernames=True, at=99, statements=appeal)
    result = grade(second, first)
    shown = result.grades.select("assignment", "submission", "grade")
    assert shown.rows() == [("Zebra", "user-A", 2), ("Apple", "user-A", 6)]
    assert by(result.course.roster, "username", "edx_id") == {"user-A": "A", "user-B": "B"}
    assert noted(result, "disagrees") == [2]


def test_an_older_report_is_read_unless_it_mixes_unnamed_problems(grade):
    older = {"without": ("Location", "Problem Name")}
    assert of(grade(*CLASSMATES, **older), "r2") == 4
    with pytest.raises(PeerageError, match=r"rows 2, 4: .*several problems"):
        grade(*CLASSMATES, CLASSMATES[0] | {"Item ID": 18}, **older)


@pytest.mark.parametrize(
    ("change", "without", "message"),
    [
        ({"Assessment Details": "Assessment #1 -- type: PE"}, (), "row 2: Assessment Details"),
        ({"Final Score Points Earned": "many"}, (), r"row 2 \(many\)"),
        ({"Assessment Details": "", "Assessment Scores": ""}, (), "no peer or self assessments"),
        ({}, ("Assessment Scores",), "no column Assessment Scores"),
    ],
)
def test_a_bad_report_names_the_cause(grade, change, without, message):
    with pytest.raises(PeerageError, match=message):
        grade(CLASSMATES[0] | change, without=without)
