"""How far each assignment has come, from reviews in to grades out, and what to do next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ....course.errors import counted
from ....course.identity import STUDENT, among
from ....course.orders import FEWEST_CHECKS
from ....gradebook.book import Gradebook
from ....gradebook.changes import matters
from ....gradebook.factors import ONLY_A_FACTOR
from ....grading.summaries import summarise_assignments
from ..state.graded_course import Row

_RELEASED = "Released"
_ENOUGH_IN = 0.5  # of the reviews that are owed. Some never come, and work that is short of them is held


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    state: str  # how it stands, in a few words
    action: str  # what a button that takes this step says
    why: str  # a sentence for when it is the next one
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    anchor: str = ""
    optional: bool = False  # whether it stops being next once grades are out


@dataclass(frozen=True)
class Progress:
    figures: Row  # of `summarise_assignments`, with counts of students' grades
    steps: Sequence[Step]

    @property
    def name(self) -> str:
        return str(self.figures["assignment"])

    @property
    def next(self) -> Step:
        """The first step that is open. The last is an offer that always stands, since nothing records its taking."""
        return next(step for step in self.steps if not (step.done or (step.optional and self.figures["given"])))

    @property
    def finished(self) -> bool:
        return self.next is self.steps[-1]


def progress_of(book: Gradebook) -> dict[str, Progress]:
    """For each assignment that has work, in order."""
    rows = {row["assignment"]: row for row in _figures(book).to_dicts()}
    return {
        name: Progress(row, _of_ratings(row, rows.get(row["applies_to"])) if row["of_teammates"] else _of_work(row))
        for name, row in rows.items()
    }


def most_pressing(assignments: Sequence[Progress]) -> Progress:
    """The one whose students have waited longest for their grades, or else the latest that gives any."""
    grading = [each for each in assignments if not (each.figures["of_teammates"] or each.figures["calibration"])]
    first = next((each for each in assignments if not each.finished), (grading or assignments)[-1])
    # Open steps of the ratings that adjust it come first, so that its grades do not go out without them.
    ratings = (each for each in assignments if each.figures["applies_to"] == first.name and not first.finished)
    return next((each for each in ratings if not (each.finished or each.next.title == _RELEASED)), first)


def _figures(book: Gradebook) -> pl.DataFrame:
    result, students = book.result, book.enrolled
    known, free = result.course.assignments, pl.col("hold").is_null()
    of_students = students.group_by("assignment").agg(
        on_hold=(~free | pl.col("reviewing_hold").is_not_null() | (pl.col("source") == "several")).sum(),
        owed=pl.sum("owed"),
        met=(pl.col("completion") * pl.col("owed") / 100).round().cast(pl.Int64).sum(),
        unmarked=pl.col("submission").filter(pl.col("source") == "none").drop_nulls().n_unique(),
    )
    was, now = pl.col("was").is_not_null(), pl.col("now").is_not_null()
    row = [*STUDENT, "submission"]
    grades = book.beside_given(students.filter(~ONLY_A_FACTOR)).filter(part="grade")
    grades = grades.join(students.select(*row, "hold"), on=row, nulls_equal=True)
    is_check = result.course.items.final & ~np.isnan(result.course.items.check_points)
    later = replace(book, include_held=False).beside_today(students).filter(matters(book.tolerance))
    topics = result.contributions.drop_nulls("conversation").group_by("assignment")
    figures = summarise_assignments(result).drop("held")
    for counts in (
        of_students,
        grades.group_by("assignment").agg(
            given=was.sum(),
            grades=(was | now).sum(),
            to_give=(free & now & ~was).sum(),
            changed=(free & pl.col("differs")).sum(),
        ),
        later.group_by("assignment").agg(differing=pl.len()),
        result.course.names_of().filter(is_check).group_by("assignment").agg(checks=pl.len()),
        result.weights.group_by("assignment").agg(reviews=pl.len()),
        topics.agg(conversations=pl.n_unique("team")),
    ):
        figures = figures.join(counts, on="assignment", how="left", maintain_order="left")
    figures = figures.with_columns(
        pl.selectors.integer().fill_null(0),
        stated=pl.col("assignment").is_in(known.name.filter(~known.unscaled).implode()),
    )
    links = result.course.teamwork.links.select("assignment", "applies_to", "contribution_weight")
    figures = figures.with_columns(unlinked=among(result.course.teamwork.open_links, ["assignment"]))
    return figures.join(links, on="assignment", how="left", maintain_order="left")


def _of_work(row: Row) -> list[Step]:
    giving = [_practice(row)] if row["calibration"] else [_holds(row), _released(row), _feedback(row)]
    return [_reviews(row, "ranking" if row["ranked"] else "review"), _scale(row), _checked(row), *giving]


def _of_ratings(row: Row, project: Row | None) -> list[Step]:
    """Factors go out with the grades that they adjust, or else as a table of their own."""
    steps = [_reviews(row, "rating"), _holds(row)]
    query = {"assignment": row["assignment"]}
    if row["unlinked"]:
        why = "Nothing says whether these ratings adjust the teams' grades."
        steps.insert(1, Step("Linked", False, "Not yet", "Say what they adjust", why, "setup", query))
    if project is None:
        why = "These factors adjust no grade here, so they go out as a table of their own."
        return [*steps, Step("Factors out", False, "As a table", "Download the factors", why, "gradebook", query)]
    name = project["assignment"]
    done = bool(project["given"]) and not project["to_give"]
    why = f"These factors reach students in their grades for {name}."
    released = Step(_RELEASED, done, f"With {name}", f"Go on to {name}", why, "assignment", {"name": name})
    return [*steps, released, _feedback(row | {"given": project["given"]})]


def _reviews(row: Row, noun: str) -> Step:
    met, owed = row["met"], row["owed"]
    done = row["ungraded"] < row["submissions"] and met >= _ENOUGH_IN * owed
    state = f"{met:,} of {owed:,}" if owed else f"{row['reviews']:,} counted"
    if done and not (row["reviews"] or owed):
        state = "Marks only"
    why = f"Most {noun}s are still to come. Import them when they are in."
    return Step(f"{noun.capitalize()}s in", done, state, f"Import the {noun}s", why, "import", optional=True)


def _scale(row: Row) -> Step:
    state = f"{row['low']:g} to {row['high']:g}" if row["stated"] else "Not stated"
    why = "Nothing says what it is out of, and a gradebook needs to know."
    if row["ranked"]:
        why = "The judges give only an order. Say what your marks are out of, or what range the grades are to span."
    query = {"assignment": row["assignment"]}
    return Step("Scale", row["stated"], state, "State the scale", why, "setup", query, optional=True)


def _checked(row: Row) -> Step:
    """A penalty or an appeal is a mark, but shows nothing about the peers."""
    marked, checks = row["by_staff"], row["checks"]
    wanted = min(FEWEST_CHECKS - checks, row["submissions"] - marked)
    what = "what each place in the order is worth" if row["ranked"] else "whether peers mark as you do"
    why = f"Mark at least {counted(wanted, 'more piece' if marked else 'piece')} yourself, to show {what}."
    state, query = f"{marked:,} of {row['submissions']:,} marked", {"assignment": row["assignment"]}
    return Step("Checked", wanted <= 0, state, "Check some work", why, "checks", query, optional=True)


def _holds(row: Row) -> Step:
    held, unmarked = row["on_hold"], row["unmarked"]
    state = ", ".join([f"{held:,} held"] * bool(held) + [f"{unmarked:,} ungraded"] * bool(unmarked)) or "None"
    why = f"Some {'factors' if row['of_teammates'] else 'grades'} stay back until you have looked at them."
    query = {"name": row["assignment"]}
    return Step("Holds", not (held or unmarked), state, "Settle the holds", why, "assignment", query, "#holds")


def _released(row: Row) -> Step:
    given, waiting, changed = row["given"], row["to_give"], row["changed"]
    state = f"{given:,} of {row['grades']:,}" + f", {changed:,} changed" * bool(changed) if given else "Not yet"
    if changed and not waiting:
        action, why = "Pass on the changes", f"You have changed {counted(changed, 'grade')} since the release."
    else:
        action, why = "Release the grades", f"You can now give out {counted(waiting, 'grade')}."
    done = bool(given) and not (waiting or changed)
    return Step(
        _RELEASED, done, state, action, why, "releases" if done else "gradebook", {"assignment": row["assignment"]}
    )


def _practice(row: Row) -> Step:
    why, query = "It is for practice, so no grade goes out.", {"name": row["assignment"]}
    return Step("Practice", False, "No grades", "See the samples", why, "assignment", query, "#grades")


def _feedback(row: Row) -> Step:
    why = "The grades are out. If you wish, each student can have a page of feedback."
    state = "Optional" if row["given"] else "After release"
    return Step("Feedback", False, state, "Give feedback", why, "feedback", {"assignment": row["assignment"]})
