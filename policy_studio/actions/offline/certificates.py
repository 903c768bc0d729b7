"""Verifying a certificate: its steps by the checker, and its rules against its own English."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from policy_studio.checker.kernel.certificate import CertificateVerdict, check, load_json
from policy_studio.checker.kernel.errors import MALFORMED, Rejected
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.stored_policy import reread_encoded
from policy_studio.logic import json_codec
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import FORMATS


@dataclass(frozen=True, slots=True)
class Verification:
    """The verdict on one certificate. It is true if the certificate is valid."""

    problems: tuple[str, ...] = ()
    steps: int = 0
    valid_steps: int = 0
    bad_step: int | None = None  # the first that is wrong

    @property
    def valid(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.valid


def verify(certificate: Json | str | bytes) -> Verification:
    """Check a certificate, given as JSON data or as its text."""
    try:
        loaded: Any = load_json(certificate) if isinstance(certificate, str | bytes) else certificate
    except Rejected as rejection:
        return Verification((str(rejection),))
    verdict: CertificateVerdict = check(loaded)
    steps = loaded.get("steps") if isinstance(loaded, dict) else None
    readable = isinstance(loaded, dict) and loaded.get("format") in FORMATS
    problems = [verdict.problem, _misreading(loaded) if readable else None]
    count = len(steps) if isinstance(steps, list) else 0
    return Verification(tuple(filter(None, problems)), count, verdict.valid_steps, verdict.bad_step)


def _misreading(certificate: Json) -> str | None:
    """Return how the certificate's English differs in meaning from its encoded rules or query, if it does."""
    try:
        written = certificate["policy"]
        policy, expected = reread_encoded(written)
        if written != expected:
            return f"The policy: its text does not mean the rules that were checked ({_difference(written, expected)})."
        if json_codec.encode_query(policy.question(certificate["question"])) != certificate["conclusion"]["query"]:
            return "The question: its words do not mean the query that was answered."
    except PolicyError as error:
        return f"The {error.source or 'policy'}: its text cannot be read. {error.problems[0].message}"
    except MALFORMED:
        return "The certificate: its policy or its question is missing or malformed."
    return None


def _difference(written: Json, expected: Json) -> str:
    """Return where two encoded policies first differ."""
    for ours, theirs in zip(expected["rules"], written.get("rules", ()), strict=False):
        if ours != theirs:
            return f"the rule at line {ours['line']} differs"
    absent = object()
    key = next(key for key in (*expected, *written) if written.get(key, absent) != expected.get(key, absent))
    return f"“{key}” differs"
