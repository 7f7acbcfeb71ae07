"""Numbers and scores as people write them: `8,5`, `8/10`, `85%`, `4 - Good`."""

import re

import polars as pl

from ..course.errors import PeerageError
from ..course.remedies import Option
from ..course.spelling import MONTHS
from ..course.tables import OUT_OF, ROW, Table
from .choices import Choices
from .vocabulary import names_criterion
from .words import as_options, plain_word, usual_worth

_LETTER = r"[^\W\d_]"
_NUMBER = r"[+-]?(?:\d[\d.,]*\d|\d|[.,]\d+)(?:e[+-]?\d+)?"
SCORE = (
    rf"^(?:{_LETTER}\D*[(=:] ?)?(?P<value>{_NUMBER})(?:\.|st|nd|rd|th)? ?"
    rf"(?:(?P<percent>%)|(?:/|out of|of) ?(?P<top>{_NUMBER}))?"
    rf" ?(?:points?|pts?\.?|marks?|stars?)?(?:\)| ?[-\u2013\u2014:=.)(] ?{_LETTER}.*)?$"
)
LABELLED = rf"^({_LETTER}\D*?)(?: | - )(\d\d?)$"  # Solid 4
NO_SCORE = r"^(?:[-\u2013\u2014]*|#?n/?a|null|no response|not applicable)$"
_MONTH = f"(?:{'|'.join(MONTHS).lower()})"
# What a spreadsheet makes of 3/10 or 4-5.
MADE_A_DATE = (
    rf"^(?:\d\d?[-. ]+{_MONTH}(?:[- ]\d+)?|{_MONTH}[-. ]+\d\d?"
    r"|\d{4}-\d\d-\d\d(?:[ t]00:00:00.*)?|\d\d?/\d\d?/\d{2,4})$"
)
_THOUSANDS = r"^[+-]?[1-9]\d{0,2}(?:MARK\d{3})+$"
LARGEST = 1e15  # beyond it lie codes such as 5e301, and no marks


class NotNumbers(PeerageError):
    """Some cells hold no number. `bad` marks them, and `worth` has the usual worth of a scale's words."""

    bad: pl.Series
    words: list[str]
    worth: dict[str, int]


def parse_numbers(table: Table, name: str, choices: Choices) -> list[pl.Series]:
    """The column as numbers. Scores such as 8/10 add the column `OUT_OF`."""
    cells = table.rows[name]
    numbers, tops = cells.cast(pl.Float64, strict=False), []
    written = numbers.null_count() > cells.null_count() or (choices.decimal == "comma" and cells.dtype == pl.String)
    if written:
        text = _plain(table, name, choices)
        if name == "score":
            problem = (
                "`score` is not a number but a date. A spreadsheet such as Excel turns a score like 3/10 into a date. "
                "Take the scores from the original file, or type them again as plain numbers."
            )
            table.refuse(table.rows.filter(text.str.contains(MADE_A_DATE)), problem, name)
            text = _unlabelled(text)
        parts = text.str.extract_groups(SCORE).struct.unnest()
        numbers = _decimals(table, name, parts["value"], choices)
        top = parts["top"].str.replace(",", ".").cast(pl.Float64, strict=False).set(parts["percent"].is_not_null(), 100)
        usable = parts["top"].is_null() & top.is_null()
        if name == "score" and not usable.all():
            usable, tops = usable | (top > 0).fill_null(False), [top.alias(OUT_OF)]
        numbers, cells = numbers.set(~usable, None), text
    bad = cells.is_not_null() & ~(numbers.abs() < LARGEST).fill_null(False)
    if bad.any():
        _refuse_by_word(table, name, bad, choices)
    return [numbers.alias(name), *tops]


