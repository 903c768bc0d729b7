"""What moving one input at a time cannot show, put to z3. It is imported only when that happens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.what_if_runs import Trials
from policy_studio.analysis.smt.formulas import Formula, at_least, at_most, negated
from policy_studio.analysis.smt.given import GivenCase
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom

_SECONDS: Final = 3


def always_gives(trials: Trials, atoms: Sequence[Atom], answer: Answer) -> bool:
    """Whether it is proved that every way of filling these in gives the answer."""
    try:
        case = GivenCase(trials.base.session, atoms, seconds=_SECONDS)
        return case.solve(negated(case.answer(trials.query).equals(answer))) is None
    except OutOfReach:
        return False


def changed_together(trials: Trials, atoms: Sequence[Atom], most: int) -> Supposed | None:
    """The fewest changes to these stated inputs that give another answer, if `most` or fewer do. It is unconfirmed."""
    present, found = {atom: trials.stated(atom)[0] for atom in atoms}, None
    try:
        case = GivenCase(trials.base.session, atoms, seconds=_SECONDS)
        answers = case.answer(trials.query)
        changed = [negated(case.atoms[atom].equals(value)) for atom, value in present.items()]
        flipped = answers.decided, negated(answers.equals(trials.answer)), *_within_limits(trials, case)
        while most > 1 and (model := case.solve(*flipped, negated(at_least(most + 1, changed)))):
            found = {atom: value for atom, value in model.items() if value != present[atom]}
            most = len(found) - 1
    except OutOfReach:
        pass
    return found


def _within_limits(trials: Trials, case: GivenCase) -> Iterator[Formula]:
    """Yield the formulas that keep each number to the values that it makes sense to suggest."""
    for atom, free in case.atoms.items():
        low, high = trials.possible.limits(atom)
        if low is not None:
            yield at_most(low, free.outcome.at)
        if high is not None:
            yield at_most(free.outcome.at, high)
