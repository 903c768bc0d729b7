"""The well-founded model of a loop, as constraints whose size is linear in its atoms.

Each atom has unknowns for what is proved of it, and a rank. Three things make those the model, as in a certificate:

1. What is proved follows from atoms of lower rank, or is a default that stands once those of its own rank are assumed.
2. No rule adds anything.
3. The defaults that are left open fall in some order, each opposed even though it and those after it are assumed.

The last two are waived once the first leads to a conflict, and that is noted as a doubt.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import z3

from policy_studio.analysis.smt.encoding import Encoding, atom_key
from policy_studio.analysis.smt.evaluator import Evaluator
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of, at_most, implies, less, negated
from policy_studio.analysis.smt.inputs import free_figure, free_truth
from policy_studio.analysis.smt.judging import Hearing, Verdict
from policy_studio.analysis.smt.values import Amount, Truth, agree, blank, chosen
from policy_studio.analysis.smt.world import Arguments


@dataclass(slots=True)
class _Atom:
    key: str
    arguments: Arguments
    proved: Any  # a Truth, or an Amount that is exact, none or blank
    rank: Any
    open: Truth  # it has a default on this side that is not proved
    falls: Truth  # when the last of those does


class Loop:
    def __init__(self, encoding: Encoding, predicates: frozenset[str]) -> None:
        self._encoding = encoding
        self._plan = encoding.plan
        self._predicates = predicates
        self._atoms: dict[tuple[object, ...], _Atom] = {}
        self._due: list[_Atom] = []
        self._verdicts: dict[tuple[object, ...], Verdict] = {}
        self._conflicts: list[Formula] = []
        self._final = self._view(lambda atom: True, verdicts=self._verdicts)

    def verdict(self, key: str, arguments: Arguments) -> Verdict:
        self._premise(key, arguments, self._final, lambda atom: True, self._verdicts)
        complete = []
        while self._due:
            complete.append(self._constrain(self._due.pop()))
        conflict, self._conflicts = any_of(*self._conflicts), []
        self._encoding.world.here.require(any_of(conflict, all_of(*complete)))
        self._encoding.world.here.doubt(conflict)
        return self._verdicts[atom_key(key, arguments)]

    def _atom(self, key: str, arguments: Arguments) -> _Atom:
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
        verdicts: dict[tuple[object, ...], Verdict] | None = None,
    ) -> Evaluator:
        """An evaluator that knows what is proved of the atoms that are `seen`."""
        inlined = {} if verdicts is None else verdicts

        def assumption(key: str, arguments: Arguments) -> Truth:
            return assumed(self._atom(key, arguments)) if assumed and key in self._predicates else Truth(False, False)

        def premise(key: str, arguments: Arguments) -> Any:
            return self._premise(key, arguments, evaluator, seen, inlined)

        evaluator = Evaluator(self._encoding, premise, assumption if assumed else None)
        return evaluator

    def _premise(
        self,
        key: str,
        arguments: Arguments,
        view: Evaluator,
        seen: Callable[[_Atom], Formula],
        inlined: dict[tuple[object, ...], Verdict],
    ) -> Any:
        if key not in self._predicates:
            return self._encoding.premise(key, arguments)
        if self._is_inlined(key):
            if (found := atom_key(key, arguments)) not in inlined:
                inlined[found] = self._encoding.hearing(view, key, arguments).verdict()
                self._conflicts.append(all_of(self._exists(key, arguments), inlined[found].conflict))
            return inlined[found].premise
        atom = self._atom(key, arguments)
        if isinstance(atom.proved, Amount):
            return chosen(seen(atom), atom.proved, blank(atom.proved.maybe_none))
        return _only(atom.proved, seen(atom))

    def _exists(self, key: str, arguments: Arguments) -> Formula:
        return self._encoding.world.exists(self._plan.predicates[key].argument_kinds, arguments)

    def _constrain(self, atom: _Atom) -> Formula:
        """Require that what is proved is founded. The result says that nothing more follows."""

        def heard(view: Evaluator) -> Hearing:
            return self._encoding.hearing(view, atom.key, atom.arguments)

        def earlier(other: _Atom) -> Formula:
            return other is not atom and less(other.rank, atom.rank)

        final, before = heard(self._final), heard(self._view(earlier))
        verdict = self._verdicts[atom_key(atom.key, atom.arguments)] = final.verdict()
        self._encoding.adopt(atom.key, atom.arguments, verdict)
        founded, judged, proved = before.verdict().premise, verdict.premise, atom.proved
        if isinstance(proved, Amount):
            sound, complete = (
                [implies(proved.decided, agree(proved, founded))],
                [implies(judged.decided, proved.decided)],
            )
        else:
            sound, complete = [], [implies(judged.holds, proved.holds), implies(judged.fails, proved.fails)]
            for index, side in enumerate((True, False)):
                stands, still_open = False, False
                if defaults := before.defaults(side):
                    view = self._view(earlier, lambda other: _only(other.proved, at_most(other.rank, atom.rank)))
                    stands = heard(view).admits(defaults, side)
                    defaults = final.defaults(side)
                    still_open = all_of(proved.undecided, any_of(*(holds for holds, _ in defaults)))
                    view = self._view(lambda other: True, _open_until(atom.falls[index]))
                    complete.append(implies(still_open, negated(heard(view).admits(defaults, side))))
                sound += [implies(proved[index], any_of(founded[index], stands)), atom.open[index] == still_open]
        exists = self._exists(atom.key, atom.arguments)
        self._encoding.world.here.require(implies(exists, all_of(*sound)))
        self._conflicts.append(all_of(exists, verdict.conflict))
        return implies(exists, all_of(*complete))


def _only(truth: Truth, condition: Formula) -> Truth:
    return Truth(all_of(condition, truth.holds), all_of(condition, truth.fails))


def _open_until(moment: Any) -> Callable[[_Atom], Truth]:
    return lambda atom: Truth(
        *(all_of(side, at_most(moment, falls)) for side, falls in zip(atom.open, atom.falls, strict=True))
    )
