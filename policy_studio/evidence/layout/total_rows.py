"""Finding a table's totals and subtotals.

The rows that differ from the records are candidates (`total_signs`). They are read in order while a ledger keeps the
sums (`sums`), and each gets a verdict (`total_verdicts`). Some verdicts are then revised in view of the whole table.
Last, the arithmetic alone is searched for totals that look just like records.

To see why a row was taken for what it was, call `logging.basicConfig(level="DEBUG")` before the data is loaded. Each
verdict is logged as it is given, and a later one replaces an earlier one.
"""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from math import isclose
from typing import Final, NamedTuple

from policy_studio.evidence.grids import Grid, Row
from policy_studio.evidence.layout.shape import NonRecord, Profile
from policy_studio.evidence.layout.sums import Ledger, SummedRows, sums_throughout
from policy_studio.evidence.layout.total_signs import CandidateTable, TotalCandidate, TotalSigns
from policy_studio.evidence.layout.total_verdicts import RowRole, RowVerdict, judge
from policy_studio.evidence.rows import Rows, cell_at

_MOST_FOOTERS: Final = 5
_RECORD_SHAPED_SUM: Final = NonRecord(
    "This row is the sum of other rows, so it may be a total or a record", certain=False
)
_BELOW_TOTAL: Final = NonRecord("This row stands below the total, so it may be a footer or a record", certain=False)

_log = logging.getLogger(__name__)


class _Finding(NamedTuple):
    """The verdict on a row that is no plain record, and the rows whose sum it is."""

    verdict: RowVerdict
    summed: SummedRows | None


_Findings = dict[int, _Finding]  # by the row's index


def total_rows(
    grid: Grid, rows: Rows, profile: Profile, unusual: Mapping[int, Row], excluded: Collection[int]
) -> dict[int, NonRecord]:
    """Return the rows that are or may be totals, by number. `excluded` are the indexes of rows that are no records."""
    table = CandidateTable(grid, rows, profile, unusual, excluded)
    findings = _DirectedPass(table, upwards=False).findings(known=_totals_above_their_rows(table))
    found = {index: _described(table.candidates[index], finding) for index, finding in findings.items()}
    # Where records have only a name and numbers, a footer with a label that we do not know looks like them.
    if not profile.has_coded_ids and len(profile.usual_texts) <= 1:
        found |= dict.fromkeys(_record_shaped_sums(table, {*findings, *excluded}), _RECORD_SHAPED_SUM)
        found |= dict.fromkeys(_below_grand_total(table, findings), _BELOW_TOTAL)
    return {table.row_numbers[index]: described for index, described in found.items()}


def _described(candidate: TotalCandidate, finding: _Finding) -> NonRecord:
    if finding.verdict.role is RowRole.TOTAL:
        return NonRecord(f"{candidate.title} is a footer")
    cause = "is the sum of other rows, so it " if finding.summed else ""
    return NonRecord(f"{candidate.title} {cause}may be a total or a record", certain=False)


def _totals_above_their_rows(table: CandidateTable) -> _Findings:
    """Return the totals of a report that puts each above its rows. Its first row is then one, or there are none."""
    first = min(table.candidates, default=0)
    if not table.is_at_top(first):
        return {}
    findings = _DirectedPass(table, upwards=True).findings(known={})
    sums = {index: finding for index, finding in findings.items() if finding.summed and finding.summed.addends}
    return sums if first in sums else {}


