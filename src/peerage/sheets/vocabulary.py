"""What people call each column."""

import re
import unicodedata
from functools import lru_cache

from .glossary import in_english

_ID = r"( (id|name|full name|e ?mail|address|user( ?name)?|login|number|no|nr|code))*"
_REVIEW = r"(review|assess|grad|mark|rat|evaluat|scor)"
_WORK = r"(submission|paper|essay|work|project|presentation|poster|report)"
_PERSON = rf"(student|learner|user|participant){_ID}"
_CONTACT = r"(e ?mail( address)?|user ?name|login|(full )?name|adresse e mail|e mail adresse|correo electronico)"
TEAM = rf"(team|group){_ID}"
TEAMS = rf"(project |lab )?(team|group)s?{_ID}"
SECTION = rf"(course |class |lab )?section{_ID}"
GIVEN_NAME = r"(student )?(first|given|fore) ?names?|vorname|prenom"
FAMILY_NAME = r"(student )?(last|family|sur) ?name|nachname|apellidos?"
_AUTHOR = r"(author|reviewee|assessee|ratee|gradee|evaluatee|presenter|recipient|submitter|target|autor|auteur)"

SYNONYMS = {
    "grader": rf"(name of (the )?)?(peer )?({_REVIEW}[eo]r|judge|giver|respondent|referee|bewerter|gutachter"
    rf"|evaluateur|correcteur|evaluador|revisor){_ID}|{_REVIEW}ed by"
    rf"|((what is|enter|select|choose) )?your( own| student)?{_ID}|who are you",
    "submission": rf"(name of (the )?)?({_WORK}|{_AUTHOR}|abgabe){_ID}|whose .*"
    rf"|(who|which|what)\b.* you ({_REVIEW}(e|ing|ed)?|commenting on|giving feedback (to|on))( today)?"
    rf"|.* (being {_REVIEW}ed|you are {_REVIEW}ing)"
    rf"|(student|team|group|peer|person|{_WORK}) {_REVIEW}ed|{_REVIEW}ed (student|team|group|{_WORK})",
    "score": r"((peer|staff|teacher|instructor|ta|final|review|total) )?(score|grade|mark|point|pt|rating|result)s?"
    r"( given| awarded)?|total|overall( score| grade| mark| rating)?|punkte|note|nota|puntuacion|bewertung|cijfer",
    "grade": r"(final |released )?(score|grade|mark|points)",
    "student": r"(student|learner|user|member|team member)( id| number| no)?|author",
    "other": r"friend|partner|other student|student (2|b)",
    "assignment": rf"(assignment|task|homework|exercise|activity|week){_ID}( title)?",
    "criterion": rf"(criterion|criteria|question|dimension|aspect|rubric item){_ID}",
    "round": r"(review )?(round|stage|phase)( number| no)?",
    "time": r"time ?stamp|date( ?time)?|completion time|(submitted|completed|reviewed|created) (at|on)"
    r"|(submission|review) (time|date)|date submitted|zeitstempel|horodateur|marca temporal",
    "comment": r"((general|overall|other|additional|any|written|review) )*(comment|feedback|remark)s?( .*)?",
    "excluded": r"exclude",
    "min": r"min(imum)?( score| points| mark)?",
    "max": r"max(imum)?( score| points| marks?)?|out of|points possible",
    "name": r"(full|student) name",
    "email": r"(student )?e ?mail( address)?",
    "url": r"link",
}
# Headers that may name this column or another. They count only where no synonym does.
HINTS = {
    "grader": rf"{_PERSON}|{_CONTACT}|peer",
    "submission": rf"{_PERSON}|{_CONTACT}|{TEAM}|peer",
    "student": rf"{_PERSON}|{_CONTACT}|id|student (1|a)",
}
FORM = (
    r"time ?stamp|completion time|zeitstempel|horodateur|marca temporal|carimbo de data hora|tijdstempel"
    r"|informazioni cronologiche|fertigstellungszeit|heure de fin|hora de finalizacion"
)
SUMMARY = r"(grand |class )?(total|sum|average|avg|mean|median)( score| points| marks?| grade)?"
# What a form offers in place of a name, so that a block can be left unused.
NO_TEAMMATE = (
    r"(i |we |there )?(do ?n.?t have|do not have|have no|had no|only ha(ve|d)|(is|was|are) no|no) (\w+ ){0,3}"
    r"(team ?mate|member|partner|person|student|peer)s?( (to|in|on|of|for) .*)?\W*"
    r"|((nobody|no one)( else)?|none of the above|blank)\W*"
)
ALSO_CRITERIA = r"presentation|work|report|(comment|feedback)s? (?!(for|on|about|to|\d+)\b).+"
_COHORT = r"((which|what) )?(section|class|cohort|year|semester|term)( (are you|of) .*)?"
# Columns of numbers that are no scores.
BOOKKEEPING = (
    r"(.* )?(id|number|no|nr|index|count|seconds|minutes|hours)|(start |end )?(time|date)|age"
    r"|(response|student|user|team|group|review|row|record|submission|s|u)(id|no|num)|(.* )?time (spent|taken)( .*)?"
    rf"|{_COHORT}|(.* )?(hours|minutes) (per|spent) .*|how (confident|sure) are you.*"
    r"|(display |speaking |running )?order|days late"
    r"|how (many (hours|minutes|times)|long|much time) .*|latitude|longitude|phone|period"
    rf"|duration.*|weight|row|attempt|unnamed.*|{TEAM}|{_PERSON}|{SYNONYMS['min']}|{SYNONYMS['max']}"
)
_MEMBER = r"(?<!faculty )(?<!audience )(?<!committee )(?<!staff )(?<!panel )(?<!jury )member"
TEAMMATE = rf"(team|group) ?mates?|(?<!class ){_MEMBER}s?"
_PEER = rf"(presenter|speaker|(team|group) ?mate|classmate|{_MEMBER}|peer|partner|colleague|reviewee|ratee|author)s?"
_IN_A_TEAM = rf"(team |group )?{_PEER}( \d)?"
_SUBJECT = rf"(team|group|student|person|name|talk|{_WORK})"
_JUDGED = rf"({_REVIEW}(e|ed|ing)|present(ed|ing))"
_ORDINAL = r"first|second|third|fourth|fifth|sixth|seventh|eighth|st|nd|rd|th"
# What a header may mean in a file of reviews, beside the synonyms. One header can have several senses.
_SENSES = {
    **{role: SYNONYMS[role] for role in ("grader", "submission", "score", "comment")},
    "may be grader": HINTS["grader"],
    "may be submission": HINTS["submission"],
    "about grader": rf"(you|yourself|me) {_IN_A_TEAM}|(?!{_IN_A_TEAM} your name)"
    r"(.* )?((rater|reviewer|evaluator|assessor|grader|judge|respondent)"
    rf"( (first|last|given|family) name)?{_ID}"
    r"|your (own |full |student |school |university |first |and |last )*"
    r"((user ?|uniq)?name|e ?mail|(net|user|campus)? ?id|login|number)( .*)?)",
    "about submission": rf"rated|(.* )?({_PEER}|{_SUBJECT} (.* )?{_JUDGED}|{_JUDGED} (.* )?{_SUBJECT})( .*)?",
    "own team": r"(?!d(id|o) you )(.* )?(your|my|own|reviewer|rater|evaluator|giver) (own |project )?(team|group)"
    r"( (name|number|no|id))?"
    r"|(which|what) (team|group) (are you( in| on| from| part of| a member of)?|do you belong to)",
    "numbering": r"(.* )?(id|number|no|nr|which)( .*)?",
    "bookkeeping": BOOKKEEPING,
    "cohort": _COHORT,
    "may be bookkeeping": r"order|time|duration",
    "summary": rf"{SUMMARY}|normali[sz]ed( \w+)?",
    "penalty": r"(.* )?(penalty|deduction)",
    "staff mark": r"(teacher|instructor|professor|tutor|staff|ta|expert) (score|grade|mark|point|rating)s?",
    "also a criterion": ALSO_CRITERIA,
    "free text": r"(.* )?(comments?|feedback|remarks?|notes?|suggestions?"
    r"|explain|explanations?|why|justif\w+|reasons?)( .*)?",
    "oneself": r"(.* )?(yourself|myself|your own|self (rating|assessment|evaluation|score|mark))( .*)?",
    "may be oneself": r"(.* )?(yourself|myself|own|self|me|my|you|your)( .*)?",
    "rank": r"(.* )?(rank(s|ed|ing|ings)?|best to worst"
    r"|best (first|at the top)|(in|into) order|order of (preference|merit))( .*)?",
    "place": r"rank(ing)?|place|position",
    "nth choice": rf"(.* )?(\d )?({_ORDINAL}) (choice|place|best|favou?rite)( .*)?",
    "nth": rf"(rank |place |choice )?\d( ({_ORDINAL}))?",
    "best": r"(.* )?(best|favou?rite|top)( .*)?",
    "winner": r"(?!.*\bnot\b)(.* )?(winner|won|chosen|preferred|better|choice|selected)( .*)?",
    "loser": r"(.* )?(loser|lost|not (chosen|preferred|selected)|worse|rejected)( .*)?",
    "side": rf"(left|right)( \w+)?|(item|option|script|candidate|{_SUBJECT}) (a|b|left|right)",
}


