"""Refuse ids that would split one student in two or make one of several, where the class list could not repair them."""

import polars as pl

from .errors import listed
from .resolving import PEOPLE_COLUMNS, TITLED, WORK, WORK_COLUMNS
from .spelling import DAY_AND_MONTH, LABEL, PAIR, ROUNDED, WHOLE_DATE, loosely, unpadded
from .tables import Table, Tables

_TYPED = r"[^!-~]|\.$"  # more than letter case may hide a twin of such an id
_MANGLED = {ROUNDED: "a spreadsheet has rounded this id", DAY_AND_MONTH: "a spreadsheet has made this id a date"}
_AS_TEXT = "Take the ids from the original file, and keep their column as text."
_ALIKE = unpadded(loosely("id"))


def refuse_damaged_ids(tables: Tables, people: pl.Series, submissions: pl.Series) -> None:
    """`people` and `submissions` are the distinct ids in the tables."""
    if _look_sound(pl.concat([people, submissions])):
        return
    titled = tables["authors"].rows.filter(TITLED)["submission"]
    untitled = submissions.filter(~submissions.is_in(titled.implode()))
    _refuse_mangled(tables, PEOPLE_COLUMNS, people, _AS_TEXT)
    remedy = f"{_AS_TEXT} If the work is really called that, list its `authors`."
    _refuse_mangled(tables, WORK_COLUMNS, untitled, remedy)
    _refuse_twin_people(tables, people)
    _refuse_twin_work(tables, submissions, people)
    _refuse_near_namesakes(tables, untitled, people)


def refuse_damaged_class_list(students: Table) -> None:
    _refuse_mangled({"students": students}, [("students", "student")], students.rows["student"], _AS_TEXT)


def _look_sound(ids: pl.Series) -> bool:
    """A quick test that spares most courses the search for what is wrong."""
    if ids.str.contains("|".join([*_MANGLED, WHOLE_DATE])).any():
        return False
    typed = ids.str.contains(_TYPED).any()
    if not typed and not ids.str.contains("[A-Z]|^0").any():
        return True
    folded = ids.to_frame("id").select(loosely("id")).to_series() if typed else ids.str.to_lowercase()
    return folded.str.strip_chars_start("0").hash().n_unique() == ids.hash().n_unique()


def _refuse_mangled(tables: Tables, places: list[tuple[str, str]], ids: pl.Series, remedy: str) -> None:
    """A whole date may be meant, unless other ids are of the kind that becomes one."""
    whole = {WHOLE_DATE: _MANGLED[DAY_AND_MONTH]} if ids.str.contains(PAIR).any() else {}
    for pattern, cause in (_MANGLED | whole).items():
        _refuse(tables, places, ids.filter(ids.str.contains(pattern)), f"{cause}. {remedy}")


def _refuse_twin_people(tables: Tables, people: pl.Series) -> None:
    twins = _twins(people).with_columns(enrolled=pl.col("id").is_in(tables["students"].rows["student"].implode()))
    twins = twins.filter(~pl.col("enrolled").all().over("alike"))
    if twins.height:
        # The spelling to correct is one that the class list lacks, and of those the shortest.
        suspects = twins.sort("enrolled", pl.col("id").str.len_chars(), "id").unique("alike", keep="first")["id"]
        remedy = "If they are one student, spell them alike or list that one in `students`; if not, list each there."
        _refuse(tables, PEOPLE_COLUMNS, suspects, f"{_differing(twins)}. {remedy}")


def _refuse_twin_work(tables: Tables, submissions: pl.Series, people: pl.Series) -> None:
    twins = _twins(submissions)
    if twins.is_empty():
        return
    same = ["assignment", "alike"]
    uses = pl.concat(
        tables[kind].rows.select("assignment", id="submission").join(twins, on="id").with_columns(kind=pl.lit(kind))
        for kind in WORK
    )
    enrolled = pl.col("id").is_in(tables["students"].rows["student"].implode())
    uses = uses.group_by(*same, "id").agg(
        listed=((pl.col("kind") == "authors") | enrolled).any(), reviewed=(pl.col("kind") == "reviews").any()
    )
    # A spreadsheet strips the zeros of a whole file, so numbered work that is reviewed both ways is as it was meant.
    numbered = pl.col("reviewed") & pl.col("id").str.contains(r"^\d+$") & ~pl.col("id").is_in(people.implode())
    uses = uses.filter(pl.len().over(same) > 1, ~pl.col("listed").all().over(same), ~numbered.all().over(same))
    if uses.height:
        uses = uses.sort("listed", "reviewed", pl.col("id").str.len_chars(), "id")
        suspects = uses.unique(same, keep="first").select("assignment", submission="id")
        problem = f"{_differing(uses)}. If they are the same work, spell them alike; if not, list each in `authors`."
        for table in (tables[kind] for kind in WORK):
            table.refuse(table.rows.join(suspects, on=suspects.columns, how="semi"), problem, "submission")


def _refuse_near_namesakes(tables: Tables, untitled: pl.Series, people: pl.Series) -> None:
    """Work called `s5` may be that of the grader `S5`."""
    others = untitled.filter(~untitled.is_in(people.implode()) & ~untitled.str.contains(LABEL))
    others_alike = others.to_frame("id").with_columns(alike=loosely("id"))
    near = others_alike.join(people.to_frame("id").select("id", alike=loosely("id")), on="alike")
    if near.height:
        twins = pl.concat([near.select("id", "alike"), near.select(id="id_right", alike="alike")])
        remedy = "If it is that student's work, spell them alike or list them in `students`; if not, add `authors`."
        _refuse(tables, WORK_COLUMNS, near["id"], f"{_differing(twins)}. {remedy}")


def _twins(ids: pl.Series) -> pl.DataFrame:
    return ids.to_frame("id").with_columns(alike=_ALIKE).filter(pl.col("alike").is_duplicated())


def _differing(twins: pl.DataFrame) -> str:
    groups = twins.group_by("alike").agg(pl.col("id").unique().sort().str.join(" and ")).sort("alike")["id"]
    return f"{listed(groups, len(groups), 5)} differ only in case, spacing or leading zeros"


def _refuse(tables: Tables, places: list[tuple[str, str]], ids: pl.Series, problem: str) -> None:
    for kind, column in places if len(ids) else ():
        tables[kind].refuse(tables[kind].rows.filter(pl.col(column).is_in(ids.implode())), problem, column)
