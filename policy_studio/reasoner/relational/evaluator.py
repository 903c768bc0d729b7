"""The meaning of conditions and expressions, for all the rows of a frame at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import compress, count, repeat
from typing import Any, Final, assert_never

from policy_studio.logic import limits
from policy_studio.logic.tables import RecordTable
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
    free_variables,
    parts_of,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.relational.date_ranges import on_some_day
from policy_studio.reasoner.relational.folds import aggregated
from policy_studio.reasoner.relational.frames import Frame
from policy_studio.reasoner.relational.judging import Atoms, Judging
from policy_studio.reasoner.relational.keys import distinct_rows
from policy_studio.reasoner.relational.selecting import Selector
from policy_studio.reasoner.relational.solved_column import AnsweredAtoms, Solved
from policy_studio.reasoner.relational.stated_columns import exceptional_rows, stated_vector
from policy_studio.reasoner.relational.vector_ops import calculated, compared, measured
from policy_studio.reasoner.relational.vectors import (
    Same,
    Vector,
    as_bytes,
    at,
    by_row,
    conjunction,
    disjunction,
    mapped,
    patched,
    picked,
    taken,
)
from policy_studio.reasoner.semantics.arithmetic import lifted
from policy_studio.reasoner.semantics.dates import shifted_in_calendar
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.truth import BOTH, FAILS, HOLDS, UNDECIDED, swapped, truth_of
from policy_studio.reasoner.sites import outer_terms

_SWAPPED: Final = bytes(swapped(code & BOTH) for code in range(256))
_TRUTH_OF: Final = bytes(map(truth_of, range(256)))


class SetEvaluator:
    """Evaluates terms over frames, and holds the predicates that have been worked out."""

    def __init__(self, model: PartialModel, judge: Judge) -> None:
        """The judge must know every stratum that a term reads."""
        self.model = model
        self.judge = judge
        self._plan, self._facts = model.plan, model.facts
        self.selector = Selector(self)
        self.solved: dict[str, Solved] = {}  # These predicates about one record were worked out here.
        self.vectors: dict[str, Vector] = {}  # And these are inputs, or were worked out elsewhere.
        # These other predicates are worked out for the arguments that are asked, and have what is known of each.
        self.on_demand: dict[str, AnsweredAtoms] = {}
        self.conflicts: set[tuple[str, tuple[Any, ...]]] = set()  # It has those of their atoms that are in conflict.
        self.loop_atoms: dict[str, AnsweredAtoms] = {}  # A recursive stratum read these of its own.
        self._no_variables = Frame(1)
        self._free_names: dict[int, tuple[frozenset[str], Term]] = {}
        self.table = cache(self._table)
        self._table_frames: dict[Variable, Frame] = {}

    def _table(self, kind: str) -> RecordTable:
        """Return the kind's table. A kind that was not given has the records that the policy names."""
        return self._facts.tables.get(kind) or RecordTable(kind, list(self._facts.names[kind]), {})

    def table_frame(self, variable: Variable) -> Frame:
        if variable not in self._table_frames:
            table = self.table(variable.kind)
            self._table_frames[variable] = Frame(len(table), {variable.name: table.names}, table=table)
        return self._table_frames[variable]

    def free_names(self, term: Term) -> frozenset[str]:
        if id(term) not in self._free_names:  # The term is kept too, so that its id stays its own.
            self._free_names[id(term)] = frozenset(variable.name for variable in free_variables(term)), term
        return self._free_names[id(term)][0]

    def vector(self, term: Term, frame: Frame) -> Vector:
        self.free_names(term)
        if id(term) not in frame.kept:
            frame.kept[id(term)] = self.truths(term, frame) if isinstance(term, Condition) else self.values(term, frame)
        found: Vector = frame.kept[id(term)]
        return found

    def _gathered(self, term: Term, frame: Frame) -> Vector | None:
        """Return the term's vector if a smaller frame has all of its variables, and otherwise None."""
        names = self.free_names(term)
        if not frame.size:
            return b""
        if not names and frame is not self._no_variables:
            return Same(at(self.vector(term, self._no_variables), 0))
        for source, rows in frame.gathers:
            if names <= source.variables:
                vector = self.vector(term, source)
                return vector if rows is None else taken(vector, rows)
        return None

    # Conditions

    def truths(self, condition: Condition, frame: Frame) -> bytes:
        if (gathered := self._gathered(condition, frame)) is not None:
            return gathered if isinstance(gathered, bytes) else as_bytes(gathered, frame.size)
        if isinstance(condition, Not):
            return self.truths(condition.condition, frame).translate(_SWAPPED)
        if isinstance(condition, AtLeast):
            return self._junction(condition, frame)
        if isinstance(condition, Statement):
            return as_bytes(self._read(condition, frame), frame.size).translate(_TRUTH_OF)
        if isinstance(condition, Comparison):
            written = repr(condition)  # It is the key, since times that are equal may differ in their offsets.
            if written not in frame.kept:
                frame.kept[written] = self._compared(condition, frame)
            return bytes(frame.kept[written])
        if isinstance(condition, Given):
            return self._given(condition, frame)
        if isinstance(condition, Some):
            exists = partial(self.selector.exists, condition.variable, condition.condition)
            if condition.variable.kind == DATE_KIND:
                exists = partial(on_some_day, self, condition)
            return as_bytes(self._once_for_each_key(condition.variable, condition, frame, exists), frame.size)
        assert_never(condition)

    def _junction(self, junction: AtLeast, frame: Frame) -> bytes:
        parts = [self.truths(part, frame) for part in junction.parts]
        if junction.count == len(parts):
            return conjunction(parts, frame.size)
        if parts and junction.count == 1:
            return disjunction(parts)
        return as_bytes(mapped(partial(_at_least, junction.count), parts), frame.size)

    def _given(self, test: Given, frame: Frame) -> bytes:
        arguments = [self.values(argument, frame) for argument in test.arguments]
        return as_bytes(mapped(lambda *known: self.judge.tested(test, known, False), arguments), frame.size)

    def _compared(self, comparison: Comparison, frame: Frame) -> bytes:
        arguments = [self.values(argument, frame) for argument in comparison.arguments]

        def tested(test: Comparison, vectors: Sequence[Vector]) -> bytes:
            def for_one_row(*known: Any) -> int:
                return self.judge.tested(test, known, False)

            return compared(test.operator, vectors, for_one_row) or as_bytes(mapped(for_one_row, vectors), frame.size)

        if comparison.operator != "between":
            return tested(comparison, arguments)
        subject, low, high = arguments
        halves = tested(Comparison(">=", ()), [subject, low]), tested(Comparison("<=", ()), [subject, high])
        return conjunction(halves, frame.size)

    # Values

    def values(self, expression: Expression, frame: Frame) -> Vector:
        if isinstance(expression, Constant):
            return Same(expression.value)
        if (gathered := self._gathered(expression, frame)) is not None:
            return gathered
        if isinstance(expression, Variable):
            return frame.bindings[expression.name]
        if isinstance(expression, Read):
            return self._read(expression, frame)
        if isinstance(expression, Operation):
            return self._computed(expression, frame)
        if isinstance(expression, Aggregate):
            folded = partial(aggregated, self, self.selector, expression)
            return self._once_for_each_key(expression.member, expression, frame, folded)
        assert_never(expression)

    def _computed(self, operation: Operation, frame: Frame) -> Vector:
        arguments = [self.values(argument, frame) for argument in operation.arguments]

        def for_one_row(*known: Any) -> Any:
            return self.judge.computed(operation, known)

        if operation.operator == "measure":
            return measured(operation.unit, arguments, for_one_row) or mapped(for_one_row, arguments)
        if operation.unit in self._plan.book.calendars:
            return mapped(self._calendar_shift(operation), arguments)
        return calculated(operation.operator, arguments, for_one_row) or mapped(for_one_row, arguments)

    def _calendar_shift(self, shift: Operation) -> Callable[..., Any]:
        """Return the shift for one row. Each day is looked up once, however many shifts pass it."""
        counts = cache(partial(self.model.counts_in, shift.unit, passing=True))
        sign = 1 if shift.operator == "after" else -1

        def exactly(days: Any, moment: Any) -> Any:
            self.model.spend(min(abs(int(days)), limits.CALENDAR_SHIFT_DAYS) // 8)  # Cached days come cheap.
            return shifted_in_calendar(moment, sign * days, counts)

        return lambda *known: lifted(known, exactly, None)

    def _once_for_each_key(
        self, variable: Variable, term: Some | Aggregate, frame: Frame, work_out: Callable[[Frame], Vector]
    ) -> Vector:
        """Work out a term that ranges over records once for all the rows that agree in its outer terms."""
        if id(term) not in frame.kept:  # The reasons for the answers ask for it again.
            outer = outer_terms(variable, parts_of(term))
            if frame.table is not None and any(isinstance(part, Variable) for part in outer):
                vector = work_out(frame)
            else:
                examples, groups = distinct_rows([self.vector(part, frame) for part in outer], frame.size)
                is_distinct = len(examples) == frame.size
                vector = work_out(frame) if is_distinct else taken(work_out(frame.subset(examples)), groups)
            frame.kept[id(term)] = vector if isinstance(term, Aggregate) else as_bytes(vector, frame.size)
        found: Vector = frame.kept[id(term)]
        return found

    # Atoms

    def _read(self, term: Statement | Read, frame: Frame) -> Vector:
        """Return what is known of the atom in each row: a statement's bits, or a value."""
        key, kinds = term.predicate, self._plan.predicates[term.predicate].argument_kinds
        is_of_one_record = len(kinds) == 1 and kinds != (DATE_KIND,)
        if is_of_one_record and frame.table is not None and isinstance(term.arguments[0], Variable):
            return self.column(key)

        def for_one_row(*known: Any) -> Any:
            # The truth of a statement serves as its bits.
            return self.judge.computed(term, known) if isinstance(term, Read) else self.judge.tested(term, known, False)

        arguments = [self.values(argument, frame) for argument in term.arguments]
        if key in self.on_demand:
            return self._demanded(key, [by_row(vector, frame.size) for vector in arguments], for_one_row)
        if not is_of_one_record or isinstance(arguments[0], Same) or not self.table(kinds[0]):
            return mapped(for_one_row, arguments)
        names = by_row(arguments[0], frame.size)
        rows: list[Any] = list(map(self.table(kinds[0]).rows.get, names))
        if None not in rows:
            return taken(self.column(key), rows)
        without = [position for position, row in enumerate(rows) if row is None]
        others = by_row(mapped(for_one_row, [picked(names, without)]), len(without))
        vector = taken(self.column(key), [row or 0 for row in rows])
        return patched(vector, dict(zip(without, others, strict=True)), frame.size)

    def _demanded(self, key: str, columns: Sequence[Sequence[Any]], for_one_row: Callable[..., Any]) -> Vector:
        """Return what is known of the predicate for each row of arguments, having judged those that are new."""
        answered = self.on_demand[key]
        rows = list(zip(*columns, strict=True)) if columns else [()]
        new = [arguments for arguments in dict.fromkeys(rows) if arguments not in answered.rows]
        kinds = self._plan.predicates[key].argument_kinds
        others = {arguments: for_one_row(*arguments) for arguments in _beyond_the_rules(self, kinds, new)}
        if others:
            new = [arguments for arguments in new if arguments not in others]
        if new:
            solved = Judging(self, self.selector, key, Atoms(self, new)).solved()
            answered.add(new, solved.known)
            self.conflicts.update((key, new[row]) for row in solved.conflicts)
        if not answered.rows:
            return picked(others, rows)
        vector = taken(answered.known, list(map(answered.rows.get, rows, repeat(0))))
        changes = {position: others[row] for position, row in enumerate(rows) if row in others} if others else {}
        return patched(vector, changes, len(rows))

    def column(self, key: str) -> Vector:
        """Return what is known of a predicate about each record of its kind, as a premise."""
        if key in self.solved:
            return self.solved[key].known
        if key not in self.vectors:
            table, known = self.table(self._plan.predicates[key].argument_kinds[0]), self.judge.known
            if key in self._plan.rules or self._plan.closed_world_covers(key):
                self.vectors[key] = [known((key, (name,))) for name in table.names]
            else:
                exceptions = {
                    row: known((key, (table.names[row],))) for row in exceptional_rows(self._facts, table, key)
                }
                self.vectors[key] = patched(stated_vector(self.judge, table, key), exceptions, len(table))
        return self.vectors[key]

    def solve(self, key: str, table: RecordTable) -> None:
        """Work out a predicate about one record for every row. All else that it reads must be solved."""
        self.solved[key] = Judging(self, self.selector, key, Atoms(self, table)).solved()


def _beyond_the_rules(
    evaluator: SetEvaluator, kinds: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> set[tuple[Any, ...]]:
    """Return the rows of arguments over which no rule's variables range: none, unknown, or no record of its kind."""
    found: set[tuple[Any, ...]] = set()
    for kind, column in zip(kinds, zip(*rows, strict=True), strict=False):
        if kind == DATE_KIND:
            strays = {value for value in set(column) if value is None or isinstance(value, Unknown)}
        else:
            strays = set(column).difference(evaluator.table(kind).rows.keys() & column)
        if strays:
            found.update(picked(rows, compress(count(), map(strays.__contains__, column))))
    return found


def _at_least(needed: int, *truths: int) -> int:
    if truths.count(HOLDS) >= needed:
        return HOLDS
    return FAILS if truths.count(FAILS) > len(truths) - needed else UNDECIDED
