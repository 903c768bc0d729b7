"""Steps for unfounded sets, which a certificate calls `closing`: each rule for each member fails or needs another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from policy_studio.logic.graphs import components_in_order
from policy_studio.logic.json_codec import Json, encode_atom
from policy_studio.logic.records import Atom
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.well_founded import OUTSET
from policy_studio.reasoner.proof.premises import Premise, Support
from policy_studio.reasoner.proof.prover import Prover, Steps, Work
from policy_studio.reasoner.semantics.priorities import Default
from policy_studio.reasoner.semantics.trace import Judgment, RuleInstance
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import HOLDS, TRUE, VALUE, bit_of, truth_of


@dataclass(slots=True)
class _Justification:
    """Why one member's default stands."""

    own: Support = field(default_factory=Support)  # This is for its own conditions, where nothing is assumed.
    against: Support = field(default_factory=Support)
    instance: RuleInstance | None = None
    premises: list[Premise] = field(default_factory=list)
    peers: list[Default] = field(default_factory=list)  # It needs these other members.
    through: dict[Atom, Judgment] = field(default_factory=dict)  # These values are computed under the assumption.


class _UnfoundedSet(Mapping[Atom, int]):
    """The statements that got their defaults at one moment, with the bits that they are assumed to have.

    Those of the outset are too many to list, so they can only be looked up.
    """

    def __init__(self, reading: Reading, moment: float) -> None:
        self._reading = reading
        self._at_outset = moment == OUTSET
        self._listed = reading.unfounded_sets.get(moment, {})

    def defaults(self, atom: Atom) -> list[Default]:
        reading = self._reading
        if atom[0] not in reading.stratum.recursive or reading.is_masked(atom):
            return []
        if self._at_outset:
            default = reading.unsupported_default(atom) if reading.is_unsupported(atom) else None
            return [default] if default else []
        return list(self._listed.get(atom, ()))

    def __getitem__(self, atom: Atom) -> int:
        bits = 0
        for default in self.defaults(atom):
            bits |= bit_of(default.outcome)
        return bits

    def __bool__(self) -> bool:
        return bool(self._reading.stratum.recursive)

    def __iter__(self) -> Iterator[Atom]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


def prove_unfounded(prover: Prover, reading: Reading, atom: Atom, bit: int, moment: float) -> Work[Steps]:
    """Split that moment's unfounded set into the smallest sets that stand alone, and return the atom's step."""
    members = _UnfoundedSet(reading, moment)
    start = _default_for(reading, atom, bit, moment)

    def goal(default: Default) -> tuple[Any, ...]:
        return prover.unfounded, reading, default.atom, default.bit, moment

    reasons: dict[Default, _Justification] = {}
    pending = [start]
    while pending:
        if (default := pending.pop()) not in reasons and goal(default) not in prover.done:
            reasons[default] = _justification(prover, reading, default, members, moment)
            pending += reasons[default].peers
    for group in components_in_order({default: reason.peers for default, reason in reasons.items()}):
        inside = set(group)
        uses: list[int] = []
        for default in group:
            uses += yield from prover.cite(reading, reasons[default].own, moment)
            for premise in reasons[default].premises:
                uses += yield from prover.premise(reading, premise, moment)
            uses += yield from prover.cite_negations(reasons[default].against.negations)
            for exact in reasons[default].against.exact:
                uses += yield prover.exactly, exact
            uses += tuple(prover.done[goal(peer)][0] for peer in reasons[default].peers if peer not in inside)
        step = _add_step(prover, reading, {default: reasons[default] for default in group}, tuple(uses))
        prover.done.update((goal(default), (step,)) for default in group)
    return prover.done[goal(start)]


def _default_for(reading: Reading, atom: Atom, bit: int, moment: float) -> Default:
    """Return the default that gave the atom this bit at that moment."""
    for default in reading.unfounded_sets.get(moment, {}).get(atom, []):
        if default.bit == bit:
            return default
    if moment == OUTSET and (unsupported := reading.unsupported_default(atom)):
        return unsupported
    return Default(atom, None)


