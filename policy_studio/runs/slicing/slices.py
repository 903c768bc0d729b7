"""Following a change up through the rules to the outcomes, and outcomes down through them to the records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from functools import cached_property
from typing import Final, NamedTuple, TypeAlias

from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import DAY_LIST, Atom, Evidence, Record, names_in
from policy_studio.logic.rules import Outcome, asked_term
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Condition,
    Expression,
    Given,
    Read,
    Some,
    Statement,
    Term,
    Variable,
    parts_of,
)
from policy_studio.logic.values import UNKNOWN
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.slicing.cells import CellIndex, Cells, Possible
from policy_studio.runs.slicing.narrowing import Domain, Domains, Narrowing, TooWide

# Some atoms of one predicate are given by a domain for each argument, and are all the combinations of those.
Arguments: TypeAlias = tuple[Domain, ...]
# Some of an outcome's decisions are given likewise, by the names that each of its variables stands for.
Subjects: TypeAlias = Sequence[AbstractSet[Possible]]

# A unit of work is about one look-up, and to decide a record costs some dozens. A small run is quick either way.
_WORK_PER_RECORD: Final = 8
_LEAST_WORK: Final = 20_000


class Slicer:
    """Slices one run, or the run with some of its cells changed. Its methods raise TooWide."""

    def __init__(self, index: CellIndex, after: Facts, changed: Iterable[Atom]) -> None:
        """`after` has the same records as the indexed facts, and differs from them only at the changed atoms."""
        self._facts, self._plan = after, after.plan
        self._cells = Cells(index, after, changed)
        size = sum(map(len, after.names.values()))
        self._narrowing = Narrowing(self._cells, _LEAST_WORK + _WORK_PER_RECORD * size)

    # From the changed cells up to the outcomes

    def affected(self) -> dict[int, Subjects]:
        """Return the decisions that the changes could alter, by the outcome's position among the policy's."""
        if any(outcome.is_chosen for outcome in self._plan.book.outcomes):  # The very questions may change.
            raise TooWide
        agenda = _Agenda(self._plan)
        for predicate, atoms in self._cells.changed.items():
            for arguments in atoms:
                agenda.add(predicate, tuple({argument} for argument in arguments))
        while agenda:
            predicate, changed = agenda.take(lowest=True)
            for use in self._uses.get(predicate, ()):
                if (domains := self._reading(use.read, changed, use.guards)) is not None:
                    agenda.add(use.reader, tuple(self._arguments(use.head, domains)))
        found: dict[int, Subjects] = {}
        for position, outcome in enumerate(self._plan.book.outcomes):
            term = asked_term(outcome.query)
            reached = agenda.reached.get(term.predicate)
            if reached is not None and (domains := self._narrowing.bound(term.arguments, reached)) is not None:
                found[position] = [self._names(it.kind, domains.get(it)) for it in outcome.variables]
        return found

    @cached_property
    def _uses(self) -> Mapping[str, Sequence[_Use]]:
        """Where each predicate is read, in the rules that the outcomes need."""
        uses = defaultdict(list)
        asked = [asked_term(outcome.query).predicate for outcome in self._plan.book.outcomes]
        for predicate in reachable(asked, self._plan.needs):
            for rule in self._plan.rules.get(predicate, ()):
                for term in rule.terms:
                    for read, guards in _guarded_reads(term, (rule.condition,)):
                        uses[read.predicate].append(_Use(predicate, rule.arguments, read, guards))
        return uses

    def _reading(
        self, read: Read | Statement | Given, changed: Arguments, guards: Iterable[Condition]
    ) -> Domains | None:
        """Return the domains within which the term reads one of the changed atoms to some effect, or None."""
        domains: Domains = {}
        kinds = self._plan.predicates[read.predicate].argument_kinds
        for kind, argument, domain in zip(kinds, read.arguments, changed, strict=True):
            if domain is not None:
                # A blank date is exact if its declared bounds meet.
                self._narrowing.restrict(argument, domain | {UNKNOWN} if kind == DATE_KIND else domain, domains)
        return self._narrowing.narrowed(guards, domains)

    # From the outcomes down to the records

    def evidence_for(self, decisions: Iterable[tuple[Outcome, Subjects]]) -> Evidence:
        """Return the changed evidence with only the records that these decisions need, over which they are the same."""
        agenda = _Agenda(self._plan)
        needed: dict[str, set[Possible]] = {
            kind: set(self._plan.book.names.get(kind, ())) for kind in self._facts.names
        }
        for outcome, subjects in decisions:
            self._visit(asked_term(outcome.query), dict(zip(outcome.variables, subjects, strict=True)), agenda, needed)
        while agenda:
            predicate, arguments = agenda.take(lowest=False)
            for rule in self._plan.rules[predicate]:
                if (domains := self._narrowing.bound(rule.arguments, arguments)) is not None:
                    self._visit_scope(rule.existentials, rule.condition, rule.terms, domains, agenda, needed)
        self._add_referred_to(needed)
        records: dict[str, Mapping[str, Record]] = {
            kind: records if kind == DAY_LIST else self._table_of(kind, needed)
            for kind, records in self._facts.evidence.records.items()
        }
        return Evidence(records, self._facts.evidence.complete)

    def _visit(self, term: Term, domains: Domains, agenda: _Agenda, needed: dict[str, set[Possible]]) -> None:
        """Note the records and the atoms that the term may read."""
        self._narrowing.spend(1)
        if isinstance(term, Some | Aggregate):
            variable = term.variable if isinstance(term, Some) else term.member
            self._visit_scope([variable], term.condition, parts_of(term), domains, agenda, needed)
            return
        for part in parts_of(term):
            self._visit(part, domains, agenda, needed)
        if isinstance(term, Read | Statement | Given):
            kinds, arguments = self._plan.predicates[term.predicate].argument_kinds, []
            for kind, domain in zip(kinds, self._arguments(term.arguments, domains), strict=True):
                if kind != DATE_KIND:
                    needed[kind].update(domain := self._names(kind, domain))
                arguments.append(domain)
            if term.predicate in self._plan.rules:
                agenda.add(term.predicate, tuple(arguments))

    def _visit_scope(
        self,
        variables: Iterable[Variable],
        condition: Condition,
        terms: Iterable[Term],
        domains: Domains,
        agenda: _Agenda,
        needed: dict[str, set[Possible]],
    ) -> None:
        """Visit terms that count only for those choices of the variables for which the condition does not fail."""
        if (inner := self._narrowing.narrowed([condition], domains)) is None:
            return
        for variable in (variable for variable in variables if variable.kind != DATE_KIND):
            names = self._names(variable.kind, inner.get(variable))
            needed[variable.kind].update(names)
            inner[variable] = names if self._facts.complete(variable.kind) else names | {UNKNOWN}
        for term in terms:
            self._visit(term, inner, agenda, needed)

    def _add_referred_to(self, needed: dict[str, set[Possible]]) -> None:
        """Add every record that a needed one refers to. Without its cells, a join could take in what it should not."""
        pending = [(kind, name) for kind, names in needed.items() for name in names]
        while pending:
            kind, name = pending.pop()
            record = self._facts.tables[kind].get(str(name)) if kind in self._facts.tables else None
            self._narrowing.spend(_WORK_PER_RECORD)
            for fact in record.facts if record else ():
                if isinstance(fact.outcome, str):
                    for other_kind, other in names_in(fact, self._plan.predicates[fact.predicate]):
                        if other not in needed[other_kind]:
                            needed[other_kind].add(other)
                            pending.append((other_kind, other))

    def _table_of(self, kind: str, needed: Mapping[str, Collection[Possible]]) -> RecordTable:
        """Return the needed rows of a kind's table, less the pairs of a relation that have a record which is not."""
        table = self._facts.tables[kind]
        if not needed[kind]:
            return RecordTable(kind, [], {})
        part = table.partition(sorted(table.rows[str(name)] for name in needed[kind]))

        def within(record: Record) -> Record:
            predicates = self._plan.predicates
            facts = (
                fact
                for fact in record.facts
                if all(name in needed[its_kind] for its_kind, name in names_in(fact, predicates[fact.predicate]))
            )
            return replace(record, facts=tuple(facts))

        return part.changed(apart={name: within(record) for name, record in part.apart.items()})

    # What both use

    def _arguments(self, terms: Iterable[Expression], domains: Domains) -> Iterator[Domain]:
        """Yield what each term may be as an atom's argument. No atom is read at none, or at an unknown record."""
        for term in terms:
            values = self._narrowing.values(term, domains)
            held = self._plan.predicates[term.predicate].type if isinstance(term, Read) else None
            may_be_any_date = values is not None and UNKNOWN in values and held is not None and held.base != "record"
            yield None if values is None or may_be_any_date else values - {None, UNKNOWN}

    def _names(self, kind: str, domain: Domain) -> AbstractSet[Possible]:
        """Return the records of a kind that are in the domain."""
        names = self._facts.names[kind]
        self._narrowing.spend(len(names if domain is None else domain))
        return set(names) if domain is None else {name for name in domain if name in names}


