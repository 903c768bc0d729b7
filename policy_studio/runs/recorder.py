"""Writing a run: its evidence and its selections, then its decisions a transaction at a time, then its end."""

from __future__ import annotations

import operator
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, compress, count
from typing import Any, Final

from policy_studio.audit.approvals import ensure_policy
from policy_studio.audit.log import Log
from policy_studio.audit.model import LogError
from policy_studio.audit.payloads import as_ranges, dumps
from policy_studio.audit.stored.runs import rules_payload
from policy_studio.audit.stored.selections import input_selection, part_payloads, selection_payloads
from policy_studio.audit.writer import Batch, Writer
from policy_studio.checker.batch.asked import Selections
from policy_studio.checker.batch.run_invariants import positions_in
from policy_studio.checker.receipts.entries import in_ranges
from policy_studio.evidence.model import Data, DataProblem
from policy_studio.logic.json_codec import Json, encode_selection
from policy_studio.logic.tables import RecordTable
from policy_studio.runs.decide import DecidedRun

# Every receipt carries its run's list of ranges, so reusing earlier records must not splinter it.
_MOST_RANGES: Final = 64


class RunRecorder:
    """Adds one run to a log. Call `start`, and then `commit` until the last decision."""

    def __init__(self, writer: Writer, decided: DecidedRun[Any], data: Data) -> None:
        self._writer = writer
        self._decided = decided
        self._data = data
        self._seen = 0  # the size of the log after our last transaction
        self.entry: Json = {}
        self.position = 0
        self.ids = array("q")

    def start(self, policy_name: str, planned: int, program: str, further: Json, check: Callable[[Log], None]) -> None:
        """Log all that the run's proofs can need, in one transaction. `further` holds fields that only some runs have.

        `check` is given the log once no one else can change it. If it raises an exception, nothing is added.
        """
        records, policy = self._decided.records, self._decided.checked.session.encoded_policy
        self.entry = run = {
            "program": program,
            "policy": policy["sha256"],
            "name": policy_name,
            "planned": planned,
            "files": [[file.name, file.sha256] for file in self._data.files],
            "numbered": [table.file for table in self._data.tables if not table.has_ids],
            "numbered_rows": numbered_rows(self._data),
            "corrections": self._data.corrections,
            **records.setting.run,
            **further,
            "proofs": self._decided.proofs,
        }
        with self._writer.transaction() as (log, batch):
            check(log)
            ensure_policy(log, batch, policy["text"], policy_name)
            rules = rules_payload(policy)
            run["rules"] = _stored_rules(log, run, rules) or batch.add("rules", rules)
            stored = _stored_records(log, self._likeliest_run(log), records.tables, records.payloads)
            positions = {kind: _add_records(batch, own, stored.get(kind)) for kind, own in records.payloads.items()}
            run["records"] = as_ranges(chain(*positions.values()))
            if taken := [positions[kind][row] for kind, rows in records.undecided.items() for row in rows]:
                run["earlier"] = as_ranges(sorted(taken))
            self.position = batch.add_event("run", run)
            for problem in self._data.problems:
                batch.add("message", dumps(["message", self.position, _message(problem)]))
            self._add_selections(batch)
        self._seen = batch.size

    def _likeliest_run(self, log: Log) -> Json | None:
        """Return the logged run that is likeliest to hold the same record entries as this one."""
        run, others = self.entry, list(reversed(log.events["run"].values()))
        alike = [other for other in others if other["sources"] == run["sources"]]
        if not alike and self._decided.records.undecided:
            alike = [other for other in others if other.get("name") == run["name"]]
        return max(alike, key=lambda other: other["files"] == run["files"], default=None)

    def _add_selections(self, batch: Batch) -> None:
        selections = self._decided.selections
        if isinstance(selections, Selections):
            batch.add_all("part", part_payloads(self.position, selections.parts.items()))
            keyed = ((site, key, members) for (site, key), members in selections.members.items())
            batch.add_all("selection", selection_payloads(self.position, keyed))
        else:
            inputs = map(input_selection, map(encode_selection, selections))
            batch.add_all("selection", selection_payloads(self.position, inputs))

    def commit(self, decisions: Iterable[Sequence[Any]]) -> range:
        """Log decisions in one transaction, and return their ids once they are safely on disk. The last end the run.

        Each is given as the fields of its entry, from the question on.
        """
        tails = list(map(dumps, decisions))
        with self._writer.transaction() as (log, batch):
            self._stop_if_erased(log)
            ids = range(batch.decisions + 1, batch.decisions + 1 + len(tails))
            # Each tail is spliced in without its opening bracket.
            form = b'["decision",%%d,%d,%d,%%b' % (self.position, batch.seconds)
            batch.add_all("decision", [form % (number, tail[1:]) for number, tail in zip(ids, tails, strict=True)])
            if len(self.ids) + len(ids) == self.entry["planned"]:
                tables = [
                    [table.file, table.holds, table.received, table.accepted, table.refused]
                    for table in self._data.tables
                ]
                batch.add_event("run end", {"run": self.position, "tables": tables, "decisions": self.entry["planned"]})
        self._seen = batch.size
        self.ids.extend(ids)
        return ids

    def _stop_if_erased(self, log: Log) -> None:
        """Raise LogError if one of the run's records was just erased. Going on would log decisions that rest on it."""
        for erasure in log.events_from(self._seen)["erasure"].values():
            erased = positions_in(erasure["entries"].get("record", ()))
            if any(in_ranges(position, self.entry["records"]) for position in erased):
                raise LogError(f"{log.path}: {erasure['actor']} has just erased one of this run's records.")


