"""The choices of records that meet a clause, found a batch at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import compress, repeat
from typing import Final, NamedTuple, TypeAlias

from policy_studio.logic import limits
from policy_studio.logic.terms import Condition, Not, Variable, free_variables
from policy_studio.reasoner.relational.clauses import Clause, Link, equated
from policy_studio.reasoner.relational.columnar_rules import goes_by_columns
from policy_studio.reasoner.relational.premises import JoinInputs, Unjoinable
from policy_studio.reasoner.relational.relations import (
    BATCH_ROWS,
    DerivedRelation,
    Positions,
    Relation,
    Tuples,
    both,
    kept,
    marked,
)
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

# The choices so far are a list of rows for each variable that is bound and still needed.
_Stage: TypeAlias = Callable[[Tuples], Tuples]

# A cross product is made only where one side has no more tuples than this.
FEW: Final = 20
_TRIES_PER_FACT: Final = 5
_MOST_REMEMBERED: Final = 500_000


class _Scan(NamedTuple):
    """A relation to be joined, with the variable that stands in each of its positions."""

    relation: Relation
    variables: tuple[Variable, ...]


class Route(NamedTuple):
    """The stages that lead from the tuples of one link to those of the clause's head."""

    stages: list[_Stage]
    head: list[int]  # It tells where each of the head's variables stands after the last stage.

    def follow(self, columns: Tuples) -> Iterator[Tuples]:
        """Yield the head's tuples that these tuples lead to, splitting any batch that grows too large."""
        pending = [(0, columns)]
        while pending:
            done, columns = pending.pop()
            while 0 < len(columns[0]) <= 4 * BATCH_ROWS and done < len(self.stages):
                columns, done = self.stages[done](columns), done + 1
            if len(columns[0]) > 4 * BATCH_ROWS:
                starts = reversed(range(0, len(columns[0]), BATCH_ROWS))
                pending += [(done, [column[start : start + BATCH_ROWS] for column in columns]) for start in starts]
            elif columns[0]:
                yield [columns[position] for position in self.head]


