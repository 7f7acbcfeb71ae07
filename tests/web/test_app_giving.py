"""Giving out grades in the app: the gradebook, posting to Canvas, and releases."""

import io
from pathlib import Path

import polars as pl
import pytest
from app_client import BLANK, started
from canvas_server import TOKEN, Canvas
from support import by, write_course

import peerage

REVIEWS = "grader,submission,score|bob,ann,8|ann,bob,6|ann,cy,4|cy,bob,"
STUDENTS = "student,name,canvas_id|ann,Ann Ash,101|bob,Bob Birch,102|cy,Cy Cedar,103"
LATE = REVIEWS + "2|cy,ann,10"  # Ann's 8 would be 9, Bob's 6 would be 4, and Cy has now reviewed
DOWNLOAD = b"Student,ID,SIS Login ID,Section,Paper (7),Quiz (8)\nPoints Possible,,,,20,5\nA,101,a,S,,\nB,102,b,S,,\n"
FORM, RELEASES = "main form", "releases?assignment=Essay"


@pytest.fixture
def folder(tmp_path):
    write_course(tmp_path, reviews=REVIEWS, students=STUDENTS, assignments="assignment,max|Essay,10")
    (tmp_path / "peerage.toml").write_text('method = "mean"')
    return tmp_path


@pytest.fixture
def tab(folder):
    with started(folder, BLANK) as first:
        yield first


def follow(tab, selector):
    return tab.open(tab.client.base_url.join(tab.soup.select_one(selector)["href"]))


def downloaded(tab):
    return pl.read_csv(io.StringIO(follow(tab, "a[download]").html.removeprefix("\ufeff")))


def given(folder, part="grade"):
    return by(pl.read_csv(folder / "released/students.csv"), "student", part)


def untick(tab, label):
    del tab.soup.select_one(f'[aria-label="{label}"]')["checked"]
    return tab


def test_every_answer_is_a_page_that_can_be_reloaded(tab, folder):
    answers = []
    tab.client.event_hooks["response"].append(answers.append)
    done = tab.open("gradebook").send(FORM).send(FORM, action="release")
    assert [each.status_code for each in answers if each.request.method == "POST"] == [303, 303]
    preview, address = answers[2].url, answers[-1].url
    history = (folder / "released/history.csv").read_bytes()
    assert "Ann Ash" in tab.open(preview).text("#preview")
    assert downloaded(tab.open(address)).equals(downloaded(done))
    assert (folder / "released/history.csv").read_bytes() == history


def test_a_share_takes_effect_by_itself_and_is_remembered_after_a_restart(tab, folder):
    tab.open("gradebook").send(FORM, share="20", points="100", include_held="on")
    with started(folder) as again:
        page = again.open("gradebook")
        assert not page.soup.select("[name=include_held][checked]")
        totals = downloaded(page.send(FORM).send(FORM, action="draft"))
    assert by(totals, "student", "Essay")["cy"] == 0.8 * 40 + 0.2 * 0
    assert "Clear “Reviewing's share”" in tab.open("gradebook").send(FORM, columns="work").text("#problem")


def test_columns_are_picked_from_the_download(tab):
    page = tab.open("gradebook").send(FORM, files={"template": ("canvas.csv", DOWNLOAD)}, columns="work")
    field = "picked_titles.Essay"
    assert [each.text for each in page.soup.select(f'[name="{field}"] option')][1:3] == ["Paper (7)", "Quiz (8)"]
    assert "no column for Essay" in page.send(FORM, **{field: "Papre", "titles.Essay": "Papre"}).text("#problem")
    assert "A new column" in page.send(FORM, **{field: "+"}).text("#preview")
    preview = page.send(FORM, **{field: "Paper (7)"})
    assert "not in canvas.csv (1) Cy Cedar" in preview.text("#preview")
    assert downloaded(preview.send(FORM, action="release"))["Paper (7)"].to_list() == [20, 16, 12]
    next_week = tab.open("gradebook").send(FORM, files={"template": ("canvas.csv", DOWNLOAD)})
    assert "Paper (7) 2 students" in next_week.text("#preview")


