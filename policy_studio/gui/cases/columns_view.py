"""How each column was read. A correction is saved beside the policy, where the commands find it too."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QScrollArea, QStackedWidget, QWidget

from policy_studio.evidence import options
from policy_studio.evidence.options import ColumnCorrection, ReadingOptions
from policy_studio.gui.jobs.lazy_modules import cases as jobs
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import (
    Elided,
    Hint,
    button,
    caption,
    card,
    column,
    frame,
    label,
    row,
    shortened,
    split,
)
from policy_studio.gui.widgets.choosers import add_options, menu_button
from policy_studio.gui.widgets.dialogs import ask_user
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace
from policy_studio.language.inflection import counted
from policy_studio.workers.messages import Failed

if TYPE_CHECKING:
    from policy_studio.actions.survey_data import ColumnSurvey, DataSurvey, TableSurvey

_MOST_COLUMNS: Final = 150
_NOTATIONS: Final = {
    "dates": {
        "": "Work out the order of dates",
        options.DAY_FIRST: "03/04 is 3 April",
        options.MONTH_FIRST: "03/04 is March 4",
    },
    "decimal": {
        "": "Work out the decimal mark",
        options.POINT: "Numbers are like 1,200.50",
        options.COMMA: "Numbers are like 1.200,50",
    },
    "percent": {"": "Work out percentages", "points": "A bare 50 is 50%", "fractions": "A bare 0.5 is 50%"},
    "encoding": {
        "": "Work out the encoding of text",
        "cp1252": "Western European (Windows)",
        "cp1250": "Central European (Windows)",
        "cp1251": "Cyrillic (Windows)",
        "cp932": "Japanese (Shift JIS)",
        "gb18030": "Chinese (GB 18030)",
    },
}
_ROLES: Final = {"": "Work it out", options.RECORD_NAME: "The record's name", options.IGNORED: "Nothing: leave it out"}


class ColumnsView(QStackedWidget):
    """The list of tables, a form that shows how one table's columns were read, and the problems in the data."""

    data_wanted = Signal()

    def __init__(self, services: Services, workspace: Workspace, files: PolicyFiles) -> None:
        super().__init__()
        self._workspace, self._files, self._task = workspace, files, services.task("trying")
        self._survey: DataSurvey | None = None  # None while it is out of date
        self._label = ""  # of the table that is shown
        self._focused = ""  # the control that was last used, which is made anew after each correction
        self._attach = button("Attach data files…", self.data_wanted.emit, "file-plus-outline", "primary")
        self._hint = Hint("table-column", "", "", self._attach)
        self._tables, self._form = RowTree("Tables", branches=False), QScrollArea()
        self.problems = RowTree("Problems in the data", "Every cell was read.")
        self._form.setWidgetResizable(True)
        self._form.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        forget = button("Forget all corrections…", self._forget, "undo-variant")
        tools = column(menu_button("For all tables", "tune-variant", self._fill_general), forget, margins=10, spacing=6)
        left = card(caption("Tables"), (self._tables, 1), frame("foot", tools))
        right = split(Qt.Orientation.Vertical, (card(self._form), 450), (card(caption("Problems"), self.problems), 130))
        self._both = split(Qt.Orientation.Horizontal, (left, 270), (right, 980))
        self.addWidget(card(self._hint))
        self.addWidget(self._both)
        self._tables.chosen.connect(self._show_table)
        workspace.revised.connect(self._revised)

    def go_to(self, table: str) -> None:
        self._label = table or self._label
        self._tables.go_to(self._label)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._read()

    def _revised(self) -> None:
        self._survey = None
        self._task.drop()
        self._both.setEnabled(False)
        self._read()

    def _read(self) -> None:
        if self.isVisible() and not self._survey and not self._task.running:
            inputs = self._workspace.inputs()
            if not self._label:
                self._say("Reading the data…", "")
            self._task.start(partial(jobs.survey, inputs), self._show, self._failed, "Reading the columns")

    def _say(self, title: str, text: str, *, offer: bool = False) -> None:
        self._hint.say(title, text)
        self._attach.setVisible(offer)
        self.setCurrentIndex(0)

    def _failed(self, failure: Failed) -> None:
        self._say("The data was not read", failure.message)

    def _show(self, survey: DataSurvey) -> None:
        if not survey.tables and not survey.failure:
            self._say("No table is attached", "Here you see how each column was read, and can correct it.", offer=True)
            return
        self._survey, labels = survey, [table.label for table in survey.tables]
        self._both.setEnabled(True)
        self.setCurrentWidget(self._both)
        self._tables.show_rows([_table_row(table) for table in survey.tables])
        found = [(marks.ERROR, line, survey.failure_needs_option) for line in survey.failure.splitlines()]
        for problem in survey.problems:
            found.append((marks.OF_SEVERITY[problem.severity], str(problem), problem.kind == "needs option"))
        self.problems.show_rows(paged(found, lambda problem: _problem_row(*problem), "Problems", open_at=0))
        self.problems.setRootIsDecorated(len(found) > 100)
        self._form.setWidget(QWidget())
        self._tables.go_to(self._label if self._label in labels else next(iter(labels), ""))
        if used := [made for made in self._form.findChildren(QPushButton) if made.accessibleName() == self._focused]:
            used[0].setFocus()
            self._form.ensureWidgetVisible(used[0])
        self._focused = ""

    def _show_table(self, name: str) -> None:
        """Build the form for one table."""
        if not (survey := self._survey):
            return
        self._label, table = name, next(table for table in survey.tables if table.label == name)
        said = survey.corrections.table(name).holds
        holdings = _worded(("", *survey.holdings))
        holds = self._chooser(f"What {name} holds", table.holds or "nothing that is read", bool(said))
        holds.menu().aboutToShow.connect(lambda: add_options(holds.menu(), holdings, said, self._set_holds))
        cells = QGridLayout()
        cells.setHorizontalSpacing(16)
        cells.setVerticalSpacing(6)
        for place, (title, stretch_factor) in enumerate(
            {"Column": 3, "First cells": 5, "Read as": 4, "Notation": 3}.items()
        ):
            cells.addWidget(label(title.upper(), "caption"), 0, place)
            cells.setColumnStretch(place, stretch_factor)
        for line, found in enumerate(table.columns[:_MOST_COLUMNS], 1):
            for place, part in enumerate(self._controls(survey, table, found)):
                cells.addWidget(part, line, place)
        more = len(table.columns) - _MOST_COLUMNS
        kept = options.corrections_path(self._workspace.path).name if self._workspace.path else "a file"
        note = f"Corrections are kept in {kept} beside the policy. The commands use them too, and each run logs them."
        if more > 0:
            note = f"{more:,} more columns are not listed. {note}"
        foot = label(note, tone="muted", wrap=True)
        head = row(Elided(name, "verdict"), label("holds", tone="muted"), holds, None)
        self._form.setWidget(frame("", column(head, cells, foot, None, margins=(16, 12, 16, 12), spacing=12)))

    def _controls(self, survey: DataSurvey, table: TableSurvey, found: ColumnSurvey) -> list[QWidget]:
        """Return one line of the form: a column's heading, its first cells, what it holds and its notation."""
        own = _own(survey.corrections, table.label, found.heading)
        correct = partial(self._set_column, found.heading)
        parts: list[QWidget] = [Elided(found.heading, "strong"), Elided("  ·  ".join(found.samples), tone="muted")]
        words = _ROLES.get(found.holds, found.holds) if found.holds else "Not read"
        words = "Matches nothing" if found.unmatched else words
        meaning = self._chooser(f"Read “{found.heading}” as", words, bool(own.field))
        meaning.setEnabled(bool(table.fields))
        meaning.menu().aboutToShow.connect(
            lambda: add_options(meaning.menu(), _worded(("", *table.fields)), own.field, partial(correct, "field"))
        )
        if not found.settings:
            return [*parts, meaning]
        chosen = [value for name in found.settings if (value := getattr(own, name))]
        notation = self._chooser(f"Notation of “{found.heading}”", found.spelling or ", ".join(chosen), bool(chosen))
        notation.menu().aboutToShow.connect(partial(_fill_notations, notation.menu(), found.settings, own, correct))
        return [*parts, meaning, notation]

    def _chooser(self, name: str, words: str, corrected: bool) -> QPushButton:
        """Return a button with a menu. A pencil marks what the user has chosen."""
        symbol = "pencil" if corrected else ""
        made = menu_button("  " + shortened(words or "As written", 34), symbol, lambda _: None, "chooser")
        made.setAccessibleName(name)
        made.setAccessibleDescription(f"{words}, as corrected" if corrected else words)
        made.pressed.connect(lambda: setattr(self, "_focused", name))
        return made

    def _fill_general(self, menu: QMenu) -> None:
        if self._survey:
            _fill_notations(menu, tuple(_NOTATIONS), self._survey.corrections, self._set_general)

    def _set_general(self, name: str, value: Any) -> None:
        self._save(lambda saved: replace(saved, **{name: value}))

    def _set_holds(self, holds: str) -> None:
        """Say what the table holds.

        Its other corrections go, since fields of the old kind mean nothing in the new one.
        """
        table = self._label
        self._save(lambda saved: replace(saved, tables={**saved.tables, table: options.TableCorrection(holds)}))

    def _set_column(self, heading: str, name: str, value: str) -> None:
        table = self._label
        self._save(lambda saved: saved.corrected(table, heading, replace(_own(saved, table, heading), **{name: value})))

    def _forget(self) -> None:
        text = "Every table and column is then worked out from its name again."
        choices = {"Cancel": None, "Forget them": partial(self._save, None)}
        ask_user(self, "Forget all corrections?", text, choices)

    def _save(self, change: Callable[[ReadingOptions], ReadingOptions] | None) -> None:
        """Apply a change to the saved corrections, or with None delete them."""

        def save() -> None:
            path = self._workspace.path
            assert path
            if change:
                options.save_corrections(path, change(options.load_corrections(path)))
            else:
                options.corrections_path(path).unlink(missing_ok=True)
            self._workspace.look_at_data()

        self._files.with_file(partial(self._files.reporting, save))


