"""Every kind of page passes axe-core, in both themes, and fits a phone."""

from urllib.parse import urlsplit

import pytest
from app_client import served
from axe_playwright_python.sync_playwright import Axe

import peerage
from peerage.simulation import DEMO

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
AXE = Axe().axe_script
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .map(each => `${each.id} at ${each.nodes[0].html.slice(0, 120)}`)"""
LINKS = "[...document.querySelectorAll('a[href]:not([download])')].map(link => link.href)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term") / "course"
    peerage.simulate(folder, scenario=DEMO, students=12, assignments=2)
    peerage.release(folder, assignments="a1")
    return folder


def faults(page):
    """What is wrong in the light theme on a laptop, and in the dark one on a phone."""
    found = []
    page.evaluate(AXE)
    for theme, size in (("dark", PHONE), ("light", LAPTOP)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(size)
        found += [f"{theme}: {each}" for each in page.evaluate(VIOLATIONS)]
        found += [f"{theme}: too wide"] * (page.evaluate("document.documentElement.scrollWidth") > size["width"])
        red = int(page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
        found += [f"{theme}: the background is of the other theme"] * ((red < 128) != (theme == "dark"))
    return found


def test_the_report_and_a_students_page(page, folder, tmp_path):
    peerage.grade(folder, out=tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert faults(page) == []
    page.locator(".assignment:visible tbody button").first.click()
    assert faults(page) == []
    page.goto((tmp_path / peerage.feedback(folder, tmp_path, draft=True).letters["s01"].file).as_uri())
    assert faults(page) == []


def test_each_page_that_the_app_links_to(page, folder):
    with served(folder) as home:
        waiting, found = [home], {}
        for address in waiting:
            if address.startswith(home) and (path := urlsplit(address).path.rpartition("/")[2]) not in found:
                status = page.goto(address).status
                found[path] = faults(page) + [f"status {status}"] * (status != 200)
                waiting += page.evaluate(LINKS)
    setting_up = {"import", "class", "allocate", "setup", "settings"}
    looking = {"", "assignment", "work", "checks", "search", "student", "report"}
    giving = {"gradebook", "post", "releases", "comments", "feedback", "feedback-page", "appeal"}
    assert found.keys() >= setting_up | looking | giving
    assert {path: each for path, each in found.items() if each} == {}
