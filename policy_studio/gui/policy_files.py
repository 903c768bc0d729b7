"""Opening and saving the policy, without ever losing what was typed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from policy_studio.evidence.suffixes import DATA_SUFFIXES
from policy_studio.gui.attachments import Attachments
from policy_studio.gui.file_kinds import kind_of_file
from policy_studio.gui.jobs import editing
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.recovery import Recovery, UnsavedWork
from policy_studio.gui.samples import Sample, copy_of, documents_folder
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.watching import FileWatch
from policy_studio.gui.widgets.dialogs import ask_user, choose_files, choose_target, file_filter
from policy_studio.gui.workspace import UNTITLED, Workspace
from policy_studio.language.inflection import counted
from policy_studio.logic.errors import InputError
from policy_studio.workers.messages import failure_of

Then = Callable[[], object]


class PolicyFiles(QObject):
    """The commands of the File menu, and what follows when another program changes the policy's file."""

    opened = Signal()
    drafted = Signal()  # from a spreadsheet, once it is open

    def __init__(self, window: QWidget, services: Services, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._notice, self._preferences = services.notice, services.preferences
        self._attachments = Attachments()
        self._drafting = services.task("trying")
        self.recovery = Recovery(workspace)
        self.recovery.failed.connect(partial(self._notice.say, marks.WARNING))
        self.watch = FileWatch(self)
        self.watch.changed.connect(self._changed_on_disk)
        workspace.attachments_changed.connect(self._remember_data)

    def folder(self) -> Path:
        """Return the folder in which a file dialog starts."""
        recent = [self._workspace.path, *self._preferences.recent_files()]
        folders = [*(path.parent for path in recent if path), documents_folder(), documents_folder().parent]
        return next((folder for folder in folders if folder.is_dir()), Path.home())

    def new(self) -> None:
        self.leave(lambda: self._open(Inputs(0, "", None, (), ""), ""))

    def open(self, path: Path, log: Path | None = None) -> None:
        if log:
            self._preferences.choose_log(path, log.absolute())
        self.leave(partial(self.reporting, partial(self._open_file, path)))

    def choose_spreadsheets(self) -> None:
        kinds = file_filter("Spreadsheets", DATA_SUFFIXES)
        choose_files(self._window, "Start from a spreadsheet", self.folder(), kinds, self.start_from)

    def start_from(self, data: Sequence[Path]) -> None:
        """Draft a policy from spreadsheets.

        It needs its file at once, since how its columns are read is kept beside it.
        """

        def drafted(path: Path, rows: tuple[int, int]) -> None:
            self._attachments.keep(path, data)
            if self.reporting(partial(self._open_file, path)):
                self.drafted.emit()
                accepted, refused = rows
                rest = f", and refuses {refused:,}: the Data tab says why" if refused else ""
                said = f"The vocabulary reads {counted(accepted, 'row')}{rest}. Check its types, then write the rules."
                self._notice.say(marks.WARNING if refused else marks.HOLDS, said)

        def draft(path: Path) -> None:
            call = partial(editing.policy_from_data, data, path)
            revision = self._workspace.revision

            def done(rows: tuple[int, int]) -> None:
                if revision == self._workspace.revision:
                    drafted(path, rows)
                else:  # Something was typed meanwhile.
                    self.leave(partial(drafted, path, rows))

            self._drafting.start(call, done, self._notice.fail, "Drafting a vocabulary")

        # It goes beside a folder named data, and not in it, so that the commands find the same data.
        folder = data[0].parent.parent if data[0].parent.name == "data" else data[0].parent
        self.leave(partial(self._choose_place, "Save the new policy", folder / f"{data[0].stem}.policy", draft))

    def open_sample(self, sample: Sample) -> None:
        self.reporting(lambda: self.open(copy_of(sample)))

    def save(self, then: Then | None = None) -> None:
        """Save the policy and then go on. If another program has changed the file, ask first."""
        path = self._workspace.path
        if path is None:
            self.save_as(then)
        elif self._on_disk() in (None, self._workspace.saved):
            self._write(then, path)
        else:
            text = "Another program changed the file after you opened it. Replacing it loses those changes."
            choices = {
                "Cancel": None,
                "Replace it": partial(self._write, then, path),
                "Save as…": partial(self.save_as, then),
            }
            ask_user(self._window, f"{path.name} has changed", text, choices)

    def save_as(self, then: Then | None = None) -> None:
        suggested = self.folder() / f"{self._workspace.path.stem if self._workspace.path else UNTITLED}.policy"
        self._choose_place("Save the policy", suggested, partial(self._write, then))

    def _choose_place(self, title: str, suggested: Path, write: Callable[[Path], object]) -> None:
        """Ask where a policy is to go, and refuse a file that is no policy.

        The dialog asks before it replaces a file, but does not say that the file is a log, a table or a report.
        """

        def chosen(path: Path) -> None:
            if path.exists() and not _is_policy(path):
                self._notice.say(marks.WARNING, f"{path} is not a policy, so it is kept. Choose another name.")
            else:
                write(path)

        choose_target(self._window, title, suggested, "Policies", chosen)

    def with_file(self, then: Then) -> None:
        """Go on once the policy has a file, for a command that keeps other files beside it."""
        if self._workspace.path:
            then()
        else:
            text = "The log and the settings for its data are kept beside the policy's file."
            ask_user(self._window, "Save the policy first", text, {"Cancel": None, "Save…": partial(self.save, then)})

    def choose_log(self) -> None:
        def use(log: Path) -> None:
            assert self._workspace.path
            self._preferences.choose_log(self._workspace.path, log)
            self._workspace.record_in(log)

        def choose() -> None:
            assert self._workspace.log
            choose_target(self._window, "Record decisions in", self._workspace.log, "Logs", use, replaces=False)

        self.with_file(choose)

    def leave(self, then: Then) -> None:
        """Go on once the changes are saved, or the user has given them up."""
        if self._workspace.modified:
            choices = {"Don't save": then, "Cancel": None, "Save": partial(self.save, then)}
            text = f"Your changes to {self._workspace.name} will be lost if you don't save them."
            ask_user(self._window, "Save your changes?", text, choices)
        else:
            then()

    def recover(self, draft: UnsavedWork) -> None:
        def restore() -> None:
            self._open(draft.inputs, _text_of(draft.inputs.path) or "")
            if not self._workspace.modified or self.recovery.keep():
                draft.discard()

        self.leave(restore)

    def _open_file(self, path: Path) -> None:
        text = _read(path)
        self._open(Inputs(0, text, path, tuple(self._attachments.of(path)), ""), text)

    def _remember_data(self) -> None:
        if self._workspace.path:
            self._attachments.keep(self._workspace.path, self._workspace.data)

    def _open(self, inputs: Inputs, saved: str) -> None:
        self._notice.hide()
        self._workspace.open(inputs, saved, inputs.path and self._preferences.log_of(inputs.path))
        self._remember()
        self.opened.emit()

    def _remember(self) -> None:
        path = self._workspace.path
        self.watch.watch([path] if path else [])
        if path:
            self._preferences.add_recent(path)

    def _write(self, then: Then | None, path: Path) -> None:
        if self.reporting(partial(self._workspace.save, path)):
            self._workspace.record_in(self._preferences.log_of(path))
            self._remember()
            if then:
                then()

    def reporting(self, attempt: Then) -> bool:
        """Make an attempt, and return whether it worked. A fault of the input or of a file is shown to the user."""
        try:
            attempt()
        except (InputError, OSError) as error:
            self._notice.fail(failure_of(error))
            return False
        return True

    def _on_disk(self) -> str | None:
        return _text_of(self._workspace.path)

    def _changed_on_disk(self) -> None:
        workspace, text = self._workspace, self._on_disk()
        if text is None:
            workspace.note_saved("")
            self._notice.say(marks.WARNING, f"{workspace.name} is gone or cannot be read. Save to keep your text.")
        elif text == workspace.file_text():
            workspace.note_saved(text)
        elif not workspace.modified:
            workspace.reload(text)
            self._notice.say(marks.INFORMATION, f"{workspace.name} was changed by another program, and is read again.")
        elif text != workspace.saved:
            message = f"{workspace.name} was changed by another program, and you have changes of your own."
            offers: dict[str, Then] = {
                "Load theirs, and lose mine": partial(workspace.reload, text),
                "Save mine as…": self.save_as,
            }
            self._notice.say(marks.WARNING, message, offers)


def _read(path: Path) -> str:
    from policy_studio.evidence.files import read_sentences  # It is not needed until a file is opened.

    return read_sentences(path)


def _is_policy(path: Path) -> bool:
    return path.suffix == ".policy" or (_text_of(path) is not None and kind_of_file(path) == "policy")


def _text_of(path: Path | None) -> str | None:
    """Return a file's text, or None if there is no file or it cannot be read."""
    try:
        return _read(path) if path else None
    except InputError:
        return None
