"""Writing decisions to the policy's log."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.later import log as log_jobs
from policy_studio.gui.jobs.results import Entry, Run
from policy_studio.gui.look import marks
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.services import Services
from policy_studio.gui.what_if import WhatIf
from policy_studio.gui.widgets.basics import shortened, tally
from policy_studio.gui.widgets.dialogs import ask_user, fill_in
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.audit.model import PolicyVersion

Recorded = Callable[[Inputs, Entry], object]  # given what was decided, and the entry


class Recorder(QObject):
    show_in_log = Signal(object)

    def __init__(self, window: QWidget, services: Services, workspace: Workspace, files: PolicyFiles) -> None:
        super().__init__(window)
        self._window, self._services, self._workspace, self._files = window, services, workspace, files
        workspace.actor = services.preferences.actor()
        self.what_if = WhatIf(services, workspace)  # what is typed there is recorded with the decisions

    def record_question(self, question: str, then: Recorded) -> None:
        self._files.with_file(partial(self._record, (question,), then))

    def record_outcomes(self) -> None:
        def confirm() -> None:
            text = (
                "Each outcome that the policy names with “Decide” is answered for every record, checked, and written "
                f"to {self._log().name}. A recorded decision cannot be taken back."
            )
            if typed := self._workspace.typed:
                said = shortened(" ".join(fact.sentence for fact in typed), 300)
                text += f"\n\nThe decisions will rest on {counted(len(typed), 'fact')}, logged as typed by you: {said}"
            choices = {"Cancel": None, "Record all": partial(self._record, (), None)}
            ask_user(self._window, "Record all outcomes?", text, choices)

        self._files.with_file(confirm)

    def submit(self) -> None:
        def write() -> None:
            log = self._log()
            call = partial(log_jobs.submit, self._workspace.inputs(), log)
            self._services.run_batch("Submitting", call, partial(done, log))

        def done(log: Path, version: PolicyVersion) -> None:
            text = (
                f"Version {version.sha256[:12]} is in {log.name}. Anyone but {version.author.actor} can approve it, "
                "under History on the Audit page."
            )
            self._services.notice.say(marks.HOLDS, text, {"Show in the log": partial(self.show_in_log.emit, (log, 0))})

        self._files.with_file(write)

    def choose_actor(self) -> None:
        def choose(name: str) -> None:
            self._services.preferences.choose_actor(name)
            self._workspace.act_as(name)

        text = "Whatever you record, type, approve or erase is signed with this name, and with a key made for it."
        name = {"Your name": self._workspace.actor}
        fill_in(self._window, "Your name in logs", f"{text} Until you give one, it is your login.", name, "Use", choose)

    def _log(self) -> Path:
        assert self._workspace.log
        return self._workspace.log

    def _record(self, questions: tuple[str, ...], then: Recorded | None) -> None:
        inputs, log = self._workspace.inputs(), self._log()

        def done(run: Run) -> None:
            self._report(run, log)
            if then:
                then(inputs, Entry(log, run.last_id))

        call = partial(log_jobs.record, inputs, log, questions)
        self._services.run_batch("Recording", call, done, self._failed)

    def _report(self, run: Run, log: Path) -> None:
        if not run.decisions:
            text = "There was nothing to decide: no record was given. Attach data first."
        elif run.decisions == 1:
            text = f"Recorded as decision {run.last_id:,} in {log.name}."
        else:
            answers = ", ".join(tally(run.answers).values())
            text = f"Recorded {run.decisions:,} decisions in {log.name}: {answers}."
        if run.refused_rows:
            text += f" {counted(run.refused_rows, 'row')} of the data could not be read, and got no decision."
        mark = marks.HOLDS if run.decisions and not run.refused_rows else marks.WARNING
        offers = {"Show in the log": partial(self.show_in_log.emit, Entry(log, run.last_id))}
        self._services.notice.say(mark, " ".join([text, *run.warnings]), offers if run.decisions else None)

    def _failed(self, failure: Failed) -> None:
        if failure.cause != "input":
            failure = replace(failure, message=f"{failure.message} Whatever was already recorded stays in the log.")
        self._services.notice.fail(failure)
