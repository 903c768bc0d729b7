"""One logged decision for a person to read: rebuilt from the log, checked again and explained."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from policy_studio.actions.log_reading import decision_row, logged_decision
from policy_studio.actions.verification import policy_of, verify
from policy_studio.audit.model import DecisionRow, LoggedDecision
from policy_studio.checker.receipt import check_receipt
from policy_studio.explain.explanation import explain
from policy_studio.explain.model import Explanation
from policy_studio.reasoner.plan import Plan


@dataclass(frozen=True, slots=True)
class ShownDecision:
    row: DecisionRow
    logged: LoggedDecision | None = None  # None if it was erased, or is not valid
    explanation: Explanation | None = None
    problems: tuple[str, ...] = ()


def show_decision(log: Path, number: int) -> ShownDecision:
    if (row := decision_row(log, number)).erased:
        return ShownDecision(row)
    logged = logged_decision(log, number)
    certificate = logged.certificate
    if problems := (*verify(certificate).problems, *check_receipt(certificate, logged.receipt).problems):
        return ShownDecision(row, problems=problems)
    policy = policy_of(certificate)
    return ShownDecision(logged.row, logged, explain(Plan(policy.book), policy.question(row.question), certificate))
