"""Reading back the runs that were split by rows: a partition of decisions at a time, with only what they cite.

These queries return millions of rows, so they are plain SQL that gives tuples.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.audit.database import UNREADABLE, DamagedLog
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import array_of, dumps, loads
from policy_studio.audit.stored.runs import StoredRuns, has_rule_traces, is_split
from policy_studio.audit.stored.steps import unpacked_block
from policy_studio.checker.batch.partition_invariants import ID, PROOF, require_records
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json

# A partition's entries are parsed as one array, so each must be whole, or one could swallow the next. For a decision,
# json_extract sees to that. A proof that is no rule trace is taken to cite entry 0, which is no record.
_DECISIONS: Final = """SELECT json_extract(payload, '$[2]'), CAST(payload AS BLOB),
    coalesce(json_extract(payload, '$[6][0]'), nullif(json_type(payload, '$[6][0]') IS 'null', 1))
FROM leaves WHERE decision BETWEEN ? AND ? AND payload IS NOT NULL ORDER BY decision"""
_CITED: Final = "SELECT position, CAST(payload AS BLOB) FROM leaves WHERE position IN (SELECT value FROM json_each(?))"
_RECORDS: Final = f"{_CITED} AND kind = 'record' AND json_valid(payload)"
_STEPS: Final = f"{_CITED} AND kind = 'steps' AND payload IS NOT NULL"
_RANGE: Final = "SELECT position, kind, CAST(payload AS BLOB) FROM leaves WHERE position >= ? AND position < ?"

# A row of `_DECISIONS` has the decision's run, its payload, and the position that its rule trace cites.
_DecisionRow: TypeAlias = tuple[int, bytes, Any]
_run_of: Final = itemgetter(0)
_payload_of: Final = itemgetter(1)
_cited_by: Final = itemgetter(2)


class StoredPartition(NamedTuple):
    """Some decisions of one split run, with the entries that their proofs cite."""

    run: int
    decisions: bytes  # their entries, in one JSON array
    positions: list[int]  # of the records that they cite, each once, but for lists of days
    records: bytes  # and the entries of those
    blocks: Mapping[int, bytes] = {}  # by position, if the proofs are in steps
    phrases: bytes = b""


def stored_partitions(
    log: Log, runs: StoredRuns, ids: Sequence[int] | None, most_traced: int, most_in_steps: int
) -> Iterator[StoredPartition]:
    """Yield the split runs' decisions, or those with these ids, in partitions that hold so many at most."""
    split = {position for position, run in log.events["run"].items() if is_split(run)}
    if not split and not ids:
        return
    for id_ranges in _id_ranges(log, ids, most_traced):
        rows: list[_DecisionRow] = []
        with collector_paused():
            for first_and_last in id_ranges:
                rows += log.db.execute(_DECISIONS, first_and_last)
        present = set(map(_run_of, rows))
        for run in sorted(split & present):
            own = rows if len(present) == 1 else [row for row in rows if _run_of(row) == run]
            if has_rule_traces(runs.start(run)):
                yield _traced_partition(log, run, own)
            else:
                for start in range(0, len(own), most_in_steps):
                    yield _partition_in_steps(log, runs, run, own[start : start + most_in_steps])


def _id_ranges(log: Log, ids: Sequence[int] | None, most: int) -> Iterator[list[tuple[int, int]]]:
    """Yield, for each chunk of at most so many decisions, the first and last id of each range in it."""
    if ids:
        for start in range(0, len(ids), most):
            yield [(number, number) for number in ids[start : start + most]]
    else:
        for first in range(1, log.decision_count + 1, most):
            yield [(first, first + most - 1)]


def stored_records(log: Log, run: Json) -> Iterator[tuple[int, Any]]:
    """Yield the position and the data of each of a run's records, or None for the data of one that is erased.

    The log must have been found untampered, as the entries are not hashed again.
    """
    for first, count in run["records"]:
        for position, kind, payload in log.db.execute(_RANGE, (first, first + count)):
            if kind != "record":  # The test spares a call for each of millions of rows.
                require_records([kind])
            yield position, payload and loads(payload)


def _fetched(log: Log, query: str, positions: Iterable[Any]) -> dict[int, bytes]:
    """Return the payloads that the query finds at these positions."""
    with collector_paused():
        return dict(log.db.execute(query, (dumps(list(positions)).decode(),)))


def _traced_partition(log: Log, run: int, rows: list[_DecisionRow]) -> StoredPartition:
    positions = [position for position in dict.fromkeys(map(_cited_by, rows)) if position is not None]
    records = _fetched(log, _RECORDS, positions)
    if len(records) < len(positions):
        payload = next(payload for _, payload, cited in rows if cited is not None and cited not in records)
        raise DamagedLog(log.path, f"Decision {loads(payload)[ID]}: its record is blank, or is something else.")
    decisions = array_of(map(_payload_of, rows))
    return StoredPartition(run, decisions, positions, array_of(map(records.__getitem__, positions)))


def _partition_in_steps(log: Log, runs: StoredRuns, run: int, rows: list[_DecisionRow]) -> StoredPartition:
    """Gather the blocks and records that these decisions rest on.

    A block that is missing or malformed is left for the partition's audit to find, which can name the decision.
    """
    decisions, phrases = array_of(map(_payload_of, rows)), runs.phrases(run)
    blocks: dict[int, bytes] = {}
    citing: dict[int, int] = {}  # by the position of a record, that of a block that cites it
    wanted = {entry[PROOF] for entry in loads(decisions) if len(entry) > PROOF and type(entry[PROOF]) is int}
    while found := _fetched(log, _STEPS, wanted - blocks.keys()):
        blocks |= found
        for position, payload in found.items():
            with suppress(*UNREADABLE):
                block = unpacked_block(position, payload, phrases)
                wanted.update(block.blocks)
                citing |= dict.fromkeys(block.records, position)
    for day_list in runs.day_lists(run):
        citing.pop(day_list.position, None)
    records = _fetched(log, _RECORDS, citing)
    for record, position in citing.items():
        if record not in records:
            finding = f"Entry {position} (steps): a record that it cites is blank, or is something else."
            raise DamagedLog(log.path, finding)
    positions = sorted(records)
    return StoredPartition(run, decisions, positions, array_of(map(records.__getitem__, positions)), blocks, phrases)
