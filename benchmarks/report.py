"""The size of report.html with a comment on every review, and how quickly Chromium shows it: report.py [CASE ...]."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from measuring import browser_page

import peerage
from peerage.simulation import DEMO

CASES = {
    "class": {"students": 500, "assignments": 1},
    "term": {"students": 500, "assignments": 10},
    "long": {"students": 1250, "assignments": 200},
    "wide": {"students": 250_000, "assignments": 1, "staff": 0.004},
}
COMMENT = "The argument is clear. The second section needs a source for its main claim, and the summary repeats it."
# Milliseconds from each action until the page is laid out again.
ACTIONS = """() => {
  const timed = (act) => { const t = performance.now(); act(); document.body.offsetTop; return performance.now() - t; };
  const panel = document.querySelector(".assignment:not(.resting)"), search = panel.querySelector("input");
  return Math.max(
    timed(() => panel.querySelectorAll("button.sort")[1].click()),
    timed(() => { search.value = "1"; search.dispatchEvent(new Event("input")); }),
    timed(() => panel.querySelector("tbody button").click()));
}"""


def main(*cases):
    for case in cases or CASES:
        with TemporaryDirectory() as folder, browser_page() as page:
            tables, report = peerage.simulate(scenario=DEMO, **CASES[case]).tables, Path(folder, "report.html")
            peerage.grade(tables | {"reviews": tables["reviews"].with_columns(comment=pl.lit(COMMENT))}, out=folder)
            page.goto(report.as_uri())
            opens = page.evaluate("performance.getEntriesByType('navigation')[0].duration")
            print(
                f"{case}: {tables['reviews'].height:,} reviews, {report.stat().st_size / 1e6:.2f} MB, "
                f"opens in {opens:.0f} ms, reacts in {page.evaluate(ACTIONS):.0f} ms"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
