"""The app's pages and guards, through forms as a browser would send them."""

import io
import zipfile

import polars as pl
import pytest
from app_client import BLANK, started
from support import by, run, write_course

import peerage

REVIEWS = "grader,submission,score,comment|b,a,41.5,sparse|c,a,63.5,fine|a,b,70,|c,b,90,|a,c,55,|b,c,65,"
WORK = "work?assignment=Essay&submission=a"


@pytest.fixture
def folder(tmp_path):
    (write_course(tmp_path, reviews=REVIEWS, assignments="assignment,max|Essay,100") / "peerage.toml").write_text(
        'method = "mean"'
    )
    return tmp_path


@pytest.fixture
def tab(folder):
    with started(folder, BLANK, upload_bytes=2**20) as first:
        yield first


@pytest.fixture
def guard(tab):
    return tab.client.app


def staff(folder):
    return by(peerage.grade(folder).grades.filter(source="staff"), "submission", "grade")


def test_only_the_token_from_this_origin_and_host_gets_in(guard, tab):
    client, root = tab.client, "http://127.0.0.1:8123"
    page = client.get("")
    assert "set-cookie" not in page.headers
    assert "default-src 'none'" in (policy := page.headers["content-security-policy"]) and "unsafe" not in policy
    for path in ("/", "/checks", f"/{guard.token[:-1]}/", f"/{guard.token}x/", "/é/"):
        assert (refusal := client.get(root + path)).status_code == 403 and guard.token not in refusal.text
    for headers in (
        {"host": "grades.example:8123"},
        {"origin": "http://127.0.0.1:8124"},
        {"origin": "null"},
        {"origin": "null", "sec-fetch-site": "same-site", "sec-fetch-dest": "document"},
    ):
        assert client.post("skip?assignment=Essay&submission=a", headers=headers).status_code == 403
    assert client.get("version", headers={"sec-fetch-site": "cross-site"}).status_code == 403
    invitation = guard.invitation()
    assert [client.get(invitation).status_code for _ in range(2)] == [200, 403]


def test_bad_requests_get_a_page_that_says_so(tab):
    large = tab.open("import").send("main form", files={"export": ("big.csv", b"x" * 2**21)})
    assert large.status == 413 and "limit of 1 MiB" in large.text()
    assert [tab.open(path).status for path in ("nothing", "work", "work?assignment=Essay&submission=z")] == [
        404,
        400,
        422,
    ]
    assert tab.open("download?temp=..&name=reviews.csv").status == 422
    assert tab.client.get("mark?assignment=Essay&submission=a").status_code == 405


def test_the_peers_marks_are_not_sent_until_the_mark_is_in(tab, folder):
    blind = tab.open("check?assignment=Essay&submission=a")
    assert blind.text("h1") == "a"
    assert not [secret for secret in ("41.5", "63.5", "52.5", "sparse") if secret in str(blind.soup.main)]
    after = blind.send("#mark", score="60,5")
    assert all(shown in after.text("#last") for shown in ("60.5", "41.5", "63.5", "52.5", "sparse"))
    assert staff(folder) == {"a": 60.5}


def test_skipped_work_comes_last(tab):
    checks = tab.open("checks")
    after = checks.send("#current form.toolbar")
    assert after.soup.select("ol a")[-1].text == checks.text("h1") != after.text("h1")


@pytest.mark.parametrize("typed", ["", "nan", "1e2", "101", "1,000", "-1"])
def test_a_bad_mark_is_refused(tab, folder, typed):
    refused = tab.open("checks").send("#mark", score=typed)
    assert refused.status == 422 and refused.soup.select_one("#score")["value"] == typed
    assert not (folder / "staff.csv").exists()


