"""A drawing that can be moved, zoomed, walked with the arrow keys and saved."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Final

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

from policy_studio.gui.diagram.drawing import PICTURE_SUFFIXES, Box, Drawing
from policy_studio.gui.diagram.layers import Edge
from policy_studio.gui.theme.switching import theme
from policy_studio.gui.widgets.basics import tool
from policy_studio.gui.widgets.dialogs import choose_target
from policy_studio.gui.widgets.message_bar import MessageBar
from policy_studio.logic.errors import InputError
from policy_studio.workers.messages import failure_of

_STEP: Final = 1.25
_SMALLEST: Final = 0.05
_LARGEST: Final = 3.0
_LEGIBLE: Final = 0.68
_Key: Final = Qt.Key
_DIRECTIONS: Final = {_Key.Key_Left: (-1, 0), _Key.Key_Right: (1, 0), _Key.Key_Up: (0, -1), _Key.Key_Down: (0, 1)}


class DiagramView(QGraphicsView):
    """The widget that shows a drawing. Its zoom follows its size until the user touches it."""

    chosen = Signal(int)  # a box's number
    entered = Signal(int)  # the same, on Enter or a double click

    def __init__(self, name: str, notice: MessageBar, *, sideways: bool = False) -> None:
        super().__init__()
        self._notice, self._sideways = notice, sideways
        self.drawing = Drawing((), (), self.font())
        self.current: int | None = None
        self.title = ""  # of the saved picture
        self._untouched = True  # until then its zoom follows its size
        self.setAccessibleName(name)
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)

    def tools(self) -> list[QWidget]:
        return [
            tool("Zoom out", partial(self.zoom, 1 / _STEP), "magnify-minus-outline"),
            tool("Zoom in", partial(self.zoom, _STEP), "magnify-plus-outline"),
            tool("Fit the whole diagram", self.fit, "fit-to-screen-outline"),
            tool("Save as a picture", self._choose_file, "tray-arrow-down"),
        ]

    def show_graph(self, boxes: Sequence[Box], edges: Sequence[Edge], keep: int | None = None) -> None:
        """Lay out and show a graph. With a box to `keep` in view and selected, the zoom stays too."""
        self.drawing, self.current = Drawing(boxes, edges, self.font(), sideways=self._sideways), keep
        self.setSceneRect(self.drawing.area)
        self._untouched = keep is None
        if keep is None:
            self._begin()
        else:
            self.centerOn(self.drawing.places[keep].center())
        self.viewport().update()

    def choose(self, number: int) -> None:
        box, self.current, self._untouched = self.drawing.boxes[number], number, False
        self.ensureVisible(self.drawing.places[number], 12, 12)
        self.setAccessibleDescription(": ".join(filter(None, (box.mark and box.mark.word, box.text, box.note))))
        self.viewport().update()
        self.chosen.emit(number)

    def zoom(self, factor: float) -> None:
        self._untouched = False
        self._scale_to(self.transform().m11() * factor)

    def fit(self) -> None:
        self._untouched = False
        self._scale_to(self._fitting())

    def _fitting(self) -> float:
        """Return the scale at which the whole drawing fits, and at most 1."""
        area, room = self.drawing.area, self.maximumViewportSize()
        return min((room.width() - 4) / area.width(), (room.height() - 4) / area.height(), 1)

    def _scale_to(self, scale: float) -> None:
        scale = min(max(scale, _SMALLEST), _LARGEST)
        self.setTransform(QTransform.fromScale(scale, scale))

    def _begin(self) -> None:
        self._scale_to(max(self._fitting(), _LEGIBLE))
        if self.drawing.places:
            self.centerOn(self.drawing.places[0].center())

    def _choose_file(self) -> None:
        def save(path: Path) -> None:
            try:
                drawing.save(path, title)
            except InputError as error:
                self._notice.fail(failure_of(error))
            else:
                self._notice.offer_file(f"Wrote {path}.", path)

        drawing, title = self.drawing, self.title
        suggested = Path.home() / f"{self.accessibleName()}{PICTURE_SUFFIXES[0]}"
        choose_target(self, "Save as a picture", suggested, "Pictures", save, others=PICTURE_SUFFIXES[1:])

    def _box_at(self, event: QMouseEvent) -> int | None:
        point = self.mapToScene(event.position().toPoint())
        hit = (
            number for number, place in enumerate(self.drawing.places) if place.adjusted(0, 0, 0, 10).contains(point)
        )
        return next(hit, None)

    def _nearest(self, towards: tuple[int, int]) -> int | None:
        """Return the box that an arrow key leads to, if there is one."""
        if self.current is None:
            return 0 if self.drawing.places else None
        # The boxes of one layer have their corners in line. Go to the next layer, or along this one.
        corners, ahead = [place.topLeft() for place in self.drawing.places], {}
        right, down = towards
        changes_layer = bool(right) == self._sideways
        for number, corner in enumerate(corners):
            gap = corner - corners[self.current]
            along, aside = gap.x() * right + gap.y() * down, abs(gap.x() * down + gap.y() * right)
            if along > 1 and (changes_layer or aside < 1):
                ahead[number] = round(along), round(aside)
        return min(ahead, key=ahead.__getitem__, default=None)

    def drawBackground(self, painter: QPainter, seen: QRectF | QRect) -> None:
        self.drawing.paint(painter, QRectF(seen), theme().colours, self.current)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._untouched:
            self._begin()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._untouched = False
        if (number := self._box_at(event)) is None:
            super().mousePressEvent(event)
            return
        self.choose(number)
        if self.drawing.boxes[number].more:
            self.entered.emit(number)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (number := self._box_at(event)) is not None and number == self.current:
            self.entered.emit(number)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(_STEP ** (event.angleDelta().y() / 120))
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if towards := _DIRECTIONS.get(event.keyCombination().key()):
            if (number := self._nearest(towards)) is not None:
                self.choose(number)
        elif event.key() in (_Key.Key_Return, _Key.Key_Enter) and self.current is not None:
            self.entered.emit(self.current)
        elif event.text() in ("+", "=", "-"):
            self.zoom(1 / _STEP if event.text() == "-" else _STEP)
        else:
            super().keyPressEvent(event)
