"""List the few facts that would help settle an Unknown."""

from __future__ import annotations

from collections.abc import Callable

from policy_studio.analysis.advice.advice import Advice
from policy_studio.analysis.advice.situation import Situation
from policy_studio.explain.missing_facts import missing_facts
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Question
from policy_studio.reasoner.proof.missing_facts import TOO_MANY
from policy_studio.reasoner.session import Session


def missing(session: Session, question: Question, advice: Callable[[], Advice]) -> list[str]:
    """Return every input that the question turns on, apart from the question itself.

    In plain sentences almost anything could be stated, so only the facts of the smallest sets are listed.
    """
    asked = Situation(session).atom_asked(question.query)
    causes = session.unknown_causes(question)
    if TOO_MANY in causes:
        return []
    wanted = missing_facts(session.model, [cause for cause in causes if cause.atom != asked])
    if not session.book.plain or not (advice().suggestions or advice().smallest):
        return wanted
    found: dict[Atom, str] = {}
    for suggestion in advice().suggestions:
        for change, fact in zip(suggestion.changes, suggestion.facts, strict=True):
            # Where either side would do, keep the one that a rule asks for.
            if found.get(change.atom) not in wanted:
                found[change.atom] = fact
    return list(found.values())