def numbered_rows(data: Data) -> dict[str, int]:
    """Return, by kind, how many rows are named after their places because their tables have no ids."""
    rows: Counter[str] = Counter()
    for table in data.tables:
        if not table.has_ids:
            rows[table.holds] += table.received
    return dict(rows)


def _stored_rules(log: Log, run: Json, rules: bytes) -> int | None:
    """Return the position of these rules, if the last run of the same version stored them."""
    others = reversed(log.events["run"].values())
    position = next((other.get("rules") for other in others if other["policy"] == run["policy"]), None)
    return position if position and log.leaf(position, "rules").payload == rules else None


def _message(problem: DataProblem) -> Json:
    place = {"file": problem.file, "row": problem.row, "column": problem.column}
    return {"severity": problem.severity, "message": problem.message, **place, "records": problem.records}


def _stored_records(
    log: Log, likeliest: Json | None, tables: Mapping[str, RecordTable], payloads: Mapping[str, Sequence[bytes]]
) -> dict[str, array[int]]:
    """Return, by kind and row, where an earlier run stored the same entry byte for byte, or else 0.

    Nothing is reused if the run's records would then lie in too many ranges.
    """
    if likeliest is None:
        return {}
    stored = {kind: array("q", [0]) * len(table) for kind, table in tables.items()}
    for leaf in log.in_ranges(likeliest["records"]):
        if not leaf.payload:
            continue
        _, kind, name, *_ = leaf.data
        row = tables[kind].rows.get(name) if kind in tables else None
        if row is not None and payloads[kind][row] == leaf.payload:
            stored[kind][row] = leaf.position
    fresh = count(log.size)
    ranges = as_ranges(position or next(fresh) for position in chain(*stored.values()))
    return stored if len(ranges) <= _MOST_RANGES else {}


def _add_records(batch: Batch, payloads: Sequence[bytes], earlier: Sequence[int] | None) -> Sequence[int]:
    """Add the records that have no earlier position, and return the position of every one."""
    if not earlier:
        return batch.add_all("record", payloads)
    new = iter(batch.add_all("record", compress(payloads, map(operator.not_, earlier))))
    return array("q", (position or next(new) for position in earlier))
