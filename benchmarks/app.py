"""Time the app in Chromium: from pressing Enter on a mark until the next page has loaded."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import peerage

COURSES = {
    "500 students": {"students": 500},
    "500 students, 10 assignments": {"students": 500, "assignments": 10},
    "500 students, 10 assignments, 4 criteria": {"students": 500, "assignments": 10, "criteria": 4},
    "20,000 students": {"students": 20_000},
}
ENTRIES = 15


def timed(page, key):
    began = time.perf_counter()
    with page.expect_navigation():
        page.keyboard.press(key)
    return time.perf_counter() - began


def measure(page, folder):
    command = [sys.executable, "-m", "peerage", "serve", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(next(line.strip() for line in server.stdout if line.startswith("http")) + "checks")
            entries = []
            for _ in range(ENTRIES):
                page.keyboard.type("0.7")
                entries.append(timed(page, "Enter"))
            assert f"{ENTRIES} marked" in page.inner_text("main")
            page.locator(".reviews summary").first.click()
            page.wait_for_selector("[name=reason]:focus")
            return statistics.median(entries), max(entries), timed(page, "Enter"), timed(page, "u")
        finally:
            server.terminate()


if __name__ == "__main__":
    print("| Course | A mark, median | A mark, slowest | Set aside | Undo |\n| --- | --- | --- | --- | --- |")
    with sync_playwright() as playwright, TemporaryDirectory() as place:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        for name, fields in COURSES.items():
            peerage.simulate(folder := Path(place, name), **fields)
            print(f"| {name} | {' | '.join(f'{seconds:.2f}' for seconds in measure(page, folder))} |", flush=True)
