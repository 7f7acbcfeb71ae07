"""What typing and spreadsheets do to ids, titles and numbers."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal

import polars as pl

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
ROUNDED = r"^\d(?:[.,]\d+)?[Ee]\+\d\d$"  # 2.02401E+11
DAY_AND_MONTH = rf"^(?:\d\d?-(?:{'|'.join(MONTHS)})|(?:{'|'.join(MONTHS)})-\d\d)$"  # 02-Jan
WHOLE_DATE = r"^(?:\d{4}-(\d\d-\d\d)(?:[ T]00:00:00.*)?|(\d\d?[/.]\d\d?)[/.]\d{4})$"
PAIR = r"^\d\d?[-/.]\d\d?$"  # what a spreadsheet takes for a date
LABEL = r"^(?:\d{1,4}|[A-Za-z])$"  # a small number or a letter, which unrelated things share by chance
# Letters that Unicode does not take apart into a plain one and an accent.
_PLAIN_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i"}


def loosely(column: str) -> pl.Expr:
    """An id without the differences that typing makes: letter case, letter width, spacing and a final full stop."""
    return pl.col(column).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars_end(".")


def are_among(ids: pl.Series, known: pl.Series) -> pl.Series:
    """`is_in` for long columns of ids. Their 64-bit hashes tell them apart, and are five times as quick to look up."""
    return ids.hash().is_in(known.hash().implode())


def folded(text: pl.Expr) -> pl.Expr:
    """Text as someone might type it to search: in lower case, and without accents."""
    return text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\p{Mn}", "").str.replace_many(_PLAIN_LETTERS)


def title_key(title: str) -> str:
    """A title without its case, Unicode form, final stop and spacing, though `1 2` is not `12`."""
    words = " ".join(unicodedata.normalize("NFKC", title).casefold().split())
    return re.sub(r"(?<!\d) | (?!\d)", "", words).rstrip(".")


def as_spelled_in(titles: Iterable[str], title: str) -> str:
    """The one of these titles that is meant, or else the title as it was given."""
    alike = [each for each in titles if title_key(each) == title_key(title)]
    return alike[0] if len(alike) == 1 else title


def any_order(column: str) -> pl.Expr:
    """A name's words, sorted, so that `Lee, Ann` is `Ann Lee`."""
    return loosely(column).str.extract_all(r"[^\s,]+").list.sort().list.join(" ")


def unpadded(text: pl.Expr) -> pl.Expr:
    """A number without its leading zeros. Other text stays."""
    return text.str.replace(r"^0+(\d+)$", "$1")


def plainly(number: pl.Expr) -> pl.Expr:
    """A number as text, with no decimals if it is whole."""
    return number.cast(pl.String).str.strip_suffix(".0")


def evenly_spaced(text: pl.Expr) -> pl.Expr:
    """In one Unicode form, and with one space for each run of spacing."""
    return pl.coalesce(beyond_ascii(text).str.normalize("NFC"), text).str.replace_all(r"\s{2,}|[^\S ]", " ")


def beyond_ascii(text: pl.Expr) -> pl.Expr:
    """Null for plain ASCII, which no Unicode form changes. Working one out is slow."""
    return pl.when(text.str.len_bytes() > text.str.len_chars()).then(text)


def pair_in(column: str) -> pl.Expr:
    """The two numbers of an id such as `1-2`, in either order, since the locale decides which becomes the month."""
    return _sorted_numbers(pl.when(pl.col(column).str.contains(PAIR)).then(column))


def pair_behind(column: str) -> pl.Expr:
    """The `pair_in` the id that this date was made from. Null for what is no date."""
    text = pl.col(column)
    numbered = text.str.replace_many(list(MONTHS), [str(number) for number, _ in enumerate(MONTHS, 1)])
    whole = (text.str.extract(WHOLE_DATE, group) for group in (1, 2))
    return _sorted_numbers(pl.coalesce(pl.when(text.str.contains(DAY_AND_MONTH)).then(numbered), *whole))


def _sorted_numbers(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all("[0-9]+").cast(pl.List(pl.Int64)).list.sort().cast(pl.List(pl.String)).list.join("-")


def roundings(shown: pl.Series, ids: pl.Series) -> pl.DataFrame:
    """Each text such as `2.02401E+11` that is `given`, with each `key` among the ids that rounds to it."""
    texts = {text: Decimal(text.replace(",", ".")) for text in shown.filter(shown.str.contains(ROUNDED))}
    numbers = ids.filter(ids.str.contains("^[0-9]+$")).unique() if texts else ids.clear()
    found = []
    for digits in {len(value.as_tuple().digits) for value in texts.values()}:
        rounded: dict[Decimal, list[str]] = {}
        for number in numbers:
            rounded.setdefault(Context(digits, ROUND_HALF_UP).create_decimal(number), []).append(number)
        as_precise = (text for text, value in texts.items() if len(value.as_tuple().digits) == digits)
        found += [(text, number) for text in as_precise for number in rounded.get(texts[text], [])]
    return pl.DataFrame(found, {"given": pl.String, "key": pl.String}, orient="row")
