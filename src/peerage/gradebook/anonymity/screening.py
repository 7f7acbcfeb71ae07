"""Find the comments that may identify their writers. It needs no class list, and does better with one."""

import polars as pl

from ...course.model import Course
from ...course.spelling import beyond_ascii
from . import lexicon
from .giveaways import giveaways
from .lexicon import FAMILY_FIRST, UNSPACED, WORD, WORDLIKE, folded
from .people import People
from .places import PLACES, SIGNATURE, Needs, Place
from .searching import candidates, rewritten

OWN_NAME = "it has its writer's name or id"
_AT_ONCE = 3  # places in one pass over the texts
_ENDING = 160  # characters, in which a signature lies
_INITIALS = r"^(?:\p{Lu}[. -]{0,2}){2,3}$|^[G-Z]\.?$|^\p{Lu}\. ?\p{Lu}\p{Ll}"
_CAPITALISED = r"^\p{Lu}\S*(?: (?:(?:de|da|di|van|von|der|la|al|bin) )*\p{Lu}\S*)*$"
_OPENING = 60  # characters, by which a comment's language is told
_COULD_BE_A_NAME = rf"^[\pL\pM--{UNSPACED}]{{2,}}$|^[\p{{Katakana}}ー]+$|^\pL+\d\d"
# Austen's Emma, Adam Smith, and Smith (2019).
_SOMEONE_ELSE = r"'s \p{Lu}\pL+|\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+|\p{Lu}\pL+(?: et al\.?)?,? \(?\d{4}"
_WITHIN = r"(?:[\p{Ll},] |\()\p{Lu}\p{Ll}+"
_BETWEEN_WORDS = r"[^\pL\pM\pN]{2,}|[^\pL\pM\pN ]"  # all but a single space, which needs no replacing
_PLAINLY = {
    r"\r\n?|<br ?/?>|</p>": "\n",
    r"[\p{Cf}\ufe0f]|</?(?:p|b|i|em|strong)>|\*\*": "",
    r"[\u2018\u2019]": "'",
    r"\u060c": ",",
    r"<3+(?-u:\b)": "♥",
    r"[^\S\n]{2,}|\t": " ",
    " \n": "\n",
}
_text, _word, _words = pl.col("text"), pl.col("word"), pl.col("words")


def reasons_to_withhold(course: Course, comments: pl.DataFrame) -> pl.Series:
    """For each of these comments of the course, why it may identify its writer, or null."""
    texts = comments.select(_text.unique()).with_row_index("at")
    rows = comments.join(texts, on="text", maintain_order="left").select("at", "item", "grader").with_row_index()
    texts, people = texts.with_columns(_as_seen(texts["text"]), opening=_text.str.head(_OPENING)), People.of(course)
    found = [
        rows.join(texts.select("at", reason=giveaways(texts["text"])).drop_nulls(), on="at"),
        _with_a_name_in_place(texts, rows, people),
        _with_own_name(texts, rows, people).with_columns(reason=pl.lit(OWN_NAME)),
    ]
    reasons = pl.concat(each.select("index", "reason") for each in found).unique("index", keep="first")
    return rows.join(reasons, on="index", how="left", maintain_order="left")["reason"]


def _as_seen(texts: pl.Series) -> pl.Series:
    """Without markup, unseen characters and fancy letters, and with one kind of space, line end and punctuation."""
    normal = texts.to_frame("text").select(pl.coalesce(beyond_ascii(_text).str.normalize("NFKC"), _text))
    return rewritten(normal.to_series(), _PLAINLY).str.strip_chars()


def _is_english() -> pl.Expr:
    words = pl.col("opening").str.to_lowercase().str.extract_all(r"\pL{3,}")
    return (words.list.eval(pl.element().is_in(lexicon.english().implode())).list.mean() >= 0.5).fill_null(False)


def _in_places(texts: pl.DataFrame) -> list[pl.DataFrame]:
    """What stands in each place that some text has. Those at the end are quick to find, and need no first pass."""
    anywhere = [lexicon.pattern(place.shape) for place in PLACES if not place.at_the_end]
    likely = {each: texts[at] for together, at in candidates(texts["text"], anywhere, _AT_ONCE) for each in together}
    endings, found = texts.with_columns(_text.str.tail(_ENDING)), []
    for place in PLACES:
        searched = endings if place.at_the_end else likely.get(lexicon.pattern(place.shape))
        if searched is not None and (standing := _standing_in(place, searched)) is not None:
            found.append(standing)
    return found


def _standing_in(place: Place, texts: pl.DataFrame) -> pl.DataFrame | None:
    expression = lexicon.pattern(place.shape)
    found = texts.filter(_text.str.contains(expression))
    if found.is_empty():  # which spares compiling its other expressions
        return None
    if place.unless:
        found = found.filter(~_text.str.contains(lexicon.pattern(place.unless)))
    if not place.at_the_end:
        found = found.with_columns(_text.str.extract_all(expression)).explode("text")
    about = {"reason": pl.lit(place.reason), "needs": place.needs.value, "addressing": place.addressing}
    return found.select("at", "opening", name=_text.str.extract(expression), **about)