def _refuse_by_word(table: Table, name: str, bad: pl.Series, choices: Choices) -> None:
    """Name each answer once, with the first row that has it."""
    rows = table.rows.filter(bad).with_columns(pl.col(name).cast(pl.String))
    alike = pl.col(name).str.to_lowercase()
    rows = rows.with_columns(times=pl.len().over(alike)).filter(alike.is_first_distinct())
    words = [word for word in rows[name] if re.search(_LETTER, word)]
    worth = usual_worth(words) if name == "score" and not choices.words else {}
    remedy = "Correct it or leave it blank"
    if name == "score":
        examples = " ".join(map(str, as_options(worth, words))) or Option("words", "Good=4")
        remedy += f", or say what each word is worth, as in {examples}"
    shown = pl.when(pl.col("times") > 1).then(pl.format("{}, {} times", pl.col(name).str.head(40), "times"))
    rows = rows.with_columns(pl.coalesce(shown, name).alias(name))
    rows = rows.with_columns(pl.col(name).str.join("; ").over(ROW))
    try:
        table.refuse(rows, f"`{name}` is not a number. {remedy}.", name)
    except PeerageError as error:
        refusal = NotNumbers(error.message.marked)
        refusal.bad, refusal.words, refusal.worth = bad, words, worth
        raise refusal from None


def _unlabelled(text: pl.Series) -> pl.Series:
    """The numbers of answers such as `Solid 4`, where they are a scale and not one stray `see page 4`."""
    labelled = text.filter(text.str.contains(LABELLED) & ~text.str.contains(SCORE))
    usual = labelled.filter(labelled.is_duplicated()) if 2 * len(labelled) <= text.count() else labelled
    return text.zip_with(~text.is_in(usual.implode()).fill_null(False), text.str.replace(LABELLED, "${2}"))


def _plain(table: Table, name: str, choices: Choices) -> pl.Series:
    """The cells in lower case, with each word's worth in its place. A criterion's own words come first."""
    text = pl.col(name).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    rows = table.rows.with_columns(text.str.strip_chars(" '").str.replace("\u2212", "-"))
    mark = "," if choices.decimal == "comma" else "."
    worth = {word: str(number).replace(".", mark) for word, number in choices.words.items()}
    text = pl.col(name).replace({plain_word(word): number for word, number in worth.items()}) if worth else pl.col(name)
    criteria = rows["criterion"].drop_nulls().unique().to_list() if worth and "criterion" in rows.columns else []
    for entry, number in worth.items():
        criterion, _, word = entry.rpartition(":")
        if meant := [each for each in criteria if criterion and names_criterion(each, criterion)]:
            text = (
                pl.when(pl.col("criterion").is_in(meant), pl.col(name) == plain_word(word))
                .then(pl.lit(number))
                .otherwise(text)
            )
    return rows.select(text.alias(name)).select(pl.when(~pl.first().str.contains(NO_SCORE)).then(pl.first()))[:, 0]


def _decimals(table: Table, name: str, text: pl.Series, choices: Choices) -> pl.Series:
    """Each cell's last mark is its decimal mark. Only 1,234 can go both ways; the rest of the column decides."""
    grouped = {mark: text.str.contains(_THOUSANDS.replace("MARK", f"[{mark}]")) for mark in ",."}
    used = {mark for mark in ",." if (text.str.contains(rf"[{mark}]\d+$") & ~grouped[mark]).any()}
    used = {"comma": {","}, "point": {"."}, None: used}[choices.decimal]
    if not choices.decimal:
        unclear = (grouped[","] & (used != {","})) | (grouped["."] & ("," in used))
        comma, point = Option("decimal", "comma"), Option("decimal", "point")
        problem = f"`{name}` may hold thousands or decimals. Say which mark is decimal: {comma} or {point}."
        table.refuse(table.rows.filter(unclear), problem, name)
    for mark in {",", "."} - (used or {"."}):
        text = text.zip_with(~grouped[mark].fill_null(False), text.str.replace_all(mark, "", literal=True))
    text = text.str.replace(r"^([+-]?\d{1,3})(?:,(\d{3})\.|\.(\d{3}),)", "${1}${2}${3}.")
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
