"""Predicates about one record, worked out for a whole table, a column at a time.

Records whose rules' conditions come out alike get the same verdict, so the ordinary judge is asked once for them all.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from itertools import chain, compress, count, repeat
from typing import Any, Final, TypeAlias

from policy_studio.logic import limits
from policy_studio.logic.field_columns import Decimals, in_memory, rows_marked
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import DATE_PLACE, Predicate, Rule
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import (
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
    Term,
    Total,
    Variable,
    walk,
)
from policy_studio.logic.values import CLASH, Unknown, combined
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.partial_model import AtomResult, PartialModel
from policy_studio.reasoner.relational.deontic import is_tie, settled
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
from policy_studio.reasoner.semantics.trace import Verdict
from policy_studio.reasoner.semantics.truth import BOTH, FAILS, FALSE, HOLDS, TRUE, swapped, truth_of
from policy_studio.reasoner.stratification import Plan

# The rules that apply to a cell and have none that applies above them. A lone one stands bare.
Line: TypeAlias = int | list[int]

_SWAPPED: Final = bytes(swapped(code & BOTH) for code in range(256))
_TRUTH_OF: Final = bytes(map(truth_of, range(256)))


def _both(first: int, second: int) -> int:
    return first & second & HOLDS | (first | second) & FAILS


def _either(first: int, second: int) -> int:
    return (first | second) & HOLDS | first & second & FAILS


def goes_by_columns(plan: Plan, term: Term) -> bool:
    """It ranges over no records. Nor does it read what is worked out only on demand, which it would force."""
    for part in walk(term):
        if isinstance(part, Some | Total):
            return False
        if isinstance(part, Read | Statement) and part.predicate in plan.rules:
            places = plan.predicates[part.predicate].argument_kinds
            if len(places) > 1 or DATE_PLACE in places:
                return False
    return True


def is_columnar(plan: Plan, key: str) -> bool:
    places = plan.predicates[key].argument_kinds
    if len(places) > 1 or DATE_PLACE in places or plan.strata[key].loop:
        return False
    return all(
        not rule.further
        and rule.mode != "contradiction"
        and _is_general(rule)
        and all(goes_by_columns(plan, term) for term in rule.terms)
        for rule in plan.rules.get(key, ())
    )


def line_of(plan: Plan, verdict: Verdict) -> Line:
    return line_among(plan, {instance.rule.number for instance in verdict.applied})


def line_among(plan: Plan, applied: Collection[int]) -> Line:
    numbers = sorted({number for number in applied if plan.above[number].isdisjoint(applied)})
    return numbers[0] if len(numbers) == 1 else numbers


def in_conflict(plan: Plan, verdict: Verdict) -> bool:
    return verdict.known is CLASH or (plan.predicates[verdict.atom[0]].type is None and verdict.known & BOTH == BOTH)


def as_premise(plan: Plan, verdict: Verdict) -> Any:
    return plan.blank(verdict.atom[0]) if in_conflict(plan, verdict) else verdict.known


@dataclass(slots=True)
class Solved:
    """One predicate, for every row."""

    known: Vector  # as a premise, so a conflict reads as unknown
    codes: Sequence[Any]
    lines_by_code: dict[Any, Line] = field(default_factory=dict)
    lines_by_row: dict[int, Line] = field(default_factory=dict)
    conflicts: set[int] = field(default_factory=set)

    def lines(self) -> list[Line]:
        lines: list[Any] = list(map(self.lines_by_code.get, self.codes))
        for row, line in self.lines_by_row.items():
            lines[row] = line
        return lines


class Columns:
    def __init__(self, model: PartialModel, judge: Judge, table: RecordTable) -> None:
        """The judge must know the lower strata. The table is not empty."""
        self._model = model
        self._judge = judge
        self._plan = model.plan
        self._facts = model.facts
        self.table = table
        self.solved: dict[str, Solved] = {}
        self.vectors: dict[str, Vector] = {}
        self._comparisons: dict[str, bytes] = {}  # the rows of a table repeat them

    # Terms. Their one variable is the row's record.

    def truths(self, condition: Condition) -> bytes:
        if isinstance(condition, Not):
            return self.truths(condition.condition).translate(_SWAPPED)
        if isinstance(condition, AtLeast):
            parts = list(map(self.truths, condition.parts))
            if parts and condition.count in (1, len(parts)):
                return reduce(partial(paired, _either if condition.count == 1 else _both), parts)
            return as_bytes(mapped(partial(_at_least, condition.count), parts), len(self.table))
        assert not isinstance(condition, Some)
        if isinstance(condition, Statement) and _is_own(condition):
            return as_bytes(self.vector(condition.predicate), len(self.table)).translate(_TRUTH_OF)
        if isinstance(condition, Statement):
            return self._tested(condition)
        if (written := repr(condition)) not in self._comparisons:  # equal times may differ in their offsets
            self._comparisons[written] = self._between(condition) or self._tested(condition)
        return self._comparisons[written]

    def _tested(self, condition: Statement | Comparison) -> bytes:
        arguments = list(map(self.values, condition.arguments))

        def slowly(*known: Any) -> int:
            return self._judge.tested(condition, known, False)

        at_once = compared(condition.operator, arguments, slowly) if isinstance(condition, Comparison) else None
        return at_once or as_bytes(mapped(slowly, arguments), len(self.table))

    def _between(self, condition: Comparison) -> bytes | None:
        if condition.operator != "between":
            return None
        subject, low, high = condition.arguments
        return self.truths(AtLeast(2, (Comparison(">=", (subject, low)), Comparison("<=", (subject, high)))))

    def values(self, expression: Expression) -> Vector:
        if isinstance(expression, Variable):
            return self.table.names
        if isinstance(expression, Constant):
            return Same(expression.value)
        assert not isinstance(expression, Total)
        if isinstance(expression, Read) and _is_own(expression):
            return self.vector(expression.predicate)
        arguments = list(map(self.values, expression.arguments))

        def slowly(*known: Any) -> Any:
            return self._judge.computed(expression, known)

        if not isinstance(expression, Operation):
            return mapped(slowly, arguments)
        if expression.operator == "measure":
            return measured(expression.unit, arguments, slowly) or mapped(slowly, arguments)
        if expression.unit in self._plan.book.calendars:
            return mapped(self._calendar_shift(expression), arguments)
        return calculated(expression.operator, arguments, slowly) or mapped(slowly, arguments)

    def _calendar_shift(self, shift: Operation) -> Callable[..., Any]:
        """Each day is looked up once, however many shifts pass it."""
        counts = cache(partial(self._model.counts_in, shift.unit, passing=True))
        sign = 1 if shift.operator == "after" else -1

        def exactly(days: Any, moment: Any) -> Any:
            self._model.spend(min(abs(int(days)), limits.CALENDAR_SHIFT_DAYS) // 8)  # they come cheap
            return shifted_in_calendar(moment, sign * days, counts)

        return lambda *known: lifted(known, exactly, None)

    def vector(self, key: str) -> Vector:
        """What is known of a predicate about the table's records, as a premise."""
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
        """What the table's column and the declaration say."""
        cells, optional = self.table.fields.get(key) or ([None] * len(self.table), False)
        cells = in_memory(cells)
        if self._plan.predicates[key].type is None:
            return bytes(map({True: TRUE, False: FALSE, None: 0}.__getitem__, cells))  # type: ignore[arg-type]
        missing = None if optional else self._judge.not_given(key, unreadable=key in self.table.unreadable)
        if isinstance(cells, Decimals):
            return Ratios.of(cells, missing)
        return compacted(cells if missing is None else [missing if cell is None else cell for cell in cells])

    def stated_marks(self, key: str) -> bytes:
        """What its column says of a statement, or whether it gives a value."""
        cells, optional = self.table.fields[key]
        if self._plan.predicates[key].type is None:
            return bytes(self._stated(key))  # type: ignore[arg-type]
        return bytes([optional or cell is not None for cell in cells])

    def _exceptional(self, key: str) -> set[int]:
        """The rows of which the column does not say all, or which a rule names."""
        places = (place for rule in self._plan.rules.get(key, ()) for place in rule.arguments)
        named = (place.value for place in places if isinstance(place, Constant))
        names = (*self.table.apart, *(name for (name,) in self._facts.by_predicate[key]), *named)
        return {self.table.rows[name] for name in names if name in self.table}  # type: ignore[index]

    # Predicates

    def solve(self, key: str) -> None:
        """The predicate is columnar or only tied, and what else it reads is solved."""
        predicate, rules, size = self._plan.predicates[key], self._plan.rules[key], len(self.table)
        together = sorted(self._plan.strata[key].loop or [key])
        stated = [self.stated_marks(other) for other in together if other in self.table.fields]
        tried = [rule for other in together for rule in self._plan.rules[other] if not is_tie(rule)]
        truths = [self.truths(rule.condition) if _is_general(rule) else bytes([FAILS]) * size for rule in tried]
        alone = bytearray(size)
        for row in chain(*map(self._exceptional, together)):
            alone[row] = 1
        codes, examples = grouped([*truths, *stated, bytes(alone)])
        solved = Solved((), codes)
        results: dict[Any, Vector] = {}  # by code
        outcomes, given = cache(self._outcomes), cache(self._stated)  # one vector may serve many codes
        blank, torn = Same(predicate.blank), set[Any]()
        # A presumption then looks at why a rule is undecided.
        wary = self._model.can_be_unreliable(key) and any(rule.mode == "presumption" for rule in rules)
        # Whether a duty and its permission are contested depends on why one of their rules is undecided.
        is_tied = self._plan.has_contests and len(together) > 1
        has_input = any(self._plan.predicates[other].is_input for other in together)
        for code, row in examples.items():
            own = [vector[row] for vector in truths]
            if alone[row] or (wary and (0 in own or self.table.unreadable)) or (is_tied and (0 in own or has_input)):
                continue
            if predicate.type and stated and stated[0][row]:
                if all(rule.mode == "presumption" for rule in rules):
                    results[code], solved.lines_by_code[code] = given(key), []
            elif predicate.type and HOLDS not in own:
                results[code], solved.lines_by_code[code] = blank, []
            elif predicate.type is None or _are_constant(rules, own):
                verdict = settled(self._judge, (key, (self.table.names[row],)))
                if not is_tied and self._may_be_contested(verdict):
                    continue
                results[code] = Same(as_premise(self._plan, verdict))
                solved.lines_by_code[code] = line_of(self._plan, verdict)
                if in_conflict(self._plan, verdict):
                    torn.add(code)
            elif (winner := _winner(self._plan, rules, own)) and not _may_be_respelt(predicate, winner, rules, own):
                results[code], solved.lines_by_code[code] = outcomes(winner), winner.number
        solved.conflicts.update(compress(count(), map(torn.__contains__, codes if torn else ())))
        rest = {} if len(results) == len(examples) else self._judged_alone(key, solved, results)
        if predicate.type is None:
            solved.known = patched(_bits(codes, {code: at(bits, 0) for code, bits in results.items()}), rest, size)
        else:
            solved.known = gathered(codes, results, rest)
        if predicate.type and not predicate.optional:
            self._refuse_none(key, solved)
        self.solved[key] = solved

    def _outcomes(self, rule: Rule) -> Vector:
        assert not isinstance(rule.outcome, bool)
        return self.values(rule.outcome)

    def _judged_alone(self, key: str, solved: Solved, results: dict[Any, Any]) -> dict[int, Any]:
        rows = rows_marked(bytes(map(results.__contains__, solved.codes)), 0)
        return self._judged(key, solved, list(rows))

    def _judged(self, key: str, solved: Solved, rows: Sequence[int]) -> dict[int, Any]:
        """Judge these rows one at a time, note their lines and conflicts, and return what is known of each."""
        cells = {row: (key, (self.table.names[row],)) for row in rows}
        unsure = [row for row in rows if self._has_undecided_tie(cells[row])]
        solved_singly = dict(zip(unsure, self._model.results([cells[row] for row in unsure]), strict=True))
        known = {}
        for row, cell in cells.items():
            known[row], applied, is_conflict = solved_singly.get(row) or self._standing(cell)
            solved.lines_by_row[row] = line_among(self._plan, applied)
            if is_conflict:
                solved.conflicts.add(row)
        return known

    def _has_undecided_tie(self, cell: Atom) -> bool:
        """Return True for a duty or a permission where either is an input, or has a rule that is undecided."""
        pair = self._plan.strata[cell[0]].loop if self._plan.has_contests else ()
        rules = [it for key in pair for it in self._judge.rules_for((key, cell[1])) if not is_tie(it[0])]
        is_undecided = any(not self._judge.truth(rule.condition, bindings) for rule, bindings in rules)
        return is_undecided or any(self._plan.predicates[key].is_input for key in pair)

    def _standing(self, cell: Atom) -> AtomResult:
        verdict, context = settled(self._judge, cell), self._model
        known = as_premise(self._plan, verdict)
        is_conflict = in_conflict(self._plan, verdict)
        is_tied = bool(self._plan.strata[cell[0]].loop)
        if not (is_conflict or is_tied) and contests.awaiting_rules(
            context, self._judge.known, verdict, context.awaits
        ):
            known = self._plan.blank(cell[0])
        return AtomResult(known, [instance.rule.number for instance in verdict.applied], is_conflict)

    def _may_be_contested(self, verdict: Verdict) -> bool:
        return not in_conflict(self._plan, verdict) and bool(contests.contesting_rules(self._model, verdict))

    def _refuse_none(self, key: str, solved: Solved) -> None:
        """A value that cannot be none may come from an expression that can."""
        known, blank = solved.known, self._plan.predicates[key].blank
        held = known.values if isinstance(known, Few) else known.odd.values() if isinstance(known, Ratios) else None
        if held is not None and not any(map(_may_be_none, held)):
            return
        cells = known.odd.items() if isinstance(known, Ratios) else enumerate(by_row(known, len(self.table)))
        suspects = [(row, cell) for row, cell in cells if _may_be_none(cell)]
        mended = {row: combined(blank, cell) for row, cell in suspects if cell}
        mended |= self._judged(key, solved, [row for row, cell in suspects if not cell])
        solved.known = patched(known, mended, len(self.table))


