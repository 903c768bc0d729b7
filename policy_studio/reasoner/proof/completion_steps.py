"""Completion steps, which a certificate calls `settled`: nothing more follows about these statements and values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from policy_studio.logic.graphs import components_in_order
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
class _Completion:
    """What it takes to show that nothing more follows about one atom."""

    support: Support = field(default_factory=Support)
    steps: list[Steps] = field(default_factory=list)  # For each reading, these prove what it holds.
    uses: list[int] = field(default_factory=list)
    peers: dict[Atom, None] = field(default_factory=dict)  # These atoms of the stratum need completion too.


def prove_completion(prover: Prover, atom: Atom) -> Work[Steps]:
    """Return the step that completes the atom, making one for each group of atoms that need one another."""
    stratum = prover.model.reading_of(atom).stratum
    readings: list[Reading] = []
    # Tracing may meet an atom that no answer needed, and a conflict in that one has the stratum read again.
    while len(readings) < len(latest := prover.model.stable_readings(stratum)):
        readings = list(latest)
        pending = [atom]
        entries: dict[Atom, _Completion] = {}
        # Where there is a conflict, every reading must cover the same atoms, so one step takes them all.
        all_at_once = len(readings) > 1
        while pending:
            if (current := pending.pop()) not in entries and (
                all_at_once or (prover.completion, current) not in prover.done
            ):
                entries[current] = yield from _completion(prover, readings, current, all_at_once)
                pending += entries[current].peers
    groups = (
        [list(entries)] if all_at_once else components_in_order({key: entry.peers for key, entry in entries.items()})
    )
    for group in groups:
        inside = set(group)
        peers = [peer for member in group for peer in entries[member].peers if peer not in inside]
        uses = tuple(prover.done[prover.completion, peer][0] for peer in peers)
        step = _add_step(prover, readings, {member: entries[member] for member in group}, uses)
        for member in group:
            prover.done.setdefault((prover.completion, member), (step,))
    return prover.done[prover.completion, atom]


def _completion(prover: Prover, readings: Sequence[Reading], atom: Atom, all_at_once: bool) -> Work[_Completion]:
    """Prove what each reading holds of the atom, and gather what shows that no rule adds to it."""
    entry = _Completion()
    loop = readings[0].stratum.recursive
    for reading in readings:
        own = yield prover.all_known, reading, atom
        entry.steps.append((yield from _with_tentative_uses(prover, reading, own, entry)))
        if not reading.in_conflict(atom) or reading.inlines(atom):  # The checker computes such a value again.
            _trace_rules(prover, reading, atom, entry.support, all_at_once)
    entry.uses += yield from prover.cite_negations(entry.support.negations)
    for read in entry.support.exact:
        if read[0] not in loop:
            entry.uses += yield prover.exactly, read
            continue
        known = readings[0].final(read)
        # A value is computed again under each assumption, so it belongs with the statements that read it.
        if not all_at_once and prover.plan.predicates[read[0]].type is None and known:
            steps = yield prover.all_known, readings[0], read
            if sure := tuple(step for step in steps if not prover.graph[step].tentative):
                entry.uses += sure[-1:]
                continue
        entry.peers[read] = None
    return entry


def _with_tentative_uses(prover: Prover, reading: Reading, own: Steps, entry: _Completion) -> Work[Steps]:
    """Return the proofs, with the tentative steps under them that no other atom's completion vouches for."""
    listed = dict.fromkeys(own)
    pending = list(own)
    while pending:
        step = prover.graph[pending.pop()]
        if step.tentative:
            entry.peers.update(dict.fromkeys(step.atoms))
        for used in step.tentative_uses:
            atoms = prover.graph[used].atoms
            entry.peers.update(dict.fromkeys(atoms))
            if used not in listed and used not in (yield prover.all_known, reading, atoms[0]):
                listed[used] = None
                pending.append(used)
    return tuple(listed)


def _trace_rules(prover: Prover, reading: Reading, atom: Atom, support: Support, all_at_once: bool) -> None:
    """Add to the support the final results of those of the atom's rules that could add anything."""
    tracer = Tracer(prover.model, reading.at_fixpoint, loop=reading.stratum.recursive)
    rules = list(tracer.rules_for(atom))
    known = reading.final(atom) if prover.plan.predicates[atom[0]].type is None else 0
    if known & (CLOSED | TRUE) == CLOSED and not all_at_once:
        return
    if known and not prover.plan.closed_world_covers(atom[0]) and all(rule.mode == "plain" for rule, _ in rules):
        # Only the other side's rules, and their exceptions, could add anything.
        opposing = [rule for rule, _ in rules if not known & bit_of(rule.outcome)]
        relevant = {rule.number for rule in opposing}.union(*(prover.plan.superiors[rule.number] for rule in opposing))
        rules = [(rule, bindings) for rule, bindings in rules if rule.number in relevant]
    for rule, bindings in rules:
        if node := tracer.try_rule(rule, bindings).node:
            support.add_exactly(node)


def _add_step(prover: Prover, readings: Sequence[Reading], entries: dict[Atom, _Completion], uses: Steps) -> int:
    positions = {atom: position for position, atom in enumerate(entries)}
    described = []
    for index, reading in enumerate(readings):
        steps = list(dict.fromkeys(step for entry in entries.values() for step in entry.steps[index]))
        order = [
            [positions[atom], rule] for atom, rule in _support_order(prover, reading, list(entries), len(readings) > 1)
        ]
        description: Json = {"steps": steps, "order": order}
        if reading.is_restart:
            description["restart"] = True
        described.append(description)
        uses = (*steps, *uses)
    uses += tuple(step for entry in entries.values() for step in entry.uses)
    statements = [_encoded_entry(prover, atom) for atom in entries]
    body: Json = {"kind": "settled", "statements": statements, "readings": described}
    return prover.add_step(
        body, readings[-1], list(entries), uses, [entry.support for entry in entries.values()], rivalled=False
    )


def _support_order(
    prover: Prover, reading: Reading, atoms: Sequence[Atom], all_at_once: bool
) -> list[tuple[Atom, int | None]]:
    """Return a non-circular order in which each default that did not apply is seen to be opposed."""
    if not reading.has_defaults:
        return []
    known = reading.before(math.inf)
    judge = Judge(prover.model, known, reading.inlining)
    candidates = []
    for atom in atoms:
        bits = reading.final(atom)
        is_statement = prover.plan.predicates[atom[0]].type is None
        if is_statement and not reading.in_conflict(atom) and (all_at_once or bits & (CLOSED | TRUE) != CLOSED):
            candidates += [
                default for default in judge.defaults(atom) if not bits & (default.bit | bit_of(default.outcome))
            ]
    _, dismissed = greatest_unfounded_set(prover.model, known, reading.inlining, candidates, reading.is_masked)
    return [(atom, rule.number if rule else None) for atom, rule in dismissed]


def _encoded_entry(prover: Prover, atom: Atom) -> Json:
    entry: Json = {"statement": encode_atom(atom), "outcome": _outcome(prover, atom)}
    return entry | {"contested": True} if prover.model.is_contested(atom) else entry


def _outcome(prover: Prover, atom: Atom) -> Any:
    """Return the atom's final outcome, as a certificate writes it."""
    if prover.model.in_conflict(atom):
        return encode_outcome(CLASH)
    known = prover.model.known(atom)
    if prover.plan.predicates[atom[0]].type is not None or isinstance(known, Unknown):
        return encode_outcome(known)
    return bool(known & TRUE) if known else encode_outcome(UNKNOWN)
