"""A recursive stratum as a ground program: its atoms by number, each with its rules and the atoms that read it.

All that lower strata settle, the members of each total included, is worked out a set at a time. What is left of a term
is a function of a row, which reads the stratum's atoms as they then stand.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, assert_never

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
    predicates_in,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.relational.evaluator import SetEvaluator
from policy_studio.reasoner.relational.frames import Frame
from policy_studio.reasoner.relational.judging import Atoms
from policy_studio.reasoner.relational.premises import Unjoinable
from policy_studio.reasoner.relational.vectors import by_row, picked
from policy_studio.reasoner.semantics.aggregates import Member, aggregate_of
from policy_studio.reasoner.semantics.truth import BOTH, CLOSED, FAILS, HOLDS, bit_of, swapped, truth_of
from policy_studio.reasoner.sites import quantified, settled_part

# It gives a term's truth or value in one row of the frame that it was made for.
RowFunction: TypeAlias = Callable[[int], Any]


class GroundRule(NamedTuple):
    rule: Rule
    truth: RowFunction
    outcome: RowFunction | None  # A rule about a statement has none.


class GroundAtom(NamedTuple):
    atom: Atom
    rules: Sequence[GroundRule]
    row: int  # This is its row for the functions of its rules.


class _Scope(NamedTuple):
    """A frame, with the number of the atom that each row serves."""

    frame: Frame
    readers: Sequence[int]


class GroundProgram:
    """Making one raises Unjoinable for what only the fixpoint over single atoms supports."""

    def __init__(self, evaluator: SetEvaluator, loop: frozenset[str]) -> None:
        self._evaluator, self._loop = evaluator, loop
        self._plan, self._judge = evaluator.model.plan, evaluator.judge
        self.atoms: list[GroundAtom] = []
        self.known: list[Any] = []  # This is what each atom reads as.
        self.assumed: dict[int, int] = {}  # These are the bits of the defaults that are being tried.
        self.readers: list[list[int]] = []
        self.numbers: dict[str, dict[tuple[Any, ...], int]] = {key: {} for key in loop}
        self._pending: list[tuple[Atoms, range, list[GroundRule], str]] = []
        for key in sorted(loop):
            kinds = self._plan.predicates[key].argument_kinds
            if not kinds:
                self._add(key, [()])
            elif len(kinds) == 1 and kinds != (DATE_KIND,) and (table := evaluator.table(kinds[0])):
                self._add(key, list(zip(table.names)), Atoms(evaluator, table))
        while self._pending:
            atoms, numbers, rules, key = self._pending.pop()
            rules += [self._rule(rule, atoms, numbers) for rule in self._plan.rules[key]]

    def _add(self, key: str, rows: Sequence[tuple[Any, ...]], atoms: Atoms | None = None) -> None:
        """Number these new atoms, and have their rules grounded later."""
        numbers, rules = range(len(self.atoms), len(self.atoms) + len(rows)), list[GroundRule]()
        self.numbers[key].update(zip(rows, numbers, strict=True))
        self.atoms += [GroundAtom((key, arguments), rules, row) for row, arguments in enumerate(rows)]
        self.known += [self._plan.blank(key)] * len(rows)
        self.readers += [[] for _ in rows]
        self._pending.append((atoms or Atoms(self._evaluator, rows), numbers, rules, key))

    def _rule(self, rule: Rule, atoms: Atoms, numbers: range) -> GroundRule:
        if rule.mode == "presumption" or (rule.existentials and not isinstance(rule.outcome, bool)):
            raise Unjoinable
        frame, limit = atoms.bound(rule)
        scope = _Scope(frame, numbers)
        truth = self._condition(quantified(rule.existentials, rule.condition), scope, negated=False)
        outcome = None if isinstance(rule.outcome, bool) else self._expression(rule.outcome, scope)
        if limit is None:
            return GroundRule(rule, truth, outcome)
        return GroundRule(rule, lambda row: truth(row) if limit[row] == HOLDS else FAILS, outcome)

    def _is_settled(self, *terms: Term) -> bool:
        return self._loop.isdisjoint(predicates_in(*terms))

    def _condition(self, condition: Condition, scope: _Scope, *, negated: bool) -> RowFunction:
        """Return the truth of the condition or its negation. That is carried down, as an assumption is one-sided."""
        if self._is_settled(condition):
            return self._evaluator.truths(Not(condition) if negated else condition, scope.frame).__getitem__
        if isinstance(condition, Not):
            return self._condition(condition.condition, scope, negated=not negated)
        if isinstance(condition, AtLeast):
            parts = [self._condition(part, scope, negated=negated) for part in condition.parts]
            return _junction(len(parts) - condition.count + 1 if negated else condition.count, parts)
        if isinstance(condition, Statement):
            return self._statement(condition, scope, negated=negated)
        if isinstance(condition, Comparison | Given):
            arguments, tested = [self._expression(part, scope) for part in condition.arguments], self._judge.tested
            return lambda row: tested(condition, tuple([argument(row) for argument in arguments]), negated)
        if isinstance(condition, Some):
            return self._some(condition, scope, negated=negated)
        assert_never(condition)

    def _expression(self, expression: Expression, scope: _Scope) -> RowFunction:
        if isinstance(expression, Variable | Constant) or self._is_settled(expression):
            return by_row(self._evaluator.values(expression, scope.frame), scope.frame.size).__getitem__
        if isinstance(expression, Read):
            numbers, fixed = self._read(expression, scope)
            known = self.known
            return lambda row: fixed[row] if row in fixed else known[numbers[row]]
        if isinstance(expression, Operation):
            arguments, computed = [self._expression(part, scope) for part in expression.arguments], self._judge.computed
            return lambda row: computed(expression, tuple([argument(row) for argument in arguments]))
        if isinstance(expression, Aggregate):
            return self._aggregate(expression, scope)
        assert_never(expression)

    def _read(self, term: Statement | Read, scope: _Scope) -> tuple[list[Any], dict[int, Any]]:
        """Return the number of the atom that each row reads, and the term's result where an argument is not exact."""
        key, size = term.predicate, scope.frame.size
        if key not in self._loop or not self._is_settled(*term.arguments):
            raise Unjoinable
        columns = [by_row(self._evaluator.values(argument, scope.frame), size) for argument in term.arguments]
        rows = list(zip(*columns, strict=True)) if columns else [()] * size
        numbers = self.numbers[key]
        strays = [arguments for arguments in dict.fromkeys(rows) if arguments not in numbers]
        if new := [arguments for arguments in strays if not any(map(_is_inexact, arguments))]:
            kinds = self._plan.predicates[key].argument_kinds
            if not all(all(map(self._judge.facts.exists, kinds, arguments)) for arguments in new):
                raise Unjoinable
            self._add(key, new)
        read, fixed = list(map(numbers.get, rows)), {}
        for row, (number, reader) in enumerate(zip(read, scope.readers, strict=True)):
            if number is not None:
                self.readers[number].append(reader)
            elif isinstance(term, Read):
                fixed[row] = self._judge.computed(term, rows[row])
            else:
                fixed[row] = self._judge.tested(term, rows[row], False)
        return read, fixed

    def _statement(self, statement: Statement, scope: _Scope, *, negated: bool) -> RowFunction:
        numbers, fixed = self._read(statement, scope)
        known, assumed, opposite = self.known, self.assumed, bit_of(negated)
        truths = [swapped(truth_of(bits)) if negated else truth_of(bits) for bits in range(2 * CLOSED)]

        def truth(row: int) -> int:
            number = numbers[row]
            bits: int = fixed[row] if number is None else known[number]
            return FAILS if assumed.get(number, 0) & opposite else truths[bits]

        return truth

    def _choices(
        self, variable: Variable, term: Some | Aggregate, scope: _Scope, *, negated: bool
    ) -> dict[int, list[_Choice]]:
        """Return, by row, each record that lower strata do not rule out."""
        found = defaultdict(list)
        settled = settled_part(term.condition, self._loop)
        for choices in self._evaluator.selector.choices(variable, settled, scope.frame):
            inner = _Scope(choices.frame, picked(scope.readers, choices.owners))
            truth = self._condition(term.condition, inner, negated=negated)
            amount = self._expression(term.amount, inner) if isinstance(term, Aggregate) else truth
            # A record that may not exist can be ruled out, but is never a witness.
            masks = [BOTH if certain == HOLDS else HOLDS if negated else FAILS for certain in choices.certainty]
            for row, (owner, mask) in enumerate(zip(choices.owners, masks, strict=True)):
                found[owner].append(_Choice(truth, amount, row, mask, choices.is_anonymous))
        return found

    def _some(self, some: Some, scope: _Scope, *, negated: bool) -> RowFunction:
        choices = self._choices(some.variable, some, scope, negated=negated)
        witness = FAILS if negated else HOLDS

        def truth(row: int) -> int:
            result = swapped(witness)
            for choice in choices.get(row, ()):
                own = choice.truth(choice.row) & choice.mask
                if own == witness:
                    return witness
                result &= own
            return result

        return truth

    def _aggregate(self, aggregate: Aggregate, scope: _Scope) -> RowFunction:
        choices = self._choices(aggregate.member, aggregate, scope, negated=False)
        of_none = aggregate_of(aggregate.operator, [])

        def value(row: int) -> Any:
            members = [
                Member(truth, choice.amount(choice.row), choice.is_anonymous)
                for choice in choices.get(row, ())
                if (truth := choice.truth(choice.row) & choice.mask) != FAILS
            ]
            return aggregate_of(aggregate.operator, members) if members else of_none

        return value


class _Choice(NamedTuple):
    """One record for a variable, as a row for the functions of its condition and its amount."""

    truth: RowFunction
    amount: RowFunction
    row: int
    mask: int  # Only these bits of its truth count.
    is_anonymous: bool


def _is_inexact(known: Any) -> bool:
    return known is None or isinstance(known, Unknown)


def _junction(needed: int, parts: Sequence[RowFunction]) -> RowFunction:
    spare = len(parts) - needed

    def truth(row: int) -> int:
        holding = failing = 0
        for part in parts:
            own = part(row)
            holding += own == HOLDS
            failing += own == FAILS
            if failing > spare:
                return FAILS
        return HOLDS if holding >= needed else 0

    return truth