class JoinPlanner:
    """Orders the joins and tests of each clause. It raises Unjoinable where they would take too much work."""

    def __init__(self, judge: Judge, inputs: JoinInputs) -> None:
        self._judge = judge
        self._inputs = inputs
        self.work_left = 2 * limits.DERIVED_FACTS + limits.WORK_PER_FACT // 10 * judge.facts.count
        self._tries_left = _TRIES_PER_FACT * max(judge.facts.count, FEW * FEW)

    def all_of(self, clause: Clause) -> Iterator[Tuples]:
        """Yield the tuples of the clause's head, some perhaps twice. No relation that it reads may grow meanwhile."""
        masks, tests = self._masks(clause)
        scans = self._scans(clause, clause.links, (), masks)
        first = min(scans, key=lambda scan: _growth(scan, [], masks))
        scans = [scan for scan in scans if scan is not first]
        own = {position: masks.pop(variable) for position, variable in enumerate(first.variables) if variable in masks}
        route = self._route(clause, list(first.variables), scans, masks, tests)
        for batch in first.relation.batches(own):
            yield from route.follow(batch)

    def route_from(self, clause: Clause, link: Link) -> Route:
        """Return the route by which new tuples of this link are joined with the rest of the clause."""
        masks, tests = self._masks(clause)
        scans = self._scans(clause, clause.without(link), link.variables, masks)
        return self._route(clause, list(link.variables), scans, masks, tests)

    def _masks(self, clause: Clause) -> tuple[dict[Variable, bytes], list[Condition]]:
        """Return the rows that pass each variable's own tests, if known for a whole table, and the other tests."""
        masks: dict[Variable, bytes] = {}
        others = []
        for test in clause.tests:
            free = free_variables(test)
            if len(free) == 1 and (id(test) in self._inputs.truths or goes_by_columns(self._judge.plan, test)):
                (variable,) = free
                mask = self._inputs.mask(variable.kind, test)
                masks[variable] = both(masks[variable], mask) if variable in masks else mask
            else:
                others.append(test)
        return masks, others

    def _scans(
        self, clause: Clause, links: tuple[Link, ...], bound: tuple[Variable, ...], masks: Mapping[Variable, bytes]
    ) -> list[_Scan]:
        """Return a scan for each link, and one of the whole table for each variable that nothing links."""
        scans = [_Scan(self._inputs.relation(link), link.variables) for link in links]
        for variable in sorted(clause.variables.difference(bound, *(it.variables for it in links)), key=_name):
            table = self._inputs.columns(variable.kind).table
            every = DerivedRelation([table])
            every.add([list(compress(range(len(table)), masks.get(variable) or repeat(1)))])
            scans.append(_Scan(every, (variable,)))
        return scans

    def _route(
        self,
        clause: Clause,
        bound: list[Variable],
        scans: list[_Scan],
        masks: dict[Variable, bytes],
        tests: list[Condition],
    ) -> Route:
        """Return a route that tests what can be tested, and then joins what promises the fewest choices."""
        stages: list[_Stage] = []
        while True:
            stages += [partial(_masked, at, masks.pop(it)) for at, it in enumerate(bound) if it in masks]
            for scan in [scan for scan in scans if set(scan.variables) <= set(bound)]:
                stages.append(partial(_held, scan.relation, list(map(bound.index, scan.variables))))
            ready = [test for test in tests if free_variables(test) <= set(bound)]
            stages += [self._test(clause, test, bound) for test in ready]
            tests = [test for test in tests if not free_variables(test) <= set(bound)]
            scans = [scan for scan in scans if not set(scan.variables) <= set(bound)]
            if not scans:
                return Route(stages, list(map(bound.index, clause.head.variables)))
            best = min(scans, key=lambda it: (set(bound).isdisjoint(it.variables), _growth(it, bound, masks)))
            scans = [scan for scan in scans if scan is not best]
            needed = set(clause.head.variables).union(*(it.variables for it in scans), *map(free_variables, tests))
            positions = tuple(position for position, variable in enumerate(best.variables) if variable in bound)
            wanted = [bound.index(best.variables[position]) for position in positions]
            carried = [at for at, variable in enumerate(bound) if variable in needed or not positions]
            stages.append(partial(self._joined, best.relation, positions, wanted, carried))
            bound = [*map(bound.__getitem__, carried), *(it for it in best.variables if it not in bound)]

    def _joined(
        self, relation: Relation, positions: Positions, wanted: list[int], carried: list[int], columns: Tuples
    ) -> Tuples:
        """Return the carried columns, joined with the relation where its positions equal the wanted columns."""
        # The fixpoint knows more ways to narrow a range, and stops at the first witness.
        if not positions and min(len(relation), len(columns[0])) > FEW:
            raise Unjoinable
        most = min(limits.DERIVED_FACTS, self.work_left)
        found = relation.matches(positions, [columns[at] for at in wanted], [columns[at] for at in carried], most)
        if found is None:
            raise Unjoinable
        carried_columns, new_columns = found
        self.work_left -= len(new_columns[0])
        return carried_columns + new_columns

    def _test(self, clause: Clause, test: Condition, bound: list[Variable]) -> _Stage:
        """Return a stage that keeps the choices which pass the test."""
        free = sorted(free_variables(test), key=_name)
        positions = list(map(bound.index, free))
        if equated(test.condition if isinstance(test, Not) else test):
            return partial(_compared, operator.ne if isinstance(test, Not) else operator.eq, positions)
        tables = [self._inputs.columns(variable.kind).table for variable in free]
        # Among many pairs, the fixpoint tries only as far as the first witness.
        seeks_witness = len(free) > 1 and not set(clause.head.variables).issuperset(free)
        truths: dict[tuple[int, ...], int] = {}

        def truth(rows: tuple[int, ...]) -> int:
            if rows not in truths:
                self._tries_left -= seeks_witness
                if self._tries_left < 0:
                    raise Unjoinable
                if len(truths) == _MOST_REMEMBERED:
                    truths.clear()
                self._judge.context.spend(1)
                names = {variable.name: it.names[row] for variable, it, row in zip(free, tables, rows, strict=True)}
                truths[rows] = self._judge.truth(test, names) & (HOLDS | FAILS)
            return truths[rows]

        def one_by_one(columns: Tuples) -> Tuples:
            choices = zip(*map(columns.__getitem__, positions), strict=True) if free else repeat((), len(columns[0]))
            return kept(columns, self._inputs.passing(bytes(map(truth, choices))))

        return one_by_one


def _growth(scan: _Scan, bound: list[Variable], masks: Mapping[Variable, bytes]) -> float:
    """Return how many choices each one would become, if tuples were spread evenly."""
    fraction: float = 1
    for variable, size in zip(scan.variables, scan.relation.sizes, strict=True):
        if variable in bound:
            fraction *= 1 / size
        elif variable in masks:
            fraction *= masks[variable].count(1) / size
    return len(scan.relation) * fraction


def _name(variable: Variable) -> str:
    return variable.name


def _masked(position: int, mask: bytes, columns: Tuples) -> Tuples:
    return kept(columns, marked(columns[position], mask))


def _held(relation: Relation, positions: list[int], columns: Tuples) -> Tuples:
    return kept(columns, relation.holds([columns[position] for position in positions]))


def _compared(comparison: Callable[[int, int], bool], positions: list[int], columns: Tuples) -> Tuples:
    return kept(columns, bytes(map(comparison, *map(columns.__getitem__, positions))))
