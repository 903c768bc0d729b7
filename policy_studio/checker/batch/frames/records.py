"""The facts of a run, read from the log's entries a column at a time.

To read every cell into a `Fact` would take longer than the whole check. So a column keeps its cells as JSON has them,
and each distinct cell is read when it is needed, by the kernel's own functions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import count, zip_longest
from operator import itemgetter
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.frames.columns import Column
from policy_studio.checker.batch.frames.truths import HOLDS, WAITS
from policy_studio.checker.kernel import dates
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.model import DAY_LIST, NO_MARKS, Marks
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.reader import Reader
from policy_studio.checker.kernel.scalars import read_stated, read_strings, read_time
from policy_studio.checker.kernel.terms import DATE, Predicate
from policy_studio.checker.kernel.values import Outcome
from policy_studio.checker.receipts.entries import NO_FACT, unpacked_record

_Cell: TypeAlias = bool | str | None
Arguments: TypeAlias = tuple[Any, ...]  # These are names of records, or dates.

# These are positions in a record's entry, which `unpacked_record` reads whole. Most entries end with their cells.
_KIND: Final = 1
_NAME: Final = 2
_CELLS: Final = 5
_EXTRAS: Final = 6


class Facts(NamedTuple):
    """What is stated of an atom, where that is more than a record's cell."""

    written: tuple[_Cell, ...]
    is_unreadable: bool


Stated: TypeAlias = _Cell | Facts

NO_FACTS: Final = Facts((), is_unreadable=False)


def as_facts(stated: Stated) -> Facts:
    return stated if isinstance(stated, Facts) else Facts(() if stated == NO_FACT else (stated,), is_unreadable=False)


def outcomes_of(stated: Stated, predicate: Predicate) -> list[Outcome]:
    """Return every outcome that a fact gives the atom."""
    written = as_facts(stated).written
    require(None not in written or predicate.is_optional, "“{}” cannot be none", predicate.name)
    return [read_stated(cell, predicate.sort) for cell in written]


def is_tabled(predicate: Predicate) -> bool:
    """Return True if the predicate is about one record or none, so that all of its atoms fit in one column."""
    return len(predicate.argument_kinds) <= 1 and DATE not in predicate.argument_kinds


class Table:
    """The records of one kind, a row each, in the order of their entries."""

    def __init__(self, names: Sequence[str], *, is_complete: bool) -> None:
        self.names = names
        self.is_complete = is_complete
        self.rows: dict[Any, int] = dict(zip(names, count()))
        self.cells: dict[Predicate, Sequence[_Cell]] = {}
        self.marks: dict[int, Marks] = {}  # The key is a row. Most rows have none.
        # This is the truth of "the record exists". A doubtful one can make a condition fail, but never hold.
        self.existence = bytearray([HOLDS]) * len(names)
        require(len(self.rows) == len(names), "a record stands twice")

    def names_at(self, rows: Sequence[int]) -> Column:
        return Column.unshared(self.names).take(rows)

    def existence_at(self, rows: Sequence[int]) -> bytes:
        return bytes(map(self.existence.__getitem__, rows))


