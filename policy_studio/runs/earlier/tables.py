"""Which rows of an earlier table still stand, given the tables that were read after it.

A record with an id stands until a later table lists that id. Rows without ids are never matched one to one, so the
table as a whole is compared with later ones, and a row that may or may not have been read again is doubtful.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from policy_studio.logic.records import Record

# Fewer rows than this can be alike by chance, as two meals of one price on one day are.
_FEWEST_ROWS_OF_AN_EDITION: Final = 3


@dataclass(frozen=True, eq=False)
class RunTable:
    """The records of one kind that a table, or a file of sentences, listed in one run."""

    kind: str
    label: str
    digest: str  # of its file
    records: Sequence[Record]
    has_ids: bool
    run: int = 0  # its number, or 0 for today's
    erased_rows: int = 0
    may_lack_rows: bool = False  # a row could not be split into cells
    of_lost_kind: bool = False  # it held a kind that today's version lacks, which may have been renamed to `kind`

    def has_id(self, record: Record) -> bool:
        """Return False for a record that is named after its row, as is one with a blank id or with another row's."""
        return self.has_ids and not (record.doubtful and record.name.endswith(f"({record.source})"))

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(fact.predicate for record in self.records for fact in record.facts if len(fact.arguments) == 1)

    def contents(self, fields: frozenset[str]) -> dict[int, Hashable]:
        """Return each row's cells in these fields, by the number of the row."""
        if fields not in self._contents:
            self._contents[fields] = {
                _row_of(record): frozenset(
                    (fact.predicate, fact.outcome) for fact in record.facts if fact.predicate in fields
                )
                for record in self.records
            }
        return self._contents[fields]

    @cached_property
    def _contents(self) -> dict[frozenset[str], dict[int, Hashable]]:
        return {}


@dataclass(frozen=True, slots=True)
class Remainder:
    """What is left of an earlier table."""

    records: list[Record]
    may_lack_rows: bool = False
    resembles: RunTable | None = None  # the later table that may hold some of these rows again


class LaterTables:
    """Takes the tables of each run in turn, from today's back to the oldest."""

    def __init__(self) -> None:
        self.ids: dict[str, set[str]] = defaultdict(set)  # by kind
        self._tables: list[RunTable] = []

    def add(self, tables: Sequence[RunTable]) -> None:
        self._tables += tables
        for table in tables:
            self.ids[table.kind].update(record.name for record in table.records if table.has_id(record))

    def remainder(self, table: RunTable) -> Remainder:
        """Return the rows of a table that none of the tables added so far has replaced."""
        later = [other for other in self._tables if other.kind == table.kind or table.of_lost_kind]
        namesakes = [other for other in later if other.label == table.label]
        if any(other.digest == table.digest for other in namesakes):
            return Remainder([])
        listed = [self.ids[kind] for kind in {other.kind for other in later}]
        left = [
            record
            for record in table.records
            if not (table.has_id(record) and any(record.name in ids for ids in listed))
        ]
        replaced: set[int] = set()
        doubtful: set[int] = set()
        resembles = None
        for other in later:
            if left and not (table.has_ids and other.has_ids):
                its_replaced, its_doubtful = _compare(table, other)
                replaced |= its_replaced
                doubtful |= its_doubtful
                if its_doubtful and resembles is None:
                    resembles = other
        left = [record for record in left if _row_of(record) not in replaced]
        # Once every sure row of a table has been read again, its unsure rows have been mended or removed.
        has_sure_rows = not all(record.doubtful for record in table.records)
        if all(record.doubtful for record in left) and (has_sure_rows or (namesakes and not table.of_lost_kind)):
            return Remainder([])
        if doubtful.isdisjoint(map(_row_of, left)):
            return Remainder(left, table.may_lack_rows)
        left = [replace(record, doubtful=True) if _row_of(record) in doubtful else record for record in left]
        return Remainder(left, table.may_lack_rows, resembles)


def _compare(earlier: RunTable, later: RunTable) -> tuple[set[int], set[int]]:
    """Return the rows of the earlier table that the later one replaces, and those that it may replace."""
    if not (fields := earlier.fields & later.fields):
        return set(), set()
    old, new = earlier.contents(fields), later.contents(fields)
    unmatched, recurring = Counter(new.values()), set()
    for row, content in old.items():
        if unmatched[content]:
            unmatched[content] -= 1
            recurring.add(row)
    enough = max(_FEWEST_ROWS_OF_AN_EDITION, len(old) / 2)
    looks_alike = recurring and earlier.label == later.label and earlier.fields == later.fields
    if not looks_alike or len(recurring) + later.erased_rows < enough:
        return set(), recurring if 2 * len(recurring) < len(old) else set(old)
    # The later table is a new edition of the earlier. Any row that it lacks may be an older state of an erased one.
    if later.erased_rows:
        return set(old), set()
    # If its rows kept their places, the others were corrected there.
    kept_places = sum(new.get(row) == content for row, content in old.items()) >= enough
    replaced = recurring | (old.keys() & new.keys() if kept_places else set())
    return replaced, old.keys() - replaced


def _row_of(record: Record) -> int:
    assert record.source
    return record.source.number
