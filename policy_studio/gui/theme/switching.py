"""Applying a set of colours to the whole program, and following the system between light and dark."""

from __future__ import annotations

from functools import cache
from typing import Final, Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from policy_studio.gui.theme.colours import DARK, LIGHT
from policy_studio.gui.theme.icons import Glyph
from policy_studio.gui.theme.style import STYLE

Appearance = Literal["system", "light", "dark"]

# Changed in place, so that every icon takes the new colour when it is next painted.
_COLOURS: Final = {name: QColor(value) for name, value in LIGHT.items()}

_Role: Final = QPalette.ColorRole
_PALETTE: Final = {
    "window": (_Role.Window,),
    "surface": (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.Light),
    "hover": (_Role.AlternateBase, _Role.Midlight),
    "border": (_Role.Mid, _Role.Dark),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Accent, _Role.Link),
    "selection": (_Role.Highlight,),
}


def colour(name: str) -> QColor:
    return QColor(_COLOURS[name])


@cache
def icon(name: str, tone: str = "muted") -> QIcon:
    """Return the Material Design icon of this name, which follows the theme."""
    return QIcon(Glyph(name, _COLOURS[tone], _COLOURS["disabled"]))


@cache
def icon_picture(name: str, written_colour: str) -> QPixmap:
    """Return an icon as a large picture, for a drawing that is zoomed or saved in colours of its own."""
    return QIcon(Glyph(name, QColor(written_colour), QColor(written_colour))).pixmap(64, 64)


class Theme(QObject):
    """The appearance that is chosen, and the colours that follow from it."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.appearance: Appearance = "system"
        self.dark: bool | None = None
        self.colours = LIGHT
        QApplication.setStyle("Fusion")
        font = QApplication.font()
        font.setPointSizeF(max(font.pointSizeF(), 10))
        QApplication.setFont(font)
        QApplication.styleHints().colorSchemeChanged.connect(self.follow)

    def choose(self, appearance: Appearance) -> None:
        self.appearance = appearance
        self.follow(QApplication.styleHints().colorScheme())

    def follow(self, system: Qt.ColorScheme) -> None:
        """Apply the colours of the chosen appearance, given the system's scheme."""
        dark = system == Qt.ColorScheme.Dark if self.appearance == "system" else self.appearance == "dark"
        if dark == self.dark:
            return
        self.dark = dark
        colours = self.colours = DARK if dark else LIGHT
        for name, value in colours.items():
            _COLOURS[name].setRgba(QColor(value).rgba())
        palette = QPalette(colour("surface"), colour("window"))
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, colour(name))
        for role in _PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, colour("disabled"))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(palette)
        application.setStyleSheet(STYLE.substitute(colours))
        self.changed.emit()


@cache
def theme() -> Theme:
    """Return the program's one theme."""
    return Theme()
