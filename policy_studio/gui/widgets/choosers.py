"""Buttons that open a menu, and the choices in it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from policy_studio.gui.widgets.basics import button


def menu_button(text: str, symbol: str, fill: Callable[[QMenu], object], kind: str = "") -> QPushButton:
    """Return a button whose menu is filled as it opens, and so fits what is selected then."""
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
    """Add a group of commands to a menu. A choice that is None is shown, but cannot be taken."""
    if choices and not menu.isEmpty():
        menu.addSeparator()
    for text, then in choices.items():
        action = menu.addAction(text.replace("&", "&&"))
        action.setEnabled(then is not None)
        if then:
            action.triggered.connect(lambda _=False, then=then: then())


def add_options(menu: QMenu, options: Mapping[str, str], held: str, choose: Callable[[str], object]) -> None:
    """Add a group of values, each by its words. The one that is `held` is ticked."""
    add_choices(menu, {words: partial(choose, value) for value, words in options.items()})
    for action, value in zip(menu.actions()[-len(options) :], options, strict=True):
        action.setCheckable(True)
        action.setChecked(value == held)
