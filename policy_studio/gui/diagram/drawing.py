"""A graph as a picture, which is painted alike on the screen and into a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Final, NamedTuple

from PySide6.QtCore import QIODevice, QMarginsF, QPointF, QRectF, QSaveFile, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
)

from policy_studio.gui.diagram.layers import Edge, in_layers
from policy_studio.gui.theme.colours import LIGHT
from policy_studio.gui.theme.marks import Mark
from policy_studio.gui.theme.switching import icon_picture
from policy_studio.gui.widgets.basics import shortened
from policy_studio.logic.errors import InputError

PICTURE_SUFFIXES: Final = (".png", ".svg", ".pdf")

_WIDTH: Final = 214
_PAD: Final = 8
_ICON: Final = 16
_TEXT_LEFT: Final = _PAD + _ICON + 6
_TEXT_WIDTH: Final = _WIDTH - _TEXT_LEFT - _PAD
_MARGIN: Final = 16
_TITLE: Final = 32
_MOST_PIXELS: Final = 40_000_000
_WRAP: Final = Qt.TextFlag.TextWordWrap.value


@dataclass(frozen=True, slots=True)
class Box:
    """The words and the mark of one node."""

    text: str
    note: str = ""
    mark: Mark | None = None
    filled: bool = False  # with its mark's colour
    more: bool = False  # it can be opened


class _Paragraph(NamedTuple):
    text: str
    font: QFont
    flags: int
    height: float


class Drawing:
    """A graph that is laid out. `places` holds each box's rectangle, `arrows` each edge's path, and `area` all of it.

    Positions are worked out as a depth, along which the layers follow each other, and a distance across.
    """

    def __init__(self, boxes: Sequence[Box], edges: Sequence[Edge], font: QFont, *, sideways: bool = False) -> None:
        """Lay the graph out. An arrow points from what is needed to what needs it: upwards, or sideways to the left."""
        self.boxes, self._sideways = boxes, sideways
        font = QFont(font)
        # Without hinting, lines break alike at any zoom.
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._text_font, self._note_font = QFont(font), QFont(font)
        self._text_font.setPixelSize(13)
        self._note_font.setPixelSize(11)
        self._lines = [self._measured(box) for box in boxes]
        heights = [2 * _PAD + sum(line.height for line in lines) for lines in self._lines]
        widths = [float(_WIDTH)] * len(boxes)
        depths, breadths = (widths, heights) if sideways else (heights, widths)
        placed = in_layers(breadths, edges, 12)
        thickness = [0.0] * (max(placed.layer, default=0) + 1)
        for layer, depth in zip(placed.layer, depths, strict=True):
            thickness[layer] = max(thickness[layer], depth)
        between = 52 if sideways else 30
        self._starts = [0.0, *accumulate(depth + between for depth in thickness)]
        self._ends = [start + depth for start, depth in zip(self._starts, thickness, strict=False)]
        self.places = [
            QRectF(
                self._at(self._starts[layer], middle - breadth / 2),
                self._at(self._starts[layer] + depth, middle + breadth / 2),
            )
            for layer, middle, breadth, depth in zip(placed.layer, placed.middle, breadths, depths, strict=True)
        ]
        self._loops = set(edges) - placed.passages.keys()
        self.arrows: dict[Edge, QPainterPath] = {}
        for upper, lower in edges:
            first, last = placed.layer[upper], placed.layer[lower]
            if (passages := placed.passages.get((upper, lower))) is None:
                self.arrows[upper, lower] = self._loop(upper, lower)
                continue
            tip = self._starts[first] + depths[upper] + 6
            points = [(tip, placed.middle[upper]), (max(self._ends[first], tip), placed.middle[upper])]
            for layer, across in enumerate(passages, first + 1):
                points += [(self._starts[layer], across), (self._ends[layer], across)]
            self.arrows[upper, lower] = self._curve([*points, (self._starts[last], placed.middle[lower])])
        area = QRectF()
        for part in (*self.places, *(arrow.boundingRect() for arrow in self.arrows.values())):
            area |= part
        self.area = area.adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)

    def paint(self, painter: QPainter, seen: QRectF, colours: Mapping[str, str], chosen: int | None = None) -> None:
        """Paint what lies within `seen`. The `chosen` box and its arrows stand out."""
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        near = seen.adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
        edges = sorted(self.arrows, key=lambda edge: chosen in edge)

        def paint_arrows(loops: bool) -> None:
            usual = "muted" if loops else "disabled"
            for edge in (edge for edge in edges if (edge in self._loops) == loops):
                if (arrow := self.arrows[edge]).boundingRect().adjusted(-1, -1, 1, 1).intersects(near):
                    tone = QColor(colours["accent" if chosen in edge else usual])
                    style = Qt.PenStyle.DashLine if loops else Qt.PenStyle.SolidLine
                    painter.strokePath(arrow, QPen(tone, 1.8 if chosen in edge else 1.1, style))
                    painter.fillPath(self._head(edge), tone)

        paint_arrows(loops=False)
        for number, place in enumerate(self.places):
            if place.intersects(near):
                self._paint_box(painter, number, colours, number == chosen)
        paint_arrows(loops=True)  # Loops go over the boxes, since no room is kept for them.

    def save(self, path: Path, title: str) -> None:
        """Save a PNG, an SVG or a PDF. It has the light colours, whatever the window's, since pictures are printed."""
        if (suffix := path.suffix.lower()) not in PICTURE_SUFFIXES:
            raise InputError(f"{path.name} should end in {', '.join(PICTURE_SUFFIXES)}.")
        area = self.area.adjusted(0, -_TITLE, 0, 0)
        area.setWidth(max(area.width(), QFontMetricsF(self._text_font).horizontalAdvance(title) + 2 * _MARGIN))
        file = QSaveFile(str(path))
        if file.open(QIODevice.OpenModeFlag.WriteOnly):
            device = _device(suffix, file, area.size().toSize())
            with QPainter(device) as painter:
                painter.scale(device.width() / area.width(), device.width() / area.width())
                painter.translate(-area.topLeft())
                painter.fillRect(area, QColor(LIGHT["surface"]))
                painter.setFont(self._text_font)
                painter.setPen(QColor(LIGHT["text"]))
                painter.drawText(area.topLeft() + QPointF(_MARGIN, _TITLE - 6), title)
                self.paint(painter, area, LIGHT)
            written = not isinstance(device, QImage) or device.save(file, "PNG")  # type: ignore[call-overload]
            if written and file.commit():
                return
        raise InputError(f"{path} could not be saved: {file.errorString()}.")

    def _at(self, depth: float, across: float) -> QPointF:
        return QPointF(depth, across) if self._sideways else QPointF(across, depth)

    def _measured(self, box: Box) -> list[_Paragraph]:
        """Return a box's text and its note, each with how it wraps and how high it then is."""
        lines = []
        for text, font in ((shortened(box.text, 220), self._text_font), (shortened(box.note, 160), self._note_font)):
            if text:
                metrics, room, flags = QFontMetricsF(font), QRectF(0, 0, _TEXT_WIDTH, 0), _WRAP
                if metrics.boundingRect(room, flags, text).width() > _TEXT_WIDTH:
                    flags = Qt.TextFlag.TextWrapAnywhere.value
                lines.append(_Paragraph(text, font, flags, metrics.boundingRect(room, flags, text).height()))
        return lines

    def _curve(self, points: list[tuple[float, float]]) -> QPainterPath:
        path = QPainterPath(self._at(*points[0]))
        for (near, start), (far, end) in pairwise(points):
            path.cubicTo(self._at((near + far) / 2, start), self._at((near + far) / 2, end), self._at(far, end))
        return path

    def _loop(self, upper: int, lower: int) -> QPainterPath:
        """Return a path round the outside, from the flank of one box to that of the other."""
        start, end = (self.places[box].bottomRight() for box in (upper, lower))
        start, end = start + self._at(-14, 6), end + self._at(-34, 0)
        path = QPainterPath(start)
        path.cubicTo(start + self._at(0, 36), end + self._at(0, 42), end)
        return path

    def _head(self, edge: Edge) -> QPainterPath:
        """Return an arrow's head. That of a loop points across the layers."""
        base = self.arrows[edge].pointAtPercent(0)
        corners = [(-6.0, 0.0), (1.0, -3.5), (1.0, 3.5)]
        if edge in self._loops:
            corners = [(across, depth) for depth, across in corners]
        tip, *others = (base + self._at(depth, across) for depth, across in corners)
        path = QPainterPath(tip)
        for corner in others:
            path.lineTo(corner)
        return path

    def _paint_box(self, painter: QPainter, number: int, colours: Mapping[str, str], chosen: bool) -> None:
        box, place = self.boxes[number], self.places[number]
        filled = f"{box.mark.tone}_soft" if box.mark and box.filled else "surface"
        painter.setPen(QPen(QColor(colours["accent" if chosen else "border"]), 2 if chosen else 1))
        painter.setBrush(QColor(colours[filled]))
        painter.drawRoundedRect(place, 7, 7)

        def symbol(name: str, tone: str, corner: QPointF) -> None:
            picture = icon_picture(name, colours[tone])
            painter.drawPixmap(QRectF(corner.x(), corner.y(), _ICON, _ICON), picture, QRectF(picture.rect()))

        if box.mark:
            symbol(box.mark.icon, box.mark.tone, place.topLeft() + QPointF(_PAD, _PAD + 1))
        if box.more:
            symbol("plus-circle", "accent", QPointF(place.center().x() - _ICON / 2, place.bottom() - _ICON / 2 + 2))
        top = place.top() + _PAD
        for (text, font, flags, height), tone in zip(self._lines[number], ("text", "muted"), strict=False):
            painter.setFont(font)
            painter.setPen(QColor(colours[tone]))
            painter.drawText(QRectF(place.left() + _TEXT_LEFT, top, _TEXT_WIDTH, height + _PAD), flags, text)
            top += height


def _device(suffix: str, file: QSaveFile, size: QSize) -> QPaintDevice:
    """Return what a picture of this size and format is painted on."""
    if suffix == ".svg":
        from PySide6.QtSvg import QSvgGenerator

        picture = QSvgGenerator()
        picture.setOutputDevice(file)
        picture.setSize(size)
        picture.setViewBox(QRectF(0, 0, size.width(), size.height()))
        return picture
    if suffix == ".pdf":
        document = QPdfWriter(file)
        document.setPageSize(QPageSize(size, "", QPageSize.SizeMatchPolicy.ExactMatch))
        document.setPageMargins(QMarginsF())
        return document
    # Twice the screen's size, unless a painter or the memory could not hold that.
    scale = min(2, (_MOST_PIXELS / size.width() / size.height()) ** 0.5, 32_000 / max(size.width(), size.height()))
    return QImage(size * scale, QImage.Format.Format_RGB32)
