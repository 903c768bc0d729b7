"""Semi-naive joins, a page at a time, for rules that only affirm and never read their own loop's failure.

The well-founded model of such rules is two least fixpoints. What is true follows from the conditions that hold. What
may be true follows from those that do not fail, and `Otherwise` denies the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import repeat
from typing import Any, Final, NamedTuple

from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Comparison,
    Condition,
    Read,
    Some,
    Statement,
    Variable,
    free_variables,
    walk,
    wordings_in,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.bulk.clauses import Clause, Link, Passage, kept_place, linearised, passage
from policy_studio.reasoner.bulk.closures import pass_on
from policy_studio.reasoner.bulk.columns import Columns
from policy_studio.reasoner.bulk.conjunctions import FEW, Conjunctions, Unjoinable
from policy_studio.reasoner.bulk.relations import PAGE, Derived, Reference, Relation, Tuples
from policy_studio.reasoner.discovery import clauses
from policy_studio.reasoner.judge import Judge
from policy_studio.reasoner.plan import Stratum
from policy_studio.reasoner.truth import FALSE, TRUE

# The whole graph of a closure is worked out only if that takes no more than this for each pair that starts it.
_WORK_PER_FIRST_PAIR: Final = 20


class Joined(NamedTuple):
    true: Derived
    possible: Derived | None  # None where nothing denies the rest

    def listing(self) -> Derived:
        listed = self.true if self.possible is None else self.possible
        listed.default = None if self.possible is None else False
        return listed

    def vector(self) -> bytes:
        """For a wording about one record: what is known of each."""
        if self.possible is None:
            return bytes([TRUE if true else 0 for true in self.true.groups])
        pairs = zip(self.true.groups, self.possible.groups, strict=True)
        return bytes([TRUE if true else 0 if possible else FALSE for true, possible in pairs])

    def known(self, names: tuple[Any, ...]) -> int:
        if names in self.true:
            return TRUE
        exists = all(name in table for table, name in zip(self.true.tables, names, strict=True))
        return FALSE if self.possible is not None and exists and names not in self.possible else 0


class Joins:
    def __init__(
        self, judge: Judge, columns: Callable[[str], Columns | None], lower: Mapping[str, Joined], stratum: Stratum
    ) -> None:
        self._judge, self._plan, self._context = judge, judge.plan, judge.context
        self._columns_of = columns
        self._lower = lower
        self._stratum = stratum
        self._references: dict[str, tuple[Relation, bool]] = {}
        self._found: dict[str, Derived] = {}
        self._first: dict[str, Derived] = {}  # what followed without recursion
        self._search = Conjunctions(judge, self._columns, self._relation)

    def solve(self) -> dict[str, Joined]:
        """Raises Unjoinable."""
        denied = {self._is_denied_otherwise(key) for key in self._stratum.wordings}
        if len(denied) > 1:
            raise Unjoinable
        rules = [rule for key in self._stratum.wordings for rule in self._plan.rules[key] if rule.outcome is True]
        ways = [self._clause(rule, parts) for rule in rules for parts in clauses(rule.condition)]
        true = possible = self._fixpoint(ways)
        if True in denied and self._search.met_undecided:
            self._search.hopeful = True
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

    def _clause(self, rule: Rule, parts: list[Condition]) -> Clause:
        head = tuple(argument for argument in rule.arguments if isinstance(argument, Variable))
        variables = frozenset([*head, *rule.further]).union(*map(free_variables, parts))
        ranged = [term.variable for term in walk(rule.condition) if isinstance(term, Some)]
        # With a kind that has records, a `there is` whose variable a clause lacks is met by any of them.
        for variable in (*variables, *ranged):
            self._columns(variable.kind)
        if len(head) < len(rule.arguments) or len(set(ranged)) < len(ranged):
            raise Unjoinable
        links, tests = [], []
        for part in parts:
            if link := self._link(part):
                links.append(link)
            elif self._stratum.loop.isdisjoint(wordings_in(part)):
                tests.append(part)
            else:
                raise Unjoinable
        return Clause(Link(rule.wording, head), tuple(links), tuple(tests), variables)

    def _link(self, part: Condition) -> Link | None:
        if isinstance(part, Statement):
            lower = self._lower.get(part.wording)
            joins = part.wording in self._stratum.loop or (lower and lower.possible is not None and part.arguments[1:])
            link = Link(part.wording, part.arguments) if joins else None  # type: ignore[arg-type]
        elif isinstance(part, Comparison) and part.operator == "=":
            read, other = sorted(part.arguments, key=lambda term: isinstance(term, Variable))
            is_field = isinstance(read, Read) and len(read.arguments) == 1 and self._plan.is_pure_input(read.wording)
            link = Link(read.wording, (*read.arguments, other)) if is_field else None  # type: ignore[union-attr, arg-type]
        else:
            return None
        simple = link and all(isinstance(term, Variable) for term in link.variables)
        return link if link and simple and len(set(link.variables)) == len(link.variables) else None

    def _relation(self, link: Link) -> Relation:
        if link.wording in self._found:
            return (self._first if link.first_only else self._found)[link.wording]
        if lower := self._lower.get(link.wording):
            assert lower.possible is not None
            self._search.met_undecided |= len(lower.possible) > len(lower.true)
            return lower.possible if self._search.hopeful else lower.true
        if link.wording not in self._references:
            self._references[link.wording] = self._reference(link)
        relation, any_unknown = self._references[link.wording]
        if any_unknown and self._search.hopeful:  # it may be any record
            raise Unjoinable
        self._search.met_undecided |= any_unknown
        return relation

    def _reference(self, link: Link) -> tuple[Relation, bool]:
        """A field that names a record, as pairs; and whether it is unknown for any."""
        subjects, targets = (self._columns(variable.kind) for variable in link.variables)
        names: Any = subjects.vector(link.wording)
        tables, rows = [subjects.table, targets.table], targets.table.rows
        found = list(map(rows.get, names, repeat(-1)))
        if min(found) >= 0:
            return Reference(tables, found, b"\1" * len(found)), False
        sorts = {type(name) for name, row in zip(names, found, strict=True) if row < 0}
        if sorts - {Unknown, type(None)}:
            raise Unjoinable
        return Reference(tables, found, bytes([row >= 0 for row in found])), Unknown in sorts

    def _fixpoint(self, ways: list[Clause]) -> dict[str, Derived]:
        loop = self._stratum.loop
        recursive = [clause for clause in ways if clause.links_in(loop)]
        if len(recursive) == 1:
            recursive = [linearised(*recursive)]
        kept = kept_place(recursive, loop)
        passages = self._passages(recursive, kept)
        # Whole groups are passed on by the place that moves. Single tuples stay together by the one that is kept.
        home = 0 if kept is None else 1 - kept if passages else kept
        found = self._found = {
            key: Derived([self._columns(kind).table for kind in self._plan.wordings[key].places], home)
            for key in self._stratum.wordings
        }
        news: dict[str, Tuples] = {key: [[] for _ in relation.places] for key, relation in found.items()}
        for clause in (clause for clause in ways if not clause.links_in(loop)):
            for page in self._search.all_of(clause):
                self._add(clause.head.wording, page, news if loop else None)
        self._first = {it.wording: found[it.wording].copy() for c in recursive for it in c.links if it.first_only}
        if passages and (rest := self._passed_on(passages)) is not None:
            news = {self._stratum.wordings[0]: rest}
        self._chain(recursive, news)
        return found

    def _passages(self, recursive: list[Clause], kept: int | None) -> list[Passage]:
        """None, unless the loop is one wording whose pairs all move alike."""
        if kept is None or len(self._stratum.loop) > 1:
            return []
        found = [it for clause in recursive if (it := passage(clause, kept))]
        alike = len({(it.not_source, it.not_target) for it in found}) == 1
        return found if alike and len(found) == len(recursive) else []

    def _passed_on(self, passages: list[Passage]) -> Tuples | None:
        """The tuples that cycles have left to be chained from. None if the graph is not worth making."""
        ((key, relation),), search = self._found.items(), self._search
        graph = Derived([relation.tables[relation.home]] * 2, home=1)
        spared = max(0, search.work_left - _WORK_PER_FIRST_PAIR * max(len(relation), FEW))
        search.work_left -= spared
        try:
            for page in (page for it in passages for page in search.all_of(it.moves)):
                graph.add(page)
        except Unjoinable:
            return None
        finally:
            search.work_left += spared
        groups, count = list(relation.groups), partial(self._context.count_derived, key, for_good=False)
        early = pass_on(groups, graph.groups, passages[0].not_source, passages[0].not_target, count)
        relation.regroup(groups)
        return relation.tuples_at(early)

    def _chain(self, recursive: list[Clause], news: dict[str, Tuples]) -> None:
        """The newest tuples go first, while what they touch is still in the processor's cache."""
        route = cache(self._search.route_from)
        readers = {key: [(clause, it) for clause in recursive for it in clause.links_in([key])] for key in news}
        while waiting := [key for key, columns in news.items() if columns[0]]:
            for key in waiting:
                page = [column[-PAGE:] for column in news[key]]
                for column in news[key]:
                    del column[-PAGE:]
                for clause, link in readers[key]:
                    for found in route(clause, link).follow(page):
                        self._add(clause.head.wording, found, news)

    def _add(self, key: str, columns: Tuples, news: dict[str, Tuples] | None) -> None:
        fresh = self._found[key].add(columns)
        self._context.count_derived(key, len(self._found[key]), for_good=False)
        for waiting, column in zip(news[key], fresh, strict=True) if news else ():
            waiting += column
