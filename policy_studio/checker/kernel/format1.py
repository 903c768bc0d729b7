"""The one shape of proof that format 1 let pass with two different answers, and that is now refused.

It takes a loop of predicates with a value, a fact in the data against what the loop's rules prove, and a conflict that
rests on itself. An atom that depends on the conflict could be certified both as Conflict and as what its other
premises prove.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Final

from policy_studio.checker.kernel.arithmetic import YES
from policy_studio.checker.kernel.errors import Atom, Json, Rejected
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.priorities import OpenAtoms, Rules

NOT_VOUCHED_FOR: Final = (
    "it can no longer be vouched for. A fact in the data sets off a conflict that rests on itself, in a loop of rules "
    "with a value, and there format 1 lets two different answers pass. Decide the case again"
)


def is_exposed(policy: Policy, loop: str) -> bool:
    """Return True if a conflict could spread through the loop while some of its steps stand without settling."""
    return policy.format == "1" and loop in policy.loops_with_values and loop not in policy.volatile


def shows_a_self_defeating_fact(policy: Policy, evidence: Evidence, certificate: Json) -> bool:
    """Return True if, in an exposed loop that the steps use, a shown fact itself makes a rule contradict it."""
    entries = (entry for step in certificate["steps"] for entry in step.get("statements", [step]))
    loops = {loop for entry in entries if is_exposed(policy, loop := policy.loop(entry["statement"][0]))}
    for fact in (fact for record in certificate["evidence"]["records"] for fact in record["facts"]):
        if policy.loop(fact["statement"][0]) in loops and isinstance(fact["outcome"], bool):
            atom = policy.atom(fact["statement"])
            against = [rule for rule in policy.rules[atom[0]] if rule["mode"] == "plain"]
            for rule in (rule for rule in against if rule["outcome"] is not fact["outcome"]):
                if _holds(policy, evidence, rule, atom, None) and not _holds(policy, evidence, rule, atom, atom):
                    return True
    return False


def _holds(policy: Policy, evidence: Evidence, rule: Json, atom: Atom, left_out: Atom | None) -> bool:
    """Return True if the shown facts alone, but for those of one atom, meet the rule's conditions."""
    view = Rules(policy, evidence, None, None, OpenAtoms())

    def from_facts(read: Atom) -> dict[Atom, Any] | None:
        return None if read == left_out else {read: view.concluded(read, [])}

    view.settled = from_facts
    with suppress(Rejected):  # it reads a record that is not shown
        return any(truth & YES for truth, _ in view.tried(rule, atom))
    return False
