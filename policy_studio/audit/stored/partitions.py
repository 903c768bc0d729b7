"""Reading back the runs that were split by rows: a page of decisions at a time, with only what they cite."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Any, Final, NamedTuple

from policy_studio.audit.database import UNREADABLE, DamagedLog
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import array_of, dumps, loads
from policy_studio.audit.stored.runs import StoredRuns, has_workings, is_split
from policy_studio.audit.stored.steps import unpacked_block
from policy_studio.checker.kernel.errors import require
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json

# A page's entries are parsed as one array, so each must be whole, or one could swallow the next. For a decision,
# json_extract sees to that. What is no working cites entry 0, which is no record.
_DECISIONS: Final = """SELECT json_extract(payload, '$[2]'), CAST(payload AS BLOB),
    coalesce(json_extract(payload, '$[6][0]'), nullif(json_type(payload, '$[6][0]') IS 'null', 1))
FROM leaves WHERE decision BETWEEN ? AND ? AND payload IS NOT NULL ORDER BY decision"""
_CITED: Final = "SELECT position, CAST(payload AS BLOB) FROM leaves WHERE position IN (SELECT value FROM json_each(?))"
_RECORDS: Final = f"{_CITED} AND kind = 'record' AND json_valid(payload)"
_RANGE: Final = "SELECT position, kind, CAST(payload AS BLOB) FROM leaves WHERE position >= ? AND position < ?"
_STEPS: Final = f"{_CITED} AND kind = 'steps' AND payload IS NOT NULL"


class StoredPage(NamedTuple):
    run: int
    decisions: bytes  # their entries, in one JSON array
    positions: list[int]  # of the records that they cite, each once, but for lists of days
    records: bytes  # and the entries of those
    blocks: Mapping[int, bytes] = {}  # by position, if the proofs are in steps
    phrases: bytes = b""


def stored_pages(
    log: Log, runs: StoredRuns, ids: Sequence[int] | None, most_workings: int, most_proofs: int
) -> Iterator[StoredPage]:
    """Without ids, of every decision of such a run."""
    split, most = {position for position, run in log.events["run"].items() if is_split(run)}, most_workings
    if ids:
        groups = [[(number, number) for number in ids[at : at + most]] for at in range(0, len(ids), most)]
    else:
        groups = [[(first, first + most - 1)] for first in range(1, log.decision_count + 1, most) if split]
    for stretches in groups:
        with collector_paused():
            rows = list(chain.from_iterable(log.db.execute(_DECISIONS, ends) for ends in stretches))
        present = set(map(itemgetter(0), rows))
        for run in sorted(split & present):
            own = rows if len(present) == 1 else [row for row in rows if row[0] == run]
            if has_workings(runs.start(run)):
                yield _worked_page(log, run, own)
            else:
                parts = (own[at : at + most_proofs] for at in range(0, len(own), most_proofs))
                yield from (_proved_page(log, runs, run, part) for part in parts)


def stored_records(log: Log, run: Json) -> Iterator[tuple[int, Any]]:
    """Give the position and the data of each of a run's records, or None for the data of one that is erased.

    The log must have been found untampered, as the entries are not hashed again.
    """
    for first, count in run["records"]:
        for position, kind, payload in log.db.execute(_RANGE, (first, first + count)):
            require(kind == "record", "The evidence: something in it is no record.")
            yield position, payload and loads(payload)


def _fetched(log: Log, query: str, positions: Iterable[Any]) -> dict[int, bytes]:
    with collector_paused():
        return dict(log.db.execute(query, (dumps(list(positions)).decode(),)))


def _worked_page(log: Log, run: int, rows: list[Any]) -> StoredPage:
    positions = [position for position in dict.fromkeys(map(itemgetter(2), rows)) if position is not None]
    if len(records := _fetched(log, _RECORDS, positions)) < len(positions):
        entry = next(entry for _, entry, position in rows if position is not None and position not in records)
        raise DamagedLog(log.path, f"Decision {loads(entry)[1]}: its record is blank, or is something else.")
    return StoredPage(run, array_of(map(itemgetter(1), rows)), positions, array_of(map(records.__getitem__, positions)))


def _proved_page(log: Log, runs: StoredRuns, run: int, rows: list[Any]) -> StoredPage:
    """A block that is missing or malformed is for the page's audit to find, which can name the decision."""
    decisions, phrases = array_of(map(itemgetter(1), rows)), runs.phrases(run)
    blocks, citing = dict[int, bytes](), dict[int, int]()  # by record, a block that cites it
    wanted = {proof for entry in loads(decisions) for proof in entry[6:7] if type(proof) is int}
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
    for position in (position for record, position in citing.items() if record not in records):
        raise DamagedLog(log.path, f"Entry {position} (steps): a record that it cites is blank, or is something else.")
    positions = sorted(records)
    return StoredPage(run, decisions, positions, array_of(map(records.__getitem__, positions)), blocks, phrases)
