"""The fixed world, which has a run's own records. What no free atom can affect is taken from the run itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from policy_studio.analysis.smt.calendars import Days
from policy_studio.analysis.smt.dates import is_a_day
from policy_studio.analysis.smt.finite import FiniteEncoding
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, between, is_fixed, less, negated
from policy_studio.analysis.smt.inputs import free_truth, free_value
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.solving import Deadline, OutOfReach
from policy_studio.analysis.smt.values import Amount, Truth, blank, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, CandidateRecord, GuardedOutcome, World
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom, Constraint
from policy_studio.logic.rules import Predicate, Rulebook
from policy_studio.logic.terms import DATE_KIND, Condition, Expression, Variable
from policy_studio.logic.values import TIME, Unknown, Value
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, truth_of
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan


class FixedWorld(World):
    """The records and facts of a session, with some atoms left to the solver."""

    def __init__(self, session: Session, free: Iterable[Atom], blanks: bool, deadline: Deadline) -> None:
        self.run = run = session.model
        super().__init__({kind: list(names) for kind, names in run.facts.names.items()}, deadline)
        self._given = {kind: len(names) for kind, names in self.names.items()}
        self._now = session.now
        self.free = {atom: self._free(atom, serial, blanks) for serial, atom in enumerate(dict.fromkeys(free))}

    def _free(self, atom: Atom, serial: int, blanks: bool) -> GuardedOutcome:
        """Make the unknowns of a free atom, and keep them to the values that the data reader accepts."""
        predicate, name = self.run.plan.predicates[atom[0]], f"free {serial}"
        stated = not blanks or free_truth(f"stated {name}")
        if predicate.type is None:
            return GuardedOutcome(stated, free_truth(name))
        amount = free_value(name, predicate.type, predicate.optional)
        self.current.require(self.accepted(amount, predicate))
        if predicate.type.base == "record":
            given = between(0, amount.at, self._given[predicate.type.unit] - 1)
            self.current.require(any_of(negated(stated), amount.none, given))
        return GuardedOutcome(stated, amount)

    def atom(self, predicate: Predicate, arguments: Arguments) -> Atom | None:
        """Return the ground atom, or None if an argument is left to the solver or stands in for an unknown date."""
        places = list(zip(predicate.argument_kinds, arguments, strict=True))
        if not all(is_fixed(number) and (kind != DATE_KIND or is_a_day(number)) for kind, number in places):
            return None
        return predicate.key, tuple(self.decoded(None, exactly(number), argument_type(kind)) for kind, number in places)

    def facts(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> list[GuardedOutcome]:
        def outcome(value: Value) -> Any:
            return self.encoded(value, predicate.type) if predicate.type else value

        if (atom := self.atom(predicate, arguments)) is not None:
            if atom in self.free:
                return [self.free[atom]]
            return [GuardedOutcome(True, outcome(value)) for value in self.run.facts.stated(atom)]
        return [
            GuardedOutcome(self.is_about(predicate, row, arguments), outcome(value))
            for row, values in self.run.facts.by_predicate[predicate.key].items()
            for value in values
        ]

    def given(self, book: Rulebook, predicate: Predicate, arguments: Arguments) -> Truth:
        facts, atom = self.run.facts, self.atom(predicate, arguments)
        if atom is not None and atom not in self.free:
            return Truth(facts.is_given(atom) is True, facts.is_given(atom) is False)
        for kind, number in zip(predicate.argument_kinds, arguments, strict=True):
            if kind != DATE_KIND and (
                not self.is_listed(kind, number) or facts.is_doubtful(kind, self.name(kind, number))
            ):
                return Truth(False, False)
        holds, fails = super().given(book, predicate, arguments)
        # A cell that could not be read tells nothing until the solver has filled it in.
        return Truth(holds, all_of(fails, atom is None or not facts.unreadable(atom) or self.free[atom].stated))

    def unreadable(self, predicate: Predicate, arguments: Arguments) -> bool:
        atom = self.atom(predicate, arguments)
        return atom is not None and self.run.facts.unreadable(atom)

    def clock(self) -> Amount:
        return blank(False) if self._now is None else self.encoded(self._now, TIME)

    def days(self, book: Rulebook, calendar: str) -> Days:
        lists: dict[str, Any] = {name: self.run.facts.days(name)[0] for name in book.days}
        return Days(book.calendars[calendar], lists, book.recurring_days)

    def complete(self, book: Rulebook, kind: str) -> bool:
        return self.run.facts.complete(kind)

    def is_listed(self, kind: str, number: Any) -> Formula:
        return kind == DATE_KIND or less(number, self._given[kind])

    def records(self, kind: str) -> Sequence[CandidateRecord]:
        return self._candidates(kind, self.names[kind][: self._given[kind]])

    def _candidates(self, kind: str, names: Iterable[Value]) -> list[CandidateRecord]:
        doubtful = self.run.facts.doubtful
        return [
            CandidateRecord(self.encoded(name, argument_type(kind)).at, True, (kind, name) in doubtful)
            for name in names
        ]

    def candidates(
        self, variable: Variable, condition: Condition, bindings: Bindings, value: Callable[[Expression], Amount]
    ) -> Sequence[CandidateRecord]:
        """Return the records that the reasoner's index does not rule out, and those whose own atoms are free."""
        predicates, where = self.run.plan.predicates, []
        narrowing = self.run.narrowing(variable, condition, bindings)
        for key, expression in narrowing.fields:
            wanted, field_type = value(expression), predicates[key].type
            if field_type and wanted.exact is True and is_fixed(wanted.at) and is_fixed(wanted.offset):
                where.append(Constraint(key, (None,), self.decoded(None, wanted, field_type)))
        for relation in narrowing.relations:
            others = [exactly(0) if term == variable else value(term) for term in relation.arguments]
            known = all(other.exact is True for other in others) and self._given[variable.kind]
            if known and (atom := self.atom(predicates[relation.predicate], tuple(other.at for other in others))):
                row = tuple(
                    None if term == variable else name for term, name in zip(relation.arguments, atom[1], strict=True)
                )
                where.append(Constraint(relation.predicate, row, True))
        names: list[Value] = list(self.run.facts.select(variable.kind, tuple(where)).members)
        for constraint in where:
            names += [row[constraint.arguments.index(None)] for key, row in self.free if key == constraint.predicate]
        return self._candidates(variable.kind, dict.fromkeys(names))


