"""The well-founded model of a recursive stratum whose predicates are about one record or none.

Selections are settled before the loop is, so which atom may read which is known beforehand. The atoms are solved in the
order of that graph. One that is on no cycle is judged once. On cycles, applying the rules alternates with giving the
greatest unfounded set its defaults.

That is the first reading of the first round. If it finds an atom in conflict or contested, more would be needed, and
the run is declined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, product
from typing import Any, Final

from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.frames.columns import Column, Frame, each
from policy_studio.checker.batch.frames.packed import ERASED, Inexact, packed
from policy_studio.checker.batch.frames.records import is_tabled
from policy_studio.checker.batch.frames.truths import CONTESTED, DECIDED, FAILS, HOLDS, IN_CONFLICT, UNEXAMINED
from policy_studio.checker.batch.joins.binders import BinderEvaluator
from policy_studio.checker.batch.rules.components import levels
from policy_studio.checker.batch.rules.conclusions import Conclusions
from policy_studio.checker.batch.rules.trial import Default
from policy_studio.checker.batch.rules.walk import Walk
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.policy import Policy, Stratum
from policy_studio.checker.kernel.terms import Predicate, Term
from policy_studio.checker.kernel.truth import as_value

_NODE: Final = "\0node"  # This column of a frame numbers the atom whose rule is walked.
_MOST_JUDGEMENTS_PER_ATOM: Final = 200


def require_solvable(policy: Policy, stratum: Stratum) -> None:
    """Raise Declined if the loop has a shape that this module does not solve."""

    def reads_loop(term: Term) -> bool:
        return not terms.predicates_read(term).isdisjoint(stratum.predicates)

    for predicate in stratum.predicates:
        if not is_tabled(predicate):
            raise Declined(f"“{predicate}” depends on itself, and is about more than one record or about a date")
        rules = policy.rules_about(predicate)
        for rule in rules:
            own = [rule.condition] if isinstance(rule.outcome, bool) else [rule.condition, rule.outcome]
            if rule.mode == "presumption":
                raise Declined(f"“{predicate}” depends on itself, and is presumed at line {rule.line}")
            reads = (it for term in own for it in terms.subterms(term) if isinstance(it, terms.Holds | terms.Read))
            if any(it.predicate in stratum.predicates and any(map(reads_loop, it.arguments)) for it in reads):
                raise Declined(f"which record the rule at line {rule.line} reads depends on its own loop")
        defaults = [rule for rule in rules if rule.mode == "otherwise"]
        affirming, denying = ([rule for rule in defaults if rule.outcome is outcome] for outcome in (True, False))
        if not all(policy.is_above(a, b) or policy.is_above(b, a) for a, b in product(affirming, denying)):
            raise Declined(f"“{predicate}” depends on itself, and has defaults that may conflict")


class Loop:
    """It solves one stratum. Its atoms are numbered, a predicate after another, and are then called nodes."""

    def __init__(
        self, evaluator: BinderEvaluator, conclusions: Mapping[Predicate, Conclusions], atoms: Mapping[Predicate, Frame]
    ) -> None:
        self._evaluator, self._conclusions, self._atoms = evaluator, conclusions, atoms
        self._first = dict(zip(atoms, accumulate((frame.size for frame in atoms.values()), initial=0), strict=False))
        self._places = [(predicate, row) for predicate, frame in atoms.items() for row in range(frame.size)]
        # The rules read these lists, one for each predicate. Under "not", they read a statement from the second.
        self.read = {predicate: [_blank(predicate)] * frame.size for predicate, frame in atoms.items()}
        self.read_negated = {predicate: list(own) for predicate, own in self.read.items() if predicate.is_statement}
        self._verdicts: list[Any] = [blank for own in self.read.values() for blank in own]
        self._readers: dict[int, list[int]] = {}  # These are the edges within the cycles that are in hand, reversed.
        self._judgements_left = _MOST_JUDGEMENTS_PER_ATOM * len(self._places) + 100_000

    def solved(self) -> dict[Predicate, Column]:
        """Return each atom's truth byte or value. The evaluator must meanwhile read the stratum from this object."""
        reads = _Grounding(self._evaluator, self._first, len(self._places)).edges(self._conclusions, self._atoms)
        for level in levels(reads):
            cycles = [nodes for nodes in level if len(nodes) > 1 or nodes[0] in reads[nodes[0]]]
            lone = [nodes[0] for nodes in level if len(nodes) == 1 and nodes[0] not in reads[nodes[0]]]
            for node, verdict in self._judged(lone, sees_contests=True):
                self._set(node, verdict)
            if cycles:
                self._solve_cycles(cycles, reads)
        return {
            predicate: Column.unshared(self._verdicts[first : first + self._atoms[predicate].size])
            for predicate, first in self._first.items()
        }

    # Judging nodes

    def _ask(self, nodes: Iterable[int], question: Callable[[Conclusions, Frame], Column]) -> list[tuple[int, Any]]:
        """Return each node with what the rules say of it, as the atoms now stand."""
        by_predicate = defaultdict(list)
        for node in nodes:
            predicate, row = self._places[node]
            by_predicate[predicate].append(row)
        found: list[tuple[int, Any]] = []
        for predicate, rows in by_predicate.items():
            self._judgements_left -= len(rows)
            if self._judgements_left < 0:
                raise Declined(f"the loop through “{predicate}” takes too long to settle")
            first, answers = (
                self._first[predicate],
                question(self._conclusions[predicate], self._atoms[predicate].take(rows)),
            )
            found += zip([first + row for row in rows], answers.listed(), strict=True)
        return found

    def _judged(self, nodes: Iterable[int], *, sees_contests: bool = False) -> list[tuple[int, Any]]:
        judged = self._ask(nodes, lambda rules, atoms: rules.verdicts(atoms, sees_contests=sees_contests))
        for node, verdict in judged:
            if _causes(verdict) & (IN_CONFLICT | CONTESTED):
                predicate, _ = self._places[node]
                raise Declined(f"“{predicate}” depends on itself, and an atom of it is in conflict or contested")
        return judged

    def _set(self, node: int, verdict: Any) -> bool:
        """Let the rules read this verdict on a node. Return True if they read something new."""
        predicate, row = self._places[node]
        self._verdicts[node] = verdict
        if predicate.is_statement:
            self.read_negated[predicate][row] = verdict
        elif isinstance(verdict, Inexact) and predicate in self._evaluator.policy.circular_values:
            verdict = packed(as_value(predicate.blank), verdict.causes)  # It passes on no bounds within its stratum.
        before, self.read[predicate][row] = self.read[predicate][row], verdict
        return bool(before != verdict)

    def _is_open(self, node: int) -> bool:
        verdict = self._verdicts[node]
        return not verdict & DECIDED if isinstance(verdict, int) else isinstance(verdict, Inexact)

    def _readers_of(self, nodes: Iterable[int]) -> set[int]:
        return {reader for node in nodes for reader in self._readers[node]}

    def _propagate(
        self, dirty: Iterable[int], may_change: Callable[[int], bool], *, with_causes: bool = False
    ) -> list[int]:
        """Judge the dirty nodes, and the readers of any that change, until none does. Return those that changed."""
        all_changed: list[int] = []
        while nodes := list(filter(may_change, dirty)):
            judged = self._judged(nodes)
            changed = [node for node, it in judged if self._set(node, it if with_causes else _without_causes(it))]
            all_changed += changed
            dirty = self._readers_of(changed)
        return all_changed

    # Cycles

    def _solve_cycles(self, cycles: list[list[int]], reads: Sequence[Sequence[int]]) -> None:
        """Solve components that read none but themselves and those that are solved."""
        nodes = self._examined(cycles)
        self._readers = {node: [] for node in nodes}
        for node in nodes:
            for other in self._readers.keys() & reads[node]:
                self._readers[other].append(node)
        self._propagate(nodes, self._is_open)
        while unfounded := self._unfounded(list(filter(self._is_open, nodes))):
            for node, truth in unfounded.items():
                self._set(node, truth)
            self._propagate(self._readers_of(unfounded), self._is_open)
        # Causes are passed on only now, or one that no longer holds could keep itself alive round a cycle.
        self._propagate(nodes, self._is_open, with_causes=True)
        for node, verdict in self._judged(nodes, sees_contests=True):
            if self._set(node, verdict):
                raise Declined(f"the loop through “{self._places[node][0]}” does not settle")

    def _examined(self, cycles: list[list[int]]) -> list[int]:
        """Return the nodes to be solved. A component is unexamined throughout if one of its nodes is."""
        nodes = [node for cycle in cycles for node in cycle]
        if not self._evaluator.records.after_erasure:
            return nodes
        unexamined = {node for node, verdict in self._judged(nodes) if _causes(verdict) & UNEXAMINED}
        for node in (node for cycle in cycles if not unexamined.isdisjoint(cycle) for node in cycle):
            self._set(node, UNEXAMINED if self._places[node][0].is_statement else ERASED)
        return [node for node in nodes if not _causes(self._verdicts[node]) & UNEXAMINED]

    def _unfounded(self, open_nodes: list[int]) -> dict[int, int]:
        """Return the greatest unfounded set, with the truth of each default.

        All open defaults are assumed, and values are computed afresh. A default that is opposed even so is dropped,
        which may leave others opposed.
        """
        statements = [node for node in open_nodes if self._places[node][0].is_statement]
        circular = self._evaluator.policy.circular_values
        values = {node: self._verdicts[node] for node in set(open_nodes).difference(statements)}
        recomputed = {node for node in values if self._places[node][0] not in circular}
        standing = {node: trial.open_defaults() for node, trial in self._ask(statements, Conclusions.trials)}
        changed, to_try = statements, set(statements)
        while changed:
            for node in changed:
                self._assume(node, standing[node])
            to_try |= self._readers_of(changed + self._propagate(self._readers_of(changed), recomputed.__contains__))
            changed = []
            for node, trial in self._ask(filter(standing.get, to_try), Conclusions.trials):
                unopposed = [default for default in standing[node] if not trial.is_opposed(*default)]
                if unopposed != standing[node]:
                    standing[node] = unopposed
                    changed.append(node)
            to_try = set()
        for node in statements:
            self._assume(node, [])
        for node, verdict in values.items():
            self._set(node, verdict)
        return {node: HOLDS if defaults[0].outcome else FAILS for node, defaults in standing.items() if defaults}

    def _assume(self, node: int, defaults: Collection[Default]) -> None:
        """Assume just these defaults of an open statement. That can make a premise fail, but never makes one hold."""
        predicate, row = self._places[node]
        outcomes = {default.outcome for default in defaults}
        self.read[predicate][row] = FAILS if False in outcomes else 0
        self.read_negated[predicate][row] = HOLDS if True in outcomes else 0


