"""Turning what a model knows into steps that the checker can follow.

Proofs can be 10,000 steps deep, so the methods are generators: each yields the goals that it needs and is sent
their steps, and `Prover.solve` keeps the stack.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeAlias, TypeVar

from policy_studio.logic import limits
from policy_studio.logic.errors import NeedsErased
from policy_studio.logic.json_codec import Json, encode_atom, encode_outcome
from policy_studio.logic.records import DAY_LIST, AnySelection, Atom, KeyedSelection
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import DATE_KIND, Aggregate
from policy_studio.logic.values import Unknown, Value
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.well_founded import OUTSET
from policy_studio.reasoner.model import Model
from policy_studio.reasoner.proof.graph import ProofGraph, Step
from policy_studio.reasoner.proof.min_depth import Depths, Part, StatedOutcome, sufficient, unfounded_moment
from policy_studio.reasoner.proof.premises import Premise, Support
from policy_studio.reasoner.semantics.trace import Node, RuleInstance, Trials, is_condition
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, HOLDS, TRUE, VALUE, bit_of

Result = TypeVar("Result")
Steps: TypeAlias = tuple[int, ...]
# A goal is a generator function with its arguments. Equal goals are worked out once.
Goal: TypeAlias = tuple[Any, ...]
Work: TypeAlias = Generator[Goal, Steps, Result]
# A recursive premise gets its least-depth proof, or else the proof that it had before some moment.
LEAST = None
Moment: TypeAlias = float | None


class Prover:
    """Makes the steps that state a fact, apply a rule or negate universally, and cites the others."""

    def __init__(
        self, model: Model, unfounded: Callable[..., Work[Steps]], completion: Callable[..., Work[Steps]]
    ) -> None:
        """`unfounded` and `completion` are the goals of `unfounded_steps.py` and `completion_steps.py`."""
        self.model = model
        self.plan = model.plan
        self.graph = ProofGraph()
        self.depths = Depths(model)
        self.done: dict[Goal, Steps] = {}
        self.unfounded = partial(unfounded, self)
        self.completion = partial(completion, self)
        # Every goal is kept, so those that are commonest share one bound method.
        self.least, self.final = self._least, self._final

    def solve(self, work: Work[Result]) -> Result:
        """Run the work to its end, solving each goal that it yields, and return its result."""
        stack: list[tuple[Goal, Work[Any]]] = [((), work)]
        reply: Any = None
        while True:
            try:
                goal = stack[-1][1].send(reply)
            except StopIteration as finished:
                goal, _ = stack.pop()
                if not stack:
                    result: Result = finished.value
                    return result
                reply = self.done[goal] = finished.value
                continue
            if (reply := self.done.get(goal)) is None:
                function, *arguments = goal
                stack.append((goal, function(*arguments)))

    # Goals

    def _least(self, reading: Reading, atom: Atom, bit: int) -> Work[Steps]:
        """Prove one side of a statement, or a value, with the least depth."""
        if bit != VALUE:
            if reading.is_unsupported(atom):
                return (yield self.unfounded, reading, atom, bit, OUTSET)
            if bit == CLOSED or (reading.unfounded_sets and unfounded_moment(reading, atom, bit) is not None):
                return (yield from self._earliest(reading, atom, bit, math.inf))
        parts = self.depths.best(reading, atom, bit).parts
        if not parts and atom in reading.history:  # It rests on an earlier state of a value that then clashed.
            return (yield from self._earliest(reading, atom, bit, math.inf))
        steps = yield from self._parts(reading, atom, parts, LEAST, None)
        for part in parts:
            if isinstance(part, RuleInstance):  # Its traces, which take most of the memory, have served.
                part.condition = part.value = None
        return steps

    def first(self, reading: Reading, atom: Atom, bit: int, moment: int) -> Work[Steps]:
        """Prove it in the way that the fixpoint first came to know it, which cannot be circular."""
        judgment = Tracer(self.model, reading.before(moment), reading.inlining).judge(atom)
        parts: Sequence[Part] = [*map(StatedOutcome, self.model.facts.stated(atom)), *judgment.applied]
        if bit == VALUE:
            parts = sufficient(parts, judgment.known, self.plan.predicates[atom[0]].blank) or ()
        else:
            parts = [part for part in parts if bit_of(part.outcome) == bit][:1]
        return (yield from self._parts(reading, atom, parts, moment, judgment.trials))

    def all_known(self, reading: Reading, atom: Atom) -> Work[Steps]:
        """Prove all that the reading holds of the atom."""
        known = reading.final(atom)
        if self.plan.predicates[atom[0]].type is not None:
            return (yield self.least, reading, atom, VALUE)
        steps: Steps = ()
        for bit in (TRUE, FALSE, CLOSED):
            if known & bit:
                steps += yield self.least, reading, atom, bit
        return steps

    def _final(self, atom: Atom, bit: int) -> Work[Steps]:
        """Prove it so that a higher stratum can rely on it, adding a completion step if the proof is tentative."""
        reading = self.model.reading_of(atom)
        # Half of all steps are facts that nothing rivals.
        if self.plan.is_pure_input(atom[0]) and len(stated := self.model.facts.stated(atom)) == 1:
            return (self._input(reading, atom, stated[0]),)
        if bit == VALUE and self.model.known(atom) == reading.blank(atom):
            return ()
        steps = yield self.least, reading, atom, bit
        for step in steps:
            if self.graph.steps[step - 1].tentative:
                return steps + (yield self.completion, atom)
        return steps or (yield self.completion, atom)

    def exactly(self, atom: Atom) -> Work[Steps]:
        """Prove all that is known of the atom, and that there is no more."""
        known = self.model.known(atom)
        if self.plan.predicates[atom[0]].type is None:
            if known:
                return (yield self.final, atom, self.bit_to_cite(known, TRUE if known & TRUE else FALSE))
        elif not isinstance(known, Unknown):
            return (yield self.final, atom, VALUE)
        return (yield self.completion, atom)

    def negation(self, first: Atom) -> Work[Steps]:
        """Prove a group of universal negations, which is named by its first pattern, in one closing step.

        The step reads only lower strata, so it is never tentative.
        """
        negations = self.model.negations
        uses: list[int] = []
        statements = []
        group = negations.groups[first]
        supports = [self._negation_support(pattern) for pattern in group]
        for (pattern, confinement), support in zip(group.items(), supports, strict=True):
            uses += yield from self.cite(None, support, LEAST)
            uses += yield from self.cite_negations(other for other in confinement.patterns if other not in group)
            catch_all = self.plan.catch_all(pattern[0])
            rule = catch_all.number if catch_all and catch_all.outcome is False else None
            statements.append(
                {"statement": encode_atom(pattern), "rule": rule, "except": list(negations.exceptions(pattern))}
            )
        body = {"kind": "closing", "statements": statements, **_citations(uses, supports)}
        records, selections = self.evidence_for([], supports)
        step = Step(body, records, selections, self.plan.strata[first[0]], (), tentative=False, tentative_uses=())
        return (self.graph.add(step),)

    def _negation_support(self, pattern: Atom) -> Support:
        """Return what the checker needs to see that the pattern holds of none but its exceptions."""
        negations, support = self.model.negations, Support()
        for node, side in negations.groups[pattern][pattern].nodes:
            support.add(node, side)
        stated = negations.stated(pattern)
        support.selections[id(stated)] = stated
        key, arguments = pattern
        for kind, name in zip(self.plan.predicates[key].argument_kinds, arguments, strict=True):
            if isinstance(name, str):
                support.members[kind, name] = None
        return support

    # Citing

    @staticmethod
    def bit_to_cite(known: int, bit: int) -> int:
        """Return CLOSED in place of FALSE where the closed world meets the premise, since that has depth 0."""
        return CLOSED if bit == FALSE and known & CLOSED else bit

    def cite(self, reading: Reading | None, support: Support, moment: Moment) -> Work[Steps]:
        """Prove all that the support needs. `reading` is that of the citing step, or None for a conclusion."""
        uses: list[int] = []
        for premise in support.premises.values():
            uses += yield from self.premise(reading, premise, moment)
        for atom in support.exact:
            uses += yield self.exactly, atom
        if support.negations:
            uses += yield from self.cite_negations(support.negations)
        return tuple(uses)

    def cite_negations(self, patterns: Iterable[Atom]) -> Work[Steps]:
        uses: list[int] = []
        for pattern in patterns:
            first = next(iter(self.model.negations.groups[pattern]))
            uses += yield self.negation, first
        return tuple(uses)

    def premise(self, reading: Reading | None, premise: Premise, moment: Moment) -> Work[Steps]:
        """Prove one premise of a step in this reading."""
        atom, bit = premise.atom, premise.bit
        if reading is None or atom[0] not in reading.stratum.recursive:
            if bit != VALUE:
                bit = self.bit_to_cite(self.model.known(atom), bit)
            return (yield self.final, atom, bit)
        if judgment := premise.inline:
            parts: list[Part] = [*map(StatedOutcome, self.model.facts.stated(atom)), *judgment.applied]
            chosen = sufficient(parts, judgment.known, self.plan.predicates[atom[0]].blank) or ()
            return (yield from self._parts(reading, atom, chosen, moment, judgment.trials))
        if premise.unknown:
            return ()
        if bit != VALUE:
            known = reading.before(math.inf if moment is LEAST else moment)
            bit = self.bit_to_cite(known(atom), bit)
        if moment is LEAST or reading.is_unsupported(atom):
            return (yield self.least, reading, atom, bit)
        return (yield from self._earliest(reading, atom, bit, moment))

    def _earliest(self, reading: Reading, atom: Atom, bit: int, before: float) -> Work[Steps]:
        """Prove it by the move that set the bit, or for a value, by the last move before that moment."""
        if not reading.stratum.recursive:
            return (yield self.unfounded, reading, atom, bit, math.inf)
        history = reading.history[atom]
        if bit == VALUE:
            return (yield self.first, reading, atom, bit, max(when for when, _ in history if when < before))
        moment = next(when for when, bits in history if bits & bit)
        if bit == CLOSED or moment in reading.unfounded_sets:
            return (yield self.unfounded, reading, atom, bit, moment)
        return (yield self.first, reading, atom, bit, moment)

    # Steps

    def _parts(
        self, reading: Reading, atom: Atom, parts: Iterable[Part], moment: Moment, trials: Trials | None
    ) -> Work[Steps]:
        """Return a step for each of the facts and rule instances."""
        steps = []
        for part in parts:
            if isinstance(part, StatedOutcome):
                steps.append(self._input(reading, atom, part.outcome))
            else:
                if part.step is None:  # An inlined value may be read many times over.
                    part.step = yield from self._application(reading, atom, part, moment, trials)
                steps.append(part.step)
        return tuple(steps)

    def _input(self, reading: Reading, atom: Atom, outcome: Value) -> int:
        body = {"kind": "input", "statement": encode_atom(atom), "outcome": encode_outcome(outcome)}
        rivalled = self.plan.has_rival(atom[0], None, outcome, self.model.facts.stated(atom))
        return self.add_step(body, reading, [atom], (), [], rivalled)

    def _application(
        self, reading: Reading, atom: Atom, instance: RuleInstance, moment: Moment, trials: Trials | None
    ) -> Work[int]:
        """Return the step that applies a rule's instance.

        `trials` were traced at the same moment as the instance. Without them, the opponents are traced here.
        """
        rule = instance.rule
        own = Support()
        supports = [own]
        own.add_instance(instance, partial(self.depths.of_node, reading) if moment is LEAST else None)
        if rule.mode == "presumption" or self.plan.superiors[rule.number]:
            supports.append(self._against(reading, atom, instance, trials))
        uses = yield from self.cite(reading, own, moment)
        for against in supports[1:]:
            uses += yield from self.cite(reading, against, math.inf if trials is None else moment)
        body: Json = {
            "kind": _kind_of_step(rule),
            "rule": rule.number,
            "statement": encode_atom(atom),
            "outcome": encode_outcome(instance.outcome),
        }
        if rule.existentials:
            body["bindings"] = {variable.name: instance.bindings[variable.name] for variable in rule.existentials}
        if isinstance(rule.outcome, Aggregate) and instance.value:
            body |= _accounting(rule.outcome, instance.value)
        rivalled = self.plan.has_rival(atom[0], rule, instance.outcome, self.model.facts.stated(atom))
        return self.add_step(body, reading, [atom], uses, supports, rivalled)

    def _against(self, reading: Reading, atom: Atom, instance: RuleInstance, trials: Trials | None) -> Support:
        """Return what shows that no other rule stands in the way."""
        rule, against = instance.rule, Support()
        tracer = Tracer(self.model, reading.before(math.inf), reading.inlining)
        if trials is None:
            against.add_opponents(tracer.try_opponents(atom, rule, instance.outcome))
        else:
            opponents = tracer.opponents(atom, rule, instance.outcome)
            against.add_opponents({other.number: trials[other.number] for other in opponents if other.number in trials})
        if rule.mode == "presumption":
            for other, bindings in tracer.rules_for(atom):
                if tracer.precedes(other, rule) and (node := tracer.try_rule(other, bindings).node):
                    against.add_exactly(node)
        return against

    def add_step(
        self,
        body: Json,
        reading: Reading,
        atoms: Sequence[Atom],
        uses: Steps,
        supports: list[Support],
        rivalled: bool,
        inline_rules: frozenset[int] = frozenset(),
    ) -> int:
        """Finish the body with its citations, add the step to the graph, and return its number."""
        self.model.spend(limits.WORK_PER_STEP)
        body |= _citations(uses, supports)
        is_completion = body["kind"] == "settled"
        tentative_uses: Steps = ()
        if uses and not is_completion:
            cited = ((number, self.graph.steps[number - 1]) for number in body["uses"])
            tentative_uses = tuple([number for number, it in cited if it.tentative and it.stratum is reading.stratum])
        records, selections = self.evidence_for(atoms, supports)
        is_volatile = not is_completion and reading.stratum in self.plan.volatile
        tentative = rivalled or bool(tentative_uses) or is_volatile
        return self.graph.add(
            Step(body, records, selections, reading.stratum, tuple(atoms), tentative, tentative_uses, inline_rules)
        )

    def evidence_for(self, atoms: Sequence[Atom], supports: list[Support]) -> tuple[tuple[tuple[str, str], ...], Steps]:
        """Return the records, and the positions of the selections, that the checker will look for."""
        facts, predicates = self.model.facts, self.plan.predicates
        named: list[tuple[str, Any]] = []
        selections: list[AnySelection] = []
        for key, arguments in chain(atoms, *(support.cells for support in supports)):
            named += zip(predicates[key].argument_kinds, arguments, strict=True)
        for support in supports:
            selections += support.selections.values()
            named += support.members
            for name in support.calendars:
                if calendar := self.plan.book.calendars.get(name):
                    named += [(DAY_LIST, day_list) for day_list in calendar.lists]
        for selection in selections:
            if isinstance(selection, KeyedSelection):
                if selection.is_lost:
                    raise NeedsErased
                continue
            subjects = [(predicates[item.predicate].argument_kinds[0], item.arguments[0]) for item in selection.where]
            named += [(kind, name) for kind, name in subjects if name is not None]
        given = facts.evidence.records
        records: dict[tuple[str, str], None] = {}
        for kind, name in named:
            if kind in given and kind != DATE_KIND:
                if name in given[kind]:
                    records[kind, str(name)] = None
                elif kind != DAY_LIST:  # A list can be absent only if it was erased, and the checker may do without it.
                    # Only a question names it, and a selection of the whole kind shows that it does not exist.
                    selections.append(facts.select(kind, ()))
        positions = tuple(dict.fromkeys(map(self.graph.position_of, selections))) if selections else ()
        return tuple(records), positions


def _kind_of_step(rule: Rule) -> str:
    if isinstance(rule.outcome, bool):
        return "rule"
    return "total" if isinstance(rule.outcome, Aggregate) else "value"


def _citations(uses: Iterable[int], supports: list[Support]) -> Json:
    """Return a step's `witnesses` and `uses`."""
    cited: Json = {}
    for support in supports:
        if support.witnesses:
            cited.setdefault("witnesses", []).extend(map(list, support.witnesses))
    cited["uses"] = list(dict.fromkeys(uses))
    return cited


def _accounting(aggregate: Aggregate, node: Node) -> Json:
    """Return the members of an aggregate that are in, out and undecided."""
    members = [(child.bindings[aggregate.member.name], child.result) for child in node.children if is_condition(child)]
    listed = [(name, truth) for name, truth in members if isinstance(name, str)]
    return {
        "in": [name for name, truth in listed if truth & HOLDS],
        "out": [name for name, truth in listed if truth == FAILS],
        "undecided": [name for name, truth in listed if not truth],
    }
