"""Auditing a run that took the fallback. Its steps were thrown away, so each decision is proved again."""

from __future__ import annotations

from policy_studio.audit.log import Log
from policy_studio.audit.stored.runs import selection_leaves
from policy_studio.audit.stored.selections import read_selection
from policy_studio.checker.kernel.certificate import RunChecker, load_json
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import CheckFailed, LimitError
from policy_studio.logic.json_codec import encode_query
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.on_demand.run_proofs import RunProofs
from policy_studio.runs.questions import ranged_kinds


class FallbackCheck:
    """Takes the decisions of the run at one position, and then confirms its input selections. Raises Rejected.

    A later prover may cite other selections than were logged. So each logged one must be right, and the selection of
    each whole kind must be there to stand in for any other.
    """

    def __init__(self, log: Log, runs: LoggedRuns, position: int, session: Session, has_erased: bool) -> None:
        run, policy = runs.start(position), runs.encoded_policy(position)
        require(run["proofs"] == "steps", "The run: it does not say how it was checked.")
        require(not any(selection_leaves(log, position, "part")), "The run: it has a part that no selection cites.")
        evidence, whole = runs.written_evidence(position)
        selections = []
        for payload in selection_leaves(log, position, "selection"):
            site, key_text, members = read_selection(position, payload)
            key = load_json(key_text)
            require(site is None and key.keys() == {"kind", "where"}, "The run: it has a keyed selection.")
            selections.append(key | {"members": members})
        self._selections = selections
        self._predicates = set(policy["wordings"])  # A question in plain sentences may bring more.
        self._of_selections = RunChecker(policy, evidence, run["as_of"], whole=whole)
        self._unlisted = set(run["given"]) - {selection["kind"] for selection in selections if not selection["where"]}
        self._session = session
        self._checked = CheckedRun.with_checker(session, RunChecker(policy, evidence, run["as_of"], whole=whole))
        self._after_erasure = RunProofs(log, runs, position) if has_erased else None

    def accept(self, decision: DecisionEntry, question: Question) -> None:
        require(decision.proof is None, "Its run stores no proofs.")
        query = encode_query(question)
        self._of_selections.query(query, question.text)
        self._predicates.update(query.get("wordings", ()))
        if self._after_erasure:
            if problem := self._after_erasure.problem_with(decision, question):
                raise Rejected(problem)
            return
        if lacking := self._unlisted & ranged_kinds(self._session.model.plan, [question]):
            raise Rejected(f"The run: it lacks the selection of every {min(lacking)}.")
        try:
            answer = self._session.answer(question)
            conclusion = self._session.conclude(question, answer)
            self._checked.catch_up(question.text, query, conclusion, decision.answer)
        except CheckFailed as failure:
            raise Rejected(failure.problem) from None
        except LimitError as error:
            raise Rejected(f"It cannot be decided again. {error}") from None

    def confirm_selections(self) -> None:
        """Check each logged selection against the records. No decision can cite one of a predicate that none has."""
        for selection in self._selections:
            if all(constraint["statement"][0] in self._predicates for constraint in selection["where"]):
                self._of_selections.selection(selection)
