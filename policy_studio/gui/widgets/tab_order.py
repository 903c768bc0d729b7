"""The order of the Tab key, which follows the layout.

Qt's own order is that in which controls were made, and it skips those of a page that has a focus proxy.
"""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QTabWidget, QWidget


def move_focus(window: QWidget, *, forwards: bool) -> bool:
    """Give the focus to the next or the previous control, and return whether there is one."""
    met = list(_in_order(window))
    if not forwards:
        met.reverse()
    current: QWidget | None = window.focusWidget()
    while current and current not in met:
        current = current.parentWidget()
    after = met.index(current) + 1 if current else 0
    for widget in (*met[after:], *met[:after]):
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.isEnabled() and not widget.focusProxy():
            widget.setFocus(Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason)
            return True
    return False


def _in_order(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    """Yield the visible widgets of a part, in the order of its layout."""
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _in_order(item.widget() or item.layout())
    elif part is not None and part.isVisible():
        yield part
        for inner in _parts_of(part):
            yield from _in_order(inner)


def _parts_of(widget: QWidget) -> list[QWidget | QLayout | None]:
    if isinstance(widget, QTabWidget):
        return [widget.tabBar(), widget.cornerWidget(), widget.currentWidget()]
    if isinstance(widget, QSplitter):
        return [*map(widget.widget, range(widget.count()))]
    return [widget.widget() if isinstance(widget, QScrollArea) else widget.layout()]
