"""Give the grades back: preview the gradebook, then release and download it.

A preview's address holds all its choices, so Back and reload show it again.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from ....api.export import destination, write_export
from ....course.errors import PeerageError, listed
from ....gradebook.book import Gradebook
from ....gradebook.export import Export, lay_out
from ....gradebook.uploads.columns import Marking
from ....gradebook.uploads.download import read_download
from ....gradebook.uploads.formats import UPLOAD_FORMATS
from ....grading.summaries import to_give
from ..exchange.forms import Fields, Uploads, keep_uploads, kept_upload, number
from ..exchange.responder import Respond
from ..state.fingerprint import fingerprint
from ..state.graded_course import GradedCourse
from .choices import CHANGED, MARKING, giving_factors, marking, remember, remembered, usual_assignments

router = APIRouter()
_POINTS = {"points": "“Work out of”", "review_points": "“Reviewing out of”"}
_NEW_TITLES = {"titles": "{}", "review_titles": "{} reviewing"}
_NEW = "+"  # in place of a download's header
_CHOICE = re.compile(rf"to|{'|'.join([*MARKING, *_POINTS])}|(picked_)?(review_)?titles\..*")
_NOTES = "-notes.csv"


@router.get("/gradebook")
def choose(respond: Respond, assignment: str | None = None, temp: str | None = None) -> Response:
    """The choices, and with the `temp` folder of a form that was sent, their preview."""
    workspace, graded = respond.workspace, respond.workspace.graded()
    offered, factors = to_give(graded.result), giving_factors(graded)
    if temp is None:
        ticked = [assignment] if assignment is not None else usual_assignments(graded)
        fields = remembered(workspace.folder) | {f"include.{quote(name)}": "on" for name in ticked}
    else:
        fields = dict(respond.request.query_params)
    template = kept_upload(workspace.temp_folder(temp), "template") if temp else None
    shown: dict[str, Any] = {"headers": [], "done": None, "problem": CHANGED if "changed" in fields else None}
    try:
        shown["headers"] = _headers(template, fields)
        if temp:
            book, done, seen = _preview(fields, graded, template)
            shown |= {"done": done, "seen": seen, "only_factors": {*book.assignments} <= factors}
    except PeerageError as error:
        shown["problem"] = error
    shown |= {"fields": fields, "temp": temp, "template": template, "offered": offered, "factors": factors}
    return respond.page("releasing/gradebook", graded, new=_NEW, **shown)


@router.post("/gradebook")
def give(respond: Respond, fields: Fields, uploads: Uploads) -> Response:
    """Go to the preview, or do the `action` on just what was previewed: `release` and download, or `draft`."""
    workspace, action = respond.workspace, fields.get("action")
    if uploads or "forget" in fields or not fields.get("temp"):
        keep_uploads(temp := workspace.new_temp_folder(), uploads, ["template"])
    else:
        temp = workspace.temp_folder(fields["temp"])
    choices = {name: value for name, value in fields.items() if _CHOICE.fullmatch(name)}
    remember(workspace.folder, choices)
    query = {name: value for name, value in fields.items() if value and name in choices}
    query |= {name: "on" for name in fields if name.startswith("include")} | {"temp": temp.name}
    if action not in ("release", "draft"):
        return respond.go("gradebook", **query)
    with workspace.turn():
        graded = workspace.graded()
        try:
            book, done, seen = _preview(fields, graded, kept_upload(temp, "template"))
        except PeerageError:
            return respond.go("gradebook", **query)  # which says what is wrong
        if (seen, graded.snapshot.version) != (fields.get("seen"), fields.get("version")):
            return respond.go("gradebook", **query, changed=1)
        names, as_workbook = book.assignments, fields.get("to") == "xlsx" and done.to == "plain"
        out = workspace.new_temp_folder() / _file_name(names, as_workbook, action == "draft")
        if action == "release" and {*names} <= giving_factors(graded):
            action = "factors"  # which are no grades, so there is nothing to record
        description = f"Released grades in {listed(names, len(names))} with a gradebook file."
        with workspace.releasing(fields["version"], description):
            write_export(book, done, out, draft=action != "release")
    return respond.go("downloads", temp=out.parent.name, made=action, to=done.to, notes=done.notes.height)


@router.get("/downloads")
def downloads(respond: Respond, temp: str, made: str, to: str, notes: int) -> Response:
    """The files that `give` made. Showing them again records nothing."""
    names = [path.name for path in respond.workspace.temp_folder(temp).glob("[!.]*")]
    files = sorted((name for name in names if not name.endswith(_NOTES)), key=lambda name: (len(name), name))
    notes_file = next((name for name in names if name.endswith(_NOTES)), None)
    return respond.page(
        "releasing/download", temp=temp, made=made, to=to, files=files, notes=notes, notes_file=notes_file
    )


@router.get("/download")
def download(respond: Respond, temp: str, name: str) -> Response:
    return FileResponse(respond.workspace.temp_file(temp, name), filename=name)


def _headers(template: Path | None, fields: Mapping[str, str]) -> list[str]:
    """The download's columns that take grades."""
    items = read_download(template, UPLOAD_FORMATS.get(fields.get("to", ""))).items if template else []
    return [item.header for item in items]


def _preview(fields: Mapping[str, str], graded: GradedCourse, template: Path | None) -> tuple[Gradebook, Export, str]:
    """What these choices give, as `peerage export` lays it out, and its fingerprint."""
    chosen = [name for name in to_give(graded.result) if f"include.{quote(name)}" in fields]
    if not chosen:
        raise PeerageError("Choose at least one assignment that has grades.")
    book = graded.giving(chosen, "include_held" in fields)
    with_grades = [name for name in chosen if name not in giving_factors(graded)]
    if not with_grades:  # factors are a plain table, whatever was last chosen for grades
        fields, template = {}, None
    to, marks = fields.get("to", ""), _marking(fields, with_grades, template)
    done = lay_out(book, marks, *destination(None if to == "xlsx" else to, template))
    return book, done, fingerprint(chosen, book.include_held, to, marks, *done.tables, done.release.changes)


def _marking(fields: Mapping[str, str], with_grades: list[str], template: Path | None) -> Marking:
    headers = _headers(template, fields)
    options = marking(fields)
    options |= {name: number(fields.get(name), label) for name, label in _POINTS.items()}
    for option, new_title in _NEW_TITLES.items():
        titles = {}
        for name in with_grades:
            if template:  # a pick that was remembered from another download counts for nothing
                on_offer = {header: header for header in headers} | {_NEW: new_title.format(name)}
                titles[name] = on_offer.get(fields.get(f"picked_{option}.{quote(name)}", ""))
            else:
                titles[name] = fields.get(f"{option}.{quote(name)}")
        options[option] = {name: title for name, title in titles.items() if title}
    return Marking(**options)


def _file_name(assignments: list[str], as_workbook: bool, draft: bool) -> str:
    first, *others = assignments
    stem = "course" if others else re.sub(r"\W+", "-", first)[:40].strip("-") or "course"
    return f"{stem}-grades{'-draft' * draft}.{'xlsx' if as_workbook else 'csv'}"
