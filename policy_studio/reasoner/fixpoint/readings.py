"""One reading of a stratum: its well-founded model, with known conflicts and contested atoms masked.

`rounds.py` reads a recursive stratum again and again. Each reading masks the *suspects*, which the reading before it
found in conflict, and the atoms that an earlier round found contested.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.contests import Need
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.fixpoint.well_founded import WellFoundedModel
from policy_studio.reasoner.semantics.priorities import Judge
from policy_studio.reasoner.semantics.trace import Judgment
from policy_studio.reasoner.stratification import Stratum


class Reading(WellFoundedModel):
    """A well-founded model that knows its place among the readings, and finds which of its atoms are contested."""

    def __init__(
        self,
        context: PartialModel,
        stratum: Stratum,
        previous: Reading | None,
        contested_earlier: Callable[[Atom], bool] | None,
    ) -> None:
        """`previous` is None for a round's first reading, and `contested_earlier` is None in the first round."""
        super().__init__(context, stratum, has_mask=previous is not None or contested_earlier is not None)
        self.previous = previous
        self.is_even: bool = previous is not None and not previous.is_even
        self.is_restart = previous is None and contested_earlier is not None
        self._contested_earlier = cache(contested_earlier) if contested_earlier else None
        self._cleared: dict[Atom, bool] = {}
        self._contested: dict[Atom, bool] = {}
        self._awaited: dict[Need, bool] = {}

    def is_masked(self, atom: Atom) -> bool:
        return self.suspects(atom) or self.was_contested(atom)

    # Conflicts

    def suspects(self, atom: Atom) -> bool:
        """Return True if the previous reading found the atom in conflict, and no earlier one has cleared it."""
        previous = self.previous
        if previous is None or not previous.in_conflict(atom):
            return False
        return not self.is_even or previous.previous is None or not previous.previous.has_cleared(atom)

    def clears(self, atom: Atom) -> bool:
        """Return True if the suspect's conflict only spread from another: here it is proved, and unchallenged."""
        if self._plan.book.format == "1" or self.in_conflict(atom) or self.final(atom) == self.blank(atom):
            return False
        if atom not in self._cleared:
            self._cleared[atom] = not contests.challengers(self.context, self._final_judgment(atom))
        return self._cleared[atom]

    def has_cleared(self, atom: Atom) -> bool:
        """Return True if this even-numbered reading, or an earlier one, clears the atom."""
        return not self.suspects(atom) or self.clears(atom)

    # Contests

    def was_contested(self, atom: Atom) -> bool:
        """Return True if an earlier round found the atom contested."""
        return self._contested_earlier is not None and self._contested_earlier(atom)

    def finds_contested(self, atom: Atom) -> bool:
        """Return True if a rule that would contradict what is proved of the atom awaits a missing fact."""
        if not self.context.can_be_contested(atom[0]) or self.in_conflict(atom):
            return False
        if atom not in self._contested:
            judgment = self._final_judgment(atom)
            self._contested[atom] = bool(contests.awaiting_rules(self.context, self._premise, judgment, self.awaits))
        return self._contested[atom]

    def is_contested(self, atom: Atom) -> bool:
        """Return True if the atom is contested in the end. Ask this only of the last reading.

        In a recursive stratum the last round finds nothing new, so the earlier rounds tell all.
        """
        return self.was_contested(atom) if self.stratum.recursive else self.finds_contested(atom)

    def awaits(self, need: Need) -> bool:
        """Return True if a missing fact could meet the need."""
        atom, _ = need
        if atom is None or atom[0] not in self.stratum.predicates:
            return self.context.awaits(need)
        if need not in self._awaited:
            self._follow_needs(need)
        return self._awaited[need]

    def _follow_needs(self, start: Need) -> None:
        """Work out `awaits` for this need, and for those of the stratum that it leads to."""
        needed_by: dict[Need, list[Need]] = {start: []}
        waiting: list[Need] = []
        pending = [start]
        while pending:
            need = pending.pop()
            atom, wanted = need
            if atom is None or atom[0] not in self.stratum.predicates or need in self._awaited:
                if self.awaits(need):
                    waiting.append(need)
            elif self.context.facts.is_missing(atom) or self.is_contested(atom):
                waiting.append(need)
            elif not contests.is_decided(self.context, atom, self.final(atom)):
                for deeper in contests.needs_for(self.context, self._premise, atom, wanted):
                    if deeper not in needed_by:
                        needed_by[deeper] = []
                        pending.append(deeper)
                    needed_by[deeper].append(need)
        awaited = reachable(waiting, needed_by)
        self._awaited |= {need: need in awaited for need in needed_by}

    def _final_judgment(self, atom: Atom) -> Judgment:
        """Return how the atom's rules come out once the fixpoint is reached."""
        return Judge(self.context, self._premise).judge(atom)._replace(known=self.final(atom))

    def _premise(self, atom: Atom) -> Any:
        """Return the atom as a premise, like `at_fixpoint`, but judge a new atom in this reading alone."""
        if atom[0] not in self.stratum.recursive:
            return self._lower(atom)
        known = self.final(atom)
        passes_no_bounds = isinstance(known, Unknown) and atom[0] in self._plan.value_loops
        return self.blank(atom) if passes_no_bounds or self.is_masked(atom) else known
