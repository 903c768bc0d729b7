"""The menu bar: every command of the window, with its key."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Final, Protocol

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from policy_studio.gui.chrome import HeaderBar, StatusBar
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.recorder import Recorder
from policy_studio.gui.services import Services
from policy_studio.gui.start_page import StartPage
from policy_studio.gui.theme.switching import Appearance, theme
from policy_studio.gui.workspace import Workspace
from policy_studio.gui.write.page import WritePage

if TYPE_CHECKING:
    from policy_studio.gui.cases.page import CasesPage

_APPEARANCES: Final[dict[Appearance, str]] = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


class WindowParts(Protocol):
    """The parts of the main window that the menus act on."""

    services: Services
    workspace: Workspace
    files: PolicyFiles
    recorder: Recorder
    header: HeaderBar
    status: StatusBar
    start: StartPage
    write: WritePage
    pages: dict[str, QWidget]

    @property
    def cases(self) -> CasesPage: ...

    def menuBar(self) -> QMenuBar: ...

    def window(self) -> QWidget: ...

    def close(self) -> bool: ...

    def choose_file(self) -> None: ...

    def choose_report(self) -> None: ...


def _add(menu: QMenu, text: str, then: Callable[[], object], *keys: str) -> QAction:
    """Add a command with its keys to a menu."""
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: then())
    return action


def build_menus(window: WindowParts) -> None:
    """Fill the window's menu bar. The commands that need a policy are enabled once one is open."""
    files, write, editor = window.files, window.write, window.write.editor
    file, edit, policy, view, about = map(window.menuBar().addMenu, ("&File", "&Edit", "&Policy", "&View", "&Help"))

    def on(page: QWidget, then: Callable[[], object]) -> Callable[[], None]:
        """Return a command that first turns to the page."""

        def go() -> None:
            window.header.go_to(page)
            then()

        return go

    def record_answer() -> None:
        if window.pages["Cases"].isVisible():
            window.cases.view.record_answer()
        else:
            window.header.go_to(write)
            write.questions.view.record_answer()

    def to_question() -> None:
        write.questions.box.setFocus()
        write.questions.box.selectAll()

    _add(file, "&New policy", files.new, "Ctrl+N")
    _add(file, "Start from a s&preadsheet…", files.choose_spreadsheets)
    _add(file, "&Open…", window.choose_file, "Ctrl+O")
    _add(file, "&Verify a report…", window.choose_report)
    file.addSeparator()
    needing_a_policy = [
        _add(file, "&Save", files.save, "Ctrl+S"),
        _add(file, "Save &as…", files.save_as, "Ctrl+Shift+S"),
    ]
    file.addSeparator()
    _add(file, "Your name in &logs…", window.recorder.choose_actor)
    _add(file, "&Quit", window.close, "Ctrl+Q")
    _add(edit, "&Undo", on(write, editor.undo), "Ctrl+Z")
    _add(edit, "&Redo", on(write, editor.redo), "Ctrl+Shift+Z", "Ctrl+Y")
    edit.addSeparator()
    _add(edit, "&Find and replace", on(write, write.find_bar.begin), "Ctrl+F", "Ctrl+H")
    _add(edit, "&Next problem", on(write, editor.go_to_next_problem), "F8")
    _add(edit, "&Quick fix", on(write, editor.fix_at_cursor), "Ctrl+.")
    edit.addSeparator()
    _add(edit, "&What may come next", on(write, write.assistant.suggest), "Ctrl+Space")
    _add(edit, "Go to &definition", on(write, write.assistant.go_to_definition), "F12")
    _add(edit, "Find u&ses", on(write, write.assistant.find_uses), "Shift+F12")
    _add(edit, "Rena&me a term…", on(write, write.assistant.rename), "Ctrl+F2")
    _add(edit, "Say the sentence &back", on(write, write.assistant.show_reads_as), "Ctrl+I")
    _add(edit, "Add an &example", on(write, write.assistant.add_example), "Ctrl+E")
    _add(policy, "&Ask a question", on(write, to_question), "Ctrl+K")
    _add(policy, "&Record the answer", record_answer, "Ctrl+R")
    _add(policy, "Record all &outcomes…", window.recorder.record_outcomes, "Ctrl+Shift+R")
    _add(policy, "&Submit for approval", window.recorder.submit)
    _add(policy, "Record in another &log…", files.choose_log)
    _add(policy, "Records of &earlier runs…", window.recorder.choose_earlier)
    policy.addSeparator()
    _add(policy, "Attach &data files…", write.sidebar.attach_files, "Ctrl+D")
    _add(policy, "Attach a data &folder…", write.sidebar.attach_folder)
    needing_a_policy += [*edit.actions(), *policy.actions()]
    for number, (title, page) in enumerate(window.pages.items(), 1):
        if title != "Report":
            _add(view, f"&{title}", partial(window.header.go_to, page), f"Ctrl+{number}")
    view.addSeparator()
    _add(view, "Zoom &in", partial(editor.zoom, 1), "Ctrl++", "Ctrl+=")
    _add(view, "Zoom &out", partial(editor.zoom, -1), "Ctrl+-")
    _add_appearances(view.addMenu("A&ppearance"), window)
    view.addSeparator()
    _add(view, "Cancel the work in progress", window.status.cancel, "Shift+Esc")
    window.start.manual_wanted.connect(_add(about, "&Manual", partial(_show_manual, window.window()), "F1").trigger)
    _add(about, "&About Policy Studio", partial(_show_about, window.window()))

    def follow() -> None:
        for action in needing_a_policy:
            action.setEnabled(window.workspace.is_open)

    window.workspace.loaded.connect(follow)
    follow()


def _add_appearances(menu: QMenu, window: WindowParts) -> None:
    def choose(appearance: Appearance) -> None:
        window.services.preferences.choose_appearance(appearance)
        theme().choose(appearance)

    group = QActionGroup(menu)
    for appearance, text in _APPEARANCES.items():
        action = group.addAction(_add(menu, text, partial(choose, appearance)))
        action.setCheckable(True)
        action.setChecked(appearance == window.services.preferences.appearance())


def _show_manual(window: QWidget) -> None:
    from policy_studio.gui.help.viewer import show_manual

    show_manual(window)


def _show_about(window: QWidget) -> None:
    from policy_studio.gui.help.about import show_about

    show_about(window)
