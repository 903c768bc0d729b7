"""Types in words, and which of them may meet."""

from __future__ import annotations

from dataclasses import replace

from policy_studio.language.inflection import with_article
from policy_studio.language.literals import value_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import CLASH, DATE, TIME_OF_DAY, Type, Value, combined


def argument_type(kind: str) -> Type:
    """Return the type of an argument of this kind."""
    return DATE if kind == DATE_KIND else Type("record", kind)


def compatible(first: Type, second: Type) -> bool:
    """Return whether values of two types may be compared. A percentage is a plain number, and a choice is text."""
    return (first.base, first.unit, first.money) == (second.base, second.unit, second.money)


def joined(first: Type, second: Type) -> Type:
    """Return the type of something that has one of two compatible types."""
    choices = tuple(sorted({*first.choices, *second.choices})) if first.choices and second.choices else ()
    return replace(first, percent=first.percent or second.percent, whole=False, choices=choices)


def type_text(of: Type) -> str:
    """Return a type as a declaration writes it, such as `money in USD`."""
    if of == TIME_OF_DAY or of.is_list:
        return "a list" if of.is_list else "a time of day"
    if of.base == "number":
        if of.unit:
            return f"money in {of.unit}" if of.money else f"a number of {of.unit}"
        return "a percentage" if of.percent else "a plain number"
    return {"date": "a date", "time": "a date and time", "text": "text"}.get(of.base) or with_article(of.unit)


def outside_declaration(predicate: Predicate, value: Value) -> str | None:
    """Return why a field cannot have this value, or None if it can."""
    assert predicate.type is not None
    if value is None:
        return None if predicate.optional else "it is not optional"
    if predicate.type.whole and getattr(value, "denominator", 1) != 1:
        return "it is a whole number"
    if (predicate.declared.low or predicate.declared.high) and combined(value, predicate.declared) is CLASH:
        return f"it is declared to be {value_text(predicate.declared, predicate.type)}"
    return None
