"""A run's records as the log holds them, which is how the set checker reads them, and their cut into partitions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Final, Self

from policy_studio.audit.payloads import array_of, loads
from policy_studio.audit.stored.records import Entry, RecordPacker
from policy_studio.checker.batch.splitting import Partition as Rows
from policy_studio.checker.batch.splitting import split_run
from policy_studio.logic.json_codec import Json, encode_scope
from policy_studio.logic.rules import Question
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.session import Session
from policy_studio.runs.choosing import LoggedChoice, can_be_split, scope_queries
from policy_studio.runs.partition import Partition, RunSetting, at_rows
from policy_studio.runs.questions import named_in, outcome_groups

PARTITION_ROWS: Final = 10_000
_MOST_OUTCOMES: Final = 4  # With more outcomes, a partition has fewer rows.
_PARSED_AT_ONCE: Final = 2_000


@dataclass(frozen=True)
class RecordEntries:
    """The entries of a run's records, by kind and row. Those of a large run are not in memory."""

    setting: RunSetting
    payloads: Mapping[str, Sequence[bytes]]
    undecided: Mapping[str, Collection[int]]  # By kind, these rows are there only to be read.
    # After an erasure, this has each group of outcomes whose subjects cannot all be chosen anew.
    chosen: Mapping[int, LoggedChoice] = field(default_factory=dict, kw_only=True)

    def whole(self) -> list[Partition]:
        """Return the one partition of the run, when it is not to be split."""
        rows = {kind: range(len(payloads)) for kind, payloads in self.payloads.items()}
        return [
            replace(Partition.of(self.setting, Rows(rows, rows, {}), self.undecided, is_first=True), chosen=self.chosen)
        ]

    def split(self, more: Iterable[Json] = ()) -> list[Partition]:
        """Return the partitions of a run of outcomes. Each can also answer the queries in `more` for its own rows."""
        setting = self.setting
        outcomes = [asked for group in outcome_groups(setting.policy) for asked in group.outcomes]
        # Only one partition could answer an outcome that names its record, and each must be asked every query.
        if any(named_in(Question("", asked.outcome.query)) for asked in outcomes):
            return self.whole()
        if self.chosen or not all(can_be_split(asked.outcome) for asked in outcomes):
            return self.whole()
        queries = [query for asked in outcomes for query in (asked.encoded, *scope_queries(asked.outcome))]
        queries += more
        sizes = {kind: len(payloads) for kind, payloads in self.payloads.items()}
        rows = max(1, PARTITION_ROWS * _MOST_OUTCOMES // max(len(outcomes), _MOST_OUTCOMES))
        cuts = split_run(setting.encoded_policy, setting.run, queries, sizes, self.parsed, rows)
        return [Partition.of(setting, cut, self.undecided, is_first=cut is cuts[0]) for cut in cuts]

    def parsed(self, kind: str) -> Iterator[Entry]:
        """Yield the kind's entries in order, holding few of them at a time."""
        payloads = self.payloads[kind]
        for start in range(0, len(payloads), _PARSED_AT_ONCE):
            yield from loads(array_of(payloads[start : start + _PARSED_AT_ONCE]))

    def of(self, partition: Partition) -> bytes:
        """Return the entries of a partition's records, in one JSON array."""
        return array_of(
            chain.from_iterable(at_rows(self.payloads[kind], rows) for kind, rows in partition.rows.items())
        )


@dataclass(frozen=True)
class PackedRecords(RecordEntries):
    """The entries of a run that is yet to be logged, beside the tables from which they were packed."""

    tables: Mapping[str, RecordTable]

    @classmethod
    def pack(
        cls,
        session: Session,
        queries: Iterable[Json],
        undecided: Mapping[str, Collection[str]],
        first_sources: Iterable[tuple[str, str]] = (),
        *,
        lazily: bool = False,
    ) -> Self:
        """Pack the session's evidence for a run of these queries. `first_sources` keep the numbers that they had.

        A run that is only to be split packs `lazily`, since most splits read few entries or none.
        """
        policy = session.encoded_policy
        packer = RecordPacker(session.evidence, policy, queries, first_sources)
        tables = packer.tables
        pack = packer.packed_when_read if lazily else packer.packed
        payloads = {kind: pack(table) for kind, table in tables.items()}
        fields = {
            "format": policy.get("format", "1"),
            "offsets": policy["offsets"],
            "as_of": session.encoded_now,
            **encode_scope(session.evidence),
            **packer.layout,
        }
        rows = {kind: set(map(tables[kind].rows.__getitem__, names)) for kind, names in undecided.items() if names}
        return cls(RunSetting(policy["text"], fields), payloads, rows, tables)