def test_long_lists_are_whole(tab, folder):
    everyone = range(120)
    students = "student,name|" + "|".join(f"s{n},Name {n}." for n in range(140))
    reviews = "grader,submission,score|" + "|".join(f"s{(n + 1) % 120},s{n},5" for n in everyone)
    write_course(folder, students=students, reviews=reviews)
    preview = tab.open("gradebook").send(FORM)
    assert len(preview.soup.select("#preview tbody tr")) == 140
    assert all(f"Name {n}." in preview.text("#preview .notice") for n in range(120, 140))
    preview.send(FORM, action="release")
    write_course(folder, reviews=reviews.replace(",5", ",7"))
    page = tab.open(RELEASES + "&only=work")
    assert len(page.soup.select("#differences tbody tr")) == 120
    pages = [page, follow(page, "a[rel=next]")]
    events = pl.read_csv(folder / "released/history.csv").height
    assert sum(len(each.soup.select("#history tbody tr")) for each in pages) == events > 200


def test_the_assignment_is_preselected_and_factors_go_alone(tab, folder):
    tab.open("gradebook").send(FORM, to="canvas", columns="reviewing")
    write_course(
        folder,
        assignments="assignment,max,kind,applies_to|Essay,10,,|Team,5,contribution,Essay",
        authors="assignment,submission,student|Essay,T,ann|Essay,T,bob|Essay,U,cy",
        reviews="assignment,grader,submission,score|Essay,cy,T,8|Team,ann,bob,4|Team,bob,ann,4",
    )
    done = tab.open("gradebook?assignment=Team").send(FORM).send(FORM, action="release")
    assert by(downloaded(done), "student", "Team factor") == {"ann": 1, "bob": 1, "cy": None}
    assert not (folder / "released.csv").exists()
    assert [tab.open(path).status for path in ("releases", "releases?assignment=Team")] == [200, 200]


def test_only_the_ticked_differences_of_the_listed_part_change(tab, folder):
    tab.open(RELEASES).send("#release form", reason="term's end")
    reviewing = given(folder, "reviewing")
    write_course(folder, reviews=LATE + "|ann,dee,5", students=STUDENTS + "|dee,Dee Dale,104")
    page = follow(tab.open("gradebook").send(FORM, columns="work"), "#preview a[href*=releases]")
    assert [each.text for each in page.soup.select("#differences tbody th")] == ["Bob Birch", "Ann Ash"]
    done = untick(page, "Accept work: Bob Birch").send("#differences form", reason="late review")
    assert (given(folder), given(folder, "reviewing")) == ({"ann": 9, "bob": 6, "cy": 4}, reviewing)
    assert "Ann Ash Essay Work 8 9 later data; late review" in done.text("#history tbody tr")
    assert "released; term's end" in tab.open("releases").text("#history")
    assert page.send("#differences form").status == 409 and given(folder)["bob"] == 6
    assert "Nothing was ticked" in tab.open(RELEASES + "&unticked=1").send("#differences form").text()


def test_a_team_has_one_tick_and_is_withdrawn_together(tab, folder):
    authors = "submission,student|T,ann|T,bob|U,cy"
    write_course(folder, authors=authors, reviews="grader,submission,score|cy,T,8|ann,U,4")
    tab.open(RELEASES).send("#release form")
    write_course(folder, reviews="grader,submission,score|cy,T,6|ann,U,5")
    untick(tab.open(RELEASES), "Accept work: Cy Cedar").send("#differences form")
    assert given(folder) == {"ann": 6, "bob": 6, "cy": 4}
    preview = tab.open("withdraw?assignment=Essay&student=ann&only=work")
    assert preview.text("tbody") == "Ann Ash Work 6 Bob Birch Work 6"
    assert "withdrawn; too early" in preview.send(FORM, reason="too early").text("#history")
    assert given(folder) == {"ann": None, "bob": None, "cy": 4}
    tab.open("withdraw?assignment=Essay").send(FORM)
    assert "nothing to withdraw" in tab.open("withdraw?assignment=Essay").text(".notice[role=status]:not([hidden])")
    assert {*given(folder).values(), *given(folder, "reviewing").values()} == {None}


