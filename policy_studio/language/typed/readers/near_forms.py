"""Words that come close to one of the longer set forms, with how that form is written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.datetimes import MONTHS, WEEKDAYS
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.typed.learning.date_declarations import PERIOD_FORM, RECURRING_FORM
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched

STANDS_ALONE: Final = (
    "A total stands alone as a value's definition. Give it a name of its own, as in “The spend of an employee is the "
    "total …”, and use that name here."
)
_TOTAL: Final = "(?:total|average|highest|lowest|earliest|latest)"
# Each pattern covers the words at which the parser may stop. They are matched in lower case, with `a` for `an`.
_ADVICE: Final = {
    r"the number of different (?!values of \()\S+(?: of \S+)?": (
        "Write it like “the number of different values of (the line's maker) among all lines”, with the parentheses."
    ),
    r"the number of (?:[a-z]+ )?days between": (
        "Write “the number of days from A to B”, which leaves one end out, or “the number of dates between A and B "
        "where …”, which has both."
    ),
    r"the date with the \S+": "Only a record can be picked. For a date, write “the latest (the date) of all dates …”.",
    rf"the {_TOTAL} (?:date(?= of all dates)|of \()": (
        "A total takes a value's name or an expression in parentheses, as in “the latest (the date) of all dates …”."
    ),
    r"the part of (?:\S+ ){1,8}?(?:over|below|under|exceeding|in excess|up to|from)": (
        "Write a band as “the part of X above A” or “the part of X between A and B”."
    ),
    r"(?<= for )the (?:.* and the )?(?:start|end|year|month|date) of the \S+(?= .*of each )": (
        "After “for” come the names of values. Give this one a rule of its own, and write its name here."
    ),
    r"^a (?:\S+ ){1,3}is a period of": PERIOD_FORM,
    rf"^every (?:\S+ ){{0,3}}(?:{'|'.join([*MONTHS, *WEEKDAYS])}) is a": RECURRING_FORM,
    r"^include [\w/-]+": 'Write the path in double quotes, like “Include "common/calendar.policy".”',
}
_PERIOD: Final = r"the (?:start|end) of the ((?:[a-z-]+ ){1,2}?)of"
_RANGE_COUNT: Final = r"(?:the number of|how many) dates between"


def near_form(words: Sequence[Word], reached: int, vocabulary: TypedVocabulary) -> Refusal | None:
    """Return the refusal of the words at which the parser stopped, if they seem to be meant as a set form."""
    for pattern, advice in _ADVICE.items():
        if found := _around(pattern, words, reached):
            return Refusal(found, f"{quote(found)} cannot be read. {advice}")
    if (found := _around(_PERIOD, words, reached)) and matched(found[4:-1]) not in vocabulary.periods:
        return Refusal(found[4:-1], f"{quote(found[4:-1])} is no period of this policy. Declare it. {PERIOD_FORM}")
    if found := _around(_RANGE_COUNT, words, reached):
        return Refusal(found, STANDS_ALONE)
    return None


def _around(pattern: str, words: Sequence[Word], at: int) -> Sequence[Word]:
    """Return the words that match the pattern and take in this position, or no words."""
    text = " ".join(key.replace(" ", "_") for key in matched(words))
    for match in re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", text):
        first, last = (text.count(" ", 0, offset) for offset in match.span())
        if first <= at <= last:
            return words[first : last + 1]
    return ()
