"""Doubts about who would be rating whom, and how often."""

from collections.abc import Iterator

from ...layouts import NAMED, OTHER
from ..derived import MOST_CRITERIA
from ..profiles import Content
from ..survey import Support
from .verdict import ABSURD, MOST, PARTS_SEEN, UNLIKELY, Doubt, Verdict, quoted

_TELLING_PEOPLE = 6
_REPEATED = 0.3  # the share of scores that may be given again before the columns are doubted


def who_rates_whom(verdict: Verdict) -> Iterator[Doubt]:
    """Nobody rates only themselves, and few rate the same thing twice."""
    ratings, survey, plan = verdict.ratings, verdict.survey, verdict.plan
    if not ratings:
        if plan.layout not in ("pairs", "ranked-list", "long") and not survey.chosen.get("score"):
            yield Doubt(ABSURD, "it finds no score")
        return
    if sum(each.grader == each.work for each in ratings) > MOST * len(ratings) > 2:
        yield Doubt(ABSURD, "everyone would be rating only themselves")
    is_stated = any(survey.support(role, each) >= Support.PHRASE for role in OTHER for each in verdict.columns(role))
    pairs = {(each.grader, each.work) for each in ratings}
    is_one_to_one = len(pairs) == len(verdict.graders) == len(verdict.work) >= _TELLING_PEOPLE
    if is_one_to_one and not is_stated and not verdict.graders & verdict.work:
        yield Doubt(ABSURD, "each row seems to be about one person alone")
    if plan.layout in NAMED and not survey.choices.layout and len(plan.parts) <= PARTS_SEEN:
        criteria = len({part.text.get("criterion") for part in plan.parts})
        if len(ratings) < criteria * len({(each.row, each.grader, each.work) for each in ratings}) / 2:
            yield Doubt(UNLIKELY, "most criteria of each review would be blank")
    repeated = len(ratings) - len({(each.grader, each.work, each.about) for each in ratings})
    if repeated > max(_REPEATED * len(ratings), 1):
        is_sure = all(survey.support(role, each) >= Support.SYNONYM for role in OTHER for each in verdict.columns(role))
        if not is_sure or plan.layout not in ("long", "criteria") or telling_apart(verdict):
            yield Doubt(UNLIKELY * repeated / len(ratings), "many would be rating the same work several times")


def telling_apart(verdict: Verdict) -> list[str]:
    """The spare columns that set the repeated ratings apart, as a criterion's or an assignment's name would."""
    ratings, spare = verdict.ratings, verdict.used - {*verdict.plan.columns.get("private", ())}
    columns = [
        each
        for each in verdict.survey.open
        if each.header not in spare and not each.is_remark and each.content != Content.DATES
    ]
    given = [(each.grader, each.work, each.about) for each in ratings]
    if len(set(given)) >= (1 - _REPEATED) * len(ratings):
        return []
    return [
        column.header
        for column in columns[:MOST_CRITERIA]
        if 2 * len(column.values) <= column.values.total()
        and len({*zip(given, (column.cells[each.row] for each in ratings), strict=True)}) >= MOST * len(ratings)
    ]


def self_ratings(verdict: Verdict) -> Iterator[Doubt]:
    """Where graders are named in one way and the work in another, a rating of oneself would count unseen."""
    graders, survey = verdict.columns("grader"), verdict.survey
    if (
        len(graders) != 1
        or not verdict.ratings
        or verdict.graders & verdict.work
        or verdict.graders | verdict.work <= survey.known
    ):
        return
    for column in survey.profiles.values():
        is_who = (
            column.content == Content.NAMES and survey.support("grader", column) and column.header not in verdict.used
        )
        if (
            is_who
            and column.follows(graders[0])
            and graders[0].follows(column)
            and any(column.cells[each.row] == each.work for each in verdict.ratings)
        ):
            yield Doubt(UNLIKELY, f"the work is named as in {quoted([column])}, so ratings of oneself would count")
    for work in verdict.columns("submission")[:1]:
        for column in survey.profiles.values():
            is_whose = (
                column.content == Content.NAMES
                and column.header not in verdict.used
                and survey.support("submission", column) > Support.HINT
            )
            if (
                is_whose
                and column.follows(work)
                and work.follows(column)
                and any(column.cells[each.row] == each.grader for each in verdict.ratings)
            ):
                yield Doubt(
                    UNLIKELY, f"the graders are named as in {quoted([column])}, so ratings of oneself would count"
                )
