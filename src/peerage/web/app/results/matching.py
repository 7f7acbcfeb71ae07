"""Match what someone types against names, ids and addresses, however either is spelled."""

import polars as pl

from ....course.identity import SUBMISSION
from ....course.roster import ids_in
from ....course.spelling import folded, unpadded
from ..state.graded_course import GradedCourse

_MOST_WORDS = 12
_SHORTEST_INSIDE = 3  # bytes that may match in the middle of a word: three Latin letters, or one Chinese character
_DOMAIN = r"@\S*"
_JOINS = r"[^\w ]|\b(\w{2,3}) "  # what is left out in typing O'Brien as obrien, or de la Cruz as delacruz
_WORD = r"[\p{L}\p{M}]+|\p{N}+"


def student_keys(graded: GradedCourse) -> pl.DataFrame:
    """For each `student`, the `keys` that find them: their name, ids, addresses and aliases."""
    ids = ids_in(graded.result.course.roster).select("student", "key")
    own = graded.everyone.select("student", key=pl.concat_str("student", "name", separator=" ", ignore_nulls=True))
    return pl.concat([own, ids]).group_by("student").agg(keys=pl.col("key").str.join(" "))


def work_keys(graded: GradedCourse) -> pl.DataFrame:
    """For each submission, its own name and the `keys` of its authors."""
    authors = graded.members.join(student_keys(graded), on="student").select(*SUBMISSION, "keys")
    own = graded.grades.select(*SUBMISSION, keys="submission")
    return pl.concat([own, authors]).group_by(SUBMISSION).agg(pl.col("keys").str.join(" "))


def matching(rows: pl.DataFrame, query: str) -> pl.DataFrame:
    """The rows whose `keys` hold every word of the query, in any order. Those that hold them whole come first."""
    keys = pl.col("keys")
    keys = folded(keys if "@" in query else keys.str.replace_all(_DOMAIN, ""))  # which the whole class shares
    whole, partly = [], []
    for spelled in (lambda text: text, _without_umlauts):
        words = pl.select(_words(spelled(folded(pl.lit(query))))).item().head(_MOST_WORDS)
        if words.is_empty():
            return rows.clear()
        spaced = pl.format(" {} ", _words(spelled(keys)).list.join(" "))
        closed = spelled(keys).str.replace_all(_JOINS, "$1")
        whole.append(pl.all_horizontal(spaced.str.contains(f" {word} ", literal=True) for word in words))
        partly.append(
            pl.all_horizontal(
                spaced.str.contains(f" {word}", literal=True)
                | (closed.str.contains(word, literal=True) & (len(word.encode()) >= _SHORTEST_INSIDE))
                for word in words
            )
        )
    return rows.filter(pl.any_horizontal(partly)).sort(~pl.any_horizontal(whole), maintain_order=True)


def _words(text: pl.Expr) -> pl.Expr:
    """Runs of letters, and numbers without their leading zeros."""
    return text.str.extract_all(_WORD).list.eval(unpadded(pl.element()))


def _without_umlauts(text: pl.Expr) -> pl.Expr:
    """So that Mueller is Müller, and Soerensen is Sørensen."""
    return text.str.replace_all("([aou])e", "$1")
