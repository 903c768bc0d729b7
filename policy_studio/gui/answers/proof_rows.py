"""An explanation as the rows of a tree, which opens at the reasons that decided the matter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Final

from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.rows import TreeRow, paged

if TYPE_CHECKING:
    from policy_studio.explain.model import Detail, ExplainedStep, Explanation
    from policy_studio.logic.rules import Origin

_MOST_OPENED: Final = 6
_ALL: Final = "all"  # In place of a status, it opens every line.


@dataclass(frozen=True, slots=True)
class ProofPosition:
    """The step and the sentence that a row of a proof is about."""

    step: ExplainedStep | None = None
    origin: Origin | None = None
    repeated: bool = False  # its step is worked out at another row


def lines_used(explanation: Explanation) -> set[int]:
    """Return the lines of each sentence that the proof applies or rules out, but of a table only the rows that it
    applies.
    """
    origins, details = {step.origin for step in explanation.steps}, list(explanation.proof)
    details += [detail for step in explanation.steps if not step.routine for detail in step.details]
    for detail in details:
        origins.add(detail.origin)
        details += detail.children
    lines = set(explanation.lines)
    for origin in filter(None, origins):
        lines.update(range(origin.line, (origin.line if "\n|" in origin.text else origin.last_line) + 1))
    return lines


class ProofRows:
    """Builds the rows as they are opened. A step that is met again refers to the row that first showed it."""

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        self._shown: set[int] = set()
        self._opened = 0

    def roots(self) -> list[TreeRow]:
        """Return the rows at the root of the tree."""
        proof = self._explanation.proof
        return self._details(proof, _ALL if len(proof) <= 2 else "")

    def _details(self, details: Sequence[Detail], opens: str) -> list[TreeRow]:
        """Return the rows of some lines. `opens` is the status of those that decided the matter here, or `_ALL`."""
        return paged(details, partial(self._detail, opens=opens), "Lines")

    def _detail(self, detail: Detail, opens: str) -> TreeRow:
        steps = [self._explanation.steps[number - 1] for number in detail.steps]
        steps = [step for step in steps if not step.routine]
        opened = bool(steps or detail.children) and self._opens(detail, opens)
        # The root of a value's proof says in other words what its one step does.
        restated = opens == _ALL and self._explanation.kind == "value" and len(self._explanation.proof) == 1
        if (
            len(steps) == 1
            and not detail.children
            and (steps[0].claim == detail.text or (restated and not self._shown))
        ):
            return self._step(steps[0], marks.OF_STATUS[detail.status], opened)

        def children() -> list[TreeRow]:
            below = paged(steps, lambda step: self._step(step, marks.OF_STATUS[step.status], opens == _ALL), "Steps")
            return [*self._details(detail.children, detail.status if opened else ""), *below]

        mark, place = marks.OF_STATUS[detail.status], ProofPosition(origin=detail.origin)
        return TreeRow(detail.text, mark, "", place, children if steps or detail.children else None, opened)

    def _opens(self, detail: Detail, opens: str) -> bool:
        """Return whether a line starts open. Only the first few that decide the matter do."""
        if opens == _ALL:
            return True
        # Conditions that hold need no more said, but a list of them, a failure and an Unknown do.
        deciding = detail.status == opens and (bool(detail.children) or opens != "holds")
        self._opened += deciding
        return deciding and self._opened <= _MOST_OPENED

    def _step(self, step: ExplainedStep, mark: marks.Mark, opened: bool) -> TreeRow:
        note = f"Step {step.number}, {step.how}"
        if step.details and step.number in self._shown:
            return TreeRow(
                step.claim,
                mark,
                f"Step {step.number}, shown elsewhere in this proof",
                ProofPosition(step, step.origin, True),
            )
        self._shown.add(step.number)
        statuses = {detail.status for detail in step.details}
        deciding = step.status if step.status in statuses else "holds"
        opens = deciding if opened else ""
        children = partial(self._details, step.details, opens) if step.details else None
        return TreeRow(step.claim, mark, note, ProofPosition(step, step.origin), children, opened)
