"""Sweeps: "no record but these dominates C5", shown without going through all the others one by one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

from policy_studio.logic.graphs import groups_in_order
from policy_studio.logic.records import Cell, Constraint
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Some,
    Term,
    Variable,
    free_variables,
    wordings_in,
)
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.context import Context, Sweep
from policy_studio.reasoner.evaluator import Knowledge
from policy_studio.reasoner.listing import as_anchor
from policy_studio.reasoner.plan import Stratum
from policy_studio.reasoner.support import Support
from policy_studio.reasoner.tracer import Tracer
from policy_studio.reasoner.trials import Bindings, Node
from policy_studio.reasoner.truth import FAILS, VALUE

# Among fewer records than this, a proof names each, which is easier to read.
FEWEST_RECORDS: Final = 40


@dataclass(slots=True)
class Grounds:
    """Why a condition fails for all but some records. A pattern is a cell with None for the record."""

    names: list[str] = field(default_factory=list)
    patterns: list[Cell] = field(default_factory=list)  # the exceptions to these are exceptions here too
    nodes: list[tuple[Node, int]] = field(default_factory=list)


def _joined(parts: Iterable[Grounds | None]) -> Grounds | None:
    whole = Grounds()
    for part in parts:
        if part is None:
            return None
        whole.names += part.names
        whole.patterns += part.patterns
        whole.nodes += part.nodes
    return whole


class Sweeps:
    def __init__(self, context: Context, known: Knowledge) -> None:
        self._context, self._plan, self._facts = context, context.plan, context.facts
        self._known = known
        self._found: dict[Cell, Sweep | None] = {}
        self._busy: set[Stratum] = set()
        self.groups: dict[Cell, dict[Cell, Grounds]] = {}  # the patterns that stand or fall together

    def of(self, pattern: Cell) -> Sweep | None:
        """None where the rules do not tie the record to the rest of the pattern."""
        stratum = self._plan.strata[pattern[0]]
        if stratum in self._busy or len(self._facts.names[self._kind(pattern)]) < FEWEST_RECORDS:
            return None
        if pattern not in self._found:
            self._busy.add(stratum)
            try:
                self._work_out(pattern)
            finally:
                self._busy.remove(stratum)
        return self._found[pattern]

    def exceptions(self, pattern: Cell) -> tuple[str, ...]:
        sweep = self._found[pattern]
        assert sweep is not None
        return sweep.members

    def support(self, pattern: Cell) -> Support:
        support = Support()
        for node, side in self.groups[pattern][pattern].nodes:
            support.add(node, side)
        stated = self._facts.asserted(self._kind(pattern), pattern)
        support.selections[id(stated)] = stated
        places = zip(self._plan.wordings[pattern[0]].places, pattern[1], strict=True)
        support.members.update(((kind, name), None) for kind, name in places if isinstance(name, str))
        return support

    def _kind(self, pattern: Cell) -> str:
        return self._plan.wordings[pattern[0]].places[pattern[1].index(None)]

    def _work_out(self, start: Cell) -> None:
        cases: dict[Cell, Grounds] = {}
        pending = [start]
        while pending:
            if (pattern := pending.pop()) in cases or pattern in self._found:
                continue
            if (grounds := self._grounds(pattern)) is None:
                self._found[pattern] = None
            else:
                cases[pattern] = grounds
                pending += grounds.patterns
        for group in groups_in_order({pattern: grounds.patterns for pattern, grounds in cases.items()}):
            own = {pattern: cases[pattern] for pattern in group}
            needed = [self._found[other] for it in own.values() for other in it.patterns if other not in own]
            names = {name for it in own.values() for name in it.names}.union(*(it.members for it in needed if it))
            self._context.spend(len(names) * len(group))
            members = tuple(sorted(names))
            for pattern in group:
                sweep = Sweep(self._kind(pattern), (Constraint(*pattern, True),), members)
                self._found[pattern], self.groups[pattern] = sweep if all(needed) else None, own

    def _grounds(self, pattern: Cell) -> Grounds | None:
        places = zip(self._plan.wordings[pattern[0]].places, pattern[1], strict=True)
        if not all(name is None or self._facts.exists(kind, name) for kind, name in places):
            return None
        stated = Grounds(list(self._facts.asserted(self._kind(pattern), pattern).members))
        rules = (rule for rule in self._plan.rules.get(pattern[0], ()) if rule.outcome is True)
        return _joined([stated, *(self._by_rule(rule, pattern) for rule in rules)])

    def _by_rule(self, rule: Rule, pattern: Cell) -> Grounds | None:
        bindings: Bindings = {}
        for term, name in zip(rule.arguments, pattern[1], strict=True):
            if (
                name is not None
                and (term.value if isinstance(term, Constant) else bindings.setdefault(term.name, name)) != name
            ):
                return Grounds()
        hole = rule.arguments[pattern[1].index(None)]
        if isinstance(hole, Constant) or hole.name in bindings:
            return Grounds([str(hole.value if isinstance(hole, Constant) else bindings[hole.name])])
        loop = self._plan.strata[pattern[0]].loop
        confiner = _Confiner(Tracer(self._context, self._known), hole, loop)
        return confiner.over(rule.further, rule.condition, bindings | {hole.name: UNKNOWN})


class _Confiner:
    """Finds the records outside which a condition fails, from lower strata alone."""

    def __init__(self, tracer: Tracer, hole: Variable, loop: frozenset[str]) -> None:
        self._tracer, self._hole, self._loop = tracer, hole, loop

    def over(self, variables: tuple[Variable, ...], condition: Condition, bindings: Bindings) -> Grounds | None:
        if not variables:
            return self._confine(condition, bindings)
        node = self._tracer.trace_range(variable := variables[0], condition, bindings)
        (selection,) = node.selections
        if not selection.where or not self._tracer.facts.complete(variable.kind):
            return None
        self._tracer.context.spend(len(selection.members))
        each = (self.over(variables[1:], condition, bindings | {variable.name: name}) for name in selection.members)
        return _joined([Grounds(nodes=[(node, VALUE)]), *each])

    def _at_hand(self, term: Term) -> bool:
        return self._hole not in free_variables(term) and self._loop.isdisjoint(wordings_in(term))

    def _confine(self, condition: Condition, bindings: Bindings) -> Grounds | None:
        if self._at_hand(condition):
            root = self._tracer.trace(condition, bindings)
            return Grounds(nodes=[(root.children[0], FAILS)]) if root.result == FAILS else None
        if isinstance(condition, Some):
            return self.over((condition.variable,), condition.condition, bindings)
        if isinstance(condition, AtLeast):
            options = [option for part in condition.parts if (option := self._confine(part, bindings))]
            options.sort(key=lambda option: (len(option.patterns), len(option.names)))
            needed = len(condition.parts) - condition.count + 1
            return _joined(options[:needed]) if len(options) >= needed else None
        if isinstance(condition, Comparison) and condition.operator == "=" and self._hole in condition.arguments:
            other = condition.arguments[condition.arguments[0] == self._hole]
            root = (
                self._tracer.trace(other, bindings, valued=True)
                if self._at_hand(other)
                else Node(other, {}, result=UNKNOWN)
            )
            if not isinstance(root.result, Unknown):
                return Grounds(
                    [root.result] if root.result is not None else [], [], [(n, VALUE) for n in root.children]
                )
        if (anchor := as_anchor(condition)) and (pattern := self._tracer.pattern(anchor, self._hole, bindings)):
            return Grounds(patterns=[pattern])
        if anchor and anchor.affirmed and self._tracer.plan.is_pure_input(anchor.wording):
            return self._selected(condition, bindings)
        return None

    def _selected(self, relation: Condition, bindings: Bindings) -> Grounds | None:
        """A declared relation fails for all but the records of its selection."""
        node = self._tracer.trace_range(self._hole, relation, bindings)
        (selection,) = node.selections
        if not selection.where or not self._tracer.facts.complete(self._hole.kind):
            return None
        return Grounds(list(selection.members), [], [(node, VALUE)])
