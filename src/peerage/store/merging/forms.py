"""Remember how a spreadsheet was read, in terms that carry over to the next download, and read that one alike."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from ...course.errors import PeerageError, listed
from ...course.kinds import CONTRIBUTION, RANKS, SCORES
from ...course.reading import Reading, UnclearColumns
from ...course.remedies import Option
from ...course.spelling import title_key
from ...course.tables import Remarks
from ...sheets.choices import IGNORE, Choices
from ..config import Config
from ..loaded import LoadedCourse
from ..memory import Form, Memory
from .listings import by_header, with_listings_recalled
from .names import download_name
from .responses import in_place_of

_ANYONE = "{name}"
_BALLOT = ("assignment", "round", "criterion", "grader")
_SIDES = ("grader", "submission")
_REMARKS = ("comment", "private")
_SAME_FORM = 2 / 3  # the share of headers that two downloads have in common
_NAME_WORDS = 8


@dataclass(frozen=True)
class Export:
    loaded: LoadedCourse
    like: Form | None = None  # the earlier import whose choices it is read with
    undecided: tuple[str, ...] = ()  # headers that are new since then, where the scores were chosen by hand
    recognised: tuple[str, ...] = ()  # what is taken over from then, though nobody chose it

    def refuse_new_questions(self) -> None:
        """A new column of numbers may be another criterion, or the hours spent."""
        if not (self.like and self.undecided and (reading := _reading_of(self.loaded.remarks))):
            return
        answers = _hold_scores(self.loaded, reading, self.like)
        if new := [header for header in self.undecided if header in reading.unused and answers.get(header)]:
            raise UnclearColumns(
                f"{reading.file} has columns that {self.like.file} did not: {listed(new, len(new))}. Omit each, as "
                f"in {Option('columns', f'{IGNORE}={new[0]}')}, or name all the scores, as in "
                f"{Option('columns', f'score={new[0]}')}.",
                reading,
            )


def form_of(source: Export, assignments: list[str]) -> Form | None:
    """What to remember: the choices and the whole reading, since a few late rows are too few to be recognised.

    Unless they were chosen, two things are judged anew each time: who may see comments, and which headers are names.
    """
    export = source.loaded
    if _is_a_course(export) or not (reading := _reading_of(export.remarks)):
        return None
    choices, chosen = (
        {name: value for name, value in made.items() if name not in source.recognised}
        for made in (_choices(export), by_header(export.config, reading))
    )
    in_headers = [side for side in _SIDES if side not in reading.columns and reading.kind != "comparisons"]
    anew = (*_REMARKS, *["score"] * bool(in_headers))
    found = {role: list(each) for role, each in reading.columns.items() if role not in (*chosen, *anew)}
    columns = found | chosen
    names = {name.casefold() for side in in_headers for name in export.as_written["reviews"].rows[side].unique()}
    general = {header: _without_name(header, names) if names else header for header in reading.headers}
    general |= {header: header for role in (*_SIDES, IGNORE) for header in columns.get(role, ())}
    choices["columns"] = {role: [*dict.fromkeys(general.get(h, h) for h in each)] for role, each in columns.items()}
    recognised = [role for role in found if role not in _SIDES]
    recognised += [] if in_headers or "layout" in choices else ["layout"]
    if "assignment" not in reading.used:  # they are the assignment's rubric now, which the next one takes if it fits
        choices.pop("criterion_scales", None)
    empty = [cells.name for cells in reading.sample if not cells.count() and cells.name in reading.unused]
    choices["layout"] = reading.layout
    if reading.kind == CONTRIBUTION and "kind" not in choices:
        choices["kind"] = reading.kind
        recognised.append("kind")
    return Form(reading.file, assignments, list(dict.fromkeys(general.values())), choices, recognised, empty)


def recalled(export: LoadedCourse, memory: Memory, assignment: str | None) -> Export:
    """The export, to be read as the last one with such headers was, apart from the choices that it has of its own."""
    export = with_listings_recalled(export, memory)
    source = export.sources.get("reviews")
    if not memory.forms or source is None or _is_a_course(export):
        return Export(export)
    stem = download_name(Path(source).name) if isinstance(source, str | PathLike) else None

    def closeness(form: Form) -> tuple[bool, bool]:
        return title_key(assignment or "") in map(title_key, form.assignments), download_name(form.file) == stem

    forms = sorted(memory.forms, key=closeness)[::-1]
    for reading in _first_looks(export, forms):
        fits = [(form, known) for form in forms if (known := _counterparts(form, reading))]
        if fits := [(form, known) for form, known in fits if _names_head_scores(export, reading, form, known)]:
            form, known = max(fits, key=lambda fit: (closeness(fit[0]), set(fit[1].values()) == set(fit[0].headers)))
            return _read_like(export, form, reading, known)
    return Export(export if "as_written" in vars(export) else replace(export, remarks=Remarks()))


def _is_a_course(export: LoadedCourse) -> bool:
    """A folder may also hold one file from each grader."""
    return bool(export.folder) and export.sources.get("reviews") is not export.folder


def _first_looks(export: LoadedCourse, forms: list[Form]) -> Iterator[Reading]:
    """The headers, on each sheet that was chosen before and then on the one that is recognised."""
    sheets = [] if export.config.sheet else [sheet for form in forms if (sheet := form.choices.get("sheet"))]
    for sheet in dict.fromkeys([*sheets, None]):
        attempt = replace(export, config=export.config.overridden(sheet=sheet), remarks=Remarks()) if sheet else export
        possible: list[Reading | None] = []
        try:
            attempt.as_written  # noqa: B018  # reading it is what finds the headers
        except UnclearColumns as error:  # its candidates may differ in which rows are the header
            possible = [error.reading, *(each.reading for each in error.candidates)]
        except PeerageError:
            pass  # the second reading, with the course's choices, tells any fault that remains
        yield from (each for each in (_reading_of(attempt.remarks), *possible) if each and each.table == "reviews")


def _counterparts(form: Form, reading: Reading) -> dict[str, str]:
    """Each header with the form's header that it stands for, or none if this is another form."""
    fixed = {title_key(header): header for header in form.headers if _ANYONE not in header}
    patterns = {
        header: re.compile(re.escape(header).replace(re.escape(_ANYONE), ".+"), re.IGNORECASE)
        for header in sorted(form.headers, key=len, reverse=True)
        if _ANYONE in header
    }
    if _ANYONE in patterns and all(side in reading.columns for side in _SIDES):
        return {}  # this is no matrix
    known = {}
    for header in reading.headers:
        fitting = (general for general, pattern in patterns.items() if pattern.fullmatch(header))
        if match := header if header in form.headers else fixed.get(title_key(header)) or next(fitting, None):
            known[header] = match
    now = list(dict.fromkeys(known.get(header, header) for header in reading.headers))
    if len(set(known.values())) < _SAME_FORM * max(len(now), len(form.headers)):
        return {}
    return known | {
        new: old for new, old in in_place_of(form.headers, now).items() if new not in form.headers and old not in now
    }


