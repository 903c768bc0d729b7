"""The inference rules. A step is valid in one of these seven ways, and in no other.

    here                 in JSON                 what it shows
    fact                 input                   a fact states an outcome
    rule                 rule                    a rule makes a statement true or false
    value                value                   a rule gives a value, or its bounds
    aggregate            total                   a rule gives an aggregate, with every record accounted for
    unfounded set        closing                 statements get their defaults, as nothing else can support them
    universal negation   closing, with except    a statement is false of every record but some
    completion           settled                 nothing more follows about some atoms

Each function returns what its step shows, or raises Rejected. A step sees the evidence, what the earlier steps that it
cites have shown, and why earlier completions left atoms undecided. `proof.py` says how, and what may be done with a
step that is tentative.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import assert_never

from policy_studio.checker.kernel import completion, format1, model, universal_negation
from policy_studio.checker.kernel.errors import Rejected, describe, require
from policy_studio.checker.kernel.evaluator import Bindings
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.policy import Stratum
from policy_studio.checker.kernel.priorities import RuleEvaluator
from policy_studio.checker.kernel.proof import CheckedCompletion, CitedSteps, Lemma, Proof
from policy_studio.checker.kernel.terms import Aggregate, Atom
from policy_studio.checker.kernel.truth import CLOSED, NOTHING_PROVED, Known, as_proved, combine, known_from
from policy_studio.checker.kernel.values import Outcome, same


def accept_step(proof: Proof, step: model.Step) -> None:
    """Add the step to the proof, or raise Rejected."""
    match step:
        case model.FactStep():
            proof.add(check_fact(proof, step))
        case model.RuleStep():
            proof.add(check_rule(proof, step))
        case model.ValueStep():
            proof.add(check_value(proof, step))
        case model.AggregateStep():
            proof.add(check_aggregate(proof, step))
        case model.UnfoundedSetStep():
            proof.add(check_unfounded_set(proof, step))
        case model.UniversalNegationStep():
            proof.add(check_universal_negation(proof, step))
        case model.CompletionStep():
            proof.add_completion(check_completion(proof, step))
        case _:
            assert_never(step)


def check_fact(proof: Proof, step: model.FactStep) -> Lemma:
    """If a fact of the policy or of the evidence gives an atom an outcome, then the atom has it.

    The step is tentative if another fact, or a rule that does not give way to facts, might give another.
    """
    atom, stated = step.atom, proof.evidence.stated(step.atom)
    require(not step.uses.steps, "a fact rests on no other step")
    require(any(same(step.outcome, fact) for fact in stated), "no fact says this of {}", atom)
    is_rivalled = len(stated) > 1
    for rule in proof.policy.rules_about(atom.predicate):
        is_rivalled |= rule.mode in ("plain", "contradiction") and rule.outcome is not step.outcome
    stratum = proof.policy.stratum_of(atom.predicate)
    return proof.lemma(stratum, {atom: known_from(step.outcome)}, is_rivalled=is_rivalled)


def check_rule(proof: Proof, step: model.RuleStep) -> Lemma:
    """If a rule's condition holds, and every rule above it fails or agrees, then its statement has its outcome."""
    premises, evaluator = _premises(proof, step.uses, proof.policy.stratum_of(step.atom.predicate))
    _require_condition(evaluator, step.rule, step.atom, step.bindings)
    if not isinstance(step.rule.outcome, bool):
        raise _wrong_kind(step.rule)
    return _apply(proof, premises, evaluator, step, step.rule.outcome)


def check_value(proof: Proof, step: model.ValueStep) -> Lemma:
    """If a rule's condition holds, and every rule above it fails or agrees, then its atom has its expression's value.

    The value is computed again, exactly. If it is unknown, the step must claim just the bounds that follow.
    """
    premises, evaluator = _premises(proof, step.uses, proof.policy.stratum_of(step.atom.predicate))
    bindings = _require_condition(evaluator, step.rule, step.atom, step.bindings)
    if isinstance(step.rule.outcome, bool | Aggregate):
        raise _wrong_kind(step.rule)
    value, _ = evaluator.value(step.rule.outcome, bindings)
    return _apply(proof, premises, evaluator, step, value)


