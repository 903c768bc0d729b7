"""The premises of a completion: that each of its readings is a well-founded model of its atoms.

The reading's steps show that it holds no more than follows. That it holds no less takes three checks:

1. Whatever its tentative steps rely on is settled too.
2. No fact or rule adds anything to it.
3. No further default follows from it, since it has no unfounded set left.

`rounds.py` says why there can be several readings.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from policy_studio.checker.kernel.errors import Rejected, describe, require
from policy_studio.checker.kernel.gaps import Gaps, both, examined, require_examined
from policy_studio.checker.kernel.model import CompletionStep, Ranked, Reading, Rule
from policy_studio.checker.kernel.policy import Stratum
from policy_studio.checker.kernel.premises import WhyUndecided
from policy_studio.checker.kernel.priorities import RuleEvaluator, known_from_facts
from policy_studio.checker.kernel.proof import CitedSteps, Lemma, Proof
from policy_studio.checker.kernel.rounds import Round
from policy_studio.checker.kernel.terms import Atom
from policy_studio.checker.kernel.truth import (
    Known,
    ProvedOutcomes,
    Truth,
    as_value,
    combine,
    is_conflict,
    is_undecided,
    truth_of,
)
from policy_studio.checker.kernel.values import ANYTHING, CLASH, Outcome, meet, same


class CheckedReading(NamedTuple):
    """A reading that has passed the three checks."""

    evaluator: RuleEvaluator  # It reads the atoms as the reading has them.
    tentative_steps: Set[int]
    proved: dict[Atom, Known]
    extensible: dict[Atom, Known]  # This is the part of `proved` that a rule could have added to.
    turns_on: dict[Atom, list[Atom]]  # These are the undecided atoms that each undecided one reads.


def check_rounds(
    proof: Proof, step: CompletionStep, stratum: Stratum, cited: Mapping[int, Lemma]
) -> tuple[Round, CheckedReading, WhyUndecided]:
    """Check every reading, and that they go on until nothing changes. Return the last round and what it found.

    A stratum that does not read itself needs one reading, since setting an atom aside changes nothing within it.
    """
    contested: set[Atom] = set()
    for readings in step.rounds:
        round_ = Round(contested)
        for reading in readings:
            last = _check_reading(proof, step, stratum, cited, reading, round_.set_aside)
            round_.record(last.evaluator, last.proved)
        require(round_.is_stable or not stratum.is_recursive, "its readings stop before the conflicts are stable")
        why_undecided = round_.why_undecided(last.evaluator, last.proved, last.extensible, last.turns_on)
        contested = why_undecided.contested
    is_final = contested == round_.contested_before or not stratum.is_recursive
    require(is_final, "its last round finds a further cell to be contested")
    return round_, last, why_undecided


def _check_reading(
    proof: Proof,
    step: CompletionStep,
    stratum: Stratum,
    cited: Mapping[int, Lemma],
    reading: Reading,
    set_aside: Set[Atom],
) -> CheckedReading:
    """Confirm that one reading leaves nothing out, where the atoms that are set aside read as unknown."""
    require(all(number in cited for number in reading.steps), "a reading lists a step that is not cited")
    # One reading may set aside what another proves beyond doubt, so each of several lists all of its own steps.
    shares_steps = step.has_one_reading or proof.policy.is_format_1
    shared = [
        number
        for number, lemma in cited.items()
        if lemma.stratum is not stratum or lemma.is_completion or (shares_steps and not lemma.is_tentative)
    ]
    premises = CitedSteps(proof, [*shared, *reading.steps], step.uses.witnesses, stratum)
    proved = {claim.atom: _proved_by_steps(proof, premises, claim.atom) for claim in step.claims}
    _require_premises_settled(proof, premises.tentative, cited, proved.keys(), set_aside)

    premises.take_as_final(proved | {atom: atom.predicate.blank for atom in set_aside})
    evaluator = RuleEvaluator(proof.background, premises)
    extensible = extensible_part(proved, is_only_reading=step.has_one_reading)
    turns_on = require_no_rule_adds(evaluator, extensible)
    if stratum.is_recursive:
        _require_no_unfounded_set(evaluator, list(proved), extensible, set_aside, reading.order)
    return CheckedReading(evaluator, premises.tentative, proved, extensible, turns_on)


def _proved_by_steps(proof: Proof, premises: CitedSteps, atom: Atom) -> Known:
    """Return what the steps prove of the atom. A value that no fact gives needs no step for its declared range."""
    if atom in premises.known:
        return premises.known[atom]
    if atom.predicate.is_statement or proof.evidence.stated(atom):
        return atom.predicate.blank
    return known_from_facts(proof.policy, proof.evidence, atom)


def final_outcome(known: Known, *, in_conflict: bool) -> Outcome:
    """Return the outcome that a completion must claim for an atom of which this much is known."""
    if in_conflict:
        return CLASH
    if isinstance(known, ProvedOutcomes):
        return ANYTHING if is_undecided(known) else known.affirmed
    return known


# 1. The premises of the tentative steps are settled


def _require_premises_settled(
    proof: Proof, tentative: Set[int], cited: Mapping[int, Lemma], atoms: Set[Atom], set_aside: Set[Atom]
) -> None:
    """Require that all that these steps rely on is settled, here or by a cited completion, and is not set aside."""
    for number, lemma in proof.cited(tentative).items():
        if not all(proof.is_vouched_for(premise, cited) for premise in lemma.relies_on - tentative):
            raise Rejected(f"step {number} relies on a step that is not examined")
        if not all(atom in atoms or proof.completion_of(atom, cited) for atom in (*lemma.presupposes, *lemma.known)):
            raise Rejected(f"step {number} speaks of a cell that is left out")
        if not lemma.presupposes.isdisjoint(set_aside):
            raise Rejected(f"step {number} relies on something in conflict")


# 2. No rule adds anything


def extensible_part(proved: Mapping[Atom, Known], *, is_only_reading: bool) -> dict[Atom, Known]:
    """Return the atoms that a rule could add to, with what is proved of each.

    Nothing can be added to a conflict. If there is only one reading, nor can it to what the closed world has denied.
    """
    extensible = {}
    for atom, known in proved.items():
        is_closed = isinstance(known, ProvedOutcomes) and known.closed and not known.affirmed
        if not is_conflict(known) and not (is_closed and is_only_reading):
            extensible[atom] = known
    return extensible


def require_no_rule_adds(evaluator: RuleEvaluator, proved: Mapping[Atom, Known]) -> dict[Atom, list[Atom]]:
    """Require that the facts, the rules and the closed world give no atom more than is proved of it.

    All that they read must be examined. Return, for each undecided atom, the undecided atoms that it turns on.
    """
    turns_on = {}
    for atom, known in proved.items():
        more_follows, gaps = _does_more_follow(evaluator, atom, known)
        require(not more_follows, "more follows about {} than the certificate shows", atom)
        require_examined(atom, gaps)
        if is_undecided(known):
            turns_on[atom] = [need.atom for need in gaps.needs if need.atom is not None]
    return turns_on


def _does_more_follow(evaluator: RuleEvaluator, atom: Atom, known: Known) -> tuple[bool, Gaps]:
    rules = evaluator.policy.rules_about(atom.predicate)
    if not isinstance(known, ProvedOutcomes):
        value, gaps = evaluator.concluded(atom, rules)
        return not same(meet(known, as_value(value)), known), gaps
    # A rule whose outcome is already proved can add nothing, and need not be examined.
    concluded, gaps = evaluator.concluded(atom, [rule for rule in rules if not known.includes(rule.outcome)])
    if combine(known, concluded) != known:
        return True, gaps
    if _closed_world_is_pending(evaluator, atom, known):
        obstacle, more_gaps = evaluator.obstacle(atom, None, False)
        return obstacle is None, both(gaps, more_gaps)
    return False, gaps


def _closed_world_is_pending(evaluator: RuleEvaluator, atom: Atom, known: ProvedOutcomes) -> bool:
    """Return True if the closed world covers the statement, and nothing has denied it yet."""
    return evaluator.policy.closed_world_covers(atom.predicate) and not (known.denied or known.closed)


# 3. No unfounded set is left


def _require_no_unfounded_set(
    evaluator: RuleEvaluator,
    atoms: Sequence[Atom],
    extensible: Mapping[Atom, Known],
    set_aside: Set[Atom],
    order: Iterable[Ranked],
) -> None:
    """Require that no set of the defaults that are still pending could be drawn together.

    The order must list them all. Each must be opposed while it and all that come after it are assumed. Then any set of
    them has a first member, which is opposed even if the whole set is assumed, so no set is unfounded. Without this, a
    circle that supports only itself could be passed off as Unknown.
    """
    pending = {atom: _pending_defaults(evaluator, atom, known) for atom, known in extensible.items()}
    assumed = {atom: _assumption(defaults.values()) for atom, defaults in pending.items() if atom not in set_aside}
    values = {atom for atom in atoms if not atom.predicate.is_statement and atom not in set_aside}
    recomputed = {atom for atom in values if atom.predicate not in evaluator.policy.circular_values}
    for position, rule_number in order:
        require(0 <= position < len(atoms), "the order names a statement that is not listed")
        atom = atoms[position]
        require(rule_number in pending.get(atom, ()), "the order names no open default of {}", atom)
        rule = pending[atom].pop(rule_number)
        obstacle, gaps = evaluator.assuming(assumed, recomputed).obstacle(atom, rule, outcome_of_default(rule))
        require(obstacle, "{} has no support but circular ones, so its default follows", atom)
        require_examined(atom, gaps)
        if atom in assumed:
            assumed[atom] = _assumption(pending[atom].values())
    left_out = [describe(atom) for atom, defaults in pending.items() if defaults]
    if left_out:
        raise Rejected(f"no way is given in which {min(left_out)} could still be supported")


def _pending_defaults(evaluator: RuleEvaluator, atom: Atom, known: Known) -> dict[int | None, Rule | None]:
    """Return, by number, the defaults whose conditions hold but whose outcomes are not proved.

    The closed world is None, as a number and as a rule.
    """
    defaults: dict[int | None, Rule | None] = {}
    if not isinstance(known, ProvedOutcomes):
        return defaults
    if _closed_world_is_pending(evaluator, atom, known):
        defaults[None] = None
    for rule in evaluator.policy.rules_about(atom.predicate):
        if rule.mode == "otherwise" and not known.includes(rule.outcome):
            instances = examined(atom, evaluator.instances(rule, atom))
            if any(truth.holds for truth, _ in instances):
                defaults[rule.number] = rule
    return defaults


def _assumption(defaults: Iterable[Rule | None]) -> Truth:
    """Return the truth that a statement has if these defaults of it are assumed."""
    outcomes = set(map(outcome_of_default, defaults))
    return truth_of(holds=True in outcomes, fails=False in outcomes)


def outcome_of_default(rule: Rule | None) -> bool:
    """Return the outcome that an `otherwise` rule gives a statement. The closed world, which is None, gives false."""
    return rule is not None and rule.outcome is True
