"""Recognise how a sheet lays out its scores, and where each score's grader, submission and criterion stand."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from ..course.remedies import Option
from ..course.tables import COLUMNS, OUT_OF
from .roles import Roles
from .vocabulary import SYNONYMS, key, says, unnumbered

_OTHER = {"grader": "submission", "submission": "grader"}
_TEAM = r"(?:team|group|paper|essay|project|poster|student|presenter|submission) ?#?(?:\d+|\w)"
_NAME_WORDS = 20  # the most in a name that ends a header
_QUESTION = r"(q|c|question|criterion|criteria|part|item|score|mark|grade|rating|points) \w+"


@dataclass(frozen=True)
class Part:
    """One run down the sheet. Each role comes from `columns`, or is the same `text` in every row."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    text: dict[str, str] = field(default_factory=dict)


def recognise(roles: Roles, name: str) -> tuple[str, list[Part]]:
    """The layout, and what its parts add to the columns in `roles.found`. `name` is the file's or the sheet's."""
    if roles.kind == "reviews":
        return _reviews(roles, name)
    for role in COLUMNS[roles.kind][0]:
        if role != "score":
            roles.follow_hint(role)
            roles.require(role)
    return _one_per_row(roles) if roles.kind == "staff" else ("long", [Part()])


def _reviews(roles: Roles, name: str) -> tuple[str, list[Part]]:
    layout: str | None = roles.choices.layout
    found = roles.found
    if layout in (None, "blocks") and (repeated := _repeated_role(roles)):
        return "blocks", _blocks(roles, repeated)
    if layout == "blocks":
        roles.stop(f"no column repeats. Name each block's first column with {Option('columns', 'submission=HEADER')}.")
    if roles.is_form:
        roles.find_respondent()
    if not layout and not ("grader" in found and "submission" in found):
        layout = _ids_in_headers(roles)
    match layout:
        case "grader-rows" | "submission-rows":
            return layout, _matrix(roles, layout.removesuffix("-rows"))
        case "name-last" | "name-first" | "file-name":
            roles.find_respondent()
            roles.require("grader")
            if layout != "file-name":
                return layout, _named(roles, layout)
            found.pop("submission", None)
            presenter = re.sub(r"\s*\((responses|\d+-\d+)\)$", "", name, flags=re.IGNORECASE)
            return layout, [
                Part(part.columns, part.text | {"submission": presenter}) for part in _one_per_row(roles)[1]
            ]
    for role, other in _OTHER.items():
        roles.follow_hint(role, against=other)
    roles.require(
        "grader", f", or use {Option('layout', 'grader-rows')} or {Option('layout', 'submission-rows')} for a matrix"
    )
    roles.require(
        "submission",
        f". If the headers name the work, use {Option('layout', 'grader-rows')} (Ann), name-last (Clarity [Ann]) or "
        "name-first "
        f"(Ann [Clarity]); if the file does, {Option('layout', 'file-name')}",
    )
    return _one_per_row(roles)


def _one_per_row(roles: Roles) -> tuple[str, list[Part]]:
    """A single score, or one column for each criterion."""
    found, layout = roles.found, roles.choices.layout if roles.kind == "reviews" else None
    if layout == "criteria":
        found["score"] = roles.score_columns()
    elif "score" not in found:
        called = roles.matching(SYNONYMS["score"])
        called = [each for each in called if roles.values(each).count()] or called * (not roles.score_columns())
        called = [each for each in called if not (roles.is_form and says(each, "total points"))]  # a quiz's own
        others = [each for each in roles.score_columns() if each not in called]
        if len(called) > 1 or (called and others and layout != "long" and "total" not in key(called[0])):
            roles.stop(
                f"several columns may hold the score: {roles.show(called + others)}. Choose one, as in "
                f"{roles.option('score', called[0])}, or repeat that option for each column that is a criterion."
            )
        found["score"] = called or others
    elif "score" not in roles.chosen:
        roles.one("score")
    roles.require("score")
    if len(found["score"]) == 1 or layout == "long" or found.get("criterion"):
        found.setdefault(OUT_OF, list(filter(roles.holds_scores, roles.matching(SYNONYMS["max"]))))
        return "long", [Part()]
    return "criteria", _criteria({header: header for header in found["score"]}, {"comment": found.get("comment", [])})


