"""Semi-naive joins, a page at a time, for rules that only affirm and never read their own loop's failure.

The well-founded model of such rules is two least fixpoints. What is true follows from the conditions that hold. What
may be true follows from those that do not fail, and `Otherwise` or the closed world denies the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Final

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
    predicates_in,
    walk,
)
from policy_studio.reasoner.fixpoint.grounding import clauses
from policy_studio.reasoner.relational.clauses import Clause, Link, Passage, kept_place, linearised, passage
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.join_plan import FEW, Conjunctions
from policy_studio.reasoner.relational.premises import Joined, Premises, Unjoinable
from policy_studio.reasoner.relational.relations import PAGE, Derived, Group, Tuples
from policy_studio.reasoner.relational.transitive_closure import pass_on
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, HOLDS
from policy_studio.reasoner.stratification import Stratum

# The whole graph of a closure is worked out only if that takes no more than this for each pair that starts it.
_WORK_PER_FIRST_PAIR: Final = 20


class Joins:
    def __init__(
        self, judge: Judge, columns: Callable[[str], Columns | None], lower: Mapping[str, Joined], stratum: Stratum
    ) -> None:
        self._judge, self._plan, self._context = judge, judge.plan, judge.context
        self._stratum = stratum
        self._afresh = partial(Joins, judge, columns, lower, stratum)
        self._premises = Premises(judge.facts, columns, lower)
        self._search = Conjunctions(judge, self._premises)

    def solve(self) -> dict[str, Joined]:
        """Raises Unjoinable."""
        denial, *others = {self._denial(key) for key in self._stratum.predicates}
        if others:
            raise Unjoinable
        rules = [rule for key in self._stratum.predicates for rule in self._plan.rules[key] if rule.outcome is True]
        ways = [clause for rule in rules for clause in self._ways_of(rule, bool(denial))]
        true = possible = self._fixpoint(ways)
        if denial and self._premises.met_undecided:
            self._premises.hopeful = True
            possible = self._fixpoint(ways)
        self._context.count_derived(self._stratum.predicates[0], sum(map(len, possible.values())))
        return {key: Joined(true[key], possible[key] if denial else None, denial) for key in true}

    def _denial(self, key: str) -> int:
        """What is known of a statement that nothing could support."""
        predicate, blanket = self._plan.predicates[key], self._plan.blanket(key)
        affirming = [rule for rule in self._plan.rules.get(key, ()) if rule is not blanket]
        simple = all(
            rule.mode == "plain" and rule.outcome is True and not self._plan.above[rule.number] for rule in affirming
        )
        if blanket and (blanket.outcome is not False or len(self._plan.above[blanket.number]) < len(affirming)):
            raise Unjoinable
        stated, closed = predicate.is_input or self._judge.facts.by_predicate[key], self._plan.closed_world_covers(key)
        if stated or not simple or not affirming or not predicate.argument_kinds or (blanket and closed):
            raise Unjoinable
        return FALSE if blanket else CLOSED if closed else 0

    def _ways_of(self, rule: Rule, denies: bool) -> list[Clause]:
        head = tuple(argument for argument in rule.arguments if isinstance(argument, Variable))
        if len(head) < len(rule.arguments):
            raise Unjoinable
        return self._ways(Link(rule.predicate, head), rule.further, rule.condition, denies)

    def _ways(self, head: Link, further: Sequence[Variable], condition: Condition, denies: bool) -> list[Clause]:
        ranged = [term.variable for term in walk(condition) if isinstance(term, Some)]
        # With a kind that has records, a `there is` whose variable a clause lacks is met by any of them.
        for variable in (*head.variables, *further, *ranged):
            self._premises.columns(variable.kind)
        if len(set(ranged)) < len(ranged):
            raise Unjoinable
        return [self._clause(head, further, parts, denies) for parts in clauses(condition)]

    def _clause(self, head: Link, further: Sequence[Variable], parts: list[Condition], denies: bool) -> Clause:
        variables = frozenset([*head.variables, *further]).union(*map(free_variables, parts))
        links, tests = [], []
        for part in parts:
            if link := self._link(part, denies):
                links.append(link)
            elif self._stratum.loop.isdisjoint(predicates_in(part)):
                tests.append(part)
                self._join_if_none(part)
            else:
                raise Unjoinable
        return Clause(head, tuple(links), tuple(tests), variables)

    def _join_if_none(self, test: Condition) -> None:
        """A `there is no` about one record is worked out for all, by joins of its own. Failing that, one by one."""
        if isinstance(test, Not) and isinstance(test.condition, Some) and id(test) not in self._premises.truths:
            with suppress(Unjoinable):
                self._premises.truths[id(test)] = self._afresh().truths_of_none(test.condition)

    def truths_of_none(self, some: Some) -> bytes:
        """It reads only lower strata. Raises Unjoinable."""
        if len(free := tuple(free_variables(some))) != 1:
            raise Unjoinable
        ways = self._ways(Link("", free), (), some, denies=True)
        witnessed = possible = self._subjects(ways, free[0])
        if self._premises.met_undecided:
            self._premises.hopeful = True
            possible = self._subjects(ways, free[0])
        return bytes(
            [FAILS if surely else 0 if maybe else HOLDS for surely, maybe in zip(witnessed, possible, strict=True)]
        )

    def _subjects(self, ways: list[Clause], subject: Variable) -> list[Group]:
        found = Derived([self._premises.columns(subject.kind).table])
        for page in (page for clause in ways for page in self._search.all_of(clause)):
            found.add(page)
        return found.groups

    def _link(self, part: Condition, denies: bool) -> Link | None:
        if isinstance(part, Statement):
            joins = part.predicate in self._stratum.loop or (
                part.arguments[1:] and self._is_listed(part.predicate, denies)
            )
            link = Link(part.predicate, part.arguments) if joins else None  # type: ignore[arg-type]
        elif isinstance(part, Comparison) and part.operator == "=":
            read, other = sorted(part.arguments, key=lambda term: isinstance(term, Variable))
            is_field = isinstance(read, Read) and len(read.arguments) == 1 and self._plan.is_pure_input(read.predicate)
            link = Link(read.predicate, (*read.arguments, other)) if is_field else None  # type: ignore[union-attr, arg-type]
        else:
            return None
        simple = link and all(isinstance(term, Variable) for term in link.variables)
        return link if link and simple and len(set(link.variables)) == len(link.variables) else None

    def _is_listed(self, key: str, denies: bool) -> bool:
        """Whether all that holds of a lower relation is at hand; and, if the stratum `denies`, all that may hold."""
        if lower := self._premises.lower.get(key):
            return not denies or lower.possible is not None
        return self._plan.is_pure_input(key) and (not denies or self._premises.is_decided(key))

    def _fixpoint(self, ways: list[Clause]) -> dict[str, Derived]:
        loop = self._stratum.loop
        recursive = [clause for clause in ways if clause.links_in(loop)]
        if len(recursive) == 1:
            recursive = [linearised(*recursive)]
        kept = kept_place(recursive, loop)
        passages = self._passages(recursive, kept)
        # Whole groups are passed on by the place that moves. Single tuples stay together by the one that is kept.
        home = 0 if kept is None else 1 - kept if passages else kept
        found = self._premises.found = {
            key: Derived(
                [self._premises.columns(kind).table for kind in self._plan.predicates[key].argument_kinds], home
            )
            for key in self._stratum.predicates
        }
        news: dict[str, Tuples] = {key: [[] for _ in relation.places] for key, relation in found.items()}
        for clause in (clause for clause in ways if not clause.links_in(loop)):
            for page in self._search.all_of(clause):
                self._add(clause.head.predicate, page, news if loop else None)
        copied = [link.predicate for clause in recursive for link in clause.links if link.first_only]
        self._premises.first = {key: found[key].copy() for key in copied}
        if passages and (rest := self._passed_on(passages)) is not None:
            news = {self._stratum.predicates[0]: rest}
        self._chain(recursive, news)
        return found

    def _passages(self, recursive: list[Clause], kept: int | None) -> list[Passage]:
        """None, unless the loop is one predicate whose pairs all move alike."""
        if kept is None or len(self._stratum.loop) > 1:
            return []
        found = [it for clause in recursive if (it := passage(clause, kept))]
        alike = len({(it.not_source, it.not_target) for it in found}) == 1
        return found if alike and len(found) == len(recursive) else []

    def _passed_on(self, passages: list[Passage]) -> Tuples | None:
        """The tuples that cycles have left to be chained from. None if the graph is not worth making."""
        ((key, relation),), search = self._premises.found.items(), self._search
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
        groups, count = list(relation.groups), partial(self._context.check_derived, key)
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
                        self._add(clause.head.predicate, found, news)

    def _add(self, key: str, columns: Tuples, news: dict[str, Tuples] | None) -> None:
        fresh = self._premises.found[key].add(columns)
        self._context.check_derived(key, len(self._premises.found[key]))
        for waiting, column in zip(news[key], fresh, strict=True) if news else ():
            waiting += column
