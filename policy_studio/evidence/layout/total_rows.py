"""Telling totals and subtotals from records, by what the workbook says, by their cells and by the arithmetic.

Dropping a record would be as wrong as counting a total. So it takes two signs to drop a row, and one may refuse it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from enum import IntEnum
from functools import cached_property, partial
from math import isclose
from typing import Final, NamedTuple

from policy_studio.evidence.cells.texts import TRUTHS
from policy_studio.evidence.grids import Cell, Grid, Row
from policy_studio.evidence.layout.shape import Oddity, Profile, is_blank
from policy_studio.evidence.layout.sums import Amounts, Ledger, Run, amounts_of, sums_throughout
from policy_studio.evidence.layout.total_labels import letters_of
from policy_studio.evidence.layout.total_signs import Candidate, as_candidate
from policy_studio.evidence.rows import Rows, cell_at

_MOST_COLUMNS: Final = 4  # that are added up
_MOST_FOOTERS: Final = 5


class _Verdict(IntEnum):
    RECORD = 0
    IN_DOUBT = 1
    SUBTOTAL = 2  # a total if the table's other totals bear it out, and otherwise in doubt
    TOTAL = 3


class _Finding(NamedTuple):
    verdict: _Verdict
    run: Run | None


def total_rows(
    grid: Grid, rows: Rows, profile: Profile, unusual: Mapping[int, Row], others: Collection[int]
) -> dict[int, Oddity]:
    """Return the rows that are or may be totals, by number. `others` are the places of rows that are no records."""
    return dict(_TotalFinder(grid, rows, profile, unusual, others).oddities())


class _TotalFinder:
    def __init__(
        self, grid: Grid, rows: Rows, profile: Profile, unusual: Mapping[int, Row], others: Collection[int]
    ) -> None:
        self._grid, self._rows, self._profile, self._others = grid, rows, profile, others
        self._numbers = rows.numbers()
        numbers = enumerate(self._numbers) if grid.totals else ()
        marked = {at: rows[at] for at, number in numbers if number in grid.totals}
        self._candidates = {
            at: candidate
            for at, row in {**unusual, **marked}.items()
            if at not in others and (candidate := as_candidate(row, profile, grid.totals.get(row.number)))
        }
        # No ordinary record stands from this place on.
        self._foot = len(rows)
        while self._foot - 1 in self._candidates or self._foot - 1 in others:
            self._foot -= 1

    def oddities(self) -> Iterator[tuple[int, Oddity]]:
        # Some reports put each total above its rows, and then the first row is one.
        first = min(self._candidates, default=0)
        on_top = self._findings({}, upwards=True) if all(at in self._others for at in range(first)) else {}
        on_top = {at: found for at, found in on_top.items() if found.run and found.run.addends}
        findings = self._findings(on_top if first in on_top else {}, upwards=False)
        for place, found in findings.items():
            title = self._candidates[place].title
            if found.verdict is _Verdict.TOTAL:
                yield self._numbers[place], Oddity(f"{title} is a footer")
            else:
                cause = "is the sum of other rows, so it " if found.run else ""
                yield self._numbers[place], Oddity(f"{title} {cause}may be a total or a record", certain=False)
        # Where records have only a name and numbers, a footer with a label that we do not know looks like them.
        if not self._profile.has_coded_ids and len(self._profile.usual_texts) <= 1:
            for place in self._record_shaped_sums({*findings, *self._others}):
                what = "This row is the sum of other rows, so it may be a total or a record"
                yield self._numbers[place], Oddity(what, certain=False)
            for place in self._below_grand_total(findings):
                what = "This row stands below the total, so it may be a footer or a record"
                yield self._numbers[place], Oddity(what, certain=False)

    @cached_property
    def _amounts(self) -> dict[int, Amounts]:
        """The columns in which the candidates have numbers, the policy's own first."""
        figures, declared = self._profile.figures, self._profile.shape.numbers
        rows = [candidate.row for candidate in self._candidates.values()]
        filled = {at for row in rows for at in figures if at < len(row.cells) and not is_blank(row.cells[at])}
        return {at: self._column(at) for at in sorted(filled, key=lambda at: (at not in declared, at))[:_MOST_COLUMNS]}

    def _column(self, column: int) -> Amounts:
        return amounts_of(self._rows.column(column), self._grid.point_likely)

    @cached_property
    def _labelled_groups(self) -> set[str]:
        """What the records of the table are called, so that "Total meals" is known to sum some of them."""
        columns = [column for column in self._profile.texts if column in self._profile.usual][:2]
        return {letters_of(str(cell)) for column in columns for cell in set(self._rows.column(column))} - {""}

    def _findings(self, known: Mapping[int, _Finding], *, upwards: bool) -> dict[int, _Finding]:
        """Judge the candidates that are not known yet. Return all that are not records."""
        places = self._candidates.keys() - known.keys()
        found = self._pass(places, known, upwards) if places else {}
        if by_chance := self._sums_by_chance(places, found):
            # The last row is looked at again, since the rows that were set aside have spoilt its sum.
            last = {min(places) if upwards else max(places)} & by_chance
            found = self._pass(places - by_chance | last, known, upwards)
            for place in last & found.keys():
                run = found[place].run
                found[place] = _Finding(_Verdict.IN_DOUBT, run)
                if not run or run.start or run.by_chance:
                    del found[place]
        runs = {place: it.run for place, it in found.items() if it.run}
        if len(found) == 1 and not known:
            found = {place: it for place, it in found.items() if not self._only_repeats_a_figure(place, it)}
        closed = any(self._is_outermost(place, upwards) for place in runs)
        borne_out = closed and len(runs) > 1 and any(run.addends > 1 for run in runs.values())
        for place, (verdict, run) in found.items():
            if verdict is _Verdict.SUBTOTAL:
                found[place] = _Finding(_Verdict.TOTAL if borne_out else _Verdict.IN_DOUBT, run)
        return {**known, **found}

    def _only_repeats_a_figure(self, place: int, finding: _Finding) -> bool:
        """Return True for a named row amid the records whose one sign is a figure that its neighbour has too."""
        candidate = self._candidates[place]
        is_named = bool(candidate.words) and not (candidate.label or candidate.mark)
        return is_named and place < self._foot and finding.run is not None and finding.run.addends == 1

    def _is_outermost(self, place: int, upwards: bool) -> bool:
        return all(at in self._others for at in range(place)) if upwards else place >= self._foot

    def _sums_by_chance(self, places: Collection[int], found: Mapping[int, _Finding]) -> set[int]:
        """Where many rows have the same blanks and few of them add up, those few are records like the rest."""
        alike: dict[frozenset[int], list[int]] = defaultdict(list)
        for place in places:
            candidate = self._candidates[place]
            if not (candidate.label or candidate.mark or candidate.out_of_place or candidate.lacks_id):
                alike[candidate.lacks].append(place)
        chance: set[int] = set()
        for lacks, group in alike.items():
            runs = {place: run for place in group if place in found and (run := found[place].run)}
            telling = any(
                not run.by_chance if self._candidates[place].words else run.addends > 1 for place, run in runs.items()
            )
            convincing = telling and 2 * len(runs) > len(group) and not lacks <= self._profile.optional
            if not convincing and (runs or len(group) > 1):
                chance.update(group)
        return chance

    def _pass(self, places: set[int], known: Collection[int], upwards: bool) -> dict[int, _Finding]:
        """The ledger counts places in the direction of reading."""
        order = range(len(self._rows))[:: -1 if upwards else 1]
        columns = {at: amounts[:: order.step] for at, amounts in self._amounts.items()}
        ledger = Ledger(columns, self._profile.shape.numbers)
        found: dict[int, _Finding] = {}
        is_closed = False  # a total has ended the table
        for place in sorted({*places, *known, *self._others}, reverse=upwards):
            position = order.index(place)
            if place not in places:
                ledger.set_aside(position, None)
                continue
            candidate = self._candidates[place]
            run = ledger.run_of(position, partial(self._is_group, candidate, order[:position]))
            if run and not (candidate.has_figures and (run.addends or candidate.is_labelled)):
                run = None
            neighbour = self._neighbour(order[:position], found)
            if verdict := self._judged(place, run, neighbour, ledger.is_statistic(position), is_closed):
                is_closed |= verdict is _Verdict.TOTAL and place >= self._foot and not upwards
                found[place] = _Finding(verdict, run)
                ledger.set_aside(position, run)
        return found

    def _neighbour(self, before: range, found: Collection[int]) -> Row | None:
        """The nearest record on the side from which the rows are read."""
        return next((self._rows[at] for at in reversed(before) if at not in found and at not in self._others), None)

    def _is_group(self, candidate: Candidate, before: range, start: int) -> bool:
        """Whether the rows from this position on belong together, and not with the row before them."""
        if candidate.is_labelled or not start:
            return True
        outside, first, last = (self._rows[before[position]] for position in (start - 1, start, -1))
        if abs(first.number - outside.number) > 1 or not any(cell_at(first, at) for at in self._profile.figures):
            return True
        return any(cell_at(outside, at) != cell_at(first, at) == cell_at(last, at) for at in self._profile.usual_texts)

    def _judged(
        self, place: int, run: Run | None, neighbour: Row | None, is_statistic: bool, follows_total: bool
    ) -> _Verdict:
        candidate = self._candidates[place]
        # A subtotal may repeat the cells that its rows have in common.
        own = [cell for at, cell in candidate.words.items() if not neighbour or cell_at(neighbour, at) != cell]
        if verdict := self._by_workbook(candidate, run, own):
            return verdict
        if candidate.has_id:
            plainly_labelled = candidate.is_labelled and candidate.label and not candidate.label.rest
            return _Verdict.IN_DOUBT if plainly_labelled and run and run.addends > 1 else _Verdict.RECORD
        if run:
            judge = self._labelled_sum if candidate.is_labelled else self._unlabelled_sum
            return judge(place, run, own, neighbour)
        if candidate.is_labelled and not own:
            return self._labelled_only(place, is_statistic)
        # A total may be out of date, or cover rows that were filtered out. Below a total, there may be other figures.
        stands_out = candidate.is_labelled or len(candidate.lacks) + candidate.out_of_place > 1
        is_footer = (follows_total and len(own) < 2) or (stands_out and len(own) <= candidate.out_of_place)
        large_enough = follows_total or self._is_largest(place)
        in_doubt = place >= self._foot and candidate.has_figures and is_footer and large_enough
        return _Verdict.IN_DOUBT if in_doubt else _Verdict.RECORD

    def _by_workbook(self, candidate: Candidate, run: Run | None, own: Collection[Cell]) -> _Verdict | None:
        """Return None where the workbook says nothing, or the formula may as well estimate a record's value."""
        mark, profile = candidate.mark, self._profile
        if mark is None or mark.declared:
            return mark and _Verdict.TOTAL
        columns = mark.columns & profile.figures
        if not columns & profile.shape.used and (candidate.has_id or not candidate.is_unlike_records):
            return None
        if candidate.has_id or len(own) > 1:
            return _Verdict.IN_DOUBT if run or candidate.is_labelled else None
        if run or candidate.is_labelled or candidate.out_of_place or not own:
            return _Verdict.TOTAL if columns or not own else None
        return _Verdict.IN_DOUBT

    def _labelled_sum(self, place: int, run: Run, own: Collection[Cell], neighbour: Row | None) -> _Verdict:
        candidate = self._candidates[place]
        assert candidate.label
        rest = candidate.label.rest
        if own:
            return _Verdict.IN_DOUBT if run.addends > 1 or candidate.is_unlike_records else _Verdict.RECORD
        if rest and neighbour and rest in {letters_of(str(cell)) for cell in neighbour.cells}:
            return _Verdict.TOTAL
        if not rest:
            return _Verdict.TOTAL if run.addends > 1 or candidate.is_unlike_records else _Verdict.SUBTOTAL
        # "Total Energies" may be a vendor.
        clear = run.addends > 1 if candidate.is_unlike_records else not run.by_chance and place >= self._foot
        return _Verdict.TOTAL if clear else _Verdict.SUBTOTAL

    def _unlabelled_sum(self, place: int, run: Run, own: Collection[Cell], neighbour: Row | None) -> _Verdict:
        """Its label, if it has one, is in words that we do not know."""
        candidate = self._candidates[place]
        whole_table = not run.start and run.addends > 1 and (place >= self._foot or not place)
        beyond_chance = whole_table and (run.addends > 2 or run.columns > 1)
        if candidate.label:
            if own or run.addends < 2:
                return _Verdict.RECORD
            return _Verdict.TOTAL if beyond_chance and not candidate.label.rest else _Verdict.SUBTOTAL
        if not own:
            bare = not candidate.words and (candidate.lacks_id or len(candidate.lacks) > 1)
            clear = (beyond_chance and not candidate.words) or (whole_table and bare)
            return _Verdict.TOTAL if clear else _Verdict.SUBTOTAL
        if len(own) > 1 or any(str(cell).strip().casefold() in TRUTHS for cell in own):
            return _Verdict.RECORD
        [text] = map(str, own)
        if candidate.out_of_place and candidate.lacks and not any(map(str.isdigit, text)):
            return _Verdict.TOTAL if beyond_chance else _Verdict.SUBTOTAL
        names_group = neighbour and any(f" {cell} " in f" {text} " for cell in neighbour.cells if not is_blank(cell))
        return _Verdict.SUBTOTAL if names_group else _Verdict.IN_DOUBT

    def _labelled_only(self, place: int, is_statistic: bool) -> _Verdict:
        """Judge a row that has a label and no words of its own, but does not add up."""
        candidate, at_foot = self._candidates[place], place >= self._foot
        label = candidate.label
        assert label
        if not label.rest and not candidate.words:
            sparse = candidate.has_figures and len(candidate.lacks) > (0 if at_foot else 1)
            statistic = label.sort == "statistic" and is_statistic and at_foot
            if candidate.out_of_place or candidate.lacks_id or sparse or statistic:
                return _Verdict.TOTAL
        if candidate.out_of_place or (candidate.lacks and not candidate.words):
            return _Verdict.IN_DOUBT
        if label.rest and label.rest not in self._labelled_groups:
            return _Verdict.IN_DOUBT if at_foot and self._is_largest(place) else _Verdict.RECORD
        if at_foot or label.rest:
            return _Verdict.IN_DOUBT
        could_include_row_above = any(0 < abs(it[place - 1]) <= abs(it[place]) for it in self._amounts.values())
        return _Verdict.IN_DOUBT if label.sort == "total" and place and could_include_row_above else _Verdict.RECORD

    @cached_property
    def _largest(self) -> dict[int, float]:
        return {at: max(map(abs, amounts[: self._foot]), default=0) for at, amounts in self._amounts.items()}

    def _is_largest(self, place: int) -> bool:
        larger = [abs(amounts[place]) > self._largest[at] for at, amounts in self._amounts.items() if amounts[place]]
        return self._foot > 1 and bool(larger) and all(larger)

    def _record_shaped_sums(self, set_aside: Collection[int]) -> Collection[int]:
        """Return the places of rows that only the arithmetic marks as totals."""
        profile = self._profile
        if not profile.first_figure:
            return ()
        places = [place for place in range(len(self._rows)) if place not in set_aside]
        amounts = self._column(profile.first_figure[0])
        footers = [amounts[place] for place in set_aside if place >= self._foot]
        for order, least_addends in ((places, 2), (places[::-1], 3)):
            runs = sums_throughout([amounts[place] for place in order])
            sums = {order[position] for position in runs}
            telling = len(runs) > 2 or any(not run.by_chance and run.addends >= least_addends for run in runs.values())
            # In a pivot table, the grand total adds up the groups' rows, and so bears them out.
            grand_total = sum(amounts[place] for place in sums)
            telling |= any(isclose(footer, grand_total) for footer in footers)
            if telling and any(run.addends > 1 for run in runs.values()) and self._are_named_apart(sums):
                return sums
        return ()

    def _below_grand_total(self, findings: Mapping[int, _Finding]) -> Collection[int]:
        """Return the places of a few last rows, such as "VAT" or "Remaining", that follow the sum of all others."""
        for place, (verdict, run) in sorted(findings.items(), reverse=True)[:_MOST_FOOTERS]:
            if run and run.start:
                break  # the rows above it are a group of records with a subtotal of their own
            label = self._candidates[place].label
            below = set(range(place + 1, len(self._rows))).difference(self._others, findings)
            is_grand_total = verdict is _Verdict.TOTAL and run and not (label and label.rest)
            # A total on top is followed by its records.
            if is_grand_total and place > 1 and 0 < len(below) <= _MOST_FOOTERS and self._are_named_apart(below):
                return below
        return ()

    def _are_named_apart(self, places: set[int]) -> bool:
        """Whether none of these rows has a name that a record has, or that the policy declares."""
        for column in self._profile.usual_texts:
            cells = self._rows.column(column)
            of_records = {cell for place, cell in enumerate(cells) if place not in places}
            if any(cells[place] in of_records or self._profile.is_choice(column, cells[place]) for place in places):
                return False
        return True
