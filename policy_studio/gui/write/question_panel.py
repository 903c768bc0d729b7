"""The question box, with its answer and Record."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCompleter, QFrame

from policy_studio.gui.answers.proof_rows import lines_used
from policy_studio.gui.answers.trial_view import TrialView
from policy_studio.gui.jobs.lazy_modules import proofs
from policy_studio.gui.jobs.results import ShownTrial
from policy_studio.gui.recorder import Recorder
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Hint, button, column, field, frame, row
from policy_studio.gui.widgets.rows import RowTree, TreeRow
from policy_studio.gui.workspace import Workspace
from policy_studio.workers.messages import Failed


class QuestionPanel(QFrame):
    """The panel beside the editor. Its question is asked again whenever the policy changes."""

    proof_changed = Signal(object)  # the lines of the policy that the current proof uses

    def __init__(self, services: Services, workspace: Workspace, recorder: Recorder) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._workspace, self._preparing = workspace, services.task("asking")
        self.box = field("Question", "Ask a question")
        self._known = QStringListModel(self)
        completer = QCompleter(self._known, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.box.setCompleter(completer)
        self.box.returnPressed.connect(self.ask)
        self.box.textEdited.connect(self._question_edited)
        self._suggestions = RowTree("Questions to try", branches=False)
        self._suggestions.itemClicked.connect(lambda item: self._try(self._suggestions.row_of(item).subject))
        self._suggestions.entered.connect(self._try)
        text = "The answer comes with its reasons and a proof that is checked. It is a trial until you record it."
        hint = Hint("comment-question-outline", "Ask about a case", text)
        idle = frame("", column(hint, self._suggestions, margins=(8, 0, 8, 8)))
        self.view = TrialView(idle, services, workspace, recorder)
        self.view.stand_beside_editor()
        self.view.trial_changed.connect(self._mark_proof)
        self.view.failed.connect(self._failed)
        ask = button("Ask", self.ask, kind="primary")
        controls = row((self.box, 1), ask, self.view.record_button, margins=(12, 12, 12, 0), spacing=6)
        self.setLayout(column(controls, (self.view, 1), margins=1, spacing=0))
        workspace.revised.connect(self._revised)
        self.reset()

    def reset(self) -> None:
        self.view.withdraw("")
        self.view.subject = None
        self.box.clear()
        self.suggest(())
        self.view.show_idle()

    def suggest(self, questions: Sequence[str]) -> None:
        """Offer these questions as completions, and the first few as a list to try."""
        self._known.setStringList(list(questions))
        self.box.setPlaceholderText(f"Ask, as in: {questions[0]}" if questions else "Ask a question")
        mark = marks.Mark("arrow-right", "accent")
        self._suggestions.show_rows(
            [TreeRow("Try", strong=True), *(TreeRow(q, mark, subject=q) for q in questions[:5])]
        )
        self._suggestions.setVisible(bool(questions))

    def ask(self) -> None:
        if not self.box.text().strip():
            self.view.withdraw("")
            self.view.show_message(marks.INFORMATION, "Type a question first, such as “Is C1 payable?”")
            self.box.setFocus()
            return
        self.view.show_message(marks.WAITING, "Working out the answer…")
        self._start(self.box.text())

    def ask_again(self) -> None:
        """Ask the last question again, now that the changed policy can be read."""
        if isinstance(self.view.subject, str) and not self.view.task.running and self.view.checked is None:
            self._start(self.view.subject)

    def _try(self, question: object) -> None:
        if isinstance(question, str):
            self.box.setText(question)
            self.ask()

    def _start(self, question: str) -> None:
        inputs = self._workspace.inputs()
        self.view.work_out(question, inputs, partial(proofs.ask, inputs, question))

    def _mark_proof(self, trial: ShownTrial | None) -> None:
        explanation = trial and trial.checked.explanation
        self.proof_changed.emit(lines_used(explanation) if explanation else ())

    def _failed(self, failure: Failed) -> None:
        if failure.cause != "input":
            self.view.subject = None

    def _question_edited(self) -> None:
        self.view.subject = None
        self._withdraw("The question has changed")
        if not self._preparing.running:
            self._preparing.start(partial(proofs.prepare, self._workspace.inputs()), id, id)

    def _revised(self) -> None:
        self._withdraw("The policy or its data changed")

    def _withdraw(self, why: str) -> None:
        self.view.withdraw(why)
        if self.view.has_answer():
            return
        if self.view.subject:
            self.view.show_message(marks.WAITING, "The question is asked again as soon as the policy can be read.")
        else:
            self.view.show_idle()
