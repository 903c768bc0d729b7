"""Represent a case as the reasoner sees it, and the same case with some of its facts supposed otherwise."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Final, TypeAlias

from policy_studio.language.typed.types import argument_type
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json, decode_atom
from policy_studio.logic.records import DAY_LIST, Atom, Evidence, Fact, Record, Source, names_in
from policy_studio.logic.rules import Query, Question, What, Whether, Which, query_term
from policy_studio.logic.terms import Condition, Constant, Expression, Given, Not, Read, Statement, substituted
from policy_studio.logic.values import UNKNOWN, Unknown, Value
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan

# This stands where a predicate would. With a kind for its argument, it supposes that the kind has no further records.
NO_OTHERS: Final = "there are no others"

Supposed: TypeAlias = Mapping[Atom, Value]
Named: TypeAlias = tuple[str, str]  # This is a record's kind and name.

_SMALL: Final = 2_000
_SUPPOSED: Final = Source("", "typed", 0)


def constant(value: Value, kind: str) -> Constant:
    return Constant(value, argument_type(kind))


def entries(steps: Iterable[Json]) -> Iterator[Json]:
    """Return the entries of some steps. Each speaks of one atom, and has the `rule` that was applied, if any was."""
    return (entry for step in steps for entry in step.get("statements", [step]))


class Situation:
    """A session, with the look-ups that advice needs and the means to derive what-if variants of it."""

    def __init__(self, session: Session, source: tuple[Situation, Supposed] | None = None) -> None:
        """Wrap the session. `source` is the situation that it was supposed from, whose indexes it shares."""
        self._source = source
        self._holders: dict[str, dict[Value | Unknown, list[str]]] = {}
        self.plan = session.model.plan
        self.book = session.book
        self.session = session
        self.evidence = session.evidence
        self._asked: list[Condition] = []

    def answer(self, query: Query) -> Answer:
        return self.session.answer(Question("", query))

    def value(self, expression: Expression) -> Value | Unknown:
        if isinstance(expression, Constant):
            return expression.value
        answer = self.answer(What(expression))
        return answer.value if answer.kind == "value" else UNKNOWN

    def atom_asked(self, query: Query) -> Atom | None:
        """Return the one statement or value that the question is about, or None if it is not that simple."""
        term = query_term(query)
        term = term.condition if isinstance(term, Not) else term
        return self.atom_of(term) if isinstance(term, Read | Statement) and not isinstance(query, Which) else None

    def atom_of(self, term: Read | Statement | Given) -> Atom | None:
        """Return the atom that the term reads, or None if an argument is unknown."""
        arguments = [self.value(argument) for argument in term.arguments]
        known = tuple(argument for argument in arguments if not isinstance(argument, Unknown))
        return (term.predicate, known) if len(known) == len(arguments) else None

    def about(self, atom: Atom) -> Whether | What:
        """Return the query that asks about the atom."""
        predicate = self.plan.predicates[atom[0]]
        arguments = tuple(map(constant, atom[1], predicate.argument_kinds))
        return What(Read(atom[0], arguments)) if predicate.type else Whether(Statement(atom[0], arguments))

    def truth(self, condition: Condition) -> bool | None:
        """Return True or False, or None if the condition is Unknown or in conflict."""
        self._asked.append(condition)  # The reasoner knows a `there is` by its identity, so it must stay alive.
        return {"True": True, "False": False}.get(self.answer(Whether(condition)).kind)

    def refuses_row_of(self, atom: Atom) -> bool:
        """Return True if a `Refuse the row` sentence refuses the record that holds the atom."""
        if not self.book.refusals or atom[0] == NO_OTHERS:
            return False
        kind, name = self.subject(atom)
        own = (refusal for refusal in self.book.refusals if refusal.variable.kind == kind)
        return any(self.truth(substituted(it.condition, {it.variable: constant(name, kind)})) for it in own)

    def proof(self, query: Query) -> list[Json]:
        """Return the steps of the answer's proof, each after its premises, as a certificate has them."""
        session, question = self.session, Question("", query)
        uses = session.conclude(question, session.answer(question)).body["uses"]
        return [session.graph[number].body for number in session.graph.cone(uses)]

    def atom_in(self, entry: Json) -> Atom:
        return decode_atom(entry["statement"], self.plan.predicates)

    def names(self, kind: str) -> Collection[str]:
        return self.evidence.records.get(kind) or self.book.names.get(kind, ())

    @cached_property
    def size(self) -> int:
        """A rough measure of what one run of the reasoner costs."""
        return len(self.book.rules) + len(self.book.facts) + sum(5 * len(self.names(kind)) for kind in self.book.kinds)

    @property
    def is_small(self) -> bool:
        """True if the case is small enough to be run whole, again and again."""
        return self.size <= _SMALL

    def record(self, kind: str, name: str) -> Record:
        return self.evidence.records.get(kind, {}).get(name) or Record(kind, name)

    def facts_of(self, kind: str, name: str) -> tuple[Fact, ...]:
        """Return the facts about a record, both the policy's and the data's."""
        return (*self._policy_facts.get((kind, name), ()), *self.record(kind, name).facts)

    def stated(self, atom: Atom) -> list[Value]:
        facts = self.facts_of(*self.subject(atom))
        return [fact.outcome for fact in facts if fact[:2] == atom]

    def may_refer_to(self, key: str, name: str) -> list[str]:
        """Return the records whose field of this predicate is or may be that record, and perhaps a few others."""
        if self._source:
            source, supposed = self._source
            return [*source.may_refer_to(key, name), *(str(atom[1][0]) for atom in supposed if atom[0] == key)]
        if key not in self._holders:
            holders = self._holders[key] = defaultdict(list)
            for holder in self.names(self.plan.predicates[key].argument_kinds[0]):
                stated = set(self.stated((key, (holder,))))
                holders[stated.pop() if len(stated) == 1 else UNKNOWN].append(holder)
        return [*self._holders[key].get(name, ()), *self._holders[key].get(UNKNOWN, ())]

    def subject(self, atom: Atom) -> Named:
        """Return the record that holds the atom's fact, which is its first argument."""
        return self.plan.predicates[atom[0]].argument_kinds[0], str(atom[1][0])

    def mentioned(self, fact: Fact) -> Iterator[Named]:
        return names_in(fact, self.plan.predicates.get(fact.predicate))

    @cached_property
    def _policy_facts(self) -> dict[Named | None, list[Fact]]:
        found: dict[Named | None, list[Fact]] = defaultdict(list)
        for fact in self.book.facts:
            about_record = fact.arguments and isinstance(fact.arguments[0], str)
            found[next(self.mentioned(fact)) if about_record else None].append(fact)
        return found

    def supposing(self, supposed: Supposed) -> Situation:
        """Return the situation in which each outcome takes the place of whatever was stated of its atom."""
        changed: dict[str, dict[str, Record]] = defaultdict(dict)
        complete, plan = self.evidence.complete, self.plan
        for atom, outcome in supposed.items():
            if atom[0] == NO_OTHERS:
                complete |= {str(atom[1][0])}
                continue
            kind, name = self.subject(atom)
            record = changed[kind].get(name) or self.record(kind, name)
            facts = (*(fact for fact in record.facts if fact[:2] != atom), Fact(*atom, outcome, _SUPPOSED))
            # One pair of a relation says nothing of the other pairs that could not be read.
            unreadable = record.unreadable - {atom[0]} if len(atom[1]) == 1 else record.unreadable
            changed[kind][name] = replace(record, facts=facts, unreadable=unreadable)
            for kind, name in self.mentioned(facts[-1]):
                if name not in self.names(kind):
                    changed[kind].setdefault(name, Record(kind, name))
        kept = tuple(fact for fact in self.book.facts if fact[:2] not in supposed)
        if len(kept) < len(self.book.facts):
            plan = self._plan_with(kept, self.book.names)
        records = dict(self.evidence.records)
        for kind, own in changed.items():
            given = records.get(kind) or {name: Record(kind, name) for name in self.names(kind)}
            records[kind] = ChainMap(own, given)  # type: ignore[arg-type]
        session = Session(plan, Evidence(records, complete), self.session.now)
        if self._is_judged_on_demand:
            session.judge_on_demand()
        return Situation(session, (self, supposed))

    @cached_property
    def _is_judged_on_demand(self) -> bool:
        """True if a variant need judge only the atoms that are asked. Without loops, that is quicker and as bounded."""
        return self.is_small and not self.book.plain and not any(it.recursive for it in self.plan.strata.values())

    def narrowed(self, kept: Collection[Named]) -> Situation:
        """Return the situation with only these records, which is quick to run again and again.

        The policy's facts about them move into the records.
        """
        records: dict[str, dict[str, Record]] = {kind: {} for kind in self.book.kinds}
        for kind, name in kept:
            facts = tuple(fact for fact in self.facts_of(kind, name) if all(n in kept for n in self.mentioned(fact)))
            records[kind][name] = replace(self.record(kind, name), facts=facts)
        days = {kind: lists for kind, lists in self.evidence.records.items() if kind == DAY_LIST}
        plan = self.plan
        if any(self.book.names.values()):
            plan = self._plan_with(tuple(self._policy_facts.get(None, ())), dict.fromkeys(self.book.names, ()))
        return Situation(Session(plan, Evidence({**records, **days}, self.evidence.complete), self.session.now))

    def _plan_with(self, facts: tuple[Fact, ...], names: Mapping[str, tuple[str, ...]]) -> Plan:
        return Plan(replace(self.book, predicates=dict(self.plan.predicates), facts=facts, names=names))
