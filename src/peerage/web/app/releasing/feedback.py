"""Students' feedback: look at their pages, then download them all."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import IO, Annotated, Any
from urllib.parse import urlencode
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from ....api.feedback import feedback_from, files_of
from ....course.errors import PeerageError
from ....gradebook.disclosure import disclose
from ....grading.groups import SMALLEST_GROUP
from ....grading.summaries import to_give
from ....report.appeal import appeal_sheets
from ....report.feedback import write_letters
from ....store import write_files
from ....store.journal import Writer
from ..exchange.forms import Form
from ..exchange.responder import Respond, standalone
from .choices import usual_assignments

router = APIRouter()
Names = Annotated[list[str] | None, Query()]


@router.get("/feedback")
def choose(respond: Respond, assignment: Names = None, held: bool = False, temp: str | None = None) -> Response:
    """Who gets what. `temp` holds an archive that has just been made."""
    graded = respond.workspace.graded()
    offered, chosen = to_give(graded.result), assignment or usual_assignments(graded)
    ready = next(respond.workspace.temp_folder(temp).iterdir(), None) if temp else None
    shown: dict[str, Any] = {"offered": offered, "chosen": chosen, "held": held, "temp": temp, "ready": ready}
    page = partial(respond.page, "releasing/feedback", graded, **shown)
    try:
        done = graded.once(feedback_from, graded.giving(chosen, held))
    except PeerageError as error:
        return page(done=None, waiting=[], problem=error)
    waiting = {entry.assignment for letter in done.letters.values() for entry in letter.entries if entry.waiting}
    students = graded.everyone.filter(pl.col("student").is_in(list(done.letters)))
    private, choices = graded.result.loaded.has_private_comments, _choices(chosen, held)
    return page(done=done, students=students, waiting=sorted(waiting), private=private, choices=choices)


@router.post("/feedback")
def pack(respond: Respond, form: Form) -> Response:
    """Make the archive of just what was shown, as a draft or as a release."""
    workspace, version, held = respond.workspace, str(form.get("version")), "held" in form
    chosen, releases = [str(name) for name in form.getlist("assignment")], form.get("action") == "release"
    if not chosen:
        raise PeerageError("Choose at least one assignment.")
    temp, description = workspace.new_temp_folder(), f"Released grades in {', '.join(chosen)} with their feedback."
    with workspace.releasing(version, description) if releases else workspace.turn():
        workspace.as_seen(version)
        graded = workspace.graded()
        done = graded.once(feedback_from, book := graded.giving(chosen, held))
        with book.recording(done.release.students) if releases else nullcontext():
            write_files(temp, {f"feedback{'' if releases else '-draft'}.zip": partial(_zip, files_of(done))})
    outcome = "The grades are released." if releases else "This is a draft, so nothing was recorded."
    workspace.notices.append(f"The feedback is ready. {outcome}")
    address = f"{respond.url('feedback', temp=temp.name)}&{_choices(chosen, held)}"
    return RedirectResponse(address, 303)


@router.get("/feedback-page")
def students_page(respond: Respond, student: str, assignment: Names = None, held: bool = False) -> Response:
    """Exactly as the student will see it."""
    book = respond.workspace.graded().giving(assignment, held)
    (letter,) = write_letters(disclose(book, _rows_of(book.enrolled, student), SMALLEST_GROUP))
    return standalone(letter.page())


@router.get("/appeal")
def appeal(respond: Respond, student: str, assignment: str) -> Response:
    book = respond.workspace.graded().giving([assignment])
    (sheet,) = appeal_sheets(book, _rows_of(book.chosen, student), SMALLEST_GROUP)
    return standalone(sheet.page())


def _choices(assignments: list[str], held: bool) -> str:
    """As part of an address."""
    return urlencode({"assignment": assignments, "held": ["on"] * held}, doseq=True)


def _rows_of(students: pl.DataFrame, student: str) -> pl.DataFrame:
    if (rows := students.filter(student=student)).is_empty():
        raise PeerageError(f"{student} gets no feedback here. They may have left the course.")
    return rows


def _zip(writers: Mapping[str, Writer], file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, write in writers.items():
            with archive.open(name, "w") as member:
                write(member)