def check_aggregate(proof: Proof, step: model.AggregateStep) -> Lemma:
    """This is the rule for a value, where the step must also list every record as in, out or undecided.

    The records come from a selection, and not from the step. One whose premises are not cited is undecided. That, a
    missing selection and a kind that is not complete each leave the aggregate with bounds at most.
    """
    premises, evaluator = _premises(proof, step.uses, proof.policy.stratum_of(step.atom.predicate))
    bindings = _require_condition(evaluator, step.rule, step.atom, step.bindings)
    if not isinstance(step.rule.outcome, Aggregate):
        raise _wrong_kind(step.rule)
    value, account, _ = evaluator.aggregate(step.rule.outcome, bindings)
    require(step.account == account, "it does not account for each record")
    return _apply(proof, premises, evaluator, step, value)


def check_unfounded_set(proof: Proof, step: model.UnfoundedSetStep) -> Lemma:
    """If every rule against the defaults of some statements fails once those defaults are assumed, then they hold.

    Such statements could be supported only by one another. The assumption can make a condition fail, and take a member
    out of an aggregate, but it never makes a condition hold. Unless the step is circular, nothing is assumed.
    """
    policy = proof.policy
    stratum = policy.stratum_of(step.defaults[0].atom.predicate)
    premises, evaluator = _premises(proof, step.uses, stratum)
    known: dict[Atom, Known] = {}
    for default in step.defaults:
        require(policy.stratum_of(default.atom.predicate) is stratum, "its statements are not of one loop")
        known[default.atom] = combine(known.get(default.atom, NOTHING_PROVED), _require_default(evaluator, default))
    for atom in step.through:
        is_value_of_stratum = not atom.predicate.is_statement and policy.stratum_of(atom.predicate) is stratum
        require(
            is_value_of_stratum and atom.predicate not in policy.circular_values, "{} cannot be computed here", atom
        )
    is_rivalled = _is_set_rivalled(proof, step, stratum)

    assumed = {atom: as_proved(known[atom]).truth() for atom in known} if step.is_circular else {}
    under_assumption = evaluator.assuming(assumed, recomputed=step.through)
    for default in step.defaults:
        obstacle, _ = under_assumption.obstacle(default.atom, default.rule, completion.outcome_of_default(default.rule))
        if obstacle is not None:
            raise Rejected(f"{describe(default.atom)} could still be supported: {obstacle}")
    assumes = step.through.union(assumed)
    return proof.lemma(stratum, known, is_rivalled=is_rivalled, relies_on=premises.tentative, assumes=assumes)


def check_universal_negation(proof: Proof, step: model.UniversalNegationStep) -> Lemma:
    """If a pattern is false by default, and no fact or rule can affirm it beyond some records, it is false of the rest.

    This is an unfounded set that is too large to list, as in "nothing but F1 and F2 dominates F3". It relies on
    nothing tentative, and so is never tentative itself.
    """
    if not proof.policy.is_format_1:
        # A conflict can spread through a value, and would then undo what the stratum's own steps show.
        strata = {proof.policy.stratum_of(denial.pattern.predicate) for denial in step.denials}
        at_risk = {stratum for stratum in strata if stratum.recurs_through_value}
        cited = proof.cited(step.uses.steps).values()
        require(not any(lemma.stratum in at_risk for lemma in cited), "it relies on its own loop")
    _, evaluator = _premises(proof, step.uses, None)
    exceptions = {denial.pattern: dict.fromkeys(denial.exceptions) for denial in step.denials}
    require(len(exceptions) == len(step.denials), "it lists a statement twice")
    for denial in step.denials:
        universal_negation.require_false_by_default(evaluator, denial)
        universal_negation.require_facts_confined(evaluator, denial.pattern, exceptions)
        universal_negation.require_rules_confined(evaluator, denial.pattern, exceptions)
    return Lemma(None, {}, exceptions=exceptions)


def check_completion(proof: Proof, step: model.CompletionStep) -> CheckedCompletion:
    """If no fact, rule or default adds to what the cited steps prove of some atoms, then that is all that follows.

    Only this rule shows that an atom is unknown, in conflict or contested, or that a tentative step stands. The checker
    works out each atom's final outcome from the step's readings, and the step must claim just that.
    """
    strata = {proof.policy.stratum_of(claim.atom.predicate) for claim in step.claims}
    atoms = {claim.atom for claim in step.claims}
    require(len(strata) == 1 and len(atoms) == len(step.claims), "it must list cells of one loop, once each")
    stratum, cited = strata.pop(), proof.cited(step.uses.steps)
    require(not any(proof.completion_of(atom, cited) for atom in atoms), "it settles a cell twice")
    require(step.has_one_reading or (stratum.is_recursive and step.rounds), "it needs exactly one reading")

    last_round, last_reading, why_undecided = completion.check_rounds(proof, step, stratum, cited)
    require(not (last_round.oscillates and format1.is_exposed(proof.policy, stratum)), format1.NOT_VOUCHED_FOR)

    conflicts, contested = last_round.conflicts, why_undecided.contested
    # To every later step, an atom that is in conflict or contested reads as unknown.
    known = last_reading.proved | {atom: atom.predicate.blank for atom in conflicts | contested}
    for claim in step.claims:
        outcome = completion.final_outcome(known[claim.atom], in_conflict=claim.atom in conflicts)
        is_right = same(outcome, claim.outcome) and claim.is_contested == (claim.atom in contested)
        require(is_right, "it misstates {}", claim.atom)
    several = not step.has_one_reading
    lemma = Lemma(stratum, known, is_completion=True, conflicts=conflicts or (), took_several_readings=several)
    return CheckedCompletion(lemma, last_reading.tentative_steps, why_undecided)


