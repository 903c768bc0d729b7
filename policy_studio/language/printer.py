"""Logic back to English, with names and figures in place of variables."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date
from fractions import Fraction
from typing import Any, Final

from policy_studio.language.inflection import base_form, plural, with_article
from policy_studio.language.syntax.lexer import in_quotes
from policy_studio.logic.records import THING, Atom
from policy_studio.logic.rules import Predicate, Template, What, Whether
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Total,
    Variable,
    conjuncts,
)
from policy_studio.logic.values import CLASH, DATE, Known, Type, Unknown, Value, decimal_places, decimal_text

CURRENCY_SIGNS: Final = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
AUXILIARIES: Final = frozenset({"is", "can", "may", "must", "should", "will", "shall"})

_SHOWN_PLACES: Final = 6
_COMPARISONS: Final = {"=": "", "<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least "}
_DATE_COMPARISONS: Final = {"=": "", "<": "before ", "<=": "on or before ", ">": "after ", ">=": "on or after "}
_CONVERSES: Final = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_INFIX: Final = {
    "plus": "plus", "minus": "minus", "times": "times", "divided by": "divided by", "power": "to the power of",
    "rounded up": "rounded up to", "rounded down": "rounded down to", "rounded nearest": "rounded to the nearest",
}  # fmt: skip


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capitalised(text) + "."


def listed(parts: Sequence[str], joiner: str = "and", most: int | None = None) -> str:
    if most is not None and len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} {joiner} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def name_text(name: str, *, plain: bool = False) -> str:
    """A name as a sentence must write it."""
    if plain and re.fullmatch(r"the( [\w&/+'-]+)+", name):
        return name
    bare = all(word[0].isupper() and word.isalnum() for word in name.split(" ") if word) and "  " not in name
    return name if name and bare else in_quotes(name)


def value_text(known: Known, value_type: Type | None) -> str:
    """`$1,200.50`, `50%`, `1,500 km`; for an unknown value, its bounds."""
    if known is None or known is CLASH:
        return "none" if known is None else "in conflict"
    if isinstance(known, Unknown):
        return _bounds_text(known, value_type)
    if isinstance(known, date):
        return known.isoformat().replace(":00+", "+").replace(":00-", "-")
    if isinstance(known, str):
        return f'"{known}"' if value_type and value_type.base == "text" else name_text(known)
    return _number_text(known, value_type or Type("number"))


def _number_text(number: int | Fraction, number_type: Type) -> str:
    number = number * 100 if number_type.percent else number
    places = decimal_places(number)
    exact = places is not None and places <= 2 * _SHOWN_PLACES
    places = places if places is not None and exact else _SHOWN_PLACES
    whole, point, rest = decimal_text(
        max(number, -number), max(places, 2) if number_type.money and places else places
    ).partition(".")
    if len(whole) > 60:
        whole, point, rest, exact = f"{whole[0]}.{whole[1:7]} × 10^{len(whole) - 1}", "", "", False
    elif len(whole) > 4 or number_type.money or number_type.unit:
        whole = f"{int(whole):,}"
    text = whole + point + rest
    if number_type.money:
        text = CURRENCY_SIGNS.get(number_type.unit, number_type.unit + " ") + text
    text += "%" if number_type.percent else f" {number_type.unit}" if number_type.unit and not number_type.money else ""
    return ("" if exact else "about ") + ("-" if number < 0 else "") + text


def _bounds_text(unknown: Unknown, value_type: Type | None) -> str:
    words = _DATE_COMPARISONS if value_type and value_type.base == "date" else _COMPARISONS
    ends = [
        words[sign if end[1] else sign + "="] + value_text(end[0], value_type)
        for sign, end in ((">", unknown.low), ("<", unknown.high))
        if end
    ]
    return " and ".join(ends) + (", or none" if unknown.maybe_none else "") if ends else "unknown"


class English:
    def __init__(
        self,
        predicates: Mapping[str, Predicate],
        bindings: Mapping[str, Any] | None = None,
        figures: Mapping[int, Known] | None = None,
        *,
        quoting: bool = False,
    ) -> None:
        """`figures` are the values of expressions, by their id, to be shown in brackets after them."""
        self._predicates = predicates
        self._bindings = bindings or {}
        self._figures = figures or {}
        self._quoting = quoting  # every name in quotes and with its kind, so that none can be mistaken

    def type_of(self, expression: Expression) -> Type:
        if isinstance(expression, Variable):
            return DATE if expression.kind == "date" else Type("record", expression.kind)
        found = self._predicates[expression.predicate].type if isinstance(expression, Read) else expression.type
        assert found is not None
        return found

    # Cells

    def atom(self, cell: Atom, affirmed: bool = True) -> str:
        """`C1 is not late`, or a value's name: `the amount of C1`."""
        predicate = self._predicates[cell[0]]
        names = [self._argument(value, kind) for value, kind in zip(cell[1], predicate.argument_kinds, strict=True)]
        return filled_in(predicate.affirmed if affirmed else predicate.denied, names)

    def claim(self, cell: Atom, outcome: Known) -> str:
        predicate = self._predicates[cell[0]]
        if predicate.type is None:
            return self.atom(cell, bool(outcome))
        if outcome is None and len(cell[1]) == 1:
            return f"{self._argument(cell[1][0], predicate.argument_kinds[0])} has no {predicate.noun}"
        return f"{self.atom(cell)} is {value_text(outcome, predicate.type)}"

    def _argument(self, value: Value, kind: str) -> str:
        if not isinstance(value, str):
            return value_text(value, DATE)
        if not self._quoting:
            return name_text(value, plain=kind == THING)
        return in_quotes(value) if kind == THING else f"the {kind} {in_quotes(value)}"

    def question(self, query: Whether | What) -> str:
        if isinstance(query, What):
            assert isinstance(query.value, Read)
            names = [self.expression(argument) for argument in query.value.arguments]
            return f"What is {filled_in(self._predicates[query.value.predicate].affirmed, names)}?"
        statement = query.condition.condition if isinstance(query.condition, Not) else query.condition
        assert isinstance(statement, Statement)
        predicate = self._predicates[statement.predicate]
        _, verb, *rest = predicate.affirmed
        if statement is not query.condition:
            return sentence(self.condition(query.condition))
        if verb not in AUXILIARIES:
            denial = str(predicate.denied[1])
            base = denial.removeprefix("does not ") if denial.startswith("does") else base_form(str(verb))
            verb, rest = ("has", rest) if denial == "has not" else ("does", [base, *rest])
        return capitalised(filled_in((verb, 0, *rest), [self.expression(term) for term in statement.arguments])) + "?"

    # Conditions

    def condition(self, condition: Condition, negated: bool = False, *, nested: bool = False) -> str:
        if isinstance(condition, Not):
            return self.condition(condition.condition, not negated, nested=nested)
        if isinstance(condition, Statement):
            predicate = self._predicates[condition.predicate]
            return filled_in(
                predicate.denied if negated else predicate.affirmed, list(map(self.expression, condition.arguments))
            )
        if isinstance(condition, Comparison):
            return self._comparison(condition, negated)
        text = self._some(condition, negated) if isinstance(condition, Some) else self._junction(condition, negated)
        return f"({text})" if nested else text

    def _junction(self, junction: AtLeast, negated: bool) -> str:
        parts = [self.condition(part, negated, nested=True) for part in junction.parts]
        needed = len(parts) + 1 - junction.count if negated else junction.count
        if not parts:
            return "never" if negated else "always"
        if needed in (1, len(parts)):
            return (" or " if needed == 1 else " and ").join(parts)
        return f"at least {needed} of these are true: {'; '.join(parts)}"

    def _some(self, some: Some, negated: bool) -> str:
        noun = variable_noun(some.variable)
        kind = some.variable.kind
        named = kind if noun == kind else f"{kind} (the {noun})"
        if some.from_every:
            *where, then = conjuncts(some.condition)
            scope = f" where {' and '.join(self.condition(part, nested=True) for part in where)}" if where else ""
            return f"{'' if negated else 'not '}for every {named}{scope}, {self.condition(then, True, nested=True)}"
        return f"there is {'no ' + named if negated else with_article(named)} where {self.condition(some.condition)}"

    def _comparison(self, comparison: Comparison, negated: bool) -> str:
        subject, *others = comparison.arguments
        if comparison.operator == "has" and isinstance(subject, Read) and len(subject.arguments) == 1:
            noun = self._predicates[subject.predicate].noun
            return f"{self.expression(subject.arguments[0])} has {'no ' + noun if negated else with_article(noun)}"
        if comparison.operator == "has":
            return f"{self.expression(subject, figure=not negated)} is {'none' if negated else 'not none'}"
        operator, figure = comparison.operator, True
        known = [self._known(argument) for argument in comparison.arguments]
        # Only where nothing is none does "not at least" come to "less than".
        if (
            negated
            and operator in _CONVERSES
            and all(k is not None and not getattr(k, "maybe_none", False) for k in known)
        ):
            operator, negated = _CONVERSES[operator], False
        if operator == "=" and not negated and isinstance(others[0], Constant | Variable):
            figure = isinstance(known[0], Unknown)  # `the category ("meal") is "meal"` says it twice
        texts = [self.expression(other) for other in others]
        if operator == "calendar":
            rest = with_article(comparison.calendar)
        elif operator in ("between", "one of"):
            rest = f"{operator} {(' and ' if operator == 'between' else ', ').join(texts)}"
        else:
            rest = (_DATE_COMPARISONS if self.type_of(subject).base in ("date", "time") else _COMPARISONS)[
                operator
            ] + texts[0]
        return f"{self.expression(subject, figure=figure)} {'is not' if negated else 'is'} {rest}"

    def _known(self, expression: Expression) -> Known:
        if isinstance(expression, Constant):
            return expression.value
        found: Known = (
            self._bindings.get(expression.name)
            if isinstance(expression, Variable)
            else self._figures.get(id(expression))
        )
        return found

    # Expressions

    def expression(self, expression: Expression, *, nested: bool = False, figure: bool = True) -> str:
        if isinstance(expression, Variable):
            value = self._bindings.get(expression.name, Unknown())
            return (
                f"the {variable_noun(expression)}"
                if isinstance(value, Unknown)
                else self._argument(value, expression.kind)
            )
        if isinstance(expression, Constant):
            if expression.type.base == "record":
                return self._argument(expression.value, expression.type.unit)
            return value_text(expression.value, expression.type)
        if isinstance(expression, Read):
            text = self._read(expression)
        elif isinstance(expression, Total):
            text = self._total(expression)
        else:
            text = self._operation(expression)
            text = f"({text})" if nested and len(expression.arguments) > 1 else text
        if (
            not figure
            or id(expression) not in self._figures
            or (nested and isinstance(expression, Operation) and expression.arguments)
        ):
            return text
        shown = value_text(self._figures[id(expression)], self.type_of(expression))
        return (
            f"{text} (that is, {shown})"
            if isinstance(expression, Operation) and expression.arguments
            else f"{text} ({shown})"
        )

    def _read(self, read: Read) -> str:
        predicate = self._predicates[read.predicate]
        if len(read.arguments) == 1 and not isinstance(read.arguments[0], Operation):
            return f"{self.expression(read.arguments[0], figure=False)}'s {predicate.noun}"
        return filled_in(
            predicate.affirmed, [self.expression(term, nested=True, figure=False) for term in read.arguments]
        )

    def _total(self, total: Total) -> str:
        members = f"{plural(total.member.kind)} where {self.condition(total.condition)}"
        if total.operator == "number":
            return f"the number of {members}"
        dated = total.type.base in ("date", "time")
        operator = {"highest": "latest", "lowest": "earliest"}[total.operator] if dated else total.operator
        noun = self._predicates[total.amount.predicate].noun if isinstance(total.amount, Read) else "value"
        return f"the {operator} {noun} of all {members}"

    def _operation(self, operation: Operation) -> str:
        operator, unit = operation.operator, operation.unit
        texts = [self.expression(argument, nested=True) for argument in operation.arguments]
        first = operation.arguments[0] if texts else None
        if isinstance(first, Operation) and {operator, first.operator} <= {"plus", "minus"}:
            texts[0] = texts[0][1:-1]  # a sum runs on from the left without parentheses
        if operator in _INFIX:
            return f"{texts[0]} {_INFIX[operator]} {texts[1]}"
        if operator in ("after", "before"):
            return f"{texts[0]} {unit if texts[0] == '1' else plural(unit)} {operator} {texts[1]}"
        if operator == "measure":
            return f"the number of {'whole ' * (unit in ('month', 'year'))}{plural(unit)} from {texts[0]} to {texts[1]}"
        if operator == "difference":
            return f"the difference between {texts[0]} and {texts[1]}"
        if operator in ("greater", "lesser") and operation.type.base != "number":
            operator = "later" if operator == "greater" else "earlier"
        return f"the {operator} of {' and '.join(texts)}" if texts else operator


def variable_noun(variable: Variable) -> str:
    noun = re.sub(r" \d+$", "", variable.name)
    return {"someone": "person", "something": "thing"}.get(noun, noun)


def filled_in(template: Template, names: Sequence[str]) -> str:
    return " ".join(names[part] if isinstance(part, int) else part for part in template)
