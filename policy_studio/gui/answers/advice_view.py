"""What would settle or change the answer that is shown, and the notice for the person affected."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from policy_studio.gui.background_view import BackgroundView
from policy_studio.gui.jobs import advising
from policy_studio.gui.jobs.advising import Advised, SuggestedChange
from policy_studio.gui.jobs.results import ShownTrial
from policy_studio.gui.notice_saving import save_notice
from policy_studio.gui.services import Services
from policy_studio.gui.theme import marks
from policy_studio.gui.widgets.basics import Elided, button, column, frame, row, tip
from policy_studio.gui.widgets.rows import RowTree, TreeRow, paged
from policy_studio.gui.workspace import Workspace

if TYPE_CHECKING:
    from policy_studio.logic.records import Atom


class AdviceView(BackgroundView):
    """The tab of suggested changes. `trial` gives the answer that is shown, and `supply` types a fact in."""

    def __init__(
        self,
        services: Services,
        workspace: Workspace,
        trial: Callable[[], ShownTrial | None],
        supply: Callable[[Atom, str], None],
    ) -> None:
        super().__init__("lightbulb-on-outline", services.task("advising"), workspace)
        if waiting := self.pages.currentWidget():
            waiting.setProperty("kind", "")  # It is inside a card already.
        self._services, self._trial, self._supply = services, trial, supply
        self._chosen: SuggestedChange | None = None
        self._title, self.offers = Elided(kind="strong"), RowTree("Advice", branches=False)
        self._try = button("Try it", self._try_chosen, "pencil")
        self._try.setToolTip(tip("Ask again with the selected facts typed in. No file is changed."))
        notice = button("Notice…", self._save_notice, "email-outline")
        notice.setToolTip(tip("Preview and save one page for the person affected"))
        tools = row((self._title, 1), self._try, notice, margins=(12, 6, 8, 4), spacing=6)
        self.pages.addWidget(frame("", column(tools, (self.offers, 1), spacing=0)))
        self.offers.chosen.connect(self._choose)
        self.offers.entered.connect(self._try_chosen)

    def subject(self) -> object:
        trial = self._trial()
        return (trial.inputs, trial.question) if trial else ()

    def work(self) -> None:
        if trial := self._trial():
            call = partial(advising.advise, trial.inputs, trial.question)
            self.start("Trying other facts", "The reasoner confirms each suggestion.", call, self._show)
        else:
            self.say("Waiting for the answer", "")

    def _show(self, advised: Advised) -> None:
        self._title.setText(advised.title)
        note = [TreeRow(advised.note, marks.INFORMATION)] if advised.note else []
        offers = paged(advised.offers, lambda offer: TreeRow(offer.text, marks.of_answer(offer.answer), subject=offer))
        self.offers.show_rows([*note, *offers])
        self._choose(None)

    def _choose(self, offer: SuggestedChange | None) -> None:
        self._chosen = offer
        self._try.setEnabled(bool(offer and offer.typed))

    def _try_chosen(self) -> None:
        if self._chosen:
            for atom, text in self._chosen.typed:
                self._supply(atom, text)

    def _save_notice(self) -> None:
        if trial := self._trial():
            suggested = (self.workspace.path or Path.home() / "policy").with_name("notice.pdf")
            job = partial(advising.trial_notice, trial.inputs, trial.question)
            save_notice(self, self._services, suggested, job)