def test_with_no_scale_a_far_mark_is_queried_and_the_scale_can_be_set(tab, folder):
    write_course(folder, assignments="assignment|Essay")
    queried = tab.open(WORK).send("#mark", score="95")
    assert "If you mean 95" in queried.text("#problem") and not staff(folder)
    queried.send("#mark")
    assert staff(folder) == {"a": 95}
    scale = tab.open("assignment?name=Essay")
    assert "outside the scale" in scale.send("form.notice", high="80").text("#problem")
    assert "of 100" in scale.send("form.notice", high="100").text()


def test_a_stale_page_overwrites_nothing(tab, folder):
    page, other = tab.open(WORK), tab.open("work?assignment=Essay&submission=b")
    write_course(folder, staff="submission,score|a,77")
    refused = page.send("#mark", score="50")
    assert refused.status == 409 and "now 77" in refused.text("#problem")
    saved = other.send("#mark", score="80")
    assert staff(folder) == {"a": 77, "b": 80}
    assert other.send("#mark", score="81").status == 409
    write_course(folder, staff="submission,score|b,82")
    assert saved.send(".undo").status == 409 and staff(folder) == {"b": 82}
    assert [page.send(".reviews form", reason=reason).status for reason in ("rude", "late")] == [200, 409]


def test_undo_takes_back_only_the_change_that_it_names(tab, folder):
    first = tab.open(WORK).send("#mark", score="50")
    second = first.send("#mark", score="51")
    assert first.send(".undo").status == 409
    undone = second.send(".undo", back="https://elsewhere.example/")
    assert staff(folder) == {"a": 50} and undone.text("h1") == folder.name
    undone.send(".undo")
    assert not (folder / "staff.csv").exists()


def test_a_release_made_elsewhere_ends_undo(tab, folder):
    marked = tab.open(WORK).send("#mark", score="50")
    peerage.release(folder)
    assert marked.send(".undo").status == 409
    assert staff(folder) == {"a": 50}


def test_a_broken_table_is_named(tab, folder):
    write_course(folder, staff="submission,score|a,lots")
    assert "staff.csv, row 2" in tab.open().text("#problem")


def test_grades_are_searched_and_sorted(tab):
    def names(query):
        return [link.text for link in tab.open(f"assignment?name=Essay&{query}").soup.select("tbody a")]

    assert (names("order=grade&down=1"), names("find=C")) == (["b", "c", "a"], ["c"])
    assert "41.5" in tab.open("student?id=b").text()
    assert "Essay" in tab.open("report").text()


def test_unclear_columns_are_corrected_before_anything_is_imported(tab, folder):
    export = b"From,To,Hours,Stars\na,b,1,4\nb,a,2,5\n"
    preview = tab.open("import").send("main form", files={"export": ("../../Talk.csv", export)})
    assert "Read as" in preview.text("#problem") and "--" not in preview.text("#problem")
    roles = {"role.reviews.1": "grader", "role.reviews.2": "submission", "role.reviews.4": "score"}
    ready = preview.send("main form", **roles)
    assert "2 reviews" in ready.text() and peerage.grade(folder).grades.height == 3
    unseen = ready.send("main form", confirm="", assignment="Essay", replace="")
    assert unseen.status == 409 and peerage.grade(folder).grades.height == 3
    done = ready.send("main form", high="5").send("main form", confirm="")
    assert "Added Talk" in done.text()
    assert by(peerage.grade(folder).grades.filter(assignment="Talk"), "submission", "grade") == {"a": 5, "b": 4}
    done.send(".undo")
    assert peerage.grade(folder).grades.height == 3


