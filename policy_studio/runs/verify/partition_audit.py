"""Which outcome of which record each logged decision of a page is, and whether replay agrees with it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import itemgetter, not_
from typing import Any, Final, NamedTuple

from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.partitions import StoredPage
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges
from policy_studio.logic.rules import Outcome
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.reasoner.relational.partitioning import subject_of
from policy_studio.runs.partition import PartitionReasoner, RunSetting, unlogged_entries
from policy_studio.runs.questions import OutcomeQuestions, named_in, survive_reading

_NO_DECISION: Final = "An entry is not in the form of a decision."


@dataclass(frozen=True, slots=True)
class LoggedPage:
    setting: RunSetting
    stored: StoredPage
    checks_proofs: bool


class Decided(NamedTuple):
    """Of which records a page decides one outcome."""

    outcome: int  # its place among the policy's
    times: int  # how often the policy asks for it
    ids: Sequence[int]
    records: Sequence[int]  # each has its own number among those of its kind in the run


@dataclass(slots=True)
class AuditedPage:
    run: int
    problem: str = ""
    decisions: int = 0  # that were replayed
    steps: int = 0  # or lines
    mismatches: list[tuple[int, str, Any, Any]] = field(default_factory=list)  # id, question, recorded, replayed
    records: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind, the position of each name
    decided: list[Decided] = field(default_factory=list)


class Part(NamedTuple):
    """A page's decisions about the records of one kind, or about none."""

    table: RecordTable
    records: list[Any]  # their entries
    numbers: list[int]  # as in `Decided`
    decisions: list[Any]
    rows: list[int]  # of each decision's record
    left_out: frozenset[int] = frozenset()  # rows that were refused, or taken from an earlier run


