"""The comments in fixtures/ and their writers are made up, and are model-labelled. The screening was built on them."""

import polars as pl
import pytest
from labelled_comments import FIXTURES, rates, screened
from support import run, write_course

import peerage
from peerage.gradebook.anonymity import comments_for_students
from peerage.store import LoadedCourse

SIGNED, PLAIN, RUDE = "- Clear.\r\n  Très bien.\r\nCheers, Bob", "Will you add tests?\n    x = 1", "n/a"
WRITTEN = {"002": SIGNED, "003": PLAIN, "004": RUDE}


def reviews(written=WRITTEN):
    """Five students review each other, and these comments are on the work of 001."""
    ids = [f"00{number}" for number in range(1, 6)]
    rows = [("essay", by, on, 5.0, written.get(by) if on == "001" else None) for on in ids for by in ids if by != on]
    return pl.DataFrame(rows, ["assignment", "grader", "submission", "score", "comment"], orient="row")


def sent(source):
    return set(comments_for_students(LoadedCourse.open(source).course)["text"].drop_nulls())


def decide(course, *rows):
    table = pl.DataFrame(rows, ["grader", "comment", "decision", "edited"], orient="row")
    return write_course(course, moderation=table)


@pytest.fixture
def course(tmp_path):
    return write_course(tmp_path / "course", reviews=reviews())


@pytest.mark.parametrize("class_list", [False, True])
@pytest.mark.parametrize("file", ["comments", "second-comments", "harder-comments", "varied-comments"])
def test_identifying_comments_are_withheld_and_others_go_out_as_written(file, class_list):
    rows = screened(FIXTURES / f"{file}.jsonl", class_list)
    identifying, others = rates(rows)
    assert identifying >= 0.95
    assert others <= 0.03
    assert rows.select(pl.col("sent").eq_missing(pl.when(~pl.col("withheld")).then("text")).all()).item()


def test_an_address_or_a_code_author_is_withheld_and_a_placeholder_is_not():
    texts = [
        "It rejects user@example.com as invalid.",
        "I have the data. tb99@example.com",
        "/** @author Lucas Silva */",
    ]
    rows = {"grader": "s7", "submission": list("abc"), "score": 5, "comment": texts}
    assert sent({"reviews": pl.DataFrame(rows)}) == {texts[0]}


def test_short_praise_goes_out_and_a_signature_under_a_list_does_not():
    short = ["Good", "Nice work", "OK", "N/A", "Great Job Team", "A+", "Well done Group 4", "Good. Excelent"]
    rows = {"grader": "cy.roe@uni.edu", "submission": list("abcdefghi"), "score": 5, "comment": [*short, "- fine\n-Cy"]}
    assert sent({"reviews": pl.DataFrame(rows)}) == set(short)


def test_a_name_is_known_from_the_class_list_or_an_address():
    written = {
        "002": "Ask zorblat about it.",
        "003": "Tidy. Love, Emma",
        "004": "Neat. Thanks, Emma",
        "005": "王小明觉得很好",
    }
    students = pl.DataFrame(
        {
            "student": ["001", "002", "003", "004", "005"],
            "name": ["Emma Roy", None, "Emma Lind", "Al Day", "王小明"],
            "email": [None, "zorblat.quux@uni.edu", None, None, None],
        }
    )
    assert sent({"reviews": reviews(written), "students": students}) == {"Neat. Thanks, Emma"}


def test_feedback_lists_what_waits_and_follows_the_table_after_a_spreadsheet_has_saved_it(course, tmp_path, capsys):
    out, table = tmp_path / "out", course / "moderation.csv"
    for _ in range(2):
        assert run("feedback", course, "--out", out, "--method", "mean") == 0
        assert "1 comment" in capsys.readouterr().out
    assert not any("Bob" in page.read_text("utf-8") for page in out.iterdir())
    listed = pl.read_csv(table, infer_schema=False)
    assert listed.drop("comment").rows() == [("essay", "001", "002", "it seems to be signed", None, None)]

    saved = listed.with_columns(
        pl.col("grader", "submission").cast(int),
        pl.col("comment").str.replace_all("\r", ""),
        decision=pl.lit("Approve "),
    )
    table.write_bytes(saved.write_csv(separator=";", line_terminator="\r\n").encode("cp1252"))
    assert sent(course) == {SIGNED, PLAIN, RUDE}
    assert peerage.feedback(course, method="mean").waiting.is_empty()


def test_reviews_outside_a_folder_have_their_waiting_comments_listed_beside_the_pages(course, tmp_path):
    peerage.feedback(course / "reviews.csv", tmp_path / "out", method="mean")
    assert pl.read_csv(tmp_path / "out" / "waiting-comments.csv")["reason"].to_list() == ["it seems to be signed"]


def test_decisions_outlast_imports_and_renaming_but_not_a_change_of_text(course, tmp_path):
    decide(course, ("002", SIGNED, None, "Clear."), (None, RUDE, "withhold", None))
    assert sent(course) == {"Clear.", PLAIN}
    reviews().with_columns(assignment=pl.lit("talk")).write_csv(tmp_path / "talk.csv")
    peerage.import_course(tmp_path / "talk.csv", course)
    assert sent(course) == {"Clear.", PLAIN, RUDE}  # the talk's own n/a, while its signed comment waits
    peerage.remove_assignment(course, "talk")
    peerage.rename_assignment(course, "essay", "paper")
    assert sent(course) == {"Clear.", PLAIN}

    write_course(course, reviews=reviews(WRITTEN | {"002": f"{SIGNED} King"}).with_columns(assignment=pl.lit("paper")))
    assert sent(course) == {PLAIN}
    assert any("1 decision that no comment fits" in each for each in LoadedCourse.open(course).course.messages)


def test_a_decision_is_about_one_writer_and_doubt_withholds(tmp_path):
    course = write_course(
        tmp_path / "course", reviews=reviews({"002": SIGNED, "003": SIGNED, "004": RUDE, "005": RUDE})
    )

    def withheld(*rows):
        shown = comments_for_students(LoadedCourse.open(decide(course, *rows)).course)
        return shown.sort("grader")["withheld"].to_list()

    assert withheld(("002", SIGNED, "approve", None), ("005", RUDE, "withhold", None)) == [False, True, False, True]
    assert withheld(("who", SIGNED, "approve", None), ("who", RUDE, "withhold", None)) == [True] * 4
    assert withheld(("002", SIGNED, "approve", None), ("002", SIGNED, "withhold", None)) == [True, True, False, False]


@pytest.mark.parametrize(("decision", "problem"), [("maybe", "must be approve, edit"), ("edit", "write the new text")])
def test_an_unclear_decision_is_refused(course, decision, problem):
    with pytest.raises(peerage.PeerageError, match=f"moderation.csv, row 2.*{problem}"):
        sent(decide(course, ("002", SIGNED, decision, None)))
