"""Time what report.html adds to `peerage grade`, how quickly a browser shows it, and `peerage feedback`.

python benchmarks/report.py [CASE ...]
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import peerage
from peerage.simulation import DEMO

CASES = {
    "class": {"students": 500, "assignments": 1},
    "term": {"students": 500, "assignments": 10},
    "resan": {"students": 500, "assignments": 1},
    "long": {"students": 1250, "assignments": 200},
    "wide": {"students": 250_000, "assignments": 1, "staff": 0.004},
}
COMMENT = "The argument is clear. The second section needs a source for its main claim, and the summary repeats it."
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Milliseconds from each action until the page is laid out again.
ACTIONS = """() => {
  const timed = (act) => { const t = performance.now(); act(); document.body.offsetTop; return performance.now() - t; };
  const panel = document.querySelector(".assignment:not(.resting)"), search = panel.querySelector("input");
  return Math.max(
    timed(() => panel.querySelectorAll("button.sort")[1].click()),
    timed(() => { search.value = "1"; search.dispatchEvent(new Event("input")); }),
    timed(() => panel.querySelector("tbody button").click()));
}"""


def command(*arguments, repeats):
    """The best wall time, and the processor time of that run."""
    runs = []
    for _ in range(repeats):
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-m", "peerage", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
        runs.append((time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used))
    return min(runs)


def in_browser(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.goto(path.as_uri())
        return page.evaluate("performance.getEntriesByType('navigation')[0].duration"), page.evaluate(ACTIONS)


def main(*cases):
    for case in cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            course, out, small = Path(folder, "course"), Path(folder, "out"), CASES[case]["students"] <= 500
            reviews = peerage.simulate(course, scenario=DEMO, **CASES[case]).tables["reviews"]
            reviews.with_columns(comment=pl.lit(COMMENT)).write_csv(course / "reviews.csv")
            grade = ["grade", course, "--out", out, "--method", "resan" if case == "resan" else "auto"]
            without, full = (command(*grade, flag, repeats=3 if small else 1) for flag in ("--no-report", "--report"))
            opens, reacts = in_browser(out / "report.html")
            print(
                f"{case}: {reviews.height:,} reviews, {without[0]:.2f} s without the report, which adds "
                f"{full[0] - without[0]:.2f} s ({full[1] - without[1]:.2f} s of processor time), "
                f"is {(out / 'report.html').stat().st_size / 1e6:.2f} MB, opens in {opens:.0f} ms "
                f"and reacts in {reacts:.0f} ms"
            )
            if case != "wide" and case != "resan":
                wall, used = command("feedback", course, "--draft", "--out", Path(folder, "feedback"), repeats=1)
                print(f"  feedback: {wall:.2f} s ({used:.2f} s of processor time)")


if __name__ == "__main__":
    main(*sys.argv[1:])
