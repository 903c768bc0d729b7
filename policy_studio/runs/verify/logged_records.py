"""Reading a logged run's records back once, to count them and to hand them out to partitions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Final

from policy_studio.audit.log import Log
from policy_studio.audit.payloads import loads
from policy_studio.audit.stored.runs import StoredRuns, is_format_1, live_decisions, record_leaves
from policy_studio.checker.batch.run_accounts import RunAccounts
from policy_studio.checker.kernel.errors import Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges
from policy_studio.checker.receipts.record_lines import require_well_cut
from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.chunked import Chunk, Chunked
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST
from policy_studio.runs.choosing import LoggedChoice, is_chosen_by_own_cells, logged_choice
from policy_studio.runs.partition import RunSetting
from policy_studio.runs.questions import outcome_groups
from policy_studio.runs.record_entries import RecordEntries

_CHUNK_ROWS: Final = 10_000


class LoggedRecords:
    """The records of the run at one position, in a log that was found untampered. Raises Rejected."""

    def __init__(self, log: Log, runs: StoredRuns, position: int) -> None:
        self._run = run = runs.start(position)
        self._store = SpillStore()
        self._chunks: dict[str, list[Chunk]] = {kind: [] for kind in run["given"]}
        self._earlier_rows: dict[str, set[int]] = defaultdict(set)
        self.has_erased = False
        with collector_paused():
            self.accounts = RunAccounts(run, runs.end(position), self._read(log), runs.policy(position).book.names)
        payloads = {kind: Chunked(chunks) for kind, chunks in self._chunks.items()}
        setting = RunSetting(log.policy_text(run["policy"]), run)
        chosen = dict(self._hidden_choices(log, position, setting)) if self.has_erased else {}
        self.entries = RecordEntries(setting, payloads, self._earlier_rows, chosen=chosen)

    def _hidden_choices(self, log: Log, position: int, setting: RunSetting) -> Iterator[tuple[int, LoggedChoice]]:
        """Yield the number of each group of outcomes whose `for` or `if` may have read an erased record."""
        days, groups = setting.policy.book.days, outcome_groups(setting.policy)
        has_every_list = DAY_LIST not in self._chunks or len(Chunked(self._chunks[DAY_LIST])) == len(days)
        for number, group in enumerate(groups):
            if not group.leader.is_chosen:
                continue
            is_by_own_cells = has_every_list and is_chosen_by_own_cells(setting.plan, group.leader)
            if group.leader.grouping or not is_by_own_cells:
                decisions = (DecisionEntry(*entry[1:]) for entry in live_decisions(log, position))
                yield number, logged_choice(group, groups, decisions, is_by_own_cells=is_by_own_cells)

    def _read(self, log: Log) -> Iterator[tuple[int, Json | None]]:
        """Yield the position and the entry of each record, or None for one that is erased, and keep its payload."""
        run, earlier = self._run, self._run.get("earlier")
        names: dict[str, set[str]] = {kind: set() for kind in run["given"]}
        leaves = record_leaves(log, run)
        while chunk := list(islice(leaves, _CHUNK_ROWS)):
            require(all(kind == "record" for _, kind, _ in chunk), "The evidence: something in it is no record.")
            by_kind: dict[str, list[bytes]] = defaultdict(list)
            for position, _, payload in chunk:
                if payload is None:
                    self.has_erased = True
                    yield position, None
                    continue
                entry = loads(payload)
                kind, name = entry[1], entry[2]
                if kind not in names or name in names[kind]:
                    fault = "its run has another of that name" if kind in names else "its kind was not given"
                    raise Rejected(f"Entry {position} (record): {fault}.")
                if earlier and in_ranges(position, earlier):
                    self._earlier_rows[kind].add(len(names[kind]))
                names[kind].add(name)
                by_kind[kind].append(payload)
                yield position, entry
            for kind, payloads in by_kind.items():
                if not is_format_1(run):
                    require_well_cut(payloads, run)
                self._chunks[kind].append(Chunk(len(payloads), self._store.keep(payloads, sum(map(len, payloads)))))
