"""What the facts and rules make of one predicate, for every row of a page.

That depends only on a row's facts, and on the truth and the outcome of each rule for it. So the kernel is asked once
for all the rows that agree in these. Whether an atom is contested also depends on *why* a rule is undecided, so the
rows for which that could matter are marked, to be worked out singly.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from policy_studio.checker.batch.columns import Column, each
from policy_studio.checker.batch.page import RecordPage, Stated
from policy_studio.checker.batch.ratios import Packed, packed, read_cell, unpacked
from policy_studio.checker.batch.single_record import Line, line_of, proved_of
from policy_studio.checker.batch.truth_columns import Truths, side_by_side
from policy_studio.checker.kernel.contests import challengers
from policy_studio.checker.kernel.errors import require
from policy_studio.checker.kernel.gaps import NO_GAPS, Gaps
from policy_studio.checker.kernel.model import Rule
from policy_studio.checker.kernel.premises import Background, Premises
from policy_studio.checker.kernel.priorities import Instance, RuleEvaluator
from policy_studio.checker.kernel.terms import Atom, Predicate
from policy_studio.checker.kernel.truth import FAILS, HOLDS, UNDECIDED, Known, Truth, as_value, is_conflict
from policy_studio.checker.kernel.values import CLASH, Unknown
from policy_studio.checker.receipts.entries import NO_FACT


class RuleColumns(NamedTuple):
    """One rule for each row: the truth of its condition and, unless it is about a statement, its `Packed` value."""

    truths: Truths
    values: Column | None


class Findings(NamedTuple):
    """What follows about one predicate, for each row."""

    known: Column  # These are `Packed`, and are what a later rule reads.
    lines: Column
    is_conflict: Column
    may_be_contested: Column


# This is one row of `Findings`. It is a bare tuple because one may be made for every row.
_RowFinding: TypeAlias = tuple[Packed, Line, bool, bool]


class PredicateJudge:
    """It applies the kernel's priorities to the columns of one predicate's rules."""

    def __init__(self, page: RecordPage, predicate: Predicate, *, may_read_contested: bool) -> None:
        """`may_read_contested` says that some atom of the page that was worked out before might be contested."""
        require(predicate.argument_kinds in ((), (page.kind,)), f"“{predicate}” does not follow from the record alone")
        self._page, self._predicate = page, predicate
        self._rules = page.policy.rules_about(predicate)
        self._presumes_past_contest = may_read_contested and any(rule.mode == "presumption" for rule in self._rules)

    def findings(self, rules: Sequence[RuleColumns]) -> Findings:
        """Return what follows for each row, given the columns of each of the predicate's rules, in order."""
        stated = self._page.stated(self._predicate)
        if self._predicate.is_statement:
            found = each(self._by_kernel, stated, side_by_side([rule.truths for rule in rules], self._page.size))
        elif not rules:
            found = each(self._from_facts, stated)
        else:
            truths = side_by_side([rule.truths for rule in rules], self._page.size)
            functions = each(self._function_of_values, stated, truths)
            found = each(operator.call, functions, *(rule.values for rule in rules if rule.values))
        return Findings(*(Column(part, found.codes) for part in zip(*found.values, strict=True)))

    def _from_facts(self, stated: Stated) -> _RowFinding:
        """Return the finding for a value that has no rules. A lone fact simply gives it."""
        if isinstance(stated, str) and stated != NO_FACT:
            return read_cell(stated, self._predicate.sort), [], False, False
        return self._by_kernel(stated, ())

    def _function_of_values(self, stated: Stated, truths: Sequence[Truth]) -> Callable[..., _RowFinding]:
        """Return the finding as a function of the rules' values, for the rows with these facts and truths.

        Values differ from row to row, so the kernel would be asked for each. But most often no rule holds, and the
        values do not matter, or one rule prevails, and the finding is its value.
        """
        by_kernel = partial(self._by_kernel, stated, truths)
        if not any(truth.holds for truth in truths):
            finding = by_kernel(*[self._predicate.blank] * len(self._rules))
            return lambda *_: finding
        position = self._prevailing_rule(truths)
        if position is None or stated != NO_FACT:
            return by_kernel
        number, is_optional = self._rules[position].number, self._predicate.is_optional

        def from_prevailing_rule(*values: Packed) -> _RowFinding:
            value = values[position]
            may_be_none = value is None or (isinstance(value, Unknown) and value.may_be_none)
            if value is CLASH or (may_be_none and not is_optional):
                return by_kernel(*values)
            return value, number, False, False

        return from_prevailing_rule

    def _prevailing_rule(self, truths: Sequence[Truth]) -> int | None:
        """Return the position of a rule that holds, is above all others that do not fail, and is no presumption."""
        standing = {position: self._rules[position] for position, truth in enumerate(truths) if truth is not FAILS}
        for position, rule in standing.items():
            if all(other is rule or self._page.policy.is_above(rule, other) for other in standing.values()):
                return position if truths[position] is HOLDS and rule.mode != "presumption" else None
        return None

    def _by_kernel(self, stated: Stated, truths: Sequence[Truth], *values: Packed) -> _RowFinding:
        """Return what the kernel makes of these facts, and of rules with these truths and values."""
        instances: dict[Rule, list[Instance]] = {}
        for position, (rule, truth) in enumerate(zip(self._rules, truths, strict=True)):
            if truth is not FAILS:
                outcome = rule.outcome if isinstance(rule.outcome, bool) else as_value(unpacked(values[position]))
                instances[rule] = [(truth, outcome)]
        evaluator = _GivenInstances(self._page.background(lambda _: stated), instances)
        atom, blank = Atom(self._predicate, ()), self._predicate.blank  # Which record it is no longer matters.
        known, line = proved_of(evaluator, atom), line_of(evaluator, atom)
        if is_conflict(known):
            return blank, line, True, False
        may_be_contested = False
        if self._page.policy.has_contests and self._rules and known != blank:
            # No presumption applies past a contested atom, which may be why a rule is undecided.
            may_yield = self._presumes_past_contest and UNDECIDED in truths
            may_be_contested = may_yield or bool(challengers(evaluator, atom, known))
        return packed(known), line, False, may_be_contested


class _GivenInstances(RuleEvaluator):
    """The kernel's priorities, over instances of the rules that were found by columns."""

    def __init__(self, background: Background, instances: Mapping[Rule, list[Instance]]) -> None:
        super().__init__(background, _NoPremises())
        self._given = instances

    def instances(self, rule: Rule, atom: Atom) -> tuple[list[Instance], Gaps]:
        return self._given.get(rule, []), NO_GAPS


class _NoPremises(Premises):
    def look_up(self, atom: Atom) -> tuple[Known, bool]:
        return atom.predicate.blank, False