class Records:
    """A run's records and lists of days, with the policy's own facts."""

    def __init__(self, reader: Reader, policy: Policy, run: Json, entries: Iterable[Json], *, erased: bool) -> None:
        """`erased` says that some of the run's records may have been erased."""
        self.after_erasure = erased
        self.now = None if run["as_of"] is None else read_time(run["as_of"])
        self._reader, self._book, self._run = reader, policy.book, run
        self._given = read_strings(run["given"])
        self._complete = set(read_strings(run["complete"])) - self._book.open_kinds
        self.tables: dict[str, Table] = {}
        # These are the facts that are in no cell, by predicate and then by arguments.
        self.further: dict[Predicate, dict[Arguments, tuple[_Cell, ...]]] = defaultdict(dict)
        self._columns: dict[Predicate, Column] = {}
        self.days = Evidence(policy, self._given, (), whole=False)  # It is only asked for lists of days.
        self.counts_in_shift = cache(partial(dates.counts_in_shift, self.days))  # Shifts pass the same days often.
        for fact in self._book.facts:
            self._add_fact(*fact.atom, fact.written)
        by_kind = defaultdict(list)
        for entry in entries:
            by_kind[entry[_KIND]].append(entry)
        for entry in by_kind.pop(DAY_LIST, ()):
            self.days.add_record(reader.record(unpacked_record(entry, run)))
        for kind, own in by_kind.items():
            self._add_table(kind, own)

    def _add_table(self, kind: str, entries: list[Json]) -> None:
        require(kind in self._given, "no {} was given", kind)
        names = list(map(itemgetter(_NAME), entries))
        require(set(map(type, names)) == {str}, "a record's name must be a string")
        table = self.tables[kind] = Table(names, is_complete=kind in self._complete)
        fields = self._run["fields"][kind]
        require(len(set(fields)) == len(fields), "a field stands twice")
        for position, cells in enumerate(zip_longest(*map(itemgetter(_CELLS), entries), fillvalue=NO_FACT)):
            predicate = self._reader.predicate(fields[position])
            require(predicate.argument_kinds == (kind,), f"“{predicate}” is no field of a {kind}")
            table.cells[predicate] = cells
        if max(map(len, entries)) > _EXTRAS:
            for row, entry in enumerate(entries):
                if len(entry) > _EXTRAS:
                    self._add_extras(table, row, entry)

    def _add_extras(self, table: Table, row: int, entry: Json) -> None:
        """Take in a record's marks, and those of its facts that are in none of its cells."""
        record = self._reader.record(unpacked_record([*entry[:_CELLS], [], *entry[_EXTRAS:]], self._run))
        for predicate in record.marks.complete:
            require(predicate.is_statement and len(predicate.argument_kinds) > 1, "only a relation is complete")
        table.marks[row] = record.marks
        if record.marks.is_doubtful:
            table.existence[row] = WAITS
        for (predicate, arguments), _, written in record.facts:
            is_own = predicate.argument_kinds[:1] == (record.kind,) and arguments[0] == record.name
            require(is_own, "a fact of {} is about something else", record.name)
            self._add_fact(predicate, arguments, written)

    def _add_fact(self, predicate: Predicate, arguments: Arguments, written: _Cell) -> None:
        facts = self.further[predicate]
        facts[arguments] = (*facts.get(arguments, ()), written)

    def table(self, kind: str) -> Table:
        """Return the records of a kind. Those of a kind that was not given are the ones that the policy names."""
        if kind not in self.tables:
            names = () if kind in self._given else self._book.names.get(kind, ())
            self.tables[kind] = Table(names, is_complete=kind in self._complete)
        return self.tables[kind]

    def is_erased(self, kind: str, name: object) -> bool:
        """Return whether a name that is referred to has lost its record. Raise Rejected if it never had one."""
        if kind == DATE or name in self.table(kind).rows:
            return False
        if self.after_erasure and kind in self._given:
            return True
        raise Rejected(f"the record of {name} is missing from the evidence")

    def stated_column(self, predicate: Predicate) -> Column:
        """Return what is `Stated` of each atom of a tabled predicate. One about no record has one row."""
        if predicate not in self._columns:
            self._columns[predicate] = self._read_column(predicate)
        return self._columns[predicate]

    def _read_column(self, predicate: Predicate) -> Column:
        if not predicate.argument_kinds:
            return Column.constant(self.stated(predicate, ()), 1)
        table = self.table(predicate.argument_kinds[0])
        stated: list[Stated] = list(table.cells.get(predicate) or [NO_FACT] * len(table.names))
        if predicate.is_statement:  # Equal cells are read once, and Python takes 1 to equal True.
            require(set(map(type, stated)) <= {bool, str}, "a yes/no outcome must be true or false")
        for (name,), written in self.further[predicate].items():
            if (row := table.rows.get(name)) is not None:
                stated[row] = Facts(as_facts(stated[row]).written + written, is_unreadable=False)
        for row, marks in table.marks.items():
            if predicate.name in marks.unreadable:
                stated[row] = Facts(as_facts(stated[row]).written, is_unreadable=True)
        return Column.of(stated)

    def stated(self, predicate: Predicate, arguments: Arguments) -> Facts:
        """Return what is stated of an atom that has no cell. A complete relation denies any pair that it omits."""
        marks = NO_MARKS
        if arguments and predicate.argument_kinds[0] != DATE:
            table = self.table(predicate.argument_kinds[0])
            marks = table.marks.get(table.rows[arguments[0]], NO_MARKS)
        written = self.further[predicate].get(arguments, (False,) if predicate in marks.complete else ())
        return Facts(written, predicate.name in marks.unreadable)

    def facts_of(self, predicate: Predicate, arguments: Arguments) -> Facts:
        """Return what is stated of any atom whose records are here."""
        if not arguments or not is_tabled(predicate):
            return self.stated(predicate, arguments)
        row = self.table(predicate.argument_kinds[0]).rows[arguments[0]]
        return as_facts(self.stated_column(predicate).at(row))

    def validate(self) -> None:
        """Read every fact, and require a record for each name that a fact has, if its kind has entries here."""
        named: dict[str | None, set[object]] = defaultdict(set)
        for kind, names in self._book.names.items():
            named[kind].update(names)
        for table in list(self.tables.values()):
            for predicate in table.cells:
                for stated in self.stated_column(predicate).values:
                    named[predicate.value_kind].update(_names_among(outcomes_of(stated, predicate), predicate))
        for predicate, facts in self.further.items():
            for arguments, written in facts.items():
                outcomes = outcomes_of(Facts(written, is_unreadable=False), predicate)
                named[predicate.value_kind].update(_names_among(outcomes, predicate))
                for kind, argument in zip(predicate.argument_kinds, arguments, strict=True):
                    named[kind].add(argument)
        for own_kind, referred_to in named.items():
            if own_kind is not None and (own_kind not in self._given or self.table(own_kind).names):
                for name in referred_to:
                    self.is_erased(own_kind, name)


def _names_among(outcomes: list[Outcome], predicate: Predicate) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome is not None] if predicate.value_kind else []
