"""Cases: every outcome of every record, as a trial, each with its proof."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Final

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from policy_studio.gui.answers.trial_view import TrialView
from policy_studio.gui.cases.columns_view import ColumnsView
from policy_studio.gui.cases.records_view import RecordsView
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.lazy_modules import cases as jobs
from policy_studio.gui.jobs.sheet import CaseSheets, Records
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.recorder import RECORDING, Recorder
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.watching import FileWatch
from policy_studio.gui.widgets.basics import Badge, Hint, button, card, column, sections, split
from policy_studio.gui.widgets.dialogs import choose_target
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted
from policy_studio.logic.records import Atom
from policy_studio.workers.messages import Failed

_SELECT: Final = "Select a row", "Its answer is shown here, with the reasons and a checked proof."
_UNDECIDED: Final = "These have no outcome of their own", "A what-if here reaches the outcomes that depend on them."


class CasesPage(QWidget):
    """The grid of cases beside the proof of the chosen one. The rows are listed first, and then decided."""

    data_wanted = Signal()
    line_chosen = Signal(int)

    def __init__(self, services: Services, workspace: Workspace, files: PolicyFiles, recorder: Recorder) -> None:
        super().__init__()
        self._services, self._workspace, self._files, self._what_if = services, workspace, files, recorder.what_if
        self._task = services.task("cases")
        self._inputs: Inputs | None = None  # those that are decided, or being decided
        self._listed: Inputs | None = None  # the same once their rows are shown, with the moment that they are for
        self._proved: tuple[Inputs, Records, int] | None = None
        self.records, self.columns = RecordsView(), ColumnsView(services, workspace, files)
        self._idle = Hint("file-tree-outline", *_SELECT)
        self.view = TrialView(self._idle, services, workspace, recorder)
        self.view.beside_question.addWidget(self.view.record_button)
        self._attach = button("Attach data files…", self.data_wanted.emit, "file-plus-outline", "primary")
        self._correct = button("See how it was read", self.show_columns)
        self._bad_line = 0
        self._mend = button("Go to the error", lambda: self.line_chosen.emit(self._bad_line))
        self.hint, self._pages = Hint("table-large", "", "", self._attach, self._correct, self._mend), QStackedWidget()
        self._refused = Badge("Refused rows")
        self._lay_out()
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self._decide_if_seen)
        self.records.moved.connect(self._prove)
        self.records.model.edited.connect(self._edit)
        self.columns.data_wanted.connect(self.data_wanted)
        self.tabs.currentChanged.connect(self._decide_if_seen)
        self._log_watch, self._log_edition = FileWatch(self), 0
        self._log_watch.changed.connect(self._log_changed)
        recorder.recorded.connect(self._watch_log)
        workspace.revised.connect(self._revised)
        files.opened.connect(self.records.reset)

    def _lay_out(self) -> None:
        trial = Badge("Standing of these answers")
        trial.show_state(marks.TRIAL, "Trial, not recorded")
        self._refused.hide()
        self._pages.addWidget(card(self.hint))
        self._pages.addWidget(split(Qt.Orientation.Horizontal, (self.records, 790), (card(self.view), 460)))
        self._export = button("Save as a spreadsheet…", self._save_outcomes, "file-excel-outline")
        tools = self._refused, trial, button("Decide again", self.decide, "refresh"), self._export
        self.tabs = sections("Views of the cases", {"Records": self._pages, "Columns": self.columns}, *tools)
        self.setLayout(column(self.tabs, margins=10))
        self.setFocusProxy(self.records.table)

    def decide(self) -> None:
        """List and decide the cases afresh."""
        self.tabs.setCurrentWidget(self._pages)
        self._log_watch.look()
        self._watch_log()
        inputs = replace(self._workspace.inputs(), log_edition=self._log_edition)
        self._withdraw("Deciding…")
        self._inputs = inputs
        if not self.records.model.sheet.size:
            self._show_hint("Reading the cases…", "Each answer is proved and checked before it is shown.")
        self._task.start(partial(jobs.list_cases, inputs), self._list, self._unread, "Reading the cases")

    def show_columns(self, table: str = "") -> None:
        self.tabs.setCurrentWidget(self.columns)
        self.columns.go_to(table)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._log_watch.look()
        self._decide_if_seen()

    def _watch_log(self) -> None:
        self._log_watch.watch(filter(None, [self._workspace.log]))

    def _log_changed(self) -> None:
        """Decide again, since an override or another run can change what stands. Recording these very cases cannot."""
        if self._services.batch.running and self._services.batch.title == RECORDING:
            return
        self._log_edition += 1
        self._revised()

    def _decide_if_seen(self) -> None:
        if self._pages.isVisible() and self._inputs is None:
            self.decide()

    def _revised(self) -> None:
        if self._inputs:
            self._withdraw("Out of date")
            self._pause.start()

    def _withdraw(self, why: str) -> None:
        """Take away all that was worked out, and say why."""
        self._inputs = self._listed = self._proved = None
        self._task.drop()
        self._export.setEnabled(False)
        self._refused.hide()
        self.records.withdraw_outcomes(why)
        self.view.withdraw("The policy or its data changed")

    def _show_hint(self, title: str, text: str, *offered: QWidget) -> None:
        self.records.show_sheets(())
        self.hint.say(title, text)
        for offer in (self._attach, self._correct, self._mend):
            offer.setVisible(offer in offered)
        self._pages.setCurrentIndex(0)

    def _unread(self, failure: Failed) -> None:
        self._bad_line = failure.line
        offered = []
        if failure.line:
            offered.append(self._mend)
        elif failure.cause == "input" and self._workspace.data:
            offered.append(self._correct)
        self._show_hint("The cases are not decided", failure.message, *offered)

    def _undecided(self, failure: Failed) -> None:
        self.records.withdraw_outcomes("Not decided. Press “Decide again”.")
        self._services.notice.fail(failure)

    def _list(self, cases: CaseSheets) -> None:
        assert self._inputs
        if not cases.sheets:
            text = "Attach spreadsheets, or drop them on this window. Each row becomes a case."
            offered = [self._attach, self._correct] if self._workspace.data else [self._attach]
            self._show_hint("There are no cases", text, *offered)
            return
        self._show(cases)
        if any(sheet.outcomes for sheet in cases.sheets):
            call = partial(jobs.decide_cases, self._inputs)
            self._task.start(call, self._decided, self._undecided, "Deciding the cases")

    def _decided(self, cases: CaseSheets) -> None:
        self._show(cases)
        self._export.setEnabled(True)

    def _show(self, cases: CaseSheets) -> None:
        assert self._inputs
        self._listed = replace(self._inputs, as_of=cases.as_of)
        self.records.show_sheets(cases.sheets)
        self._pages.setCurrentIndex(1)
        self._refused.show_state(marks.WARNING, f"{counted(cases.refused_rows, 'row')} refused: see Columns")
        self._refused.setVisible(bool(cases.refused_rows))

    def _edit(self, atom: Atom, text: str) -> None:
        """Take in an edited cell as a typed fact. Emptying a typed cell takes its fact back."""
        if not text and any(fact.atom == atom for fact in self._workspace.typed):
            self._workspace.take_back(atom)
        else:
            self._services.notice.hide()
            self._what_if.supply(atom, text, self._services.notice.fail)

    def _prove(self) -> None:
        """Show the proof of the current cell's outcome."""
        records, outcome = self.records.chosen() or ((), None)
        if outcome is None or outcome.outcome is None:
            self._proved = self.view.subject = None
            self.view.withdraw("")
            self._idle.say(*(_SELECT if self.records.model.sheet.outcomes else _UNDECIDED))
            self.view.show_idle()
        elif self._listed and self._proved != (self._listed, records, outcome.outcome):
            if self._proved or not self.view.has_answer():
                self.view.show_message(marks.WAITING, "Checking the proof…")
            self._proved = self._listed, records, outcome.outcome
            self.view.work_out((records, outcome.outcome), self._listed, partial(jobs.prove, *self._proved))

    def _save_outcomes(self) -> None:
        def write(out: Path) -> None:
            def done(count: int) -> None:
                text = f"Wrote {counted(count, 'trial answer')} to {out}. They are not recorded in the log."
                self._services.notice.offer_file(text, out)

            call = partial(jobs.write_outcomes, self._listed or self._workspace.inputs(), out)
            self._services.run_batch("Writing the spreadsheet", call, done)

        suggested = self._files.folder() / "trial outcomes.xlsx"
        choose_target(self, "Save the outcomes", suggested, "Spreadsheets", write, others=(".csv",))
