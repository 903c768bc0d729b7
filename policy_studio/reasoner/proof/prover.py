"""Turning what a run knows into steps that the checker can follow.

Proofs can be 10,000 steps deep, so the methods are generators: each yields the goals that it needs and is sent
their steps, and `Prover.solve` keeps the stack.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

from policy_studio.logic import limits
from policy_studio.logic.json_codec import Json, encode_atom, encode_outcome
from policy_studio.logic.records import DAY_LIST, Atom, Selection
from policy_studio.logic.rules import DATE_PLACE
from policy_studio.logic.terms import Total
from policy_studio.logic.values import Unknown, Value
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.well_founded import OUTSET
from policy_studio.reasoner.model import Run
from policy_studio.reasoner.proof.graph import ProofGraph, Step
from policy_studio.reasoner.proof.min_depth import Depths, Stated, closing_moment, sufficient
from policy_studio.reasoner.proof.premises import Premise, Support
from policy_studio.reasoner.semantics.trace import Instance, Node, Trials, is_condition
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, HOLDS, TRUE, VALUE, bit_of

Result = TypeVar("Result")
Steps: TypeAlias = tuple[int, ...]
# A generator function with its arguments. Equal goals are worked out once.
Goal: TypeAlias = tuple[Any, ...]
Work: TypeAlias = Generator[Goal, Steps, Result]
# Premises in the loop are given their least-depth proofs, or else the proofs that they had before some moment.
LEAST = None
Moment: TypeAlias = float | None


class Prover:
    """The steps that apply one rule or state one fact. `closing.py` and `settling.py` make the others."""

    def __init__(self, run: Run, close: Callable[..., Work[Steps]], settle: Callable[..., Work[Steps]]) -> None:
        self.run = run
        self.plan = run.plan
        self.graph = ProofGraph()
        self.depths = Depths(run)
        self.done: dict[Goal, Steps] = {}
        self.close = partial(close, self)
        self.settle = partial(settle, self)
        # Every goal is kept, so those that are commonest share one bound method.
        self.least, self.final = self._least, self._final

    def solve(self, work: Work[Result]) -> Result:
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
                stack.append((goal, goal[0](*goal[1:])))

    # Goals

    def _least(self, reading: Reading, atom: Atom, bit: int) -> Work[Steps]:
        if bit != VALUE:
            if reading.is_unsupported(atom):
                return (yield self.close, reading, atom, bit, OUTSET)
            if bit == CLOSED or (reading.unfounded_sets and closing_moment(reading, atom, bit) is not None):
                return (yield from self._earliest(reading, atom, bit, math.inf))
        parts = self.depths.best(reading, atom, bit).parts
        if not parts and atom in reading.history:  # it rests on an earlier state of a value that then clashed
            return (yield from self._earliest(reading, atom, bit, math.inf))
        steps = yield from self._parts(reading, atom, parts, LEAST, None)
        for part in parts:
            if isinstance(part, Instance):  # its traces, which take most of a run's memory, have served
                part.condition = part.value = None
        return steps

    def first(self, reading: Reading, atom: Atom, bit: int, moment: int) -> Work[Steps]:
        """The proof by which the run came to know it, which cannot be circular."""
        verdict = Tracer(self.run, reading.before(moment), reading.inlining).judge(atom)
        parts: Sequence[Stated | Instance] = [*map(Stated, self.run.facts.stated(atom)), *verdict.applied]
        if bit == VALUE:
            parts = sufficient(parts, verdict.known, self.plan.predicates[atom[0]].blank) or ()
        else:
            parts = [part for part in parts if bit_of(part.outcome) == bit][:1]
        return (yield from self._parts(reading, atom, parts, moment, verdict.trials))

    def all_known(self, reading: Reading, atom: Atom) -> Work[Steps]:
        """The proofs of all that the reading holds of the atom."""
        known = reading.final(atom)
        if self.plan.predicates[atom[0]].type is not None:
            return (yield self.least, reading, atom, VALUE)
        steps: Steps = ()
        for bit in (TRUE, FALSE, CLOSED):
            if known & bit:
                steps += yield self.least, reading, atom, bit
        return steps

    def _final(self, atom: Atom, bit: int) -> Work[Steps]:
        """A proof that a higher stratum can rely on."""
        reading = self.run.reading_of(atom)
        # Half of all steps are facts that nothing rivals.
        if self.plan.is_pure_input(atom[0]) and len(stated := self.run.facts.stated(atom)) == 1:
            return (self._input(reading, atom, stated[0]),)
        if bit == VALUE and self.run.known(atom) == reading.blank(atom):
            return ()
        steps = yield self.least, reading, atom, bit
        for step in steps:
            if self.graph.steps[step - 1].tentative:
                return steps + (yield self.settle, atom)
        return steps or (yield self.settle, atom)

    def exactly(self, atom: Atom) -> Work[Steps]:
        """Steps that show all that is known of the atom, and that there is no more."""
        known = self.run.known(atom)
        if self.plan.predicates[atom[0]].type is None:
            if known:
                return (yield self.final, atom, self.bit_to_cite(known, TRUE if known & TRUE else FALSE))
        elif not isinstance(known, Unknown):
            return (yield self.final, atom, VALUE)
        return (yield self.settle, atom)

    def swept(self, first: Atom) -> Work[Steps]:
        """The closing step for a group of sweeps. It reads only lower strata, so it is never tentative."""
        sweeps, uses, statements = self.run.sweeps, list[int](), []
        group = sweeps.groups[first]
        supports = [self._negation_support(pattern) for pattern in group]
        for (pattern, grounds), support in zip(group.items(), supports, strict=True):
            uses += yield from self.cite(None, support, LEAST)
            uses += yield from self.cite_sweeps(other for other in grounds.patterns if other not in group)
            blanket = self.plan.blanket(pattern[0])
            rule = blanket.number if blanket and blanket.outcome is False else None
            statements.append(
                {"statement": encode_atom(pattern), "rule": rule, "except": list(sweeps.exceptions(pattern))}
            )
        body = {"kind": "closing", "statements": statements, **_citations(uses, supports)}
        return (
            self.graph.add(Step(body, *self.evidence_for([], supports), self.plan.strata[first[0]], (), False, ())),
        )

    def _negation_support(self, pattern: Atom) -> Support:
        """Return what the checker needs to see that the pattern holds of none but its exceptions."""
        negations, support = self.run.sweeps, Support()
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
        """A premise that the closed world meets is cited so, since that has depth 0."""
        return CLOSED if bit == FALSE and known & CLOSED else bit

    def cite(self, reading: Reading | None, support: Support, moment: Moment) -> Work[Steps]:
        uses: list[int] = []
        for premise in support.premises.values():
            uses += yield from self.premise(reading, premise, moment)
        for atom in support.exact:
            uses += yield self.exactly, atom
        if support.sweeps:
            uses += yield from self.cite_sweeps(support.sweeps)
        return tuple(uses)

    def cite_sweeps(self, patterns: Iterable[Atom]) -> Work[Steps]:
        uses: list[int] = []
        for pattern in patterns:
            uses += yield self.swept, next(iter(self.run.sweeps.groups[pattern]))
        return tuple(uses)

    def premise(self, reading: Reading | None, premise: Premise, moment: Moment) -> Work[Steps]:
        atom, bit = premise.atom, premise.bit
        if reading is None or atom[0] not in reading.stratum.loop:
            return (yield self.final, atom, bit and self.bit_to_cite(self.run.known(atom), bit))
        if verdict := premise.inline:
            parts: list[Stated | Instance] = [*map(Stated, self.run.facts.stated(atom)), *verdict.applied]
            chosen = sufficient(parts, verdict.known, self.plan.predicates[atom[0]].blank) or ()
            return (yield from self._parts(reading, atom, chosen, moment, verdict.trials))
        if premise.unknown:
            return ()
        bit = bit and self.bit_to_cite(reading.before(math.inf if moment is LEAST else moment)(atom), bit)
        if moment is LEAST or reading.is_unsupported(atom):
            return (yield self.least, reading, atom, bit)
        return (yield from self._earliest(reading, atom, bit, moment))

    def _earliest(self, reading: Reading, atom: Atom, bit: int, before: float) -> Work[Steps]:
        if not reading.stratum.loop:
            return (yield self.close, reading, atom, bit, math.inf)
        history = reading.history[atom]
        if bit == VALUE:
            return (yield self.first, reading, atom, bit, max(stamp for stamp, _ in history if stamp < before))
        moment = next(stamp for stamp, bits in history if bits & bit)
        return (
            yield (
                self.close if bit == CLOSED or moment in reading.unfounded_sets else self.first,
                reading,
                atom,
                bit,
                moment,
            )
        )

    # Steps

    def _parts(
        self, reading: Reading, atom: Atom, parts: Iterable[Stated | Instance], moment: Moment, trials: Trials | None
    ) -> Work[Steps]:
        steps = []
        for part in parts:
            if isinstance(part, Stated):
                steps.append(self._input(reading, atom, part.outcome))
            else:
                if part.step is None:  # a value computed on the spot may be read many times over
                    part.step = yield from self._application(reading, atom, part, moment, trials)
                steps.append(part.step)
        return tuple(steps)

    def _input(self, reading: Reading, atom: Atom, outcome: Value) -> int:
        body = {"kind": "input", "statement": encode_atom(atom), "outcome": encode_outcome(outcome)}
        rivalled = self.plan.has_rival(atom[0], None, outcome, self.run.facts.stated(atom))
        return self.add_step(body, reading, [atom], (), [], rivalled)

    def _application(
        self, reading: Reading, atom: Atom, instance: Instance, moment: Moment, trials: Trials | None
    ) -> Work[int]:
        """`trials` are traced at the same moment as the instance. Without them, the opponents are traced here."""
        rule = instance.rule
        supports = [own := Support()]
        own.add_instance(instance, partial(self.depths.of_node, reading) if moment is LEAST else None)
        if rule.mode == "presumption" or self.plan.above[rule.number]:
            supports.append(self._against(reading, atom, instance, trials))
        uses = yield from self.cite(reading, own, moment)
        for against in supports[1:]:
            uses += yield from self.cite(reading, against, math.inf if trials is None else moment)
        kind = "rule" if isinstance(rule.outcome, bool) else "total" if isinstance(rule.outcome, Total) else "value"
        body: Json = {
            "kind": kind,
            "rule": rule.number,
            "statement": encode_atom(atom),
            "outcome": encode_outcome(instance.outcome),
        }
        if rule.further:
            body["bindings"] = {variable.name: instance.bindings[variable.name] for variable in rule.further}
        if isinstance(rule.outcome, Total) and instance.value:
            body |= _accounting(rule.outcome, instance.value)
        rivalled = self.plan.has_rival(atom[0], rule, instance.outcome, self.run.facts.stated(atom))
        return self.add_step(body, reading, [atom], uses, supports, rivalled)

    def _against(self, reading: Reading, atom: Atom, instance: Instance, trials: Trials | None) -> Support:
        """What shows that no other rule stands in the way."""
        rule, against = instance.rule, Support()
        tracer = Tracer(self.run, reading.before(math.inf), reading.inlining)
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
        self.run.spend(limits.WORK_PER_STEP)
        body |= _citations(uses, supports)
        leans: Steps = ()
        if uses and body["kind"] != "settled":
            steps, stratum = self.graph.steps, reading.stratum
            leans = tuple([n for n in body["uses"] if steps[n - 1].tentative and steps[n - 1].stratum is stratum])
        records, selections = self.evidence_for(atoms, supports)
        tentative = rivalled or bool(leans) or (body["kind"] != "settled" and reading.stratum in self.plan.volatile)
        return self.graph.add(
            Step(body, records, selections, reading.stratum, tuple(atoms), tentative, leans, inline_rules)
        )

    def evidence_for(self, atoms: Sequence[Atom], supports: list[Support]) -> tuple[tuple[tuple[str, str], ...], Steps]:
        """The records and selections that the checker will look for."""
        facts, predicates = self.run.facts, self.plan.predicates
        named: list[tuple[str, Any]] = []
        selections: list[Selection] = []
        for key, row in atoms:
            named += zip(predicates[key].argument_kinds, row, strict=True)
        for support in supports:
            selections += support.selections.values()
            named += support.members
            for name in support.calendars:
                if calendar := self.plan.book.calendars.get(name):
                    named += [(DAY_LIST, day_list) for day_list in calendar.lists]
        for selection in selections:
            subjects = [(predicates[item.predicate].argument_kinds[0], item.arguments[0]) for item in selection.where]
            named += [(kind, name) for kind, name in subjects if name is not None]
        records: dict[tuple[str, str], None] = {}
        for kind, name in named if (given := facts.evidence.records) else ():
            if kind != DATE_PLACE and kind in given:
                if name in given[kind]:
                    records[kind, str(name)] = None
                else:  # only a question names it
                    selections.append(facts.select(kind, ()))
        return tuple(records), tuple(dict.fromkeys(map(self.graph.position_of, selections))) if selections else ()


def _citations(uses: Iterable[int], supports: list[Support]) -> Json:
    cited: Json = {}
    for support in supports:
        if support.witnesses:
            cited.setdefault("witnesses", []).extend(map(list, support.witnesses))
    cited["uses"] = list(dict.fromkeys(uses))
    return cited


def _accounting(total: Total, node: Node) -> Json:
    members = [(child.bindings[total.member.name], child.result) for child in node.children if is_condition(child)]
    listed = [(name, truth) for name, truth in members if isinstance(name, str)]
    return {
        "in": [name for name, truth in listed if truth & HOLDS],
        "out": [name for name, truth in listed if truth == FAILS],
        "undecided": [name for name, truth in listed if not truth],
    }
