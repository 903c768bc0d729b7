"""Under an Unknown: a question for each fact that it waits for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QWidget

from policy_studio.gui.widgets.basics import button, column, field, frame, label, row, shortened, tip
from policy_studio.gui.widgets.choosers import add_choices, menu_button

if TYPE_CHECKING:
    from policy_studio.actions.what_if import Blank

_ROWS_IN_VIEW: Final = 3


class SupplyPanel(QWidget):
    """The questions, each with buttons, a list or a box for its answer."""

    supplied = Signal(object, str)  # an atom, and what was typed or chosen for it

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("What it turns on")
        self._title, self._list = label(kind="strong"), QScrollArea()
        self.refusal = label(tone="bad", wrap=True)
        self._list.setWidgetResizable(True)
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self._title, self._list, self.refusal, spacing=4))
        self.hide()

    def show_blanks(self, blanks: Sequence[Blank]) -> None:
        self.refusal.hide()
        self.setVisible(bool(blanks))
        rows = frame("", column(*map(self._row, blanks), spacing=4))
        self._list.setWidget(rows)
        if blanks:
            self._title.setText("It turns on:" if len(blanks) <= _ROWS_IN_VIEW else f"It turns on {len(blanks)} facts:")
            # Half a row shows that there are more.
            fraction_in_view = min(1, (_ROWS_IN_VIEW + 0.5) / len(blanks))
            self._list.setFixedHeight(round(len(blanks) * (2 * self.fontMetrics().height() + 4) * fraction_in_view))

    def show_refusal(self, why: str) -> None:
        self.refusal.setText(shortened(why, 240))
        self.refusal.show()

    def _row(self, blank: Blank) -> QHBoxLayout:
        question, supply = label(shortened(blank.question, 90), wrap=True), partial(self.supplied.emit, blank.atom)
        question.setToolTip(tip(blank.question))
        controls: dict[str, QWidget]
        if not blank.hint:
            controls = {word.title(): button(word.title(), partial(supply, word)) for word in blank.choices}
        elif blank.choices:
            choices = {choice: partial(supply, choice) for choice in blank.choices}
            controls = {"Choose": menu_button("Choose", "", lambda menu: add_choices(menu, choices))}
        else:
            box = field("", blank.hint)
            box.setToolTip(tip(f"Type {blank.hint}."))
            box.setFixedWidth(box.fontMetrics().horizontalAdvance("0") * 24)
            box.returnPressed.connect(lambda: supply(box.text()))
            controls = {"": box, "Use": button("Use", lambda: supply(box.text()))}
        for name, control in controls.items():
            control.setAccessibleName(f"{blank.question} {name}".strip())
        return row((question, 1), *controls.values(), spacing=6)
