"""Questions to the user. None runs an event loop of its own: each calls back with what was chosen."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Final

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLayout, QToolButton, QWidget

from policy_studio.gui.theme.switching import icon
from policy_studio.gui.widgets.basics import button, column, field, label, row

# Where the system has no file dialog, Qt's own has black arrows, which cannot be seen in the dark.
_ARROWS: Final = {"backButton": "arrow-left", "forwardButton": "arrow-right", "toParentButton": "arrow-up"}


def _dialog(parent: QWidget, title: str) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Policy Studio")
    dialog.setAccessibleName(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


def _open(dialog: QDialog, text: str, *parts: QLayout) -> None:
    words = column(label(dialog.accessibleName(), "verdict", wrap=True), label(text, wrap=True))
    dialog.setLayout(column(words, *parts, margins=22, spacing=18))
    dialog.setFixedSize(500, dialog.heightForWidth(500))
    dialog.open()


def ask_user(parent: QWidget, title: str, text: str, choices: Mapping[str, Callable[[], object] | None]) -> None:
    """Ask a question with a button for each choice. The last is the default, and Escape chooses nothing."""
    dialog = _dialog(parent, title)

    def choice(name: str, usual: bool) -> QWidget:
        def choose() -> None:
            dialog.accept()
            if then := choices[name]:
                then()

        return button(name, choose, kind="primary" if usual else "")

    buttons = [choice(name, place == len(choices)) for place, name in enumerate(choices, 1)]
    _open(dialog, text, row(None, *buttons))
    buttons[-1].setFocus()


def tick_some(
    parent: QWidget, title: str, text: str, options: Mapping[str, str], verb: str, then: Callable[[list[str]], object]
) -> None:
    """Show a box, not yet ticked, with the words of each option. `then` gets the keys of those that were ticked."""
    dialog = _dialog(parent, title)
    boxes = {key: QCheckBox(words.replace("&", "&&")) for key, words in options.items()}  # A lone & marks a shortcut.
    for key, box in boxes.items():
        box.setAccessibleName(options[key])
    accept, cancel = button(verb, dialog.accept, kind="primary"), button("Cancel", dialog.reject)
    accept.setDefault(True)
    dialog.accepted.connect(lambda: then([key for key, box in boxes.items() if box.isChecked()]))
    _open(dialog, text, column(*boxes.values(), spacing=8), row(None, cancel, accept))
    next(iter(boxes.values())).setFocus()


def _file_dialog(
    parent: QWidget,
    title: str,
    start: Path,
    kinds: str,
    mode: QFileDialog.FileMode,
    then: Callable[[list[Path]], object],
) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    for name, symbol in _ARROWS.items():
        if arrow := dialog.findChild(QToolButton, name):
            arrow.setIcon(icon(symbol, "text"))
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    return dialog


def file_filter(kind: str, suffixes: Sequence[str]) -> str:
    return f"{kind} (*{' *'.join(suffixes)});;All files (*)"


def choose_file(parent: QWidget, title: str, start: Path, kinds: str, then: Callable[[Path], object]) -> None:
    _file_dialog(parent, title, start, kinds, QFileDialog.FileMode.ExistingFile, lambda paths: then(paths[0])).open()


def choose_files(parent: QWidget, title: str, start: Path, kinds: str, then: Callable[[list[Path]], object]) -> None:
    _file_dialog(parent, title, start, kinds, QFileDialog.FileMode.ExistingFiles, then).open()


def choose_folder(parent: QWidget, title: str, start: Path, then: Callable[[list[Path]], object]) -> None:
    _file_dialog(parent, title, start, "", QFileDialog.FileMode.Directory, then).open()


def choose_target(
    parent: QWidget,
    title: str,
    suggested: Path,
    kind: str,
    then: Callable[[Path], object],
    *,
    replaces: bool = True,
    others: Sequence[str] = (),
) -> None:
    """Ask for a file to write, which gets the suggested ending if it is given none."""
    suffix = suggested.suffix
    mode, kinds = QFileDialog.FileMode.AnyFile, f"{kind} (*{' *'.join([suffix, *others])})"
    dialog = _file_dialog(parent, title, suggested.parent, kinds, mode, lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggested.name)
    dialog.open()


def fill_in(
    parent: QWidget, title: str, text: str, fields: Mapping[str, str], verb: str, then: Callable[..., object]
) -> None:
    """Show a form whose fields, given with their first texts, must all be filled. `then` gets them in order."""
    dialog, boxes = _dialog(parent, title), {name: field(name, "") for name in fields}
    accept, cancel = button(verb, dialog.accept, kind="primary"), button("Cancel", dialog.reject)
    accept.setDefault(True)

    def follow() -> None:
        accept.setEnabled(all(box.text().strip() for box in boxes.values()))

    for name, box in boxes.items():
        box.setText(fields[name])
        box.textChanged.connect(follow)
    follow()
    dialog.accepted.connect(lambda: then(*(box.text().strip() for box in boxes.values())))
    form = column(*(column(label(name, "strong"), box, spacing=3) for name, box in boxes.items()), spacing=10)
    _open(dialog, text, form, row(None, cancel, accept))
    first = next(iter(boxes.values()))
    first.setFocus()
    first.selectAll()
