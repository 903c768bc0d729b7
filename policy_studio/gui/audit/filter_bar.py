"""Searching the log, and drawing a sample of what is found."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Final

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QMenu, QWidget

from policy_studio.audit.model import Filter
from policy_studio.gui.jobs.results import DecisionSelection
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Elided, button, field, row
from policy_studio.gui.widgets.choosers import add_choices, menu_button
from policy_studio.gui.widgets.dialogs import fill_in
from policy_studio.gui.widgets.message_bar import MessageBar

# By field of a filter: how it reads, and what to type.
_TYPED: Final = {
    "record": ("About the record", "The name of the record, such as C10."),
    "evidence": ("Proved from the record", "The name of a record that the proof uses, such as E1."),
    "policy": ("Of the policy version", "The first characters of the version, as History shows them."),
    "rule": ("Proved with the rule", "The rule's label, such as Late, or its line."),
    "actor": ("Recorded by", "The name of whoever recorded them."),
    "since": ("On or after", "A day in UTC, such as 2026-03-01."),
    "until": ("On or before", "A day in UTC, such as 2026-03-31."),
}


class FilterBar(QWidget):
    """The search box, the filter and the sample, which together choose the decisions that are listed."""

    changed = Signal()

    def __init__(self, notice: MessageBar) -> None:
        super().__init__()
        self._notice = notice
        self._where = Filter()
        self._sample: tuple[int, str] | None = None
        self.search = field("Search the log", "Search", "magnify")
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self.changed)
        self.search.textEdited.connect(lambda: self._pause.start())
        self.summary, self._clear = Elided(tone="muted"), button("Show all", self.show_all, kind="quiet")
        tools = (
            menu_button("Filter", "filter-outline", self._fill),
            button("Sample…", self._draw, "dice-multiple-outline"),
        )
        self.search.setMaximumWidth(190)
        self.setLayout(row(self.search, *tools, margins=(0, 6, 0, 6), spacing=6))
        self.account = row(self.summary, self._clear, None)  # of what is listed, for the foot of the list

    def listing(self, log: Path) -> DecisionSelection:
        return DecisionSelection(log, replace(self._where, text=self.search.text().strip()), self._sample)

    def reset(self) -> None:
        self._where, self._sample = Filter(), None
        self.search.clear()

    def show_only(self, where: Filter) -> None:
        self.reset()
        self._where = where
        self.changed.emit()

    def show_all(self) -> None:
        self.show_only(Filter())

    def describe(self, listing: DecisionSelection, count: str) -> None:
        """Say in the foot of the list what is listed."""
        where = listing.where
        _, seed = listing.sample or (0, "")
        parts = [
            count,
            f"a sample with the seed “{seed}”" if listing.sample else "",
            f"the policy's answer {where.answer}" if where.answer else "",
            f"run {where.run:,}" if where.run else "",
            "overridden" if where.overridden else "",
            "for a second look" if where.second_look else "",
            *(f"{words.lower()} {value}" for name, (words, _) in _TYPED.items() if (value := getattr(where, name))),
        ]
        self.summary.setText(" · ".join(filter(None, parts)))
        self._clear.setVisible(listing != DecisionSelection(listing.log, Filter(), None))

    def _fill(self, menu: QMenu) -> None:
        answers = ("True", "False", "Unknown", "Conflict")
        add_choices(menu, {f"Answer is {answer}": partial(self._narrow, answer=answer) for answer in answers})
        add_choices(
            menu,
            {
                "Overridden": partial(self._narrow, overridden=True),
                "Needs a second look": partial(self._narrow, second_look=True),
            },
        )
        add_choices(menu, {f"{words}…": partial(self._ask, name) for name, (words, _) in _TYPED.items()})

    def _narrow(self, **conditions: Any) -> None:
        self._where = replace(self._where, **conditions)
        self.changed.emit()

    def _ask(self, name: str) -> None:
        """Ask for the value of one field of the filter."""

        def narrow(value: str) -> None:
            try:
                self._narrow(**{name: date.fromisoformat(value) if name in ("since", "until") else value})
            except ValueError:
                self._notice.say(marks.ERROR, f"“{value}” is no day. Write it as year-month-day: 2026-03-01.")

        words, text = _TYPED[name]
        fill_in(self, "Filter the decisions", text, {words: str(getattr(self._where, name) or "")}, "Apply", narrow)

    def _draw(self) -> None:
        def draw(size: str, seed: str) -> None:
            if size.isdecimal() and len(size) < 10 and int(size):
                self._sample = int(size), seed
                self.changed.emit()
            else:
                self._notice.say(marks.ERROR, f"A sample's size is a whole number, 1 or more, and not “{size}”.")

        text = "From the decisions that the search and the filter find. The same seed draws the same sample again."
        fill_in(self, "Draw a sample", text, {"Size": "25", "Seed, in any words": ""}, "Draw", draw)