class PageAudit(ABC):
    def __init__(self, page: LoggedPage) -> None:
        self.page = page
        self.found = AuditedPage(page.stored.run)
        self.place = f"Entry {page.stored.run} (run)"

    @abstractmethod
    def subjects(self, decisions: list[Any]) -> list[Any]:
        """The position of each one's record, or None."""

    @abstractmethod
    def takes(self, outcome: Outcome) -> bool:
        """Whether a proof of this form can decide it."""

    @abstractmethod
    def audit(self, part: Part, groups: dict[int, list[int]]) -> None:
        """Replay and check the decisions at these places, which are grouped by outcome."""

    def run(self) -> None:
        decisions = loads(self.page.stored.decisions)
        self.place = whole_page = f"Decisions {decisions[0][1]} to {decisions[-1][1]}"
        self.reasoner, self.records = PartitionReasoner(self.page.setting), loads(self.page.stored.records)
        require(set(map(len, decisions)) == {1 + len(DecisionEntry._fields)}, _NO_DECISION)
        cited = self.subjects(decisions)
        self.place = whole_page
        require(set(map(type, cited)) <= {int, type(None)}, _NO_DECISION)
        uncited = [entry for entry, at in zip(decisions, cited, strict=True) if at is None] if None in cited else []
        for part in [*self._logged_parts(decisions, cited), *self._unlogged_parts(uncited)]:
            groups = self._by_outcome(part)
            self.place = whole_page
            self.audit(part, groups)
        self.found.decisions = len(decisions)

    def compared(self, part: Part, at: int, places: list[int], answers: list[str]) -> tuple[list[Any], list[int]]:
        """Sets one outcome's decisions beside the answer for each row. Gives their entries and their rows."""
        entries, rows = [part.decisions[place] for place in places], [part.rows[place] for place in places]
        if self.reasoner.outcomes[at].outcome.variables and not part.left_out.isdisjoint(rows):
            entry, row = next(pair for pair in zip(entries, rows, strict=True) if pair[1] in part.left_out)
            self.place = f"Decision {entry[1]}"
            raise Rejected(f"{part.table.names[row]} is refused, or is an earlier run's, so it gets no decision.")
        replayed = list(map(answers.__getitem__, rows))
        if replayed != list(map(itemgetter(5), entries)):
            pairs = zip(entries, replayed, strict=True)
            self.found.mismatches += [(it[1], it[4], it[5], answer) for it, answer in pairs if it[5] != answer]
        times = sum(map(self.reasoner.outcomes[at].asks_as, self.reasoner.outcomes))
        ids, numbers = list(map(itemgetter(1), entries)), list(map(part.numbers.__getitem__, rows))
        self.found.decided.append(Decided(at, times, ids, numbers))
        return entries, rows

    def _logged_parts(self, decisions: list[Any], cited: list[Any]) -> Iterator[Part]:
        positions, entries = self.page.stored.positions, self.records
        kinds, tables = list(map(itemgetter(1), entries)), self.reasoner.unpacked(entries).records
        for kind in dict.fromkeys(kinds):
            own = [at for at, other in enumerate(kinds) if other == kind]
            table, rows = as_table(kind, tables[kind]), {positions[at]: row for row, at in enumerate(own)}
            self.found.records[kind] = dict(zip(table.names, rows, strict=True))
            require(len(self.found.records[kind]) == len(rows), "A record stands twice.")
            numbers = _numbers_in(list(rows), self.page.setting.run["records"])
            ours = bytes(map(rows.__contains__, cited))
            about, of_each = list(compress(decisions, ours)), list(map(rows.__getitem__, compress(cited, ours)))
            left_out = {table.rows[name] for name, record in table.apart.items() if record.refused}
            if earlier := self.page.setting.run.get("earlier"):
                left_out |= {row for position, row in rows.items() if in_ranges(position, earlier)}
            yield Part(table, [entries[at] for at in own], numbers, about, of_each, frozenset(left_out))

    def _unlogged_parts(self, decisions: list[Any]) -> Iterator[Part]:
        """A proof cites no record if it is about none, or about one that only the policy names."""
        by_kind: dict[str, list[tuple[Any, str]]] = defaultdict(list)
        for entry in decisions:
            self.place = f"Decision {entry[1]}"
            named = named_in(self.reasoner.policy.question(entry[4])) or (("", ""),)
            by_kind[named[0][0]].append((entry, named[0][1]))
        for kind, pairs in by_kind.items():
            table = RecordTable(kind, self.reasoner.policy.book.names.get(kind, ()) if kind else [""], {})
            for entry, name in pairs:
                self.place = f"Decision {entry[1]}"
                require(kind not in self.page.setting.run["given"] and name in table, "It cites no record.")
            about, rows = [entry for entry, _ in pairs], [table.rows[name] for _, name in pairs]
            yield Part(table, unlogged_entries(table), list(range(len(table))), about, rows)

    def _by_outcome(self, part: Part) -> dict[int, list[int]]:
        """The places of the decisions. Each question's words must mean an outcome, about the proof's record."""
        reasoner, names = self.reasoner, part.table.names
        outcomes = {at: asked for at, asked in enumerate(reasoner.outcomes) if self._is_about(asked, part.table)}
        groups, shapes = defaultdict[int, list[int]](list), reasoner.outcomes[0].shapes(names)
        by_heading: dict[str, list[int]] = defaultdict(list)
        for place, heading in enumerate(map(itemgetter(7), part.decisions)):
            by_heading[heading].append(place)
        known_by_words = not part.table.kind or survive_reading(names)  # else our own words could mean another record
        for at, asked in outcomes.items() if known_by_words else ():
            texts, about, only = asked.texts(names, shapes), asked.logged_records(names), _row_named(asked, part.table)
            places = by_heading[asked.name]
            pairs = zip(map(part.decisions.__getitem__, places), map(part.rows.__getitem__, places), strict=True)
            fits = [entry[4] == texts[row] and entry[8] == about[row] and only in (None, row) for entry, row in pairs]
            groups[at], by_heading[asked.name] = list(compress(places, fits)), list(compress(places, map(not_, fits)))
        for place in sorted(chain(*by_heading.values())):  # another version may word a question differently
            groups[self._outcome_meant(part.decisions[place], part.table, part.rows[place], outcomes)].append(place)
        return {at: places for at, places in groups.items() if places}

    def _is_about(self, asked: OutcomeQuestions, table: RecordTable) -> bool:
        subject = subject_of(asked.outcome)
        fits = subject is not None and subject.kind == table.kind and (subject.name is None or subject.name in table)
        return fits and self.takes(asked.outcome)

    def _outcome_meant(self, entry: Any, table: RecordTable, row: int, outcomes: dict[int, OutcomeQuestions]) -> int:
        self.place, name, meant = f"Decision {entry[1]}", table.names[row], []
        for at, asked in outcomes.items():
            query = asked.query_about(asked.logged_records([name])[0])
            if _row_named(asked, table) in (None, row) and self.reasoner.policy.reads_as(entry[4], query):
                meant.append(at)
        require(meant, "The question: its words do not mean the query that was answered.")
        meant = [at for at in meant if entry[8] == outcomes[at].logged_records([name])[0]]
        require(meant, "It names another record than that of its proof.")
        require(entry[7] == outcomes[meant[0]].name, f"Its heading is not “{outcomes[meant[0]].name}”.")
        return meant[0]


def _row_named(asked: OutcomeQuestions, table: RecordTable) -> int | None:
    subject = subject_of(asked.outcome)
    return None if subject is None or subject.name is None else table.rows[subject.name]


def _numbers_in(positions: list[int], ranges: list[list[int]]) -> list[int]:
    """Each one's place among all that the ranges hold."""
    numbers: dict[int, int] = {}
    before, low, high = 0, min(positions), max(positions)
    for first, count in ranges:
        if first <= high and low < first + count:
            numbers |= {at: before + at - first for at in positions if first <= at < first + count}
        before += count
    require(len(numbers) == len(positions), "It cites a record of another run.")
    return list(map(numbers.__getitem__, positions))
