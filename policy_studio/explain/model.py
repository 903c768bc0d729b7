"""An explanation as plain data. All of its text is plain text, never markup."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from policy_studio.logic.records import Atom, Source
from policy_studio.logic.rules import Origin

# How a line of a proof came out. "note" is neither a condition nor a result.
Status = Literal["holds", "fails", "unknown", "conflict", "note"]


@dataclass(frozen=True, slots=True)
class Detail:
    """One line under a step: a condition with its figures, a total's member, or a rule that did not apply."""

    text: str
    status: Status
    steps: tuple[int, ...] = ()  # the steps that establish it; a tree opens them on demand
    children: tuple[Detail, ...] = ()
    origin: Origin | None = None  # the sentence, for a line about a rule


@dataclass(frozen=True, slots=True)
class ExplainedStep:
    number: int
    kind: str  # "input", "rule", "value", "total", "closing" or "settled"
    claim: str  # what it establishes, as a sentence
    status: Status
    how: str  # "by [Late] (line 12)", "given in claims.csv, row 4", "presumed by line 30"
    details: tuple[Detail, ...] = ()
    uses: tuple[int, ...] = ()
    origin: Origin | None = None  # the sentence that was applied or stated, with its label and citation
    line: int = 0  # that sentence's line, or its table row's
    source: Source | None = None  # where a fact was read
    record: tuple[str, str] | None = None  # the kind and name of a fact's subject
    predicate: str = ""  # of a fact
    routine: bool = False  # it only confirms that nothing contradicts what other steps show


@dataclass(frozen=True, slots=True)
class Explanation:
    question: str
    answer: str  # "True", "False", "Unknown", "Conflict", a value with its unit, or names
    kind: str  # one of those four words, "value" or "names"
    reasons: tuple[str, ...]  # a few plain sentences; the first is the main one
    proof: tuple[Detail, ...]  # the top of the tree
    steps: tuple[ExplainedStep, ...]  # step n is steps[n - 1]
    premises: tuple[str, ...]  # presumptions, the closed world, selections and the clock
    missing: tuple[str, ...] = ()  # what would help settle an Unknown
    open_atoms: tuple[Atom, ...] = ()  # the statements and values that an Unknown waits for, nearest first

    @property
    def facts(self) -> tuple[ExplainedStep, ...]:
        return tuple(step for step in self.steps if step.kind == "input")

    @property
    def lines(self) -> frozenset[int]:
        """The lines of the policy that the proof uses."""
        return frozenset(step.line for step in self.steps if step.line)
