"""The least-depth derivation of each statement and value, worked out for those that a proof needs."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from policy_studio.logic.graphs import components_in_order
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import AtLeast, Some
from policy_studio.logic.values import CLASH, Unknown, Value, combined, identical
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.model import Model
from policy_studio.reasoner.proof.premises import Premise, deciding, grounds, premise_of
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Bindings, Node, RuleInstance, Trials
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FALSE, HOLDS, TRUE, VALUE, bit_of


class StatedOutcome(NamedTuple):
    """An outcome that a fact states."""

    outcome: Value


# A part of a derivation is a fact or a rule's instance.
Part: TypeAlias = StatedOutcome | RuleInstance


class Derivation(NamedTuple):
    """Facts and rule instances that together give what is known. With no parts, it is by an unfounded set."""

    depth: int
    parts: tuple[Part, ...]


class _Candidates(NamedTuple):
    """The rules that apply to an atom in the finished model, and every way in which they do."""

    rules: list[tuple[Rule, Bindings]]
    trials: Trials  # These are their opponents', where those may block some of the ways.
    instances: list[RuleInstance]
    bits: list[int]


AtomInReading = tuple[Reading, Atom]


def unfounded_moment(reading: Reading, atom: Atom, bit: int) -> int | None:
    """Return the moment at which the bit was set, if that was by an unfounded set."""
    moment = next((when for when, bits in reading.history.get(atom, ()) if bits & bit), None)
    return moment if moment in reading.unfounded_sets else None


def sufficient(parts: Sequence[Part], target: Any, blank: Unknown) -> tuple[Part, ...] | None:
    """Return the fewest of the parts, earliest first, that give the target value, or None if they do not."""
    if parts and parts[0].outcome is target and target is not None and type(target) is not Unknown:
        return (parts[0],)
    informative = [part for part in parts if part.outcome != blank]
    for part in informative:
        if _same(combined(blank, part.outcome), target):
            return (part,)
    if target is CLASH:
        for earlier, later in itertools.combinations(informative, 2):
            if combined(earlier.outcome, later.outcome) is CLASH:
                return earlier, later
    known: Any = blank
    for part in informative:
        known = combined(known, part.outcome)
    return tuple(informative) if _same(known, target) else None


def _same(first: Any, second: Any) -> bool:
    return bool(first == second) and identical(first, second)


class Depths:
    """The shallowest derivations. To *rank* an atom is to find its own, and those of all that it needs."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._plan = model.plan
        self._best: dict[tuple[Reading, Atom, int], Derivation] = {}
        self._ranked: set[AtomInReading] = set()

    def best(self, reading: Reading, atom: Atom, bit: int) -> Derivation:
        """Return the shallowest derivation of one side of a statement, or of a value."""
        if atom[0] not in self._plan.rules:  # Most atoms are facts, which need nothing.
            stated = list(map(StatedOutcome, self._model.facts.stated(atom)))
            return Derivation(0, self._enough(reading, atom, bit, stated))
        if (reading, atom) not in self._ranked:
            self.rank([(reading, atom)])
        return self._best.get((reading, atom, bit)) or Derivation(0, ())

    def home(self, reading: Reading | None, atom: Atom) -> Reading:
        """Return the reading in which a premise of `reading` is to be found."""
        return reading if reading and atom[0] in reading.stratum.recursive else self._model.reading_of(atom)

    def rank_reads(self, node: Node) -> None:
        """Rank every atom that the trace reads."""
        self.rank(self._derived_reads(None, [node]))

    def _derived_reads(self, reading: Reading | None, nodes: Iterable[Node]) -> list[AtomInReading]:
        """Return the atoms that the traces read and that a rule could have concluded."""
        return [(self.home(reading, atom), atom) for atom in atoms_read(nodes) if atom[0] in self._plan.rules]

    def rank(self, starts: Iterable[AtomInReading]) -> None:
        """Rank these atoms, each after those that it reads, and together where they read one another."""
        candidates_of: dict[AtomInReading, _Candidates] = {}
        needs: dict[AtomInReading, list[AtomInReading]] = {}
        pending = list(starts)
        while pending:
            if (current := pending.pop()) in candidates_of or current in self._ranked:
                continue
            reading, atom = current
            candidates = candidates_of[current] = self._candidates(reading, atom)
            nodes = [node for instance in candidates.instances for node in (instance.condition, instance.value) if node]
            needs[current] = self._derived_reads(reading, nodes)
            pending += needs[current]
        for group in components_in_order(needs):
            first = group[0]
            reading, atom = first
            if len(group) == 1 and first not in needs[first]:
                self._rank_alone(reading, atom, candidates_of[first])
            else:
                self._rank_recursive({atom: candidates_of[reading, atom] for _, atom in group}, reading, needs)
            self._ranked.update(group)

    def _rank_alone(self, reading: Reading, atom: Atom, candidates: _Candidates) -> None:
        for bit, derivation in self._cheapest(reading, atom, candidates, candidates.instances):
            self._best[reading, atom, bit] = derivation

    def _candidates(self, reading: Reading, atom: Atom) -> _Candidates:
        known = reading.final(atom)
        if self._plan.predicates[atom[0]].type is not None:
            bits = [VALUE]
        elif reading.is_unsupported(atom):
            bits = []
        else:
            bits = [bit for bit in (TRUE, FALSE) if known & bit and unfounded_moment(reading, atom, bit) is None]
        applied = frozenset(reading.applied.get(atom, ()))
        if not bits or not applied:
            return _Candidates([], {}, [], bits)
        everything = reading.before(math.inf)

        def merely_agrees(rule: Rule) -> bool:
            """Return True for a value's default or later row that would mislead, as a superior rule applies."""
            fallback = VALUE in bits and known is not CLASH and (rule.mode == "otherwise" or rule.first_match)
            return fallback and not applied.isdisjoint(self._plan.superiors[rule.number])

        tracer = Tracer(self._model, everything, reading.inlining, alternatives=True, loop=reading.stratum.recursive)
        rules = [
            (rule, bindings)
            for rule, bindings in tracer.rules_for(atom)
            if rule.number in applied and not merely_agrees(rule)
        ]
        candidates = _Candidates(rules, {}, [], bits)
        # A rule that has only one outcome here is known to be unopposed.
        may_be_opposed = (
            self._plan.superiors[rule.number] and (rule.existentials or reading.stratum.recursive) for rule, _ in rules
        )
        if VALUE in bits and any(may_be_opposed):
            candidates.trials.update(Judge(self._model, everything, reading.inlining).try_rules(atom))
        candidates.instances.extend(self._applying(tracer, atom, candidates))
        return candidates

    def _applying(self, tracer: Tracer, atom: Atom, candidates: _Candidates) -> Iterator[RuleInstance]:
        """Yield the instances of the candidate rules that hold and are unopposed."""
        for rule, bindings in candidates.rules:
            for instance in tracer.try_rule(rule, bindings).instances:
                if instance.truth & HOLDS and tracer.unopposed(atom, rule, instance.outcome, candidates.trials):
                    yield instance

    def _cheapest(
        self, reading: Reading, atom: Atom, candidates: _Candidates, instances: Iterable[RuleInstance]
    ) -> Iterator[tuple[int, Derivation]]:
        """Yield each bit that the facts and these instances give, with its shallowest derivation."""
        depths: dict[Part, int] = dict.fromkeys(map(StatedOutcome, self._model.facts.stated(atom)), 0)
        for instance in instances:
            depths[instance] = self.of_instance(reading, instance)
        parts = sorted(depths, key=depths.__getitem__)
        for bit in candidates.bits:
            if chosen := self._enough(reading, atom, bit, parts):
                yield bit, Derivation(max(map(depths.__getitem__, chosen)), chosen)

    def _enough(self, reading: Reading, atom: Atom, bit: int, parts: Sequence[Part]) -> tuple[Part, ...]:
        """Return the earliest of the parts that suffice for the bit, or none if they do not."""
        if bit == VALUE:
            return sufficient(parts, reading.final(atom), self._plan.predicates[atom[0]].blank) or ()
        for part in parts:
            if bit_of(part.outcome) == bit:
                return (part,)
        return ()

    def _rank_recursive(
        self, candidates_of: dict[Atom, _Candidates], reading: Reading, needs: dict[AtomInReading, list[AtomInReading]]
    ) -> None:
        """Rank atoms that read one another, by Knuth's generalisation of Dijkstra's algorithm.

        An atom is hidden from the rules until its own depth is known.
        """
        everything = reading.before(math.inf)

        def ranked_so_far(atom: Atom) -> Any:
            known = everything(atom)
            if atom not in candidates_of:
                return known
            hidden = [bit for bit in candidates_of[atom].bits if (reading, atom, bit) not in self._best]
            if VALUE in hidden:
                return reading.blank(atom)
            for bit in hidden:
                known &= ~bit
            return known

        readers: dict[Atom, list[Atom]] = defaultdict(list)
        for atom in candidates_of:
            for _, needed in needs[reading, atom]:
                readers[needed].append(atom)
        heap: list[tuple[int, int, Atom, int, Derivation]] = []
        arrival = itertools.count()
        due = dict.fromkeys(candidates_of)
        while due or heap:
            for atom in due:
                if any((reading, atom, bit) not in self._best for bit in candidates_of[atom].bits):
                    tracer = Tracer(self._model, ranked_so_far, reading.inlining, alternatives=True)
                    instances = self._applying(tracer, atom, candidates_of[atom])
                    for bit, derivation in self._cheapest(reading, atom, candidates_of[atom], instances):
                        heapq.heappush(heap, (derivation.depth, next(arrival), atom, bit, derivation))
            due = {}
            level = heap[0][0] if heap else None
            while heap and heap[0][0] == level:
                _, _, atom, bit, derivation = heapq.heappop(heap)
                if (reading, atom, bit) not in self._best:
                    self._best[reading, atom, bit] = derivation
                    due.update(dict.fromkeys(readers[atom]))

    def of_instance(self, reading: Reading | None, instance: RuleInstance) -> int:
        """Return the depth of a rule's instance. A presumption and an unconditional default have depth 0."""
        if instance.depth is None:
            rule = instance.rule
            constant = instance.value is None and (rule.mode == "otherwise" or not instance.bindings)
            if rule.mode == "presumption" or (constant and rule.unconditional):
                return 0
            assert instance.condition
            depth = self.of_node(reading, instance.condition, HOLDS)
            instance.depth = 1 + max(depth, self.of_node(reading, instance.value, VALUE) if instance.value else 0)
        return instance.depth

    def of_node(self, reading: Reading | None, node: Node, want: int) -> int:
        """Return the depth of the deepest premise of a condition's holding or failing, or of a value."""
        depth = 0
        if len(node.children) > 1 and isinstance(node.term, (AtLeast, Some)):
            depth = self._of_choice(reading, node, want)
        elif node.children:
            for child, side in grounds(node, want):
                depth = max(depth, self.of_node(reading, child, side))
        if node.atom and node.atom[0] in self._plan.rules and (premise := premise_of(node, want)):
            depth = max(depth, self._of_premise(reading, premise))
        return depth

    def _of_choice(self, reading: Reading | None, node: Node, want: int) -> int:
        """Return the depth of a junction or a `there is`, by the shallowest children that decide it."""
        costs: dict[Node, int] = {}

        def cost(child: Node, side: int) -> int:
            if child not in costs:
                costs[child] = self.of_node(reading, child, side)
            return costs[child]

        return max([cost(child, want) for child in deciding(node, want, cost)], default=0)

    def _of_premise(self, reading: Reading | None, premise: Premise) -> int:
        if premise.inline:
            return max((self.of_instance(reading, instance) for instance in premise.inline.applied), default=0)
        home = self.home(reading, premise.atom)
        if premise.bit == FALSE and home.final(premise.atom) & CLOSED:
            return 0
        derivation = self._best.get((home, premise.atom, premise.bit))
        return derivation.depth if derivation else 0


def atoms_read(nodes: Iterable[Node]) -> list[Atom]:
    """Return every atom that the traces read, looking through the values that were inlined."""
    found: dict[Atom, None] = {}
    inlined: set[Atom] = set()
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        if node.inline is None:
            if node.atom is not None:
                found[node.atom] = None
        elif node.inline.atom not in inlined:
            inlined.add(node.inline.atom)
            pending += [trial.node for trial in node.inline.trials.values() if trial.node]
    return list(found)
