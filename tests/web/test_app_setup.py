"""Setting a course up in the app: the class, an assignment, the settings, the allocation, and fetching."""

import io
import logging

import polars as pl
import pytest
from app_client import BLANK, Tab, started
from canvas_server import TOKEN, Canvas
from platforms import moodle_files, moodle_site
from support import by, write_course

import peerage

REVIEWS = "grader,submission,score|b,a,4|c,a,6|a,b,7|c,b,9|a,c,5|b,c,6|a,a,8"
MARKS = "assignment,grader,submission,criterion,score|" + "|".join(
    f"{name},b,a,Idea,4|{name},b,a,Style,8|{name},a,b,Idea,2|{name},a,b,Style,10" for name in ("Essay", "Talk")
)
REGISTRAR = b"Last Name;First Name;Student ID;Email;Team\n" + b"".join(
    f"{last};{first};004{at};{first.lower()}@example.edu;{team}\n".encode()
    for at, (first, last, team) in enumerate(
        [("Ann", "Lee", "Red"), ("Bo", "Wu", "Red"), ("Cy", "Day", "Blue"), ("Di", "Roy", "Blue"), ("Ed", "Ng", "Tan")]
    )
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "course").mkdir()
    (tmp_path / "course/peerage.toml").write_text('# Ask Jo before changing this.\nmethod = "mean"  # plain\n')
    return tmp_path / "course"


@pytest.fixture
def tab(folder):
    with started(folder, BLANK) as first:
        yield first


def grades(folder, **which):
    return by(peerage.grade(folder).grades.filter(True, **which), "submission", "grade")


def imported(tab, name, content, form="main form", page="import", **fields):
    return tab.open(page).send(form, files={"export": (name, content)}, **fields).send("main form", confirm="")


def test_extra_reviews_in_one_round_do_not_count_towards_the_next(folder):
    first = "|".join(f"E,1,{pair},5" for pair in ("a,b", "a,c", "b,a", "c,a"))
    reviews = f"assignment,round,grader,submission,score|{first}|E,2,b,c,5"
    write_course(folder, reviews=reviews, assignments="assignment,min,max,required_reviews|E,0,10,1")
    with started(folder) as tab:
        assert "4 of 6" in tab.text()


def test_a_class_list_comes_first_into_a_new_folder_and_is_undone(tmp_path):
    with started(tmp_path / "new") as tab:
        assert [tab.open(page).status for page in ("class", "settings", "allocate", "setup")] == [200] * 4
        preview = tab.open("class").send("#list", files={"export": ("list.csv", REGISTRAR)})
        assert "5 students, of whom 5 new" in preview.text() and not (tmp_path / "new").exists()
        assert not preview.soup.select("[autofocus]")  # or Space, pressed to scroll, would import
        done = preview.send("main form", confirm="")
        assert "Ann Lee 0040 ann@example.edu Red" in done.text("#students")
        done.send(".undo")
        assert not (tmp_path / "new/students.csv").exists()
        assert "Bo Wu" in imported(tab, "dropped.csv", REGISTRAR).text("#students")


def test_a_students_row_alone_changes(tab, folder):
    write_course(folder, reviews=REVIEWS)
    (folder / "students.csv").write_bytes(b'student;name;Notes\r\n"a";"Ann";x\r\nb;Bo;y\r\n')
    assert "c Not on the list" in tab.open("class").text("#students")
    saved = tab.open("class?student=bo").send("main form", name="=Bo; Wu", left="on")
    assert saved.soup.select_one("[name=name]")["value"] == "=Bo; Wu"
    assert (
        folder / "students.csv"
    ).read_bytes() == b'student;name;Notes;left\r\n"a";"Ann";x;\r\nb;"\'=Bo; Wu";y;yes\r\n'
    tab.open("class?student=c").send("main form", name="Cy")
    assert "already means Ann" in tab.open("class?student=c").send("main form", aliases="cy; A").text("#problem")
    assert peerage.grade(folder).course.roster["name"].to_list() == ["Ann", "=Bo; Wu", "Cy"]


