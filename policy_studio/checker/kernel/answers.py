"""The last check: that the claimed answer is the one that the cited steps give.

The conclusion cites steps as a step does, but belongs to no stratum, and so may rely on nothing tentative. True, False
and an exact value need no more than a proof. Unknown says that there is no proof, so all that it turns on must be
examined.
"""

from __future__ import annotations

from typing import Final, assert_never

from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.errors import Rejected, describe, require
from policy_studio.checker.kernel.evaluator import Evaluator
from policy_studio.checker.kernel.gaps import Gaps
from policy_studio.checker.kernel.model import Query, StepCitations, What, Whether, Which
from policy_studio.checker.kernel.proof import CitedSteps, Proof
from policy_studio.checker.kernel.truth import BOTH, HOLDS, UNDECIDED
from policy_studio.checker.kernel.values import Clash, Unknown, answer_text

_UNSETTLED_CONFLICT: Final = "it turns on a conflict that no step settles"


def check_answer(proof: Proof, query: Query, uses: StepCitations, claimed: object) -> None:
    """Accept the claimed answer to the query, or raise Rejected."""
    premises = CitedSteps(proof, uses.steps, uses.witnesses, None)
    evaluator = Evaluator(proof.background, premises)
    answer: str | list[str]
    match query:
        case Whether():
            truth, gaps = evaluator.truth(query.condition, {})
            require(truth is not BOTH, _UNSETTLED_CONFLICT)
            if truth is UNDECIDED:
                answer = _undecided_answer(proof, premises, query.condition, gaps)
            else:
                answer = "True" if truth is HOLDS else "False"
        case What():
            value, gaps = evaluator.value(query.expression, {})
            if isinstance(value, Clash):
                raise Rejected(_UNSETTLED_CONFLICT)
            if isinstance(value, Unknown):
                answer = _undecided_answer(proof, premises, query.expression, gaps)
            else:
                answer = answer_text(value)
                if isinstance(value, str) and isinstance(claimed, str) and _is_text(query.expression):
                    claimed = claimed.casefold()
        case Which():
            answer = _members(evaluator, query)
        case _:
            assert_never(query)
    if answer != claimed:
        raise Rejected(f"the steps give the answer {answer}, not {claimed}")


def _members(evaluator: Evaluator, query: Which) -> list[str]:
    """Return the records for which the condition holds. Each for which it is undecided must be examined."""
    names = []
    for chosen, truth, gaps in evaluator.choices([query.variable], query.condition, {}, listing=True):
        if truth is HOLDS:
            names.append(str(chosen[query.variable.name]))
        elif truth is UNDECIDED:
            _require_examined(gaps)
    return names


def _undecided_answer(proof: Proof, premises: CitedSteps, asked: terms.Term, gaps: Gaps) -> str:
    """Return "Conflict" if one atom, or its opposite, is asked for and is settled as in conflict. Else "Unknown"."""
    _require_examined(gaps)
    while isinstance(asked, terms.Not):
        asked = asked.condition
    if not isinstance(asked, terms.Holds | terms.Read):
        return "Unknown"
    arguments, _ = Evaluator(proof.background, premises).values(asked.arguments, {})
    atom = terms.Atom(asked.predicate, arguments)
    completion = proof.completion_of(atom, premises.lemmas)
    return "Conflict" if completion is not None and atom in completion.conflicts else "Unknown"


def _require_examined(gaps: Gaps) -> None:
    if gaps.unexamined is not None:
        raise Rejected(f"the answer turns on {describe(gaps.unexamined)}, which is not examined")


def _is_text(expression: terms.Expression) -> bool:
    """Return True if the expression is text, which may be answered in any letter case, and not a record's name."""
    if isinstance(expression, terms.Read):
        return expression.predicate.sort == "text"
    return isinstance(expression, terms.Constant) and expression.sort == "text"
