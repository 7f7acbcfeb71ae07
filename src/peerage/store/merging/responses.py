"""Find an assignment's responses again in an export, also where a name was corrected or a question reworded."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

import polars as pl

from ...course.scores import superseded
from ...course.spelling import title_key
from .rows import GONE, REVIEW, among

_PAIR = REVIEW[1:]
_LIKE = 2 / 3  # the agreement beyond chance, as in Cohen's kappa, that marks the same responses
_TELLING = 2  # reviews that must recur beyond chance for the scores alone to identify an assignment
_EDITED = 0.02  # the share of reviews that may differ then, since teammates rate each other alike every week
_ALIKE = 0.6  # difflib's usual ratio for two spellings of a name
_MOST_ALIKE = 50  # new responses that differ only in a name. More are other people, and pairing them all is quadratic


def standing(reviews: pl.DataFrame) -> pl.DataFrame:
    """Without the responses that later ones replace."""
    repeats = reviews["time"].count() and reviews.select(*REVIEW, "criterion").hash_rows().n_unique() < reviews.height
    return reviews.filter(~superseded(reviews, REVIEW)) if repeats else reviews


def responses(reviews: pl.DataFrame) -> pl.DataFrame:
    """Each review that was done: one number for its `scores`, and the `moment` at which it was sent, if known."""
    marks = standing(reviews).drop_nulls("score").unique([*_PAIR, "criterion", "score"])
    rows = marks.group_by(_PAIR).agg(scores=(pl.col("score").hash() // 2**24).sum(), moment=pl.max("time"))
    moment = pl.col("moment")
    return rows.with_columns(moment=pl.when(moment != moment.dt.truncate("1d")).then(moment))  # a bare date is none


def reworded(earlier: pl.DataFrame, later: pl.DataFrame) -> dict[str, str]:
    """Each new criterion that stands where an earlier one stood, with that one's name."""
    before, after = (rows["criterion"].drop_nulls().unique(maintain_order=True).to_list() for rows in (earlier, later))
    return {new: old for new, old in in_place_of(before, after).items() if new not in before and old not in after}


def in_place_of(before: list[str], after: list[str]) -> dict[str, str]:
    """Each text of the second list that replaces one of the first, one for one."""
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return {
        new: old
        for step, start, end, new_start, new_end in steps
        if step == "replace" and end - start == new_end - new_start
        for old, new in zip(before[start:end], after[new_start:new_end], strict=True)
    }


def corrections(before: pl.DataFrame, after: pl.DataFrame, side: str) -> pl.DataFrame:
    """The earlier `responses` that are `now` under another grader or submission, whichever `side` is.

    The scores are the same, and so is the moment, or else the name is a misspelling that has gone altogether.
    """
    rest, is_timed = [name for name in (*_PAIR, "scores", "moment") if name != side], pl.col("moment").is_not_null()
    lost = before.filter(is_timed | ~pl.col(side).is_in(after[side].implode()))
    lost = lost.filter(~among(lost, after, _PAIR)).with_columns(had=pl.len().over(side))
    found = after.filter(among(after, lost, rest))
    if found.is_empty():
        return found.select(*_PAIR, now=side)
    found = found.filter(~among(found, before, _PAIR)).filter(pl.len().over(rest) <= _MOST_ALIKE)
    moves = lost.join(found.rename({side: "now"}), on=rest, nulls_equal=True)
    # Most of a misspelt name's responses recur under the right one, where chance would match a few.
    names = moves.filter(is_timed | (2 * pl.len().over(side, "now") >= pl.col("had"))).select(side, "now").unique()
    alike = names.filter(pl.Series([_misspelt(*pair) for pair in names.iter_rows()], dtype=pl.Boolean))
    moves = moves.with_columns(alike=among(moves, alike, [side, "now"]))
    # One response may rate several pieces of work, all at one moment.
    moves = moves.filter(pl.col("alike") | (is_timed & pl.struct(rest).is_unique()))
    return moves.filter(pl.struct(_PAIR).is_unique(), pl.struct(*rest, "now").is_unique()).select(*_PAIR, "now")


