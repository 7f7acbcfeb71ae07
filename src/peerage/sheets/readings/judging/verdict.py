"""A reading, the ratings that it finds in the sample, and the doubts about it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ....course.reading import Reading
from ...choices import FILE_LAYOUTS
from ...class_list import is_split_name
from ...layouts import OTHER, Plan, names_of_files
from ..profiles import Profile
from ..survey import Support, Survey

# Any doubt leads to the question. Their weights order its candidates.
UNSURE, UNLIKELY, ABSURD = 1, 3, 9
PARTS_SEEN = 200
MOST = 0.9
_WITHIN = ("assignment", "round", "criterion")


class Doubt(NamedTuple):
    weight: float
    text: str


class Rating(Struct, gc=False):
    row: int
    grader: str
    work: str
    about: tuple[str | None, ...]  # its assignment, round and criterion
    score: float | None


@dataclass(eq=False)
class Verdict:
    """A reading, with what speaks against it."""

    plan: Plan
    survey: Survey
    guessed: str | None = None  # a column whose role nothing but repeated ratings suggests
    doubts: list[Doubt] = field(default_factory=list)  # the gravest first

    @cached_property
    def rank(self) -> tuple[float, ...]:
        """Among readings that are doubted alike, the best names people as the work is, and as the class list does."""
        ids = [(role, each) for role in OTHER for each in self.columns(role)[:1]]
        return (
            sum(doubt.weight for doubt in self.doubts),
            -(len(self.graders & self.work) * 2 >= min(len(self.graders), len(self.work))),
            -sum(round(each.share_in(self.survey.known)) for _, each in ids),
            -sum(each.header in self.plan.sheet.respondent[:1] for _, each in ids),
            -sum(
                len(each.values)
                for role, each in ids
                if self.survey.support(role, each) and not self.plan.sheet.is_form
            ),  # an id tells namesakes apart
            -sum(self.survey.support(role, each) for role, each in ids),
            -sum(any("@" in value for value in each.values) for role, each in ids if role == "grader"),
            -len(self.columns("submission")),  # a row is more often one grader's than about one person
        )

    @property
    def is_likely(self) -> bool:
        """Whether little speaks against it, or at least a header says what is reviewed."""
        is_called = any(
            self.survey.support("submission", each) >= Support.PHRASE for each in self.columns("submission")
        )
        return self.rank[0] <= (UNLIKELY if is_called else UNSURE)

    @property
    def so_far(self) -> Reading:
        """What the user and the headers settle, whichever reading is right."""
        reading, survey = self.survey.roles.reading(), self.survey
        called = {
            role: tuple(self.plan.columns[role])
            for role in OTHER
            if any(survey.support(role, each) >= Support.SYNONYM for each in self.columns(role))
        }
        return replace(reading, columns={**called, **reading.columns})

    def columns(self, role: str) -> list[Profile]:
        return [self.survey.profiles[header] for header in self.plan.columns.get(role, [])]

    @cached_property
    def used(self) -> set[str]:
        return {header for headers in self.plan.columns.values() for header in headers}

    @cached_property
    def ratings(self) -> list[Rating]:
        """Those in the sample."""
        plan, profiles = self.plan, self.survey.profiles
        found: list[Rating] = []
        height = len(next(iter(profiles.values())).cells)
        named: dict[str, list[str | None]] = {}
        if role := FILE_LAYOUTS.get(plan.layout):
            files = zip(
                plan.sheet.members or [plan.sheet], names_of_files(plan.sheet, plan.layout, plan.people), strict=True
            )
            names = (name.lower() for sheet, name in files for _ in range(sheet.cells.height))
            named[role] = [*islice(names, height)]
        for part in plan.parts[:PARTS_SEEN] if plan.kind != "comparisons" and plan.layout != "ranked-list" else ():
            if part.columns.get("submission", ()) == plan.columns.get("grader"):
                continue
            cells = {
                role: self.cells_of(role, each) for role, each in {**plan.shared, **part.columns}.items() if each
            } | named
            cells |= {role: [text.lower()] * height for role, text in part.text.items()}
            graders = cells.get("grader") or list(map("#{}".format, range(height)))
            within = [cells[role] for role in _WITHIN if role in cells]
            abouts = zip(*within, strict=True) if within else [()] * height
            numbers = profiles[part.columns["score"][0]].numbers
            rows = enumerate(zip(graders, cells["submission"], cells["score"], abouts, strict=True))
            found += (
                Rating(at, who, work, about, numbers[at])
                for at, (who, work, score, about) in rows
                if who and work and score
            )
        return found

    def cells_of(self, role: str, headers: list[str]) -> list[str | None]:
        """A name may be spread over two columns."""
        columns = [self.survey.profiles[header].cells for header in headers]
        if role in OTHER and is_split_name(headers):
            return [" ".join(filter(None, names)) or None for names in zip(*columns, strict=True)]
        return columns[0]

    @cached_property
    def graders(self) -> set[str]:
        return {each.grader for each in self.ratings}

    @cached_property
    def work(self) -> set[str]:
        return {each.work for each in self.ratings}


def quoted(columns: list[Profile]) -> str:
    return ", ".join(f'"{each.header[:40]}"' for each in columns[:3]) + " and others" * (len(columns) > 3)
