"""The question box, with its answer and Record."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCompleter, QFrame

from policy_studio.gui.answers.answer_view import AnswerView
from policy_studio.gui.answers.proof_rows import lines_used
from policy_studio.gui.jobs import log, proofs
from policy_studio.gui.look import marks
from policy_studio.gui.recorder import Recorder
from policy_studio.gui.services import Services
from policy_studio.gui.widgets.basics import Hint, button, column, field, frame, row, tip
from policy_studio.gui.widgets.rows import Row, RowTree
from policy_studio.gui.workspace import Workspace
from policy_studio.workers.messages import Failed


class QuestionPanel(QFrame):
    proof_changed = Signal(object)  # the lines of the policy that the current proof uses

    def __init__(self, services: Services, workspace: Workspace, recorder: Recorder) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._workspace, self._recorder, self._task = workspace, recorder, services.task("asking")
        self._standing_question = ""  # which is asked again as the policy changes
        self.box = field("Question", "Ask a question")
        self._known = QStringListModel(self)
        completer = QCompleter(self._known, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.box.setCompleter(completer)
        self.box.returnPressed.connect(self.ask)
        self.box.textEdited.connect(self._question_edited)
        self._record = button("Record", self.record, "book-plus-outline")
        self._record.setToolTip(tip("Decide this question again, and write the decision to the log"))
        self._suggestions = RowTree("Questions to try", branches=False)
        self._suggestions.itemClicked.connect(lambda item: self._try(self._suggestions.row_of(item).subject))
        self._suggestions.entered.connect(self._try)
        text = "The answer comes with its reasons and a proof that is checked. It is a trial until you record it."
        self.view = AnswerView(
            frame(
                "",
                column(
                    Hint("comment-question-outline", "Ask about a case", text), self._suggestions, margins=(8, 0, 8, 8)
                ),
            )
        )
        self.view.stand_beside_editor()
        controls = row(
            (self.box, 1), button("Ask", self.ask, kind="primary"), self._record, margins=(12, 12, 12, 0), spacing=6
        )
        self.setLayout(column(controls, (self.view, 1), margins=1, spacing=0))
        workspace.revised.connect(self._revised)
        self.reset()

    def reset(self) -> None:
        self._task.drop()
        self._standing_question = ""
        self.box.clear()
        self.suggest(())
        self.view.show_idle()
        self._show_no_proof()

    def suggest(self, questions: Sequence[str]) -> None:
        self._known.setStringList(list(questions))
        self.box.setPlaceholderText(f"Ask, as in: {questions[0]}" if questions else "Ask a question")
        mark = marks.Mark("arrow-right", "accent")
        self._suggestions.show_rows([Row("Try", strong=True), *(Row(q, mark, subject=q) for q in questions[:5])])
        self._suggestions.setVisible(bool(questions))

    def ask(self) -> None:
        if not self.box.text().strip():
            self.view.show_message(marks.INFORMATION, "Type a question first, such as “Is C1 payable?”")
            self.box.setFocus()
            return
        self.view.show_message(marks.WAITING, "Working out the answer…")
        self._start(self.box.text())

    def ask_again(self) -> None:
        """The policy has changed, and can be read."""
        if self._standing_question and not self._task.running and self.view.checked is None:
            self._start(self._standing_question)

    def record(self) -> None:
        if self._record.isEnabled() and self.view.checked:
            self._recorder.record_question(self.view.checked.question, partial(self._recorded, self._standing_question))

    def _try(self, question: object) -> None:
        if isinstance(question, str):
            self.box.setText(question)
            self.ask()

    def _start(self, question: str) -> None:
        call = partial(proofs.ask, self._workspace.inputs(), question)
        self._standing_question = question
        self._show_no_proof()
        self._task.start(call, self._show, self._failed, "Answering")

    def _recorded(self, question: str, revision: int, entry: log.Entry) -> None:
        """What is shown as recorded is read back from the log, since the clock or the data may have moved on."""
        if (question, revision) == (self._standing_question, self._workspace.revision):
            self._record.setEnabled(False)
            self._task.start(partial(log.show, entry), partial(self._show, recorded=entry.id), self._failed)

    def _show(self, checked: proofs.Checked, recorded: int = 0) -> None:
        self.view.show_checked(checked, f"Recorded as decision {recorded:,}" if recorded else "Trial, not recorded")
        self._record.setEnabled(checked.explanation is not None and not recorded)
        self.proof_changed.emit(lines_used(checked.explanation) if checked.explanation else ())

    def _failed(self, failure: Failed) -> None:
        if failure.cause != "input":
            self._standing_question = ""
        self.view.show_failure(failure)
        self._show_no_proof()

    def _question_edited(self) -> None:
        self._standing_question = ""
        self._withdraw("The question has changed")

    def _revised(self) -> None:
        self._withdraw("The policy or its data changed")

    def _withdraw(self, why: str) -> None:
        self._task.drop()
        if self.view.checked:
            self.view.show_out_of_date(why)
            self._show_no_proof()
        elif self._standing_question and not self.view.has_answer():
            self.view.show_message(marks.WAITING, "The question is asked again as soon as the policy can be read.")
        elif not self.view.has_answer():
            self.view.show_idle()

    def _show_no_proof(self) -> None:
        self._record.setEnabled(False)
        self.proof_changed.emit(())
