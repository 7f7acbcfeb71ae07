"""What gives a writer away whoever they are: an address, a handle, a link, a number, or how the author knows them."""

import polars as pl

from .lexicon import choices, pattern
from .searching import candidates, roughly

_SOME_DIGITS = r"\d(?:[ .()-]{0,2}\d){2}"
_MENTION = r"(?:^|[^a-z\d])@[a-z_][\w.]{2}"
_THEN_A_NUMBER = r"[^\n0-9]{0,14}\d(?:[ .-]?\d|[a-z]{1,3}\d){4}"
_text, _unlinked = pl.col("text"), pl.col("unlinked")


def giveaways(texts: pl.DataFrame) -> pl.Series:
    """For each `text`, the reason that staff are given for the first that it has, or null."""
    texts = texts.with_columns(unlinked=_without(_text, "<link>")).with_columns(
        linking=_where(_text, r"[a-z\d]\.[a-z]{2}|://"),
        apps=_where(_unlinked, roughly(pattern("(?i)<apps>"))),
        addresses=_without(_where(_text, "@"), "<made_up>"),
        mentions=_without(_where(_unlinked, "@"), "<code_at>|<addressed_at>"),
        numbers=_without(_where(_unlinked, _SOME_DIGITS), "<cited_number>"),
    )
    announced = (f"(?:{words}){_THEN_A_NUMBER}" for words in choices("number_of_a_person"))
    cases = {
        "it has an e-mail address": _has(texts["addresses"], "<email>") | _has(texts["text"], *choices("spelled_out")),
        "it has a link that may be personal": _has_own_link(texts["linking"]),
        "it has a handle": _has(texts["unlinked"], *choices("handle"))
        | _has(texts["apps"], *choices("on_an_app"))
        | _has(texts["mentions"], _MENTION),
        "it has a phone or student number": _has(texts["numbers"], *choices("phone"), "<last_number>", *announced),
        "it says how its writer knows the author": _has(texts["text"], *choices("acquaintance")),
    }
    return pl.select(pl.coalesce(pl.when(case).then(pl.lit(reason)) for reason, case in cases.items())).to_series()


def _has_own_link(texts: pl.Series) -> pl.Expr:
    """A link may be personal unless its site is one of reference, or the comment cites it as others' work."""
    links, link = pl.lit(texts).str.extract_all(pattern("<link>")), pl.element().str
    personal = links.list.eval(link.contains(pattern("<of_a_person>"))).list.any()
    unknown = links.list.eval(~link.contains(pattern("<of_reference>"))).list.any()
    prose = pl.select(_without(pl.when(unknown).then(texts), "<link>")).to_series()
    cited = _has(prose, "<citing>") & ~_has(prose, "<my>|<i>")
    return personal | (unknown & ~cited) | _has(texts.str.replace_all(pattern("<my_view>"), " "), *choices("own_site"))


def _has(texts: pl.Series, *shapes: str) -> pl.Expr:
    """Any of them, in any letter case."""
    found = pl.repeat(False, len(texts), eager=True)
    for expressions, likely in candidates(texts, [pattern(f"(?i:{shape})") for shape in shapes]):
        found[likely] = found[likely] | texts[likely].str.contains("|".join(expressions))
    return pl.lit(found)


def _without(text: pl.Expr, shape: str) -> pl.Expr:
    return text.str.replace_all(pattern(shape), " ")


def _where(text: pl.Expr, expression: str) -> pl.Expr:
    """Null for a text that does not match, which then costs nothing more."""
    return pl.when(text.str.contains(expression)).then(text)
