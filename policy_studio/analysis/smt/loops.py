"""Encode the well-founded model of a cycle of predicates, as constraints whose size is linear in its atoms.

Each atom has unknowns for what is proved of it, and a rank. Three things make those the model, as in a certificate:

1. What is proved follows from atoms of lower rank, or is a default that stands once those of its own rank are assumed.
2. No rule adds anything.
3. The defaults that are left open fall in some order, each opposed even though it and those after it are assumed.

The last two are waived once the first leads to a conflict, and the encoding is marked as inexact there.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import z3

from policy_studio.analysis.smt.encoding import SmtEncoding, atom_key
from policy_studio.analysis.smt.evaluator import SymbolicEvaluator
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, at_most, implies, less, negated
from policy_studio.analysis.smt.inputs import free_figure, free_truth
from policy_studio.analysis.smt.judging import RuleEvaluation, SymbolicVerdict
from policy_studio.analysis.smt.values import Amount, Truth, agree, blank, chosen
from policy_studio.analysis.smt.world import Arguments


@dataclass(slots=True)
class _Atom:
    """The unknowns of one atom of the cycle. The last two fields have one entry for each side, True and False."""

    key: str
    arguments: Arguments
    proved: Any  # This is a Truth, or an Amount that is exact, none or blank.
    rank: Any
    open: Truth  # The atom has a default on this side that is not proved.
    falls: Truth  # This is the position in the order at which the last of those defaults falls.


class Loop:
    """The constraints for one cycle. They are added for each atom as it is first read."""

    def __init__(self, encoding: SmtEncoding, predicates: frozenset[str]) -> None:
        self._encoding = encoding
        self._plan = encoding.plan
        self._predicates = predicates
        self._atoms: dict[tuple[object, ...], _Atom] = {}
        self._due: list[_Atom] = []
        self._verdicts: dict[tuple[object, ...], SymbolicVerdict] = {}
        self._conflicts: list[Formula] = []
        self._final = self._view(lambda atom: True, verdicts=self._verdicts)

    def verdict(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        """Return the atom's verdict, once it and all the atoms of the cycle that it reads are constrained."""
        self._premise(key, arguments, self._final, lambda atom: True, self._verdicts)
        complete = []
        while self._due:
            complete.append(self._constrain(self._due.pop()))
        conflict, self._conflicts = any_of(*self._conflicts), []
        self._encoding.world.current.require(any_of(conflict, all_of(*complete)))
        self._encoding.world.current.mark_inexact(conflict)
        return self._verdicts[atom_key(key, arguments)]

    def _atom(self, key: str, arguments: Arguments) -> _Atom:
        """Return the atom's unknowns. If they are new, queue the atom to be constrained."""
        if (found := self._atoms.get(atom_key(key, arguments))) is None:
            name, predicate = f"{self._encoding.serial}: {key} {len(self._atoms)}", self._plan.predicates[key]
            yes, no = free_truth(f"proved {name}"), free_truth(f"denied {name}")
            proved: Any = Truth(yes, all_of(no, negated(yes)))
            if predicate.type:
                none = predicate.optional and proved.fails
                proved = free_figure(name, replace(predicate.type, whole=False))._replace(
                    exact=yes, none=none, maybe_none=predicate.optional
                )
            sides = Truth(free_truth(f"may hold {name}"), free_truth(f"may fail {name}"))
            found = _Atom(key, arguments, proved, z3.FreshReal(), sides, Truth(z3.FreshReal(), z3.FreshReal()))
            self._atoms[atom_key(key, arguments)] = found
            self._due.append(found)
        return found

    def _is_inlined(self, key: str) -> bool:
        return self._plan.is_inlined(key, self._plan.strata[key])

    def _view(
        self,
        seen: Callable[[_Atom], Formula],
        assumed: Callable[[_Atom], Truth] | None = None,
        verdicts: dict[tuple[object, ...], SymbolicVerdict] | None = None,
    ) -> SymbolicEvaluator:
        """Return an evaluator that knows what is proved of the atoms that are `seen`, and of no others."""
        inlined = {} if verdicts is None else verdicts

        def assumption(key: str, arguments: Arguments) -> Truth:
            return assumed(self._atom(key, arguments)) if assumed and key in self._predicates else Truth(False, False)

        def premise(key: str, arguments: Arguments) -> Any:
            return self._premise(key, arguments, evaluator, seen, inlined)

        evaluator = SymbolicEvaluator(self._encoding, premise, assumption if assumed else None)
        return evaluator

    def _premise(
        self,
        key: str,
        arguments: Arguments,
        view: SymbolicEvaluator,
        seen: Callable[[_Atom], Formula],
        inlined: dict[tuple[object, ...], SymbolicVerdict],
    ) -> Any:
        if key not in self._predicates:
            return self._encoding.premise(key, arguments)
        if self._is_inlined(key):
            if (found := atom_key(key, arguments)) not in inlined:
                inlined[found] = self._encoding.evaluate_rules(view, key, arguments).verdict()
                self._conflicts.append(all_of(self._exists(key, arguments), inlined[found].conflict))
            return inlined[found].premise
        atom = self._atom(key, arguments)
        if isinstance(atom.proved, Amount):
            return chosen(seen(atom), atom.proved, blank(atom.proved.maybe_none))
        return _only(atom.proved, seen(atom))

    def _exists(self, key: str, arguments: Arguments) -> Formula:
        return self._encoding.world.exists(self._plan.predicates[key].argument_kinds, arguments)

    def _constrain(self, atom: _Atom) -> Formula:
        """Require that what is proved of the atom is founded.

        Return the formula that says that nothing more follows.
        """

        def evaluated(view: SymbolicEvaluator) -> RuleEvaluation:
            return self._encoding.evaluate_rules(view, atom.key, atom.arguments)

        def earlier(other: _Atom) -> Formula:
            return other is not atom and less(other.rank, atom.rank)

        final, before = evaluated(self._final), evaluated(self._view(earlier))
        verdict = self._verdicts[atom_key(atom.key, atom.arguments)] = final.verdict()
        self._encoding.adopt(atom.key, atom.arguments, verdict)
        founded, judged, proved = before.verdict().premise, verdict.premise, atom.proved
        if isinstance(proved, Amount):
            sound = [implies(proved.decided, agree(proved, founded))]
            complete = [implies(judged.decided, proved.decided)]
        else:
            sound, complete = [], [implies(judged.holds, proved.holds), implies(judged.fails, proved.fails)]
            for index, side in enumerate((True, False)):
                stands, still_open = False, False
                if defaults := before.defaults(side):
                    view = self._view(earlier, lambda other: _only(other.proved, at_most(other.rank, atom.rank)))
                    stands = evaluated(view).admits(defaults, side)
                    defaults = final.defaults(side)
                    still_open = all_of(proved.undecided, any_of(*(holds for holds, _ in defaults)))
                    view = self._view(lambda other: True, _open_until(atom.falls[index]))
                    complete.append(implies(still_open, negated(evaluated(view).admits(defaults, side))))
                sound += [implies(proved[index], any_of(founded[index], stands)), atom.open[index] == still_open]
        exists = self._exists(atom.key, atom.arguments)
        self._encoding.world.current.require(implies(exists, all_of(*sound)))
        self._conflicts.append(all_of(exists, verdict.conflict))
        return implies(exists, all_of(*complete))


def _only(truth: Truth, condition: Formula) -> Truth:
    """Return the truth where the condition holds, and undecided elsewhere."""
    return Truth(all_of(condition, truth.holds), all_of(condition, truth.fails))


def _open_until(moment: Any) -> Callable[[_Atom], Truth]:
    """Return the assumption of every open default that has not fallen before this moment."""

    def assumed(atom: _Atom) -> Truth:
        sides = zip(atom.open, atom.falls, strict=True)
        return Truth(*(all_of(is_open, at_most(moment, falls)) for is_open, falls in sides))

    return assumed
