"""Deciding again what was decided elsewhere: is each answer right, and are its reasons valid?"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from policy_studio.actions.destinations import REVIEW, check_destination
from policy_studio.actions.policy import DataLike, Moment, PathLike, Policy, PolicyRun
from policy_studio.actions.spreadsheets.outside_decisions import OutsideDecision, OutsideDecisions, agree
from policy_studio.analysis.review.citations import Citations, Cited
from policy_studio.analysis.review.cited_proofs import CitedProofs
from policy_studio.language.diagnostics import PolicyError
from policy_studio.language.prose import listed
from policy_studio.logic.answers import Answer
from policy_studio.logic.errors import InputError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.progress import Progress
from policy_studio.logic.rules import Rule
from policy_studio.reports.spreadsheet import OutputSheet, write_sheets


@dataclass(frozen=True, slots=True)
class RuleReference:
    """A sentence of the policy, or a row of a table in it."""

    line: int
    label: str

    def __str__(self) -> str:
        return f"[{self.label}] (line {self.line})" if self.label else f"line {self.line}"


@dataclass(frozen=True, slots=True)
class ReviewedDecision:
    """One outside decision, with the verdicts on its answer and on its reasons."""

    row: int
    question: str
    given: str  # the answer as the file has it
    cited: str
    answer: Answer | None = None  # the policy's; None if the row could not be reviewed
    right: bool | None = None
    valid: bool | None = None  # None too where the file has no column of citations
    uncited: tuple[RuleReference, ...] = ()  # with these the reasons would be valid
    unrecognised: tuple[str, ...] = ()  # what was cited, but names nothing in the policy
    comment: str = ""

    @property
    def verdict(self) -> str:
        if self.right is None:
            return "not reviewed"
        if not self.right:
            return "wrong answer"
        if self.valid is None:
            return "right"
        return "right, with valid reasons" if self.valid else "right, but the reasons do not prove it"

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
    """The verdicts on a table of outside decisions."""

    decisions: tuple[ReviewedDecision, ...]
    has_citations: bool
    warnings: tuple[str, ...]

    @property
    def reviewed(self) -> int:
        """The number of rows that could be reviewed."""
        return sum(decision.right is not None for decision in self.decisions)

    @property
    def not_reviewed(self) -> int:
        return len(self.decisions) - self.reviewed

    @property
    def right(self) -> int:
        """The number of right answers."""
        return sum(bool(decision.right) for decision in self.decisions)

    @property
    def valid(self) -> int | None:
        """The number of answers that their cited rules prove, or None if the table cites nothing."""
        return sum(bool(decision.valid) for decision in self.decisions) if self.has_citations else None

    @property
    def faulted(self) -> list[ReviewedDecision]:
        """The rows that are wrong, have reasons that are not valid, or could not be reviewed."""
        return [decision for decision in self.decisions if not decision.right or decision.valid is False]

    def rate(self, count: int | None) -> float | None:
        """Return a count as a fraction of the reviewed rows."""
        return count / self.reviewed if count is not None and self.reviewed else None

    def proportion(self, count: int) -> str:
        """Return a count with its percentage, which is rounded down so that one fault in a thousand is not 100%."""
        percent = f" ({count * 1000 // self.reviewed / 10:g}%)" if self.reviewed else ""
        return f"{count:,} of {self.reviewed:,}{percent}"

    def summary(self) -> list[str]:
        """Return the sentences that give both rates, followed by the remarks."""
        lines = [f"Right answers: {self.proportion(self.right)}."]
        if self.valid is None:
            lines.append("Valid reasons: not judged, since the file has no column “cited”.")
        else:
            lines.append(f"Valid reasons: {self.proportion(self.valid)}.")
        return lines + self.remarks()

    def remarks(self) -> list[str]:
        """Return the sentences that qualify the rates."""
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
        """Write every row with its verdicts to a spreadsheet."""
        words = {True: "yes", False: "no", None: ""}
        rows = []
        for each in self.decisions:
            answer = "" if each.answer is None else str(each.answer)
            verdicts = words[each.right], words[each.valid], each.comment
            rows.append((str(each.row), each.question, each.given, each.cited, answer, *verdicts))
        headings = ("row", "question", "answer", "cited", "policy's answer", "right", "valid reasons", "comment")
        write_sheets(
            path,
            [OutputSheet("Review", headings, rows), OutputSheet("Rates", ["summary"], [[s] for s in self.summary()])],
        )


class ReviewFile:
    """The spreadsheet that a review goes to."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        """Raise InputError if the path may not be written over. Call this before the work, so that none is wasted."""
        check_destination(path, REVIEW, inputs)
        self._path = path

    def write(self, found: Review) -> None:
        found.write(self._path)


def review(
    policy: Policy,
    decisions: PathLike,
    data: DataLike = None,
    as_of: Moment = None,
    progress: Progress | None = None,
) -> Review:
    """Decide each row of a table of decisions again, and judge its answer and its cited rules.

    Each of the policy's own answers has passed the checker.
    """
    table = OutsideDecisions(Path(decisions), policy.read.book, data)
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
    """Reviews rows one by one. Rows that follow each other with the same `as of` share a run."""

    def __init__(self, policy: Policy, table: OutsideDecisions, data: DataLike, as_of: Moment) -> None:
        self._policy = policy
        self._table = table
        self.data = policy.load_data(data)
        self.cited = cache(Citations(policy.read.book).read)
        self._usual = self._current = self._started(as_of)
        self._moment = ""

    def _started(self, as_of: Moment) -> tuple[PolicyRun, CitedProofs]:
        run = self._policy.run(self.data, as_of, [decision.question for decision in self._table.decisions])
        return run, CitedProofs(run.session)

    def review(self, decision: OutsideDecision) -> ReviewedDecision:
        """Review a row. A row that cannot be read comes back with the cause as its comment."""
        try:
            if not decision.fault:
                return self._reviewed(decision)
            fault = decision.fault
        except PolicyError as error:
            fault = f"The question cannot be read. {error.problems[0].message}"
        except InputError as error:
            fault = str(error)
        return ReviewedDecision(decision.row, decision.question, str(decision.answer), decision.cited, comment=fault)

    def _reviewed(self, outside: OutsideDecision) -> ReviewedDecision:
        moment = self._table.moment(outside)
        if moment != self._moment:
            self._current = self._started(moment) if moment else self._usual
            self._moment = moment
        run, proofs = self._current
        question = run.parse(outside.question)
        decision, cited = run.ask(question), self.cited(outside.cited)
        right = agree(self._table.answer(outside, question.query), decision.answer)
        decision.conclusion()  # This has the checker confirm the policy's answer.
        judged = self._table.has_citations
        rules = proofs.uncited(question.query, cited.rules) if right and judged else ()
        uncited = _references(self._policy.read.book.rules[number - 1] for number in rules)
        comment = _comment(cited, uncited) if right else f"The policy gives {decision.answer}. {decision.reason()}"
        valid = (right and not uncited) if judged else None
        return ReviewedDecision(
            outside.row,
            outside.question,
            str(outside.answer).strip(),
            outside.cited,
            decision.answer,
            right,
            valid,
            uncited,
            cited.unrecognised,
            comment,
        )


def _references(rules: Iterable[Rule]) -> tuple[RuleReference, ...]:
    found = {RuleReference(rule.row_line or rule.origin.line, rule.origin.label) for rule in rules}
    return tuple(sorted(found, key=lambda reference: reference.line))


def _comment(cited: Cited, uncited: tuple[RuleReference, ...]) -> str:
    """Say which rules a right answer failed to cite, and which of its citations name nothing."""
    parts = []
    if uncited:
        needed = listed(list(map(str, uncited)), most=8)
        parts.append(f"A proof also needs {needed}." if cited.rules else f"No rule is cited. A proof needs {needed}.")
    if cited.unrecognised:
        quoted = listed([f"“{part[:80]}”" for part in cited.unrecognised], most=3)
        parts.append(f"No sentence of the policy is named by {quoted}.")
    return " ".join(parts)
