"""What moving one input at a time cannot show, put to z3. It is imported only when that happens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.trials import Trials
from policy_studio.analysis.formulas import Formula, at_least, at_most, negated
from policy_studio.analysis.given import GivenCase
from policy_studio.analysis.solving import OutOfReach
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Cell

_SECONDS: Final = 3


def always_gives(trials: Trials, cells: Sequence[Cell], answer: Answer) -> bool:
    """Whether it is proved that every way of filling these in gives the answer."""
    try:
        case = GivenCase(trials.base.session, cells, seconds=_SECONDS)
        return case.solve(negated(case.answer(trials.query).equals(answer))) is None
    except OutOfReach:
        return False


def changed_together(trials: Trials, cells: Sequence[Cell], most: int) -> Supposed | None:
    """The fewest changes to these stated inputs that give another answer, if `most` or fewer do. It is unconfirmed."""
    present, found = {cell: trials.stated(cell)[0] for cell in cells}, None
    try:
        case = GivenCase(trials.base.session, cells, seconds=_SECONDS)
        answers = case.answer(trials.query)
        changed = [negated(case.cells[cell].equals(value)) for cell, value in present.items()]
        flipped = answers.decided, negated(answers.equals(trials.answer)), *_within_limits(trials, case)
        while most > 1 and (model := case.solve(*flipped, negated(at_least(most + 1, changed)))):
            found = {cell: value for cell, value in model.items() if value != present[cell]}
            most = len(found) - 1
    except OutOfReach:
        pass
    return found


def _within_limits(trials: Trials, case: GivenCase) -> Iterator[Formula]:
    """Yield the formulas that keep each number to the values that it makes sense to suggest."""
    for cell, free in case.cells.items():
        low, high = trials.possible.limits(cell)
        if low is not None:
            yield at_most(low, free.outcome.at)
        if high is not None:
            yield at_most(free.outcome.at, high)
