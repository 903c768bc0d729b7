"""A map of which rules depend on which. A box is a term, with the rules that conclude it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Final

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from policy_studio.explain.dependencies import Concluding, MappedTerm
from policy_studio.gui.background_view import BackgroundView
from policy_studio.gui.diagram.drawing import Box
from policy_studio.gui.diagram.view import DiagramView
from policy_studio.gui.jobs.lazy_modules import assuring
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Elided, card, frame, row, shortened, split, without_table
from policy_studio.gui.widgets.choosers import add_choices, menu_button
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace

_MOST_BOXES: Final = 120
_MOST_NAMED: Final = 6
_OUTCOME: Final = marks.Mark("flag-checkered", "accent", "outcome")
_CONCLUDED: Final = marks.Mark("source-merge", "muted", "concluded by rules")
_GIVEN: Final = marks.Mark("table", "muted", "given")
_IDLE: Final = marks.Mark("link-off", "doubt", "unused")


class RuleMap(BackgroundView):
    """The map, beside the rules of the selected term. It can start from one term, to show only what that needs."""

    def __init__(self, services: Services, workspace: Workspace) -> None:
        super().__init__("sitemap-outline", services.task("trying"), workspace)
        self._terms: dict[str, MappedTerm] = {}
        self.drawn: list[MappedTerm] = []
        self._root, self._with_inputs = "", True  # the term that the map starts from, if not from all
        self.view, self._state = DiagramView("Map of the rules", services.notice, sideways=True), Elided(tone="muted")
        self.details = RowTree("Rules of the term", "Select a box to see its rules, and the rules that use it.")
        show = menu_button("Show", "eye-outline", self._fill, "quiet")
        tools = frame("rule", row(show, (self._state, 1), *self.view.tools(), margins=(6, 4, 8, 4), spacing=2))
        self.pages.addWidget(split(Qt.Orientation.Horizontal, (card(tools, self.view), 930), (card(self.details), 320)))
        self.view.chosen.connect(self._describe)
        self.view.entered.connect(lambda number: self._start_from(self.drawn[number].name))
        self.details.entered.connect(self.go_to_line)

    def work(self) -> None:
        self.start("Drawing the map", "", partial(assuring.map_rules, self.workspace.inputs()), self._show)

    def _show(self, terms: Sequence[MappedTerm]) -> None:
        self._terms = {term.name: term for term in terms}
        self._start_from(self._root if self._root in self._terms else "")

    def _start_from(self, root: str) -> None:
        """Draw what one term depends on, or with "" the whole policy."""
        self._root, terms = root, self._terms
        needed = {name for term in terms.values() for name in term.needs}
        first = [root] if root else [name for name, term in terms.items() if term.decided or name not in needed]
        reached = dict.fromkeys(_breadth_first(terms.values(), first))
        # A loop that nothing needs has no first term, so the whole map adds whatever was not reached.
        names = reached if root else reached | dict.fromkeys(terms)
        wanted = [terms[name] for name in names if self._with_inputs or terms[name].sentences or name == root]
        self.drawn = wanted[:_MOST_BOXES]
        places = {term.name: place for place, term in enumerate(self.drawn)}
        edges = [(places[term.name], places[name]) for term in self.drawn for name in term.needs if name in places]
        cut = {term.name for term in wanted[_MOST_BOXES:]}
        self.view.title = f"{self.workspace.name}: what “{root}” depends on" if root else self.workspace.name
        self.view.show_graph([_box(term, not cut.isdisjoint(term.needs)) for term in self.drawn], edges)
        self.details.show_rows([])
        state = f"What “{root}” depends on. " if root else ""
        state += "Arrows lead from a term to the rules that use it. A dashed one closes a loop."
        if cut:
            state = f"The first {len(self.drawn)} of {len(wanted):,} terms. Double-click one to go on from there."
        self._state.setText(state if terms else "Write some rules first.")

    def _fill(self, menu: QMenu) -> None:
        def toggle_inputs() -> None:
            self._with_inputs = not self._with_inputs
            self._start_from(self._root)

        roots = [term.name for term in self._terms.values() if term.decided]
        if self.view.current is not None:
            roots.append(self.drawn[self.view.current].name)
        add_choices(menu, {"The whole policy": partial(self._start_from, "")})
        add_choices(
            menu, {f"What “{shortened(root, 60)}” depends on": partial(self._start_from, root) for root in roots}
        )
        add_choices(menu, {f"{'Without' if self._with_inputs else 'With'} the terms that are given": toggle_inputs})

    def _describe(self, number: int) -> None:
        """List the rules that conclude a box's term, and those that use it."""
        term = self.drawn[number]
        users = [one for other in self._terms.values() for one in other.sentences if term.name in one.reads]
        note = "No outcome depends on it." if term.idle else ""
        rows = [TreeRow(term.name, _mark(term), note, term.line, strong=True)]
        for title, sentences in {"Concluded by": term.sentences, "Used by": users}.items():
            if sentences:
                rows += [TreeRow(title, strong=True), *paged(sentences, _sentence_row, "Rules")]
        self.details.setRootIsDecorated(any(shown.children for shown in rows))
        self.details.show_rows(rows)


def _breadth_first(terms: Iterable[MappedTerm], starts: Sequence[str]) -> list[str]:
    """Return the starts and all the terms that they need, the nearest first."""
    import networkx  # It is slow to load, and only a map needs it here.

    source = object()  # It stands above all the starts.
    graph = networkx.DiGraph()
    graph.add_node(source)
    graph.add_edges_from((source, start) for start in starts)
    graph.add_edges_from((term.name, needed) for term in terms for needed in term.needs)
    return [name for _, name in networkx.bfs_edges(graph, source)]


def _mark(term: MappedTerm) -> marks.Mark:
    if term.decided:
        return _OUTCOME
    if term.idle:
        return _IDLE
    return _CONCLUDED if term.sentences else _GIVEN


def _box(term: MappedTerm, more: bool) -> Box:
    """Return a term's box. `more` says that some of the terms which it needs are not drawn."""
    origins = [sentence.origin for sentence in term.sentences]
    names = [f"[{origin.label}]" if origin.label else f"line {origin.line}" for origin in origins[:_MOST_NAMED]]
    note = ", ".join(names)
    if len(origins) > len(names):
        note += f" and {len(origins) - len(names):,} more"
    return Box(term.name, note, _mark(term), bool(term.sentences), more)


def _sentence_row(sentence: Concluding) -> TreeRow:
    origin = sentence.origin
    advice = "Double-click, or press Enter, to go to it."
    return TreeRow(
        shortened(without_table(origin.text), 400), marks.NOTE, f"Line {origin.line}", origin.line, tip=advice
    )
