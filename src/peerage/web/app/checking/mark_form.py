"""The form for a staff mark: what it shows of one piece of work, and what is made of its answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ....course.errors import PeerageError
from ....store.marks import Mark, mark_in, own_rows
from ..exchange.forms import number
from ..state.fingerprint import fingerprint
from ..state.graded_course import Row, Submission

_WEB_ADDRESS = r"(?i)^https?://[^\s/\\]\S*$"
CHECK, OTHER = "check", "other"  # the kinds of mark, besides a plain one


class Doubt(PeerageError):
    """The mark may be a slip, and is taken if it is saved again."""

    def __init__(self, message: str, answers: str) -> None:
        super().__init__(message)
        self.answers = answers


@dataclass(frozen=True)
class MarkForm:
    work: Submission
    marker: str | None  # None until the user has been asked

    @cached_property
    def links(self) -> list[str]:
        """Where the work itself can be read."""
        work, authors = self.work.work, self.work.graded.snapshot.tables["authors"].rows
        own = authors.filter(pl.col("submission").is_in([work.submission, *work.aliases]), assignment=work.assignment)
        urls = own["url"].drop_nulls().str.replace_all(" ", "%20")
        return urls.filter(urls.str.contains(_WEB_ADDRESS)).unique(maintain_order=True).to_list()

    @cached_property
    def criteria(self) -> list[Row]:
        """The rubric, in the order of its table, if the work has just one."""
        course, work = self.work.graded.result.course, self.work.work
        criteria, tasks = course.criteria, course.tasks
        its_task = tasks.assignment == course.assignments.name.index_of(work.assignment)
        its_task &= tasks.round.eq_missing(pl.Series([work.round], dtype=pl.String)).to_numpy()
        own = np.flatnonzero(its_task[criteria.task] & ~criteria.observed)
        if len(set(criteria.form[own])) != 1:
            return []
        listed = self.work.graded.snapshot.tables["rubric"].rows["criterion"]
        rows = ({"name": criteria.name[int(at)], "low": criteria.min[at], "high": criteria.max[at]} for at in own)
        return sorted(rows, key=lambda row: listed.index_of(row["name"]) or 0)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Every staff mark that the work has."""
        return self.work.work.rows_in(self.work.graded.snapshot.tables["staff"]).drop_nulls("score")

    @cached_property
    def saved(self) -> Mark:
        return mark_in(self.rows, self.marker)

    @cached_property
    def others(self) -> list[Row]:
        """The marks that this form does not change."""
        others = self.rows.join(own_rows(self.rows, self.marker), on="row", how="anti", maintain_order="left")
        return others.to_dicts()

    @property
    def comment_stays_back(self) -> bool:
        loaded = self.work.graded.result.loaded
        return loaded.has_private_comments or loaded.config.send_staff_comments is False

    @property
    def stamp(self) -> str:
        """Differs if the staff's rows for this work do, or what a mark for it would mean."""
        rows = self.rows.select("criterion", "score", "reason", "marker", "comment").sort(pl.all())
        scale = self.work.scale["stated"] and self.work.scale["high"]
        return fingerprint(rows, self.work.work.round, scale, self.criteria)

    @cached_property
    def fields(self) -> dict[str, str]:
        """As the form is first shown."""
        saved = self.saved
        scores = {f"criterion.{at}": saved.criteria.get(each["name"]) for at, each in enumerate(self.criteria)}
        return {name: _shown(score) for name, score in {"score": saved.total, **scores}.items()} | {
            "kind": OTHER if saved.overrules else CHECK if saved.reason else "",
            "reason": (saved.overrules and saved.reason) or "",
            "comment": saved.comment or "",
            "marker": self.marker or "",
        }

    def read(self, fields: Mapping[str, str]) -> Mark:
        """The mark that these answers give, which is blank if it is to be removed."""
        marker, saved = fields.get("marker") or None, self.saved
        if "remove" in fields:
            return Mark(marker=self.marker)
        shown = {each["name"] for each in self.criteria}
        given = {
            each["name"]: score
            for at, each in enumerate(self.criteria)
            if (score := _criterion_score(fields.get(f"criterion.{at}"), each)) is not None
        }
        criteria = {name: score for name, score in saved.criteria.items() if name not in shown} | given
        comment = "\n".join(fields.get("comment", "").splitlines()) or None
        mark = Mark(number(fields.get("score"), "The mark"), criteria, self._reason(fields), marker, comment)
        if doubt := self._doubt(mark, len(given)):
            answers = fingerprint(mark.total, criteria)
            if fields.get("sure") != answers:
                raise Doubt(doubt, answers)
        # A changed mark on released work is a regrade, which leaves the earlier check to count for the class.
        regrade = self.work.work.released and not (saved.is_blank or mark.overrules or mark.scores == saved.scores)
        return replace(mark, reason="regrade") if regrade else mark

    def is_routine(self, mark: Mark) -> bool:
        """Whether it is the work's only one, and so plainly on its scale that it cannot make the course ungradable."""
        course, scale = self.work.graded.result.course, self.work.scale
        criteria, reviews = course.criteria, course.reviews
        its_task = course.tasks.assignment == course.assignments.name.index_of(self.work.work.assignment)
        own = its_task[criteria.task]
        has_versions = len(set(criteria.form[own])) > len(set(criteria.task[own]))
        if mark.is_blank or self.others or self.rows["marker"].n_unique() > 1 or has_versions:
            return False
        if scale["stated"]:
            return True
        # Marks that lie beyond the peers' can come to look like a second scale.
        peers = scale["low"] + (scale["high"] - scale["low"]) * reviews.score[its_task[course.items.task[reviews.item]]]
        return bool(mark.total is not None and len(peers) and peers.min() <= mark.total <= peers.max())

    def _reason(self, fields: Mapping[str, str]) -> str | None:
        """A newly typed reason holds, whichever kind is chosen."""
        kind, reason = fields.get("kind"), fields.get("reason")
        if kind == OTHER or (reason and reason != self.fields["reason"]):
            return reason or "penalty"
        return CHECK if kind == CHECK else None

    def _doubt(self, mark: Mark, criteria_given: int) -> str | None:
        """Refuse a mark that cannot be right, and say what is odd about one that may be."""
        low, high, stated = (self.work.scale[name] for name in ("low", "high", "stated"))
        total, changed = mark.total, mark.criteria != self.saved.criteria
        if mark.is_blank:
            raise PeerageError(f"Type a mark from {low:g} to {high:g}{', or mark the criteria' * bool(self.criteria)}.")
        if total is None:
            if changed and criteria_given < len(self.criteria):
                return "Some criteria are blank. To leave those to the peers, save again."
            return None
        if not (low <= total <= high or (stated and (total == 0 or (mark.overrules and 0 <= total < low)))):
            if stated:
                raise PeerageError(f"{total:g} is outside the scale. Type a number from {low:g} to {high:g}.")
            return f"The marks so far run from {low:g} to {high:g}. If you mean {total:g}, save it again."
        if changed and criteria_given:
            return f"The total overrules the criteria. Clear it to have them added up, or save again to give {total:g}."
        return None


def _criterion_score(typed: str | None, criterion: Row) -> float | None:
    name, low, high = criterion["name"], criterion["low"], criterion["high"]
    score = number(typed, f"The mark for {name}")
    if score is not None and not low <= score <= high:
        raise PeerageError(f"{typed} is outside the range of {name}. Type a number from {low:g} to {high:g}.")
    return score


def _shown(score: float | None) -> str:
    return "" if score is None else np.format_float_positional(score, 9, trim="-")