def test_work_with_no_known_author_is_released_and_updated_by_its_own_name(tmp_path):
    (write_course(tmp_path, reviews="grader,submission,score|a,w1,8|b,w2,4") / "peerage.toml").write_text(
        'method = "mean"'
    )
    with started(tmp_path) as tab:
        follow(tab.open("releases"), "tbody a").send("#release form")
        write_course(tmp_path, reviews="grader,submission,score|a,w1,7|b,w2,5")
        done = untick(follow(tab.open("releases"), "tbody a"), "Accept work: w1").send("#differences form")
    assert by(peerage.grade(tmp_path).grades, "submission", "grade") == {"w1": 8, "w2": 5}
    assert done.text("#history tbody tr").startswith("w2 assignment Work 4 5")


def test_work_with_no_known_author_is_counted_and_can_be_withdrawn(tmp_path):
    write_course(tmp_path, reviews="grader,submission,score|a,w1,8|b,w2,4", assignments="assignment,max|Essay,10")
    with started(tmp_path) as tab:
        tab.open(RELEASES).send("#release form")
        tab.open("withdraw?assignment=Essay&only=reviewing").send(FORM)
        assert tab.open("releases").text("tbody tr") == "Essay 2 0"
        assert tab.open(RELEASES).text("#withdraw [name=student]") == "Everyone"
        tab.open("withdraw?assignment=Essay").send(FORM)
        assert tab.open("releases").text("tbody tr") == "Essay 0 0"


def test_each_change_of_the_record_is_named_undone_and_redone(tab, folder):
    def record():
        return {path: path.read_bytes() for path in folder.glob("released*/*")}

    def check(act, description):
        before, page, after = record(), act(), record()
        assert description in page.text(".undo") and before != after
        undone = page.send(".undo")
        assert record() == before
        undone.send(".redo")
        assert record() == after

    check(lambda: tab.open("gradebook").send(FORM).send(FORM, action="release"), "in Essay with a gradebook file.")
    write_course(folder, reviews=LATE)
    page = tab.open(RELEASES + "&only=work")
    check(lambda: untick(page, "Accept work: Bob Birch").send("#differences form"), "Changed 1 grade of Ann Ash in")
    check(lambda: tab.open("withdraw?assignment=Essay&student=bob").send(FORM), "Withdrew 2 grades of Bob Birch in")
    check(lambda: tab.open(RELEASES).send("#release form"), "Released 2 grades of Bob Birch in Essay.")
    tab.open("withdraw?assignment=Essay").send(FORM)
    check(lambda: tab.open("feedback").send("#pack", action="release"), "in Essay with their feedback.")


def test_pages_give_what_export_gives_without_grading_again(tab, folder, tmp_path_factory, monkeypatch):
    peerage.release(folder)
    write_course(folder, reviews=LATE, amendments="student,action,amount|cy,add,1")
    out = tmp_path_factory.mktemp("out") / "grades.csv"
    peerage.export(folder, out, review_weight=0.25, draft=True)
    assert "differ for 3 released grades" in (home := tab.open()).text(".differing")
    assert "The data now differ" not in home.text()  # which also counts the slight differences
    monkeypatch.delattr("peerage.store.loaded.read_sources")  # so that reading the course again would fail
    preview = tab.open("gradebook").send(FORM, share="25")
    assert "Cy Cedar Essay Work 4 5" in preview.text("#preview") and "differ for 3" in preview.text("#preview")
    assert len(tab.open(RELEASES).soup.select("#differences tbody tr")) == 3
    assert downloaded(preview.send(FORM, action="draft")).equals(pl.read_csv(out))


