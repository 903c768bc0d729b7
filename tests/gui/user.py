"""Someone at the window, who finds controls by their accessible names and has only clicks and keys."""

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QLineEdit, QMenu, QTabBar, QTableView, QWidget

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def front(self):
        return QApplication.activeModalWidget() or self.window

    def find(self, name, kind=QWidget):
        def found():
            return [w for w in self.front().findChildren(kind) if w.isVisible() and w.accessibleName() == name]

        self.until(found)
        return found()[0]

    def click(self, name):
        button = self.find(name, QAbstractButton)
        self.until(button.isEnabled)
        # The middle of a wide check box can lie beyond its label, where a click does nothing.
        box = QPoint(6, button.height() // 2) if isinstance(button, QCheckBox) else QPoint()
        QTest.mouseClick(button, LEFT, pos=box)

    def pick(self, name, choice):
        """From a button's menu, which may run an event loop of its own."""
        picked = []

        def choose():
            menu = QApplication.activePopupWidget()
            picked.append([action for action in menu.actions() if action.text() == choice and action.isEnabled()])
            if picked[0]:
                QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(picked[0][0]).center())
            else:
                menu.close()

        button = self.find(name, QAbstractButton)
        QTimer.singleShot(0, choose)
        QTest.mouseClick(button, LEFT)
        self.until(lambda: picked)
        assert picked[0], f"{name} does not offer {choice}"

    def menu(self, choice):
        """From the menu bar."""
        bar = self.window.menuBar()
        menus = {title: QMenu.menuInAction(title) for title in bar.actions()}
        title, action = next(
            (title, action)
            for title, menu in menus.items()
            for action in menu.actions()
            if action.text().replace("&", "") == choice
        )
        QTest.mouseClick(bar, LEFT, pos=bar.actionGeometry(title).center())
        QTest.mouseClick(menus[title], LEFT, pos=menus[title].actionGeometry(action).center())

    def tab(self, title):
        bars = [bar for bar in self.window.findChildren(QTabBar) if bar.isVisible()]
        bar, place = next((b, at) for b in bars for at in range(b.count()) if b.tabText(at).startswith(title))
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(place).center())

    def type(self, name, text, *, replace=True):
        box = self.find(name)
        box.setFocus()
        if replace:
            QTest.keySequence(box, QKeySequence(QKeySequence.StandardKey.SelectAll))
        for number, line in enumerate(text.split("\n")):
            if number:
                QTest.keyClick(box, Qt.Key.Key_Return)
            QTest.keyClicks(box, line)
        if popup := QApplication.activePopupWidget():
            QTest.keyClick(popup, Qt.Key.Key_Escape)

    def press(self, keys):
        with self.qtbot.waitActive(self.window):
            self.window.activateWindow()
        QTest.keySequence(self.window.focusWidget() or self.window, QKeySequence(keys))

    def name_file(self, path):
        self.until(lambda: self.front().findChild(QLineEdit, "fileNameEdit"))
        box = self.front().findChild(QLineEdit, "fileNameEdit")
        box.setText(str(path))
        QTest.keyClick(box, Qt.Key.Key_Return)

    def rows(self, name, part="text"):
        tree = self.find(name)
        return [getattr(tree.row_of(item), part) for item in tree.built()]

    def click_row(self, name, words):
        self.until(lambda: any(words in text for text in self.rows(name)))
        tree = self.find(name)
        item = next(item for item in tree.built() if words in item.text(0))
        tree.scrollToItem(item)
        QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(item).center())

    def cells(self, name, column):
        model = self.find(name, QTableView).model()
        return [model.index(row, column).data() for row in range(model.rowCount())]

    def click_cell(self, name, row, column):
        table = self.find(name, QTableView)
        index = table.model().index(row, column)
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(index).center())

    def edit_cell(self, name, row, column, text):
        """By typing over it, as in a spreadsheet."""
        table = self.find(name, QTableView)
        self.click_cell(name, row, column)
        QTest.keyClick(table, Qt.Key.Key_F2)
        editor = table.focusWidget()
        if isinstance(editor, QLineEdit):
            QTest.keyClick(editor, Qt.Key.Key_Delete)
        QTest.keyClicks(editor, text)
        if editor.isVisible():
            QTest.keyClick(editor, Qt.Key.Key_Return)
        self.until(lambda: table.state() != QTableView.State.EditingState)

    def click_heading(self, name, column):
        header = self.find(name, QTableView).horizontalHeader()
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(column) + 20, 8))

    def sees(self, name, words):
        """Wait until the badge or the message of this name says so."""
        self.until(lambda: words in self.find(name).text())

    def open(self, path):
        self.press("Ctrl+O")
        self.name_file(path)

    def ask(self, question, answer):
        self.type("Question", question)
        self.click("Ask")
        self.sees("Answer", answer)