def _names_head_scores(export: LoadedCourse, reading: Reading, form: Form, known: Mapping[str, str]) -> bool:
    """Any header would pass for a name in a matrix, so the cells must show that this is one."""
    names = [header for header, general in known.items() if general == _ANYONE]
    answers = _hold_scores(export, reading, form) if names else {}
    return all(answers.get(header, True) for header in names)


def _hold_scores(export: LoadedCourse, reading: Reading, form: Form) -> dict[str, bool]:
    """Whether each column that is not empty mostly begins with a digit, or holds words that have a worth."""
    words = [word.lower() for word in (*form.choices.get("words", ()), *export.config.words)]
    text = pl.all().cast(pl.String).str.strip_chars().str.to_lowercase()
    shares = reading.sample.select((text.str.contains(r"^\d") | text.is_in(words)).mean())
    return {share.name: share.item() > 1 / 2 for share in shares if share.count()}


def _holds_places(reading: Reading, form: Form) -> bool:
    """Whether most graders gave a first place and others. If these do not count on from it, they may be low scores."""
    ballot = [reading.columns[role][0] for role in _BALLOT if reading.columns.get(role)]
    place = pl.col(reading.columns["score"][0]).cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    begins = (place.min() == 1) & (place.max() > 1)
    counts_on = (place - place.rank("min")).is_between(0, 1).all()  # a grader may skip the place of their own work
    ballots = reading.sample.group_by(ballot).agg(may_be=begins, are=begins & counts_on)
    may_be, are = (ballots[each].sum() > ballots.height / 2 for each in ("may_be", "are"))
    if may_be and not are:
        raise PeerageError(
            f"{reading.file} may hold scores, or places as {form.file} did, where 1 is the best. "
            f"Say which with {Option('kind', SCORES)} or {Option('kind', RANKS)}."
        )
    return are