def _may_be_none(known: Any) -> bool:
    return known is None or (type(known) is Unknown and known.maybe_none)


def _are_constant(rules: Sequence[Rule], truths: Sequence[int]) -> bool:
    """The rules that do not fail give every record the same values."""
    return all(isinstance(rule.outcome, Constant) or truth == FAILS for rule, truth in zip(rules, truths, strict=True))


def _is_general(rule: Rule) -> bool:
    return all(isinstance(argument, Variable) for argument in rule.arguments)


def _is_own(term: Statement | Read) -> bool:
    return len(term.arguments) == 1 and isinstance(term.arguments[0], Variable)


def _at_least(needed: int, *truths: int) -> int:
    return HOLDS if truths.count(HOLDS) >= needed else FAILS if truths.count(FAILS) > len(truths) - needed else 0


def _winner(plan: Plan, rules: Sequence[Rule], truths: Sequence[int]) -> Rule | None:
    """The rule that gives the value whatever the values are: it holds, and each other one fails or is below it."""
    standing = [(rule, truth) for rule, truth in zip(rules, truths, strict=True) if truth != FAILS]
    for rule, truth in standing:
        others = [other for other, _ in standing if other is not rule]
        above_all = all(rule.number in plan.above[other.number] for other in others)
        if truth == HOLDS and above_all and (rule.mode != "presumption" or not others):
            return rule
    return None


def _may_be_respelt(predicate: Predicate, winner: Rule, rules: Sequence[Rule], truths: Sequence[int]) -> bool:
    """A lower rule applies too where it agrees, and text is spelt as the first rule that applies has it."""
    if predicate.type is None or predicate.type.base != "text":
        return False
    ours, place = winner.outcome, rules.index(winner)
    earlier = (rule.outcome for rule, truth in zip(rules[:place], truths, strict=False) if truth == HOLDS)
    return not all(isinstance(ours, Constant) and isinstance(it, Constant) and it.value != ours.value for it in earlier)


def _bits(codes: Sequence[Any], by_code: dict[Any, int]) -> bytes:
    if isinstance(codes, bytes):
        return codes.translate(bytes(by_code.get(code, 0) for code in range(256)))
    return bytes(map(by_code.get, codes, repeat(0)))
