"""Correcting how the data is read. Corrections are saved beside the policy, where the command line finds them too."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Final

from PySide6.QtWidgets import QMenu, QWidget

from policy_studio.evidence import options
from policy_studio.evidence.model import ColumnAccount
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.widgets.basics import shortened
from policy_studio.gui.widgets.dialogs import fill_in
from policy_studio.gui.workspace import Workspace

_SETTINGS: Final = {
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
}


class Corrections:
    def __init__(self, parent: QWidget, workspace: Workspace, files: PolicyFiles) -> None:
        self._parent, self._workspace, self._files = parent, workspace, files

    def fill(self, menu: QMenu) -> None:
        menu.clear()
        self._files.reporting(partial(self._offer, menu))

    def correct_column(self, table: str, account: ColumnAccount) -> None:
        def correct(field: str) -> None:
            def corrected(saved: options.ReadingOptions) -> options.ReadingOptions:
                own = saved.table(table).columns.get(account.heading, options.ColumnCorrection())
                return saved.corrected(table, account.heading, replace(own, field=field))

            self._save(corrected)

        text = f"Give a field of the policy, or {options.RECORD_NAME} if it names the records, or {options.IGNORED}."
        title = f"Column “{shortened(account.heading, 40)}” of {table}"
        fill_in(self._parent, title, text, {"It holds": account.holds}, "Correct", correct)

    def _offer(self, menu: QMenu) -> None:
        saved = options.load_corrections(self._workspace.path)
        for name, choices in _SETTINGS.items():
            for value, words in choices.items():
                action = menu.addAction(words)
                action.setCheckable(True)
                action.setChecked(getattr(saved, name) == value)
                action.triggered.connect(lambda _=False, name=name, value=value: self._set(**{name: value}))
            menu.addSeparator()

    def _set(self, **setting: Any) -> None:
        self._save(lambda saved: replace(saved, **setting))

    def _save(self, change: Callable[[options.ReadingOptions], options.ReadingOptions]) -> None:
        def save() -> None:
            path = self._workspace.path
            assert path
            options.save_corrections(path, change(options.load_corrections(path)))
            self._workspace.look_at_data()

        self._files.with_file(partial(self._files.reporting, save))
