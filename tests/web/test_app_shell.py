"""Finding one's way in the app: the next step, holds, a student's term and the search."""

from contextlib import ExitStack
from urllib.parse import parse_qs, urlencode, urlsplit

import polars as pl
import pytest
from app_client import BLANK, started
from support import write_course

import peerage

STUDENTS = """student,name,email,team,aliases
    00123,José García,jg77@stanford.edu,Owls,pepe
    s2,María García-López,mgl@stanford.edu,Owls,
    s3,Stan O'Brien,sob@stanford.edu,Larks,
    s31,Søren Müller,smu@stanford.edu,Larks,
    s6,王小明,wxm@example.cn,,
    s5,Ana de la Cruz,acruz@stanford.edu,Larks,"""
REVIEWS = """grader,submission,score,comment,private
    s2,00123,6,Clear,I think it is copied
    s3,00123,8,,
    00123,s2,7,<b>Thin</b> in places,
    s3,s2,9,,
    00123,s3,5,,
    s2,s3,6,,
    s2,s31,8,,
    s3,s31,8,,"""
TEAM = {
    "reviews": "assignment,grader,submission,score|"
    + "|".join(
        f"Ratings,{each}" for each in ("ann,bob,5", "ann,cat,1", "bob,ann,4", "bob,cat,4", "cat,ann,4", "cat,bob,4")
    ),
    "authors": "assignment,submission,student|Project,Owls,ann|Project,Owls,bob|Project,Owls,cat",
    "staff": "assignment,submission,score|Project,Owls,80",
    "assignments": "assignment,max,kind,applies_to|Project,100,,|Ratings,5,contribution,Project",
}


@pytest.fixture
def app(tmp_path):
    with ExitStack() as stack:

        def start(first_page="", **tables):
            (write_course(tmp_path, **tables) / "peerage.toml").write_text('method = "mean"')
            return stack.enter_context(started(tmp_path, first_page))

        yield start


@pytest.fixture
def tab(app):
    return app(BLANK, reviews=REVIEWS, students=STUDENTS, assignments="assignment,max|Essay,10")


def next_step(page):
    address = urlsplit(page.soup.select_one("#next a")["href"])
    return (
        page.text("#next a"),
        address.path.rpartition("/")[2],
        *(each for (each,) in parse_qs(address.query).values()),
    )


def texts(page, selector):
    return [" ".join(each.text.split()) for each in page.soup.select(selector)]


def test_the_next_step_follows_an_assignment_from_reviews_to_feedback(app, tmp_path):
    tab = app(reviews="grader,submission,score|s2,s3,|s3,s2,|s2,s31,8", assignments="assignment|Essay")

    def after(**tables):
        write_course(tmp_path, **tables)
        step = next_step(tab.open())
        assert step == next_step(tab.open("assignment?name=Essay"))
        return step

    assert after() == ("Import the reviews", "import")
    assert after(reviews=REVIEWS + "|s2,s5,,,") == ("State the scale", "setup", "Essay")
    assert after(assignments="assignment,max|Essay,10") == ("Check some work", "checks", "Essay")
    assert after(staff="submission,score,reason|00123,7,|s2,8,|s3,5,late")[0] == "Check some work"
    marks = "submission,score|00123,7|s2,8|s3,5"
    assert after(staff=marks) == ("Settle the holds", "assignment", "Essay")
    assert texts(tab.open("assignment?name=Essay"), "#holds li") == ["s5"]
    assert after(staff=marks + "|s5,6") == ("Release the grades", "gradebook", "Essay")
    peerage.release(tmp_path)
    assert after() == ("Give feedback", "feedback", "Essay")
    assert after(amendments="student,action,amount|s2,deduct,1") == ("Pass on the changes", "gradebook", "Essay")


def test_released_grades_ask_for_no_checks(tab, tmp_path):
    peerage.release(tmp_path)
    assert next_step(tab.open())[0] == "Give feedback"
    assert texts(tab.open(), ".track .done a") == ["Reviews in", "Scale", "Holds", "Released"]


def test_feedback_is_an_offer_and_holds_up_nothing(tab, tmp_path):
    peerage.release(tmp_path)
    page = tab.open()
    assert page.text("#next h2") == "Nothing is waiting in Essay" and not page.soup.select(".track [aria-current]")
    assert page.text("#next .primary") == "Import the next assignment"


