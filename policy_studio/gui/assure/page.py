"""Assure: the findings of the analysis, what an edit changes, a map of the rules, and a review of outside decisions."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from policy_studio.gui.assure.changes_view import ChangesView
from policy_studio.gui.assure.findings_view import FindingsView
from policy_studio.gui.assure.review_view import ReviewView
from policy_studio.gui.assure.rule_map import RuleMap
from policy_studio.gui.background_view import BackgroundView
from policy_studio.gui.policy_files import PolicyFiles
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import column, sections
from policy_studio.gui.workspace import Workspace


class AssurePage(QWidget):
    """A tab for each of the four views."""

    line_chosen = Signal(int)
    example_wanted = Signal(str)

    def __init__(self, services: Services, workspace: Workspace, files: PolicyFiles) -> None:
        super().__init__()
        self._notice, self._workspace = services.notice, workspace
        self.findings, self.changes = FindingsView(services, workspace), ChangesView(services, workspace, files)
        self.map, self.review = RuleMap(services, workspace), ReviewView(services, workspace, files.folder)
        views = {"Findings": self.findings, "Changes": self.changes, "Map": self.map, "Review": self.review}
        self.tabs = sections("Views of the policy", views)
        self.setLayout(column(self.tabs, margins=10))
        self.setFocusProxy(self.tabs)
        for view in views.values():
            view.line_chosen.connect(self.line_chosen)
        self.findings.example_wanted.connect(self._add_example)
        self.changes.example_wanted.connect(self._add_example)

    def _add_example(self, example: str) -> None:
        """Add an example at the end of the policy.

        That moves no line and changes no rule, so the view stays current.
        """
        shown = self.tabs.currentWidget()
        assert isinstance(shown, BackgroundView)
        shown.worked = None
        self.example_wanted.emit(example)
        shown.worked = shown.subject()
        line = self._workspace.text.rpartition(example.strip())[0].count("\n") + 1
        offer = {"Show it": partial(self.line_chosen.emit, line)}
        self._notice.say(marks.HOLDS, f"The example is added to the policy, at line {line:,}.", offer)
