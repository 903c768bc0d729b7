"""The policy that is open, with its data and its as-of time. Any change to them is a new revision."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import QIODevice, QObject, QSaveFile, Signal

from policy_studio.evidence.options import copy_corrections, corrections_path
from policy_studio.gui.jobs.highlighting import Result, on_whole_text
from policy_studio.gui.jobs.inputs import Inputs
from policy_studio.gui.line_breaks import with_plain_breaks
from policy_studio.gui.watching import FileWatch
from policy_studio.logic.errors import InputError

if TYPE_CHECKING:
    from policy_studio.actions.what_if import TypedFact
    from policy_studio.logic.records import Atom

UNTITLED: Final = "Untitled policy"
_EDITIONS: Final = count(1)


def write_atomically(path: Path, text: str) -> None:
    """Replace a file whole or not at all. It keeps its permissions, and a link stays a link."""
    file, content = QSaveFile(str(path)), text.encode("utf-8", "replace")
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(content) == len(content) and file.commit()):
        raise InputError(f"{path} could not be saved: {file.errorString()}.")


class Workspace(QObject):
    """The state that every page follows, through its signals."""

    loaded = Signal()  # the text was replaced from outside the editor
    revised = Signal()  # whatever was worked out before is out of date
    attachments_changed = Signal()
    typed_changed = Signal()
    file_changed = Signal()  # its name, its log, or whether it is saved

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = False
        self.revision = 0
        self.text = ""  # as the editor has it
        self.path: Path | None = None
        self.log: Path | None = None
        self.data: tuple[Path, ...] = ()
        self.as_of = ""
        self.typed: tuple[TypedFact, ...] = ()
        self.actor = ""  # empty for the login name
        self._edition = 0
        self.saved = ""  # as the file has it
        self._saved_as_shown = ""
        self._data_watch = FileWatch(self)
        self._data_watch.changed.connect(self._files_changed)

    @property
    def name(self) -> str:
        return self.path.name if self.path else UNTITLED

    @property
    def modified(self) -> bool:
        return self.text != self._saved_as_shown

    def file_text(self) -> str:
        """Return the text with the file's own line endings, so that saving keeps them."""
        if not self.modified:
            return self.saved
        return self.text.replace("\n", "\r\n") if "\r\n" in self.saved else self.text

    def look_at_data(self) -> None:
        """Look at the data's files now. If one has changed, that is a new revision."""
        self._data_watch.look()

    def on_text(self, job: Callable[..., Result], *arguments: object) -> Callable[[], Result]:
        """Return the call that runs one of the editor's jobs on the present text."""
        return partial(on_whole_text, job, self.text, self.path, *arguments)

    def inputs(self) -> Inputs:
        """Return all that an answer depends on, after a look at the data's files."""
        self.look_at_data()
        return self.standing_inputs()

    def standing_inputs(self) -> Inputs:
        """Return the inputs as they were last seen, without a look at the files."""
        text = self.file_text()
        return Inputs(
            self.revision, text, self.path, self.data, self.as_of, self.typed, self.actor, self._edition, self.log
        )

    def open(self, inputs: Inputs, saved: str, log: Path | None) -> None:
        """Replace the policy. `saved` is the text that its file holds."""
        self.is_open, self.path, self.log, self.as_of = True, inputs.path, log, inputs.as_of
        self.text = with_plain_breaks(inputs.text)
        self.typed = inputs.typed
        self.note_saved(saved)
        self.loaded.emit()
        self.typed_changed.emit()
        self._attach(inputs.data)

    def reload(self, saved: str) -> None:
        self.open(replace(self.inputs(), text=saved), saved, self.log)

    def edit(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self._revise()
            self.file_changed.emit()

    def save(self, path: Path) -> None:
        text = self.file_text()
        write_atomically(path, text)
        if path != self.path:
            if self.path:
                copy_corrections(self.path, to=path)
            self.path = path
            self._attach(self.data)  # The corrections to its columns lie beside it, so they are now another file.
        self.note_saved(text)

    def note_saved(self, saved: str) -> None:
        self.saved, self._saved_as_shown = saved, with_plain_breaks(saved)
        self.file_changed.emit()

    def record_in(self, log: Path) -> None:
        self.log = log
        self._revise()  # Another log has other earlier runs and overrides.
        self.file_changed.emit()

    def attach(self, paths: Iterable[Path]) -> None:
        self._attach(dict.fromkeys([*self.data, *(path.absolute() for path in paths)]))

    def detach(self, path: Path) -> None:
        self._attach(other for other in self.data if other != path)

    def set_as_of(self, as_of: str) -> None:
        if as_of.strip() != self.as_of:
            self.as_of = as_of.strip()
            self._revise()

    def act_as(self, actor: str) -> None:
        self.actor = actor
        self._revise()

    def add_typed(self, fact: TypedFact) -> None:
        self._set_typed((*(other for other in self.typed if other.atom != fact.atom), fact))

    def take_back(self, atom: Atom | None = None) -> None:
        """Take back what was typed for the atom, or with None all that was typed."""
        self._set_typed(tuple(fact for fact in self.typed if atom not in (None, fact.atom)))

    def _set_typed(self, typed: tuple[TypedFact, ...]) -> None:
        if typed != self.typed:
            self.typed = typed
            self.typed_changed.emit()
            self._revise()

    def _attach(self, paths: Iterable[Path]) -> None:
        self.data = tuple(paths)
        self._data_watch.watch([*self.data, *([corrections_path(self.path)] if self.path else [])])
        self.attachments_changed.emit()
        self._files_changed()

    def _files_changed(self) -> None:
        self._edition = next(_EDITIONS)
        self._revise()

    def _revise(self) -> None:
        self.revision += 1
        self.revised.emit()
