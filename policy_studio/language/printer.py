"""Logic back to English, with names and figures in place of variables."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, Final, assert_never, cast

from policy_studio.language.inflection import base_form, plural, regular_plural, with_article
from policy_studio.language.literals import COMPARISON_WORDS, DATE_COMPARISON_WORDS, name_text, value_text
from policy_studio.language.prose import capitalised, sentence
from policy_studio.language.syntax.lexer import in_quotes
from policy_studio.logic.operators import ComparisonOperator
from policy_studio.logic.records import THING, Atom
from policy_studio.logic.rules import Predicate, Template, What, Whether
from policy_studio.logic.terms import (
    ALWAYS,
    DATE_KIND,
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Variable,
    all_of,
    conjuncts,
    date_range,
    parts_of,
)
from policy_studio.logic.values import (
    DATE,
    TIME_OF_DAY,
    Known,
    Type,
    Unknown,
    Value,
)

AUXILIARIES: Final = frozenset({"is", "can", "may", "must", "should", "will", "shall"})
UNLISTED: Final = "unlisted"  # This is the sugar of a calendar test that holds of the days outside a list.

_BASE_FORMS: Final = {
    "contains": "contain",
    "starts with": "start with",
    "ends with": "end with",
    "includes": "include",
}
_COMPLEMENTS: Final[dict[ComparisonOperator, ComparisonOperator]] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class English:
    """Says atoms, questions, conditions and expressions in a policy's own words."""

    def __init__(
        self,
        predicates: Mapping[str, Predicate],
        bindings: Mapping[str, Any] | None = None,
        figures: Mapping[int, Known] | None = None,
        *,
        quoting: bool = False,
    ) -> None:
        """`bindings` are the values of variables, by name.

        `figures` are the values of expressions, by their id, to be shown in brackets after them.
        """
        self._predicates = predicates
        self._bindings = bindings or {}
        self._figures = figures or {}
        self._quoting = quoting  # every name in quotes and with its kind, so that none can be mistaken

    def type_of_amount(self, aggregate: Aggregate) -> Type:
        return self.type_of(aggregate.amount) if aggregate.operator == "different" else aggregate.type

    def type_of(self, expression: Expression) -> Type:
        match expression:
            case Variable():
                return DATE if expression.kind == "date" else Type("record", expression.kind)
            case Read():
                found = self._predicates[expression.predicate].type
                assert found is not None
                return found
            case Constant() | Operation() | Aggregate():
                return expression.type
            case _:
                assert_never(expression)

    # Atoms

    def atom(self, atom: Atom, affirmed: bool = True) -> str:
        """Return a statement such as `C1 is not late`, or a value's name such as `the amount of C1`."""
        key, arguments = atom
        predicate = self._predicates[key]
        names = [self.name(value, kind) for value, kind in zip(arguments, predicate.argument_kinds, strict=True)]
        return filled_in(predicate.affirmed if affirmed else predicate.denied, names)

    def claim(self, atom: Atom, outcome: Known) -> str:
        """Return the statement that the atom has this outcome, such as `the amount of C1 is $20`."""
        key, arguments = atom
        predicate = self._predicates[key]
        if predicate.type is None:
            return self.atom(atom, bool(outcome))
        if outcome is None and len(arguments) == 1:
            return f"{self.name(arguments[0], predicate.argument_kinds[0])} has no {predicate.noun}"
        return f"{self.atom(atom)} is {value_text(outcome, predicate.type)}"

    def figure(self, expression: Expression, known: Known, value_type: Type | None) -> str:
        """Return the value that the expression has."""
        return value_text(known, value_type)

    def name(self, value: Value, kind: str) -> str:
        """Return a record's name, or a date that stands where one could."""
        if not isinstance(value, str):
            return value_text(value, DATE)
        if not self._quoting:
            return name_text(value, plain=kind == THING)
        return in_quotes(value) if kind == THING else f"the {kind} {in_quotes(value)}"

    def question(self, query: Whether | What) -> str:
        """Return the question that asks for one value or one statement. A denied statement is not inverted."""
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
            if denial == "has not":
                verb = "has"
            else:
                base = denial.removeprefix("does not ") if denial.startswith("does") else base_form(str(verb))
                verb, rest = "does", [base, *rest]
        return capitalised(filled_in((verb, 0, *rest), [self.expression(term) for term in statement.arguments])) + "?"

    # Conditions

    def condition(self, condition: Condition, negated: bool = False, *, nested: bool = False) -> str:
        """Return the condition or its negation in words. If it is `nested` and compound, it is in parentheses."""
        match condition:
            case Not():
                return self.condition(condition.condition, not negated, nested=nested)
            case Statement():
                predicate = self._predicates[condition.predicate]
                arguments = [self.expression(argument) for argument in condition.arguments]
                return filled_in(predicate.denied if negated else predicate.affirmed, arguments)
            case Given():
                return self._given(condition, negated)
            case Comparison():
                return self._comparison(condition, negated)
            case Some():
                text = self._some(condition, negated)
            case AtLeast():
                text = self._junction(condition, negated)
            case _:
                assert_never(condition)
        return f"({text})" if nested else text

    def _given(self, test: Given, negated: bool) -> str:
        verb = "is not given" if negated else "is given"
        if self._predicates[test.predicate].type:
            return f"{self._read(Read(test.predicate, test.arguments))} {verb}"
        return f"it {verb} whether {self.condition(Statement(test.predicate, test.arguments))}"

    def ranging(self, variable: Variable, condition: Condition, named: str) -> tuple[str, Condition]:
        """Return the words for a bound variable, with its range if it is a date, and the rest of its condition."""
        if variable.kind != DATE_KIND:
            return named, condition
        first, last = (self.expression(end, nested=True) for end in date_range(variable, condition))
        return f"{named} between {first} and {last}", all_of(*conjuncts(condition)[1:])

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
        named, condition = self.ranging(some.variable, some.condition, kind if noun == kind else f"{kind} (the {noun})")
        if some.from_every:
            *where, then = conjuncts(condition)
            scope = f" where {' and '.join(self.condition(part, nested=True) for part in where)}" if where else ""
            return f"{'' if negated else 'not '}for every {named}{scope}, {self.condition(then, True, nested=True)}"
        opening = f"there is {'no ' + named if negated else with_article(named)}"
        return opening if kind == DATE_KIND and condition == ALWAYS else f"{opening} where {self.condition(condition)}"

    def _comparison(self, comparison: Comparison, negated: bool) -> str:
        operator = comparison.operator
        subject, *others = comparison.arguments
        if comparison.sugar == UNLISTED:
            negated = not negated
        elif comparison.sugar:
            days = [self.expression(_date_in(side)) for side in comparison.arguments]
            rest = f"in the {comparison.sugar} as {days[1]}" if " " in comparison.sugar else f"a {comparison.sugar}"
            return f"{days[0]} {'is not' if negated else 'is'} {rest}"
        known = [self._known(argument) for argument in comparison.arguments]
        # Only where nothing is none does "not at least" come to "less than".
        if negated and operator in _COMPLEMENTS and not any(map(_may_be_none, known)):
            operator, negated = _COMPLEMENTS[operator], False
        figure = True
        if operator == "=" and not negated and isinstance(others[0], Constant | Variable):
            figure = isinstance(known[0], Unknown)  # `the category ("meal") is "meal"` would say it twice.
        texts = [self.expression(other) for other in others]
        match operator:
            case "has":
                return self._has(subject, negated)
            case "contains" | "starts with" | "ends with" | "includes":
                verb = f"does not {_BASE_FORMS[operator]}" if negated else operator
                return f"{self.expression(subject)} {verb} {texts[0]}"
            case "calendar":
                rest = with_article(comparison.calendar)
            case "between":
                rest = f"between {' and '.join(texts)}"
            case "one of":
                rest = f"one of {', '.join(texts)}"
            case "=" | "<" | "<=" | ">" | ">=":
                of = self.type_of(subject)
                words = DATE_COMPARISON_WORDS if of.base in ("date", "time") or of == TIME_OF_DAY else COMPARISON_WORDS
                rest = words[operator] + texts[0]
            case _:
                assert_never(operator)
        return f"{self.expression(subject, figure=figure)} {'is not' if negated else 'is'} {rest}"

    def _has(self, value: Expression, negated: bool) -> str:
        if isinstance(value, Read) and len(value.arguments) == 1:
            noun = self._predicates[value.predicate].noun
            return f"{self.expression(value.arguments[0])} has {'no ' + noun if negated else with_article(noun)}"
        return f"{self.expression(value, figure=not negated)} is {'none' if negated else 'not none'}"

    def _known(self, expression: Expression) -> Known:
        """Return what is known of the expression's value, or None if nothing is."""
        match expression:
            case Constant():
                return expression.value
            case Variable():
                bound: Known = self._bindings.get(expression.name)
                return bound
            case Read() | Operation() | Aggregate():
                return self._figures.get(id(expression))
            case _:
                assert_never(expression)

    # Expressions

    def expression(self, expression: Expression, *, nested: bool = False, figure: bool = True) -> str:
        """Return the expression in words, followed by its value if that is known and `figure` is set."""
        match expression:
            case Variable():
                value = self._bindings.get(expression.name, Unknown())
                if isinstance(value, Unknown):
                    return f"the {variable_noun(expression)}"
                return self.name(value, expression.kind)
            case Constant():
                if expression.type.base == "record":
                    return self.name(expression.value, expression.type.unit)
                return value_text(expression.value, expression.type)
            case Read():
                text = self._read(expression)
            case Aggregate():
                text = self._total(expression)
            case Operation():
                text = self._operation(expression)
                if nested and len(expression.arguments) > 1:
                    text = f"({text})"
            case _:
                assert_never(expression)
        is_calculation = isinstance(expression, Operation) and bool(expression.arguments)
        if not figure or id(expression) not in self._figures or (nested and is_calculation):
            return text
        shown = self.figure(expression, self._figures[id(expression)], self.type_of(expression))
        return f"{text} (that is, {shown})" if is_calculation else f"{text} ({shown})"

    def _read(self, read: Read) -> str:
        predicate = self._predicates[read.predicate]
        owner = read.arguments[0] if len(read.arguments) == 1 else None
        if isinstance(owner, Read) and len(owner.arguments) > 1:  # A `'s` would go with its last argument.
            return f"the {predicate.noun} of ({self.expression(owner, figure=False)})"
        if owner is not None and not isinstance(owner, Operation):
            return f"{self.expression(read.arguments[0], figure=False)}'s {predicate.noun}"
        return filled_in(
            predicate.affirmed, [self.expression(term, nested=True, figure=False) for term in read.arguments]
        )

    def _total(self, total: Aggregate) -> str:
        members, condition = self.ranging(total.member, total.condition, plural(total.member.kind))
        where = "" if condition == ALWAYS else f" where {self.condition(condition)}"
        return f"the {self.total_opening(total)} {total_link(total)} {members}{where}"

    def total_opening(self, total: Aggregate) -> str:
        """Return what a total takes of its members, such as `highest price` or `number`."""
        amount, is_moment = total.amount, self.type_of(total.amount).base in ("date", "time")
        picked = f"{total.member.kind} with the " if total.type.base == "record" else ""
        if isinstance(amount, Read) and amount.arguments == (total.member,) and total.operator != "different":
            noun = self._predicates[amount.predicate].noun
        else:
            noun = f"({self.expression(amount)})"
        match total.operator:
            case "number":
                return "number"
            case "different":
                return f"number of different values of {noun}"
            case "highest":
                return f"{picked}{'latest' if is_moment else 'highest'} {noun}"
            case "lowest":
                return f"{picked}{'earliest' if is_moment else 'lowest'} {noun}"
            case "total" | "average":
                return f"{total.operator} {noun}"
            case _:
                assert_never(total.operator)

    def _operation(self, operation: Operation) -> str:
        if operation.sugar:
            return self._sugared(operation)
        operator, unit = operation.operator, operation.unit
        texts = [self.expression(argument, nested=True) for argument in operation.arguments]
        first = operation.arguments[0] if texts else None
        if isinstance(first, Operation) and {operator, first.operator} <= {"plus", "minus"}:
            texts[0] = texts[0][1:-1]  # A sum runs on from the left without parentheses.
        match operator:
            case "plus" | "minus" | "times" | "divided by":
                return f"{texts[0]} {operator} {texts[1]}"
            case "power":
                return f"{texts[0]} to the power of {texts[1]}"
            case "rounded up" | "rounded down":
                return f"{texts[0]} {operator} to {texts[1]}"
            case "rounded nearest":
                return f"{texts[0]} rounded to the nearest {texts[1]}"
            case "after" | "before":
                return f"{texts[0]} {unit if texts[0] == '1' else regular_plural(unit)} {operator} {texts[1]}"
            case "measure":
                units = f"whole {unit}s" if unit in ("month", "year") else f"{unit}s"
                return f"the number of {units} from {texts[0]} to {texts[1]}"
            case "difference":
                return f"the difference between {texts[0]} and {texts[1]}"
            case "greater" | "lesser":
                for_moments = "later" if operator == "greater" else "earlier"
                return f"the {operator if operation.type.base == 'number' else for_moments} of {' and '.join(texts)}"
            case "year" | "month" | "date" | "time of day":
                return f"the {operator} of {texts[0]}"
            case "now" | "today":
                return operator
            case _:
                assert_never(operator)

    def _sugared(self, operation: Operation) -> str:
        """Return a band or the end of a period in the words that were written for it."""
        if not operation.sugar.startswith("part "):
            return f"the {operation.sugar} of {self.expression(_date_in(operation), nested=True)}"
        whole, low = parts_of(operation.arguments[1])
        parts = [*parts_of(whole), low] if operation.sugar == "part between" else [whole, low]
        texts = [self.expression(cast(Expression, part), nested=True) for part in parts]
        ends = f"between {texts[2]} and {texts[1]}" if len(texts) == 3 else f"above {texts[1]}"
        return f"the part of {texts[0]} {ends}"


def _date_in(term: Expression) -> Expression:
    """Return the date that a period or a weekday is taken of, in the term that `lowering/periods.py` wrote."""
    while isinstance(term, Operation) and term.operator != "measure":
        term = term.arguments[0]
    assert isinstance(term, Operation)
    day = term.arguments[1]
    return day.arguments[1] if isinstance(day, Operation) and day.sugar == "moved" else day


def _may_be_none(known: Known) -> bool:
    return known is None or (isinstance(known, Unknown) and known.maybe_none)


def variable_noun(variable: Variable) -> str:
    """Return what `the …` calls a variable, without the number that keeps its name unique."""
    noun = re.sub(r" \d+$", "", variable.name)
    return {"someone": "person", "something": "thing"}.get(noun, noun)


def filled_in(template: Template, names: Sequence[str]) -> str:
    """Return a predicate's words with these names as its arguments."""
    return " ".join(names[part] if isinstance(part, int) else part for part in template)


def total_link(total: Aggregate) -> str:
    """Return the words between what a total takes and its members."""
    return {"number": "of", "different": "among all"}.get(total.operator, "of all")
