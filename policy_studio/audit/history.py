"""The log's events, put together for a reader: policy versions, runs and the rows of decisions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Final

from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Leaf, Log, entry_name
from policy_studio.audit.model import (
    TYPED_NOTE,
    Approval,
    DecisionRow,
    LoggedErasure,
    LogState,
    PolicyVersion,
    RunInfo,
)
from policy_studio.audit.standing import Standings, act_of, override_at
from policy_studio.checker.batch.run_invariants import positions_in
from policy_studio.checker.receipts.cases import records_of
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.evidence.model import DataFile, DataProblem, TableAccount
from policy_studio.logic.json_codec import Json

# An entry that someone has spoilt must not stop SQLite, so its JSON is tested before it is read.
_DECISIONS_OF_RUN: Final = """position > :run AND kind = 'decision'
AND CASE WHEN json_valid(payload) THEN json_extract(payload, '$[2]') END = :run"""


def data_problem(message: Leaf) -> DataProblem:
    """Return the problem that a `message` entry records."""
    _, _, fields = message.data
    kind = "typed" if fields["message"].startswith(TYPED_NOTE) else "data"
    return DataProblem(**fields | {"records": records_of(fields["records"]), "kind": kind})


class History:
    """The policy versions, runs and erasures of one log, as it stood when it was opened."""

    def __init__(self, log: Log) -> None:
        self._log = log
        events = log.events
        approvals: dict[str, list[Approval]] = defaultdict(list)
        for position, event in events["approval"].items():
            approvals[event["policy"]].append(Approval(act_of(event), event["meaning"], position))
        self.policies = {
            event["sha256"]: PolicyVersion(
                event["sha256"], event["name"], act_of(event), tuple(approvals[event["sha256"]])
            )
            for event in events["policy"].values()
        }
        self.standings = Standings(log)
        self._erasures: list[LoggedErasure] = []
        self._erased_by: dict[int, LoggedErasure] = {}  # by the position of a decision
        for event in events["erasure"].values():
            blanked = sum(count for ranges in event["entries"].values() for _, count in ranges)
            erasure = LoggedErasure(act_of(event), event["reason"], blanked)
            self._erasures.append(erasure)
            self._erased_by |= dict.fromkeys(positions_in(event["entries"].get("decision", ())), erasure)
        ends = {event["run"]: event for event in events["run end"].values()}
        self.runs = {
            position: self._run(number, position, event, ends.get(position))
            for number, (position, event) in enumerate(events["run"].items(), 1)
        }

    def _run(self, number: int, position: int, start: Json, end: Json | None) -> RunInfo:
        tables = end["tables"] if end else ()
        return RunInfo(
            number,
            position,
            act_of(start),
            self.policies[start["policy"]],
            start["as_of"],
            start["program"],
            tuple(DataFile(*file) for file in start["files"]),
            tuple(TableAccount(file, holds, accepted, refused) for file, holds, _, accepted, refused in tables),
            start["planned"],
            finished=end is not None,
            has_stored_proofs=start["format"] == "1",
            partial=self._was_asked(position, start),
        )

    def _was_asked(self, position: int, start: Json) -> bool:
        """Return True for a run of questions. Format 1 does not say so, but then its decisions have no outcome."""
        if "numbered_rows" in start or not start["planned"]:
            return start.get("asked") is True
        first = self._log.leaves.rows_where(
            _DECISIONS_OF_RUN, {"run": position}, "position", "json_extract(payload, '$[7]') AS outcome", limit=1
        )
        return list(first) == [{"outcome": ""}]

    def rows(self, leaves: Iterable[Leaf]) -> list[DecisionRow]:
        """Return these decisions, each with the standing answer of its case."""
        leaves = list(leaves)
        entries = {leaf.position: leaf.as_decision for leaf in leaves if leaf.payload}
        self.standings.prefetch(entries)
        return [self._live_row(entries[leaf.position]) if leaf.payload else self._erased_row(leaf) for leaf in leaves]

    def _erased_row(self, leaf: Leaf) -> DecisionRow:
        if leaf.position not in self._erased_by:
            place = entry_name(leaf.position, leaf.kind, leaf.decision)
            raise DamagedLog(self._log.path, f"{place}: it is blank, but no erasure names it.")
        return DecisionRow(leaf.decision or 0, erased=True, erasure=self._erased_by[leaf.position])

    def _live_row(self, entry: DecisionEntry) -> DecisionRow:
        run = self.runs[entry.run]
        return DecisionRow(
            entry.id,
            time=entry.time,
            actor=run.by.actor,
            run=run.number,
            policy=run.policy.sha256,
            question=entry.question,
            answer=entry.answer,
            outcome=entry.outcome,
            about=records_of(entry.about),
            overrides=tuple(override_at(self._log, at) for at in self.standings.cases.overrides.get(entry.id, ())),
            standing=self.standings.of(entry),
            result=self.standings.while_latest(entry),
        )

    def messages(self) -> dict[int, list[DataProblem]]:
        """Return what was wrong with each run's data, by the run's number."""
        return {run.number: found for position, run in self.runs.items() if (found := self.messages_of(position))}

    def messages_of(self, run: int) -> list[DataProblem]:
        """Return what was wrong with the data of the run at this position."""
        return [data_problem(leaf) for leaf in self._log.messages_of(run) if leaf.payload]

    def state(self) -> LogState:
        """Return what the log says of itself."""
        log = self._log
        erased = (erasure["entries"].get("override", ()) for erasure in log.events["erasure"].values())
        erased_overrides = sum(count for ranges in erased for _, count in ranges)
        return LogState(
            log.head["log"],
            log.size,
            log.decision_count,
            len(self._erased_by),
            len(log.events["override"]) + erased_overrides,
            log.head["root"],
            act_of(log.head),
            tuple(self.policies.values()),
            tuple(self.runs.values()),
            tuple(self._erasures),
            erased_overrides,
        )
