"""The way into the checker: a whole certificate, a run's steps as they come, or a page of workings."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Final

from policy_studio.checker.kernel import format1
from policy_studio.checker.kernel.errors import MALFORMED, Json, Rejected, require
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.steps import Kernel

FORMATS: Final = ("1", "2")


@dataclass(frozen=True, slots=True)
class Verdict:
    problem: str | None = None  # the first thing that is wrong, and where
    valid_steps: int = 0
    bad_step: int | None = None


def load_json(text: str | bytes) -> Any:
    """Parse strictly: with a key given twice, two readers could see two certificates."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            require(key not in found, f"the key “{key}” stands twice in one object")
            found[key] = value
        return found

    def no_float(written: str) -> None:
        raise Rejected(f"the number {written} must be written as a string")

    with placed_at("The JSON"):
        return json.loads(text, object_pairs_hook=unique, parse_float=no_float, parse_constant=no_float)


_FAULTS = (Rejected, *MALFORMED)


@contextmanager
def placed_at(name: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise _placed(name, error) from None


def _placed(name: str, error: Exception) -> Rejected:
    if isinstance(error, Rejected):
        return Rejected(f"{name}: {error}.")
    return Rejected(f"{name}: it is malformed ({type(error).__name__}: {str(error)[:200]}).")


def read_policy(written: Json) -> Policy:
    with placed_at("The policy"):
        require(hashlib.sha256(written["text"].encode()).hexdigest() == written["sha256"], "its text was changed")
        return Policy(written)


class RunChecker:
    """Each method accepts its part or raises Rejected. That the rules are the text's is for the caller to confirm."""

    def __init__(self, policy: Json, evidence: Json, as_of: str | None, *, whole: bool = True) -> None:
        self.valid_steps = 0
        self._policy = read_policy(policy)
        with placed_at("The evidence"):
            self._evidence = Evidence(self._policy, evidence, whole=whole)
            self._kernel = Kernel(self._policy, self._evidence, as_of)

    def query(self, query: Json) -> None:
        """Announce a question before the steps that answer it, since it may bring words of its own."""
        with placed_at("The question"):
            self._policy.admit(query.get("wordings", {}))

    def record(self, record: Json) -> None:
        """For evidence that is not whole. After the first selection, a `Census` must show that none leaves it out."""
        with placed_at("The evidence"):
            self._evidence.add_record(record)

    def selection(self, selection: Json) -> None:
        with placed_at("The evidence"):
            self._evidence.add_selection(selection)

    def step(self, step: Json) -> None:
        try:
            self._kernel.step(step)
        except _FAULTS as error:
            raise _placed(f"Step {self.valid_steps + 1}", error) from None
        self.valid_steps += 1

    def answer(self, conclusion: Json, answer: Json) -> None:
        with placed_at("The answer"):
            self._kernel.answer(conclusion, answer)

    def vouch_for(self, certificate: Json) -> None:
        """For a lone certificate whose steps and answer have been accepted."""
        with placed_at("The certificate"):
            is_unsafe = format1.shows_a_self_defeating_fact(self._policy, self._evidence, certificate)
            require(not is_unsafe, format1.NOT_VOUCHED_FOR)


def check(certificate: Json) -> Verdict:
    checker, in_steps = None, False
    try:
        with placed_at("The certificate"):
            version = certificate["format"]
            require(version in FORMATS, f"its format is {version!r}, which this version cannot read; use a newer one")
            names = ("policy", "evidence", "as_of", "steps", "conclusion", "answer")
            policy, evidence, as_of, steps, conclusion, answer = (certificate[name] for name in names)
            require(policy.get("format", "1") == version, "its policy was read under another format")
            query = conclusion["query"]
            require(isinstance(steps, list), "its steps are not a list")
        checker = RunChecker(policy, evidence, as_of, whole=False)
        checker.query(query)
        in_steps = True
        for step in steps:
            checker.step(step)
        in_steps = False
        checker.answer(conclusion, answer)
        checker.vouch_for(certificate)
    except Rejected as rejection:
        valid = checker.valid_steps if checker else 0
        return Verdict(str(rejection), valid, valid + 1 if in_steps else None)
    return Verdict(None, checker.valid_steps)
