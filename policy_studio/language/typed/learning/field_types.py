"""What stands in a field's brackets: its type, its range, and whether it is optional."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import Final

from policy_studio.language.diagnostics import Addition, Objection, Refusal, closest, did_you_mean
from policy_studio.language.inflection import with_article
from policy_studio.language.syntax.lexer import Word, begins, quote
from policy_studio.language.typed.figures import figure_lengths, read_figure
from policy_studio.language.typed.types import compatible, type_text
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched
from policy_studio.logic.lists import SEPARATOR
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import DATE, NUMBER, TEXT, TIME, Bound, Type, Unknown, Value

_SIMPLE: Final = {
    "number": NUMBER,
    "whole number": Type("number", whole=True),
    "percentage": Type("number", percent=True),
    "date": DATE,
    "date and time": TIME,
    "text": TEXT,
}
# Each limit says whether it is the lower end, and has a tilt: 1 for just above the figure, and -1 for just below it.
_LIMITS: Final = {
    "at least": (True, 0), "on or after": (True, 0), "more than": (True, 1), "after": (True, 1),
    "at most": (False, 0), "on or before": (False, 0), "less than": (False, -1), "before": (False, -1),
}  # fmt: skip
_TYPES: Final = (
    "Write “a number”, “a whole number”, “a number of km”, “money in USD”, “a percentage”, “a date”, "
    "“a date and time”, “text”, “one of …”, “a list of text”, “any of …” or a declared kind."
)


def read_field_type(words: Sequence[Word], vocabulary: TypedVocabulary) -> tuple[Type, Unknown, bool]:
    """Return a field's type, its declared range, and whether it is optional."""
    if begins(words, "one of"):
        field_type, at = _choices(words)
    elif begins(words, "any of") and matched(words) not in vocabulary.kinds:
        field_type, at = _choices(words)
        field_type = replace(field_type, is_list=True)
        if split := next((word for word in words[:at] if word.kind == "quoted" and SEPARATOR.search(word.text)), None):
            raise Refusal(split, f"A list is split at commas and semicolons, so {quote([split])} cannot be one item.")
    else:
        at = next((at for at, word in enumerate(words) if word.key == ","), len(words))
        field_type = _named_type(words[:at] or words, vocabulary)
    ends: dict[bool, Bound] = {}  # by whether it is the lower one
    optional = False
    while at < len(words):
        if words[at].key in (",", "and", "optional"):
            optional |= words[at].key == "optional"
            at += 1
            continue
        start = at
        if words[at].key == "between":
            low, at = _limit(words, at + 1, field_type, vocabulary)
            high, at = _limit(words, at + begins(words, "and", at), field_type, vocabulary)
            new = {True: (low, 0), False: (high, 0)}
        elif phrase := next((phrase for phrase in _LIMITS if begins(words, phrase, at)), None):
            value, at = _limit(words, at + len(phrase.split()), field_type, vocabulary)
            is_low, tilt = _LIMITS[phrase]
            new = {is_low: (value, tilt)}
        else:
            message = "is not a range. Write “at least …”, “at most …”, “between … and …” or “optional”."
            raise Refusal(words[at:], f"{quote(words[at:])} {message}")
        if new.keys() & ends.keys():
            raise Refusal(words[start:at], f"{quote(words[start:at])} sets a limit that is already set. Keep one.")
        ends |= new
    if field_type.whole:
        ends = {is_low: _whole(end, is_low) for is_low, end in ends.items()}
    low_end, high_end = ends.get(True), ends.get(False)
    if low_end and high_end and low_end > high_end:
        raise Refusal(words, f"No value fits {quote(words)}. Put the lower limit first.")
    return field_type, Unknown(low_end, high_end), optional


def limits_without_percent(words: Sequence[Word]) -> Iterator[Objection]:
    """Object to the limits of a percentage that lack their sign, as in `between 0 and 100`."""
    for word, following in zip_longest(words, words[1:]):
        signed = following is not None and following.key in ("%", "percent")
        if word.kind == "number" and not signed and Fraction(word.key.replace(",", "")) > 1:
            message = f"The field is a percentage, and {quote([word])} would be a hundred times {word.text}%. Add “%”."
            yield Objection(word, message, f"{word.text}%")


