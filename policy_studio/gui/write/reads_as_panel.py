"""The sentence under the cursor said back, with a button that writes it out in full."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Final

from PySide6.QtWidgets import QWidget

from policy_studio.gui.editor.editor import Editor
from policy_studio.gui.jobs.editing import Edit, SaidBack
from policy_studio.gui.widgets.basics import button, column, row, tip
from policy_studio.gui.widgets.rows import RowTree, TreeRow

if TYPE_CHECKING:
    from policy_studio.language.editing.paraphrase import ParaphraseLine

_NO_SENTENCE: Final = (
    "Put the cursor in a sentence to see it said back, with its grouping and its variables made plain."
)
_UNREAD: Final = "This sentence has an error, or only sets something up, so there is nothing to say back."


def _rows(lines: Sequence[ParaphraseLine]) -> list[TreeRow]:
    return [
        TreeRow(line.text, children=partial(_rows, line.under) if line.under else None, opened=True) for line in lines
    ]


class ReadsAsPanel(QWidget):
    """The Reads as tab."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._in_full: Edit | None = None
        self._lines = RowTree("Reads as", _NO_SENTENCE)
        self._write = button("Write it out in full", self._write_out, "text-box-edit-outline")
        self._write.hide()
        self.setLayout(column((self._lines, 1), row(self._write, None, margins=(10, 0, 10, 6)), spacing=2))
        editor.edited.connect(lambda: self._write.setEnabled(False))  # Its place may hold other words now.

    def show_sentence(self, said: SaidBack | None) -> None:
        self._lines.show_rows(_rows(said.lines if said else ()), _UNREAD if said else _NO_SENTENCE)
        self._offer(said and said.in_full)

    def clear(self) -> None:
        self._lines.show_rows([], "")
        self._offer(None)

    def _offer(self, in_full: Edit | None) -> None:
        self._in_full = in_full
        self._write.setVisible(in_full is not None)
        self._write.setEnabled(True)
        self._write.setToolTip(tip(in_full[2]) if in_full else "")

    def _write_out(self) -> None:
        if self._in_full:
            self._editor.replace([self._in_full])