@pytest.mark.parametrize("called", ["ann@example.edu", "Ann Lee"])
def test_a_new_name_and_address_keep_a_students_reviews(tab, folder, called):
    write_course(folder, reviews=f"grader,submission,score|{called},Blue,7|{called},Red,10|cy@example.edu,Red,5")
    (folder / "students.csv").write_bytes(REGISTRAR)
    page = tab.open(tab.client.base_url.join(tab.open("class").soup.select_one("#students a")["href"]))
    assert "Saved" in page.send("main form", name="Ann Kay", email="kay@example.edu").text()
    assert grades(folder) == {"Blue": 7, "Red": 5}
    assert "5 students" in tab.open("class").text() and "Ann Kay" in tab.open("class").text("#students")


def test_a_table_of_teams_says_what_it_moves_and_keeps_its_links(tab, folder):
    write_course(folder, reviews="assignment,grader,submission,score|Lab,a,Red,10|Lab,c,Red,6|Lab,a,Blue,7")
    teams = b"Student,Team,url\na,Red,https://example.edu/red\nb,Red,\nc,Blue,\n"
    unnamed = tab.open("class").send("#authors", files={"export": ("teams.csv", teams)})
    assert "which assignment" in unnamed.text("#problem")
    preview = unnamed.send("main form", assignment="lab")
    assert "Lab has 2 submissions by 3 students" in preview.text() and "b Lab No grade 6.00" in preview.text("#moves")
    preview.send("main form", confirm="")
    assert grades(folder) == {"Blue": 7, "Red": 6}
    imported(tab, "again.csv", b"Student,Team\na,Red\nb,Red\nc,Blue\n", "#authors", "class", assignment="Lab")
    assert pl.read_csv(folder / "authors.csv")["url"][0] == "https://example.edu/red"


def test_links_to_individual_work_need_no_column_of_submissions(tab, folder):
    write_course(folder, reviews=MARKS)
    links = b"Student,Link\na,https://example.edu/a\nb,https://example.edu/b\n"
    asked = tab.open("class").send("#authors", files={"export": ("links.csv", links)}, assignment="Talk")
    asked.send("main form", individual="").send("main form", confirm="")
    assert pl.read_csv(folder / "authors.csv").drop("override").row(1) == ("Talk", "b", "b", "https://example.edu/b")


def test_making_an_assignment_calibration_says_which_grades_go(tab, folder):
    write_course(folder, reviews=MARKS)
    assert "a Essay 12.00 No grade" in tab.open("setup?assignment=Essay").send("main form", calibration="on").text()


def test_every_step_of_a_calibration_leads_somewhere(tab, folder):
    reviews, assignments = "grader,submission,score|a,sample,3|b,sample,4", "assignment,max,calibration|Try,5,yes"
    write_course(folder, reviews=reviews, staff="submission,score|sample,3", assignments=assignments)
    home = tab.open()
    assert "It is for practice" in home.text("#next")
    assert {tab.open(tab.client.base_url.join(step["href"])).status for step in home.soup.select(".track a")} == {200}


def test_a_weight_moves_only_its_assignment_and_only_once_confirmed(tab, folder):
    write_course(folder, reviews=MARKS, rubric="criterion,min,max|Idea,0,5|Style,0,10")
    asked = tab.open("setup?assignment=Essay").send("main form", **{"weight.0": "2"})
    assert asked.text("h1") == "This moves 2 grades" and "a Essay 12.00 of 15 16.00 of 20" in asked.text("#moves")
    assert grades(folder, assignment="Essay") == {"a": 12, "b": 12}
    again = tab.open(tab.client.base_url.join(asked.soup.select_one("main form a")["href"]))
    assert again.soup.select_one("[name='weight.0']")["value"] == "2"
    asked.send("main form")
    assert [grades(folder, assignment=name) for name in ("Essay", "Talk")] == [{"a": 16, "b": 14}, {"a": 12, "b": 12}]
    assert asked.send("main form").status == again.send("main form").status == 409


