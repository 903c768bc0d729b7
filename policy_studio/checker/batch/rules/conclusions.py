"""What the facts and rules make of many atoms of one predicate.

That depends only on an atom's facts, and on the truth and the outcome of each rule for it. So one `Trial` serves all
the atoms that agree in these. Values differ from atom to atom, but most often one rule simply gives its value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import Final, NamedTuple, TypeGuard

from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each, rows_by_key
from policy_studio.checker.batch.frames.packed import ERASED, Inexact, Packed, causes_of, read_cell, unpacked
from policy_studio.checker.batch.frames.records import NO_FACTS, Stated, as_facts
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS, UNEXAMINED, Truths
from policy_studio.checker.batch.joins.binders import BinderEvaluator
from policy_studio.checker.batch.rules.heads import STATED, Head
from policy_studio.checker.batch.rules.leaders import RuleIndex
from policy_studio.checker.batch.rules.trial import Instance, Trial
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.terms import Constant, Predicate
from policy_studio.checker.kernel.truth import is_conflict
from policy_studio.checker.receipts.entries import NO_FACT

_MANY_RULES: Final = 24  # With more than this, an atom is tried only against the rules that it may meet.
_TRUTHS_PER_BATCH: Final = 10_000_000

# In place of a rule's position, these say that a lone fact gives an atom its value, or that a trial must find it.
_BY_FACT: Final = -1
_BY_TRIAL: Final = -2


class _Choices(NamedTuple):
    """The truth and the value of a rule for each choice of its existentials that does not fail."""

    instances: Sequence[tuple[int, Packed]]


class Conclusions:
    """It applies one predicate's rules to frames of atoms, which are as `heads.atom_frame` makes them."""

    def __init__(self, evaluator: BinderEvaluator, predicate: Predicate) -> None:
        self._evaluator, self._policy, self._predicate = evaluator, evaluator.policy, predicate
        self.heads = [Head(rule) for rule in self._policy.rules_about(predicate)]
        self.trial = cache(self._trial)  # This is for statements, whose cases are few.
        self._statement_verdict = cache(lambda stated, case: self.trial(stated, case).verdict())
        self._leader = cache(self._find_leader)

    def verdicts(self, atoms: Frame, *, sees_contests: bool = True) -> Column:
        """Return each atom's truth byte or value, with its marks."""
        judge = Trial.verdict if sees_contests else _without_contests
        pieces: list[tuple[Sequence[int], Column]] = []
        rest: Sequence[int] = range(atoms.size)
        if len(self.heads) > _MANY_RULES and atoms.size > _MANY_RULES:
            leaders = (_BY_TRIAL if leader is None else leader for leader in self._rule_index.leaders(atoms))
            pieces, rest = self._from_leaders(atoms, rows_by_key(leaders))
        step = _TRUTHS_PER_BATCH // (len(self.heads) + 1)
        for start in range(0, len(rest), step):
            rows = rest[start : start + step]
            batch = atoms.only(rows)
            if not self._predicate.is_statement:
                pieces.append((rows, self._values(batch, judge)))
            elif sees_contests:
                pieces.append((rows, each(self._statement_verdict, batch.columns[STATED], self.cases(batch))))
            else:
                pieces.append((rows, each(judge, self.trials(batch))))
        return Column.merged(atoms.size, pieces)

    def trials(self, atoms: Frame) -> Column:
        """Return the trial of each atom of a statement."""
        return each(self.trial, atoms.columns[STATED], self.cases(atoms))

    # The rules one by one

    def cases(self, atoms: Frame, without: Callable[[Rule], bool] = lambda _: False) -> Column:
        """Return, for each atom, a truth byte for each rule. The rules that it is to do `without` are taken to fail."""
        frames: dict[object, Frame] = {}  # Rules that name their variables alike share a frame, and so its results.
        parts = []
        for head in self.heads:
            if head.variables not in frames:
                frames[head.variables] = head.bound(atoms)
            frame = frames[head.variables]
            parts.append(
                truths.constant(FAILS, frame.size) if without(head.rule) else head.truths(self._evaluator, frame)
            )
        return truths.side_by_side(parts, atoms.size)

    def _outcomes(self, head: Head, atoms: Frame) -> Column:
        """Return a rule's value for each of these atoms, or its `_Choices` if it has existentials."""
        rule, frame = head.rule, head.bound(atoms)
        assert not isinstance(rule.outcome, bool)
        if not rule.existentials:
            return self._evaluator.values(rule.outcome, frame)
        found: list[list[tuple[int, Packed]]] = [[] for _ in range(atoms.size)]
        for choices in self._evaluator.choices(rule.existentials, frame):
            conditions = self._evaluator.truths_for(rule.condition, choices)
            kept = truths.not_failing(conditions)
            if choices.existence is None:
                values = [ERASED] * len(kept)
            else:
                values = self._evaluator.values(rule.outcome, choices.frame.only(kept)).listed()
            for place, value in zip(kept, values, strict=True):
                found[choices.owners[place]].append((conditions[place], value))
        return Column.unshared(list(map(_Choices, found)))

    # The rules together

    def _trial(self, stated: Stated, case: Truths, *values: Packed | _Choices) -> Trial:
        """Return the trial of an atom with these facts, and with these truths and values of the rules."""
        return Trial(self._policy, self._predicate, stated, list(self._instances(case, values)))

    def _instances(self, case: Truths, values: Sequence[Packed | _Choices]) -> Iterator[Instance]:
        for position in truths.not_failing(case):
            rule = self.heads[position].rule
            if isinstance(rule.outcome, bool):
                yield Instance(position, rule, case[position], rule.outcome)
                continue
            given = values[position]
            for truth, value in given.instances if isinstance(given, _Choices) else [(case[position], given)]:
                yield Instance(position, rule, truth | causes_of([value]), unpacked(value))

    def _values(self, atoms: Frame, judge: Callable[[Trial], object]) -> Column:
        """Return the verdicts on atoms that are no statements."""
        stated = atoms.columns[STATED]
        if not self.heads:
            sort = self._predicate.sort
            return each(lambda it: read_cell(it, sort) if _is_lone_fact(it) else judge(self._trial(it, b"")), stated)
        cases = self.cases(atoms)
        leaders = each(self._leader, each(_kind_of_facts, stated), cases)
        is_uniform = len(set(leaders.values)) == 1
        groups = {leaders.values[0]: range(atoms.size)} if is_uniform else rows_by_key(leaders.listed())
        pieces, rest = self._from_leaders(atoms, groups)
        if rest:
            hard, cases = atoms.only(rest), cases.take(rest) if len(rest) < atoms.size else cases
            joined = b"".join(cases.listed())
            values = [self._where_standing(it, hard, joined[at :: len(self.heads)]) for at, it in enumerate(self.heads)]
            pieces.append((rest, each(lambda *case: judge(self._trial(*case)), hard.columns[STATED], cases, *values)))
        return Column.merged(atoms.size, pieces)

    def _where_standing(self, head: Head, atoms: Frame, conditions: Truths) -> Column:
        """Return the rule's outcomes. They are not worked out where it fails, since a power or a shift can be slow."""
        if isinstance(head.rule.outcome, Constant) and not head.rule.existentials:
            return self._outcomes(head, atoms)
        rows = truths.not_failing(conditions)
        return Column.merged(atoms.size, [(rows, self._outcomes(head, atoms.only(rows)))] if rows else [])

    # Where one rule, or one fact, decides

    def _find_leader(self, facts: int | None, case: Truths) -> int:
        """Return the position of the rule whose value, if exact, is the atom's. Else return `_BY_FACT` or `_BY_TRIAL`.

        Such a rule holds and is above all others that do not fail, so no other adds to it or is live.
        """
        standing = {position: self.heads[position].rule for position in truths.not_failing(case)}
        if facts is None or any(truth & UNEXAMINED for truth in case):
            return _BY_TRIAL
        varied = [at for at, rule in standing.items() if not isinstance(rule.outcome, Constant) or rule.existentials]
        may_hide_erased = varied if self._evaluator.records.after_erasure else []
        if facts:
            all_yield = all(rule.mode in ("otherwise", "presumption") for rule in standing.values())
            return _BY_FACT if all_yield and not may_hide_erased else _BY_TRIAL
        for position, rule in standing.items():
            if all(other is rule or self._policy.is_above(rule, other) for other in standing.values()):
                is_simple = case[position] == HOLDS and not rule.existentials and set(may_hide_erased) <= {position}
                return position if is_simple else _BY_TRIAL
        return _BY_TRIAL

    @cached_property
    def _rule_index(self) -> RuleIndex:
        return RuleIndex(self._evaluator, self.heads)

    def _from_leaders(
        self, atoms: Frame, groups: Mapping[int, Sequence[int]]
    ) -> tuple[list[tuple[Sequence[int], Column]], list[int]]:
        """Return the verdicts on the rows that each leader decides, and the rows that are left for a trial."""
        pieces = []
        rest = list(groups.get(_BY_TRIAL, ()))
        for leader, rows in groups.items():
            if leader == _BY_FACT:
                pieces.append((rows, each(self._fact, atoms.only(rows).columns[STATED])))
            elif leader != _BY_TRIAL:
                column = self._given_by(self.heads[leader], atoms.only(rows))
                pieces.append((rows, column))
                if any(flags := list(map(self._needs_trial, column.values))):
                    rest += compress(rows, map(flags.__getitem__, column.codes))
        return pieces, sorted(rest)

    def _given_by(self, head: Head, atoms: Frame) -> Column:
        if isinstance(head.rule.outcome, bool):
            return Column.constant(HOLDS if head.rule.outcome else FAILS, atoms.size)
        return self._outcomes(head, atoms)

    def _needs_trial(self, value: int | Packed) -> bool:
        """Return True for an unknown value, which has causes, and for none where that is a clash."""
        return isinstance(value, Inexact) or (value is None and not self._predicate.is_optional)

    def _fact(self, stated: Stated) -> Packed:
        """Return the value that a lone fact gives. A column may keep values that none of its rows has."""
        return read_cell(stated, self._predicate.sort) if _is_lone_fact(stated) else None


def _is_lone_fact(stated: Stated) -> TypeGuard[str]:
    return isinstance(stated, str) and stated != NO_FACT


def _kind_of_facts(stated: Stated) -> int | None:
    """Return the number of an atom's facts, if it is none or one that is a plain cell, and the atom is readable."""
    return 1 if _is_lone_fact(stated) else 0 if as_facts(stated) == NO_FACTS else None


def _without_contests(trial: Trial) -> int | Packed:
    return trial.as_read(in_conflict=is_conflict(trial.proved), is_contested=False)