class _DirectedPass:
    """A reading of the table in one direction. The ledger counts positions in that direction, not indexes."""

    def __init__(self, table: CandidateTable, *, upwards: bool) -> None:
        self._table = table
        self._upwards = upwards
        indexes = range(len(table.rows))
        self._order = indexes[::-1] if upwards else indexes

    def findings(self, known: _Findings) -> _Findings:
        """Judge the candidates that are not `known` yet, and return all that are no plain records."""
        indexes = self._table.candidates.keys() - known.keys()
        found = self._judge_in_order(indexes, known) if indexes else {}
        if by_chance := self._sums_by_chance(indexes, found):
            found = self._judge_again_without(by_chance, indexes, known)
        if len(found) == 1 and not known:
            [(index, finding)] = found.items()
            if self._only_repeats_a_figure(index, finding):
                self._log(index, RowVerdict.REPEATS_A_FIGURE)
                return {}
        self._settle_subtotals(found)
        return known | found

    def _judge_in_order(self, indexes: set[int], known: Collection[int]) -> _Findings:
        """Judge these candidates one by one. Each that is no record is left out of the sums that follow."""
        table = self._table
        columns = {column: amounts[:: self._order.step] for column, amounts in table.amounts.items()}
        ledger = Ledger(columns, table.profile.shape.numbers)
        found: _Findings = {}
        follows_total = False
        for index in sorted({*indexes, *known, *table.excluded}, reverse=self._upwards):
            position = self._order.index(index)
            if index not in indexes:
                ledger.set_aside(position, None)
                continue
            summed = self._summed_rows(ledger, table.candidates[index], position)
            neighbour = self._neighbour(position, found)
            signs = TotalSigns(table, index, summed, neighbour, ledger.is_statistic(position), follows_total)
            verdict = judge(signs)
            self._log(index, verdict)
            if verdict.role is not RowRole.RECORD:
                found[index] = _Finding(verdict, summed)
                ledger.set_aside(position, summed)
            if verdict.role is RowRole.TOTAL and signs.is_at_foot and not self._upwards:
                follows_total = True
        return found

    def _summed_rows(self, ledger: Ledger, candidate: TotalCandidate, position: int) -> SummedRows | None:
        """Return the rows whose sum the candidate is. A sum of nothing but zeros counts only under a label."""
        summed = ledger.summed_rows(position, partial(self._is_group, candidate, position))
        if summed and candidate.has_figures and (summed.addends or candidate.is_labelled):
            return summed
        return None

    def _neighbour(self, position: int, found: Collection[int]) -> Row | None:
        """Return the nearest record before this position."""
        for index in reversed(self._order[:position]):
            if index not in found and index not in self._table.excluded:
                return self._table.rows[index]
        return None

    def _is_group(self, candidate: TotalCandidate, end: int, start: int) -> bool:
        """Return True if the rows from position `start` up to `end` belong together, and not with the row before."""
        if candidate.is_labelled or start == 0:
            return True
        profile = self._table.profile
        outside, first, last = (self._table.rows[self._order[position]] for position in (start - 1, start, end - 1))
        follows_blank_row = abs(first.number - outside.number) > 1
        starts_with_title = not any(cell_at(first, column) for column in profile.figures)
        has_common_text = any(
            cell_at(first, column) == cell_at(last, column) and cell_at(first, column) != cell_at(outside, column)
            for column in profile.usual_texts
        )
        return follows_blank_row or starts_with_title or has_common_text

    def _sums_by_chance(self, indexes: Collection[int], found: _Findings) -> set[int]:
        """Return the candidates that are records after all: many rows have the same blanks, and few of them add up."""
        by_blanks: dict[frozenset[int], list[int]] = defaultdict(list)
        for index in indexes:
            candidate = self._table.candidates[index]
            if candidate.has_only_blanks_as_signs:
                by_blanks[candidate.lacks].append(index)
        by_chance: set[int] = set()
        for blanks, group in by_blanks.items():
            sums = {index: summed for index in group if index in found and (summed := found[index].summed)}
            has_telling_sum = any(self._is_telling(index, summed) for index, summed in sums.items())
            most_add_up = 2 * len(sums) > len(group)
            records_have_these_blanks = blanks <= self._table.profile.optional
            is_convincing = has_telling_sum and most_add_up and not records_have_these_blanks
            if not is_convincing and (sums or len(group) > 1):
                by_chance.update(group)
        return by_chance

    def _is_telling(self, index: int, summed: SummedRows) -> bool:
        """Return True if the sum speaks for a total. A row with words needs one that records do not often make."""
        return not summed.by_chance if self._table.candidates[index].words else summed.addends > 1

    def _judge_again_without(self, by_chance: set[int], indexes: set[int], known: Collection[int]) -> _Findings:
        """Judge the candidates again, with the rows that added up `by_chance` back among the records."""
        for index in by_chance:
            self._log(index, RowVerdict.SUM_BY_CHANCE)
        # The last candidate gets a second look, since the rows that were set aside have spoilt its sum.
        last = min(indexes) if self._upwards else max(indexes)
        found = self._judge_in_order((indexes - by_chance) | {last}, known)
        if last in by_chance and last in found:
            summed = found.pop(last).summed
            if summed and summed.start == 0 and not summed.by_chance:
                found[last] = _Finding(RowVerdict.LAST_OF_ITS_LIKE, summed)
            self._log(last, RowVerdict.LAST_OF_ITS_LIKE if last in found else RowVerdict.SUM_BY_CHANCE)
        return found

    def _only_repeats_a_figure(self, index: int, finding: _Finding) -> bool:
        """Return True for a named row amid the records whose one sign is a figure that its neighbour has too."""
        candidate = self._table.candidates[index]
        is_named = bool(candidate.words) and not (candidate.label or candidate.mark)
        return is_named and index < self._table.foot and finding.summed is not None and finding.summed.addends == 1

    def _settle_subtotals(self, found: _Findings) -> None:
        """Make totals of the possible subtotals if the table has several sums and ends in one, and else doubt them."""
        sums = {index: finding.summed for index, finding in found.items() if finding.summed}
        ends_in_a_sum = any(map(self._is_at_end, sums))
        borne_out = ends_in_a_sum and len(sums) > 1 and any(summed.addends > 1 for summed in sums.values())
        verdict = RowVerdict.SUBTOTAL_BORNE_OUT if borne_out else RowVerdict.SUBTOTAL_NOT_BORNE_OUT
        for index, finding in found.items():
            if finding.verdict.role is RowRole.SUBTOTAL:
                found[index] = finding._replace(verdict=verdict)
                self._log(index, verdict)

    def _is_at_end(self, index: int) -> bool:
        return self._table.is_at_top(index) if self._upwards else index >= self._table.foot

    def _log(self, index: int, verdict: RowVerdict) -> None:
        place = self._table.grid.label, self._table.row_numbers[index], "upwards" if self._upwards else "downwards"
        _log.debug("%s, row %d, read %s: %s (%s), since %s", *place, verdict.role.name, verdict.name, verdict.reason)


