"""A list or tree of wrapped sentences, each with a mark. Branches are built only when they are opened."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final, TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import colour, icon
from policy_studio.gui.widgets.basics import shortened, tip

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex

_PAGE: Final = 100
_INDENT: Final = 16
_PAD: Final = 4
_ICON: Final = 16
_NARROWEST: Final = 170
_LONGEST: Final = 2_000
_NUMBER: Final = Qt.ItemDataRole.UserRole
_DEPTH: Final = Qt.ItemDataRole.UserRole + 1


@dataclass(frozen=True, slots=True)
class TreeRow:
    """One row of a tree. Its children are made only when it is opened."""

    text: str
    mark: marks.Mark | None = None
    note: str = ""  # a second line, which is quieter unless the first is a strong title for it
    subject: object = None  # what choosing it is about
    children: Callable[[], Sequence[TreeRow]] | None = None
    opened: bool = False
    strong: bool = False
    tip: str = ""


def paged(
    items: Sequence[Item], to_row: Callable[[Item], TreeRow], noun: str = "Items", open_at: int = -1
) -> list[TreeRow]:
    """Return a row for each item, or for a long list a branch for each hundred. That of index `open_at` is open."""

    def part(start: int, end: int) -> list[TreeRow]:
        size = 1
        while end - start > size * _PAGE:
            size *= _PAGE
        if size == 1:
            return [to_row(item) for item in items[start:end]]
        bounds = [(first, min(first + size, end)) for first in range(start, end, size)]
        return [
            TreeRow(
                f"{noun} {first + 1:,} to {last:,}", children=partial(part, first, last), opened=first <= open_at < last
            )
            for first, last in bounds
        ]

    return part(0, len(items))


class RowTree(QTreeWidget):
    """A tree of rows. While it has none, it shows its hint."""

    chosen = Signal(object)  # a row's subject, when the row becomes the current one or is clicked
    entered = Signal(object)  # the same, on Enter or a double click

    def __init__(self, name: str, hint: str = "", *, branches: bool = True, wrap: bool = True) -> None:
        super().__init__()
        self.hint, self.wrap = hint, wrap
        self._rows: list[TreeRow] = []
        self._deepest = 0
        self.setAccessibleName(name)
        self.setHeaderHidden(True)
        self.header().setStretchLastSection(False)
        self.setRootIsDecorated(branches)
        self.setIndentation(_INDENT)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.setItemDelegate(_Painter(self))
        self.itemExpanded.connect(self._grow)
        self.currentItemChanged.connect(self._choose)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(lambda item: self.entered.emit(self.row_of(item).subject))

    def show_rows(self, rows: Sequence[TreeRow], hint: str | None = None) -> None:
        self.hint = self.hint if hint is None else hint
        self.setAccessibleDescription("" if rows else self.hint)
        blocked = self.blockSignals(True)
        self.clear()
        self.verticalScrollBar().setValue(0)
        self.blockSignals(blocked)
        self._rows, self._deepest = [], 0
        self._add(self.invisibleRootItem(), rows, 0)
        self.viewport().update()

    def row_of(self, item: QTreeWidgetItem) -> TreeRow:
        return self._rows[int(item.data(0, _NUMBER))]

    def row_at(self, index: Index) -> TreeRow:
        return self._rows[int(index.data(_NUMBER))]

    def built(self, parent: QTreeWidgetItem | None = None) -> Iterator[QTreeWidgetItem]:
        """Yield the items that have been built so far, from the top down."""
        waiting = [parent or self.invisibleRootItem()]
        while waiting:
            item = waiting.pop()
            if item.data(0, _NUMBER) is not None:
                yield item
            waiting += filter(None, map(item.child, reversed(range(item.childCount()))))

    def go_to(self, subject: object) -> None:
        """Select the first built row that has this subject."""
        if item := next((item for item in self.built() if self.row_of(item).subject == subject), None):
            self.setCurrentItem(item)
            self.scrollToItem(item, QTreeWidget.ScrollHint.PositionAtCenter)

    def text_width(self, index: Index) -> int:
        indent = _INDENT * (int(index.data(_DEPTH)) + self.rootIsDecorated())
        return self.columnWidth(0) - indent - _text_offset(self.row_at(index)) - 2 * _PAD

    def _add(self, parent: QTreeWidgetItem, rows: Sequence[TreeRow], depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        self._fit()
        items = []
        for shown in rows:
            item = QTreeWidgetItem(parent, [shown.text])
            item.setData(0, _NUMBER, len(self._rows))
            item.setData(0, _DEPTH, depth)
            self._rows.append(shown)
            spoken = (shown.mark.word if shown.mark else "", shown.text, shown.note)
            item.setData(0, Qt.ItemDataRole.AccessibleTextRole, ": ".join(filter(None, spoken)))
            item.setToolTip(0, tip(shown.tip or ("" if self.wrap else shown.text)))
            if shown.children:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            items.append(item)
        for item, shown in zip(items, rows, strict=True):
            if shown.opened and shown.children:
                self._grow(item)
                item.setExpanded(True)

    def _grow(self, item: QTreeWidgetItem) -> None:
        """Build an item's children, unless that is done."""
        children = self.row_of(item).children
        if children and not item.childCount():
            self._add(item, children(), int(item.data(0, _DEPTH)) + 1)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self.chosen.emit(self.row_of(item).subject)

    def _fit(self) -> None:
        """Fit the column to the view.

        A deep branch scrolls sideways, so that its text keeps a width that can be read.
        """
        width = max(self.viewport().width(), _INDENT * self._deepest + _NARROWEST if self.wrap else 0)
        if width != self.columnWidth(0):
            self.setColumnWidth(0, width)
            self.scheduleDelayedItemsLayout()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
        if event.size().height() < event.oldSize().height() and (item := self.currentItem()):
            self.scrollToItem(item)  # Choosing a row may open a box below it.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and (item := self.currentItem()):
            QApplication.clipboard().setText(f"{self.row_of(item).text} {self.row_of(item).note}".strip())
        elif event.text() != "*":  # That key opens every branch, and a proof can have a great many.
            super().keyPressEvent(event)

    def drawRow(self, painter: QPainter, options: QStyleOptionViewItem, index: Index) -> None:
        """Draw the whole row, since styles differ over how a selection covers the indentation."""
        area = self.visualRect(index)
        if self.selectionModel().isSelected(index):
            band = QRect(0, area.top(), self.viewport().width(), area.height())
            painter.fillRect(band, colour("accent_soft" if self.hasFocus() else "hover"))
        if self.row_at(index).children:
            arrow = icon("chevron-down" if self.isExpanded(index) else "chevron-right")
            arrow.paint(painter, _beside_first_line(area.left() - _INDENT + 2, area, self.fontMetrics()))
        plain = QStyleOptionViewItem(options)
        plain.rect = area
        plain.state &= ~QStyle.StateFlag.State_HasFocus
        if self.hasFocus() and index == self.currentIndex():
            painter.fillRect(0, area.top(), 2, area.height(), colour("accent"))
        self.itemDelegate().paint(painter, plain, index)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(colour("muted"))
                area = self.viewport().rect().adjusted(12, 8, -12, -8)
                painter.drawText(area, Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop, self.hint)


