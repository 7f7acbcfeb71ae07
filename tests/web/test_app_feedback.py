from io import BytesIO
from zipfile import ZipFile

import pytest
from app_client import BLANK, started
from support import write_course

IDS = ("ann", "bob", "cy", "di")
REVIEWS = "assignment,grader,submission,score,comment|" + "|".join(
    f"{name},{grader},{author},{5 + at},Sound"
    for name in ("essay", "talk & co")
    for at, author in enumerate(IDS)
    for grader in IDS
    if grader != author
)


@pytest.fixture
def course(tmp_path):
    return write_course(
        tmp_path / "course",
        reviews=REVIEWS,
        assignments="assignment,max|essay,10|talk & co,10",
        students="student,name,left|ann,Ann <Lee>,|bob,Bob Kim,|cy,Cy Roy,|di,Di Wu,yes",
    )


def fetch(tab, link):
    return tab.client.get(tab.client.base_url.join(link["href"]))


def archive(tab):
    return ZipFile(BytesIO(fetch(tab, tab.soup.select_one("a[download]")).content))


def test_the_archive_holds_the_pages_that_were_shown(course):
    with started(course, BLANK) as first:
        tab = first.open("feedback")
        assert "3 pages on talk & co" in tab.text()
        assert "No page: has left the course, or is not on the class list (1) Di Wu" in tab.text("#left-out")
        page, appeal = (fetch(tab, link) for link in tab.soup.select("#pages tbody tr")[0].select("a"))
        assert (
            "Feedback for Ann &lt;Lee&gt;" in page.text and "style-src" not in page.headers["content-security-policy"]
        )
        assert "The reviews of your work" in appeal.text and "Bob" not in appeal.text

        draft = tab.send("#pack", action="draft")
        assert not (course / "released.csv").exists()
        released = draft.send("#pack", action="release")
        assert "The grades are released" in released.text() and "No grade here is new" in released.text()
        assert "essay" not in (course / "released.csv").read_text()
        for files in map(archive, (draft, released)):
            assert files.namelist()[3:] == ["mail-merge.csv", "mail-merge-notes.csv"]
            assert files.read(files.namelist()[0]).decode() == page.text
        assert "3 pages on essay, talk & co" in tab.open("feedback?assignment=essay&assignment=talk+%26+co").text()


def test_nothing_is_made_from_a_course_that_has_changed_or_for_a_stranger(course):
    with started(course, BLANK) as first:
        tab = first.open("feedback")
        write_course(course, staff="assignment,submission,score|talk & co,ann,6")
        assert [tab.send("#pack", action=action).status for action in ("draft", "release")] == [409, 409]
        assert not (course / "released.csv").exists()
        assert "di gets no feedback" in tab.open("feedback-page?student=di").text()
        assert "There is no assignment quiz" in tab.open("feedback?assignment=quiz").text()


def test_staff_are_told_that_their_comments_go_out(course):
    write_course(course, staff="assignment,submission,score,comment|talk & co,ann,,See me.|essay,bob,,Other work")
    with started(course, BLANK) as first:
        assert "Students will read 1 comment from the staff table" in first.open("feedback").text()
