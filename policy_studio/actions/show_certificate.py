"""Checking a certificate that came from a log or a report, and explaining as much of it as can be trusted."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final

from policy_studio.actions.offline.certificates import Verification, verify
from policy_studio.checker.kernel.errors import MALFORMED, describe
from policy_studio.explain.explanation import explain, explain_steps
from policy_studio.explain.model import Explanation
from policy_studio.language.stored_policy import policy_of
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json, decode_evidence
from policy_studio.logic.records import Evidence
from policy_studio.logic.rules import Rulebook
from policy_studio.reasoner.stratification import Plan

_LONGEST_RAW_STEP: Final = 300


@dataclass(frozen=True, slots=True)
class ExplainedCertificate:
    """A certificate that has passed the checker, with the policy and the evidence that it holds."""

    verification: Verification
    explanation: Explanation
    book: Rulebook
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class RejectedCertificate:
    """A certificate whose answer is withheld."""

    verification: Verification
    question: str
    problems: tuple[str, ...]
    claims: tuple[str, ...]  # There is one for each step.


def show_certificate(
    certificate: Json, other_problems: Sequence[str] = ()
) -> ExplainedCertificate | RejectedCertificate:
    """Check and explain a certificate. Any of `other_problems`, those of its receipt or its report, rejects it too."""
    verification = verify(certificate)
    question = str(certificate.get("question", "")) if isinstance(certificate, dict) else ""
    if problems := tuple(dict.fromkeys((*verification.problems, *other_problems))):
        return RejectedCertificate(verification, question, problems, _claims(certificate, verification))
    read = policy_of(certificate)
    plan = Plan(read.book)
    explanation = explain(plan, read.question(question), certificate)
    evidence = decode_evidence(certificate["evidence"], plan.predicates)
    return ExplainedCertificate(verification, explanation, read.book, evidence)


def _claims(certificate: Json, verification: Verification) -> tuple[str, ...]:
    """Return what each step claims: the valid ones in English where that can be done, and the others as written."""
    if not verification.steps:
        return ()
    steps, claims = certificate["steps"], []
    # A second problem is that the text does not mean the rules, and then its words would mislead.
    if verification.valid or (verification.bad_step and len(verification.problems) == 1):
        with suppress(InputError, AssertionError, *MALFORMED):
            read = policy_of(certificate)
            valid = explain_steps(
                Plan(read.book), read.question(certificate["question"]), certificate, verification.valid_steps
            )
            claims = [step.claim for step in valid]
    return (*claims, *(_as_written(step)[:_LONGEST_RAW_STEP] for step in steps[len(claims) :]))


def _as_written(step: Any) -> str:
    """Return what a step claims in the certificate's own terms, since it cannot be trusted to fit the policy."""
    try:
        parts = []
        for claim in step.get("statements", [step]):
            predicate, *names = claim["statement"]
            outcome = f": {claim['outcome']}" if "outcome" in claim else ""
            parts.append(describe((predicate, tuple(names))) + outcome)
        return "; ".join(parts) or json.dumps(step)
    except MALFORMED:
        return json.dumps(step, ensure_ascii=False)
