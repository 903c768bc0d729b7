"""One answer: the verdict, the reasons, the proof, and what the checker says of it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGraphicsOpacityEffect, QStackedWidget, QTabWidget, QWidget

from policy_studio.gui.answers.checker_rows import checker_rows, checker_summary, finding_rows
from policy_studio.gui.answers.proof_rows import ProofPosition, ProofRows
from policy_studio.gui.answers.source_box import SourceBox
from policy_studio.gui.answers.steps_player import StepsPlayer
from policy_studio.gui.jobs.results import CheckedAnswer
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import (
    Badge,
    Elided,
    Hint,
    Symbol,
    column,
    footer,
    frame,
    label,
    row,
    shortened,
    tip,
)
from policy_studio.gui.widgets.lazy import Lazy
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.explain.model import Explanation
    from policy_studio.gui.answers.proof_diagram import ProofDiagram


def _reason_rows(explanation: Explanation, warnings: tuple[str, ...]) -> list[TreeRow]:
    rows = [TreeRow(reason, marks.NOTE) for reason in explanation.reasons]
    for title, lines, mark in (
        ("It would help to know", explanation.missing, marks.UNKNOWN),
        ("Warnings", warnings, marks.WARNING),
        ("Premises", explanation.premises, marks.INFORMATION),
    ):
        if lines:
            rows += [TreeRow(title, strong=True), *paged(lines, partial(TreeRow, mark=mark), title)]
    return rows


class AnswerView(QStackedWidget):
    """The verdict on top, tabs for the proof and its other views below, and the checker's summary at the foot."""

    lines_chosen = Signal(int, int)  # the first and last line of the chosen step's sentence, or 0 and 0

    def __init__(self, idle: QWidget, services: Services) -> None:
        """Build the view. `idle` is shown while there is no answer."""
        super().__init__()
        self.checked: CheckedAnswer | None = None  # None as well while it is out of date
        self._notice = services.notice
        self._idle, self._message = idle, RowTree("Why there is no answer", branches=False)
        self.verdict, self.checker_verdict = Badge("Answer", large=True), label(kind="strong")
        self._question, self.reason = label(kind="strong", wrap=True), label(wrap=True)
        self.standing, self._shield = Elided(tone="muted"), Symbol(16)
        self._caution, self.source = label(tone="doubt", wrap=True), SourceBox()
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.proof, self.reasons = RowTree("Proof"), RowTree("Reasons")
        self.checker, self.record = RowTree("Checker"), RowTree("Record in the log")
        self.diagram, self._player, self.tabs = Lazy(self._make_diagram), StepsPlayer(), QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of the answer")
        self._explaining: dict[str, QWidget] = {
            "Proof": self.proof,
            "Diagram": self.diagram,
            "Steps": self._player,
            "Reasons": self.reasons,
        }
        for title, view in (self._explaining | {"Checker": self.checker, "Record": self.record}).items():
            self.tabs.addTab(view, title)
        self.tabs.currentChanged.connect(lambda: self._show_place(None))
        self.proof.chosen.connect(self._show_place)
        self.proof.entered.connect(self._follow)
        self._player.reached.connect(lambda step: self._light(step and ProofPosition(step, step.origin)))
        self.checker.chosen.connect(self._show_checked_step)
        self.beside_standing = row()
        foot = footer(self._shield, self.checker_verdict, None, self.standing, self.beside_standing)
        self.under_verdict = column(self.reason, self._caution, margins=(12, 0, 12, 6), spacing=4)
        self._body = frame("", column(self.under_verdict, (self.tabs, 1), self.source, spacing=0))
        self._faded = QGraphicsOpacityEffect(self._body, opacity=0.35)
        self._body.setGraphicsEffect(self._faded)
        self.beside_question = row((self._question, 1))
        head = column(self.beside_question, self.verdict, margins=(12, 10, 12, 8), spacing=6)
        self._answer = frame("", column(head, (self._body, 1), foot, spacing=0))
        self._messages, self._waiting = frame("", column(self._message, margins=8)), Hint(marks.WAITING.icon, "", "")
        for page in (idle, self._messages, self._waiting, self._answer):
            self.addWidget(page)

    def stand_beside_editor(self) -> None:
        """Hide the question and the quoted sentence, which beside the editor are in their box and lit in the text."""
        self._question.hide()
        self.source.quotes = False

    def add_view(self, title: str, view: QWidget) -> None:
        """Add a tab that, like the proof, is shown only for an answer that passed the checker."""
        self._explaining[title] = view
        self.tabs.insertTab(self.tabs.indexOf(self.record), view, title)

    def has_answer(self) -> bool:
        """Return whether an answer is shown, even one that is out of date."""
        return self.currentWidget() is self._answer

    def show_idle(self) -> None:
        self.checked = None
        self.setCurrentWidget(self._idle)

    def show_message(self, mark: marks.Mark, text: str) -> None:
        self.checked = None
        self._waiting.say("", text)
        self._message.show_rows(paged(text.splitlines(), lambda line: TreeRow(line, mark), "Messages"))
        self.setCurrentWidget(self._waiting if mark == marks.WAITING else self._messages)

    def show_failure(self, failure: Failed) -> None:
        self.show_message(marks.of_failure(failure), failure.message)

    def show_out_of_date(self, why: str) -> None:
        """Take away the answer and its check. The old proof stays, faded, for whoever is mending the rule."""
        self.checked = None
        self.verdict.show_state(marks.WAITING, "Out of date")
        self._show_foot(marks.UNCHECKED, "Not checked", why)
        self._fade(True)

    def show_checked(self, checked: CheckedAnswer, standing: str) -> None:
        """Show an answer, or why it is withheld. `standing` says whether it is a trial or recorded."""
        had_answer = self.tabs.isTabVisible(0)
        self.checked, explanation = checked, checked.explanation
        self._question.setText(shortened(checked.question, 160))
        self.checker.show_rows(checker_rows(checked))
        self.record.show_rows(finding_rows(checked.record))
        for view in self._explaining.values():
            self.tabs.setTabVisible(self.tabs.indexOf(view), explanation is not None)
        self.tabs.setTabVisible(self.tabs.indexOf(self.record), bool(checked.record))
        caution = checked.standing or "".join(checked.warnings[:1])
        unshown = checked.warnings if checked.standing else checked.warnings[1:]
        more = f" ({len(unshown):,} more under Reasons)" if unshown else ""
        self._caution.setText(shortened(caution, 110) + more)
        self._caution.setVisible(bool(caution))
        self._show_foot(*checker_summary(checked), standing)
        self._fade(False)
        self.reason.show()
        self._show_place(None)
        self.setCurrentWidget(self._answer)
        if explanation is None:
            self.verdict.show_state(marks.INVALID, "Not valid: no answer is shown")
            self.reason.setText(shortened(checked.problems[0], 220))
            self.tabs.setCurrentWidget(self.checker)
            self.checker.go_to(checked.verification.bad_step)
            return
        kind, answer = checked.headline or (explanation.kind, explanation.answer)
        self.verdict.show_state(marks.NOTE if kind is None else marks.of_answer(kind), shortened(answer, 80))
        policys = [f"The policy's answer is {shortened(explanation.answer, 40)}."] if checked.headline else []
        self.reason.setText(shortened(" ".join([*policys, *explanation.reasons[:1]]), 220))
        self.proof.show_rows(ProofRows(explanation).roots())
        self.reasons.show_rows(_reason_rows(explanation, checked.warnings))
        self._player.show_explanation(explanation)
        title = f"{shortened(checked.question, 120)} {shortened(explanation.answer, 60)}."
        self.diagram.get().show_explanation(explanation, f"{title} {standing}".strip())
        if not had_answer:
            self.tabs.setCurrentWidget(self.proof)

    def _make_diagram(self) -> ProofDiagram:
        from policy_studio.gui.answers.proof_diagram import ProofDiagram

        diagram = ProofDiagram(self._notice)
        diagram.chosen.connect(self._show_place)
        return diagram

    def _fade(self, faded: bool) -> None:
        if self.diagram.made:
            self.diagram.made.withdraw()
        self._faded.setEnabled(faded)
        self._body.setEnabled(not faded)

    def _show_foot(self, mark: marks.Mark, verdict: str, standing: str) -> None:
        self._shield.show_mark(mark)
        self.checker_verdict.setText(verdict)
        self.standing.setText(standing)
        self.standing.setToolTip(tip(standing))

    def _show_checked_step(self, number: int | None) -> None:
        if number and self.checked and self.checked.explanation:
            step = self.checked.explanation.steps[number - 1]
            self._show_place(ProofPosition(step, step.origin))

    def _show_place(self, place: ProofPosition | None) -> None:
        self.source.show_place(place, self.checked.rows if self.checked else {})
        self._light(place)

    def _light(self, place: ProofPosition | None) -> None:
        """Report the lines of the policy that a row of the proof comes from."""
        first, last = (place.origin.line, place.origin.last_line) if place and place.origin else (0, 0)
        if place and place.step and place.step.line and not first <= place.step.line <= first + 1:
            first = last = place.step.line  # It is one row of a table, or a fact.
        self.lines_chosen.emit(first, last)

    def _follow(self, place: ProofPosition | None) -> None:
        """Go from a repeated step to the row at which it is worked out."""
        if place and place.repeated:
            self.proof.go_to(ProofPosition(place.step, place.origin))
