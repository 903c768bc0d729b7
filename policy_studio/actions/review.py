"""Deciding again what was decided elsewhere: is each answer right, and are its reasons valid?"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from policy_studio.actions.decision_tables import DecisionTable, OutsideDecision, agree
from policy_studio.actions.policy import DataLike, Moment, PathLike, Policy, PolicyRun
from policy_studio.analysis.review.citations import Citations, Cited
from policy_studio.analysis.review.cited_proofs import CitedProofs
from policy_studio.evidence.options import DataPaths, ReadingOptions
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.printer import listed
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Rule
from policy_studio.reports.spreadsheet import Sheet, write_sheets
from policy_studio.runs.questions import kinds_of_names


@dataclass(frozen=True, slots=True)
class Reference:
    """A sentence of the policy, or a row of a table."""

    line: int
    label: str

    def __str__(self) -> str:
        return f"[{self.label}] (line {self.line})" if self.label else f"line {self.line}"


@dataclass(frozen=True, slots=True)
class Reviewed:
    row: int
    question: str
    given: str  # the answer as the file has it
    cited: str
    answer: Answer | None = None  # the policy's; None if the row could not be reviewed
    right: bool | None = None
    valid: bool | None = None  # None too where the file has no column of citations
    uncited: tuple[Reference, ...] = ()  # with these the reasons would be valid
    unrecognised: tuple[str, ...] = ()  # what was cited, but names nothing in the policy
    comment: str = ""

    @property
    def verdict(self) -> str:
        if not self.right:
            return "not reviewed" if self.right is None else "wrong answer"
        return {True: "right, with valid reasons", False: "right, but the reasons do not prove it", None: "right"}[
            self.valid
        ]

    def as_json(self) -> Json:
        return {
            "row": self.row,
            "question": self.question,
            "given": self.given,
            "answer": None if self.answer is None else self.answer.json,
            "right": self.right,
            "valid": self.valid,
            "uncited": [reference.line for reference in self.uncited],
            "unrecognised": self.unrecognised,
            "comment": self.comment,
        }


@dataclass(frozen=True, slots=True)
class Review:
    decisions: tuple[Reviewed, ...]
    has_citations: bool
    warnings: tuple[str, ...]

    @property
    def reviewed(self) -> int:
        return sum(decision.right is not None for decision in self.decisions)

    @property
    def not_reviewed(self) -> int:
        return len(self.decisions) - self.reviewed

    @property
    def right(self) -> int:
        return sum(bool(decision.right) for decision in self.decisions)

    @property
    def valid(self) -> int | None:
        return sum(bool(decision.valid) for decision in self.decisions) if self.has_citations else None

    @property
    def faulted(self) -> list[Reviewed]:
        return [decision for decision in self.decisions if not decision.right or decision.valid is False]

    def rate(self, count: int | None) -> float | None:
        return count / self.reviewed if count is not None and self.reviewed else None

    def share(self, count: int) -> str:
        """Rounded down, so that one fault in a thousand is not 100%."""
        percent = f" ({count * 1000 // self.reviewed / 10:g}%)" if self.reviewed else ""
        return f"{count:,} of {self.reviewed:,}{percent}"

    def summary(self) -> list[str]:
        lines = [f"Right answers: {self.share(self.right)}."]
        if self.valid is None:
            lines.append("Valid reasons: not judged, since the file has no column “cited”.")
        else:
            lines.append(f"Valid reasons: {self.share(self.valid)}.")
        return lines + self.remarks()

    def remarks(self) -> list[str]:
        lines = []
        if unknown := sum(bool(decision.valid) and decision.answer == "Unknown" for decision in self.decisions):
            lines.append(
                f"Counted as valid: {unknown:,} that rightly said Unknown, for which there is no rule to cite."
            )
        if self.not_reviewed:
            lines.append(f"Rows that could not be reviewed, and count in neither rate: {self.not_reviewed:,}.")
        return lines

    def as_json(self) -> Json:
        return {
            "reviewed": self.reviewed,
            "not_reviewed": self.not_reviewed,
            "right_answers": self.right,
            "valid_reasons": self.valid,
            "right_answer_rate": self.rate(self.right),
            "valid_reason_rate": self.rate(self.valid),
            "decisions": [decision.as_json() for decision in self.decisions],
            "warnings": self.warnings,
        }

    def write(self, path: Path) -> None:
        words = {True: "yes", False: "no", None: ""}
        rows = [
            (
                *(str(d.row), d.question, d.given, d.cited, "" if d.answer is None else str(d.answer)),
                *(words[d.right], words[d.valid], d.comment),
            )
            for d in self.decisions
        ]
        headings = ("row", "question", "answer", "cited", "policy's answer", "right", "valid reasons", "comment")
        write_sheets(
            path, [Sheet("Review", headings, rows), Sheet("Rates", ["summary"], [[s] for s in self.summary()])]
        )


def review(
    policy: Policy,
    decisions: PathLike,
    data: DataLike = None,
    as_of: Moment = None,
    progress: Progress | None = None,
) -> Review:
    """Each of the policy's own answers has passed the checker."""
    options = data.options if isinstance(data, DataPaths) else ReadingOptions()
    table = DecisionTable(Path(decisions), policy.read.book, options)
    reviewer = _Reviewer(policy, table, data, as_of)
    found = []
    # Those that cite the same rules share their runs of the reasoner.
    for decision in sorted(table.decisions, key=lambda d: (str(d.as_of), sorted(reviewer.cited(d.cited).rules))):
        found.append(reviewer.review(decision))
        if progress:
            progress(len(found), len(table.decisions))
    found.sort(key=lambda reviewed: reviewed.row)
    return Review(tuple(found), table.has_citations, tuple(map(str, reviewer.data.problems)))