def _own(saved: ReadingOptions, table: str, heading: str) -> ColumnCorrection:
    """Return one column's own corrections, without the settings for all tables."""
    return ReadingOptions(tables=saved.tables).column(table, heading)


def _worded(choices: tuple[str, ...]) -> Mapping[str, str]:
    return {choice: _ROLES.get(choice, choice) for choice in choices}


def _fill_notations(menu: QMenu, names: tuple[str, ...], held: object, choose: Callable[[str, str], object]) -> None:
    for name in names:
        add_options(menu, _NOTATIONS[name], getattr(held, name), partial(choose, name))


def _table_row(table: TableSurvey) -> TreeRow:
    if (account := table.account) is None:
        return TreeRow(
            table.label, marks.UNCHECKED._replace(icon="table-off", word="not read"), "Not read", table.label
        )
    refused = f", {account.refused:,} refused" if account.refused else ""
    note = f"{counted(account.accepted, 'row')} of {table.holds}{refused}"
    return TreeRow(table.label, marks.WARNING if account.refused else marks.HOLDS, note, table.label)


def _problem_row(mark: marks.Mark, text: str, needs_option: bool) -> TreeRow:
    """Return a problem's row. Where its message names an option of the commands, say where that is in the window."""
    return TreeRow(text, mark, "Here, choose it under Notation, or under “For all tables”." if needs_option else "")
