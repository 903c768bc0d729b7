"""One well-founded model of one stratum, with a given set of conflicts set aside."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom
from policy_studio.logic.values import CLASH, Unknown
from policy_studio.reasoner.context import Context, Need
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.unfounded import sift
from policy_studio.reasoner.proof.trace import Verdict
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.priorities import Default, Judge
from policy_studio.reasoner.semantics.truth import BOTH, FALSE
from policy_studio.reasoner.stratification import Stratum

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
        held: Callable[[Atom], bool] | None,
    ) -> None:
        self.context = context
        self.stratum = stratum
        self.previous = previous
        self.is_even: bool = previous is not None and not previous.is_even
        self.is_restart = previous is None and held is not None
        self._held = cache(held) if held else None
        self._cleared: dict[Atom, bool] = {}
        self._contested: dict[Atom, bool] = {}
        self._awaited: dict[Need, bool] = {}
        self.table: dict[Atom, Any] = {}
        self.conflicts: set[Atom] = set()
        # Kept in loops only, so that proofs can follow the order of derivation.
        self.history: dict[Atom, list[tuple[int, Any]]] = defaultdict(list)
        self.closings: dict[float, dict[Atom, list[Default]]] = {}
        self.applied: dict[Atom, tuple[int, ...]] = {}  # the numbers of the rules that apply, where any do
        self._plan = plan = context.plan
        self._inlined = {key for key in stratum.loop if plan.is_inlined(key, stratum)}
        self.has_defaults = any(map(plan.has_default, stratum.loop))
        # What a judge is to be given: most strata have no value to compute on the spot.
        self.inlining = self.inlines if self._inlined else None
        self._lower = lower
        self._clock = OUTSET
        self._judge = Judge(context, self._watched if stratum.loop else lower, self.inlining)
        self._current: Atom | None = None
        self._watchers: dict[Atom, dict[Atom, None]] = defaultdict(dict)
        self._agenda: deque[Atom] = deque()
        self._values_due: dict[Atom, None] = {}
        self._queued: set[Atom] = set()
        self._open: list[Atom] = []

    def final(self, atom: Atom) -> Any:
        if atom not in self.table:
            if self.is_unlisted(atom):
                return self.unlisted(atom)
            if self.stratum.loop:
                self.extend([atom])
            else:
                self._store(atom, self._judged(atom))
        return self.table[atom]

    def in_conflict(self, atom: Atom) -> bool:
        self.final(atom)
        return atom in self.conflicts

    def set_aside(self, atom: Atom) -> bool:
        return self.suspects(atom) or self.holds_back(atom)

    def suspects(self, atom: Atom) -> bool:
        """Return True if the previous reading found it in conflict, and no earlier one has cleared it."""
        previous = self.previous
        if previous is None or not previous.in_conflict(atom):
            return False
        return not self.is_even or previous.previous is None or not previous.previous.has_cleared(atom)

    def clears(self, atom: Atom) -> bool:
        """Return True if the suspect's conflict only spread from another: it is proved, and unchallenged."""
        if self._plan.book.format == "1" or self.in_conflict(atom) or self.final(atom) == self.blank(atom):
            return False
        if atom not in self._cleared:
            self._cleared[atom] = not contests.challengers(self.context, self._verdict_at_rest(atom))
        return self._cleared[atom]

    def has_cleared(self, atom: Atom) -> bool:
        """Return True if this even-numbered reading, or an earlier one, clears the atom."""
        return not self.suspects(atom) or self.clears(atom)

    def holds_back(self, atom: Atom) -> bool:
        """Return True if an earlier round found it contested."""
        return self._held is not None and self._held(atom)

    def finds_contested(self, atom: Atom) -> bool:
        """Return True if a rule that would contradict what is proved of the atom awaits a missing fact."""
        if not self.context.can_be_contested(atom[0]) or self.in_conflict(atom):
            return False
        if atom not in self._contested:
            verdict = self._verdict_at_rest(atom)
            self._contested[atom] = bool(contests.awaiting_rules(self.context, self._premise, verdict, self.awaits))
        return self._contested[atom]

    def is_contested(self, atom: Atom) -> bool:
        """For the reading that counts. In a loop, that holds back every atom that is contested."""
        return self.holds_back(atom) if self.stratum.loop else self.finds_contested(atom)

    def awaits(self, need: Need) -> bool:
        """Return True if a missing fact could meet the need."""
        if need[0] is None or need[0][0] not in self.stratum.predicates:
            return self.context.awaits(need)
        if need not in self._awaited:
            self._trace_needs(need)
        return self._awaited[need]

    def _trace_needs(self, start: Need) -> None:
        """Work out `awaits` for this need, and for those of the loop that it leads to."""
        needed_by: dict[Need, list[Need]] = {start: []}
        pending, sources = [start], []
        while pending:
            atom, wanted = need = pending.pop()
            if atom is None or atom[0] not in self.stratum.predicates or need in self._awaited:
                sources += [need] if self.awaits(need) else []
            elif self.context.facts.is_missing(atom) or self.is_contested(atom):
                sources.append(need)
            elif not contests.is_decided(self.context, atom, self.final(atom)):
                for further in contests.needs_for(self.context, self._premise, atom, wanted):
                    pending += [] if further in needed_by else [further]
                    needed_by.setdefault(further, []).append(need)
        awaited = reachable(sources, needed_by)
        self._awaited |= {need: need in awaited for need in needed_by}

    def _verdict_at_rest(self, atom: Atom) -> Verdict:
        return Judge(self.context, self._premise).judge(atom)._replace(known=self.final(atom))

    def _premise(self, atom: Atom) -> Any:
        """Like `at_rest`, but a new atom is judged in this reading alone."""
        if atom[0] not in self.stratum.loop:
            return self._lower(atom)
        known = self.final(atom)
        passes_no_bounds = isinstance(known, Unknown) and atom[0] in self._plan.value_loops
        return self.blank(atom) if passes_no_bounds or self.set_aside(atom) else known

    def inlines(self, atom: Atom) -> bool:
        if atom[0] not in self._inlined or self.set_aside(atom):
            return False
        if self._open:
            self._note(atom)  # so that a conflict in it is noticed
        return True

    def before(self, moment: float) -> Knowledge:
        """What was known, as premises for this stratum, before that moment."""
        if not self.stratum.loop:
            return self._lower

        def known(atom: Atom) -> Any:
            if atom[0] not in self.stratum.loop:
                return self._lower(atom)
            self.context.take_up(atom)
            return self._known(atom, moment)

        return known

    def at_rest(self, atom: Atom) -> Any:
        """The atom as a premise for this stratum once all is done, with no value left to compute on the spot."""
        known = self.before(math.inf)(atom)
        return self.final(atom) if self.inlines(atom) else known

    def is_unlisted(self, atom: Atom) -> bool:
        listing = self.context.listings.get(atom[0])
        return listing is not None and atom[1] not in listing

    def unlisted_default(self, atom: Atom) -> Default | None:
        blanket = self._plan.blanket(atom[0])
        places = self._plan.predicates[atom[0]].argument_kinds
        if blanket and all(map(self.context.facts.exists, places, atom[1])):
            return Default(atom, blanket)
        return Default(atom, None) if self._plan.closed_world_covers(atom[0]) else None

    def unlisted(self, atom: Atom) -> int:
        default = self._plan.has_default(atom[0]) and self.unlisted_default(atom)
        return default.bit if default else 0

    def blank(self, atom: Atom) -> Any:
        return self._plan.blank(atom[0])

    def _known(self, atom: Atom, moment: float) -> Any:
        if self.is_unlisted(atom):
            return self.unlisted(atom) if moment > OUTSET else 0
        return self._listed(atom, moment)

    def _listed(self, atom: Atom, moment: float) -> Any:
        if (self.previous is None and self._held is None) or not self.set_aside(atom):
            for stamp, known in reversed(self.history.get(atom, ())):
                if stamp < moment:
                    return known
        return self.blank(atom)

    def _watched(self, atom: Atom) -> Any:
        if atom[0] not in self.stratum.loop:
            return self._lower(atom)
        if self.is_unlisted(atom):
            return self.unlisted(atom)
        self._note(atom)
        if self._current is not None:
            self._watchers[atom][self._current] = None
        return self._listed(atom, self._clock + 1)

    # Working

    def extend(self, atoms: Iterable[Atom]) -> None:
        if not self.stratum.loop:
            for atom in atoms:
                if atom not in self.table:
                    self._store(atom, self._judged(atom))
            return
        for atom in atoms:
            self._note(atom)
        while self._agenda or self._values_due or self._close():
            while self._agenda:
                self._revise(self._agenda.popleft())
            if not self._close():
                # Nothing in the loop waits for these, so they are left until it is at rest.
                due, self._values_due = self._values_due, {}
                for atom in due:
                    self._revise(atom)
        self._watchers.clear()
        self._open.clear()

    def _judged(self, atom: Atom) -> Any:
        """An atom is judged again whenever something that it read changes, so its last verdict stands."""
        if atom[0] not in self._plan.rules and not self._plan.closed_world_covers(atom[0]):
            return self._judge.sum_up(atom, [])
        verdict = self._judge.judge(atom)
        if verdict.applied or atom in self.applied:
            self.applied[atom] = tuple([instance.rule.number for instance in verdict.applied])
        return verdict.known

    def _note(self, atom: Atom) -> None:
        if atom not in self.table:
            self.table[atom] = self.blank(atom)
            self._open.append(atom)
            self._queue(atom)

    def _queue(self, atom: Atom) -> None:
        if atom[0] in self._inlined:
            self._values_due[atom] = None
        elif atom not in self._queued:
            self._queued.add(atom)
            self._agenda.append(atom)

    def _revise(self, atom: Atom) -> None:
        self._queued.discard(atom)
        self._current = atom
        self._judge.inlined.clear()
        known = self._judged(atom)
        self._current = None
        self._clock += 1
        self._learn(atom, known)

    def _learn(self, atom: Atom, known: Any) -> None:
        old = self.table[atom]
        if self._plan.predicates[atom[0]].type is None:
            known |= old
            news = known != old
        else:
            news = atom[0] in self._plan.value_loops and not isinstance(known, Unknown) and known != old
        self._store(atom, known)
        if news:
            history = self.history[atom]
            if history and history[-1][0] == self._clock:
                history.pop()
            history.append((self._clock, known))
            for watcher in self._watchers.pop(atom, ()):
                self._queue(watcher)

    def _store(self, atom: Atom, known: Any) -> None:
        self.table[atom] = known
        if known is CLASH or (self._plan.predicates[atom[0]].type is None and known & BOTH == BOTH):
            self.conflicts.add(atom)

    def _close(self) -> bool:
        """Close the statements that only one another could support. True if there is more to do."""
        if not self.has_defaults:
            return False
        statements = [atom for atom in self._open if self._plan.predicates[atom[0]].type is None]
        self._judge.inlined.clear()
        candidates = []
        for atom in statements:
            bits = self.table[atom]
            # A default can stand beside its opposite only where some conflict feeds both.
            if not bits or self.conflicts or (bits == FALSE and self._plan.closed_world_covers(atom[0])):
                candidates += [default for default in self._judge.defaults(atom) if not bits & default.bit]
        standing, _ = sift(self.context, self._watched, self.inlining, candidates, self.set_aside)
        if self._agenda:  # it met statements that were never judged, so its findings may be incomplete
            return True
        if standing:
            self._clock += 1
            closed = self.closings[self._clock] = {}
            for default in standing:
                closed.setdefault(default.atom, []).append(default)
                self._learn(default.atom, default.bit)
        return bool(standing)
