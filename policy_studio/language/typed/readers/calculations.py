"""The operations on values, and the types that each takes and gives.

Each public function checks its operands, and returns the result or raises Refusal. `words` are those of the whole.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import regular_plural
from policy_studio.language.lowering import periods
from policy_studio.language.syntax.lexer import Word, keys, quote, written
from policy_studio.language.typed.readers.operands import Operand, fitted, typed
from policy_studio.language.typed.tagger import TIME_UNITS
from policy_studio.language.typed.types import compatible, joined, type_text
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text
from policy_studio.logic.operators import ArithmeticOperator, DatePartOperator, Operator, RoundingOperator
from policy_studio.logic.terms import Constant, Expression, Operation
from policy_studio.logic.values import DATE, NUMBER, TIME_OF_DAY, Type

# These give the operator for the word that tells one set phrase from the others of its terminal.
_ARITHMETIC: Final[dict[str, ArithmeticOperator]] = {
    "plus": "plus", "minus": "minus", "times": "times", "multiplied": "times", "of": "times", "divided": "divided by",
    "to": "power",
}  # fmt: skip
_ROUNDINGS: Final[dict[str, RoundingOperator]] = {"up": "rounded up", "down": "rounded down", "to": "rounded nearest"}
_DATE_PARTS: Final[dict[str, DatePartOperator]] = {"year": "year", "month": "month", "date": "date"}
_PICKS: Final[dict[str, Operator]] = {
    "greater": "greater",
    "later": "greater",
    "lesser": "lesser",
    "earlier": "lesser",
    "difference": "difference",
}


def _result(
    words: Sequence[Word], operator: Operator, arguments: Sequence[Expression], of: Type, unit: str = ""
) -> Operand:
    of = replace(of, whole=False)
    return Operand(words, Operation(operator, tuple(arguments), of, unit), of)


def _number(operand: Operand, where: Sequence[Word]) -> tuple[Expression, Type]:
    """Return the operand's expression and type, or raise Refusal unless it is a number, as `where` needs."""
    expression, of = typed(operand)
    if of.base != "number":
        advice = "Shift it like “15 days after …”, or measure “the number of days from … to …”."
        advice = advice if of.base in ("date", "time") else "Use a number."
        raise Refusal(operand.words, f"{operand.description}, but {quote(where)} takes numbers. {advice}")
    return expression, of


def _moment(operand: Operand, where: Sequence[Word]) -> tuple[Expression, Type]:
    """Return the operand's expression and type, or raise Refusal unless it is a date or a time."""
    expression, of = typed(operand)
    if of.base not in ("date", "time"):
        raise Refusal(
            operand.words, f"{operand.description}, but {quote(where)} takes a date, or a date and time. Use one."
        )
    return expression, of


def _needs_parentheses(words: Sequence[Word], operator: Sequence[Word]) -> Refusal:
    return Refusal(
        words,
        f"In {quote(words)}, {quote(operator)} could apply to the whole or to a part. Put parentheses round what it "
        "applies to.",
    )


def arithmetic(words: Sequence[Word], left: Operand, sign: Sequence[Word], right: Operand) -> Operand:
    """Return a sum, a difference, a product, a quotient, a power or a percentage of something."""
    operator = _ARITHMETIC[sign[0].key]
    (first, one), (second, other) = _number(left, sign), _number(right, sign)
    if left.open_ended or (operator == "power" and left.words[0].key == "-"):
        raise _needs_parentheses(words, sign)
    if operator in ("plus", "minus"):
        second, of = fitted(right, one, quote(left.words)), joined(one, other)
    elif sign[0].key == "of":
        if not one.percent:
            raise Refusal(left.words, f"{left.description}, and “of” takes a percentage. Write “times” instead.")
        of = other
    elif operator == "divided by" and other.unit and compatible(one, other):
        of = NUMBER
    elif (one.unit and operator == "power") or (other.unit and (one.unit or operator != "times")):
        message = (
            f"{left.description} and {right.description}, so {quote(words)} has no type. Make one of them a plain "
            "number"
        )
        raise Refusal(words, f"{message}, for example by dividing it by 1 of its unit.")
    elif operator == "times" and (one.unit or other.unit):
        of = one if one.unit else other
    elif operator == "times":
        of = replace(NUMBER, percent=one.percent and other.percent)
    else:
        of = one if operator == "divided by" and not other.percent else replace(one, percent=False)
    if operator == "power" and isinstance(second, Constant) and getattr(second.value, "denominator", 1) != 1:
        raise Refusal(
            right.words,
            f"An exponent is a whole number, and {quote(right.words)} is not. Roots are not exact, so leave them out.",
        )
    return replace(_result(words, operator, (first, second), of), arithmetic=True, open_ended=right.open_ended)


