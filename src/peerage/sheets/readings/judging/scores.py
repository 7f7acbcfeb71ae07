"""Doubts about whether the scores are scores."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...choices import FILE_LAYOUTS
from ...header_names import unrepeated
from ...layouts import OTHER
from ...vocabulary import key
from ...words import RATING_WORDS
from ..derived import is_total
from ..profiles import Content
from ..score_columns import are_answered_together, is_a_detail, is_on_a_scale, out_of_scale
from .verdict import ABSURD, MOST, PARTS_SEEN, UNLIKELY, UNSURE, Doubt, Verdict, quoted

_FEW = 3  # one column among more than so many is the odd one out
_TELLING_PLACES = 6  # fewer may be 1, 2, 3 by chance
_ONE_IS_WORST = r"(?i)\b1\W+((is|being|for) )?(the )?(worst|low|least|poor)|worst to best"


def scores_of_one_review(verdict: Verdict) -> Iterator[Doubt]:
    """Whether the scores look like scores, and like those of one review."""
    survey, plan = verdict.survey, verdict.plan
    marks = [survey.profiles[each] for each in plan.marks[:PARTS_SEEN]] if plan.layout != "ranked-list" else []
    if serial := [each for each in marks if each.is_serial and not each.means("score")]:
        yield Doubt(UNLIKELY, f"{quoted(serial)} looks like an id or a counter")
    if sides := [
        each
        for each in marks
        if each.means("loser")
        or (each.means("winner", "side") and each.share_in(verdict.work) > 1 / 2 and each.means("numbering"))
    ]:
        yield Doubt(UNLIKELY, f"{quoted(sides)} seems to name work")
    is_one_review = plan.layout in ("long", "criteria", *FILE_LAYOUTS)
    if is_one_review and (again := [each for each in marks if unrepeated(each.header) != each.header]):
        yield Doubt(UNLIKELY, f"{quoted(again)} may be about someone else")
    if selves := [each for each in verdict.columns("self") if not each.means("may be oneself")]:
        yield from [Doubt(UNSURE, f"nothing says that {quoted(selves)} is about the grader")] * (
            "self" not in survey.chosen
        )
    if survey.chosen.get("score") or survey.chosen.get("rank"):
        return
    if len(verdict.ratings) >= _TELLING_PLACES and all(each.score == 0 for each in verdict.ratings):
        yield Doubt(UNSURE if all(each.means("score") for each in marks) else ABSURD, "every score would be 0")
    if worded := [each for each in marks if each.values and each.content != Content.SCORES and not each.means("score")]:
        lone = [each for each in worded if not is_on_a_scale(survey, each)] if is_one_review else []
        is_other_text = any(
            not each.has_levels or each.content == Content.PROSE or len(each.values) < 2 for each in lone
        )
        are_work = any(each.share_in(verdict.work) > 1 / 2 for each in worded)
        weight = ABSURD if is_other_text or are_work or len(lone) > 2 else UNLIKELY * len(lone) / 2 or UNSURE / 2
        yield Doubt(weight, f"{quoted(lone or worded)} may hold no ratings")
    in_words = [each for each in marks if each.values and not each.has_numbers and not each.values.keys() <= each.words]
    if in_words and any(each.has_numbers for each in marks):
        is_a_scale = all(each.values.keys() <= RATING_WORDS for each in in_words)
        is_odd = len(marks) > _FEW * len(in_words)
        yield Doubt(
            UNSURE * (1 + is_odd) if is_a_scale else UNLIKELY,
            f"{quoted(in_words)} is in words, and the rest in numbers",
        )
    if not is_one_review or len(marks) < 2:
        is_named = not marks or marks[0].means("score", "rank", "summary") or plan.layout != "long"
        yield from [Doubt(UNSURE, f"{quoted(marks)} never changes for one person")] * (
            not is_named and any(is_a_detail(marks[0], each) for role in OTHER for each in verdict.columns(role))
        )
        return
    ids = [each for role in OTHER for each in verdict.columns(role)]
    if wide := out_of_scale(marks):
        yield Doubt(UNLIKELY, f"{quoted(wide)} is on another scale than the rest")
    if totals := [each for each in marks if each in survey.derived]:
        yield Doubt(ABSURD, f"{quoted(totals)} is worked out from the others")
    for suspects, problem in (
        ([each for each in marks if is_total(each, marks)], "is the total or the mean of the others"),
        (
            [each for each in marks if each.means("score") and survey.choices.layout != "criteria"],
            "may be the score itself",
        ),
        ([each for each in marks if each.means("oneself")], "may be about the grader"),
        ([each for each in marks if each.means("may be bookkeeping")], "may be no criterion"),
        ([each for each in marks if any(is_a_detail(each, one) for one in ids)], "never changes for one person"),
        ([each for each in marks if not are_answered_together(each, marks[0])], "is never answered with the others"),
    ):
        yield from [Doubt(UNSURE * 1.5, f"{quoted(suspects)} {problem}")] * bool(suspects)


def ranks_or_scores(verdict: Verdict) -> Iterator[Doubt]:
    """Places give each of a grader's pieces of work another number, counted from 1."""
    plan, survey = verdict.plan, verdict.survey
    if survey.choices.kind or survey.chosen.get("rank") or plan.layout in ("pairs", "ranked-list"):
        return
    given: dict[tuple[object, ...], list[float | None]] = defaultdict(list)
    for each in verdict.ratings:
        given[each.grader, each.about].append(each.score)
    lists = [scores for scores in given.values() if len(scores) > 1]
    places = [each for each in lists if len({*each}) == len(each) and {*each} <= {*range(1, len(each) + 2)}]
    are_places = len(places) >= MOST * len(lists) and sum(map(len, places)) >= _TELLING_PLACES
    marks = [survey.profiles[each] for each in plan.marks[:PARTS_SEEN]]
    are_called_so = any(
        each.means("rank", "place") or any(re.fullmatch(r"\d+(st|nd|rd|th).*", value) for value in each.values)
        for each in marks
    )
    are_called_so &= not any(re.search(_ONE_IS_WORST, each.header) for each in marks)
    if plan.kind == "ranks" and not (are_places and are_called_so):
        yield Doubt(
            UNSURE if are_places or are_called_so else 2 * ABSURD, "the numbers may be scores, where higher is better"
        )
    elif plan.kind == "scores" and (
        are_called_so or (are_places and not all(key(each.header) == "score" for each in marks))
    ):
        yield Doubt(UNLIKELY if are_places and are_called_so else UNSURE, "the numbers may be places, where 1 is best")