def test_a_students_page_leads_to_their_feedback_and_appeal(tab, tmp_path):
    page = tab.open("student?id=00123")
    links = {link.text: tab.client.base_url.join(link["href"]) for link in page.soup.select(".term .names a")}
    why = peerage.student_grades(tmp_path).filter(student="00123")["reviewing_why"].item()
    assert why in page.text(".why")
    for label in ("Their feedback", "Sheet for an appeal"):
        sheet = tab.open(links[label])
        assert sheet.status == 200 and "José García" in sheet.text("body")


def test_the_navigation_marks_where_each_page_belongs(tab, tmp_path):
    peerage.release(tmp_path)
    pages = {
        "Gradebook": ["post?assignment=Essay", "releases", "withdraw?assignment=Essay"],
        "Class": ["student?id=s2", "search", "allocate"],
        "Course": ["settings", "feedback"],
    }
    for label, paths in pages.items():
        assert {tab.open(path).text("[aria-label=Main] [aria-current]") for path in paths} == {label}


def test_ranked_work_has_places_and_is_held_until_they_have_a_worth(tmp_path):
    choices = "assignment,grader,winner,loser|T,p,W,X|T,p,X,Y|T,q,W,Y|T,q,X,Y|T,r,W,X"
    with started(write_course(tmp_path, comparisons=choices)) as tab:
        page = tab.open("assignment?name=T&order=place&down=1")
        assert [row.split()[:2] for row in texts(page, "#grades tbody tr")] == [["Y", "3"], ["X", "2"], ["W", "1"]]
        assert next_step(page)[0] == "State the scale" and "only an order" in page.text("#holds")
        assert texts(tab.open("student?id=p"), ".score") == ["1of 1 won", "1of 2 won", "0of 1 won"]


def test_ratings_show_factors_by_team_and_a_held_one_is_settled_on_the_students_page(app):
    tab = app(**TEAM)
    assert next_step(tab) == ("Settle the holds", "assignment", "Ratings")
    page = tab.open("assignment?name=Ratings")
    assert "Grades" not in page.text() and "Needs a conversation" in page.text("#factors h3")
    # Ann's 1 is a third of her mean, and Bob's 4 is all of his.
    assert "0.67" in texts(page, "#factors tbody tr")[2] and texts(page, "#holds li") == ["bob", "cat"]
    student = tab.open(page.client.base_url.join(page.soup.select("#holds li a")[1]["href"]))
    assert "66.67" in student.text("#term tbody tr")  # 80 * (0.5 + 0.5 * 2 / 3)
    assert "80.00" in student.send("#part-2 .amend", reason="ill").text("#term tbody tr")
    tab.open("student?id=bob").send("#part-1 .amend", action="set", amount="85", reason="agreed")
    assert next_step(tab.open()) == ("Release the grades", "gradebook", "Project")


def test_a_students_page_has_their_grades_releases_and_reviews(tab, tmp_path):
    peerage.release(tmp_path)
    page = tab.open("student?id=pepe")
    assert page.text("h1") == "José García"
    assert page.text("#term tbody").startswith("Essay 7.00 / 10 Released") and "7.00" in texts(page, "#term td")[-1]
    assert texts(page, ".reviews strong") == ["María García-López", "Stan O'Brien"]
    assert texts(page, "blockquote") == ["<b>Thin</b> in places"]
    assert "handed in nothing" in tab.open("student?id=s5").text("#term")
    assert tab.open("student?id=nobody").status == 422


def test_amendments_are_added_and_removed_one_at_a_time(tab, tmp_path):
    first = tab.open("student?id=00123")
    late = first.send(".amend", amount="20%", reason="late")
    both = late.send(".amend", action="add", amount="0,5", reason="bonus")
    assert both.text("#term td") == "5.50 / 10"
    assert both.send(".amend", amount="20%", reason="late").status == 422
    assert first.send(".amend", amount="1", reason="from an old page").status == 409
    assert both.send(".unamend").text("#term td") == "7.50 / 10"
    assert pl.read_csv(tmp_path / "amendments.csv")["reason"].to_list() == ["bonus"]


@pytest.mark.parametrize(("amount", "reason"), [("11", "late"), ("two", "late"), ("1", "")])
def test_a_refused_amendment_keeps_what_was_typed(tab, tmp_path, amount, reason):
    refused = tab.open("student?id=s2").send(".amend", amount=amount, reason=reason)
    assert refused.status == 422 and refused.soup.select_one("details[open] [name=amount]")["value"] == amount
    assert "row" not in refused.text("#problem") and "command" not in refused.text("#problem")
    assert not (tmp_path / "amendments.csv").exists()


