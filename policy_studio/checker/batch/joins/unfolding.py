"""Finding candidates through a relation, a nested `some` or an "or", where a condition has no direct link.

Such a condition is unfolded into *clauses*. A clause is a conjunction, with variables of its own. Wherever the
condition does not fail, some clause does not fail for some choice of those. The converse need not be so, since the
condition itself is evaluated for every candidate. So a clause may leave out any conjunct that is hard to handle.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import count, product
from typing import Any, Final, NamedTuple, TypeAlias, assert_never

from policy_studio.checker.batch.frames.columns import Column, Frame
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import ANONYMOUS
from policy_studio.checker.batch.frames.records import Table, is_tabled
from policy_studio.checker.batch.joins.index import Index
from policy_studio.checker.batch.joins.links import sort_conjuncts
from policy_studio.checker.batch.joins.segments import Segment, rows_of, size_of
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.model import NO_MARKS, Rule
from policy_studio.checker.kernel.sites import for_some
from policy_studio.checker.kernel.terms import Binder, Comparison, Condition, Expression, Predicate, Term, Variable
from policy_studio.checker.kernel.truth import NOTHING_PROVED
from policy_studio.checker.kernel.values import ANYTHING

_MOST_CLAUSES: Final = 32

# This gives the term that stands for each variable of the condition in hand. Any other variable stands for itself.
_Substitution: TypeAlias = Mapping[str, Expression]


class Clause(NamedTuple):
    variables: tuple[Binder, ...] = ()
    conjuncts: tuple[Condition, ...] = ()


class Unfolder:
    """It unfolds conditions. To do so it adds tables and fields to the records, under names that no policy can have."""

    def __init__(self, evaluator: FrameEvaluator) -> None:
        self._policy, self._records = evaluator.policy, evaluator.records
        self._fresh = count()

    def clauses(self, condition: Condition, given: _Substitution) -> list[Clause]:
        if not isinstance(condition, terms.AtLeast | terms.Some) and _has_binder(condition):
            return [Clause()]
        match condition:
            case terms.AtLeast() if condition.count == len(condition.parts):
                return self.conjoined([self.clauses(part, given) for part in condition.parts])
            case terms.AtLeast() if condition.count > 0:
                return [clause for part in condition.parts for clause in self.clauses(part, given)]
            case terms.AtLeast() | terms.Some(variable=Binder(kind=terms.DATE)):
                return [Clause()]
            case terms.Some():
                variable = self._variable(condition.variable.kind)
                inner = self.clauses(condition.condition, {**given, condition.variable.name: Variable(variable.name)})
                return [Clause((variable, *clause.variables), clause.conjuncts) for clause in inner]
            case terms.Comparison(operator="one of", operands=(value, *options)) if options:
                return [Clause((), (_substituted(Comparison("=", (value, it)), given),)) for it in options]
            case terms.Holds() if not is_tabled(condition.predicate):
                return self._of_relation(condition.predicate, [_substituted(it, given) for it in condition.arguments])
            case terms.Holds() | terms.Given() | terms.Comparison() | terms.Not() | terms.InCalendar():
                return [Clause((), (_substituted(condition, given),))]
            case _:
                assert_never(condition)

    def conjoined(self, parts: Sequence[list[Clause]]) -> list[Clause]:
        """Return the clauses of a conjunction, from those of its parts. A part that would make too many is left out."""
        clauses = [Clause()]
        for part in parts:
            if len(clauses) * len(part) <= _MOST_CLAUSES:
                pairs = product(clauses, part)
                clauses = [Clause(a.variables + b.variables, a.conjuncts + b.conjuncts) for a, b in pairs]
        return clauses

    def _of_relation(self, predicate: Predicate, arguments: list[Expression]) -> list[Clause]:
        """Return a clause for each way in which the relation might not fail."""
        rules = self._policy.rules_about(predicate)
        if self._policy.stratum_of(predicate).is_recursive or predicate.argument_kinds[0] == terms.DATE:
            return [Clause()]
        clauses = self._stated_true(predicate, arguments)
        for rule in rules:
            if rule.outcome is True:
                clauses += self._of_rule(rule, arguments)
        if not (self._policy.closed_world_covers(predicate) or any(map(_denies_all, rules))):
            clauses += self._not_listed_in_full(predicate, arguments[0])
        for argument in arguments:  # Of all values, only an unknown one is not none and is not shown to equal itself.
            is_unknown = Comparison("has", (argument,)), terms.Not(Comparison("=", (argument, argument)))
            clauses.append(Clause((), is_unknown))
        return clauses

    def _of_rule(self, rule: Rule, arguments: list[Expression]) -> list[Clause]:
        given: dict[str, Expression] = {}
        matches: list[Condition] = []
        for own, argument in zip(rule.arguments, arguments, strict=True):
            if isinstance(own, Variable) and own.name not in given:
                given[own.name] = argument
            else:
                matches.append(Comparison("=", (argument, _substituted(own, given))))
        clauses = self.clauses(for_some(rule.existentials, rule.condition), given)
        return [Clause(clause.variables, (*matches, *clause.conjuncts)) for clause in clauses]

    def _stated_true(self, predicate: Predicate, arguments: list[Expression]) -> list[Clause]:
        """Return the clause that a fact affirms the relation. Those facts become a table of their arguments."""
        facts = [own for own, written in self._records.further[predicate].items() if True in written]
        if not facts:
            return []
        fact = self._variable(f"\0{next(self._fresh)}")
        self._records.tables[fact.kind] = Table(list(map(str, range(len(facts)))), is_complete=True)
        links = []
        for kind, argument, cells in zip(predicate.argument_kinds, arguments, zip(*facts, strict=True), strict=True):
            is_date = kind == terms.DATE
            field = self._field(
                fact.kind, "date" if is_date else "record", list(map(date.isoformat, cells)) if is_date else cells
            )
            links.append(Comparison("=", (terms.Read(field, (Variable(fact.name),)), argument)))
        return [Clause((fact,), tuple(links))]

    def _not_listed_in_full(self, predicate: Predicate, subject: Expression) -> list[Clause]:
        """Return the clause that the subject's record does not deny the pairs that it leaves out."""
        kind = predicate.argument_kinds[0]
        table = self._records.table(kind)
        cells = [predicate not in table.marks.get(row, NO_MARKS).complete for row in range(len(table.names))]
        return [Clause((), (terms.Holds(self._field(kind, "yes/no", cells), (subject,)),))] if any(cells) else []

    def _variable(self, kind: str) -> Binder:
        return Binder(f"\0{next(self._fresh)}", kind)

    def _field(self, kind: str, sort: terms.Sort, cells: Sequence[Any]) -> Predicate:
        blank = NOTHING_PROVED if sort == "yes/no" else ANYTHING
        name = f"\0{next(self._fresh)}"
        field = Predicate(
            name, (kind,), sort, None, is_input=True, is_optional=False, declared_range=ANYTHING, blank=blank
        )
        self._records.table(kind).cells[field] = cells
        return field