def test_held_grades_are_named_and_go_out_only_when_included(tab, folder):
    write_course(folder, assignments="assignment,max|Essay,100", staff="submission,score|ann,1")
    write_course(folder, reviews="grader,submission,score|bob,ann,80|ann,bob,60|ann,cy,70")
    held = peerage.student_grades(folder).drop_nulls("hold")
    page = tab.open(RELEASES)
    assert held.height and all(name in page.text("#release details:not(form *)") for name in held["name"])
    assert not page.soup.select("#release form")
    assert "Left out" in page.text("#release")
    follow(page, "a[href*=include_held]").send("#release form")
    assert None not in given(folder).values()


@pytest.fixture
def canvas():
    with Canvas(range(101, 104), [("Ideas", 20)]).serving() as server:
        yield server


def scores(canvas):
    return [each["score"] for each in canvas.submissions.values()]


def test_posting_shows_the_changes_first_and_keeps_no_token(tab, folder, canvas, caplog, capsys):
    caplog.set_level("DEBUG", "urllib3")
    answers = []
    tab.client.event_hooks["response"].append(answers.append)
    write_course(folder, amendments="student,action|cy,excuse")
    form = tab.open("post?assignment=Essay")
    assert "does not accept the token" in form.send(FORM, address=canvas.url, token=TOKEN + "x").text("#problem")
    assert "copy its address" in form.send(FORM, address=TOKEN, token=canvas.url).text("#problem")
    preview = form.send(FORM, address=f"{canvas.url}?access_token={TOKEN}", token=TOKEN)
    assert "Student 103" in preview.text("tbody") and "Excused" in preview.text("tbody")
    assert scores(canvas) == [None] * 3 and not (folder / "released.csv").exists()

    canvas.score(102, 11)
    again = preview.send("#confirm", token=TOKEN)
    assert "Nothing was done" in again.text("#problem") and scores(canvas) == [None, 11, None]
    assert "Posted 3 changes" in again.send("#confirm", token=TOKEN).text()
    assert scores(canvas) == [16, 12, None] and canvas.submissions[103]["excused"]
    assert given(folder) == {"ann": 8, "bob": 6, "cy": None}
    assert canvas.url in tab.open("post?assignment=Essay").html

    scratch = Path(tab.client.app.app.state.workspace.scratch.name)
    files = [path.read_text() for place in (folder, scratch) for path in place.rglob("*") if path.is_file()]
    sent = [f"{each.url} {each.headers} {each.read()}" for each in answers]
    assert not any(TOKEN[5:] in text for text in [*files, *sent, caplog.text, *capsys.readouterr()])


def test_posting_lists_the_released_grades_that_it_changes(tab, folder, canvas):
    peerage.release(folder)
    write_course(folder, reviews=LATE, amendments="student,action,amount|cy,add,1")
    canvas.score(103, 10)  # already corrected there, so only the record changes
    preview = tab.open("post?assignment=Essay").send(FORM, address=canvas.url, token=TOKEN)
    assert "Cy Cedar Essay Work 4 5" in preview.text("#preview") and "today's data differ" in preview.text("#preview")
    assert "posting them to Canvas" in preview.send("#confirm", token=TOKEN).text(".undo")
    assert given(folder) == {"ann": 8, "bob": 6, "cy": 5}


def test_the_environments_token_is_never_sent_from_the_app(tab, canvas, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    assert "Put a Canvas access token" in tab.open("post?assignment=Essay").send(FORM, address=canvas.url).text(
        "#problem"
    )
    assert not canvas.seen


def test_a_record_that_is_edited_alone_shows_at_once(tab, folder):
    peerage.release(folder)
    assert "reviewing 100" in tab.open("student?id=ann").text("#term")
    record = folder / "released/students.csv"
    pl.read_csv(record).with_columns(reviewing=37).write_csv(record)
    assert "reviewing 37" in tab.open("student?id=ann").text("#term")
