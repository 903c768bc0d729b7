"""Concrete cases that the solver found, each one click from becoming an example."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QScrollArea, QWidget

from policy_studio.analysis.results import ExampleCase, PolicySentence
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import (
    Badge,
    Elided,
    button,
    column,
    frame,
    label,
    row,
    shortened,
    tip,
    without_table,
)

_AT_ONCE: Final = 20
_MOST_SENTENCES: Final = 6


class CaseCard(NamedTuple):
    """One counterexample, with what it shows."""

    mark: marks.Mark
    kind: str
    message: str
    sentences: Sequence[PolicySentence]  # of the open text
    case: ExampleCase
    answer: str


class CaseCards(QScrollArea):
    """A list of cards, which are built a few at a time."""

    line_chosen = Signal(int)
    example_wanted = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards: Sequence[CaseCard] = ()
        self._list, self._more, self._text = column(), QPushButton(), ""

    def show_cards(self, cards: Sequence[CaseCard], text: str, otherwise: str = "") -> None:
        """Show the cards, or `otherwise` if there are none.

        `text` is the policy's, which may have some of the examples.
        """
        self.cards, self._text = cards, text
        self._list, self._more = column(spacing=0), button("Show more", self._add_more, kind="quiet")
        note = [column(label(otherwise, tone="muted", wrap=True), margins=14)] if not cards else []
        self.setWidget(frame("", column(*note, self._list, self._more, None)))
        self._add_more()

    def _add_more(self) -> None:
        shown = self._list.count()
        for number, card in enumerate(self.cards[shown : shown + _AT_ONCE], shown + 1):
            self._list.addWidget(self._made(number, card))
        self._more.setVisible(self._list.count() < len(self.cards))

    def _made(self, number: int, card: CaseCard) -> QWidget:
        def add() -> None:
            self.setFocus()
            mark_added()
            self.example_wanted.emit(case.example)

        def mark_added() -> None:
            adder.setText("It is an example")
            adder.setEnabled(False)

        case, kind = card.case, Badge("Kind of finding")
        kind.show_state(card.mark, card.kind)
        adder = button("Add as an example", add, "flask-plus-outline")
        adder.setAccessibleName(f"Add case {number} as an example")
        if case.example.strip() in self._text:
            mark_added()
        given = [*case.relevant, *([f"As of {case.as_of}."] if case.as_of else [])]
        facts = label(shortened(" ".join(given), 900) or "In every case.", wrap=True)
        facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        asked = label(f"{case.question}  {card.answer}", "strong", wrap=True)
        shown = frame("tinted", column(facts, asked, margins=(10, 8, 10, 8), spacing=4))
        shown.setProperty("tone", "muted")
        lines = [self._sentence(sentence) for sentence in card.sentences[:_MOST_SENTENCES]]
        others = ", ".join(str(sentence.line) for sentence in card.sentences[_MOST_SENTENCES:])
        if others:
            lines.append(row(label(shortened(f"And lines {others}.", 200), tone="muted", wrap=True)))
        message = label(shortened(card.message, 500), "strong", wrap=True)
        return frame("rule", column(row(kind, None, adder), message, column(*lines, spacing=0), shown, margins=14))

    def _sentence(self, sentence: PolicySentence) -> QHBoxLayout:
        words = Elided(shortened(" ".join(without_table(sentence.text).split()), 400), tone="muted")
        words.setToolTip(tip(shortened(sentence.text, 1_500)))
        link = button(f"Line {sentence.line}", partial(self.line_chosen.emit, sentence.line), kind="link")
        return row(link, (words, 1))
