"""The least-depth derivation of each statement and value, worked out for those that a proof needs."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from policy_studio.logic.graphs import groups_in_order
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import AtLeast, Some
from policy_studio.logic.values import CLASH, Unknown, Value, combined, identical
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.model import Run
from policy_studio.reasoner.proof.premises import Premise, deciding, grounds, premise_of
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Bindings, Instance, Node, Trials
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FALSE, HOLDS, TRUE, VALUE, bit_of


class Stated(NamedTuple):
    outcome: Value


class Derivation(NamedTuple):
    """Facts and rule applications that together give what is known. With neither, it is a closing."""

    depth: int
    parts: tuple[Stated | Instance, ...]


class _Study(NamedTuple):
    """The rules that apply to an atom in the finished model, and every way in which they do."""

    rules: list[tuple[Rule, Bindings]]
    trials: Trials  # of their opponents, where those may block some of the ways
    instances: list[Instance]
    bits: list[int]


Place = tuple[Reading, Atom]


def closing_moment(reading: Reading, atom: Atom, bit: int) -> int | None:
    """When the bit was set, if that was by closing a set."""
    moment = next((stamp for stamp, bits in reading.history.get(atom, ()) if bits & bit), None)
    return moment if moment in reading.unfounded_sets else None


def sufficient(parts: Sequence[Stated | Instance], target: Any, blank: Unknown) -> tuple[Stated | Instance, ...] | None:
    """The fewest of the parts, earliest first, that give the target value."""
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
    def __init__(self, run: Run) -> None:
        self._run = run
        self._plan = run.plan
        self._best: dict[tuple[Reading, Atom, int], Derivation] = {}
        self._ranked: set[Place] = set()

    def best(self, reading: Reading, atom: Atom, bit: int) -> Derivation:
        if atom[0] not in self._plan.rules:  # most are facts, which need nothing
            stated = list(map(Stated, self._run.facts.stated(atom)))
            return Derivation(0, self._enough(reading, atom, bit, stated))
        if (reading, atom) not in self._ranked:
            self.rank([(reading, atom)])
        return self._best.get((reading, atom, bit)) or Derivation(0, ())

    def home(self, reading: Reading | None, atom: Atom) -> Reading:
        """The reading in which a premise of `reading` is to be found."""
        return reading if reading and atom[0] in reading.stratum.loop else self._run.reading_of(atom)

    def rank_reads(self, node: Node) -> None:
        self.rank(self._places(None, [node]))

    def _places(self, reading: Reading | None, nodes: Iterable[Node]) -> list[Place]:
        """What the traces read that a rule could have concluded."""
        return [(self.home(reading, atom), atom) for atom in atoms_read(nodes) if atom[0] in self._plan.rules]

    def rank(self, places: Iterable[Place]) -> None:
        studies: dict[Place, _Study] = {}
        needs: dict[Place, list[Place]] = {}
        pending = list(places)
        while pending:
            if (place := pending.pop()) in studies or place in self._ranked:
                continue
            study = studies[place] = self._study(*place)
            nodes = [node for instance in study.instances for node in (instance.condition, instance.value) if node]
            needs[place] = self._places(place[0], nodes)
            pending += needs[place]
        for group in groups_in_order(needs):
            if len(group) == 1 and group[0] not in needs[group[0]]:
                self._rank_alone(*group[0], studies[group[0]])
            else:
                self._rank_loop({atom: studies[reading, atom] for reading, atom in group}, group[0][0], needs)
            self._ranked.update(group)

    def _rank_alone(self, reading: Reading, atom: Atom, study: _Study) -> None:
        for bit, derivation in self._cheapest(reading, atom, study, study.instances):
            self._best[reading, atom, bit] = derivation

    def _study(self, reading: Reading, atom: Atom) -> _Study:
        known = reading.final(atom)
        if self._plan.predicates[atom[0]].type is not None:
            bits = [VALUE]
        elif reading.is_unsupported(atom):
            bits = []
        else:
            bits = [bit for bit in (TRUE, FALSE) if known & bit and closing_moment(reading, atom, bit) is None]
        applied = frozenset(reading.applied.get(atom, ()))
        if not bits or not applied:
            return _Study([], {}, [], bits)
        everything = reading.before(math.inf)

        def merely_agrees(rule: Rule) -> bool:
            """A value's default, or a later row, would mislead as the reason where a rule above it applies."""
            fallback = VALUE in bits and known is not CLASH and (rule.mode == "otherwise" or rule.first_match)
            return fallback and not applied.isdisjoint(self._plan.above[rule.number])

        tracer = Tracer(self._run, everything, reading.inlining, alternatives=True, loop=reading.stratum.loop)
        rules = [it for it in tracer.rules_for(atom) if it[0].number in applied and not merely_agrees(it[0])]
        study = _Study(rules, {}, [], bits)
        # A rule that has only one outcome here is known to be unopposed.
        if VALUE in bits and any(self._plan.above[r.number] and (r.further or reading.stratum.loop) for r, _ in rules):
            study.trials.update(Judge(self._run, everything, reading.inlining).try_rules(atom))
        study.instances.extend(self._applying(tracer, atom, study))
        return study

    def _applying(self, tracer: Tracer, atom: Atom, study: _Study) -> Iterator[Instance]:
        for rule, bindings in study.rules:
            for instance in tracer.try_rule(rule, bindings).instances:
                if instance.truth & HOLDS and tracer.unopposed(atom, rule, instance.outcome, study.trials):
                    yield instance

    def _cheapest(
        self, reading: Reading, atom: Atom, study: _Study, instances: Iterable[Instance]
    ) -> Iterator[tuple[int, Derivation]]:
        depths: dict[Stated | Instance, int] = dict.fromkeys(map(Stated, self._run.facts.stated(atom)), 0)
        for instance in instances:
            depths[instance] = self.of_instance(reading, instance)
        parts = sorted(depths, key=depths.__getitem__)
        for bit in study.bits:
            if chosen := self._enough(reading, atom, bit, parts):
                yield bit, Derivation(max(map(depths.__getitem__, chosen)), chosen)

    def _enough(
        self, reading: Reading, atom: Atom, bit: int, parts: Sequence[Stated | Instance]
    ) -> tuple[Stated | Instance, ...]:
        if bit == VALUE:
            return sufficient(parts, reading.final(atom), self._plan.predicates[atom[0]].blank) or ()
        for part in parts:
            if bit_of(part.outcome) == bit:
                return (part,)
        return ()

    def _rank_loop(self, studies: dict[Atom, _Study], reading: Reading, needs: dict[Place, list[Place]]) -> None:
        """Knuth's generalisation of Dijkstra's algorithm: a statement is hidden until its depth is known."""
        everything = reading.before(math.inf)

        def ranked_so_far(atom: Atom) -> Any:
            known = everything(atom)
            if atom not in studies:
                return known
            hidden = [bit for bit in studies[atom].bits if (reading, atom, bit) not in self._best]
            if VALUE in hidden:
                return reading.blank(atom)
            return known & ~sum(hidden) if hidden else known

        readers: dict[Atom, list[Atom]] = defaultdict(list)
        for atom in studies:
            for _, needed in needs[reading, atom]:
                readers[needed].append(atom)
        heap: list[tuple[int, int, Atom, int, Derivation]] = []
        arrival = itertools.count()
        due = dict.fromkeys(studies)
        while due or heap:
            for atom in due:
                if any((reading, atom, bit) not in self._best for bit in studies[atom].bits):
                    tracer = Tracer(self._run, ranked_so_far, reading.inlining, alternatives=True)
                    instances = self._applying(tracer, atom, studies[atom])
                    for bit, derivation in self._cheapest(reading, atom, studies[atom], instances):
                        heapq.heappush(heap, (derivation.depth, next(arrival), atom, bit, derivation))
            due = {}
            level = heap[0][0] if heap else None
            while heap and heap[0][0] == level:
                _, _, atom, bit, derivation = heapq.heappop(heap)
                if (reading, atom, bit) not in self._best:
                    self._best[reading, atom, bit] = derivation
                    due.update(dict.fromkeys(readers[atom]))

    def of_instance(self, reading: Reading | None, instance: Instance) -> int:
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
        """The depth of the deepest premise of a condition's holding or failing, or of a value."""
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
    """Every atom that the traces read, looking through the values that were computed on the spot."""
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