class _Use(NamedTuple):
    """A term in a rule about `reader`. It has no effect where one of the guards fails."""

    reader: str
    head: Sequence[Expression]
    read: Read | Statement | Given
    guards: tuple[Condition, ...]


def _guarded_reads(
    term: Term, guards: tuple[Condition, ...]
) -> Iterator[tuple[Read | Statement | Given, tuple[Condition, ...]]]:
    """Yield each read in the term, with the conditions of the joins that it lies in."""
    if isinstance(term, Read | Statement | Given):
        yield term, guards
    elif isinstance(term, Some | Aggregate):
        guards = (term.condition, *guards)
    for part in parts_of(term):
        yield from _guarded_reads(part, guards)


class _Agenda:
    """The atoms that have been reached, and those among them that are still to be followed."""

    def __init__(self, plan: Plan) -> None:
        self._strata = plan.strata
        self.reached: dict[str, list[set[Possible] | None]] = {}
        self._pending: dict[str, list[set[Possible] | None]] = {}

    def __bool__(self) -> bool:
        return bool(self._pending)

    def add(self, predicate: str, arguments: Arguments) -> None:
        if any(domain is not None and not domain for domain in arguments):
            return
        is_first = predicate not in self.reached
        reached = self.reached.setdefault(predicate, [set() for _ in arguments])
        gains = [_gain(old, new) for old, new in zip(reached, arguments, strict=True)]
        if not is_first and all(gain == set() for gain in gains):
            return
        _widen(reached, gains)
        # With several arguments, a new name in one place makes new atoms with all the old ones in the others.
        pending = self._pending.setdefault(predicate, [set() for _ in arguments])
        _widen(pending, gains if len(arguments) == 1 else reached)

    def take(self, *, lowest: bool) -> tuple[str, Arguments]:
        """Take the pending atoms of the lowest or the highest stratum, so that few predicates are followed twice."""
        predicate = (min if lowest else max)(self._pending, key=lambda key: self._strata[key].number)
        return predicate, tuple(self._pending.pop(predicate))


def _gain(old: Domain, new: Domain) -> Domain:
    if old is None:
        return set()
    return None if new is None else new - old


def _widen(domains: list[set[Possible] | None], gains: Sequence[Domain]) -> None:
    for position, (domain, gain) in enumerate(zip(domains, gains, strict=True)):
        if domain is None or gain is None:
            domains[position] = None
        else:
            domain.update(gain)
