"""Closing steps: none of these statements can be supported, since each rule for each fails or needs another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from policy_studio.logic.graphs import groups_in_order
from policy_studio.logic.json_codec import Json, encode_atom
from policy_studio.logic.records import Atom
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.well_founded import OUTSET
from policy_studio.reasoner.proof.premises import Premise, Support
from policy_studio.reasoner.proof.prover import Prover, Steps, Work
from policy_studio.reasoner.semantics.priorities import Default
from policy_studio.reasoner.semantics.trace import Instance, Verdict
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import HOLDS, TRUE, VALUE, bit_of, truth_of


@dataclass(slots=True)
class _Case:
    """Why one member's default stands."""

    own: Support = field(default_factory=Support)  # for the default's own conditions, where nothing is assumed
    against: Support = field(default_factory=Support)
    instance: Instance | None = None
    premises: list[Premise] = field(default_factory=list)
    fellows: list[Default] = field(default_factory=list)  # the members that it needs
    through: dict[Atom, Verdict] = field(default_factory=dict)  # values computed under the assumption


class _Members(Mapping[Atom, int]):
    """The statements that were closed at one moment. Those of the outset are too many to list."""

    def __init__(self, reading: Reading, moment: float) -> None:
        self._reading = reading
        self._at_outset = moment == OUTSET
        self._listed = reading.unfounded_sets.get(moment, {})

    def defaults(self, atom: Atom) -> list[Default]:
        reading = self._reading
        if atom[0] not in reading.stratum.loop or reading.is_masked(atom):
            return []
        if self._at_outset:
            return [default] if reading.is_unsupported(atom) and (default := reading.unsupported_default(atom)) else []
        return list(self._listed.get(atom, ()))

    def __getitem__(self, atom: Atom) -> int:
        return sum({bit_of(default.outcome) for default in self.defaults(atom)})

    def __bool__(self) -> bool:
        return bool(self._reading.stratum.loop)

    def __iter__(self) -> Iterator[Atom]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


def close(prover: Prover, reading: Reading, atom: Atom, bit: int, moment: float) -> Work[Steps]:
    """Split what was closed at that moment into the smallest sets that stand alone, and give the atom's."""
    members = _Members(reading, moment)
    closed_here = reading.unfounded_sets.get(moment, {}).get(atom, [])
    start = next((default for default in closed_here if default.bit == bit), None)
    start = start or (reading.unsupported_default(atom) if moment == OUTSET else None) or Default(atom, None)

    def goal(default: Default) -> tuple[Any, ...]:
        return prover.close, reading, default.atom, default.bit, moment

    cases: dict[Default, _Case] = {}
    pending = [start]
    while pending:
        if (default := pending.pop()) not in cases and goal(default) not in prover.done:
            cases[default] = _case(prover, reading, default, members, moment)
            pending += cases[default].fellows
    for group in groups_in_order({default: case.fellows for default, case in cases.items()}):
        inside = set(group)
        uses: list[int] = []
        for default in group:
            uses += yield from prover.cite(reading, cases[default].own, moment)
            for premise in cases[default].premises:
                uses += yield from prover.premise(reading, premise, moment)
            uses += yield from prover.cite_sweeps(cases[default].against.sweeps)
            for exact in cases[default].against.exact:
                uses += yield prover.exactly, exact
            uses += tuple(prover.done[goal(fellow)][0] for fellow in cases[default].fellows if fellow not in inside)
        step = _add_step(prover, reading, {default: cases[default] for default in group}, tuple(uses))
        prover.done.update((goal(default), (step,)) for default in group)
    return prover.done[goal(start)]


def _case(prover: Prover, reading: Reading, default: Default, members: _Members, moment: float) -> _Case:
    case, known = _Case(), reading.before(moment)
    atom, rule = default
    if rule is not None:
        tracer = Tracer(prover.run, known, reading.inlining)
        bindings = dict(tracer.rules_for(atom))[rule]
        case.instance = next(found for found in tracer.try_rule(rule, bindings).instances if found.truth & HOLDS)
        case.own.add_instance(case.instance)
    tracer = Tracer(prover.run, known, reading.inlining)
    tracer.assumed = members
    case.against.add_opponents(tracer.try_opponents(atom, rule, default.outcome))
    seen = 0
    while seen < len(case.against.premises):  # a value computed on the spot adds premises of its own
        fresh, seen = list(case.against.premises.values())[seen:], len(case.against.premises)
        for premise in fresh:
            if premise.inline:
                case.through[premise.atom] = premise.inline
                _add_verdict(tracer, case.against, premise.inline)
            elif premise.bit == VALUE or truth_of(known(premise.atom)) & premise.bit:
                case.premises.append(premise)
            else:
                wanted = premise.bit == TRUE
                case.fellows.append(next(d for d in members.defaults(premise.atom) if d.outcome == wanted))
    return case


def _add_verdict(tracer: Tracer, support: Support, verdict: Verdict) -> None:
    """All that the checker needs to compute the value again."""
    for instance in verdict.applied:
        support.add_instance(instance)
        trials = verdict.trials
        further = instance.rule.further
        support.witnesses.update(((variable.kind, instance.bindings[variable.name]), None) for variable in further)
        opponents = tracer.opponents(verdict.atom, instance.rule, instance.outcome)
        support.add_opponents({other.number: trials[other.number] for other in opponents if other.number in trials})
        if instance.rule.mode == "presumption":
            for trial in trials.values():
                if trial.node and tracer.precedes(trial.rule, instance.rule):
                    support.add_exactly(trial.node)


def _add_step(prover: Prover, reading: Reading, cases: dict[Default, _Case], uses: Steps) -> int:
    statements = []
    for (atom, rule), case in cases.items():
        entry: Json = {"statement": encode_atom(atom), "rule": rule and rule.number}
        if rule and rule.further and case.instance:
            entry["bindings"] = {variable.name: case.instance.bindings[variable.name] for variable in rule.further}
        statements.append(entry)
    body: Json = {"kind": "closing", "statements": statements}
    if any(fellow in cases for case in cases.values() for fellow in case.fellows):
        body["circular"] = True
    through = list(dict.fromkeys(atom for case in cases.values() for atom in case.through))
    if through:
        body["through"] = [encode_atom(atom) for atom in through]
    rivalled = any(prover.plan.can_conflict(atom[0], prover.run.facts.stated(atom)) for atom in through)
    rivalled |= any(rule and prover.plan.has_rival(atom[0], rule, rule.outcome, ()) for atom, rule in cases)
    # A conflict can spread through a value into a circle, which no reading could then close.
    has_values = any(prover.plan.predicates[key].type for key in reading.stratum.loop)
    rivalled |= prover.plan.book.format != "1" and "circular" in body and has_values
    supports = [support for case in cases.values() for support in (case.own, case.against)]
    verdicts = (verdict for case in cases.values() for verdict in case.through.values())
    inline_rules = frozenset(instance.rule.number for verdict in verdicts for instance in verdict.applied)
    atoms = [*(default.atom for default in cases), *through]
    return prover.add_step(body, reading, atoms, uses, supports, rivalled, inline_rules)
