"""Playing the reasoning forward, one application of a rule at a time."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Final

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from policy_studio.gui.theme import marks
from policy_studio.gui.theme.switching import icon
from policy_studio.gui.widgets.basics import column, label, row, tool, without_table
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.language.inflection import counted

if TYPE_CHECKING:
    from policy_studio.explain.model import Detail, ExplainedStep, Explanation


_MILLISECONDS_A_STEP: Final = 2_000


def _used(detail: Detail) -> TreeRow:
    """Return the row of something that a step used."""
    children = (lambda: paged(detail.children, _used, "Lines")) if detail.children else None
    return TreeRow(detail.text, marks.OF_STATUS[detail.status], children=children)


def _known(step: ExplainedStep) -> TreeRow:
    """Return the row of what a step concludes."""
    return TreeRow(step.claim, marks.OF_STATUS[step.status], f"Step {step.number}, {step.how}")


class StepsPlayer(QWidget):
    """A slider over the steps of a proof. Position 0 shows the facts."""

    reached = Signal(object)  # the step that is shown, or None at the facts

    def __init__(self) -> None:
        super().__init__()
        self._facts: tuple[ExplainedStep, ...] = ()
        self._moves: list[ExplainedStep] = []
        self._slider, self._count = QSlider(Qt.Orientation.Horizontal), label(tone="muted")
        self._slider.setAccessibleName("Position in the reasoning")
        self._slider.valueChanged.connect(self._move)
        self._back = tool("Step back", lambda: self._slider.setValue(self._slider.value() - 1), "chevron-left")
        self._forward = tool("Step forward", lambda: self._slider.setValue(self._slider.value() + 1), "chevron-right")
        self._play, self._beat = (
            tool("Play or pause", self._toggle, "play"),
            QTimer(self, interval=_MILLISECONDS_A_STEP),
        )
        self._beat.timeout.connect(self._forward.click)
        self._state = RowTree("State of the reasoning")
        controls = row(self._back, self._play, self._forward, (self._slider, 1), self._count, margins=(8, 6, 12, 0))
        self.setLayout(column(controls, self._state, spacing=2))

    def show_explanation(self, explanation: Explanation) -> None:
        self._playing(False)
        self._facts = explanation.facts
        self._moves = [step for step in explanation.steps if step.kind != "input" and not step.routine]
        self._slider.blockSignals(True)
        self._slider.setRange(0, len(self._moves))
        self._slider.setValue(0)
        self._slider.blockSignals(False)
        self._show(0)

    def hideEvent(self, event: QHideEvent) -> None:
        self._playing(False)

    def _toggle(self) -> None:
        if self._slider.value() == len(self._moves):
            self._slider.setValue(0)
        self._playing(bool(self._moves) and not self._beat.isActive())

    def _playing(self, playing: bool) -> None:
        self._play.setIcon(icon("pause" if playing else "play"))
        if playing:
            self._beat.start()
        else:
            self._beat.stop()

    def _move(self, position: int) -> None:
        if position == len(self._moves):
            self._playing(False)
        self._show(position)
        self.reached.emit(self._moves[position - 1] if position else None)

    def _show(self, position: int) -> None:
        self._count.setText(f"{position:,} of {len(self._moves):,}")
        if not position:
            title = "The facts that it starts from" if self._facts else "It starts from no facts"
            self._state.show_rows([TreeRow(title, strong=True), *paged(self._facts, _known, "Facts")])
            return
        step, rows = self._moves[position - 1], []
        if step.origin:
            rows += [
                TreeRow("The rule", strong=True),
                TreeRow(without_table(step.origin.text), marks.NOTE, step.origin.citation),
            ]
        if step.details:
            rows += [TreeRow("What it used", strong=True), *paged(step.details, _used, "Lines")]
        before = [*self._facts, *self._moves[: position - 1]]
        if before:
            earlier = partial(paged, before, _known, "Statements")
            rows.append(TreeRow(f"Known before: {counted(len(before), 'statement')}", children=earlier, strong=True))
        self._state.show_rows([TreeRow("Now known", strong=True), _known(step), *rows])
