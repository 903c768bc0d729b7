"""Write: the text, what is wrong with it, and a question about it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from policy_studio.gui.editor.editor import Editor
from policy_studio.gui.editor.find_bar import FindBar
from policy_studio.gui.jobs.highlighting import TextMarkup, all_problems, read_text
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.recorder import Recorder
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import button, card, column, frame, row, split, tip, tool
from policy_studio.gui.workspace import Workspace
from policy_studio.gui.write.assistant import Assistant
from policy_studio.gui.write.example_runs import ExampleRuns
from policy_studio.gui.write.problems_panel import ProblemsPanel
from policy_studio.gui.write.question_panel import QuestionPanel
from policy_studio.gui.write.sidebar import Sidebar
from policy_studio.language.diagnostics import Problem
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed

_MILLISECONDS_AFTER_A_KEY: Final = 60
_MILLISECONDS_BEFORE_REPAIRS: Final = 400


class WritePage(QWidget):
    """The sidebar, the editor with its tabs, and the question panel.

    The text is read again after each pause in typing.
    """

    health_changed = Signal(object, str)  # a mark, and a count of the problems

    def __init__(self, services: Services, workspace: Workspace, files: PolicyFiles, recorder: Recorder) -> None:
        super().__init__()
        self._workspace, self._notice, self._task = workspace, services.notice, services.task("editing")
        self.sidebar, self.editor = Sidebar(services, workspace, files), Editor()
        self.find_bar, self.problems, self.tabs = FindBar(self.editor), ProblemsPanel(self.editor), QTabWidget()
        self.tabs.setAccessibleName("Findings about the policy")
        self.tabs.addTab(self.problems, "Problems")
        self.trials = ExampleRuns(services, workspace, self.tabs)
        self.questions = QuestionPanel(services, workspace, recorder)
        self.assistant = Assistant(services, workspace, self.editor, self.tabs)
        text = card(self._tools(), (self.editor, 1), self.find_bar)
        middle = split(Qt.Orientation.Vertical, (text, 420), (card(self.tabs), 170))
        parts = (self.sidebar, 200), (middle, 590), (self.questions, 450)
        self.setLayout(column(split(Qt.Orientation.Horizontal, *parts), margins=10))
        self.setFocusProxy(self.editor)
        self._listed: Sequence[Problem] = ()

        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_A_KEY)
        self._pause.timeout.connect(self._read)
        # The search for repairs takes the examples' lane, which is idle while the text has errors.
        self._repairing = services.task("trying")
        self._repair_pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_REPAIRS)
        self._repair_pause.timeout.connect(self._find_repairs)
        self.editor.edited.connect(lambda: workspace.edit(self.editor.text()))
        workspace.loaded.connect(self._load)
        workspace.revised.connect(self._revised)
        files.drafted.connect(lambda: self.editor.go_to_line(self.editor.blockCount()))
        files.opened.connect(self.questions.reset)
        self.sidebar.outline.chosen.connect(lambda place: self.editor.go_to_line(self.sidebar.line_of(place)))
        self.sidebar.outline.entered.connect(lambda: self.editor.setFocus())
        self.sidebar.terms.chosen.connect(lambda key: self.assistant.go_to_definition(key) if key else None)
        self.sidebar.terms.entered.connect(lambda: self.editor.setFocus())
        self.questions.proof_changed.connect(self.editor.mark_proof)
        self.questions.view.lines_chosen.connect(self.editor.spotlight)
        self.trials.line_chosen.connect(self.editor.go_to_line)
        self.trials.unexercised.connect(self.editor.mark_unexercised)
        self.trials.questions_found.connect(self.questions.suggest)

    def _tools(self) -> QWidget:
        editor, assistant = self.editor, self.assistant
        undo, redo = tool("Undo", editor.undo, "undo"), tool("Redo", editor.redo, "redo")
        for made, available in ((undo, editor.undoAvailable), (redo, editor.redoAvailable)):
            made.setEnabled(False)
            available.connect(made.setEnabled)
        example = button("Add an example", assistant.add_example, "flask-plus-outline", "quiet")
        example.setToolTip(tip("Draft a test case for the rule under the cursor"))
        tools = (
            tool("Find and replace", self.find_bar.begin, "magnify"),
            tool("Show what may come next", assistant.suggest, "lightbulb-on-outline"),
            tool("Rename the term under the cursor", assistant.rename, "rename-outline"),
            tool("Smaller text", partial(editor.zoom, -1), "format-font-size-decrease"),
            tool("Larger text", partial(editor.zoom, 1), "format-font-size-increase"),
        )
        return frame("rule", row(undo, redo, *tools, None, example, margins=(8, 2, 6, 2), spacing=2))

    def settled(self) -> bool:
        """Return whether the present text has been read."""
        return not self._pause.isActive() and not self._task.running

    def _load(self) -> None:
        self.problems.show_problems(())
        self.sidebar.show_outline(())
        self.editor.load(self._workspace.text)
        self.health_changed.emit(marks.WAITING, "Reading")

    def _revised(self) -> None:
        self._task.drop()
        self._repairing.drop()
        self._repair_pause.stop()
        self.problems.withdraw_fix()
        self._pause.start()

    def _read(self) -> None:
        self._task.start(self._workspace.on_text(read_text), self._show, self._failed)

    def _show(self, reading: TextMarkup) -> None:
        self.editor.show_reading(reading)
        self._list(reading.problems)
        self.sidebar.show_outline(reading.outline)
        self.sidebar.terms.refresh()
        if reading.errors:
            self.trials.hold()
            self._repair_pause.start()
        else:
            self.questions.ask_again()
            self.trials.run()

    def _list(self, problems: Sequence[Problem]) -> None:
        self._listed = problems
        self.problems.show_problems(problems)
        self.tabs.setTabText(0, f"Problems ({len(problems):,})" if problems else "Problems")
        if errors := sum(problem.severity == "error" for problem in problems):
            self.health_changed.emit(marks.ERROR, counted(errors, "error"))
        elif problems:
            self.health_changed.emit(marks.WARNING, counted(len(problems), "warning"))
        else:
            self.health_changed.emit(marks.HOLDS, "No problems")

    def _find_repairs(self) -> None:
        def show(problems: tuple[Problem, ...]) -> None:
            if problems != self._listed:
                self.editor.show_problems(problems)
                self._list(problems)

        # If the search fails, the first problem of each sentence is already shown.
        self._repairing.start(self._workspace.on_text(all_problems), show, id)

    def _failed(self, failure: Failed) -> None:
        self.health_changed.emit(marks.WARNING, "Not read")
        self._notice.say(marks.ERROR, f"The text could not be read. {failure.message}", {"Try again": self._read})