def _text_offset(shown: TreeRow) -> int:
    return 2 * _PAD + (_ICON + _PAD if shown.mark else 0)


def _beside_first_line(left: int, area: QRect, metrics: QFontMetrics) -> QRect:
    return QRect(left, area.top() + _PAD + (metrics.height() - _ICON) // 2, _ICON, _ICON)


class _Painter(QStyledItemDelegate):
    """Measures and paints a row's mark, text and note."""

    def __init__(self, tree: RowTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def _lines(self, index: Index) -> Iterator[tuple[str, QFont, str, int, int]]:
        """Yield the text and the note, each with its font, colour, flags and height."""
        shown, width = self._tree.row_at(index), self._tree.text_width(index)
        main, small = QFont(self._tree.font()), QFont(self._tree.font())
        main.setWeight(QFont.Weight.DemiBold if shown.strong else QFont.Weight.Normal)
        small.setPointSizeF(small.pointSizeF() * (1 if shown.strong else 0.9))
        for text, font, tone in ((shown.text, main, "text"), (shown.note, small, "text" if shown.strong else "muted")):
            if not text:
                continue
            metrics, room, flags = QFontMetrics(font), QRect(0, 0, width, 0), Qt.TextFlag.TextWordWrap.value
            if not self._tree.wrap:
                yield metrics.elidedText(text, Qt.TextElideMode.ElideRight, width), font, tone, 0, metrics.height()
                continue
            text = shortened(text, _LONGEST)
            if (needed := metrics.boundingRect(room, flags, text)).width() > width:
                flags = Qt.TextFlag.TextWrapAnywhere.value
                needed = metrics.boundingRect(room, flags, text)
            yield text, font, tone, flags, needed.height()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self._tree.text_width(index), 2 * _PAD + sum(height for *_, height in self._lines(index)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        shown, area = self._tree.row_at(index), option.rect
        painter.save()
        if shown.mark:
            place = _beside_first_line(area.left() + _PAD + 2, area, self._tree.fontMetrics())
            icon(shown.mark.icon, shown.mark.tone).paint(painter, place)
        top = area.top() + _PAD
        for text, font, tone, flags, height in self._lines(index):
            painter.setFont(font)
            painter.setPen(colour(tone))
            painter.drawText(
                QRect(area.left() + _text_offset(shown), top, self._tree.text_width(index), height), flags, text
            )
            top += height
        painter.restore()
