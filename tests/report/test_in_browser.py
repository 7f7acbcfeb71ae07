import polars as pl
import pytest
from playwright.sync_api import expect

import peerage
from peerage.simulation import DEMO

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- {{ 7 * 7 }} &amp;"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A graded course with markup in every id, name and comment."""
    tables = peerage.simulate(scenario=DEMO, students=30, assignments=2).tables
    ids = pl.selectors.by_name("assignment", "submission", "grader", "student", "other", require_all=False)
    tables = {kind: table.with_columns(ids.cast(pl.String) + MARKUP) for kind, table in tables.items()}
    excluded = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(MARKUP))
    tables["reviews"] = tables["reviews"].with_columns(comment=pl.lit("<b>Bold</b></script>"), excluded=excluded)
    tables["students"] = tables["authors"].select("student", name="Zoë " + pl.col("student")).unique()
    out = tmp_path_factory.mktemp("out")
    return tables, peerage.grade(tables, out=out), out / "report.html"


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_report_works_from_the_keyboard_and_markup_stays_text(page, course):
    _, result, path = course
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.get_by_role("combobox").press("ArrowUp")
    panel, grades = page.locator(".assignment:visible"), result.grades.filter(assignment="a1" + MARKUP)
    expect(panel.locator("h3")).to_have_text("a1" + MARKUP)
    expect(page.get_by_role("combobox")).to_be_focused()

    panel.get_by_role("button", name="Grade", exact=True).press("Enter")
    shown = panel.locator("td.key").all_inner_texts()
    panel.get_by_role("button", name="Next").press("Enter")
    shown += panel.locator("td.key").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx(grades["grade"].sort().to_list(), abs=0.0051)

    work = grades.filter(source="peers").row(3, named=True)
    panel.get_by_role("searchbox").fill(f"ZOE {work['submission'][:3]}")
    expect(panel.get_by_role("status")).to_contain_text("1 to 1 of 1")
    button, dialog = panel.locator("tbody button"), page.get_by_role("dialog")
    button.press("Enter")
    expect(dialog.locator("h2")).to_have_text(work["submission"])
    *steps, total = (
        float(text.replace("\N{MINUS SIGN}", "-")) for text in dialog.locator(".steps td").all_inner_texts()
    )
    assert sum(steps) == pytest.approx(total) == round(work["grade"], 2)
    for grader, _, weight, _ in peerage.explain(result, work["submission"], work["assignment"]).reviews.iter_rows():
        expect(dialog.locator("tr", has_text=grader)).to_contain_text(f"{weight:.0%}")
    expect(dialog.locator("blockquote").first).to_contain_text("<b>Bold</b></script>")
    page.keyboard.press("Escape")
    expect(button).to_be_focused()

    page.locator("#graders tbody button").first.press("Enter")
    expect(dialog).to_contain_text("a2" + MARKUP)
    page.keyboard.press("Escape")
    page.locator("#attention ol button").first.press("Enter")
    expect(dialog.locator("h2")).to_have_text(result.checks["submission"][0])
    expect(page.locator("#notes")).to_contain_text("excluded: " + MARKUP)
    assert (page.locator("img, b").count(), page.title(), requests) == (0, "Grading report", [path.as_uri()])
    page.keyboard.press("Escape")
    assert fits_a_phone(page)

    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".assignment:visible")).to_have_count(2)
    expect(page.locator("#assignment-2 tbody tr")).to_have_count(30)


def test_a_students_page_shows_markup_as_text(page, course):
    letter = peerage.feedback(course[0]).letters["s01" + MARKUP]
    page.set_content(letter.page())
    expect(page.locator("h1")).to_have_text(f"Feedback for Zoë s01{MARKUP}")
    expect(page.locator("blockquote").first).to_have_text("<b>Bold</b></script>")
    assert page.locator("img, b, script").count() == 0
    assert fits_a_phone(page)
