"""The program's version, and its licences."""

from __future__ import annotations

import platform
from typing import Final

from PySide6.QtCore import QSize, Qt, qVersion
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from policy_studio import __version__
from policy_studio.gui.widgets.basics import Symbol, button, card, column, label, row, sections
from policy_studio.locations import resource, shipped

_PURPOSE: Final = (
    "Policies in controlled English, decided with proofs that an independent checker confirms. A proof shows that an "
    "answer follows from the policy and the facts. It does not show that the facts are true, or that the policy "
    "matches the law."
)
_TERMS: Final = (
    "Policy Studio is under the Apache License 2.0. It uses Qt and Qt for Python, copyright The Qt Company Ltd. and "
    "other contributors, under the GNU Lesser General Public License 3."
)
_WITHOUT_BUNDLE: Final = (
    "The libraries were installed separately, each under its own licence.\n"
    "The font Noto Sans comes with Policy Studio, under this licence:\n\n"
)


def show_about(window: QWidget) -> None:
    """Open the About dialog over the window."""
    dialog = QDialog(window)
    dialog.setWindowTitle("About Policy Studio")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    title = label(f"Policy Studio {__version__}", "verdict")
    versions = label(f"Python {platform.python_version()}, Qt {qVersion()}", tone="muted")
    head = row(Symbol(48, window.windowIcon()), (column(title, versions, spacing=2), 1), spacing=14)
    texts = {"Licence": shipped("LICENSE").read_text(encoding="utf-8"), "Other software": _third_party()}
    licences = sections("Licences", {name: card(_box(name, text)) for name, text in texts.items()})
    close = button("Close", dialog.accept, kind="primary")
    words = label(_PURPOSE, wrap=True), label(_TERMS, wrap=True)
    dialog.setLayout(column(head, *words, (licences, 1), row(None, close), margins=22, spacing=14))
    dialog.resize(QSize(760, 620).boundedTo(window.screen().availableSize() * 0.9))
    dialog.open()
    close.setFocus()


def _third_party() -> str:
    """Return the bundle's notices or, outside a bundle, the licence of the font that is shipped."""
    if (notices := shipped("THIRD-PARTY.txt")).is_file():
        return notices.read_text(encoding="utf-8")
    return _WITHOUT_BUNDLE + resource("fonts", "OFL.txt").read_text(encoding="utf-8")


def _box(name: str, text: str) -> QPlainTextEdit:
    box = QPlainTextEdit(text)
    box.setAccessibleName(name)
    box.setReadOnly(True)
    box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    return box
