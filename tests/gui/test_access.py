"""Every page from the keyboard, with a name for each control, in a small window."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QGraphicsView, QHeaderView, QLabel, QLineEdit, QTabBar

CONTROLS = (QAbstractButton, QLineEdit, QAbstractItemView, QGraphicsView, QTabBar)


def tabbed_through(window):
    reached = []
    while True:
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Tab)
        if window.focusWidget() in reached:
            return reached
        reached.append(window.focusWidget())


def check_page(user):
    window = user.window
    reached = tabbed_through(window)
    for control in (found for kind in CONTROLS for found in window.findChildren(kind)):
        inner = isinstance(control, QHeaderView) or isinstance(control.parent(), QLineEdit | QTabBar)
        if control.isVisible() and control.isEnabled() and not inner:
            assert control.accessibleName() or control.parent().accessibleName(), control
            assert control in reached, control.accessibleName()
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert window.minimumSizeHint().width() <= 1024
    assert window.minimumSizeHint().height() <= 680
    return [control.accessibleName() for control in reached]


def test_tab_reaches_every_control_of_every_page_in_reading_order(user, expenses):
    user.open(expenses)
    user.ask("Is C10 payable?", "Unknown")
    order = check_page(user)
    assert order[order.index("Record") + 1] == "Is C10 receipted? Yes"
    user.tab("Diagram")
    check_page(user)

    user.press("Ctrl+3")
    user.find("Payable: 5 True")
    user.sees("Answer", "True")
    check_page(user)
    user.tab("Columns")
    user.find("Tables")
    check_page(user)

    user.press("Ctrl+Shift+R")
    user.click("Record all")
    user.click("Show in the log")
    user.sees("Answer", "$0")
    check_page(user)
    user.tab("History")
    user.find("Text of the version")
    check_page(user)

    user.click("Assure")
    user.tab("Map")
    user.find("Map of the rules")
    check_page(user)
