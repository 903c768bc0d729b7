"""The log's events, put together for a reader: policy versions, runs and the rows of decisions."""

from __future__ import annotations

from collections import defaultdict

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import Act, Approval, DecisionRow, LogState, Override, PolicyVersion, RunInfo
from policy_studio.checker.checkpoint import fingerprint
from policy_studio.evidence.model import DataFile, TableAccount
from policy_studio.logic.encoding import Json


def act_of(event: Json) -> Act:
    return Act(event["actor"], fingerprint(event["key"]), event["time"])


class History:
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
        self.overrides: dict[int, list[Override]] = defaultdict(list)
        for position, event in events["override"].items():
            self.overrides[event["decision"]].append(
                Override(act_of(event), event["answer"], event["reason"], position)
            )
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
        )

    def row(self, leaf: Leaf) -> DecisionRow:
        if not leaf.payload:
            return DecisionRow(leaf.decision or 0, erased=True)
        entry = leaf.as_decision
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
            overrides=tuple(self.overrides.get(entry.id, ())),
        )

    def state(self) -> LogState:
        log = self._log
        erasures = log.events["erasure"].values()
        return LogState(
            log.head["log"],
            log.size,
            log.decision_count,
            sum(count for event in erasures for _, count in event["entries"].get("decision", ())),
            len(log.events["override"]),
            log.head["root"],
            act_of(log.head),
            tuple(self.policies.values()),
            tuple(self.runs.values()),
        )
