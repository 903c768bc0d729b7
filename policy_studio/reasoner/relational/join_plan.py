"""The choices of records that meet a clause, found a page at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import compress, repeat
from math import prod
from typing import Final, NamedTuple, TypeAlias

from policy_studio.logic import limits
from policy_studio.logic.terms import Condition, Not, Variable, free_variables
from policy_studio.reasoner.relational.clauses import Clause, Link, equated
from policy_studio.reasoner.relational.columnar import goes_by_columns
from policy_studio.reasoner.relational.premises import Premises, Unjoinable
from policy_studio.reasoner.relational.relations import PAGE, Derived, Places, Relation, Tuples, both, kept, marked
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS

# The choices so far are a list of rows for each variable that is bound and still needed.
_Step: TypeAlias = Callable[[Tuples], Tuples]

FEW: Final = 20
_TRIES_PER_FACT: Final = 5
_MOST_REMEMBERED: Final = 500_000


class _Source(NamedTuple):
    relation: Relation
    variables: tuple[Variable, ...]


class Route(NamedTuple):
    """From the tuples of one link to those of the head."""

    steps: list[_Step]
    head: list[int]  # where each of its variables stands after the last step

    def follow(self, columns: Tuples) -> Iterator[Tuples]:
        pending = [(0, columns)]
        while pending:
            done, columns = pending.pop()
            while 0 < len(columns[0]) <= 4 * PAGE and done < len(self.steps):
                columns, done = self.steps[done](columns), done + 1
            if len(columns[0]) > 4 * PAGE:
                starts = reversed(range(0, len(columns[0]), PAGE))
                pending += [(done, [column[start : start + PAGE] for column in columns]) for start in starts]
            elif columns[0]:
                yield [columns[position] for position in self.head]


class Conjunctions:
    def __init__(self, judge: Judge, premises: Premises) -> None:
        self._judge, self._premises = judge, premises
        self.work_left = 2 * limits.DERIVED_FACTS + limits.WORK_PER_FACT // 10 * judge.facts.count
        self._tries_left = _TRIES_PER_FACT * max(judge.facts.count, FEW * FEW)

    def all_of(self, clause: Clause) -> Iterator[Tuples]:
        """The tuples of its head, some perhaps more than once. It reads no relation that grows meanwhile."""
        masks, tests = self._masks(clause)
        sources = self._sources(clause, clause.links, (), masks)
        first = min(sources, key=lambda source: _growth(source, [], masks))
        sources = [source for source in sources if source is not first]
        own = {place: masks.pop(variable) for place, variable in enumerate(first.variables) if variable in masks}
        route = self._route(clause, list(first.variables), sources, masks, tests)
        for page in first.relation.pages(own):
            yield from route.follow(page)

    def route_from(self, clause: Clause, link: Link) -> Route:
        masks, tests = self._masks(clause)
        sources = self._sources(clause, clause.without(link), link.variables, masks)
        return self._route(clause, list(link.variables), sources, masks, tests)

    def _masks(self, clause: Clause) -> tuple[dict[Variable, bytes], list[Condition]]:
        """The records that pass each variable's own tests, if known for a whole table; and the other tests."""
        masks: dict[Variable, bytes] = {}
        others = []
        for test in clause.tests:
            free = free_variables(test)
            if len(free) == 1 and (id(test) in self._premises.truths or goes_by_columns(self._judge.plan, test)):
                (variable,) = free
                mask = self._premises.mask(variable.kind, test)
                masks[variable] = both(masks[variable], mask) if variable in masks else mask
            else:
                others.append(test)
        return masks, others

    def _sources(
        self, clause: Clause, links: tuple[Link, ...], bound: tuple[Variable, ...], masks: Mapping[Variable, bytes]
    ) -> list[_Source]:
        """A variable that nothing links ranges over its table."""
        sources = [_Source(self._premises.relation(link), link.variables) for link in links]
        for variable in sorted(clause.variables.difference(bound, *(it.variables for it in links)), key=_name):
            every = Derived([table := self._premises.columns(variable.kind).table])
            every.add([list(compress(range(len(table)), masks.get(variable) or repeat(1)))])
            sources.append(_Source(every, (variable,)))
        return sources

    def _route(
        self,
        clause: Clause,
        bound: list[Variable],
        sources: list[_Source],
        masks: dict[Variable, bytes],
        tests: list[Condition],
    ) -> Route:
        """Test what can be tested, then join what promises the fewest choices."""
        steps: list[_Step] = []
        while True:
            steps += [partial(_masked, at, masks.pop(it)) for at, it in enumerate(bound) if it in masks]
            for source in [source for source in sources if set(source.variables) <= set(bound)]:
                steps.append(partial(_held, source.relation, list(map(bound.index, source.variables))))
            ready = [test for test in tests if free_variables(test) <= set(bound)]
            steps += [self._test(clause, test, bound) for test in ready]
            tests = [test for test in tests if not free_variables(test) <= set(bound)]
            sources = [source for source in sources if not set(source.variables) <= set(bound)]
            if not sources:
                return Route(steps, list(map(bound.index, clause.head.variables)))
            best = min(sources, key=lambda it: (set(bound).isdisjoint(it.variables), _growth(it, bound, masks)))
            sources = [source for source in sources if source is not best]
            needed = set(clause.head.variables).union(*(it.variables for it in sources), *map(free_variables, tests))
            places = tuple(place for place, variable in enumerate(best.variables) if variable in bound)
            wanted = [bound.index(best.variables[place]) for place in places]
            carried = [at for at, variable in enumerate(bound) if variable in needed or not places]
            steps.append(partial(self._joined, best.relation, places, wanted, carried))
            bound = [*map(bound.__getitem__, carried), *(it for it in best.variables if it not in bound)]

    def _joined(
        self, relation: Relation, places: Places, wanted: list[int], carried: list[int], columns: Tuples
    ) -> Tuples:
        # The general reasoner knows more ways to narrow a range, and stops at the first witness.
        if not places and min(len(relation), len(columns[0])) > FEW:
            raise Unjoinable
        most = min(limits.DERIVED_FACTS, self.work_left)
        found = relation.matches(places, [columns[at] for at in wanted], [columns[at] for at in carried], most)
        if found is None:
            raise Unjoinable
        self.work_left -= len(found[1][0])
        return found[0] + found[1]

    def _test(self, clause: Clause, test: Condition, bound: list[Variable]) -> _Step:
        free = sorted(free_variables(test), key=_name)
        positions = list(map(bound.index, free))
        if equated(test.condition if isinstance(test, Not) else test):
            return partial(_compared, operator.ne if isinstance(test, Not) else operator.eq, positions)
        tables = [self._premises.columns(variable.kind).table for variable in free]
        # Among many pairs, the general reasoner tries only as far as the first witness.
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
            return kept(columns, self._premises.passing(bytes(map(truth, choices))))

        return one_by_one


def _growth(source: _Source, bound: list[Variable], masks: Mapping[Variable, bytes]) -> float:
    """How many choices each one would become, if tuples were spread evenly."""
    shares = (
        1 / size if variable in bound else masks[variable].count(1) / size if variable in masks else 1
        for variable, size in zip(source.variables, source.relation.sizes, strict=True)
    )
    return len(source.relation) * prod(shares)


def _name(variable: Variable) -> str:
    return variable.name


def _masked(position: int, mask: bytes, columns: Tuples) -> Tuples:
    return kept(columns, marked(columns[position], mask))


def _held(relation: Relation, positions: list[int], columns: Tuples) -> Tuples:
    return kept(columns, relation.holds([columns[position] for position in positions]))


def _compared(comparison: Callable[[int, int], bool], positions: list[int], columns: Tuples) -> Tuples:
    return kept(columns, bytes(map(comparison, *map(columns.__getitem__, positions))))