class FixedEncoding(FiniteEncoding):
    """Encodes only the predicates that a free atom can affect, and asks the run about all the others."""

    def __init__(self, plan: Plan, world: FixedWorld) -> None:
        super().__init__(plan, world)
        self._world = world
        readers = defaultdict(list)
        for key, mentions in plan.mentions.items():
            for mentioned in mentions:
                readers[mentioned].append(key)
        self._affected = reachable({key for key, _ in world.free}, readers)

    def verdict(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        predicate, run = self.plan.predicates[key], self._world.run
        if key in self._affected or (atom := self._world.atom(predicate, arguments)) is None:
            if (
                run.facts.any_unreadable
                and not predicate.is_input
                and any(rule.mode == "presumption" for rule in self.plan.rules.get(key, ()))
            ):
                raise OutOfReach("a presumption may rest on a cell that could not be read")
            return super().verdict(key, arguments)
        run.renew_allowance()
        run.prepare([key])
        self.world.current.mark_inexact(key in self.beneath_presumptions and run.is_contested(atom))
        premise = self._as_formulas(predicate, run.known(atom))
        return SymbolicVerdict(premise, run.in_conflict(atom), awaits=lambda wanted: run.awaits((atom, wanted)))

    def _as_formulas(self, predicate: Predicate, known: Any) -> Truth | Amount:
        """Convert what the run knows of an atom into constant formulas."""
        if predicate.type is None:
            return Truth(bool(truth_of(known) & HOLDS), bool(truth_of(known) & FAILS))
        if not isinstance(known, Unknown):
            return self.world.encoded(known, predicate.type)
        low, high = self.world.span(known, predicate.type)
        return Amount(False, maybe_none=known.maybe_none, low=low, high=high)

    def conflict(self, key: str, arguments: Arguments) -> Formula:
        """Return the formula that says that the atom is in conflict."""
        return self.evaluator.formula_about(lambda key, at: self.verdict(key, at).conflict, key, arguments)
