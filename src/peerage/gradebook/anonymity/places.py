"""The places in a comment where writers put their names. phrases.txt has the shape of each."""

from enum import IntEnum
from typing import NamedTuple

SIGNATURE, INTRODUCTION = "it seems to be signed", "its writer seems to introduce themselves"


class Needs(IntEnum):
    """How much must speak for a name, for the words in a place to be taken as one."""

    NOTHING = 0
    NO_WORD = 1  # that it is no ordinary word
    CAPITAL_OR_ENGLISH = 2  # that too, and a capital or else an English comment, whose words are the best known
    A_CAPITAL = 3
    ENGLISH = 4  # both
    A_KNOWN_NAME = 5


class Place(NamedTuple):
    shape: str  # its one group is what stands there
    reason: str
    needs: Needs
    at_the_end: bool = False
    unless: str | None = None  # the shape of texts in which the place holds something else
    addressing: bool = False  # a given name here is the author's, unless the author is known to have another


PLACES = (
    Place("<after_closing>", SIGNATURE, Needs.NO_WORD),
    Place("<after_closing_and_space>", SIGNATURE, Needs.CAPITAL_OR_ENGLISH, at_the_end=True),
    Place("<after_thanks>", SIGNATURE, Needs.A_CAPITAL, at_the_end=True),
    Place(
        "<after_last_comma>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True, unless="<praise_or_list>", addressing=True
    ),
    Place("<after_farewell>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<after_parting>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<after_a_few_words>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True, unless="<praise_or_list>"),
    Place("<under_thanks>", SIGNATURE, Needs.NO_WORD),
    Place("<after_from>", SIGNATURE, Needs.CAPITAL_OR_ENGLISH, at_the_end=True),
    Place("<after_label>", SIGNATURE, Needs.NO_WORD),
    Place("<on_last_line>", SIGNATURE, Needs.NO_WORD, at_the_end=True),
    Place("<under_quotation_or_list>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<after_flourish>", SIGNATURE, Needs.NO_WORD, at_the_end=True),
    Place("<small_initials>", SIGNATURE, Needs.NO_WORD, at_the_end=True),
    Place("<initials_in_brackets>", SIGNATURE, Needs.A_CAPITAL, at_the_end=True),
    Place("<login>", SIGNATURE, Needs.NO_WORD, at_the_end=True),
    Place("<after_dash>", SIGNATURE, Needs.A_CAPITAL, at_the_end=True),
    Place("<after_last_sentence>", SIGNATURE, Needs.ENGLISH, at_the_end=True),
    Place("<dotted_initials>", SIGNATURE, Needs.A_CAPITAL, at_the_end=True),
    Place("<as_last_sentence>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<in_last_brackets>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<before_group>", SIGNATURE, Needs.ENGLISH, at_the_end=True),
    Place("<before_affiliation>", SIGNATURE, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<on_own_line>", SIGNATURE, Needs.A_KNOWN_NAME),
    Place("<initial_and_surname>", SIGNATURE, Needs.A_CAPITAL),
    Place("<before_postscript>", SIGNATURE, Needs.A_CAPITAL),
    Place("<at_the_head>", SIGNATURE, Needs.A_KNOWN_NAME),
    Place("<in_code_comment>", SIGNATURE, Needs.A_KNOWN_NAME),
    Place("<after_latin_by>", SIGNATURE, Needs.NOTHING, at_the_end=True),
    Place("<before_east_asian_closing>", SIGNATURE, Needs.NOTHING, at_the_end=True),
    Place("<after_my_name_is>", INTRODUCTION, Needs.NO_WORD),
    Place("<after_unspaced_my_name_is>", INTRODUCTION, Needs.NOTHING),
    Place("<after_i_am>", INTRODUCTION, Needs.A_CAPITAL),
    Place("<after_greeting>", INTRODUCTION, Needs.A_CAPITAL),
    Place("<ending_a_greeting>", INTRODUCTION, Needs.CAPITAL_OR_ENGLISH),
    Place("<after_i_am_and_fillers>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<before_aside>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<after_this_is>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<before_here>", INTRODUCTION, Needs.ENGLISH),
    Place("<beside_i>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<after_ask_for>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<before_signing_off>", INTRODUCTION, Needs.A_KNOWN_NAME, at_the_end=True),
    Place("<before_mine>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<after_chinese_i_am>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<before_chinese_here>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<before_japanese_i_am>", INTRODUCTION, Needs.A_KNOWN_NAME),
    Place("<before_japanese_my_name_is>", INTRODUCTION, Needs.NOTHING),
    Place("<before_korean_i_am>", INTRODUCTION, Needs.A_KNOWN_NAME),
)
