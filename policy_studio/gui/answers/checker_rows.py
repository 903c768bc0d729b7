"""The independent checker's verdict, step by step."""

from __future__ import annotations

from collections.abc import Iterable

from policy_studio.gui.jobs.results import CheckedAnswer, ResultLine
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.rows import TreeRow, paged
from policy_studio.language.inflection import counted


def checker_summary(checked: CheckedAnswer) -> tuple[marks.Mark, str]:
    """Return the checker's verdict as a mark and one line."""
    verification = checked.verification
    if verification.valid:
        return marks.VALID, f"Checker: {verification.valid_steps:,} of {counted(verification.steps, 'step')} valid"
    if verification.bad_step:
        return marks.INVALID, f"Checker: step {verification.bad_step:,} of {verification.steps:,} is wrong"
    return marks.INVALID, "Checker: the proof is rejected"


def checker_rows(checked: CheckedAnswer) -> list[TreeRow]:
    """Return a row for each step, after the problems or the premises. The subject of a step's row is its number."""
    verification = checked.verification

    def step(number: int) -> TreeRow:
        claim = checked.claims[number - 1]
        if number == verification.bad_step:
            return TreeRow(
                verification.problems[0], marks.INVALID, f"The first bad step. It claims {claim}", number, strong=True
            )
        if number <= verification.valid_steps:
            return TreeRow(claim, marks.VALID, f"Step {number}: valid", number)
        return TreeRow(claim, marks.UNCHECKED, f"Step {number}: not checked", number)

    numbers, bad = range(1, len(checked.claims) + 1), verification.bad_step or 0
    steps = paged(numbers, step, "Steps", open_at=bad - 1)
    if checked.explanation is None:
        beside_step = verification.problems[:1] if bad in numbers else ()
        return [*(TreeRow(problem, marks.ERROR) for problem in checked.problems if problem not in beside_step), *steps]
    trusted = (*checked.explanation.premises, "The facts are true, and the policy and the data were read rightly.")
    premises = paged(trusted, lambda premise: TreeRow(premise, marks.UNCHECKED), "Premises")
    return [TreeRow("Taken on trust", strong=True), *premises, TreeRow("Checked", strong=True), *steps]


def finding_rows(findings: Iterable[ResultLine]) -> list[TreeRow]:
    return paged(
        list(findings),
        lambda found: TreeRow(found.title, marks.OF_CHECK[found.passed], found.text, strong=True),
        "Findings",
    )