# What the rules share


def _premises(proof: Proof, uses: model.StepCitations, stratum: Stratum | None) -> tuple[CitedSteps, RuleEvaluator]:
    premises = CitedSteps(proof, uses.steps, uses.witnesses, stratum)
    return premises, RuleEvaluator(proof.background, premises)


def _require_condition(evaluator: RuleEvaluator, rule: Rule, atom: Atom, chosen: Mapping[str, str]) -> Bindings:
    """Require that the rule speaks of the atom, and that its condition holds for the chosen records.

    Return the bindings of all of its variables.
    """
    bindings = evaluator.bind(rule, atom)
    if bindings is None:
        raise Rejected(f"the rule at line {rule.line} does not speak of {describe(atom)}")
    require(len(chosen) == len(rule.existentials), "its bindings are not the rule's")
    for variable in rule.existentials:
        name = chosen[variable.name]
        require(evaluator.evidence.is_certain(variable.kind, name), "{} is not shown to exist", name)
        bindings[variable.name] = name
    truth, _ = evaluator.truth(rule.condition, bindings)
    if not truth.holds:
        raise Rejected(f"the steps that it cites do not meet the conditions of the rule at line {rule.line}")
    return bindings


def _apply(
    proof: Proof, premises: CitedSteps, evaluator: RuleEvaluator, step: model.Application, outcome: Outcome
) -> Lemma:
    """Require that the step claims the outcome that its rule gives, and that nothing stands in the rule's way."""
    atom, rule = step.atom, step.rule
    if not same(outcome, step.outcome):
        raise Rejected(f"the rule at line {rule.line} gives another outcome")
    obstacle, _ = evaluator.obstacle(atom, rule, outcome)
    if obstacle is not None:
        raise Rejected(f"the rule at line {rule.line} does not apply: {obstacle}")
    is_rivalled = proof.policy.is_rivalled(rule, proof.evidence.stated(atom))
    stratum = proof.policy.stratum_of(atom.predicate)
    return proof.lemma(stratum, {atom: known_from(outcome)}, is_rivalled=is_rivalled, relies_on=premises.tentative)


def _wrong_kind(rule: Rule) -> Rejected:
    if isinstance(rule.outcome, bool):
        kind = "rule"
    elif isinstance(rule.outcome, Aggregate):
        kind = "total"
    else:
        kind = "value"
    return Rejected(f"it should be a step of the kind “{kind}”")


def _require_default(evaluator: RuleEvaluator, default: model.DefaultEntry) -> Known:
    """Require that the policy gives the statement this default, and return what the default makes of it."""
    atom, rule = default.atom, default.rule
    if rule is None:
        require(evaluator.policy.closed_world_covers(atom.predicate), "{} has no such default", atom)
        return CLOSED
    _require_condition(evaluator, rule, atom, default.bindings)
    require(rule.mode == "otherwise" and atom.predicate.is_statement, "{} has no such default", atom)
    return known_from(completion.outcome_of_default(rule))


def _is_set_rivalled(proof: Proof, step: model.UnfoundedSetStep, stratum: Stratum) -> bool:
    """Return True if something might contradict one of the set's defaults, or a value that it computes."""
    policy = proof.policy
    is_rivalled = any(policy.is_rivalled(default.rule) for default in step.defaults if default.rule)
    for atom in step.through:
        stated = proof.evidence.stated(atom)
        rules = policy.rules_about(atom.predicate)
        is_rivalled |= len(stated) > 1 or any(policy.is_rivalled(rule, stated) for rule in rules)
    # A conflict can spread through a value into a circle, which no reading could then close.
    return is_rivalled or (step.is_circular and stratum.recurs_through_value and not policy.is_format_1)
