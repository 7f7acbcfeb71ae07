"""Dates and times as spreadsheets and forms spell them."""

import polars as pl

from ..course.remedies import Option
from ..course.tables import Table
from .choices import Choices

_ISO = ("%+", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d")
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?<date>.+?)"
    r"(?:(?:,? |t| at )(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?:(?<half>[ap])\.? ?m\.?)?"
    r" ?[a-z]{0,5} ?(?:(?<sign>[+-])(?<zone_hour>\d\d?):?(?<zone_minute>\d\d)?)?)?$"
)
_ORDERS = ("%d %m", "%m %d")
_EXCEL_1970, _DAY = 25569, 86_400  # in days, and in seconds
_YEARS = (1900, 2200)
_EXCEL_DAYS, _UNIX_SECONDS = (30_000, 80_000), (1e9, 4e9)  # the numbers that are taken for times
_NO_TIME = Option("columns", "time=")
_EITHER_ORDER = f"{Option('dates', 'day-first')} or {Option('dates', 'month-first')}"


def parse_times(table: Table, choices: Choices) -> pl.Series:
    """The `time` column, in UTC where it states an offset."""
    cells = table.rows["time"]
    distinct = cells.drop_nulls().unique()
    times, iso = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(distinct)), distinct.str.replace(" ", "T")
    for spelling in _ISO:
        if times.has_nulls():
            parsed = iso.str.to_datetime(spelling, time_zone="UTC", time_unit="us", strict=False)
            times = times.fill_null(parsed.dt.replace_time_zone(None).set(~iso.str.contains(r"^\d{4}-"), None))
    if times.has_nulls():
        times = _in_likely_order(table, distinct, times, choices)
    problem = f"`time` is not understood. Write it as 2026-03-31 14:05, or leave the column out with {_NO_TIME}."
    table.refuse(table.rows.filter(cells.is_in(distinct.filter(times.is_null()).implode())), problem, "time")
    return cells.replace_strict(distinct, times, default=None, return_dtype=pl.Datetime("us"))


def are_dates(cells: pl.Series) -> pl.Series:
    """Whether each cell is a date, with the day or the month first."""
    day_first, month_first = (_spelled(_parts(cells), order) for order in _ORDERS)
    return day_first.is_not_null() | month_first.is_not_null()


def _parts(texts: pl.Series) -> pl.DataFrame:
    return texts.str.to_lowercase().str.replace_all(r"\s+", " ").str.extract_groups(_PARTS).struct.unnest()


def _in_likely_order(table: Table, texts: pl.Series, known: pl.Series, choices: Choices) -> pl.Series:
    """Day or month first, whichever fits. Where both do, it matters only if they order the rows differently."""
    parts = _parts(texts)
    day_first, month_first = (known.fill_null(_spelled(parts, order)) for order in _ORDERS)
    if choices.dates:
        return day_first if choices.dates == "day-first" else month_first
    if day_first.null_count() != month_first.null_count() or day_first.has_nulls():
        return min(day_first, month_first, key=pl.Series.null_count)
    if texts.str.contains(r"^\d+\.\d+\.").any():  # nobody writes month.day.year
        return day_first
    if not day_first.rank("dense").equals(month_first.rank("dense")):
        unclear = pl.col("time").is_in(texts.filter(day_first != month_first).implode())
        problem = f"the day or the month may come first. Say which with {_EITHER_ORDER}."
        table.refuse(table.rows.filter(unclear), problem, "time")
    return month_first


def _spelled(parts: pl.DataFrame, order: str) -> pl.Series:
    words = pl.col("date").str.replace_all(r"(\d)(?:st|nd|rd|th)\b|([a-z]{3})[a-z]*", "${1}${2}")
    words = words.str.replace_all(r"[-/., ]+", " ").str.strip_chars()
    words = words.str.replace(r"^(\w{1,3} \w{1,3}) (\d\d)$", "${1} 20${2}")
    spellings = (f"{order} %Y", "%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y%m%d")
    dates = (pl.col("words").str.to_datetime(spelling, time_unit="us", strict=False) for spelling in spellings)
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    hours = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    offset = (60 * zone_hour + zone_minute) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    clock = pl.when(hour <= 24, minute < 60).then(60 * (60 * hours + minute - offset) + second)
    day = pl.coalesce(pl.when(date.dt.year().is_between(*_YEARS)).then(date) for date in dates)
    number = pl.col("date").str.replace(",", ".").cast(pl.Float64, strict=False)
    seconds = pl.coalesce(
        day.dt.epoch("s") + clock,
        pl.when(number.is_between(*_EXCEL_DAYS)).then((number - _EXCEL_1970) * _DAY),
        pl.when(number.is_between(*_UNIX_SECONDS)).then(number),
        pl.when((number / 1000).is_between(*_UNIX_SECONDS)).then(number / 1000),
    )
    milliseconds = (seconds * 1000).round().cast(pl.Int64)
    return parts.with_columns(words=words).select((milliseconds * 1000).cast(pl.Datetime("us"))).to_series()
