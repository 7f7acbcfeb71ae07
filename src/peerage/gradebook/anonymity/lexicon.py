"""The names, ordinary words and phrases by which comments are screened. Many words, such as Will, are names too."""

import re
from functools import cache
from importlib.resources import files
from itertools import takewhile
from string import ascii_lowercase

import polars as pl

from ...course.spelling import beyond_ascii

WORD = r"[\pL\pM\pN]+"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
# Letters and their marks, in few ranges: with Unicode's own hundreds, long expressions run ten times as slowly.
_LETTER = r"[A-Za-zÀ-ÖØ-öø-\u060b\u0620-\u065f\u066e-\u06d3\u06d5-\u0963\u0970-\u1fff\u3005\u3041-\u30fa\u30fc-\ud7af]"
_STROKED = {"đ": "d", "ł": "l", "ø": "o", "\u0131": "i", "ß": "ss"}
_DOUBLED = {letter * 2: letter for letter in ascii_lowercase}
_ACCENTS = r"[\u0300-\u036f\u064b-\u0655]"
# Chinese and Korean given names are too many to list, but follow one of a few family names.
FAMILY_FIRST = (
    r"^(?:[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何林罗羅郑鄭梁谢宋唐许許韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟"
    r"谭陆汪范廖贾夏韦邹孟熊秦邱江尹薛闫雷侯陶贺顾毛郝龚邵钱戴莫孔汤小阿老]\p{Han}{1,2}"
    r"|[김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민]\p{Hangul}{2})$"
)
# Endings that words have and names hardly do.
WORDLIKE = (
    r"^\pL{3,}(?:ing|tions?|sions?|ments?|ness|ful|less|able|ible|ous|ive|ally|ely|ity|ized|ised|ted|ded|ked|ped|ical|ian|ese|end|ist"
    r"|cion|cao|mente|issim[oa]|isim[oa]|zione|ung|lich|keit|heit|isch|lijk|ость|ение|но|ный|ная|но[ей])$"
)


def folded(text: pl.Expr) -> pl.Expr:
    """Without capitals or accents."""
    lower = text.str.to_lowercase()
    plain = beyond_ascii(lower).str.normalize("NFKD").str.replace_all(_ACCENTS, "")
    return pl.coalesce(plain.str.replace_many(_STROKED).str.normalize("NFC"), lower)


def undoubled(word: pl.Expr) -> pl.Expr:
    """So that "excelent" and "goooood" are words."""
    return word.str.replace_many(_DOUBLED).str.replace_many(_DOUBLED).str.replace_many(_DOUBLED)


@cache
def names() -> pl.Series:
    listed = _listed("names.txt")
    listed = listed.filter(~listed.is_in(_listed("more-words.txt").implode()))
    return pl.concat([listed, _listed("more-names.txt", "names-and-words.txt")])


@cache
def words() -> pl.Series:
    return _listed("words.txt", "more-words.txt", "names-and-words.txt")


@cache
def english() -> pl.Series:
    return _listed("dictionary.txt")


@cache
def dictionary() -> pl.Series:
    """Rarer words too, `undoubled`. They do not speak against a known name, but are not taken for an unknown one."""
    return pl.select(undoubled(pl.lit(pl.concat([words(), english()]))).unique()).to_series()


def pattern(shape: str) -> str:
    """The regular expression, with each <section> of phrases.txt written out."""
    whole = re.sub(r"<(\w+)>", lambda name: pattern(f"(?:{'|'.join(choices(name[1]))})"), shape)
    return whole.replace(r"\pL\pM", r"\pL").replace(r"\w", r"[\pL0-9_]").replace(r"\pL", _LETTER)


@cache
def choices(section: str) -> list[str]:
    """The lines of this [section] of phrases.txt."""
    lines = _lines("phrases.txt")
    start = lines.index(f"[{section}]") + 1
    return [line.replace(" | ", "|") for line in takewhile(bool, lines[start:])]


def _listed(*lists: str) -> pl.Series:
    entries = pl.Series([entry for name in lists for line in _lines(name) for entry in line.split()])
    return pl.select(folded(pl.lit(entries)).unique()).to_series()


@cache
def _lines(name: str) -> list[str]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]
