"""The sentences that declare a period, or a day that comes round every year."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.datetimes import MONTHS, WEEKDAYS, moment_length, read_date_or_time
from policy_studio.language.lowering.periods import Period
from policy_studio.language.syntax.lexer import Word, begins, keys, quote, written
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text
from policy_studio.logic.rules import RecurringDay

_SUCH_AS: Final = ", such as the one that starts on"
PERIOD_FORM: Final = f"Write it like “A tax year is a period of 12 months{_SUCH_AS} 2025-04-06.”"
RECURRING_FORM: Final = (
    "Write a day like “4 July”, “Monday 5 July” or “third Monday of January”, with “first” to “fourth” or “last”."
)
# These are the days of the month on which the first Monday, say, can fall.
_WEEKS: Final = {"first": (1, 7), "second": (8, 14), "third": (15, 21), "fourth": (22, 28), "last": (-7, -1)}
_LAST_COMMON_DAY: Final = 28
_LEAP_YEAR: Final = 2000
_MOST_DIGITS: Final = 7


def is_period(words: Sequence[Word], at: int) -> bool:
    """Return whether the words after a subject declare a period. No wording has a comma, so they are no conclusion."""
    return bool(begins(words, "is a period of", at)) and any(
        begins(words, ", such as", later) for later in range(at, len(words))
    )


def declare_period(words: Sequence[Word], at: int, vocabulary: TypedVocabulary) -> None:
    """Add the period whose name ends at `at`."""
    name, rest = words[1:at], words[at + 4 :]
    if matched(name) in vocabulary.periods:
        raise Refusal(name, f"{quote(name)} is already a period. Give this one another name.")
    start = rest[2 + len(_SUCH_AS.split()) :]
    if not begins(rest, _SUCH_AS, 2) or not start or moment_length(start, 0) != len(start):
        raise Refusal(words[at:], f"{quote(words[at:])} is no period. {PERIOD_FORM}")
    digits, unit = rest[0].key.replace(",", ""), rest[1].key.removesuffix("s")
    is_whole = digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS and int(digits) > 0
    if not is_whole or unit not in ("day", "week", "month"):
        raise Refusal(
            rest[:2],
            f"A period's length is a positive whole number of days, weeks or months, and {quote(rest[:2])} is not.",
        )
    first = read_date_or_time(start, vocabulary.zone)
    if isinstance(first, datetime):
        raise Refusal(start, "A period starts on a day. Leave out the time.")
    if unit == "month" and first.day > _LAST_COMMON_DAY:
        raise Refusal(
            start, f"Not every month has day {first.day}, so a period of months starts on the 28th or before."
        )
    length = int(digits) * (7 if unit == "week" else 1)
    vocabulary.add_period(written(name), Period(length, "month" if unit == "month" else "day", first))


def recurring_subject_end(words: Sequence[Word]) -> int:
    """Return where the day ends in `Every 4 July is a holiday`, or 0 if the words are no such sentence."""
    found = keys(words)
    end = found.index("is") if found[0] == "every" and "is" in found[:6] else 0
    day = words[1:end]
    has_month = any(word.key in MONTHS for word in day)
    has_day = any(word.kind == "number" or word.key in WEEKDAYS for word in day)
    return end if has_month and has_day and matched(words[end + 1 :])[:1] == ("a",) else 0


def declare_recurring_day(words: Sequence[Word], at: int, vocabulary: TypedVocabulary) -> None:
    """Add the day that ends at `at` to its list, which a calendar must have named."""
    noun = words[at + 2 :] or words[at:]
    name = next((name for name in vocabulary.days if matched_text(name) == matched(noun)), None)
    if name is None and any(matched_text(name) == matched(noun) for name in vocabulary.calendars):
        raise Refusal(noun, f"{quote(noun)} is a calendar. A day can only join a list of the days that one leaves out.")
    if name is None:
        example = f"A business day is any day except a Saturday, a Sunday or {written(words[at + 1 :])}."
        raise Refusal(noun, f"No calendar has a list called {quote(noun)}. Name it in one, as in “{example}”")
    day, known = _recurring_day(words[1:at]), vocabulary.recurring_days.get(name, ())
    vocabulary.recurring_days[name] = tuple(dict.fromkeys((*known, day)))


def _recurring_day(words: Sequence[Word]) -> RecurringDay:
    found = keys(words)
    if (
        len(found) == 4
        and found[0] in _WEEKS
        and found[1] in WEEKDAYS
        and found[2] in ("of", "in")
        and found[3] in MONTHS
    ):
        return RecurringDay(MONTHS[found[3]], *_WEEKS[found[0]], WEEKDAYS.index(found[1]))
    weekday = WEEKDAYS.index(found[0]) if found[0] in WEEKDAYS else None
    rest = sorted(found[weekday is not None :])  # The day's digits come before the month's letters.
    if len(rest) != 2 or not (rest[0].isascii() and rest[0].isdigit() and len(rest[0]) <= 2) or rest[1] not in MONTHS:
        raise Refusal(words, f"{quote(words)} is no day of the year. {RECURRING_FORM}")
    month, day = MONTHS[rest[1]], int(rest[0])
    try:
        date(_LEAP_YEAR, month, day)
    except ValueError:
        raise Refusal(words, f"No year has {quote(words)}. Correct the day.") from None
    return RecurringDay(month, day, day, weekday)
