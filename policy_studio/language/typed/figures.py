"""Numbers, money, units, dates and times as sentences write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from typing import Final

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.literals import CURRENCY_SIGNS
from policy_studio.language.lowering.datetimes import moment_length, read_date_or_time
from policy_studio.language.syntax.lexer import Word, quote, words_of
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic import limits
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import DATE, NUMBER, TIME, Type, simplest

_CURRENCIES: Final = {sign: code for code, sign in CURRENCY_SIGNS.items()}
_POINT_THEN_THREE_DIGITS: Final = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
# Amounts in these really have three decimals.
_THOUSANDTHS: Final = frozenset({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"})
# Those who write amounts in these do not group thousands with a point, so $3.499 is a price.
_DECIMAL_POINT: Final = frozenset({"USD", "GBP"})


def currency_of(word: Word) -> str | None:
    """Return the code of the currency that a sign or a code stands for, or None for any other word."""
    if word.kind == "word" and re.fullmatch("[A-Z]{3}", word.text):
        return word.text
    return _CURRENCIES.get(word.key)


def figure_lengths(words: Sequence[Word], at: int, is_unit: Callable[[Word], bool]) -> Iterator[int]:
    """Yield each number of words that a figure which starts here could take."""
    if length := moment_length(words, at):
        yield length
    end = at
    signs = currencies = 0
    while end < len(words) and (words[end].key == "-" or currency_of(words[end])) and end < at + 2:
        if words[end].key == "-" and (end + 1 == len(words) or words[end + 1].start > words[end].end):
            return  # A dash that stands alone is no sign.
        if words[end].key == "-":
            signs += 1
        else:
            currencies += 1
        end += 1
    if end == len(words) or words[end].kind != "number" or max(signs, currencies) > 1:
        return
    if (
        [word.start for word in words[end + 1 : end + 3]] == [words[end].end, words[end].end + 1]
        and words[end + 1].key == ","
        and words[end + 2].kind == "number"
    ):
        return  # 1.200,50 and 1,2 are no numbers here, and must not be read as lists.
    after = words[end + 1] if end + 1 < len(words) and not currencies else None
    if after is None or after.key != "%":
        yield end + 1 - at
    if after and (after.key in ("%", "percent") or currency_of(after) or is_unit(after)):
        yield end + 2 - at


def could_be_thousands(word: Word) -> bool:
    """Return whether the word is a number like 1.000, which is a thousand in much of the world."""
    return word.kind == "number" and bool(_POINT_THEN_THREE_DIGITS.fullmatch(word.text))


def ambiguous_figures(words: Sequence[Word], vocabulary: TypedVocabulary) -> Iterator[Objection]:
    """Object to money and measures whose point could be a decimal point or could group thousands."""
    for at, word in enumerate(words):
        if not could_be_thousands(word):
            continue
        before = [mark for mark in words[max(at - 2, 0) : at] if mark.key != "-"][-1:]
        after = words[at + 1 : at + 2]
        currency = next(filter(None, map(currency_of, (*before, *after))), None)
        measured = any(
            unit.kind == "word" and vocabulary.unit_of(unit).casefold() in vocabulary.units for unit in after
        )
        if currency in _THOUSANDTHS or not (currency or measured):
            continue
        # A last zero adds nothing to a decimal, and so suggests thousands wherever it stands.
        if word.text.endswith("0") or (currency and currency not in _DECIMAL_POINT):
            yield thousands_objection(word)


def with_clear_decimals(text: str) -> str:
    """Return a sentence that the product has written, with a fourth decimal wherever three could be misread."""
    for word in reversed(words_of(text)):
        if could_be_thousands(word):
            text = f"{text[: word.end]}0{text[word.end :]}"
    return text


def thousands_objection(word: Word) -> Objection:
    """Return the objection to a number that `could_be_thousands`."""
    thousands = word.text.replace(".", ",")
    decimal = word.text.rstrip("0").rstrip(".") if word.text.endswith("0") else f"{word.text}0"
    return Objection(
        word, f"{quote([word])} may be {decimal} or {thousands}. Write “{thousands}”, or “{decimal}” for the decimal."
    )


def read_figure(words: Sequence[Word], vocabulary: TypedVocabulary) -> Constant:
    """Return the constant for words that `figure_lengths` has measured."""
    if moment_length(words, 0) == len(words):
        moment = read_date_or_time(words, vocabulary.zone)
        return Constant(moment, TIME if isinstance(moment, datetime) else DATE)
    position = next(at for at, word in enumerate(words) if word.kind == "number")
    digits = words[position].key.replace(",", "")
    if len(digits) > limits.WRITTEN_DIGITS:
        raise Refusal(words, f"{quote(words)} has over {limits.WRITTEN_DIGITS} digits, which is the limit. Shorten it.")
    number = Fraction(digits) * (-1 if any(word.key == "-" for word in words[:position]) else 1)
    currency = next(filter(None, map(currency_of, words)), None)
    # A declared unit, such as KWH, may look like a currency's code.
    if currency and (currency_of(words[-1]) is None or words[-1].key not in vocabulary.units):
        return Constant(simplest(number), Type("number", currency, money=True))
    if position == len(words) - 1:
        return Constant(simplest(number), NUMBER)
    if words[-1].key in ("%", "percent"):
        return Constant(simplest(number / 100), Type("number", percent=True))
    return Constant(simplest(number), Type("number", vocabulary.unit_of(words[-1])))
