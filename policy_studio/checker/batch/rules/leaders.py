"""Finding the rule that decides each atom, among very many, without trying every rule for every atom.

The rows of a table compare a few terms with constants. So each such term is evaluated once, and its value is looked up
among the constants. That gives the rules that the atom may meet, as an integer with a bit for each position. Only those
are tried, and once one holds, none that is below it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, invert, or_
from typing import Any, Final

from policy_studio.checker.batch.frames.columns import Column, Frame, each
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import Packed, causes_of, is_exact, unpacked
from policy_studio.checker.batch.frames.records import NO_FACTS, as_facts
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS, UNEXAMINED
from policy_studio.checker.batch.rules.heads import STATED, Head
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.terms import Comparison, Condition, Constant, Expression

_MIRRORED: Final = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_INDEXED: Final = (*_MIRRORED, "between", "one of")


class _Tests:
    """The tests that the rules make of one term. A rule fails if one of its tests does."""

    def __init__(self, head: Head) -> None:
        self.head = head  # It binds the term's variables.
        self._equal_to: dict[Any, int] = defaultdict(int)
        self._with_equality = 0
        self._limits: dict[str, dict[Any, int]] = defaultdict(lambda: defaultdict(int))  # The first key is an operator.
        self._sorted: list[tuple[str, list[Any], list[int]]] = []

    def add(self, operator: str, constants: Sequence[Any], bit: int) -> None:
        if operator in ("=", "one of"):
            self._with_equality |= bit
            for constant in constants:
                self._equal_to[constant] |= bit
        elif operator == "between":
            self._limits[">="][constants[0]] |= bit
            self._limits["<="][constants[1]] |= bit
        else:
            self._limits[operator][constants[0]] |= bit

    def finish(self) -> None:
        """Sort each operator's constants, and note the rules that fail for a value at each place among them."""
        for operator, bits in self._limits.items():
            constants = sorted(bits)
            if operator in ("<", "<="):
                failing = list(accumulate((bits[it] for it in constants), or_, initial=0))
            else:
                failing = list(accumulate((bits[it] for it in reversed(constants)), or_, initial=0))[::-1]
            self._sorted.append((operator, constants, failing))

    def failing(self, value: Packed) -> int:
        """Return rules that fail for this value of the term."""
        if not is_exact(value):
            return 0
        exact: Any = unpacked(value)
        found = self._with_equality and self._with_equality & ~self._equal_to.get(exact, 0)
        for operator, constants, failing in self._sorted:
            found |= failing[(bisect_right if operator in ("<", ">=") else bisect_left)(constants, exact)]
        return found


class RuleIndex:
    """An index on the rules about one predicate."""

    def __init__(self, evaluator: FrameEvaluator, heads: Sequence[Head]) -> None:
        self._evaluator, self._heads = evaluator, heads
        # A term means the same in two rules only if they bind its variables alike.
        self._tests: dict[tuple[Expression, object], _Tests] = {}
        for position, head in enumerate(heads):
            for part in (*head.guards, *terms.conjuncts(head.condition)):
                if test := _as_test(part):
                    term, operator, constants = test
                    self._tests.setdefault((term, head.variables), _Tests(head)).add(operator, constants, 1 << position)
        for tests in self._tests.values():
            tests.finish()
        self._above = [evaluator.policy.positions_above(head.rule) for head in heads]
        digits = [format(above, f"0{len(heads)}b") for above in reversed(self._above)]
        self._below = [int("".join(column), 2) for column in zip(*digits, strict=True)][::-1]  # This is the transpose.

    def leaders(self, atoms: Frame) -> list[int | None]:
        """Return, for each atom, the position of a rule that holds and is above all that do not fail, or else None.

        It is None too if the atom has facts, or the rule has existentials or is a presumption.
        """
        leaders: list[int | None] = [None] * atoms.size
        untried = self._candidates(atoms)
        next_to_try: list[list[int]] = [[] for _ in self._heads]  # For each rule, these are rows.

        def move_on(row: int) -> None:
            if rules := untried[row]:
                untried[row] = rules & (rules - 1)
                next_to_try[(rules ^ untried[row]).bit_length() - 1].append(row)

        for row in range(atoms.size):
            move_on(row)
        for position, (head, rows) in enumerate(zip(self._heads, next_to_try, strict=True)):
            may_lead = head.rule.mode != "presumption" and not head.rule.existentials
            not_below = ~self._below[position]
            for row, truth in zip(rows, head.truths(self._evaluator, head.bound(atoms.take(rows))), strict=True):
                earlier = leaders[row]
                if truth == HOLDS and may_lead and (earlier is None or self._above[earlier] >> position & 1):
                    leaders[row] = position
                    untried[row] &= not_below
                elif truth != FAILS:
                    leaders[row], untried[row] = None, 0
                move_on(row)
        return leaders

    def _candidates(self, atoms: Frame) -> list[int]:
        """Return the rules that may not fail for each atom. There are none for one that must have a trial."""
        every = (1 << len(self._heads)) - 1
        columns = [each(lambda stated: every if as_facts(stated) == NO_FACTS else 0, atoms.columns[STATED])]
        for (term, _), tests in self._tests.items():
            columns.append(each(invert, each(tests.failing, self._evaluator.values(term, tests.head.bound(atoms)))))
        if self._evaluator.records.after_erasure:
            columns += [each(lambda is_examined: every * is_examined, it) for it in self._examined(atoms)]
        return each(lambda *rules: reduce(and_, rules), *columns).listed()

    def _examined(self, atoms: Frame) -> Iterator[Column]:
        """Yield whether each thing that a rule reads is examined. That matters even if the rule is not tried."""
        reads: dict[tuple[terms.Term, object], Head] = {}
        for head in self._heads:
            pending: list[terms.Term] = [head.condition]
            if not isinstance(head.rule.outcome, bool):
                pending.append(head.rule.outcome)
            for term in pending:  # The list grows as it is walked.
                if head.rule.existentials:
                    yield Column.constant(False, atoms.size)
                    return
                if isinstance(term, terms.Holds | terms.Given | terms.Read | terms.Some | terms.Aggregate):
                    reads[term, head.variables] = head
                else:
                    pending += terms.children(term)
        for (term, _), head in reads.items():
            if isinstance(term, Condition):
                yield Column.of([not truth & UNEXAMINED for truth in self._evaluator.truths(term, head.bound(atoms))])
            else:
                yield each(lambda it: not causes_of([it]) & UNEXAMINED, self._evaluator.values(term, head.bound(atoms)))


def _as_test(part: Condition) -> tuple[Expression, str, list[Any]] | None:
    """Return the term, the operator and the constants of a conjunct that compares a term with constants."""
    if not isinstance(part, Comparison) or part.operator not in _INDEXED or len(part.operands) < 2:
        return None
    operator: str = part.operator
    term, *others = part.operands
    if isinstance(term, Constant) and operator in _MIRRORED:
        operator, term, others = _MIRRORED[operator], others[0], [term]
    constants = [other.value for other in others if isinstance(other, Constant) and other.value is not None]
    return (term, operator, constants) if len(constants) == len(others) else None
