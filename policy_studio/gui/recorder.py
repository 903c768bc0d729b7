"""Writing decisions to the policy's log."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from policy_studio.evidence.options import IGNORE, USE, load_corrections, save_corrections
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.jobs.lazy_modules import log as log_jobs
from policy_studio.gui.jobs.recording import EarlierRecordsMatter, RecordingResult, record
from policy_studio.gui.jobs.results import LogEntry
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.what_if import WhatIf
from policy_studio.gui.widgets.basics import shortened, tally
from policy_studio.gui.widgets.dialogs import ask_user, fill_in
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted
from policy_studio.logic.errors import InputError
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.audit.model import PolicyVersion

Recorded = Callable[[Inputs, LogEntry], object]  # given what was decided, and the entry

RECORDING: Final = "Recording"

_EARLIER_TITLE: Final = "Use the records of earlier runs?"
_EARLIER_EFFECT: Final = "If you use them, rules read them beside today's data, but they are not decided again."
_MOST_NAMED: Final = 3


class Recorder(QObject):
    """The commands that write to the log, with the questions that they must first ask the user."""

    show_in_log = Signal(object)
    recorded = Signal()

    def __init__(self, window: QWidget, services: Services, workspace: Workspace, files: PolicyFiles) -> None:
        super().__init__(window)
        self._window, self._services, self._workspace, self._files = window, services, workspace, files
        workspace.actor = services.preferences.actor()
        self.what_if = WhatIf(services, workspace)  # What is typed there is recorded with the decisions.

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

    def choose_earlier(self) -> None:
        """Ask whether this policy's runs read the records of earlier runs, and keep the choice beside it."""

        def ask() -> None:
            text = (
                f"The log may hold records that earlier runs read, and that are not in today's data. {_EARLIER_EFFECT}"
            )
            now = {USE: "At present they are used.", IGNORE: "At present they are left out."}
            unchosen = "At present you are asked when they would change an answer."
            choices = {"Cancel": None, "Ask me": partial(self._keep_earlier, ""), **self._earlier_choices(None)}
            with self._reporting_faults():
                kept = load_corrections(self._workspace.path).earlier
                ask_user(self._window, _EARLIER_TITLE, f"{text}\n\n{now.get(kept, unchosen)}", choices)

        self._files.with_file(ask)

    def _ask_about_earlier(self, found: EarlierRecordsMatter, record_again: Callable[[], None]) -> None:
        cases = "\n".join(shortened(case, 200) for case in found.cases)
        kept = f"{_EARLIER_EFFECT} Your choice is kept with the policy, and can be changed in the Policy menu."
        text = "\n\n".join([f"Nothing is recorded yet. {found.finding}", cases, *found.warnings[:2], kept])
        ask_user(self._window, _EARLIER_TITLE, text, {"Cancel": None, **self._earlier_choices(record_again)})

    def _earlier_choices(self, then: Callable[[], None] | None) -> dict[str, Callable[[], None]]:
        choices = {"Leave them out": IGNORE, "Use them": USE}
        return {words: partial(self._keep_earlier, choice, then) for words, choice in choices.items()}

    def _keep_earlier(self, choice: str, then: Callable[[], None] | None = None) -> None:
        path = self._workspace.path
        assert path
        with self._reporting_faults():
            save_corrections(path, replace(load_corrections(path), earlier=choice))
            self._workspace.look_at_data()
            if then:
                then()

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        """Show an InputError to the user. The settings may be malformed, or in a folder that is read-only."""
        try:
            yield
        except InputError as error:
            self._services.notice.say(marks.ERROR, str(error))

    def _log(self) -> Path:
        assert self._workspace.log
        return self._workspace.log

    def _record(self, questions: tuple[str, ...], then: Recorded | None) -> None:
        """Record the answers to these questions, or every outcome if there are none."""
        inputs, log = self._workspace.inputs(), self._log()

        def done(run: RecordingResult | EarlierRecordsMatter) -> None:
            if isinstance(run, EarlierRecordsMatter):
                self._ask_about_earlier(run, partial(self._record, questions, then))
                return
            self.recorded.emit()
            self._report(run, log)
            if then:
                then(inputs, LogEntry(log, run.last_id))

        self._services.run_batch(RECORDING, partial(record, inputs, log, questions), done, self._failed)

    def _report(self, run: RecordingResult, log: Path) -> None:
        """Tell the user what was recorded, and what needs attention."""
        if not run.decisions:
            text = "There was nothing to decide: no record was given. Attach data first."
        elif run.decisions == 1:
            text = f"Recorded as decision {run.last_id:,} in {log.name}."
        else:
            answers = ", ".join(tally(run.answers).values())
            text = f"Recorded {run.decisions:,} decisions in {log.name}: {answers}."
        if run.refused_rows:
            text += f" {counted(run.refused_rows, 'row')} of the data could not be read, and got no decision."
        if run.overridden:
            text += f" {counted(run.overridden, 'override')} carried over, so the person's answer stands."
        if lapsed := run.second_look:
            more = f" And {len(lapsed) - _MOST_NAMED:,} more." if len(lapsed) > _MOST_NAMED else ""
            text += (
                f" {counted(len(lapsed), 'override')} lapsed, since the policy's answer has changed. "
                f"Take a second look at: {' '.join(lapsed[:_MOST_NAMED])}{more}"
            )
        mark = marks.HOLDS if run.decisions and not (run.refused_rows or lapsed) else marks.WARNING
        offers = {"Show in the log": partial(self.show_in_log.emit, LogEntry(log, run.last_id))}
        self._services.notice.say(mark, " ".join([text, *run.warnings]), offers if run.decisions else None)

    def _failed(self, failure: Failed) -> None:
        if failure.cause != "input":
            failure = replace(failure, message=f"{failure.message} Whatever was already recorded stays in the log.")
        self._services.notice.fail(failure)
