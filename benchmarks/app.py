"""Time the app in Chromium: from pressing Enter on a mark until the next page has loaded."""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import browser_page, cost, serving

import peerage

COURSES = {
    "500 students": {"students": 500},
    "500 students, 10 assignments": {"students": 500, "assignments": 10},
    "500 students, 10 assignments, 4 criteria": {"students": 500, "assignments": 10, "criteria": 4},
    "20,000 students": {"students": 20_000},
}
ENTRIES = 15


def timed(page, key):
    def press():
        with page.expect_navigation():
            page.keyboard.press(key)

    return cost(press).wall


def measure(page, folder):
    with serving(folder, "--no-browser") as address:
        page.goto(f"{address}checks")
        entries = []
        for _ in range(ENTRIES):
            page.keyboard.type("0.7")
            entries.append(timed(page, "Enter"))
        assert f"{ENTRIES} marked" in page.inner_text("main")
        page.locator(".reviews summary").first.click()
        page.wait_for_selector("[name=reason]:focus")
        return statistics.median(entries), max(entries), timed(page, "Enter"), timed(page, "u")


if __name__ == "__main__":
    print("| Course | A mark, median | A mark, slowest | Set aside | Undo |\n| --- | --- | --- | --- | --- |")
    with browser_page() as page, TemporaryDirectory() as place:
        for name, fields in COURSES.items():
            peerage.simulate(folder := Path(place, name), **fields)
            print(f"| {name} | {' | '.join(f'{seconds:.2f}' for seconds in measure(page, folder))} |", flush=True)
