"""Release grades, update those that were released, or withdraw them."""

from dataclasses import replace

import polars as pl

from ..course.errors import PeerageError
from ..course.identity import STUDENT, SUBMISSION, among
from .book import Gradebook, Release
from .changes import PARTS, WORTH, Choice, in_order, matters, with_decisions

_ROW = [*STUDENT, "submission"]


def release_grades(book: Gradebook, rows: pl.DataFrame, dry_run: bool) -> Release:
    done = book.summary(rows, recorded=not dry_run)
    _record(book, rows, dry_run)
    return done


def update_grades(book: Gradebook, choice: Choice, dry_run: bool) -> Release:
    """Change the chosen grades that differ enough today, or that staff changed. Nothing else is recorded."""
    book, changed = _updated(book, choice)
    rows = _only(book.enrolled, changed)
    done = replace(book.summary(book.enrolled, not dry_run), students=rows, new=0, changes=in_order(changed))
    _record(book, rows, dry_run)
    return done


def _record(book: Gradebook, rows: pl.DataFrame, dry_run: bool) -> None:
    if not dry_run:
        with book.recording(rows):
            pass


def _pending(book: Gradebook, choice: Choice) -> pl.DataFrame:
    return choice.among(book.beside_today(book.enrolled)).filter(matters(book.tolerance))


def _updated(book: Gradebook, choice: Choice) -> tuple[Gradebook, pl.DataFrame]:
    """The book in which the chosen grades give way to today's, and the grades that then differ from those given."""
    book = replace(book, accepted=_pending(book, choice))
    return book, choice.among(book.beside_given(book.enrolled)).filter("differs")


def differences(book: Gradebook, only: str | None) -> pl.DataFrame:
    """All that an update would change where today's data differ, with `whose` decision each row is."""
    pending = with_decisions(_pending(book, Choice(only=only)))
    return with_decisions(in_order(_updated(book, Choice(decisions=pending))[1]))


def _only(rows: pl.DataFrame, grades: pl.DataFrame) -> pl.DataFrame:
    """The rows that have one of these grades, without their other part."""
    parts = grades.group_by(_ROW).agg(parts="part")
    rows = rows.join(parts, on=_ROW, nulls_equal=True, maintain_order="left")
    return rows.with_columns(pl.when(pl.col("parts").list.contains(part)).then(part) for part in PARTS).drop("parts")


def withdraw_grades(book: Gradebook, choice: Choice, dry_run: bool) -> Release:
    """Take the chosen grades off the record, as if they had never been released. The history keeps them."""
    absent = book.given.filter(pl.col("assignment").is_in(book.assignments)).join(book.chosen, on=STUDENT, how="anti")
    rows = pl.concat([book.chosen, absent.select(STUDENT)], how="diagonal")
    gone = choice.among(book.beside_given(rows)).drop_nulls("was")
    if gone.is_empty():
        raise PeerageError("None of those grades has been released, so there is nothing to withdraw.")
    nothing = pl.lit(None, pl.Float64)
    gone = gone.with_columns(now=nothing, change=nothing, percent=nothing, why=pl.lit("withdrawn"))
    given = book.given
    for part in choice.parts:
        stays = ~among(gone.filter(part=part), STUDENT)
        given = given.with_columns(pl.when(stays).then(pl.col(part, WORTH[part])), waived=pl.col("waived") & stays)
    work = book.released.join(gone.filter(part="grade"), on=SUBMISSION, how="anti")
    if not dry_run:
        with book.replacing_record(work, given, gone):
            pass
    return replace(book.summary(book.chosen.clear(), not dry_run, choice.parts), changes=in_order(gone))