def _criteria(scores: dict[str, str], shared: dict[str, list[str]], **text: str) -> list[Part]:
    """A part for each criterion in `scores`; a total has no name. The review's comment goes with the first."""
    return [
        Part(
            {"comment": []} | shared | {"score": [header]} | ({"comment": []} if at else {}),
            text | ({"criterion": criterion} if criterion else {}),
        )
        for at, (criterion, header) in enumerate(scores.items())
    ]


def _repeated_role(roles: Roles) -> str | None:
    for role in ("submission", "grader"):
        anchors = roles.repeats(role)
        if 1 < len(anchors) <= len(set(roles.score_columns()).difference(anchors)) + 1:
            first, last = (roles.headers.index(anchors[at]) for at in (0, -1))
            scores = sum(header in roles.scored and header not in anchors for header in roles.headers[first:])
            if last - first >= len(anchors) or scores >= len(anchors):
                return role
    return None


def _blocks(roles: Roles, role: str) -> list[Part]:
    """Several reviews in a row, each starting at a column of `role`."""
    anchors = roles.found[role] = roles.repeats(role)
    if roles.is_form:
        roles.find_respondent()
    roles.follow_hint(_OTHER[role])
    roles.require(_OTHER[role])
    kinds = {unnumbered(header) for header in roles.score_columns()}
    comments = {*roles.found.get("comment", []), *_comments(roles)}
    scores = {
        *roles.score_columns(),
        *(h for h in roles.free if unnumbered(h) in kinds and "score" not in roles.chosen),
    }
    starts = [roles.headers.index(anchor) for anchor in anchors]
    blocks = [roles.headers[start + 1 : end] for start, end in pairwise([*starts, len(roles.headers)])]
    if not blocks[0]:  # Reviewer 1, Reviewer 2, Score 1, Score 2
        blocks = [[each for each in blocks[-1] if _number(each) == _number(anchor)] for anchor in anchors]
    marks = [sorted((each for each in block if each in scores), key=unnumbered) for block in blocks]
    for block in marks:
        if not block or list(map(unnumbered, block)) != list(map(unnumbered, marks[0])):
            roles.stop(
                f"the blocks ask different questions: {roles.show(marks[0])} and {roles.show(block)}. Give them the "
                f"same headers, or leave a column out with {Option('columns', 'ignore=HEADER')}."
            )
    roles.found["score"] = [header for block in marks for header in block]
    roles.found["comment"] = [header for block in blocks for header in block if header in comments]
    return [
        part
        for anchor, block, headers in zip(anchors, blocks, marks, strict=True)
        for part in _criteria(
            dict(zip(marks[0] if len(headers) > 1 else [""], headers, strict=True)),
            {role: [anchor], "comment": [header for header in block if header in comments]},
        )
    ]


def _number(header: str) -> list[str]:
    return re.findall(r"\d+", header)[-1:]


def _comments(roles: Roles) -> list[str]:
    unasked = [] if "comment" in roles.chosen else roles.matching(SYNONYMS["comment"])
    return [header for header in unasked if not roles.is_criterion(header)]


