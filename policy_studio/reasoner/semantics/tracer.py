"""A judge that keeps a tree of everything that it evaluates, from which proofs and explanations are made."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from policy_studio.logic import limits
from policy_studio.logic.records import AnySelection, Atom, KeyedSelection, Selection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    ALWAYS,
    DATE_KIND,
    Condition,
    Constant,
    Expression,
    Not,
    Some,
    Variable,
)
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.semantics.evaluator import Knowledge, Ranging
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Bindings, Node, RuleInstance, Trial
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS


class Tracer(Judge):
    """A judge whose every evaluation adds a node under the one that is open."""

    def __init__(
        self,
        context: Context,
        known: Knowledge,
        inlines: Callable[[Atom], bool] | None = None,
        *,
        alternatives: bool = False,
        loop: frozenset[str] = frozenset(),
    ) -> None:
        """With `alternatives`, every way in which a condition holds is kept.

        `loop` has the predicates of the recursive stratum under study. A part that reads one spares no neighbour.
        """
        super().__init__(context, known, inlines)
        self._alternatives = alternatives
        self._loop = loop
        self._value_depth = 0
        self._parent = Node(ALWAYS, {})
        self._last = self._parent  # This is the node that was finished most recently.

    def trace(self, term: Condition | Expression, bindings: Bindings, *, valued: bool = False) -> Node:
        """Evaluate a condition, or a `valued` expression, and return a root whose one child is the term's node."""
        root = self._parent = Node(ALWAYS, bindings)
        root.result = self.value(term, bindings) if valued else self.truth(term, bindings)  # type: ignore[arg-type]
        return root

    def trace_each(self, some: Some) -> Node:
        """Return a node with a child for every record that the condition must account for."""
        root = self._parent = Node(some, {})
        for _ in self.each((some.variable,), some.condition, {}, ranging=Ranging.ENUMERATION):
            pass
        return root

    def trace_range(self, variable: Variable, condition: Condition, bindings: Bindings) -> tuple[Node, Selection]:
        """Return the variable's selection by inputs, after a node that shows only how it is made."""
        root = self._parent = Node(ALWAYS, bindings)
        return root, self.select(variable, condition, bindings)

    # These run for every part of every proof, so they name their base class and do not look it up with super().

    def truth(self, condition: Condition, bindings: Bindings, negated: bool = False) -> int:
        while type(condition) is Not:
            condition, negated = condition.condition, not negated
        outer = self._parent
        node = self._parent = Node(condition, bindings, negated)
        truth = node.result = Judge.truth(self, condition, bindings, negated)
        self._leave(node, outer)
        return truth

    def value(self, expression: Expression, bindings: Bindings) -> Any:
        if type(expression) is Variable:
            return bindings[expression.name]
        if type(expression) is Constant:
            return expression.value
        outer = self._parent
        node = self._parent = Node(expression, bindings)
        self._value_depth += 1
        node.result = Judge.value(self, expression, bindings)
        self._value_depth -= 1
        self._leave(node, outer)
        return node.result

    def _leave(self, node: Node, outer: Node) -> None:
        self._parent, self._last = outer, node
        outer.in_loop |= node.in_loop
        outer.children.append(node)

    def read(self, atom: Atom) -> Any:
        node = self._parent
        known = self.known(atom) if self.inlines is None else Judge.read(self, atom)
        node.atom = atom
        if self.inlined:
            node.inline = self.inlined.get(atom)
        node.in_loop |= atom[0] in self._loop
        return known

    def given(self, atom: Atom) -> int:
        self._parent.cell = atom
        return super().given(atom)

    def days_of(self, variable: Variable, condition: Condition, bindings: Bindings) -> range | None:
        node = self._parent
        days = super().days_of(variable, condition, bindings)
        node.keys, node.children = tuple(node.children), []
        return days

    def decisive(self, truth: int) -> bool:
        return not self._last.in_loop and not (self._alternatives and truth == HOLDS)

    def choice(self, condition: Condition, bindings: Bindings, negated: bool, doubtful: bool) -> int:
        self.context.spend(limits.WORK_PER_TRACE)
        truth = Judge.choice(self, condition, bindings, negated, doubtful)
        self._last.result = truth
        return truth

    def select(
        self, variable: Variable, condition: Condition, bindings: Bindings, enumerating: bool = False
    ) -> Selection:
        start = len(self._parent.children)
        selection = super().select(variable, condition, bindings, enumerating)
        self._note_selection(selection, start)
        return selection

    def select_by_key(self, variable: Variable, condition: Condition, bindings: Bindings) -> KeyedSelection | None:
        start = len(self._parent.children)
        selection = super().select_by_key(variable, condition, bindings)
        self._note_selection(selection, start)
        return selection

    def _note_selection(self, selection: AnySelection | None, start: int) -> None:
        """Give the open node the selection, whose keys are the node's children from `start` on."""
        node = self._parent
        if selection is not None:
            node.selections += (selection,)
            node.keys += tuple(node.children[start:])
        del node.children[start:]

    def some(self, some: Some, bindings: Bindings, negated: bool, ranging: Ranging = Ranging.WITNESS) -> int:
        truth = super().some(some, bindings, negated)
        if self._needs_selection(self._parent, (some.variable,), FAILS if negated else HOLDS):
            return super().some(some, bindings, negated, ranging=Ranging.PROOF)
        return truth

    def try_rule(self, rule: Rule, bindings: Bindings, ranging: Ranging = Ranging.WITNESS) -> Trial:
        outer = self._parent
        node = self._parent = Node(rule, bindings)
        trial = Judge.try_rule(self, rule, bindings)
        if isinstance(rule.outcome, bool) and self._needs_selection(node, rule.existentials, HOLDS):
            trial = Judge.try_rule(self, rule, bindings, ranging=Ranging.PROOF)
        trial.node, self._parent = node, outer
        return trial

    def _needs_selection(self, node: Node, variables: tuple[Variable, ...], witness: int) -> bool:
        """Return True, having emptied the node, if it must be evaluated again over a selection.

        The indexes of derived statements find witnesses, but only a selection shows the checker that there is none.
        """
        if not variables or (len(variables) == 1 and (node.selections or variables[0].kind == DATE_KIND)):
            return False
        if self._alternatives and witness == HOLDS and not self._value_depth:
            return False  # Only the ways in which it holds are wanted.
        if any(child.result == witness and not child.in_loop for child in node.children):
            return False
        node.children, node.selections, node.keys = [], (), ()
        return True

    def instance(self, rule: Rule, bindings: Bindings, truth: int) -> RuleInstance:
        condition = self._last
        instance = Judge.instance(self, rule, bindings, truth)
        instance.condition = condition
        instance.value = None if self._last is condition else self._last
        return instance