def numbered_apart(one: str, other: str) -> bool:
    """Whether two names are told apart by a number or a single letter, as Team A and Team B are."""
    labels = [re.findall(r"\d+|(?<= )\w$", name.casefold()) for name in (one, other)]
    return all(labels) and labels[0] != labels[1]


def _misspelt(one: str, other: str) -> bool:
    return not numbered_apart(one, other) and SequenceMatcher(None, title_key(one), title_key(other)).ratio() >= _ALIKE


def _asked_alike(earlier: pl.DataFrame, later: pl.DataFrame) -> bool:
    """Whether the later reviews have no more criteria, and scores of about the same size."""
    (low, high), (least, most) = (
        rows.select(low=pl.min("score"), high=pl.max("score")).fill_null(0).row(0) for rows in (earlier, later)
    )
    return later["criterion"].n_unique() <= earlier["criterion"].n_unique() and 2 * most >= low and least <= 2 * high


@dataclass(frozen=True)
class Overlap:
    """How an export's reviews compare with those of one assignment."""

    copy: bool  # most of the assignment's reviews recur
    certain: bool  # and more of them than chance could explain
    proven: bool  # and at the same moments
    partly: bool  # some of the same responses are in both
    late: bool  # it could be a file of that assignment's late reviews
    conflicts: int  # reviews that both have, with different scores
    afterwards: bool  # all its responses were sent after all of the assignment's

    @classmethod
    def of(cls, earlier: pl.DataFrame, later: pl.DataFrame, after: pl.DataFrame | None = None) -> "Overlap":
        """`after` holds the `responses` of the `later` reviews, if they are known already."""
        before = responses(earlier.filter(pl.col("excluded").ne_missing(GONE)))
        after = responses(later) if after is None else after
        moved = corrections(before, after, "submission")
        before = before.join(moved, on=_PAIR, how="left", nulls_equal=True)
        before = before.with_columns(submission=pl.coalesce("now", "submission"))
        both = before.join(after, on=_PAIR, nulls_equal=True)
        same = both.filter(pl.col("scores") == pl.col("scores_right"))
        counts = before["scores"].value_counts().join(after["scores"].value_counts(), on="scores")
        chance = (counts["count"].cast(float).dot(counts["count_right"]) or 0) / max(before.height * after.height, 1)

        def beyond_chance(of: int, least: float) -> bool:
            surplus = same.height - chance * of
            return surplus > least and surplus >= _LIKE * (1 - chance) * of

        timed = bool(before["moment"].count() and after["moment"].count())
        sent = before.drop_nulls("moment").join(
            later, left_on=["grader", "moment"], right_on=["grader", "time"], how="semi"
        )
        itemised = later["criterion"].count() and not earlier["criterion"].count()  # totals that now come by criterion
        recurring = both if itemised else same
        proven = 2 * recurring.filter(pl.col("moment") == pl.col("moment_right")).height >= before.height > 0
        conflicts = both.height - same.height
        by_scores = beyond_chance(before.height, _TELLING) and conflicts <= max(1, _EDITED * both.height)

        def known(column: str) -> float:
            return after.select(pl.col(column).is_in(before[column].implode()).mean()).item() or 0

        few = 2 * after.height < before.height and max(known("submission"), known("grader")) > 0
        times = pl.DataFrame({"last": [earlier["time"].max()], "first": [later["time"].min()]}).cast(pl.Datetime)
        afterwards = bool((times["first"] > times["last"]).item())
        return cls(
            copy=proven or same.height == before.height or beyond_chance(before.height, 0),
            certain=proven or (by_scores and not timed and not afterwards),
            proven=proven,
            partly=bool(sent.height) or beyond_chance(both.height, _TELLING) or same.height == after.height,
            late=_asked_alike(earlier, later) and (few or known("grader") < 1 / 2 < known("submission")),
            conflicts=conflicts,
            afterwards=afterwards,
        )
