"""Finding the standing answers of a log's cases. The rules are those of `checker/receipts/cases.py`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from policy_studio.audit.log import Log
from policy_studio.audit.model import Act, OverriddenCases, Override, Standing
from policy_studio.audit.payloads import array_of, as_ranges, dumps
from policy_studio.audit.schema import DECISION_RECORDS
from policy_studio.checker.receipts.cases import Case, Cases, Records, Ruling, Scope, records_of
from policy_studio.checker.receipts.checkpoint import fingerprint
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.json_codec import Json

# In a log that is still of format 1 there is no index for this, so it is asked once for many decisions.
_ABOUT_RECORDS: Final = (
    f"""decision IS NOT NULL AND {DECISION_RECORDS} IN (SELECT value FROM json_each(?)) AND +position < ?"""
)


class Standings:
    """The cases of one log, as it stood when it was opened. Only those that are asked about are read."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.cases = Cases(log.events)
        self._read: set[Records] = set()
        self._decisions: dict[Case, list[DecisionEntry]] = defaultdict(list)

    def prefetch(self, decisions: Mapping[int, DecisionEntry]) -> None:
        """Read the cases of these decisions, which are given by their positions, in one query."""
        wanted = {records_of(decision.about) for decision in decisions.values()} - self._read
        if not wanted:
            return
        arguments = array_of(map(dumps, wanted)).decode(), self._log.size
        rows = self._log.leaves.rows_where(_ABOUT_RECORDS, arguments, select="position")
        for leaf in self._log.in_ranges(as_ranges(sorted(row["position"] for row in rows))):
            decision = decisions.get(leaf.position) or leaf.as_decision
            self._decisions[self.cases.case_of(decision)].append(decision)
        self._read |= wanted

    def forget(self) -> None:
        """Drop the cases that were read, so that going through a whole log takes little memory."""
        self._read.clear()
        self._decisions.clear()

    def decisions_of_case(self, decision: DecisionEntry) -> Sequence[DecisionEntry]:
        """Return all decisions of its case that are not erased, in order."""
        if records_of(decision.about) not in self._read:
            self.prefetch({self._log.decision(decision.id).position: decision})
        return self._decisions[self.cases.case_of(decision)]

    def of(self, decision: DecisionEntry) -> Standing:
        """Return what stands today for the case of this decision."""
        return self._described(self.decisions_of_case(decision))

    def while_latest(self, decision: DecisionEntry) -> Standing:
        """Return what stood for its case before any later decision."""
        return self._described([other for other in self.decisions_of_case(decision) if other.id <= decision.id])

    def _described(self, decisions: Sequence[DecisionEntry]) -> Standing:
        ruling = self.cases.ruling(decisions)
        override = override_at(self._log, ruling.override) if ruling.override else None
        lapsed = override_at(self._log, ruling.lapsed) if ruling.lapsed else None
        return Standing(ruling.decision, ruling.answer, override, lapsed)

    def quick_ruling(self, decision: DecisionEntry) -> Ruling:
        """Return the same as `while_latest`, for a search of the whole log. It reads only overridden decisions."""
        alike = self._overridden.get(records_of(decision.about), ())
        earlier = (
            other
            for other in alike
            if other.id < decision.id and self.cases.case_of(other) == self.cases.case_of(decision)
        )
        return self.cases.ruling([*earlier, decision])

    def overridden_cases(self) -> list[Sequence[DecisionEntry]]:
        """Return the decisions of each case that has an override."""
        overridden = [decision for alike in self._overridden.values() for decision in alike]
        self.prefetch({self._log.decision(decision.id).position: decision for decision in overridden})
        return [self._decisions[case] for case in dict.fromkeys(map(self.cases.case_of, overridden))]

    def summary(self) -> OverriddenCases:
        """Return the cases whose override stands, and those that need a second look."""
        rulings = sorted(map(self.cases.ruling, self.overridden_cases()))
        return OverriddenCases(
            tuple(ruling.decision for ruling in rulings if ruling.override),
            tuple(ruling.decision for ruling in rulings if ruling.lapsed),
        )

    @cached_property
    def _overridden(self) -> dict[Records, list[DecisionEntry]]:
        """The decisions that have an override of their own, in order, by the records that they are about."""
        found = defaultdict(list)
        for decision in _overridden_decisions(self._log, self.cases):
            found[records_of(decision.about)].append(decision)
        return dict(found)


@dataclass(frozen=True, slots=True)
class PolicyOverrides:
    """The last override on each case of a policy, for answers that are being given now. It is plain data."""

    _scope: Scope
    _by_records: Mapping[Records, Mapping[Case, Override]]

    def __bool__(self) -> bool:
        return bool(self._by_records)

    def concerns(self, records: Records) -> bool:
        """Return whether any case about these records has an override. It is quicker than wording a question."""
        return records in self._by_records

    def standing(self, question: str, records: Records, answer: str | list[str], number: int = 0) -> Standing:
        """Return what stands once the policy gives this answer, in the decision of this number if it has one."""
        cases = self._by_records.get(records)
        override = cases.get(self._scope.case(question, records)) if cases else None
        if override and override.replaced == answer:
            return Standing(number, override.answer, override)
        return Standing(number, answer, lapsed=override)


def policy_overrides(log: Log, version: str, name: str, numbered_rows: Mapping[str, int]) -> PolicyOverrides:
    """Return the overrides that a new run would meet. The arguments are as its event would give them.

    The time that this takes follows the number of overrides, and not the number of decisions.
    """
    cases = _with_new_run(log, version, name, numbered_rows)
    scope = cases.scope(log.size)
    by_records: dict[Records, dict[Case, Override]] = defaultdict(dict)
    for decision in _overridden_decisions(log, cases):
        if (case := cases.case_of(decision)).scope == scope.policy:
            by_records[case.records][case] = override_at(log, cases.overrides[decision.id][-1])
    return PolicyOverrides(scope, dict(by_records))


def runs_of_policy(log: Log, version: str, name: str) -> list[int]:
    """Return the positions of the logged runs of the policy that has this version under this file name."""
    lineage = _with_new_run(log, version, name, {}).lineage
    policy = lineage.policy_of(version)
    return [position for position, run in log.events["run"].items() if lineage.policy_of(run["policy"]) == policy]


def _with_new_run(log: Log, version: str, name: str, numbered_rows: Mapping[str, int]) -> Cases:
    """Return the log's cases as they will be with a new run, whose file name can join versions into one policy."""
    run = {"policy": version, "name": name, "numbered_rows": numbered_rows}
    return Cases(log.events | {"run": log.events["run"] | {log.size: run}})


def _overridden_decisions(log: Log, cases: Cases) -> list[DecisionEntry]:
    return [log.live_decision(number).as_decision for number in sorted(cases.overrides)]


def act_of(event: Json) -> Act:
    """Return who signed an event or a checkpoint, and when."""
    return Act(event["actor"], fingerprint(event["key"]), event["time"])


def override_at(log: Log, position: int) -> Override:
    event = log.events["override"][position]
    replaced = log.live_decision(event["decision"]).as_decision.answer
    return Override(act_of(event), event["answer"], event["reason"], position, event["decision"], replaced)