def _blank(predicate: Predicate) -> Any:
    return 0 if predicate.is_statement else packed(as_value(predicate.blank))


def _causes(verdict: object) -> int:
    """Return the causes and the marks of a truth byte or of a value."""
    return verdict & ~DECIDED if isinstance(verdict, int) else verdict.causes if isinstance(verdict, Inexact) else 0


def _without_causes(verdict: object) -> object:
    if isinstance(verdict, Inexact):
        return Inexact(verdict.value, 0)
    return verdict & DECIDED if isinstance(verdict, int) else verdict


class _Grounding(Walk):
    """It finds the nodes that each node may read."""

    def __init__(self, evaluator: BinderEvaluator, first: Mapping[Predicate, int], size: int) -> None:
        super().__init__(evaluator)
        self._first = first
        self._reads: list[list[int]] = [[] for _ in range(size)]

    def edges(self, conclusions: Mapping[Predicate, Conclusions], atoms: Mapping[Predicate, Frame]) -> list[list[int]]:
        for predicate, first in self._first.items():
            nodes = Column.unshared(range(first, first + atoms[predicate].size))
            for head in conclusions[predicate].heads:
                self.visit_rule(head, atoms[predicate].binding(_NODE, nodes))
        return self._reads

    def _matters(self, term: Term) -> bool:
        return not self._evaluator.predicates_read(term).isdisjoint(self._first)

    def _at_atom(self, term: terms.Holds | terms.Read, frame: Frame) -> None:
        if term.predicate not in self._first:
            return
        rows: list[int | None] = [0] * frame.size
        for kind, argument in zip(term.predicate.argument_kinds, term.arguments, strict=True):
            rows = each(self._evaluator.records.table(kind).rows.get, self._evaluator.values(argument, frame)).listed()
        first = self._first[term.predicate]
        for node, row in zip(frame.columns[_NODE].listed(), rows, strict=True):
            if row is not None:
                self._reads[node].append(first + row)