def test_the_gradebook_is_filled_in_and_released_only_as_previewed(tab, folder):
    write_course(folder, students="student,canvas_id|a,1|b,2|c,3")
    template = b"Student,ID,SIS Login ID,Section,Essay (7)\nPoints Possible,,,,10\nA,1,a,S,\nB,2,b,S,\nC,3,c,S,\n"
    preview = tab.open("gradebook").send("main form", files={"template": ("canvas.csv", template)}, columns="work")
    preview.send("main form", action="draft")
    preview.send("main form", action="release", round_to="1")
    write_course(folder, staff="submission,score,reason|c,30,late")
    stale = preview.send("main form", action="release")
    assert stale.status == 409 and not (folder / "released.csv").exists()

    done = stale.send("main form").send("main form", action="release")
    file = tab.client.get(tab.client.base_url.join(done.soup.select_one("a[download]")["href"]))
    assert pl.read_csv(io.BytesIO(file.content))["Essay (7)"].to_list()[-3:] == [5.25, 8, 3]

    tab.open(WORK).send(".reviews form")
    assert by(peerage.grade(folder).grades, "submission", "grade")["a"] == 52.5
    tab.open("releases?assignment=Essay").send("#differences form")
    assert by(peerage.grade(folder).grades, "submission", "grade")["a"] == 63.5


def test_the_command_keeps_the_app_on_loopback_and_the_api_from_courses(folder, capsys):
    assert run("serve", folder, "--host", "127.0.0.1") == 2 and "--host is for --api" in capsys.readouterr().err
    assert run("serve", folder, "--api") == 2 and "no access" in capsys.readouterr().err
    assert run("serve", folder / "reviews.csv") == 2 and "is a file" in capsys.readouterr().err


def test_a_reason_settles_a_mark_that_holds_the_assignment(tab, folder):
    held = tab.open(WORK).send("#mark", score="20")
    assert "This grade is held" in held.text() and "--staff-scale" not in held.text()
    assert "3 held" in tab.open("").text()
    assert "Include held grades" in tab.open("gradebook").send("main form").text("#problem")
    assert "Held" not in held.send("#mark", reason="late").text()
    assert (folder / "staff.csv").read_text().splitlines()[1:] == ["a,20,Essay,late"]
    assert "the class's mean is 53.33, and the peers' mean is 64.17" in tab.open("gradebook").send("main form").text()


def test_the_staffs_scale_settles_it_too(tab, folder):
    write_course(folder, staff="submission,score|b,16")
    done = tab.open("assignment?name=Essay").send("form.bad", staff_high="20")
    assert not done.soup.select("form.bad")
    assert peerage.grade(folder).grades["grade"].to_list() == [10.5, 16, 12]


def test_a_corrected_mark_replaces_the_old_one_unless_that_was_released(tab, folder):
    def marks():
        return pl.read_csv(folder / "staff.csv")["score", "reason"].rows()

    tab.open(WORK).send("#mark", score="40").send("#mark", score="42", reason="late")
    assert marks() == [(42, "late")]
    tab.open(WORK).send("#mark", score="50", reason="check")
    peerage.release(folder)
    assert "50 (check)" in tab.open(WORK).send("#mark", score="60").text("#others")
    assert marks() == [(50, "check"), (60, "regrade")]


def test_markers_marks_are_overruled_and_never_overwritten(tab, folder):
    write_course(folder, staff="submission,score,marker|a,50,Ann|a,60,Bob")
    assert "Several markers" in tab.open(WORK).send("#mark", score="70").text("#problem")
    tab.open(WORK).send("#mark", reason="check")
    assert (folder / "staff.csv").read_text().splitlines()[1:] == ["a,50,Ann,check", "a,60,Bob,check"]
    appealed = tab.open(WORK).send("#mark", score="70", reason="appeal")
    assert staff(folder) == {"a": 70}
    appealed.send("#mark", remove="")
    assert staff(folder) == {"a": 55}


def test_a_correction_leaves_the_other_guesses_free_and_is_remembered(tab, folder):
    def preview(name, rows):
        return tab.open("import").send("main form", files={"export": (name, b"Zork,Blorb,Stars\n" + rows)})

    first = preview("Talk.csv", b"a,b,4\nb,c,5\nc,a,3\n")
    ready = first.send("main form", **{"role.reviews.1": "grader", "role.reviews.2": "submission"})
    assert "Added Talk, with 3 reviews" in ready.send("main form", confirm="").text()
    assert "Added Demo" in preview("Demo.csv", b"a,c,1\nb,a,2\nc,b,5\n").send("main form", confirm="").text()