def _justification(
    prover: Prover, reading: Reading, default: Default, members: _UnfoundedSet, moment: float
) -> _Justification:
    """Trace the default's own conditions, and its opponents under the assumption."""
    reason = _Justification()
    known = reading.before(moment)
    atom, rule = default
    if rule is not None:
        tracer = Tracer(prover.model, known, reading.inlining)
        bindings = dict(tracer.rules_for(atom))[rule]
        reason.instance = next(found for found in tracer.try_rule(rule, bindings).instances if found.truth & HOLDS)
        reason.own.add_instance(reason.instance)
    tracer = Tracer(prover.model, known, reading.inlining)
    tracer.assumed = members
    reason.against.add_opponents(tracer.try_opponents(atom, rule, default.outcome))
    seen = 0
    while seen < len(reason.against.premises):  # An inlined value adds premises of its own.
        fresh = list(reason.against.premises.values())[seen:]
        seen += len(fresh)
        for premise in fresh:
            if premise.inline:
                reason.through[premise.atom] = premise.inline
                _add_judgment(tracer, reason.against, premise.inline)
            elif premise.bit == VALUE or truth_of(known(premise.atom)) & premise.bit:
                reason.premises.append(premise)
            else:
                wanted = premise.bit == TRUE
                reason.peers.append(
                    next(member for member in members.defaults(premise.atom) if member.outcome == wanted)
                )
    return reason


def _add_judgment(tracer: Tracer, support: Support, judgment: Judgment) -> None:
    """Add all that the checker needs to compute an inlined value again."""
    for instance in judgment.applied:
        support.add_instance(instance)
        trials = judgment.trials
        existentials = instance.rule.existentials
        support.witnesses.update(((variable.kind, instance.bindings[variable.name]), None) for variable in existentials)
        opponents = tracer.opponents(judgment.atom, instance.rule, instance.outcome)
        support.add_opponents({other.number: trials[other.number] for other in opponents if other.number in trials})
        if instance.rule.mode == "presumption":
            for trial in trials.values():
                if trial.node and tracer.precedes(trial.rule, instance.rule):
                    support.add_exactly(trial.node)


def _add_step(prover: Prover, reading: Reading, reasons: dict[Default, _Justification], uses: Steps) -> int:
    statements = []
    for (atom, rule), reason in reasons.items():
        entry: Json = {"statement": encode_atom(atom), "rule": rule.number if rule else None}
        if rule and rule.existentials and reason.instance:
            entry["bindings"] = {
                variable.name: reason.instance.bindings[variable.name] for variable in rule.existentials
            }
        statements.append(entry)
    body: Json = {"kind": "closing", "statements": statements}
    if any(peer in reasons for reason in reasons.values() for peer in reason.peers):
        body["circular"] = True
    through = list(dict.fromkeys(atom for reason in reasons.values() for atom in reason.through))
    if through:
        body["through"] = [encode_atom(atom) for atom in through]
    rivalled = any(prover.plan.can_conflict(atom[0], prover.model.facts.stated(atom)) for atom in through)
    rivalled |= any(rule and prover.plan.has_rival(atom[0], rule, rule.outcome, ()) for atom, rule in reasons)
    # A conflict can spread through a value into a circle, which no reading could then close.
    has_values = any(prover.plan.predicates[key].type for key in reading.stratum.recursive)
    rivalled |= prover.plan.book.format != "1" and "circular" in body and has_values
    supports = [support for reason in reasons.values() for support in (reason.own, reason.against)]
    judgments = (judgment for reason in reasons.values() for judgment in reason.through.values())
    inline_rules = frozenset(instance.rule.number for judgment in judgments for instance in judgment.applied)
    atoms = [*(default.atom for default in reasons), *through]
    return prover.add_step(body, reading, atoms, uses, supports, rivalled, inline_rules)
