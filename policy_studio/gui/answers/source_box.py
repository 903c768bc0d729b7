"""Where the chosen step comes from: its sentence, or its row of the data."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from policy_studio.gui.answers.proof_rows import ProofPosition
from policy_studio.gui.jobs.results import RowCell
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import colour, icon
from policy_studio.gui.widgets.basics import column, label, shortened, without_table
from policy_studio.gui.widgets.tables import grid


class SourceBox(QFrame):
    """The box under a proof. With `quotes` off, it gives only a sentence's citation."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "foot")
        self.quotes = True
        self._words, self._model = label(tone="muted", wrap=True), QStandardItemModel(self)
        self.cells = grid("Row of the data", self._model)
        self.cells.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.cells.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.cells.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cells.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.cells.setFixedHeight(2 * self.fontMetrics().height() + 38)
        self.setLayout(column(self._words, self.cells, margins=(12, 6, 12, 4), spacing=0))
        self.hide()  # Otherwise even an idle page would keep room for it.

    def text(self) -> str:
        return self._words.text()

    def show_place(self, place: ProofPosition | None, rows: Mapping[tuple[str, str], tuple[RowCell, ...]]) -> None:
        """Show where a row of the proof comes from. `rows` holds the cells of each record, by kind and name."""
        origin, step = (place.origin, place.step) if place else (None, None)
        text = ""
        if origin:
            lines = without_table(origin.text).split("\n")
            quoted = shortened("\n".join(lines if len(lines) <= 4 else [*lines[:4], "…"]), 280)
            text = shortened(origin.citation, 140)
            if self.quotes:
                text = f"Line {origin.line}: {quoted}\n{text}"
        elif step and step.source:
            typed = step.source.unit == "typed"
            text = f"This was {step.source}, and is in no file." if typed else f"Read from {step.source}."
        self._words.setText(text.strip())
        self.setVisible(bool(text))
        cells = rows.get(step.record, ()) if step and step.record and not origin else ()
        self.cells.setVisible(bool(cells))
        self._model.clear()
        self._model.setHorizontalHeaderLabels([cell.heading for cell in cells])
        for number, cell in enumerate(cells):
            item = QStandardItem(shortened(cell.text, 60))
            if cell.typed:
                item.setIcon(icon(marks.TYPED.icon, marks.TYPED.tone))
                item.setForeground(colour(marks.TYPED.tone))
            self._model.setItem(0, number, item)
        if used := [number for number, cell in enumerate(cells) if step and cell.predicate == step.predicate]:
            self.cells.setCurrentIndex(self._model.index(0, used[0]))
            self.cells.scrollTo(self.cells.currentIndex(), QTableView.ScrollHint.PositionAtCenter)
