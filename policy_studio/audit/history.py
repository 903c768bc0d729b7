"""The log's events, put together for a reader: policy versions, runs and the rows of decisions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from policy_studio.audit.database import DamagedLog
from policy_studio.audit.log import Leaf, Log, entry_name
from policy_studio.audit.model import (
    Act,
    Approval,
    DecisionRow,
    LoggedErasure,
    LogState,
    PolicyVersion,
    RunInfo,
)
from policy_studio.audit.payloads import positions_in
from policy_studio.audit.standing import Standings, override_at
from policy_studio.audit.stored_runs import is_split
from policy_studio.checker.entries import DecisionEntry
from policy_studio.evidence.model import DataFile, DataProblem, TableAccount
from policy_studio.logic.encoding import Json


class History:
    def __init__(self, log: Log) -> None:
        self._log = log
        events = log.events
        approvals: dict[str, list[Approval]] = defaultdict(list)
        for position, event in events["approval"].items():
            approvals[event["policy"]].append(Approval(Act.of(event), event["meaning"], position))
        self.policies = {
            event["sha256"]: PolicyVersion(
                event["sha256"], event["name"], Act.of(event), tuple(approvals[event["sha256"]])
            )
            for event in events["policy"].values()
        }
        self.standings = Standings(log)
        self._erasures: list[LoggedErasure] = []
        self._erased_by: dict[int, LoggedErasure] = {}  # by the position of a decision
        for event in events["erasure"].values():
            blanked = sum(count for ranges in event["entries"].values() for _, count in ranges)
            self._erasures.append(erasure := LoggedErasure(Act.of(event), event["reason"], blanked))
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
            Act.of(start),
            self.policies[start["policy"]],
            start["as_of"],
            start["program"],
            tuple(DataFile(*file) for file in start["files"]),
            tuple(TableAccount(file, holds, accepted, refused) for file, holds, _, accepted, refused in tables),
            start["planned"],
            finished=end is not None,
            split=is_split(start),
        )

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
            about=tuple((kind, name) for kind, name in entry.about),
            overrides=tuple(override_at(self._log, at) for at in self.standings.cases.overrides.get(entry.id, ())),
            standing=self.standings.of(entry),
        )

    def messages(self) -> dict[int, list[DataProblem]]:
        """What was wrong with each run's data, by the run's number."""
        found = defaultdict(list)
        for _, run, written in (leaf.data for leaf in self._log.live("message")):
            records = tuple((kind, name) for kind, name in written["records"])
            found[self.runs[run].number].append(DataProblem(**written | {"records": records}))
        return dict(found)

    def state(self) -> LogState:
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
            Act.of(log.head),
            tuple(self.policies.values()),
            tuple(self.runs.values()),
            tuple(self._erasures),
            erased_overrides,
        )
