"""A remedy's options are data, which each front end words in its own terms."""

import pickle

import pytest
from support import run, write_course

import peerage
from peerage.course.remedies import Option, as_flag, worded
from peerage.web.app.exchange.wording import for_the_app


@pytest.fixture
def unclear(tmp_path):
    return write_course(tmp_path, reviews="grader,submission,mood|a,b,calm")


def test_one_error_in_three_front_ends(unclear, capsys):
    with pytest.raises(peerage.PeerageError) as raised:
        peerage.grade(unclear)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.options[0] == ("columns", "score=HEADER")
    assert '`columns={"score": "HEADER"}`' in str(error) and "--" not in str(error)
    assert "Say which it is with “Read as”" in for_the_app(error)
    assert run("grade", unclear, "--out", unclear / "out") == 2
    assert "Say which it is with --column score=HEADER" in capsys.readouterr().err


def test_a_users_text_is_never_taken_for_an_option():
    error = peerage.PeerageError(f"There is no --scale {{x}} here. Use {Option('assignment', 'Week 1')}.")
    assert worded(error.message, as_flag) == 'There is no --scale {x} here. Use --assignment "Week 1".'
    assert for_the_app(error) == "There is no --scale {x} here. Use Week 1 under “Assignment”."


def test_messages_are_worded_likewise(tmp_path, capsys):
    course = write_course(tmp_path, reviews="grader,submission,score|a,b,1|b,a,2")
    assert "Set it with `scale`" in peerage.grade(course, out=tmp_path / "out").messages[0]
    assert "Set it with --scale" in (tmp_path / "out" / "report.html").read_text()
    assert run("grade", course, "--out", tmp_path / "out") == 0
    assert "Set it with --scale MIN:MAX" in capsys.readouterr().out


def test_a_remedy_is_written_as_the_keyword_takes_it():
    assert peerage.PeerageError(f"{Option('words', 'Good=4')}").message == '`words={"Good": 4}`'
    assert peerage.PeerageError(f"{Option('assignment', 'x=1')}").message == '`assignment="x=1"`'
