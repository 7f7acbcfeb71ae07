"""Bring an export into a course folder."""

import dataclasses
from os import PathLike
from pathlib import Path
from typing import Any

from ..course.errors import PeerageError
from ..course.kinds import CONTRIBUTION
from ..course.scales import Scale
from ..methods.base import Progress, silent
from ..platforms import SignIn, fetch
from ..store import LoadedCourse, Source, config
from ..store.folder import tables_in
from ..store.journal import locked
from ..store.loaded import TO_SEND_COMMENTS
from ..store.memory import Memory
from ..store.merging.forms import Export
from ..store.merging.importing import Imported, with_export
from ..store.merging.linking import Link
from ..store.merging.names import Decisions
from ..store.merging.opening import of_file, of_site
from ..store.snapshot import Snapshot


def import_course(
    source: "Source",
    out: str | PathLike[str],
    *,
    assignment: str | None = None,
    add: bool = False,
    replace: bool = False,
    dry_run: bool = False,
    exclude_outside: bool = False,
    applies_to: str | None = None,
    contribution_weight: float | None = None,
    contribution_rule: str | None = None,
    staff: "Source | None" = None,
    authors: "Source | None" = None,
    relations: "Source | None" = None,
    scale: Scale | None = None,
    staff_scale: Scale | None = None,
    sign_in: SignIn | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> Imported:
    """Add an export, reviews, a class list or a platform's address to the course folder `out`, or refresh it there.

    `assignment` names the assignment, or picks one of several. Without it, an export refreshes the assignment whose
    responses it has, or else takes its file's name. `add` says that it holds only additions, and `replace` that it
    takes the place of an assignment that it does not resemble. `exclude_outside` sets aside the reviews that have a
    score out of range. `choices` are `grade`'s options for reading a spreadsheet, such as columns and words, and the
    course remembers them for the next download. With `dry_run`, or if bad input raises `PeerageError`, nothing is
    written. For a Moodle address with no token, `sign_in` takes the site's name and returns a user name and password.
    Ratings of teammates adjust the grades of the assignment `applies_to`, by `contribution_weight` and
    `contribution_rule`. Without it they adjust the one that has the same teams, and with "none" they adjust nothing.
    """
    if link := Link(applies_to, contribution_weight, contribution_rule):
        choices["kind"] = choices.get("kind") or CONTRIBUTION
    folder, options = (
        Path(out),
        {"staff": staff, "authors": authors, "relations": relations} | dict(config.only_choices(choices)),
    )
    export = _read(
        source, folder, assignment, {"scale": scale, "staff_scale": staff_scale, **options}, sign_in, progress
    )
    with locked(folder):
        progress("Merging", 1, 3)
        snapshot = Snapshot.of(folder)
        later, done = with_export(snapshot, export, Decisions(assignment, add, replace, exclude_outside), link)
        if dry_run:
            return done
        progress("Writing", 2, 3)
        return dataclasses.replace(done, backup=snapshot.leading_to(later).commit(backup=True))


def _read(
    source: "Source",
    folder: Path,
    assignment: str | None,
    options: dict[str, Any],
    sign_in: SignIn | None,
    progress: Progress,
) -> Export:
    if isinstance(source, str) and "://" in source:
        beside = LoadedCourse.open({}, **options)
        beside.as_written  # noqa: B018  # a fault in these files is told before the site is asked
        return of_site(fetch(source, beside.remarks, sign_in, progress), beside)
    progress("Reading", 0, 3)  # not for a site, where a bar would draw over the password prompt
    found = of_file(source, Memory.of(Snapshot.of(folder)), assignment, options)
    export = found.loaded
    for path in tables_in(folder).values():
        if any(other.exists() and other.samefile(path) for other in export.paths):
            raise PeerageError(f"{path} is already a table of this course. Import into another folder.")
    if export.has_private_comments:
        raise PeerageError(f"The staff's comments in {export.folder} may be private. {TO_SEND_COMMENTS}")
    if export.folder and export.config.is_about_grading:
        export.remarks.say(f"The method and settings in the source's {config.FILE} are not copied.")
    return found
