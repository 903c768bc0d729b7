"""A place for a part that is imported and built only when it is first wanted, so that the window starts quickly."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from policy_studio.gui.widgets.basics import column

Made = TypeVar("Made", bound=QWidget)


class Lazy(QWidget, Generic[Made]):
    """Stands in for a widget, and builds it when it is first shown or asked for."""

    def __init__(self, make: Callable[[], Made]) -> None:
        super().__init__()
        self._make = make
        self.made: Made | None = None

    def get(self) -> Made:
        if self.made is None:
            self.made = self._make()
            self.setLayout(column(self.made))
            self.setFocusProxy(self.made)
        return self.made

    def setVisible(self, visible: bool) -> None:
        if visible and self.parentWidget():
            self.get()
        super().setVisible(visible)
