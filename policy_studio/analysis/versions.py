"""Wrap a policy that is being analysed with the look-ups that findings need."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from policy_studio.analysis.results import PolicySentence
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.deontic import duties_with_permissions
from policy_studio.language.printer import English, filled_in
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Origin, Outcome, Predicate, Rule, Rulebook, What, Whether, asked_term, query_of
from policy_studio.logic.terms import (
    ALWAYS,
    DATE_KIND,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Given,
    Operation,
    Read,
    Statement,
    Term,
    Variable,
    bound_variables,
    predicates_in,
    substituted,
    walk,
)
from policy_studio.logic.values import Value
from policy_studio.reasoner.stratification import Plan


@dataclass(frozen=True, slots=True)
class Topic:
    """A statement or value, asked of every choice of its variables."""

    key: str
    variables: tuple[Variable, ...]
    places: tuple[Variable | Constant, ...]
    among: Condition = ALWAYS
    scope: Condition = ALWAYS

    @classmethod
    def of(cls, outcome: Outcome) -> Topic:
        # The variables are named by position, so that the same outcome is the same topic in any version.
        names = {it: Variable(f"{it.kind} #{place}", it.kind) for place, it in enumerate(outcome.variables, 1)}
        asked = substituted(asked_term(outcome.query), names)
        places = tuple(place for place in asked.arguments if isinstance(place, Variable | Constant))
        among, scope = (substituted(condition, names) for condition in (outcome.among, outcome.scope))
        return cls(asked.predicate, tuple(names.values()), places, among, scope)

    @classmethod
    def about(cls, predicate: Predicate) -> Topic:
        variables = tuple(Variable(f"{kind} #{place}", kind) for place, kind in enumerate(predicate.argument_kinds, 1))
        return cls(predicate.key, variables, variables)

    @property
    def kinds(self) -> list[str]:
        return [variable.kind for variable in self.variables]

    @property
    def predicates(self) -> list[str]:
        return [self.key, *predicates_in(self.among, self.scope)]

    @property
    def unscoped(self) -> Topic:
        return replace(self, scope=ALWAYS)

    def name(self, book: Rulebook) -> str:
        """Return the predicate with any fixed argument filled in, such as `the age of a claim on 2026-12-01`."""
        if not any(isinstance(place, Constant) for place in self.places):
            return self.key
        english = English(book.predicates)
        texts = [with_article(it.kind) if isinstance(it, Variable) else english.expression(it) for it in self.places]
        return filled_in(book.predicates[self.key].affirmed, texts)

    def atom(self, subject: Sequence[Value]) -> Atom:
        values = dict(zip(self.variables, subject, strict=True))
        return self.key, tuple(values[place] if isinstance(place, Variable) else place.value for place in self.places)


class Version:
    """One version of a policy, with its stratification."""

    def __init__(self, read: ReadPolicy) -> None:
        self.read = read
        self.book = read.book
        self.plan = Plan(read.book)
        self._lines = read.book.text.split("\n")
        self.deontic_pairs = deontic_pairs_of(read.book)

    @property
    def concluded(self) -> list[str]:
        """The predicates that have rules, each after those that it reads."""
        keys = (key for key, rules in self.plan.rules.items() if any(rule.sentence > 0 for rule in rules))
        return sorted((key for key in keys if key not in self.helpers), key=lambda key: self.plan.strata[key].number)

    @cached_property
    def helpers(self) -> set[str]:
        """The values by which `the record with …` is worked out. The sentence that gives one also reads it."""
        totals = {(rule.origin, rule.predicate) for rule in self.book.rules if isinstance(rule.outcome, Aggregate)}
        return {
            key
            for rule in self.book.rules
            for key in predicates_in(rule.condition)
            if key != rule.predicate and (rule.origin, key) in totals
        }

    def cone(self, keys: Iterable[str]) -> set[str]:
        """Return these predicates and all that they depend on."""
        return reachable(keys, self.plan.mentions)

    def rules(self, key: str) -> list[Rule]:
        """Return the predicate's rules that the author wrote, without the implied ones."""
        return [rule for rule in self.plan.rules.get(key, ()) if rule.sentence > 0]

    def _terms(self, key: str) -> list[Term]:
        return [term for rule in self.plan.rules.get(key, ()) for term in rule.terms]

    def ranged_by(self, key: str) -> set[str]:
        """Return the kinds of record that the predicate's rules range over."""
        variables = [variable for rule in self.plan.rules.get(key, ()) for variable in rule.existentials]
        variables += bound_variables(*self._terms(key))
        return {variable.kind for variable in variables} - {DATE_KIND}

    def tested_by(self, key: str) -> set[str]:
        """Return the inputs of which the predicate's rules ask whether they are given."""
        return tested_inputs(*self._terms(key))

    def calendars_of(self, key: str) -> set[str]:
        """Return the names of the calendars that the predicate's rules use."""
        return calendars_in(self.book, *self._terms(key))

    def line_of(self, key: str) -> int:
        return min((rule.origin.line for rule in self.rules(key)), default=self.book.predicates[key].line)

    def sentence(self, source: Rule | Origin) -> PolicySentence:
        """Return the sentence or the table row that a rule or an origin stands for. A table loses its rows."""
        origin = source.origin if isinstance(source, Rule) else source
        row = source.row_line if isinstance(source, Rule) and 0 < source.row_line <= len(self._lines) else 0
        text = self._lines[row - 1] if row else re.split(r"\n\s*\|", origin.text)[0]
        return PolicySentence(row or origin.line, origin.label, " ".join(text.split()))

    def sentences(self, sources: Iterable[Rule | Origin]) -> tuple[PolicySentence, ...]:
        return tuple(sorted(dict.fromkeys(map(self.sentence, sources)), key=lambda sentence: sentence.line))

    def asked(self, atom: Atom) -> Read | Statement:
        """Return the term that reads the atom."""
        predicate = self.book.predicates[atom[0]]
        places = tuple(
            Constant(value, argument_type(kind)) for value, kind in zip(atom[1], predicate.argument_kinds, strict=True)
        )
        return Read(atom[0], places) if predicate.type else Statement(atom[0], places)

    def query(self, atom: Atom) -> Whether | What:
        asked = self.asked(atom)
        return query_of(asked)


def calendars_in(book: Rulebook, *terms: Term) -> set[str]:
    """Return the names of the calendars that the terms use."""
    parts = walk(*terms)
    named = {part.unit for part in parts if isinstance(part, Operation)}
    named |= {part.calendar for part in parts if isinstance(part, Comparison)}
    return named & book.calendars.keys()


def tested_inputs(*terms: Term) -> set[str]:
    """Return the inputs of which the terms ask whether they are given."""
    return {part.predicate for part in walk(*terms) if isinstance(part, Given)}


def grounded(condition: Condition, variables: Sequence[Variable], subject: Sequence[Value]) -> Condition:
    """Return the condition as it speaks of these records and dates."""
    pairs = zip(variables, subject, strict=True)
    return substituted(condition, {it: Constant(value, argument_type(it.kind)) for it, value in pairs})


def is_duty(deontic_pairs: Mapping[str, tuple[str, str]], key: str) -> bool:
    """Return True if the predicate is the `must` of a deontic pair."""
    if key not in deontic_pairs:
        return False
    duty, _ = deontic_pairs[key]
    return key == duty


def deontic_pairs_of(book: Rulebook) -> dict[str, tuple[str, str]]:
    """Return each pair of a `must` and its `may` predicate, under the key of each of the two."""
    pairs = [(duty.key, permission.key) for duty, permission in duties_with_permissions(book.predicates)]
    return {key: pair for pair in pairs for key in pair}
