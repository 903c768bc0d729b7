"""Universal negation: "no record but these dominates C5", shown without going through the others one by one.

A *pattern* is an atom with None for one record. It is negated by confining every rule that could affirm it to a few
records, its *exceptions*.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, assert_never

from policy_studio.logic.graphs import components_in_order
from policy_studio.logic.records import Atom, Selection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    DATE_KIND,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Given,
    Not,
    Some,
    Statement,
    Term,
    Variable,
    conjuncts,
    free_variables,
    predicates_in,
)
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.context import Context, UniversalNegation
from policy_studio.reasoner.indexes import as_anchor
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.trace import Bindings, Node
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, VALUE
from policy_studio.reasoner.stratification import Stratum

# Among fewer records than this, a proof names each, which is easier to read.
FEWEST_RECORDS: Final = 40


@dataclass(slots=True)
class Confinement:
    """The records outside which a condition fails, and the reasons why."""

    names: list[str] = field(default_factory=list)
    patterns: list[Atom] = field(default_factory=list)  # The exceptions to these are exceptions here too.
    nodes: list[tuple[Node, int]] = field(default_factory=list)  # These traces show it, each by the side given.


def _joined(parts: Iterable[Confinement | None]) -> Confinement | None:
    """Return the union of the confinements, or None if any part is not confined."""
    whole = Confinement()
    for part in parts:
        if part is None:
            return None
        whole.names += part.names
        whole.patterns += part.patterns
        whole.nodes += part.nodes
    return whole


class UniversalNegations:
    """Finds the exceptions to each pattern when they are first asked for, and keeps the reasons."""

    def __init__(self, context: Context, known: Knowledge) -> None:
        self._context = context
        self._plan = context.plan
        self._facts = context.facts
        self._known = known
        self._found: dict[Atom, UniversalNegation | None] = {}
        self._guesses: dict[Atom, set[str]] = {}
        self._in_progress: set[Stratum] = set()
        self.groups: dict[Atom, dict[Atom, Confinement]] = {}  # It has the patterns that stand or fall with each.

    def of(self, pattern: Atom) -> UniversalNegation | None:
        """Return the pattern's negation, or None if the rules do not confine it or the records are few."""
        stratum = self._plan.strata[pattern[0]]
        if stratum in self._in_progress or len(self._facts.names[self._kind(pattern)]) < FEWEST_RECORDS:
            return None
        if pattern not in self._found:
            self._in_progress.add(stratum)
            try:
                with self._context.selecting_by_inputs():  # Its traces are kept for a proof that cites only those.
                    self._work_out(pattern)
            finally:
                self._in_progress.remove(stratum)
        return self._found[pattern]

    def exceptions(self, pattern: Atom) -> tuple[str, ...]:
        negation = self._found[pattern]
        assert negation is not None
        return negation.members

    def stated(self, pattern: Atom) -> Selection:
        """Return the records of which a fact affirms the pattern."""
        return self._facts.asserted(self._kind(pattern), pattern)

    def _kind(self, pattern: Atom) -> str:
        return self._plan.predicates[pattern[0]].argument_kinds[pattern[1].index(None)]

    def _work_out(self, start: Atom) -> None:
        """Find the negations of the pattern and of those that it needs.

        A rule may range over the exceptions that are being worked out, so they are guessed until they suffice.
        """
        while True:
            found, groups = self._attempt(start)
            needed = {
                pattern: negation.members
                for pattern, negation in found.items()
                if negation and pattern in self._guesses
            }
            if all(self._guesses[pattern].issuperset(names) for pattern, names in needed.items()):
                self._found |= found
                self.groups |= groups
                return
            for pattern, names in needed.items():
                self._guesses[pattern].update(names)

    def _attempt(self, start: Atom) -> tuple[dict[Atom, UniversalNegation | None], dict[Atom, dict[Atom, Confinement]]]:
        """Return the negations that follow from the present guesses, and the group of each."""
        found: dict[Atom, UniversalNegation | None] = {}
        known = ChainMap(found, self._found)
        groups: dict[Atom, dict[Atom, Confinement]] = {}
        cases: dict[Atom, Confinement] = {}
        pending = [start]
        while pending:
            if (pattern := pending.pop()) in cases or pattern in known:
                continue
            if (confinement := self._confinement(pattern)) is None:
                found[pattern] = None
            else:
                cases[pattern] = confinement
                pending += confinement.patterns
        for group in components_in_order({pattern: confinement.patterns for pattern, confinement in cases.items()}):
            own = {pattern: cases[pattern] for pattern in group}
            combined = _joined(own.values())
            assert combined is not None
            needed = [known[other] for other in combined.patterns if other not in own]
            names = set(combined.names).union(*(negation.members for negation in needed if negation))
            self._context.spend(len(names) * len(group))
            members = tuple(sorted(names))
            for pattern in group:
                negation = UniversalNegation.of(self._kind(pattern), pattern, members)
                found[pattern] = negation if all(needed) else None
                groups[pattern] = own
        return found, groups

    def _guess(self, pattern: Atom) -> Sequence[str]:
        """Return the exceptions so far guessed. At first they are the records of which the model says it might hold."""
        if negation := self._found.get(pattern):
            return negation.members
        if pattern not in self._guesses:
            key, arguments = pattern
            grounding = self._context.groundings.get(key)
            positions = tuple(at for at, name in enumerate(arguments) if name is not None)
            matches = grounding.matching(positions, tuple(arguments[at] for at in positions)) if grounding else ()
            possible = (match for match in matches if not self._known((key, match)) & (FALSE | CLOSED))
            self._guesses[pattern] = {str(match[arguments.index(None)]) for match in possible}
        return sorted(self._guesses[pattern])

    def _confinement(self, pattern: Atom) -> Confinement | None:
        """Return the confinement of the facts and of all the rules that affirm the pattern."""
        arguments = zip(self._plan.predicates[pattern[0]].argument_kinds, pattern[1], strict=True)
        if not all(name is None or self._facts.exists(kind, name) for kind, name in arguments):
            return None
        stated = Confinement(list(self.stated(pattern).members))
        rules = (rule for rule in self._plan.rules.get(pattern[0], ()) if rule.outcome is True)
        return _joined([stated, *(self._by_rule(rule, pattern) for rule in rules)])

    def _by_rule(self, rule: Rule, pattern: Atom) -> Confinement | None:
        bindings: Bindings = {}
        for term, name in zip(rule.arguments, pattern[1], strict=True):
            if name is None:
                continue
            required = term.value if isinstance(term, Constant) else bindings.setdefault(term.name, name)
            if required != name:
                return Confinement()  # The rule is about other records.
        open_term = rule.arguments[pattern[1].index(None)]
        if isinstance(open_term, Constant):
            return Confinement([str(open_term.value)])
        if open_term.name in bindings:
            return Confinement([str(bindings[open_term.name])])
        loop = self._plan.strata[pattern[0]].recursive
        confiner = _Confiner(Tracer(self._context, self._known), open_term, loop, self._guess)
        return confiner.over(rule.existentials, rule.condition, bindings | {open_term.name: UNKNOWN})