def _whole(end: Bound, is_low: bool) -> Bound:
    """Return the bound as the nearest whole number that it allows."""
    value, tilt = end
    if is_low:
        return (math.floor(value) + 1 if tilt else math.ceil(value)), 0
    return (math.ceil(value) - 1 if tilt else math.floor(value)), 0


def _named_type(words: Sequence[Word], vocabulary: TypedVocabulary) -> Type:
    found = matched(words)
    if found[0] == "a":
        found = found[1:]
    if (name := " ".join(found)) in _SIMPLE:
        return _SIMPLE[name]
    if found in vocabulary.kinds and vocabulary.kinds[found] != DATE_KIND:
        return Type("record", vocabulary.kinds[found])
    if name == "list of text":
        return replace(TEXT, is_list=True)
    if found[:1] == ("money",):
        if len(found) != 3 or found[1] != "in" or len(found[2]) != 3 or not (found[2].isascii() and found[2].isalpha()):
            raise Refusal(words, f"{quote(words)} needs a currency's three-letter code, as in “money in USD”.")
        return Type("number", found[2].upper(), money=True)
    if found[:-1] in (("number", "of"), ("whole", "number", "of")) and words[-1].kind == "word":
        return replace(_SIMPLE[" ".join(found[:-2])], unit=vocabulary.add_unit(words[-1]))
    if name in ("yes or no", "yes/no", "boolean", "true or false", "flag"):
        raise Refusal(words, "A yes/no input has a sentence of its own, like “A claim may or may not be receipted.”")
    if meant := closest(name, [*_SIMPLE, *vocabulary.record_kinds]):
        fix = meant if meant == "text" else with_article(meant)
        raise Refusal(words, f"{quote(words)} is not a type. {_TYPES}{did_you_mean(meant)}", fix)
    declaration = f"{with_article(name).capitalize()} is a kind of record."
    message = f"{quote(words)} is not a type. {_TYPES} To declare it as a kind, add “{declaration}”"
    raise Refusal(words, message, Addition(declaration))


def _choices(words: Sequence[Word]) -> tuple[Type, int]:
    """Read `one of "a", "b"`, and return its type and the position after it."""
    choices: dict[str, str] = {}
    at = 2
    while at < len(words) and (words[at].kind == "quoted" or words[at].key in (",", "or", "and")):
        word = words[at]
        if word.kind == "quoted":
            first_spelling = choices.setdefault(word.text.casefold(), word.text)
            if not word.text or first_spelling is not word.text:
                raise Refusal(word, f"{quote([word])} is empty or listed twice. Remove it.")
        at += 1
    if not choices or (at < len(words) and words[at].key != "optional"):
        raise Refusal(words[at:] or words, 'Put each choice in double quotes, as in “one of "meal", "hotel"”.')
    return Type("text", choices=tuple(choices.values())), at


def _limit(words: Sequence[Word], at: int, field_type: Type, vocabulary: TypedVocabulary) -> tuple[Value, int]:
    """Read the figure of a limit, and return its value and the position after it."""

    def is_unit(word: Word) -> bool:
        return word.kind == "word" and word.key not in ("and", "optional")

    length = max(figure_lengths(words, at, is_unit), default=0) if at < len(words) else 0
    if not length:
        raise Refusal(
            words[at:] or words, f"A limit in {quote(words)} is missing. Write a figure, as in “at least $0”."
        )
    figure = read_figure(words[at : at + length], vocabulary)
    if not compatible(figure.type, field_type):
        raise Refusal(
            words[at : at + length],
            f"{quote(words[at : at + length])} is {type_text(figure.type)}, but the field is {type_text(field_type)}. "
            "Write the limit in the field's own terms.",
        )
    return figure.value, at + length
