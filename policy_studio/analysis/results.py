"""Define what analysis and comparison report. All of it is plain data, and importing it loads no solver."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias

FindingKind: TypeAlias = Literal["conflict", "gap", "dead rule", "broken guarantee"]
CheckKind: TypeAlias = Literal["conflict", "gap", "dead rule", "guarantee", "equivalence"]
# "proved within limits" leaves out only the cases in which a calculation passes one of the program's limits.
Status: TypeAlias = Literal["proved", "proved within limits", "no case", "found", "not analysed"]

# This many records of each kind are searched, unless the user says otherwise.
RECORDS_WITHOUT_LOOPS: Final = 6
DEFAULT_RECORDS: Final = 3
DEFAULT_SECONDS: Final = 60


@dataclass(frozen=True, slots=True)
class PolicySentence:
    """A sentence of the policy, or a row of a table."""

    line: int
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class ExampleCase:
    """A counterexample as it is reported: some records and a question that show a finding."""

    facts: tuple[str, ...]  # a whole file of facts, one sentence each
    relevant: tuple[str, ...]  # those that the question can turn on
    as_of: str | None  # if the policy reads the clock
    question: str
    example: str  # an `## Example` block to append to the policy


@dataclass(frozen=True, slots=True)
class PolicyFault:
    """A fault of the policy, with a case that the reasoner has confirmed."""

    kind: FindingKind
    message: str
    sentences: tuple[PolicySentence, ...]
    case: ExampleCase
    answer: str  # the reasoner's, to the case's question

    @property
    def lines(self) -> list[int]:
        return sorted({sentence.line for sentence in self.sentences})


@dataclass(frozen=True, slots=True)
class SolverCheck:
    """One thing that was asked of the solver, and how far the answer reaches."""

    about: CheckKind
    subject: str
    line: int
    status: Status
    detail: str  # "proved", "no case with up to 3 records of each kind", "not analysed: …"

    @property
    def as_search_result(self) -> str:
        """The detail as the result of a search for faults, in which a proof means that “there are none”."""
        return self.detail.replace("proved", "there are none", 1)


@dataclass(frozen=True, slots=True)
class Analysis:
    """All that was found in one policy, and all that was checked."""

    findings: tuple[PolicyFault, ...]
    checks: tuple[SolverCheck, ...]

    @property
    def guarantees(self) -> list[SolverCheck]:
        return [check for check in self.checks if check.about == "guarantee"]

    @property
    def unsettled(self) -> list[SolverCheck]:
        """The checks that neither found something nor cover every case."""
        return [check for check in self.checks if check.status not in ("proved", "found")]


@dataclass(frozen=True, slots=True)
class Cause:
    """The edit, or the corrected fact, that is responsible for a change."""

    title: str  # "Line 23: The meal limit is $80."
    old: tuple[PolicySentence, ...] = ()
    new: tuple[PolicySentence, ...] = ()
    short_title: str = field(default="", compare=False)  # This is the title without the sentences' old words.


@dataclass(frozen=True, slots=True)
class Change:
    """A decision whose answer differs between two versions, or under corrected data."""

    question: str
    before: str
    after: str
    outcome: str  # "payable"
    cause: Cause
    decision: int | None = None  # its number in the log
    lists_names: bool = False  # it answers `Which`, so `before` and `after` are lists written as JSON


@dataclass(frozen=True, slots=True)
class Group:
    """The changed decisions that have one cause."""

    cause: Cause
    count: int
    moves: tuple[tuple[str, int], ...]  # ("payable: False → True", 12), most frequent first
    new_answers: tuple[tuple[str, int], ...] = ()  # This counts the decisions that move to each sort of answer.


@dataclass(frozen=True, slots=True)
class Difference:
    """A case that tells two versions apart."""

    outcome: str
    before: str
    after: str
    cause: Cause
    case: ExampleCase  # in the new version's words
    old_case: tuple[str, ...]  # its facts in the old version's
    fully_known: bool  # or else it has blanks


@dataclass(frozen=True, slots=True)
class VersionComparison:
    """All that a comparison found, both in the decisions at hand and over all possible cases."""

    compared: int  # decisions, of the data or the log
    changed: tuple[Change, ...]
    groups: tuple[Group, ...]  # largest first
    differences: tuple[Difference, ...]
    checks: tuple[SolverCheck, ...]  # one for each outcome, scope and reason, and for each edit that is not compared
    verdict: str  # over all possible cases, in a sentence
    warnings: tuple[str, ...] = ()

    @property
    def equivalent(self) -> bool | None:
        """True if the versions are proved equivalent, False if they differ, and None if neither is shown."""
        if self.differences:
            return False
        return True if self.checks and all(check.status == "proved" for check in self.checks) else None
