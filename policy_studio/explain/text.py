"""Lay an explanation out as lines of plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Final

from policy_studio.explain.model import Detail, ExplainedStep, Explanation, Status

# An answer is always a word and a symbol, never a colour alone.
ANSWER_SYMBOLS: Final = {"True": "✓", "False": "✗", "Unknown": "?", "Conflict": "≠", "value": "=", "names": "="}
STATUS_SYMBOLS: Final[dict[Status, str]] = {"holds": "✓", "fails": "✗", "unknown": "?", "conflict": "≠", "note": "·"}


def step_references(numbers: Sequence[int]) -> str:
    """Return “ (step 3)” or “ (steps 3, 4)”, or an empty text for no steps."""
    if not numbers:
        return ""
    noun = "steps" if len(numbers) > 1 else "step"
    return f" ({noun} {', '.join(map(str, numbers))})"


def step_lines(step: ExplainedStep, *, quoting: bool = True) -> Iterator[str]:
    yield f"{step.number:>3}. {step.claim.removesuffix('.')}, {step.how}."
    if quoting and step.origin and step.kind not in ("input", "closing"):
        words = step.origin.text.split("\n|")[0]
        yield from (f"     {line}" for line in f"“{words}”".split("\n"))
    if quoting and step.origin and step.origin.citation:
        yield f"     > {step.origin.citation}"
    yield from _detail_lines(step.details, 5)


def _detail_lines(details: Sequence[Detail], indent: int) -> Iterator[str]:
    for detail in details:
        yield f"{' ' * indent}{STATUS_SYMBOLS[detail.status]} {detail.text}{step_references(detail.steps)}"
        yield from _detail_lines(detail.children, indent + 2)


def proof_lines(explanation: Explanation) -> Iterator[str]:
    """Yield the steps. A rule is quoted once for many steps in a row, such as one for each day of a range."""
    for _, alike in groupby(explanation.steps, key=lambda step: (step.origin, step.kind)):
        for position, step in enumerate(alike):
            yield from step_lines(step, quoting=not position)


def state_lines(steps: Sequence[ExplainedStep]) -> Iterator[str]:
    """Yield a run as a sequence of states. The first holds the facts, and each later one adds one step's claim."""
    facts = [step for step in steps if step.kind == "input"]
    yield f"State 0: the facts ({len(facts)})"
    yield from (f"    {step.claim}" for step in facts)
    for state, step in enumerate((step for step in steps if step.kind not in ("input", "settled")), 1):
        yield f"State {state}: {'close a set' if step.kind == 'closing' else 'apply a rule'}, {step.how}"
        yield from (f"    {STATUS_SYMBOLS[detail.status]} {detail.text}" for detail in step.details)
        yield f"    + {step.claim}"
