"""The program's icon, in the forms that each system wants."""

from contents import ROOT
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

_SIZE = 1024


def write_icon(target):
    """Its ending chooses the form: .ico, .icns or .png."""
    drawn = QImage(_SIZE, _SIZE, QImage.Format.Format_RGBA8888)
    drawn.fill(0)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(ROOT / "resources" / "icons" / "policy-studio.svg")).render(painter)
    Image.frombytes("RGBA", (_SIZE, _SIZE), bytes(drawn.constBits())).save(target)
    return str(target)