@lru_cache(maxsize=2**16)
def key(header: str) -> str:
    """A header in plain lower-case words, without accents, a repeat's `#2`, or an aside such as `(out of 10)`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", unicodedata.normalize("NFKD", header[:500]))
    text = re.sub(r"[\u0300-\u036f]|['\u2019]s\b|\(.*?\)| #\d+$|(/|out of) ?\d+", "", text.casefold())
    return " ".join(re.findall(r"[^\W_]+", text))


@lru_cache(maxsize=2**16)
def unnumbered(header: str) -> str:
    """What `Paper 1`, `Paper 2` and `Third paper` have in common."""
    return " ".join(re.sub(rf"\b({_ORDINAL})\b", "", re.sub(r"\d+", " ", key(header))).split())


def senses(header: str) -> frozenset[str]:
    """All that a header may mean, whatever number it has."""
    return _senses(re.sub(r"\d+", "1", key(header)))


@lru_cache(maxsize=2**12)
def _senses(written: str) -> frozenset[str]:
    words = in_english(written)
    found = {sense for sense, pattern in _SENSES.items() if re.fullmatch(pattern, words)}
    return frozenset(
        found | {role for role in ("grader", "submission") if re.fullmatch(SYNONYMS[role], unnumbered(words))}
    )


def says(header: str, pattern: str) -> bool:
    return re.fullmatch(pattern, key(header)) is not None


def names_criterion(header: str, name: str) -> bool:
    """`Rate it [CLARITY]` and `Clarity (0-5)` both name Clarity."""
    return key(name) in (key(header), key(header.rpartition("[")[2]))


def is_known(header: str) -> bool:
    words = in_english(key(header))
    return any(re.fullmatch(pattern, words) for pattern in (*SYNONYMS.values(), *HINTS.values(), "reputation"))
