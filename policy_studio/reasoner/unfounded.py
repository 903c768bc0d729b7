"""The greatest set of defaults that nothing opposes, once they are all assumed."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from policy_studio.logic.records import Cell
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.evaluator import Knowledge
from policy_studio.reasoner.judge import Default, Judge
from policy_studio.reasoner.truth import bit_of


def assumption(defaults: Sequence[Default]) -> dict[Cell, int]:
    assumed: dict[Cell, int] = defaultdict(int)
    for default in defaults:
        assumed[default.cell] |= bit_of(default.outcome)
    return dict(assumed)


def sift(
    context: Context,
    known: Knowledge,
    inlines: Callable[[Cell], bool] | None,
    candidates: Sequence[Default],
    set_aside: Callable[[Cell], bool],
) -> tuple[list[Default], list[Default]]:
    """The defaults that stand, and the others in the order in which each was found to be opposed."""
    standing: dict[Cell, list[Default]] = defaultdict(list)
    for candidate in candidates:
        standing[candidate.cell].append(candidate)
    watchers: dict[Cell, dict[Default, None]] = defaultdict(dict)

    def watched(cell: Cell) -> Any:
        if cell in standing:
            watchers[cell][current] = None
        return known(cell)

    judge = Judge(context, watched, inlines)
    judge.assumed = assumed = assumption([candidate for candidate in candidates if not set_aside(candidate.cell)])
    agenda, queued = deque(candidates), set(candidates)
    dismissed = []
    while agenda:
        queued.remove(current := agenda.popleft())
        cell, rule = current
        judge.inlined.clear()
        if judge.unopposed(cell, rule, current.outcome, judge.try_opponents(cell, rule, current.outcome)):
            continue
        dismissed.append(current)
        standing[cell].remove(current)
        if cell in assumed:
            assumed[cell] = assumption(standing[cell]).get(cell, 0)
        for watcher in watchers.pop(cell, ()):
            if watcher not in queued and watcher in standing[watcher.cell]:
                queued.add(watcher)
                agenda.append(watcher)
    return [default for defaults in standing.values() for default in defaults], dismissed
