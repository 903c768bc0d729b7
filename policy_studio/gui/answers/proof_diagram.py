"""The proof as boxes and arrows. It is made of the tree's own rows, so the two cannot differ."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QWidget

from policy_studio.gui.answers.proof_rows import ProofPosition, ProofRows
from policy_studio.gui.diagram.drawing import Box
from policy_studio.gui.diagram.layers import Edge
from policy_studio.gui.diagram.view import DiagramView
from policy_studio.gui.widgets.basics import Elided, button, column, row, tool
from policy_studio.gui.widgets.message_bar import MessageBar
from policy_studio.gui.widgets.rows import TreeRow
from policy_studio.language.inflection import counted

if TYPE_CHECKING:
    from policy_studio.explain.model import Explanation

_OPENED_AT_ONCE: Final = 250  # boxes


class DiagramGraph:
    """The boxes and arrows of a proof, which grow as boxes are opened. A step that is used twice is one box."""

    def __init__(self, explanation: Explanation) -> None:
        self.rows: list[TreeRow] = []
        self.edges: dict[Edge, None] = {}
        self.closed: set[int] = set()
        self._of_step: dict[int, int] = {}
        for root in ProofRows(explanation).roots():
            self._add(root)
        self.open_from(range(len(self.rows)))

    def open_from(self, starts: range | list[int], *, everything: bool = False, forced: bool = False) -> None:
        """Open these boxes and those below that the tree opens by itself, or else everything, nearest first.

        With `forced`, the first is opened in any case.
        """
        pending, most = deque(starts), len(self.rows) + _OPENED_AT_ONCE
        while pending and len(self.rows) < most:
            number = pending.popleft()
            opens = everything or forced or self.rows[number].opened
            forced = False
            if opens and number in self.closed and (children := self.rows[number].children):
                self.closed.remove(number)
                below = list(map(self._add, children()))
                self.edges |= dict.fromkeys((number, lower) for lower in below)
                pending += below

    def boxes(self) -> list[Box]:
        return [
            Box(shown.text, shown.note, shown.mark, _step_of(shown) is not None, number in self.closed)
            for number, shown in enumerate(self.rows)
        ]

    def _add(self, shown: TreeRow) -> int:
        """Add a box for a row, unless its step has one, and return the box's number."""
        number, step = len(self.rows), _step_of(shown)
        if step is not None:
            number = self._of_step.setdefault(step, number)
        if number == len(self.rows):
            self.rows.append(shown)
        elif shown.children:
            self.rows[number] = shown  # The step was first met as a reference to this row.
        if shown.children:
            self.closed.add(number)
        return number


def _step_of(shown: TreeRow) -> int | None:
    return shown.subject.step.number if isinstance(shown.subject, ProofPosition) and shown.subject.step else None


class ProofDiagram(QWidget):
    """The diagram of a proof, with its tools. It is laid out only once it can be seen."""

    chosen = Signal(object)  # a box's place in the proof

    def __init__(self, notice: MessageBar, *, enlarged: bool = False) -> None:
        super().__init__()
        self._notice = notice
        self._explanation: Explanation | None = None
        self._graph: DiagramGraph | None = None  # made when it is looked at
        self.view, self._state = DiagramView("Proof diagram", notice), Elided(tone="muted")
        self._open_all = button("Open all", self._open_everything, kind="quiet")
        larger = [] if enlarged else [tool("Show it large", self._enlarge, "arrow-expand")]
        tools = row(self._open_all, (self._state, 1), *self.view.tools(), *larger, margins=(6, 3, 8, 0), spacing=2)
        self.setLayout(column(tools, self.view, spacing=0))
        self.view.chosen.connect(lambda number: self._graph and self.chosen.emit(self._graph.rows[number].subject))
        self.view.entered.connect(self._open)

    def show_explanation(self, explanation: Explanation, title: str) -> None:
        self._explanation, self._graph, self.view.title = explanation, None, title
        self._begin()

    def withdraw(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._begin()

    def _begin(self) -> None:
        if self._explanation and not self._graph and self.isVisible():
            self._graph = DiagramGraph(self._explanation)
            self._draw()

    def _draw(self, keep: int | None = None) -> None:
        assert self._graph
        closed = len(self._graph.closed)
        self.view.show_graph(self._graph.boxes(), list(self._graph.edges), keep)
        self._open_all.setEnabled(bool(closed))
        self._state.setText(f"{counted(closed, 'part')} closed" if closed else "")

    def _open(self, number: int) -> None:
        if self._graph and number in self._graph.closed:
            self._graph.open_from([number], forced=True)
            self._draw(number)

    def _open_everything(self) -> None:
        if self._graph:
            self._graph.open_from(sorted(self._graph.closed), everything=True)
            self._draw()

    def _enlarge(self) -> None:
        assert self._explanation
        dialog, large = QDialog(self), ProofDiagram(self._notice, enlarged=True)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Policy Studio")
        head = row((Elided(self.view.title, "strong"), 1), button("Close", dialog.reject), margins=(8, 2, 8, 0))
        dialog.setLayout(column(head, large, margins=8, spacing=2))
        dialog.resize(self.window().size() * 0.94)
        large.show_explanation(self._explanation, self.view.title)
        dialog.open()
        large.view.setFocus()