def test_an_assignment_is_renamed_and_removed_and_both_are_undone(tab, folder):
    peerage.release(folder)
    renamed = tab.open("assignment?name=Essay").send("#rename", new_name="Paper")
    assert renamed.text("h1") == "Paper" and "released grades" in renamed.send("#remove").text("#problem")
    emptied = renamed.send("#remove", released="")
    assert emptied.text("h1") == "Import reviews"
    emptied.send(".undo")
    assert tab.open("assignment?name=Paper").send(".undo").text("h1") == folder.name
    assert peerage.grade(folder).grades["assignment", "source"].unique().rows() == [("Essay", "released")]


def test_one_answer_to_the_readers_question_gives_the_preview(tab, folder):
    rows = ["X1,X2,X3,Timestamp", "oli,ann,Good,3/2/2026 10:00", "oli,bob,Poor,3/2/2026 10:05"]
    rows += ["una,ann,Excellent,4/2/2026 10:00", "una,bob,Good,4/2/2026 10:05"]
    with zipfile.ZipFile(download := io.BytesIO(), "w") as archive:
        archive.writestr("Talk.csv", "\n".join(rows))
    asked = tab.open("import").send("main form", files={"export": ("Talk.csv.zip", download.getvalue())})
    assert not asked.soup.select("[name=reading][checked], [name=confirm]")
    offer = next(each for each in asked.soup.select(".offer") if "ann gives oli Good" in each.text)
    answer = {"reading": offer.input["value"], offer.select_one("[name$=Excellent]")["name"]: "10"}
    ready = asked.send("main form", **answer | {each["name"]: "day-first" for each in offer.select("select")})
    assert "Added Talk, with 4 reviews" in ready.send("main form", confirm="").text()
    grades = peerage.grade(folder).grades.filter(assignment="Talk")
    assert by(grades, "submission", "grade") == {"oli": 2, "una": 6.5}  # Poor is 1 and Good 3


def test_the_preview_takes_a_scale_for_each_criterion(tab, folder):
    export = b"Reviewer,Author,Idea,Delivery\nann,Oli,1,8\nbob,Oli,4,9\nann,Una,5,7\nbob,Una,3,7"
    preview = tab.open("import").send("main form", files={"export": ("Talk.csv", export)})
    assert "must be a number" in preview.send("main form", criterion_scales="Idea=").text("#problem")
    preview.send("main form", criterion_scales="1:5\nDelivery=10").send("main form", confirm="")
    assert pl.read_csv(folder / "rubric.csv").select("criterion", "min", "max").rows() == [
        ("Idea", 1, 5),
        ("Delivery", 0, 10),
    ]


def test_choices_are_imported_marked_and_set_aside(tab, folder):
    choices = b"judge,winner,loser\np,W,X\np,X,Y\nq,W,Y\nq,X,Y\nr,W,X\nr,Y,Z\nr,X,Z\n"
    preview = tab.open("import").send("main form", files={"export": ("Talks.csv", choices)})
    assert preview.status == 200 and "Talks" in preview.text()
    (folder / "Talks.csv").write_bytes(choices)
    peerage.import_course(folder / "Talks.csv", folder)
    assert [tab.open(path).status for path in ("", "checks", "assignment?name=Talks", "gradebook")] == [200] * 4
    page = tab.open("work?assignment=Talks&submission=W")
    assert "100 % won" in page.text(".reviews")
    page.send(".reviews form", reason="a friend")
    assert pl.read_csv(folder / "comparisons.csv")["excluded"].to_list() == ["a friend", *[None] * 6]
    for name, mark in {"W": "90", "Y": "70", "Z": "60"}.items():
        tab.open(f"work?assignment=Talks&submission={name}").send("#mark", score=mark)
    second = peerage.grade(folder).grades.row(by_predicate=pl.col("submission") == "X", named=True)
    assert 70 < second["grade"] < 90 and second["hold"] is None
