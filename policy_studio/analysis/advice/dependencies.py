"""Find all that a question could come to read, however its figures and its yes/no facts were changed."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Final, NamedTuple, TypeAlias, assert_never

from policy_studio.analysis.advice.situation import Named, Situation, constant
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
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
    Term,
    Variable,
    conjuncts,
    free_variables,
    parts_of,
    predicates_in,
    predicates_mentioned,
    substituted,
)
from policy_studio.logic.values import Type, Unknown, Value

# These operators compare their arguments, and so have a breakpoint where the arguments are equal.
PICKS: Final = ("greater", "lesser", "difference")

_MOST_TERMS: Final = 30_000
_MOST_RECORDS: Final = 5_000
_SPARE_RECORDS: Final = 8  # This many are kept of the records that a reference does not name or a relation leaves out.
_ANY_DAY: Final = date.min  # This stands for a date argument that is not known.

Chosen: TypeAlias = Mapping[Variable, Expression]


class ComparedPair(NamedTuple):
    """Two values whose order matters."""

    left: Expression
    right: Expression


class _TooWide(Exception):
    """The question reads too much to follow."""


class Dependencies:
    """The atoms, records and compared pairs that a term depends on in one situation."""

    def __init__(self, situation: Situation, term: Term) -> None:
        self._situation = situation
        self._predicates = situation.plan.predicates
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in situation.book.rules:
            self._rules[rule.predicate].append(rule)
        self.atoms: dict[Atom, None] = {}  # The nearest come first.
        self.tested: dict[Atom, None] = {}  # Of these it is asked whether they are given.
        self.records: dict[Named, None] = {}
        self.closed = True  # Nothing else could be read, unless a reference were changed.
        self._pairs: list[tuple[ComparedPair, set[Atom]]] = []
        self._readers: dict[Atom, set[Atom]] = defaultdict(set)
        self._read_in_ranges: set[Atom] = set()
        self._pending: deque[Atom] = deque()
        self._terms = 0
        try:
            self._visit(term, {})
            while self._pending:
                atom = self._pending.popleft()
                self._visit_rules(atom)
                self._visit_refusals(atom)
        except _TooWide:
            self.closed = False

    def pairs_on(self, atom: Atom) -> list[ComparedPair]:
        """Return the compared pairs that depend on the atom, with those nearest to the facts first."""
        moved = reachable([atom], self._readers)
        strata = self._situation.plan.strata
        found = {pair: max(strata[c[0]].number for c in read & moved) for pair, read in self._pairs if read & moved}
        return sorted(found, key=found.__getitem__)

    def bears_on_a_range(self, atom: Atom) -> bool:
        """Return True if a range of dates reads the atom, however indirectly. Its days have no compared pairs."""
        return not self._read_in_ranges.isdisjoint(reachable([atom], self._readers))

    def narrowed(self) -> Situation:
        """Return the situation with only the records that matter if they are few, and otherwise the whole of it."""
        kept = self._enough_records()
        return self._situation.narrowed(kept) if kept else self._situation

    def _enough_records(self) -> dict[Named, None] | None:
        """Return the records that are read, a few more for references to be pointed at, and all that those refer to.

        Return None if they are too many, or may not be all.
        """
        situation = self._situation
        types = (self._predicates[key].type for key, _ in self.atoms)
        kinds = dict.fromkeys(found.unit for found in types if found and found.base == "record")
        spares = ((kind, name) for kind in kinds for name in islice(situation.names(kind), _SPARE_RECORDS))
        kept = self.records | dict.fromkeys(spares)
        pending = list(kept)
        while pending and len(kept) <= _MOST_RECORDS:
            # A reference that was left out would be unknown, and its record might then count where it does not.
            fields = (fact for fact in situation.facts_of(*pending.pop()) if isinstance(fact.outcome, str))
            new = dict.fromkeys(named for fact in fields for named in situation.mentioned(fact) if named not in kept)
            kept |= new
            pending += new
        return kept if self.closed and not pending else None

    def _visit_rules(self, atom: Atom) -> None:
        for rule in self._rules[atom[0]]:
            bound: dict[Variable, Expression] = {}
            for place, argument in zip(rule.arguments, atom[1], strict=True):
                if isinstance(place, Variable):
                    bound[place] = constant(argument, place.kind)
                elif place.value != argument and isinstance(argument, str):
                    break
            else:
                for read in self._visit_each(rule.existentials, rule.terms, bound):
                    self._readers[read].add(atom)

    def _visit_refusals(self, atom: Atom) -> None:
        """Visit the conditions under which a change to this cell would have its row refused."""
        for refusal in self._situation.book.refusals:
            if atom[0] in predicates_mentioned(refusal.condition):
                self._visit(refusal.condition, {refusal.variable: constant(atom[1][0], refusal.variable.kind)})

    def _visit_each(self, variables: Sequence[Variable], terms: Sequence[Term], bound: Chosen) -> set[Atom]:
        """Visit the terms under each choice of records, and return the atoms that they read.

        The first term is the condition that the records must meet.
        """
        if not variables:
            return {atom for term in terms for atom in self._visit(term, bound)}
        variable, found = variables[0], set[Atom]()
        if variable.kind == DATE_KIND:
            # The days of a range move with its ends, so the terms are visited once, for any day.
            found = self._visit_each(variables[1:], terms, bound)
            self._read_in_ranges |= found
            return found
        for name in self._candidates(variable, terms[0], bound):  # type: ignore[arg-type]
            self.records[variable.kind, name] = None
            found |= self._visit_each(variables[1:], terms, {**bound, variable: constant(name, variable.kind)})
        if not self._situation.book.plain and variable.kind not in self._situation.evidence.complete:
            # A record that was not given: its fields are unknown, but it is compared with what is known.
            found |= self._visit_each(variables[1:], terms, bound)
        return found

    def _visit(self, term: Term, bound: Chosen) -> set[Atom]:
        """Return the atoms that the term reads, and note its records and its compared pairs."""
        self._terms += 1
        if self._terms > _MOST_TERMS:
            raise _TooWide
        match term:
            case Variable():
                return set()
            case Constant():
                self._note_record(term.type, term.value)
                return set()
            case Some():
                return self._visit_each([term.variable], parts_of(term), bound)
            case Aggregate():
                return self._visit_each([term.member], parts_of(term), bound)
            case Not() | AtLeast():
                return self._visit_parts(term, bound)
            case Read() | Statement() | Given():
                found = self._visit_parts(term, bound)
                if atom := self._atom(term, bound):
                    found.add(atom)
                    if isinstance(term, Given):
                        self.tested[atom] = None
                return found
            case Comparison() | Operation():
                found = self._visit_parts(term, bound)
                if found and (isinstance(term, Comparison) or term.operator in PICKS):
                    self._note_pairs(term.arguments, found, bound)
                return found
            case _:
                assert_never(term)

    def _visit_parts(self, term: Term, bound: Chosen) -> set[Atom]:
        return {atom for part in parts_of(term) for atom in self._visit(part, bound)}

    def _note_pairs(self, arguments: Sequence[Expression], read: set[Atom], bound: Chosen) -> None:
        """Note that the first argument is compared with each of the others, and that these atoms move them."""
        first, *others = (substituted(argument, bound) for argument in arguments)
        pairs = (ComparedPair(first, other) for other in others)
        self._pairs += [(pair, read) for pair in pairs if not any(map(free_variables, pair))]
        self.closed &= all(self._is_blind(side) for side in (first, *others) if free_variables(side))

    def _is_blind(self, expression: Expression) -> bool:
        """Return True if a value of a record that was not given has no bounds that a figure could be compared with."""
        declared = (self._predicates[key].declared for key in predicates_in(expression))
        return not isinstance(expression, Operation) and not any(found.low or found.high for found in declared)

    def _atom(self, term: Read | Statement | Given, bound: Chosen) -> Atom | None:
        """Return the atom that the term reads and queue it, or return None if an argument is none or unknown."""
        arguments: list[Value] = []
        for argument, kind in zip(term.arguments, self._predicates[term.predicate].argument_kinds, strict=True):
            value = self._value(argument, bound)
            if kind == DATE_KIND:
                value = value if isinstance(value, date) else _ANY_DAY
            elif not self._reads_only_facts(argument):
                self.closed = False
            if value is None or isinstance(value, Unknown):
                return None
            arguments.append(value)
        atom = term.predicate, tuple(arguments)
        if atom not in self.atoms:
            self.atoms[atom] = None
            self._pending.append(atom)
            if (held := self._predicates[term.predicate].type) and arguments and isinstance(arguments[0], str):
                for outcome in self._situation.stated(atom):
                    self._note_record(held, outcome)
        return atom

    def _note_record(self, held: Type, value: Value) -> None:
        if held.base == "record" and isinstance(value, str):
            self.records[held.unit, value] = None

    def _value(self, expression: Expression, bound: Chosen) -> Value | Unknown:
        ground = substituted(expression, bound)
        if isinstance(ground, Read) and len(ground.arguments) == 1 and not self._rules[ground.predicate]:
            # A field is looked up, since the reasoner would first read its whole column.
            name = self._value(ground.arguments[0], {})
            stated = set(self._situation.stated((ground.predicate, (name,)))) if isinstance(name, str) else set()
            return stated.pop() if len(stated) == 1 else Unknown()
        return Unknown() if free_variables(ground) else self._situation.value(ground)

    def _reads_only_facts(self, expression: Expression) -> bool:
        return not any(self._rules[key] for key in predicates_in(expression))

    def _candidates(self, variable: Variable, condition: Condition, bound: Chosen) -> Collection[str]:
        """Return the records that the variable may stand for.

        Only references and relations narrow them, since any other field may be supposed otherwise.
        """
        narrowed = (names for part in conjuncts(condition) for names in self._narrowed_by(part, variable, bound))
        return min(narrowed, key=len, default=self._situation.names(variable.kind))

    def _narrowed_by(self, part: Condition, variable: Variable, bound: Chosen) -> Iterator[Collection[str]]:
        """Yield the records to which this conjunct narrows the variable, if it is a reference or a relation."""
        if isinstance(part, Comparison) and part.operator == "=":
            for field, key in (part.arguments, part.arguments[::-1]):
                if self._is_reference_of(field, variable) and isinstance(name := self._fixed(key, bound), str):
                    assert isinstance(field, Read)
                    yield self._situation.may_refer_to(field.predicate, name)
        elif (
            isinstance(part, Statement)
            and self._predicates[part.predicate].is_input
            and not self._rules[part.predicate]
        ):
            names = [variable if term == variable else self._fixed(term, bound) for term in part.arguments]
            if len(names) == 2 and names.count(variable) == 1 and any(isinstance(name, str) for name in names):
                yield self._related(part.predicate, variable, names)

    def _is_reference_of(self, field: Expression, variable: Variable) -> bool:
        if not isinstance(field, Read) or field.arguments != (variable,) or self._rules[field.predicate]:
            return False
        held = self._predicates[field.predicate].type
        return held is not None and held.base == "record"

    def _fixed(self, expression: Expression, bound: Chosen) -> Value | Unknown:
        return self._value(expression, bound) if self._reads_only_facts(expression) else Unknown()

    def _related(self, key: str, variable: Variable, pattern: Sequence[object]) -> list[str]:
        """Return the records that are or may be in the relation, then a few that are not."""
        inside: list[str] = []
        outside: list[str] = []
        for name in self._situation.names(variable.kind):
            atom: Atom = key, tuple(name if place == variable else str(place) for place in pattern)
            stated = self._situation.stated(atom)
            listed_in_full = key in self._situation.record(*self._situation.subject(atom)).complete
            if any(stated) or not (stated or listed_in_full):
                inside.append(name)
            else:
                outside.append(name)
        return inside + outside[:_SPARE_RECORDS]
