"""The manual in a window of its own, which can stay open beside the work."""

from __future__ import annotations

from collections.abc import Sequence
from string import Template
from typing import Final

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QFontDatabase, QImage, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QFrame, QTextBrowser, QTextEdit, QWidget

from policy_studio.gui.help.pages import ManualLink, page, part_of, search, titles
from policy_studio.gui.theme.switching import colour, theme
from policy_studio.gui.widgets.basics import card, column, field, row, split, tool
from policy_studio.gui.widgets.rows import RowTree, TreeRow
from policy_studio.locations import shipped

_WIDEST_PICTURE: Final = 720
_STYLE: Final = Template(
    """
h1 { font-size: xx-large; margin-bottom: 10px; }
h2 { font-size: x-large; margin-top: 24px; margin-bottom: 6px; }
h3 { font-size: large; margin-top: 18px; }
h1 a, h2 a, h3 a { color: $text; }
p { margin-top: 8px; margin-bottom: 8px; }
li { margin-bottom: 5px; }
a { color: $accent; text-decoration: none; }
code, pre { font-family: "$fixed"; }
code { color: $term; }
pre { white-space: pre-wrap; margin: 0; }
img { max-width: 100%; }
table { border-collapse: collapse; margin-top: 8px; margin-bottom: 8px; }
th, td { padding: 5px 9px; border: 1px solid $border; }
th { background-color: $window; text-align: left; }
td.code { background-color: $window; padding: 10px; }
"""
)


class _Text(QTextBrowser):
    """The pane that shows one page."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Page of the manual")
        self.setOpenLinks(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(20)

    def show_page(self, path: str) -> None:
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.document().setDefaultStyleSheet(_STYLE.substitute(theme().colours, fixed=fixed))
        self.setHtml(page(path).html)

    def mark(self, words: Sequence[str]) -> list[QTextCursor]:
        """Highlight every occurrence of the words, and return where they are."""
        found, marked = [], []
        for word in words:
            cursor = QTextCursor(self.document())
            while not (cursor := self.document().find(word, cursor)).isNull():
                selection = QTextEdit.ExtraSelection()
                selection.cursor = cursor
                selection.format.setBackground(colour("selection"))
                found.append(cursor)
                marked.append(selection)
        self.setExtraSelections(marked)
        return found

    def reveal(self, matches: Sequence[QTextCursor]) -> None:
        """Scroll down to the first of the matches, if none is in view."""
        tops = [top for cursor in matches if (top := self.cursorRect(cursor).top()) >= 0]
        height, bar = self.viewport().height(), self.verticalScrollBar()
        if tops and min(tops) > height - 2 * self.fontMetrics().height():
            bar.setValue(bar.value() + min(tops) - height // 3)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Load a picture and scale it to fit, since Qt's own scaling would make the text in a screenshot ragged."""
        picture, ratio = QImage(str(shipped(QUrl(name).path()))), self.devicePixelRatioF()
        if picture.width() > _WIDEST_PICTURE:
            picture = picture.scaledToWidth(round(_WIDEST_PICTURE * ratio), Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
        return picture


class Manual(QWidget):
    """The manual's window: the contents or the results of a search, beside one page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Policy Studio Manual")
        self.place = ManualLink(next(iter(titles())))
        # Back returns to these places, each scrolled as far as it was when it was left.
        self._trail: list[tuple[ManualLink, int]] = []
        self._wanted = field("Search the manual", "Search", "magnify")
        self._list = RowTree("Contents", "No section has all of these words.", branches=False)
        self._text = _Text()
        self._back = tool("Back", self._go_back, "arrow-left")
        side = QWidget()
        side.setLayout(column(row(self._back, (self._wanted, 1), spacing=4), card(self._list)))
        self.setLayout(row(split(Qt.Orientation.Horizontal, (side, 260), (card(self._text), 800)), margins=10))
        self.resize(QSize(1090, 700).boundedTo(parent.screen().availableSize() * 0.9))
        self._wanted.textChanged.connect(self._fill_list)
        self._wanted.returnPressed.connect(self._take_first)
        self._list.chosen.connect(self._choose)
        self._text.anchorClicked.connect(self._follow)
        theme().changed.connect(self._recolour)
        QShortcut(QKeySequence("Ctrl+F"), self, self._to_search)
        QShortcut(QKeySequence("Alt+Left"), self, self._back.click)
        QShortcut(QKeySequence("Esc"), self, self.close)
        self._show(self.place)
        self._fill_list()
        self._wanted.setFocus()

    def _to_search(self) -> None:
        self._wanted.setFocus()
        self._wanted.selectAll()

    def _fill_list(self) -> None:
        if words := self._wanted.text().split():
            rows = []
            for section, excerpt in search(words):
                path = section.place.page
                names = [name for name in (part_of(path), titles()[path], section.heading) if name]
                title = " › ".join(dict.fromkeys(names))
                rows.append(TreeRow(title, note=excerpt, subject=section.place, strong=True))
        else:
            rows = _contents()
        self._list.show_rows(rows)
        self._text.mark(words)
        self._point_to_page()

    def _point_to_page(self) -> None:
        if not self._wanted.text().split():
            self._list.blockSignals(True)
            self._list.clearSelection()
            self._list.go_to(ManualLink(self.place.page))
            self._list.blockSignals(False)

    def _take_first(self) -> None:
        if self._wanted.text().split() and (first := self._list.topLevelItem(0)):
            self._list.setCurrentItem(first)
            self._list.setFocus()

    def _choose(self, place: ManualLink | None) -> None:
        if place is None:  # The name of a part leads nowhere.
            return
        self._go_to(place)
        self._text.reveal(self._text.mark(self._wanted.text().split()))

    def _follow(self, link: QUrl) -> None:
        self._go_to(ManualLink(link.path(), link.fragment()))

    def _go_to(self, place: ManualLink) -> None:
        if place != self.place:
            self._trail.append((self.place, self._text.verticalScrollBar().value()))
        self._show(place)

    def _go_back(self) -> None:
        self._show(*self._trail.pop())

    def _recolour(self) -> None:
        self._show(self.place, self._text.verticalScrollBar().value())

    def _show(self, place: ManualLink, scrolled: int | None = None) -> None:
        self.place = place
        self._text.show_page(place.page)
        self._text.mark(self._wanted.text().split())
        if scrolled is None:
            self._text.scrollToAnchor(place.anchor)
        else:
            self._text.document().size()  # This lays out the whole page, so that it can be scrolled that far
            self._text.verticalScrollBar().setValue(scrolled)
        self._back.setEnabled(bool(self._trail))
        self._point_to_page()


def _contents() -> list[TreeRow]:
    """Return a row for each page, with the name of each part of the manual above its first page."""
    rows = []
    named_parts = {""}
    for path, title in titles().items():
        part = part_of(path)
        if part not in named_parts:
            named_parts.add(part)
            rows.append(TreeRow(part, strong=True))
        rows.append(TreeRow(title, subject=ManualLink(path)))
    return rows


def show_manual(window: QWidget) -> None:
    """Show the manual, at the place where it was last closed."""
    manual = window.findChild(Manual) or Manual(window)
    manual.setWindowState(manual.windowState() & ~Qt.WindowState.WindowMinimized)
    manual.show()
    manual.raise_()
    manual.activateWindow()
