"""A grid of rows, as the log and the cases show them."""

from __future__ import annotations

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView


def grid(name: str, model: QAbstractItemModel) -> QTableView:
    """Return a view of a table in which one whole row is selected at a time."""
    made = QTableView()
    made.setAccessibleName(name)
    made.setModel(model)
    made.setShowGrid(False)
    made.setWordWrap(False)
    made.setTabKeyNavigation(False)
    made.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    made.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    made.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    made.verticalHeader().hide()
    made.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    made.verticalHeader().setDefaultSectionSize(made.fontMetrics().height() + 12)
    made.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    made.horizontalHeader().setHighlightSections(False)
    return made
