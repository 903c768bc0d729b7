"""Drafting an example: a case with every input that a predicate depends on, and the answer that the policy gives."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from itertools import count
from math import ceil, floor
from typing import Any, Final, assert_never

from policy_studio.actions.policy import Policy, PolicyRun
from policy_studio.analysis.case_text import is_among_choices
from policy_studio.evidence.model import Data
from policy_studio.evidence.record_builder import example_evidence
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.inflection import with_article
from policy_studio.language.literals import value_text
from policy_studio.language.printer import English
from policy_studio.language.prose import sentence
from policy_studio.language.syntax.includes import with_appended
from policy_studio.language.typed.figures import with_clear_decimals
from policy_studio.language.typed.types import outside_declaration
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import THING, Atom
from policy_studio.logic.rules import Predicate, Rule, Rulebook, query_term
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    AtLeast,
    Comparison,
    Constant,
    Expression,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Variable,
    parts_of,
    predicates_in,
)
from policy_studio.logic.values import Value

_STEPS: Final = {">": 1, "<": -1}

Bound = dict[Expression, Value]  # the record or the date that stands for each variable


def draft_example(policy: Policy, line: int, title: str, today: date) -> str:
    """Return the text of an example for the rule at this line, or else for the first outcome.

    Its expectation is what the policy answers now.
    """
    book = policy.read.book
    rules = [rule for rule in book.rules if rule.sentence > 0]
    if not rules:
        raise InputError("An example tests a rule, and the policy has none yet. Write one first.")
    rule = _rule_to_test(book, rules, line)
    case = _Case(book, today)
    predicate = book.predicates[rule.predicate]
    subjects = case.subjects(rule)
    asked = rule.predicate, subjects
    case.aim_at(rule, subjects, wanted=True)
    # A plain name may need its kind, where two kinds share a predicate.
    for english in (English(book.predicates), English(book.predicates, quoting=True)):
        opening = f"## Example: {title}\n\n{with_clear_decimals(case.text(english))}\n"
        unknown = (
            f"{english.atom(asked)} is unknown" if predicate.type else f"it is unknown whether {english.atom(asked)}"
        )
        try:
            trial = Policy.from_text(with_appended(book.text, f"\n\n{opening}Expect that {unknown}."))
        except PolicyError:
            continue
        example = trial.read.book.examples[-1]
        run = PolicyRun(trial, Data(example_evidence(trial.read.book, example)), example.now)
        answer = run.ask(example.expectations[0].question).answer
        if answer.kind in ("True", "False"):
            return f"{opening}Expect that {english.atom(asked, answer.kind == 'True')}.\n"
        if answer.kind == "value":
            claim = english.claim(asked, value := answer.value)
            if isinstance(value, Fraction) and value_text(value, predicate.type).startswith("about"):
                ends = (value_text(Fraction(way(value * 10_000), 10_000), predicate.type) for way in (floor, ceil))
                claim = f"{english.atom(asked)} is between {' and '.join(ends)}"
            return f"{opening}Expect that {with_clear_decimals(claim)}.\n"
        if answer.kind == "Conflict" and not predicate.type:
            return f"{opening}Expect that there is a conflict over whether {english.atom(asked)}.\n"
        return f"{opening}Expect that {unknown}.\n"
    raise InputError("No example could be drafted for this rule. Write one under a heading “## Example: …”.")


def _rule_to_test(book: Rulebook, rules: Sequence[Rule], line: int) -> Rule:
    """Return the rule at this line, or else the first rule for an outcome, or else the first of all."""
    for rule in rules:
        if rule.origin.line <= line <= rule.origin.last_line:
            return rule
    for outcome in book.outcomes:
        decided = predicates_in(query_term(outcome.query))[0]
        for rule in rules:
            if rule.predicate == decided:
                return rule
    return rules[0]


class _Case:
    """A few records, with values that lean towards making the rule apply."""

    def __init__(self, book: Rulebook, today: date) -> None:
        self._book, self._today = book, today
        self._kinds: dict[str, str] = {}  # by name
        self._facts: dict[Atom, Any] = {}
        self._blanks: set[Atom] = set()  # These are left out, so that they are not given.
        self._visited: set[Rule] = set()
        self._reads_clock = False

    def subjects(self, rule: Rule) -> tuple[Value, ...]:
        """Return a record or a date for each argument of the rule's conclusion."""
        bound: Bound = {}
        return tuple(self._argument(argument, bound) for argument in rule.arguments)

    def aim_at(self, rule: Rule, subjects: Sequence[Value], *, wanted: bool) -> None:
        """Add facts that lean towards the rule applying to these subjects, or not applying if that is not `wanted`.

        Each rule is visited once, which keeps the case small and ends recursion.
        """
        for each in (rule, *self._rules_about(rule.predicate)):
            if each not in self._visited:
                self._visited.add(each)
                bound: Bound = dict(zip(each.arguments, subjects, strict=True))
                for term in each.terms:
                    self._lean(term, bound, wanted == (each.outcome == rule.outcome))

    def text(self, english: English) -> str:
        """Return the case as sentences."""
        left_out = {(fact.predicate, fact.arguments) for fact in self._book.facts} | self._blanks
        facts = [english.claim(atom, value) for atom, value in self._facts.items() if atom not in left_out]
        listing = " ".join(f"{name} is {with_article(kind)}." for name, kind in self._kinds.items() if kind != THING)
        clock = f"Today is {self._today}." if self._reads_clock else ""
        return "\n".join(filter(None, [clock, listing, *map(sentence, facts)]))

    def _rules_about(self, key: str) -> list[Rule]:
        return [rule for rule in self._book.rules if rule.predicate == key and rule.sentence > 0]

    def _record(self, kind: str) -> Value:
        """Return a new record of this kind, or today for a date."""
        if kind == DATE_KIND:
            return self._today
        initial = kind[0].upper() if kind != THING and kind[0].isascii() and kind[0].isalpha() else "X"
        taken = {*self._kinds, *(name for names in self._book.names.values() for name in names)}
        name = next(name for number in count(1) if (name := f"{initial}{number}") not in taken)
        self._kinds[name] = kind
        return name

    def _argument(self, term: Expression, bound: Bound) -> Value:
        if isinstance(term, Constant):
            return term.value
        if isinstance(term, Read) and self._book.predicates[term.predicate].is_input:
            self._lean(term, bound, True)
            return self._facts[self._atom(term, bound)]  # type: ignore[no-any-return]
        if term not in bound:
            of = English(self._book.predicates).type_of(term)
            bound[term] = self._record(of.unit if of.base == "record" else DATE_KIND)
        return bound[term]

    def _atom(self, term: Read | Statement | Given, bound: Bound) -> Atom:
        return term.predicate, tuple(self._argument(argument, bound) for argument in term.arguments)

    def _lean(self, term: Term, bound: Bound, wanted: bool) -> None:
        """Give the inputs that a term reads the values that lean towards its having the `wanted` truth."""
        if isinstance(term, Comparison) and wanted and len(term.arguments) > 1:
            self._meet(term, bound)
        elif isinstance(term, Operation) and term.operator in ("today", "now"):
            self._reads_clock = True
        elif isinstance(term, Given) and not wanted:
            if (atom := self._atom(term, bound)) not in self._facts:
                self._blanks.add(atom)
        elif isinstance(term, Statement | Read | Given):
            predicate = self._book.predicates[term.predicate]
            rules = self._rules_about(term.predicate)
            atom = self._atom(term, bound)
            if rules and not predicate.is_input:
                _, subjects = atom
                concludes_true = rules[0].outcome is not False
                self.aim_at(rules[0], subjects, wanted=wanted == concludes_true)
            elif atom not in self._facts:
                self._facts[atom] = self._usual(predicate) if predicate.type else wanted
        for part in parts_of(term):
            self._lean(part, bound, _wanted_of_parts(term, wanted))

    def _meet(self, test: Comparison, bound: Bound) -> None:
        """Give an input the value that just passes the test."""
        read, limit = test.arguments[:2]
        if not isinstance(read, Read) or not (predicate := self._book.predicates[read.predicate]).is_input:
            return
        if isinstance(limit, Variable) and self._atom(read, bound) in self._facts:
            bound.setdefault(limit, self._facts[self._atom(read, bound)])
        elif isinstance(limit, Constant | Variable):
            value: Any = self._argument(limit, bound)
            if step := _STEPS.get(test.operator):
                value += step * _unit(predicate)
            if predicate.type and is_among_choices(value, predicate.type) and not outside_declaration(predicate, value):
                self._facts.setdefault(self._atom(read, bound), value)

    def _usual(self, predicate: Predicate) -> Any:
        """Return an ordinary value that the predicate's declaration allows."""
        of = predicate.type
        assert of is not None
        if of.base == "record":
            return self._record(of.unit)
        if of.base == "text":
            return of.choices[0] if of.choices else "some text"
        noon, unit = datetime.combine(self._today, time(12), UTC), _unit(predicate)
        usual = {"date": self._today, "time": noon}.get(of.base, 10 * unit)
        ends = [
            end[0] + step * unit
            for step in (0, 1, -1)
            for end in (predicate.declared.low, predicate.declared.high)
            if end
        ]
        return next((option for option in (usual, *ends) if not outside_declaration(predicate, option)), usual)


def _wanted_of_parts(term: Term, wanted: bool) -> bool:
    """Return the truth that a term's parts should have, for the term to have the `wanted` one."""
    match term:
        case Not():
            return not wanted
        case AtLeast() | Some():
            return wanted
        case Comparison() | Constant() | Operation() | Read() | Statement() | Given() | Aggregate() | Variable():
            return True
        case _:
            assert_never(term)


def _unit(predicate: Predicate) -> Any:
    """Return the step by which a value of the predicate passes a limit: a day, one per cent, or 1."""
    assert predicate.type is not None
    if predicate.type.base != "number":
        return timedelta(days=1)
    return Fraction(1, 100) if predicate.type.percent else 1
