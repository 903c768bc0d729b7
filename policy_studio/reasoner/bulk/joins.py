"""Semi-naive joins, a whole round at a time, for rules that only affirm and never read their own loop's failure.

The well-founded model of such rules is two least fixpoints. What is true follows from the conditions that hold. What
may be true follows from those that do not fail, and `Otherwise` denies the rest.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.logic import limits
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Comparison,
    Condition,
    Not,
    Read,
    Some,
    Statement,
    Variable,
    free_variables,
    walk,
    wordings_in,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.bulk.columns import Columns, goes_by_columns
from policy_studio.reasoner.bulk.relations import Relation, kept, keys_of
from policy_studio.reasoner.discovery import clauses
from policy_studio.reasoner.judge import Judge
from policy_studio.reasoner.plan import Stratum
from policy_studio.reasoner.truth import FAILS, FALSE, HOLDS, TRUE

# The choices so far: a list of rows for each variable that is bound.
_Choices: TypeAlias = dict[Variable, list[int]]

_FEW: Final = 20
_TRIES_PER_FACT: Final = 5
_PASSING: Final = {False: bytes([0, 1, 0]).ljust(256), True: bytes([1, 1, 0]).ljust(256)}


class Unjoinable(Exception):
    """The general reasoner must take this stratum."""


class Joined(NamedTuple):
    true: Relation
    possible: Relation | None  # None where nothing denies the rest

    def listing(self) -> Relation:
        listed = self.true if self.possible is None else self.possible
        listed.default = None if self.possible is None else False
        return listed

    def vector(self) -> bytes:
        """For a wording about one record: what is known of each."""
        bits = bytearray([0 if self.possible is None else FALSE]) * self.true.sizes[0]
        for known, relation in ((0, self.possible), (TRUE, self.true)):
            for row in relation.keys if relation else ():
                bits[row] = known
        return bytes(bits)

    def known(self, names: tuple[Any, ...]) -> int:
        if names in self.true:
            return TRUE
        exists = all(name in table for table, name in zip(self.true.tables, names, strict=True))
        return FALSE if self.possible is not None and exists and names not in self.possible else 0


class _Link(NamedTuple):
    """A relation, of the loop or below it, about different variables."""

    wording: str
    variables: tuple[Variable, ...]


@dataclass(slots=True)
class _Clause:
    rule: Rule
    links: list[_Link]
    tests: list[Condition]  # these read only lower strata
    variables: set[Variable]


class Joins:
    def __init__(
        self, judge: Judge, columns: Callable[[str], Columns | None], lower: Mapping[str, Joined], stratum: Stratum
    ) -> None:
        self._judge, self._plan, self._context = judge, judge.plan, judge.context
        self._columns_of = columns
        self._lower = lower
        self._stratum = stratum
        self._masks: dict[int, bytes] = {}
        self._references: dict[str, tuple[Relation, bool]] = {}
        self._found: dict[str, Relation] = {}
        self._hopeful = False  # whether a condition that is undecided passes
        self._met_undecided = False
        self._work_left = 2 * limits.DERIVED_FACTS + limits.WORK_PER_FACT // 10 * judge.facts.count
        self._tries_left = _TRIES_PER_FACT * max(judge.facts.count, _FEW * _FEW)

    def solve(self) -> dict[str, Joined]:
        """Raises Unjoinable."""
        denied = {self._is_denied_otherwise(key) for key in self._stratum.wordings}
        if len(denied) > 1:
            raise Unjoinable
        rules = [rule for key in self._stratum.wordings for rule in self._plan.rules[key] if rule.outcome is True]
        ways = [self._clause(rule, parts) for rule in rules for parts in clauses(rule.condition)]
        true = possible = self._fixpoint(ways)
        if True in denied and self._met_undecided:
            self._hopeful = True
            possible = self._fixpoint(ways)
        self._context.count_derived(self._stratum.wordings[0], sum(map(len, possible.values())))
        return {key: Joined(true[key], possible[key] if True in denied else None) for key in true}

    def _is_denied_otherwise(self, key: str) -> bool:
        wording, blanket = self._plan.wordings[key], self._plan.blanket(key)
        affirming = [rule for rule in self._plan.rules.get(key, ()) if rule is not blanket]
        simple = all(
            rule.mode == "plain" and rule.outcome is True and not self._plan.above[rule.number] for rule in affirming
        )
        if blanket and (blanket.outcome is not False or len(self._plan.above[blanket.number]) < len(affirming)):
            raise Unjoinable
        stated = wording.is_input or self._judge.facts.by_wording[key] or self._plan.closed_world_covers(key)
        if stated or not simple or not affirming or not wording.places:
            raise Unjoinable
        return blanket is not None

    def _columns(self, kind: str) -> Columns:
        """Records that were not given, or that may not exist, could support anything."""
        facts, columns = self._judge.facts, self._columns_of(kind)
        if columns is None or not facts.complete(kind) or any(other == kind for other, _ in facts.doubtful):
            raise Unjoinable
        return columns

    def _clause(self, rule: Rule, parts: list[Condition]) -> _Clause:
        head = [argument for argument in rule.arguments if isinstance(argument, Variable)]
        clause = _Clause(rule, [], [], {*head, *rule.further}.union(*map(free_variables, parts)))
        ranged = [term.variable for term in walk(rule.condition) if isinstance(term, Some)]
        # With a kind that has records, a `there is` whose variable a clause lacks is met by any of them.
        for variable in (*clause.variables, *ranged):
            self._columns(variable.kind)
        if len(head) < len(rule.arguments) or len(set(ranged)) < len(ranged):
            raise Unjoinable
        for part in parts:
            if link := self._link(part):
                clause.links.append(link)
            elif self._stratum.loop.isdisjoint(wordings_in(part)):
                clause.tests.append(part)
            else:
                raise Unjoinable
        return clause

    def _link(self, part: Condition) -> _Link | None:
        if isinstance(part, Statement):
            lower = self._lower.get(part.wording)
            joins = part.wording in self._stratum.loop or (lower and lower.possible is not None)
            link = _Link(part.wording, part.arguments) if joins else None  # type: ignore[arg-type]
        elif isinstance(part, Comparison) and part.operator == "=":
            read, other = sorted(part.arguments, key=lambda term: isinstance(term, Variable))
            is_field = isinstance(read, Read) and len(read.arguments) == 1 and self._plan.is_pure_input(read.wording)
            link = _Link(read.wording, (*read.arguments, other)) if is_field else None  # type: ignore[union-attr, arg-type]
        else:
            return None
        simple = link and all(isinstance(term, Variable) for term in link.variables)
        return link if link and simple and len(set(link.variables)) == len(link.variables) else None

    def _relation(self, link: _Link) -> Relation:
        if link.wording in self._found:
            return self._found[link.wording]
        if lower := self._lower.get(link.wording):
            assert lower.possible is not None
            self._met_undecided |= len(lower.possible) > len(lower.true)
            return lower.possible if self._hopeful else lower.true
        if link.wording not in self._references:
            self._references[link.wording] = self._reference(link)
        relation, any_unknown = self._references[link.wording]
        if any_unknown and self._hopeful:  # it may be any record
            raise Unjoinable
        self._met_undecided |= any_unknown
        return relation

    def _reference(self, link: _Link) -> tuple[Relation, bool]:
        """A field that names a record, as pairs; and whether it is unknown for any."""
        subjects, targets = (self._columns(variable.kind) for variable in link.variables)
        names: Any = subjects.vector(link.wording)
        sorts = set(map(type, names))
        rows: list[list[Any]] = [list(range(len(names))), names]
        if sorts != {str}:
            rows = kept(rows, map(isinstance, names, repeat(str)))
        rows[1] = list(map(targets.table.rows.get, rows[1]))
        if None in rows[1]:
            raise Unjoinable
        relation = Relation([subjects.table, targets.table], rows)
        relation.one_for_each = sorts == {str}
        return relation, Unknown in sorts

    def _fixpoint(self, ways: list[_Clause]) -> dict[str, Relation]:
        found = self._found = {
            key: Relation([self._columns(kind).table for kind in self._plan.wordings[key].places])
            for key in self._stratum.wordings
        }
        for clause in ways:
            if not any(link.wording in found for link in clause.links):
                self._fire(clause, {}, list(clause.links))
        seen = dict.fromkeys(found, 0)
        while news := {key: [c[seen[key] :] for c in it.columns] for key, it in found.items() if len(it) > seen[key]}:
            seen = {key: len(relation) for key, relation in found.items()}
            for clause in ways:
                for link in (link for link in clause.links if link.wording in news):
                    start = dict(zip(link.variables, news[link.wording], strict=True))
                    self._fire(clause, start, [other for other in clause.links if other is not link])
        return found

    def _fire(self, clause: _Clause, choices: _Choices, links: list[_Link]) -> None:
        tests, unbound = list(clause.tests), clause.variables - choices.keys()
        while True:
            for test in [test for test in tests if choices and free_variables(test) <= choices.keys()]:
                tests.remove(test)
                passes = self._passes(clause, test, choices)
                choices = dict(zip(choices, kept(choices.values(), passes), strict=True))
            if choices and not _count(choices):
                return
            if links:
                links.remove(link := max(links, key=lambda link: self._promise(link, choices)))
                relation, variables = self._relation(link), link.variables
            elif unbound:
                variables = (min(unbound, key=lambda variable: variable.name),)
                table = self._columns(variables[0].kind).table
                relation = Relation([table], [list(range(len(table)))])
            else:
                break
            needed = set(clause.rule.arguments).union(*(it.variables for it in links), *map(free_variables, tests))
            choices = self._joined(choices, relation, variables, needed)
            unbound -= set(variables)
        relation = self._found[clause.rule.wording]
        relation.add([choices[variable] for variable in clause.rule.arguments])  # type: ignore[index]
        self._context.count_derived(clause.rule.wording, len(relation), for_good=False)

    def _promise(self, link: _Link, choices: _Choices) -> tuple[int, int]:
        return sum(variable in choices for variable in link.variables), -len(self._relation(link))

    def _joined(
        self, choices: _Choices, relation: Relation, variables: tuple[Variable, ...], needed: Container[object]
    ) -> _Choices:
        """Variables that are no longer needed may be dropped."""
        if not choices:
            return dict(zip(variables, relation.columns, strict=True))
        places = tuple(place for place, variable in enumerate(variables) if variable in choices)
        if len(places) == len(variables):
            held = map(relation.keys.__contains__, keys_of([choices[it] for it in variables], relation.sizes))
            return dict(zip(choices, kept(choices.values(), bytes(held)), strict=True))
        # The general reasoner knows more ways to narrow a range, and stops at the first witness.
        if not places and min(len(relation), _count(choices)) > _FEW:
            raise Unjoinable
        if places:
            carried, wanted = [it for it in choices if it in needed], [choices[variables[place]] for place in places]
            most = min(limits.DERIVED_FACTS, self._work_left)
            if (found := relation.matches(places, wanted, [choices[it] for it in carried], most)) is None:
                raise Unjoinable
            choices, positions = dict(zip(carried, found[0], strict=True)), found[1]
        else:
            positions = list(range(len(relation))) * _count(choices)
            choices = {
                variable: [row for row in rows for _ in range(len(relation))] for variable, rows in choices.items()
            }
        self._work_left -= len(positions)
        new = (pair for place, pair in enumerate(zip(variables, relation.columns, strict=True)) if place not in places)
        return choices | {variable: list(map(rows.__getitem__, positions)) for variable, rows in new}

    def _passes(self, clause: _Clause, test: Condition, choices: _Choices) -> bytes:
        free = sorted(free_variables(test), key=lambda variable: variable.name)
        inner = test.condition if isinstance(test, Not) else test
        if (
            isinstance(inner, Comparison)
            and inner.operator == "="
            and len(free) == 2
            and set(inner.arguments) == {*free}
        ):
            return bytes(map(operator.eq if inner is test else operator.ne, *map(choices.__getitem__, free)))
        if len(free) == 1 and goes_by_columns(self._plan, test):
            if id(test) not in self._masks:
                self._masks[id(test)] = self._columns(free[0].kind).truths(test)
            truths = bytes(map(self._masks[id(test)].__getitem__, choices[free[0]]))
        else:
            truths = bytes(self._truths_one_by_one(clause, test, free, choices))
        self._met_undecided |= 0 in truths
        return truths.translate(_PASSING[self._hopeful])

    def _truths_one_by_one(
        self, clause: _Clause, test: Condition, free: list[Variable], choices: _Choices
    ) -> Iterator[int]:
        tables = [self._columns(variable.kind).table for variable in free]
        # Among many pairs, the general reasoner tries only as far as the first witness.
        seeks_witness = len(free) > 1 and not set(clause.rule.arguments).issuperset(free)
        truths: dict[tuple[int, ...], int] = {}
        for rows in zip(*map(choices.__getitem__, free), strict=True) if free else repeat((), _count(choices)):
            if rows not in truths:
                self._tries_left -= seeks_witness
                if self._tries_left < 0:
                    raise Unjoinable
                self._context.spend(1)
                names = {variable.name: it.names[row] for variable, it, row in zip(free, tables, rows, strict=True)}
                truths[rows] = self._judge.truth(test, names) & (HOLDS | FAILS)
            yield truths[rows]


def _count(choices: _Choices) -> int:
    return len(next(iter(choices.values())))
