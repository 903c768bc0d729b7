"""The facts of a page of records, read from the log's entries a column at a time.

To read every cell into a `Fact` would take longer than the whole check. So a column keeps its cells as JSON has them,
and each distinct cell is read when it is needed, by the kernel's own functions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import zip_longest
from operator import itemgetter
from typing import Final, TypeAlias

from policy_studio.checker.batch.columns import Column
from policy_studio.checker.kernel import dates
from policy_studio.checker.kernel.errors import Json, require
from policy_studio.checker.kernel.evidence import DayList, Evidence
from policy_studio.checker.kernel.model import DAY_LIST, Fact
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.premises import Background
from policy_studio.checker.kernel.reader import Reader
from policy_studio.checker.kernel.scalars import read_stated, read_strings, read_time
from policy_studio.checker.kernel.terms import Atom, Predicate
from policy_studio.checker.kernel.values import Outcome, Value
from policy_studio.checker.receipts.entries import NO_FACT, unpacked_record

_Cell: TypeAlias = bool | str | None
# This is what the facts state of one atom: a record's cell, or a tuple of cells where there are further facts.
Stated: TypeAlias = _Cell | tuple[_Cell, ...]

# These are positions in a record's entry, which `unpacked_record` reads whole. Most entries end before their extras.
_KIND: Final = 1
_NAME: Final = 2
_CELLS: Final = 5
_EXTRAS: Final = 6


class RecordPage:
    """Records of one kind, a row each, with the policy's facts and the run's lists of days.

    Without records there is one row, for what is about no record.
    """

    def __init__(
        self, reader: Reader, policy: Policy, run: Json, records: Sequence[Json], days: Sequence[Json]
    ) -> None:
        self.policy = policy
        self.size = len(records) or 1
        self.kind: str | None = records[0][_KIND] if records else None
        self.names: list[str] = list(map(itemgetter(_NAME), records))
        self.evidence = Evidence(policy, read_strings(run["given"]), (), whole=False)
        lists = [unpacked_record(entry, run) for entry in days]
        require(all(it["kind"] == DAY_LIST for it in lists), "what it cites as a list of days is none")
        for written in lists:
            self.evidence.add_record(reader.record(written))
        # A page's shifts pass the same days over and over.
        self.counts_in_shift = cache(partial(dates.counts_in_shift, self.evidence))
        self.now = None if run["as_of"] is None else read_time(run["as_of"])

        require(set(map(itemgetter(_KIND), records)) <= {self.kind}, f"a record is no {self.kind}")
        fields = run["fields"].get(self.kind, [])
        columns = zip_longest(*map(itemgetter(_CELLS), records), fillvalue=NO_FACT)
        self._cells: dict[str, Sequence[_Cell]] = {fields[position]: cells for position, cells in enumerate(columns)}
        require(len(set(fields)) == len(fields), "a field stands twice")
        self._further_facts: dict[Predicate, list[tuple[int, _Cell]]] = defaultdict(list)  # Each comes with its row.
        self._add_facts_of_policy()
        for row, record in enumerate(records):
            if len(record) > _EXTRAS:
                self._add_extras(reader, row, record)
        self._stated: dict[Predicate, Column] = {}

    def _add_facts_of_policy(self) -> None:
        facts = self.policy.book.facts
        if not facts:
            return
        row_of: dict[Value, int] = {name: row for row, name in enumerate(self.names)}
        require(len(row_of) == len(self.names), "a record stands twice")
        for fact in facts:
            for row in self._rows_covered_by(fact, row_of):
                self._further_facts[fact.atom.predicate].append((row, fact.written))

    def _rows_covered_by(self, fact: Fact, row_of: dict[Value, int]) -> Sequence[int]:
        """Return the rows that a fact of the policy speaks of."""
        predicate, arguments = fact.atom
        if not arguments:
            return range(self.size)  # A fact about no record holds for every row.
        if predicate.argument_kinds == (self.kind,) and arguments[0] in row_of:
            return [row_of[arguments[0]]]
        return []

    def _add_extras(self, reader: Reader, row: int, entry: Json) -> None:
        """Take in the facts of a record that are in none of its cells."""
        _, kind, name, _, _, _, *further = entry
        extras = unpacked_record(["record", kind, name, None, None, [], *further], {"fields": {kind: []}})
        require(not extras.get("unreadable") and not extras.get("doubtful"), f"{name} was not read whole")
        require(
            extras.keys() <= {"kind", "name", "complete", "facts"}, f"{name} is refused, or has a field that it may not"
        )
        record = reader.record(extras)
        self.evidence.add_record(record)  # This confirms that they are facts of this record.
        for fact in record.facts:
            self._further_facts[fact.atom.predicate].append((row, fact.written))

    def stated(self, predicate: Predicate) -> Column:
        """Return the column of what is `Stated` of the predicate for each row."""
        if predicate not in self._stated:
            self._stated[predicate] = self._read_column(predicate)
        return self._stated[predicate]

    def _read_column(self, predicate: Predicate) -> Column:
        cells = self._cells.get(predicate.name) if predicate.argument_kinds else None
        if not cells and not self._further_facts[predicate]:
            return Column.constant(NO_FACT, self.size)
        stated: list[Stated] = list(cells or [NO_FACT] * self.size)
        if predicate.is_statement:  # Equal cells are read once, and Python takes 1 to equal True.
            require(set(map(type, stated)) <= {bool, str}, "a yes/no outcome must be true or false")
        for row, outcome in self._further_facts[predicate]:
            require(outcome != NO_FACT, "a fact is blank")
            stated[row] = (*_as_tuple(stated[row]), outcome)
        return Column.of(stated)

    def background(self, stated_of: Callable[[Predicate], Stated]) -> Background:
        """Return the background in which the kernel can work out the atoms of a row with these facts."""
        return Background(self.policy, _RowFacts(self.evidence, stated_of), self.now)


def _as_tuple(stated: Stated) -> tuple[_Cell, ...]:
    return stated if isinstance(stated, tuple) else (stated,)


class _RowFacts(Evidence):
    """The evidence of one row. Its rules read no other record, so these four questions are all that they can ask."""

    def __init__(self, of_page: Evidence, stated_of: Callable[[Predicate], Stated]) -> None:
        self._of_page, self._stated_of = of_page, stated_of

    def stated(self, atom: Atom) -> Sequence[Outcome]:
        predicate = atom.predicate
        cells = _as_tuple(self._stated_of(predicate))
        require(None not in cells or predicate.is_optional, "“{}” cannot be none", predicate.name)
        return [read_stated(cell, predicate.sort) for cell in cells if cell != NO_FACT]

    def exists(self, kind: str, name: Value) -> bool:
        return True

    def is_unreadable(self, atom: Atom) -> bool:
        return False  # A page has no record that was not read whole.

    def day_list(self, name: str) -> DayList | None:
        return self._of_page.day_list(name)
