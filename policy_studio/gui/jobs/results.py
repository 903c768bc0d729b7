"""What passes between the window and its children about answers and logs. Importing it loads little else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from policy_studio.actions.offline.certificates import Verification
    from policy_studio.actions.what_if import Blank
    from policy_studio.audit.model import DecisionRow, Filter, LogState
    from policy_studio.explain.model import Explanation
    from policy_studio.gui.jobs.inputs import Inputs

PAGE_SIZE: Final = 200


class ResultLine(NamedTuple):
    """One line of what a check found, or of what a log says."""

    title: str
    text: str
    passed: bool | None = None  # None for what was not checked


class RowCell(NamedTuple):
    """One cell of the row that a fact came from."""

    heading: str
    text: str
    predicate: str
    typed: bool


class Headline(NamedTuple):
    """What is shown in place of the policy's answer, where that is not the one that stands."""

    answer: str | None  # it chooses the symbol; None for an answer that no longer stands
    text: str


@dataclass(frozen=True, slots=True)
class CheckedAnswer:
    """An answer with the checker's verdict. It has an explanation only if its proof holds."""

    question: str
    explanation: Explanation | None
    verification: Verification
    claims: tuple[str, ...] = ()  # of each step
    problems: tuple[str, ...] = ()  # why no answer is shown
    warnings: tuple[str, ...] = ()
    record: tuple[ResultLine, ...] = ()  # what a log says of the decision
    standing: str = ""  # what a reader must know beside the answer
    headline: Headline | None = None
    blanks: tuple[Blank, ...] = ()  # what a person could supply to settle a trial's Unknown
    rows: Mapping[tuple[str, str], tuple[RowCell, ...]] = field(default_factory=dict)  # by kind and name


class ShownTrial(NamedTuple):
    """An answer from the open policy, with the inputs that it was worked out from."""

    inputs: Inputs
    question: str
    checked: CheckedAnswer


class LogEntry(NamedTuple):
    """One decision of a log. The id 0 stands for the log as a whole."""

    log: Path
    id: int


class ShownPage(NamedTuple):
    """One page of a list of decisions. `total` counts those of all pages."""

    rows: Sequence[DecisionRow]
    answers: Sequence[str]  # their results, with units
    total: int


class DecisionSelection(NamedTuple):
    """Some of a log's decisions: those that meet a filter, or a sample of those."""

    log: Path
    where: Filter
    sample: tuple[int, str] | None  # its size and seed


class DataMessage(NamedTuple):
    """What a run logged about a problem in its data."""

    severity: str
    text: str


class LogOverview(NamedTuple):
    """What a log says of itself."""

    state: LogState
    messages: Mapping[int, Sequence[DataMessage]]  # by the number of the run


@dataclass(frozen=True, slots=True)
class VerdictSummary:
    """The result of verifying or replaying."""

    passed: bool
    headline: str
    findings: tuple[ResultLine, ...]


class Reported(NamedTuple):
    """One decision of a report."""

    question: str
    valid: bool
    headline: Headline | None


@dataclass(frozen=True, slots=True)
class Report:
    """A report that was verified, with the digest that its file had then."""

    path: Path
    sha256: str
    verdict: VerdictSummary
    problems: tuple[str, ...]
    decisions: tuple[Reported, ...]


def shown_time(time: str) -> str:
    """Return a logged ISO time as a person reads it."""
    return time.replace("T", " ").removesuffix("Z")
