"""Material Design icons, drawn from the font that QtAwesome ships.

The package itself is not imported: it loads twelve fonts and much of Qt, which would double the time to start.
"""

from __future__ import annotations

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap


@cache
def _glyphs() -> tuple[str, dict[str, str]]:
    """Load the font, and return its family and the code of each icon's character."""
    package = find_spec("qtawesome")
    assert package and package.submodule_search_locations
    folder = Path(next(iter(package.submodule_search_locations)), "fonts")
    font, codes = (next(folder.glob(f"materialdesignicons6-webfont*.{suffix}")) for suffix in ("ttf", "json"))
    (family,) = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(font)))
    return family, json.loads(codes.read_bytes())


class Glyph(QIconEngine):
    """Paints one character of the icon font. Its colours are read each time that it is painted."""

    def __init__(self, name: str, usual: QColor, disabled: QColor) -> None:
        super().__init__()
        self._name, self._usual, self._disabled = name, usual, disabled
        self._family, codes = _glyphs()
        self._character = chr(int(codes[name], 16))

    def paint(self, painter: QPainter, area: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font = QFont(self._family)
        font.setPixelSize(max(min(area.width(), area.height()), 1))
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias | QFont.StyleStrategy.NoFontMerging)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        painter.save()
        painter.setFont(font)
        painter.setPen(self._disabled if mode == QIcon.Mode.Disabled else self._usual)
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        picture = QPixmap(size)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self.paint(painter, picture.rect(), mode, state)
        return picture

    def clone(self) -> QIconEngine:
        return Glyph(self._name, self._usual, self._disabled)
