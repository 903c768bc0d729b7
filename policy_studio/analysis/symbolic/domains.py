"""What a fully known case consists of, for one version of a policy or for two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from typing import Any

from policy_studio.analysis.symbolic.inputs import USUAL_DAY
from policy_studio.logic.rules import Rulebook, What, Wording, query_term
from policy_studio.logic.terms import Constant, Term, walk, wordings_in
from policy_studio.logic.values import CLASH, Text, Unknown, Value, bounds, combined, simplest


class Domain:
    def __init__(self, books: Sequence[Rulebook]) -> None:
        self.books = books
        self.kinds = tuple(dict.fromkeys(kind for book in books for kind in book.kinds))
        self.names = {kind: sorted({name for book in books for name in _names(book, kind)}) for kind in self.kinds}
        self.inputs: dict[str, Wording] = {}  # as every version that has them accepts them
        self.narrowed: set[str] = set()  # one version accepts values that another refuses
        self.incompatible: set[str] = set()
        # Plain sentences declare nothing, so a case may also state what conditions use and rules conclude.
        self.optional_facts: dict[str, Wording] = {}
        concluded = {rule.wording for book in books for rule in book.rules if rule.mode != "contradiction"}
        for book in books:
            used = {key for term in _terms(book) for key in wordings_in(term)}
            for key, wording in book.wordings.items():
                if wording.is_input:
                    self._add_input(wording)
                elif book.plain and key in used:
                    (self.optional_facts if key in concluded else self.inputs)[key] = wording
        examples = [fact for book in books for example in book.examples for fact in example.facts]
        self.typical = {
            fact.wording: fact.outcome
            for fact in reversed(examples)
            if fact.wording in self.inputs and _fits(fact.outcome, self.inputs[fact.wording])
        }
        lists = {name for book in books for name in book.days}
        # With no day listed, no year is covered.
        self.added_days = {
            name: date(USUAL_DAY.year, 1, 1) for name in sorted(lists) if not any(book.days.get(name) for book in books)
        }

    def _add_input(self, wording: Wording) -> None:
        known = self.inputs.setdefault(key := wording.key, wording)
        if (known.type, known.declared, known.optional) == (wording.type, wording.declared, wording.optional):
            return
        assert known.type is not None and wording.type is not None
        first, second = (set(map(Text, each.choices)) for each in (known.type, wording.type))
        choices = tuple(one for one in known.type.choices or wording.type.choices if not second or Text(one) in second)
        alike = (known.type.base, known.type.unit) == (wording.type.base, wording.type.unit)
        declared = combined(known.declared, wording.declared) if alike else CLASH
        if declared is CLASH or (first and not choices):
            self.incompatible.add(key)
            return
        merged = replace(known.type, whole=known.type.whole or wording.type.whole, choices=choices)
        optional = known.optional and wording.optional
        self.inputs[key] = replace(known, type=merged, declared=bounds(declared), optional=optional)
        same = (first, known.type.whole, known.declared, known.optional)
        if same != (second, wording.type.whole, wording.declared, wording.optional):
            self.narrowed.add(key)

    def reads(self, book: Rulebook, key: str) -> bool:
        """Whether a case's facts with this wording are given to that version."""
        return key in book.wordings and (book.plain or book.wordings[key].is_input)

    def usual(self, wording: Wording) -> Value:
        """For an input that does not matter, and is not a reference."""
        if wording.type is None or wording.optional:
            return False if wording.type is None else None
        if wording.key in self.typical:
            return self.typical[wording.key]
        if wording.type.base == "text":
            return Text(wording.type.choices[0] if wording.type.choices else "other")
        return next(value for value in _plain_values(wording) if _fits(value, wording))


def _terms(book: Rulebook) -> Iterator[Term]:
    """Those that ask something of a case."""
    yield from (term for rule in book.rules if rule.sentence > 0 for term in rule.terms)
    yield from (guarantee.condition for guarantee in book.guarantees)
    yield from (outcome.among for outcome in book.outcomes)
    concluded = {rule.wording for rule in book.rules}
    asked = [guarantee.claim for guarantee in book.guarantees]
    asked += [outcome.query.condition for outcome in book.outcomes if not isinstance(outcome.query, What)]
    yield from (term for term in asked if concluded.isdisjoint(wordings_in(term)))


def _names(book: Rulebook, kind: str) -> Iterator[str]:
    yield from book.names.get(kind, ())
    terms: list[Term] = [term for guarantee in book.guarantees for term in (guarantee.condition, guarantee.claim)]
    terms += [query_term(o.query) for o in book.outcomes]
    for part in (part for term in terms for part in walk(term) if isinstance(part, Constant)):
        if (part.type.base, part.type.unit) == ("record", kind) and part.value is not None:
            yield str(part.value)


def _fits(value: Any, wording: Wording) -> bool:
    if wording.type is None or value is None or wording.type.base == "record":
        return wording.type is None
    if wording.type.base == "text":
        return isinstance(value, str) and (not wording.type.choices or value in wording.type.choices)
    expected = {"number": (int,) if wording.type.whole else (int, Fraction), "date": (date,), "time": (datetime,)}
    return type(value) in expected[wording.type.base] and combined(value, wording.declared) is not CLASH


def _plain_values(wording: Wording) -> Iterator[Value]:
    assert wording.type is not None
    declared: Unknown = wording.declared
    usual = {"number": 1, "date": USUAL_DAY, "time": datetime.combine(USUAL_DAY, time(12), UTC)}[wording.type.base]
    step: Any = 1 if wording.type.base == "number" else timedelta(days=1)
    yield usual  # type: ignore[misc]
    yield from (end[0] for end in (declared.low, declared.high) if end)
    yield from (end[0] + step * end[1] for end in (declared.low, declared.high) if end)
    if declared.low and declared.high:
        span = declared.high[0] - declared.low[0]
        yield (
            declared.low[0] + span / 2 if isinstance(span, timedelta) else simplest(declared.low[0] + Fraction(span, 2))
        )
