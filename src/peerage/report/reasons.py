"""How a grade came about, in words and steps for its student. A `Row` is one of those that `facts` gives."""

from typing import Any

import polars as pl

from ..course.errors import counted
from ..grading.causes import in_words
from ..grading.rounding import fixed
from .pages import plain

Row = dict[str, Any]
_NO_GRADE = {
    "held": "Your grade is not ready yet, because it waits for more reviews or for staff to look at it.",
    "several": "Several submissions are recorded as yours, so staff must say which grade counts.",
    "absent": "No submission is recorded as yours, so tell the staff if you handed one in.",
    "excused": "You are excused from this assignment.",
    "none": "Your work has no grade yet, because no review of it has a score that counts.",
}
_WITHHELD = "Too few people could have reviewed your work for their scores and comments to be shown anonymously."
_RATINGS_WITHHELD = "Too few teammates rated you for any comments of theirs to be shown anonymously."
_PEERS_MARKS = "Your reviewers' marks are shown for you to learn from, and had no part in the grade."
_SHOWS_MEAN = (pl.col("reviews").fill_null(0) > 0) & ~pl.any_horizontal(
    "ranked", "scores_withheld", "unexplained", pl.col("staff_share").eq_missing(1)
)
_HAS_STAFF_MARKS = pl.col("staff_share").is_not_null() | pl.col("mixed").fill_null(False)


def facts(rows: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    """All that the words depend on, for each row of a `Disclosure`. Grades are no part of it, so many are alike."""
    return rows.select(
        *("source", "held", "unexplained", "ranked", "withheld", "scores_withheld", "amendments"),
        *("reviews", "staff_share", "mixed", "moderated", "earlier_round", "factor", "contribution_weight", "adjusts"),
        # The causes move only the peers' part of a grade, so beside staff marks they may point the wrong way.
        causes=pl.when(_SHOWS_MEAN & ~_HAS_STAFF_MARKS).then("causes"),
        graded=pl.col("grade").is_not_null(),
        handed_in=pl.col("submission").is_not_null(),
        by_others=pl.col("scores").str.count_matches(" ", literal=True).add(1).fill_null(0),
        by_factor=pl.col("adjusted_grade").ne_missing(pl.col("work_grade")),
        amended=pl.col("grade").ne_missing(pl.col("adjusted_grade")),
        peers_marks=pl.col("marks_of").is_in(marks.filter(~pl.col("by_staff"))["work"].implode()),
    )


def how_reached(row: Row) -> str:
    """One sentence."""
    source = row["source"]
    if row["held"]:
        return _NO_GRADE["held"]
    if source == "factor":
        return _on_factor(row)[0]
    if not row["graded"]:
        return _NO_GRADE["absent" if source == "none" and not row["handed_in"] else source]
    if source == "override":
        return "Staff set this grade for you individually."
    changes = in_words(row["causes"])
    if len({change.split()[0] for change in changes}) == 1:  # both raised it, or both lowered it
        changes = [" and ".join([changes[0], *(change.partition(" ")[2] for change in changes[1:])])]
    changes += ["adjusted by your contribution factor"] * row["by_factor"] + ["amended by staff"] * row["amended"]
    *first, last = [f"Your grade comes from {_origin(row)}", *(f"was {change}" for change in changes)]
    return ", ".join([*first, f"and {last}." if first else f"{last}."])


def remarks_on(row: Row) -> list[str]:
    said = []
    if not row["held"]:
        if row["factor"] is not None and row["source"] != "factor":
            said += _on_factor(row)
        if row["amendments"]:
            said.append(f"Amended by staff: {row['amendments']}.")
    if row["withheld"]:
        said.append(_RATINGS_WITHHELD if row["source"] == "factor" else _WITHHELD)
    if row["staff_share"] == 1 and row["peers_marks"]:
        said.append(_PEERS_MARKS)
    return said


def steps_to(rows: pl.DataFrame) -> pl.DataFrame:
    """`what` each step is and its `points`, in the order of the `row` of a `Disclosure` whose grade they add up to.

    An override has none, since they would give away the grade of the rest of the team.
    """
    mean, work, adjusted, grade = map(pl.col, ("peer_mean", "work_grade", "adjusted_grade", "grade"))
    counts = {count: f"The plain mean of {counted(count, 'review')}" for count in rows["reviews"].drop_nulls().unique()}
    of_reviews = pl.col("reviews").replace_strict(counts, default=None, return_dtype=pl.String)
    of_reviews += pl.when("same_scale").then(pl.lit("")).otherwise(pl.lit(", put on the staff's scale"))
    with_staff = pl.when(_HAS_STAFF_MARKS).then(pl.lit("The staff's marks and all adjustments together"))
    steps = [  # when each is taken, what it is and its points
        (_SHOWS_MEAN, of_reviews, mean),
        (~_SHOWS_MEAN & ((adjusted != work) | (grade != adjusted)), pl.lit("The grade for the work"), work),
        (_SHOWS_MEAN & (work != mean), with_staff.otherwise(pl.lit("All adjustments together")), work - mean),
        (adjusted != work, pl.lit("Your contribution factor"), adjusted - work),
        (grade != adjusted, pl.lit("Amendments"), grade - adjusted),
    ]
    graded = (
        rows.lazy().with_row_index("row").drop_nulls(["grade", "work_grade"]).filter(pl.col("source") != "override")
    )
    each = (graded.filter(taken).select("row", what=what, points=points.round(2)) for taken, what, points in steps)
    return pl.concat(each).sort("row", maintain_order=True).collect()


def _on_factor(row: Row) -> list[str]:
    """One sentence, or none. No mean is given, since a student could work out single ratings from it."""
    if row["adjusts"]:
        return [f"These ratings have no grade of their own. They are for adjusting grades in {row['adjusts']}."]
    if row["factor"] is None:
        return ["You have no contribution factor."] * (row["source"] == "factor")
    factor = fixed(row["factor"])
    said = f"Your contribution factor, from your teammates' ratings, is {factor}, where 1 is an equal share"
    if (weight := row["contribution_weight"]) is None:
        return [f"{said}."]
    return [f"{said}, and {plain(100 * weight)}% of your team's grade is multiplied by it, up to full marks."]


def _origin(row: Row) -> str:
    if row["unexplained"] and row["source"] != "staff":
        return "the marks that your work had when it was released"
    share = row["staff_share"]
    if row["ranked"]:
        peers = "your work's place in the order that your classmates' comparisons give"
    elif row["scores_withheld"]:
        peers = "your classmates' reviews"
    else:
        peers = _reviews(row["reviews"], row["by_others"])
    if share is None:
        origin = peers + " and the staff's own marks on some criteria" * row["mixed"]
    else:
        origin = "the staff's own mark" + " at the average marker's level" * row["moderated"]
        if share < 1:
            origin += f", which counts for {plain(100 * share)}%, and {peers}"
    if row["earlier_round"]:
        origin += f" in round “{row['earlier_round']}”, since your work has no score in a later round"
    return origin


def _reviews(count: int, by_others: int) -> str:
    others = "one classmate's review" if by_others == 1 else f"{by_others:,} classmates' reviews"
    return " and ".join([others] * (by_others > 0) + [counted(count - by_others, "self-rating")] * (count > by_others))