def _denies_all(rule: Rule) -> bool:
    """Return True for a default that denies its predicate of all arguments, with no condition."""
    variables = {argument.name for argument in rule.arguments if isinstance(argument, Variable)}
    is_general = len(variables) == len(rule.arguments) and not rule.existentials and rule.condition == terms.ALWAYS
    return rule.mode == "otherwise" and rule.outcome is False and is_general


def _has_binder(term: Term) -> bool:
    return any(isinstance(each, terms.Some | terms.Aggregate) for each in terms.subterms(term))


def _substituted(term: Term, given: _Substitution) -> Any:
    """Return a term that has no binder, with the given terms in place of its variables."""
    parts = tuple(_substituted(child, given) for child in terms.children(term))
    match term:
        case terms.Variable():
            return given.get(term.name, term)
        case terms.Constant() | terms.Clock():
            return term
        case terms.Read() | terms.Holds() | terms.Given():
            return replace(term, arguments=parts)
        case terms.Operation() | terms.Comparison():
            return replace(term, operands=parts)
        case terms.AtLeast():
            return replace(term, parts=parts)
        case terms.Not():
            return terms.Not(*parts)
        case terms.Shift():
            return terms.Shift(term.unit, term.backwards, *parts)
        case terms.Measure():
            return terms.Measure(term.unit, *parts)
        case terms.InCalendar():
            return terms.InCalendar(term.calendar, *parts)
        case terms.Some() | terms.Aggregate():
            raise TypeError("a binder belongs to its site, and cannot be copied")
        case _:
            assert_never(term)


class ClauseJoin:
    """It finds candidates for a variable by one clause. It first binds each variable that an equality leads to."""

    def __init__(
        self, evaluator: FrameEvaluator, variable: Binder, clause: Clause, spend: Callable[[int], None]
    ) -> None:
        self._evaluator = evaluator
        unbound, unused = [*clause.variables, variable], list(clause.conjuncts)

        def usable(binder: Binder) -> list[Condition]:
            others = {other.name for other in unbound if other is not binder}
            return [part for part in unused if others.isdisjoint(terms.free_variables(part))]

        self._steps: list[tuple[Binder, Index]] = []
        while linked := [it for it in unbound[:-1] if sort_conjuncts(it.name, usable(it)).equalities]:
            used = usable(linked[0])
            self._steps.append((linked[0], Index(evaluator, linked[0], used, spend)))
            unbound.remove(linked[0])
            unused = [part for part in unused if part not in used]
        self._last = Index(evaluator, variable, usable(variable), spend)

    def candidates(self, frame: Frame, most_pairs: int) -> list[tuple[int, list[Segment]]] | None:
        """Return rows of the frame with candidates for each, or None if that would take more than so many pairs."""
        owners: Sequence[int] = range(frame.size)
        for variable, index in self._steps:
            table, found = self._evaluator.records.table(variable.kind), index.candidates(frame)
            if sum(map(size_of, found)) > most_pairs:
                return None
            rows = list(map(rows_of, found))
            places = [place for place, own in enumerate(rows) for _ in own]
            names: list[object] = [table.names[row] for own in rows for row in own]
            if not table.is_complete:
                places += range(frame.size)
                names += [ANONYMOUS] * frame.size
            frame = frame.take(places).binding(variable.name, Column.unshared(names))
            owners = list(map(owners.__getitem__, places))
        return [(owner, found) for owner, found in zip(owners, self._last.candidates(frame), strict=True) if found]
