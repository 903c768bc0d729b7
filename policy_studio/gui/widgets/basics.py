"""Labels, buttons and boxes, each made in one line."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Mapping
from typing import Final, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from policy_studio.gui.theme.marks import Mark
from policy_studio.gui.theme.switching import icon

BoxLayout = TypeVar("BoxLayout", bound=QBoxLayout)
# In a row or a column: a part, a part with its stretch factor, or None for a spring.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margins = int | tuple[int, int, int, int]


ANSWER_WORDS: Final = {
    "True": "True",
    "False": "False",
    "value": "with a value",
    "names": "with names",
    "Unknown": "Unknown",
    "Conflict": "in Conflict",
}


def tally(counts: Mapping[str, int]) -> dict[str, str]:
    """Return how many answers there are of each kind that occurs, in words."""
    return {kind: f"{counts[kind]:,} {words}" for kind, words in ANSWER_WORDS.items() if counts.get(kind)}


def shortened(text: str, most: int) -> str:
    """Cut a text at a space if it has more than `most` characters, and mark the cut."""
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + " …"


def without_table(sentence: str) -> str:
    """Return a sentence without the table that follows it."""
    return sentence.partition("\n|")[0]


def tip(text: str) -> str:
    """Return a text as a tooltip. Qt reads one as markup if it looks like it, so it is always escaped markup."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def restyle(widget: QWidget, **properties: str) -> None:
    """Set properties that the style sheet selects by, and apply it again."""
    for name, value in properties.items():
        widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def label(text: str = "", kind: str = "", tone: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("kind", kind)
    made.setProperty("tone", tone)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(40)  # Otherwise one long word would widen the window.
    return made


def button(text: str, pressed: Callable[[], object] | None, symbol: str = "", kind: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("kind", kind)
    made.setAccessibleName(text)
    made.setAutoDefault(True)  # Enter then presses it when it has the focus.
    if symbol:
        made.setIcon(icon(symbol, "on_accent" if kind == "primary" else "muted"))
        made.setIconSize(QSize(23, 17))  # It is wider than the icon, which leaves a gap before the text.
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def tool(name: str, pressed: Callable[[], object] | None, symbol: str) -> QToolButton:
    """Return a button that has only a symbol. `name` is its tooltip, and what a screen reader says."""
    made = QToolButton()
    made.setIcon(icon(symbol))
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(name)
    made.setToolTip(tip(name))
    if pressed:
        made.clicked.connect(lambda: pressed())
    return made


def field(name: str, hint: str, symbol: str = "") -> QLineEdit:
    """Return a box for one line of text."""
    made = QLineEdit()
    made.setAccessibleName(name)
    made.setPlaceholderText(hint)
    if symbol:
        made.addAction(icon(symbol), QLineEdit.ActionPosition.LeadingPosition)
    return made


def _filled(box: BoxLayout, parts: tuple[Part, ...], margins: Margins, spacing: int) -> BoxLayout:
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    box.setSpacing(spacing)
    for part in parts:
        item, stretch_factor = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, stretch_factor)
        else:
            box.addWidget(item, stretch_factor)
    return box


def row(*parts: Part, margins: Margins = 0, spacing: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margins, spacing)


def column(*parts: Part, margins: Margins = 0, spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margins, spacing)


def frame(kind: str, layout: QLayout) -> QFrame:
    made = QFrame()
    made.setProperty("kind", kind)
    made.setLayout(layout)
    return made


def card(*parts: Part) -> QFrame:
    return frame("card", column(*parts, margins=1, spacing=0))


def footer(*parts: Part) -> QFrame:
    """Return one line for the foot of a card, as high with a button in it as without."""
    made = frame("foot", row(*parts, margins=(12, 0, 12, 0), spacing=6))
    made.setFixedHeight(made.fontMetrics().height() + 17)
    return made


def caption(text: str) -> QHBoxLayout:
    return row(label(text.upper(), "caption"), margins=(12, 10, 12, 4))


def sections(name: str, views: Mapping[str, QWidget], *tools: Part) -> QTabWidget:
    """Return the tabs of a page, with the tools that act on all of them."""
    made = QTabWidget()
    made.setAccessibleName(name)
    made.setProperty("kind", "sections")
    made.tabBar().setAccessibleName(name)
    made.tabBar().setProperty("kind", "sections")
    for title, view in views.items():
        made.addTab(view, title)
    made.setCornerWidget(frame("", row(*tools, margins=(0, 0, 0, 8))))
    return made


def split(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Return a splitter. Each part comes with its size in a window of the usual size."""
    made = QSplitter(orientation)
    made.setChildrenCollapsible(False)
    made.setHandleWidth(8)
    for part, _ in parts:
        made.addWidget(part)
    made.setSizes([size for _, size in parts])
    return made


class Symbol(QWidget):
    """An icon of a fixed size."""

    def __init__(self, size: int, shown: QIcon | None = None) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = shown or QIcon()

    def show_mark(self, mark: Mark) -> None:
        self._icon = icon(mark.icon, mark.tone)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Elided(QLabel):
    """One line that is cut short where a long text would widen the window. A path loses its middle."""

    def __init__(self, text: str = "", kind: str = "", tone: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(2, 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            cut = Qt.TextElideMode.ElideMiddle if os.sep in self.text()[:40] else Qt.TextElideMode.ElideRight
            text = self.fontMetrics().elidedText(self.text(), cut, self.width())
            painter.drawText(self.rect(), self.alignment(), text)


class Badge(QFrame):
    """A state as a symbol, a word and a colour."""

    def __init__(self, name: str, *, large: bool = False) -> None:
        super().__init__()
        self.setProperty("kind", "tinted")
        self.setAccessibleName(name)
        self._symbol = Symbol(26 if large else 16)
        self._words = label(kind="verdict", wrap=True) if large else label(kind="strong")
        margins = (10, 7, 10, 7) if large else (8, 3, 10, 3)
        self.setLayout(row(self._symbol, (self._words, 1), margins=margins, spacing=8 if large else 5))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def show_state(self, mark: Mark, words: str) -> None:
        self._symbol.show_mark(mark)
        self._words.setText(words)
        self.setAccessibleDescription(words)
        if self.property("tone") != mark.tone:
            restyle(self, tone=mark.tone)
            restyle(self._words, tone=mark.tone)

    def text(self) -> str:
        return self._words.text()


class Hint(QWidget):
    """A message in an empty place that says what it is for, and how to fill it."""

    def __init__(self, symbol: str, title: str, text: str, *buttons: QPushButton) -> None:
        super().__init__()
        self.title, self.text = label(title, "strong", wrap=True), label(text, tone="muted", wrap=True)
        for words in (self.title, self.text):
            words.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        picture = row(None, Symbol(40, icon(symbol, "disabled")), None)
        self.setLayout(column(None, picture, self.title, self.text, row(None, *buttons, None), None, margins=28))

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(shortened(text, 900))
