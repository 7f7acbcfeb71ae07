"""A `Letter` is all that a student's page and their message are made from."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from .pages import macro, plain, render, signed

PAGES = "*-" + "[0-9a-f]" * 10 + ".html"


class Comment(NamedTuple):
    topic: str  # the round and criterion, where there are several
    text: str


class _Mark(NamedTuple):
    criterion: str
    mark: float
    class_mark: float | None
    out_of: float | None
    by_staff: bool


class Mark(_Mark):
    """A class has few different marks, and each is laid out once for all who have it."""

    @cached_property
    def html(self) -> str:
        return str(macro("feedback-mark.html", "mark_row")(*self))

    @cached_property
    def line(self) -> str:
        usual = "" if self.class_mark is None else f" (the class: {plain(self.class_mark)})"
        return f"* {self.criterion}: {_out_of(self.mark, self.out_of)}{', from staff' * self.by_staff}{usual}"


class Entry(NamedTuple):
    """One student's feedback on one assignment."""

    assignment: str
    grade: float | None
    out_of: float | None
    factor: float | None
    how: str  # one sentence
    remarks: list[str]  # on their factor, amendments, and what is withheld
    steps: list[tuple[str, float]]  # that add up to the grade, or nothing
    marks: list[Mark]
    from_staff: list[Comment]
    comments: list[Comment]
    waiting: int  # comments that staff have yet to approve
    reviewing: float | None
    on_reviewing: str | None
    of_teammates: bool  # whether it is about their ratings, which give no grade


@dataclass(frozen=True)
class Letter:
    student: str
    name: str | None
    email: str | None
    entries: list[Entry]

    @property
    def called(self) -> str:
        """Their name on one line, or else their id."""
        return " ".join((self.name or self.student).split())

    @property
    def file(self) -> str:
        return f"{file_stem(self.student)}.html"

    def page(self) -> str:
        return render("feedback.html", letter=self, awaiting=awaiting)

    def message(self) -> str:
        """The page as plain text."""
        return "\n\n\n".join([f"Feedback for {self.called}", *map(_as_text, self.entries)])


def file_stem(*ids: str) -> str:
    """A name that is safe on any system, and that ids such as Ann and ann do not share."""
    bare = unicodedata.normalize("NFKD", " ".join(ids)).encode("ascii", "ignore").decode()
    letters = re.sub(r"[^A-Za-z0-9]+", "-", bare).strip("-")[:40]
    return f"{letters or 'student'}-{sha256(chr(0).join(ids).encode()).hexdigest()[:10]}"


def awaiting(count: int) -> str:
    """Why comments are missing."""
    comments = "1 comment is" if count == 1 else f"{count:,} comments are"
    return f"{comments} waiting for staff, who read any that might identify their writer."


def _as_text(entry: Entry) -> str:
    lines = [entry.assignment]
    if not entry.of_teammates:
        lines.append(f"Your work: {'no grade' if entry.grade is None else _out_of(entry.grade, entry.out_of)}")
    lines += [entry.how, *entry.remarks]
    number = plain
    for what, points in entry.steps:
        lines.append(f"{what}: {number(points)}")
        number = signed
    if entry.marks:
        lines.append("\nYour marks by criterion (your reviewers' plain mean, unless from staff):")
        lines += [mark.line for mark in entry.marks]
    if entry.from_staff:
        lines += ["\nWhat staff wrote:", *_bullets(entry.from_staff)]
    if entry.comments:
        lines += [f"\nWhat your {'teammates' if entry.of_teammates else 'reviewers'} wrote:", *_bullets(entry.comments)]
    if entry.waiting:
        lines.append(f"\n{awaiting(entry.waiting)}")
    if entry.reviewing is not None:
        lines.append(f"\nYour reviewing: {_out_of(entry.reviewing, 100)}\n{entry.on_reviewing or ''}")
    return "\n".join(lines).rstrip()


def _out_of(points: float, top: float | None) -> str:
    return f"{plain(points)} out of {plain(top)}" if top else plain(points)


def _bullets(comments: list[Comment]) -> list[str]:
    """Every line is indented alike, so that code keeps its shape and no line passes for one of the message's own."""
    return [(f"* ({topic}) {text}" if topic else f"* {text}").replace("\n", "\n  ") for topic, text in comments]