def test_scales_shares_and_what_is_owed_are_saved(tab, folder):
    write_course(
        folder,
        reviews=REVIEWS,
        staff="submission,score,reason|a,60,check",
        assignments="assignment,max,staff_max|Essay,10,100",
    )
    tab.open("setup").send("main form", staff_weight="70%", required_reviews="4").send("main form")
    assert grades(folder)["a"] == pytest.approx(0.7 * 60 + 0.3 * 50)
    assert peerage.grade(folder).graders["completion"].to_list() == [50] * 3
    assert tab.open("setup").soup.select_one("[name=staff_weight]")["value"] == "70"
    assert "Nothing was changed" in tab.open("setup").send("main form").text()


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"high": "8"}, "a's review of the work b in Essay"),
        ({"staff_weight": "0.7"}, "percentage"),
        ({"required_reviews": "2.5"}, "whole number"),
        ({"max.0": "5"}, "Give Style a highest mark"),
        ({"criterion.new": "idea", "max.new": "5"}, "a name that no other has"),
        ({"applies_to": "Talk"}, "Only ratings of teammates"),
    ],
)
def test_a_bad_setup_is_refused_and_stays_in_the_form(tab, folder, typed, told):
    write_course(folder, reviews=MARKS)
    refused = tab.open("setup?assignment=Essay").send("main form", **typed)
    assert told in refused.text("#problem") and ", row" not in refused.text("#problem")
    assert all(
        refused.soup.select_one(f"input[name='{name}']")["value"] == typed[name]
        for name in typed.keys() - {"applies_to"}
    )
    assert sorted(path.name for path in folder.iterdir()) == ["peerage.toml", "reviews.csv"]


def test_teammates_ratings_are_linked_on_import_and_in_setup(tab, folder):
    work = "|".join(f"{name},c,Red,8|{name},a,Blue,6" for name in ("Lab", "Talk"))
    students = "student,team|a,Red|b,Red|e,Red|c,Blue|d,Blue"
    write_course(folder, reviews=f"assignment,grader,submission,score|{work}", students=students)
    ratings = b"grader,submission,score\na,b,5\na,e,2\nb,a,5\nb,e,2\ne,a,5\ne,b,5\nc,d,4\nd,c,4\n"
    asked = tab.open("import").send("main form", files={"export": ("Peers.csv", ratings)})
    asked = asked.send("main form", kind="contribution")
    assert "“Adjusts the grades of”" in asked.text("#problem") and asked.soup.select("[name=applies_to]")
    asked.send("main form", applies_to="Talk", contribution_weight="40").send("main form", confirm="")
    links = ["applies_to", "contribution_weight", "webpa"]
    assert peerage.grade(folder).course.teamwork.links[links].rows() == [("Talk", 0.4, False)]
    moved = tab.open("setup?assignment=Peers").send("main form", applies_to="Lab", contribution_rule="webpa")
    moved.send("main form")
    assert peerage.grade(folder).course.teamwork.links[links].rows() == [("Lab", 0.4, True)]


def test_settings_keep_their_comments_and_a_released_grade_does_not_move(tab, folder):
    write_course(folder, reviews=REVIEWS, assignments="assignment,max|Essay,10")
    asked = tab.open("settings").send("main form", count_self="on")
    assert "a Essay 5.00 of 10 6.00 of 10" in asked.text("#moves")
    asked.send("main form")
    assert grades(folder)["a"] == 6
    peerage.release(folder)
    with (folder / "peerage.toml").open("r+") as file:
        text = file.read().replace("mean", "hamer")
        file.seek(0), file.write(text + '[settings]\n# As in the paper.\nvariant = "sqrt"\n')
    assert "Saved" in tab.open("settings").send("main form", method="median", moderate="on").text()
    text = (folder / "peerage.toml").read_text()
    assert all(each in text for each in ("# Ask Jo", 'method = "median"  # plain', "# As in the paper."))
    assert peerage.grade(folder).method == "median" and peerage.grade(folder).loaded.config.moderate


def test_a_method_with_settings_after_its_name_is_shown_and_kept(tab, folder):
    write_course(folder, reviews=REVIEWS, assignments="assignment,max|Essay,10")
    (folder / "peerage.toml").write_text('method = "Hamer:variant=sqrt"\n[settings]\niterations = 70\n')
    page = tab.open("settings")
    assert page.text("option[selected]").startswith("hamer")
    assert page.soup.select_one("[name=settings]")["value"] == "variant=sqrt, iterations=70"
    assert "Saved" in page.send("main form", moderate="on").text()
    result = peerage.grade(folder)
    assert result.loaded.config.moderate and (result.settings["variant"], result.settings["iterations"]) == ("sqrt", 70)


def test_a_methods_settings_are_typed_checked_and_cleared(tab, folder):
    write_course(folder, reviews=REVIEWS, assignments="assignment,max|Essay,10")
    refused = tab.open("settings").send("main form", method="hamer", settings="rounds=70")
    assert "Its settings and their defaults are" in refused.text("#problem")
    refused.send("main form", settings="iterations=70").send("main form")  # which confirms the grades that move
    assert 'method = "hamer:iterations=70"' in (folder / "peerage.toml").read_text()
    tab.open("settings").send("main form", settings="")
    assert 'method = "hamer"' in (folder / "peerage.toml").read_text()