class _Reviewer:
    def __init__(self, policy: Policy, table: DecisionTable, data: DataLike, as_of: Moment) -> None:
        self._policy = policy
        self._table = table
        self.data = policy.load_data(data)
        self.cited = cache(Citations(policy.read.book).read)
        self._usual = self._current = self._started(as_of)
        self._moment = ""

    def _started(self, as_of: Moment) -> tuple[PolicyRun, CitedProofs]:
        run = self._policy.run(self.data, as_of, [decision.question for decision in self._table.decisions])
        return run, CitedProofs(run.session)

    def review(self, decision: OutsideDecision) -> Reviewed:
        try:
            if not decision.fault:
                return self._reviewed(decision)
            fault = decision.fault
        except PolicyError as error:
            fault = f"The question cannot be read. {error.problems[0].message}"
        except InputError as error:
            fault = str(error)
        return Reviewed(decision.row, decision.question, str(decision.answer), decision.cited, comment=fault)

    def _reviewed(self, outside: OutsideDecision) -> Reviewed:
        if (moment := self._table.moment(outside) if outside.as_of else "") != self._moment:
            self._moment, self._current = moment, self._started(moment) if moment else self._usual
        run, proofs = self._current
        question = self._policy.read.question(outside.question, kinds_of_names(self.data.evidence))
        decision, cited = run.ask(question), self.cited(outside.cited)
        right = agree(self._table.answer(outside, question.query), decision.answer)
        decision.conclusion()
        judged = self._table.has_citations
        rules = proofs.uncited(question.query, cited.rules) if right and judged else ()
        uncited = _references(self._policy.read.book.rules[number - 1] for number in rules)
        comment = _comment(cited, uncited) if right else f"The policy gives {decision.answer}. {decision.reason()}"
        return Reviewed(
            outside.row, outside.question, str(outside.answer).strip(), outside.cited, decision.answer, right,
            right and not uncited if judged else None, uncited, cited.unrecognised, comment,
        )  # fmt: skip


def _references(rules: Iterable[Rule]) -> tuple[Reference, ...]:
    found = {Reference(rule.row_line or rule.origin.line, rule.origin.label) for rule in rules}
    return tuple(sorted(found, key=lambda reference: reference.line))


def _comment(cited: Cited, uncited: tuple[Reference, ...]) -> str:
    parts = []
    if uncited:
        needed = listed(list(map(str, uncited)), most=8)
        parts.append(f"A proof also needs {needed}." if cited.rules else f"No rule is cited. A proof needs {needed}.")
    if cited.unrecognised:
        quoted = listed([f"“{part[:80]}”" for part in cited.unrecognised], most=3)
        parts.append(f"No sentence of the policy is named by {quoted}.")
    return " ".join(parts)
