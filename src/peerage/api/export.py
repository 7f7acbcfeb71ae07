"""Give grades back: as a file for a platform's gradebook, as a plain table, or straight to Canvas."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from ..course.errors import PeerageError
from ..course.remedies import Option
from ..course.tables import COLUMNS
from ..gradebook.book import Gradebook
from ..gradebook.credit import ReviewCredit
from ..gradebook.export import Export, lay_out
from ..gradebook.record import DETAILS
from ..gradebook.uploads.columns import Marking, Titles
from ..gradebook.uploads.download import Download, read_download
from ..gradebook.uploads.formats import UPLOAD_FORMATS, UploadFormat
from ..methods.base import Progress, silent
from ..sheets.writing import write_csv, write_xlsx
from ..store import Source, write_files
from ..store.journal import Writer
from ..store.loaded import course_folder
from .release import open_gradebook, require_folder


def export(
    source: "Source | Mapping[str, Source]",
    out: str | PathLike[str] | None = None,
    *,
    to: str | None = None,
    template: str | PathLike[str] | None = None,
    assignments: Sequence[str] | str | None = None,
    titles: Titles = None,
    review_titles: Titles = None,
    only: str | None = None,
    points: float | None = None,
    review_points: float | None = None,
    review_weight: float | None = None,
    round_to: float = 0.01,
    credit: ReviewCredit | None = None,
    draft: bool = False,
    include_held: bool = False,
    post: str | None = None,
    token: str | None = None,
    confirm: Callable[[Export], bool] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Export:
    """Write students' grades to the file `out`, or post them to the Canvas assignment at the address `post`.

    What is written or posted is recorded as released, unless it is a `draft`. With neither `out` nor `post`, nothing
    is. Posting first shows `confirm` the export with its `plan`, and goes ahead only if it returns true.
    Canvas's `token` is by default the one in the environment.
    Held grades are left out and listed, unless `include_held` lets them out.
    The manual describes the other arguments, and `options` are those of `grade`.
    """
    marking = Marking(points, review_points, review_weight, round_to, only, titles, review_titles)
    if post and (out or template or draft or to not in (None, "canvas")):
        raise PeerageError(
            f"{Option('post')} writes straight to Canvas, so it takes no {Option('out')}, {Option('template')}, "
            f"{Option('draft')} or other {Option('to')}."
        )
    if (out or post) and not draft:
        require_folder(source, "" if post else f", or add {Option('draft')} to write the file without a record")
    layout, download = destination(to, template)
    if out:
        _check_out(Path(out), layout, course_folder(source))
    book = open_gradebook(source, assignments, credit, include_held, progress=progress, **options)
    if post:
        from ..gradebook.posting import post_grades  # slow to import

        return post_grades(post, book, marking, confirm, progress, token)
    done = lay_out(book, marking, layout, download)
    if not out:
        return done
    inputs = [*book.result.loaded.paths, *([Path(template)] if template else [])]
    return write_export(book, done, Path(out), draft, inputs)


def write_export(book: Gradebook, done: Export, out: Path, draft: bool, inputs: Sequence[Path] = ()) -> Export:
    """Write what was laid out, over none of the `inputs`, and record it unless it is a `draft`."""
    writers = _writers(out, done, UPLOAD_FORMATS.get(done.to))
    with nullcontext() if draft else book.recording(done.release.students):
        write_files(out.parent, writers, inputs)
    files = tuple(out.parent / name for name in writers)
    return replace(done, files=files, release=replace(done.release, recorded=not draft))


def destination(to: str | None, template: str | PathLike[str] | None) -> tuple[UploadFormat | None, Download | None]:
    name = (to or "").lower()
    if name not in ("", "plain", *UPLOAD_FORMATS) or (template and name == "plain"):
        raise PeerageError(
            f"{Option('to')} takes {', '.join(UPLOAD_FORMATS)} or, without {Option('template')}, plain; not {to}."
        )
    download = read_download(Path(template), UPLOAD_FORMATS.get(name)) if template else None
    return download.layout if download else UPLOAD_FORMATS.get(name), download


def _check_out(out: Path, layout: UploadFormat | None, folder: Path | None) -> None:
    suffixes = (".csv",) if layout else (".csv", ".xlsx")
    if out.suffix.lower() not in suffixes:
        raise PeerageError(f"{Option('out')} takes the name of a {' or '.join(suffixes)} file here, not {out}.")
    place = out.resolve().parent
    if folder and place in (folder.resolve(), folder.resolve() / DETAILS) and out.stem.casefold() in COLUMNS:
        raise PeerageError(f"{out} would be one of the course's own tables. Choose another name or folder.")


def _writers(out: Path, done: Export, layout: UploadFormat | None) -> dict[str, Writer]:
    writers: dict[str, Writer] = {}
    for number, table in enumerate(done.tables, 1):
        name = out.name if number == 1 else f"{out.stem}-{number}{out.suffix}"
        as_csv = partial(write_csv, table, marks=True, quoted=bool(layout and layout.quoted), for_people=not layout)
        writers[name] = partial(write_xlsx, table) if out.suffix.lower() == ".xlsx" else as_csv
    return writers | {f"{out.stem}-notes.csv": partial(write_csv, done.notes)}
