"""Checking a whole run: each step once, and each selection against all of the evidence."""

from __future__ import annotations

from policy_studio.actions.verification import CheckFailed
from policy_studio.checker.certificate import RunChecker
from policy_studio.checker.rejection import Rejected
from policy_studio.logic import encoding
from policy_studio.logic.encoding import Json
from policy_studio.reasoner.session import Session


class CheckedRun:
    """Follows a session's proof graph as it grows."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._checker: RunChecker | None = None
        self._selections = 0

    def catch_up(self, question: str, query: Json, conclusion: Json | None = None, answer: object = None) -> None:
        """Check the steps that are new, then the answer if there is one. Raises CheckFailed."""
        session, graph = self._session, self._session.graph
        try:
            if self._checker is None:
                self._checker = RunChecker(session.encoded_policy, session.encoded_evidence(), session.encoded_now)
            self._checker.query(query)
            for selection in graph.selections[self._selections :]:
                self._checker.selection(encoding.encode_selection(selection))
                self._selections += 1
            for step in graph.steps[self._checker.valid_steps :]:
                self._checker.step(step.body)
            if conclusion is not None:
                self._checker.answer(conclusion, answer)
        except Rejected as rejection:
            raise CheckFailed(question, str(rejection)) from None
