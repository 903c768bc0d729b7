"""The set phrases of the everyday forms. They are words of English, and none belongs to any policy's subject."""

from __future__ import annotations

from fractions import Fraction
from typing import Final

from policy_studio.language.syntax.tagger import Phrases
from policy_studio.language.typed.tagger import TIME_UNITS


def _meaning(*groups: tuple[str, str]) -> dict[str, str]:
    return {phrase: strict for strict, phrases in groups for phrase in phrases.split(" | ")}


# Each of these three gives the strict comparator that an everyday phrase stands for.
COMPARATORS: Final = _meaning(
    ("more than", "over | above | exceeding | in excess of | higher than | larger than | bigger than | longer than"),
    ("less than", "under | below | lower than | smaller than | shorter than | up to but not including"),
    ("at most", "up to | up to and including | no greater than | no higher than | no longer than | at or below"),
    ("at most", "less than or equal to | equal to or less than | at or under | a maximum of"),
    ("at least", "no lower than | at or above | at or over | a minimum of"),
    ("at least", "greater than or equal to | more than or equal to | equal to or greater than | equal to or more than"),
    ("before", "prior to"),
    ("on or before", "on or prior to"),
    ("equal to", "exactly | identical to | the same person as"),
)
COMPARING_VERBS: Final = _meaning(
    ("more than", "exceeds | exceed"),
    ("less than", "falls below | fall below"),
    ("before", "precedes | precede"),
    ("equal to", "equals | equal | matches | match"),
    ("different from", "differs from | differ from"),
)
OPEN_BOUNDS: Final = _meaning(
    ("at least", "or more | or higher | or above | or over | or greater | or older | or longer | and above | and over"),
    ("at most", "or less | or fewer | or lower | or below | or under | or younger | and below | and under"),
    ("on or after", "or later | or after"),
    ("on or before", "or earlier | or before"),
)
# These stand before a field's name, as in `a higher grade than`.
LIKENESSES: Final = _meaning(
    ("more than", "higher | greater | larger"),
    ("less than", "lower | smaller"),
    ("after", "later"),
    ("before", "earlier"),
    ("equal to", "the same"),
    ("different from", "different"),
)
NUMBER_WORDS: Final = {
    word: number
    for number, word in enumerate("zero one two three four five six seven eight nine ten eleven twelve".split())
}
MULTIPLES: Final[dict[str, int | Fraction]] = {
    "twice": 2,
    "double": 2,
    "half": Fraction(1, 2),
    "half of": Fraction(1, 2),
}
# These say only that a figure is an amount, and leave its type to say of what.
AMOUNT_VERBS: Final = "worth | costing | totalling | totaling | amounting to | valued at"
# These say only that two records are related. Any other verb says more, which a rule must not lose.
NEUTRAL_PARTICIPLES: Final = frozenset("placed made associated linked related relating belonging attached".split())
LINKING_WORDS: Final = "to or from | from or to | with | to | from | for | of | on | at | in | by | against | under"

IF_WORDS: Final = "when | whenever | where | wherever"
PROVISOS: Final = "provided | provided that | providing | providing that | as long as | so long as | on condition that"
EXCEPT_WORDS: Final = "except | except for | excluding | other than | apart from"


def _after_a_comma(phrases: str) -> str:
    """Return the phrases, each also with a comma before it."""
    return " | ".join(f"{phrase} | , {phrase}" for phrase in phrases.split(" | "))


def _each(*parts: str) -> str:
    """Return every phrase that is made of one alternative from each part. `_` is an empty alternative."""
    phrases = [""]
    for part in parts:
        phrases = [f"{start} {end}" for start in phrases for end in part.split(" | ")]
    return " | ".join(" ".join(phrase.replace("_", "").split()) for phrase in phrases)


_CORRELATIVE_JOINS: Final = "or | nor | and | , | , or | , nor"

