"""Reading back what a policy's earlier runs took from their own files, as today's version would read it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Final

from policy_studio.analysis.evidence_migration import carried
from policy_studio.audit.history import data_problem
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import as_ranges
from policy_studio.audit.stored.records import unpacked_evidence
from policy_studio.audit.stored.runs import StoredRuns
from policy_studio.checker.batch.run_invariants import positions_in
from policy_studio.checker.receipts.cases import is_row_name
from policy_studio.evidence.model import Data
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST, Evidence, Record, Source
from policy_studio.logic.rules import Rulebook
from policy_studio.runs.earlier.tables import RunTable

_EARLIER_LABEL: Final = re.compile(r" of run (\d+)\Z")


def earlier_source(source: Source, run: int) -> Source:
    """Return the source as a later run gives it, since next month's file may well have the same name."""
    return source._replace(file=f"{source.file} of run {run}")


def run_of_source(source: Source | None) -> int:
    """Return the number of the earlier run that a source is of, or 0 if it is one of its own run's files."""
    found = _EARLIER_LABEL.search(source.file) if source else None
    return int(found[1]) if found else 0


def distinct_runs(log: Log, positions: Sequence[int], today: Data) -> list[int]:
    """Return one run for each set of files other than today's, newest first. One without typed facts is preferred."""

    def reading(files: Iterable[Sequence[str]], kinds: Iterable[str]) -> Hashable:
        return frozenset(map(tuple, files)), frozenset(kinds)

    alike: dict[Hashable, list[int]] = defaultdict(list)
    for position in reversed(positions):
        run = log.events["run"][position]
        alike[reading(run["files"], run["given"])].append(position)
    alike.pop(reading(((file.name, file.sha256) for file in today.files), today.evidence.records), None)
    return [next((run for run in runs if not _has_typed_facts(log, run)), runs[0]) for runs in alike.values()]


def _has_typed_facts(log: Log, run: int) -> bool:
    """Return True if the run used a typed fact. The messages about those come straight after its event."""
    following = (leaf for leaf in log.between(run + 1, run + 2) if leaf.kind == "message" and leaf.payload)
    return any(data_problem(leaf).kind == "typed" for leaf in following)


class EarlierRun:
    """The records of one run that are not erased, in the vocabulary of `book`."""

    def __init__(self, log: Log, runs: StoredRuns, position: int, book: Rulebook) -> None:
        self.number = list(log.events["run"]).index(position) + 1
        self._start = runs.start(position)
        self._end = runs.end(position)
        self._old_book, self._book = runs.policy(position).book, book
        logged = unpacked_evidence(_own_entries(log, self._start), self._start, self._old_book.predicates)
        own = {
            kind: {name: _from_own_files(record) for name, record in records.items()}
            for kind, records in logged.records.items()
            if kind != DAY_LIST
        }
        self._accepted_left = Counter(
            (kind, record.source.file)
            for kind, records in own.items()
            for record in records.values()
            if record.source and not record.refused
        )
        self.records = self._in_todays_vocabulary(own)

    def _in_todays_vocabulary(self, own: Mapping[str, Mapping[str, Record]]) -> dict[str, list[Record]]:
        """Return the records by kind. Whatever the run's version did not read is unreadable, so nothing presumes it."""
        old, book, found = self._old_book, self._book, {}
        kept = carried(Evidence(own), old, book).records
        # A kind that is gone may only have been renamed, so its records may be of any kind that is new.
        orphans = [record for kind in own if kind not in book.kinds for record in own[kind].values() if record.source]
        for kind in book.kinds:
            inputs = (
                key
                for key, predicate in book.predicates.items()
                if predicate.is_input and predicate.argument_kinds[0] == kind
            )
            unread = frozenset(key for key in inputs if key not in old.predicates or not old.predicates[key].is_input)
            if kind not in old.kinds:
                found[kind] = [Record(kind, it.name, (), it.source, unreadable=unread, doubtful=True) for it in orphans]
            else:
                records = kept.get(kind, {}).values()
                found[kind] = [replace(it, unreadable=it.unreadable | unread) if unread else it for it in records]
        return found

    def tables(self) -> Iterator[RunTable]:
        """Yield the records that each table or file of sentences listed."""
        for kind, records in self.records.items():
            for label, listed in by_label(records).items():
                yield RunTable(
                    kind,
                    label,
                    digest_of(label, dict(self._start["files"])),
                    listed,
                    has_ids=self._has_ids(label, listed),
                    run=self.number,
                    erased_rows=self._erased_rows(kind, label),
                    may_lack_rows=self._may_lack_rows(kind, label),
                    of_lost_kind=kind not in self._old_book.kinds,
                )

    def _has_ids(self, label: str, records: Collection[Record]) -> bool:
        if "numbered" in self._start:
            return label not in self._start["numbered"]
        return not all(is_row_name(record.kind, record.name) for record in records)  # Format 1 does not say.

    def _erased_rows(self, kind: str, label: str) -> int:
        """Return how many of a table's accepted rows are no longer in the log."""
        tables = self._end["tables"] if self._end else ()
        accepted = sum(count for file, holds, _, count, _ in tables if (file, holds) == (label, kind))
        return max(accepted - self._accepted_left[kind, label], 0)

    def _may_lack_rows(self, kind: str, label: str) -> bool:
        """Return True if the table left its kind incomplete, as it does if a row could not be split into cells."""
        complete = {*self._start["complete"], *self._start.get("earlier_incomplete", ()), *self._old_book.open_kinds}
        if kind in complete or kind not in self._old_book.kinds or [label, "row"] not in self._start["sources"]:
            return False
        return self._end is None or any(file == label and refused for file, *_, refused in self._end["tables"])


def _own_entries(log: Log, run: Json) -> list[list[object]]:
    """Return the run's record entries, without those that it took from still earlier runs."""
    taken = set(positions_in(run.get("earlier", ())))
    ranges = as_ranges(position for position in positions_in(run["records"]) if position not in taken)
    return [leaf.data for leaf in log.in_ranges(ranges) if leaf.payload]


def _from_own_files(record: Record) -> Record:
    """Return the record without what came from earlier runs or was typed. A typed fact holds for its own run only."""
    if not run_of_source(record.source) and all(fact.source == record.source for fact in record.facts):
        return record
    typed = frozenset(fact.predicate for fact in record.facts if fact.source.unit == "typed")
    facts = tuple(fact for fact in record.facts if fact.source.unit != "typed" and not run_of_source(fact.source))
    if run_of_source(record.source):
        return Record(record.kind, record.name, facts, complete=record.complete - typed)
    return replace(record, facts=facts, complete=record.complete - typed, unreadable=record.unreadable | typed)


def by_label(records: Iterable[Record]) -> dict[str, list[Record]]:
    """Group records by the table or file that lists them. Those that are only referred to are left out."""
    grouped = defaultdict(list)
    for record in records:
        if record.source:
            grouped[record.source.file].append(record)
    return grouped


def digest_of(label: str, files: Mapping[str, str]) -> str:
    """Return the SHA-256 of the file that a table is in. A sheet's label is like `book.xlsx (Claims)`."""
    return files.get(label) or next((files[name] for name in files if label.startswith(f"{name} (")), "")
