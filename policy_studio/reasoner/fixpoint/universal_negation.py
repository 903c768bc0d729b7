"""Sweeps: "no record but these dominates C5", shown without going through all the others one by one."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final

from policy_studio.logic.graphs import groups_in_order
from policy_studio.logic.records import Atom, Selection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Some,
    Term,
    Variable,
    conjuncts,
    free_variables,
    predicates_in,
)
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.context import Context, Sweep
from policy_studio.reasoner.indexes import as_anchor
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.trace import Bindings, Node
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, VALUE
from policy_studio.reasoner.stratification import Stratum

# Among fewer records than this, a proof names each, which is easier to read.
FEWEST_RECORDS: Final = 40


@dataclass(slots=True)
class Grounds:
    """Why a condition fails for all but some records. A pattern is an atom with None for the record."""

    names: list[str] = field(default_factory=list)
    patterns: list[Atom] = field(default_factory=list)  # the exceptions to these are exceptions here too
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
        self._found: dict[Atom, Sweep | None] = {}
        self._guesses: dict[Atom, set[str]] = {}
        self._busy: set[Stratum] = set()
        self.groups: dict[Atom, dict[Atom, Grounds]] = {}  # the patterns that stand or fall together

    def of(self, pattern: Atom) -> Sweep | None:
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

    def exceptions(self, pattern: Atom) -> tuple[str, ...]:
        sweep = self._found[pattern]
        assert sweep is not None
        return sweep.members

    def stated(self, pattern: Atom) -> Selection:
        """Return the records of which a fact affirms the pattern."""
        return self._facts.asserted(self._kind(pattern), pattern)

    def _kind(self, pattern: Atom) -> str:
        return self._plan.predicates[pattern[0]].argument_kinds[pattern[1].index(None)]

    def _work_out(self, start: Atom) -> None:
        """A rule may range over the exceptions that are being worked out, so they are guessed until they suffice."""
        while True:
            found, groups = self._attempt(start)
            needed = {pattern: sweep.members for pattern, sweep in found.items() if sweep and pattern in self._guesses}
            if all(self._guesses[pattern].issuperset(names) for pattern, names in needed.items()):
                self._found |= found
                self.groups |= groups
                return
            for pattern, names in needed.items():
                self._guesses[pattern].update(names)

    def _attempt(self, start: Atom) -> tuple[dict[Atom, Sweep | None], dict[Atom, dict[Atom, Grounds]]]:
        found: dict[Atom, Sweep | None] = {}
        known, groups, cases, pending = ChainMap(found, self._found), {}, dict[Atom, Grounds](), [start]
        while pending:
            if (pattern := pending.pop()) in cases or pattern in known:
                continue
            if (grounds := self._grounds(pattern)) is None:
                found[pattern] = None
            else:
                cases[pattern] = grounds
                pending += grounds.patterns
        for group in groups_in_order({pattern: grounds.patterns for pattern, grounds in cases.items()}):
            own = {pattern: cases[pattern] for pattern in group}
            needed = [known[other] for it in own.values() for other in it.patterns if other not in own]
            names = {name for it in own.values() for name in it.names}.union(*(it.members for it in needed if it))
            self._context.spend(len(names) * len(group))
            members = tuple(sorted(names))
            for pattern in group:
                sweep = Sweep.of(self._kind(pattern), pattern, members)
                found[pattern], groups[pattern] = sweep if all(needed) else None, own
        return found, groups

    def _guess(self, pattern: Atom) -> Sequence[str]:
        """At first, the records of which the run found that it might hold."""
        if sweep := self._found.get(pattern):
            return sweep.members
        if pattern not in self._guesses:
            row, listing = pattern[1], self._context.groundings.get(pattern[0])
            places = tuple(at for at, name in enumerate(row) if name is not None)
            rows = listing.matching(places, tuple(row[at] for at in places)) if listing else ()
            self._guesses[pattern] = {
                str(it[row.index(None)]) for it in rows if not self._known((pattern[0], it)) & (FALSE | CLOSED)
            }
        return sorted(self._guesses[pattern])

    def _grounds(self, pattern: Atom) -> Grounds | None:
        places = zip(self._plan.predicates[pattern[0]].argument_kinds, pattern[1], strict=True)
        if not all(name is None or self._facts.exists(kind, name) for kind, name in places):
            return None
        stated = Grounds(list(self.stated(pattern).members))
        rules = (rule for rule in self._plan.rules.get(pattern[0], ()) if rule.outcome is True)
        return _joined([stated, *(self._by_rule(rule, pattern) for rule in rules)])

    def _by_rule(self, rule: Rule, pattern: Atom) -> Grounds | None:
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
        confiner = _Confiner(Tracer(self._context, self._known), hole, loop, self._guess)
        return confiner.over(rule.further, rule.condition, bindings | {hole.name: UNKNOWN})


class _Confiner:
    """Finds the records outside which a condition fails, from lower strata alone."""

    def __init__(
        self, tracer: Tracer, hole: Variable, loop: frozenset[str], guess: Callable[[Atom], Sequence[str]]
    ) -> None:
        self._tracer, self._hole, self._loop, self._guess = tracer, hole, loop, guess

    def over(self, variables: tuple[Variable, ...], condition: Condition, bindings: Bindings) -> Grounds | None:
        if not variables:
            return self._confine(condition, bindings)
        if pattern := self._ranged_over(variable := variables[0], condition, bindings):
            names = self._guess(pattern)
            self._tracer.context.spend(len(names))
            each = (self.over(variables[1:], condition, bindings | {variable.name: name}) for name in names)
            return _joined([Grounds(patterns=[pattern]), *each])
        node = self._tracer.trace_range(variable, condition, bindings)
        (selection,) = node.selections
        if not selection.where or not self._tracer.facts.complete(variable.kind):
            return None
        self._tracer.context.spend(len(selection.members))
        each = (self.over(variables[1:], condition, bindings | {variable.name: name}) for name in selection.members)
        return _joined([Grounds(nodes=[(node, VALUE)]), *each])

    def _ranged_over(self, variable: Variable, condition: Condition, bindings: Bindings) -> Atom | None:
        """The one statement of the loop that the variable must meet, as in “the link dominates C5”."""
        anchors = (it for it in map(as_anchor, conjuncts(condition)) if it and it.predicate in self._loop)
        patterns = [found for it in anchors if (found := self._tracer.pattern(it, variable, bindings))]
        alike = variable.kind == self._hole.kind and self._tracer.facts.complete(variable.kind)
        return patterns[0] if alike and len(patterns) == 1 else None

    def _at_hand(self, term: Term) -> bool:
        return self._hole not in free_variables(term) and self._loop.isdisjoint(predicates_in(term))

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
        if anchor and anchor.affirmed and self._tracer.plan.is_pure_input(anchor.predicate):
            return self._selected(condition, bindings)
        return None

    def _selected(self, relation: Condition, bindings: Bindings) -> Grounds | None:
        """A declared relation fails for all but the records of its selection."""
        node = self._tracer.trace_range(self._hole, relation, bindings)
        (selection,) = node.selections
        if not selection.where or not self._tracer.facts.complete(self._hole.kind):
            return None
        return Grounds(list(selection.members), [], [(node, VALUE)])