EVERYDAY_PHRASES: Final = Phrases(
    {
        "IF": _after_a_comma(f"{IF_WORDS} | {PROVISOS} | once | as soon as | in cases where | in the event that"),
        "PROVIDED": _after_a_comma(PROVISOS),
        "ONLY_IF": _after_a_comma(_each("only", f"if | {IF_WORDS} | provided | provided that")),
        "EXACTLY_WHEN": "when and only when",
        "UNLESS": _after_a_comma(_each("except", "if | when | where")),
        "EXCEPT_FOR": _after_a_comma(EXCEPT_WORDS),
        "EXCEPTING": _after_a_comma(EXCEPT_WORDS),
        "CLOSING_COMMA": ",",
        "JOIN": "but | , but",
        "OTHERWISE": _each("_ | , | ; | , and", "otherwise", "_ | , | it is"),
        "OTHERWISE_NOT": _each("_ | , | ; | , and", "otherwise", "not | it is not"),
        "AND_ELSE": "and | , and | , or",
        "LAST_OTHERWISE": "otherwise | in all other cases | in any other case",
        "NEXT_CASE": ", | ; | and | or | , and | , or | ; and | ; or",
        "NO": "no",
        "ONLY": "only",
        "NOT": "other than | anything other than | anything but | something other than",
        "IT": "they | them | themselves",
        "THERE_IS": "there are",
        "THERE_IS_NO": "there are no",
        "FOR_EVERY": "for all",
        "HAS_NO": "do not have | no",
        "CORRELATIVE_1": "either | neither | both",
        "CORRELATIVE_2": "either | neither | both",
        "CORRELATIVE_3": "either | neither | both",
        "CORRELATIVE_JOIN_1": _CORRELATIVE_JOINS,
        "CORRELATIVE_JOIN_2": "or | nor | and",
        "CORRELATIVE_JOIN_3": _CORRELATIVE_JOINS,
        "MUTUAL": (
            "are the same | are equal | match | are the same person | are in the same | have the same | share the same "
            "| are different | differ | are different people | are in different | have different"
        ),
        "DETERMINER": "a | any | every | each | all | another | other",
        "THOSE": "those | one",
        "MODIFIER_JOIN": "or | and | ,",
        "QUALIFIER_JOIN": "and | or | but",
        "OF": "of | for",
        "RELATIVE": "that | which | who",
        "RELATIVE_JOIN": "and | or | but | and that | and which | and who | or that | or which | or who",
        "WHOSE": "whose",
        "SUCH_THAT": "where | for which | in which",
        "WITH": _each("with | without | having | of", "_ | a") + " | with no | having no",
        "WITH_JOIN": _each("and | or | but", "_ | a | no"),
        "COMPARATOR": " | ".join(COMPARATORS),
        "COMPARING_VERB": " | ".join(COMPARING_VERBS),
        "DIFFERENT": "different from | different to | differing from",
        "OR_MORE": " | ".join(OPEN_BOUNDS),
        "INCLUSIVE": "inclusive | , inclusive | ( inclusive )",
        "FROM": "from",
        "FROM_TO": "to",
        "OLDER": "older than | younger than | newer than",
        "AGO": "ago | old | in the past | from now | from today | in the future",
        "WITHIN": "within",
        "WITHIN_OF": "of | after | before | from | following | prior to",
        "WITHIN_LAST": _each("within | in | during", "the", "last | past | previous | preceding | next | coming"),
        "FIELD_VERB": AMOUNT_VERBS,
        "FIELD_ACTION": "costs | cost | totals | amounts to | amount to",
        "HAS_LINK": "has | have | involves | involve",
        "LINK": f"{LINKING_WORDS} | involving | concerning",
        "ATTRIBUTE_OF": "of | in",
        "IN": "in | in the | in a",
        "LIKENESS": " | ".join(LIKENESSES),
        "LIKENESS_JOIN": "and | , | , and",
        "THAN": "than | as | from | to",
        "CAPPED": ", up to a maximum of | , subject to a maximum of | , subject to a minimum of | , capped at",
        "MULTIPLE": " | ".join(MULTIPLES),
        "SHARE_AND": "and",
        "THAT_OF": "that of",
        "NUMBER_WORD": " | ".join(NUMBER_WORDS),
    }
)
ONE_UNIT: Final = frozenset(("a", unit) for unit in TIME_UNITS)
