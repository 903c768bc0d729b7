"""One well-founded model of one stratum, with a given set of conflicts set aside."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Cell
from policy_studio.logic.values import CLASH, Unknown
from policy_studio.reasoner import contests
from policy_studio.reasoner.context import Context, Need
from policy_studio.reasoner.evaluator import Knowledge
from policy_studio.reasoner.judge import Default, Judge
from policy_studio.reasoner.plan import Stratum
from policy_studio.reasoner.trials import Verdict
from policy_studio.reasoner.truth import BOTH, FALSE
from policy_studio.reasoner.unfounded import sift

# The moment at which the statements that no rule could support are closed, before anything is derived.
OUTSET = 0


class Reading:
    """What the previous reading found in conflict counts as Unknown in this one, and so does what is `held`."""

    def __init__(
        self,
        context: Context,
        stratum: Stratum,
        lower: Knowledge,
        previous: Reading | None,
        held: Callable[[Cell], bool] | None,
    ) -> None:
        self.context = context
        self.stratum = stratum
        self.previous = previous
        self.is_even: bool = previous is not None and not previous.is_even
        self.is_restart = previous is None and held is not None
        self._held = cache(held) if held else None
        self._cleared: dict[Cell, bool] = {}
        self._contested: dict[Cell, bool] = {}
        self._awaited: dict[Need, bool] = {}
        self.table: dict[Cell, Any] = {}
        self.conflicts: set[Cell] = set()
        # Kept in loops only, so that proofs can follow the order of derivation.
        self.history: dict[Cell, list[tuple[int, Any]]] = defaultdict(list)
        self.closings: dict[float, dict[Cell, list[Default]]] = {}
        self.applied: dict[Cell, tuple[int, ...]] = {}  # the numbers of the rules that apply, where any do
        self._plan = plan = context.plan
        self._inlined = {key for key in stratum.loop if plan.is_inlined(key, stratum)}
        self.has_defaults = any(map(plan.has_default, stratum.loop))
        # What a judge is to be given: most strata have no value to compute on the spot.
        self.inlining = self.inlines if self._inlined else None
        self._lower = lower
        self._clock = OUTSET
        self._judge = Judge(context, self._watched if stratum.loop else lower, self.inlining)
        self._current: Cell | None = None
        self._watchers: dict[Cell, dict[Cell, None]] = defaultdict(dict)
        self._agenda: deque[Cell] = deque()
        self._values_due: dict[Cell, None] = {}
        self._queued: set[Cell] = set()
        self._open: list[Cell] = []

    def final(self, cell: Cell) -> Any:
        if cell not in self.table:
            if self.is_unlisted(cell):
                return self.unlisted(cell)
            if self.stratum.loop:
                self.extend([cell])
            else:
                self._store(cell, self._judged(cell))
        return self.table[cell]

    def in_conflict(self, cell: Cell) -> bool:
        self.final(cell)
        return cell in self.conflicts

    def set_aside(self, cell: Cell) -> bool:
        return self.suspects(cell) or self.holds_back(cell)

    def suspects(self, cell: Cell) -> bool:
        """Return True if the previous reading found it in conflict, and no earlier one has cleared it."""
        previous = self.previous
        if previous is None or not previous.in_conflict(cell):
            return False
        return not self.is_even or previous.previous is None or not previous.previous.has_cleared(cell)

    def clears(self, cell: Cell) -> bool:
        """Return True if the suspect's conflict only spread from another: it is proved, and unchallenged."""
        if self._plan.book.format == "1" or self.in_conflict(cell) or self.final(cell) == self.blank(cell):
            return False
        if cell not in self._cleared:
            self._cleared[cell] = not contests.challengers(self.context, self._verdict_at_rest(cell))
        return self._cleared[cell]

    def has_cleared(self, cell: Cell) -> bool:
        """Return True if this even-numbered reading, or an earlier one, clears the cell."""
        return not self.suspects(cell) or self.clears(cell)

    def holds_back(self, cell: Cell) -> bool:
        """Return True if an earlier round found it contested."""
        return self._held is not None and self._held(cell)

    def finds_contested(self, cell: Cell) -> bool:
        """Return True if a rule that would contradict what is proved of the cell awaits a missing fact."""
        if not self.context.can_be_contested(cell[0]) or self.in_conflict(cell):
            return False
        if cell not in self._contested:
            verdict = self._verdict_at_rest(cell)
            self._contested[cell] = bool(contests.awaiting_rules(self.context, self._premise, verdict, self.awaits))
        return self._contested[cell]

    def is_contested(self, cell: Cell) -> bool:
        """For the reading that counts. In a loop, that holds back every cell that is contested."""
        return self.holds_back(cell) if self.stratum.loop else self.finds_contested(cell)

    def awaits(self, need: Need) -> bool:
        """Return True if a missing fact could meet the need."""
        if need[0] is None or need[0][0] not in self.stratum.wordings:
            return self.context.awaits(need)
        if need not in self._awaited:
            self._trace_needs(need)
        return self._awaited[need]

    def _trace_needs(self, start: Need) -> None:
        """Work out `awaits` for this need, and for those of the loop that it leads to."""
        needed_by: dict[Need, list[Need]] = {start: []}
        pending, sources = [start], []
        while pending:
            cell, wanted = need = pending.pop()
            if cell is None or cell[0] not in self.stratum.wordings or need in self._awaited:
                sources += [need] if self.awaits(need) else []
            elif self.context.facts.is_missing(cell) or self.is_contested(cell):
                sources.append(need)
            elif not contests.is_decided(self.context, cell, self.final(cell)):
                for further in contests.needs_for(self.context, self._premise, cell, wanted):
                    pending += [] if further in needed_by else [further]
                    needed_by.setdefault(further, []).append(need)
        awaited = reachable(sources, needed_by)
        self._awaited |= {need: need in awaited for need in needed_by}

    def _verdict_at_rest(self, cell: Cell) -> Verdict:
        return Judge(self.context, self._premise).judge(cell)._replace(known=self.final(cell))

    def _premise(self, cell: Cell) -> Any:
        """Like `at_rest`, but a new cell is judged in this reading alone."""
        if cell[0] not in self.stratum.loop:
            return self._lower(cell)
        known = self.final(cell)
        passes_no_bounds = isinstance(known, Unknown) and cell[0] in self._plan.value_loops
        return self.blank(cell) if passes_no_bounds or self.set_aside(cell) else known

    def inlines(self, cell: Cell) -> bool:
        if cell[0] not in self._inlined or self.set_aside(cell):
            return False
        if self._open:
            self._note(cell)  # so that a conflict in it is noticed
        return True

    def before(self, moment: float) -> Knowledge:
        """What was known, as premises for this stratum, before that moment."""
        if not self.stratum.loop:
            return self._lower

        def known(cell: Cell) -> Any:
            if cell[0] not in self.stratum.loop:
                return self._lower(cell)
            self.context.take_up(cell)
            return self._known(cell, moment)

        return known

    def at_rest(self, cell: Cell) -> Any:
        """The cell as a premise for this stratum once all is done, with no value left to compute on the spot."""
        known = self.before(math.inf)(cell)
        return self.final(cell) if self.inlines(cell) else known

    def is_unlisted(self, cell: Cell) -> bool:
        listing = self.context.listings.get(cell[0])
        return listing is not None and cell[1] not in listing

    def unlisted_default(self, cell: Cell) -> Default | None:
        blanket = self._plan.blanket(cell[0])
        places = self._plan.wordings[cell[0]].places
        if blanket and all(map(self.context.facts.exists, places, cell[1])):
            return Default(cell, blanket)
        return Default(cell, None) if self._plan.closed_world_covers(cell[0]) else None

    def unlisted(self, cell: Cell) -> int:
        default = self._plan.has_default(cell[0]) and self.unlisted_default(cell)
        return default.bit if default else 0

    def blank(self, cell: Cell) -> Any:
        return self._plan.blank(cell[0])

    def _known(self, cell: Cell, moment: float) -> Any:
        if self.is_unlisted(cell):
            return self.unlisted(cell) if moment > OUTSET else 0
        return self._listed(cell, moment)

    def _listed(self, cell: Cell, moment: float) -> Any:
        if (self.previous is None and self._held is None) or not self.set_aside(cell):
            for stamp, known in reversed(self.history.get(cell, ())):
                if stamp < moment:
                    return known
        return self.blank(cell)

    def _watched(self, cell: Cell) -> Any:
        if cell[0] not in self.stratum.loop:
            return self._lower(cell)
        if self.is_unlisted(cell):
            return self.unlisted(cell)
        self._note(cell)
        if self._current is not None:
            self._watchers[cell][self._current] = None
        return self._listed(cell, self._clock + 1)

    # Working

    def extend(self, cells: Iterable[Cell]) -> None:
        if not self.stratum.loop:
            for cell in cells:
                if cell not in self.table:
                    self._store(cell, self._judged(cell))
            return
        for cell in cells:
            self._note(cell)
        while self._agenda or self._values_due or self._close():
            while self._agenda:
                self._revise(self._agenda.popleft())
            if not self._close():
                # Nothing in the loop waits for these, so they are left until it is at rest.
                due, self._values_due = self._values_due, {}
                for cell in due:
                    self._revise(cell)
        self._watchers.clear()
        self._open.clear()

    def _judged(self, cell: Cell) -> Any:
        """A cell is judged again whenever something that it read changes, so its last verdict stands."""
        if cell[0] not in self._plan.rules and not self._plan.closed_world_covers(cell[0]):
            return self._judge.sum_up(cell, [])
        verdict = self._judge.judge(cell)
        if verdict.applied or cell in self.applied:
            self.applied[cell] = tuple([instance.rule.number for instance in verdict.applied])
        return verdict.known

    def _note(self, cell: Cell) -> None:
        if cell not in self.table:
            self.table[cell] = self.blank(cell)
            self._open.append(cell)
            self._queue(cell)

    def _queue(self, cell: Cell) -> None:
        if cell[0] in self._inlined:
            self._values_due[cell] = None
        elif cell not in self._queued:
            self._queued.add(cell)
            self._agenda.append(cell)

    def _revise(self, cell: Cell) -> None:
        self._queued.discard(cell)
        self._current = cell
        self._judge.inlined.clear()
        known = self._judged(cell)
        self._current = None
        self._clock += 1
        self._learn(cell, known)

    def _learn(self, cell: Cell, known: Any) -> None:
        old = self.table[cell]
        if self._plan.wordings[cell[0]].type is None:
            known |= old
            news = known != old
        else:
            news = cell[0] in self._plan.value_loops and not isinstance(known, Unknown) and known != old
        self._store(cell, known)
        if news:
            history = self.history[cell]
            if history and history[-1][0] == self._clock:
                history.pop()
            history.append((self._clock, known))
            for watcher in self._watchers.pop(cell, ()):
                self._queue(watcher)

    def _store(self, cell: Cell, known: Any) -> None:
        self.table[cell] = known
        if known is CLASH or (self._plan.wordings[cell[0]].type is None and known & BOTH == BOTH):
            self.conflicts.add(cell)

    def _close(self) -> bool:
        """Close the statements that only one another could support. True if there is more to do."""
        if not self.has_defaults:
            return False
        statements = [cell for cell in self._open if self._plan.wordings[cell[0]].type is None]
        self._judge.inlined.clear()
        candidates = []
        for cell in statements:
            bits = self.table[cell]
            # A default can stand beside its opposite only where some conflict feeds both.
            if not bits or self.conflicts or (bits == FALSE and self._plan.closed_world_covers(cell[0])):
                candidates += [default for default in self._judge.defaults(cell) if not bits & default.bit]
        standing, _ = sift(self.context, self._watched, self.inlining, candidates, self.set_aside)
        if self._agenda:  # it met statements that were never judged, so its findings may be incomplete
            return True
        if standing:
            self._clock += 1
            closed = self.closings[self._clock] = {}
            for default in standing:
                closed.setdefault(default.cell, []).append(default)
                self._learn(default.cell, default.bit)
        return bool(standing)
