"""How one outcome came out over all the cases. Each count is a button that shows only those cases."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from policy_studio.actions.spreadsheets.cell_status import REFUSED
from policy_studio.gui.cases.model import CHANGED, StatusFilter
from policy_studio.gui.jobs.sheet import SheetColumn
from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import icon
from policy_studio.gui.widgets.basics import ANSWER_WORDS, Elided, button, row, tally


def counts_of(column: SheetColumn) -> dict[str, str]:
    """Return a column's counts in words, by the status that filters for each."""
    others = {REFUSED: column.counts.get(REFUSED), CHANGED: len(column.before)}
    return tally(column.counts) | {status: f"{count:,} {status}" for status, count in others.items() if count}


class TallyBar(QWidget):
    chosen = Signal(object)  # what is wanted, or None for every case

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Counts")
        self._heading, self._chips = Elided(kind="strong"), dict[str, QPushButton]()
        special = {REFUSED: marks.WARNING, CHANGED: marks.TYPED}
        for status in (*ANSWER_WORDS, *special):
            chip = self._chips[status] = button("", partial(self._choose, status), kind="chip")
            mark = special.get(status) or marks.of_answer(status)
            chip.setIcon(icon(mark.icon, mark.tone))
            chip.setIconSize(QSize(20, 16))
            chip.setCheckable(True)
        self.setLayout(row(self._heading, *self._chips.values(), None, spacing=6))
        self.setMinimumWidth(100)
        self.setFixedHeight(self.fontMetrics().height() + 10)

    def show_counts(self, heading: str, counts: Mapping[str, str], wanted: StatusFilter | None) -> None:
        self._heading.setText(heading)
        for status, chip in self._chips.items():
            chip.setText(counts.get(status, ""))
            chip.setAccessibleName(f"{heading}: {chip.text()}")
            chip.setChecked(wanted == (heading, status))
            chip.setVisible(status in counts)

    def text(self) -> str:
        return " ".join([self._heading.text(), *(chip.text() for chip in self._chips.values() if not chip.isHidden())])

    def _choose(self, status: str) -> None:
        self.chosen.emit(StatusFilter(self._heading.text(), status) if self._chips[status].isChecked() else None)
