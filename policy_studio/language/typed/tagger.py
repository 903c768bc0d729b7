"""What each word of a declared policy could start: a set phrase, one of the policy's terms, a figure or a name."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Final

from policy_studio.language.lowering.datetimes import MONTHS, WEEKDAYS, clock_time_length
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.parser import Lattice
from policy_studio.language.syntax.tagger import GROUP_WORDS, RULE_PHRASES, Offers, Phrases, group_opening
from policy_studio.language.typed.figures import figure_lengths
from policy_studio.language.typed.vocabulary import ARGUMENT_WORDS, TypedVocabulary, Words, matched
from policy_studio.logic.operators import OrderOperator

NUMBER_COMPARATORS: Final[dict[str, OrderOperator]] = {
    "more than": ">", "greater than": ">", "less than": "<", "fewer than": "<", "at least": ">=", "at most": "<=",
    "no more than": "<=", "no less than": ">=", "no fewer than": ">=",
}  # fmt: skip
DATE_COMPARATORS: Final[dict[str, OrderOperator]] = {
    "before": "<", "after": ">", "on or before": "<=", "on or after": ">=", "earlier than": "<", "later than": ">",
    "no later than": "<=", "no earlier than": ">=",
}  # fmt: skip
COMPARATORS: Final[dict[str, OrderOperator]] = {
    **NUMBER_COMPARATORS, **DATE_COMPARATORS, "equal to": "=", "the same as": "=",
}  # fmt: skip
TIME_UNITS: Final = ("minute", "hour", "day", "week", "month", "year")

_YIELDING_PHRASES: Final = {
    "GIVEN": "given",
    "GIVEN_WHETHER": "it is given whether | it is not given whether",
    "IS_IT_GIVEN_WHETHER": "is it given whether",
    "TEXT_VERB": "contains | contain | starts with | start with | ends with | end with | includes | include",
    "REASON_WHY": "a reason why",
    "IS_REASON_WHY": "is a reason why | is not a reason why",
    "GROUPED_FOR": "for | , for",
    "WEEKDAY": " | ".join(f"a {day}" for day in WEEKDAYS),
    "DATES": "date | dates",
    "DIFFERENT_VALUES": "the number of different values of",
    "OPEN_AMOUNT": "(",
    "TIME_OF_DAY": "the time of day of",
    "BAND": "the part of",
}
# A parse with one of these terminals counts only where the policy's own terms give the words no reading.
YIELDING: Final = frozenset({*_YIELDING_PHRASES, "SAME_PERIOD", "PERIOD_END", "RECORD_WITH"})

SET_PHRASES: Final = Phrases(
    RULE_PHRASES,
    {
        "IS": "is | are",
        "NOT": "not",
        "DO": "does | do",
        "DO_NOT": "does not | do not",
        "HAVE": "have a | have | have no | has",
        "HAS": "has a | have a | has | have",
        "HAS_NO": "has no | have no | does not have a | do not have a | does not have",
        "HAS_NOT": "has not | have not",
        "MODAL": " | ".join(sorted(AUXILIARIES - {"is"} | {"need"})),
        "WHAT_IS": "what is | what are",
        "WHICH": "which",
        "HOW_MANY": "how many",
        "ARE_THERE": "are there",
        "WHETHER": "whether",
        "TABLE": "given by this table : | given by the first matching row of this table :",
        "COMPARATOR": " | ".join(COMPARATORS),
        "BETWEEN": "between",
        "BETWEEN_AND": "and",
        "ONE_OF": "one of",
        "LIST_JOIN": ", | or | , or",
        "NONE": "none",
        "THERE_IS": "there is a | there is another | there is at least one",
        "THERE_IS_NO": "there is no | there is not a",
        "FOR_EVERY": "for every | for each",
        "EVERY_COMMA": ",",
        "WHERE": "where",
        "TOTAL": "the total | the highest | the lowest | the average | the earliest | the latest",
        "COUNT": "the number of | the number of all",
        "OF_ALL": "of all | of all the",
        "ARGUMENT_WORD": " | ".join(ARGUMENT_WORDS),
        "ROUNDED": (
            "rounded up to | rounded down to | rounded to the nearest | rounded up to the nearest | rounded down to "
            "the nearest"
        ),
        "ADD": "plus | minus",
        "MULTIPLY": "times | divided by | multiplied by",
        "PERCENT_OF": "of",
        "POWER": "to the power of",
        "PICK": "the greater of | the lesser of | the earlier of | the later of | the difference between",
        "PICK_COMMA": ",",
        "PICK_AND": "and | , and",
        "TIME_UNIT": " | ".join(f"{unit} | {unit}s" for unit in TIME_UNITS),
        "DIRECTION": "after | before",
        "MEASURE": " | ".join(f"the number of {whole}{unit}s from" for unit in TIME_UNITS for whole in ("", "whole ")),
        "MEASURE_TO": "to",
        "PART_OF": "the year of | the month of | the date of",
        "CLOCK": "today | now",
        "IT": "it | itself",
        "OPEN": "(",
        "CLOSE": ")",
        "THE": "the",
        "RANGE_FROM": "between",
        "RANGE_TO": "and",
        "BAND_ABOVE": "above",
        "BAND_FROM": "between",
        "BAND_TO": "and",
        "AMONG_ALL": "among all | among all the",
        "GROUP_JOIN": "and | , | , and",
        "OF_EACH": "of each | of every",
    },
    _YIELDING_PHRASES,
)
# A capital on one of these is only the start of a sentence.
_NEVER_NAMES: Final = frozenset(
    """an the if then and or not is are does do has have every each another that there which what it its
    today now unless otherwise despite all none someone something everyone""".split()
)


def name_lengths(words: Sequence[Word], at: int) -> Iterator[int]:
    """Yield each number of words that a record's name which starts here could take."""
    first = words[at]
    if first.kind != "word" or first.key in _NEVER_NAMES:
        return
    if first.capitalised or any(map(str.isdigit, first.text)):
        yield 1
    end = at + 1
    while first.capitalised and end < len(words) and (words[end].capitalised or words[end].key.isdigit()):
        end += 1
        yield end - at