def rounded(words: Sequence[Word], number: Operand, how: Sequence[Word], step: Operand) -> Operand:
    """Return `… rounded up to …` or the like."""
    expression, of = _number(number, how)
    if number.arithmetic or number.open_ended or step.arithmetic:
        raise _needs_parentheses(words, how)
    size = fitted(step, of, quote(number.words))
    if isinstance(size, Constant) and not size.value > 0:  # type: ignore[operator]
        raise Refusal(
            step.words, f"Nothing can be rounded to {quote(step.words)}. Write a step above zero, such as 1 or $0.01."
        )
    return _result(words, _ROUNDINGS[how[1].key], (expression, size), of)


def picked(words: Sequence[Word], how: Sequence[Word], operands: Sequence[Operand]) -> Operand:
    """Return `the greater of …`, `the difference between …` or the like."""
    word = how[1].key
    expression, of = (_moment if word in ("earlier", "later") else _number)(operands[0], how)
    if word == "difference" and len(operands) > 2:
        raise Refusal(words, "A difference is between two values. Remove the others.")
    for operand in operands[1:]:
        second, of = fitted(operand, of, quote(operands[0].words)), joined(of, typed(operand)[1])
        expression = Operation(_PICKS[word], (expression, second), of)
    return Operand(words, expression, of, open_ended=of.base == "number")


def shifted(
    words: Sequence[Word],
    amount: Operand,
    unit: Sequence[Word],
    direction: Word,
    start: Operand,
    vocabulary: TypedVocabulary,
) -> Operand:
    """Return `15 days after …` or the like."""
    names = (*TIME_UNITS, *vocabulary.calendars)
    name = next(name for name in names if matched(unit) in (matched_text(name), matched_text(regular_plural(name))))
    if name in vocabulary.days:
        raise Refusal(
            unit, f"{quote(unit)} is a list of days, and no calendar. Count in a calendar, such as “business days”."
        )
    units = regular_plural(name)
    count, counted = _number(amount, unit)
    if (
        isinstance(count, Constant)
        and counted.unit
        and not counted.money
        and counted.unit.casefold() not in vocabulary.units
    ):
        calendar = f"{amount.words[-1].key} {name}"
        message = (
            f"The policy does not say what a {calendar} is. Add “A {calendar} is any day except a Saturday or a "
            "Sunday.” or the like."
        )
        raise Refusal([amount.words[-1], *unit], message)
    if counted.unit.casefold() not in ("", name, units):
        raise Refusal(amount.words, f"{amount.description}, and cannot count {units}. Use a plain number.")
    moment, of = _moment(start, [*unit, direction])
    if of.base == "date" and name in ("minute", "hour"):
        raise Refusal(
            words,
            f"{start.description}, which has no time of day to add {units} to. Count in days, or use a date and time.",
        )
    exact = name in ("minute", "hour") or (of.base == "time" and name in ("day", "week"))
    if isinstance(count, Constant) and not exact and getattr(count.value, "denominator", 1) != 1:
        raise Refusal(
            amount.words,
            f"A shift by {units} takes a whole number, and {quote(amount.words)} is not. Use a smaller unit.",
        )
    return _result(words, "after" if direction.key == "after" else "before", (count, moment), of, name)


