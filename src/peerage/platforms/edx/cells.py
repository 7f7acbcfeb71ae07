"""Take apart the two text cells in which the ORA report packs a response's assessments.

The layout is that of edx-ora2's openassessment/data.py. It writes students' feedback unescaped among its own lines,
so a line that follows feedback is believed only where it can be nothing else.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

from ..labels import named_apart

Form = tuple[str, ...]  # a rubric's scored criteria, each by the start of its label
_FEEDBACK, _OVERALL = "-- feedback: ", "-- overall_feedback: "
_DETAILS = re.compile(
    r"^Assessment #(\d{1,18})\n-- scored_at: (.*)\n-- type: (\w+)\n(?:-- used to calculate peer grade: (\w+)\n)?"
    r"(?:-- scorer_username: ?(.*)\n)?-- scorer_id: (.+)",
    re.MULTILINE,
)
_SCORES = re.compile(r"Assessment #(\d{1,18})\n(?=-- )")  # mid-line after a criterion that takes only feedback
_POINTS = re.compile(r" \((\d{1,9})\)$")
_GLUE = re.compile(r"(?<=\S)-- ")


class Line(NamedTuple):
    """What looks like a score line."""

    key: str
    text: str  # the criterion's label and the option's, which may both hold colons
    points: int


@dataclass(slots=True)
class Assessment:
    number: str
    time: str
    kind: str
    used: str | None
    username: str | None
    scorer: str
    overall: str
    after_feedback: bool  # so its header could be the text of that feedback
    block: list[str] = field(default_factory=list)  # its lines in the scores cell
    lines: dict[int, Line] = field(default_factory=dict)  # by position in `block`
    feedback_after: set[int] = field(default_factory=set)  # the lines that feedback follows; -1 before the first

    @property
    def signature(self) -> Form:
        return tuple(line.key for line in self.lines.values())

    @property
    def is_certain(self) -> bool:
        """Whether every score line comes before any feedback."""
        return self.feedback_after <= {max(self.lines, default=-1)}

    def readings(self, form: Form) -> list[tuple[int, ...]]:
        """The ways, up to two, to pick the form's lines in order so that all the others lie within feedback."""
        in_feedback: dict[int, list[tuple[int, ...]]] = defaultdict(
            list, {0: [()]} if -1 in self.feedback_after else {}
        )
        adjoining: list[tuple[int, ...]] = [] if in_feedback else [()]
        for position, line in self.lines.items():
            so_far = [*adjoining, *(picked for ways in in_feedback.values() for picked in ways)]
            longer = [(*picked, position) for picked in so_far if form[len(picked) : len(picked) + 1] == (line.key,)]
            adjoining = []
            for picked in longer:
                ways = in_feedback[len(picked)] if position in self.feedback_after else adjoining
                if sum(len(other) == len(picked) for other in ways) < 2:
                    ways.append(picked)
        return [picked for picked in (*adjoining, *in_feedback[len(form)]) if len(picked) == len(form)]

    def pick(self, forms: Collection[Form]) -> tuple[int, ...] | None:
        """Where its real score lines are, or None if that cannot be told."""
        if self.signature in forms or (self.block and not self.lines):
            return tuple(self.lines)
        found = [picked for form in forms for picked in self.readings(form)]
        return found[0] if len(found) == 1 else None

    def comments(self, picked: tuple[int, ...]) -> list[str]:
        """The feedback from each picked line up to the next, and after the last the overall feedback."""
        spans = ("\n".join(self.block[start:end]) for start, end in pairwise((0, *picked[1:], len(self.block))))
        *first, last = (span.partition(_FEEDBACK)[2].strip() for span in spans)
        return [*first, f"{last}\n\n{self.overall}".strip()]


def assessments_in(details: str, scores: str, students: Collection[str]) -> tuple[list[Assessment], list[str]] | None:
    """A response's assessments, and the numbers of headers that are only text. None if the layout is not ORA's."""
    details, scores = (cell.replace("\r\n", "\n") for cell in (details, scores))
    headers = list(_DETAILS.finditer(details))
    if details and (not headers or headers[0].start()):
        return None
    starts = defaultdict(list)
    for match in _SCORES.finditer(scores):
        starts[match[1]].append(match)
    found: dict[str, Assessment] = {}
    imitations, in_feedback = [], False
    for index, header in enumerate(headers, 1):
        number, time, kind, used, username, scorer = header.groups()
        rest = details[header.end() : headers[index].start() if index < len(headers) else None].strip()
        assessment = Assessment(number, time, kind, used, username, scorer, rest[len(_OVERALL) :], in_feedback)
        earlier = found.get(number)
        if earlier or (in_feedback and number not in starts):
            imitations.append(number)
            if earlier and earlier.after_feedback and earlier.scorer not in students:
                found[number] = assessment
        else:
            found[number] = assessment
        in_feedback = in_feedback or bool(rest)
    # A number that heads two blocks could begin at either, so it gets none, unless it opens the cell.
    heads = [starts[number][0] for number in found if starts[number]]
    heads = sorted((head for head in heads if len(starts[head[1]]) == 1 or not head.start()), key=re.Match.start)
    first_feedback = scores.find(_FEEDBACK)
    for index, head in enumerate(heads, 1):
        assessment = found[head[1]]
        assessment.after_feedback &= 0 <= first_feedback < head.start()
        _scan(assessment, scores[head.end() : heads[index].start() if index < len(heads) else None])
    return list(found.values()), imitations


def _scan(assessment: Assessment, block: str) -> None:
    assessment.block = lines = block.rstrip("\n").split("\n")
    last = -1
    for position, text in enumerate(lines):
        if _FEEDBACK in text:
            assessment.feedback_after.add(last)
        elif (line := _score_line(text)) and (position + 1 == len(lines) or lines[position + 1].startswith("-- ")):
            assessment.lines[last := position] = line


@lru_cache(4096)
def _score_line(text: str) -> Line | None:
    if not (text.startswith("-- ") and ": " in text and (points := _POINTS.search(text))):
        return None
    text = text[3 : points.start()]
    glued = [match.end() for match in _GLUE.finditer(text, 0, max(text.rfind(": "), 0))]
    text = text[max(glued, default=0) :]  # a criterion that takes only feedback ends without a line break
    return Line(text.partition(": ")[0], text, int(points[1]))


def forms_of(assessments: Iterable[Assessment]) -> set[Form]:
    """A problem's rubrics: those seen clear of feedback, the commonest, and others that three people used."""
    forms, scorers = set(), defaultdict(set)
    for assessment in assessments:
        if assessment.lines:
            scorers[assessment.signature].add(assessment.scorer)
            if assessment.is_certain:
                forms.add(assessment.signature)
    for form in sorted(scorers, key=lambda form: (-len(scorers[form]), len(form), form)):
        if not forms or (len(scorers[form]) >= 3 and all(set(form) != set(other) for other in forms)):
            forms.add(form)
    # The start of a better-attested form, from one or two people, is a review cut short.
    starts = ((form, form[:size]) for form in forms for size in range(1, len(form)))
    return forms - {start for form, start in starts if len(scorers[start]) < min(3, len(scorers[form]))}


def labels_of(sheets: Iterable[list[Line]]) -> list[str]:
    """The criteria's names, from the lines of assessments on one form: what each line has in common with the rest."""
    columns = (list({line.text for line in column}) for column in zip(*sheets, strict=True))
    shared = map(commonprefix, columns)
    return list(named_apart({place: text.rpartition(": ")[0] for place, text in enumerate(shared, 1)}).values())
