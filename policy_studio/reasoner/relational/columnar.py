"""Predicates about one record, worked out for a whole table, a column at a time.

Records whose rules' conditions come out alike get the same judgment, so the ordinary judge is asked once for them all.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from itertools import chain, compress, count, repeat
from typing import Any, Final, assert_never

from policy_studio.logic import limits
from policy_studio.logic.field_columns import Decimals, in_memory, rows_marked
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate, Rule
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Variable,
)
from policy_studio.logic.values import CLASH, Unknown, combined
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.partial_model import AtomResult, PartialModel
from policy_studio.reasoner.relational.columnar_rules import is_general
from policy_studio.reasoner.relational.deontic import is_deontic_constraint, judge_with_constraints
from policy_studio.reasoner.relational.solved_column import Solved, fired_rules_among
from policy_studio.reasoner.relational.vector_ops import calculated, compared, measured
from policy_studio.reasoner.relational.vectors import (
    Few,
    Ratios,
    Same,
    Vector,
    as_bytes,
    at,
    by_row,
    compacted,
    gathered,
    grouped,
    mapped,
    paired,
    patched,
)
from policy_studio.reasoner.semantics.arithmetic import lifted
from policy_studio.reasoner.semantics.dates import shifted_in_calendar
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Judgment
from policy_studio.reasoner.semantics.truth import BOTH, FAILS, FALSE, HOLDS, TRUE, UNDECIDED, swapped, truth_of
from policy_studio.reasoner.stratification import Plan

_SWAPPED: Final = bytes(swapped(code & BOTH) for code in range(256))
_TRUTH_OF: Final = bytes(map(truth_of, range(256)))


def _both(first: int, second: int) -> int:
    return (first & second & HOLDS) | ((first | second) & FAILS)


def _either(first: int, second: int) -> int:
    return ((first | second) & HOLDS) | (first & second & FAILS)


def _applied(judgment: Judgment) -> list[int]:
    return [instance.rule.number for instance in judgment.applied]


def in_conflict(plan: Plan, judgment: Judgment) -> bool:
    return judgment.known is CLASH or (plan.predicates[judgment.atom[0]].type is None and judgment.known & BOTH == BOTH)


def as_premise(plan: Plan, judgment: Judgment) -> Any:
    """Return what the judgment gives as a premise, in which a conflict reads as unknown."""
    return plan.blank(judgment.atom[0]) if in_conflict(plan, judgment) else judgment.known


class Columns:
    """One table, with the terms and the predicates that have been worked out for all of its rows."""

    def __init__(self, model: PartialModel, judge: Judge, table: RecordTable) -> None:
        """The judge must know the lower strata, and the table must not be empty."""
        self._model = model
        self._judge = judge
        self._plan = model.plan
        self._facts = model.facts
        self.table = table
        self.solved: dict[str, Solved] = {}
        self.vectors: dict[str, Vector] = {}
        self._comparisons: dict[str, bytes] = {}  # They are kept, since the rows of a decision table repeat them.

    # The one variable of each term below is the row's record.

    def truths(self, condition: Condition) -> bytes:
        """Return the condition's truth for each row."""
        if isinstance(condition, Not):
            return self.truths(condition.condition).translate(_SWAPPED)
        if isinstance(condition, AtLeast):
            parts = list(map(self.truths, condition.parts))
            if parts and condition.count in (1, len(parts)):
                return reduce(partial(paired, _either if condition.count == 1 else _both), parts)
            return as_bytes(mapped(partial(_at_least, condition.count), parts), len(self.table))
        if isinstance(condition, Statement):
            if _is_own(condition):
                return as_bytes(self.vector(condition.predicate), len(self.table)).translate(_TRUTH_OF)
            return self._tested(condition)
        if isinstance(condition, Comparison):
            written = repr(condition)  # It is the key, since times that are equal may differ in their offsets.
            if written not in self._comparisons:
                self._comparisons[written] = self._between(condition) or self._tested(condition)
            return self._comparisons[written]
        assert not isinstance(condition, Some), "`goes_by_columns` rules it out"
        assert_never(condition)

    def _tested(self, condition: Statement | Comparison) -> bytes:
        arguments = list(map(self.values, condition.arguments))

        def for_one_row(*known: Any) -> int:
            return self._judge.tested(condition, known, False)

        at_once = compared(condition.operator, arguments, for_one_row) if isinstance(condition, Comparison) else None
        return at_once or as_bytes(mapped(for_one_row, arguments), len(self.table))

    def _between(self, condition: Comparison) -> bytes | None:
        """Return the truths of a `between`, as two comparisons, or None for any other test."""
        if condition.operator != "between":
            return None
        subject, low, high = condition.arguments
        return self.truths(AtLeast(2, (Comparison(">=", (subject, low)), Comparison("<=", (subject, high)))))

    def values(self, expression: Expression) -> Vector:
        """Return what is known of the expression for each row."""
        if isinstance(expression, Variable):
            return self.table.names
        if isinstance(expression, Constant):
            return Same(expression.value)
        if isinstance(expression, Read) and _is_own(expression):
            return self.vector(expression.predicate)
        if isinstance(expression, (Read, Operation)):
            return self._computed(expression)
        assert not isinstance(expression, Aggregate), "`goes_by_columns` rules it out"
        assert_never(expression)

    def _computed(self, expression: Read | Operation) -> Vector:
        arguments = list(map(self.values, expression.arguments))

        def for_one_row(*known: Any) -> Any:
            return self._judge.computed(expression, known)

        if isinstance(expression, Read):
            return mapped(for_one_row, arguments)
        if expression.operator == "measure":
            return measured(expression.unit, arguments, for_one_row) or mapped(for_one_row, arguments)
        if expression.unit in self._plan.book.calendars:
            return mapped(self._calendar_shift(expression), arguments)
        return calculated(expression.operator, arguments, for_one_row) or mapped(for_one_row, arguments)

    def _calendar_shift(self, shift: Operation) -> Callable[..., Any]:
        """Return the shift for one row. Each day is looked up once, however many shifts pass it."""
        counts = cache(partial(self._model.counts_in, shift.unit, passing=True))
        sign = 1 if shift.operator == "after" else -1

        def exactly(days: Any, moment: Any) -> Any:
            self._model.spend(min(abs(int(days)), limits.CALENDAR_SHIFT_DAYS) // 8)  # Cached days come cheap.
            return shifted_in_calendar(moment, sign * days, counts)

        return lambda *known: lifted(known, exactly, None)

    def vector(self, key: str) -> Vector:
        """Return what is known of a predicate about the table's records, as a premise."""
        if key in self.solved:
            return self.solved[key].known
        if key not in self.vectors:
            known = self._judge.known
            if key in self._plan.rules:
                self.vectors[key] = [known((key, (name,))) for name in self.table.names]
            else:
                exceptions = {row: known((key, (self.table.names[row],))) for row in self._exceptional(key)}
                self.vectors[key] = patched(self._stated(key), exceptions, len(self.table))
        return self.vectors[key]

    def _stated(self, key: str) -> Vector:
        """Return what the table's column and the predicate's declaration say of each row."""
        cells, optional = self.table.fields.get(key) or ([None] * len(self.table), False)
        cells = in_memory(cells)
        if self._plan.predicates[key].type is None:
            return bytes(map({True: TRUE, False: FALSE, None: 0}.__getitem__, cells))  # type: ignore[arg-type]
        missing = None if optional else self._judge.not_given(key, unreadable=key in self.table.unreadable)
        if isinstance(cells, Decimals):
            return Ratios.of(cells, missing)
        return compacted(cells if missing is None else [missing if cell is None else cell for cell in cells])

    def stated_marks(self, key: str) -> bytes:
        """Return, for each row, the bits that the column gives a statement, or whether it gives a value."""
        cells, optional = self.table.fields[key]
        if self._plan.predicates[key].type is None:
            return bytes(self._stated(key))  # type: ignore[arg-type]
        return bytes([optional or cell is not None for cell in cells])

    def _exceptional(self, key: str) -> set[int]:
        """Return the rows of which the column does not say all, or which a rule names."""
        arguments = (argument for rule in self._plan.rules.get(key, ()) for argument in rule.arguments)
        named = (argument.value for argument in arguments if isinstance(argument, Constant))
        names = (*self.table.apart, *(name for (name,) in self._facts.by_predicate[key]), *named)
        return {self.table.rows[name] for name in names if name in self.table}  # type: ignore[index]

    # Predicates

    def solve(self, key: str) -> None:
        """Work out the predicate for every row.

        It must be columnar, or recursive only by deontic constraints, and all else that it reads must be solved.
        """
        predicate, size = self._plan.predicates[key], len(self.table)
        solved, results, is_whole = self._solve_alike_rows(key)
        # The rows whose code has no result are judged one at a time.
        rest: dict[int, Any] = {}
        if not is_whole:
            rows = rows_marked(bytes(map(results.__contains__, solved.codes)), 0)
            rest = self._judge_singly(key, solved, list(rows))
        if predicate.type is None:
            bits_by_code = {code: at(bits, 0) for code, bits in results.items()}
            solved.known = patched(_bits(solved.codes, bits_by_code), rest, size)
        else:
            solved.known = gathered(solved.codes, results, rest)
            if not predicate.optional:
                self._refuse_none(key, solved)
        self.solved[key] = solved

    def _solve_alike_rows(self, key: str) -> tuple[Solved, dict[Any, Vector], bool]:
        """Group the rows whose conditions come out alike, and solve each group that one example can speak for.

        Return the groups and their fired rules, the result for each code that has one, and whether all have one.
        """
        predicate, rules, size = self._plan.predicates[key], self._plan.rules[key], len(self.table)
        keys = sorted(self._plan.strata[key].recursive or [key])  # A duty and its permission go together.
        stated = [self.stated_marks(other) for other in keys if other in self.table.fields]
        written = [rule for other in keys for rule in self._plan.rules[other] if not is_deontic_constraint(rule)]
        truths = [self.truths(rule.condition) if is_general(rule) else bytes([FAILS]) * size for rule in written]
        exceptional = bytearray(size)
        for row in chain(*map(self._exceptional, keys)):
            exceptional[row] = 1
        codes, examples = grouped([*truths, *stated, bytes(exceptional)])

        # A presumption then looks at why a rule is undecided, which differs from row to row.
        needs_causes = self._model.can_be_unreliable(key) and any(rule.mode == "presumption" for rule in rules)
        # So does the test of whether a duty and its permission are contested.
        is_deontic = self._plan.has_contests and len(keys) > 1
        has_input = any(self._plan.predicates[other].is_input for other in keys)
        outcomes, given = cache(self._outcomes), cache(self._stated)  # One vector may serve many codes.
        blank = Same(predicate.blank)
        solved = Solved((), codes)
        results: dict[Any, Vector] = {}
        conflicting = set()
        for code, row in examples.items():
            own = [vector[row] for vector in truths]
            if exceptional[row]:
                continue
            if needs_causes and (UNDECIDED in own or self.table.unreadable):
                continue
            if is_deontic and (UNDECIDED in own or has_input):
                continue
            if predicate.type and stated and stated[0][row]:
                if all(rule.mode == "presumption" for rule in rules):
                    results[code], solved.fired_by_code[code] = given(key), []
            elif predicate.type and HOLDS not in own:
                results[code], solved.fired_by_code[code] = blank, []
            elif predicate.type is None or _are_constant(rules, own):
                judgment = judge_with_constraints(self._judge, (key, (self.table.names[row],)))
                if not is_deontic and self._may_be_contested(judgment):
                    continue
                results[code] = Same(as_premise(self._plan, judgment))
                solved.fired_by_code[code] = fired_rules_among(self._plan, _applied(judgment))
                if in_conflict(self._plan, judgment):
                    conflicting.add(code)
            elif (winner := _winner(self._plan, rules, own)) and not _may_be_respelt(predicate, winner, rules, own):
                results[code], solved.fired_by_code[code] = outcomes(winner), winner.number
        if conflicting:
            solved.conflicts.update(compress(count(), map(conflicting.__contains__, codes)))
        return solved, results, len(results) == len(examples)

    def _outcomes(self, rule: Rule) -> Vector:
        assert not isinstance(rule.outcome, bool)
        return self.values(rule.outcome)

    def _judge_singly(self, key: str, solved: Solved, rows: Sequence[int]) -> dict[int, Any]:
        """Judge these rows one at a time, note their fired rules and conflicts, and return what is known of each."""
        atoms = {row: (key, (self.table.names[row],)) for row in rows}
        unsure = [row for row in rows if self._has_undecided_deontic_rule(atoms[row])]
        solved_singly = dict(zip(unsure, self._model.results([atoms[row] for row in unsure]), strict=True))
        known = {}
        for row, atom in atoms.items():
            known[row], applied, is_conflict = solved_singly.get(row) or self._result(atom)
            solved.fired_by_row[row] = fired_rules_among(self._plan, applied)
            if is_conflict:
                solved.conflicts.add(row)
        return known

    def _has_undecided_deontic_rule(self, atom: Atom) -> bool:
        """Return True for a duty or a permission where either is an input, or has a rule that is undecided."""
        pair = self._plan.strata[atom[0]].recursive if self._plan.has_contests else ()
        about = [found for key in pair for found in self._judge.rules_for((key, atom[1]))]
        rules = [(rule, bindings) for rule, bindings in about if not is_deontic_constraint(rule)]
        is_undecided = any(not self._judge.truth(rule.condition, bindings) for rule, bindings in rules)
        return is_undecided or any(self._plan.predicates[key].is_input for key in pair)

    def _result(self, atom: Atom) -> AtomResult:
        judgment = judge_with_constraints(self._judge, atom)
        known = as_premise(self._plan, judgment)
        is_conflict = in_conflict(self._plan, judgment)
        may_be_contested = not is_conflict and not self._plan.strata[atom[0]].recursive
        if may_be_contested and contests.awaiting_rules(self._model, self._judge.known, judgment, self._model.awaits):
            known = self._plan.blank(atom[0])
        return AtomResult(known, _applied(judgment), is_conflict)

    def _may_be_contested(self, judgment: Judgment) -> bool:
        return not in_conflict(self._plan, judgment) and bool(contests.contesting_rules(self._model, judgment))

    def _refuse_none(self, key: str, solved: Solved) -> None:
        """Mend the rows in which a value that cannot be none came from an expression that can."""
        known, blank = solved.known, self._plan.predicates[key].blank
        if isinstance(known, Few) and not any(map(_may_be_none, known.values)):
            return
        values = known.odd.items() if isinstance(known, Ratios) else enumerate(by_row(known, len(self.table)))
        suspects = [(row, value) for row, value in values if _may_be_none(value)]
        mended = {row: combined(blank, value) for row, value in suspects if value is not None}
        mended |= self._judge_singly(key, solved, [row for row, value in suspects if value is None])
        solved.known = patched(known, mended, len(self.table))


def _may_be_none(known: Any) -> bool:
    return known is None or (type(known) is Unknown and known.maybe_none)


def _are_constant(rules: Sequence[Rule], truths: Sequence[int]) -> bool:
    """Return True if the rules that do not fail give every record the same values."""
    return all(isinstance(rule.outcome, Constant) or truth == FAILS for rule, truth in zip(rules, truths, strict=True))


def _is_own(term: Statement | Read) -> bool:
    """Return True if the term is about the row's record alone."""
    return len(term.arguments) == 1 and isinstance(term.arguments[0], Variable)


def _at_least(needed: int, *truths: int) -> int:
    if truths.count(HOLDS) >= needed:
        return HOLDS
    return FAILS if truths.count(FAILS) > len(truths) - needed else UNDECIDED


def _winner(plan: Plan, rules: Sequence[Rule], truths: Sequence[int]) -> Rule | None:
    """Return the rule that gives the value whatever the values are: it holds, and each other fails or is inferior."""
    live = [(rule, truth) for rule, truth in zip(rules, truths, strict=True) if truth != FAILS]
    for rule, truth in live:
        others = [other for other, _ in live if other is not rule]
        above_all = all(rule.number in plan.superiors[other.number] for other in others)
        if truth == HOLDS and above_all and (rule.mode != "presumption" or not others):
            return rule
    return None


def _may_be_respelt(predicate: Predicate, winner: Rule, rules: Sequence[Rule], truths: Sequence[int]) -> bool:
    """Return True if an earlier rule could give the winner's text in other letter case.

    An inferior rule applies too where it agrees, and text is spelt as the first rule that applies has it.
    """
    if predicate.type is None or predicate.type.base != "text":
        return False
    ours = winner.outcome
    earlier = zip(rules[: rules.index(winner)], truths, strict=False)
    outcomes = (rule.outcome for rule, truth in earlier if truth == HOLDS)
    return not all(
        isinstance(ours, Constant) and isinstance(other, Constant) and other.value != ours.value for other in outcomes
    )


def _bits(codes: Sequence[Any], by_code: dict[Any, int]) -> bytes:
    """Return the bits for each row's code, or none for a code that has no entry."""
    if isinstance(codes, bytes):
        return codes.translate(bytes(by_code.get(code, 0) for code in range(256)))
    return bytes(map(by_code.get, codes, repeat(0)))
