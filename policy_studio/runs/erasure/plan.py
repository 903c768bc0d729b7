"""Working out all that erasing a record destroys and leaves, and then carrying that out."""

from __future__ import annotations

from collections.abc import Collection

from policy_studio.audit.checks.integrity import require_untampered
from policy_studio.audit.database import DamagedLog
from policy_studio.audit.erased_record import ErasedRecords, RecordFinder
from policy_studio.audit.erasure import DoomedEntries, blank, undone_afterwards
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import Erasure, LogError
from policy_studio.audit.stored.runs import is_format_1
from policy_studio.audit.stored.selections import selection_payloads
from policy_studio.audit.writer import Batch
from policy_studio.checker.receipts.cases import Cases
from policy_studio.checker.receipts.entries import in_ranges
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.runs.erasure.trial import RunTrial
from policy_studio.runs.format1.erasure import Format1Erasure
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.verify.decisions import run_problems


def records_naming(log: Log, name: str, kind: str | None) -> list[tuple[str, str]]:
    """Return the kind and name of each other record that refers to this one."""
    finder = RecordFinder(log, Cases(log.events))
    (record,) = finder.find([(kind, name)])
    return finder.naming(record, LoggedRuns(log))


class ErasurePlan:
    """The erasure of one record, and of the records of the `also` kinds that name it.

    Making the plan blanks entries and puts them back, so the log must be a private copy or be locked for writing.
    """

    def __init__(self, log: Log, name: str, kind: str | None, also: Collection[str], reason: str) -> None:
        require_untampered(log)  # Blanking a changed entry would destroy the trace of the change.
        self.head, self._reason = log.head, reason
        runs, finder = LoggedRuns(log), RecordFinder(log, Cases(log.events))
        (record,) = finder.find([(kind, name)])
        _require_kinds(log, also)
        naming = finder.naming(record, runs)
        taken = [other for other in naming if other[0] in also]
        erased = ErasedRecords(log, [record, *finder.find(taken)])
        affected = _verified_runs_with(log, erased)

        format_1 = Format1Erasure(log, runs, erased)
        dependent: list[Leaf] = [*format_1.doomed]
        self._witnesses: list[bytes] = []
        with undone_afterwards(log):
            blank(log, erased.leaves.values())
            for position in affected:
                if not is_format_1(runs.start(position)):
                    trial = RunTrial(log, position, erased)
                    dependent += trial.doomed
                    witnesses = ((site, key, witness) for (site, key), witness in trial.witnesses.items())
                    self._witnesses += selection_payloads(position, witnesses)
        self._doomed = DoomedEntries(log, erased, dependent)
        self.summary = Erasure(
            record.kind,
            record.given_name,
            {kind: len(positions) for kind, positions in self._doomed.positions().items()},
            tuple(self._doomed.decisions),
            tuple(self._doomed.survivals(reason, is_named_in_steps=format_1.is_named_in_steps)),
            tuple(kept for kept, _ in self._doomed.unsettled),
            also=tuple(taken),
            named_by=tuple(other for other in naming if other[0] not in also),
        )

    def carry_out(self, log: Log, batch: Batch) -> None:
        """Erase in a transaction of the log, whose head must be the one that the plan was made at."""
        self._doomed.carry_out(log, batch, self._reason)
        batch.add_all("selection", self._witnesses)


def _require_kinds(log: Log, kinds: Collection[str]) -> None:
    known = {kind for run in log.events["run"].values() for kind in run["given"]}
    for kind in kinds:
        if kind not in known:
            raise LogError(f"{log.path} holds no records of the kind “{kind}”.{did_you_mean(closest(kind, known))}")


def _verified_runs_with(log: Log, erased: ErasedRecords) -> list[int]:
    """Return the positions of the runs that hold or name one of the records. Raise DamagedLog unless they verify.

    Only the record that a forged selection leaves out can expose it, so erasing that would make the forgery pass.
    """
    runs = log.events["run"]
    affected = {at for at, run in runs.items() if any(in_ranges(record, run["records"]) for record in erased.leaves)}
    decisions = (leaf.as_decision for leaf in log.live("decision"))
    affected.update(decision.run for decision in decisions if erased.any_among(decision.about, decision.run))
    for position in sorted(affected):
        for problem in run_problems(log, position):
            raise DamagedLog(log.path, f"Nothing was erased, since that could hide this. {problem}")
    return sorted(affected)
