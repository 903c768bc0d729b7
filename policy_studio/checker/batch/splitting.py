"""Cutting a run into partitions, each of which can be decided and checked as if it were the whole run.

Together they give the whole run's answers and selections. `split_keys` says by what key a policy allows that.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.split_keys import SplitKeys, find_keys
from policy_studio.checker.kernel.certificate import placed_at
from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.model import Rulebook
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.reader import Reader
from policy_studio.checker.kernel.scalars import read_stated
from policy_studio.checker.kernel.terms import Predicate
from policy_studio.checker.receipts.entries import NO_FACT, unpacked_record

# Given a kind, this yields its parsed record entries in order.
Entries: TypeAlias = Callable[[str], Iterable[Json]]

# Every partition reads all the shared rows, so it has at least this many times as many of its own.
_OWN_PER_SHARED_ROW: Final = 3
_MOST_OWN_ROWS: Final = 170_000  # Past this, memory matters more than the work that each partition repeats.
# These are positions in a record's entry. Most entries end with their cells.
_NAME: Final = 2
_CELLS: Final = 5
_UNKNOWN_KEY: Final = object()


class Partition(NamedTuple):
    """A part of a run. Rows count the record entries of their kind from 0, and are in order."""

    rows: Mapping[str, Sequence[int]]  # By kind, these are the rows that it holds.
    own: Mapping[str, Sequence[int]]  # It makes the decisions about these. Each row is just one partition's own.
    unasked: Mapping[str, frozenset[str]]  # By predicate, these are records that it holds but does not ask that of.


def split_run(
    policy: Json, run: Json, queries: Iterable[Json], sizes: Mapping[str, int], entries: Entries, rows_wanted: int
) -> list[Partition]:
    """Return the run's partitions, of which there is one if it is small or cannot be split. Raises Rejected.

    `sizes` gives the number of record entries of each kind. Every query must be put to every partition, for its own
    records. The first partition also makes the decisions that are about no entry.
    """
    everything = {kind: range(size) for kind, size in sizes.items()}
    whole = [Partition(everything, everything, {})]
    if max(sizes.values(), default=0) <= rows_wanted:
        return whole
    with placed_at("The run"):
        reader = Reader(policy)
        asked = map(reader.query, queries)
        split = find_keys(Policy(reader.rulebook), asked, sizes, most_shared=rows_wanted // 10)
        if split is None:
            return whole
        shared = sum(size for kind, size in sizes.items() if kind not in split.keys)
        most_rows = max(rows_wanted, shared, min(_OWN_PER_SHARED_ROW * shared, _MOST_OWN_ROWS))
        if sum(sizes.values()) - shared <= most_rows:
            return whole
        return _Dealer(reader.rulebook, run, split, sizes, entries).partitions(most_rows) or whole


class _Dealer:
    """Deals the rows of the split kinds out to partitions. It keeps a number for each row, and not its entry."""

    def __init__(self, book: Rulebook, run: Json, split: SplitKeys, sizes: Mapping[str, int], entries: Entries) -> None:
        self._book, self._run, self._split, self._sizes, self._entries = book, run, split, sizes, entries
        self._groups: dict[Hashable, int] = {}  # Rows with one key make a group. Groups are numbered as they appear.
        self._group_of_row: dict[str, array[int]] = {}
        # Every partition holds these rows, by kind. One that the policy names must exist in each, and one whose key is
        # unknown may be a member of any total.
        self._named: dict[str, dict[int, str]] = defaultdict(dict)
        self._keyless: dict[str, set[int]] = defaultdict(set)
        for kind, key in split.keys.items():
            if key:
                self._read_keys(kind, key)
            elif names := set(book.names.get(kind, ())):
                rows = enumerate(entry[_NAME] for entry in entries(kind))
                self._named[kind] = {row: name for row, name in rows if name in names}

    def _read_keys(self, kind: str, key: Predicate) -> None:
        fields = self._run["fields"][kind]
        column = fields.index(key.name) if key.name in fields else len(fields)
        named = set(self._book.names.get(kind, ()))
        groups = self._group_of_row[kind] = array("q")
        for row, entry in enumerate(self._entries(kind)):
            name, cells = entry[_NAME], entry[_CELLS]
            if name in named:
                self._named[kind][row] = name
            if name in named or len(entry) > _CELLS + 1:
                value = self._key_among_facts(entry, key)
            elif column < len(cells) and cells[column] != NO_FACT:
                value = read_stated(cells[column], key.sort)
            else:
                value = _UNKNOWN_KEY
            if value is _UNKNOWN_KEY:
                self._keyless[kind].add(row)
            groups.append(self._groups.setdefault(value, len(self._groups)))

    def _key_among_facts(self, entry: Json, key: Predicate) -> Hashable:
        """Return the key of a record that may have facts outside its cells. It is unknown unless they give just one."""
        name, facts = entry[_NAME], unpacked_record(entry, self._run)["facts"]
        stated = {read_stated(fact["outcome"], key.sort) for fact in facts if fact["statement"] == [key.name, name]}
        stated.update(fact.outcome for fact in self._book.facts if fact.atom == (key, (name,)))
        return stated.pop() if len(stated) == 1 else _UNKNOWN_KEY

    def partitions(self, most_rows: int) -> list[Partition]:
        """Return the partitions, or none if a row whose key is unknown would range over the rows of all of them."""
        if self._keyless and self._split.joins_rows:
            return []
        place_of_group = self._placed_groups(most_rows)
        owned: list[dict[str, Sequence[int]]] = [{} for _ in range(max(place_of_group, default=-1) + 1)]
        for kind, groups in self._group_of_row.items():
            dealt = [array("q") for _ in owned]
            for row, group in enumerate(groups):
                dealt[place_of_group[group]].append(row)
            for own, rows in zip(owned, dealt, strict=True):
                own[kind] = rows
        for kind in (kind for kind, key in self._split.keys.items() if key is None):
            size = self._sizes[kind]
            step = _even_share(size, most_rows)
            owned += [{kind: range(start, min(start + step, size))} for start in range(0, size, step)]

        # A home record goes with the rows that refer to it. The first partition has all other shared records.
        home, home_names = self._split.home, []
        owned[0] |= {kind: range(size) for kind, size in self._sizes.items() if kind not in self._split.keys}
        if home is not None:
            home_names = [entry[_NAME] for entry in self._entries(home)]
            places = [place_of_group[self._groups[name]] if name in self._groups else 0 for name in home_names]
            for place, own in enumerate(owned):
                own[home] = [row for row, its_place in enumerate(places) if its_place == place]
        return [self._partition(own, home_names) for own in owned]

    def _placed_groups(self, most_rows: int) -> list[int]:
        """Return the partition of each group. Groups fill one partition after another, about evenly."""
        counts: Counter[int] = Counter()
        for groups in self._group_of_row.values():
            counts.update(groups)
        share = _even_share(counts.total(), most_rows)
        places, place, filled = [], 0, 0
        for group in range(len(self._groups)):
            if filled >= share:
                place, filled = place + 1, 0
            places.append(place)
            filled += counts[group]
        return places

    def _partition(self, owned: Mapping[str, Sequence[int]], home_names: Sequence[str]) -> Partition:
        own = {kind: owned.get(kind, range(0)) for kind in self._sizes}
        rows: dict[str, Sequence[int]] = {kind: range(size) for kind, size in self._sizes.items()}
        foreign: dict[str, frozenset[str]] = {}
        for kind in self._split.keys:
            named, keyless = self._named.get(kind, {}), self._keyless.get(kind, set())
            rows[kind] = array("q", sorted({*own[kind], *named, *keyless})) if named or keyless else own[kind]
            if named:
                foreign[kind] = frozenset(named[row] for row in named.keys() - keyless - set(own[kind]))
        if (home := self._split.home) is not None and self._local_about(home):
            foreign[home] = frozenset(home_names) - {home_names[row] for row in own[home]}
        unasked = {it.name: names for kind, names in foreign.items() if names for it in self._local_about(kind)}
        return Partition(rows, own, unasked)

    def _local_about(self, kind: str) -> list[Predicate]:
        """Return the local predicates whose only argument is a record of this kind."""
        return [predicate for predicate in self._split.local if predicate.argument_kinds == (kind,)]


def _even_share(total: int, most: int) -> int:
    """Return the size of the parts if the total is cut evenly into as few as can be, of up to `most` each."""
    parts = max(-(-total // most), 1)
    return max(-(-total // parts), 1)
