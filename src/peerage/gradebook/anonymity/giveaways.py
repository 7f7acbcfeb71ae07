"""What gives a writer away whoever they are: an address, a handle, a link, a number, or how the author knows them."""

import polars as pl

from .lexicon import choices, pattern
from .searching import candidates, narrowed, only, rewritten

_AT_ONCE = 8  # phrases in one pass over the texts
_LINKING = r"[a-z\d]\.[a-z]{2}|://"
_SOME_DIGITS = r"\d(?:[ .()-]{0,2}\d){2}"
_MENTION = r"(?:^|[^a-z\d])@[a-z_][\w.]{2}"
_THEN_A_NUMBER = r"[^\n0-9]{0,14}\d(?:[ .-]?\d|[a-z]{1,3}\d){4}"


def giveaways(texts: pl.Series) -> pl.Series:
    """For each text, the reason that staff are given for the first that it has, or null."""
    unlinked = _without(texts, "<link>")
    addresses = _without(narrowed(texts, "@"), "<made_up>")
    mentions = _without(narrowed(unlinked, "@"), "<code_at>|<addressed_at>")
    numbers = _without(narrowed(unlinked, _SOME_DIGITS), "<cited_number>")
    announced = (f"(?:{words}){_THEN_A_NUMBER}" for words in choices("number_of_a_person"))
    cases = {
        "it has an e-mail address": _has(addresses, "<email>") | _has(texts, *choices("spelled_out")),
        "it has a link that may be personal": _has_own_link(narrowed(texts, _LINKING)),
        "it has a handle": _has(unlinked, *choices("handle"))
        | _has(narrowed(unlinked, pattern("(?i)<apps>")), *choices("on_an_app"))
        | _has(mentions, _MENTION),
        "it has a phone or student number": _has(numbers, *choices("phone"), "<last_number>", *announced),
        "it says how its writer knows the author": _has(texts, *choices("acquaintance")),
    }
    return pl.select(pl.coalesce(pl.when(case).then(pl.lit(reason)) for reason, case in cases.items())).to_series()


def _has_own_link(texts: pl.Series) -> pl.Series:
    """A link may be personal unless its site is one of reference, or the comment cites it as others' work."""
    links, link = texts.str.extract_all(pattern("<link>")), pl.element().str
    personal = links.list.eval(link.contains(pattern("<of_a_person>"))).list.any()
    unknown = links.list.eval(~link.contains(pattern("<of_reference>"))).list.any()
    prose = _without(only(texts, unknown), "<link>")
    cited = _has(prose, "<citing>") & ~_has(prose, "<my>|<i>")
    return personal | (unknown & ~cited) | _has(_without(texts, "<my_view>"), *choices("own_site"))


def _has(texts: pl.Series, *shapes: str) -> pl.Series:
    """Any of them, in any letter case."""
    found = pl.repeat(False, len(texts), eager=True)
    for expressions, likely in candidates(texts, [pattern(f"(?i:{shape})") for shape in shapes], _AT_ONCE):
        found[likely] = found[likely] | texts[likely].str.contains("|".join(expressions))
    return found


def _without(texts: pl.Series, shape: str) -> pl.Series:
    return rewritten(texts, {pattern(shape): " "})
