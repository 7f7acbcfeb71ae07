from unittest.mock import patch

import pytest
from app_client import BLANK, started
from support import write_course

from peerage.gradebook.anonymity import comments_for_students
from peerage.store import LoadedCourse
from peerage.web.app.state import regrading

SIGNED = "<b>Clear</b></textarea>. Cheers, Bob"


@pytest.fixture
def course(tmp_path):
    return write_course(
        tmp_path / "course",
        reviews=f'grader,submission,score,comment|b,a,5,"{SIGNED}"|c,a,6,Dull.|a,b,7,|a,c,4,',
        students="student,name|a,Ann Lee|b,Robert King|c,Cy Dunn",
    )


def sent(course):
    return set(comments_for_students(LoadedCourse.open(course).course)["text"].drop_nulls())


def test_a_comment_is_edited_approved_and_kept_back(course):
    with started(course, BLANK) as home:
        page = home.open("comments")
        assert "Robert King on Ann Lee It waits because it seems to be signed." in page.text()
        assert [box.text for box in page.soup.select("textarea")] == [SIGNED]
        assert "no text left" in page.send("form.comment", text=" ").text()
        assert "No comment waits" in page.send("form.comment", text="=Clear.\r\nWell put.").text()
        assert sent(course) == {"=Clear.\nWell put.", "Dull."}
        assert page.send("form.comment").status == 409  # from a page that is out of date

        page = home.open("comments?show=decided").send("form.comment", text=SIGNED)
        assert "Approved" in page.text()
        assert sent(course) == {SIGNED, "Dull."}
        assert "Kept back" in page.send("form.comment", withhold="").text()
        assert sent(course) == {"Dull."}
        assert len((course / "moderation.csv").read_text().splitlines()) == 2


def test_any_other_comment_can_be_found_and_kept_back_and_that_undone(course):
    with started(course, BLANK) as home:
        assert not home.open("comments?show=others&find=robert").soup.select("form.comment")
        page = home.open("comments?show=others&find=DUNN").send("form.comment", withhold="")
        assert sent(course) == set()
        assert "Dull." in home.open("work?assignment=assignment&submission=a").text()
        page.send("form.undo")
        assert sent(course) == {"Dull."}


def test_a_decision_is_not_graded_again(course):
    (course / "peerage.toml").write_text('format = 2\nmethod = "mean"')
    write_course(course, moderation="comment,decision|Dull.,withhold|Dull.,approve")
    with started(course) as home, patch.object(regrading, "grade_loaded", wraps=regrading.grade_loaded) as grading:
        assert "No comment waits" in home.open("comments").send("form.comment", text="Clear.").text()
        assert "Edited" in home.open("comments?show=decided").text() and not grading.called
        assert "another row decides" in home.open().text()
