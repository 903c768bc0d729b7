"""Evaluating `some` and aggregates, over the selections of their sites.

Where a condition is all settled, its selection already has its truth for every member. Otherwise each binding is paired
with each of its members, and the whole condition is evaluated for the pairs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate, chain
from typing import NamedTuple

from policy_studio.checker.batch.declined import WorkLimit
from policy_studio.checker.batch.frames import truths
from policy_studio.checker.batch.frames.columns import Column, Frame, each, rows_by_key
from policy_studio.checker.batch.frames.evaluator import FrameEvaluator
from policy_studio.checker.batch.frames.packed import ANONYMOUS
from policy_studio.checker.batch.frames.records import Records
from policy_studio.checker.batch.frames.truths import FAILS, UNEXAMINED, WAITS, Truths, either
from policy_studio.checker.batch.joins import aggregates
from policy_studio.checker.batch.joins.aggregates import (
    NO_MEMBERS,
    UNEXAMINED_MEMBERS,
    Amounts,
    DifferentAmounts,
    amounts_for,
)
from policy_studio.checker.batch.joins.days import Ranges
from policy_studio.checker.batch.joins.segments import Group, Segment, grouped, rows_of, size_of
from policy_studio.checker.batch.joins.selector import PAIRS_PER_BATCH, LoggedMembers, Selection, Selector
from policy_studio.checker.batch.joins.unfolding import Unfolder
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.sites import Site, Sites
from policy_studio.checker.kernel.terms import DATE, Aggregate, Binder, Condition, Some, Term


class Choices(NamedTuple):
    """Rows of a frame, each with one choice of records for some further variables."""

    owners: Sequence[int]  # These are the rows of that frame.
    frame: Frame
    # This is the truth of "these records exist". It is None if the selection is unexamined, so that none was chosen.
    existence: Truths | None


class BinderEvaluator(FrameEvaluator):
    """It adds to the evaluator all that ranges over records."""

    def __init__(self, policy: Policy, sites: Sites, records: Records, logged: LoggedMembers | None) -> None:
        super().__init__(policy, records)
        self.sites = sites
        self.selectors: dict[Site, Selector] = {}
        self._logged = logged
        self._unfolder = Unfolder(self)
        self._work = WorkLimit(sum(len(table.names) for table in records.tables.values()))
        self._amounts: dict[Site, Amounts | DifferentAmounts] = {}

    def selector(self, variable: Binder) -> Selector:
        site = self.sites.of(variable)
        if site not in self.selectors:
            self.selectors[site] = Selector(self, self._unfolder, site, self._work, self._logged)
        return self.selectors[site]

    # Choices

    def choices(self, variables: Sequence[Binder], frame: Frame) -> Iterator[Choices]:
        """Yield, in batches, every choice of a member or of the anonymous individual for each variable in turn."""
        variable, *rest = variables
        for first in chain(self.members(variable, frame), self.anonymous(variable, frame)):
            if not rest or first.existence is None:
                yield first
                continue
            for places, chosen, existence in self.choices(rest, first.frame):
                if existence is not None:
                    existence = truths.all_of([existence, bytes(map(first.existence.__getitem__, places))], chosen.size)
                yield Choices(list(map(first.owners.__getitem__, places)), chosen, existence)

    def members(self, variable: Binder, frame: Frame) -> Iterator[Choices]:
        """Yield each row of the frame with each of its members. One batch has all the members of a row."""
        selector = self.selector(variable)
        selections: list[Selection] = selector.selections(frame).listed()
        if unexamined := [owner for owner, selection in enumerate(selections) if selection is None]:
            yield Choices(unexamined, frame.take(unexamined), None)
        selector.spend(sum(map(size_of, filter(None, selections))))
        owners: list[int] = []
        rows: list[int] = []
        for owner, selection in enumerate(selections):
            if selection:
                rows += rows_of(selection)
                owners += [owner] * (len(rows) - len(owners))
            if rows and (len(rows) >= PAIRS_PER_BATCH or owner == frame.size - 1):
                pairs = frame.take(owners).binding(variable.name, selector.table.names_at(rows))
                yield Choices(owners, pairs, selector.table.existence_at(rows))
                owners, rows = [], []

    def anonymous(self, variable: Binder, frame: Frame) -> list[Choices]:
        """Return each row of the frame with the anonymous individual, as one batch, or none if the kind is complete."""
        if self.records.table(variable.kind).is_complete:
            return []
        chosen = frame.binding(variable.name, Column.constant(ANONYMOUS, frame.size))
        return [Choices(range(frame.size), chosen, truths.constant(WAITS, frame.size))]

    def truths_for(self, condition: Condition, choices: Choices, negated: bool = False) -> Truths:
        """Return the truth of the condition for each choice. It never holds for a record that may not exist."""
        if choices.existence is None:
            return truths.constant(UNEXAMINED, choices.frame.size)
        return truths.all_of([self.truths(condition, choices.frame, negated), choices.existence], choices.frame.size)

    def _is_settled(self, term: Term, variable: Binder) -> bool:
        return self.sites.of(variable).loop.isdisjoint(self.predicates_read(term))

    # The two binders

    def _some(self, term: Some, frame: Frame, negated: bool) -> Truths:
        if term.variable.kind == DATE:
            return self._some_day(term, frame, negated)
        if self._is_settled(term, term.variable):
            found = each(_truth_for_some, self.selector(term.variable).selections(frame)).as_bytes()
        else:
            so_far = bytearray([FAILS]) * frame.size
            for choices in self.members(term.variable, frame):
                for owner, truth in zip(choices.owners, self.truths_for(term.condition, choices, negated), strict=True):
                    if truth != FAILS:
                        so_far[owner] = either(so_far[owner], truth)
            found = bytes(so_far)
        others = [self.truths_for(term.condition, it, negated) for it in self.anonymous(term.variable, frame)]
        return truths.at_least(1, [found, *others], frame.size)

    def _aggregate(self, term: Aggregate, frame: Frame) -> Column:
        if term.member.kind == DATE:
            return self._aggregate_of_days(term, frame)
        if self._is_settled(term, term.member) and self.free_variables(term.amount) <= {term.member.name}:
            columns = [each(self._own_amounts(term).subtotal, self.selector(term.member).selections(frame))]
        else:
            columns = [self._subtotals_by_pairs(term, frame)]
        for choices in self.anonymous(term.member, frame):
            columns += (
                truths.as_column(self.truths_for(term.condition, choices)),
                self.values(term.amount, choices.frame),
            )
        return each(partial(aggregates.result, term.operator), *columns)

    def _own_amounts(self, term: Aggregate) -> Amounts | DifferentAmounts:
        """Return the amount of every record of the kind, where that depends on the record alone."""
        selector = self.selector(term.member)
        if selector.site not in self._amounts:
            amounts = self.values(term.amount, Frame.over(term.member.name, selector.table.names))
            self._amounts[selector.site] = amounts_for(term.operator, amounts)
        return self._amounts[selector.site]

    def _subtotals_by_pairs(self, term: Aggregate, frame: Frame) -> Column:
        subtotals = [NO_MEMBERS] * frame.size
        for choices in self.members(term.member, frame):
            if choices.existence is None:
                for owner in choices.owners:
                    subtotals[owner] = UNEXAMINED_MEMBERS
                continue
            conditions = self.truths_for(term.condition, choices)
            kept = truths.not_failing(conditions)
            amounts = amounts_for(term.operator, self.values(term.amount, choices.frame.only(kept)))
            owners = map(choices.owners.__getitem__, kept)
            segments: dict[int, list[Segment]] = {}
            for owner, segment in grouped(owners, range(len(kept)), map(conditions.__getitem__, kept)):
                segments.setdefault(owner, []).append(segment)
            for owner, own in segments.items():
                subtotals[owner] = amounts.subtotal(own)
        return Column.unshared(subtotals)

    # The same two, over the days of a range

    def _some_day(self, term: Some, frame: Frame, negated: bool) -> Truths:
        ranges, found = Ranges(self, term.variable, term.condition, frame), bytearray([FAILS]) * frame.size
        for days, stretches in ranges.shared(ranges.tests):
            tested = truths.all_of([self.truths(test, days, negated) for test in ranges.tests], days.size)
            for row, start, stop in stretches:
                found[row] = reduce(either, set(tested[start:stop]), FAILS)
        rows, unknown = ranges.unknown()
        for row, truth in zip(rows, self._for_unknown_day(term.condition, unknown, negated), strict=True):
            found[row] = truth
        return bytes(found)

    def _aggregate_of_days(self, term: Aggregate, frame: Frame) -> Column:
        ranges, result = Ranges(self, term.member, term.condition, frame), partial(aggregates.result, term.operator)
        values = [result(NO_MEMBERS)] * frame.size
        for days, stretches in ranges.shared([*ranges.tests, term.amount]):
            tested = self.all_hold(ranges.tests, days)
            kept = truths.not_failing(tested)
            amounts = amounts_for(term.operator, self.values(term.amount, days.only(kept)))
            # The days with one truth make a group, of which each row has a stretch.
            groups = {truth: Group(places) for truth, places in rows_by_key(map(tested.__getitem__, kept)).items()}
            before = {truth: [0, *accumulate(it == truth for it in tested)] for truth in groups}
            for row, start, stop in stretches:
                own = (Segment(groups[truth], at[start], at[stop], truth) for truth, at in before.items())
                values[row] = result(amounts.subtotal([segment for segment in own if segment.start < segment.stop]))
        rows, unknown = ranges.unknown()
        anonymous = self._for_unknown_day(term.condition, unknown), self.values(term.amount, unknown).listed()
        for row, truth, amount in zip(rows, *anonymous, strict=True):
            values[row] = result(NO_MEMBERS, truth, amount)
        return Column.unshared(values)

    def _for_unknown_day(self, condition: Condition, unknown: Frame, negated: bool = False) -> Truths:
        return self.truths_for(condition, Choices((), unknown, truths.constant(WAITS, unknown.size)), negated)


def _truth_for_some(selection: Selection) -> int:
    """Return the truth of the settled part for some member."""
    if selection is None:
        return UNEXAMINED
    found = FAILS
    for segment in selection:
        found = either(found, segment.truth)
    return found
