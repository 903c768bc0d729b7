"""The ways into the kernel: `check` for a whole certificate, and `RunChecker` for a run's steps as they come.

Both take JSON. Whatever is wrong with it, they reject it with a message that names the place, and never crash.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, TypeAlias

from policy_studio.checker.kernel import format1
from policy_studio.checker.kernel.answers import check_answer
from policy_studio.checker.kernel.errors import MALFORMED, Json, Rejected, require
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.model import Step, predicates_of_step
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.premises import Background
from policy_studio.checker.kernel.proof import Proof
from policy_studio.checker.kernel.reader import Reader, read_citations
from policy_studio.checker.kernel.scalars import read_integer, read_list, read_string, read_strings, read_time
from policy_studio.checker.kernel.steps import accept_step

FORMATS: Final = ("1", "2")

_FAULTS: Final = (Rejected, *MALFORMED)

# This makes the `Evidence` that a check reads. `withholding.py` passes one that notes what is read.
EvidenceType: TypeAlias = Callable[..., Evidence]


@dataclass(frozen=True, slots=True)
class CertificateVerdict:
    """What the checker says of a certificate. It passes if there is no problem."""

    problem: str | None = None  # This is the first thing that is wrong, with its place.
    valid_steps: int = 0
    bad_step: int | None = None  # It is None if the problem lies outside the steps.


def check(certificate: Json, evidence_type: EvidenceType = Evidence) -> CertificateVerdict:
    """Check a lone certificate: its policy, its evidence, each step in order, and then its answer."""
    try:
        with placed_at("The certificate"):
            version = certificate["format"]
            require(version in FORMATS, f"its format is {version!r}, which this version cannot read; use a newer one")
            names = ("policy", "evidence", "as_of", "steps", "conclusion", "answer")
            policy, evidence, as_of, steps, conclusion, answer = (certificate[name] for name in names)
            require(policy.get("format", "1") == version, "its policy was read under another format")
            query, question = conclusion["query"], read_string(certificate.get("question", ""))
            require(isinstance(steps, list), "its steps are not a list")
        checker = RunChecker(policy, evidence, as_of, whole=False, evidence_type=evidence_type)
        checker.query(query, question)
    except Rejected as rejection:
        return CertificateVerdict(str(rejection))
    try:
        accepted = [checker.step(step) for step in steps]
    except Rejected as rejection:
        return CertificateVerdict(str(rejection), checker.valid_steps, bad_step=checker.valid_steps + 1)
    try:
        checker.answer(conclusion, answer)
        if version == "1":
            checker.reject_unsound_format_1(accepted, evidence["records"])
    except Rejected as rejection:
        return CertificateVerdict(str(rejection), checker.valid_steps)
    return CertificateVerdict(None, checker.valid_steps)


class RunChecker:
    """It checks the steps and answers of one run as they come. Each method accepts its part or raises Rejected.

    That the rules are what the policy's text means is for the caller to confirm.
    """

    def __init__(
        self,
        policy: Json,
        evidence: Json,
        as_of: str | None,
        *,
        whole: bool = True,
        evidence_type: EvidenceType = Evidence,
    ) -> None:
        """With `whole`, the evidence has all the records of the run, and each input selection is confirmed in full."""
        self._reader, self._policy = read_policy(policy)
        with placed_at("The evidence"):
            given, complete = read_strings(evidence["given"]), read_strings(evidence["complete"])
            self._evidence = evidence_type(self._policy, given, complete, whole=whole)
            for record in read_list(evidence["records"]):
                self._evidence.add_record(self._reader.record(record))
            if whole:
                self._evidence.require_every_record()
            for selection in read_list(evidence["selections"]):
                self._evidence.add_selection(self._reader.selection(selection))
            now = None if as_of is None else read_time(as_of)
        self._proof = Proof(Background(self._policy, self._evidence, now))
        self._announced: tuple[Json, str] = None, ""

    @property
    def valid_steps(self) -> int:
        return len(self._proof)

    def query(self, query: Json, question: str = "") -> None:
        """Announce a question before the steps that answer it, since it may bring predicates of its own.

        Its text names the sites of the query.
        """
        with placed_at("The question"):
            self._reader.admit(query.get("wordings", {}))
        self._announced = query, question

    def record(self, record: Json) -> None:
        """Add a record to evidence that is not whole.

        Selections that were accepted before are not checked against it. `batch/selection_completeness.py` does that.
        """
        with placed_at("The evidence"):
            self._evidence.add_record(self._reader.record(record))

    def selection(self, selection: Json) -> None:
        """Add a selection, once it is checked against the records that are here."""
        with placed_at("The evidence"):
            self._evidence.add_selection(self._reader.selection(selection))

    def step(self, written: Json) -> Step:
        """Add the next step to the proof, and return it as it was read."""
        number = len(self._proof) + 1
        try:  # This does what `placed_at` does, at less cost for each of a run's many steps.
            if read_integer(written["step"]) != number:
                raise Rejected(f"it is numbered {written['step']}: one is missing or out of order")
            step = self._reader.step(written)
            accept_step(self._proof, step)
        except _FAULTS as error:
            raise _placed(f"Step {number}", error) from None
        return step

    def answer(self, conclusion: Json, answer: Json) -> None:
        """Accept an answer if the steps that the conclusion cites give it."""
        with placed_at("The answer"):
            query = self._reader.query(conclusion["query"])
            announced, question = self._announced
            if conclusion["query"] == announced:
                self._evidence.keyed.admit_query(question, query)
            check_answer(self._proof, query, read_citations(conclusion), answer)

    def reject_unsound_format_1(self, steps: list[Step], records: Json) -> None:
        """Refuse a lone certificate that has passed so far, if it has the shape that `format1.py` describes."""
        with placed_at("The certificate"):
            used = {self._policy.stratum_of(predicate) for step in steps for predicate in predicates_of_step(step)}
            facts = (fact for record in records for fact in self._reader.record(record).facts)
            is_unsafe = format1.has_self_defeating_fact(self._policy, self._evidence, used, facts)
            require(not is_unsafe, format1.NOT_VOUCHED_FOR)


def read_policy(written: Json) -> tuple[Reader, Policy]:
    """Read a policy whose text matches its hash. Return it with the reader of all that uses its names."""
    with placed_at("The policy"):
        require(hashlib.sha256(written["text"].encode()).hexdigest() == written["sha256"], "its text was changed")
        # A batch has one policy many times. A plain one is read afresh, since a question may add to its predicates.
        return _read_rules(written) if written["plain"] else _read_rules_once(json.dumps({**written, "text": None}))


def _read_rules(written: Json) -> tuple[Reader, Policy]:
    reader = Reader(written)
    return reader, Policy(reader.rulebook)


@lru_cache(maxsize=4)
def _read_rules_once(text: str) -> tuple[Reader, Policy]:
    return _read_rules(json.loads(text))


def load_json(text: str | bytes) -> Json:
    """Parse JSON strictly. With a key given twice or an inexact number, two readers could see two certificates."""

    def unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        found: dict[str, Json] = {}
        for key, value in pairs:
            require(key not in found, "the key “{}” stands twice in one object", key)
            found[key] = value
        return found

    def no_float(written: str) -> None:
        raise Rejected(f"the number {written} must be written as a string")

    with placed_at("The JSON"):
        return json.loads(text, object_pairs_hook=unique_keys, parse_float=no_float, parse_constant=no_float)


@contextmanager
def placed_at(place: str) -> Iterator[None]:
    """Turn a rejection, or an error from malformed data, into a rejection that names this place."""
    try:
        yield
    except _FAULTS as error:
        raise _placed(place, error) from None


def _placed(place: str, error: Exception) -> Rejected:
    if isinstance(error, Rejected):
        return Rejected(f"{place}: {error}.")
    return Rejected(f"{place}: it is malformed ({type(error).__name__}: {str(error)[:200]}).")
