"""Describe what a fully known case consists of, for one version of a policy or for two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from typing import Any

from policy_studio.analysis.case_text import is_among_choices
from policy_studio.analysis.smt.inputs import USUAL_DAY
from policy_studio.logic.rules import Predicate, Rulebook, What, query_term
from policy_studio.logic.terms import Constant, Term, predicates_in, walk
from policy_studio.logic.values import CLASH, Text, Unknown, Value, bounds, combined, simplest


class Domain:
    """The kinds, named records and inputs of the cases that all of the versions accept."""

    def __init__(self, books: Sequence[Rulebook]) -> None:
        self.books = books
        self.kinds = tuple(dict.fromkeys(kind for book in books for kind in book.kinds))
        self.names = {kind: sorted({name for book in books for name in _names(book, kind)}) for kind in self.kinds}
        self.inputs: dict[str, Predicate] = {}  # Each is narrowed to what every version that has it accepts.
        self.narrowed: set[str] = set()  # For these, one version accepts values that another refuses.
        self.incompatible: set[str] = set()  # For these, no value suits every version.
        # Plain sentences declare nothing, so a case may also state what conditions use and rules conclude.
        self.optional_facts: dict[str, Predicate] = {}
        concluded = {rule.predicate for book in books for rule in book.rules if rule.mode != "contradiction"}
        for book in books:
            used = {key for term in _terms(book) for key in predicates_in(term)}
            for key, predicate in book.predicates.items():
                if predicate.is_input:
                    self._add_input(predicate)
                elif book.plain and key in used:
                    if key in concluded:
                        self.optional_facts[key] = predicate
                    else:
                        self.inputs[key] = predicate
        examples = [fact for book in books for example in book.examples for fact in example.facts]
        self.typical = {
            fact.predicate: fact.outcome
            for fact in reversed(examples)
            if fact.predicate in self.inputs and _fits(fact.outcome, self.inputs[fact.predicate])
        }
        lists = {name for book in books for name in book.days}
        # With no day listed, no year is covered.
        self.added_days = {
            name: date(USUAL_DAY.year, 1, 1) for name in sorted(lists) if not any(book.days.get(name) for book in books)
        }

    def _add_input(self, predicate: Predicate) -> None:
        """Add an input, or narrow it to the values that an earlier version accepts too."""
        known = self.inputs.setdefault(key := predicate.key, predicate)
        if (known.type, known.declared, known.optional) == (predicate.type, predicate.declared, predicate.optional):
            return
        assert known.type is not None and predicate.type is not None
        first, second = (set(map(Text, each.choices)) for each in (known.type, predicate.type))
        choices = tuple(
            one for one in known.type.choices or predicate.type.choices if not second or Text(one) in second
        )
        alike = len({(each.base, each.unit, each.is_list) for each in (known.type, predicate.type)}) == 1
        declared = combined(known.declared, predicate.declared) if alike else CLASH
        if declared is CLASH or (first and not choices):
            self.incompatible.add(key)
            return
        merged = replace(known.type, whole=known.type.whole or predicate.type.whole, choices=choices)
        optional = known.optional and predicate.optional
        self.inputs[key] = replace(known, type=merged, declared=bounds(declared), optional=optional)
        same = (first, known.type.whole, known.declared, known.optional)
        if same != (second, predicate.type.whole, predicate.declared, predicate.optional):
            self.narrowed.add(key)

    def reads(self, book: Rulebook, key: str) -> bool:
        """Return True if a case's facts with this predicate are given to that version."""
        return key in book.predicates and (book.plain or book.predicates[key].is_input)

    def usual(self, predicate: Predicate) -> Value:
        """Return an ordinary value for an input that does not matter. The input must not be a reference."""
        if predicate.type is None:
            return False
        if predicate.optional:
            return None
        if predicate.key in self.typical:
            return self.typical[predicate.key]
        if predicate.type.base == "text":
            return Text(predicate.type.choices[0] if predicate.type.choices else "other")
        return next(value for value in _plain_values(predicate) if _fits(value, predicate))


def _terms(book: Rulebook) -> Iterator[Term]:
    """Yield the policy's terms that ask something of a case."""
    yield from (term for rule in book.rules if rule.sentence > 0 for term in rule.terms)
    yield from (guarantee.condition for guarantee in book.guarantees)
    yield from (term for outcome in book.outcomes for term in outcome.choosing)
    concluded = {rule.predicate for rule in book.rules}
    asked = [guarantee.claim for guarantee in book.guarantees]
    asked += [outcome.query.condition for outcome in book.outcomes if not isinstance(outcome.query, What)]
    yield from (term for term in asked if concluded.isdisjoint(predicates_in(term)))


def _names(book: Rulebook, kind: str) -> Iterator[str]:
    """Yield the records of this kind that the policy names, in its guarantees, outcomes and refusals too."""
    yield from book.names.get(kind, ())
    terms: list[Term] = [term for guarantee in book.guarantees for term in (guarantee.condition, guarantee.claim)]
    terms += [term for outcome in book.outcomes for term in (query_term(outcome.query), *outcome.choosing)]
    terms += [refusal.condition for refusal in book.refusals]
    for part in (part for term in terms for part in walk(term) if isinstance(part, Constant)):
        if (part.type.base, part.type.unit) == ("record", kind) and part.value is not None:
            yield str(part.value)


def _fits(value: Any, predicate: Predicate) -> bool:
    """Return True if the value is one that the input accepts, and is neither none nor a reference."""
    if predicate.type is None or value is None or predicate.type.base == "record":
        return predicate.type is None
    if predicate.type.base == "text":
        return isinstance(value, str) and is_among_choices(value, predicate.type)
    expected = {"number": (int,) if predicate.type.whole else (int, Fraction), "date": (date,), "time": (datetime,)}
    return type(value) in expected[predicate.type.base] and combined(value, predicate.declared) is not CLASH


def _plain_values(predicate: Predicate) -> Iterator[Value]:
    """Yield candidates for an ordinary value: the usual one, the ends of the range, just inside them, the middle."""
    assert predicate.type is not None
    declared: Unknown = predicate.declared
    usual = {"number": 1, "date": USUAL_DAY, "time": datetime.combine(USUAL_DAY, time(12), UTC)}[predicate.type.base]
    step: Any = 1 if predicate.type.base == "number" else timedelta(days=1)
    yield usual  # type: ignore[misc]
    ends = [end for end in (declared.low, declared.high) if end]
    yield from (value for value, _ in ends)
    yield from (value + step * inward for value, inward in ends)
    if declared.low and declared.high:
        low, high = declared.low[0], declared.high[0]
        width = high - low
        yield low + width / 2 if isinstance(width, timedelta) else simplest(low + Fraction(width, 2))