def _read_like(export: LoadedCourse, form: Form, reading: Reading, known: Mapping[str, str]) -> Export:
    given, own = _choices(export), by_header(export.config, reading)
    earlier = {name: value for name, value in form.choices.items() if name in Choices.__struct_fields__}
    if earlier.get("sheet") and not reading.file.casefold().endswith(f"[{earlier['sheet']}]".casefold()):
        del earlier["sheet"]
    roles = Config().overridden(columns=earlier.pop("columns", None)).columns_of("reviews")
    was_ranked = earlier.get("kind") == RANKS and "kind" not in given and "rank" not in own
    if reading.has_own_headers and not (was_ranked and _holds_places(reading, form)):
        earlier.pop("kind", None)  # any scores may come under these headers
        roles.pop("rank", None)
    answered = _hold_scores(export, reading, form) if form.empty else {}
    new = [h for h in reading.headers if h not in known or (known[h] in form.empty and answered.get(h))]
    reworded = {now: was for now, was in known.items() if _ANYONE not in was and title_key(now) != title_key(was)}
    relaid = given.get("layout") not in (None, earlier.get("layout", reading.layout))
    taken = {header for headers in own.values() for header in headers}
    if new or reworded or relaid or own.keys() - set(_REMARKS):
        roles = {role: headers for role, headers in roles.items() if role not in form.recognised}
        earlier = {name: value for name, value in earlier.items() if name not in form.recognised}
    if relaid:
        roles = {role: headers for role, headers in roles.items() if role not in (*_SIDES, "score")}
    if new and any(len(roles.get(side, ())) > 1 for side in _SIDES):  # there may be more blocks than before
        roles = {role: headers for role, headers in roles.items() if role not in _SIDES or len(headers) == 1}
    columns = {}
    for role, headers in roles.items():
        now = [header for header in reading.headers if known.get(header) in headers and header not in taken]
        now = [header for header in now if role != "comment" or header not in reworded]  # it may be for staff now
        if now or not headers:
            columns[role] = now
    undecided = tuple(h for h in new if h not in taken) if "score" in columns and "score" not in own else ()
    columns |= own | ({IGNORE: [*columns.get(IGNORE, ()), *own[IGNORE]]} if IGNORE in own else {})
    beside = {role: each for role, each in export.config.columns.items() if _is_beside(role)}
    config = Config().overridden(**earlier).overridden(**given).overridden(columns=beside | columns)
    loaded = replace(export, config=config, remarks=Remarks())
    if {*earlier, *roles} - {"layout", *_SIDES, *form.recognised}:
        loaded.remarks.say(f"Read with the choices that were made for {form.file}.")
    for header in (header for header in columns.get("score", ()) if header in reworded and header not in taken):
        loaded.remarks.say(f'"{header}" counts as a score, because it stands where "{reworded[header]}" stood.')
    return Export(loaded, form, undecided, tuple(name for name in form.recognised if name not in (*own, *given)))


def _choices(export: LoadedCourse) -> dict[str, Any]:
    """The choices that were made, apart from those of columns."""
    made = {name: getattr(export.config, name) for name in Choices.__struct_fields__ if name != "columns"}
    return {name: msgspec.to_builtins(value) for name, value in made.items() if value}


def _is_beside(role: str) -> bool:
    return role.rpartition(".")[0] not in ("", "reviews")


def _without_name(header: str, names: set[str]) -> str:
    """`Clarity [{name}]` for `Clarity [Ann]`."""
    if header.casefold() in names:
        return _ANYONE
    words = list(re.finditer(r"\w+", header))
    spans = [(first.start(), last.end()) for at, first in enumerate(words) for last in words[at : at + _NAME_WORDS]]
    spans = [(start, end) for start, end in reversed(spans) if header[start:end].casefold() in names]
    start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    return header[:start] + _ANYONE + header[end:] if end else header


def _reading_of(remarks: Remarks) -> Reading | None:
    return next((reading for reading in remarks.readings if reading.table == "reviews"), None)
