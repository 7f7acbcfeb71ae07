"""Time the app in Chromium: from pressing Enter on a mark until the next page has loaded.

Marks come at once, and then after pauses that land them before, in and after the regrading that follows a mark.
Then each of some marks is corrected, after going back to it.
"""

import os
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import browser_page, serving

import peerage

COURSES = {
    "500 students": {"students": 500},
    "500 students, 10 assignments": {"students": 500, "assignments": 10},
    "500 students, 10 assignments, 4 criteria": {"students": 500, "assignments": 10, "criteria": 4},
    "20,000 students": {"students": 20_000},
}
ENTRIES = 15
PAUSE_STEP = 0.1  # seconds


def timed(page, key):
    began = time.perf_counter()
    with page.expect_navigation():
        page.keyboard.press(key)
    return time.perf_counter() - began


def marks(page, pauses):
    entries = []
    for pause in pauses:
        time.sleep(pause)
        page.keyboard.type("0.7")
        entries.append(timed(page, "Enter"))
    return statistics.median(entries), max(entries)


def corrections(page):
    entries = []
    for step in range(ENTRIES):
        page.go_back()
        page.keyboard.type(f"0.5{step}1")
        entries.append(timed(page, "Enter"))
    return statistics.median(entries), max(entries)


def measure(page, folder):
    with serving(folder, "--no-browser") as address:
        page.goto(f"{address}checks")
        at_once, paused = marks(page, [0] * ENTRIES), marks(page, [PAUSE_STEP * (step + 1) for step in range(ENTRIES)])
        assert f"{2 * ENTRIES} marked" in page.inner_text("main")
        corrected = corrections(page)
        page.wait_for_selector("#error")
        page.locator(".reviews summary").first.click()
        page.wait_for_selector("[name=reason]:focus")
        return *at_once, *paused, *corrected, timed(page, "Enter"), timed(page, "Alt+u"), os.getloadavg()[0]


if __name__ == "__main__":
    kinds = "".join(f"{kind}, median | Slowest | " for kind in ("Marks at once", "With pauses", "Corrections"))
    print(f"| Course | {kinds}Set aside | Undo | Load |\n" + "| --- " * 10 + "|")
    with browser_page() as page, TemporaryDirectory() as place:
        for name in sys.argv[1:] or COURSES:
            peerage.simulate(folder := Path(place, name), **COURSES[name])
            print(f"| {name} | {' | '.join(f'{seconds:.2f}' for seconds in measure(page, folder))} |", flush=True)
