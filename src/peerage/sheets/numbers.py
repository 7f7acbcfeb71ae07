"""Numbers and scores as people write them: `8,5`, `8/10`, `85%`, `4 - Good`."""

import polars as pl

from ..course.remedies import Option
from ..course.tables import OUT_OF, Table
from .choices import Choices

_NUMBER = r"[+-]?(?:\d[\d.,]*\d|\d|[.,]\d+)(?:e[+-]?\d+)?"
_LABEL = r"\pL\D*"
_SCORE = (
    rf"^(?:{_LABEL}[(=:] ?)?(?<value>{_NUMBER})\.? ?"
    rf"(?:(?<percent>%)|(?:/|out of|of) ?(?<top>{_NUMBER}))?"
    r" ?(?:points?|pts?\.?|marks?|stars?)?(?:\)| ?[-\u2013\u2014:=.)(] ?\pL.*)?$"
)
_NO_SCORE = r"^(?:[-\u2013\u2014]*|#?n/?a|null|no response)$"
_RATING = (
    r"^(?:(?:very|strongly|somewhat|below|above|not) )?(?:excellent|outstanding|good|fair|poor|average|weak|strong"
    r"|(?:un)?satisfactory|(?:in)?adequate|(?:dis)?agree|neutral|proficient|developing|needs \w+|\w+ expectations)$"
)
_THOUSANDS = r"^[+-]?[1-9]\d{0,2}(?:MARK\d{3})+$"
_SAMPLE = 200


def parse_numbers(table: Table, name: str, choices: Choices) -> list[pl.Series]:
    """The column as numbers. Scores such as 8/10 add the column `OUT_OF`."""
    cells = table.rows[name]
    numbers, tops = cells.cast(pl.Float64, strict=False), []
    written = numbers.null_count() > cells.null_count() or (choices.decimal == "comma" and cells.dtype == pl.String)
    if written:
        text = _plain(cells, choices)
        parts = text.str.extract_groups(_SCORE).struct.unnest()
        numbers = _decimals(table, name, parts["value"], choices)
        top = parts["top"].str.replace(",", ".").cast(pl.Float64, strict=False).set(parts["percent"].is_not_null(), 100)
        usable = parts["top"].is_null() & top.is_null()
        if name == "score" and not usable.all():
            usable, tops = usable | (top > 0).fill_null(False), [top.alias(OUT_OF)]
        numbers, cells = numbers.set(~usable, None), text
    bad = cells.is_not_null() & ~(numbers.abs() < 1e15).fill_null(False)
    if bad.any():
        words = f", or say what each word is worth, as in {Option('words', 'Good=4')}" * (name == "score")
        table.refuse(table.rows.filter(bad), f"`{name}` is not a number. Correct it or leave it blank{words}.", name)
    return [numbers.alias(name), *tops]


def holds_scores(cells: pl.Series, choices: Choices) -> bool:
    """Whether a column begins with scores or words that rate, mostly or apart from a few words such as `absent`."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() and cells.count() > 0
    sample = cells.drop_nulls().head(_SAMPLE)
    if not sample.cast(pl.Float64, strict=False).has_nulls():
        return not sample.is_empty()
    text = _plain(sample, choices).drop_nulls()
    scores = text.filter(text.str.contains(f"{_SCORE}|{_RATING}"))
    # A scale gives each number one label. Remarks that begin with "1." have many.
    labelled = scores.filter(scores.str.contains(r"^\d+ ?[.)] ?\pL"))
    others = text.filter(~text.is_in(scores.implode())).unique()
    mostly = len(text) <= 2 * len(scores) or (len(others) <= 3 and (others.str.len_chars() <= 12).all())
    return len(scores) > 0 and mostly and labelled.n_unique() == labelled.str.extract(r"^(\d+)").n_unique()


def _plain(cells: pl.Series, choices: Choices) -> pl.Series:
    text = pl.first().str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    text = text.str.strip_chars(" '").str.replace("\u2212", "-")
    mark = "," if choices.decimal == "comma" else "."
    if worth := {" ".join(word.lower().split()): str(n).replace(".", mark) for word, n in choices.words.items()}:
        text = text.replace(worth)
    return cells.to_frame().select(text).select(pl.when(~pl.first().str.contains(_NO_SCORE)).then(pl.first()))[:, 0]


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