def measured(words: Sequence[Word], how: Sequence[Word], start: Operand, end: Operand) -> Operand:
    """Return `the number of days from … to …` or the like."""
    unit, whole = how[-2].key.removesuffix("s"), "whole" in keys(how)
    if unit in ("month", "year") and not whole:
        message = f"{unit.capitalize()}s differ in length, so only whole ones are counted. Write “whole {unit}s”."
        raise Refusal(how[-2], message, f"whole {unit}s")
    if whole and unit not in ("month", "year"):
        raise Refusal(
            how,
            f"{unit.capitalize()}s are counted exactly. Leave out “whole”, and round the result if you need to.",
        )
    first, of = _moment(start, how)
    return _result(words, "measure", (first, fitted(end, of, quote(start.words))), NUMBER, unit)


def date_part(words: Sequence[Word], how: Sequence[Word], operand: Operand) -> Operand:
    """Return `the year of …`, `the month of …` or `the date of …`."""
    moment, of = _moment(operand, how)
    if how[1].key != "date":
        return _result(words, _DATE_PARTS[how[1].key], (moment,), NUMBER)
    return _result(words, "date", (moment,), DATE) if of.base == "time" else Operand(words, moment, DATE)


def day_of(operand: Operand, where: Sequence[Word]) -> Expression:
    """Return the operand's expression, or raise Refusal unless it is a date, as `where` needs."""
    expression, of = typed(operand)
    if of.base == "time":
        fix = f"the date of {written(operand.words)}"
        raise Refusal(operand.words, f"{operand.description}, but {quote(where)} takes a date. Write “{fix}”.", fix)
    if of.base != "date":
        raise Refusal(operand.words, f"{operand.description}, but {quote(where)} takes a date. Use one.")
    return expression


def period_end(words: Sequence[Word], how: Sequence[Word], day: Operand, vocabulary: TypedVocabulary) -> Operand:
    """Return `the start of the month of …` or the like."""
    name = how[4:-1]
    period = vocabulary.periods[matched(name)]
    return Operand(words, periods.period_end(period, written(name), day_of(day, how), how[1].key), DATE)


def time_of_day(words: Sequence[Word], how: Sequence[Word], operand: Operand) -> Operand:
    moment, of = typed(operand)
    if of.base != "time":
        raise Refusal(operand.words, f"{operand.description}, but {quote(how)} takes a date and time. Use one.")
    return _result(words, "time of day", (moment,), TIME_OF_DAY)


def band(words: Sequence[Word], how: Sequence[Word], operands: Sequence[Operand]) -> Operand:
    """Return `the part of X above A`, or `the part of X between A and B`."""
    whole, of = _number(operands[0], how)
    low, *high = (fitted(end, of, quote(operands[0].words)) for end in operands[1:])
    of = replace(of, whole=False)
    if high:
        ends = [end.value for end in (low, *high) if isinstance(end, Constant)]
        if len(ends) == 2 and ends[1] < ends[0]:  # type: ignore[operator]
            raise Refusal(words, f"{quote(words)} is always nothing. Put the lower end first.")
        whole = Operation("lesser", (whole, *high), of)
    excess = Operation("minus", (whole, low), of)
    part = Operation("greater", (Constant(0, of), excess), of, sugar="part between" if high else "part above")
    return Operand(words, part, of, open_ended=True)


def require_a_value(operand: Operand) -> None:
    """Refuse a list or a time of day, which can only be tested."""
    if operand.type and operand.type.is_list:
        raise Refusal(
            operand.words, f"{operand.description}, which can only be tested with “includes”, “has” or “is given”."
        )
    if operand.type == TIME_OF_DAY:
        raise Refusal(operand.words, f"{operand.description}, which can only be compared, as in “is before 08:00”.")


def total_type(operator: Word, amount: Operand) -> Type:
    """Return the type of an aggregate such as `the highest amount of all claims`."""
    _, of = typed(amount)
    dated = operator.key in ("earliest", "latest")
    if of.base not in (("date", "time") if dated else ("number",)):
        advice = "“earliest” and “latest” take dates, and “total”, “highest”, “lowest” and “average” take numbers."
        raise Refusal([operator, *amount.words], f"{quote(amount.words)} is {type_text(of)}. {advice}")
    return replace(of, whole=False)
