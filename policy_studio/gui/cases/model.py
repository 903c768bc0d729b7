"""The cases as a table. It sorts and filters a list of numbers, which stays quick where a Qt proxy would not."""

from __future__ import annotations

from collections import Counter
from typing import Final

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from policy_studio.gui.jobs.cases import Cases
from policy_studio.gui.look import marks
from policy_studio.gui.look.theme import icon
from policy_studio.gui.widgets.rows import Index

NO_CASES: Final = Cases((), (), (), 0)
_TOP: Final = QModelIndex()


class CasesModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cases = NO_CASES
        self.shown: list[int] = []  # by row, the number of its case
        self._order: list[int] = []
        self._text = ""
        self._wanted: tuple[int, str] | None = None

    def load(self, cases: Cases) -> None:
        self.beginResetModel()
        self.cases, self._order, self._wanted = cases, list(range(len(cases.cases))), None
        self.shown = self._matching()
        self.endResetModel()

    def narrow(self, text: str, wanted: tuple[int, str] | None) -> None:
        """To names that hold the text, and to one kind of answer in one column of outcomes."""
        self.beginResetModel()
        self._text, self._wanted = text.strip().casefold(), wanted
        self.shown = self._matching()
        self.endResetModel()

    def counts(self, column: int) -> Counter[str]:
        kinds: Counter[str] = Counter()
        for number, count in Counter(row[column] for _, row in self.cases.cases).items():
            if number is not None:
                kinds[self.cases.outcomes[number][0]] += count
        return kinds

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        cases, outcomes = self.cases.cases, self.cases.outcomes
        keys: list[int] | list[tuple[str, int, str]]
        if column > 0:
            keys = [-1 if (number := row[column - 1]) is None else outcomes[number][2] for _, row in cases]
        else:  # C2 comes before C10
            keys = [(name.rstrip("0123456789").casefold(), len(name), name) for name, _ in cases]
        self._order = list(range(len(cases)))
        if column >= 0:
            self._order.sort(key=keys.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder)
        self.narrow(self._text, self._wanted)

    def _matching(self) -> list[int]:
        cases, shown = self.cases.cases, self._order
        if self._wanted:
            column, kind = self._wanted
            numbers = {number for number, outcome in enumerate(self.cases.outcomes) if outcome[0] == kind}
            shown = [case for case in shown if cases[case][1][column] in numbers]
        return [case for case in shown if self._text in cases[case][0].casefold()] if self._text else shown

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.cases.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        titled = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.cases.headings[section] if titled else None

    def data(self, index: Index, role: int = 0) -> object:
        name, row = self.cases.cases[self.shown[index.row()]]
        number = row[index.column() - 1] if index.column() else None
        if role == Qt.ItemDataRole.DisplayRole:
            return name if not index.column() else "" if number is None else self.cases.outcomes[number][1]
        if role == Qt.ItemDataRole.DecorationRole and number is not None:
            mark = marks.of_answer(self.cases.outcomes[number][0])
            return icon(mark.icon, mark.tone)
        return None
