"""The style sheet. A `$name` is one of the colours; `kind` and `tone` are properties that widgets set."""

from string import Template
from typing import Final

_TONES: Final = "".join(
    f"""
    QLabel[tone="{tone}"] {{ color: ${tone}; }}
    QFrame[kind="tinted"][tone="{tone}"] {{ background: ${tone}_soft; }}
    QFrame[kind="notice"][tone="{tone}"] {{ background: ${tone}_soft; }}
    """
    for tone in ("accent", "muted", "good", "bad", "doubt", "clash")
)

STYLE: Final = Template(
    """
QMenuBar { background: $surface; padding: 2px 8px 0; }
QMenuBar::item { padding: 3px 9px; border-radius: 4px; }
QMenuBar::item:selected, QMenu::item:selected { background: $accent_soft; color: $text; }
QMenu { background: $surface; border: 1px solid $border; padding: 5px; }
QMenu::item { padding: 5px 22px 5px 10px; border-radius: 4px; }
QMenu::item:disabled { color: $disabled; }
QMenu::separator { height: 1px; background: $border; margin: 5px 6px; }
QToolTip { background: $surface; color: $text; border: 1px solid $border; padding: 5px; }
QDialog { background: $surface; border: 1px solid $border; }
QStatusBar { background: $surface; border-top: 1px solid $border; }
QStatusBar::item { border: none; }

QFrame[kind="header"] { background: $surface; border-bottom: 1px solid $border; }
QFrame[kind="card"] { background: $surface; border: 1px solid $border; border-radius: 8px; }
QFrame[kind="tinted"] { border-radius: 6px; }
QFrame[kind="notice"] { border-bottom: 1px solid $border; }
QFrame[kind="foot"] { border-top: 1px solid $border; }
QFrame[kind="rule"] { border: none; border-bottom: 1px solid $border; }
QScrollArea, QScrollArea > QWidget > QWidget { background: transparent; border: none; }
QSplitter::handle { background: transparent; }

QLabel[kind="title"] { font-size: 22pt; font-weight: 600; }
QLabel[kind="verdict"] { font-size: 14pt; font-weight: 700; }
QLabel[kind="strong"] { font-weight: 600; }
QLabel[kind="caption"] { color: $muted; font-size: 8pt; font-weight: 700; letter-spacing: 0.6px; }

QPushButton, QToolButton { border: 1px solid transparent; border-radius: 6px; background: transparent; }
QPushButton { background: $surface; border-color: $border; padding: 5px 12px; outline: none; }
QToolButton { padding: 3px; }
QPushButton:hover, QToolButton:hover { background: $hover; }
QPushButton:focus, QToolButton:focus { border-color: $accent; }
QPushButton:disabled { color: $disabled; }
QPushButton::menu-indicator, QToolButton::menu-indicator { image: none; width: 0; }
QPushButton[kind="primary"] { background: $accent; border-color: $accent; color: $on_accent; font-weight: 600; }
QPushButton[kind="primary"]:hover { background: $accent_hover; }
QPushButton[kind="primary"]:focus { border-color: $text; background: $accent_hover; }
QPushButton[kind="primary"]:disabled { background: $hover; border-color: $border; color: $disabled; }
QPushButton[kind="quiet"] { background: transparent; border-color: transparent; padding: 4px 8px; }
QPushButton[kind="quiet"]:hover { background: $hover; }
QPushButton[kind="quiet"]:focus { border-color: $accent; }
QPushButton[kind="chip"] { border-radius: 12px; padding: 3px 10px 3px 7px; }
QPushButton[kind="chip"]:checked { background: $accent_soft; border-color: $accent; }
QPushButton[kind="chooser"] { text-align: left; padding: 3px 8px; }
QPushButton[kind="link"] { background: transparent; border-color: transparent; color: $accent; padding: 1px 2px; }
QPushButton[kind="link"]:hover { background: $accent_soft; }
QPushButton[kind="link"]:focus { border-color: $accent; }
QPushButton[kind="tile"] { border-radius: 8px; padding: 0; }
QPushButton[kind="page"] { border: none; border-bottom: 2px solid transparent; border-radius: 0; color: $muted;
    background: transparent; padding: 10px 14px 9px; font-weight: 600; }
QPushButton[kind="page"]:hover, QPushButton[kind="page"]:focus { background: $hover; }
QPushButton[kind="page"]:checked { color: $accent; border-bottom-color: $accent; }

QLineEdit { background: $surface; border: 1px solid $border; border-radius: 6px; padding: 5px 6px; }
QLineEdit:focus { border-color: $accent; }
QLineEdit QToolButton { padding: 0; border: none; }
QTableView QLineEdit { border-radius: 0; padding: 0 4px; }
QPlainTextEdit, QTreeView, QTableView, QGraphicsView { background: transparent; border: none; outline: none; }
QTreeView { show-decoration-selected: 1; }
QTableView::item { border-bottom: 1px solid $hover; padding: 0 6px; }
QTableView::item:selected { background: $accent_soft; color: $text; }
QTableView::item:focus { background: $selection; }
QAbstractScrollArea::corner { background: transparent; border: none; }
QHeaderView { background: transparent; }
QHeaderView::section { background: transparent; color: $muted; border: none; border-bottom: 1px solid $border;
    padding: 6px 8px; font-weight: 600; }

QTabWidget::pane { border: none; border-top: 1px solid $border; top: -1px; }
QTabWidget::tab-bar { left: 6px; }
QTabBar { outline: none; }
QTabBar::tab { background: transparent; color: $muted; padding: 7px 9px; border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: $text; }
QTabBar::tab:selected { color: $accent; border-bottom-color: $accent; }
QTabBar::tab:focus { background: $accent_soft; }
QTabWidget[kind="sections"]::pane { border: none; top: 0; }
QTabWidget[kind="sections"]::tab-bar { left: 0; }
QTabBar[kind="sections"]::tab { border: 1px solid transparent; border-radius: 6px; padding: 6px 14px;
    margin: 0 2px 8px 0; font-weight: 600; }
QTabBar[kind="sections"]::tab:selected { background: $surface; border-color: $border; color: $text; }
QTabBar[kind="sections"]::tab:focus { border-color: $accent; }

QSlider::groove:horizontal { background: $border; height: 4px; border-radius: 2px; }
QSlider::sub-page:horizontal { background: $accent; border-radius: 2px; }
QSlider::handle:horizontal { background: $accent; width: 14px; margin: -5px 0; border-radius: 7px; }
QSlider::handle:horizontal:focus { background: $text; }
QProgressBar { background: $hover; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: $border; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:hover { background: $disabled; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
"""
    + _TONES
)
