"""What the log tells its readers. All of it is plain data, which can cross to another process."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Final

from policy_studio.evidence.model import DataFile, TableAccount
from policy_studio.language.inflection import plural
from policy_studio.language.prose import listed
from policy_studio.logic.answers import answer_text
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Question

PARTIAL_RUN: Final = "Partial: it answers questions that were asked, and not every outcome of every record."
# A stored message has no kind, so one about a typed fact is known by how it begins.
TYPED_NOTE: Final = "Typed by "


class LogError(InputError):
    """The log cannot be read or written."""


@dataclass(frozen=True, slots=True)
class Act:
    """Who did something, and when. A name is only a claim, so it comes with the fingerprint of its key."""

    actor: str
    fingerprint: str
    time: str  # UTC, as 2026-03-10T09:00:00Z


@dataclass(frozen=True, slots=True)
class Approval:
    """A person's signed statement about a policy version."""

    by: Act
    meaning: str
    position: int  # in the log: it came before a run whose position is greater


@dataclass(frozen=True, slots=True)
class PolicyVersion:
    """One text of a policy, with who logged it first and who approved it."""

    sha256: str
    name: str  # of the file from which it was first logged; may be empty
    author: Act
    approvals: tuple[Approval, ...]


@dataclass(frozen=True, slots=True)
class Override:
    """A person's answer in place of the policy's."""

    by: Act
    answer: str | list[str]  # as in a certificate; format 1 also allowed free text
    reason: str
    position: int
    decision: int  # the id of the one on which it was made
    replaced: str | list[str]  # the policy's answer in that decision

    @property
    def answer_text(self) -> str:
        return answer_text(self.answer)


@dataclass(frozen=True, slots=True)
class Standing:
    """The one answer that stands for a case: that of its latest decision, or a person's."""

    decision: int  # the id of the latest
    answer: str | list[str] | None  # None if an erasure took it
    override: Override | None = None  # if the answer is a person's; it may be carried over from an earlier decision
    lapsed: Override | None = None  # if the policy's answer is no longer the one overridden: it needs a second look

    @property
    def answer_text(self) -> str:
        return "erased" if self.answer is None else answer_text(self.answer)

    @property
    def carried_over(self) -> bool:
        return self.override is not None and self.override.decision != self.decision


@dataclass(frozen=True, slots=True)
class LoggedErasure:
    """An erasure that was carried out."""

    by: Act
    reason: str
    entries: int  # how many it blanked


@dataclass(frozen=True, slots=True)
class RunInfo:
    """What the events of one run say of it."""

    number: int  # from 1
    position: int
    by: Act
    policy: PolicyVersion
    as_of: str | None
    program: str  # the version of Policy Studio
    files: tuple[DataFile, ...]
    tables: tuple[TableAccount, ...]
    planned: int  # how many decisions it set out to make
    finished: bool  # False if it was cut short, or is still going
    has_stored_proofs: bool = False  # It is of format 1. A later run's proofs are built when they are wanted.
    partial: bool = False  # it answers questions that were asked, and not every outcome

    @property
    def approval(self) -> Approval | None:
        """The last approval that came before the run."""
        return next((item for item in reversed(self.policy.approvals) if item.position < self.position), None)


@dataclass(frozen=True, slots=True)
class DecisionRow:
    """One decision as a listing shows it. Of an erased decision only the id and the erasure are left."""

    id: int
    erased: bool = False
    time: str = ""
    actor: str = ""
    run: int = 0
    policy: str = ""  # the SHA-256 of its text
    question: str = ""
    answer: str | list[str] = ""  # the policy's, as in a certificate
    outcome: str = ""  # which `Decide` it answers; empty for a question that was asked
    about: tuple[tuple[str, str], ...] = ()  # the kind and name of each record that the question names
    overrides: tuple[Override, ...] = ()  # those made on this decision, oldest first
    erasure: LoggedErasure | None = None
    standing: Standing | None = None  # of its case, today
    result: Standing | None = None  # what stood for its case while it was the latest decision

    @property
    def answer_text(self) -> str:
        return answer_text(self.answer)

    @property
    def superseded_by(self) -> int | None:
        """The id of its case's latest decision, if that is another."""
        return self.standing.decision if self.standing and self.standing.decision != self.id else None

    @property
    def status(self) -> str:
        """The few words that a table has beside its result."""
        if self.superseded_by:
            return f"superseded by {self.superseded_by}"
        if self.result and self.result.lapsed:
            return "needs a second look"
        override = self.result.override if self.result else None
        return f"carried over from {override.decision}" if override and override.decision != self.id else ""


