"""An answer that is worked out from the open policy: a trial, until it is recorded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from policy_studio.gui.answers.answer_view import AnswerView
from policy_studio.gui.answers.supply_panel import SupplyPanel
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.lazy_modules import log, proofs
from policy_studio.gui.jobs.results import CheckedAnswer, LogEntry, ShownTrial
from policy_studio.gui.recorder import Recorder
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import button, tip, tool
from policy_studio.gui.widgets.dialogs import choose_target
from policy_studio.gui.widgets.lazy import Lazy
from policy_studio.gui.workspace import Workspace
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.logic.records import Atom


_SECONDS_TO_READ: Final = 15


class TrialView(AnswerView):
    """An answer view that can also take typed facts, give advice, save the certificate and record the answer."""

    trial_changed = Signal(object)  # the trial that is shown, or None as soon as there is none that is current
    failed = Signal(object)

    def __init__(self, idle: QWidget, services: Services, workspace: Workspace, recorder: Recorder) -> None:
        super().__init__(idle, services)
        self.services, self.workspace, self._recorder = services, workspace, recorder
        self.task = services.task("asking")
        self.trial: ShownTrial | None = None
        self._inputs: Inputs | None = None
        self.subject: object = None  # what is asked about, which stays the same when the policy changes
        self.record_button = button("Record", self.record_answer, "book-plus-outline")
        self.record_button.setToolTip(tip("Decide this question again, and write the decision to the log"))
        self.record_button.setEnabled(False)
        self._certificate = tool("Save the certificate", self._save_certificate, "file-certificate-outline")
        self.beside_standing.addWidget(self._certificate)
        self._supply = SupplyPanel()
        self._supply.supplied.connect(self.supply)
        self.under_verdict.addWidget(self._supply)
        self.add_view("Advice", Lazy(self._make_advice))

    def _make_advice(self) -> QWidget:
        from policy_studio.gui.answers.advice_view import AdviceView

        advice = AdviceView(self.services, self.workspace, lambda: self.trial, self.supply)
        self.trial_changed.connect(advice.follow)
        return advice

    def work_out(self, subject: object, inputs: Inputs, call: Callable[[], CheckedAnswer]) -> None:
        """Run the job that answers `subject` from these inputs, and show its result."""
        self.subject = subject
        self._set(None)
        show, start = partial(self._show, inputs), self.task.start
        if inputs == self._inputs:  # The job before it may be reading the data that this one needs.
            start = partial(start, grace=_SECONDS_TO_READ)
        self._inputs = inputs
        start(call, show, self._fail, "Answering")

    def withdraw(self, why: str) -> None:
        """Drop the job, and mark the answer that is shown as out of date."""
        self.task.drop()
        self._set(None)
        if self.checked:
            self.show_out_of_date(why)

    def supply(self, atom: Atom, text: str) -> None:
        """Try the question with one more fact, which is typed by the user."""
        self.setFocus()  # Otherwise the focus would jump away when the button that has it goes.
        self._recorder.what_if.supply(atom, text, self._refused)

    def record_answer(self) -> None:
        if self.record_button.isEnabled() and (trial := self.trial):
            self._recorder.record_question(trial.question, partial(self._recorded, self.subject))

    def _save_certificate(self) -> None:
        def write(trial: ShownTrial, out: Path) -> None:
            text = f"Wrote {out}. It holds the policy's text and the records that the proof uses."
            call = partial(proofs.write_certificate, trial.inputs, trial.question, out)
            self.services.run_batch(
                "Saving the certificate", call, lambda _: self.services.notice.say(marks.HOLDS, text)
            )

        if self.trial:
            suggested = (self.workspace.path or Path.home() / "policy").with_name("certificate.json")
            choose_target(self, "Save the certificate", suggested, "Certificates", partial(write, self.trial))

    def _recorded(self, subject: object, inputs: Inputs, entry: LogEntry) -> None:
        """Show the decision as the log has it, since the clock or the data may have moved on since the trial."""
        if (subject, inputs.revision) == (self.subject, self.workspace.revision):
            self.record_button.setEnabled(False)
            self.task.start(partial(log.show, entry), partial(self._show, inputs, recorded=entry.id), self._fail)

    def _show(self, inputs: Inputs, checked: CheckedAnswer, recorded: int = 0) -> None:
        trial = "What-if, not recorded" if inputs.typed else "Trial, not recorded"
        self.show_checked(checked, f"Recorded as decision {recorded:,}" if recorded else trial)
        self._supply.show_blanks(checked.blanks)
        if checked.blanks and checked.explanation and len(checked.explanation.reasons) == 1:
            self.reason.hide()  # It lists the same facts.
        self._set(ShownTrial(inputs, checked.question, checked) if checked.explanation else None)
        self.record_button.setEnabled(self.trial is not None and not recorded)

    def _refused(self, failure: Failed) -> None:
        if self._supply.isVisible():
            self._supply.show_refusal(failure.message)
        else:
            self.services.notice.fail(failure)

    def _fail(self, failure: Failed) -> None:
        self.show_failure(failure)
        self._set(None)
        self.failed.emit(failure)

    def _set(self, trial: ShownTrial | None) -> None:
        self.trial = trial
        self.record_button.setEnabled(False)
        self._certificate.setEnabled(trial is not None)
        self.trial_changed.emit(trial)
