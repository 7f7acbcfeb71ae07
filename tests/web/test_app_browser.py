"""In a real browser: the weekly job, from `peerage serve` to the gradebook, and the keys of Check."""

import csv
import subprocess
import sys

import polars as pl
import pytest
from app_client import served
from support import by, write_course

import peerage

COMMENT = "</blockquote><script>document.title = 'ran'</script> & <b>bold</b>"
ASSIGNMENT = '<i>Essay</i> "1" & #2?'
NAMES = [f'<img src=x onerror="alert({number})"> O\'Neil' for number in range(12)]
EXPORT = pl.DataFrame(
    [
        (NAMES[(author + step) % 12], NAMES[author], step, 6 + author + (author * step) % 3, COMMENT)
        for author in range(12)
        for step in (1, 2, 3)
    ],
    ["Assessor", "Author", "Mark", "<b>Stars</b>", "Feedback"],
    orient="row",
)
REVIEWS = "grader,submission,criterion,score" + "".join(
    f"|{grader},{work},{criterion},3" for grader, work in ("ba", "cb", "dc", "ad") for criterion in ("Style", "Depth")
)
DROP = """text => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "week.csv"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def address(browser, tmp_path):
    command = [sys.executable, "-m", "peerage", "serve", tmp_path / "course", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line.strip() for line in server.stdout if line.startswith("http://127.0.0.1:"))
        finally:
            server.terminate()


@pytest.fixture
def rubric_address(browser, tmp_path):
    write_course(tmp_path, reviews=REVIEWS, rubric="criterion,min,max|Style,0,5|Depth,0,5")
    (tmp_path / "peerage.toml").write_text('method = "mean"')
    with served(tmp_path) as address:
        yield address


def test_the_weekly_job(page, address, tmp_path):
    folder = tmp_path / "course"

    def then(action, *arguments):
        """Do what leads to another page, in which no user's markup is obeyed and all fits a phone."""
        with page.expect_navigation():
            action(*arguments)
        assert page.locator("img, i, b, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375

    def press(key):
        then(page.keyboard.press, key)

    def by_staff():
        return by(peerage.grade(folder).grades.filter(source="staff"), "submission", "grade")

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(address)
    then(page.evaluate, DROP, EXPORT.write_csv())
    page.get_by_label("Read Mark as").select_option("Not used")
    page.get_by_label("Read <b>Stars</b> as").select_option("Score")
    page.get_by_label("Assignment", exact=True).fill(ASSIGNMENT)
    page.get_by_label("Highest score").fill("20")
    press("Enter")
    assert not folder.exists()
    page.get_by_role("button", name="Import").focus()
    press("Enter")
    assert f"Added {ASSIGNMENT}, with 36 reviews" in page.inner_text("main")

    press("Alt+c")
    marks, errors = {}, [page.inner_text("#error")]
    for _ in range(3):
        name = page.inner_text("h1")
        marks[name] = 6.5 + NAMES.index(name)
        page.keyboard.type(str(marks[name]))
        press("Enter")
        errors.append(page.inner_text("#error"))
    assert by_staff() == marks
    assert errors[-1] == f"{peerage.grade(folder).expected_error * 20 / 100:.2f} points"
    assert float(errors[-1].split()[0]) < float(errors[0].split()[0])
    assert page.locator("#last blockquote").first.inner_text() == COMMENT

    press("Alt+u")
    assert page.inner_text("h1") == name and name not in by_staff()
    press("Alt+r")
    page.locator(".reviews summary").first.press("Enter")
    page.wait_for_selector("[name=reason]:focus")
    page.keyboard.type("<b>rude</b>")
    press("Enter")
    result = peerage.grade(folder)
    assert result.notes["reason"].to_list() == ["excluded: <b>rude</b>"]
    assert float(page.inner_text("#grade")) == pytest.approx(by(result.grades, "submission", "grade")[name], abs=0.005)

    with (folder / "staff.csv").open("a") as file:
        file.write("\n")
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.wait_for_selector("#stale")

    then(page.get_by_role("link", name="All of this assignment").click)
    assert page.locator("tbody a").all_inner_texts() == sorted(NAMES)
    then(page.get_by_role("link", name="Gradebook").click)
    then(page.get_by_label("Work out of").press, "Enter")
    with page.expect_download() as download:
        then(page.get_by_role("button", name="Release and download").click)
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    given = {row["student"]: float(row[ASSIGNMENT]) for row in rows}
    assert given == pytest.approx(by(result.grades, "submission", "grade"), abs=0.00501)
    assert set(peerage.grade(folder).grades["source"]) == {"staff", "released"}


def test_no_mark_is_lost_or_misdirected(page, rubric_address, tmp_path):
    """Back, reload and stray keys on Check."""

    def press(key, typed=""):
        page.keyboard.type(typed)
        with page.expect_navigation():
            page.keyboard.press(key)

    def marks():
        return pl.read_csv(tmp_path / "staff.csv").select("submission", "score").rows()

    def shown():
        return page.inner_text("h1"), page.input_value("#score")

    page.goto(f"{rubric_address}checks")
    first = page.inner_text("h1")
    page.keyboard.type("2")
    page.get_by_label("Comment for the author").fill("Too short")
    page.reload()
    assert shown() == (first, "2") and page.is_visible("#unsaved")
    assert page.get_by_label("Comment for the author").input_value() == "Too short"
    press("Enter")
    assert (second := page.inner_text("h1")) != first and not page.is_visible("#unsaved")

    page.go_back()
    assert shown() == (first, "2") and not page.is_visible("#unsaved")
    press("Enter", "77")
    assert "outside the scale" in page.inner_text("#problem")
    page.reload()
    assert shown() == (first, "77") and not page.locator("#problem").count()
    press("Enter", "7")
    assert marks() == [(first, 7)]

    page.keyboard.type("Ursula")
    assert shown() == (second, "Ursula")
    page.fill("#score", "")
    page.click("h1")
    page.keyboard.type("Ursula Cruys")
    page.focus("#score")
    page.keyboard.type("\n4\n")
    press("Enter", "5")
    assert marks() == [(first, 7), (second, 4), (second, 5)]

    press("Alt+u")
    assert page.inner_text("h1") == second and marks() == [(first, 7)]
    assert page.get_by_label("Style").input_value() == ""
    press("Alt+y")
    assert page.get_by_label("Style").input_value() == "4" and len(marks()) == 3

    # A mark that could not be saved, since the course was unreadable just then, is still in its form afterwards.
    page.goto(f"{rubric_address}checks")
    third = page.inner_text("h1")
    (tmp_path / "peerage.toml").write_text("method = ")
    press("Enter", "6")
    assert page.is_visible("#problem") and len(marks()) == 3
    (tmp_path / "peerage.toml").write_text('method = "mean"')
    page.go_back()
    assert shown() == (third, "6") and page.is_visible("#unsaved")