def with_irregular_plurals(lattice: Lattice, words: Sequence[Word], vocabulary: TypedVocabulary) -> Lattice:
    """Return the lattice with complements such as the `criteria` of `are criteria`.

    They are offered only for words that have no other parse, so that they never take the place of a name or a term.
    """
    found, offers = matched(words), [list(options) for options in lattice]
    for at in range(1, len(found)):
        if found[at - 1] == "are" or found[max(at - 2, 0) : at] == ("are", "not"):
            lengths = [len(many) for many in vocabulary.irregular_openings if found[at : at + len(many)] == many]
            offers[at] += [("COMPLEMENT", length) for length in lengths]
    return tuple([tuple(sorted(set(options))) for options in offers])


def tag(words: Sequence[Word], vocabulary: TypedVocabulary, roles: Collection[Words], has_bullets: bool) -> Lattice:
    """Return the terminals that could start at each word. `roles` are the sentence's own names for its variables."""
    found = matched(words)

    def is_unit(word: Word) -> bool:
        """Return whether it is a declared unit, or could be nothing else, so that `5 miles` is told apart from km."""
        at = words.index(word)
        free = not SET_PHRASES.at(found, at) and not vocabulary.phrases.at(found, at) and not word.capitalised
        return word.kind == "word" and (
            free or word.key.removesuffix("s") in TIME_UNITS or vocabulary.unit_of(word).casefold() in vocabulary.units
        )

    def offers(at: int) -> Offers:
        word = words[at]
        options = SET_PHRASES.at(found, at) + vocabulary.phrases.at(found, at)
        if word.kind != "word" or word.capitalised or not word.text.isalpha() or word.key in MONTHS:
            options += [("FIGURE", length) for length in figure_lengths(words, at, is_unit)]
            options += [("NAME", length) for length in name_lengths(words, at)]
        if length := clock_time_length(words, at):
            options.append(("CLOCK_TIME", length))
        if word.kind == "quoted":
            options.append(("QUOTED", 1))
        if word.key in GROUP_WORDS and (opening := group_opening(words, at)):
            options.append(("GROUP", opening[1]))
        if has_bullets and found[at:] in (("where",), ("where", ":")):
            options.append(("BULLETS", len(found) - at))
        for role in roles:
            if found[at : at + len(role) + 3] == ("(", "the", *role, ")"):
                options.append(("ROLE", len(role) + 3))
            elif found[at] in ("the", "that") and found[at + 1 : at + 1 + len(role)] == role:
                options.append(("REFERENCE", len(role) + 1))
        return options

    return tuple([tuple(sorted(set(offers(at)))) for at in range(len(words))])
