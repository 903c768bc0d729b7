"""Write facts as sentences that read back exactly."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, datetime

from policy_studio.language.literals import CURRENCY_SIGNS
from policy_studio.language.printer import English
from policy_studio.language.prose import sentence
from policy_studio.language.typed.figures import with_clear_decimals
from policy_studio.logic.lists import items_of
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import Constant
from policy_studio.logic.values import Text, Type, Value, decimal_places, decimal_text


def fact_sentence(predicates: Mapping[str, Predicate], atom: Atom, outcome: Value, *, quoting: bool = False) -> str:
    """Return the sentence that states the atom's outcome."""
    english, value_type = English(predicates, quoting=quoting), predicates[atom[0]].type
    if value_type is None or outcome is None:
        return sentence(english.claim(atom, outcome))
    is_record = value_type.base == "record"
    text = english.expression(Constant(outcome, value_type)) if is_record else literal_text(outcome, value_type)
    return sentence(f"{english.atom(atom)} is {text}")


def is_among_choices(value: Value, value_type: Type) -> bool:
    """Return False if a fact could not state the value, since it or an item of it is none of the type's choices."""
    items = items_of(str(value)) if value_type.is_list else [Text(value)]
    return not value_type.choices or all(item in value_type.choices for item in items)


def literal_text(value: Value, value_type: Type) -> str:
    """Return the value as a policy would write it. Unlike `value_text`, this never rounds a decimal."""
    assert value is not None
    if isinstance(value, datetime):
        return value.isoformat(timespec="auto" if value.second or value.microsecond else "minutes")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    number = max(value, -value) * (100 if value_type.percent else 1)
    places = decimal_places(number)
    text = decimal_text(number, max(places, 2) if places and value_type.money else places)
    if value_type.money:
        whole, point, rest = text.partition(".")
        text = f"{int(whole):,}{point}{rest}"
        text = CURRENCY_SIGNS.get(value_type.unit, value_type.unit + " ") + text
    elif value_type.percent or value_type.unit:
        text += "%" if value_type.percent else f" {value_type.unit}"
    return with_clear_decimals("-" + text if value < 0 else text)
