"""Ask z3 what moving one input at a time cannot show. This is imported only then, since z3 is slow to load."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.analysis.advice.situation import Supposed
from policy_studio.analysis.advice.what_if_runs import WhatIfRuns
from policy_studio.analysis.smt.fixed_case import FixedCase
from policy_studio.analysis.smt.formulas import Formula, at_least, at_most, negated
from policy_studio.analysis.smt.solving import OutOfReach
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom

_SECONDS: Final = 3


def always_gives(runs: WhatIfRuns, atoms: Sequence[Atom], answer: Answer) -> bool:
    """Return True if it is proved that every way of filling these atoms in gives the answer."""
    try:
        case = FixedCase(runs.base.session, atoms, seconds=_SECONDS)
        return case.solve(negated(case.answer(runs.query).equals(answer))) is None
    except OutOfReach:
        return False


def changed_together(runs: WhatIfRuns, atoms: Sequence[Atom], most: int) -> Supposed | None:
    """Return the fewest changes to these stated inputs that give another answer, or None if `most` do not.

    The reasoner has yet to confirm them.
    """
    present, found = {atom: runs.stated(atom)[0] for atom in atoms}, None
    try:
        case = FixedCase(runs.base.session, atoms, seconds=_SECONDS)
        answers = case.answer(runs.query)
        changed = [negated(case.atoms[atom].equals(value)) for atom, value in present.items()]
        differs = answers.decided, negated(answers.equals(runs.answer)), *_within_limits(runs, case)
        while most > 1 and (model := case.solve(*differs, negated(at_least(most + 1, changed)))):
            found = {atom: value for atom, value in model.items() if value != present[atom]}
            most = len(found) - 1
    except OutOfReach:
        pass
    return found


def _within_limits(runs: WhatIfRuns, case: FixedCase) -> Iterator[Formula]:
    """Yield the formulas that keep each number to the values that it makes sense to suggest."""
    for atom, free in case.atoms.items():
        low, high = runs.possible.limits(atom)
        if low is not None:
            yield at_most(low, free.outcome.at)
        if high is not None:
            yield at_most(free.outcome.at, high)