def _with_a_name_in_place(texts: pl.DataFrame, rows: pl.DataFrame, people: People) -> pl.DataFrame:
    """The rows in which a name stands where writers put theirs. An author's at the end is a greeting to them."""
    texts = texts.with_columns(rewritten(texts["text"], {lexicon.pattern("<quotation>"): '${1}""'}))
    if not (standing := _in_places(texts)):
        return rows.clear().with_columns(reason=pl.lit(SIGNATURE))
    found = pl.concat(standing).drop_nulls()
    apart = pl.col("name").str.replace(r"^(\p{Lu}\p{Ll}{2,})(\p{Lu}\p{Ll}{2,})$", "$1 $2")  # LucasSilva
    found = found.with_columns(words=folded(apart).str.extract_all(WORD), english=_is_english())
    found = found.with_columns(word=_words.list.first()).join(rows, on="at", maintain_order="left")
    found = found.with_columns(own=people.is_writer(found), authors=people.is_author(found))
    unnamed = ~pl.col("item").is_in(people.named_items.implode()) & (_words.list.len() == 1)
    greeting = pl.col("authors") | (pl.col("addressing") & unnamed)
    greeting &= ~pl.col("own") & (pl.col("reason") == SIGNATURE)
    return found.filter(_is_a_name(people), ~greeting)


def _is_a_name(people: People) -> pl.Expr:
    """Whether the `words` that stand in a place have what that place `needs`."""
    name, needs, own = pl.col("name"), pl.col("needs"), pl.col("own")
    names, words = pl.concat([lexicon.names(), people.words["word"]]).implode(), lexicon.words().implode()
    alone, capitalised = _words.list.len() == 1, name.str.contains(_CAPITALISED)
    ordinary = _words.list.eval(pl.element().is_in(words)).list.any()
    japanese = _word.str.contains(r"^\p{Han}{3,5}$") & _word.str.head(2).is_in(names)
    known = own | _word.is_in(names) | japanese | (_word.str.contains(FAMILY_FIRST) & ~ordinary)
    spelled = lexicon.undoubled(_word).is_in(lexicon.dictionary().implode()) | _word.str.contains(WORDLIKE)
    namelike = _words.list.eval(pl.element().is_in(names) | ~pl.element().is_in(words)).list.all()
    unheard_of = namelike & ~_word.is_in(words) & ~spelled & _word.str.contains(_COULD_BE_A_NAME)
    in_full = namelike & (_words.list.len() == 2) & ~name.str.contains(r"\p{Lu}")
    initials = name.str.contains(_INITIALS) & (known | ~alone | ~ordinary | (_word.str.len_chars() == 1))
    likely = needs < Needs.A_KNOWN_NAME
    return pl.any_horizontal(
        needs == Needs.NOTHING,
        known & (capitalised | in_full),
        known & alone & (own | ~ordinary | (needs < Needs.A_CAPITAL) | (likely & (pl.col("reason") == SIGNATURE))),
        initials & likely,
        unheard_of & capitalised & likely & (pl.col("english") | (needs < Needs.ENGLISH)),
        unheard_of & alone & (needs <= pl.when("english").then(Needs.CAPITAL_OR_ENGLISH).otherwise(Needs.NO_WORD)),
    )


def _with_own_name(texts: pl.DataFrame, rows: pl.DataFrame, people: People) -> pl.DataFrame:
    """The rows that have their writer's id or full name anywhere, or a part of it that can be no other word."""
    parts = people.words.filter(_word.str.contains(r"^\p{Ll}{3,}$"))
    a_name = _word.str.contains(FAMILY_FIRST) | _word.is_in(lexicon.names().implode())
    short = people.words.filter(_word.str.contains(r"^\p{Han}{2}$"), a_name, ~_word.is_in(lexicon.words().implode()))
    in_full, found, unspaced = _holding(texts, rows, people.spellings.rename({"spelling": "word"}), parts, short)
    found = found.join(texts, on="at")
    left = _text.str.replace_all(_SOMEONE_ELSE, " ")
    # A name that is a word too, or outside English may be one, needs a capital within a sentence.
    within = left.str.replace_all(lexicon.pattern("<spoken_of>"), " ").str.extract_all(_WITHIN).list.join(" ")
    anywhere = _is_english() & ~_word.is_in(lexicon.words().implode())
    written = folded(pl.when(anywhere).then(left).otherwise(within)).str.extract_all(r"\pL+")
    found = found.filter(written.list.contains(_word))
    found = pl.concat([found, unspaced], how="diagonal")
    return pl.concat([in_full.select("index"), found.filter(~people.is_author(found)).select("index")])


def _holding(texts: pl.DataFrame, rows: pl.DataFrame, *sought: pl.DataFrame) -> list[pl.DataFrame]:
    """For each table that is `sought`, the rows whose text holds a `word` of their `grader`'s, each with that word."""
    plain = " " + folded(_text).str.replace_all(_BETWEEN_WORDS, " ") + " "
    word = plain.str.extract_many(pl.concat(each["word"] for each in sought).unique().implode(), overlapping=True)
    found = texts.lazy().select("at", word=word).explode("word").drop_nulls().unique().collect().join(rows, on="at")
    return [found.join(each, on=["grader", "word"], how="semi") for each in sought]
