"""The greatest unfounded set: the defaults that nothing opposes once they are all assumed."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from policy_studio.logic.records import Atom
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.priorities import Default, Judge
from policy_studio.reasoner.semantics.truth import bit_of


def assumption(defaults: Sequence[Default]) -> dict[Atom, int]:
    """Return, for each statement, the bits that its defaults would give it."""
    assumed: dict[Atom, int] = defaultdict(int)
    for default in defaults:
        assumed[default.atom] |= bit_of(default.outcome)
    return dict(assumed)


def greatest_unfounded_set(
    context: Context,
    known: Knowledge,
    inlines: Callable[[Atom], bool] | None,
    candidates: Sequence[Default],
    is_masked: Callable[[Atom], bool],
) -> tuple[list[Default], list[Default]]:
    """Return the candidates that stand, and the others in the order in which each was found to be opposed.

    All are assumed at first, but for masked atoms. Each that is opposed is dropped, and those that read it are tried
    again.
    """
    remaining: dict[Atom, list[Default]] = defaultdict(list)
    for candidate in candidates:
        remaining[candidate.atom].append(candidate)
    watchers: dict[Atom, dict[Default, None]] = defaultdict(dict)

    def watched(atom: Atom) -> Any:
        if atom in remaining:
            watchers[atom][current] = None
        return known(atom)

    judge = Judge(context, watched, inlines)
    judge.assumed = assumed = assumption([candidate for candidate in candidates if not is_masked(candidate.atom)])
    agenda, queued = deque(candidates), set(candidates)
    dismissed = []
    while agenda:
        current = agenda.popleft()
        queued.remove(current)
        atom, rule = current
        judge.inlined.clear()
        if judge.unopposed(atom, rule, current.outcome, judge.try_opponents(atom, rule, current.outcome)):
            continue
        dismissed.append(current)
        remaining[atom].remove(current)
        if atom in assumed:
            assumed[atom] = assumption(remaining[atom]).get(atom, 0)
        for watcher in watchers.pop(atom, ()):
            if watcher not in queued and watcher in remaining[watcher.atom]:
                queued.add(watcher)
                agenda.append(watcher)
    return [default for defaults in remaining.values() for default in defaults], dismissed