def test_staff_comments_can_be_kept_back_again_and_the_marks_form_says_so(tab, folder):
    write_course(folder, reviews=REVIEWS, assignments="assignment,max|Essay,10")
    (folder / "peerage.toml").write_text('method = "mean"\nsend_staff_comments = true\n')
    assert "Students see no staff comments" not in tab.open("checks").text("#mark")
    assert "Saved" in tab.open("settings").send("main form", send_staff_comments="").text()
    assert "Students see no staff comments" in tab.open("checks").text("#mark")


def test_an_allocation_is_saved_as_previewed_replaced_and_downloaded(tab, folder):
    imported(tab, "list.csv", REGISTRAR)
    refused = tab.open("allocate").send("#options", assignment="Lab", teams="on")
    assert "“Reviews by each student”" in refused.text("#problem")
    preview = refused.send("#options", reviews="2")
    assert "Ann Lee Blue (Cy Day, Di Roy) Ed Ng" in preview.text("#allocation")
    assert not (folder / "allocation.csv").exists()
    assert preview.send("#save").text("#allocation") == preview.text("#allocation")
    assert preview.send("#save").status == 409
    tab.open("allocate").send("#options", assignment="Talk").send("#save")
    again = tab.open("allocate").send("#options", assignment="lab", reviews="2", pairs="on")
    assert "replaces the allocation" in again.text()
    link = again.send("#save").soup.select_one("a[download]")["href"]
    rows = pl.read_csv(io.BytesIO(tab.client.get(tab.client.base_url.join(link)).content), infer_schema=False)
    assert rows.filter(grader="0040")["name", "email"].unique().rows() == [("Ann Lee", "ann@example.edu")]
    assert (rows.height, rows["against_authors"].count()) == (10, 5)
    assert dict(pl.read_csv(folder / "allocation.csv")["assignment"].value_counts().rows()) == {"Lab": 10, "Talk": 15}


def test_allocating_the_next_assignment_leaves_unnamed_reviews_where_they_are(tab, folder):
    write_course(folder, reviews=REVIEWS, assignments="assignment,max|Essay,10")
    preview = tab.open("allocate").send("#options", assignment="Talk", reviews="2")
    assert "This moves" not in preview.text() and "Saved" in preview.send("#save").text()
    assert grades(folder, assignment="Essay") == {"a": 5, "b": 8, "c": 5.5}


def nowhere(secrets, folder, caplog, *pages):
    kept = [path.read_text() for path in folder.rglob("*") if path.is_file()]
    return not [each for each in secrets for text in (*kept, caplog.text, *(p.html for p in pages)) if each in text]