@dataclass(frozen=True, slots=True)
class Filter:
    """The conditions of a search. A decision must meet every one that is set, and an erased decision meets none."""

    since: date | None = None  # days in UTC, both ends included
    until: date | None = None
    policy: str = ""  # the start of a version's SHA-256
    answer: str = ""
    record: str = ""  # the question names it
    evidence: str = ""  # the proof uses this record
    rule: str = ""  # the proof applies the rule with this label, or on this line
    text: str = ""  # in the question, the answer or an override, in any case
    actor: str = ""
    run: int = 0
    overridden: bool = False  # an override was made on it, or carried over to it
    second_look: bool = False  # it is its case's latest, and an override on the case has lapsed


@dataclass(frozen=True, slots=True)
class DecisionListing:
    """A part of a listing of decisions."""

    rows: tuple[DecisionRow, ...]
    total: int  # how many match, on all pages


@dataclass(frozen=True, slots=True)
class LogState:
    """What the log says of itself. Only verifying it shows that this is so."""

    log: str  # its random identity
    entries: int
    decisions: int  # erased ones too
    erased_decisions: int
    overrides: int  # erased ones too
    root: str
    signed: Act  # the last checkpoint
    policies: tuple[PolicyVersion, ...]
    runs: tuple[RunInfo, ...]
    erasures: tuple[LoggedErasure, ...] = ()
    erased_overrides: int = 0


@dataclass(frozen=True, slots=True)
class OverriddenCases:
    """The cases that have an override, each by the id of its latest decision."""

    overridden: tuple[int, ...]  # a person's answer stands
    second_look: tuple[int, ...]  # the override has lapsed


@dataclass(frozen=True, slots=True)
class LoggedDecision:
    """A decision with the certificate and the receipt that were cut from the log. The receipt is not yet checked."""

    row: DecisionRow
    run: RunInfo
    question: Question
    certificate: Json
    receipt: Json
    problem: str | None  # It is None if the step checker has passed the certificate, with the logged answer.


@dataclass(frozen=True, slots=True)
class Erasure:
    """What erasing a record destroys, and what it leaves."""

    kind: str
    name: str
    entries: dict[str, int]  # how many of each kind
    decisions: tuple[int, ...]
    survivals: tuple[str, ...]  # sentences that say where the name will still stand
    unsettled: tuple[int, ...] = ()  # decisions that stay, but whose cases lose their standing answers
    also: tuple[tuple[str, str], ...] = ()  # the kind and name of each record that names it, and goes with it
    named_by: tuple[tuple[str, str], ...] = ()  # and of each that names it and stays

    @property
    def consequences(self) -> list[str]:
        """The sentences that say what it leaves behind."""
        sentences = list(self.survivals or ["Its name stays nowhere in the log."])
        if self.unsettled:
            ids = listed(list(map(str, self.unsettled)), most=20)
            lost = (
                f"The case of decision {ids} is left with no standing answer, until it is decided again or overridden."
            )
            sentences.insert(0, lost)
        return sentences


def named_by_kind(records: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return, for each kind, words such as “2 claims (C1 and C4)” for those of the records that are of it."""
    names: dict[str, list[str]] = {}
    for kind, name in records:
        names.setdefault(kind, []).append(name)
    return {
        kind: f"{len(own):,} {kind if len(own) == 1 else plural(kind)} ({listed(own, most=10)})"
        for kind, own in names.items()
    }