def _record_shaped_sums(table: CandidateTable, set_aside: Collection[int]) -> Collection[int]:
    """Return the indexes of the rows that only the arithmetic marks as totals."""
    column = table.profile.main_figure
    if column is None:
        return ()
    indexes = [index for index in range(len(table.rows)) if index not in set_aside]
    amounts = table.column_amounts(column)
    footers = [amounts[index] for index in set_aside if index >= table.foot]
    # Totals above their rows are rarer, so they need a longer sum.
    for order, least_addends in ((indexes, 2), (indexes[::-1], 3)):
        sums = sums_throughout([amounts[index] for index in order])
        totals = {order[position] for position in sums}
        has_telling_sum = any(not summed.by_chance and summed.addends >= least_addends for summed in sums.values())
        # In a pivot table, the grand total adds up the groups' rows, and so bears them out.
        grand_total = sum(amounts[index] for index in totals)
        is_borne_out = any(isclose(footer, grand_total) for footer in footers)
        is_beyond_chance = len(sums) > 2 or has_telling_sum or is_borne_out
        sums_several = any(summed.addends > 1 for summed in sums.values())
        if is_beyond_chance and sums_several and _are_named_apart(table, totals):
            return totals
    return ()


def _below_grand_total(table: CandidateTable, findings: _Findings) -> Collection[int]:
    """Return the indexes of a few last rows, such as "VAT" or "Remaining", that follow the sum of all others."""
    for index in sorted(findings, reverse=True)[:_MOST_FOOTERS]:
        verdict, summed = findings[index]
        if summed and summed.start:
            break  # The rows above it are a group of records with a subtotal of their own.
        label = table.candidates[index].label
        names_a_group = label is not None and bool(label.rest)
        is_grand_total = verdict.role is RowRole.TOTAL and summed is not None and not names_a_group
        is_on_top = index <= 1  # Then its records follow it.
        below = set(range(index + 1, len(table.rows))).difference(table.excluded, findings)
        if is_grand_total and not is_on_top and 0 < len(below) <= _MOST_FOOTERS and _are_named_apart(table, below):
            return below
    return ()


def _are_named_apart(table: CandidateTable, indexes: set[int]) -> bool:
    """Return True if none of these rows has a name that a record has, or that the policy declares."""
    for column in table.profile.usual_texts:
        cells = table.rows.column(column)
        of_records = {cell for index, cell in enumerate(cells) if index not in indexes}
        if any(cells[index] in of_records or table.profile.is_choice(column, cells[index]) for index in indexes):
            return False
    return True
