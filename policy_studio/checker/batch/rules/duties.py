"""A duty with its permission: the loop that the generated rules of "must" and "may" make.

Those rules read the two statements of the same records, and no other rule of the two reads either. So the loop is
solved for each record apart, and once for all the records that agree in their facts and in the truths of the other
rules. It is solved in full, in the readings and rounds that `kernel/rounds.py` describes.
"""

from __future__ import annotations

from collections.abc import Mapping, Set
from operator import itemgetter
from typing import TypeAlias, cast

from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each
from policy_studio.checker.batch.frames.records import Stated
from policy_studio.checker.batch.frames.truths import HIDDEN, UNEXAMINED, WAITS, Truths
from policy_studio.checker.batch.rules.conclusions import Conclusions
from policy_studio.checker.batch.rules.heads import STATED
from policy_studio.checker.batch.rules.trial import Trial
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.policy import Policy, Stratum
from policy_studio.checker.kernel.terms import Predicate
from policy_studio.checker.kernel.truth import as_proved, is_conflict, is_undecided

_Reading: TypeAlias = dict[Predicate, Trial]


def is_duty_with_permission(policy: Policy, stratum: Stratum) -> bool:
    """Return True if only generated rules make the stratum recursive, and no presumption has one for its rival."""
    if len(stratum.predicates) != 2 or not all(predicate.is_statement for predicate in stratum.predicates):
        return False
    for predicate in stratum.predicates:
        rules = policy.rules_about(predicate)
        looping = [rule for rule in rules if not terms.predicates_read(rule.condition).isdisjoint(stratum.predicates)]
        if looping != list(filter(_is_generated, rules)) or any(_literals(rule) is None for rule in looping):
            return False
        if any(rule.mode == "plain" for rule in looping) and any(rule.mode == "presumption" for rule in rules):
            return False
    return True


def _is_generated(rule: Rule) -> bool:
    return rule.sentence < 0


def _literals(rule: Rule) -> list[tuple[Predicate, bool]] | None:
    """Return each statement of the rule's own records that it asks for, and the outcome, if it asks for no more."""
    found = []
    for part in terms.conjuncts(rule.condition):
        statement = part.condition if isinstance(part, terms.Not) else part
        if not isinstance(statement, terms.Holds) or statement.arguments != rule.arguments:
            return None
        found.append((statement.predicate, statement is part))
    return found


def duty_verdicts(both: Mapping[Predicate, Conclusions], atoms: Mapping[Predicate, Frame]) -> dict[Predicate, Column]:
    """Return the truth bytes of the duty and of the permission, for frames of atoms that have the same arguments."""

    def case(predicate: Predicate) -> Column:
        rules = both[predicate].cases(atoms[predicate], without=_is_generated)
        return each(lambda *pair: pair, atoms[predicate].columns[STATED], rules)

    solved = each(lambda *cases: _Pair(both, dict(zip(both, cases, strict=True))).solved(), *map(case, both))
    return {predicate: each(itemgetter(predicate), solved) for predicate in both}


class _Pair:
    """The two statements of one record."""

    def __init__(self, both: Mapping[Predicate, Conclusions], cases: Mapping[Predicate, tuple[Stated, Truths]]) -> None:
        self._both, self._cases = both, cases
        self._contested: set[Predicate] = set()

    def solved(self) -> dict[Predicate, int]:
        if any(truth & UNEXAMINED for _, case in self._cases.values() for truth in case):
            return dict.fromkeys(self._both, UNEXAMINED)
        while True:
            reading, conflicts = self._round()
            found = {it for it, trial in reading.items() if trial.is_contested()}
            if found <= self._contested:
                break
            self._contested |= found
        return {
            it: cast(int, trial.as_read(in_conflict=it in conflicts, is_contested=it in self._contested))
            for it, trial in reading.items()
        }

    def _round(self) -> tuple[_Reading, set[Predicate]]:
        """Return the last reading of a round, and the statements that are in conflict."""
        found_by: list[set[Predicate]] = [set()]  # These are the conflicts that each reading found, from number 1.
        suspects: set[Predicate] = set()
        cleared: set[Predicate] = set()
        while True:
            reading = self._reading(suspects)
            found = {it for it, trial in reading.items() if is_conflict(trial.proved)}
            is_even = len(found_by) % 2 == 0
            newly_cleared = {it for it in suspects - found if is_even and _is_cleared(reading[it])}
            if found == suspects or (is_even and not newly_cleared and found == found_by[-2]):
                return reading, found | suspects
            found_by.append(found)
            cleared |= newly_cleared
            suspects = found - cleared

    def _reading(self, suspects: Set[Predicate]) -> _Reading:
        """Apply the rules until nothing changes, and then pass on causes until nothing changes."""
        masked = suspects | self._contested
        read = dict.fromkeys(self._both, 0)
        for with_causes in (False, True):
            while True:
                reading = {it: self._trial(it, read) for it in self._both}
                before, read = read, {}
                for it, trial in reading.items():
                    read[it] = 0 if it in masked else truths.byte_of(as_proved(trial.proved).truth())
                    if with_causes and not read[it]:
                        read[it] = WAITS | HIDDEN if it in self._contested else trial.causes(in_conflict=it in suspects)
                if read == before:
                    break
        return reading

    def _trial(self, predicate: Predicate, read: Mapping[Predicate, int]) -> Trial:
        stated, case = self._cases[predicate]
        rules = (head.rule for head in self._both[predicate].heads)
        every = (_truth(rule, read) if _is_generated(rule) else it for rule, it in zip(rules, case, strict=True))
        return self._both[predicate].trial(stated, bytes(every))


def _truth(rule: Rule, read: Mapping[Predicate, int]) -> int:
    """Return the truth of a generated rule's condition. About a conflict, it may both hold and fail."""
    parts = [read[it] if is_asked_true else truths.OPPOSITE[read[it]] for it, is_asked_true in _literals(rule) or ()]
    return truths.all_of([bytes([part]) for part in parts], 1)[0]


def _is_cleared(trial: Trial) -> bool:
    return not is_undecided(trial.proved) and not trial.challengers()
