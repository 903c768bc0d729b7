"""Define the result of verifying a certificate, a report, an audit pack or a log."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final

from policy_studio.logic.answers import answer_text

_MOST_LISTED: Final = 20
_SYMBOLS: Final = {True: "✓", False: "✗", None: "-"}


@dataclass(frozen=True, slots=True)
class Check:
    """One line of a verification."""

    name: str
    passed: bool | None  # This is None where the check does not apply, or was not made.
    text: str

    def as_json(self) -> dict[str, Any]:
        """Return the check as JSON. Reports hold this too, so it is part of their format."""
        return {"name": self.name, "passed": self.passed, "text": self.text}


@dataclass(frozen=True, slots=True)
class VerifiedDecision:
    """What verification found of one decision in a file."""

    id: int | None  # This is its number in the log, if a receipt proves one.
    question: str
    answer: str | list[str]  # This is only a claim unless `valid` is True.
    valid: bool
    steps: int
    valid_steps: int
    bad_step: int | None
    standing: dict[str, Any] | None = None  # This is as in a JSON report, if a receipt proves it.

    @property
    def answer_text(self) -> str:
        return answer_text(self.answer)

    @property
    def standing_text(self) -> str:
        """The answer that stands for the case in words, or an empty text if that is simply the verified answer."""
        if not (standing := self.standing):
            return ""
        if standing["answer"] is None:
            return "Standing answer: erased"
        sources = []
        if standing["override"]:
            sources.append("a person's")
        if standing["decision"] != self.id:
            sources.append(f"superseded by decision {standing['decision']}")
        return f"Standing answer: {answer_text(standing['answer'])} ({'; '.join(sources)})" if sources else ""

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "question": self.question,
            "answer": self.answer,
            "valid": self.valid,
            "steps": self.steps,
            "valid_steps": self.valid_steps,
            "bad_step": self.bad_step,
            "standing": self.standing,
        }


@dataclass(frozen=True, slots=True)
class FileVerdict:
    """What verification found of a whole file. It is valid if it has no problems."""

    kind: str  # "certificate", "report", "PDF report", "audit pack" or "log"
    problems: tuple[str, ...]
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()  # These say what is not vouched for.

    @property
    def valid(self) -> bool:
        return not self.problems

    def as_json(self) -> dict[str, Any]:
        return {
            "valid": self.valid,
            "kind": self.kind,
            "problems": self.problems,
            "checks": [check.as_json() for check in self.checks],
            "notes": self.notes,
        }

    def lines(self) -> list[str]:
        """Return the verdict as lines of text, with a blank line between its groups."""
        width = max((len(check.name) for check in self.checks), default=0)
        groups = [
            [f"The {self.kind} is {'valid' if self.valid else 'NOT valid'}."],
            _capped([f"Problem: {problem}" for problem in self.problems]),
            _capped(self._answers()),
            [f"{_SYMBOLS[check.passed]} {check.name:<{width}}  {check.text}" for check in self.checks],
            [f"Note: {note}" for note in self.notes],
        ]
        lines: list[str] = []
        for group in filter(None, groups):
            if lines:
                lines.append("")
            lines += group
        return lines

    def _answers(self) -> list[str]:
        return []


@dataclass(frozen=True, slots=True)
class ReportVerdict(FileVerdict):
    """The verdict on a file that holds decisions."""

    decisions: tuple[VerifiedDecision, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """Return the verdict as JSON, in which `decisions` is a count, as it is for a log."""
        results = [one.as_json() for one in self.decisions]
        return FileVerdict.as_json(self) | {"decisions": len(results), "results": results}

    def _answers(self) -> list[str]:
        lines = []
        for one in self.decisions:
            if one.valid:
                number = f"Decision {one.id}: " if one.id else ""
                standing = f"  {one.standing_text}".rstrip()
                lines.append(f"{number}{one.question}  Verified answer: {one.answer_text}{standing}")
        return lines


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"And {more:,} more, which --json lists."] if more > 0 else lines
