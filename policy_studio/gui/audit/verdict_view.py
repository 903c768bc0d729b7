"""What a verification or a replay found."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from policy_studio.gui.answers.checker_rows import finding_rows
from policy_studio.gui.jobs.results import VerdictSummary
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Badge, column
from policy_studio.gui.widgets.rows import RowTree, TreeRow


class VerdictView(QWidget):
    """A headline, over a list of what was checked."""

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.findings = Badge("Verdict", large=True), RowTree("Findings")
        findings = column(self.findings, margins=(10, 0, 0, 0))
        self.setLayout(column(column(self.headline, margins=(12, 12, 12, 0)), (findings, 1)))

    def show_verdict(self, verdict: VerdictSummary) -> None:
        rows = finding_rows(verdict.findings)
        self.headline.show_state(marks.OF_CHECK[verdict.passed], verdict.headline)
        self.findings.setRootIsDecorated(len(rows) < len(verdict.findings))
        self.findings.show_rows(rows)

    def show_pending(self, mark: marks.Mark, headline: str, why: str = "") -> None:
        self.headline.show_state(mark, headline)
        self.findings.show_rows([TreeRow(why)] if why else [])
