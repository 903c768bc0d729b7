"""A sheet of cases as a table. It sorts and filters a list of numbers, which stays quick where a Qt proxy would not."""

from __future__ import annotations

from itertools import compress
from typing import Final, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QComboBox, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from policy_studio.actions.spreadsheets.cell_status import (
    GIVEN,
    LAPSED,
    MISSING,
    OUT_OF_SCOPE,
    OVERRIDDEN,
    PENDING,
    REFUSED,
    TYPED,
    UNREADABLE,
)
from policy_studio.gui.jobs.sheet import NO_SHEET, CaseSheet, SheetColumn
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import colour, icon
from policy_studio.gui.widgets.basics import tip
from policy_studio.gui.widgets.rows import Index

CHANGED: Final = "changed"  # in a filter: by the typed facts

_ROOT: Final = QModelIndex()
_Role: Final = Qt.ItemDataRole
_PERSON: Final = marks.Mark("account-edit", "accent", "overridden")
_MARKS: Final = {
    TYPED: marks.TYPED,
    UNREADABLE: marks.WARNING,
    REFUSED: marks.WARNING,
    OVERRIDDEN: _PERSON,
    LAPSED: marks.WARNING,
}
_TIPS: Final = {
    TYPED: "Typed by you. Empty the cell to take it back.",
    MISSING: "Not given.",
    UNREADABLE: "The file's cell could not be read: see Columns.",
    REFUSED: "A row that is refused gets no decision: see Columns.",
    OUT_OF_SCOPE: "The condition in the “Decide” sentence fails for this row, so it gets no decision.",
}


class StatusFilter(NamedTuple):
    """A filter: the rows whose cell in one column has this status."""

    heading: str
    status: str


class CasesModel(QAbstractTableModel):
    """One sheet, sorted and filtered. Editing a field emits `edited`, and changes nothing here."""

    edited = Signal(object, str)  # an atom, and the text that was typed for it

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sheet = NO_SHEET
        self.columns: tuple[SheetColumn, ...] = ()
        self.shown: list[int] = []  # by row of the table, its row of the sheet
        self.wanted: StatusFilter | None = None
        self.current = True  # outcomes that are out of date are not shown
        self._order: list[int] = []
        self._sort_heading, self._descending = "", False
        self._text = ""

    def load(self, sheet: CaseSheet) -> None:
        """Show another sheet. The order and the filter stay, as far as it has their columns."""
        self.beginResetModel()
        self.sheet, self.columns, self.current = sheet, sheet.columns, True
        if self.wanted and not self._named(self.wanted.heading):
            self.wanted = None
        self._arrange()
        self.endResetModel()

    def withdraw_outcomes(self) -> None:
        self.current = False
        if self.shown and self.sheet.outcomes:
            first = len(self.sheet.names)
            last = first + len(self.sheet.outcomes) + len(self.sheet.overrides) - 1
            self.dataChanged.emit(self.index(0, first), self.index(len(self.shown) - 1, last))

    def narrow(self, text: str, wanted: StatusFilter | None) -> None:
        """Keep only the rows that hold the text and meet the filter."""
        self.beginResetModel()
        self._text, self.wanted = text.strip().casefold(), wanted
        self.shown = self._matching()
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        heading = self.columns[column].heading if 0 <= column < len(self.columns) else ""
        self._sort_heading, self._descending = heading, order == Qt.SortOrder.DescendingOrder
        self._arrange()
        self.endResetModel()

    def _named(self, heading: str) -> SheetColumn | None:
        return next((column for column in self.columns if column.heading == heading), None)

    def _arrange(self) -> None:
        self._order = list(range(self.sheet.size))
        if column := self._named(self._sort_heading):
            self._order.sort(key=column.codes.__getitem__, reverse=self._descending)
        self.shown = self._matching()

    def _matching(self) -> list[int]:
        """Return the rows that pass, in order. Each different cell is tested once, and the rows by its code."""
        shown = self._order
        if self.wanted and (column := self._named(self.wanted.heading)) and PENDING not in column.counts:
            if self.wanted.status == CHANGED:
                shown = [row for row in shown if row in column.before]
            else:
                fits = list(map(self.wanted.status.__eq__, column.statuses))
                shown = list(compress(shown, map(fits.__getitem__, map(column.codes.__getitem__, shown))))
        if not self._text:
            return shown
        found: set[int] = set()
        for column in self.columns:
            if any(fits := [self._text in text.casefold() for text in column.texts]):
                found.update(compress(range(self.sheet.size), map(fits.__getitem__, column.codes)))
        return list(filter(found.__contains__, shown))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role == _Role.TextAlignmentRole:
            return _alignment(column)
        if role == _Role.ForegroundRole:
            return colour("muted" if column.outcome is None else "accent")
        return column.heading if role == _Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = index.isValid() and self.columns[index.column()].predicate
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = 0) -> object:
        column, row = self.columns[index.column()], self.shown[index.row()]
        text, status, before = column.text(row), column.status(row), column.before.get(row)
        remark = column.remarks.get(row)
        if (column.outcome is not None or column.remarks) and not self.current:
            text, status, before, remark = "…", PENDING, None, None
        if role == _Role.DisplayRole:
            return text
        if role == _Role.EditRole:
            return text if status in (GIVEN, TYPED) else ""
        if role == _Role.TextAlignmentRole:
            return _alignment(column)
        if role == _Role.DecorationRole and status not in (GIVEN, MISSING, OUT_OF_SCOPE, PENDING, "value"):
            mark = _MARKS.get(status) or marks.of_answer(status)
            return icon(mark.icon, mark.tone)
        if role == _Role.FontRole and (status == TYPED or before is not None):
            font = QFont()
            font.setBold(True)
            return font
        if role == _Role.ForegroundRole and (status == TYPED or before is not None):
            return colour(marks.TYPED.tone)
        note = _TIPS.get(status, "") if before is None else f"Without the typed facts: {before or 'no answer'}."
        note = f"{remark} {note}".strip() if remark else note
        if role == _Role.AccessibleDescriptionRole:
            return note
        if role == _Role.ToolTipRole:
            may_be_cut_off = len(text) > 20
            return tip(text if may_be_cut_off and not note else note)
        return None

    def setData(self, index: Index, value: object, role: int = 0) -> bool:
        """Report an edit. The cell changes only once what was typed has been read."""
        if (text := str(value).strip()) != self.data(index, _Role.EditRole):
            name = self.sheet.names[0].text(self.shown[index.row()])
            column = self.columns[index.column()]
            self.edited.emit((column.predicate, (name, *column.others)), text)
        return False


def _alignment(column: SheetColumn) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.numeric else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


class CellEditor(QStyledItemDelegate):
    """The editor of a cell: a list for a field that has few values, and otherwise a box to type in."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if option.displayAlignment & Qt.AlignmentFlag.AlignRight:
            option.decorationPosition = QStyleOptionViewItem.Position.Right

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        model = index.model()
        assert isinstance(model, CasesModel)
        column = model.columns[index.column()]
        editor = super().createEditor(parent, option, index) if not column.choices else self._list(parent, column)
        editor.setAccessibleName(f"{column.heading}, as a what-if")
        return editor

    def _list(self, parent: QWidget, column: SheetColumn) -> QComboBox:
        def chosen() -> None:
            self.commitData.emit(box)
            self.closeEditor.emit(box)

        box = QComboBox(parent)
        box.addItems(column.choices)
        box.setCurrentIndex(-1)  # Otherwise leaving a blank cell would fill it with the first choice.
        box.activated.connect(chosen)
        return box
