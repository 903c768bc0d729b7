"""One logged decision for a person to read: proved from the log, checked and explained.

The command line and the window both show what is found here.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from policy_studio.audit.history import History
from policy_studio.audit.log import reading
from policy_studio.audit.model import DecisionRow, LoggedDecision
from policy_studio.audit.stored.runs import is_format_1
from policy_studio.checker.receipts.receipt import ReceiptVerdict, check_receipt
from policy_studio.explain.explanation import explain
from policy_studio.explain.model import Explanation
from policy_studio.language.stored_policy import policy_of
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.receipts import ReceiptCutter


@dataclass(frozen=True)
class ShownDecision:
    """A logged decision with what checking it finds. The explanation is made when it is read."""

    row: DecisionRow
    logged: LoggedDecision | None = None  # None if it was erased; only a claim if there are problems
    receipt: ReceiptVerdict | None = None
    warnings: tuple[str, ...] = ()

    @property
    def problems(self) -> tuple[str, ...]:
        if self.logged is None or self.receipt is None:
            return ()
        return (self.logged.problem,) if self.logged.problem else tuple(self.receipt.problems)

    @cached_property
    def explanation(self) -> Explanation | None:
        if self.logged is None or self.problems:
            return None
        policy = policy_of(self.logged.certificate)
        return explain(Plan(policy.book), self.logged.question, self.logged.certificate)


def show_decision(log: Path, number: int) -> ShownDecision:
    """Return the decision with this id, with its certificate and receipt unless it was erased."""
    with reading(log) as opened:
        history, leaf = History(opened), opened.decision(number)
        if not leaf.payload:
            return ShownDecision(history.rows([leaf])[0])
        (logged,) = ReceiptCutter(opened).cut([leaf])
        # A typed fact can keep a record out of a total, and is then in no proof. Format 1 marks no such run.
        run = opened.events["run"][logged.run.position]
        messages = history.messages_of(logged.run.position) if run.get("typed") or is_format_1(run) else []
        typed = [
            f"Its run used a fact that is in no file. {problem}" for problem in messages if problem.kind == "typed"
        ]
    return ShownDecision(logged.row, logged, check_receipt(logged.certificate, logged.receipt), tuple(typed))


def standing_sentences(row: DecisionRow) -> Iterator[str]:
    """Yield what a reader must know beside the policy's answer, the most important first."""
    if (standing := row.standing) is None:
        return
    if row.superseded_by:
        yield f"Superseded by decision {row.superseded_by}."
    if standing.answer is None:
        yield "Its case has no standing answer, since an erasure took it. Decide the case again."
    elif override := standing.override:
        carried = f", carried over from decision {override.decision}" if standing.carried_over else ""
        given = f"{override.answer_text}, given by {override.by.actor}{carried}"
        yield f"The standing answer is {given}: “{override.reason}”"
    elif row.superseded_by:
        yield f"The standing answer is {standing.answer_text}."
    if lapsed := standing.lapsed:
        yield (
            f"Needs a second look: {lapsed.by.actor} overrode decision {lapsed.decision} to {lapsed.answer_text}, "
            "but the policy's answer has since changed."
        )
