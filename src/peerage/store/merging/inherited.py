"""Give a new assignment the scales of the last one that came from the same form."""

import polars as pl

from ...course.kinds import kinds_of
from ...course.remedies import Option
from ...course.tables import OUT_OF, Remarks, Table, Tables
from .responses import reworded, standing
from .rows import REVIEW, stacked
from .tables import rubric_by_assignment

_ENDS = ["min", "max", "staff_min", "staff_max"]


def with_inherited_scales(old: Tables, new: Tables, model: str, remarks: Remarks) -> dict[str, Table]:
    """The export with the scales and rubric of the assignment `model`, if it has none and its scores fit them."""
    reviews, names = new["reviews"].rows, new["assignments"].rows["assignment"]
    earlier = old["reviews"].rows.filter(assignment=model)
    wording = {was: now for now, was in reworded(earlier, reviews).items()}
    stated = stacked(*(each[kind].rows for each in (old, new) for kind in ("assignments", "rubric")))
    if (
        len(names) > 1
        or earlier.is_empty()
        or names[0] in old["reviews"].rows["assignment"]
        or stated.filter(assignment=names[0])["max"].count()
        or new["rubric"].rows.height
        or _kind_of(new, names[0]) != _kind_of(old, model)
        or set(earlier["criterion"].unique().replace(wording)) != set(reviews["criterion"].unique())
    ):
        return dict(new)
    scale = old["assignments"].rows.filter(assignment=model).select(_ENDS).row(0, named=True)
    rubric = rubric_by_assignment(old).filter(assignment=model)
    if not (top := rubric["max"].sum() or scale["max"]):
        return dict(new)
    totals = standing(reviews).drop_nulls("score").group_by(REVIEW).agg(pl.sum("score"))
    fits = (pl.median("score") <= top) & (pl.max("score") > top / 2)
    if OUT_OF not in reviews.columns and not totals.select(fits).item():
        remarks.say(f"These scores do not look like those of {model}, so give their range with {Option('scale')}.")
        return dict(new)
    remarks.say(f"{names[0]} takes the {'rubric' if rubric.height else f'scale, up to {top:g},'} of {model}.")
    own = old["rubric"].rows.filter(pl.col("round").is_null(), assignment=model)
    own = own.with_columns(pl.col("criterion").replace(wording), assignment=pl.lit(names[0]))
    ends = (pl.coalesce(end, pl.lit(at, pl.Float64)) for end, at in scale.items())
    return {
        **new,
        "assignments": new["assignments"].holding(new["assignments"].rows.with_columns(ends)),
        "rubric": new["rubric"].holding(own.select(new["rubric"].rows.columns)),
    }


def _kind_of(tables: Tables, assignment: str) -> str:
    return kinds_of(tables["assignments"].rows.filter(assignment=assignment)["kind"], Remarks())[0]
