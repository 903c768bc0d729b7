"""Settling steps: nothing more follows about these statements and values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from policy_studio.logic.graphs import groups_in_order
from policy_studio.logic.json_codec import Json, encode_atom, encode_outcome
from policy_studio.logic.records import Atom
from policy_studio.logic.values import CLASH, UNKNOWN, Unknown
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.fixpoint.unfounded import greatest_unfounded_set
from policy_studio.reasoner.proof.premises import Support
from policy_studio.reasoner.proof.prover import Prover, Steps, Work
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, TRUE, bit_of


@dataclass(slots=True)
class _Case:
    """What it takes to show that nothing more follows about one atom."""

    support: Support = field(default_factory=Support)
    steps: list[Steps] = field(default_factory=list)  # for each reading, the proofs of what it holds
    uses: list[int] = field(default_factory=list)
    fellows: dict[Atom, None] = field(default_factory=dict)  # atoms of the same loop that need settling too


def settle(prover: Prover, atom: Atom) -> Work[Steps]:
    stratum = prover.run.reading_of(atom).stratum
    readings: list[Reading] = []
    # Tracing may meet an atom that no answer needed, and a conflict in that one has the loop read again.
    while len(readings) < len(latest := prover.run.stable_readings(stratum)):
        readings, pending = list(latest), [atom]
        cases: dict[Atom, _Case] = {}
        # Where a loop has a conflict, every reading must cover the same atoms, so they are settled all at once.
        whole = len(readings) > 1
        while pending:
            if (current := pending.pop()) not in cases and (whole or (prover.settle, current) not in prover.done):
                cases[current] = yield from _case(prover, readings, current, whole)
                pending += cases[current].fellows
    groups = [list(cases)] if whole else groups_in_order({key: case.fellows for key, case in cases.items()})
    for group in groups:
        inside = set(group)
        fellows = [fellow for member in group for fellow in cases[member].fellows if fellow not in inside]
        uses = tuple(prover.done[prover.settle, fellow][0] for fellow in fellows)
        step = _add_step(prover, readings, {member: cases[member] for member in group}, uses)
        for member in group:
            prover.done.setdefault((prover.settle, member), (step,))
    return prover.done[prover.settle, atom]


def _case(prover: Prover, readings: Sequence[Reading], atom: Atom, whole: bool) -> Work[_Case]:
    case, loop = _Case(), readings[0].stratum.loop
    for reading in readings:
        own = yield prover.all_known, reading, atom
        case.steps.append((yield from _with_leans(prover, reading, own, case)))
        if not reading.in_conflict(atom) or reading.inlines(atom):  # the checker computes such a value again
            _trace_rules(prover, reading, atom, case.support, whole)
    case.uses += yield from prover.cite_sweeps(case.support.sweeps)
    for read in case.support.exact:
        if read[0] not in loop:
            case.uses += yield prover.exactly, read
            continue
        known = readings[0].final(read)
        # A value is computed again under each assumption, so it belongs with the statements that read it.
        if not whole and prover.plan.predicates[read[0]].type is None and known:
            steps = yield prover.all_known, readings[0], read
            if firm := tuple(step for step in steps if not prover.graph[step].tentative):
                case.uses += firm[-1:]
                continue
        case.fellows[read] = None
    return case


def _with_leans(prover: Prover, reading: Reading, own: Steps, case: _Case) -> Work[Steps]:
    """The proofs, with the tentative steps under them that no other atom's settling will vouch for."""
    listed = dict.fromkeys(own)
    pending = list(own)
    while pending:
        step = prover.graph[pending.pop()]
        if step.tentative:
            case.fellows.update(dict.fromkeys(step.atoms))
        for lean in step.leans:
            atoms = prover.graph[lean].atoms
            case.fellows.update(dict.fromkeys(atoms))
            if lean not in listed and lean not in (yield prover.all_known, reading, atoms[0]):
                listed[lean] = None
                pending.append(lean)
    return tuple(listed)


def _trace_rules(prover: Prover, reading: Reading, atom: Atom, support: Support, whole: bool) -> None:
    tracer = Tracer(prover.run, reading.at_fixpoint, loop=reading.stratum.loop)
    rules = list(tracer.rules_for(atom))
    known = reading.final(atom) if prover.plan.predicates[atom[0]].type is None else 0
    if known & (CLOSED | TRUE) == CLOSED and not whole:
        return
    if known and not prover.plan.closed_world_covers(atom[0]) and all(rule.mode == "plain" for rule, _ in rules):
        # Only the other side's rules, and their exceptions, could add anything.
        opposing = [rule for rule, _ in rules if not known & bit_of(rule.outcome)]
        relevant = {rule.number for rule in opposing}.union(*(prover.plan.above[rule.number] for rule in opposing))
        rules = [(rule, bindings) for rule, bindings in rules if rule.number in relevant]
    for rule, bindings in rules:
        if node := tracer.try_rule(rule, bindings).node:
            support.add_exactly(node)


def _add_step(prover: Prover, readings: Sequence[Reading], cases: dict[Atom, _Case], uses: Steps) -> int:
    positions = {atom: position for position, atom in enumerate(cases)}
    described = []
    for index, reading in enumerate(readings):
        steps = list(dict.fromkeys(step for case in cases.values() for step in case.steps[index]))
        order = [
            [positions[atom], rule] for atom, rule in _support_order(prover, reading, list(cases), len(readings) > 1)
        ]
        described.append({"steps": steps, "order": order} | ({"restart": True} if reading.is_restart else {}))
        uses = (*steps, *uses)
    uses += tuple(step for case in cases.values() for step in case.uses)
    statements = [_entry(prover, atom) for atom in cases]
    body: Json = {"kind": "settled", "statements": statements, "readings": described}
    return prover.add_step(body, readings[-1], list(cases), uses, [case.support for case in cases.values()], False)


def _support_order(
    prover: Prover, reading: Reading, atoms: Sequence[Atom], whole: bool
) -> list[tuple[Atom, int | None]]:
    """A non-circular order in which each default that did not apply is seen to be opposed."""
    if not reading.has_defaults:
        return []
    known = reading.before(math.inf)
    judge = Judge(prover.run, known, reading.inlining)
    candidates = []
    for atom in atoms:
        bits = reading.final(atom)
        is_statement = prover.plan.predicates[atom[0]].type is None
        if is_statement and not reading.in_conflict(atom) and (whole or bits & (CLOSED | TRUE) != CLOSED):
            candidates += [d for d in judge.defaults(atom) if not bits & (d.bit | bit_of(d.outcome))]
    _, dismissed = greatest_unfounded_set(prover.run, known, reading.inlining, candidates, reading.is_masked)
    return [(atom, rule.number if rule else None) for atom, rule in dismissed]


def _entry(prover: Prover, atom: Atom) -> Json:
    entry: Json = {"statement": encode_atom(atom), "outcome": _outcome(prover, atom)}
    return entry | {"contested": True} if prover.run.is_contested(atom) else entry


def _outcome(prover: Prover, atom: Atom) -> Any:
    if prover.run.in_conflict(atom):
        return encode_outcome(CLASH)
    known = prover.run.known(atom)
    if prover.plan.predicates[atom[0]].type is not None or isinstance(known, Unknown):
        return encode_outcome(known)
    return bool(known & TRUE) if known else encode_outcome(UNKNOWN)
