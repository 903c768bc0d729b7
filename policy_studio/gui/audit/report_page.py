"""A report or a certificate that was opened: the verdict on the file, and the checker's on each of its proofs."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from policy_studio.gui.answers.answer_view import AnswerView
from policy_studio.gui.audit.log_actions import choose_checkpoint
from policy_studio.gui.audit.verdict_view import VerdictView
from policy_studio.gui.jobs.lazy_modules import auditing
from policy_studio.gui.jobs.results import CheckedAnswer, Report
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Elided, Hint, button, card, column, frame, label, row, split, tip
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.workers.messages import Failed


class ReportPage(QWidget):
    """The verdict and the report's decisions on the left, and the chosen decision's proof on the right."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._task = services.task("browsing")
        self._path = Path()
        self._report: Report | None = None
        self._name, self.verdict, self.decisions = (
            Elided(kind="strong"),
            VerdictView(),
            RowTree("Decisions in the report"),
        )
        self.view = AnswerView(
            Hint("shield-search", "No proof is shown", "Once the file is read, each step of its proof is listed here."),
            services,
        )
        self.decisions.chosen.connect(self._show_decision)
        self._listed = frame(
            "foot", column(row(label("DECISIONS", "caption"), margins=(12, 8, 12, 0)), self.decisions, spacing=2)
        )
        left = card((self.verdict, 3), (self._listed, 2))
        anchor = button("Verify against a checkpoint…", self._anchor, "anchor")
        halves = split(Qt.Orientation.Horizontal, (left, 600), (card(self.view), 650))
        self.setLayout(column(row(self._name, None, anchor, margins=(4, 0, 0, 0)), (halves, 1), margins=10))

    def open(self, path: Path, checkpoint: Path | None = None) -> None:
        self._path, self._report = path, None
        self._name.setText(path.name)
        self._name.setToolTip(tip(str(path)))
        self.verdict.show_pending(marks.WAITING, "Verifying…")
        self._listed.hide()
        self.view.show_idle()
        self._task.start(partial(auditing.verify_report, path, checkpoint), self._show, self._failed, "Verifying")

    def _anchor(self) -> None:
        choose_checkpoint(self, self._path.parent, partial(self.open, self._path))

    def _failed(self, failure: Failed) -> None:
        self.verdict.show_pending(marks.WARNING, "Not verified", failure.message)

    def _show(self, report: Report) -> None:
        self._report, decisions = report, report.decisions
        self.verdict.show_verdict(report.verdict)
        first = next((place for place, decision in enumerate(decisions) if not decision.valid), 0)

        def listed(place: int) -> TreeRow:
            return TreeRow(decisions[place].question, marks.OF_CHECK[decisions[place].valid], subject=place)

        self.decisions.show_rows(paged(range(len(decisions)), listed, "Decisions", open_at=first))
        self._listed.setVisible(len(decisions) > 1)
        self.decisions.go_to(first)

    def _show_decision(self, place: int | None) -> None:
        if self._report and place is not None:
            self.view.show_message(marks.WAITING, "Checking the proof…")
            call = partial(auditing.show_reported, self._report, place)
            self._task.start(call, self._show_checked, self.view.show_failure, "Checking the proof")

    def _show_checked(self, checked: CheckedAnswer) -> None:
        self.view.show_checked(checked, "")
        self.view.tabs.setCurrentWidget(self.view.checker)
