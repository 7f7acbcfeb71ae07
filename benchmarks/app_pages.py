"""Time every page and action of the app in the server, and weigh the page that each leads to.

    python benchmarks/app_pages.py [COURSE ...]

Each cell has wall seconds, processor seconds and kilobytes. The first row includes grading. `app.py` times marks.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
import polars as pl
from bs4 import BeautifulSoup, SoupStrainer
from measuring import cost, serving

import peerage

COURSES = {
    "60x3": {"students": 60, "assignments": 3},
    "2000x10": {"students": 2000, "assignments": 10, "criteria": 4, "team_size": 2},
    "300x60": {"students": 300, "assignments": 60},
    "20000x1": {"students": 20_000},
}
FORM = "form[method=post]"  # the first on its page
WORDS = "the argument is clear but its sources are thin and one more example would help my section"


def write_course(folder, **shape):
    """With names, comments and missing reviews. Gives the reviews of the last assignment, which alone is unreleased."""
    course = peerage.simulate(folder, peer_max=10, whole_marks=True, missing=0.05, leniency_spread=0.1, **shape).tables
    draw = np.random.default_rng(0)

    def texts(count, length):
        words = np.array(WORDS.split())
        return pl.Series(draw.choice(words, (count, length)).tolist()).list.join(" ")

    ids = course["reviews"]["grader"].unique().sort()
    students = pl.DataFrame({"student": ids, "name": "Name" + ids + " Family", "email": ids + "@example.edu"})
    students.write_csv(folder / "students.csv")
    course["reviews"].with_columns(comment=texts(course["reviews"].height, 8)).write_csv(folder / "reviews.csv")
    names = course["reviews"]["assignment"].unique(maintain_order=True).to_list()
    if names[:-1]:
        peerage.release(folder, assignments=names[:-1])
    return course["reviews"].filter(assignment=names[-1]).drop_nulls("score")


class Tab:
    def __init__(self, client):
        self.client, self.costs = client, {}

    def open(self, label, path, **query):
        return self._timed(label, lambda: self.client.get(path, params=query or None))

    def send(self, label, page, selector, files=None, **changes):
        form = BeautifulSoup(page.text, "html.parser", parse_only=SoupStrainer("form")).select_one(selector)
        fields = {each["name"]: each.get("value", "") for each in form.select("input[name]") if _is_sent(each)}
        fields |= {each["name"]: each.text for each in form.select("textarea")}
        for each in form.select("select"):
            fields[each["name"]] = (each.select_one("[selected]") or each.option)["value"]
        address = page.url.join(form["action"])
        return self._timed(label, lambda: self.client.post(address, data=fields | changes, files=files))

    def _timed(self, label, ask):
        answers = []
        wall, processor = cost(lambda: answers.append(ask().raise_for_status()))
        if label:
            self.costs[label] = f"{wall:.2f} / {processor:.2f} / {len(answers[0].content) / 1000:,.0f}"
            print(label, self.costs[label], file=sys.stderr)
        return answers[0]


def _is_sent(field):
    return field.get("type") not in ("checkbox", "radio", "file") or field.has_attr("checked")


def look(tab, name, student):
    tab.open("Start, and Course", "")
    tab.open("Course", "")
    tab.open("Assignment", "assignment", name=name)
    tab.open("Assignment, found and sorted", "assignment", name=name, find="name", order="grade")
    tab.open("Student", "student", id=student)
    tab.open("Everyone", "search")
    tab.open("Search", "search", q="family")
    tab.open("Search, misspelt", "search", q="famliy")
    tab.open("Class", "class")
    tab.open("Comments, first", "comments")
    tab.open("Comments", "comments", show="others")
    tab.open("Releases", "releases")
    tab.open("Feedback", "feedback")
    tab.open("A student's feedback", "feedback-page", student=student, assignment=name)
    tab.open("Report", "report")
    tab.open("Has the course changed?", "version")


def edit(tab, name, student, submission):
    work = tab.open("Work", "work", assignment=name, submission=submission)
    check = tab.open("Check", "checks", assignment=name)
    after = tab.send("Mark", check, "#mark", score="6")
    after = tab.send("Correct the mark", tab.open(None, check.url), "#mark", score="7")
    tab.send("Skip", after, "form.quiet")
    tab.open("Course, after marks", "")
    after = tab.send("Set a review aside", tab.open(None, work.url), "form[action*='/review?']")
    tab.send("Undo", after, ".undo")
    tab.send("Amend", tab.open(None, "student", id=student), "form.amend", amount="1", reason="late")
    comments = tab.open(None, "comments", show="others")
    tab.send("Keep a comment back", comments, "form.comment", withhold="")
    tab.send("Edit a student", tab.open("A student's details", "class", student=student), FORM, section="B")
    setup = tab.open("Set up", "setup", assignment=name)
    moves = tab.send("Change the setup", setup, FORM, staff_low="0", staff_high="100", staff_weight="50")
    tab.send("Confirm the grades that move", moves, FORM)
    tab.send(None, tab.open(None, "settings"), ".undo")


def give(tab, name, export):
    preview = tab.send("Preview a gradebook", tab.open("Gradebook", "gradebook", assignment=name), FORM)
    tab.open("An assignment's releases, before", "releases", assignment=name)
    tab.send("Release and download", preview, FORM, action="release")
    tab.open("An assignment's releases, after", "releases", assignment=name)
    tab.open("Preview a withdrawal", "withdraw", assignment=name)
    tab.send("Pack the feedback", tab.open(None, "feedback"), "#pack", action="draft")
    plan = tab.send("Preview an allocation", tab.open("Allocate", "allocate"), "#options", assignment="next")
    tab.send("Save it", plan, "#save")
    preview = tab.send("Preview an import", tab.open(None, "import"), FORM, {"export": ("extra.csv", export)})
    tab.send("Import", preview, FORM, confirm="")


def measure(folder, shape):
    reviews = write_course(folder, **shape)
    name, student, submission = reviews.select("assignment", "grader", "submission").row(0)
    export = reviews.with_columns(assignment=pl.lit("extra")).write_csv().encode()
    with serving(folder, "--no-browser") as address:
        tab = Tab(httpx2.Client(base_url=address, follow_redirects=True, timeout=None, trust_env=False))
        look(tab, name, student)
        edit(tab, name, student, submission)
        give(tab, name, export)
        return tab.costs


if __name__ == "__main__":
    with TemporaryDirectory() as place:
        columns = {name: measure(Path(place, name), COURSES[name]) for name in sys.argv[1:] or COURSES}
    print(f"| Students by assignments | {' | '.join(columns)} |\n" + "| --- " * (len(columns) + 1) + "|")
    for label in next(iter(columns.values())):
        print(f"| {label} | {' | '.join(costs[label] for costs in columns.values())} |")
