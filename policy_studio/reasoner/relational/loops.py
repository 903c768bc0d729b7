"""The well-founded model of a ground program that has no conflict, and in which nothing could be contested.

An atom that is on no cycle, and after none, is judged once, when all that it reads is final. The others start unknown.
Each is judged again when something that it reads has changed, and when nothing moves, the greatest unfounded set gets
its defaults.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from policy_studio.logic.rules import Rule
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.partial_model import PartialModel
from policy_studio.reasoner.relational.given_judge import GivenJudge, in_conflict, trials_of
from policy_studio.reasoner.relational.ground_program import GroundProgram
from policy_studio.reasoner.relational.premises import Unjoinable
from policy_studio.reasoner.semantics.priorities import Default
from policy_studio.reasoner.semantics.truth import BOTH, FAILS, HOLDS, truth_of


class _Finding(NamedTuple):
    """What one application of its rules makes of an atom."""

    known: Any
    is_challenged: bool = False
    defaults: tuple[Rule | None, ...] = ()  # The conditions of these hold. None is the closed world.
    unopposed: tuple[Rule | None, ...] = ()


class LoopSolver:
    """Raises Unjoinable on meeting a conflict or a challenger, which take the readings of `fixpoint/`."""

    def __init__(self, model: PartialModel, program: GroundProgram) -> None:
        self._model, self._plan, self._program = model, model.plan, program
        self._judge = GivenJudge(model, model.known)
        self._findings: dict[object, _Finding] = {}
        self._is_value = [self._plan.predicates[ground.atom[0]].type is not None for ground in program.atoms]
        self._has_facts = {
            key for key in program.numbers if self._plan.predicates[key].is_input or model.facts.by_predicate[key]
        }

    def solve(self) -> list[Any]:
        """Return what is known of each atom."""
        final = list(self._program.known)
        in_order, entangled = self._sorted()
        for number in in_order:
            final[number] = self._final(number)
            self._learn(number, final[number])
        self._propagate(entangled)
        while unfounded := self._unfounded_set(entangled):
            for number, bits in unfounded.items():
                self._learn(number, bits)
            self._propagate(reader for number in unfounded for reader in self._program.readers[number])
        for number in entangled:
            known = self._final(number)
            final[number] = known if self._is_value[number] else known | self._program.known[number]
        return final

    def _sorted(self) -> tuple[list[int], list[int]]:
        """Return the atoms that no cycle leads to, each after those that it reads, and then the others.

        This is Kahn's algorithm. There may be millions of edges, so they are not copied into networkx.
        """
        readers = self._program.readers
        waiting = [0] * len(readers)
        for own in readers:
            for reader in own:
                waiting[reader] += 1
        in_order = [number for number, premises in enumerate(waiting) if not premises]
        for number in in_order:  # The list grows as it is read.
            for reader in readers[number]:
                waiting[reader] -= 1
                if not waiting[reader]:
                    in_order.append(reader)
        return in_order, [number for number, premises in enumerate(waiting) if premises]

    def _final(self, number: int) -> Any:
        finding = self._finding(number)
        if finding.is_challenged:
            raise Unjoinable
        return finding.known

    def _finding(self, number: int) -> _Finding:
        atom, rules, row = self._program.atoms[number]
        stated = self._model.facts.stated(atom) if atom[0] in self._has_facts else ()
        if not self._is_value[number]:
            truths = [ground.truth(row) for ground in rules]
            case = atom[0], stated, *truths
            if case not in self._findings:
                instances = [(it.rule, truth, it.rule.outcome) for it, truth in zip(rules, truths, strict=True)]
                self._findings[case] = self._judged(number, instances)
            return self._findings[case]
        live = [(rule, own, outcome(row)) for rule, truth, outcome in rules if outcome and (own := truth(row)) != FAILS]
        if len(live) == 1 and not stated:
            ((_, truth, value),) = live
            if truth == HOLDS and value is not None and not (isinstance(value, Unknown) and value.maybe_none):
                return _Finding(value)
        return self._judged(number, live)

    def _judged(self, number: int, instances: list[tuple[Rule, int, Any]]) -> _Finding:
        atom, trials = self._program.atoms[number].atom, trials_of(instances)
        judgment = self._judge.judged(atom, trials)
        if in_conflict(self._plan, judgment):
            raise Unjoinable
        defaults: list[Rule | None] = [
            rule for rule, truth, _ in instances if rule.mode == "otherwise" and truth == HOLDS
        ]
        if self._plan.closed_world_covers(atom[0]):
            defaults.append(None)
        candidates = [*(rule for rule, _, _ in instances if rule.mode == "otherwise"), None]
        unopposed = (it for it in candidates if self._judge.unopposed(atom, it, Default(atom, it).outcome, trials))
        is_challenged = bool(contests.contesting_rules(self._model, judgment))
        return _Finding(judgment.known, is_challenged, tuple(defaults), tuple(unopposed))

    def _learn(self, number: int, known: Any) -> bool:
        """Take in what is now known of the atom. Return True if that is news to those that read it."""
        program, key = self._program, self._program.atoms[number].atom[0]
        old = program.known[number]
        if not self._is_value[number]:
            known |= old
            if truth_of(known) == BOTH:
                raise Unjoinable
        elif isinstance(known, Unknown) and key in self._plan.value_loops:
            return False  # Values that need one another pass on only exact values.
        program.known[number] = known
        return bool(known != old)

    def _propagate(self, numbers: Iterable[int], *, only_inlined: bool = False) -> list[int]:
        """Judge these atoms, and those that read any that changes. Return the atoms that `only_inlined` passed over."""
        queued = dict.fromkeys(numbers)
        agenda, passed_over = deque(queued), []
        while agenda:
            number = agenda.popleft()
            del queued[number]
            self._model.spend(1)
            if only_inlined and not self._is_inlined(number):
                passed_over.append(number)
            elif self._learn(number, self._finding(number).known):
                for reader in self._program.readers[number]:
                    if reader not in queued:
                        queued[reader] = None
                        agenda.append(reader)
        return passed_over

    def _is_inlined(self, number: int) -> bool:
        return self._is_value[number] and self._program.atoms[number].atom[0] not in self._plan.value_loops

    def _unfounded_set(self, entangled: list[int]) -> dict[int, int]:
        """Return the bits of the defaults that nothing opposes while they are all assumed.

        Values are computed afresh under the assumption, and are then put back.
        """
        program = self._program
        undecided = (number for number in entangled if not self._is_value[number] and not program.known[number])
        remaining = {number: defaults for number in undecided if (defaults := self._finding(number).defaults)}
        before = [program.known[number] for number in entangled]
        program.assumed.update((number, self._bits(number, own, closed=False)) for number, own in remaining.items())
        self._propagate((reader for number in remaining for reader in program.readers[number]), only_inlined=True)
        agenda = deque(remaining)
        while agenda:
            number = agenda.popleft()
            if not remaining.get(number):
                continue
            unopposed = self._finding(number).unopposed
            kept = tuple(default for default in remaining[number] if default in unopposed)
            if kept != remaining[number]:
                remaining[number], program.assumed[number] = kept, self._bits(number, kept, closed=False)
                agenda += self._propagate(program.readers[number], only_inlined=True)
        program.assumed.clear()
        for number, known in zip(entangled, before, strict=True):
            program.known[number] = known
        return {number: self._bits(number, own, closed=True) for number, own in remaining.items() if own}

    def _bits(self, number: int, defaults: Iterable[Rule | None], *, closed: bool) -> int:
        """Return the bits that the defaults give. Unless `closed`, the closed world's is plain FALSE."""
        bits = 0
        for rule in defaults:
            bits |= Default(self._program.atoms[number].atom, rule).bit
        return bits if closed else truth_of(bits)