def _ids_in_headers(roles: Roles) -> str | None:
    """The layout, where the headers of the scores plainly name people or their work."""
    scores = roles.score_columns(ids_in_headers=True)
    sides = [role for role in _OTHER if role in roles.found]
    people = set(roles.values(roles.found[sides[0]][0]).drop_nulls()) if sides and roles.found[sides[0]] else set()
    if len(scores) < 2 or any(says(each, SYNONYMS["score"]) and each.lower() not in people for each in scores):
        return None

    def are_ids(names: list[str], spelling: str) -> bool:
        return len(names) <= 2 * sum(name.lower() in people for name in names) or all(
            re.fullmatch(spelling, name, re.IGNORECASE) and not says(name, _QUESTION) for name in names
        )

    if sides == ["grader"]:
        for layout in ("name-last", "name-first"):
            split = _split_headers(scores, layout, people).values()
            if len(split) >= len(scores) / 2 and are_ids([name for name, _ in split], rf"{_TEAM}|[^\s@]+@\S+"):
                return layout
    if len(sides) == 1 and not roles.is_form and are_ids(scores, rf"{_TEAM}|[^\s@]+@\S+|[a-z]{{0,9}}[ _-]?\d+|\w"):
        return f"{sides[0]}-rows"
    corner = re.split(r"[\\/]", roles.headers[0])  # Grader \ Submission
    if not sides and len(corner) == 2:
        for role, other in _OTHER.items():
            if says(corner[0], SYNONYMS[role]) and says(corner[1], SYNONYMS[other]):
                return f"{role}-rows"
    return None


def _matrix(roles: Roles, role: str) -> list[Part]:
    """Each row is one of `role`, and each column one of the other side."""
    found = roles.found
    found.pop(_OTHER[role], None)
    found.setdefault(role, roles.headers[:1])
    roles.require(role)
    found["score"] = roles.score_columns(ids_in_headers=True)
    roles.require("score")
    return [Part({"score": [each]}, {_OTHER[role]: re.sub(r" #\d+$", "", each)}) for each in found["score"]]


def _named(roles: Roles, layout: str) -> list[Part]:
    """Each header names the work and, as a rule, a criterion."""
    found = roles.found
    found.pop("submission", None)
    scores, comments = roles.score_columns(ids_in_headers=True), [*found.get("comment", []), *_comments(roles)]
    people = set(roles.values(roles.one("grader")).drop_nulls())
    split = _split_headers(scores, layout, people)
    if not split and len(scores) > 1:  # one sentence, ending in each name
        places = zip(*(header.split() for header in scores), strict=False)
        stem = " ".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, places))
        split = {header: (header.removeprefix(stem).strip(" ?.:"), stem) for header in scores}
    if unclear := [header for header in scores if header not in split]:
        roles.stop(
            f"it is not clear whose work {roles.show(unclear)} is about. Use {Option('columns', 'ignore=HEADER')}."
        )
    found["score"] = scores
    roles.require("score")
    work: dict[str, dict[str, str]] = {}
    for header, (name, criterion) in split.items():
        work.setdefault(name, {})[criterion] = header
    if all(len(criteria) == 1 for criteria in work.values()):
        work = {name: {"": header} for name, criteria in work.items() for header in criteria.values()}
    about = _split_headers(comments, layout, people | {name.lower() for name in work})
    found["comment"] = list(about)
    return [
        part
        for name, criteria in work.items()
        for part in _criteria(criteria, {"comment": [h for h in about if about[h][0] == name]}, submission=name)
    ]


def _split_headers(headers: list[str], layout: str, people: set[str]) -> dict[str, tuple[str, str]]:
    """The work and the criterion in `Clarity [Ann]`, in `Ann [Clarity]`, or in a sentence that ends in a name."""
    split = {}
    for header in headers:
        words = header.rstrip(" ?.:").split()
        endings = ((" ".join(words[at:]), " ".join(words[:at])) for at in range(1, len(words))[-_NAME_WORDS:])
        if bracketed := re.fullmatch(r"([^[]*+)\[(.+)\]", header):
            outside, inside = (part.strip() for part in bracketed.groups())
            split[header] = (inside, outside) if layout == "name-last" else (outside, inside)
        elif ending := next((e for e in endings if e[0].lower() in people or re.fullmatch(_TEAM, e[0], re.I)), None):
            split[header] = ending
    stems = {criterion for _, criterion in split.values() if criterion}
    for header in headers:  # someone who did not answer is named by the same sentence
        if header not in split and (stem := max((s for s in stems if header.startswith(f"{s} ")), key=len, default="")):
            split[header] = (header.removeprefix(stem).strip(" ?.:"), stem)
    return split
