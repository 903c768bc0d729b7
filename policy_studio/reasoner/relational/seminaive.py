"""Semi-naive joins, a batch at a time, for rules that only affirm and never read their own stratum's failure.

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
from policy_studio.reasoner.relational.clauses import Clause, LinearStep, Link, kept_position, linear_step, linearised
from policy_studio.reasoner.relational.columnar import Columns
from policy_studio.reasoner.relational.join_plan import FEW, JoinPlanner
from policy_studio.reasoner.relational.premises import Joined, JoinInputs, Unjoinable
from policy_studio.reasoner.relational.relations import BATCH_ROWS, DerivedRelation, Group, Tuples
from policy_studio.reasoner.relational.transitive_closure import pass_on
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, HOLDS, UNDECIDED
from policy_studio.reasoner.stratification import Stratum

# The whole graph of a closure is worked out only if that takes no more than this for each pair that starts it.
_WORK_PER_FIRST_PAIR: Final = 20


class SeminaiveSolver:
    """Solves one stratum by joins. Any method raises Unjoinable where the rules or the data do not allow that."""

    def __init__(
        self, judge: Judge, columns: Callable[[str], Columns | None], lower: Mapping[str, Joined], stratum: Stratum
    ) -> None:
        self._judge = judge
        self._plan = judge.plan
        self._context = judge.context
        self._stratum = stratum
        self._afresh = partial(SeminaiveSolver, judge, columns, lower, stratum)
        self._inputs = JoinInputs(judge.facts, columns, lower)
        self._planner = JoinPlanner(judge, self._inputs)

    def solve(self) -> dict[str, Joined]:
        """Return what is true, and what may be true, of each of the stratum's predicates."""
        denial, *others = {self._denial(key) for key in self._stratum.predicates}
        if others:
            raise Unjoinable
        rules = [rule for key in self._stratum.predicates for rule in self._plan.rules[key] if rule.outcome is True]
        conjunctions = [clause for rule in rules for clause in self._clauses_of(rule, bool(denial))]
        true = possible = self._fixpoint(conjunctions)
        if denial and self._inputs.met_undecided:
            self._inputs.undecided_passes = True
            possible = self._fixpoint(conjunctions)
        self._context.count_derived(self._stratum.predicates[0], sum(map(len, possible.values())))
        return {key: Joined(true[key], possible[key] if denial else None, denial) for key in true}

    def _denial(self, key: str) -> int:
        """Return the bits of a statement that nothing could support, having checked that the rules only affirm."""
        predicate, catch_all = self._plan.predicates[key], self._plan.catch_all(key)
        affirming = [rule for rule in self._plan.rules.get(key, ()) if rule is not catch_all]
        simple = all(
            rule.mode == "plain" and rule.outcome is True and not self._plan.superiors[rule.number]
            for rule in affirming
        )
        if catch_all and (
            catch_all.outcome is not False or len(self._plan.superiors[catch_all.number]) < len(affirming)
        ):
            raise Unjoinable
        stated = predicate.is_input or self._judge.facts.by_predicate[key]
        closed = self._plan.closed_world_covers(key)
        if stated or not simple or not affirming or not predicate.argument_kinds or (catch_all and closed):
            raise Unjoinable
        if catch_all:
            return FALSE
        return CLOSED if closed else 0

    def _clauses_of(self, rule: Rule, denies: bool) -> list[Clause]:
        head = tuple(argument for argument in rule.arguments if isinstance(argument, Variable))
        if len(head) < len(rule.arguments):
            raise Unjoinable
        return self._clauses(Link(rule.predicate, head), rule.existentials, rule.condition, denies)

    def _clauses(
        self, head: Link, existentials: Sequence[Variable], condition: Condition, denies: bool
    ) -> list[Clause]:
        ranged = [term.variable for term in walk(condition) if isinstance(term, Some)]
        # With a kind that has records, a `there is` whose variable a clause lacks is met by any of them.
        for variable in (*head.variables, *existentials, *ranged):
            self._inputs.columns(variable.kind)
        if len(set(ranged)) < len(ranged):
            raise Unjoinable
        return [self._clause(head, existentials, parts, denies) for parts in clauses(condition)]

    def _clause(self, head: Link, existentials: Sequence[Variable], parts: list[Condition], denies: bool) -> Clause:
        variables = frozenset([*head.variables, *existentials]).union(*map(free_variables, parts))
        links, tests = [], []
        for part in parts:
            if link := self._link(part, denies):
                links.append(link)
            elif self._stratum.recursive.isdisjoint(predicates_in(part)):
                tests.append(part)
                self._join_if_none(part)
            else:
                raise Unjoinable
        return Clause(head, tuple(links), tuple(tests), variables)

    def _join_if_none(self, test: Condition) -> None:
        """Work out a `there is no` about one record for all rows, by joins of its own, if that can be done."""
        if isinstance(test, Not) and isinstance(test.condition, Some) and id(test) not in self._inputs.truths:
            with suppress(Unjoinable):
                self._inputs.truths[id(test)] = self._afresh().truths_of_none(test.condition)

    def truths_of_none(self, some: Some) -> bytes:
        """Return, for each row, the truth of there being no such record. It reads only lower strata."""
        if len(free := tuple(free_variables(some))) != 1:
            raise Unjoinable
        conjunctions = self._clauses(Link("", free), (), some, denies=True)
        witnessed = possible = self._subjects(conjunctions, free[0])
        if self._inputs.met_undecided:
            self._inputs.undecided_passes = True
            possible = self._subjects(conjunctions, free[0])
        unless_witnessed = [UNDECIDED if maybe else HOLDS for maybe in possible]
        return bytes([FAILS if surely else truth for surely, truth in zip(witnessed, unless_witnessed, strict=True)])

    def _subjects(self, conjunctions: list[Clause], subject: Variable) -> list[Group]:
        """Return a group for each row, which is empty unless the row meets one of the clauses."""
        found = DerivedRelation([self._inputs.columns(subject.kind).table])
        for batch in (batch for clause in conjunctions for batch in self._planner.all_of(clause)):
            found.add(batch)
        return found.groups

    def _link(self, part: Condition, denies: bool) -> Link | None:
        """Return the conjunct as a link, if it is a relation or a field's equation over different variables."""
        if isinstance(part, Statement):
            predicate, arguments = part.predicate, part.arguments
            if predicate not in self._stratum.recursive and not (
                len(arguments) > 1 and self._is_at_hand(predicate, denies)
            ):
                return None
        elif isinstance(part, Comparison) and part.operator == "=":
            read, other = sorted(part.arguments, key=lambda term: isinstance(term, Variable))
            if not (isinstance(read, Read) and len(read.arguments) == 1 and self._plan.is_pure_input(read.predicate)):
                return None
            predicate, arguments = read.predicate, (*read.arguments, other)
        else:
            return None
        variables = tuple(term for term in arguments if isinstance(term, Variable))
        return Link(predicate, variables) if len(set(variables)) == len(arguments) else None

    def _is_at_hand(self, key: str, denies: bool) -> bool:
        """Return True if all that holds of a lower relation is listed, and if the stratum `denies`, all that may."""
        if lower := self._inputs.lower.get(key):
            return not denies or lower.possible is not None
        return self._plan.is_pure_input(key) and (not denies or self._inputs.is_decided(key))

    def _fixpoint(self, conjunctions: list[Clause]) -> dict[str, DerivedRelation]:
        """Return the least relations that are closed under the clauses."""
        loop = self._stratum.recursive
        recursive = [clause for clause in conjunctions if clause.links_in(loop)]
        if len(recursive) == 1:
            recursive = [linearised(*recursive)]
        kept = kept_position(recursive, loop)
        linear_steps = self._linear_steps(recursive, kept)
        # Whole groups are passed on by the position that moves. Single tuples stay together by the one that is kept.
        key_position = 0
        if kept is not None:
            key_position = 1 - kept if linear_steps else kept
        found = self._inputs.found = {
            key: DerivedRelation(
                [self._inputs.columns(kind).table for kind in self._plan.predicates[key].argument_kinds], key_position
            )
            for key in self._stratum.predicates
        }
        delta: dict[str, Tuples] = {key: [[] for _ in relation.positions] for key, relation in found.items()}
        for clause in (clause for clause in conjunctions if not clause.links_in(loop)):
            for batch in self._planner.all_of(clause):
                self._add(clause.head.predicate, batch, delta if loop else None)
        copied = [link.predicate for clause in recursive for link in clause.links if link.first_only]
        self._inputs.first = {key: found[key].copy() for key in copied}
        if linear_steps and (rest := self._passed_on(linear_steps)) is not None:
            delta = {self._stratum.predicates[0]: rest}
        self._chain(recursive, delta)
        return found

    def _linear_steps(self, recursive: list[Clause], kept: int | None) -> list[LinearStep]:
        """Return the clauses as steps, or none unless the stratum is one predicate whose pairs all move alike."""
        if kept is None or len(self._stratum.recursive) > 1:
            return []
        found = [it for clause in recursive if (it := linear_step(clause, kept))]
        alike = len({(it.not_source, it.not_target) for it in found}) == 1
        return found if alike and len(found) == len(recursive) else []

    def _passed_on(self, linear_steps: list[LinearStep]) -> Tuples | None:
        """Close the relation along the graph of the steps, and return the tuples that cycles leave to be chained.

        Return None, having changed nothing, if the graph is not worth making.
        """
        ((key, relation),) = self._inputs.found.items()
        planner = self._planner
        graph = DerivedRelation([relation.tables[relation.key_position]] * 2, key_position=1)
        spared = max(0, planner.work_left - _WORK_PER_FIRST_PAIR * max(len(relation), FEW))
        planner.work_left -= spared
        try:
            for batch in (batch for it in linear_steps for batch in planner.all_of(it.moves)):
                graph.add(batch)
        except Unjoinable:
            return None
        finally:
            planner.work_left += spared
        groups, count = list(relation.groups), partial(self._context.check_derived, key)
        early = pass_on(groups, graph.groups, linear_steps[0].not_source, linear_steps[0].not_target, count)
        relation.regroup(groups)
        return relation.tuples_at(early)

    def _chain(self, recursive: list[Clause], delta: dict[str, Tuples]) -> None:
        """Join the delta until it is empty. The newest tuples go first, while they are in the processor's cache."""
        route = cache(self._planner.route_from)
        readers = {key: [(clause, it) for clause in recursive for it in clause.links_in([key])] for key in delta}
        while waiting := [key for key, columns in delta.items() if columns[0]]:
            for key in waiting:
                batch = [column[-BATCH_ROWS:] for column in delta[key]]
                for column in delta[key]:
                    del column[-BATCH_ROWS:]
                for clause, link in readers[key]:
                    for found in route(clause, link).follow(batch):
                        self._add(clause.head.predicate, found, delta)

    def _add(self, key: str, columns: Tuples, delta: dict[str, Tuples] | None) -> None:
        """Add tuples to the predicate's relation, and those that are new to the delta, if there is one."""
        fresh = self._inputs.found[key].add(columns)
        self._context.check_derived(key, len(self._inputs.found[key]))
        if delta:
            for waiting, column in zip(delta[key], fresh, strict=True):
                waiting += column
