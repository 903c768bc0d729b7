"""A grid of rows, as the log and the cases show them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtWidgets import QHeaderView, QMenu, QPushButton, QTableView

from policy_studio.gui.widgets.basics import button


def grid(name: str, model: QAbstractItemModel) -> QTableView:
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


def menu_button(text: str, symbol: str, fill: Callable[[QMenu], object], kind: str = "") -> QPushButton:
    """Its menu is made as it opens, and so fits what is selected then."""
    made = button(text, None, symbol, kind)
    retitle(made, text)
    menu = QMenu(made)

    def refill() -> None:
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    made.setMenu(menu)
    return made


def retitle(chooser: QPushButton, text: str) -> None:
    chooser.setText(f"{text.replace('&', '&&')}  ▾")


def add_choices(menu: QMenu, choices: Mapping[str, Callable[[], object] | None]) -> None:
    """A choice that is None is shown, but cannot be taken."""
    if choices and not menu.isEmpty():
        menu.addSeparator()
    for text, then in choices.items():
        action = menu.addAction(text.replace("&", "&&"))
        action.setEnabled(then is not None)
        if then:
            action.triggered.connect(lambda _=False, then=then: then())


def add_options(menu: QMenu, options: Mapping[str, str], held: str, choose: Callable[[str], object]) -> None:
    """Values with their words, of which the one that is held is ticked."""
    add_choices(menu, {words: partial(choose, value) for value, words in options.items()})
    for action, value in zip(menu.actions()[-len(options) :], options, strict=True):
        action.setCheckable(True)
        action.setChecked(value == held)