def test_canvas_is_fetched_once_and_its_token_is_not_kept(tab, folder, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    with Canvas().serving() as canvas:
        canvas.review(1, 2, 8)
        assert "token's field" in tab.open("import").send("#fetch", address=canvas.url).text("#problem")
        refused = tab.open("import").send("#fetch", address=f"{canvas.url}?access_token=stale~1", token="stale~1")
        assert "does not accept the token" in refused.text("#problem") and "CANVAS_TOKEN" not in refused.html
        preview = refused.send("#fetch", token=TOKEN)
        canvas.review(3, 2, 2)
        requests = len(canvas.seen)
        done = preview.send("main form", assignment="Paper").send("main form", confirm="")
        assert "Added Paper, with 1 review" in done.text() and len(canvas.seen) == requests
    assert grades(folder)["2"] == 8 and nowhere([TOKEN, "stale~1"], folder, caplog, refused, preview, done)


def test_moodle_is_fetched_with_a_sign_in_that_is_not_kept(tab, folder, caplog):
    caplog.set_level(logging.DEBUG)
    work = moodle_files.submission(1, moodle_files.assessment(1, 2, 80, [8]))
    files = moodle_files.backup_files(
        moodle_files.workshop(work, form=moodle_files.accumulative((10, 1))),
        users=("ann", "bob"),
        roles=dict.fromkeys((1, 2), moodle_files.STUDENT),
    )
    with moodle_site.Site(files).served() as address:
        refused = tab.open("import").send("#fetch", address=address, username=moodle_site.LOGIN, password="n0t it")
        assert "Check the user name" in refused.text("#problem") and "MOODLE_TOKEN" not in refused.html
        preview = refused.send("#fetch", username=moodle_site.LOGIN, password=moodle_site.PASSWORD)
    done = preview.send("main form", confirm="")
    assert "with 1 review" in done.text()
    assert nowhere([moodle_site.LOGIN, moodle_site.TOKEN, "wörd", "n0t it"], folder, caplog, refused, preview, done)


def test_a_preview_has_an_address_and_imports_once(tab, folder):
    sent = tab.client.post("import", files={"export": ("Talk.csv", REVIEWS.replace("|", "\n"))})
    preview = Tab(tab.client, sent)
    assert sent.history[0].status_code == 303 and tab.open(sent.url).text() == preview.text()
    preview.send("main form", confirm="")
    assert tab.open(sent.url).send("main form", confirm="").status == 409


def test_several_files_are_all_used_unless_detached(tab, folder):
    texts = {"staff.csv": "submission,score|a,9", "Talk.csv": REVIEWS, "Lab.csv": "grader,submission,score|x,y,1|y,x,2"}
    files = [("export", (name, text.replace("|", "\n"))) for name, text in texts.items()]
    preview = tab.open("import").send("main form", files=files)
    assert "1 staff grade" in preview.text()
    assert preview.send("main form", confirm="", **{"use.0": ""}).status == 409
    second = preview.send("main form", **{"use.0": ""}).send("main form", confirm="")
    assert "Added Talk" in second.text() and "Added Lab" in second.send("main form", confirm="").text()
    assert not (folder / "staff.csv").exists()


def test_an_allocation_is_removed_and_the_others_stay(tab, folder):
    write_course(folder, reviews=MARKS)
    for name in ("Lab", "Quiz"):
        tab.open("allocate").send("#options", assignment=name, reviews="1").send("#save")
    lab, outdated = (tab.open(f"allocate?assignment={name}") for name in ("Lab", "Quiz"))
    asked = lab.send("#remove")
    assert "Reviewing Lab" in asked.text("#moves") and asked.soup.select_one("main a")["href"].endswith("/allocate")
    assert "Saved" in asked.send("main form").text()
    assert pl.read_csv(folder / "allocation.csv")["assignment"].to_list() == ["Quiz", "Quiz"]
    assert outdated.send("#remove").status == 409
    removed = tab.open("allocate?assignment=Quiz").send("#remove").send("main form")
    assert not (folder / "allocation.csv").exists() and "plain CSV" not in removed.text()


def test_a_criterion_without_marks_is_removed_from_one_assignment(tab, folder):
    write_course(folder, reviews=MARKS, rubric="criterion,min,max,weight|Idea,0,5,|Style,0,10,|Spare,0,5,0")
    before, page = grades(folder, assignment="Talk"), tab.open("setup?assignment=Essay")
    assert [box["name"] for box in page.soup.select("[name^=remove]")] == ["remove.2"]
    assert "Idea has marks" in page.send("main form", **{"remove.0": "on"}).text("#problem")
    saved = page.send("main form", **{"remove.2": "on"})
    assert "Saved" in saved.text() and "Spare" not in saved.text()
    assert "Spare" in tab.open("setup?assignment=Talk").text() and grades(folder, assignment="Talk") == before


def test_the_only_criterion_is_added_and_removed_again(tab, folder):
    write_course(folder, reviews=REVIEWS, assignments="assignment,max|Essay,10")
    before = grades(folder)
    added = tab.open("setup").send("main form", **{"criterion.new": "Stlye", "max.new": "10"})
    assert "Stlye" in added.text("table")
    assert "Stlye" not in added.send("main form", **{"remove.0": "on"}).text() and grades(folder) == before


def test_an_order_that_is_out_of_20_does_not_give_its_last_place_0(tab, folder):
    ranks = "grader,submission,score|x,a,1|x,b,2|x,c,3|y,a,1|y,b,2|y,c,3"
    write_course(folder, reviews=ranks, assignments="assignment,kind|Posters,ranks")
    tab.open("setup").send("main form", low="0", high="20").send("main form")
    assert pl.read_csv(folder / "assignments.csv").drop("assignment", "kind").rows(named=True) == [{"max": 20}]
    assert peerage.grade(folder).grades["hold"].null_count() == 0
