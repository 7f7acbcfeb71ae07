"""Every hidden grade, and the bias among the weakest, middling and best work."""

import polars as pl

from .fits import Fits
from .split_table import Splits, split_column
from .splits import AnswerKey

BANDS = ("bottom", "middle", "top")


def tabulate_predictions(key: AnswerKey, splits: Splits, fits: Fits) -> pl.DataFrame:
    """A row for each method, split and hidden piece of work. Grades and `span` are on the staff's scale."""
    band = _bands(key)
    hidden = pl.concat(
        key.course.names_of(split.hidden).select(
            split_column(name),
            pl.all(),
            staff=split.staff_points,
            span=split.span.astype(float),
            band=band[split.hidden],
        )
        for name, split in splits.items()
    )
    predictions = pl.concat(
        hidden.hstack(
            pl.concat(pl.DataFrame({"grade": each.grade, "low": each.low, "high": each.high}) for each in scores)
        ).with_columns(pl.col("low", "high").fill_nan(None), method=pl.lit(name))
        for name, scores in fits.scores.items()
    )
    return predictions.select(
        "method", "split", "assignment", "submission", "grade", "staff", "low", "high", "span", "band"
    )


def bias_by_band(predictions: pl.DataFrame) -> pl.DataFrame:
    """Each method's mean signed error as a fraction of the scale, over all its predictions and in each band."""
    error = (pl.col("grade") - pl.col("staff")) / pl.col("span")
    in_bands = {f"bias_{band}": error.filter(pl.col("band") == band).mean() for band in BANDS}
    return predictions.group_by("method").agg(bias=error.mean(), **in_bands)


def _bands(key: AnswerKey) -> pl.Series:
    """Per item, which third of its assignment's answers it is in. Equal answers go where the middle one does.

    Thirds of the scale would leave most classes in one band.
    """
    answers = pl.DataFrame({"assignment": key.course.items.assignment, "staff": key.answers, "known": key.scorable})
    place = ((pl.col("staff").rank() - 0.5) / pl.len()).over("assignment", "known")
    third = (place * len(BANDS)).floor().cast(pl.Int64)
    return pl.Series(BANDS).gather(answers.select(third).to_series())
