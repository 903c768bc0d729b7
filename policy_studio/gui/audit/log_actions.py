"""What can be done with a log: verify, replay, export, and the signed changes."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Final

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from policy_studio.audit.model import DecisionRow, Erasure, PolicyVersion, named_by_kind
from policy_studio.gui.audit.history_view import version_name
from policy_studio.gui.jobs.lazy_modules import auditing, log_changes, log_reading
from policy_studio.gui.jobs.results import DecisionSelection, LogEntry
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import shortened
from policy_studio.gui.widgets.dialogs import ask_user, choose_file, choose_target, fill_in, tick_some
from policy_studio.language.inflection import counted
from policy_studio.language.prose import listed

FORMATS: Final = {".pdf": "PDF report", ".json": "JSON report", ".zip": "Audit pack"}


def choose_checkpoint(parent: QWidget, folder: Path, then: Callable[[Path], object]) -> None:
    choose_file(parent, "Choose the checkpoint that you kept", folder, "Checkpoints (*.json);;All files (*)", then)


class LogActions(QObject):
    """The commands of the Audit page, each with the dialogs that it needs."""

    replayed = Signal(object, object)  # the log and the verdict
    written = Signal()
    unlocked = Signal()

    def __init__(self, page: QWidget, services: Services) -> None:
        super().__init__(page)
        self._page, self._services, self._notice = page, services, services.notice
        self.read_only = False
        self.checkpoint: Path | None = None  # the last that the log was verified against, which anchors exports

    def replay(self, chosen: LogEntry | DecisionSelection) -> None:
        self._services.run_batch("Replaying", partial(auditing.replay, chosen), partial(self.replayed.emit, chosen.log))

    def export(self, chosen: LogEntry | DecisionSelection, suffix: str) -> None:
        def write(out: Path) -> None:
            call = partial(auditing.export, chosen, out, self.checkpoint)
            self._services.run_batch("Exporting", call, partial(self._notice.offer_file, path=out))

        name = f"decision-{chosen.id}" if isinstance(chosen, LogEntry) else "decisions"
        choose_target(self._page, "Export", chosen.log.with_name(name + suffix), FORMATS[suffix], write)

    def keep_checkpoint(self, log: Path) -> None:
        def write(out: Path) -> None:
            text = f"Wrote {out}. Keep it apart from the log: it shows if the log is later cut short or rewritten."
            self._run("Writing a checkpoint", partial(log_reading.write_checkpoint, log, out), text)

        # The name has the date, so that the earlier ones are kept too.
        dated = log.with_name(f"checkpoint-{date.today()}.json")
        choose_target(self._page, "Save a checkpoint", dated, "Checkpoints", write, replaces=False)

    def changing(self, log: Path, change: Callable[[], object]) -> None:
        """Make a change to a log. One that is not the open policy's own is changed only once the user has said so."""

        def allow() -> None:
            self.read_only = False
            self.unlocked.emit()
            change()

        if self.read_only:
            text = f"{log.name} is open read-only. Whatever you add to it is signed, and stays for good."
            ask_user(self._page, "Allow changes to this log?", text, {"Allow changes": allow, "Keep read-only": None})
        else:
            change()

    def override(self, log: Path, row: DecisionRow) -> None:
        def write(answer: str, reason: str) -> None:
            call = partial(log_changes.override, log, row.id, answer, reason, actor=self._actor())
            self._run("Overriding", call, f"The override of decision {row.id:,} is recorded.")

        question, answer = shortened(row.question, 200), shortened(row.answer_text, 60)
        text = f"{question} The policy's answer, {answer}, stays in the log. {self._signed()}"
        fill_in(self._page, f"Override decision {row.id:,}", text, {"Your answer": "", "Reason": ""}, "Override", write)

    def approve(self, log: Path, version: PolicyVersion) -> None:
        def write(meaning: str) -> None:
            call = partial(log_changes.approve, log, version.sha256, meaning, actor=self._actor())
            self._run("Approving", call, f"Your approval of version {version.sha256[:12]} is recorded.")

        text = f"{version_name(version)}. Its author, {version.author.actor}, cannot approve it. {self._signed()}"
        fill_in(self._page, "Approve a policy version", text, {"What your signature means": ""}, "Approve", write)

    def erase(self, log: Path, row: DecisionRow | None) -> None:
        """Ask which record to erase, offer those that name it, show what would go, and erase once that is confirmed."""

        def look_up(record: str, reason: str) -> None:
            kind = next((kind for kind, name in row.about if name == record), None) if row else None
            call = partial(log_changes.records_naming, log, record, kind=kind)
            self._services.run_batch("Finding the record", call, partial(offer, record, kind, reason))

        def offer(record: str, kind: str | None, reason: str, naming: list[tuple[str, str]]) -> None:
            then = partial(plan, record, kind, reason)
            if not naming:
                then([])
                return
            text = "Those that you tick are erased with it. Any other stays in the log, with the name in it."
            options = {other: shortened(words, 60) for other, words in named_by_kind(naming).items()}
            tick_some(self._page, f"Other records name {shortened(record, 60)}", text, options, "Continue", then)

        def plan(record: str, kind: str | None, reason: str, also: list[str]) -> None:
            call = partial(log_changes.plan_erasure, log, record, kind=kind, reason=reason, also=also)
            self._services.run_batch("Finding what depends on it", call, partial(confirm, reason, also))

        def confirm(reason: str, also: list[str], erasure: Erasure) -> None:
            actor = self._actor()
            call = partial(log_changes.erase, log, erasure.name, reason, kind=erasure.kind, also=also, actor=actor)
            write = partial(self._run, "Erasing", call, f"{erasure.name} is erased.")
            others = (shortened(words, 120) for words in named_by_kind(erasure.also).values())
            parts = [f"the {erasure.kind}", *others, counted(len(erasure.decisions), "decision")]
            lost = f"This destroys {listed(parts)} for good."
            text = "\n\n".join(
                [f"{lost} {self._signed()}", *(shortened(line, 240) for line in erasure.consequences[:5])]
            )
            ask_user(self._page, f"Erase {shortened(erasure.name, 60)}?", text, {"Erase": write, "Cancel": None})

        _, suggested = row.about[0] if row and row.about else ("", "")
        fields = {"Name of the record": suggested, "Reason": ""}
        text = "You will see what would be destroyed before anything is. The reason stays in the log."
        fill_in(self._page, "Erase a record", text, fields, "Continue", look_up)

    def _run(self, title: str, call: Callable[[], object], success: str) -> None:
        """Run work that writes, and say `success` when it is done."""

        def done(_: object) -> None:
            self._notice.say(marks.HOLDS, success)
            self.written.emit()

        self._services.run_batch(title, call, done)

    def _actor(self) -> str | None:
        return self._services.preferences.actor() or None

    def _signed(self) -> str:
        return f"You sign as {self._actor()}." if self._actor() else "You sign with your login name."
