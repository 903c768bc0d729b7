"""The well-founded model of one stratum, found one atom at a time.

Two moves alternate until neither adds anything. Rules are applied to each atom whose premises have changed, and then
the greatest unfounded set gets its defaults. A clock counts the moves, so that a proof can follow their order.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, Final

from policy_studio.logic.records import Atom
from policy_studio.logic.values import CLASH, Unknown
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.fixpoint.unfounded import greatest_unfounded_set
from policy_studio.reasoner.semantics.evaluator import Knowledge
from policy_studio.reasoner.semantics.priorities import Default, Judge
from policy_studio.reasoner.semantics.truth import BOTH, FALSE
from policy_studio.reasoner.stratification import Stratum

# At this moment, before anything is derived, the statements that grounding left out get their defaults.
OUTSET: Final = 0


class WellFoundedModel(ABC):
    """What is known of each atom of a stratum, where the masked atoms read as unknown. It grows as atoms are asked."""

    def __init__(self, context: PartialModel, stratum: Stratum, *, has_mask: bool) -> None:
        """Without `has_mask`, `is_masked` is false of every atom, and the inner loop need not ask it."""
        self.context = context
        self.stratum = stratum
        self.table: dict[Atom, Any] = {}
        self.conflicts: set[Atom] = set()
        self.applied: dict[Atom, tuple[int, ...]] = {}  # It has the numbers of the rules that apply, where any do.
        # These two are kept for a recursive stratum only, so that proofs can follow the order of derivation.
        self.history: dict[Atom, list[tuple[int, Any]]] = defaultdict(list)
        self.unfounded_sets: dict[float, dict[Atom, list[Default]]] = {}  # They are filed by moment.
        self._plan = plan = context.plan
        self._inlined = {key for key in stratum.recursive if plan.is_inlined(key, stratum)}
        self.has_defaults = any(map(plan.has_default, stratum.recursive))
        # A judge is given this, and not `inlines` itself, since most strata have no value to inline.
        self.inlining = self.inlines if self._inlined else None
        self._has_mask = has_mask
        self._lower = context.known
        self._clock = OUTSET
        self._judge = Judge(context, self._watched if stratum.recursive else self._lower, self.inlining)
        self._current: Atom | None = None  # This is the atom that is being judged.
        self._watchers: dict[Atom, dict[Atom, None]] = defaultdict(dict)  # They are judged again when the key changes.
        self._agenda: deque[Atom] = deque()
        self._queued: set[Atom] = set()
        self._values_due: dict[Atom, None] = {}
        self._new_atoms: list[Atom] = []  # These were met since the last fixpoint.

    @abstractmethod
    def is_masked(self, atom: Atom) -> bool:
        """Return True if the atom reads as unknown here, whatever is proved of it."""

    # Reading the model

    def final(self, atom: Atom) -> Any:
        """Return what is known of the atom at the fixpoint, judging it first if it is new."""
        if atom not in self.table:
            if self.is_unsupported(atom):
                return self.unsupported_bits(atom)
            if self.stratum.recursive:
                self.extend([atom])
            else:
                self._store(atom, self._judged(atom))
        return self.table[atom]

    def in_conflict(self, atom: Atom) -> bool:
        self.final(atom)
        return atom in self.conflicts

    def inlines(self, atom: Atom) -> bool:
        """Return True if the atom is a value that is computed afresh wherever this stratum reads it."""
        if atom[0] not in self._inlined or self.is_masked(atom):
            return False
        if self._new_atoms:
            self._meet(atom)  # A conflict in it must be noticed too.
        return True

    def before(self, moment: float) -> Knowledge:
        """Return what was known before that moment, as premises for this stratum."""
        if not self.stratum.recursive:
            return self._lower

        def known(atom: Atom) -> Any:
            if atom[0] not in self.stratum.recursive:
                return self._lower(atom)
            self.context.include(atom)
            return self._known_before(atom, moment)

        return known

    def at_fixpoint(self, atom: Atom) -> Any:
        """Return the atom as a premise for this stratum at the fixpoint, with no value left to inline."""
        known = self.before(math.inf)(atom)
        return self.final(atom) if self.inlines(atom) else known

    def is_unsupported(self, atom: Atom) -> bool:
        """Return True if grounding showed that no fact or rule could support the statement."""
        listing = self.context.groundings.get(atom[0])
        return listing is not None and atom[1] not in listing

    def unsupported_default(self, atom: Atom) -> Default | None:
        """Return the default of an unsupported statement, if it has one."""
        catch_all = self._plan.catch_all(atom[0])
        places = self._plan.predicates[atom[0]].argument_kinds
        if catch_all and all(map(self.context.facts.exists, places, atom[1])):
            return Default(atom, catch_all)
        return Default(atom, None) if self._plan.closed_world_covers(atom[0]) else None

    def unsupported_bits(self, atom: Atom) -> int:
        """Return the bits of an unsupported statement."""
        default = self.unsupported_default(atom) if self._plan.has_default(atom[0]) else None
        return default.bit if default else 0

    def blank(self, atom: Atom) -> Any:
        """Return what is known of the atom before anything is."""
        return self._plan.blank(atom[0])

    def _known_before(self, atom: Atom, moment: float) -> Any:
        if self.is_unsupported(atom):
            return self.unsupported_bits(atom) if moment > OUTSET else 0
        return self._grounded_before(atom, moment)

    def _grounded_before(self, atom: Atom, moment: float) -> Any:
        """Return what was known before that moment of an atom that grounding did not leave out."""
        if not self._has_mask or not self.is_masked(atom):
            for when, known in reversed(self.history.get(atom, ())):
                if when < moment:
                    return known
        return self.blank(atom)

    def _watched(self, atom: Atom) -> Any:
        """Return the atom as a premise, and have the current atom judged again if it changes."""
        if atom[0] not in self.stratum.recursive:
            return self._lower(atom)
        if self.is_unsupported(atom):
            return self.unsupported_bits(atom)
        self._meet(atom)
        if self._current is not None:
            self._watchers[atom][self._current] = None
        return self._grounded_before(atom, self._clock + 1)

    # Finding the fixpoint

    def extend(self, atoms: Iterable[Atom]) -> None:
        """Judge these atoms too, and all that they read, until nothing more follows."""
        if not self.stratum.recursive:
            for atom in atoms:
                if atom not in self.table:
                    self._store(atom, self._judged(atom))
            return
        for atom in atoms:
            self._meet(atom)
        while self._agenda or self._values_due or self._close():
            while self._agenda:
                self._revise(self._agenda.popleft())
            if not self._close():
                # Nothing in the stratum waits for these, so they are left until its statements are stable.
                due, self._values_due = self._values_due, {}
                for atom in due:
                    self._revise(atom)
        self._watchers.clear()
        self._new_atoms.clear()

    def _judged(self, atom: Atom) -> Any:
        """Return what the facts and rules now give the atom, and note the rules that apply.

        An atom is judged again whenever something that it read changes, so its last judgment stands.
        """
        if atom[0] not in self._plan.rules and not self._plan.closed_world_covers(atom[0]):
            return self._judge.combine(atom, [])
        judgment = self._judge.judge(atom)
        if judgment.applied or atom in self.applied:
            self.applied[atom] = tuple([instance.rule.number for instance in judgment.applied])
        return judgment.known

    def _meet(self, atom: Atom) -> None:
        """Put the atom on the agenda if it is new."""
        if atom not in self.table:
            self.table[atom] = self.blank(atom)
            self._new_atoms.append(atom)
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
        """Add to what is known of the atom, and queue those that read it if that is news to them."""
        old = self.table[atom]
        if self._plan.predicates[atom[0]].type is None:
            known |= old
            is_news = known != old
        else:
            is_news = atom[0] in self._plan.value_loops and not isinstance(known, Unknown) and known != old
        self._store(atom, known)
        if is_news:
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
        """Give the greatest unfounded set its defaults. Return True if there is more to do."""
        if not self.has_defaults:
            return False
        statements = [atom for atom in self._new_atoms if self._plan.predicates[atom[0]].type is None]
        self._judge.inlined.clear()
        candidates = []
        for atom in statements:
            bits = self.table[atom]
            # A default can stand beside its opposite only where some conflict feeds both.
            if not bits or self.conflicts or (bits == FALSE and self._plan.closed_world_covers(atom[0])):
                candidates += [default for default in self._judge.defaults(atom) if not bits & default.bit]
        unfounded, _ = greatest_unfounded_set(self.context, self._watched, self.inlining, candidates, self.is_masked)
        if self._agenda:  # The search met statements that were never judged, so its findings may be incomplete.
            return True
        if unfounded:
            self._clock += 1
            closed = self.unfounded_sets[self._clock] = {}
            for default in unfounded:
                closed.setdefault(default.atom, []).append(default)
                self._learn(default.atom, default.bit)
        return bool(unfounded)