class _Confiner:
    """Finds the records outside which a condition fails, from lower strata alone."""

    def __init__(
        self, tracer: Tracer, open_variable: Variable, loop: frozenset[str], guess: Callable[[Atom], Sequence[str]]
    ) -> None:
        self._tracer = tracer
        self._open_variable = open_variable
        self._loop = loop
        self._guess = guess

    def over(self, variables: tuple[Variable, ...], condition: Condition, bindings: Bindings) -> Confinement | None:
        """Return the confinement of the condition over every choice of the variables, or None if there is none."""
        if not variables:
            return self._confine(condition, bindings)
        variable = variables[0]
        if pattern := self._ranged_over(variable, condition, bindings):
            names = self._guess(pattern)
            self._tracer.context.spend(len(names))
            each = (self.over(variables[1:], condition, bindings | {variable.name: name}) for name in names)
            return _joined([Confinement(patterns=[pattern]), *each])
        node, selection = self._tracer.trace_range(variable, condition, bindings)
        if not selection.where or not self._tracer.facts.complete(variable.kind):
            return None
        self._tracer.context.spend(len(selection.members))
        each = (self.over(variables[1:], condition, bindings | {variable.name: name}) for name in selection.members)
        return _joined([Confinement(nodes=[(node, VALUE)]), *each])

    def _ranged_over(self, variable: Variable, condition: Condition, bindings: Bindings) -> Atom | None:
        """Return the one recursive statement that the variable must meet, as in “the link dominates C5”."""
        anchors = (
            anchor for anchor in map(as_anchor, conjuncts(condition)) if anchor and anchor.predicate in self._loop
        )
        patterns = [found for anchor in anchors if (found := self._tracer.pattern(anchor, variable, bindings))]
        alike = variable.kind == self._open_variable.kind and self._tracer.facts.complete(variable.kind)
        return patterns[0] if alike and len(patterns) == 1 else None

    def _is_evaluable(self, term: Term) -> bool:
        """Return True if the term reads neither the open variable nor the recursive stratum."""
        return self._open_variable not in free_variables(term) and self._loop.isdisjoint(predicates_in(term))

    def _confine(self, condition: Condition, bindings: Bindings) -> Confinement | None:
        if self._is_evaluable(condition):
            root = self._tracer.trace(condition, bindings)
            return Confinement(nodes=[(root.children[0], FAILS)]) if root.result == FAILS else None
        if isinstance(condition, Given) or (isinstance(condition, Some) and condition.variable.kind == DATE_KIND):
            return None
        if isinstance(condition, Some):
            return self.over((condition.variable,), condition.condition, bindings)
        if isinstance(condition, AtLeast):
            options = [option for part in condition.parts if (option := self._confine(part, bindings))]
            options.sort(key=lambda option: (len(option.patterns), len(option.names)))
            needed = len(condition.parts) - condition.count + 1
            return _joined(options[:needed]) if len(options) >= needed else None
        if isinstance(condition, Comparison):
            return self._equated(condition, bindings)
        if isinstance(condition, (Statement, Not)):
            return self._literal(condition, bindings)
        assert_never(condition)

    def _equated(self, comparison: Comparison, bindings: Bindings) -> Confinement | None:
        """Confine the open variable to the one record that it is said to equal."""
        if comparison.operator != "=" or self._open_variable not in comparison.arguments:
            return None
        left, right = comparison.arguments
        other = right if left == self._open_variable else left
        if not self._is_evaluable(other):
            return None
        root = self._tracer.trace(other, bindings, valued=True)
        if isinstance(root.result, Unknown):
            return None
        names = [] if root.result is None else [root.result]
        return Confinement(names, nodes=[(child, VALUE) for child in root.children])

    def _literal(self, literal: Statement | Not, bindings: Bindings) -> Confinement | None:
        """Confine the open variable by another universal negation, or by an input relation."""
        anchor = as_anchor(literal)
        if anchor is None:
            return None
        if pattern := self._tracer.pattern(anchor, self._open_variable, bindings):
            return Confinement(patterns=[pattern])
        if anchor.affirmed and self._tracer.plan.is_pure_input(anchor.predicate):
            return self._selected(literal, bindings)
        return None

    def _selected(self, relation: Condition, bindings: Bindings) -> Confinement | None:
        """Confine the open variable by a declared relation, which fails for all but its selection."""
        node, selection = self._tracer.trace_range(self._open_variable, relation, bindings)
        if not selection.where or not self._tracer.facts.complete(self._open_variable.kind):
            return None
        return Confinement(list(selection.members), nodes=[(node, VALUE)])