def test_one_hit_in_any_spelling_opens_the_student(tab):
    spellings = {
        "José García": ["García, José", "JOSE garcia", "00123", "123", "pepe", "jg77", "JG77@Stanford.edu"],
        "María García-López": ["lopez", "garcia lopez", "mgl@stan", "maria garc"],
        "Stan O'Brien": ["Stan", "obrien", "O\u2019Brien", "s3"],
        "Søren Müller": ["soren", "Mueller", "Soeren", "Mu\u0308ller"],
        "王小明": ["小明", "example.cn"],
        "Ana de la Cruz": ["delacruz", "Cruz, Ana de la"],
    }
    for name, queries in spellings.items():
        assert {q: tab.open(f"search?{urlencode({'q': q})}").text("h1") for q in queries} == dict.fromkeys(
            queries, name
        )


def test_several_hits_teams_and_near_misses_are_listed_by_name(tab):
    assert texts(tab.open("search?q=Garcia"), "#students a") == ["José García", "María García-López"]
    assert texts(tab.open("search?q=owls"), "#teams a") == ["José García", "María García-López"]
    near = tab.open("search?q=Mullar")
    assert "No student" in near.text() and texts(near, "#students a") == ["Søren Müller"]
    assert not tab.open("search?q=.*").soup.select("#students")
    assert len(tab.open("search").soup.select("#students a")) == 6
    assert texts(tab.open("assignment?name=Essay&find=García, Jose"), "#grades tbody a") == ["José García"]


def test_work_is_found_by_its_title(app):
    assert app(**TEAM).open("search?q=OWL").text("#authors ul") == "ann bob cat"


def test_the_work_page_marks_private_comments(tab):
    page = tab.open("work?assignment=Essay&submission=00123")
    assert texts(page, "blockquote") == ["Clear", "Staff only I think it is copied"]


def test_notes_name_people_and_not_rows(tab, tmp_path):
    write_course(tmp_path, reviews=REVIEWS + "|s3,s31,8,,")
    assert texts(tab.open(), "#notes td")[:3] == ["Essay", "Stan O'Brien", "Søren Müller"]


def test_ratings_that_adjust_nothing_yet_ask_for_their_link(app):
    tab = app(**TEAM | {"assignments": "assignment,max,kind|Project,100,|Ratings,5,contribution"})
    assert next_step(tab.open("assignment?name=Ratings")) == ("Say what they adjust", "setup", "Ratings")
    assert texts(tab.open("assignment?name=Project"), "#holds a")[0] == "Set up Ratings"


def test_a_student_with_two_pieces_stays_back_until_their_grade_is_set(app):
    reviews = "grader,submission,score|b,one,4|b,two,8"
    tab = app(reviews=reviews, authors="submission,student|one,a|two,a", assignments="assignment,max|Essay,10")
    assert texts(tab.open("assignment?name=Essay"), "#holds li") == ["a"] and "1 held" in tab.text(".track")
    tab.open("student?id=a").send(".amend", action="set", amount="8", reason="the later one")
    assert not tab.open("assignment?name=Essay").soup.select("#holds li")


def test_every_note_is_on_one_of_the_pages(app):
    aside = "".join(f"|g{number},a,5,why {number}." for number in range(450))
    page, seen = app(reviews=f"grader,submission,score,excluded|b,a,4,{aside}"), []
    assert not page.soup.select("#entries[open]")
    while True:
        seen += texts(page, "#entries td:last-child")
        if not (link := page.soup.select_one("#entries a[rel=next]")):
            break
        page = page.open(page.client.base_url.join(link["href"]))
    assert sorted(seen) == sorted(f"excluded: why {number}." for number in range(450))
    assert "Page 3 of 3" in page.text("#entries[open]")
    for asked, shown in [("0", 1), ("-1", 1), ("two", 1), ("9" * 5000, 3)]:
        assert f"Page {shown} of 3" in page.open(f"?page.entries={asked}").text("#entries")


def test_a_class_list_keeps_its_order_across_pages(app):
    students = "student,name" + "".join(f"|s{number:03},Ann Lee" for number in range(600))
    tab = app("class", students=students)
    ids = [id for page in (tab, tab.open("class?page.students=2")) for id in texts(page, "#students th small")]
    assert ids == [f"s{number:03}" for number in range(600)]
