"""Deciding and checking one page, with workings or with proofs in steps. Both raise CheckFailed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any

from policy_studio.actions.decision import Decision
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.stored.step_packing import CheckedDecision, StepPacker
from policy_studio.audit.stored.steps import phrases_for
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.logic.errors import CheckFailed
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.rules import Question
from policy_studio.reasoner.relational.answers import texts_of
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.partition import DecidedPage, Page, PageReasoner, unlogged_entries
from policy_studio.runs.reasons import PageReasons


def worked_page(page: Page) -> DecidedPage:
    """Each entry is a decision's from its question on, as a JSON array."""
    reasoner, names = PageReasoner(page.setting), page.table.names
    sheet, outcomes = reasoner.worksheet(page.table), [reasoner.outcomes[at] for at in page.outcomes]
    answers, entries, claims, lines_of = [], [], [], cache(sheet.lines)
    with collector_paused():
        about, shapes = outcomes[0].named(names), outcomes[0].shapes(names)
        for asked in outcomes:
            query, order = reasoner.claim(asked.outcome)
            answers.append(sheet.answers(asked.outcome.query))
            lines, written = list(map(lines_of, order)), texts_of(answers[-1])
            claims.append((query, order, range(len(names)), lines, written))
            workings = zip(page.positions, *lines, strict=True)
            entries.append(map(dumps, zip(asked.texts(names, shapes), written, workings, repeat(asked.name), about)))
        try:
            if fault := reasoner.checked(loads(page.entries) or unlogged_entries(page.table), claims):
                raise CheckFailed(outcomes[fault.claim].texts([names[fault.place]])[0], fault.problem)
        except Rejected as rejection:
            raise CheckFailed(outcomes[0].texts(names[:1])[0], str(rejection)) from None
        decided = DecidedPage(_by_record(answers), _by_record(entries), [])
    if page.with_reasons:
        decided.reasons.extend(_by_record(list(map(PageReasons(sheet).of, outcomes, answers))))
    return decided


def _by_record(by_outcome: Sequence[Any]) -> list[Any]:
    return list(chain.from_iterable(zip(*by_outcome, strict=True)))


def proved_page(page: Page) -> DecidedPage:
    """Each entry is a PackedDecision."""
    reasoner, table = PageReasoner(page.setting), page.table
    days = zip(reasoner.days, page.setting.day_positions, strict=True)
    positions = {(DAY_LIST, entry[2]): at for entry, at in days}
    own = zip(table.names, page.positions, strict=True)
    positions |= {(table.kind, name): at for name, at in own if at is not None}
    outcomes, decided, size = [reasoner.outcomes[at] for at in page.outcomes], DecidedPage([], [], []), 0
    with collector_paused():
        checked = CheckedRun(session := reasoner.session(table))
        packer = StepPacker(session.graph, phrases_for(reasoner.encoded).encode(), lambda *record: positions[record])
        shapes = outcomes[0].shapes(table.names)
        for name, *texts in zip(table.names, *(asked.texts(table.names, shapes) for asked in outcomes), strict=True):
            for asked, text in zip(outcomes, texts, strict=True):
                about = ((table.kind, name),) if asked.outcome.variables else ()
                decision = Decision(session, checked, Question(text, asked.query_about(about)))
                conclusion = decision.conclusion()
                proved = CheckedDecision(decision.question, decision.answer.json, conclusion, asked.name, about)
                decided.entries.append(packed := packer.packed(proved, packer.new_steps(conclusion), size))
                size += len(packed.blocks) + 1
                decided.answers.append(decision.answer)
                if page.with_reasons:
                    decided.reasons.append(decision.reason())
    return decided
