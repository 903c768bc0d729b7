"""Define an explanation as plain data. All of its text is plain text, never markup."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from policy_studio.logic.records import Atom, Source
from policy_studio.logic.rules import Origin

# This is how a line of a proof came out. A "note" is neither a condition nor a result.
Status = Literal["holds", "fails", "unknown", "conflict", "note"]


@dataclass(frozen=True, slots=True)
class Detail:
    """One line under a step: a condition with its figures, a total's member, or a rule that did not apply."""

    text: str
    status: Status
    steps: tuple[int, ...] = ()  # These steps establish it, and a tree opens them on demand.
    children: tuple[Detail, ...] = ()
    origin: Origin | None = None  # A line about a rule has the rule's sentence.
    atom: Atom | None = None  # In a step about several atoms, this is the one whose line it is.
    is_heading: bool = False  # It only names the records that its children are about.


@dataclass(frozen=True, slots=True)
class ExplainedStep:
    """One step of a certificate, in English."""

    number: int
    kind: str  # "input", "rule", "value", "total", "closing" or "settled"
    claim: str  # This is what it establishes, as a sentence.
    status: Status
    how: str  # "by [Late] (line 12)", "given in claims.csv, row 4", "presumed by line 30"
    details: tuple[Detail, ...] = ()
    uses: tuple[int, ...] = ()
    origin: Origin | None = None  # This is the sentence that was applied or stated, with its label and citation.
    line: int = 0  # This is that sentence's line, or its table row's.
    # The next three are for a fact: where it was read, the kind and name of its subject, and its predicate.
    source: Source | None = None
    record: tuple[str, str] | None = None
    predicate: str = ""
    routine: bool = False  # It only confirms that nothing contradicts what other steps show.
    presumed: bool = False  # It applies a presumption.


@dataclass(frozen=True, slots=True)
class Explanation:
    """An answer with its reasons, its proof and what that proof takes for granted."""

    question: str
    answer: str  # This is "True", "False", "Unknown", "Conflict", a value with its unit, or names.
    kind: str  # This is one of those four words, "value" or "names".
    reasons: tuple[str, ...]  # These are a few plain sentences, and the first is the main one.
    proof: tuple[Detail, ...]  # This is the top of the tree.
    steps: tuple[ExplainedStep, ...]  # Step n is steps[n - 1].
    premises: tuple[str, ...]  # These are the presumptions, the closed world, the selections and the clock.
    missing: tuple[str, ...] = ()  # These facts would help settle an Unknown.
    open_atoms: tuple[Atom, ...] = ()  # An Unknown waits for these atoms, nearest first.

    @property
    def facts(self) -> tuple[ExplainedStep, ...]:
        return tuple(step for step in self.steps if step.kind == "input")

    @property
    def lines(self) -> frozenset[int]:
        """The lines of the policy that the proof uses."""
        return frozenset(step.line for step in self.steps if step.line)
